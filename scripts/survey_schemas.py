"""How many files of some folders get a schema with no settings. Usage: survey_schemas.py FOLDER...

In each file that gets one, a field's name is then misspelt at random, in memory. protoc, which must be on PATH, is
asked about each file in which we find an error of syntax or schema.
"""

import os
import random
import re
import string
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from pbtxt import wire
from pbtxt.files import TEXT_SUFFIXES
from pbtxt.lint.manual import COMMON_RULES
from pbtxt.message.source import text_source
from pbtxt.settings import Settings
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import decode
from pbtxt.workspace import Workspace

COLUMNS = ["files", "with a schema", "with errors", "that protoc refuses", "misspelt", "caught", "as an error"]
MOST_NAMES = 3000


def name_spans(root):
    pending, spans = [root], []
    while pending and len(spans) < MOST_NAMES:
        message = pending.pop()
        for child in message.children():
            if not message.is_list and re.fullmatch(r"\w{2,}", child.name):
                spans.append((child.name_start, child.name_end))
            pending += [child] * child.is_block
    return spans


def misspelt(name, rng):
    """With a letter dropped, swapped, replaced or doubled, or with a word added."""
    while True:
        at = rng.randrange(len(name))
        before, letter, after = name[:at], name[at], name[at + 1 :]
        middles = [
            after,
            after[:1] + letter + after[1:],
            rng.choice(string.ascii_lowercase) + after,
            letter * 2 + after,
        ]
        result = rng.choice([*[before + each for each in middles], f"{name}_more"])
        if result != name and re.fullmatch(r"[A-Za-z_]\w*", result):
            return result


def protoc_refuses(path, choice):
    files = choice.schema.files
    with tempfile.NamedTemporaryFile() as descriptors, path.open("rb") as text:
        descriptors.writelines(wire.delimited(b"\n", each.serialized_pb) for each in files.values())
        descriptors.flush()
        command = [
            "protoc",
            f"--descriptor_set_in={descriptors.name}",
            f"--encode={choice.descriptor.full_name}",
            *files,
        ]
        return b"Failed to parse input" in subprocess.run(command, stdin=text, capture_output=True, check=False).stderr


def survey(folder):
    workspace, counts = Workspace(), Counter()
    workspace.opened.append(str(folder))
    common = {rule.name for rule in COMMON_RULES}
    for path in sorted(each for each in folder.rglob("*") if each.name.endswith(TEXT_SUFFIXES) and each.is_file()):
        text = decode(path.read_bytes())
        report = workspace.check(text_source(text, str(path)), Settings())
        counts["files"] += 1
        if report.choice.descriptor is None:
            continue
        counts["with a schema"] += 1
        if any(each.severity == "error" and each.rule in common for each in report.diagnostics):
            counts.update({"with errors": 1, "that protoc refuses": protoc_refuses(path, report.choice)})
        if spans := name_spans(SyntaxNode(report.source.tree.root)):
            rng = random.Random(os.path.relpath(path, folder))
            start, end = rng.choice(spans)
            spoilt = text_source(text[:start] + misspelt(text[start:end], rng) + text[end:], str(path))
            found = [each.severity for each in workspace.check(spoilt, Settings()).diagnostics if each.start == start]
            counts.update({"misspelt": 1, "caught": bool(found), "as an error": "error" in found})
    return counts


if __name__ == "__main__":
    print("| Folder |", " | ".join(COLUMNS), "|\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for name in sys.argv[1:]:
        found = survey(Path(name).resolve())
        print(f"| {Path(name).name} |", " | ".join(f"{int(found[each]):,}" for each in COLUMNS), "|", flush=True)
