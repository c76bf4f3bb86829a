import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from messages import EXAMPLES

from pbtxt.kinds import KINDS

PROJECT = Path(__file__).parent.parent
SOURCE = PROJECT / "src" / "pbtxt"
# Each may import only those before it.
LAYERS = """
    collector memo text diagnostics slips wire files writing git listing syntax layout settings schema message document
    lint draw ide kinds settings_file neighbours workspace api __init__ tensorflow lsp cli __main__
""".split()  # noqa: SIM905
FORBIDDEN = {
    "syntax": {"google"},
    "layout": {"google"},
    "lint": {"pbtxt.files"},
    "ide": {"pbtxt.files"},
    "kinds": {"pbtxt.files", "pbtxt.writing"},
}


def imports_of(path):
    for each in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(each, ast.Import):
            yield from (alias.name for alias in each.names)
        elif isinstance(each, ast.ImportFrom) and each.module == "pbtxt":
            yield from (f"pbtxt.{'__init__' if alias.name == '__version__' else alias.name}" for alias in each.names)
        elif isinstance(each, ast.ImportFrom):
            yield from (each.module, *[f"{each.module}.{alias.name}" for alias in each.names])


@pytest.mark.parametrize("path", sorted(SOURCE.rglob("*.py")), ids=lambda path: str(path.relative_to(SOURCE)))
def test_imports_point_one_way(path):
    parts = path.relative_to(SOURCE).parts
    layer = parts[0].removesuffix(".py")
    for name in imports_of(path):
        package, *inner = name.split(".")
        assert not {name, package} & FORBIDDEN.get(layer, set()) or parts == ("kinds", "__init__.py")
        assert package not in ("pygls", "lsprotocol") or layer == "lsp"
        if package == "pbtxt":
            assert LAYERS.index(inner[0]) <= LAYERS.index(layer)
            assert inner[0] != "lsp" or layer == "lsp" or name.startswith("pbtxt.lsp.server")


@pytest.mark.parametrize("folder", [folder for folder, _ in KINDS])
def test_only_its_own_folders_import_a_kind(folder):
    importers = {
        path.relative_to(SOURCE).parts[:2]
        for path in SOURCE.rglob("*.py")
        if any(f"{name}.".startswith(f"pbtxt.kinds.{folder}.") for name in imports_of(path))
    }
    assert all(folder in parts for parts in importers)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["fmt", "--check"], {"google", "lark", "pygls", "shtab"}),
        (["check"], {"lark", "pygls", "grpc_tools", "tensorflow"}),
    ],
)
def test_a_command_loads_only_what_it_needs(arguments, unwanted):
    script = "import sys; from pbtxt.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, *arguments, EXAMPLES / "graph.pbtxt"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "pbtxt.syntax.parser" in loaded
    assert not unwanted & {name.partition(".")[0] for name in loaded if name != "google"}


@pytest.mark.installs
def test_a_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = tmp_path / "venv" / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "-q", PROJECT], check=True)
    script = (
        "import pbtxt, sys;"
        "print(pbtxt.__file__.startswith(sys.prefix), pbtxt.load(sys.argv[1]).model.num_classes);"
        'print(*[each.rule for each in pbtxt.check(\'node { name: "x" op: "Relu" }\')])'
    )
    command = [python, "-I", "-c", script, EXAMPLES / "pipeline.txtpb"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "True 90\nmissing-attr input-count\n"


def test_the_library_is_typed_for_its_users(tmp_path):
    (tmp_path / "user.py").write_text(
        "import pbtxt\nfrom google.protobuf.duration_pb2 import Duration\n"
        "seconds: int = pbtxt.loads(pbtxt.format(''), Duration).seconds\n"
        "wrong: str = pbtxt.check('')[0].line\n"
    )
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "user.py"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert [line.split(":")[1] for line in result.stdout.splitlines() if "error:" in line] == ["4"]


@pytest.mark.parametrize("feature", ["cached_property", "\nlazy "])
def test_no_compiled_module_has_what_mypyc_would_silently_ignore(feature):
    settings = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))
    compiled = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["hooks"]["mypyc"]["include"]
    assert [path for path in compiled if feature in (PROJECT / path[1:]).read_text(encoding="utf-8")] == []


def lazy_types_in_tuples(module):
    imports = [each for each in module.body if isinstance(each, ast.Import | ast.ImportFrom) and each.is_lazy]
    lazy = {alias.asname or alias.name for each in imports for alias in each.names}
    for each in ast.walk(module):
        if isinstance(each, ast.ClassDef) and "NamedTuple" in map(ast.unparse, each.bases):
            annotations = [field.annotation for field in each.body if isinstance(field, ast.AnnAssign)]
            yield from lazy & {getattr(part, "id", "") for annotation in annotations for part in ast.walk(annotation)}


def test_no_named_tuple_loads_a_lazy_import():
    texts = {path: path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py")}
    evaluated = {path: text for path, text in texts.items() if "from __future__ import annotations" not in text}
    assert [
        (path.name, name) for path, text in evaluated.items() for name in lazy_types_in_tuples(ast.parse(text))
    ] == []


def test_no_rule_is_lost_if_all_imports_are_lazy():
    script = (
        "from pbtxt.kinds import all_rules; from pbtxt.kinds.tensorflow.check_graphs import _BY_NAME;"
        "print(*all_rules(), *_BY_NAME)"
    )
    commands = [[sys.executable, "-X", f"lazy_imports={mode}", "-c", script] for mode in ("normal", "all")]
    usual, lazy = (subprocess.check_output(command, text=True).split() for command in commands)
    assert (lazy, lazy.count("opencv-attr")) == (usual, 2)


def test_what_forks_need_is_loaded_before_they_start():
    script = (
        "import importlib, sys; from pbtxt.cli.environment import defer_imports;"
        "defer_imports(); importlib.import_module('pbtxt.cli.forks'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"pickle", "signal", "pbtxt.cli.ending"} <= set(loaded)
