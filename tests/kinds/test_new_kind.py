"""A kind of file is added by its folder and one line, and the real command and server then know it."""

import shutil
from pathlib import Path

import pytest
from lsp_client import Client

import pbtxt

RECIPE = """\
step { makes: "water" tool: "kettle" minutes: -3 }  # boil it
step { makes: "tea" needs: "water" tool: "" }
step { makes: "lunch" needs: "" }
"""


@pytest.fixture(autouse=True)
def with_recipes(tmp_path_factory, monkeypatch):
    top = tmp_path_factory.mktemp("source")
    kinds = shutil.copytree(Path(pbtxt.__file__).parent, top / "pbtxt") / "kinds"
    shutil.copytree(Path(__file__).parent / "recipe", kinds / "recipe")
    listing = kinds / "__init__.py"
    listing.write_text(listing.read_text().replace("KINDS = [\n", 'KINDS = [\n    ("recipe", "Recipe"),\n'))
    monkeypatch.setenv("PYTHONPATH", str(top))


def test_its_rule_is_reported_explained_turned_off_and_fixed(run, write):
    path = write("tea.txtpb", RECIPE)
    found = run("check", "--output-format", "concise", "tea.txtpb").out.splitlines()[0]
    assert found == "tea.txtpb:1:47: error[negative-time] `water` takes a negative time"
    assert "less than no time" in run("rule", "negative-time").out
    assert run("check", "--ignore", "negative-time").returncode == 0
    assert run("check", "--fix").returncode == 0
    assert path.read_text() == RECIPE.replace("-3", "3")


def test_it_is_drawn_and_graphs_are_still_known(run):
    picture = run("draw", "-", "--to", "dot", stdin=RECIPE).out
    assert 'n0 [label="kettle\\nwater" tooltip="`water` takes a negative time"' in picture
    assert "n0 -> n1" in picture
    assert "unknown-op" in run("check", "-", stdin='node { name: "x" op: "Nope" }').out


def test_the_editor_completes_and_follows_its_names(tmp_path):
    uri, water = (tmp_path / "tea.txtpb").as_uri(), RECIPE.rindex("water")
    with Client() as client:
        client.open(uri, RECIPE)

        def offered(after):
            return [item["label"] for item in client.ask("completion", uri, RECIPE.rindex(after) + len(after))["items"]]

        assert [each["code"] for each in client.diagnostics(uri)] == ["negative-time"]
        assert offered('tool: "') == ["kettle", "oven", "pan"]
        assert offered('needs: "') == ["water", "tea", "lunch"]
        [definition] = client.ask("definition", uri, water)
        assert client.offset(uri, definition["range"]["start"]) == RECIPE.index("water")
        edits = client.ask("rename", uri, water, newName="steam")["changes"][uri]
        assert client.applied(uri, edits) == RECIPE.replace("water", "steam")
        assert [each["name"] for each in client.ask("documentSymbol", uri)] == ["water", "tea", "lunch"]
