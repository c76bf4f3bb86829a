"""TensorFlow numbers the functions that it traces, so two exports of one model name them differently."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from pbtxt.kinds.tensorflow.attrs import funcs_in, nested_values
from pbtxt.kinds.tensorflow.nodes import split_input
from pbtxt.kinds.tensorflow.protos import AttrValue, FunctionDef, GraphDef, MetaGraphDef, NodeDef

# Attrs whose string is the name of a function.
_NAMING_ATTRS = ("forward_function_name", "backward_function_name")
# Attrs whose string is a label, with the part of it that each export makes up.
_LABELS = {
    "_user_specified_name": re.compile(rb"^\d+$"),
    "api_implements": re.compile(rb"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"),
}
# The names that TensorFlow makes up for a lookup table.
_TABLE_NAME = re.compile(rb"(?:table_)?\d+(?:_load_\d+_\d+)*|hash_table_[0-9a-f-]{36}(?:_load_\d+_\d+)*")
_DIGITS = b"0123456789"


def _stem(name: str) -> str:
    return re.sub(r"_\d+(?=_|$)|(?<=key_value_init)\d+", "", name)


def counterparts(old: GraphDef, new: GraphDef) -> dict[str, str]:
    """For each function that only the old graph has, the one of the same stem that only the new one has in its role."""
    before, after = ({each.signature.name: each for each in graph.library.function} for graph in (old, new))
    gone, come = before.keys() - after.keys(), after.keys() - before.keys()
    paired: dict[str, str] = {}
    pending: list[tuple[Iterable[NodeDef], Iterable[NodeDef]]] = [(old.node, new.node)] if gone and come else []
    pending += [(before[name].node_def, after[name].node_def) for name in before if pending and name in after]

    def pair(first: str, second: str) -> None:
        if first in gone and second in come and _stem(first) == _stem(second):
            paired[first] = second
            gone.remove(first)
            come.remove(second)
            pending.append((before[first].node_def, after[second].node_def))

    def follow_calls() -> None:
        while pending:
            first, second = (dict(_calls(nodes)) for nodes in pending.pop())
            for role, name in first.items():
                pair(name, second.get(role, ""))

    follow_calls()
    # What nothing calls is paired in the order of tracing. A caller is traced last, and so is taken first.
    left: dict[str, list[str]] = defaultdict(list)
    for name in sorted(come, key=_numbers):
        left[_stem(name)].append(name)
    for name in sorted(gone, key=_numbers, reverse=True):
        candidates = left[_stem(name)]
        while candidates and name in gone:
            pair(name, candidates.pop())
        follow_calls()
    return paired


def _numbers(name: str) -> list[tuple[int, str]]:
    return [(len(digits), digits) for digits in reversed(re.findall(r"\d+", name))]


def _calls(nodes: Iterable[NodeDef]) -> Iterator[tuple[tuple[str, str, int], str]]:
    """Each name that may be a function's, after its role: the node, the attr and the place in it."""
    for node in nodes:
        yield (node.name, "", 0), node.op
        for key, value in node.attr.items():
            yield from (((node.name, key, at), func.name) for at, func in enumerate(funcs_in(value)))


def rename_in_graph(graph: GraphDef, names: dict[str, str]) -> None:
    for function in graph.library.function:
        function.signature.name = names.get(function.signature.name, function.signature.name)
        _rename_in_attrs(function.attr.items(), names)
    for node in [*graph.node, *[node for function in graph.library.function for node in function.node_def]]:
        node.op = names.get(node.op, node.op)
        _rename_in_attrs(node.attr.items(), names)
    for each in graph.library.gradient:
        each.function_name = names.get(each.function_name, each.function_name)
        each.gradient_func = names.get(each.gradient_func, each.gradient_func)


def _rename_in_attrs(attrs: Iterable[tuple[str, AttrValue]], names: dict[str, str]) -> None:
    for key, value in attrs:
        if key in _NAMING_ATTRS and (name := names.get(value.s.decode(errors="replace"))):
            value.s = name.encode()
        for func in [func for each in nested_values(value) for func in funcs_in(each)]:
            func.name = names.get(func.name, func.name)


def rename_in_objects(meta_graph: MetaGraphDef, names: dict[str, str]) -> None:
    objects: Any = meta_graph.object_graph_def
    for name in names.keys() & set(objects.concrete_functions):
        objects.concrete_functions[names[name]].CopyFrom(objects.concrete_functions[name])
        del objects.concrete_functions[name]
    for node in objects.nodes:
        if node.HasField("function"):
            node.function.concrete_functions[:] = [names.get(each, each) for each in node.function.concrete_functions]
        elif (bare := node.bare_concrete_function).concrete_function_name in names:
            bare.concrete_function_name = names[bare.concrete_function_name]
        elif (captured := node.captured_tensor).concrete_function in names:
            captured.concrete_function = names[captured.concrete_function]


def even_function(old: FunctionDef, new: FunctionDef) -> None:
    """Changes the old function where it differs from the new one only by numbering."""
    _even_names(old, new)
    _even_labels(old, new)
    _even_colocations(old, new)


def _even_names(old: FunctionDef, new: FunctionDef) -> None:
    """Arguments go by position, and their names hold the numbers of functions, captured tensors and tables."""
    taken = {each.name for each in old.signature.input_arg} | {node.name for node in old.node_def}
    pairs: list[tuple[Any, Any]] = list(zip(old.signature.input_arg, new.signature.input_arg, strict=False))
    pairs += zip(
        *[[node for node in each.node_def if "key_value_init" in node.name] for each in (old, new)], strict=False
    )
    names = {}
    for first, second in pairs:
        if second.name not in taken and _stem(first.name) == _stem(second.name):
            taken.add(second.name)
            names[first.name] = second.name
            first.name = second.name
    if not names:
        return

    def renamed(text: str) -> str:
        source = split_input(text, in_function=True)[0]
        return text.replace(source, names[source], 1) if source in names else text

    for node in old.node_def:
        node.input[:] = list(map(renamed, node.input))
    for key in old.ret:
        old.ret[key] = renamed(old.ret[key])
    old.signature.control_output[:] = list(map(renamed, old.signature.control_output))
    control_ret = {renamed(key): renamed(value) for key, value in old.control_ret.items()}
    old.control_ret.clear()
    old.control_ret.update(control_ret)


def even_table_names(old: GraphDef, new: GraphDef) -> None:
    """Made-up names are taken from the new side, but for where that would change which nodes share a table."""
    before, after = dict(_table_names(old)), dict(_table_names(new))
    pairs = {(before[key].s, after[key].s) for key in before.keys() & after.keys()}
    if len({first for first, _ in pairs}) == len({second for _, second in pairs}) == len(pairs):
        for key in before.keys() & after.keys():
            before[key].s = after[key].s


def _table_names(graph: GraphDef) -> Iterator[tuple[tuple[str, str], AttrValue]]:
    """Each after the names of its function and its node."""
    for owner, nodes in [("", graph.node), *[(each.signature.name, each.node_def) for each in graph.library.function]]:
        for node in nodes:
            if "HashTable" in node.op and "shared_name" in node.attr:
                if _TABLE_NAME.fullmatch(node.attr["shared_name"].s):
                    yield (owner, node.name), node.attr["shared_name"]


def _even_labels(old: FunctionDef, new: FunctionDef) -> None:
    """Labels that differ only in what was drawn or counted at export are taken from the new side."""
    pairs = [(old.attr, new.attr)]
    pairs += [(old.arg_attr[at].attr, new.arg_attr[at].attr) for at in old.arg_attr.keys() & new.arg_attr.keys()]
    for before, after in pairs:
        for key in _LABELS.keys() & before.keys() & after.keys():
            if _LABELS[key].sub(b"#", before[key].s) == _LABELS[key].sub(b"#", after[key].s) and after[key].s:
                before[key].s = after[key].s


def _even_colocations(old: FunctionDef, new: FunctionDef) -> None:
    """A node may be placed with a captured tensor, which goes by its number, and is no node of the function."""
    after = {node.name: node for node in new.node_def}
    nodes = {f"loc:@{node.name}".encode() for node in [*old.node_def, *new.node_def]}
    for node in old.node_def:
        if "_class" in node.attr and node.name in after and "_class" in after[node.name].attr:
            places = node.attr["_class"].list.s
            for at, (first, second) in enumerate(zip(places, after[node.name].attr["_class"].list.s, strict=False)):
                if first.rstrip(_DIGITS) == second.rstrip(_DIGITS) and nodes.isdisjoint((first, second)):
                    places[at] = second
