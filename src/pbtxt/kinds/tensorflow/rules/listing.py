"""All of TensorFlow's rules."""

from pbtxt.diagnostics import Rule
from pbtxt.kinds.tensorflow import check_graphs
from pbtxt.kinds.tensorflow.rules import (
    api_defs,
    attrs,
    changes,
    dnn,
    edges,
    functions,
    meta_graphs,
    ops,
    runtime,
    unknown_ranks,
    wiring,
)
from pbtxt.lint.rule import rules_in

RULES = rules_in(
    api_defs,
    attrs,
    changes,
    dnn,
    edges,
    functions,
    meta_graphs,
    ops,
    runtime,
    unknown_ranks,
    wiring,
    check_graphs,
    of_class=Rule,
)
