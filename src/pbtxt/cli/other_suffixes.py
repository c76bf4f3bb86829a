"""Whether a file that has none of text format's suffixes is ours all the same."""

import os
from contextlib import suppress

from pbtxt.diagnostics import Error
from pbtxt.files import read_bytes
from pbtxt.kinds import all_bundles
lazy from pbtxt.message.source import open_source
lazy from pbtxt.schema.header import all_headers
lazy from pbtxt.schema.marks import bundled_type
lazy from pbtxt.schema.sketch import sketch_of_tree

# A larger file with a shared suffix is not parsed just to find out.
_LARGEST_TRIED = 1_000_000


def is_text(path: str) -> bool:
    """Rather than binary or JSON. One that cannot be read counts, so that it is reported in its turn."""
    with suppress(Error):
        return not path.endswith(".json") and open_source(read_bytes(path), path).format == "txtpb"
    return True


def is_recognised(path: str) -> bool:
    """Whether it has a header, or the marks of a bundled type."""
    with suppress(Error, OSError):
        tree = open_source(read_bytes(path), path).tree if os.path.getsize(path) < _LARGEST_TRIED else None
        if tree and all_headers(tree.text):
            return True
        sketch = sketch_of_tree(tree.root) if tree else {}
        # Other formats have lines like `platform: "linux"` too, but not our messages.
        has_messages = any(seen.inner for seen in sketch.values())
        return has_messages and bundled_type(sketch, all_bundles(), os.path.basename(path)) is not None
    return False
