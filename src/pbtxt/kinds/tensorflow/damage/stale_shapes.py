"""`_output_shapes` that an edit of the graph has left behind."""

from pbtxt.diagnostics import plural
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.consumers import downstream
from pbtxt.kinds.tensorflow.damage.shared_repair import sharing
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.tensors import shape_of
from pbtxt.lint.rule import Finding, Repair
from pbtxt.message.changes import Remove

_ATTR = "_output_shapes"


def explained(findings: list[Finding], body: Body, field: str) -> dict[int, Finding]:
    """By their index in `findings`. One stale shape hides the next, so the repair takes all that follow from it."""
    stale = {at: finding for at, finding in enumerate(findings) if finding.rule == "output-shapes"}
    if not stale:
        return {}
    edited = [int(finding.place[1]) for finding in stale.values()]
    edited += [index for index, _, _ in body.where(_is_widened_input)]
    holders = [index for index in sorted(downstream(body, edited)) if _ATTR in body.nodes[index].spec.attrs]
    cause = "it records the shapes at export, and goes stale when the graph is edited"
    title = f"Remove `{_ATTR}`"
    if len(holders) > 1:
        title += f" from {plural(len(holders), 'node')}"
        cause += f"; the quick fix removes it from all {len(holders)} nodes where it may be stale"
    repair = Repair(title, tuple([Remove((field, index, "attr", _ATTR)) for index in holders]))
    return sharing(
        repair, {at: each._replace(hint="; ".join(filter(None, [each.hint, cause]))) for at, each in stale.items()}
    )


def _is_widened_input(evaluation: Evaluation) -> bool:
    """A Placeholder in which a size was made unknown. Its recorded shape still fits, and brings the old size back."""
    attrs = evaluation.call.spec.attrs
    if evaluation.call.op != "Placeholder" or "shape" not in attrs or _ATTR not in attrs:
        return False
    declared = shape_of(attrs["shape"].shape)
    return bool(declared) and [shape_of(each) for each in attrs[_ATTR].list.shape] != [declared]
