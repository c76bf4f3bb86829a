"""`pbtxt compat`."""

from __future__ import annotations

import os
import subprocess
import sys
from argparse import Namespace
from functools import cache, partial

from pbtxt.check.comments import Directives
from pbtxt.check.op_lists import compare_op_lists
from pbtxt.check.placing import Placer
from pbtxt.cli import console, render
from pbtxt.cli.batch import each_file
from pbtxt.cli.flags import Parser, settings_of
from pbtxt.cli.inputs import read_input, real_path, shown_path
from pbtxt.cli.reporting import Result, report
from pbtxt.cli.search import find_files
from pbtxt.diagnostics import CannotRun, Diagnostic, Error
from pbtxt.files import naming
from pbtxt.message.source import Source, choose_type, open_source
from pbtxt.project import load_as
from pbtxt.schema.pool import Proto
from pbtxt.text import decode

EXAMPLE = "pbtxt compat --against HEAD ops.pbtxt"
_OP_LIST = "tensorflow.OpList"


def configure(parser: Parser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="OLD and NEW; with --against, files or folders")
    parser.add_argument("--against", metavar="REV", help="take each old version from this git revision")
    parser.flag("--force-exclude", "apply the `exclude` setting even to files given by name")
    parser.report_flags()


def run(arguments: Namespace) -> int:
    if arguments.against is not None:
        found = find_files(arguments)
        results = each_file(partial(_against_git, arguments), found.paths)
        return report(results, arguments.output_format, sys.stdout, found.remark)
    if len(arguments.paths) != 2:
        raise CannotRun("give OLD and NEW, or `--against REV` and paths")
    old, new = arguments.paths
    with naming(shown_path(old, arguments)):
        before = _ops(open_source(read_input(old), real_path(old, arguments)))
    return report([_compare(before, new, arguments)], arguments.output_format, sys.stdout)


def _ops(source: Source) -> Proto:
    return load_as(source, "OpList")


def _compare(old: Proto, path: str, arguments: Namespace) -> Result:
    name = shown_path(path, arguments)
    settings = settings_of(real_path(path, arguments), arguments)
    source = open_source(read_input(path), real_path(path, arguments))
    try:
        placer = Placer(source.tree, old.DESCRIPTOR, [])
        found = list(filter(None, map(placer.diagnostic, compare_op_lists(old.op, _ops(source).op))))
        directives = source.tree and Directives(source.tree)
        found = [
            each for each in found if each.rule not in settings.ignore and not (directives and directives.ignores(each))
        ]
    except Error as error:
        found = error.diagnostics or [Diagnostic("syntax", str(error))]
    found.sort(key=lambda each: each.start)
    return Result(render.prepare(name, source.tree.text if source.tree else None, found, [False] * len(found)))


def _against_git(arguments: Namespace, path: str) -> Result:
    try:
        settings = settings_of(path, arguments)
        if not os.path.isfile(path):
            read_input(path)
        data = _from_git(arguments.against, path)
        if data is None:
            return Result()
        try:
            source = open_source(data, path)
            descriptor = choose_type(source, settings.request).descriptor
            if descriptor is None or descriptor.full_name != _OP_LIST:
                return Result(skipped=True)
            old = _ops(source)
        except Error as error:
            return Result(
                remark=f"{path}: not compared, since it had errors at {arguments.against}: {error}", skipped=True
            )
        return _compare(old, path, arguments)
    except CannotRun as error:
        return Result(failure=console.error_text(error))


def _git(folder: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    # In a hook, these would make git take `folder` for the top of the work tree.
    environment = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        return subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True, check=False)
    except OSError as error:
        raise CannotRun(f"cannot run git: {error.strerror}") from None


@cache
def _tree_of(revision: str, folder: str) -> str | None:
    """None before the first commit, when every file is new."""
    found = _git(folder, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{tree}}")
    if found.returncode == 0:
        return found.stdout.decode().strip()
    if found.returncode == 1 and revision == "HEAD":
        return None
    raise CannotRun(f"cannot find the revision `{revision}`: {decode(found.stderr).strip() or 'git does not know it'}")


def _from_git(revision: str, path: str) -> bytes | None:
    folder, name = os.path.split(os.path.realpath(path))
    tree = _tree_of(revision, folder)
    found = tree and _git(folder, "cat-file", "blob", f"{tree}:./{name}")
    return found.stdout if found and found.returncode == 0 else None
