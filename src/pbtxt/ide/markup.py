"""Markdown in which users' text stays text."""

import re

from pbtxt.text import printable

_LONGEST_PROSE = 3000


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *[len(run) + 1 for run in re.findall("`+", text)]])


def code(text: str) -> str:
    text = printable(text).replace("\n", "\\n")
    fence, pad = _fence(text, 1), " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def block(text: str) -> str:
    return f"{_fence(text, 3)}\n{printable(text)}\n{_fence(text, 3)}"


def prose(text: str) -> str:
    """Short code spans stay as they are. Nothing else can become a link, an image, a heading or HTML."""
    pieces = re.split(r"(`[\w .,:=+*#/()\[\]'\"-]+`(?!`))", printable(text.strip()[:_LONGEST_PROSE]).replace("\r", ""))
    pieces[::2] = [re.sub(r"[\\`*_\[\]<>#|~!&]", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "".join(pieces)


def plain(markdown: str) -> str:
    """Our own Markdown as plain text, for an editor that shows no other."""
    block, span = r"(?m:^)(?P<fence>`{3,})\n(?P<block>.*?)\n(?P=fence)(?m:$)", r"(?P<ticks>`+).+?(?P=ticks)"
    escape, link = r"\\(?P<escaped>[^\w\s]|_)", r"\[(?P<label>[\w ]+)\]\((?P<url>\S+)\)"

    def unmarked(found: re.Match[str]) -> str:
        if found["fence"]:
            return found["block"]
        return found[0] if found["ticks"] else found["escaped"] or f"{found['label']}: {found['url']}"

    return re.sub(f"(?s){block}|{span}|{escape}|{link}", unmarked, markdown)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
