"""What must hold for every kind of file."""

import pytest

import pbtxt
from pbtxt.kinds import all_bundles, all_kinds, all_rules
from pbtxt.kinds.tensorflow.check_op_lists import compare_op_lists
from pbtxt.lint.message_rules import MessageRule
from pbtxt.text import apply_edits


def rules_in(rule, text):
    if "old" in rule.manual:
        return {each.rule for each in compare_op_lists(pbtxt.loads(rule.manual["old"]).op, pbtxt.loads(text).op)}
    findings = pbtxt.check(text, path=rule.manual.get("path"), **rule.manual.get("settings", {}))
    # A note only explains the errors beside it.
    return {each.rule for each in findings if each.severity == rule.severity or rule.severity != "note"}


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.name)
def test_the_examples_of_a_rule(rule, run, write):
    for path, text in rule.manual.get("files", {}).items():
        write(path, text)
    assert rules_in(rule, rule.manual["bad"]) == {rule.name}
    assert rules_in(rule, rule.manual["good"]) == set()
    for finding in [] if "old" in rule.manual else pbtxt.check(rule.manual["bad"], path=rule.manual.get("path")):
        if finding.fix and finding.rule == rule.name:
            assert rule.name not in rules_in(rule, apply_edits(rule.manual["bad"], finding.fix.edits))


@pytest.mark.parametrize("bundle", all_bundles(), ids=str)
def test_the_types_and_marks_that_a_kind_names_are_in_its_schema(bundle):
    rules = [rule for kind in all_kinds() if kind.bundle is bundle for rule in kind.rules()]
    ruled = [rule.type_name for rule in rules if isinstance(rule, MessageRule)]
    for name in [root.name for root in bundle.roots] + ruled:
        assert f"{bundle.package}.{name}" in bundle.schema.messages, "name types without their package"
    for root in bundle.roots:
        for mark in root.marks + root.weak_marks + root.needs:
            message = bundle.descriptor(root.name)
            for name in mark.split("."):
                assert name in message.fields_by_name, f"the mark `{mark}` names no field"
                message = message.fields_by_name[name].message_type
