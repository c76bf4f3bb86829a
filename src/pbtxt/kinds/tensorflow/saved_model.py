"""Whether a file is what its name says. Other programs go by the name, where we would go by the content."""

lazy from google.protobuf.descriptor import Descriptor

from pbtxt import wire
from pbtxt.diagnostics import Diagnostic
from pbtxt.kinds.tensorflow.bundled import META_GRAPHS, SAVED_MODEL_NAMES
from pbtxt.message.source import Source
from pbtxt.schema.choice import SCHEMA


def _misnamed_model(source: Source, descriptor: Descriptor, data: bytes) -> str | None:
    """What keeps TensorFlow from loading a file that is named as a SavedModel. `data` is the message's bytes."""
    if (name := source.name) not in SAVED_MODEL_NAMES:
        return None
    if descriptor.full_name != "tensorflow.SavedModel":
        return f"this is {descriptor.full_name}, but TensorFlow reads `{name}` as a SavedModel"
    if name.endswith(".pb") and source.format != "binpb":
        return f"this is {'text' if source.tree else 'JSON'}, but TensorFlow reads `{name}` as binary"
    return None if wire.values(data, META_GRAPHS) else "this SavedModel has no meta graph: it is empty or cut short"


def name_faults(source: Source, descriptor: Descriptor, data: bytes) -> list[Diagnostic]:
    problem = _misnamed_model(source, descriptor, data)
    return [SCHEMA.at(problem, hint="rename the file, or export the model again")] if problem else []
