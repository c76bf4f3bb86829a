"""The flags of `pbtxt convert` that are for graphs alone."""

from collections.abc import Callable
from functools import partial

from google.protobuf.message import Message

from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.diagnostics import CannotRun
from pbtxt.kinds.tensorflow.bundled import short_name
from pbtxt.kinds.tensorflow.kind import TensorFlow
from pbtxt.settings import Settings
lazy from pbtxt.kinds.tensorflow import containers, default_attrs
lazy from pbtxt.message.change_message import change_message


def configure(parser: CommandLine) -> None:
    defaults = parser.add_mutually_exclusive_group()
    defaults.add_argument("--strip-default-attrs", action="store_true", help="so that an older TensorFlow loads it")
    defaults.add_argument("--add-default-attrs", action="store_true", help="spell out every attr that has a default")


def asked_change(arguments: Arguments, settings: Settings) -> Callable[[Message], None] | None:
    is_asked = arguments.strip_default_attrs or arguments.add_default_attrs
    return partial(_change, arguments, settings) if is_asked else None


def _change(arguments: Arguments, settings: Settings, message: Message) -> None:
    if short_name(message.DESCRIPTOR) not in containers.GRAPH_TYPES:
        raise CannotRun(f"{message.DESCRIPTOR.full_name} has no nodes whose attrs could change")
    catalogue = containers.catalogue_for(message, arguments.workspace.kind(TensorFlow, settings).catalogue)
    changes = default_attrs.strip_default_attrs if arguments.strip_default_attrs else default_attrs.add_default_attrs
    change_message(message, changes(message, catalogue))
