"""Which nodes of a graph become layers in OpenCV, and which are its constants."""

from collections import Counter, defaultdict

from pbtxt.kinds.tensorflow import opencv
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.dnn.fusions import fused
from pbtxt.kinds.tensorflow.dnn.layer import Input, Layer
from pbtxt.kinds.tensorflow.nodes import CONTROL, Node
from pbtxt.kinds.tensorflow.protos import NodeDef, TensorProto
from pbtxt.kinds.tensorflow.tensors import Shape, shape_of_tensor

# Their consumers take their first input in their place.
PASSED_OVER = ("Identity", "Dropout", "PlaceholderWithDefault")
# So it is with these in a frozen graph, where what feeds only them goes too. That removes the branches for training.
_PHASE_OPS = ("Switch", "Merge", "NoOp")
CONCATS = ("Concat", "ConcatV2")


class Net:
    """`weights` has the nodes of the frozen graph, if this one is a text graph on top of that."""

    def __init__(self, body: Body, weights: dict[str, NodeDef] | None) -> None:
        self.body = body
        nodes = {name: body.nodes[index] for name, index in body.index.items()}
        # A graph that needs nothing from elsewhere is taken for a frozen graph, which OpenCV simplifies first.
        is_frozen = weights is None and not any(evaluation.dangling for evaluation in body.distinct)
        gone = _phase_nodes(nodes) if is_frozen else set()
        skipped = _stand_ins(nodes, PASSED_OVER + _PHASE_OPS if is_frozen else PASSED_OVER)
        protos = {name: node.spec.to_proto() for name, node in nodes.items() if node.spec.op in opencv.WEIGHT_OPS}
        self._constants = {
            name: proto
            for graph in (protos, weights or {})
            for name, proto in graph.items()
            if proto.op in opencv.WEIGHT_OPS
        }
        layers = {
            name: Layer(body.index[name], node, _inputs(node, skipped))
            for name, node in reversed(nodes.items())
            if name not in gone and node.spec.op not in PASSED_OVER
        }
        self.consumers: dict[str, list[Layer]] = defaultdict(list)
        for layer in layers.values():
            for each in layer.inputs:
                self.consumers[each.source].append(layer)
        self._bias_counts = Counter(each.source for at in layers.values() if at.op == "BiasAdd" for each in at.inputs)
        self.concatenated = {each.source for layer in layers.values() if layer.op in CONCATS for each in layer.inputs}
        merged = {*(fused(layers) if is_frozen else ()), *self._leaky_relus(layers)}
        # Those that OpenCV reads one by one.
        self.layers = {name: each for name, each in layers.items() if name not in merged and not self.is_constant(name)}

    def is_constant(self, name: str) -> bool:
        return name in self._constants

    def may_be_constant(self, name: str) -> bool:
        return name in self._constants or name not in self.body.index

    def tensor(self, name: str) -> TensorProto:
        """Of a constant. It is empty, and has no dtype, if the value is not known."""
        proto = self._constants.get(name)
        return proto.attr["value"].tensor if proto and "value" in proto.attr else TensorProto()

    def shape(self, name: str) -> Shape:
        return shape_of_tensor(tensor) if (tensor := self.tensor(name)).dtype else None

    def is_merged_bias(self, layer: Layer) -> bool:
        """Whether it becomes a part of the convolution or product before it."""
        before = self.layers.get(layer.inputs[0].source) if layer.op == "BiasAdd" and layer.inputs else None
        if before is None or before.op not in (*opencv.CONVOLUTIONS, "MatMul"):
            return False
        if before.op == "MatMul" and not any(self.is_constant(each.source) for each in before.inputs):
            return False
        return self._bias_counts[before.node.name] == 1

    def _leaky_relus(self, layers: dict[str, Layer]) -> list[str]:
        """Each `Maximum` that follows a product with a scalar."""
        products = [
            name
            for name, layer in layers.items()
            if layer.op in ("Mul", "RealDiv") and any(self._may_be_scalar(each.source) for each in layer.inputs)
        ]
        return [each.node.name for name in products for each in self.consumers[name] if each.op == "Maximum"]

    def _may_be_scalar(self, name: str) -> bool:
        return self.may_be_constant(name) and set(self.shape(name) or ()) <= {1}


def _inputs(node: Node, skipped: dict[str, str]) -> list[Input]:
    pairs = enumerate(zip(node.sources, node.wiring.ports, strict=True))
    return [Input(position, skipped.get(source, source)) for position, (source, port) in pairs if port != CONTROL]


def _stand_ins(nodes: dict[str, Node], ops: tuple[str, ...]) -> dict[str, str]:
    """For each node of these ops, the first one up its chain of first inputs that is of another op."""
    found: dict[str, str] = {}
    for start in nodes:
        name, passed = start, {}
        while name not in found and name not in passed and name in nodes and nodes[name].spec.op in ops:
            passed[name] = name
            name = next(iter(nodes[name].sources), name)
        found |= dict.fromkeys(passed, found.get(name, name))
    return found


def _phase_nodes(nodes: dict[str, Node]) -> set[str]:
    skipped = _stand_ins(nodes, _PHASE_OPS)
    sources = {name: [skipped.get(each, each) for each in node.sources] for name, node in nodes.items()}
    uses = Counter(each for names in sources.values() for each in names)
    gone, pending = set(skipped), list(skipped)
    for name in pending:
        for source in sources[name]:
            uses[source] -= 1
            if not uses[source] and source not in gone:
                gone.add(source)
                pending.append(source)
    return gone
