"""Adding causes to findings. A rule sees one node without its name, and a cause lies in the nodes around it."""

from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.damage import carets, freezing, stale_shapes
from pbtxt.kinds.tensorflow.rules.subjects import RuleContext
from pbtxt.lint.rule import Finding
lazy from pbtxt.kinds.tensorflow.dnn import net, unread


def with_causes(findings: list[Finding], body: Body, context: RuleContext) -> list[Finding]:
    """Places start from the graph or function. For OpenCV, the nodes around may also excuse a finding."""
    if context.is_opencv:
        return (
            findings if context.in_function else list(unread.weighed(findings, net.Net(body, context.context.weights)))
        )
    for explained in (carets.explained, freezing.explained, stale_shapes.explained):
        better = explained(findings, body, context.node_field)
        findings = [better.get(at, finding) for at, finding in enumerate(findings)]
    return findings
