"""Protobuf text format: load, dump, format, check and edit it, TensorFlow's graphs above all."""

lazy from pbtxt.api import check, dump, dumps, format, load, loads, parse
lazy from pbtxt.diagnostics import Diagnostic, Error
lazy from pbtxt.document.document import Document, Field
lazy from pbtxt.document.values import Enum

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
