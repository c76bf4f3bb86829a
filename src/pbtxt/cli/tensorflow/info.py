"""`pbtxt info`."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from pbtxt.cli import console
from pbtxt.cli.console import flat, say
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import read_input, real_path, shown_path
from pbtxt.diagnostics import CannotRun
from pbtxt.files import naming
from pbtxt.kinds import all_settings, model_file
from pbtxt.kinds.tensorflow.analysis import GraphAnalysis, graphs_of
from pbtxt.kinds.tensorflow.containers import served, tags_of
from pbtxt.kinds.tensorflow.kind import TensorFlow
from pbtxt.kinds.tensorflow.summary.model import Model, NamedTensor
from pbtxt.kinds.tensorflow.summary.oldest import oldest_release
from pbtxt.kinds.tensorflow.tensors import show_shape
from pbtxt.lint.engine import Report
from pbtxt.message.source import open_source, require_type
from pbtxt.settings import LAYOUT
from pbtxt.tensorflow import parts

EXAMPLE = "pbtxt info saved_model/"
# So that any model fits one screen. JSON leaves nothing out.
_MOST_TENSORS, _MOST_SIGNATURES, _MOST_NAMES = 6, 3, 3
_WIDTH, _LABEL_WIDTH, _LINES_OF_OPS = 100, 12, 3

Facts = dict[str, Any]


def configure(parser: CommandLine) -> None:
    parser.add_argument("model", metavar="MODEL", type=model_file, help="a graph, a .meta file or a SavedModel")
    parser.add_argument("--output-format", choices=("text", "json"), default="text", help="default: text")
    parser.setting_flags("info", all_settings())


def run(arguments: Arguments) -> int:
    path = real_path(arguments.model, arguments)
    settings = arguments.workspace.settings_for(path)
    with naming(shown_path(arguments.model, arguments)):
        source = open_source(read_input(arguments.model), path, None, settings[LAYOUT])
        report = arguments.workspace.check(source, settings)
        if source.tree is None:
            require_type(source, report.choice)
        report.require_whole()
        if report.unread and graphs_of(report.analysis):
            raise CannotRun(report.unread[0])
        descriptor = report.choice.descriptor
        facts: Facts = {"type": descriptor and descriptor.full_name, "reason": report.choice.reason}
        if graphs_of(report.analysis):
            facts |= _of_model(report, arguments.workspace.kind(TensorFlow, settings))
        elif report.analysis and (kind := arguments.workspace.kind_of(source, report.choice, settings)):
            facts |= kind.summary(report.analysis)
    if arguments.output_format == "json":
        console.write(sys.stdout, json.dumps(facts, indent=2) + "\n")
    else:
        for label, lines in _rows(facts):
            for at, line in enumerate(lines):
                say(f"{'' if at else label:{_LABEL_WIDTH}}{flat(line)}")
    return console.CLEAN


def _of_model(report: Report, kind: TensorFlow) -> Facts:
    """Of several meta graphs, the one that is served, or else the first."""
    assert isinstance(report.analysis, GraphAnalysis)
    graphs = graphs_of(report.analysis)
    held, graph = graphs[served([held for held, _ in graphs])]
    model, subject = Model(held, graph), report.analysis.subject
    if held.meta_graph:
        subject = subject._replace(type_name="MetaGraphDef", data=held.meta_graph)
    oldest = oldest_release(subject, kind.catalogue, report.analysis)
    return {
        "tags": model.tags,
        "other_meta_graphs": [tags_of(other) for other, _ in graphs if other is not held],
        "inputs": list(map(_tensor, model.inputs)),
        "outputs": list(map(_tensor, model.outputs)),
        "signatures": {
            name: {side: {key: _tensor(each) for key, each in keyed.items()} for side, keyed in entry._asdict().items()}
            for name, entry in model.signatures.items()
        },
        "functions": model.functions,
        "variables": model.variables,
        "frozen": model.is_frozen,
        "parameters": model.parameters,
        "parameter_bytes": model.parameter_bytes,
        "devices": model.devices,
        "ops": model.ops,
        "foreign_ops": model.foreign_ops,
        "oldest_tensorflow": oldest and oldest.name,
        "runs_on_cpu": not any(each.rule == "no-kernel" for each in report.findings),
    }


def _tensor(tensor: NamedTensor) -> Facts:
    return parts.tensor(*tensor)._asdict()


def _rows(facts: Facts) -> Iterable[tuple[str, list[str]]]:
    yield "type", [f"{facts['type'] or 'no schema'}, because {facts['reason']}"]
    if "tags" not in facts:
        yield from _tensor_rows(facts) if "inputs" in facts else ()
        yield "parts", _filled([f"{count:,} {op}" for op, count in facts.get("ops", {}).items()], "")
        return
    others = [f"not shown: the meta graph tagged {', '.join(tags)}" for tags in facts["other_meta_graphs"]]
    yield "tags", [", ".join(facts["tags"])] * bool(facts["tags"]) + _first(others, _MOST_NAMES)
    yield from _signature_rows(facts["signatures"]) if facts["signatures"] else _tensor_rows(facts)
    holder = f"in {_counted(facts['variables'], 'variable')}" if facts["variables"] else "in constants"
    holder += ": it is frozen" if facts["frozen"] else ""
    count = facts["parameters"]
    amount = "an unknown number" if count is None else f"{count:,} ({_size(facts['parameter_bytes'])})"
    yield "parameters", [f"{amount}, {holder}"]
    nodes = _counted(sum(facts["ops"].values()), "node")
    yield "size", [nodes + (f", {_counted(len(facts['functions']), 'function')}" if facts["functions"] else "")]
    yield "ops", _filled([f"{count:,} {op}" for op, count in facts["ops"].items()], ", which `pbtxt ops list` shows")
    yield "devices", _first([f"{name}: {_counted(n, 'node')}" for name, n in facts["devices"].items()], _MOST_NAMES)
    foreign = [f"{op}: {home or 'TensorFlow has no such op'}" for op, home in facts["foreign_ops"].items()]
    yield "other ops", _first(foreign, _MOST_NAMES)
    oldest = facts["oldest_tensorflow"]
    yield "oldest", [f"TensorFlow {oldest}" if oldest else "unknown, since it has errors; `pbtxt check` shows them"]
    if not facts["runs_on_cpu"]:
        yield "kernels", ["some ops have none for a CPU; `pbtxt check` shows them"]


def _tensor_rows(facts: Facts) -> Iterable[tuple[str, list[str]]]:
    for side in ("inputs", "outputs"):
        yield (
            side,
            _first([f"{each['name']}  {_typed(each)}".removesuffix("  ?") for each in facts[side]], _MOST_TENSORS)
            or ["none found"],
        )


def _signature_rows(signatures: Facts) -> Iterable[tuple[str, list[str]]]:
    """The default one in full, and of the others only the names."""
    shown = "serving_default" if "serving_default" in signatures else next(iter(signatures))
    others = _first([name for name in signatures if name != shown], _MOST_SIGNATURES)
    yield "signature", [shown + (f" (also: {', '.join(others)})" if others else "")]
    for side, keyed in signatures[shown].items():
        yield side, _first([f"{key}  {_typed(each)}  ({each['name']})" for key, each in keyed.items()], _MOST_TENSORS)


def _typed(tensor: Facts) -> str:
    return f"{tensor['dtype'] or ('' if tensor['shape'] else '?')}{show_shape(tensor['shape'])}"


def _first(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], f"and {len(lines) - most:,} more"]


def _filled(items: list[str], where_more_are: str) -> list[str]:
    """As many as fit a few lines."""
    lines: list[str] = []
    for at, item in enumerate(items):
        if lines and _LABEL_WIDTH + len(f"{lines[-1]}, {item}") <= _WIDTH:
            lines[-1] += f", {item}"
        elif len(lines) < _LINES_OF_OPS:
            lines.append(item)
        else:
            return [*lines, f"and {len(items) - at:,} more{where_more_are}"]
    return lines


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _size(count: int) -> str:
    for unit, size in [("GB", 10**9), ("MB", 10**6), ("kB", 10**3)]:
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return _counted(count, "byte")
