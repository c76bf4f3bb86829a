"""The import roots around a file: its folders, and what `buf.yaml` and `go.mod` there declare."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pbtxt.files import folders_upward, read_bytes
from pbtxt.text import decode

_GO_MODULE = r"""(?m)^[ \t\ufeff]*module\s+["`]?([^\s"`]+)"""
# A module of buf's version 2, and the lists of roots of its earlier ones.
_BUF_MODULE = r"""(?m)^[ \t-]*path:[ \t]*["']?([^\s"'#]+)"""
_BUF_LIST = r"(?m)^[ \t]*(?:directories|roots):(.*\n(?:[ \t]*[-#].*\n?)*)"


class ImportRoot(NamedTuple):
    """The folder that holds the files whose names start with `prefix`, as in protoc's `-I prefix=folder`."""

    folder: str
    prefix: str = ""

    @classmethod
    def of_setting(cls, value: str) -> ImportRoot:
        prefix, _, folder = ("", "", value) if os.path.isabs(value) else value.partition("=")
        return cls(folder, prefix.strip("/"))

    def path_of(self, name: str) -> str | None:
        if self.prefix and not f"{name}/".startswith(f"{self.prefix}/"):
            return None
        inner = name[len(self.prefix) + 1 :] if self.prefix else name
        return os.path.normpath(os.path.join(self.folder, inner))


def first_file(name: str, roots: Iterable[ImportRoot]) -> str | None:
    return next((path for root in roots if (path := root.path_of(name)) and os.path.isfile(path)), None)


def roots_around(folder: str) -> list[ImportRoot]:
    folders = list(folders_upward(folder))
    return [*[root for each in folders for root in _declared_in(each)], *map(ImportRoot, folders)]


def _declared_in(folder: str) -> Iterator[ImportRoot]:
    for name in ("buf.work.yaml", "buf.yaml", "go.mod"):
        if not os.access(path := os.path.join(folder, name), os.R_OK) or not os.path.isfile(path):
            continue
        text = decode(read_bytes(path)).replace("\0", "")
        if name == "go.mod":
            yield from (ImportRoot(folder, module) for module in re.findall(_GO_MODULE, text))
            continue
        listed = [word for items in re.findall(_BUF_LIST, text) for word in re.findall(r"[\w.][\w./-]*", items)]
        for inner in re.findall(_BUF_MODULE, text) + listed or ["."]:
            yield ImportRoot(os.path.normpath(os.path.join(folder, inner)))
