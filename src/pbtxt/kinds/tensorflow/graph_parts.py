"""A GraphDef's bytes divided into its nodes, library and versions. After an edit, only what differs is read."""

from array import array
from bisect import bisect_left, bisect_right
from typing import Final

from pbtxt import wire
from pbtxt.kinds.tensorflow.nodes import Node, NodeReader
from pbtxt.text import common_ends

_NODE: Final = 1 << wire.TYPE_BITS | wire.LENGTH
_LIBRARY: Final = 2 << wire.TYPE_BITS | wire.LENGTH
_VERSIONS: Final = 4 << wire.TYPE_BITS | wire.LENGTH


class GraphParts:
    """A node whose bytes are those of an `earlier` one is the same object."""

    def __init__(self, data: bytes, reader: NodeReader, earlier: GraphParts | None) -> None:
        self._data = data
        self.nodes: list[Node] = []
        # Where each node's bytes end, and how many they are.
        self._ends = array("q")
        self._sizes = array("q")
        # Each other field's key, and where its value starts and ends.
        self._others: list[tuple[int, int, int]] = []
        if earlier is None:
            self._read(0, len(data), reader, None)
        else:
            self._read_changed(reader, earlier)
        reader.forget_names()

    def library(self) -> bytes:
        return self._joined(_LIBRARY)

    def versions(self) -> bytes:
        return self._joined(_VERSIONS)

    def _joined(self, wanted: int) -> bytes:
        return b"".join([self._data[start:end] for key, start, end in self._others if key == wanted])

    def _chunk(self, index: int) -> bytes:
        return self._data[self._ends[index] - self._sizes[index] : self._ends[index]]

    def _read_changed(self, reader: NodeReader, earlier: GraphParts) -> None:
        head, tail = common_ends(earlier._data, self._data)
        first = bisect_right(earlier._ends, head)
        begin = earlier._ends[first - 1] if first else 0
        self.nodes, self._ends, self._sizes = earlier.nodes[:first], earlier._ends[:first], earlier._sizes[:first]
        self._others = [each for each in earlier._others if each[2] <= begin]
        # The first old node that ends within the common tail. What follows it may be taken over.
        last = max(bisect_left(earlier._ends, len(earlier._data) - tail), first)
        shift = len(self._data) - len(earlier._data)
        end = earlier._ends[last] + shift if last < len(earlier._ends) else len(self._data)
        old = _OldNodes(earlier, first, min(last + 1, len(earlier._ends)))
        if (reached := self._read(begin, end, reader, old)) == end and last < len(earlier._ends):
            self.nodes += earlier.nodes[last + 1 :]
            self._ends += array("q", [each + shift for each in earlier._ends[last + 1 :].tolist()])
            self._sizes += earlier._sizes[last + 1 :]
            self._others += [(key, a + shift, b + shift) for key, a, b in earlier._others if b + shift > end]
        else:
            self._read(reached, len(self._data), reader, old)

    def _read(self, begin: int, until: int, reader: NodeReader, old: _OldNodes | None) -> int:
        """Stops after the first node that ends at `until` or later. Returns where it stopped."""
        data = self._data
        for key, start, end in wire.records(data, begin):
            if key != _NODE:
                self._others.append((key, start, end))
                continue
            chunk = data[start:end]
            self.nodes.append((old and old.find(chunk)) or reader.read_new(chunk))
            self._ends.append(end)
            self._sizes.append(end - start)
            if end >= until:
                return end
        return len(data)


class _OldNodes:
    """Those that an edit spans, of which most may be unchanged. It holds no copy of their bytes."""

    def __init__(self, parts: GraphParts, first: int, stop: int) -> None:
        self._parts = parts
        self._by_hash = {hash(parts._chunk(index)): index for index in range(first, stop)}

    def find(self, chunk: bytes) -> Node | None:
        index = self._by_hash.get(hash(chunk))
        return self._parts.nodes[index] if index is not None and self._parts._chunk(index) == chunk else None
