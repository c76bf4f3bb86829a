import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("properties")


@pytest.fixture(scope="session")
def shared():
    """The folder of real files and recorded verdicts, which is not part of the project."""
    if "PBTXT_SHARED" not in os.environ:
        pytest.skip("PBTXT_SHARED is not set")
    return Path(os.environ["PBTXT_SHARED"])


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PBTXT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the real command in an empty repository, which is also the current folder."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)

    def run_pbtxt(*arguments, stdin=b"", **options):
        command = [sys.executable, "-m", "pbtxt", *map(str, arguments)]
        data = stdin.encode() if isinstance(stdin, str) else stdin
        result = subprocess.run(command, input=data, capture_output=True, check=False, **options)
        result.out, result.err = (each.decode(errors="replace") for each in (result.stdout, result.stderr))
        assert "Traceback" not in result.err
        return result

    return run_pbtxt


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
