"""Protobuf text format: load, dump, format, check and edit it, TensorFlow's graphs above all."""

from typing import TYPE_CHECKING, Any

from pbtxt.api import check, dump, dumps, format, load, loads, parse
from pbtxt.diagnostics import Diagnostic, Error

if TYPE_CHECKING:
    from pbtxt.document.document import Document, Field
    from pbtxt.document.values import Enum

__version__ = "0.1.0"
__all__ = [
    "Diagnostic",
    "Document",
    "Enum",
    "Error",
    "Field",
    "check",
    "dump",
    "dumps",
    "format",
    "load",
    "loads",
    "parse",
]


def __getattr__(name: str) -> Any:
    """These load protobuf, which a command may never need."""
    if name in ("Document", "Enum", "Field"):
        from pbtxt.document import document

        return getattr(document, name)
    raise AttributeError(f"module 'pbtxt' has no attribute {name!r}")
