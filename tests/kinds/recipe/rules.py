from pbtxt.lint.message_rules import MessageRule
from pbtxt.lint.rule import Finding, Repair
from pbtxt.message.changes import Replace


@MessageRule(
    "negative-time",
    of="Step",
    reason="A step cannot take less than no time.",
    bad='step { makes: "tea" minutes: -3 }\n',
    good='step { makes: "tea" minutes: 3 }\n',
    fix="`--fix` drops the sign.",
)
def negative_time(step):
    if step.minutes < 0:
        repair = Repair("Drop the sign", (Replace(("minutes",), str(-step.minutes)),), safe=True)
        yield Finding(("minutes",), f"`{step.makes}` takes a negative time", repair=repair)
