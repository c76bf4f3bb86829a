"""What ops are for, in words: from api_def files, or from the docstrings of a TensorFlow that is installed."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from textwrap import dedent

from pbtxt.kinds.tensorflow.protos import ApiDef

# TensorFlow generates one Python function for each op into these. They are read as text, and never run.
GENERATED_MODULES = "tensorflow*/python/ops/gen_*.py"
# An op's name and its function's, as TensorFlow 2 and 1 write them.
_EXPORTS = (r'\n(\w+) = tf_export\("raw_ops\.\w+"\)\(_ops\.to_raw_op\((\w+)\)\)', r"\n(\w+)\.__doc__ = (\w+)\.__doc__")


class Prose:
    """`modules` gives the text of each generated module. It is asked only if there are no api_defs."""

    def __init__(self, api_defs: Iterable[ApiDef], modules: Callable[[], Iterable[str]]) -> None:
        self._modules = modules
        self._api_defs: dict[str, ApiDef] = {}
        for op in api_defs:
            if self._api_defs.setdefault(op.graph_op_name, op) is not op:
                self._api_defs[op.graph_op_name].MergeFrom(op)

    def of(self, op: str) -> ApiDef | None:
        if self._api_defs:
            return self._api_defs.get(op)
        return _described(self._docstrings[op]) if op in self._docstrings else None

    @cached_property
    def _docstrings(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for text in self._modules():
            by_function = dict(re.findall(r'\ndef (\w+)\(.*\n  r"""((?:[^"]++|"(?!""))*+)"""', text))
            exports = [pair for pattern in _EXPORTS for pair in re.findall(pattern, text)]
            found |= {op: by_function[function] for op, function in exports if function in by_function}
        return found


def _described(docstring: str) -> ApiDef:
    head, _, arguments = docstring.partition("\n\n  Args:\n")
    summary, _, description = head.partition("\n")
    api_def = ApiDef(summary="" if summary.startswith("TODO") else summary, description=dedent(description).strip())
    # Inputs and attrs are listed alike.
    for name, text in re.findall(r"(?m)^    (\w+): (.*(?:\n      .*)*)", arguments.partition("\n\n  Returns:")[0]):
        api_def.attr.add(name=name, description=" ".join(text.split()))
    return api_def
