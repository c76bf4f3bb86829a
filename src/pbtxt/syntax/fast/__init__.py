"""Ways to take many fields at once. Each gives just what the grammar's tables would, as property tests make sure.

Most code needs only `tree.Shorthand`. The parser uses `Shortcuts`, and the binder and the views tell the two shorthands
apart.
"""

from pbtxt.syntax.fast.shortcuts import Shortcuts
from pbtxt.syntax.fast.shorthands import HOLE, Run, Variant, pattern_of
from pbtxt.syntax.fast.templates import Templates

__all__ = ["HOLE", "Run", "Shortcuts", "Templates", "Variant", "pattern_of"]
