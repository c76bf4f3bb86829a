"""What `get` and `set` share: a file as a Document."""

import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from pbtxt.cli.console import one_line, say
from pbtxt.cli.flags import Arguments
from pbtxt.cli.inputs import explain, real_path, shown_path
from pbtxt.diagnostics import CannotRun, Error, located
from pbtxt.document.document import Document
from pbtxt.document.paths import parse_path
from pbtxt.message.bridge import read_message, write_message
from pbtxt.message.fields import MessageInfo, message_info
from pbtxt.message.source import Format, content_in, open_as_named, require_type, text_source
from pbtxt.message.weights import Weights
from pbtxt.settings import LAYOUT, REQUIRE_SCHEMA
from pbtxt.text import decode


class Opened(NamedTuple):
    document: Document
    root: MessageInfo | None
    format: Format


def require_paths(paths: Sequence[str]) -> None:
    """A path that cannot be read is a fault of the command line, and not of the file."""
    try:
        for path in paths:
            parse_path(path)
    except Error as error:
        raise CannotRun(str(error)) from None


def open_document(data: bytes, arguments: Arguments, typed: Sequence[str]) -> Opened:
    """Binary and JSON are read as their canonical text. What was `typed` may name extensions that the file lacks."""
    path = real_path(arguments.file, arguments)
    settings = arguments.workspace.settings_for(path)
    source = open_as_named(data, path, settings[LAYOUT])
    content = content_in(source)
    names = [name for each in typed for name in re.findall(r"[\[/]([A-Za-z_][\w.]*)\]", each)]
    choice = arguments.workspace.choose_for(
        content._replace(bracketed=lambda: [*content.bracketed(), *names]), settings
    )
    explain(shown_path(arguments.file, arguments), choice, arguments)
    tree = source.tree
    if tree is None:
        message = read_message(source, require_type(source, choice))
        tree = text_source(decode(b"".join(write_message(message, "txtpb")))).tree
        assert tree
    if errors := tree.errors or [each for each in choice.faults if each.severity == "error"]:
        raise Error(diagnostics=located(tree.text, errors))
    if choice.descriptor is None and settings[REQUIRE_SCHEMA]:
        raise Error(f"a schema is required, and it got none, because {choice.reason}")
    for fault in located(tree.text, choice.faults):
        say(one_line(fault._replace(path=shown_path(arguments.file, arguments))), sys.stderr)
    root = message_info(choice.descriptor) if choice.descriptor else None
    return Opened(Document(tree, choice.descriptor, weights=Weights(path)), root, source.format)
