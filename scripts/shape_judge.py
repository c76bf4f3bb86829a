"""Asks a real TensorFlow for the shapes in a graph, thousands of times a second.

`Judge` runs this file with the Python of any release from 1.15 on, so it must stay valid Python 3.7 and not import
pbtxt. It uses TensorFlow's C interface, which is the same in all of them and ten times as fast as the Python importer.
"""

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys

# The nodes whose shapes are asked for.
WATCHED = ("node", "reader")
CRASHED = "TensorFlow crashed"


class Judge:
    def __init__(self, python):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([python, __file__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self.release, self.producer, ops = json.loads(self.process.stdout.readline())
        self.ops = set(ops)

    def _ask(self, question, data):
        self.process.stdin.write(f"{question} {data.hex()}\n".encode())
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def shapes(self, data):
        """The output shapes of the watched nodes, or as a string why the graph is refused."""
        answer = self._ask("shapes", data)
        return answer if isinstance(answer, str) else [None if each is None else tuple(each) for each in answer]

    def all_shapes(self, data):
        """The same for every node, by its name, and from the Python importer."""
        return self._ask("import", data)

    def runs(self, data):
        return self.run_failure(data) is None

    def run_failure(self, data):
        return self._ask("run", data)

    def close(self):
        self.process.communicate()


class _Output(ctypes.Structure):
    _fields_ = (("operation", ctypes.c_void_p), ("index", ctypes.c_int))


class _Importer:
    def __init__(self):
        (path,) = {each.__file__ for name, each in list(sys.modules.items()) if name.endswith("_tensorflow_internal")
                   and getattr(each, "__file__", "").endswith(".so")}  # fmt: skip
        self.c = ctypes.CDLL(path)
        for name in (
            "NewGraph",
            "NewStatus",
            "NewImportGraphDefOptions",
            "NewBufferFromString",
            "GraphOperationByName",
        ):
            getattr(self.c, "TF_" + name).restype = ctypes.c_void_p
        self.c.TF_Message.restype = ctypes.c_char_p
        self.status = ctypes.c_void_p(self.c.TF_NewStatus())
        self.options = ctypes.c_void_p(self.c.TF_NewImportGraphDefOptions())

    def shapes(self, data):
        graph = ctypes.c_void_p(self.c.TF_NewGraph())
        buffer = ctypes.c_void_p(self.c.TF_NewBufferFromString(data, ctypes.c_size_t(len(data))))
        try:
            self.c.TF_GraphImportGraphDef(graph, buffer, self.options, self.status)
            if self.c.TF_GetCode(self.status):
                return self.c.TF_Message(self.status).decode(errors="replace").split(" for '")[0][:200] or "refused"
            nodes = filter(None, [self.c.TF_GraphOperationByName(graph, name.encode()) for name in WATCHED])
            counts = [(node, self.c.TF_OperationNumOutputs(ctypes.c_void_p(node))) for node in nodes]
            return [self._shape(graph, _Output(node, index)) for node, count in counts for index in range(count)]
        finally:
            self.c.TF_DeleteBuffer(buffer)
            self.c.TF_DeleteGraph(graph)

    def _shape(self, graph, output):
        rank = self.c.TF_GraphGetTensorNumDims(graph, output, self.status)
        if rank < 0:
            return None
        dims = (ctypes.c_int64 * rank)()
        self.c.TF_GraphGetTensorShape(graph, output, dims, rank, self.status)
        return [None if size < 0 else size for size in dims]


def imported(tf, data):
    graph = tf.Graph()
    with graph.as_default():
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(data), name="")
    return graph


def _all_shapes(tf, data):
    try:
        graph = imported(tf, data)
    except Exception as error:
        return str(error)
    # TensorFlow can infer a negative size, and then cannot show it.
    with contextlib.suppress(ValueError):
        return {
            op.name: [None if each.shape.rank is None else each.shape.as_list() for each in op.outputs]
            for op in graph.get_operations()
        }
    return {}


def run_failure(tf, graph):
    """What TensorFlow says when every node runs on ones, or None. A variable that is not set yet is no fault."""
    import numpy

    config = tf.compat.v1.ConfigProto(operation_timeout_in_ms=2000)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = -1
    feeds = {}
    for op in graph.get_operations():
        if op.type == "Placeholder" and op.outputs[0].dtype not in (tf.resource, tf.variant):
            shape = op.outputs[0].shape
            sizes = [] if shape.rank is None else [1 if size is None else size for size in shape.as_list()]
            feeds[op.outputs[0]] = numpy.ones(sizes).astype(op.outputs[0].dtype.as_numpy_dtype)
    for op in [op for op in graph.get_operations() if op.type != "Placeholder"]:
        try:
            with tf.compat.v1.Session(graph=graph, config=config) as session:
                session.run([op, *[each for each in op.outputs if each.dtype not in (tf.resource, tf.variant)]], feeds)
        except (tf.errors.FailedPreconditionError, tf.errors.DeadlineExceededError):
            continue
        except (tf.errors.OpError, ValueError) as error:
            return str(error)
    return None


def _answer_all(tf, importer):
    for line in sys.stdin:
        question, data = line.split()
        signal.alarm(10)
        if question == "shapes":
            answer = importer.shapes(bytes.fromhex(data))
        elif question == "import":
            answer = _all_shapes(tf, bytes.fromhex(data))
        else:
            answer = run_failure(tf, imported(tf, bytes.fromhex(data)))
        signal.alarm(0)
        print(json.dumps(answer), flush=True)


def serve():
    import resource

    import tensorflow as tf
    from tensorflow.python.framework import c_api_util

    # A crash is an answer like any other, and leaves no core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    importer, ops = _Importer(), list(c_api_util.ApiDefMap().op_names())
    print(json.dumps([tf.__version__, tf.version.GRAPH_DEF_VERSION, ops]), flush=True)
    # TensorFlow aborts or hangs on some graphs, so a copy of this process answers, and is replaced when it dies.
    while True:
        if os.fork() == 0:
            with contextlib.suppress(Exception):
                _answer_all(tf, importer)
                os._exit(0)
            os._exit(1)
        if os.wait()[1] == 0:
            return
        print(json.dumps(CRASHED), flush=True)


if __name__ == "__main__":
    serve()
