"""The rule about ops that cannot do without an input's rank."""

from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.nodes import Node
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, node, source
from pbtxt.kinds.tensorflow.rules.subjects import BodyRule, RuleContext
from pbtxt.kinds.tensorflow.rules.wiring import about
from pbtxt.lint.rule import Finding, Findings

# For each op, the input whose shape it must know.
_NEEDS_SHAPE = {
    "ApproxTopK": 0,
    "BatchToSpaceND": 1,
    "DenseToCSRSparseMatrix": 0,
    "FusedPadConv2D": 1,
    "FusedResizeAndPadConv2D": 2,
    "SpaceToBatchND": 1,
}
# These must know the shape of the matrix inside their first input, which no placeholder can say.
_NEEDS_MATRIX = {
    *("CSRSparseMatrixComponents", "CSRSparseMatrixToDense", "CSRSparseMatrixToSparseTensor", "SparseMatrixMatMul"),
    *("SparseMatrixNNZ", "SparseMatrixOrderingAMD", "SparseMatrixSparseCholesky", "SparseMatrixSparseMatMul"),
    "SparseMatrixTranspose",
}


def _needs_a_shape(evaluation: Evaluation) -> bool:
    return evaluation.call.op in _NEEDS_SHAPE or evaluation.call.op in _NEEDS_MATRIX


def _top(x: str) -> str:
    return x + node("y", "ApproxTopK", "x", T=FLOAT, k="i: 1")


@BodyRule(
    "shape-unknown",
    only_in="graph",
    found_by="shape inference",
    reason="A few ops must know the shape of an input, and TensorFlow refuses a placeholder without one there.",
    bad=_top(X),
    good=_top(source("x", 2, 8)),
    fix="Give the placeholder a `shape`. For a sparse matrix, feed its parts, and build it in the graph.",
)
def shape_unknown(body: Body, context: RuleContext) -> Findings:
    for index, each, evaluation in body.having(_needs_a_shape):
        op, signature = each.spec.op, evaluation.call.signature
        if not (signature and signature.is_stock and evaluation.inputs_fit):
            continue
        at = _NEEDS_SHAPE.get(op, 0)
        position = evaluation.positions[at]
        producer = body.index.get(each.sources[position])
        # Of any other producer, TensorFlow may know more than we do.
        if producer is None or not _is_plain_placeholder(body.nodes[producer]):
            continue
        if op in _NEEDS_MATRIX or evaluation.tensors[at].shape is None:
            what = "the shape of the matrix in" if op in _NEEDS_MATRIX else "the shape of"
            label = evaluation.slots[at].label
            message = f"{about(each)}: `{op}` must know {what} `{label}`, and the placeholder does not say it"
            yield Finding(
                ("node", index, "input", position), message, related=((("node", producer), "the placeholder"),)
            )


def _is_plain_placeholder(each: Node) -> bool:
    return each.spec.op == "Placeholder" and not any(key.startswith("_handle") for key in each.spec.attrs)
