import pytest
from google.protobuf import duration_pb2

import pbtxt
from pbtxt.schema.generated import descriptor_in

DATA = duration_pb2.DESCRIPTOR.serialized_pb + b"\xff'\"\\"
LITERAL = repr(DATA)[1:]


@pytest.mark.parametrize(
    "source",
    [
        f"DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile(b{LITERAL})",
        f"DESCRIPTOR = pool.AddSerializedFile(\r\n    {DATA[:9]!r}\r\n    {DATA[9:]!r}\r\n)",
        f"FileDescriptor(\n  name='a.proto',\n  serialized_pb=b{LITERAL}\n  ,\n  dependencies=[])",
        f"FileDescriptor(name='a.proto', serialized_pb=_b({LITERAL}))",
        f"print 'two'\nFileDescriptor(name='a.proto', serialized_pb={LITERAL})",
    ],
)
def test_every_age_of_generated_code_is_read(source):
    assert descriptor_in(source.encode(), "a_pb2.py") == DATA


@pytest.mark.parametrize("source", ["", "AddSerializedFile(open('x').read())", "AddSerializedFile(b'\\x')"])
def test_other_code_is_refused(source):
    with pytest.raises(pbtxt.Error, match=r"a_pb2\.py: it holds no descriptor"):
        descriptor_in(source.encode(), "a_pb2.py")
