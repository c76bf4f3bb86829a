"""Putting a weights file beside a text. One that is there is never overwritten, since other texts may name it."""

import os
import re
from itertools import count

from pbtxt.diagnostics import CannotRun
from pbtxt.files import read_bytes
from pbtxt.message.weights import SUFFIX, Values, Weights, file_content, references_in
from pbtxt.writing import write_file

_LONGEST_STEM = 100


def write_weights(text_path: str, values: Values) -> str:
    """Gives the file's name: the text's own with another suffix, and a number if that is taken by other values."""
    folder, name = os.path.split(text_path)
    stem = re.sub(r"^[.-]|[^A-Za-z0-9_.-]", "_", os.path.splitext(name)[0][:_LONGEST_STEM])
    names = (f"{stem}-{number}{SUFFIX}" if number > 1 else stem + SUFFIX for number in count(1))
    return next(each for each in names if _is_written(os.path.join(folder, each), values))


def carry_weights(text: str, weights: Weights, text_path: str) -> None:
    """For a text that goes to another folder: each file that it names goes there too."""
    for name in set(references_in(text).values()):
        path = os.path.join(os.path.dirname(text_path), name)
        if os.path.realpath(path) != os.path.realpath(os.path.join(weights.folder, name)):
            if not _is_written(path, weights.values(name)):
                raise CannotRun(f"{path}: it holds other weights, and is not overwritten; name another folder")


def _is_written(path: str, values: Values) -> bool:
    if os.path.lexists(path):
        return os.path.isfile(path) and read_bytes(path) == b"".join(file_content(values))
    write_file(path, file_content(values))
    return True
