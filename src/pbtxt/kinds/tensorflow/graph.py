"""A whole graph evaluated, with what can be kept for the next version of it."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

from pbtxt.kinds.tensorflow import dtypes
from pbtxt.kinds.tensorflow.body import Body, Memo
from pbtxt.kinds.tensorflow.budget import CALLS, Budget
from pbtxt.kinds.tensorflow.call import Call
from pbtxt.kinds.tensorflow.catalogue import Catalogue
from pbtxt.kinds.tensorflow.evaluation import Evaluation
from pbtxt.kinds.tensorflow.functions import DIRECT_CALLS, Function, Library
from pbtxt.kinds.tensorflow.graph_parts import GraphParts
from pbtxt.kinds.tensorflow.nodes import Node, NodeReader, Wiring, split_input
from pbtxt.kinds.tensorflow.protos import AttrValue, OpDef, VersionDef
from pbtxt.kinds.tensorflow.scope import Scope
from pbtxt.kinds.tensorflow.shapes.algebra import ShapeError
from pbtxt.kinds.tensorflow.shapes.infer import infer_outputs, sharpened
from pbtxt.kinds.tensorflow.tensors import Shape, shape_of, shape_problem
from pbtxt.kinds.tensorflow.values import MISSING, UNKNOWN_OUTPUTS, UNKNOWN_TENSOR, Outputs, Tensor
from pbtxt.slips import nearest

# Calls deeper than this are taken up again from the bottom of Python's stack.
_DEEPEST_CALL = 16
# What it costs to evaluate a function's body once more, and each node in it.
_STEPS_PER_BODY, _STEPS_PER_NODE = 16, 8
_BYTES_PER_STEP = 16

# The function that a node calls outright, and the attrs that it binds.
_Callee = tuple[Function, dict[str, AttrValue]]
# A function, the attrs that its caller binds, and the tensors of an outright call.
_Use = tuple[Function, dict[str, AttrValue] | None, tuple[Tensor, ...] | None]
# What is kept over edits may grow by this share of the graph, or in a small one by this many entries.
_SPARE_SHARE, _SPARE_ENTRIES = 1 / 8, 3000
_MOST_SUGGESTIONS = 100


class _TooDeep(Exception):
    def __init__(self, use: _Use) -> None:
        self.use = use


class Graph:
    """`earlier` is the same file before an edit. It only saves work: the result is the same without it."""

    def __init__(
        self, data: bytes, catalogue: Catalogue, earlier: Graph | None = None, budget: Budget | None = None
    ) -> None:
        self.budget: Budget = budget or (earlier.budget if earlier else Budget())
        if earlier and earlier.is_bloated():
            earlier = None
        self._readers: tuple[NodeReader, NodeReader] = (
            earlier._readers if earlier else (NodeReader(in_function=False), NodeReader(in_function=True))
        )
        self._parts: GraphParts = GraphParts(data, self._readers[0], earlier._parts if earlier else None)
        self.versions = VersionDef.FromString(self._parts.versions())
        library = self._parts.library()
        if earlier and earlier.library.data == library:
            self.library: Library = earlier.library
        else:
            self.library = Library(library, self._readers[1], earlier.library if earlier else None)
        self._scope_key: object = (
            catalogue,
            self.budget,
            self.versions.producer,
            [f.signature_bytes for f in self.library.functions],
        )
        if earlier and earlier._scope_key == self._scope_key:
            self.scope: Scope = earlier.scope
        else:
            self.scope, earlier = Scope(catalogue, self.library, self.versions.producer, self.budget), None
        self._instances: dict[tuple[Any, ...], Body | None] = {}
        # What each of them took from the budget.
        self._steps: dict[tuple[Any, ...], int] = {}
        self._call_memo: Memo = {}
        # The nodes and arguments of bodies that are under way or wait for a deeper call, and the calls that wait.
        self._begun: dict[tuple[Any, ...], tuple[list[Node], dict[str, Outputs]]] = {}
        self._interrupted: Memo = {}
        self._call_depth = 0
        self._has_recursed = False
        self._nearest_ops: dict[str, str | None] = {}
        self._called: set[Function] | None = None
        self._function_bodies: list[Body] | None = None
        # How much was kept when the first edit came.
        self._size: int = earlier._size if earlier else 0
        stale = self._take_over_calls(earlier) if earlier else None
        self._has_taken_over = stale is not None
        before = earlier.body if earlier and self._has_taken_over else None
        evaluate = partial(self._evaluate, True)
        self.body: Body = Body(self._parts.nodes, {}, self.scope.memos[True], evaluate, before, stale or set())

    def _take_over_calls(self, earlier: Graph) -> set[Node] | None:
        """Keeps the calls that reach no changed function, and gives the nodes that make others. None keeps nothing."""
        if earlier._has_recursed or (changed := self.library.reaching_changes(earlier.library)) is None:
            return None
        self._instances, self._steps = dict(earlier._instances), dict(earlier._steps)
        self._call_memo = dict(earlier._call_memo)
        stale: set[Node] = set()
        if changed:
            for key in [key for key in self._instances if key[0].name in changed]:
                del self._instances[key]
                self._steps.pop(key, 0)
            self._call_memo = {key: each for key, each in self._call_memo.items() if not _names(each, changed)}
            stale = {node for _, node, each in earlier.body.having(_names_a_function) if _names(each, changed)}
        self.budget.allows(sum(self._steps.values()), CALLS)
        return stale

    @property
    def depends_on_edits(self) -> bool:
        """With recursion, what a call gives depends on which came first. So such a graph must be evaluated afresh."""
        return self._has_recursed and self._has_taken_over

    def _kept(self) -> int:
        memos = [*self.scope.memos.values(), self._call_memo]
        return len(self._readers[0]) + len(self._readers[1]) + sum(map(len, memos)) + len(self._instances)

    def is_bloated(self) -> bool:
        """Whether so much has been kept from earlier versions that it is time to start afresh."""
        self._size = self._size or self._kept()
        return self._kept() > self._size + max(self._size * _SPARE_SHARE, _SPARE_ENTRIES)

    def _evaluate(self, use_hints: bool, wiring: Wiring, producers: Sequence[Outputs]) -> Evaluation:
        key = (wiring, *producers)
        if known := self._call_memo.get((use_hints, *key)):
            return known
        evaluation = self._interrupted.pop(key, None) or self._evaluation(wiring, producers)
        callee = self._callee(evaluation.typed)
        try:
            tensors = self._tensors(evaluation, callee, wiring.spec.attrs.get("_output_shapes") if use_hints else None)
        except _TooDeep:
            self._interrupted[key] = evaluation
            raise
        names = () if tensors is None else evaluation.typed.output_names
        evaluation.outputs = self.scope.outputs(
            None if tensors is None else tuple(tensors), names, evaluation.output_frame()
        )
        if callee:
            self._call_memo[use_hints, *key] = evaluation
        else:
            self.scope.memos[use_hints][key] = evaluation
        return evaluation

    def _tensors(self, evaluation: Evaluation, callee: _Callee | None, hints: AttrValue | None) -> list[Tensor] | None:
        """What a node gives, with the shapes that can be inferred. None if not even their number is known."""
        slots = evaluation.typed.outputs
        if slots is None or not self.budget.allows_list(len(slots)) or (types := evaluation.output_dtypes()) is None:
            return None
        tensors = [Tensor(dtype) for dtype in types]
        if not evaluation.inputs_fit:
            return tensors
        try:
            if callee:
                tensors = self._results(evaluation, *callee, tensors)
            else:
                tensors = infer_outputs(
                    evaluation.typed, evaluation.tensors, tensors, self.scope.producer, self.scope.judge_version
                )
            return tensors if hints is None else sharpened(tensors, hints)
        except ShapeError as error:
            evaluation.shape_error = error.with_traceback(None)
            return [Tensor(dtype) for dtype in types]

    def _evaluation(self, wiring: Wiring, producers: Sequence[Outputs]) -> Evaluation:
        call = self.scope.call(wiring.spec)
        steps = call.signature.width if call.signature else 0
        # A node without inputs, such as a large constant, is evaluated only once.
        steps += len(wiring.spec.data) // _BYTES_PER_STEP if producers else 0
        for port, producer in zip(wiring.ports, producers, strict=True):
            # In a function, one input can stand for a whole list.
            if isinstance(port, str):
                steps += len(producer.names) + (0 if port[-1:].isdigit() else len(producer.tensors or ()))
        if not self.budget.allows_list(steps):
            call = Call(wiring.spec, None, self.budget)
            call.is_skipped = True
            producers = [MISSING if each is MISSING else UNKNOWN_OUTPUTS for each in producers]
        return Evaluation(call, wiring.ports, producers)

    def _callee(self, call: Call) -> _Callee | None:
        if call.signature and call.signature.is_function:
            return self.library.by_name[call.op], call.spec.attrs
        if call.op in DIRECT_CALLS and (func := call.values.get("f")) and func.name in self.library.by_name:
            return self.library.by_name[func.name], dict(func.attr)
        return None

    def _results(
        self, evaluation: Evaluation, function: Function, bindings: dict[str, AttrValue], declared: list[Tensor]
    ) -> list[Tensor]:
        arguments = tuple([Tensor(shape=each.shape, handle=each.handle) for each in evaluation.tensors])
        evaluation.body = body = self._instance(function, bindings, arguments)
        results = [tensor for each in returned(body).values() for tensor in each or [UNKNOWN_TENSOR]] if body else []
        if len(results) != len(declared):
            return declared
        return [Tensor(each.dtype, got.shape, None, got.handle) for each, got in zip(declared, results, strict=True)]

    def _instance(
        self, function: Function, bindings: dict[str, AttrValue] | None, arguments: tuple[Tensor, ...] | None
    ) -> Body | None:
        """With `arguments`, it is the body of an outright call, through which shapes flow."""
        use: _Use = (function, bindings, arguments)
        if self._call_depth:
            return self._body_for(use)
        # Chains of calls are longer than Python's stack. The deep end is evaluated first, and then found in the memo.
        waiting = [use]
        while True:
            try:
                body = self._body_for(waiting[-1])
            except _TooDeep as deep:
                self._instances[_key_of(waiting[-1])] = None
                waiting.append(deep.use)
                continue
            waiting.pop()
            if not waiting:
                return body
            del self._instances[_key_of(waiting[-1])]

    def _body_for(self, use: _Use) -> Body | None:
        function, bindings, arguments = use
        if (key := _key_of(use)) in self._instances:
            self._has_recursed |= self._instances[key] is None
            return self._instances[key]
        if self._call_depth >= _DEEPEST_CALL:
            raise _TooDeep(use)
        # Each function is looked at on its own whatever that costs, since that is linear.
        used = None if bindings is None else dict(function.signature.defaults) | _used(function, bindings)
        if key not in self._begun:
            is_afforded = used is None or self._affords(key, function, used)
            if not is_afforded or (nodes := function.bound_nodes(used or {})) is None:
                self.budget.skipped.add(CALLS)
                # Remembered, since a caller that waits for this call would else ask for it for ever.
                self._instances[key] = None
                return None
            self._begun[key] = nodes, self._arguments(function, used, arguments)
        # A function that calls itself finds this.
        self._instances[key] = None
        self._call_depth += 1
        use_hints = arguments is None
        try:
            body = Body(*self._begun[key], self.scope.memos[use_hints], partial(self._evaluate, use_hints))
        finally:
            self._call_depth -= 1
            del self._instances[key]
        body.function, body.bindings, body.is_called_outright = function, used, not use_hints
        self._instances[key] = body
        del self._begun[key]
        return body

    def _affords(self, key: tuple[Any, ...], function: Function, bindings: dict[str, AttrValue]) -> bool:
        steps = _STEPS_PER_BODY + _STEPS_PER_NODE * len(function.nodes) + function.edge_count + function.signature.width
        self._steps[key] = steps + function.bound_size(bindings)
        return self.budget.allows(self._steps[key], CALLS)

    def _arguments(
        self, function: Function, bindings: dict[str, AttrValue] | None, given: tuple[Tensor, ...] | None
    ) -> dict[str, Outputs]:
        call = self.scope.function_call(function.signature, bindings or {})
        remaining = list(given) if given and len(given) == call.input_count else []
        arguments = {}
        for position, arg in enumerate(function.signature.op.input_arg):
            slots = call.slots([arg])
            tensors = [(remaining.pop(0) if remaining else UNKNOWN_TENSOR)._replace(dtype=s.dtype) for s in slots or ()]
            hints = function.proto.arg_attr[position].attr if position in function.proto.arg_attr else {}
            if given is None and arg.handle_data:
                tensors = [each._replace(handle=_declared_handle(arg)) for each in tensors]
            if given is None and "_output_shapes" in hints and arg.type != dtypes.RESOURCE:
                tensors = sharpened(tensors, hints["_output_shapes"], strict=False)
            arguments[arg.name] = self.scope.outputs(
                None if slots is None else tuple(tensors), (("", len(tensors)),), ()
            )
        return arguments

    def afresh(self, nodes: list[Node]) -> Body:
        """Other versions of some of the graph's nodes, evaluated among the rest with no regard to `_output_shapes`."""
        names = {node.name for node in nodes}
        others = {name: outputs for name, outputs in self.body.outputs.items() if name not in names}
        return Body(nodes, others, self.scope.memos[False], partial(self._evaluate, False))

    def nearest_op(self, name: str) -> str | None:
        """Looked for only for the first few names, since it is slow."""
        if name not in self._nearest_ops and len(self._nearest_ops) < _MOST_SUGGESTIONS:
            self._nearest_ops[name] = nearest(name, [*self.scope.catalogue, *self.scope.functions])
        return self._nearest_ops.get(name)

    @property
    def called(self) -> set[Function]:
        """The functions that the graph's nodes use, directly or not."""
        if self._called is None:
            callers = self.body.passing(_names_a_function) if self.library.functions else set()
            self._called = self.library.reachable({name for each in callers for name in each.call.spec.mentions})
        return self._called

    @property
    def function_bodies(self) -> list[Body]:
        """Every function at least once: as each of its callers binds it, or else on its own."""
        if self._function_bodies is None:
            self._function_bodies = self._find_function_bodies()
        return self._function_bodies

    def _find_function_bodies(self) -> list[Body]:
        found: dict[Body, None] = {}
        covered: set[Function] = set()
        pending: list[Body | None] = [self.body]
        for function in self.library.functions:
            while pending:
                if (body := pending.pop()) and body not in found:
                    found[body] = None
                    covered.update([body.function] if body.function else [])
                    callers = dict.fromkeys([evaluation for _, _, evaluation in body.having(_names_a_function)])
                    pending += [inner for evaluation in callers for inner in self._bodies_named_by(evaluation)]
            if function not in covered and function not in self.called:
                pending.append(self._instance(function, None, None))
        rest = [*pending, *[self._instance(each, None, None) for each in self.library.functions if each not in covered]]
        return [body for body in dict.fromkeys([*found, *rest]) if body and body is not self.body]

    def _bodies_named_by(self, evaluation: Evaluation) -> list[Body | None]:
        if evaluation.body:
            return [evaluation.body]
        call, functions = evaluation.call, self.library.by_name
        named = [(func.name, dict(func.attr)) for _, func in call.functions]
        if call.signature and call.signature.is_function:
            named.append((call.op, call.spec.attrs))
        return [self._instance(functions[name], bindings, None) for name, bindings in named if name in functions]

    def body_of(self, function: Function) -> Body:
        """The body to show in an editor: one that depends on no caller, unless there is just one."""
        bodies = [body for body in self.function_bodies if body.function is function]
        return bodies[0] if len(bodies) == 1 else self.alone(function)

    def alone(self, function: Function) -> Body:
        """A function's body on the arguments that it declares, whoever calls it."""
        body = self._instance(function, None, None)
        assert body
        return body


def _names_a_function(evaluation: Evaluation) -> bool:
    call = evaluation.call
    return bool(call.functions) or call.is_skipped or (call.signature is not None and call.signature.is_function)


def _names(evaluation: Evaluation, functions: set[str]) -> bool:
    return not functions.isdisjoint(evaluation.call.spec.mentions)


def _declared_handle(arg: OpDef.ArgDef) -> tuple[tuple[int, Shape], ...]:
    """What a function says that its argument holds."""
    entries: list[Any] = arg.handle_data[:]
    return tuple(
        [(each.dtype, None if shape_problem(each.shape, partial=True) else shape_of(each.shape)) for each in entries]
    )


def _used(function: Function, bindings: dict[str, AttrValue]) -> dict[str, AttrValue]:
    if not bindings:
        return {}
    names = [name for name in bindings if name in function.placeholders or name in function.signature.attrs]
    return {name: bindings[name] for name in sorted(names)}


def _key_of(use: _Use) -> tuple[Any, ...]:
    function, bindings, arguments = use
    if not bindings:
        return function, None if bindings is None else (), arguments
    spelled = [(name, each.SerializeToString(deterministic=True)) for name, each in _used(function, bindings).items()]
    return function, tuple(spelled), arguments


def resolve(body: Body, text: str) -> tuple[Outputs, list[Tensor] | None]:
    """The producer that an input names, and the tensors if it has them and they are known."""
    source, port = split_input(text, in_function=body.function is not None)
    producer = body.outputs.get(source, MISSING)
    return producer, None if producer.tensors is None or text[:1] == "^" else producer.select(port)


@lru_cache(maxsize=1)
def live_nodes(body: Body) -> set[int]:
    """The nodes of a function that its results or its effects depend on."""
    proto, calls = body.owner.proto, [evaluation.call for evaluation in body.evaluations]
    named = [split_input(text, in_function=True)[0] for text in [*proto.ret.values(), *proto.control_ret.values()]]
    found = [body.index[name] for name in named if name in body.index]
    found += [index for index, call in enumerate(calls) if call.signature and call.signature.op.is_stateful]
    live = set(found)
    for index in found:
        new = {body.index[name] for name in body.nodes[index].sources if name in body.index} - live
        live |= new
        found += new
    return live


def returned(body: Body) -> dict[str, list[Tensor] | None]:
    """What a function's body gives for each output."""
    ret = body.owner.proto.ret
    outputs = body.owner.signature.op.output_arg
    return {arg.name: resolve(body, ret[arg.name])[1] if arg.name in ret else None for arg in outputs}
