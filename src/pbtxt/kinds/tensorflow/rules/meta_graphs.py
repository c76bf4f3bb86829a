"""Rules about what a MetaGraphDef or SavedModel holds beside its graph. Places start from the file's root."""

from collections.abc import Iterator
from typing import Any

from pbtxt import wire
from pbtxt.diagnostics import LONGEST, Rule, shorten
from pbtxt.kinds.tensorflow.body import Body
from pbtxt.kinds.tensorflow.bundled import message_class
from pbtxt.kinds.tensorflow.containers import EmbeddedGraph
from pbtxt.kinds.tensorflow.graph import Graph, resolve
from pbtxt.kinds.tensorflow.protos import MetaGraphDef, TensorInfo
from pbtxt.kinds.tensorflow.rules.examples import FLOAT, X, arg, function, library, node, op
from pbtxt.kinds.tensorflow.rules.wiring import about
from pbtxt.kinds.tensorflow.values import MISSING
from pbtxt.lint.rule import Finding, Findings
from pbtxt.message.place import Place
lazy from pbtxt.kinds.tensorflow.provenance import home_of, is_in_contrib_of

_OBJECT_GRAPH = 7


def _served(name: str) -> str:
    entry = f'signature_def {{ key: "serve" value {{ inputs {{ key: "in" value {{ name: "{name}" }} }} }} }}\n'
    return "graph_def {\n" + X + "}\n" + entry


signature_tensor = Rule(
    "signature-tensor",
    reason="A signature of a SavedModel or MetaGraphDef names a tensor that its graph lacks, so calling it fails.",
    bad=_served("x:1"),
    good=_served("x:0"),
    fix="Correct the name. The editor's rename keeps signatures in step.",
)


def _saved(name: str) -> str:
    return (
        "graph_def {\n" + library(function()) + f'}}\nobject_graph_def {{ concrete_functions {{ key: "{name}" }} }}\n'
    )


def _using(name: str) -> str:
    ops = "meta_info_def { stripped_op_list {\n" + op(arg(), name=name) + "} }\n"
    return ops + "graph_def {\n" + X + node("y", name, "x", **({"T": FLOAT} if name == "Relu" else {})) + "}\n"


object_function = Rule(
    "object-function",
    reason="A SavedModel's object graph names a function that its library lacks, so `tf.saved_model.load` fails.",
    bad=_saved("g"),
    good=_saved("f"),
    fix="Put the function back, or export the model again.",
)
unregistered_op = Rule(
    "unregistered-op",
    reason="Only the model's own op list has the op, so the program that loads the model must register it first. Under "
    "a target that lacks it, this is an error.",
    bad=_using("CaseFoldUTF8"),
    good=_using("Relu"),
    fix="Import the package or load the library that has the op. Give its op list with `--ops` to say that you do.",
    severity="warning",
)


def meta_graph_findings(graph: Graph, held: EmbeddedGraph, saved: list[tuple[Place, str]]) -> Findings:
    yield from _signature_findings(graph, held)
    for place, name in saved:
        if name not in graph.library.by_name:
            message = f"the object graph names the function `{shorten(name, LONGEST)}`, which is not in the library"
            yield Finding(place, message, absent=name).of(object_function)
    yield from (finding.below(held.place).of(unregistered_op) for finding in _unregistered(graph))


def saved_functions(held: EmbeddedGraph) -> list[tuple[Place, str]]:
    """Each place at which the object graph names a function."""
    objects: Any = message_class("SavedObjectGraph").FromString(b"".join(wire.values(held.meta_graph, _OBJECT_GRAPH)))
    top = (*held.meta_place, "object_graph_def")
    found = [((*top, "concrete_functions", name), name) for name in sorted(objects.concrete_functions)]
    for index, each in enumerate(objects.nodes):
        if (kind := each.WhichOneof("kind")) == "function":
            names = enumerate(each.function.concrete_functions)
            found += [((*top, "nodes", index, kind, "concrete_functions", at), name) for at, name in names]
        elif kind == "bare_concrete_function":
            found.append(
                (
                    (*top, "nodes", index, kind, "concrete_function_name"),
                    each.bare_concrete_function.concrete_function_name,
                )
            )
    return found


def _unregistered(graph: Graph) -> Findings:
    """Once for each op, at the first node that has it."""
    catalogue, seen = graph.scope.catalogue, set()
    for body in [graph.body, *graph.function_bodies] if catalogue.own_names() else ():
        for index, each, _ in body.where(lambda evaluation: (found := evaluation.call.signature) and found.is_embedded):
            if (name := each.spec.op) not in seen:
                seen.add(name)
                message = f"{about(each)}: {catalogue.release or 'TensorFlow itself'} has no op `{shorten(name)}`"
                hint = home_of(name, catalogue.release) or "it is a custom op, whose library must be loaded first"
                is_certain = catalogue.release is not None and not is_in_contrib_of(name, catalogue.release)
                yield Finding((*_place_of(body, graph), index, "op"), message, hint, is_certain=is_certain)


def _place_of(body: Body, graph: Graph) -> Place:
    return ("library", "function", graph.library.positions[body.function], "node_def") if body.function else ("node",)


def _signature_findings(graph: Graph, held: EmbeddedGraph) -> Iterator[Finding]:
    if not held.signatures:
        return
    for key, signature in sorted(MetaGraphDef.FromString(held.signatures).signature_def.items()):
        for side in ("inputs", "outputs"):
            for label, info in sorted(getattr(signature, side).items()):
                for place, name in tensor_names(
                    info, (*held.meta_place, "signature_def", key, "value", side, label, "value")
                ):
                    producer, tensors = resolve(graph.body, name)
                    # Without an index, the name may be that of an op to run.
                    if producer is MISSING or (":" in name and producer.tensors is not None and tensors is None):
                        message = f"signature `{shorten(key)}`: `{shorten(name, LONGEST)}` is not in the graph"
                        yield Finding(place, message, absent=name.partition(":")[0]).of(signature_tensor)


def tensor_names(info: TensorInfo, place: Place) -> Iterator[tuple[Place, str]]:
    if info.name:
        yield (*place, "name"), info.name
    for field, name in info.coo_sparse.ListFields():
        yield (*place, "coo_sparse", field.name), name
    for index, component in enumerate(info.composite_tensor.components):
        yield from tensor_names(component, (*place, "composite_tensor", "components", index))
