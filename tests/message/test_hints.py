import pytest

import pbtxt

SERVER = """
syntax = "proto3";
message Server { string name = 1; Batching batching = 2; repeated Port input = 3; repeated Port output = 4; }
message Batching { int32 max_delay = 1; Queue queue = 2; }
message Queue { enum Action { REJECT = 0; DELAY = 1; } Action timeout_action = 1; }
message Port { repeated int32 dims = 1; }
"""


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("max_delay: 1", "it belongs in `batching`"),
        ("timeout_action: DELAY", "it belongs in `batching.queue`"),
        ("batching { timeout_action: DELAY }", "it belongs in `queue`"),
        ("dims: 1", "it belongs in `input` or `output`"),
        ("input { max_delay: 1 }", "it belongs in `batching`"),
        ("batching { name: 'a' }", "it belongs at the top level"),
        ("nmae: 'a'", "did you mean `name`?"),
        ("colour: 1", ""),
        ("batching { queue { timeout_action: DROP } }", "the values are REJECT, DELAY"),
        ("batching { queue { timeout_action: DELAI } }", "did you mean `DELAY`? The values are REJECT, DELAY"),
    ],
)
def test_a_hint_from_the_schema(write, text, hint):
    [found] = pbtxt.check(text, "Server", schema=write("server.proto", SERVER))
    assert found.hint == hint


@pytest.mark.parametrize(
    "template",
    [
        "name: {{ .Name }}\nsize: {{.Size}}\n",
        "{{- range .Models }}\nmodel { id: 1 }\n{{- end }}\n",
        'a { b: "{{ .B }}" }\n{{ if eq .C "c" }}\nc: 1\n{{ end }}\n',
        "{{/* a note */}}\nid: 1\n",
        "dims: [ {{ size }}, 3 ]\n",
        "{% for each in models %}\nmodel { id: {{ each }} }\n{% endfor %}\n",
    ],
)
def test_a_template_is_one_message(template):
    [found] = pbtxt.check(template)
    assert "template" in found.message
    assert template[found.start] == "{"


@pytest.mark.parametrize("text", ['a: "{{ .B }}" c: ]', "a {{ b: 1 }}", "# {{ .A }}\na: 1.2.3"])
def test_other_faults_are_not_blamed_on_a_template(text):
    messages = [each.message for each in pbtxt.check(text)]
    assert messages
    assert not any("template" in each for each in messages)
