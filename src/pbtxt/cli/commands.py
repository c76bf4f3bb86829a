"""The list of commands. Each is a module with `configure(parser)`, `run(arguments)` and an EXAMPLE."""

from importlib import import_module
from types import ModuleType

GROUPS = {
    "format and check": {
        "fmt": "format files",
        "check": "report every fault of syntax, of schema, and that the real loader would refuse",
        "compat": "report changes to an op list that break existing graphs",
    },
    "read and change any file": {
        "get": "print a value by its path",
        "set": "change or remove values by their paths, keeping comments",
        "convert": "convert between text, binary and JSON",
        "diff": "compare what two files mean",
    },
    "graphs and models": {
        "info": "summarise a model: inputs, outputs, parameters, ops and the oldest TensorFlow that runs it",
        "draw": "draw a graph as SVG or DOT",
        "transform": "cut, reshape, rename, simplify or lower a graph, keeping comments",
        "ops": "list, show or export ops",
    },
    "help and other programs": {
        "rule": "explain a rule",
        "lsp": "run the language server",
        "completion": "print the script that completes commands and flags in a shell",
        "txtpbfmt": "format, with txtpbfmt's flags and exit status",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}
_FOR_TENSORFLOW = ("compat", "info", "ops", "transform")


def module_of(name: str) -> ModuleType:
    return import_module(f"pbtxt.cli.tensorflow.{name}" if name in _FOR_TENSORFLOW else f"pbtxt.cli.{name}")
