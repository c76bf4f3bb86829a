"""`pbtxt get`."""

import json
import math
from base64 import b64encode
from contextlib import suppress
from typing import Any

from pbtxt.cli import console
from pbtxt.cli.documents import Opened, open_document, require_paths
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import read_input, shown_path
from pbtxt.diagnostics import Error
from pbtxt.document.document import Field
from pbtxt.document.paths import Step, field_at, parse_path, with_keys
from pbtxt.files import naming
from pbtxt.kinds import model_file
from pbtxt.layout.standard import format_standard
from pbtxt.message.locate import inner_type
from pbtxt.settings import COMMON_SETTINGS
from pbtxt.slips import did_you_mean
from pbtxt.text import encode

EXAMPLE = "pbtxt get config.pbtxt 'input[\"image\"].dims'"


def configure(parser: CommandLine) -> None:
    parser.add_argument("file", metavar="FILE", type=model_file, help="text, binary or JSON; - for standard input")
    parser.add_argument("path", metavar="PATH", help='such as model.name, node[0] or node["x"].op')
    parser.add_argument("--output-format", choices=("text", "json"), default="text", help="default: text")
    parser.setting_flags("get", COMMON_SETTINGS)


def run(arguments: Arguments) -> int:
    require_paths([arguments.path])
    with naming(shown_path(arguments.file, arguments)):
        opened = open_document(read_input(arguments.file), arguments, [arguments.path])
        path = with_keys(arguments.path, opened.root)
        if not (fields := opened.document.find_all(path)):
            raise Error(_absence(path, opened))
        if arguments.output_format == "json":
            value = _plain(_value(path, fields, opened))
            console.write_content([encode(json.dumps(value, indent=2, ensure_ascii=False) + "\n")])
        else:
            is_one = len(fields) == 1 and not _is_several(parse_path(path), opened)
            console.write_content([_text(each, is_one) for each in fields])
    return console.CLEAN


def _absence(path: str, opened: Opened) -> str:
    info = opened.root
    for step in parse_path(path):
        if info and not info.find(step.name) and not inner_type(info, step.name):
            return f"{info.name} has no field `{step.name}`{did_you_mean(step.name, info.fields)}"
        info = inner_type(info, step.name)
    return f"there is no `{path}`"


def _is_several(steps: tuple[Step, ...], opened: Opened) -> bool:
    """Whether the schema lets the path match several values, however many there are today."""
    fields = [(step, field_at(steps[: at + 1], opened.root)) for at, step in enumerate(steps)]
    return any(field and field.repeated and step.which is None for step, field in fields)


def _text(field: Field, is_one: bool) -> bytes:
    """A string is its content. One message is its fields, and so a file of its own; several have their name."""
    if field.is_string:
        return (encode(value) if isinstance(value := field.value, str) else value) + b"\n"
    text = field.literal
    if text[0] not in "{<":
        return encode(f"{text}\n")
    return encode(format_standard(text[1:-1].lstrip() if is_one else f"{field.name} {text}"))


def _value(path: str, fields: list[Field], opened: Opened) -> Any:
    steps = parse_path(path)
    # The document gives a map as a dict, and knows a list of one, but refuses a path through several messages.
    with suppress(Error):
        if steps[-1].which is None and not _is_several(steps[:-1], opened):
            return opened.document[path]
    return [each.value for each in fields] if len(fields) > 1 or _is_several(steps, opened) else fields[0].value


def _plain(value: Any) -> Any:
    """What JSON lacks is written as in ProtoJSON."""
    if isinstance(value, dict):
        return {_plain(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return b64encode(value).decode() if isinstance(value, bytes) else value
