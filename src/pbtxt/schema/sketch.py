"""A file's field names, gathered into one small tree from which its type can be told."""

from collections.abc import Iterator
from itertools import islice, repeat
from typing import Final

from pbtxt.syntax.tokens import bare_name
from pbtxt.syntax.tree import Block, Garbled, Item, Scalar, Shorthand, exterior

# The forms of a value. Any other is a word, such as `true` or an enum value, and stands for itself.
MESSAGE, STRING, NUMBER, FRACTION = "{", '"', "0", "0.5"
# A scalar of which no more can be said, and an object of JSON, which may also be a map.
SCALAR, OBJECT = "?", ":"
# A sample is enough: so many fields of a message, so many messages of one name, and so many fields in all.
FIELDS_SAMPLED, MESSAGES_SAMPLED, _SAMPLED_IN_ALL = 100, 12, 500
DEEPEST: Final = 6


class Seen:
    """All the fields that have one name, in all the messages at one path."""

    __slots__ = ("count", "forms", "inner", "repeats")

    def __init__(self) -> None:
        self.count = 0
        self.forms: set[str] = set()
        self.inner: Sketch = {}
        # Whether one message has several.
        self.repeats = False


Sketch = dict[str, Seen]


def sketch_of_tree(root: Block, without: str = "") -> Sketch:
    """Level by level, so that the sample is spent on the outer ones. Fields named `without` are left out."""
    sketch: Sketch = {}
    pending: list[tuple[Item, Sketch, int]] = [(root, sketch, 1)]
    left = _SAMPLED_IN_ALL
    for message, into, depth in pending:
        counts: dict[str, int] = {}
        for name, item in islice(_fields(message), FIELDS_SAMPLED):
            if name == without:
                continue
            seen = into.get(name) or into.setdefault(name, Seen())
            counts[name] = counts.get(name, 0) + 1
            seen.count += 1
            seen.repeats |= counts[name] > 1
            seen.forms.add(form := _form(item))
            if form == MESSAGE and counts[name] <= MESSAGES_SAMPLED and depth < DEEPEST and name[0] != "[":
                pending.append((item, seen.inner, depth + 1))
        if (left := left - sum(counts.values())) <= 0:
            break
    return sketch


def _fields(message: Item) -> Iterator[tuple[str, Item]]:
    """Each value after its field's name. Runs and lists are spelled out, but messages only if they are looked into."""
    block = message.fields()[0] if isinstance(message, Shorthand) else message
    assert isinstance(block, Block)
    for item in block.items:
        field = exterior(item)
        # A name without a colon or a value is still being typed.
        if not field.name or (field.flawed and isinstance(field, Scalar) and ":" not in field.joint):
            continue
        name = bare_name(item.name)
        if isinstance(field, Block) and field.is_list:
            listed = item.fields()[0] if isinstance(item, Shorthand) else item
            assert isinstance(listed, Block)
            for each in listed.items:
                yield from zip(repeat(name), _values(each))
        elif item is field or isinstance(field, Block):
            yield name, item
        else:
            yield from zip(repeat(name), _values(item))


def _values(item: Item) -> Iterator[Item]:
    if isinstance(item, Shorthand) and isinstance(item.template, Scalar):
        return map(item.template.with_value, item.values)
    return iter([item])


def _form(item: Item) -> str:
    if not isinstance(item, Scalar):
        return MESSAGE
    first = item.value[:1]
    if first in ('"', "'", "<"):
        return STRING
    if isinstance(item, Garbled) or "$" in item.value or first in ("%", ""):
        return SCALAR
    if first not in "-.0123456789":
        return item.value
    return FRACTION if "." in item.value else NUMBER


def bracketed_names(root: Block) -> set[str]:
    """The full names of all extensions and of the types of all Anys."""
    names, pending, visited = set(), [root], set()
    for block in pending:
        for field in map(exterior, block.items):
            if field.name[:1] == "[":
                names.add(bare_name(field.name).strip("[]").rpartition("/")[2])
            if isinstance(field, Block) and id(field) not in visited:
                visited.add(id(field))
                pending.append(field)
    return names
