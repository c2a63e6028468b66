"""Recognises cited lines in a file that has been edited since.

Text that the file had once may move anywhere. Text that it had several times, such as
`enabled = true`, must not be vouched for by another copy, so those copies are counted.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, islice

from onrecord.model.citations import Landmark, Passage

_LINE_DIGITS = 12
# Bounds the work on a file that repeats itself. Finding too few copies errs towards stale.
_MOST_CANDIDATES = 500
_SAMPLE_LINES = 8


class CitedFile:
    """A file's lines, hashed with one citation's salt to describe and find cited passages."""

    def __init__(self, lines: Sequence[str], salt: str) -> None:
        self._lines = lines
        self._salt = salt

    @property
    def blank(self) -> bool:
        """Whether every line of the file is empty."""
        return not any(self._lines)

    def whole(self) -> Passage:
        """Return a passage that holds only while the whole file is unchanged."""
        return Passage(digest=self._digest(self._lines))

    def sampled(self, lines: Sequence[str]) -> Passage:
        """Return a passage that holds until most of these lines are rewritten, wherever they are.

        The longest lines are sampled, as the least likely to be anywhere else.
        """
        longest = sorted({line.strip() for line in lines}, key=lambda line: (-len(line), line))
        sample = (self._sample_digest(line) for line in longest[:_SAMPLE_LINES] if line)
        return self.whole().replace(sample=tuple(sorted(sample)))

    def passage(self, start: int, length: int) -> Passage:
        """Return a passage for `length` lines from index `start`, with landmarks to find it by."""
        end = start + length
        cited = self._lines[start:end]
        passage = Passage(
            digest=self._digest(cited),
            start=start,
            length=length,
            size=sum(map(len, cited)),
            opening=self._line_digest(cited[0]),
            above=self._landmark(reversed(self._lines[:start])),
            below=self._landmark(self._lines[end:]),
        )
        copies = self._copies(passage)
        return passage.replace(
            copies=len(copies), copies_nearby=len(self._nearby(passage, copies) or ())
        )

    def has(self, passage: Passage) -> bool:
        """Return whether the file still contains the passage."""
        if not passage.length:
            return self.whole().digest == passage.digest or self._has_most_of(passage.sample)
        if passage.copies == 1:
            return self._is_at(passage, passage.start) or bool(self._copies(passage))
        copies = self._copies(passage)
        nearby = self._nearby(passage, copies)
        if nearby is None:
            return len(copies) >= passage.copies
        return len(nearby) >= passage.copies_nearby

    def span(self, passage: Passage) -> tuple[int, int] | None:
        """Return the start and length of the passage or of what replaced it, or None."""
        if self.has(passage):
            copies = self._copies(passage)
            starts = self._nearby(passage, copies) or copies
            expected = self._bounds(passage)[0]
            return min(starts, key=lambda start: abs(start - expected)), passage.length
        start, end = self._bounds(passage)
        start, end = max(start, 0), min(end, len(self._lines))
        return (start, end - start) if start < end and any(self._lines[start:end]) else None

    def _has_most_of(self, sample: Sequence[str]) -> bool:
        sizes = {digest.partition(":")[0] for digest in sample}
        lines = (line for line in map(str.strip, self._lines) if str(len(line)) in sizes)
        return bool(sample) and 2 * len({*map(self._sample_digest, lines)} & {*sample}) >= len(
            sample
        )

    def _sample_digest(self, line: str) -> str:
        """Return a line's length and digest. The length rules out most lines without hashing."""
        return f"{len(line)}:{self._line_digest(line)}"

    def _bounds(self, passage: Passage) -> tuple[int, int]:
        """Return the start and end at which the landmarks say that the passage should be."""
        above, below = self._find(passage.above), self._find(passage.below)
        if above is not None:
            start = above + 1 + passage.above.gap
            bounded = below is not None and below > above
            return start, (below or 0) - passage.below.gap if bounded else start + passage.length
        end = passage.start + passage.length if below is None else below - passage.below.gap
        return end - passage.length, end

    def _copies(self, passage: Passage) -> list[int]:
        """Return the start of each copy of the passage. Sizes rule out most without hashing."""
        sizes = [0, *accumulate(map(len, self._lines))]
        likely = (
            start
            for start, (before, after) in enumerate(
                zip(sizes, sizes[passage.length :], strict=False)
            )
            if after - before == passage.size
            and self._line_digest(self._lines[start]) == passage.opening
        )
        starts = {passage.start, *islice(likely, _MOST_CANDIDATES)}
        return [start for start in sorted(starts) if self._is_at(passage, start)]

    def _nearby(self, passage: Passage, copies: list[int]) -> list[int] | None:
        """Return the copies between the landmarks, or None if those were edited or swapped."""
        above = self._find(passage.above) if passage.above.digest else -1
        below = self._find(passage.below) if passage.below.digest else len(self._lines)
        if above is None or below is None or below < above:
            return None
        return [start for start in copies if above < start <= below - passage.length]

    def _is_at(self, passage: Passage, start: int) -> bool:
        return self._digest(self._lines[start : start + passage.length]) == passage.digest

    def _landmark(self, outwards: Iterable[str]) -> Landmark:
        """Return the first of these lines that is unique in the file, with its distance."""
        for gap, line in enumerate(outwards):
            if line and self._occurrences[line] == 1:
                return Landmark(digest=self._line_digest(line), gap=gap)
        return Landmark()

    def _find(self, landmark: Landmark) -> int | None:
        return self._unique_lines.get(landmark.digest)

    @cached_property
    def _occurrences(self) -> Counter[str]:
        return Counter(self._lines)

    @cached_property
    def _unique_lines(self) -> dict[str, int]:
        unique = ((n, line) for n, line in enumerate(self._lines) if self._occurrences[line] == 1)
        return {self._line_digest(line): n for n, line in unique}

    def _line_digest(self, line: str) -> str:
        return self._digest([line])[:_LINE_DIGITS]

    def _digest(self, lines: Sequence[str]) -> str:
        return hashlib.sha256("\n".join([self._salt, *lines]).encode()).hexdigest()
