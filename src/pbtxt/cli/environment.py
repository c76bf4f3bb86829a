"""How a command runs protobuf, and the environment as the user set it, for the programs of theirs that we run."""

import os
import sys
lazy from importlib import import_module, util

BACK_END_VARIABLE = "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"
USERS_ENVIRONMENT = dict(os.environ)


def defer_pure_python_protobuf() -> None:
    """Protobuf imports its pure Python back end even when it runs the compiled one. That is a tenth of a small check.

    So that module is loaded only if it is used. Not for a program with threads, under which lazy loading is unsafe.
    """
    name = "google.protobuf.internal.python_message"
    if name not in sys.modules and (spec := util.find_spec(name)) and spec.loader:
        spec.loader = util.LazyLoader(spec.loader)
        module = sys.modules[name] = util.module_from_spec(spec)
        spec.loader.exec_module(module)
        package, _, attribute = name.rpartition(".")
        setattr(import_module(package), attribute, module)
