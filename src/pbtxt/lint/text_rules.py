"""The rules that the parser, the binder and the choice of schema report."""

from __future__ import annotations

from pbtxt.kinds.tensorflow.rules.examples import X
from pbtxt.lint.rule import declare

_NO_OP = 'node { name: "x" op: "NoOp" }\n'
_NAME_PART = "# proto-message: google.protobuf.UninterpretedOption.NamePart\n"
_OBJECT = "# proto-message: tensorflow.SavedObject\n"


def _with_attr(value: str) -> str:
    return f'node {{ name: "x" op: "NoOp" attr {{ key: "_note" value {{ {value} }} }} }}\n'


declare(
    "syntax",
    "text",
    reason="The file is not text format, so no parser reads it. This rule cannot be turned off.",
    bad='node { name: "x op: "NoOp" }\n',
    good=_NO_OP,
    fix="`--fix` mends typographic quotes, odd spaces, `//` comments and a comma at the end of a list.",
)
declare(
    "byte-order-mark",
    "text",
    reason="TensorFlow and protoc refuse a file that starts with a byte order mark. Editors do not show it.",
    bad="\ufeff" + _NO_OP,
    good=_NO_OP,
    fix="`--fix` and `pbtxt fmt` remove it.",
    severity="warning",
)
declare(
    "windows-path",
    "text",
    reason="In a string, `\\t` and `\\n` are a tab and a newline, so the path that is read is not the one meant.",
    bad=_with_attr('s: "D:\\train\\new"'),
    good=_with_attr('s: "D:/train/new"'),
    fix="Use forward slashes, or double the backslashes.",
    severity="warning",
)
declare(
    "unfilled-placeholder",
    "text",
    reason="`${name}` and `%name%` belong to a template. No protobuf parser reads the file until they are filled in.",
    bad="max_batch_size: ${batch}\n",
    good="max_batch_size: 8\n",
    fix="Fill the template, or turn this rule off for template files.",
)
declare(
    "nonstandard-syntax",
    "text",
    reason="Protobuf's parsers read neither triple-quoted strings nor here-documents. Here-documents are accepted "
    "in TensorFlow's api_def files, and in files of no known type.",
    bad=_with_attr("s: <<END\ntext\nEND\n"),
    good=_with_attr('s: "text"'),
    fix="Write an ordinary string.",
)
declare(
    "unnamed-message",
    "text",
    reason="txtpbfmt formats a sequence of messages without field names, but protobuf's parsers refuse it.",
    bad="{ id: 1 }\n",
    good="item { id: 1 }\n",
    fix="Name the field.",
)
declare(
    "directive",
    "text",
    reason="A `# txtpbfmt:` or `# pbtxt:` comment that is misspelt would silently have no effect.",
    bad="# txtpbfmt: smart_quotes\nid: 1\n",
    good="# txtpbfmt: smartquotes\nid: 1\n",
    fix="Correct the directive.",
)
declare(
    "schema",
    "text",
    reason="The file's schema does not compile, lacks the type that is named, or fits nothing in the file. Or the file "
    "is named `saved_model.pb` or `saved_model.pbtxt`, and is not a whole SavedModel in that form.",
    bad="# proto-message: tensorflow.GraphDef\nitem { id: 1 }\nitem { id: 2 }\n",
    good="# proto-message: tensorflow.GraphDef\n" + _NO_OP,
    fix="Correct the `.proto` file, or name the right type.",
)
declare(
    "schema-not-found",
    "text",
    reason="A header names a schema that is not here, so only the syntax is checked.",
    bad="# proto-file: nowhere/pipeline.proto\n# proto-message: Pipeline\nid: 1\n",
    good="# proto-message: google.protobuf.Duration\nseconds: 1\n",
    fix="Give the folder that the path starts from with `-I`, or the `import-paths` setting.",
    severity="warning",
)
declare(
    "unknown-field",
    "text",
    reason="The message type has no such field or extension.",
    bad='node { name: "x" op: "NoOp" devise: "/cpu:0" }\n',
    good='node { name: "x" op: "NoOp" device: "/cpu:0" }\n',
    fix="Correct the name. The editor offers the nearest one.",
)
declare(
    "reserved-field",
    "text",
    reason="The field was removed from the schema. Parsers skip its value.",
    bad=_OBJECT + "attributes {}\n",
    good=_OBJECT + "children {}\n",
    fix="Remove the field.",
    severity="warning",
)
declare(
    "unknown-enum-value",
    "text",
    reason="The enum has no such value.",
    bad=_with_attr("type: DT_FLOAT32"),
    good=_with_attr("type: DT_FLOAT"),
    fix="Correct the name. The editor offers the nearest one.",
)
declare(
    "value-type",
    "text",
    reason="The value is not of the field's type, or is a list where the field is not repeated.",
    bad='node { name: "x" op: NoOp }\n',
    good=_NO_OP,
    fix="Write a value of the field's type. The editor offers to add or remove quotes.",
)
declare(
    "value-range",
    "text",
    reason="The number does not fit the field's type.",
    bad="versions { producer: 4294967296 }\n",
    good="versions { producer: 2474 }\n",
    fix="Write a number within the range.",
)
declare(
    "invalid-utf8",
    "text",
    reason="A `string` field of a proto3 or editions schema must hold UTF-8.",
    bad='node { name: "x" op: "NoOp" experimental_debug_info { original_node_names: "caf\\351" } }\n',
    good='node { name: "x" op: "NoOp" experimental_debug_info { original_node_names: "café" } }\n',
    fix="Save the file as UTF-8, or correct the escapes.",
)
declare(
    "duplicate-field",
    "text",
    reason="A field that is not repeated can be set once. Parsers let a zero be replaced, so that is only a warning.",
    bad='node { name: "x" op: "Identity" op: "NoOp" }\n',
    good=_NO_OP,
    fix="Remove one of the two.",
)
declare(
    "oneof-conflict",
    "text",
    reason="Only one field of a oneof can be set.",
    bad=_with_attr("i: 1 f: 1"),
    good=_with_attr("f: 1"),
    fix="Remove one of the two.",
)
declare(
    "duplicate-key",
    "text",
    reason="Of two map entries with one key, the first is silently dropped.",
    bad=X.replace(" }\n", ' \n  attr { key: "dtype" value { type: DT_INT32 } } }\n'),
    good=X,
    fix="Remove one of the two.",
    severity="warning",
)
declare(
    "missing-field",
    "text",
    reason="A required field of a proto2 message is not set.",
    bad=_NAME_PART + 'name_part: "a"\n',
    good=_NAME_PART + 'name_part: "a"\nis_extension: false\n',
    fix="Set the field.",
)
