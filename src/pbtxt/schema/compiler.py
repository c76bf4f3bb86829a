"""`.proto` files to descriptors, through protoc and a cache keyed by what the files hold."""

import os
import re
import sys
from collections.abc import Sequence
lazy import subprocess
lazy import tempfile
lazy from pathlib import Path

from pbtxt.diagnostics import CannotRun, Diagnostic
from pbtxt.files import line_of, read_bytes
from pbtxt.schema.cache import read_entry, write_entry
from pbtxt.text import BYTE_ORDER_MARK, decode, encode
lazy from pbtxt.schema.loading import Part
lazy from pbtxt.schema.trimming import STAND_IN, STAND_IN_FILE, trimmed

_RUN_PROTOC = (
    "import os, sys; sys.path.insert(0, sys.argv.pop(1)); from grpc_tools import _protoc_compiler; "
    "sys.exit(_protoc_compiler.run_main(list(map(os.fsencode, sys.argv))))"
)
_TAB = 8
_UNDEFINED = r'(?m)^(?:\./)?([^:\n]+)[:\d]*: "([\w.]+)" is (?:not defined|resolved to)'
_MOST_ROUNDS, _MOST_FAULTS = 40, 20


def compile_protos(sources: Sequence[Part], descriptor_set: bytes, missing: Sequence[str]) -> bytes:
    """A descriptor set of the sources, with their comments. They may import one another, and the files in the set."""
    key = ([(part.name, part.content) for part in sources], descriptor_set, _compiler_package())
    outcome: bytes | str | None = read_entry("schemas", key)
    if outcome is None:
        texts = {part.name: part.content for part in sources}
        outcome = _run_without(missing, texts, descriptor_set) if missing else _run_protoc(texts, descriptor_set)
        write_entry("schemas", key, outcome)
    if isinstance(outcome, bytes):
        return outcome
    paths = {part.name: part.path for part in sources}
    places = re.findall(r"^(?:\./)?(.+?):(\d+):(\d+): (?!warning:)(.*)", outcome, re.MULTILINE)[:_MOST_FAULTS]
    faults = [_fault(paths.get(name, name), int(line), int(column), message) for name, line, column, message in places]
    raise CannotRun("" if faults else f"cannot compile: {outcome.strip()}", faults)


def _run_without(missing: Sequence[str], texts: dict[str, bytes], descriptor_set: bytes) -> bytes | str:
    """Only protoc can tell which types were in the missing files, and it stops at the first file that uses one."""
    undefined: dict[str, set[str]] = {name: set() for name in texts}
    ready = {STAND_IN_FILE: STAND_IN} | {name: trimmed(text, missing, ()) for name, text in texts.items()}
    for _ in range(_MOST_ROUNDS):
        outcome = _run_protoc(ready, descriptor_set)
        found = re.findall(_UNDEFINED, outcome) if isinstance(outcome, str) else []
        if not (new := [(file, name) for file, name in found if name not in undefined.get(file, [name])]):
            break
        for file, name in new:
            undefined[file].add(name)
        ready |= {file: trimmed(texts[file], missing, undefined[file]) for file in dict(new)}
    return outcome


def _compiler_package() -> str:
    """Our wheel holds grpcio-tools, as src/hatch_build.py explains. Source that is run unbuilt needs it installed."""
    # Not from the current folder, where `python -m pbtxt` would look first.
    installed = [each for each in sys.path if each not in ("", os.getcwd())]
    for inner in (os.path.join("pbtxt_protoc", "grpc_tools"), "grpc_tools"):
        for folder in installed:
            if os.path.isdir(package := os.path.join(folder, inner)):
                return os.path.abspath(package)
    raise CannotRun("the compiler for `.proto` files is missing; install pbtxt again")


def well_known_root() -> str:
    return os.path.join(_compiler_package(), "_proto")


def protoc_command() -> list[str]:
    # -I keeps the user's folder off Python's path, and -S saves time.
    return [sys.executable, "-I", "-S", "-c", _RUN_PROTOC, os.path.dirname(_compiler_package())]


def _run_protoc(texts: dict[str, bytes], descriptor_set: bytes) -> bytes | str:
    """The descriptors, or protoc's complaints. It works on copies, each laid out under the name that imports it."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch, "sources")
            for name, text in texts.items():
                (top / name).parent.mkdir(parents=True, exist_ok=True)
                (top / name).write_bytes(text)
            Path(scratch, "given").write_bytes(descriptor_set)
            # With `./` before it, no name can be taken for an option.
            Path(scratch, "names").write_bytes(os.fsencode("".join([f"./{name}\n" for name in texts])))
            flags = [
                "-I.",
                f"-I{well_known_root()}",
                "--include_source_info",
                "--descriptor_set_in=../given",
                "-o../made",
                "@../names",
            ]
            command = [*protoc_command(), *flags]
            result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=top, check=False)
            if result.returncode == 0:
                return read_bytes(os.path.join(scratch, "made"))
    except OSError as error:
        raise CannotRun(f"cannot run the compiler: {error.strerror}") from None
    # Only protoc's own verdict is worth keeping, and not that it was killed.
    if result.returncode != 1 or b"Traceback" in result.stderr:
        raise CannotRun(f"the compiler failed with status {result.returncode}: {decode(result.stderr).strip()}")
    return decode(result.stderr)


def character_column(path: str, line: int, column: int) -> int:
    """protoc counts bytes, and a tab takes it to the next multiple of eight. All count from 0."""
    text, reached = line_of(path, line), 0
    for index, character in enumerate(text):
        if reached >= column:
            return index - text.startswith(BYTE_ORDER_MARK, 0, index)
        reached += _TAB - reached % _TAB if character == "\t" else len(encode(character))
    return len(text) + max(column - reached, 0)


def _fault(path: str, line: int, column: int, message: str) -> Diagnostic:
    column = character_column(path, line - 1, column - 1) + 1
    return Diagnostic("schema", message, path=path).at(line, column)
