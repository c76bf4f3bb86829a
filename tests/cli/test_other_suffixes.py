import json

import pytest

PIPELINE = "model { ssd { num_clases: 3 } }\n"
OTHERS = {
    "nuget.config": '<?xml version="1.0"?>\n<configuration/>\n',
    "kernel.config": "# comment\nCONFIG_USB=y\n",
    "yaml.config": 'platform: "linux"\nbackend: "s3"\n',
    "nginx.config": "server {\n  listen 80;\n}\n",
    "pipeline.config": "[pipeline]\nmodel = ssd\n",
    "empty_pipeline.config": "",
}


def faulty(result):
    return [each["path"] for each in json.loads(result.out)]


@pytest.mark.parametrize("as_a_hook", [False, True])
def test_a_config_is_checked_only_if_it_is_ours(run, write, as_a_hook):
    files = {**OTHERS, "ssd_v2.config": PIPELINE, "wait.config": "# proto-message: google.protobuf.Duration\nsecond: 1"}
    for name, content in files.items():
        write(name, content)
    result = run("check", "--output-format", "json", *(["--force-exclude", *files] if as_a_hook else []))
    assert (faulty(result), "Checked 2 files" in result.err) == (["ssd_v2.config", "wait.config"], True)
    assert run("fmt", "--check").returncode == 0
    assert run("check", "nuget.config").returncode == 1


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('include = [".cfg", "METADATA.pb"]', ["a.cfg", "font/METADATA.pb", "font/b.cfg"]),
        ('include = ["font/*.cfg"]', ["font/b.cfg"]),
        ('include = [".cfg"]\nexclude = ["font/"]', ["a.cfg"]),
        ('[[override]]\nfiles = ["font/*.cfg", "*.txtpb"]', ["font/b.cfg"]),
        ('[[override]]\nfiles = ["font/", "font", "font/**", "*"]', []),
    ],
)
@pytest.mark.parametrize("folder", ["", "inner/"])
def test_settings_add_other_suffixes(run, write, settings, expected, folder):
    write(f"{folder}pbtxt.toml", settings)
    for name in ("a.cfg", "font/b.cfg", "font/METADATA.pb", "font/notes.md"):
        write(folder + name, "a {")
    assert faulty(run("check", "--output-format", "json")) == [folder + each for each in expected]
    assert (f"{len(expected)} file" in run("fmt", "--check").err) == bool(expected)


def test_fmt_leaves_an_included_binary_file_to_check(run, write):
    write("pbtxt.toml", '[[override]]\nfiles = ["*.pb"]\ntype = "google.protobuf.Duration"')
    write("a.pb", b"\x08\x01")
    assert run("fmt").returncode == 0
    assert "Checked 1 file" in run("check").out
