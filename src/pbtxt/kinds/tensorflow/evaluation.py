"""One node evaluated: the tensors that reach it, and those that it gives."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.budget import Budget
from pbtxt.kinds.tensorflow.call import Call, Slot
from pbtxt.kinds.tensorflow.nodes import CONTROL, NodeSpec, Port
from pbtxt.kinds.tensorflow.shapes.algebra import ShapeError
from pbtxt.kinds.tensorflow.values import MISSING, UNKNOWN_OUTPUTS, UNKNOWN_TENSOR, Frame, Outputs, Tensor

if TYPE_CHECKING:
    from pbtxt.kinds.tensorflow.body import Body
    from pbtxt.lint.rule import Finding

_DEEPEST_LOOP = 100


class Evaluation:
    """Shared by all nodes of one wiring whose producers give the same. Positions index the node's `input` field."""

    def __init__(self, call: Call, ports: tuple[Port, ...], producers: Sequence[Outputs]) -> None:
        self.call = call
        self.ports = ports
        self.producers = producers
        self.tensors: list[Tensor] = []
        self.positions: list[int] = []
        # Inputs that name no node, and those that name no output of their node.
        self.dangling: list[int] = []
        self.bad_ports: list[int] = []
        # In a function, one input can stand for a list, so one that is unknown leaves the count unknown.
        self.counted = True
        self._gather()
        self.inferred = call.infer([each.dtype for each in self.tensors]) if call.missing and self.counted else {}
        # The call with what was inferred, so that one missing attr does not blind us to all that follows.
        self.typed = Call(call.spec, call.signature, call.budget, self.inferred) if self.inferred else call
        has_all = self.counted and self.typed.input_count == len(self.tensors)
        self.slots: list[Slot] = (self.typed.inputs or []) if has_all else []
        self.misfits = [at for at, slot in enumerate(self.slots) if not dtypes.fits(self.tensors[at].dtype, slot.dtype)]
        self.shape_error: ShapeError | None = None
        self.outputs = UNKNOWN_OUTPUTS
        # The body that shapes flowed through, if this calls a function.
        self.body: Body | None = None
        # What the rules say of it, once they have run.
        self.findings: list[Finding] | None = None

    def _gather(self) -> None:
        for position, (port, producer) in enumerate(zip(self.ports, self.producers, strict=True)):
            if producer is MISSING:
                self.dangling.append(position)
            if port == CONTROL:
                continue
            selected = None if producer.tensors is None else producer.select(port)
            if selected is None:
                selected = [UNKNOWN_TENSOR]
                self.counted &= isinstance(port, int) or port[-1:].isdigit()
                if producer.tensors is not None:
                    self.bad_ports.append(position)
            self.tensors += selected
            self.positions += [position] * len(selected)

    @property
    def inputs_fit(self) -> bool:
        """Whether the inputs are as many as the op takes, and of its dtypes."""
        return self.counted and self.typed.input_count == len(self.tensors) and not self.misfits

    @property
    def is_sound(self) -> bool:
        """Whether its op is known, and its attrs, inputs and shapes all fit."""
        call = self.call
        is_whole = call.signature is not None and bool(call.op) and not call.missing and not call.problems
        return is_whole and self.inputs_fit and self.shape_error is None

    def output_dtypes(self) -> list[int] | None:
        """A dtype is unknown where the attr that sets it disagrees with an input, since either could be wrong."""
        if self.typed.outputs is None:
            return None
        if not self.misfits:
            return [slot.dtype for slot in self.typed.outputs]
        doubted = {self.slots[at].arg.type_attr or self.slots[at].arg.type_list_attr for at in self.misfits} - {""}
        return [
            dtypes.UNKNOWN if (slot.arg.type_attr or slot.arg.type_list_attr) in doubted else slot.dtype
            for slot in self.typed.outputs
        ]

    def frames(self) -> list[tuple[bytes, ...]]:
        """The different loops that the inputs come from."""
        frames = [each.frame for each in self.producers if each.frame is not None]
        return list(dict.fromkeys(frames)) if len(frames) > 1 else frames

    def output_frame(self) -> Frame:
        frames = self.frames() if self.producers else [()]
        if len(frames) != 1:
            return None
        if self.call.op in ("Enter", "RefEnter"):
            name = self.call.values.get("frame_name")
            return None if name is None or len(frames[0]) > _DEEPEST_LOOP else (*frames[0], name)
        return frames[0][:-1] if self.call.op in ("Exit", "RefExit") else frames[0]


# Holds the place of a node that is still to be evaluated.
PENDING = Evaluation(Call(NodeSpec(b""), None, Budget()), (), ())
