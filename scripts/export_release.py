"""Write what one TensorFlow knows into a folder: its ops, its kernels and some facts. It runs on Python 3.7 too."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import tensorflow as tf
from tensorflow.core.framework import graph_pb2, types_pb2
from tensorflow.python.framework import kernels

try:
    from tensorflow.python.client import pywrap_tf_session as c_api
except ImportError:
    from tensorflow.python import pywrap_tensorflow as c_api


def refuses_unknown_attrs():
    graph = graph_pb2.GraphDef()
    graph.node.add(name="x", op="NoOp").attr["from_the_future"].b = True
    try:
        with tf.Graph().as_default() as imported, tf.compat.v1.Session(graph=imported) as session:
            tf.compat.v1.import_graph_def(graph, name="")
            session.run("x")
    except (ValueError, tf.errors.OpError):
        return True
    return False


folder = Path(sys.argv[1])
(folder / "ops").write_bytes(c_api.TF_GetBuffer(c_api.TF_GetAllOpList()))
# A session makes XLA register its kernels.
with tf.compat.v1.Session() as session:
    devices = sorted({each.device_type for each in session.list_devices()})
(folder / "devices").write_text(" ".join(devices))
(folder / "kernels").write_bytes(kernels.get_all_registered_kernels().SerializeToString())
facts = {
    "graph_def_version": tf.version.GRAPH_DEF_VERSION,
    "dtypes": sorted(number for number in types_pb2.DataType.values() if 0 < number < 100),
    "refuses_unknown_attrs": refuses_unknown_attrs(),
}
(folder / "facts").write_text(json.dumps(facts))

# Last, since loading these registers their ops.
for library in sorted(Path(tf.__file__).parent.parent.glob("tensorflow*/contrib/**/*.so")):
    with suppress(Exception):
        tf.load_op_library(str(library))
(folder / "ops_with_contrib").write_bytes(c_api.TF_GetBuffer(c_api.TF_GetAllOpList()))
