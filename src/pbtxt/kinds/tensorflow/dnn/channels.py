"""The number of channels followed through a net. The other sizes are those of whatever image it is given."""

from graphlib import CycleError, TopologicalSorter
from math import prod

from pbtxt.diagnostics import LONGEST, Severity, plural, shorten
from pbtxt.kinds.tensorflow import tensors
from pbtxt.kinds.tensorflow.dnn.layer import Layer
from pbtxt.kinds.tensorflow.dnn.net import Net
from pbtxt.lint.rule import Finding

_KEEPING = frozenset(
    """
    Abs AvgPool BatchToSpaceND ClipByValue Elu Exp L2Normalize LeakyRelu LRN MaxPool Mish Relu Relu6 ResizeBilinear
    ResizeNearestNeighbor Sigmoid Softmax Softplus SpaceToBatchND Sqrt Square Swish Tanh
    """.split()  # noqa: SIM905
)
_SUMS = ("Add", "AddV2", "AddN", "BiasAdd", "Sub")
_CONVOLUTIONS = ("Conv2D", "DepthwiseConv2dNative")
_IMAGE_RANK = 4
_MOST_COLOURS = 4


def findings(net: Net) -> list[Finding]:
    sorter = TopologicalSorter({name: [each.source for each in layer.inputs] for name, layer in net.layers.items()})
    try:
        order = [net.layers[name] for name in sorter.static_order() if name in net.layers]
    except CycleError:
        return []
    walk = _Walk(net)
    for layer in order:
        walk.visit(layer)
    return walk.found


class _Walk:
    """An `index` is that of one of a layer's data inputs. A count is None if it is unknown, or in doubt."""

    def __init__(self, net: Net) -> None:
        self._net = net
        self.found: list[Finding] = []
        self._channels: dict[str, int | None] = {}
        # Only from a convolution on does OpenCV know which axis has the channels.
        self._convolved: set[str] = set()
        # Those that are a row of values for each image.
        self._flat: set[str] = set()
        formats = {layer.attrs["data_format"].s for layer in net.layers.values() if "data_format" in layer.attrs}
        self._has_channels_last = formats <= {b"NHWC", b"channels_last"}

    def visit(self, layer: Layer) -> None:
        name, first = layer.node.name, layer.inputs[0].source if layer.inputs else ""
        self._channels[name] = self._count(layer, [self._channels.get(each.source) for each in layer.inputs])
        if layer.op == "MatMul" or (first in self._flat and (layer.op in _KEEPING or layer.op == "BiasAdd")):
            self._flat.add(name)
        elif layer.op in _CONVOLUTIONS or first in self._convolved:
            self._convolved.add(name)

    def _count(self, layer: Layer, given: list[int | None]) -> int | None:
        if layer.op == "Placeholder":
            return self._declared(layer)
        if layer.op in _KEEPING and given:
            return given[0]
        if len(given) < 2:
            return None
        match layer.op:
            case "Conv2D" | "DepthwiseConv2dNative":
                return self._convolution(layer, given[0])
            case "FusedBatchNorm" | "FusedBatchNormV3":
                self._batch_norm(layer, given[0])
                return given[0]
            case "MatMul":
                return self._product(layer, given[0])
            case "Pad" | "MirrorPad":
                paddings = self._integers(layer, 1)
                return given[0] if len(paddings) == 2 * _IMAGE_RANK and not any(paddings[-2:]) else None
            case "ConcatV2":
                is_known = all(given[:-1]) and all(each.source in self._convolved for each in layer.inputs[:-1])
                joins_channels = self._has_channels_last and self._integers(layer, -1) in ([-1], [_IMAGE_RANK - 1])
                return sum(filter(None, given[:-1])) if is_known and joins_channels else None
            case "BiasAdd" if self._net.is_merged_bias(layer):
                if given[0] and (sizes := self._sizes(layer, 1)) is not None and prod(sizes) != given[0]:
                    self._misfit(layer, 1, prod(sizes), given[0])
                return given[0]
        return self._elementwise(layer, given) if layer.op in (*_SUMS, "Mul", "RealDiv") else None

    def _declared(self, layer: Layer) -> int | None:
        shape = tensors.shape_of(layer.attrs["shape"].shape) if "shape" in layer.attrs else None
        if not self._has_channels_last or not shape or len(shape) != _IMAGE_RANK:
            return None
        # OpenCV does not hold an image to this shape, so some write it in OpenCV's own order.
        may_be_first = (shape[1] or _MOST_COLOURS + 1) <= _MOST_COLOURS < (shape[-1] or 0)
        return None if may_be_first else shape[-1]

    def _convolution(self, layer: Layer, given: int | None) -> int | None:
        if not (sizes := self._sizes(layer, 1)) or len(sizes) > _IMAGE_RANK:
            return None
        weights = f"the filter {_named(layer, 1)} is {tensors.show_shape(tuple(sizes))}"
        if len(sizes) < _IMAGE_RANK:
            self._report(layer, 1, f"{weights}, but must have {_IMAGE_RANK} dimensions")
            return None
        depth, count = sizes[2:] if layer.op == "Conv2D" else (1, sizes[2] * sizes[3])
        # A filter that is less deep than its input makes groups, and each must get as many outputs.
        if given and (given % depth or count % (given // depth)):
            self._report(layer, 1, f"{weights}, which does not fit {plural(given, 'channel')} from {_named(layer, 0)}")
            return None
        return count

    def _product(self, layer: Layer, given: int | None) -> int | None:
        sizes = self._sizes(layer, 1)
        if not sizes or len(sizes) != 2 or any(value.b for value in layer.attrs.values()):
            return None
        if given and given != sizes[0] and layer.inputs[0].source in self._flat:
            words = f"has {plural(sizes[0], 'row')} for {plural(given, 'channel')} from {_named(layer, 0)}"
            self._report(layer, 1, f"{_named(layer, 1)} {words}")
        return sizes[1]

    def _batch_norm(self, layer: Layer, given: int | None) -> None:
        # A scale or offset counts only if it is in `tensor_content`.
        read = [at for at, each in enumerate(layer.inputs[:3]) if at and self._net.tensor(each.source).tensor_content]
        read += [] if layer.is_training else range(3, len(layer.inputs))
        counts = {index: prod(sizes) for index in read if (sizes := self._sizes(layer, index))}
        wanted = given or next(iter(counts.values()), 0)
        wrong = next((index for index, count in counts.items() if count != wanted), None)
        if wrong is None or set(counts.values()) == {1}:
            return
        # If they agree, OpenCV notices only when it folds the layer into a convolution. Otherwise it computes nonsense.
        is_refused = len(set(counts.values())) > 1 or (self._follows_convolution(layer) and not layer.is_training)
        self._misfit(layer, wrong, counts[wrong], wanted, "error" if is_refused else "warning")

    def _follows_convolution(self, layer: Layer) -> bool:
        """As its only consumer."""
        source = layer.inputs[0].source
        before = self._net.layers.get(source)
        if before and self._net.is_merged_bias(before) and len(self._net.consumers[source]) == 1:
            source = before.inputs[0].source
            before = self._net.layers.get(source)
        return before is not None and before.op in _CONVOLUTIONS and len(self._net.consumers[source]) == 1

    def _elementwise(self, layer: Layer, given: list[int | None]) -> int | None:
        computed = [index for index, each in enumerate(layer.inputs) if not self._net.may_be_constant(each.source)]
        counts = [count for index in computed if (count := given[index])]
        if not counts or len(counts) < len(computed):
            return None
        if len(set(counts) - {1}) > 1 and layer.op in _SUMS:
            other = next(index for index in computed if given[index] not in (1, max(counts)))
            words = f"has {plural(given[other] or 0, 'channel')}, but the other input has {max(counts)}"
            self._report(layer, other, f"{_named(layer, other)} {words}")
        if len(set(counts)) > 1:
            return None
        for index in range(len(given)):
            count = prod(self._sizes(layer, index) or [])
            # It also takes a scalar, or a value for each place in the image.
            if count > 1 and count % counts[0]:
                self._misfit(layer, index, count, counts[0])
        return counts[0]

    def _sizes(self, layer: Layer, index: int) -> list[int] | None:
        """Of an input that is a constant."""
        shape = self._net.shape(layer.inputs[index].source)
        return None if shape is None or not all(shape) else [size for size in shape if size]

    def _integers(self, layer: Layer, index: int) -> list[int]:
        return tensors.values(self._net.tensor(layer.inputs[index].source), 2 * _IMAGE_RANK + 1) or []

    def _misfit(self, layer: Layer, index: int, count: int, channels: int, severity: Severity = "error") -> None:
        message = f"{_named(layer, index)} has {plural(count, 'value')} for {plural(channels, 'channel')}"
        self._report(layer, index, message, severity)

    def _report(self, layer: Layer, index: int, message: str, severity: Severity = "error") -> None:
        self.found.append(layer.placed(Finding(("input", layer.inputs[index].position), message, severity=severity)))


def _named(layer: Layer, index: int) -> str:
    return f"`{shorten(layer.inputs[index].source, LONGEST)}`"
