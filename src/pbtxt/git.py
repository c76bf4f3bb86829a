"""What git says of a repository: which files count, and what they were called and held before."""

import os
import re
import subprocess
from collections.abc import Iterable
from subprocess import DEVNULL, PIPE

from pbtxt.diagnostics import CannotRun
from pbtxt.text import decode

# In a hook these are set for the repository's top, and would mislead git in any other folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX")


class NoRepository(CannotRun):
    """The folder is outside any repository, or there is no git to ask."""


def _git(
    folder: str, *arguments: str, trusted: bool, statuses: tuple[int, ...] = (0,), chores: Iterable[object] = ()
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
        git = subprocess.Popen(command, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise NoRepository(f"cannot run git: {error.strerror}") from None
    with git:
        for _ in chores:
            if git.poll() is not None:
                break
        output, errors = git.communicate()
    result = subprocess.CompletedProcess(command, git.returncode, output, errors)
    if result.returncode not in statuses:
        reason = " ".join(decode(result.stderr).split())
        raise (NoRepository if "not a git repository" in reason else CannotRun)(f"git {arguments[0]}: {reason}")
    return result


def _records(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def list_files(folder: str, chores: Iterable[object] = ()) -> tuple[list[str], list[str]]:
    """The files below a folder that are tracked or not ignored, and the folders that git could not open.

    Both are relative to the folder. A tracked file may be gone, and a submodule is listed by its own name alone.
    `chores` is gone through, a step at a time, for as long as git is at work.
    """
    result = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard", trusted=False, chores=chores)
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


class Revision:
    """The commit that a work tree is compared with. The user asked for that, so git's filters and fetches may run.

    Paths are relative to `top`, and written with slashes.
    """

    def __init__(self, top: str, name: str) -> None:
        self.top = top
        self.name = name
        self._tree = self._fork_point()
        # The blob of each regular file, which leaves out links and submodules.
        self.files: dict[str, str] = {}
        # The present name of each file that was moved, as far as git can tell.
        self.moved: dict[str, str] = {}
        self.changed: set[str] = set()
        # Those that are gone from the work tree or from the index.
        self.deleted: set[str] = set()
        if self._tree:
            self._list_files(self._tree)
            self._list_changes(self._tree)

    def _ask(self, *arguments: str, statuses: tuple[int, ...] = (0,)) -> bytes:
        return _git(self.top, *arguments, trusted=True, statuses=statuses).stdout

    def _resolve(self, name: str) -> str:
        return self._ask("rev-parse", "--quiet", "--verify", "--end-of-options", name, statuses=(0, 1)).decode().strip()

    def _fork_point(self) -> str | None:
        """Where HEAD forked from the revision. None before the first commit, when every file is new."""
        named, head = self._resolve(self.name), self._resolve("HEAD")
        if not named:
            if self.name == "HEAD" and self._ask("symbolic-ref", "HEAD"):
                return None
            raise CannotRun(f"cannot find the revision `{self.name}`: git does not know it; fetch it first")
        if not head or self._ask("cat-file", "-t", named).strip() == b"tree":
            return named
        if fork := self._ask("merge-base", named, head, statuses=(0, 1)).decode().strip():
            return fork
        raise CannotRun(
            f"HEAD and `{self.name}` have no commit in common here. In a shallow clone, run `git fetch --unshallow`; "
            f"to compare with that very revision, give `{self.name}^{{tree}}`"
        )

    def _list_files(self, tree: str) -> None:
        for record in _records(self._ask("ls-tree", "-r", "-z", tree)):
            about, _, path = record.partition("\t")
            mode, _, blob = about.split()
            if mode.startswith("100"):
                self.files[path] = blob

    def _list_changes(self, tree: str) -> None:
        flags = ("-z", "--name-status", "--find-renames", "--ignore-submodules")
        records = iter(_records(self._ask("diff-index", *flags, tree, "--")))
        for status in records:
            path = next(records)
            self.changed.add(path)
            if status.startswith("R"):
                self.moved[path] = next(records)
            elif status in ("D", "T"):
                self.deleted.add(path)

    def read(self, path: str) -> bytes:
        """As a checkout would write it, which for Git LFS is the file and not its pointer."""
        return self._filtered(path, self.files[path])

    def read_staged(self, path: str) -> bytes:
        """For a file that a sparse checkout leaves out."""
        return self._filtered(path, f":0:{path}")

    def _filtered(self, path: str, blob: str) -> bytes:
        result = _git(self.top, "cat-file", "--filters", f"--path={path}", blob, trusted=True)
        # Unless a filter is marked as required, git goes on with what it could not filter.
        if b"external filter" in result.stderr:
            raise CannotRun(f"git cat-file: {' '.join(decode(result.stderr).split())}")
        return result.stdout

    def has_filter(self, path: str) -> bool:
        return _records(self._ask("check-attr", "-z", "filter", "--", path))[2] not in ("unspecified", "unset")

    def present_files(self, *, untracked: bool) -> list[str]:
        return _records(self._ask("ls-files", "-z", *(["--others", "--exclude-standard"] if untracked else [])))
