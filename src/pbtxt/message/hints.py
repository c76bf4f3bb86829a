"""Hints that come from the schema: where a misplaced field belongs, and which values an enum has."""

from functools import lru_cache

from pbtxt.message.fields import FieldInfo, MessageInfo

# How many messages deep a field's home is looked for, and how many homes are named.
_DEEPEST_HOME, _MOST_HOMES = 4, 3
_WIDEST_LEVEL = 500
_MOST_VALUES = 20


def home_hint(name: str, here: MessageInfo, root: MessageInfo) -> str:
    """For a name that `here` lacks. Homes inside it are likelier than those elsewhere in the file."""
    for start in dict.fromkeys([here, root]):
        if homes := _homes(start).get(name):
            if homes == [""]:
                return "it belongs at the top level"
            return "it belongs in " + " or ".join([f"`{each}`" for each in homes])
    return ""


@lru_cache(maxsize=64)
def _homes(start: MessageInfo) -> dict[str, list[str]]:
    """For each name, the shortest paths to messages that have it. None are given for a name that is everywhere."""
    homes: dict[str, list[str]] = {}
    level, seen = [("", start)], {start}
    for _ in range(_DEEPEST_HOME + 1):
        found: dict[str, list[str]] = {}
        deeper = []
        for path, message in level:
            for field in message.declared:
                found.setdefault(field.name, []).append(path)
                if field.is_message and not field.is_map and field.message not in seen:
                    deeper.append((f"{path}.{field.name}".lstrip("."), field.message))
        homes = found | homes
        level = deeper[:_WIDEST_LEVEL]
        seen.update([message for _, message in deeper])
    return {name: paths for name, paths in homes.items() if len(paths) <= _MOST_HOMES}


def values_hint(field: FieldInfo) -> str:
    names = list(field.enum_numbers)
    more = f" and {len(names) - _MOST_VALUES} more" if len(names) > _MOST_VALUES else ""
    return "the values are " + ", ".join(names[:_MOST_VALUES]) + more
