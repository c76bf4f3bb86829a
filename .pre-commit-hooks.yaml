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
  files: \.(pbtxt|txtpb|textproto|textpb|prototxt|config)$
  require_serial: true
- id: pbtxt-compat
  name: pbtxt compat
  description: Refuse changes to an op list that would break existing graphs.
  # pre-commit does not pass on the files that a commit deletes, so this runs always and asks git for them.
  entry: pbtxt compat --force-exclude --deleted --against HEAD
  always_run: true
  language: python
  files: \.(pbtxt|txtpb|textproto|textpb|prototxt)$
  require_serial: true
