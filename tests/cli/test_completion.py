import shutil
import subprocess

import pytest


@pytest.mark.skipif(not shutil.which("bash"), reason="it needs bash")
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("pbtxt tr", ["transform"]),
        ("pbtxt fmt --canon", ["--canonical"]),
        ("pbtxt check --output-format sa", ["sarif"]),
        ("pbtxt ops sh", ["show"]),
        ("pbtxt check gra", ["graph.pbtxt"]),
        ("pbtxt check --ops gra", ["graph.pbtxt"]),
        ("pbtxt ops list gra", ["graph.pbtxt"]),
    ],
)
def test_bash_completes(run, write, line, offered):
    write("graph.pbtxt", "")
    write("script", run("completion", "bash").out)
    press_tab = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _shtab_pbtxt; echo ${{COMPREPLY[@]}}"
    assert subprocess.check_output(["bash", "-c", f"source ./script; {press_tab}"], text=True).split() == offered
