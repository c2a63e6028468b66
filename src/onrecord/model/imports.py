"""One memory as read from a file, and how its headings are kept with its text."""

from datetime import datetime

from onrecord.model.records import Content
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind

IMPORT_AGENT = "import"
# Headings that say what sort of memory follows, and not what it is about. Left out of the text,
# they do not hide that two tools remember the same thing.
GENERIC_HEADING = (
    r"(?:(?:my|user|general|saved|other|gemini added) )?"
    r"(?:notes|memory|memories|memory index|facts|preferences|profile|instructions|observations"
    r"|relations|identity|career|projects|(?:work|personal|purpose &) context|top of mind)"
    r"|general|(?:claude|agents|gemini|memory)\.md"
)

_AFTER_HEADINGS = ": "


class ImportEntry(Value):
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
        """With its headings, since "Status: pending" can be neither found nor used alone."""
        return f"{self.thread}{_AFTER_HEADINGS}{self.body}" if self.headings else self.body

    @property
    def thread(self) -> str | None:
        """Not a subject: entries that shared one would replace each other."""
        return " > ".join(self.headings) or self.section


def without_headings(content: Content) -> str:
    if not content.thread:
        return content.text
    return content.text.removeprefix(content.thread + _AFTER_HEADINGS)


def wordings_of(content: Content) -> list[str]:
    """Return an imported text, its body, and that body without the description that may lead it."""
    body = without_headings(content)
    return list(dict.fromkeys(filter(None, [content.text, body, body.partition("\n")[2]])))
