"""One memory as read from a file, and how its headings are kept with its text."""

from collections.abc import Callable
from datetime import datetime

from onrecord.model.records import Content
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind

IMPORT_AGENT = "import"
# Headings that say what sort of memory follows, not what it is about. They are left out of the
# text, so that the same memory from two tools is recognised as a duplicate.
GENERIC_HEADING = (
    r"(?:(?:my|user|general|saved|other|gemini added) )?"
    r"(?:notes|memory|memories|memory index|facts|preferences|profile|instructions|observations"
    r"|relations|identity|career|projects|(?:work|personal|purpose &) context|top of mind)"
    r"|general|(?:claude|agents|gemini|memory)\.md"
)

_AFTER_HEADINGS = ": "


class ImportEntry(Value):
    """One memory read from a file that is being imported."""

    body: str
    place: str  # such as "line 12" or "entry 3"
    origin: str = ""  # the file
    headings: tuple[str, ...] = ()  # what the body is about, outermost first
    section: str | None = None  # where it was filed, if that adds nothing to its meaning
    kind: Kind = Kind.FACT
    at: datetime | None = None
    undated: bool = False  # `at` is only when its file was last changed
    until: datetime | None = None  # when its source says that it stops being true
    pack: str | None = None
    project_folder: str | None = None  # of the project that its file is about
    project: str | None = None  # that project's pack, once the vault is known
    # Its text if another folder had been named, which does or does not put its own folder first.
    alias: str | None = None
    former: str | None = None  # the text that release 0.1.0 made of the same lines, if another

    @property
    def text(self) -> str:
        """The body, preceded by its headings.

        A body such as "Status: pending" can be neither found nor used without them.
        """
        return f"{self.thread}{_AFTER_HEADINGS}{self.body}" if self.headings else self.body

    @property
    def thread(self) -> str | None:
        """The headings joined, or else the section, for use as the record's thread.

        It is not used as a subject, because entries that shared one would replace each other.
        """
        return " > ".join(self.headings) or self.section


def without_headings(content: Content) -> str:
    """Return an imported text without the headings that `ImportEntry.text` put before it."""
    if not content.thread:
        return content.text
    return content.text.removeprefix(content.thread + _AFTER_HEADINGS)


def under_headings(content: Content, keep: Callable[[str], bool]) -> str:
    """Return an imported text with only those of its headings that `keep` accepts."""
    body = without_headings(content)
    headings = (content.thread or "").split(" > ") if body != content.text else []
    kept = " > ".join(filter(keep, headings))
    return kept + _AFTER_HEADINGS + body if kept else body


def wordings_of(content: Content) -> list[str]:
    """Return an imported text and its shorter forms, down to the body without its description.

    The first headings may be a file's folder and name, which a hook's copy of the entry lacks.
    """
    body = without_headings(content)
    headings = (content.thread or "").split(" > ") if body != content.text else []
    inner = (" > ".join(headings[n:]) + _AFTER_HEADINGS + body for n in (1, 2) if headings[n:])
    forms = [content.text, *inner, body, body.partition("\n")[2]]
    return list(dict.fromkeys(filter(None, forms)))
