"""A record's authority home: a file of the workspace, or a range of its lines."""

import json
from collections.abc import Mapping, Sequence
from typing import Self

from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.value import Value

ATTACHMENT = "cites"
# In place of a passage: the owner confirmed the record after the cited text was gone.
RELEASED = "released"


class Landmark(Value):
    """The nearest line on one side of a passage that occurs only once in the file."""

    digest: str = ""  # empty if there is none
    gap: int = 0  # the lines between it and the passage


class Passage(Value):
    """Enough to recognise cited text, and none of it.

    Every digest is keyed with the citation's erasable salt, so a ledger event can hold this.
    """

    digest: str
    start: int = 0  # from 0
    length: int = 0  # in lines; 0 stands for the whole file
    size: int = 0  # in characters
    opening: str = ""  # the digest of its first line
    copies: int = 1  # how often the file has this text
    copies_nearby: int = 1  # how many of those lie between the landmarks
    above: Landmark = Landmark()
    below: Landmark = Landmark()
    # Digests of a few lines, anywhere in the file. If there are any, it holds while half remain.
    sample: tuple[str, ...] = ()

    @property
    def lines(self) -> tuple[int, int] | None:
        return (self.start + 1, self.start + self.length) if self.length else None

    def encode(self) -> str:
        landmarks = {"above": self.above.as_dict(), "below": self.below.as_dict()}
        fields = self.as_dict() | landmarks
        return canonical({name: value for name, value in fields.items() if value != ()})

    @classmethod
    def decode(cls, encoded: str) -> Self:
        fields = json.loads(encoded)
        numbers = ("start", "length", "size", "copies", "copies_nearby")
        above, below = (
            Landmark(digest=str(fields[side]["digest"]), gap=int(fields[side]["gap"]))
            for side in ("above", "below")
        )
        return cls(
            **{name: max(int(fields[name]), 0) for name in numbers},
            digest=str(fields["digest"]),
            opening=str(fields["opening"]),
            above=above,
            below=below,
            sample=tuple(map(str, fields.get("sample", ()))),
        )


class Citation(Value):
    """The public fields say what was cited when the record was written."""

    path: str  # from the top of the workspace, with forward slashes
    lines: tuple[int, int] | None  # the first and the last, from 1; None for the whole file
    content_hash: str
    git_ref: str | None
    _workspace: str = ""  # a digest of its path, which must not travel with the record
    _project: str | None = None  # lets another clone or worktree stand in for the workspace
    _salt: str = ""
    _passage: Passage | None = None  # as the owner last confirmed it; None once released
    _confirmed: bool = False  # whether that differs from what was first cited

    @property
    def place(self) -> str:
        """As `cites` takes it: PATH, PATH:LINE or PATH:FIRST-LAST."""
        if not self.lines:
            return self.path
        first, last = self.lines
        return f"{self.path}:{first}" + f"-{last}" * (last > first)


# Nothing can be found at it, so its record is stale until confirmed.
_UNREADABLE = Citation(
    path="?", lines=None, content_hash="", git_ref=None, _passage=Passage(digest="")
)


def encode_citations(citations: Sequence[Citation]) -> str:
    return canonical(
        [
            {
                "path": citation.path,
                "content_hash": citation.content_hash,
                "git_ref": citation.git_ref,
                "workspace": citation._workspace,
                "project": citation._project,
                "salt": citation._salt,
                "passage": encode_passage(citation._passage),
            }
            for citation in citations
        ]
    )


def encode_passage(passage: Passage | None) -> str:
    return passage.encode() if passage else RELEASED


def read_citations(
    attachments: Mapping[str, str], confirmed: Sequence[str] = ()
) -> tuple[Citation, ...]:
    """`confirmed` has a passage for each citation, from the owner's last confirmation."""
    if ATTACHMENT not in attachments:
        return ()
    try:
        citations = tuple(map(_citation, json.loads(attachments[ATTACHMENT])))
        if not confirmed:
            return citations
        return tuple(_as_confirmed(*pair) for pair in zip(citations, confirmed, strict=True))
    except MALFORMED:
        return (_UNREADABLE.replace(_passage=None) if confirmed else _UNREADABLE,)


def same_sources(one: Sequence[Citation], other: Sequence[Citation]) -> bool:
    """Whether both name the same text in the same files, wherever in them it has moved."""
    return {(c.path, c.content_hash) for c in one} == {(c.path, c.content_hash) for c in other}


def _citation(fields: Mapping[str, str]) -> Citation:
    passage = Passage.decode(fields["passage"])
    return Citation(
        path=str(fields["path"]),
        lines=passage.lines,
        content_hash=str(fields["content_hash"]),
        git_ref=fields["git_ref"] and str(fields["git_ref"]),
        _workspace=str(fields["workspace"]),
        _project=fields["project"],
        _salt=str(fields["salt"]),
        _passage=passage,
    )


def _as_confirmed(citation: Citation, encoded: str) -> Citation:
    passage = None if encoded == RELEASED else Passage.decode(encoded)
    return citation.replace(_passage=passage, _confirmed=passage != citation._passage)
