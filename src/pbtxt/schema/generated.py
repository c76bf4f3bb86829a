"""The descriptor inside a `_pb2.py` file. The file is only read: it is never imported or run."""

import re
import warnings
lazy from ast import literal_eval

from pbtxt.diagnostics import CannotRun

SUFFIX = "_pb2.py"
_LITERAL = rb"""[bB]?(?:'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")"""
# As protoc writes it since 3.20, and before. Formatters add line breaks, and split the literal.
_DESCRIPTOR = rb"(?:AddSerializedFile\(|serialized_pb\s*=)\s*(?:_b\(|\()?\s*((?:%b\s*)++)" % _LITERAL


def descriptor_in(source: bytes, path: str) -> bytes:
    """A serialized FileDescriptorProto."""
    if found := re.search(_DESCRIPTOR, source):
        try:
            with warnings.catch_warnings(action="ignore"):
                literal: bytes | str = literal_eval(f"({found[1].decode('latin-1')})")
            # For Python 2, protoc wrote a string with one character for each byte.
            return literal if isinstance(literal, bytes) else literal.encode("latin-1")
        except SyntaxError, ValueError:
            pass
    raise CannotRun(f"{path}: it holds no descriptor that protoc wrote")
