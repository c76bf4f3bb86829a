# These match by name, since pre-commit's `textproto` type leaves out .pbtxt. pbtxt uses all cores by itself.
- id: pbtxt-fmt
  name: pbtxt fmt
  description: Format protobuf text format files.
  entry: pbtxt fmt --force-exclude
  language: python
  files: \.(pbtxt|txtpb|textproto|textpb|prototxt)$
  require_serial: true
- id: pbtxt-check
  name: pbtxt check
  description: Check syntax, schemas, and TensorFlow's rules for graphs and op lists.
  entry: pbtxt check --force-exclude
  language: python
  files: \.(pbtxt|txtpb|textproto|textpb|prototxt)$
  require_serial: true
- id: pbtxt-compat
  name: pbtxt compat
  description: Refuse changes to an op list that would break existing graphs.
  entry: pbtxt compat --force-exclude --against HEAD
  language: python
  files: \.(pbtxt|txtpb|textproto|textpb|prototxt)$
  require_serial: true
