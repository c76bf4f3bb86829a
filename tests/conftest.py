import os
import subprocess
import sys
from pathlib import Path

import pytest

from pbtxt.cli.environment import defer_imports
lazy from pbtxt.syntax.parse import parse

pytest.register_assert_rewrite("properties", "reader_properties")


def pytest_addoption(parser):
    parser.addoption("--defer-imports", action="store_true", help="import as the command does")


def pytest_configure(config):
    if config.getoption("--defer-imports"):
        defer_imports()


@pytest.fixture(scope="session")
def shared():
    """The folder of real files and recorded verdicts, which is not part of the project."""
    if "PBTXT_SHARED" not in os.environ:
        pytest.skip("PBTXT_SHARED is not set")
    return Path(os.environ["PBTXT_SHARED"])


@pytest.fixture(autouse=True, scope="session")
def private_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PBTXT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        # The settings of whoever runs the tests must not decide which files git lists.
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(autouse=True, scope="session")
def shortcuts_from_the_start():
    """A process reads its first few lines without them."""
    parse(" " * 10_000)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the real command in an empty folder, where a bare `.git` ends the search for settings."""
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
def git(run):
    """Makes the current folder a real repository, and runs git there."""

    def run_git(*arguments):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
        return subprocess.run(["git", *settings, *arguments], check=True, capture_output=True, text=True).stdout

    run_git("init", "-q", "-b", "main")
    return run_git


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
