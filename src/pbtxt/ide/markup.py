"""Markdown in which users' text stays text."""

from __future__ import annotations

import re

from pbtxt.text import printable

_LONGEST_PROSE = 3000


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *[len(run) + 1 for run in re.findall("`+", text)]])


def code(text: str) -> str:
    text = printable(text).replace("\n", "\\n")
    fence, pad = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{pad}{text}{pad}{fence}"


def block(text: str) -> str:
    return f"{_fence(text, 3)}\n{printable(text)}\n{_fence(text, 3)}"


def prose(text: str) -> str:
    """Short code spans stay as they are. Nothing else can become a link, an image, a heading or HTML."""
    pieces = re.split(r"(`[\w .,:=+*/()\[\]'\"-]+`(?!`))", printable(text.strip()[:_LONGEST_PROSE]).replace("\r", ""))
    pieces[::2] = [re.sub(r"[\\`*_\[\]<>#|~!&]", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "".join(pieces)


def plain(markdown: str) -> str:
    """Our own Markdown as plain text, for an editor that shows no other."""
    block, span = r"(?m:^)(`{3,})\n(.*?)\n\1(?m:$)", r"(`+)(.+?)\3"
    escape, link = r"\\([^\w\s]|_)", r"\[([\w ]+)\]\((\S+)\)"

    def unmarked(found: re.Match[str]) -> str:
        return found[2] if found[1] else found[0] if found[3] else found[5] or f"{found[6]}: {found[7]}"

    return re.sub(f"(?s){block}|{span}|{escape}|{link}", unmarked, markdown)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
