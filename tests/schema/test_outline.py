import subprocess

import pytest
from messages import PROTOS

from pbtxt.schema.compiler import protoc_command, well_known_root
from pbtxt.schema.outline import imports_in, outline_of

TRICKY = """
syntax = "proto2"; package a.b;  // message Commented { optional int32 no = 1; }
/* import "commented.proto"; */ import public
  'google/protobuf/descriptor.proto';
option java_package = "message Quoted { import \\"quoted.proto\\";";
message Outer{
  option deprecated = true; reserved 7; extensions 10 to 20;
  enum Kind { ONE = 1; }
  message Inner { optional string message = 1 [default = "}", (note) = { text: "x" }]; }
  oneof which { Inner first = 1; Kind option_b = 2; }
  map<string, Inner> by_name = 3;
  repeated group Part = 4 { optional int32 size = 5; }
  extend Outer { optional int32 scoped = 10; }
}
message Note { optional string text = 1; }
extend .google.protobuf.FieldOptions { optional Note note = 5000; }
service Desk { rpc Ask(Outer) returns (Outer) { option deprecated = true; } }
"""


def test_imports_in_comments_and_strings_do_not_count():
    assert imports_in(TRICKY.encode()) == ["google/protobuf/descriptor.proto"]


@pytest.mark.parametrize("name", ["tricky", "pantry", "scullery_proto2"])
def test_an_outline_has_the_names_that_protoc_finds(name, write, tmp_path):
    source = write("tricky.proto", TRICKY) if name == "tricky" else PROTOS / f"{name}.proto"
    flags = [f"-I{source.parent}", f"-I{well_known_root()}", f"--python_out={tmp_path}"]
    subprocess.run([*protoc_command(), *flags, source], check=True)
    read, compiled = (outline_of(str(each), each.read_bytes()) for each in (source, tmp_path / f"{name}_pb2.py"))
    # Text format names a group by its type.
    assert {key: fields.lower() for key, fields in read.messages.items()} == compiled.messages != {}
    assert read.extensions == compiled.extensions


def test_open_strings_and_comments_end_the_scan_cleanly():
    source = b"message A { int32 a = 1; }\n" + b'"\\' * 200_000 + b"\nmessage B {} /* message C {}"
    assert outline_of("a.proto", source).messages == {"A": " a ", "B": "  "}
