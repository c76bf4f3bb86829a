"""Reading `.proto` files and descriptor sets."""

from __future__ import annotations

import os
from collections.abc import Sequence

from pbtxt.diagnostics import CannotRun, Error
from pbtxt.files import folders_upward, read_bytes
from pbtxt.schema.pool import Schema


def read_schema(files: Sequence[str], roots: Sequence[str], inputs: list[str]) -> Schema:
    """Adds to `inputs` the other paths at which a change could alter the result, or mend a failure."""
    protos = [file for file in files if file.endswith(".proto")]
    roots = [*roots, *[folder for file in protos for folder in folders_upward(os.path.dirname(file))]]
    contents = {file: read_bytes(file) for file in files}
    sets = [contents[file] for file in files if file not in protos]
    paths: dict[str, str] = {}
    if protos:
        from pbtxt.schema.compiler import compile_protos, possible_inputs

        try:
            compiled, paths = compile_protos(protos, roots)
        except Error:
            inputs += possible_inputs(protos, roots)
            raise
        sets.append(compiled)
        inputs += paths.values()
    try:
        return Schema(sets, paths)
    except Error as error:
        raise CannotRun(f"{files[0]}: {error}") from None
