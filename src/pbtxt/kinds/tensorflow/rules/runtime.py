"""Rules about whether the TensorFlow that is to run a graph can do so."""

from __future__ import annotations

from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.release import GRAPH_DEF_VERSION
from pbtxt.kinds.tensorflow.rules.subjects import GraphRule, RuleContext
from pbtxt.lint.rule import Finding, Findings


@GraphRule(
    "versions",
    any_ops=True,
    reason=f"TensorFlow refuses a graph that rules out its GraphDef version, which here is {GRAPH_DEF_VERSION}.",
    bad="versions { producer: 9000 min_consumer: 9000 }\n",
    good="versions { producer: 9000 min_consumer: 12 }\n",
    fix="Export the graph for an older TensorFlow.",
)
def versions(graph: Graph, context: RuleContext) -> Findings:
    given = graph.versions
    if given.producer < 0:
        yield Finding(("versions", "producer"), "the producer version is negative")
    if given.min_consumer > GRAPH_DEF_VERSION:
        message = f"the graph needs GraphDef version {given.min_consumer}, and TensorFlow's is {GRAPH_DEF_VERSION}"
        yield Finding(("versions", "min_consumer"), message)
    if GRAPH_DEF_VERSION in given.bad_consumers:
        place = ("versions", "bad_consumers", list(given.bad_consumers).index(GRAPH_DEF_VERSION))
        yield Finding(place, f"the graph rules out GraphDef version {GRAPH_DEF_VERSION}, which is TensorFlow's")
