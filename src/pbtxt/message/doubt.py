"""Faults under a schema that may not be the real one, or not all of it. What is in doubt is only a warning."""

import re

from pbtxt.diagnostics import Diagnostic, Fix
from pbtxt.files import relative
from pbtxt.message.rules import UNKNOWN_ENUM_VALUE, UNKNOWN_FIELD, VALUE_TYPE
from pbtxt.schema.choice import IMPORT_HINT, MISSING_TYPE, SCHEMA_NOT_FOUND, Bundled, Choice, Undefined
from pbtxt.slips import is_plain_slip
from pbtxt.syntax.tokens import bare_name
from pbtxt.text import Edit

UNKNOWN_FIELDS = "fields that the schema lacks were passed over; name a newer or fuller schema with `--schema`"
_UNKNOWN_TYPES = "fields whose types were not found were passed over; give their `.proto` files with `-I`"


def weighed(faults: list[Diagnostic], text: str, choice: Choice) -> tuple[list[Diagnostic], list[str]]:
    """The faults with one warning for each name that is in doubt, and what was passed over."""
    undefined = {each.name: each for each in choice.undefined}
    kept = []
    warnings: dict[str, Diagnostic] = {}
    for fault in faults:
        if choice.schema and choice.schema.lack and _is_of_a_missing_type(fault):
            warnings.setdefault("", SCHEMA_NOT_FOUND.at(choice.schema.lack, fault.start, fault.end, IMPORT_HINT))
        elif fault.rule == UNKNOWN_FIELD.name:
            written = text[fault.start : fault.end]
            name = bare_name(written.strip('"')).strip("[]").rpartition("/")[2]
            fault = _suggesting(fault, written, undefined.get(name))
            if _is_in_doubt(written, undefined.get(name), choice) and may_be_a_forks(fault):
                warnings.setdefault(name or written, _with_advice(fault, choice)._replace(severity="warning"))
            else:
                kept.append(fault)
        else:
            kept.append(
                _with_advice(fault, choice)
                if fault.rule in (UNKNOWN_ENUM_VALUE.name, VALUE_TYPE.name) and choice.is_doubtful
                else fault
            )
    unread = {UNKNOWN_FIELDS if name else _UNKNOWN_TYPES for name in warnings}
    return [*kept, *warnings.values()], sorted(unread)


def _is_of_a_missing_type(fault: Diagnostic) -> bool:
    return (fault.rule == SCHEMA_NOT_FOUND.name and fault.severity == "error") or MISSING_TYPE in fault.message


def _is_in_doubt(written: str, undefined: Undefined | None, choice: Choice) -> bool:
    if undefined:
        return choice.is_doubtful or undefined.is_foreign
    # A type that is known is at fault only for how it is written.
    return choice.is_doubtful and "/" not in written


def may_be_a_forks(fault: Diagnostic) -> bool:
    """Whether it is about an unknown name that is no plain slip for a known one."""
    slip = re.search(r"([\w.]+)\]?`[^`]*did you mean `\[?([\w.]+)", str(fault))
    is_slip = slip is not None and is_plain_slip(slip[1], slip[2])
    return fault.rule == UNKNOWN_FIELD.name and not is_slip


def _suggesting(fault: Diagnostic, written: str, undefined: Undefined | None) -> Diagnostic:
    """The search knows the names in files that were not loaded too."""
    if not undefined or not undefined.near or undefined.name not in written:
        return fault
    start = fault.start + written.rindex(undefined.name)
    fix = Fix(f"Change to `{undefined.near}`", (Edit(start, start + len(undefined.name), undefined.near),))
    return fault._replace(hint=f"did you mean `{undefined.near}`?", fix=fix)


def _with_advice(fault: Diagnostic, choice: Choice) -> Diagnostic:
    origin = choice.origins[0]
    whose = f"the bundled one of {origin.bundle}" if isinstance(origin, Bundled) else f"`{relative(origin)}`"
    advice = f"schema is {whose}; if yours differs, name it with `--schema` or a `# proto-file:` header"
    if not fault.hint:
        return fault._replace(hint=f"the {advice}")
    return fault._replace(hint=f"{fault.hint}{'' if fault.hint.endswith('?') else '.'} The {advice}")
