"""What a command will most likely need for a folder of files, done while git lists them."""

from collections.abc import Iterator
from importlib import import_module

lazy from pbtxt.layout.standard import format_standard

# Each is long enough for the shortcuts, and makes the parser compile more of their patterns.
_SAMPLES = ("a {\n  b: 1\n}\n", "# a\na {\n  b: 1  # b\n}\n\n", "a { b: 1 }\n", "a: 1\n")
_SAMPLE_WIDTH = 2**12


def warm_up(is_check: bool) -> Iterator[None]:
    """It pauses after each step, so that the rest can be left."""
    for sample in _SAMPLES:
        format_standard((sample * 12).ljust(_SAMPLE_WIDTH + 1), is_kept=False)
        yield
    for module in ("cli.forks", *(["schema.deduce", "message.binder"] if is_check else [])):
        import_module(f"pbtxt.{module}")
        yield
