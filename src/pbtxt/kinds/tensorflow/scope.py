"""What the nodes of a graph share, and keep over an edit: calls, outputs and evaluations."""

from typing import Any

from pbtxt.kinds.tensorflow.body import Memo
from pbtxt.kinds.tensorflow.budget import Budget
from pbtxt.kinds.tensorflow.call import Call
from pbtxt.kinds.tensorflow.catalogue import Catalogue, Signature
from pbtxt.kinds.tensorflow.functions import Library
from pbtxt.kinds.tensorflow.nodes import NodeSpec
from pbtxt.kinds.tensorflow.protos import AttrValue, NodeDef
from pbtxt.kinds.tensorflow.values import Frame, Outputs, Tensor


class Scope:
    """What the meaning of a node depends on besides its inputs. It lasts while these stay the same."""

    def __init__(self, catalogue: Catalogue, library: Library, producer: int, budget: Budget) -> None:
        self.catalogue = catalogue
        self.budget = budget
        self.producer = producer
        # Without a target, a graph is held only to what the release that wrote it asked for.
        self.judge_version = catalogue.target.graph_def_version if catalogue.target else producer
        self.functions = {name: function.signature for name, function in library.by_name.items()}
        self._signatures: dict[str, Signature | None] = {}
        self._unbound_calls: dict[Signature, Call] = {}
        self.calls: dict[NodeSpec, Call] = {}
        self._calls_by_attrs: dict[tuple[Any, ...], Call] = {}
        # One memo for nodes whose `_output_shapes` count, and one for the bodies of calls, where they do not.
        self.memos: dict[bool, Memo] = {True: {}, False: {}}
        self._outputs: dict[tuple[Any, ...], Outputs] = {}

    def signature(self, op: str) -> Signature | None:
        if op not in self._signatures:
            self._signatures[op] = self.catalogue.get(op) or self.functions.get(op)
        return self._signatures[op]

    def call(self, spec: NodeSpec) -> Call:
        if (call := self.calls.get(spec)) is None:
            call = self.calls[spec] = self._new_call(spec, self.signature(spec.op))
        return call

    def _new_call(self, spec: NodeSpec, signature: Signature | None) -> Call:
        """Most specs differ only in `_output_shapes`, or in a shape or a tensor."""
        if signature is None:
            return Call(spec, signature, self.budget)
        declared = [
            (name, name in signature.bulky_attrs or each.SerializeToString())
            for name, each in spec.attrs.items()
            if name in signature.attrs
        ]
        if like := self._calls_by_attrs.get(key := (signature, *declared)):
            return like.for_spec(spec)
        return self._calls_by_attrs.setdefault(key, Call(spec, signature, self.budget))

    def function_call(self, signature: Signature, bindings: dict[str, AttrValue]) -> Call:
        """A function's signature under the attrs that a caller binds."""
        if bindings or (call := self._unbound_calls.get(signature)) is None:
            spec = NodeSpec(NodeDef(op=signature.name, attr=bindings).SerializeToString())
            call = Call(spec, signature, self.budget)
            self._unbound_calls.update({} if bindings else {signature: call})
        return call

    def outputs(self, tensors: tuple[Tensor, ...] | None, names: tuple[tuple[str, int], ...], frame: Frame) -> Outputs:
        key = (tensors, names, frame)
        return self._outputs.get(key) or self._outputs.setdefault(key, Outputs(*key))
