"""The faults that any net can have. Each kind reports them under rules of its own."""

from collections import defaultdict
from collections.abc import Iterator

from pbtxt.diagnostics import shorten
from pbtxt.kinds.wiring.net import Link, Net, Port
from pbtxt.lint.rule import Finding, Findings, Repair
from pbtxt.message.changes import Replace
from pbtxt.slips import nearest
from pbtxt.syntax.literals import quote

# Suggestions are slow to find, and nobody reads more than this many.
_MOST_SUGGESTIONS = 50
_LONGEST_PATH_SHOWN = 12


def called(port: Port) -> str:
    return f"{port.symbol.kind} `{shorten(port.name)}`"


def unproduced(net: Net) -> Iterator[tuple[Link, Finding]]:
    """A link that is optional counts only if its name looks like a slip."""
    missing = [link for link in net.links if link.source is None]
    taken = {link.port.symbol for link in net.links}
    for count, link in enumerate(missing):
        port, part = link.port, net.parts[link.part] if link.part is not None else None
        about = f"`{shorten(part.title)}` takes the" if part else "the output is the"
        finding = Finding(port.place, f"{about} {called(port)}, which nothing produces", absent=port.name)
        # A part that works in place needs the name from elsewhere.
        later = [each for each in net.sources.get(port.symbol, ()) if not each.port.is_optional]
        if later:
            related = ((later[0].port.place, "it is produced here"),)
            yield link, finding._replace(message=f"{about} {called(port)} before it is produced", related=related)
            continue
        own = {each.symbol for each in part.outputs} if part else set()
        others = (
            [each for each in net.sources if each.kind == port.symbol.kind and each not in own]
            if count < _MOST_SUGGESTIONS
            else []
        )
        # What nothing takes is the likeliest to be meant.
        near = nearest(port.name, [each.name for each in others if each not in taken])
        if near := near or nearest(port.name, [each.name for each in others]):
            repair = Repair(f"Change to `{near}`", (Replace(port.place, quote(port.before + near)),))
            yield link, finding._replace(hint=f"did you mean `{near}`?", repair=repair)
        elif not port.is_optional:
            yield link, finding


def produced_twice(net: Net) -> Findings:
    for sources in net.sources.values():
        first, *others = [each.port for each in sources if not each.port.is_optional] or [sources[0].port]
        for port in others:
            related = ((first.place, "it is first produced here"),)
            yield Finding(port.place, f"the {called(port)} is produced twice", related=related)


def cycles(net: Net) -> Iterator[tuple[list[int], Finding]]:
    """Each with its parts, at the input that closes it. No two share a part."""
    consumers: defaultdict[int, list[Link]] = defaultdict(list)
    for link in net.links:
        if link.part is not None and link.source and link.source.part is not None and not link.port.is_back_edge:
            consumers[link.source.part].append(link)
    done: set[int] = set()
    for start in range(len(net.parts)):
        # Depth first, with a stack of our own: each part on the way, the link that led there, and the links left.
        path: list[tuple[int, Link | None, Iterator[Link]]] = (
            [] if start in done else [(start, None, iter(consumers[start]))]
        )
        depths, reported_to = {start: 0}, -1
        while path:
            if (onward := next(path[-1][2], None)) is None:
                done.add(part := path.pop()[0])
                del depths[part]
                reported_to = min(reported_to, len(path) - 1)
            elif onward.part in depths:
                if (depth := depths[onward.part]) > reported_to:
                    reported_to = len(path) - 1
                    links = [each for _, each, _ in path[depth + 1 :] if each]
                    yield [part for part, _, _ in path[depth:]], _cycle(net, [*links, onward])
            elif onward.part is not None and onward.part not in done:
                depths[onward.part] = len(path)
                path.append((onward.part, onward, iter(consumers[onward.part])))


def _cycle(net: Net, links: list[Link]) -> Finding:
    """It points at the input that leads furthest back in the file, which is where a back edge would be."""
    closing = max(range(len(links)), key=lambda at: (links[at - 1].part or 0) - (links[at].part or 0))
    links = links[closing + 1 :] + links[: closing + 1]
    steps = [f"{shorten(link.port.name)} -> {shorten(net.parts[link.part or 0].title)}" for link in links]
    if len(steps) > _LONGEST_PATH_SHOWN:
        steps[_LONGEST_PATH_SHOWN - 1 : -1] = ["..."]
    path = " -> ".join([shorten(net.parts[links[-1].part or 0].title), *steps])
    return Finding(links[-1].port.place, f"the {called(links[-1].port)} closes a cycle: {path}")
