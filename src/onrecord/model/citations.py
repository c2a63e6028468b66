"""Citations: the workspace files, or ranges of their lines, that a record rests on."""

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
    """Digests and positions that recognise cited text without containing any of it.

    Every digest is keyed with the citation's erasable salt, so a ledger event can hold a passage.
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
    # Digests of a few lines anywhere in the file. If set, the citation holds while half remain.
    sample: tuple[str, ...] = ()

    @property
    def lines(self) -> tuple[int, int] | None:
        """The first and last line, counted from 1, or None for the whole file."""
        return (self.start + 1, self.start + self.length) if self.length else None

    def encode(self) -> str:
        """Return the passage as canonical JSON."""
        landmarks = {"above": self.above.as_dict(), "below": self.below.as_dict()}
        fields = self.as_dict() | landmarks
        return canonical({name: value for name, value in fields.items() if value != ()})

    @classmethod
    def decode(cls, encoded: str) -> Self:
        """Parse the output of `encode`. Raises one of `MALFORMED` for anything else."""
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
    """A file, or a range of its lines, as it was when a record cited it.

    Attributes:
        path: The path from the top of the workspace, with forward slashes.
        lines: The first and last line, counted from 1, or None for the whole file.
        content_hash: `sha256:` and the hash of the cited text.
        git_ref: What the repository had checked out, if known.
    """

    path: str
    lines: tuple[int, int] | None
    content_hash: str
    git_ref: str | None
    _workspace: str = ""  # a digest, as the workspace's path must not travel with the record
    _project: str | None = None  # lets another clone or worktree stand in for the workspace
    _salt: str = ""
    _passage: Passage | None = None  # as the owner last confirmed it; None once released
    _confirmed: bool = False  # whether that differs from what was first cited

    @property
    def place(self) -> str:
        """The citation as the `cites` argument takes it: PATH, PATH:LINE or PATH:FIRST-LAST."""
        if not self.lines:
            return self.path
        first, last = self.lines
        return f"{self.path}:{first}" + f"-{last}" * (last > first)


# Stands in for malformed citations. It matches no text, so its record is stale until confirmed.
_UNREADABLE = Citation(
    path="?", lines=None, content_hash="", git_ref=None, _passage=Passage(digest="")
)


def encode_citations(citations: Sequence[Citation]) -> str:
    """Return citations as the JSON text of a record's `cites` attachment."""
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
    """Return a passage as JSON, or `RELEASED` for None."""
    return passage.encode() if passage else RELEASED


def read_citations(
    attachments: Mapping[str, str], confirmed: Sequence[str] = ()
) -> tuple[Citation, ...]:
    """Return the citations in a record's attachments.

    A malformed attachment gives one placeholder, which keeps the record stale until it is
    confirmed.

    Args:
        confirmed: An encoded passage for each citation, from the owner's last confirmation.
    """
    if ATTACHMENT not in attachments:
        return ()
    try:
        citations = tuple(map(_decode_citation, json.loads(attachments[ATTACHMENT])))
        if not confirmed:
            return citations
        return tuple(_as_confirmed(*pair) for pair in zip(citations, confirmed, strict=True))
    except MALFORMED:
        return (_UNREADABLE.replace(_passage=None) if confirmed else _UNREADABLE,)


def same_sources(one: Sequence[Citation], other: Sequence[Citation]) -> bool:
    """Return whether both cite the same text in the same files, even if its lines have moved."""
    return {(c.path, c.content_hash) for c in one} == {(c.path, c.content_hash) for c in other}


def _decode_citation(fields: Mapping[str, str]) -> Citation:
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
    """Return the citation with the passage that the owner confirmed."""
    passage = None if encoded == RELEASED else Passage.decode(encoded)
    return citation.replace(_passage=passage, _confirmed=passage != citation._passage)
