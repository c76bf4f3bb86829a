"""What a kind of file says of itself. Only `bundle` is needed; docs/architecture.md walks through an example."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Protocol

lazy from google.protobuf.descriptor import Descriptor
lazy from google.protobuf.message import Message

from pbtxt.lint.judge import Analysis, Judge
from pbtxt.settings import Setting, Settings
lazy from pbtxt.draw.diagram import Diagram, Focus
lazy from pbtxt.ide.editor import Editor
lazy from pbtxt.ide.snapshot import Known
lazy from pbtxt.message.diff import Differ
lazy from pbtxt.message.names import Mention


class Neighbours(Protocol):
    """The files near the one that is checked. What cannot be read is as good as absent."""

    def message(self, path: str, descriptor: Descriptor) -> Any:
        """Of a text file, less the fields that the schema lacks. None if it has any other fault."""

    def text(self, path: str) -> str: ...

    def names_in(self, folder: str) -> list[str]: ...

    def folders_around(self, path: str) -> list[str]:
        """From a file's own up to the top of its project."""

    def search(self, path: str, pattern: str) -> Mapping[str, Sequence[str]]:
        """For each string that the pattern's group matches in the text files of a file's project: which have it."""


class Files(Protocol):
    """A kind's way to other files."""

    @property
    def neighbours(self) -> Neighbours: ...

    def message(self, path: str, descriptor: Descriptor) -> Any:
        """Raises CannotRun unless the file is of this type."""

    def inside(self, path: str) -> list[str]:
        """The `.pbtxt` files in a folder. Any other path is itself."""

    def installed(self, pattern: str) -> Iterable[str]:
        """The text of the files that a glob matches among the user's Python packages."""


class Kind(Judge):
    """Its module is imported by every command but `fmt`, so it imports the rest lazily.

    `bundle`, `rules` and `analyse` come from Judge.
    """

    settings: ClassVar[Sequence[Setting[Any]]] = ()

    def __init__(self, settings: Settings, files: Files) -> None:
        """Read what the kind's own settings name. The object is kept while they and those files stay the same."""
        self.files = files

    def mentions(self, message: Any) -> Iterable[Mention]:
        """Every string of a file that defines or mentions a name.

        From these alone come completion of names, definition, references, rename and the outline's labels.
        """
        return ()

    def editor(self, known: Known) -> Editor:
        """To offer or show more, give a subclass."""
        return Editor(known, self.bundle, self.mentions)

    def diagrams(self, analysis: Analysis, focus: Focus) -> list[Diagram]:
        """The nodes and edges to draw."""
        return []

    def summary(self, analysis: Analysis) -> dict[str, Any]:
        """What `info` says beyond the type: `inputs` and `outputs` as tensors, and how many there are of its `ops`."""
        return {}

    def differ(self, new: Message) -> Differ:
        """How to compare two files, of which this is the second."""
        return Differ()
