"""Limits how many bytes of a model's context the records shown unasked may take."""

from collections.abc import Iterable

from onrecord.model.hooks import Occasion
from onrecord.model.recall import Hit, clipped, unasked_bytes
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind

# Limits for one session's context. Past the first, only the best match for each cue is shown.
GENEROUS_BYTES = 10_000
SESSION_BYTES = 16_000

_FRAME_BYTES = 250  # the fence, the notice and the receipt
_SHORTEST_RECORD = 40


class Allowance(Value):
    """The size limits of one block of delivered records."""

    size: int  # of its records with their labels, in bytes
    records: int
    text: int  # the bytes above which a record's text is cut to an excerpt
    entries: int  # of `size`, the part that the journal's entries may take
    entry_text: int = 450  # as `text`, for an entry

    def fit(self, hits: Iterable[Hit]) -> list[Hit]:
        """Return the hits that fit, cut to length. A hit that is too long is skipped."""
        chosen: list[Hit] = []
        room, for_entries = self.size, self.entries
        for hit in hits:
            if len(chosen) == self.records or room < _SHORTEST_RECORD:
                break
            is_entry = hit.kind is Kind.EPISODE
            cut = clipped(hit, self.entry_text if is_entry else self.text)
            if (size := unasked_bytes(cut)) <= (min(room, for_entries) if is_entry else room):
                chosen.append(cut)
                room -= size
                for_entries -= size * is_entry
            elif is_entry:
                for_entries = 0  # a worse entry must not get in just because it is shorter
        return chosen


_ALLOWANCES = {
    Occasion.START: Allowance(size=5_400, records=80, text=1_000, entries=1_500),
    Occasion.PROMPT: Allowance(size=2_800, records=14, text=900, entries=900),
    Occasion.FILE: Allowance(size=1_200, records=5, text=700, entries=1_200),
    Occasion.FAILURE: Allowance(size=1_000, records=2, text=700, entries=1_000, entry_text=800),
}


def allowance(occasion: Occasion, spent: int) -> Allowance | None:
    """Return the limits of the next block, or None if the session's budget is used up."""
    usual, left = _ALLOWANCES[occasion], SESSION_BYTES - _FRAME_BYTES - spent
    if left < _SHORTEST_RECORD:
        return None
    records = usual.records if spent < GENEROUS_BYTES else 1
    return usual.replace(size=min(usual.size, left), records=records)
