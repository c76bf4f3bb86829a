"""Random changes to random messages, and their texts in many styles."""

import re

from messages import fill, random_value

import pbtxt
from pbtxt.message.changes import Append, Remove, Reorder, Replace
from pbtxt.message.fields import message_info
from pbtxt.message.printer import print_line
from pbtxt.schema.pool import class_of
from pbtxt.syntax.parse import parse
from pbtxt.syntax.tree import Scalar


def restyled(rng, message):
    """With lists, separators, shared lines and comments. Each comment is `# c`."""
    crowding = rng.choice([0, 0.3, 1])

    def gap(indent):
        if rng.random() < crowding:
            return rng.choice([" ", " ", "  "])
        return rng.choice(["\n", "\n", "\n", " # c\n", "\n\n", f"\n{indent}# c\n", "\n# c\n\n"]) + indent

    def value(field, indent):
        if isinstance(field, Scalar):
            return field.value
        opener, closer = rng.choice(["{}", "{}", "<>"])
        return opener + body(field.fields(), indent + "\t") + rng.choice([gap(indent)] * 3 + [""]) + closer

    def body(fields, indent):
        text = ""
        while fields:
            name = fields[0].name
            same = next((at for at, each in enumerate(fields) if each.name != name), len(fields))
            count = rng.randint(1, same) if rng.random() < 0.5 else 1
            values = [value(each, indent) for each in fields[:count]]
            if same > 1 and (count > 1 or rng.random() < 0.3):
                values = ["[" + ",".join(gap(indent) + each for each in values) + rng.choice(["", gap(indent)]) + "]"]
            touches = text[-1:] in ("", '"', "}", "]", ",") and rng.random() < 0.2
            joint = ": " if isinstance(fields[0], Scalar) else rng.choice([" ", ": "])
            text += ("" if touches else gap(indent)) + name + joint + values[0] + rng.choice(["", "", "", ",", " ;"])
            fields = fields[count:]
        return text

    text = body(parse(pbtxt.dumps(message)).root.fields(), "") + rng.choice(["", "\n", " # c"])
    return rng.choice([text, text, text.replace("\n", "\r\n"), "\ufeff" + text])


def new_field(rng, info, field):
    """One value of a field, as text. None if it happens to be a zero that is not printed."""
    message = class_of(info.descriptor)()
    held = (
        message.Extensions[field.descriptor]
        if field.descriptor.is_extension
        else getattr(message, field.descriptor.name)
    )
    if field.is_map:
        key, value = field.descriptor.message_type.fields
        key = rng.randrange(10**6, 10**9) if key.type != key.TYPE_STRING else f"new{rng.random()}"
        fill(rng, held[key], depth=2) if value.message_type else held.update({key: random_value(rng, value, False)})
    elif field.is_message:
        inner = held.add() if field.repeated else held
        inner.SetInParent()
        fill(rng, inner, depth=2) if field.message.name != "google.protobuf.Any" else None
    elif field.repeated:
        held.append(random_value(rng, field.descriptor, False))
    elif not field.descriptor.is_extension:
        setattr(message, field.descriptor.name, random_value(rng, field.descriptor, False))
    return print_line(message) or None


def value_of(field):
    return re.sub(r"^\S+ ", "", field)


def random_changes(rng, message, place=(), rate=None):
    info = message_info(message.DESCRIPTOR)
    rate = rate or rng.choice([0.1, 0.4, 0.9])
    if info.name == "google.protobuf.Any":
        yield from [Replace((*place, f"[{message.type_url}]", "flow"), "5")] if message.type_url else []
        return
    for descriptor, held in message.ListFields():
        field = info.numbered(descriptor.number)
        at = (*place, field.name)
        if field.repeated and not field.is_map and rng.random() < 0.15:
            yield Reorder(at, tuple(rng.sample(range(len(held)), len(held))))
        elif field.repeated and rng.random() < 0.05:
            yield Remove(at)
        elif field.is_map:
            for key in sorted(held):
                yield from entry_changes(rng, info, field, held[key], (*at, key), rate)
        else:
            for subscript, each in (
                [((index,), each) for index, each in enumerate(held)] if field.repeated else [((), held)]
            ):
                yield from value_changes(rng, info, field, each, at + subscript, rate)
    present = {info.numbered(descriptor.number).slot for descriptor, _ in message.ListFields()}
    for field in rng.sample(info.declared, min(len(info.declared), 6)) * 2:
        is_free = field.repeated or field.slot not in present
        is_plain = not field.is_map or field.message.fields["key"].type_name != "bool"
        if is_free and is_plain and rng.random() < rate / 2 and (new := new_field(rng, info, field)):
            present.add(field.slot)
            yield Append(place, new)
    for descriptor, _ in message.ListFields():
        field = info.numbered(descriptor.number)
        if field.repeated and not field.is_map and rng.random() < rate / 2:
            yield Append(place, new_field(rng, info, field))


def value_changes(rng, info, field, value, place, rate):
    if rng.random() < rate:
        new = new_field(rng, info, field) if rng.random() < 0.3 else None
        yield Replace(place, value_of(new)) if new else Remove(place)
    if field.is_message:
        yield from random_changes(rng, value, place, rate)


def entry_changes(rng, info, field, value, place, rate):
    if rng.random() < rate:
        yield Remove(place)
    elif rng.random() < rate and isinstance(place[-1], str):
        yield Replace((*place, "key"), f'"renamed{rng.random()}"')
    if field.message.fields["value"].is_message:
        yield from random_changes(rng, value, (*place, "value"), rate)
