"""Rules that hold an api_def file to the ops that it describes."""

from pbtxt.diagnostics import shorten
from pbtxt.kinds.tensorflow.catalogue import Catalogue, Signature
from pbtxt.kinds.tensorflow.protos import ApiDef
from pbtxt.kinds.tensorflow.rules.subjects import ApiDefRule
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Replace
from pbtxt.message.place import Place
from pbtxt.slips import nearest
from pbtxt.syntax.literals import quote

# The search among all ops is slow, so it is done for the first few only.
_MOST_SUGGESTIONS = 20


def _described(more: str, name: str = "MatMul") -> str:
    return f'op {{ graph_op_name: "{name}" {more} }}\n'


api_def_op = ApiDefRule(
    "api-def-op",
    reason="An api_def describes an op that is not known, so TensorFlow passes it over.",
    bad=_described('summary: "Multiplies."', "Matmul"),
    good=_described('summary: "Multiplies."'),
    fix="Correct the name, or give the op's list with `--ops`.",
    severity="warning",
)
api_def_member = ApiDefRule(
    "api-def-member",
    reason="TensorFlow refuses an api_def that describes an argument or attr which its op lacks. An attr of a "
    "bundled op may be a later release's, so without a target that is a warning.",
    bad=_described('in_arg { name: "x" }'),
    good=_described('in_arg { name: "a" }'),
    fix="Use the op's own name. `rename_to` gives it another in the generated code.",
)
api_def_order = ApiDefRule(
    "api-def-order",
    reason="TensorFlow refuses an `arg_order` that does not name each input of the op once.",
    bad=_described('arg_order: "b"'),
    good=_described('arg_order: ["b", "a"]'),
    fix="List all the inputs, by the op's own names.",
)


def check_api_defs(api_defs: list[ApiDef], catalogue: Catalogue) -> Findings:
    unknown = 0
    for index, api_def in enumerate(api_defs):
        name = api_def.graph_op_name
        if signature := catalogue.get(name):
            found = [*_members(api_def, signature, catalogue), *_order(api_def, signature)]
            yield from (each.below(("op", index), f"op `{shorten(name)}`") for each in found)
        else:
            known = list(catalogue) if (unknown := unknown + 1) <= _MOST_SUGGESTIONS else []
            finding = _misnamed(("op", index, "graph_op_name"), f"unknown op `{shorten(name)}`", name, known)
            yield finding.of(api_def_op)


def _misnamed(place: Place, message: str, name: str, known: list[str]) -> Finding:
    if near := nearest(name, known):
        return Finding(
            place, message, f"did you mean `{near}`?", Repair(f"Change to `{near}`", (Replace(place, quote(near)),))
        )
    return Finding(place, message)


def _members(api_def: ApiDef, signature: Signature, catalogue: Catalogue) -> Findings:
    inputs, outputs = ([each.name for each in args] for args in (signature.op.input_arg, signature.op.output_arg))
    members = {"in_arg": ("input", inputs), "out_arg": ("output", outputs), "attr": ("attr", list(signature.attrs))}
    for field, (what, known) in members.items():
        for index, member in enumerate(getattr(api_def, field)):
            if member.name not in known:
                finding = _misnamed(
                    (field, index, "name"), f"it has no {what} `{shorten(member.name)}`", member.name, known
                )
                may_be_newer = field == "attr" and signature.is_stock and not catalogue.target
                hint = finding.hint or f"its {what}s are: {', '.join(known) or 'none'}"
                yield finding._replace(hint=hint, severity="warning" if may_be_newer else "error").of(api_def_member)


def _order(api_def: ApiDef, signature: Signature) -> Findings:
    inputs = [each.name for each in signature.op.input_arg]
    if api_def.arg_order and sorted(api_def.arg_order) != sorted(inputs):
        at = next((at for at, name in enumerate(api_def.arg_order) if name not in inputs), 0)
        hint = f"its inputs are: {', '.join(inputs) or 'none'}"
        yield Finding(("arg_order", at), "`arg_order` must name each input once", hint).of(api_def_order)
