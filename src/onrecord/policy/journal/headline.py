"""Says in a line what a prompt asked for."""

from onrecord.language.patterns import compiled
from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words
from onrecord.policy.phrases import occurs, words

_CHARACTERS = 160
_LINES_READ = 12
_NOT_A_REQUEST = r"#|```|<|/(?:clear|compact|exit|model)\b"
_HEADING = r"#{1,3} +(?:(?i:(?:implementation )?plan) ?[:—–-] *)?(.+)"


def is_scripted(prompt: str) -> bool:
    """Return whether a prompt sets up a persona or is a heartbeat, and so begins no work."""
    return occurs("journal", "scripted", prompt.lstrip())


def headline(prompt: str) -> str:
    """Return a plan's title, or else how the prompt opens. Nothing if it only says to go on."""
    lines = [line.strip() for line in prompt.strip().splitlines()[:_LINES_READ] if line.strip()]
    titles = (found[1] for line in lines[:2] if (found := compiled(_HEADING).match(line)))
    if title := next((t for t in titles if not occurs("journal", "section", t)), None):
        return _cut(title)
    prose = (line for line in lines if not compiled(_NOT_A_REQUEST).match(line))
    opening = [line for line in prose if not line.endswith("plan:")][:2]
    asked = ""
    for sentence in (s for line in opening for s in split_sentences(line)):
        if asked and len(asked) + len(sentence) > _CHARACTERS:
            break
        if content_words(sentence) - words("journal", "go_ahead"):
            asked = f"{asked} {sentence}".lstrip()
    return _cut(asked.rstrip(":： "))


def _cut(text: str) -> str:
    """Cut between words, since half an address would be another address."""
    if len(text) <= _CHARACTERS:
        return text
    start = text[:_CHARACTERS]
    return f"{start.rpartition(' ')[0] or start * (not start.isascii())} …"
