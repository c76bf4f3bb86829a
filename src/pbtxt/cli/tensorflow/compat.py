"""`pbtxt compat`."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import cast

from pbtxt.cli import console, render
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import read_input, real_path, shown_path
from pbtxt.cli.reporting import Result, report
from pbtxt.cli.tensorflow.history import History, Pair, possible_successors
from pbtxt.diagnostics import CannotRun, Error
from pbtxt.files import naming, read_bytes
from pbtxt.kinds import all_settings
from pbtxt.kinds.tensorflow.bundled import BUNDLE, short_name
from pbtxt.kinds.tensorflow.check_op_lists import compare_op_lists
from pbtxt.kinds.tensorflow.protos import OpDef, OpList
from pbtxt.kinds.tensorflow.settings import TARGET
from pbtxt.lint.comments import Directives
from pbtxt.lint.placing import Placer
from pbtxt.message.bridge import read_as
from pbtxt.message.salvage import sound_values
from pbtxt.message.source import Source, content_in, open_source
from pbtxt.settings import IGNORE, TYPE, Settings
from pbtxt.syntax.mistakes import SYNTAX
from pbtxt.workspace import Workspace
lazy from pbtxt.kinds.tensorflow.releases import releases

EXAMPLE = "pbtxt compat --against HEAD ops.pbtxt"
_DAMAGED = "ops that had errors at {} were not compared; give a revision without them"


def configure(parser: CommandLine) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="OLD (a file, a folder or a release) and NEW; with --against, files or folders",
    )
    parser.add_argument("--against", metavar="REV", help="take each old version from where HEAD forked from REV")
    parser.flag("--deleted", "with --against: also every op list that was deleted; with no PATH, only those")
    parser.flag("--force-exclude", "apply the `exclude` setting even to files given by name")
    parser.report_flags()
    parser.setting_flags("compat", all_settings())


def run(arguments: Arguments) -> int:
    if arguments.against is not None:
        history = History(arguments)
        results = (result for pair in history.pairs() for result in _against_git(pair, history, arguments))
        if_none = f"There was no op list with a version at {arguments.against} to compare."
        return report(results, arguments.output_format, sys.stdout, history.found.remark, if_none)
    if len(arguments.paths) != 2 or arguments.paths == ["-", "-"]:
        raise CannotRun("give OLD and NEW, or `--against REV` and paths")
    old, new = arguments.paths
    before = _old_side(old, arguments)
    with naming(shown_path(new, arguments)):
        source = open_source(read_input(new), real_path(new, arguments))
    return report(
        [_compare(before, source, shown_path(new, arguments), arguments)], arguments.output_format, sys.stdout
    )


def _old_side(name: str, arguments: Arguments) -> Sequence[OpDef]:
    """An op list, a folder of them such as `ops_history_v2`, or a bundled release."""
    if not os.path.lexists(name) and re.fullmatch(r"[0-9]+(\.[0-9]+)+", name):
        try:
            release = releases()[str(TARGET.read(name, str))]
        except ValueError as error:
            raise CannotRun(f"{name}: it is no file, and {str(error).replace('`target`', 'a release')}") from None
        # Generated op lists leave out the internal ops.
        return [OpDef.FromString(op) for each, op in release.ops.items() if each[0] != "_"]
    if not (paths := [name] if name == "-" else arguments.workspace.inside(name)):
        raise CannotRun(f"{name}: there is no `.pbtxt` file in this folder")
    ops: list[OpDef] = []
    for path in paths:
        with naming(shown_path(path, arguments)):
            ops += _ops(open_source(read_input(path), real_path(path, arguments)))
    return ops


def _ops(source: Source) -> Sequence[OpDef]:
    return cast("OpList", read_as(source, BUNDLE.descriptor("OpList"), [BUNDLE])).op


def _compare(old: Sequence[OpDef], new: Source, name: str, arguments: Arguments) -> Result:
    ignored = arguments.workspace.settings_for(new.path)[IGNORE]
    try:
        placer = Placer(new, BUNDLE.descriptor("OpList"), [])
        found = list(filter(None, map(placer.diagnostic, compare_op_lists(old, _ops(new)))))
        directives = new.tree and Directives(new.tree, arguments.workspace.vocabulary)
        found = [each for each in found if each.rule not in ignored and not (directives and directives.ignores(each))]
    except Error as error:
        found = error.diagnostics or [SYNTAX.at(str(error))]
    found.sort(key=lambda each: each.start)
    return Result(render.prepare(name, new.text, found, [False] * len(found)))


def _against_git(pair: Pair, history: History, arguments: Arguments) -> Iterator[Result]:
    try:
        settings = arguments.workspace.settings_for(pair.new or pair.old_path)
        with naming(pair.new or pair.old_path):
            new = None if pair.new is None else open_source(pair.read_new(), pair.new)
            is_op_list = new is not None and _is_op_list(new, settings, arguments.workspace)
            if not is_op_list and pair.old not in pair.revision.changed:
                return
            old, unread = _old_ops(pair, settings, arguments.workspace, is_op_list)
        if new is not None and (old or is_op_list):
            yield _compare(old, new, pair.new or "", arguments)._replace(unread=unread)
        elif old:
            yield from (each._replace(unread=unread) for each in _follow_ops(old, pair, history, arguments))
    except Error as error:
        if pair.is_wanted and (isinstance(error, CannotRun) or pair.old in pair.revision.changed):
            yield Result(failure=console.error_text(error))


def _is_op_list(source: Source, settings: Settings, workspace: Workspace) -> bool:
    """No schema from the settings is needed to tell, so one that is broken does not matter here."""
    if settings[TYPE]:
        return settings[TYPE].removeprefix(".").removeprefix("tensorflow.") == "OpList"
    descriptor = workspace.choose_for(content_in(source), Settings(), searches=False).descriptor
    return descriptor is not None and short_name(descriptor) == "OpList"


def _old_ops(
    pair: Pair, settings: Settings, workspace: Workspace, is_op_list_now: bool
) -> tuple[Sequence[OpDef], list[str]]:
    """The ops of the old version, if it was an op list, and what of it could not be read."""
    revision = pair.revision.name
    source = open_source(pair.revision.read(pair.old), pair.old_path)
    tree = source.tree
    if not _is_op_list(source, settings, workspace):
        is_unreadable = tree is None or bool(tree.errors)
        is_pointer = tree is not None and tree.text.startswith("version https://git-lfs")
        if is_pointer or (is_unreadable and (is_op_list_now or pair.revision.has_filter(pair.old))):
            reason = tree.errors[0].message if tree else "it is binary of no known type"
            raise CannotRun(f"cannot compare, since at {revision} {reason}. If it needs a git filter, set that up")
        return [], []
    try:
        return _ops(source), []
    except Error as error:
        if tree is None:
            raise CannotRun(f"cannot compare, since at {revision} it is damaged: {error}") from None
        # Refusing outright would block the very commit that mends the file.
        return sound_values(tree, BUNDLE.descriptor("OpList"), "op"), [_DAMAGED.format(revision)]


def _follow_ops(old: Sequence[OpDef], pair: Pair, history: History, arguments: Arguments) -> Iterator[Result]:
    """The ops of a file that is gone are compared wherever they went. The rest were removed."""
    left, is_wanted = list(old), pair.is_wanted
    for successor in possible_successors(pair):
        path = successor.old_path
        source, names = _ops_in(path, arguments.workspace)
        if source and successor.old in pair.revision.files:
            # An op that was there before did not move there.
            names = names - {
                op.name for op in _old_ops(successor, Settings(), arguments.workspace, is_op_list_now=True)[0]
            }
        if source and (arrived := [op for op in left if op.name in names]):
            left = [op for op in left if op.name not in names]
            if pair.is_wanted or history.is_found(path):
                is_wanted = True
                yield _compare(arrived, source, path, arguments)
    if left and is_wanted:
        yield _compare(left, Source("binpb", pair.old_path), pair.old_path, arguments)


@cache
def _ops_in(path: str, workspace: Workspace) -> tuple[Source | None, set[str]]:
    """A file that is a sound op list, and the names in it."""
    try:
        source = open_source(read_bytes(path), path)
        if _is_op_list(source, Settings(), workspace):
            return source, {op.name for op in _ops(source)}
    except Error:
        pass
    return None, set()
