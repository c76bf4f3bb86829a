"""Formatting a text as its settings ask."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from pbtxt.layout.options import with_directives
from pbtxt.layout.standard import format_standard
from pbtxt.settings import Settings

if TYPE_CHECKING:
    from pbtxt.schema.choose import Choice


def format_text(text: str, path: str | None, settings: Settings, chose: Callable[[Choice], None] | None = None) -> str:
    """`chose` is told the type, if one is needed."""
    if not settings.canonical or with_directives(text, settings.format)[0].disable:
        return format_standard(text, settings.format)
    from pbtxt.message.canonical import format_canonical
    from pbtxt.message.source import require_type, text_source

    source = text_source(text, path, settings.format)
    assert source.tree
    if not source.tree.root.items:
        return format_standard(text)
    choice = require_type(source, settings.request)
    if chose:
        chose(choice)
    return format_canonical(source.tree, choice.descriptor)
