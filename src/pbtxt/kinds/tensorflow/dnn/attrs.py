"""The attrs without which OpenCV cannot make a layer."""

from pbtxt.diagnostics import shorten
from pbtxt.kinds.tensorflow import opencv
from pbtxt.kinds.tensorflow.dnn.layer import Layer
from pbtxt.kinds.tensorflow.dnn.net import Net
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Replace
from pbtxt.slips import nearest
from pbtxt.syntax.literals import quote

# It knows none of TensorFlow's defaults.
_REQUIRED = {
    "DetectionOutput": [
        "num_classes",
        "share_location",
        "background_label_id",
        "nms_threshold",
        "keep_top_k",
        "code_type",
    ],
    "PriorBox": ["variance"],
    "LeakyRelu": ["alpha"],
    "Pack": ["axis", "N"],
    "Squeeze": ["squeeze_dims"],
    "StridedSlice": ["end_mask"],
}
_BOX_SIDES = ["width", "height"]


def findings(net: Net) -> Findings:
    for layer in net.layers.values():
        if layer.op in _REQUIRED:
            yield from map(layer.placed, [*_names(layer), *_values(layer)])


def _required(layer: Layer) -> list[str]:
    if layer.op != "PriorBox":
        return _REQUIRED[layer.op]
    has_sides = any(name in layer.attrs for name in _BOX_SIDES)
    return [*_REQUIRED[layer.op], *(_BOX_SIDES if has_sides else ["min_size"])]


def _names(layer: Layer) -> Findings:
    required = _required(layer)
    known = [*required, *opencv.layer_attrs(layer.op)]
    absent = [name for name in known if name not in layer.attrs]
    slips = {nearest(key, absent): key for key in layer.attrs if key not in known and key[:1] != "_"} if absent else {}
    for name in dict.fromkeys(absent):
        message = f"OpenCV needs the attr `{name}` for `{layer.op}`"
        if key := slips.get(name):
            repair = Repair(f"Change to `{name}`", (Replace(("attr", key, "key"), quote(name)),))
            if name in required:
                yield Finding(("attr", key), message, f"is `{shorten(key)}` meant to be `{name}`?", repair)
            else:
                message = f"OpenCV ignores the attr `{shorten(key)}`"
                yield Finding(("attr", key), message, f"did you mean `{name}`?", repair, severity="warning")
        elif name in required:
            yield Finding((), message, "or else both `width` and `height`" if name == "min_size" else "")


def _values(layer: Layer) -> Findings:
    for name, words in _prior_box_faults(layer) if layer.op == "PriorBox" else _detection_faults(layer):
        yield Finding(("attr", name), f"OpenCV needs attr `{name}` {words}")


def _detection_faults(layer: Layer) -> list[tuple[str, str]]:
    """It converts between scalars, and drops every other value."""
    names = [name for name in _REQUIRED[layer.op] if name in layer.attrs] if layer.op == "DetectionOutput" else []
    kinds = {name: ("s",) if name == "code_type" else ("s", "i", "f", "b") for name in names}
    return [
        (name, "to be a string" if name == "code_type" else "to be a single value")
        for name in names
        if layer.attrs[name].WhichOneof("value") not in kinds[name]
    ]


def _prior_box_faults(layer: Layer) -> list[tuple[str, str]]:
    """It reads each attr from one field of the value, whichever is set."""
    attrs, faults = layer.attrs, []
    tensors = [name for name, kind in opencv.layer_attrs(layer.op).items() if kind == "tensor" and name in attrs]
    faults += [(name, "to be a `tensor`") for name in tensors if not attrs[name].HasField("tensor")]
    counts = {name: len(attrs[name].tensor.float_val) for name in tensors if attrs[name].tensor.float_val}
    if counts.get("variance", 1) not in (1, 4):
        faults.append(("variance", "to have 1 or 4 values"))
    if counts.keys() >= {*_BOX_SIDES} and counts["width"] != counts["height"]:
        faults.append(("height", "to have as many values as `width`"))
    if "step" in attrs and not attrs["step"].f > 0:
        faults.append(("step", "to be an `f` above 0"))
    if "width" in attrs:
        faults += [
            (name, "to be absent beside `width`") for name in ("min_size", "max_size", "aspect_ratio") if name in attrs
        ]
    elif "min_size" in attrs and attrs["min_size"].i <= 0:
        faults.append(("min_size", "to be an `i` above 0"))
    elif "min_size" in attrs and "max_size" in attrs and attrs["max_size"].i <= attrs["min_size"].i:
        faults.append(("max_size", "to be an `i` above `min_size`"))
    return faults
