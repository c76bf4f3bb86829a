"""`pbtxt convert`."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
lazy from hashlib import sha256

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message
lazy from google.protobuf.empty_pb2 import Empty

from pbtxt.cli import console
from pbtxt.cli.batch import progress
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import STDIN, explain, read_input, real_path, shown_path
from pbtxt.cli.outputs import is_same_file, is_terminal, refuse_to_overwrite, schema_files, write_output
from pbtxt.cli.tensorflow import default_attrs
from pbtxt.diagnostics import CannotRun, Diagnostic, Error
from pbtxt.files import naming
from pbtxt.kinds import all_settings, model_file
from pbtxt.message.bridge import binary_of, from_binary, read_message, write_binary, write_message
from pbtxt.message.source import SUFFIXES, Format, Source, format_of_name, open_source, require_type
from pbtxt.settings import LAYOUT, Settings
from pbtxt.text import encoded_chunks
lazy from pbtxt.api import dumps
lazy from pbtxt.message.aside import Aside
lazy from pbtxt.message.canonical import canonical_text
lazy from pbtxt.message.printer import print_chunks
lazy from pbtxt.message.weights_writer import write_weights

EXAMPLE = "pbtxt convert frozen.pb frozen.pbtxt"
_MOST_WARNINGS = 100


def configure(parser: CommandLine) -> None:
    parser.add_argument("input", metavar="IN", type=model_file, help="a file, or - for standard input")
    parser.add_argument("output", metavar="OUT", nargs="?", default=STDIN, help="default: standard output")
    parser.add_argument("--from", dest="source_format", choices=SUFFIXES, help="by default the content tells")
    parser.add_argument("--to", choices=SUFFIXES, help="by default OUT's suffix tells; text for standard output")
    parser.flag("--proto-names", "in JSON, name fields as the .proto file does, and not in lowerCamelCase")
    parser.flag("--weights-aside", "write small text, with the large tensors in a file beside it")
    default_attrs.configure(parser)
    parser.flag("--textconv", "for git: print any file as text, with unknown fields by number, and never fail")
    parser.setting_flags("convert", all_settings())


def run(arguments: Arguments) -> int:
    if arguments.textconv:
        if arguments.output != STDIN or arguments.to:
            raise CannotRun("`--textconv` prints text, so it takes neither OUT nor `--to`")
        console.write_content(encoded_chunks(_shown_for_git(arguments)))
        return console.CLEAN
    target = _target_format(arguments)
    if target == "binpb" and is_terminal(arguments.output):
        raise CannotRun("binary output does not go to a terminal; name a file, or redirect it")
    is_stream = arguments.output == STDIN or (os.path.exists(arguments.output) and not os.path.isfile(arguments.output))
    if arguments.weights_aside and (target != "txtpb" or is_stream):
        raise CannotRun("`--weights-aside` writes two files, so OUT must name a text file")
    name = shown_path(arguments.input, arguments)
    settings = arguments.workspace.settings_for(real_path(arguments.input, arguments))
    in_place = is_same_file(arguments.output, arguments.input)
    warnings: list[Diagnostic] = []
    with naming(name), progress(lambda: f"converting {name}"):
        original = read_input(arguments.input) if in_place else None
        chunks = _converted(arguments, original, settings, target, warnings)
    for warning in warnings[:_MOST_WARNINGS]:
        console.say(console.one_line(warning._replace(path=name)), sys.stderr)
    write_output(arguments.output, chunks, was=None if original is None else [original])
    return console.CLEAN


def _shown_for_git(arguments: Arguments) -> str:
    """A failure would end `git show` and `git log -p` at the first odd file."""
    data, path = read_input(arguments.input), real_path(arguments.input, arguments)
    with suppress(Error):
        source = open_source(data, path)
        if source.text is not None and "\0" not in source.text:
            return source.text
        with suppress(Error):
            return dumps(arguments.workspace.load(source, arguments.workspace.settings_for(path)))
        return dumps(from_binary(data, Empty.DESCRIPTOR))
    return f"# {len(data)} bytes that cannot be shown as text format, with the SHA-256 {sha256(data).hexdigest()}\n"


def _target_format(arguments: Arguments) -> Format:
    form: Format | None = arguments.to or ("txtpb" if arguments.output == STDIN else format_of_name(arguments.output))
    if form is None:
        raise CannotRun(f"cannot tell the format from the name `{arguments.output}`; give `--to`")
    return form


def _converted(
    arguments: Arguments, original: bytes | None, settings: Settings, target: Format, warnings: list[Diagnostic]
) -> Iterable[bytes]:
    """`original` is the content of an input that is also the output."""
    path = real_path(arguments.input, arguments)
    source = open_source(
        read_input(arguments.input) if original is None else original, path, arguments.source_format, settings[LAYOUT]
    )
    if original is not None and source.tree and target != "txtpb":
        raise CannotRun("it is the input too, and would lose its comments and layout; name another output")
    choice = arguments.workspace.choose_type(source, settings)
    descriptor = require_type(source, choice)
    if original is None:
        refuse_to_overwrite(arguments.output, schema_files(choice), settings)
    explain(shown_path(arguments.input, arguments), choice, arguments)
    change = default_attrs.asked_change(arguments, settings)
    if arguments.weights_aside:
        return encoded_chunks(_with_weights_aside(source, descriptor, change, arguments.output))
    if source.tree and target == "txtpb":
        return encoded_chunks(canonical_text(source, descriptor, change))
    if change:
        change(message := read_message(source, descriptor, warnings))
        return write_message(message, target, bool(arguments.proto_names))
    if target == "binpb":
        return binary_of(source, descriptor, warnings)
    data = b"".join(binary_of(source, descriptor, warnings))
    del source
    return write_binary(data, descriptor, target, bool(arguments.proto_names))


def _with_weights_aside(
    source: Source, descriptor: Descriptor, change: Callable[[Message], None] | None, output: str
) -> str:
    """The weights are written first, so that no text ever names a file that is not there."""
    aside = Aside()

    def change_and_take(message: Message) -> None:
        if change:
            change(message)
        aside.take(message)

    if source.tree:
        text = canonical_text(source, descriptor, change_and_take)
    else:
        change_and_take(message := read_message(source, descriptor))
        text = "".join(print_chunks(message, unknown_fields=False))
    name = write_weights(output, aside.values) if aside.values else ""
    return aside.refer(text, descriptor, lambda _: name)
