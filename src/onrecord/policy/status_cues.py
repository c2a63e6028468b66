"""A quick test that spares most texts the reading of their clauses, and hooks its imports."""

from functools import cache

from onrecord.language.lexicon import table

_TO_SPACES = bytes(c if chr(c).isalpha() else 32 for c in range(256))


def may_claim_status(text: str) -> bool:
    """False only for a text that `status_claims.is_status_claim` would turn down."""
    if not text.isascii() or "[ ]" in text:
        return True
    words = text.lower().encode().translate(_TO_SPACES).decode().split()
    return not _cues().isdisjoint(words) or any(w[:2] == "un" and w[-1] in "dnt" for w in words)


@cache
def _cues() -> frozenset[str]:
    """The longest word of each phrase, and the words that can turn any verb into a claim."""
    data = table("policy/data/status_claims.toml")
    listed = ",".join(data["phrases"][name] for name in ("open", "down", "temporary"))
    longest = (max(phrase.lower().split(), key=len) for phrase in listed.split(","))
    turning = data["words"]["negative"].replace("'t", "") + data["words"]["nobody"]
    return frozenset((*longest, *turning.split(), "still", "yet", "currently", "been"))
