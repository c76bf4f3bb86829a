"""The rules that a text must keep to fit its schema. `faults` and `json_reader` report them."""

from pbtxt.diagnostics import Rule

_NO_OP = 'node { name: "x" op: "NoOp" }\n'
_NAME_PART = "# proto-message: google.protobuf.UninterpretedOption.NamePart\n"
_OBJECT = "# proto-message: tensorflow.SavedObject\n"


def _with_attr(value: str) -> str:
    return f'node {{ name: "x" op: "NoOp" attr {{ key: "_note" value {{ {value} }} }} }}\n'


UNKNOWN_FIELD = Rule(
    "unknown-field",
    reason="The message type has no such field or extension.",
    bad='node { name: "x" op: "NoOp" devise: "/cpu:0" }\n',
    good='node { name: "x" op: "NoOp" device: "/cpu:0" }\n',
    fix="Correct the name. The editor offers the nearest one.",
)
RESERVED_FIELD = Rule(
    "reserved-field",
    reason="The field was removed from the schema. Parsers skip its value.",
    bad=_OBJECT + "attributes {}\n",
    good=_OBJECT + "children {}\n",
    fix="Remove the field.",
    severity="warning",
)
UNKNOWN_ENUM_VALUE = Rule(
    "unknown-enum-value",
    reason="The enum has no such value.",
    bad=_with_attr("type: DT_FLOAT32"),
    good=_with_attr("type: DT_FLOAT"),
    fix="Correct the name. The editor offers the nearest one.",
)
VALUE_TYPE = Rule(
    "value-type",
    reason="The value is not of the field's type, or is a list where the field is not repeated.",
    bad='node { name: "x" op: NoOp }\n',
    good=_NO_OP,
    fix="Write a value of the field's type. The editor offers to add or remove quotes.",
)
VALUE_RANGE = Rule(
    "value-range",
    reason="The number does not fit the field's type.",
    bad="versions { producer: 4294967296 }\n",
    good="versions { producer: 2474 }\n",
    fix="Write a number within the range.",
)
INVALID_UTF8 = Rule(
    "invalid-utf8",
    reason="A `string` field of a proto3 or editions schema must hold UTF-8.",
    bad='node { name: "x" op: "NoOp" experimental_debug_info { original_node_names: "caf\\351" } }\n',
    good='node { name: "x" op: "NoOp" experimental_debug_info { original_node_names: "café" } }\n',
    fix="Save the file as UTF-8, or correct the escapes.",
)
DUPLICATE_FIELD = Rule(
    "duplicate-field",
    reason="A field that is not repeated can be set once. Parsers let a zero be replaced, so that is only a warning.",
    bad='node { name: "x" op: "Identity" op: "NoOp" }\n',
    good=_NO_OP,
    fix="Remove one of the two.",
)
ONEOF_CONFLICT = Rule(
    "oneof-conflict",
    reason="Only one field of a oneof can be set.",
    bad=_with_attr("i: 1 f: 1"),
    good=_with_attr("f: 1"),
    fix="Remove one of the two.",
)
DUPLICATE_KEY = Rule(
    "duplicate-key",
    reason="Of two map entries with one key, the first is silently dropped.",
    bad='# proto-message: google.protobuf.Struct\nfields { key: "a" }\nfields { key: "a" }\n',
    good='# proto-message: google.protobuf.Struct\nfields { key: "a" }\n',
    fix="Remove one of the two.",
    severity="warning",
)
MISSING_FIELD = Rule(
    "missing-field",
    reason="A required field of a proto2 message is not set.",
    bad=_NAME_PART + 'name_part: "a"\n',
    good=_NAME_PART + 'name_part: "a"\nis_extension: false\n',
    fix="Set the field.",
)
WEIGHTS_FILE = Rule(
    "weights-file",
    reason="The text names a value in a [weights file](graphs.md#weights-aside) that is missing or has changed.",
    bad="# proto-message: google.protobuf.BytesValue\nvalue: ${weights:gone.weights:" + "0" * 64 + "}\n",
    good='# proto-message: google.protobuf.BytesValue\nvalue: "\\000"\n',
    fix="Put the file that was written with the text in its folder.",
)
