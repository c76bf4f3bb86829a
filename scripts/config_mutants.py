"""Seeded changes to Triton configs and MediaPipe graphs. They know the schema, and nothing of our rules."""

import re

from google.protobuf.descriptor import FieldDescriptor

NUMBERS = [-2, -1, 0, 1, 2, 3, 4, 8, 9, 64]
# What goes by a backend's or a calculator's own code, or by files that a config only names.
LEFT_ALONE = {
    *("options", "node_options", "graph_options", "option_value", "input_stream_handler", "output_stream_handler"),
    *("profiler_config", "runtime_info", "package", "packet_factory", "packet_generator", "status_handler"),
    *("external_input", "parameters", "model_repository_agents", "version_policy", "model_version", "model_namespace"),
    *("runtime", "metric_tags", "cc_model_filenames", "model_operations", "label_filename", "default_model_filename"),
    *("model_warmup", "rate_limiter", "secondary_devices", "host_policy", "data_file"),
}


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type and field.name not in LEFT_ALONE and not is_map(field):
            for each in value if field.is_repeated else [value]:
                yield from messages_in(each)


def is_map(field):
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def strings_in(root):
    found = {"", "other"}
    for message in messages_in(root):
        for field, value in message.ListFields():
            if field.type == FieldDescriptor.TYPE_STRING:
                found.update(value if field.is_repeated else [value])
            elif is_map(field) and field.name.endswith("_map"):
                found.update([*value, *value.values()])
    return sorted(found)


def new_string(rng, old, strings):
    before, colon, name = old.rpartition(":")
    other, at = rng.choice(strings), rng.randrange(len(old) + 1)
    return rng.choice(
        [
            before + colon + other.rpartition(":")[2],
            before + colon + other.rpartition(":")[2],
            other,
            old[:at] + old[at + 1 :],
            old + rng.choice("sx_1"),
            old.swapcase() if rng.random() < 0.3 else name,
            re.sub(r"^([A-Z_]+):(\d+:)?", rf"\1:{rng.randrange(3)}:", old),
        ]
    )


def new_value(rng, field, old, strings):
    if field.type == FieldDescriptor.TYPE_STRING:
        return new_string(rng, old or rng.choice(strings), strings)
    if field.enum_type:
        return rng.choice(field.enum_type.values).number
    if field.type == FieldDescriptor.TYPE_BOOL:
        return not old
    number = rng.choice(NUMBERS)
    return abs(number) if field.cpp_type in (FieldDescriptor.CPPTYPE_UINT32, FieldDescriptor.CPPTYPE_UINT64) else number


def change_field(rng, message, field, strings, depth=0):
    held = getattr(message, field.name)
    if is_map(field):
        change_map(rng, field, held, strings)
    elif field.is_repeated and held and rng.random() < 0.25:
        del held[rng.randrange(len(held))]
    elif field.is_repeated and field.message_type and held and rng.random() < 0.6:
        held.add().CopyFrom(rng.choice(held))
    elif field.message_type:
        fill(rng, held.add() if field.is_repeated else held, strings, depth + 1)
    elif not field.is_repeated:
        setattr(message, field.name, new_value(rng, field, held, strings))
    elif held and rng.random() < 0.75:
        at = rng.randrange(len(held))
        held[at] = new_value(rng, field, held[at], strings)
    else:
        held.append(new_value(rng, field, rng.choice(held) if held else 0, strings))


def change_map(rng, field, held, strings):
    if not field.name.endswith("_map"):
        if field.name == "priority_queue_policy":
            fill(rng, held[rng.randrange(4)], strings, 1)
        return
    key = rng.choice(sorted(held) or ["other"])
    value = held.pop(key, "other")
    choice = rng.randrange(4)
    if choice < 2:
        held[key] = new_string(rng, value, strings)
    elif choice == 2:
        held[new_string(rng, key, strings)] = value


def fields_of(message):
    return [field for field in message.DESCRIPTOR.fields if field.name not in LEFT_ALONE]


def fill(rng, message, strings, depth):
    message.SetInParent()
    fields = fields_of(message)
    for field in rng.sample(fields, min(rng.randrange(1, 5), len(fields))) if depth < 4 else ():
        change_field(rng, message, field, strings, depth)


def mutant(rng, original):
    """With one field changed, added or removed."""
    root = type(original).FromString(original.SerializeToString())
    while root == original:
        message = rng.choice(list(messages_in(root)))
        present = [field for field, _ in message.ListFields() if field.name not in LEFT_ALONE]
        if present and rng.random() < 0.1:
            message.ClearField(rng.choice(present).name)
        elif fields := present if present and rng.random() < 0.7 else fields_of(message):
            change_field(rng, message, rng.choice(fields), strings_in(original))
    return root
