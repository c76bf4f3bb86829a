"""Loading what settings name, such as op lists and weights. Each result is kept while its files stay the same."""

from __future__ import annotations

import os
import sys
from functools import lru_cache
from typing import TYPE_CHECKING

from pbtxt.diagnostics import CannotRun, Error
from pbtxt.files import naming, read_bytes, stamp
from pbtxt.kinds.tensorflow.context import Context
from pbtxt.lint.engine import LIMIT, Report
from pbtxt.message.source import Format, Source, choose_type, open_source, require_type, text_source
from pbtxt.settings import Settings

if TYPE_CHECKING:
    from pbtxt.kinds.tensorflow.catalogue import Catalogue
    from pbtxt.schema.pool import Proto


def open_file(path: str, settings: Settings, form: Format | None = None) -> Source:
    return open_source(read_bytes(path), path, form, settings.format)


def load_message(source: Source, settings: Settings) -> Proto:
    from pbtxt.message.bridge import read_message

    return read_message(source, require_type(source, settings.request).descriptor)


def load_as(source: Source, type_name: str) -> Proto:
    """Raises Error unless the file is of this one of TensorFlow's types."""
    from pbtxt.kinds.tensorflow.bundled import message_class
    from pbtxt.message.bridge import read_known_fields, read_message

    descriptor = message_class(type_name).DESCRIPTOR
    return (
        read_known_fields(source.data, descriptor)[0] if source.format == "binpb" else read_message(source, descriptor)
    )


# The files that could not be used, each with its stamp, so that a server does not read them again and again.
_unusable: dict[tuple[str, str], tuple[object, CannotRun]] = {}


def load_bundled(path: str, type_name: str) -> Proto:
    """A file that must be of one of TensorFlow's types."""
    key, now = (path, type_name), stamp(path)
    if key not in _unusable or _unusable[key][0] != now:
        try:
            with naming(path):
                return load_as(open_file(path, Settings()), type_name)
        except Error as error:
            problem = f"cannot use as {type_name}: "
            faults = [each._replace(message=problem + each.message) for each in error.diagnostics]
            _unusable[key] = (now, CannotRun(f"{problem}{error}", faults))
    raise _unusable[key][1].with_traceback(None)


def catalogue_for(settings: Settings) -> Catalogue:
    return _catalogue(settings.ops, settings.bundled_ops, tuple(map(stamp, settings.ops)))


@lru_cache(maxsize=16)
def _catalogue(paths: tuple[str, ...], bundled: bool | None, stamps: object) -> Catalogue:
    from pbtxt.kinds.tensorflow.catalogue import BUNDLED, is_whole_registry

    catalogue = BUNDLED
    lists = [load_bundled(path, "OpList") for path in paths]
    for path, op_list in zip(paths, lists, strict=True):
        catalogue = catalogue.adding(op_list.op, path)
    keep = not any(map(is_whole_registry, lists)) if bundled is None else bundled
    return catalogue if keep else catalogue.without_bundled()


def api_defs_for(settings: Settings) -> dict[str, Proto]:
    """The documentation of ops, by name. A folder stands for the `.pbtxt` files in it."""
    return _api_defs(settings.api_defs, tuple(map(stamp, settings.api_defs)))


@lru_cache(maxsize=4)
def _api_defs(paths: tuple[str, ...], stamps: object) -> dict[str, Proto]:
    from glob import escape, glob

    files = [
        file for path in paths for file in (sorted(glob(f"{escape(path)}/*.pbtxt")) if os.path.isdir(path) else [path])
    ]
    found: dict[str, Proto] = {}
    for op in [op for file in files for op in load_bundled(file, "ApiDefs").op]:
        if found.setdefault(op.graph_op_name, op) is not op:
            found[op.graph_op_name].MergeFrom(op)
    return found


@lru_cache(maxsize=4)
def _weights(path: str, stamp: object) -> dict[str, str]:
    return {node.name: node.op for node in load_bundled(path, "GraphDef").node}


def context_for(settings: Settings, path: str | None) -> Context:
    in_history = path is not None and any(
        part.startswith("ops_history") for part in os.path.abspath(path).split(os.sep)[-2:]
    )
    return Context(
        catalogue=catalogue_for(settings) if settings.ops or settings.bundled_ops is False else None,
        dialect=settings.dialect,
        weights=_weights(settings.weights, stamp(settings.weights)) if settings.weights else None,
        history=in_history if settings.history is None else settings.history,
        ignore=frozenset(settings.ignore),
        fixed=settings.fixed,
    )


def check_source(source: Source, settings: Settings, earlier: Report | None = None, limit: int = LIMIT) -> Report:
    """Raises Error if something that the settings name is unusable."""
    return Report(source, choose_type(source, settings.request), context_for(settings, source.path), earlier, limit)


def fix_source(source: Source, settings: Settings) -> tuple[Source, int]:
    """A text with every safe fix applied, and how many there were."""
    from pbtxt.lint.fixing import fixed

    def check(each: Source) -> Report:
        return check_source(each, settings, limit=sys.maxsize)

    report, count = fixed(check(source), lambda text: check(text_source(text, source.path, settings.format)))
    return report.source, count
