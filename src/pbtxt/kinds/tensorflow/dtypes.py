"""TensorFlow's DataType numbers and their names."""

from typing import Final

from pbtxt.kinds.tensorflow.bundled import BUNDLE

ENUM_NAMES: dict[int, str] = {
    value.number: value.name for value in BUNDLE.schema.pool.FindEnumTypeByName("tensorflow.DataType").values
}
NUMBERS: dict[str, int] = {name[3:].lower(): number for number, name in ENUM_NAMES.items()}

# Stands for a dtype that a fault elsewhere keeps us from knowing. It fits everything.
UNKNOWN: Final = 0
INT32, INT64, BOOL, RESOURCE = (NUMBERS[name] for name in ("int32", "int64", "bool", "resource"))
REF: Final = 100


def name(dtype: int) -> str:
    return "?" if dtype == UNKNOWN else ENUM_NAMES.get(dtype, f"DT_{dtype}")[3:].lower()


def is_ref(dtype: int) -> bool:
    return dtype > REF


def base(dtype: int) -> int:
    return dtype - REF if dtype > REF else dtype


def is_plain(dtype: int) -> bool:
    """Whether an attr may hold it."""
    return 0 < dtype < REF and dtype in ENUM_NAMES


def fits(given: int, wanted: int) -> bool:
    """Whether the element types agree, refs aside."""
    return UNKNOWN in (given, wanted) or base(given) == base(wanted)
