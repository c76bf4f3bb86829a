"""Random graphs of a single op, for any op.

Inputs that are all random are nearly always refused. So a *walk* starts from a node that TensorFlow accepts, and
changes one input or attr at a time. It goes on from each change that is accepted, and each refused one is a graph with
a single fault. Only TensorFlow's answers steer it, never pbtxt's.
"""

import random
import re
from functools import cache
from math import prod
from typing import NamedTuple

from shape_judge import CRASHED

from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.protos import AttrValue, GraphDef, OpDef

FLOAT, VARIANT = dtypes.NUMBERS["float"], dtypes.NUMBERS["variant"]
INTEGERS = (dtypes.INT32, dtypes.INT64)
_TAKES_VARIABLES = re.compile("Variable|^Resource(Apply|SparseApply|Gather|Scatter|Strided|CountUp)")
_INDEX_TYPE = re.compile("idx|ind|shape|perm|axis|padd|len|seg|mult|crop|shift|split|^S$", re.IGNORECASE)
_STRINGS = {
    "equation": [b"ij,jk->ik", b"...ij,...jk->...ik", b"ab,ab->", b"a...->...a"],
    "data_format": [b"NHWC", b"NCHW"],
    "src_format": [b"NHWC"],
    "dst_format": [b"NCHW"],
    "template": [b"%s", b"%s %s"],
    "placeholder": [b"%s"],
    "input_order": [b"RSD", b"RRSSDD"],
    "row_partition_types": [b"ROW_SPLITS"],
}
_STARTS_TRIED = 120


class Source(NamedTuple):
    """An input: a placeholder, or with values a constant. For a variable or a list, the shape of what it holds."""

    shape: tuple | None = None
    values: tuple | None = None


class Case(NamedTuple):
    """Attrs are plain Python values. An input that `sources` lacks is unknown."""

    op: str
    attrs: dict
    sources: dict

    def with_sources(self, sources):
        return self._replace(sources={**self.sources, **sources})

    def attr(self, name):
        definition = BUNDLED.get(self.op).attrs[name]
        found = attrs.elements(definition.default_value, definition.type)
        return self.attrs.get(name, found if attrs.is_list(definition.type) else found[0])

    def slots(self, args):
        """The argument and dtype of each tensor."""
        found = []
        for arg in args:
            types = self.attr(arg.type_list_attr) if arg.type_list_attr else [arg.type or self.attr(arg.type_attr)]
            found += [(arg, dtype) for dtype in types] * (self.attr(arg.number_attr) if arg.number_attr else 1)
        return found

    def inputs(self):
        return _inputs(self.op, tuple(self.attrs.items()))

    def graph(self, producer):
        """Serialized messages merge when they are joined, so each part is serialized only once."""
        parts = [_node(self.op, tuple(self.attrs.items()), producer)]
        for index, (arg, dtype) in enumerate(self.inputs()):
            parts.append(_source(f"input{index}", self.maker(arg, dtype), dtype, self.sources.get(index, Source())))
        return b"".join(parts)

    def maker(self, arg, dtype):
        if dtype == dtypes.RESOURCE and _TAKES_VARIABLES.search(self.op):
            return "VarHandleOp"
        if dtype == VARIANT and self.op.startswith("TensorList"):
            return "EmptyTensorList"
        return "VariableV2" if arg.is_ref else "Placeholder"


@cache
def _inputs(op, given):
    return Case(op, dict(given), {}).slots(BUNDLED.get(op).op.input_arg)


def _shape(dims):
    return {"unknown_rank": True} if dims is None else {"dim": [{"size": -1 if n is None else n} for n in dims]}


def _attr_value(kind, value):
    field = attrs.field_for(kind)
    wrap = {"shape": _shape, "func": lambda name: {"name": name}, "tensor": lambda dtype: {"dtype": dtype}}
    wrap = wrap.get(field, lambda each: each)
    return AttrValue(list={field: map(wrap, value)}) if attrs.is_list(kind) else AttrValue(**{field: wrap(value)})


@cache
def _node(op, given, producer):
    signature = BUNDLED.get(op)
    removed = signature.op.deprecation.version
    graph = GraphDef(versions={"producer": min(producer, removed - 1) if removed else producer})
    values = {name: _attr_value(signature.attrs[name].type, value) for name, value in given}
    graph.node.add(name="node", op=op, attr=values, input=[f"input{at}" for at in range(len(_inputs(op, given)))])
    if "TensorList" in op and signature.op.output_arg[0].type == VARIANT:
        # What a list holds shows only in what is read from it.
        reader = graph.node.add(name="reader", op="TensorListPopBack", input=["node", "any"])
        reader.attr["element_dtype"].type = FLOAT
        graph.MergeFromString(_source("any", "Placeholder", dtypes.INT32, Source()))
    return graph.SerializeToString()


@cache
def _source(name, maker, dtype, source):
    graph = GraphDef()
    if maker == "EmptyTensorList":
        sizes = [-1 if size is None else size for size in source.shape or ()]
        shape = Source((), (-1,)) if source.shape is None else Source((len(sizes),), tuple(sizes))
        graph.MergeFromString(_source(f"{name}/shape", "Const", dtypes.INT32, shape))
        graph.MergeFromString(_source(f"{name}/size", "Const", dtypes.INT32, Source((), (-1,))))
        types = {"element_dtype": AttrValue(type=FLOAT), "shape_type": AttrValue(type=dtypes.INT32)}
        graph.node.add(name=name, op=maker, input=[f"{name}/shape", f"{name}/size"], attr=types)
    elif source.values is not None:
        field = "int_val" if dtype == dtypes.INT32 else "int64_val"
        value = AttrValue(tensor={"dtype": dtype, "tensor_shape": _shape(source.shape), field: source.values})
        graph.node.add(name=name, op="Const", attr={"dtype": AttrValue(type=dtype), "value": value})
    else:
        held = AttrValue(type=FLOAT if maker == "VarHandleOp" else dtype)
        graph.node.add(name=name, op=maker, attr={"dtype": held, "shape": AttrValue(shape=_shape(source.shape))})
    return graph.SerializeToString()


def _some_type(rng, op, definition):
    choices = attrs.allowed(definition)
    # Variables and lists always hold floats here.
    if rng.random() < 0.15 and not _TAKES_VARIABLES.search(op) and "TensorList" not in op:
        return rng.choice(choices or [dtypes.NUMBERS[name] for name in ("int32", "int64", "double", "uint8")])
    liked = [*[dtypes.INT32] * bool(_INDEX_TYPE.search(definition.name)), FLOAT, dtypes.INT32, *(choices or ())]
    return next(each for each in liked if not choices or each in choices)


def _some_ints(rng, op, name, count):
    rank = 5 if "3D" in op or "Volume" in op else 4
    if name in ("strides", "ksize", "ksizes", "rates", "dilations") and rng.random() < 0.9:
        return (1, *[rng.choice([1, 1, 2, 3]) for _ in range(rank - 2)], rng.choice([1] * 7 + [2]))
    if name == "explicit_paddings":
        return rng.choice([(), (0, 0, *[rng.randint(0, 2) for _ in range(2 * rank - 4)], 0, 0)])
    return tuple(rng.choice([1, 1, 2, 0, -1]) for _ in range(rng.choice([count, count, 1, 2])))


def _some_dims(rng, base):
    dims = rng.choice([base] * 5 + [base[-1:], base[:1], base[1:], base[:2], base[-2:], (), (*base, 2), base[::-1]])
    if rng.random() < 0.35:
        dims = [rng.choice([*base, 1, 2, 3, 4]) for _ in range(rng.choice([0, 0, 1, 1, 1, 2, 2, 3, 4, 5]))]
    return tuple(rng.choice([None, None, 1, 3]) if rng.random() < 0.12 else size for size in dims)


def _some_attr(rng, op, definition, base, count):
    """Lists have `count` elements, since those of one op must often be of one length."""
    kind, name = definition.type, definition.name
    if kind == "list(int)":
        ints = _some_ints(rng, op, name, count)
        return ints + (1,) * (definition.minimum - len(ints))
    if attrs.is_list(kind):
        element = OpDef.AttrDef.FromString(definition.SerializeToString())
        element.type, element.has_minimum = kind[len("list(") : -1], False
        length = 4 if name == "pooling_ratio" else max(count, definition.minimum)
        return tuple(_some_attr(rng, op, element, base, count) for _ in range(length))
    if kind == "int":
        signature = BUNDLED.get(op).op
        is_length = name in [arg.number_attr for arg in (*signature.input_arg, *signature.output_arg)]
        value = count if is_length else rng.choice([0, 1, 1, 2, 2, 3, 4, -1])
        return max(value, definition.minimum) if definition.has_minimum else value
    return {
        "type": lambda: _some_type(rng, op, definition),
        "string": lambda: rng.choice(attrs.allowed(definition) or _STRINGS.get(name, [b"", b"x"])),
        "bool": lambda: rng.random() < 0.5,
        "float": lambda: rng.choice([1.0, 1.0, 2.0, 0.5]),
        "shape": lambda: None if rng.random() < 0.1 else _some_dims(rng, base),
        "tensor": lambda: FLOAT,
        "func": lambda: "function",
    }[kind]()


def _some_source(rng, case, index, base):
    arg, dtype = case.inputs()[index]
    dims = _some_dims(rng, base)
    if dtype not in INTEGERS or arg.is_ref or rng.random() < 0.3:
        return Source(dims)
    rank = len(base)
    dims = rng.choice([(), (), (), (rank,), (rank,), (rank,), (1,), (2,), (rank, 2), (2, 2)])
    count = prod(dims)
    small = [rng.choice([0, 1, 1, 2, 2, 3, -1, rng.choice([-2, 0, 5])]) for _ in range(count)]
    return Source(dims, tuple(rng.choice([small, small, rng.sample(range(count), count), [*base, *small][:count]])))


def start(judge, rng, op, base, count, varied=0.25):
    """A node that TensorFlow accepts, with unknown inputs if it can be. None if none is found."""
    for attempt in range(_STARTS_TRIED):
        share = varied if attempt < _STARTS_TRIED // 10 else rng.random()
        given = {
            name: _some_attr(rng, op, definition, base, count)
            for name, definition in BUNDLED.get(op).attrs.items()
            if not definition.HasField("default_value") or (definition.type != "type" and rng.random() < share)
        }
        case = Case(op, given, {})
        if attempt > _STARTS_TRIED // 5:
            case = case.with_sources({at: _some_source(rng, case, at, base) for at in range(len(case.inputs()))})
        if not isinstance(judge.shapes(case.graph(judge.producer)), str):
            return case
    return None


@cache
def free_attrs(op):
    """Those that can change while the inputs and outputs stay."""
    signature = BUNDLED.get(op)
    lengths = {arg.number_attr for arg in (*signature.op.input_arg, *signature.op.output_arg)}
    return [name for name, each in signature.attrs.items() if name not in lengths and "type" not in each.type]


def other_attrs(case):
    """Each free attr's name, with several values that it does not have in the case."""
    rng, definitions = random.Random(case.op), BUNDLED.get(case.op).attrs
    tried = [(name, _some_attr(rng, case.op, definitions[name], (2, 3), 1)) for name in free_attrs(case.op) * 8]
    return [(name, value) for name, value in dict.fromkeys(tried) if value != case.attrs.get(name, ...)]


def _places(rng, case):
    """An input's index or an attr's name for each step."""
    free = free_attrs(case.op)
    indexes = list(range(len(case.inputs())))
    return rng.sample(indexes, len(indexes)) + rng.sample(indexes + free, min(len(indexes + free), 6))


def walk(judge, op, seed):
    """Each case of one walk, with TensorFlow's answer."""
    rng = random.Random(f"{op} {seed}")
    rank = rng.choice([1, 2, 2, 3, 4])
    if {"strides", "ksize", "block_size", "align_corners"} & BUNDLED.get(op).attrs.keys():
        rank = 5 if "3D" in op or "Volume" in op else 4
    base = (
        tuple(rng.choice([2, 2, 4, 4, 3, 6]) for _ in range(rank))
        if rng.random() < 0.6
        else (rng.choice([2, 4]),) * rank
    )
    count = rng.choice([1, 2])
    if (case := start(judge, rng, op, base, count)) is None:
        return
    yield case, judge.shapes(case.graph(judge.producer))
    for place in _places(rng, case):
        # Of the tries at one place only the first refusal counts, so that no op has far more faults than inputs.
        for attempt in range(6):
            if isinstance(place, int):
                changed = case.with_sources({place: _some_source(rng, case, place, base)})
            else:
                value = _some_attr(rng, op, BUNDLED.get(op).attrs[place], base, count)
                changed = case._replace(attrs={**case.attrs, place: value})
            if changed == case:
                break
            answer = judge.shapes(changed.graph(judge.producer))
            if not isinstance(answer, str):
                yield (case := changed), answer
                break
            if attempt == 0 and answer != CRASHED:
                yield changed, answer
