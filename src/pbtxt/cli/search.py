"""Finding the files that paths stand for."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pbtxt.cli.console import flat
from pbtxt.cli.flags import Arguments
from pbtxt.cli.inputs import STDIN
from pbtxt.cli.warm_up import warm_up
from pbtxt.diagnostics import CannotRun, plural
from pbtxt.files import TEXT_SUFFIXES
from pbtxt.kinds import model_file, model_files, shared_suffixes
from pbtxt.listing import files_below
from pbtxt.settings import TYPE
from pbtxt.settings_file import NAMES as SETTINGS_NAMES


class Found(NamedTuple):
    paths: list[str]
    # The links in folders that lead to none of `paths`. They are not followed, since they may lead anywhere.
    links: list[str]
    searched: bool
    # In bytes, of those that were found in a folder.
    sizes: dict[str, int]

    @property
    def remark(self) -> str:
        if self.links:
            count = plural(len(self.links), "link")
            return f"{count} not followed, such as {flat(self.links[0])}: name a link to follow it."
        if self.searched and not self.paths:
            return (
                f"Folders are searched for {', '.join(TEXT_SUFFIXES)}, leaving out submodules and what git "
                "ignores or the settings exclude: name any other file, or add it to the `include` setting."
            )
        return ""


def given_paths(arguments: Arguments) -> list[str]:
    paths: list[str] = arguments.paths or [STDIN if getattr(arguments, "stdin_filename", None) else "."]
    if STDIN in paths and len(paths) > 1:
        raise CannotRun("`-` cannot be given with other paths")
    return paths


def find_files(arguments: Arguments, with_models: bool = False) -> Found:
    """`with_models` adds the files of models, such as `saved_model.pb` and `pipeline.config`, to the text files."""
    found: dict[str, str] = {}
    links, searched, sizes = [], False, {}
    given = given_paths(arguments)
    # One folder cannot list a file twice.
    identity: Callable[[str], str] = os.path.abspath if len(given) > 1 else os.fspath
    for path in given:
        if path == STDIN or not os.path.isdir(path):
            if path == STDIN or not (arguments.force_exclude and _is_passed_over(path, arguments, with_models)):
                found.setdefault(identity(path), path)
            continue
        searched = True
        if with_models and (model := model_file(path)) != path:
            found.setdefault(identity(model), model)
        for file in sorted(_wanted_in(path, arguments, with_models), key=_files_before_folders):
            mode, sizes[file] = _mode_and_size(file)
            if mode is None or is_excluded(file, arguments):
                continue
            if stat.S_ISLNK(mode):
                links.append(file)
            # A folder is among them only if it cannot be read, which is reported in its turn.
            elif stat.S_ISREG(mode) or (stat.S_ISDIR(mode) and not os.access(file, os.R_OK | os.X_OK)):
                found.setdefault(identity(file), file)
    reached = set(map(os.path.realpath, found)) if links else set()
    return Found(
        list(found.values()), [link for link in links if os.path.realpath(link) not in reached], searched, sizes
    )


def _wanted_in(folder: str, arguments: Arguments, with_models: bool) -> set[str]:
    names, shared = (model_files(), shared_suffixes()) if with_models else ([], ())
    endings = (*TEXT_SUFFIXES, *shared, *names, *SETTINGS_NAMES)
    listed = files_below(folder, lambda path: path.endswith(endings), warm_up(with_models))
    wanted = {
        each
        for each in listed
        if each.endswith(TEXT_SUFFIXES) or os.path.basename(each) in names or os.path.isdir(each)
    }
    settings = [os.path.join(folder, "-"), *[each for each in listed - wanted if each.endswith(SETTINGS_NAMES)]]
    # Most settings include nothing, and then the other files need no look.
    may_include = any(_includes_any(each, arguments) for each in settings)
    others = (files_below(folder, lambda _: True) if may_include else listed) - wanted
    if others := {each for each in others if (may_include or each.endswith(shared)) and os.path.isfile(each)}:
        from pbtxt.cli.other_suffixes import is_recognised, is_text

        included = {each for each in others if may_include and _is_included(each, arguments)}
        wanted |= included if with_models else set(filter(is_text, included))
        wanted |= {each for each in others - included if each.endswith(shared) and is_recognised(each)}
    return wanted


def _is_passed_over(path: str, arguments: Arguments, with_models: bool) -> bool:
    """A hook is given every `.config`, and takes only those that a search of the folder would."""
    if with_models and path.endswith(shared_suffixes()) and os.path.isfile(path) and not _is_included(path, arguments):
        from pbtxt.cli.other_suffixes import is_recognised

        if not is_recognised(path) and not _has_a_named_type(path, arguments):
            return True
    return is_excluded(path, arguments)


def _has_a_named_type(path: str, arguments: Arguments) -> bool:
    with suppress(CannotRun):
        return bool(arguments.workspace.settings_for(path)[TYPE])
    return True


def _includes_any(path: str, arguments: Arguments) -> bool:
    with suppress(CannotRun):
        file = arguments.workspace.settings_file(path)
        return file is not None and file.includes_any
    return False


def _is_included(path: str, arguments: Arguments) -> bool:
    with suppress(CannotRun):
        return arguments.workspace.includes(path)
    return False


def is_excluded(path: str | None, arguments: Arguments) -> bool:
    try:
        return arguments.workspace.excludes(path)
    except CannotRun:
        # It is reported when the file's turn comes.
        return False


def _files_before_folders(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition(os.sep)
    return folder.replace(os.sep, "\0"), name


def _mode_and_size(path: str) -> tuple[int | None, int]:
    """The mode is None for a tracked file that is gone."""
    try:
        status = os.lstat(path)
        return status.st_mode, status.st_size
    except FileNotFoundError, NotADirectoryError:
        return None, 0
    except OSError:
        # Reading it will say what is wrong.
        return stat.S_IFREG, 0
