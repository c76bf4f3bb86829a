"""The TensorFlow release that the bundled data comes from. Written by scripts/bundle_tensorflow.py."""

TENSORFLOW_VERSION = "2.22.1"
GRAPH_DEF_VERSION = 2474
