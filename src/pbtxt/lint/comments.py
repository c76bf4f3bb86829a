"""The `# pbtxt:` comments: settings in a file's header, and rules turned off at one place."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from pbtxt.diagnostics import Diagnostic, shorten
from pbtxt.layout.options import DIRECTIVE
from pbtxt.settings import Setting, Switch
from pbtxt.slips import nearest
from pbtxt.syntax.tree import Block, Tree
from pbtxt.syntax.view import SyntaxNode

_PBTXT_COMMENT = r"#[ \t]*pbtxt:[ \t]*([^\r\n#]*)"


class Vocabulary(NamedTuple):
    """What comments can name. Rules are loaded only for a file that names one."""

    rules: Callable[[], Collection[str]]
    settings: Sequence[Setting[Any]]


class Directives:
    def __init__(self, tree: Tree, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.faults: list[Diagnostic] = []
        self.settings: dict[Setting[Any], object] = {}
        # For each rule: where the stretches that ignore it start, and how far any so far reaches.
        self._starts: dict[str, list[int]] = {}
        self._reaches: dict[str, list[int]] = {}
        stretches = []
        root = SyntaxNode(tree.root)
        known: dict[int, SyntaxNode] = {}
        for match in re.finditer(_PBTXT_COMMENT, tree.text) if "#" in tree.text else ():
            if (span := _scope(root, match.start(), known)) is not None:
                stretches += [(name, *(span if local else (0, root.end))) for name, local in self._read(match)]
        for name, start, end in sorted(stretches):
            reaches = self._reaches.setdefault(name, [])
            self._starts.setdefault(name, []).append(start)
            reaches.append(max(end, reaches[-1] if reaches else 0))

    def _read(self, match: re.Match[str]) -> Iterator[tuple[str, bool]]:
        body = match[1].strip()
        if ignoring := re.match(r"ignore(-file)?\[([^\]]*)\]", body):
            rules = self._vocabulary.rules()
            for name in map(str.strip, ignoring[2].split(",")):
                if name in rules:
                    yield name, not ignoring[1]
                else:
                    near = nearest(name, rules)
                    self._complain(match, f"unknown rule `{shorten(name)}`", near and f"did you mean `{near}`?")
        elif not any(self._sets(setting, body) for setting in self._vocabulary.settings):
            *forms, last = ["ignore[rule]", "ignore-file[rule]", *map(_example, self._vocabulary.settings)]
            hint = f"there are `{'`, `'.join(forms)}` and `{last}`"
            self._complain(match, f"unknown pbtxt directive `{shorten(body)}`", hint)

    def _sets(self, setting: Setting[Any], body: str) -> bool:
        """A switch is only named. Any other setting is given one of its choices."""
        given = re.fullmatch(rf"""{re.escape(setting.key)}(?:[ \t:=]+["']?([\w.-]+)["']?)?""", body)
        if given is None or given[1] not in ([None] if isinstance(setting, Switch) else setting.choices):
            return False
        self.settings[setting] = given[1] or True
        return True

    def _complain(self, match: re.Match[str], message: str, hint: str | None) -> None:
        self.faults.append(DIRECTIVE.at(message, *match.span(), hint or "")._replace(severity="warning"))

    def ignores(self, diagnostic: Diagnostic) -> bool:
        count = bisect_right(self._starts.get(diagnostic.rule, []), diagnostic.start)
        return count > 0 and diagnostic.start < self._reaches[diagnostic.rule][count - 1]


def _example(setting: Setting[Any]) -> str:
    return f"{setting.key}={setting.choices[-1]}" if setting.choices else setting.key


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
