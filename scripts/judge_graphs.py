"""Print what this TensorFlow makes of each graph in a file of hex lines, from a given line on. For Python 3.7 too."""

import sys

import tensorflow as tf

v1 = tf.compat.v1
v1.disable_eager_execution()
config = v1.ConfigProto(device_count={"GPU": 0}, intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)


def verdict(data):
    graph = v1.GraphDef.FromString(data)
    with tf.Graph().as_default():
        try:
            v1.import_graph_def(graph, name="")
        except Exception as error:
            return f"refused {error!r}"
        try:
            # The whole graph is placed, though nothing but this runs.
            with v1.Session(config=config) as session:
                session.run(v1.no_op())
        except Exception as error:
            return f"unplaced {getattr(error, 'message', error)!r}"
    return "accepted"


with open(sys.argv[1]) as file:
    for line in file.readlines()[int(sys.argv[2]) :]:
        print("verdict", verdict(bytes.fromhex(line.strip())), flush=True)
