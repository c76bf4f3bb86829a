"""Where an op or attr that the runtime lacks is to be had: in another release, or in another package."""

import re

from pbtxt.kinds.tensorflow import attrs
from pbtxt.kinds.tensorflow.protos import AttrValue
from pbtxt.kinds.tensorflow.releases import Release, contrib_ops, last_with, latest, releases, since

# What the names of each package's ops look like.
_PACKAGES = {
    "tensorflow-text": r"TFText>.*|TfText.*|CaseFoldUTF8|NormalizeUTF8.*|FindSourceOffsets|RegexSplitWithOffsets"
    r"|(?:TF)?Sentencepiece.*|.*(?:Wordpiece|Whitespace|UnicodeScript|SplitMerge)TokenizeWithOffsets.*|TokenizerFromLogits"
    r"|SentenceFragments.*|ConstrainedSequence|MaxSpanningTree|RougeL|FastBertNormalize",
    "tensorflow-addons": r"Addons>.*",
    "tensorflow-decision-forests": r"SimpleML.*",
    "tensorflow-io": r"IO>.*",
    "tensorflow-recommenders-addons": r"TFRA>.*",
    "horovod": r"Horovod.*",
    "scann": r"Scann>.*",
}
_TFLITE = r"TFLite_.*|TFLite[A-Z].*"

# Only messages show it.
LABELS = {("VarHandleOp", "debug_name")}


def home_of(op: str, release: Release | None) -> str:
    """For an op that the runtime lacks. Empty if nothing is known of it."""
    if release and (first := since(lambda each: op in each.ops, after=release)):
        return f"it exists since {first}"
    if last := last_with(op):
        return f"it exists only up to {last}"
    if op in contrib_ops():
        return "it is from `tf.contrib`, which only TensorFlow 1 has, and which must be imported first"
    if re.fullmatch(_TFLITE, op):
        return "only TFLite runs it: convert the graph for TFLite, or export the model without it"
    package = next((name for name, pattern in _PACKAGES.items() if re.fullmatch(pattern, op)), None)
    return f"it is from the package {package}, which must be imported first" if package else ""


def is_in_contrib_of(op: str, release: Release | None) -> bool:
    return release is not None and release.name.startswith("1.") and op in contrib_ops()


def newer_attr(op: str, name: str, value: AttrValue, release: Release) -> tuple[str, bool]:
    """For an attr that a release lacks: a hint, if a later one has it, and whether it holds its default."""
    if (first := since(lambda each: each.attr(op, name), after=release)) is None:
        return "", False
    definition = latest().attr(op, name) or first.attr(op, name)
    if definition and definition.HasField("default_value") and attrs.same_value(value, definition.default_value):
        return (
            f"it exists since {first}, and holds its default, so it can go: see `convert --strip-default-attrs`",
            True,
        )
    if (op, name) in LABELS:
        return f"it exists since {first}, and is only a label: `transform --target` drops it", False
    return (
        f"it exists since {first}, and does not hold its default, so dropping it may change what the op does",
        False,
    )


def newer_value(op: str, name: str, value: AttrValue, release: Release) -> str:
    """A hint for a value that an attr does not allow in a release."""

    def allows(each: Release) -> bool:
        definition = each.attr(op, name)
        return definition is not None and attrs.problem(value, definition) is None

    first = since(allows, after=release)
    return f"that is allowed since {first}" if first else ""


def since_when(op: str, attr: str = "") -> str:
    """For hover. Empty for what the oldest release has, and for an attr that is as old as its op."""
    of_op = since(lambda each: op in each.ops)
    first = since(lambda each: each.attr(op, attr)) if attr else of_op
    is_old = first is None or first is (of_op if attr else next(iter(releases().values())))
    return "" if is_old or first is None else f"since {first.name}"
