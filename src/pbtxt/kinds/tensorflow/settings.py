"""The settings for graphs and op lists."""

from pbtxt.settings import Flag, OnePath, PathList, Resolve, Switch, Word, of_type
lazy from pbtxt.kinds.tensorflow.releases import releases

_USING_OPS = ("check", "convert", "diff", "info", "draw", "ops list", "ops show")

OPS = PathList(
    "ops",
    (),
    "Op lists, text or binary",
    Flag("--ops", "custom ops, or all those of another TensorFlow", "FILE"),
    commands=(*_USING_OPS, "transform"),
    in_library=True,
    adds_up=True,
)
BUNDLED_OPS = Switch(
    "bundled-ops",
    None,
    "Whether the bundled ops count beside `ops`. By default they do, unless a list holds a whole TensorFlow version",
    Flag("--bundled-ops", "keep the bundled ops, whatever --ops holds"),
    Flag("--no-bundled-ops", "know only the ops from --ops", value=False),
    commands=_USING_OPS,
    in_library=True,
)
API_DEFS = PathList(
    "api-defs",
    (),
    "TensorFlow api_def files, or folders of them, whose prose hover and `ops show` give",
    for_editor=True,
    adds_up=True,
)
DIALECT = Word(
    "dialect",
    "tensorflow",
    "Whose rules apply to graphs: `tensorflow` or `opencv`",
    Flag("--dialect", "whose rules apply to graphs", "{tensorflow,opencv}"),
    commands=("check", "draw"),
    choices=("tensorflow", "opencv"),
    in_comment=True,
    in_library=True,
)
WEIGHTS = OnePath(
    "weights",
    "",
    "The frozen graph that an OpenCV text graph goes with. It implies the dialect `opencv`",
    Flag("--weights", "the frozen graph that an OpenCV text graph goes with", "FILE"),
    commands=("check", "draw"),
    implies={DIALECT: "opencv"},
    in_library=True,
)
HISTORY = Switch(
    "history",
    None,
    "Whether op lists are histories, in which names repeat. By default only `ops_history*` files are",
    Flag("--history", "op lists are histories, in which names repeat"),
    commands=("check",),
    in_comment=True,
    in_library=True,
)


class _Target(Word):
    def read(self, given: object, resolve: Resolve) -> object:
        if isinstance(given, float):
            raise ValueError(f"`{self.key}` must be in quotes, since as a number 2.10 would be 2.1")
        # A patch release changes no op.
        name = ".".join(of_type(self.key, given, str).split(".")[:2])
        if name not in releases():
            first, second, *_, last = releases()
            raise ValueError(f"`{self.key}` must be {first}, or a release from {second} to {last}")
        return name


TARGET = _Target(
    "target",
    "",
    'The [release of TensorFlow](runtime.md) that graphs are for, such as `"2.4"`',
    Flag("--target", "the release of TensorFlow that graphs are for, such as 2.4", "VERSION"),
    commands=_USING_OPS,
    in_library=True,
)
DEVICE = Word(
    "device",
    "",
    "The [machine](runtime.md#kernels-and-devices) that graphs are for: `cpu` or `gpu`",
    Flag("--device", "fail on what such a machine cannot run", "{cpu,gpu}"),
    commands=("check", "draw"),
    choices=("cpu", "gpu"),
    in_comment=True,
    in_library=True,
)
