"""Rules about one op's definition, which are those of TensorFlow's ValidateOpDef."""

import re
from collections.abc import Iterator

from pbtxt.diagnostics import Rule, shorten
from pbtxt.kinds.tensorflow import attrs, dtypes
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, arg, attr, op
from pbtxt.kinds.tensorflow.rules.subjects import OpRule
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Append, Replace
from pbtxt.message.place import Place
from pbtxt.slips import nearest
from pbtxt.syntax.literals import quote

# The field of an argument that names an attr, and the type that the attr must have.
REFERENCES = {"type_attr": "type", "number_attr": "int", "type_list_attr": "list(type)"}
DTYPE_NAMES = {name for name, number in dtypes.NUMBERS.items() if number}
DTYPE_NAMES |= {alias + ref for alias in ("float16", "float32", "float64") for ref in ("", "_ref")}
_COUNTED = arg(f'{FLOAT} number_attr: "k"')

duplicate_op = Rule(
    "duplicate-op",
    reason="An op can be registered once. In an op history names repeat by design: there, a version that breaks the "
    "one before is a warning.",
    bad=op(arg()) + op(),
    good=op(arg()),
    fix="Rename or remove one of the two, or mark the file with the `history` setting.",
)


def is_valid_op_name(name: str) -> bool:
    return re.fullmatch(r"(?s)_.*|[A-Z][A-Za-z0-9_]*(?:>[A-Z][A-Za-z0-9_]*)*", name) is not None


def arguments(definition: OpDef) -> Iterator[tuple[Place, OpDef.ArgDef]]:
    for field in ("input_arg", "output_arg"):
        for index, each in enumerate(getattr(definition, field)):
            yield (field, index), each


def _typed_attrs(definition: OpDef) -> Iterator[tuple[Place, OpDef.AttrDef]]:
    """An attr whose type is unknown has that one finding."""
    return ((("attr", index), each) for index, each in enumerate(definition.attr) if each.type in attrs.TYPES)


@OpRule(
    "op-name",
    reason="An op's name is CamelCase: `[A-Z][A-Za-z0-9_]*`, perhaps repeated after `>`. Internal ops start with `_`.",
    bad=op(name="scale"),
    good=op(),
    fix="Rename the op.",
)
def op_name(definition: OpDef) -> Findings:
    if not is_valid_op_name(definition.name):
        yield Finding(("name",), "the name is not valid", "a name matches [A-Z][A-Za-z0-9_]*")


@OpRule(
    "duplicate-name",
    reason="An op's attrs, inputs and outputs share one set of names.",
    bad=op(arg(), arg(field="output_arg")),
    good=op(arg(), arg(name="y", field="output_arg")),
    fix="Rename one of the two.",
)
def duplicate_name(definition: OpDef) -> Findings:
    seen: dict[str, Place] = {}
    names = [(place, arg.name) for place, arg in arguments(definition)]
    names += [(("attr", at), each.name) for at, each in enumerate(definition.attr)]
    for place, name in names:
        if (first := seen.setdefault(name, place)) != place:
            yield Finding(place, f"the name `{shorten(name)}` is taken", related=((first, "the first of this name"),))


@OpRule(
    "attr-name",
    reason="An attr cannot be named like a dtype, such as `float`, `string` or `int32`.",
    bad=op(attr("float", name="float")),
    good=op(attr("float", name="factor")),
    fix="Rename the attr. The editor renames it everywhere.",
)
def attr_name(definition: OpDef) -> Findings:
    for index, each in enumerate(definition.attr):
        if each.name in DTYPE_NAMES:
            yield Finding(("attr", index), f"attr `{each.name}` is named like a dtype")


@OpRule(
    "attr-kind",
    reason="An attr's type is `string`, `int`, `float`, `bool`, `type`, `shape`, `tensor` or `func`, "
    "or `list(...)` of one of them.",
    bad=op(attr("int32")),
    good=op(attr("int")),
    fix="Correct the type. The editor offers the nearest one.",
)
def attr_kind(definition: OpDef) -> Findings:
    for index, each in enumerate(definition.attr):
        if each.type not in attrs.TYPES:
            place = ("attr", index, "type")
            near = next((kind for kind in attrs.TYPES if each.type.startswith(kind)), nearest(each.type, attrs.TYPES))
            repair = Repair(f"Change to `{near}`", (Replace(place, quote(near)),)) if near else None
            message = f"attr `{shorten(each.name)}` has the unknown type `{shorten(each.type)}`"
            yield Finding(place, message, f"did you mean `{near}`?" if near else "", repair)


@OpRule(
    "minimum",
    reason="Only an int or a list has a minimum, a list's is not negative, and `minimum` needs `has_minimum`.",
    bad=op(attr("int", "minimum: 1")),
    good=op(attr("int", "has_minimum: true minimum: 1")),
    fix="Set `has_minimum`, or remove the minimum.",
)
def minimum(definition: OpDef) -> Findings:
    for place, each in _typed_attrs(definition):
        name, is_list = shorten(each.name), attrs.is_list(each.type)
        if each.has_minimum and each.type != "int" and not is_list:
            yield Finding((*place, "has_minimum"), f"attr `{name}` is {each.type}, which cannot have a minimum")
        elif each.has_minimum and is_list and each.minimum < 0:
            yield Finding((*place, "minimum"), f"attr `{name}` is a list, so its minimum cannot be negative")
        elif each.minimum and not each.has_minimum:
            repair = Repair("Set `has_minimum`", (Append(place, "has_minimum: true"),))
            yield Finding((*place, "minimum"), f"attr `{name}` has a `minimum` without `has_minimum`", repair=repair)


def _allowed_problem(each: OpDef.AttrDef) -> str | None:
    wanted = each.type if attrs.is_list(each.type) else f"list({each.type})"
    if not each.HasField("allowed_values"):
        return None
    if not attrs.has_type(each.allowed_values, wanted):
        return f"must be {wanted}, but holds {attrs.kind_of(each.allowed_values)}"
    bad = attrs.bad_dtypes(each.allowed_values, wanted)
    return f"cannot hold {dtypes.ENUM_NAMES.get(bad[0], bad[0])}" if bad else None


@OpRule(
    "allowed-values",
    reason="`allowed_values` is a list of the attr's own kind, without reference or invalid dtypes.",
    bad=op(attr("type", f"allowed_values {{ {FLOAT} }}")),
    good=op(attr("type", f"allowed_values {{ list {{ {FLOAT} }} }}")),
    fix="Write the values inside `list { }`.",
)
def allowed_values(definition: OpDef) -> Findings:
    for place, each in _typed_attrs(definition):
        if words := _allowed_problem(each):
            yield Finding((*place, "allowed_values"), f"`allowed_values` of attr `{shorten(each.name)}` {words}")


def _defaults(definition: OpDef, *kinds: str) -> Findings:
    for place, each in _typed_attrs(definition):
        if not each.HasField("default_value"):
            continue
        problem = attrs.problem(each.default_value, each)
        if not problem and each.HasField("allowed_values") and attrs.allowed(each) is None:
            problem = (
                "allowed",
                f"cannot be held to `allowed_values`, which TensorFlow does not support for {each.type}",
            )
        if problem and problem[0] in kinds and not (problem[0] == "allowed" and _allowed_problem(each)):
            yield Finding(
                (*place, "default_value"), f"the default of attr `{shorten(each.name)}` {_as_default(problem[1])}"
            )


def _as_default(words: str) -> str:
    return re.sub(r"^is (\S+), but holds", r"must be \1, but holds", words)


@OpRule(
    "default-type",
    reason="A default is a value of the attr's type, and neither a placeholder nor a reference or invalid dtype.",
    bad=op(attr("float", "default_value { i: 1 }")),
    good=op(attr("float", "default_value { f: 1 }")),
    fix="Use the value field for the attr's type.",
)
def default_type(definition: OpDef) -> Findings:
    return _defaults(definition, "type", "dtype")


@OpRule(
    "default-allowed",
    reason="A default is among the `allowed_values`. Only a type or string attr can have both.",
    bad=op(attr("string", 'default_value { s: "c" } allowed_values { list { s: ["a", "b"] } }')),
    good=op(attr("string", 'default_value { s: "a" } allowed_values { list { s: ["a", "b"] } }')),
    fix="Change the default, or allow it.",
)
def default_allowed(definition: OpDef) -> Findings:
    return _defaults(definition, "allowed")


@OpRule(
    "default-minimum",
    reason="A default, or its length if it is a list, reaches the attr's minimum.",
    bad=op(attr("int", "default_value { i: 0 } has_minimum: true minimum: 1")),
    good=op(attr("int", "default_value { i: 1 } has_minimum: true minimum: 1")),
    fix="Raise the default, or lower the minimum.",
)
def default_minimum(definition: OpDef) -> Findings:
    return _defaults(definition, "minimum")


@OpRule(
    "arg-type",
    reason="An argument has exactly one of `type`, `type_attr` and `type_list_attr`. "
    "`number_attr` goes with the first two.",
    bad=op(arg("")),
    good=op(arg()),
    fix="Set one of them.",
)
def arg_type(definition: OpDef) -> Findings:
    for place, each in arguments(definition):
        count = bool(each.type) + bool(each.type_attr) + bool(each.type_list_attr)
        if count != 1:
            message = "must have exactly one of `type`, `type_attr` and `type_list_attr`"
            yield Finding(place, f"argument `{shorten(each.name)}` {message}, but has {count or 'none'}")
        elif each.number_attr and each.type_list_attr:
            yield Finding(place, f"argument `{shorten(each.name)}` has both `number_attr` and `type_list_attr`")


@OpRule(
    "arg-ref-type",
    reason="An argument's `type` is never a `_REF` dtype.",
    bad=op(arg("type: DT_FLOAT_REF")),
    good=op(arg(f"{FLOAT} is_ref: true")),
    fix="Name the plain dtype, and set `is_ref`.",
)
def arg_ref_type(definition: OpDef) -> Findings:
    for place, each in arguments(definition):
        if dtypes.is_ref(each.type):
            message = f"argument `{shorten(each.name)}` has a reference dtype"
            yield Finding((*place, "type"), message, "name the plain dtype, and set `is_ref: true`")


def _references(definition: OpDef) -> Iterator[tuple[Place, str, str, OpDef.AttrDef | None]]:
    """Each attr that an argument names: where, in which field, by which name, and its definition."""
    declared = {each.name: each for each in reversed(definition.attr)}
    for place, each in arguments(definition):
        for field in REFERENCES:
            if name := getattr(each, field):
                yield (*place, field), field, name, declared.get(name)


@OpRule(
    "arg-unknown-attr",
    reason="`type_attr`, `number_attr` and `type_list_attr` name an attr of the op.",
    bad=op(arg('type_attr: "T"')),
    good=op(arg('type_attr: "T"'), attr("type", name="T")),
    fix="Declare the attr. The editor offers that.",
)
def arg_unknown_attr(definition: OpDef) -> Findings:
    places: dict[str, list[tuple[Place, str]]] = {}
    for place, field, name, found in _references(definition):
        if found is None:
            places.setdefault(name, []).append((place, field))
    for name, ((place, field), *others) in places.items():
        near = nearest(name, [each.name for each in definition.attr if each.type == REFERENCES[field]])
        entry = attr(
            REFERENCES[field], "has_minimum: true minimum: 1" if field == "number_attr" else "", quote(name)[1:-1]
        )
        repair = Repair(f"Declare attr `{name}`", (Append((), entry),))
        if near:
            repair = Repair(f"Change to `{near}`", (Replace(place, quote(near)),))
        related = tuple([(other, "also named here") for other, _ in others])
        message = f"`{field}` names `{shorten(name)}`, which is no attr"
        yield Finding(place, message, f"did you mean `{near}`?" if near else "", repair, related)


@OpRule(
    "arg-attr-kind",
    reason="`type_attr` names a `type` attr, `number_attr` an `int`, and `type_list_attr` a `list(type)`.",
    bad=op(arg('type_attr: "k"'), attr("list(type)")),
    good=op(arg('type_list_attr: "k"'), attr("list(type)")),
    fix="Change the attr's type, or the field that names it.",
)
def arg_attr_kind(definition: OpDef) -> Findings:
    reported = set()
    for place, field, name, found in _references(definition):
        if found is not None and found.type in attrs.TYPES and found.type != REFERENCES[field] and name not in reported:
            reported.add(name)
            yield Finding(place, f"`{field}` needs {REFERENCES[field]}, but attr `{shorten(name)}` is {found.type}")


@OpRule(
    "arg-length-minimum",
    reason="An attr that gives an argument's length needs a minimum of 0 or more.",
    bad=op(_COUNTED, attr("int")),
    good=op(_COUNTED, attr("int", "has_minimum: true minimum: 1")),
    fix="Set `has_minimum` and `minimum` on the attr.",
)
def arg_length_minimum(definition: OpDef) -> Findings:
    reported = set()
    for place, field, name, found in _references(definition):
        if field != "number_attr" or found is None or found.type != "int" or name in reported:
            continue
        # A `minimum` without `has_minimum` has its own finding.
        if found.minimum < 0 if found.has_minimum else not found.minimum:
            reported.add(name)
            yield Finding(place, f"attr `{shorten(name)}` gives a length, so it needs a minimum of 0 or more")
