"""How well a file's sketch fits a message type."""

from functools import lru_cache
from typing import TYPE_CHECKING

from pbtxt.schema.choice import MISSING_TYPE
from pbtxt.schema.sketch import FRACTION, MESSAGE, NUMBER, OBJECT, SCALAR, STRING, Seen, Sketch
from pbtxt.slips import nearest

if TYPE_CHECKING:
    from google.protobuf.descriptor import Descriptor, FieldDescriptor

_BOOLEANS = frozenset(["true", "True", "t", "false", "False", "f"])
_NOT_FINITE = frozenset(["inf", "infinity", "nan"])
# Each field that a type has speaks for it by 1, and a misfit speaks against it by this much.
_MISFIT_COST = 3


class _Field:
    """What a descriptor says of a field. Asking it each time would take most of a small file's time."""

    def __init__(self, descriptor: FieldDescriptor) -> None:
        self.descriptor = descriptor
        self.is_repeated: bool = descriptor.is_repeated
        self.name: str = descriptor.name
        self.message: Descriptor | None = descriptor.message_type
        self.has_missing_type = self.message is not None and self.message.full_name == MISSING_TYPE
        self.is_string: bool = descriptor.cpp_type == descriptor.CPPTYPE_STRING
        self.oneof: str = descriptor.containing_oneof.name if descriptor.containing_oneof else ""


@lru_cache(maxsize=4096)
def _fields_of(message: Descriptor) -> dict[str, _Field]:
    fields = {}
    for each in message.fields:
        fields[each.name] = field = _Field(each)
        if each.type == each.TYPE_GROUP and each.message_type:
            fields[each.message_type.name] = field
    return fields


@lru_cache(maxsize=4096)
def _required_in(message: Descriptor) -> list[str]:
    return [each.name for each in message.fields if each.is_required]


@lru_cache(maxsize=4096)
def _meant(name: str, message: Descriptor) -> str:
    return nearest(name, _fields_of(message)) or ""


class Fit:
    """A name counts once for each path, however often it is written. A slip counts as the field that was meant."""

    def __init__(self, sketch: Sketch, descriptor: Descriptor) -> None:
        # Those that the type has, such as `node.op`.
        self.paths: set[str] = set()
        # Names that it nearly has, names that it lacks, and fields with the wrong form of value or the wrong count.
        self.slips = self.strange = self.misfits = 0
        # How often the known and the strange names are written.
        self.known_uses = self.strange_uses = 0
        # How many names lie inside the outermost strange ones.
        self.unexplained = 0
        self._walk(sketch, descriptor, "")
        fields = _fields_of(descriptor)
        oneofs = [fields[name].oneof for name in sketch if name in fields and fields[name].oneof]
        self.misfits += len(oneofs) > len(set(oneofs))

    def _walk(self, sketch: Sketch, descriptor: Descriptor, prefix: str) -> None:
        fields = _fields_of(descriptor)
        for name, seen in sketch.items():
            if name[0] == "[" and (descriptor.is_extendable or descriptor.full_name == "google.protobuf.Any"):
                self.paths.add(f"{prefix}[]")
                continue
            field = fields.get(name) or fields.get(_meant(name, descriptor))
            if field and field.has_missing_type:
                self.paths.add(prefix + field.name)
                continue
            if field is None or not _has_its_shape(field, seen):
                self.strange += 1
                self.strange_uses += seen.count
                self.unexplained += 0 if prefix else _size(seen.inner)
                continue
            self.slips += name not in fields
            self.known_uses += seen.count
            self.paths.add(path := prefix + field.name)
            self.misfits += (seen.repeats and not field.is_repeated) or not _takes_any(field, seen.forms)
            if field.message and seen.inner and not (OBJECT in seen.forms and _is_special_in_json(field.message)):
                self._walk(seen.inner, field.message, f"{path}.")
        if required := _required_in(descriptor):
            self.misfits += any(prefix + name not in self.paths for name in required)

    @property
    def is_flawless(self) -> bool:
        return not (self.slips or self.strange or self.misfits)

    @property
    def likelihood(self) -> int:
        """For ranking types. Having the file's names counts most: a wrong value is likelier than a strange name."""
        return 2 * len(self.paths) - self.slips - self.misfits - 2 * self.strange

    @property
    def score(self) -> int:
        """Above 0 where more speaks for the type than against it."""
        # A strange name is only a warning, but it counts twice where the type would also bring errors.
        strange = self.strange * (2 if self.slips or self.misfits else 1)
        return len(self.paths) - self.slips - strange - _MISFIT_COST * self.misfits


def _size(sketch: Sketch) -> int:
    return sum([1 + _size(seen.inner) for seen in sketch.values()])


def _has_its_shape(field: _Field, seen: Seen) -> bool:
    messages = seen.forms & {MESSAGE, OBJECT}
    if field.message:
        return bool(messages) or (SCALAR in seen.forms and field.message.file.package == "google.protobuf")
    return messages != seen.forms


def _takes_any(field: _Field, forms: set[str]) -> bool:
    """One wrong value among right ones is the writer's fault, and not a sign of another type."""
    descriptor = field.descriptor
    if field.message or SCALAR in forms:
        return True
    if field.is_string:
        return STRING in forms
    if NUMBER in forms:
        return True
    if descriptor.enum_type:
        return any(form.isascii() and form in descriptor.enum_type.values_by_name for form in forms)
    if descriptor.cpp_type == descriptor.CPPTYPE_BOOL:
        return bool(forms & _BOOLEANS)
    is_float = descriptor.cpp_type in (descriptor.CPPTYPE_FLOAT, descriptor.CPPTYPE_DOUBLE)
    return is_float and any(form == FRACTION or form.lower() in _NOT_FINITE for form in forms)


def _is_special_in_json(message: Descriptor) -> bool:
    return bool(message.file.package == "google.protobuf" or (message.has_options and message.GetOptions().map_entry))
