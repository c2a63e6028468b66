"""One memory as read from a file, and how its headings are kept with its text."""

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
    until: datetime | None = None  # when its source says that it stops being true
    pack: str | None = None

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


def wordings_of(content: Content) -> list[str]:
    """Return an imported text, its body, and that body without the description that may lead it."""
    body = without_headings(content)
    return list(dict.fromkeys(filter(None, [content.text, body, body.partition("\n")[2]])))
