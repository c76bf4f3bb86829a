"""The messages that a meta graph's collections hold as bytes: variables, savers, assets, queues and TF1's loops."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.node_lists import NodeList
from pbtxt.kinds.tensorflow.nodes import split_input
from pbtxt.message.change_message import change_message
from pbtxt.message.changes import Replace
from pbtxt.message.place import Place
from pbtxt.message.printer import print_line
from pbtxt.message.strings import strings_in
from pbtxt.schema.pool import DECODE_ERRORS
from pbtxt.syntax.literals import quote, quote_bytes

# TensorFlow goes by a collection's key to tell what its bytes are.
_TYPES = {
    "cond_context": "CondContextDef",
    "while_context": "WhileContextDef",
    "queue_runners": "QueueRunnerDef",
    "savers": "SaverDef",
    "saved_model_assets": "AssetFileDef",
    **dict.fromkeys(["variables", "trainable_variables", "local_variables", "model_variables"], "VariableDef"),
    **dict.fromkeys(["moving_average_variables", "metric_variables", "global_step"], "VariableDef"),
}
# Every other string in those messages names a node or a tensor.
_NOT_NODES = ("context_name", "full_name", "filename")


class Serialized:
    """One value of a collection. `type_name` is empty if we cannot read it."""

    def __init__(self, place: Place, key: str, value: Any) -> None:
        self.place, self._value = place, value
        self._data: bytes = value if isinstance(value, bytes) else value.value
        self.type_name = _TYPES.get(key, "")
        try:
            strings = list(strings_in(self._message())) if self.type_name else []
        except DECODE_ERRORS:
            self.type_name, strings = "", []
        self._tensors = {each.place: str(each.text) for each in strings if each.place[-1] not in _NOT_NODES}
        # In the order of their fields, so a variable comes before what initialises and reads it.
        self.nodes = [split_input(text, False)[0] for text in self._tensors.values()]

    def _message(self) -> Any:
        return message_class(self.type_name).FromString(self._data)

    def may_hide(self, name: str) -> bool:
        """Whether the name seems to be in bytes that we cannot read."""
        pattern = rb"(?s)[\0-\x7f]" + re.escape(name.encode()) + rb"(?::[0-9]|[\0-\x2c]|\Z)"
        return not self.type_name and re.search(pattern, self._data) is not None

    def renamed(self, new_name: Callable[[str], str]) -> Iterator[Replace]:
        pairs = zip(self._tensors.items(), self.nodes, strict=True)
        changes = [
            Replace(place, quote(text.replace(node, new_name(node), 1)))
            for (place, text), node in pairs
            if new_name(node) != node
        ]
        if not changes:
            return
        change_message(message := self._message(), changes)
        data = message.SerializeToString(deterministic=True)
        if isinstance(self._value, bytes):
            yield Replace(self.place, quote_bytes(data))
        else:
            yield Replace(
                self.place, f"{{ {print_line(type(self._value)(type_url=self._value.type_url, value=data))} }}"
            )


def serialized_in(nodes: NodeList) -> list[Serialized]:
    collections: Any = nodes.meta_graph.collection_def
    return [
        Serialized((*nodes.held.meta_place, "collection_def", key, "value", field, "value", index), key, value)
        for key in sorted(collections)
        for field in ("bytes_list", "any_list")
        for index, value in enumerate(getattr(collections[key], field).value)
    ]
