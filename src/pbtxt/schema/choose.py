"""Which message type a file is, and why: the type asked for, else its header, else its content."""

import os
from contextlib import suppress
from functools import partial

from pbtxt.diagnostics import Error
from pbtxt.schema.choice import ASKED_FOR, STILL_SEARCHING, Choice, Content, may_have_headers
from pbtxt.schema.definitions import with_definitions
from pbtxt.schema.marks import bundled_type, is_unmistakable
from pbtxt.schema.places import StillSearching
from pbtxt.schema.search import Search
from pbtxt.schema.sketch import bracketed_names, sketch_of_tree
from pbtxt.syntax.tree import Tree
lazy from pbtxt.schema.deduce import deduce


def content_of(tree: Tree, path: str | None, without: str = "") -> Content:
    """Fields named `without` are left out."""
    bracketed = partial(bracketed_names, tree.root) if "[" in tree.text else tuple
    return Content(path, sketch_of_tree(tree.root, without), tree.text, bracketed, is_foreign=tree.foreign)


def choose(content: Content, search: Search) -> Choice:
    """Raises Error if what flags or settings name is unusable. What is wrong with a header is among the faults."""
    request, schemas = search.request, search.schemas
    if not isinstance(request.type, str):
        return Choice(request.type, ASKED_FOR)
    try:
        return with_definitions(_choose(content, search), content, search)
    except StillSearching:
        # Until the search ends, only what it could hardly change is said.
        with suppress(StillSearching, Error):
            choice = _choose(content, schemas.search(request._replace(searches=False), content.path))
            if choice.descriptor and not choice.is_doubtful and not content.bracketed():
                return choice._replace(faults=())
        return Choice(None, STILL_SEARCHING)


def _choose(content: Content, search: Search) -> Choice:
    """A plain TensorFlow graph is the commonest file, and needs none of the machinery of guessing."""
    is_named = search.request.type or search.request.schemas or may_have_headers(content.text)
    is_plain = not is_named and content.data is None and is_unmistakable(content.sketch, search.bundles)
    if is_plain and (marked := bundled_type(content.sketch, search.bundles, os.path.basename(content.path or ""))):
        return marked.choice(has_fields=True)
    return deduce(content, search)
