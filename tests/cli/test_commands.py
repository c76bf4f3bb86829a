import itertools
import json
import ntpath
import os
import stat
import subprocess

import pytest
from messages import EXAMPLES, PROTOS, example

import pbtxt
from pbtxt import git
from pbtxt.cli.commands import COMMANDS
from pbtxt.cli.warm_up import warm_up
from pbtxt.files import relative
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, node

MESSY, TIDY = "a:1", "a: 1\n"
UNKNOWN_OP = node("x", "Nope")


@pytest.mark.parametrize("command", [*COMMANDS, "ops list", "ops show", "ops export", ""])
def test_help_has_an_example(run, command):
    assert f"example:\n  pbtxt {command}" in run(*command.split(), "--help").out


def test_fmt_looks_before_it_writes(run, write):
    path = write("a.pbtxt", MESSY)
    looked, shown = run("fmt", "--check"), run("fmt", "--diff", "a.pbtxt")
    assert (looked.returncode, looked.out) == (1, "would reformat a.pbtxt\n")
    assert (shown.returncode, "+a: 1\n" in shown.out, path.read_text()) == (1, True, MESSY)
    assert (run("fmt").returncode, path.read_text(), run("fmt", "--check").returncode) == (0, TIDY, 0)


def test_fmt_goes_from_standard_input_to_standard_output(run):
    assert run("fmt", "-", stdin=b"a:1 # caf\xe9\r\n").stdout == b"a: 1  # caf\xe9\r\n"
    result = run("fmt", "-", "--stdin-filename", "b.txtpb", stdin="a: }")
    assert (result.returncode, result.out, result.err.partition(" ")[0]) == (1, "", "b.txtpb:1:2:")


def test_fmt_keeps_modes_and_links_and_leaves_other_files_untouched(run, write, tmp_path):
    target, tidy, broken = write("real.data", MESSY), write("tidy.pbtxt", TIDY), write("broken.pbtxt", "a:1 }")
    target.chmod(0o751)
    (tmp_path / "link.pbtxt").symlink_to("real.data")
    before = [(each.stat().st_ino, each.stat().st_mtime_ns) for each in (tidy, broken)]
    assert run("fmt", ".", "link.pbtxt").returncode == 1
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode), os.path.islink("link.pbtxt")) == (
        TIDY,
        0o751,
        True,
    )
    assert [(each.stat().st_ino, each.stat().st_mtime_ns) for each in (tidy, broken)] == before


def test_many_files_are_reported_in_input_order(run, write):
    names = [write(f"{at * 7919 % 400}.pbtxt", UNKNOWN_OP).name for at in range(400)]
    assert [each["path"] for each in json.loads(run("check", "--output-format", "json", *names).out)] == names


def test_check_shows_the_line_the_carets_and_a_hint(run, write):
    write("g.pbtxt", 'node {\n\tname: "名" op: "noop"\n}\n'.replace('"名"', '"x" # 名\n\t'))
    result = run("check", "g.pbtxt")
    assert (result.returncode, result.out) == (
        1,
        "g.pbtxt:3:7: error[unknown-op] node `x`: unknown op `noop`\n"
        '3 |      op: "noop"\n'
        "  |          ^^^^^^\n"
        "  = hint: did you mean `NoOp`?\n\n"
        "Checked 1 file: 1 error.\n",
    )


def test_the_summary_says_when_no_schema_was_applied(run):
    result = run("check", "-", stdin='node { colour: "A" }')
    assert (result.returncode, "no schema was applied" in result.out) == (0, True)


def test_warnings_fail_only_when_strict(run, write):
    write("g.pbtxt", node("x", "NoOp", odd="i: 1"))
    flags = [[], ["--strict"], ["--strict", "--ignore", "unknown-attr"], ["--ignore", "unknown-atr"]]
    assert [run("check", *each).returncode for each in flags] == [0, 1, 0, 2]


def test_one_unreadable_file_does_not_stop_the_others(run, write):
    write("g.pbtxt", UNKNOWN_OP)
    result = run("check", "gone.pbtxt", "g.pbtxt", "--output-format", "json")
    assert (result.returncode, "gone.pbtxt: cannot read" in result.err) == (2, True)
    (record,) = json.loads(result.out)
    assert record.pop("message").startswith("node `x`: unknown op `Nope`")
    assert record == {
        "path": "g.pbtxt",
        "line": 1,
        "column": 22,
        "end_line": 1,
        "end_column": 28,
        "severity": "error",
        "rule": "unknown-op",
    }


def test_users_text_stays_text_in_annotations(run, write):
    write("a,b:c.pbtxt", node("x", "100%\\n::error::[x](y){0}"))
    (line,) = run("check", "--output-format", "github").out.splitlines()
    assert line.startswith("::error title=pbtxt (unknown-op),file=a%2Cb%3Ac.pbtxt,line=1,endLine=1,col=22,")
    assert "100%25%0A::error::" in line
    (result,) = json.loads(run("check", "--output-format", "sarif").out)["runs"][0]["results"]
    assert "\\[x\\](y){{0}}" in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%2Cb%3Ac.pbtxt"
    assert len(run("check", "--output-format", "concise").out.splitlines()) == 2


@pytest.mark.parametrize("name", ["a\n::error::forged.pbtxt", "::error::forged.pbtxt", "a##[error]forged.pbtxt"])
def test_a_files_name_forges_no_annotation(run, write, name):
    write(name, UNKNOWN_OP)
    for arguments in (["check", "-v"], ["check", "-v", "--output-format", "github"], ["fmt"], ["check", f"{name}x"]):
        result = run(*arguments)
        lines = [line for line in (result.out + result.err).splitlines() if not line.startswith("::error title=pbtxt")]
        assert [line for line in lines if line.lstrip().startswith("::") or "##[" in line] == []


def test_annotations_have_paths_from_the_top_of_the_repository(run, write):
    path = write("models/g.pbtxt", UNKNOWN_OP)
    for name in ("g.pbtxt", path):
        assert ",file=models/g.pbtxt," in run("check", name, "--output-format", "github", cwd="models").out
        assert '"uri": "models/g.pbtxt"' in run("check", name, "--output-format", "sarif", cwd="models").out


def test_a_path_on_another_drive_is_shown_whole(monkeypatch):
    monkeypatch.setattr(os.path, "relpath", ntpath.relpath)
    assert [relative(r"D:\work\m.proto", start) for start in (r"C:\home", r"D:\work")] == [
        r"D:\work\m.proto",
        "m.proto",
    ]


def test_fix_writes_and_reports_what_is_left(run, write):
    path = write("g.pbtxt", example("faulty.pbtxt"))
    assert run("check", "--fix").out.endswith("3 errors. Fixed 1.\n")
    assert run("check", "--fix", "-", stdin=example("faulty.pbtxt")).stdout == path.read_bytes()


@pytest.mark.parametrize("name", ["pbtxt.toml", "pyproject.toml"])
def test_settings_apply_by_glob_and_flags_override_them(run, write, name):
    prefix = "tool.pbtxt." * (name == "pyproject.toml")
    write("defs/ops.txt", example("ops.pbtxt"))
    settings = f"""\ufeff{prefix}ops = ["defs/ops.txt"]
        {prefix}ignore = ["unknown-attr"]
        {prefix}format.smartquotes = true
        {prefix}override = [
          {{ files = ["cv/**"], dialect = "opencv" }},
          {{ files = "*.sink.txtpb", type = "kitchen.Sink", schema = [{json.dumps(str(PROTOS / "kitchen.proto"))}] }},
        ]"""
    write(name, settings.replace("\n", "\r\n"))
    write("deep/g.pbtxt", X + node("y", "Warp", "x", "x", T=FLOAT, odd="i: 1"))
    write("cv/g.pbtxt", node("y", "Flatten", "x"))
    write("a.sink.txtpb", "i32: 1")
    assert run("check", "--strict").out == "Checked 3 files: nothing found.\n"
    assert run("check", "cv", "--dialect", "tensorflow").returncode == 1
    assert run("fmt", "-", stdin='a: "\\""').out == "a: '\"'\n"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('exlude = ["a"]', "unknown key `exlude`; did you mean `exclude`?"),
        ("[format]\nsmart-quotes = true", "unknown key `smart-quotes`"),
        ('[[override]]\nfiles = "*"\ndialekt = "opencv"', "unknown key `dialekt`"),
        ('[[override]]\ntype = "A"', "must be a table with `files`"),
        ("ops = 3", "`ops` must be a list of strings"),
        ('dialect = "caffe"', "must be tensorflow or opencv"),
        ('ignore = ["cycles"]', "unknown rule `cycles`"),
        ('ops = ["gone.pbtxt"]', "gone.pbtxt: cannot read"),
        ("strict = yes", "line 1"),
        ("strict = true".encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_settings_are_named_once(run, write, settings, words):
    write("pbtxt.toml", settings)
    result = run("check", write("a.pbtxt", X), write("b.pbtxt", X))
    assert (result.returncode, result.err.count(words)) == (2, 1)


def test_convert_goes_every_way(run, tmp_path):
    steps = [EXAMPLES / "graph.pbtxt", "a.pb", "b.json", "c.txtpb", "d.json", "e.binpb", "f.pb", "g.pbtxt"]
    assert [run("convert", *pair).returncode for pair in zip(steps, steps[1:], strict=False)] == [0] * 7  # noqa: RUF007
    assert (tmp_path / "a.pb").read_bytes() == (tmp_path / "f.pb").read_bytes()
    assert (tmp_path / "g.pbtxt").read_text() == pbtxt.dumps(pbtxt.load(steps[0])) == run("convert", "b.json").out
    assert "# Callers fetch this.\n" in run("convert", steps[0]).out


@pytest.mark.parametrize(
    ("data", "arguments", "status", "words"),
    [
        (b"\n\x0c\n\x01x\x12\x04NoOp\xc0\x3e\x07", ["out.pbtxt"], 1, "node[0] holds field number 1000"),
        (b"\n\x0c\n\x01x\x12\x04NoOp\xc0\x3e\x07", ["out.json"], 1, "field number 1000"),
        (b"\n\t\n\x01x\x12\x04NoOp\n\x20\n", ["out.pbtxt"], 1, "at byte 11 is cut off"),
        (b"f: -nan", ["out.json", "--type", "AttrValue"], 1, "JSON cannot carry `f: -nan`"),
        (b'text: "\\377"', ["out.json", "--schema", PROTOS / "kitchen.proto"], 1, "JSON cannot carry"),
        (b'{"node": [{"name": "x", "op": "NoOp"},]}', ["out.pb"], 1, "in:1:"),
        (b'{"node": [{"name": "x", "op": "A", "op": "B"}]}', ["out.pb"], 1, "key `op` twice"),
        (b'node { name: "x" op: NoOp }', ["out.pb"], 1, "in:1:22"),
        (b"item { id: 1 }", ["out.pb"], 2, "--type"),
        (X.encode(), ["out.what"], 2, "--to"),
        (X.encode(), ["nowhere/out.pb"], 2, "cannot write"),
    ],
)
def test_convert_refuses_by_name_and_writes_nothing(run, write, data, arguments, status, words):
    result = run("convert", write("in", data).name, *arguments)
    assert (result.returncode, words in result.err) == (status, True)
    assert sorted(os.listdir()) == [".git", "in"]


def test_default_attrs_are_stripped_and_added(run, write):
    write(
        "g.pbtxt",
        X + "# kept\n" + node("y", "MatMul", "x", "x", T=FLOAT, transpose_a="b: true", transpose_b="b: false"),
    )
    stripped, added = (run("convert", "g.pbtxt", f"--{verb}-default-attrs").out for verb in ("strip", "add"))
    assert sorted(pbtxt.loads(stripped).node[1].attr) == ["T", "transpose_a"]
    assert sorted(pbtxt.loads(added).node[1].attr) == ["T", "grad_a", "grad_b", "transpose_a", "transpose_b"]
    assert "# kept" in stripped


def test_ops_are_listed_and_shown(run):
    assert len(run("ops", "list").out.splitlines()) == 1909
    assert run("ops", "list", EXAMPLES / "graph.pbtxt").out.startswith("2 Const\n1 BiasAdd\n")
    assert run("ops", "show", "Blend", "--ops", EXAMPLES / "ops.pbtxt").out == (
        "Blend(layers: N * float) -> blended: float\n  N: int >= 2\n\nAverages several images.\n"
    )
    assert "did you mean `Conv2D`?" in run("ops", "show", "conv2d").err


def test_ops_export_asks_the_given_python(run, write, tmp_path):
    data = pbtxt.loads(example("ops.pbtxt")).SerializeToString()
    write("site/tensorflow/__init__.py", "loaded = []\nload_op_library = loaded.append")
    session = (
        f"import tensorflow\nTF_GetBuffer = bytes\ndef TF_GetAllOpList(): return {data!r} * len(tensorflow.loaded)"
    )
    write("site/tensorflow/python/client/pywrap_tf_session.py", session)
    result = run("ops", "export", "--library", "warp.so", env={**os.environ, "PYTHONPATH": str(tmp_path / "site")})
    assert [each.name for each in pbtxt.loads(result.out).op] == ["Blend", "Warp"]
    assert "cannot run" in run("ops", "export", "--python", "nowhere/python").err
    assert "name a Python that has it with `--python`" in run("ops", "export").err


def test_ops_export_can_write_only_what_a_library_adds_even_on_tensorflow_1(run, write, tmp_path):
    stock, added = (pbtxt.loads(f'op {{ name: "{name}" }}').SerializeToString() for name in ("Stock", "Added"))
    write("site/tensorflow/__init__.py", "loaded = []\nload_op_library = loaded.append")
    ops = f"{stock!r} + {added!r} * len(tensorflow.loaded)"
    write(
        "site/tensorflow/python/pywrap_tensorflow.py",
        f"import tensorflow\nTF_GetBuffer = bytes\nTF_GetAllOpList = lambda: {ops}",
    )
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    exported = [
        run("ops", "export", "--library", "a.so", *each, env=environment).out for each in ([], ["--only-added"])
    ]
    assert [[each.name for each in pbtxt.loads(text).op] for text in exported] == [["Added", "Stock"], ["Added"]]
    assert run("ops", "export", "--only-added").returncode == 2


def test_rules_are_listed_and_explained(run):
    assert "\nmissing-attr " in run("rule").out
    assert "Bad:" in run("rule", "cycle").out
    assert run("rule", "cycles").returncode == 2


def test_weights_imply_opencv_as_flag_setting_and_keyword(run, write):
    weights = write("frozen.pb", pbtxt.loads(node("w", "Const")).SerializeToString())
    graph = write("g.pbtxt", X + node("conv", "Conv2D", "x", "w") + node("flat", "Flatten", "conv"))
    assert (run("check", "--weights", weights).returncode, pbtxt.check(graph.read_text(), weights=weights)) == (0, [])
    for settings in ('weights = "frozen.pb"', '[[override]]\nfiles = "g.*"\nweights = "frozen.pb"'):
        write("pbtxt.toml", settings)
        assert (run("check").returncode, run("check", "--dialect", "tensorflow").returncode) == (0, 1)


def test_fix_passes_on_standard_input_that_it_must_not_or_cannot_change(run, write):
    write("pbtxt.toml", 'exclude = ["vendor/"]')
    text, flags = X + node("y", "Neg", "x"), ["check", "--fix", "--stdin-filename", "vendor/g.pbtxt", "-"]
    excluded = run(*flags, "--force-exclude", stdin=text)
    assert (excluded.returncode, excluded.out, run(*flags, stdin=text).out != text) == (0, text, True)
    binary = pbtxt.loads(X).SerializeToString()
    assert run("check", "--fix", "-", stdin=binary).stdout == binary


GENERATED = """
def neg(x: Annotated[Any, T], name=None) -> Annotated[Any, T]:
  r\"""Flips the "sign".

  Of each element.

  Args:
    x: A `Tensor`.
      What to flip.

  Returns:
    A `Tensor`.
  \"""
  raise SystemExit
%s
"""


@pytest.mark.parametrize("export", ['Neg = tf_export("raw_ops.Neg")(_ops.to_raw_op(neg))', "Neg.__doc__ = neg.__doc__"])
def test_ops_show_gives_the_prose_of_api_defs_or_else_of_an_installed_tensorflow(run, write, tmp_path, export):
    write("env/lib/python3.7/site-packages/tensorflow/python/ops/gen_math_ops.py", GENERATED % export)
    environment = {**os.environ, "VIRTUAL_ENV": str(tmp_path / "env")}
    assert run("ops", "show", "Neg", env=environment).out.endswith('\n\nFlips the "sign".\n\nOf each element.\n')
    write("pbtxt.toml", 'api-defs = "neg.pbtxt"')
    write("neg.pbtxt", 'op { graph_op_name: "Neg" summary: "Mine." }')
    assert run("ops", "show", "Neg", env=environment).out.endswith("\n\nMine.\n")
    assert "\n  since 2.2\n" in run("ops", "show", "Xlog1py").out
    assert "since TensorFlow 2.2" in run("ops", "show", "Xlog1py", "--target", "2.1").err


def test_chores_are_done_while_git_lists_and_change_no_listing(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "a.pbtxt").write_text("a: 1\n")
    assert list(warm_up(is_check=True))
    # They never end by themselves.
    assert git.list_files(str(tmp_path), itertools.count()) == (["a.pbtxt"], [])
