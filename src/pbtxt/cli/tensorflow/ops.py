"""`pbtxt ops`."""

import os
import sys
lazy import subprocess
lazy import tempfile

from pbtxt.cli import console
from pbtxt.cli.console import say
from pbtxt.cli.environment import USERS_ENVIRONMENT
from pbtxt.cli.flags import Arguments, CommandLine
from pbtxt.cli.inputs import STDIN, read_input, real_path, shown_path
from pbtxt.cli.outputs import refuse_to_overwrite, write_output
from pbtxt.diagnostics import CannotRun
from pbtxt.files import naming, read_bytes
from pbtxt.kinds import all_settings, model_file
from pbtxt.kinds.tensorflow import containers
from pbtxt.kinds.tensorflow.bundled import short_name
from pbtxt.kinds.tensorflow.kind import TensorFlow
from pbtxt.kinds.tensorflow.protos import OpList
from pbtxt.message.bridge import write_message
from pbtxt.message.source import BINARY_SUFFIXES, Format, open_source
from pbtxt.settings import Settings
from pbtxt.slips import did_you_mean
from pbtxt.text import decode
lazy from pbtxt.kinds.tensorflow.provenance import home_of, since_when
lazy from pbtxt.kinds.tensorflow.shapes.table import described

EXAMPLE = "pbtxt ops show Conv2D"
# Runs in the user's Python, of any age. Its arguments are the files for the ops before and after, and the libraries.
_EXPORT = """
import sys
import tensorflow as tf
try:
    from tensorflow.python.client import pywrap_tf_session as c_api
except ImportError:
    from tensorflow.python import pywrap_tensorflow as c_api
def write(path):
    with open(path, "wb") as file:
        file.write(c_api.TF_GetBuffer(c_api.TF_GetAllOpList()))
write(sys.argv[1])
for library in sys.argv[3:]:
    tf.load_op_library(library)
write(sys.argv[2])
"""


def configure(parser: CommandLine) -> None:
    actions = parser.action("ACTION")

    def action(name: str, summary: str, example: str) -> CommandLine:
        added: CommandLine = actions.add_parser(
            name, help=summary, description=summary, epilog=f"example:\n  {example}"
        )
        return added

    listing = action("list", "list all ops, or those that a graph uses with their counts", "pbtxt ops list frozen.pb")
    listing.add_argument("graph", metavar="GRAPH", type=model_file, nargs="?")
    listing.setting_flags("ops list", all_settings())
    showing = action("show", "print an op's signature", EXAMPLE)
    showing.add_argument("name", metavar="NAME")
    showing.setting_flags("ops show", all_settings())
    example = "pbtxt ops export --python venv/bin/python --library my_op.so -o ops.pbtxt"
    export = action("export", "write the op list of an installed TensorFlow", example)
    export.add_argument("--python", default=sys.executable, help="the Python that has TensorFlow; default: this one")
    export.add_argument("--library", action="append", default=[], metavar="FILE", help="a custom op library to load")
    export.flag("--only-added", "write only the ops that the libraries add")
    export.add_argument("-o", "--output", metavar="FILE", default=STDIN, help="text, or binary for .pb and .binpb")


def run(arguments: Arguments) -> int:
    {"list": _list, "show": _show, "export": _export}[arguments.action](arguments)
    return console.CLEAN


def _list(arguments: Arguments) -> None:
    path = arguments.graph and real_path(arguments.graph, arguments)
    settings = arguments.workspace.settings_for(path)
    catalogue = arguments.workspace.kind(TensorFlow, settings).catalogue
    if arguments.graph is None:
        say("\n".join(sorted(catalogue)))
        return
    with naming(shown_path(arguments.graph, arguments)):
        message = arguments.workspace.load(open_source(read_input(arguments.graph), path), settings)
        if short_name(message.DESCRIPTOR) not in containers.GRAPH_TYPES:
            raise CannotRun(f"it is {message.DESCRIPTOR.full_name}, not a graph")
    counts = containers.commonest_first(node.op for node in containers.nodes_in(message))
    width = len(str(max(counts.values(), default=0)))
    for op, count in counts.items():
        say(f"{count:{width}} {op}".replace("\n", "\\n"))


def _show(arguments: Arguments) -> None:
    kind = arguments.workspace.kind(TensorFlow, arguments.workspace.settings_for(None), as_in_editor=True)
    catalogue, name = kind.catalogue, arguments.name
    if (signature := catalogue.get(name)) is None:
        home = home_of(name, catalogue.release)
        raise CannotRun(f"unknown op `{name}`" + (f"; {home}" if home else did_you_mean(name, list(catalogue))))
    since = since_when(name) if signature.is_stock else ""
    op, api = signature.op, kind.prose.of(name)
    prose = [(api and api.summary) or op.summary, (api and api.description) or op.description]
    say("\n\n".join(filter(None, [described(signature) + (since and f"\n  {since}"), *map(str.strip, prose)])))


def _export(arguments: Arguments) -> None:
    if arguments.only_added and not arguments.library:
        raise CannotRun("`--only-added` needs a `--library`")
    refuse_to_overwrite(arguments.output, arguments.library, Settings())
    python = os.path.abspath(arguments.python) if os.sep in arguments.python else arguments.python
    with tempfile.TemporaryDirectory() as scratch:
        before, after = os.path.join(scratch, "before"), os.path.join(scratch, "after")
        command = [python, "-c", _EXPORT, before, after, *map(os.path.abspath, arguments.library)]
        try:
            # Away from the current folder, where another `tensorflow` might be found first.
            result = subprocess.run(
                command, cwd=scratch, env=USERS_ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
        except OSError as error:
            raise CannotRun(f"cannot run {arguments.python}: {error.strerror}") from None
        if result.returncode:
            reason = decode(result.stderr).strip().rpartition("\n")[2]
            hint = "; name a Python that has it with `--python`" if "No module named 'tensorflow'" in reason else ""
            raise CannotRun(f"{arguments.python} could not list TensorFlow's ops: {reason}{hint}")
        stock, every = (OpList.FromString(read_bytes(each)).op for each in (before, after))
    left_out = {op.name for op in stock} if arguments.only_added else set()
    ops = OpList(op=sorted([op for op in every if op.name not in left_out], key=lambda op: op.name))
    if not ops.op:
        raise CannotRun("the libraries add no op to this TensorFlow")
    form: Format = "binpb" if arguments.output.endswith(BINARY_SUFFIXES) else "txtpb"
    write_output(arguments.output, write_message(ops, form))
