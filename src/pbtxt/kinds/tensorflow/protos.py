"""The classes of TensorFlow's messages, made when they are first imported. `protos.pyi` gives their types."""

from pbtxt.kinds.tensorflow.bundled import BUNDLE


def __getattr__(name: str) -> object:
    if name.startswith("_"):
        raise AttributeError(name)
    return BUNDLE.message_class(name)
