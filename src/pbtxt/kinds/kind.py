"""What a kind of file says of itself. Only `bundle` is needed; docs/architecture.md walks through an example."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from pbtxt.lint.judge import Analysis, Judge
from pbtxt.settings import Setting, Settings

if TYPE_CHECKING:
    from google.protobuf.descriptor import Descriptor
    from google.protobuf.message import Message

    from pbtxt.draw.diagram import Diagram, Focus
    from pbtxt.ide.editor import Editor
    from pbtxt.ide.snapshot import Known
    from pbtxt.message.diff import Differ
    from pbtxt.message.names import Mention


class Files(Protocol):
    """A kind's way to other files."""

    def message(self, path: str, descriptor: Descriptor) -> Any:
        """Raises CannotRun unless the file is of this type."""

    def inside(self, path: str) -> list[str]:
        """The `.pbtxt` files in a folder. Any other path is itself."""

    def installed(self, pattern: str) -> Iterable[str]:
        """The text of the files that a glob matches among the user's Python packages."""


class Kind(Judge):
    """Its module is imported by every command but `fmt`, so each method imports what it needs itself.

    `bundle`, `rules` and `analyse` come from Judge.
    """

    settings: ClassVar[Sequence[Setting[Any]]] = ()

    def __init__(self, settings: Settings, files: Files) -> None:
        """Read what the kind's own settings name. The object is kept while they and those files stay the same."""

    def mentions(self, message: Any) -> Iterable[Mention]:
        """Every string of a file that defines or mentions a name.

        From these alone come completion of names, definition, references, rename and the outline's labels.
        """
        return ()

    def editor(self, known: Known) -> Editor:
        """To offer or show more, give a subclass."""
        from pbtxt.ide.editor import Editor

        return Editor(known, self.bundle, self.mentions)

    def diagrams(self, analysis: Analysis, focus: Focus) -> list[Diagram]:
        """The nodes and edges to draw."""
        return []

    def differ(self, new: Message) -> Differ:
        """How to compare two files, of which this is the second."""
        from pbtxt.message.diff import Differ

        return Differ()
