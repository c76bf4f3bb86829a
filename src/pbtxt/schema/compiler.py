"""`.proto` files to descriptors, through protoc and a cache keyed by what the files hold."""

from __future__ import annotations

import hashlib
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from pbtxt import wire
from pbtxt.diagnostics import CannotRun, Diagnostic, Error
from pbtxt.files import line_of, read_bytes
from pbtxt.text import BYTE_ORDER_MARK, decode, encode

_RUN_PROTOC = (
    "import os, sys; sys.path.insert(0, sys.argv.pop(1)); from grpc_tools import _protoc_compiler; "
    "sys.exit(_protoc_compiler.run_main(list(map(os.fsencode, sys.argv))))"
)
_TAB = 8
_DIGEST_SIZE = hashlib.sha256().digest_size


def compile_protos(files: Sequence[str], roots: Sequence[str]) -> tuple[bytes, dict[str, str]]:
    """A descriptor set with comments and imports, and the path of each file in it. All paths given are absolute."""
    # protoc would split such a folder in two.
    roots = [root for root in dict.fromkeys([*roots, well_known_root()]) if os.pathsep not in root]
    key = hashlib.sha256(os.fsencode(repr((files, roots)))).hexdigest()
    entry = os.path.join(_cache_folder(), "schemas", key)
    with suppress(Error, wire.Malformed, IndexError, ValueError):
        cached = read_bytes(entry)
        descriptors = cached[_DIGEST_SIZE:]
        paths = _paths(descriptors, roots)
        if cached[:_DIGEST_SIZE] == _digest(descriptors, paths):
            return descriptors, paths
    descriptors = _run_protoc(files, roots)
    paths = _paths(descriptors, roots)
    from pbtxt.writing import write_file

    with suppress(Error, OSError):
        os.makedirs(os.path.dirname(entry), exist_ok=True)
        write_file(entry, [_digest(descriptors, paths), descriptors])
    return descriptors, paths


def possible_inputs(files: Sequence[str], roots: Sequence[str]) -> set[str]:
    """Every path at which a change could mend a failed compilation, be there a file yet or not."""
    found = list(files)
    seen = set(found)
    for path in filter(os.path.isfile, found):
        with suppress(Error):
            names = re.findall(r"""\bimport\s+(?:\w+\s+)?["']([^"'\n\0]+)""", decode(read_bytes(path)))
            new = {os.path.normpath(os.path.join(root, name)) for name in names for root in roots} - seen
            seen |= new
            found += new
    return seen


def _cache_folder() -> str:
    shared = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("PBTXT_CACHE_DIR") or os.path.join(shared, "pbtxt")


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
    # -I keeps the user's folder off Python's path.
    return [sys.executable, "-I", "-c", _RUN_PROTOC, os.path.dirname(_compiler_package())]


def _resolve(name: str, roots: Sequence[str]) -> str:
    return next((path for root in roots if os.path.isfile(path := os.path.join(root, name))), name)


def _paths(descriptors: bytes, roots: Sequence[str]) -> dict[str, str]:
    names = [decode(wire.values(file, 1)[0]) for file in wire.values(descriptors, 1)]
    return {name: _resolve(name, roots) for name in names}


def _digest(descriptors: bytes, paths: dict[str, str]) -> bytes:
    digest = hashlib.sha256(descriptors)
    for path in paths.values():
        digest.update(hashlib.sha256(read_bytes(path)).digest())
    return digest.digest()


def _run_protoc(files: Sequence[str], roots: Sequence[str]) -> bytes:
    import subprocess
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        output = os.path.join(scratch, "descriptors")
        # Absolute file names cannot be taken for options.
        command = [*protoc_command(), "--include_imports", "--include_source_info"]
        command += [f"--descriptor_set_out={output}", *[f"--proto_path=={root}" for root in roots], *files]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=scratch, check=False)
        if result.returncode == 0:
            return read_bytes(output)
    complaints = decode(result.stderr)
    places = re.findall(r"^(.+?):(\d+):(\d+): (?!warning:)(.*)", complaints, re.MULTILINE)
    faults = [_fault(_resolve(name, roots), int(line), int(column), message) for name, line, column, message in places]
    raise CannotRun("" if faults else f"{files[0]}: cannot compile: {complaints.strip()}", faults)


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
