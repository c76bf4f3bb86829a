"""How a command sets Python up, and the environment as the user set it, for the programs of theirs that we run."""

import os
import sys

BACK_END_VARIABLE = "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"
USERS_ENVIRONMENT = dict(os.environ)


def defer_imports() -> None:
    """Make imports lazy, since start-up is most of a small file's time."""
    sys.set_lazy_imports_filter(_may_defer)
    sys.set_lazy_imports("all")


def _may_defer(importer: str | None, *_: object) -> bool:
    """Generated modules count on the side effects of their imports, and so may other packages."""
    if importer is None or importer.endswith("_pb2"):
        return False
    # Each fork would load its imports again, before it is ready for signals.
    if importer == "pbtxt.cli.forks":
        return False
    package = importer.partition(".")[0]
    return package in ("pbtxt", "google") or package in sys.stdlib_module_names
