"""Regenerate the op signatures, the kernel table, and how releases differ. Usage: bundle_releases.py FOLDER

Each release is installed into FOLDER, which takes about 30 GB.
"""

import json
import subprocess
import sys
import zlib
from pathlib import Path

from tensorflow_releases import FOR_GPUS, LATEST, RELEASES, install

import pbtxt
from pbtxt import wire
from pbtxt.kinds.tensorflow.releases import History

PACKAGE = Path(__file__).resolve().parent.parent / "src" / "pbtxt" / "kinds" / "tensorflow"


def exported(folder, release):
    results = folder / release / "exported"
    if not (results / "ops_with_contrib").exists():
        python = install(folder, release)
        results.mkdir(exist_ok=True)
        subprocess.run([python, Path(__file__).with_name("export_release.py"), results], check=True)
    return results


def signatures(path):
    """By name, and without their documentation."""
    ops = pbtxt.load(path, "tensorflow.OpList").op
    for op in ops:
        op.ClearField("summary")
        op.ClearField("description")
        if op.HasField("deprecation"):
            op.deprecation.ClearField("explanation")
        for part in (*op.input_arg, *op.output_arg, *op.attr):
            part.ClearField("description")
    return {op.name: op.SerializeToString(deterministic=True) for op in ops}


def op_list(ops):
    return b"".join(wire.delimited(wire.tag(1, wire.LENGTH), op) for op in ops)


def kernel_lines(results, device):
    """For each op, its line of the table. A kernel with a label is used only by a node that asks for it."""
    choices = {}
    # Early releases have an XLA device on every machine, and place there what has no other kernel.
    devices = {device, "DEFAULT", *{f"XLA_{device}"}.intersection((results / "devices").read_text().split())}
    for kernel in pbtxt.load(results / "kernels", "tensorflow.KernelList").kernel:
        if kernel.device_type in devices and not kernel.label:
            types = {each.name: frozenset(each.allowed_values.list.type) for each in kernel.constraint}
            choices.setdefault(kernel.op, set()).add(frozenset((name, each) for name, each in types.items() if each))
    return {op: f"{op} {device} {spelled(merged(each))}" for op, each in choices.items()}


def merged(choices):
    """Kernels that differ only in the dtypes of one attr become one."""
    if frozenset() in choices:
        return {frozenset()}
    for attr in sorted({name for choice in choices for name, _ in choice}):
        types, others = {}, set()
        for choice in choices:
            if own := dict(choice).get(attr):
                types.setdefault(choice - {(attr, own)}, set()).update(own)
            else:
                others.add(choice)
        choices = others | {rest | {(attr, frozenset(each))} for rest, each in types.items()}
    return choices


def spelled(choices):
    def constraint(name, types):
        return f"{name}={','.join(map(str, sorted(types)))}"

    return "|".join(sorted("&".join(sorted(constraint(*each) for each in choice)) or "*" for choice in choices))


def main(folder):
    results = {release: exported(folder, release) for release in [*RELEASES, FOR_GPUS]}
    history, newer_ops, newer_kernels = History(), {}, {}
    for release in reversed(RELEASES):
        ops, kernels = signatures(results[release] / "ops"), kernel_lines(results[release], "CPU")
        facts = json.loads((results[release] / "facts").read_text())
        entry = {"name": release, **facts}
        if release != LATEST:
            entry["absent_ops"] = sorted(newer_ops.keys() - ops.keys())
            lines = {**{op: f"{op} CPU " for op in newer_kernels if op in ops}, **kernels}
            entry["kernels"] = sorted(line for op, line in lines.items() if line != newer_kernels.get(op))
        changed = [ops[name] for name in sorted(ops) if release != LATEST and ops[name] != newer_ops.get(name)]
        history.facts.append(json.dumps(entry))
        history.ops.append(op_list(changed))
        newer_ops, newer_kernels = ops, kernels
    oldest = results[next(iter(RELEASES))]
    contrib = signatures(oldest / "ops_with_contrib").keys() - signatures(oldest / "ops").keys()
    history.contrib_ops.extend(sorted(contrib))
    (PACKAGE / "releases.binpb.z").write_bytes(zlib.compress(history.SerializeToString(), 9))

    known = signatures(results[LATEST] / "ops")
    (PACKAGE / "ops.binpb").write_bytes(op_list(known[name] for name in sorted(known)))
    tables = [kernel_lines(results[LATEST], "CPU"), kernel_lines(results[FOR_GPUS], "GPU")]
    lines = sorted(line for table in tables for op, line in table.items() if op in known)
    header = f"# The kernels of TensorFlow {RELEASES[LATEST]}; see kernels.py. Written by scripts/bundle_releases.py."
    (PACKAGE / "kernels.txt").write_text("\n".join([header, *lines, ""]))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
