"""What git says of a repository: which files count, and what they were called and held before."""

from __future__ import annotations

import os
import re
import subprocess

from pbtxt.diagnostics import CannotRun
from pbtxt.text import decode

# In a hook these are set for the repository's top, and would mislead git in any other folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX")


class NoRepository(CannotRun):
    """The folder is outside any repository, or there is no git to ask."""


def _git(
    folder: str, *arguments: str, trusted: bool, statuses: tuple[int, ...] = (0,)
) -> subprocess.CompletedProcess[bytes]:
    """Unless `trusted`, git runs no program that the folder's settings name: no monitor, and nothing to fetch with."""
    environment = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
    environment.update(LC_ALL="C", GIT_OPTIONAL_LOCKS="0")
    if not trusted:
        environment.update(GIT_ALLOW_PROTOCOL="", GIT_NO_LAZY_FETCH="1")
    # Windows would else take a git.exe in the current folder first.
    os.environ.setdefault("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")
    command = ["git", "-C", folder, "-c", "core.fsmonitor=", *arguments]
    try:
        result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError as error:
        raise NoRepository(f"cannot run git: {error.strerror}") from None
    if result.returncode not in statuses:
        reason = " ".join(decode(result.stderr).split())
        raise (NoRepository if "not a git repository" in reason else CannotRun)(f"git {arguments[0]}: {reason}")
    return result


def _records(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def list_files(folder: str) -> tuple[list[str], list[str]]:
    """The files below a folder that are tracked or not ignored, and the folders that git could not open.

    Both are relative to the folder. A tracked file may be gone, and a submodule is listed by its own name alone.
    """
    result = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard", trusted=False)
    unreadable = re.findall(r"could not open directory '(.*)/': Permission", os.fsdecode(result.stderr))
    if unreadable:
        prefix = os.fsdecode(_git(folder, "rev-parse", "--show-prefix", trusted=False).stdout).removesuffix("\n")
        unreadable = [f"{each}/".removeprefix(prefix) for each in unreadable]
    return list(dict.fromkeys(_records(result.stdout))), unreadable


def is_ignored(folder: str) -> bool:
    """Whether a folder itself is ignored. The top of a repository never is."""
    parent, name = os.path.split(os.path.realpath(folder))
    if os.path.exists(os.path.join(folder, ".git")):
        return False
    result = _git(parent, "check-ignore", "--quiet", "--no-index", f"./{name}", trusted=False, statuses=(0, 1))
    return result.returncode == 0
