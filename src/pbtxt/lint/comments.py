"""The `# pbtxt:` comments: settings in a file's header, and rules turned off at one place."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator

from pbtxt.diagnostics import Diagnostic, shorten
from pbtxt.kinds.tensorflow.context import DIALECTS, Context
from pbtxt.slips import nearest
from pbtxt.syntax.tree import Block, Tree
from pbtxt.syntax.view import SyntaxNode

_DIRECTIVE = r"#[ \t]*pbtxt:[ \t]*([^\r\n#]*)"


class Directives:
    def __init__(self, tree: Tree) -> None:
        self.faults: list[Diagnostic] = []
        self._settings: dict[str, object] = {}
        # For each rule: where the stretches that ignore it start, and how far any so far reaches.
        self._starts: dict[str, list[int]] = {}
        self._reaches: dict[str, list[int]] = {}
        stretches = []
        root = SyntaxNode(tree.root)
        known: dict[int, SyntaxNode] = {}
        for match in re.finditer(_DIRECTIVE, tree.text) if "#" in tree.text else ():
            if (span := _scope(root, match.start(), known)) is not None:
                stretches += [(name, *(span if local else (0, root.end))) for name, local in self._read(match)]
        for name, start, end in sorted(stretches):
            reaches = self._reaches.setdefault(name, [])
            self._starts.setdefault(name, []).append(start)
            reaches.append(max(end, reaches[-1] if reaches else 0))

    def _read(self, match: re.Match[str]) -> Iterator[tuple[str, bool]]:
        body = match[1].strip()
        if ignoring := re.match(r"ignore(-file)?\[([^\]]*)\]", body):
            from pbtxt.kinds import all_rules

            for name in map(str.strip, ignoring[2].split(",")):
                if name in all_rules():
                    yield name, not ignoring[1]
                else:
                    near = nearest(name, all_rules())
                    self._complain(match, f"unknown rule `{shorten(name)}`", near and f"did you mean `{near}`?")
        elif (dialect := re.fullmatch(r"""dialect[ \t:=]+["']?(\w+)["']?""", body)) and dialect[1] in DIALECTS:
            self._settings["dialect"] = dialect[1]
        elif body == "history":
            self._settings["history"] = True
        else:
            hint = "there are `ignore[rule]`, `ignore-file[rule]`, `dialect=opencv` and `history`"
            self._complain(match, f"unknown pbtxt directive `{shorten(body)}`", hint)

    def _complain(self, match: re.Match[str], message: str, hint: str | None) -> None:
        self.faults.append(Diagnostic("directive", message, *match.span(), "warning", hint or ""))

    def applied_to(self, context: Context) -> Context:
        settings = {key: value for key, value in self._settings.items() if key not in context.fixed}
        return context._replace(**settings)  # type: ignore[arg-type]

    def ignores(self, diagnostic: Diagnostic) -> bool:
        count = bisect_right(self._starts.get(diagnostic.rule, []), diagnostic.start)
        return count > 0 and diagnostic.start < self._reaches[diagnostic.rule][count - 1]


def _scope(node: SyntaxNode, offset: int, known: dict[int, SyntaxNode]) -> tuple[int, int] | None:
    """The field that a comment is above or beside. None if the text is inside a string, and so no comment."""
    while child := node.child_at(offset):
        if not child.value_start <= offset < child.value_end:
            return child.start, child.end
        if not isinstance(child.field, Block):
            rest = child.field.value[offset - child.value_start :]
            return (child.start, child.end) if "\n" in rest and child.field.value[0] != "<" else None
        if (seen := known.get(id(child.item))) is None or seen.start != child.start:
            seen = known[id(child.item)] = child
        node = seen
    return (node.start, node.end) if node.parent else (offset, offset)
