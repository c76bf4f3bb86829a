"""Completion of the tensors that a node can take."""

from collections.abc import Callable, Iterator
from itertools import chain, filterfalse, product

from pbtxt.ide.cursor import Cursor
from pbtxt.ide.items import LIMIT, Completion, string_at
from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.editor.draft import Draft
from pbtxt.kinds.tensorflow.editor.snapshot import GraphSnapshot
from pbtxt.kinds.tensorflow.protos import OpDef
from pbtxt.kinds.tensorflow.values import UNKNOWN_OUTPUTS, UNKNOWN_TENSOR, Outputs, Tensor
from pbtxt.syntax.view import SyntaxNode
from pbtxt.text import Edit

_MOST_OUTPUTS = 32
_MOST_NEW_NODES = 5 * LIMIT


def tensor_items(snapshot: GraphSnapshot, cursor: Cursor, draft: Draft | None) -> list[Completion]:
    """While an input still has the name of its argument, as a snippet leaves it, all the others follow the matches."""
    items = _matching_tensors(snapshot, cursor, draft)
    if draft is None or cursor.prefix not in [arg.name for arg in draft.arguments(0)]:
        return items
    matched = {item.label for item in items}
    others = _matching_tensors(snapshot, cursor._replace(prefix=""), draft)
    return [
        item._replace(ignores_prefix=True) for item in items + [each for each in others if each.label not in matched]
    ]


def _matching_tensors(snapshot: GraphSnapshot, cursor: Cursor, draft: Draft | None) -> list[Completion]:
    """Those of a fitting dtype first, and among them the nearest above."""
    body = snapshot.body_at(cursor.message)
    in_function = snapshot.enclosing(cursor.message, "FunctionDef") is not None
    wanted = _wanted(cursor, draft) if draft else None
    is_control = cursor.prefix[:1] == "^"
    typed = cursor.prefix.removeprefix("^").lower()
    outputs = body.outputs if body else {}
    names = _names(snapshot, body, draft.node if draft else None)
    found = _best_names(names, typed.partition(":")[0], outputs, wanted, is_control)
    spelled = [each for name in found for each in _spellings(name, outputs.get(name, UNKNOWN_OUTPUTS), in_function)]
    tensors = [] if is_control else [(text, tensor) for text, tensor in spelled if typed in text.lower()]
    taken = _other_inputs(cursor, draft) if draft else []
    tensors.sort(key=lambda each: (not _fits(each[1], wanted), each[0] in taken))
    items = [
        Completion(text, "node", [string_at(cursor, text)], str(tensor) if tensor.dtype else "")
        for text, tensor in tensors
    ]
    if draft is None:
        return items
    if retype := _retyping(cursor, draft):
        items = [item._replace(other_edits=retype(tensor)) for item, (_, tensor) in zip(items, tensors, strict=True)]
    controls = [] if ":" in typed else [f"^{name}" for name in found]
    return items + [Completion(text, "node", [string_at(cursor, text)], "control input") for text in controls]


def _retyping(cursor: Cursor, draft: Draft) -> Callable[[Tensor], tuple[Edit, ...]] | None:
    """How a type attr such as `T` follows this input, if no other input decides it."""
    arg = _argument(cursor, draft)
    if arg is None or draft.signature is None or arg.type_attr in draft.without_input(cursor.offset).implied:
        return None
    value, definition = draft.value_of(arg.type_attr), draft.signature.attrs.get(arg.type_attr)
    spelled = value.get("type") if value else None
    if spelled is None or definition is None:
        return None
    allowed = {dtype: dtypes.ENUM_NAMES[dtype] for dtype in draft.dtype_choices(definition)}

    def edits(tensor: Tensor) -> tuple[Edit, ...]:
        name = allowed.get(dtypes.base(tensor.dtype), spelled.scalar())
        return () if name == spelled.scalar() else (Edit(spelled.value_start, spelled.value_end, name),)

    return edits


def _other_inputs(cursor: Cursor, draft: Draft) -> list[str]:
    return [each.scalar() for each in draft.node.all("input") if not each.start <= cursor.offset <= each.value_end]


def _best_names(
    names: Iterator[str], stem: str, outputs: dict[str, Outputs], wanted: list[int] | None, is_control: bool
) -> list[str]:
    """One more than can be sent, so that the client learns that there are more."""
    fitting: dict[Outputs, bool] = {}
    # By whether the dtype is wrong, and whether the name only holds what is typed, rather than starts with it.
    buckets: dict[tuple[bool, bool], list[str]] = {key: [] for key in product((False, True), (False, True))}
    for name in (name for name in names if stem in name.lower()):
        producer = outputs.get(name, UNKNOWN_OUTPUTS)
        if (fits := fitting.get(producer)) is None:
            fits = fitting[producer] = is_control or any(_fits(each, wanted) for each in _tensors(producer))
        buckets[not fits, not name.lower().startswith(stem)].append(name)
        if len(buckets[False, False]) > LIMIT:
            break
    return list(dict.fromkeys(chain(*buckets.values())))[: LIMIT + 1]


def _argument(cursor: Cursor, draft: Draft) -> OpDef.ArgDef | None:
    position = sum(each.value_end < cursor.start for each in draft.inputs)
    arguments = draft.arguments(position + 1)
    return arguments[position] if position < len(arguments) else None


def _wanted(cursor: Cursor, draft: Draft) -> list[int] | None:
    arg = _argument(cursor, draft)
    # What the input holds so far says nothing about what it should be.
    return draft.without_input(cursor.offset).wanted_dtypes(arg) if arg else None


def _fits(tensor: Tensor, wanted: list[int] | None) -> bool:
    return wanted is None or any(dtypes.fits(tensor.dtype, each) for each in wanted)


def _tensors(producer: Outputs) -> tuple[Tensor, ...]:
    return (UNKNOWN_TENSOR,) if producer.tensors is None else producer.tensors[:_MOST_OUTPUTS]


def _spellings(name: str, producer: Outputs, in_function: bool) -> Iterator[tuple[str, Tensor]]:
    if not in_function or producer.tensors is None:
        texts = (f"{name}:{index}" if index else name for index in range(_MOST_OUTPUTS))
    else:
        texts = (
            f"{name}:{output}:{index}" if output else f"{name}:{index}" if count > 1 else name
            for output, count in producer.names
            for index in range(count)
        )
    return zip(texts, _tensors(producer), strict=False)


def _names(snapshot: GraphSnapshot, body: Body | None, node: SyntaxNode | None) -> Iterator[str]:
    """From the node upward, then arguments, then those below. Nodes newer than the last analysis are included."""
    own = node.text_of("name") if node else None
    names = body.names if body else []
    # In a long list of nodes, the few other fields before this one hardly shift what counts as near.
    at = len(names) if node is None or node.parent is None else node.index if len(names) > LIMIT else node.rank()
    new = [name for name in _new_names(snapshot, node) if not body or name not in body.outputs] if node else []
    ordered = chain(new, reversed(names[:at]), body.arguments if body else (), names[at:])
    return filterfalse({"", own}.__contains__, ordered)


def _new_names(snapshot: GraphSnapshot, node: SyntaxNode) -> list[str]:
    if node.parent is None or (snapshot.report and snapshot.report.source.tree is snapshot.tree):
        return []
    # The binder leaves its result on each node that it has seen.
    unseen = [index for index, item in enumerate(node.parent.items()) if item.encoded[0] is None]
    unseen = sorted(unseen, key=lambda index: (index > node.index, abs(index - node.index)))[:_MOST_NEW_NODES]
    return [each.text_of("name") for each in map(node.parent.child, unseen) if each.name == node.name]
