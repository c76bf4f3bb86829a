"""Ways to take many fields at once. Each gives just what the grammar's tables would, as property tests make sure.

Most code needs only `tree.Shorthand`, and the binder and the views tell the two shorthands apart. Only `parse` imports
`shortcuts` and `templates`, and only when they are worth compiling their patterns.
"""

from pbtxt.syntax.fast.shorthands import HOLE, Run, Variant, pattern_of

__all__ = ["HOLE", "Run", "Variant", "pattern_of"]
