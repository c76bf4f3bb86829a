"""Where a changed model goes, with the files that belong beside it."""

import filecmp
import os
import shutil
from tempfile import TemporaryDirectory

from pbtxt.diagnostics import CannotRun
from pbtxt.kinds import model_file
from pbtxt.kinds.tensorflow.bundled import SAVED_MODEL_NAMES
from pbtxt.message.source import Format, Source, format_of_name

# `fingerprint.pb` is left behind, since it is that of the old graph.
_COMPANIONS = ("variables", "assets", "assets.extra", "keras_metadata.pb")


def destination(path: str, original: Source) -> tuple[str, Format]:
    """The file to write, which for a SavedModel may be inside the path."""
    file = model_file(path)
    if file == path and original.name in SAVED_MODEL_NAMES and (os.path.isdir(path) or not format_of_name(path)):
        file = os.path.join(path, original.name)
    if (form := format_of_name(file)) is None:
        raise CannotRun(f"cannot tell the format from the name `{path}`; end it with .pbtxt, .pb or .json")
    binary, text = SAVED_MODEL_NAMES
    if os.path.basename(file) == text and os.path.exists(os.path.join(os.path.dirname(file), binary)):
        raise CannotRun(f"{file}: TensorFlow would load the {binary} beside it instead; name another folder")
    return file, form


def copy_companions(original: Source, file: str) -> None:
    """Each gets its name only once it is whole. A graph beside another model's variables would load, and be wrong."""
    if original.name not in SAVED_MODEL_NAMES or os.path.basename(file) not in SAVED_MODEL_NAMES:
        return
    source, target = os.path.dirname(original.path or ""), os.path.dirname(file)
    pairs = [(os.path.join(source, name), os.path.join(target, name)) for name in _COMPANIONS]
    try:
        for old, new in pairs:
            if os.path.lexists(new) and not _is_copy(old, new):
                raise CannotRun(f"{new}: it is not that of this model, and is not overwritten; name another folder")
        os.makedirs(target or ".", exist_ok=True)
        with TemporaryDirectory(prefix=".pbtxt-", suffix=".tmp", dir=target or ".") as drafts:
            for old, new in pairs:
                if os.path.exists(old) and not os.path.lexists(new):
                    copy = shutil.copytree if os.path.isdir(old) else shutil.copyfile
                    os.rename(copy(old, os.path.join(drafts, "draft")), new)
    except OSError as error:
        raise CannotRun(f"{target}: cannot write: {error.strerror or error}") from None


def _is_copy(old: str, new: str) -> bool:
    if not os.path.exists(old):
        return os.path.isdir(new) and not os.listdir(new)
    if os.path.samefile(old, new):
        return True
    if not os.path.isdir(old):
        return filecmp.cmp(old, new, shallow=False)
    names = _files_in(old)
    return names == _files_in(new) and filecmp.cmpfiles(old, new, names, shallow=False)[0] == names


def _files_in(top: str) -> list[str]:
    return sorted(
        [os.path.relpath(os.path.join(folder, name), top) for folder, _, files in os.walk(top) for name in files]
    )
