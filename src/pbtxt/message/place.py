"""Places in a message, stated without reference to any text."""

# Field names from the root. A repeated field is followed by an index, and a map field by a key, which selects
# the entry: ("node", 3, "input", 0), ("node", 3, "attr", "T", "value", "type").
Place = tuple[str | int, ...]
