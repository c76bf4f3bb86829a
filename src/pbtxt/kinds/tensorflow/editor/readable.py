"""Rewriting a tensor's `tensor_content` as values that people can read."""

from collections.abc import Iterator

from pbtxt.ide.editor import Refactoring
from pbtxt.kinds.tensorflow import tensors
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.protos import TensorProto
from pbtxt.message.fields import message_info
from pbtxt.message.scalars import Unprintable, number_literals
from pbtxt.syntax.tree import Scalar
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit

# In characters of the escaped bytes.
_LONGEST = 50_000


def readable_values(snapshot: GraphSnapshot, content: SyntaxNode) -> Iterator[Refactoring]:
    """The field is replaced where it stands, so that the comments around it stay."""
    owner = content.owner
    if content.name != "tensor_content" or type(content.item) is not Scalar or owner is None:
        return
    if snapshot.type_name(owner) != "TensorProto" or owner.item.flawed or owner.item.width > _LONGEST:
        return
    tensor = snapshot.message_at(owner)
    field = tensors.value_field(tensor.dtype)
    if field and not owner.has(field) and (literals := _literals(tensor, field)):
        value = literals[0] if len(literals) == 1 else f"[{', '.join(literals)}]"
        edit = Edit(content.name_start, content.value_end, f"{field}: {value}")
        yield Refactoring(f"Write the values as `{field}`", "quickfix", lambda: [edit])


def _literals(tensor: TensorProto, field: str) -> list[str]:
    """Empty unless they would read back as the same bits. `half_val` holds bits, and is no more readable."""
    count = tensors.element_count(tensor)
    if field == "half_val" or len(tensor.tensor_content) != count * (tensors.element_width(tensor.dtype) or -1):
        return []
    if field not in ("float_val", "double_val", "scomplex_val", "dcomplex_val"):
        return [str(each).lower() for each in tensors.stored_values(tensor, count) or ()]
    try:
        return number_literals(message_info(TensorProto.DESCRIPTOR).fields[field], tensor.tensor_content)
    except Unprintable:
        return []
