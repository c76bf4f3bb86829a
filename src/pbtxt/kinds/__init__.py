"""The kinds of file that we know more of than their schema. `kind.py` says what a kind is."""

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

lazy from google.protobuf.descriptor import Descriptor

from pbtxt.diagnostics import CannotRun, Rule
from pbtxt.files import file_inside
from pbtxt.settings import COMMON_SETTINGS, Setting
from pbtxt.slips import did_you_mean
lazy from pbtxt.kinds.catalogue import CATALOGUE
lazy from pbtxt.kinds.kind import Kind
lazy from pbtxt.lint.manual import COMMON_RULES
lazy from pbtxt.schema.bundle import Bundle

# Each is a folder here and the class in its `kind.py`. Where a file fits two equally well, the first wins.
KINDS = [
    ("tensorflow", "TensorFlow"),
    ("triton", "Triton"),
    ("mediapipe", "MediaPipe"),
    ("detection", "Detection"),
    ("caffe", "Caffe"),
]


@cache
def all_kinds() -> list[type[Kind]]:
    return [getattr(import_module(f"pbtxt.kinds.{folder}.kind"), name) for folder, name in KINDS]


@cache
def all_bundles() -> list[Bundle]:
    return [*[kind.bundle for kind in all_kinds()], *CATALOGUE]


def kind_for(descriptor: Descriptor, file_name: str) -> type[Kind] | None:
    """By the type's package, else the file's name, else what the schema imports."""
    by_package, by_import = _kinds_by_schema(descriptor)
    return by_package or _kinds_by_model_file().get(file_name) or by_import


@lru_cache(maxsize=1024)
def _kinds_by_schema(descriptor: Descriptor) -> tuple[type[Kind] | None, type[Kind] | None]:
    if by_package := next((kind for kind in all_kinds() if kind.bundle.has_package_of(descriptor)), None):
        return by_package, None
    return None, next((kind for kind in all_kinds() if kind.bundle.is_imported_by(descriptor)), None)


@cache
def _kinds_by_model_file() -> dict[str, type[Kind]]:
    return {name: kind for kind in all_kinds() for root in kind.bundle.roots for name in root.model_files}


def all_settings() -> list[Setting[Any]]:
    return [*COMMON_SETTINGS, *[setting for kind in all_kinds() for setting in kind.settings]]


def setting_named(key: str) -> Setting[Any] | None:
    """No kind is loaded for a common one."""
    common = next((each for each in COMMON_SETTINGS if each.key == key), None)
    return common or next((each for each in all_settings() if each.key == key), None)


@cache
def all_rules() -> dict[str, Rule]:
    rules = [*COMMON_RULES, *[rule for kind in all_kinds() for rule in kind.rules()]]
    assert len({rule.name for rule in rules}) == len(rules), "two rules have one name"
    return {rule.name: rule for rule in sorted(rules, key=lambda rule: rule.name)}


def require_rules(names: Iterable[str]) -> None:
    for name in names:
        if name not in all_rules():
            raise CannotRun(f"unknown rule `{name}`{did_you_mean(name, all_rules())}")


def model_files() -> list[str]:
    return list(_kinds_by_model_file())


def shared_suffixes() -> tuple[str, ...]:
    """Those of some bundled type's files, and of many that are not protobuf."""
    return tuple([root.shared_suffix for bundle in all_bundles() for root in bundle.roots if root.shared_suffix])


def model_file(path: str) -> str:
    """A model's folder stands for its file. Any other path is itself."""
    return file_inside(path, model_files())
