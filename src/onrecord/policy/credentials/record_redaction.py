"""Removes credentials from every field of a record before anything is stored."""

from functools import lru_cache

from onrecord.model.records import Content
from onrecord.model.value import Value
from onrecord.policy.credentials.redaction import Redaction, redact

_WHOLE_TEXT = "text"
# A shorter value occurs inside other words too often to be searched for in other fields.
_SHORTEST_CROSS_FIELD = 6


class Scrubbed(Value):
    """A record's content with its credentials replaced by markers, and their kinds."""

    content: Content
    kinds: tuple[str, ...] = ()
    whole_text: bool = False
    _removed: tuple[str, ...] = ()

    @property
    def removed(self) -> tuple[str, ...]:
        """The removed values, for clearing session scratch. They are kept out of `repr`."""
        return self._removed


def scrub(content: Content, *, declared_secret: bool) -> Scrubbed:
    """Return the content with each credential in its text and labels replaced by a marker.

    Args:
        declared_secret: The writer says that the text holds a secret. If none is found there, the
            whole content is replaced by one marker.
    """
    redactions = {name: _redact_label(value) for name, value in content.labels().items()}
    redactions["text"] = _redact_text(content)
    if declared_secret and not redactions["text"].values:
        # The value could be anywhere, so no field can be kept.
        marker = _marker(_WHOLE_TEXT)
        blank = Content.bare(marker)
        removed = (content.text,)
        return Scrubbed(content=blank, kinds=(_WHOLE_TEXT,), whole_text=True, _removed=removed)
    if not any(redaction.values for redaction in redactions.values()):
        return Scrubbed(content=content)
    found = {
        value: kind
        for redaction in redactions.values()
        for value, kind in zip(redaction.values, redaction.kinds, strict=True)
    }
    clean = {name: _without(redaction.text, found) for name, redaction in redactions.items()}
    provenance = {name: clean.pop(name) for name in content.provenance}
    return Scrubbed(
        content=content.replace(provenance=provenance, **clean),
        kinds=tuple(found.values()),
        _removed=tuple(found),
    )


# The records of a bulk write share a few threads and origins.
_redact_label = lru_cache(maxsize=64)(redact)


def _redact_text(content: Content) -> Redaction:
    """Redact a record's text, reading a single word together with the record's subject.

    A lone word under the subject "wifi password" is a password.
    """
    if content.subject and len(content.text.split()) == 1:
        lead = f"{content.subject}: "
        joined = redact(lead + content.text)
        if joined.text.startswith(lead):
            return joined.replace(text=joined.text.removeprefix(lead))
    return redact(content.text)


def _without(text: str, found: dict[str, str]) -> str:
    """Replace any further occurrences of the values in `found`, which maps them to kinds."""
    for value, kind in found.items():
        if len(value) >= _SHORTEST_CROSS_FIELD and value not in _marker(kind):
            text = text.replace(value, _marker(kind))
    return text


def _marker(kind: str) -> str:
    return f"[secret:{kind}]"
