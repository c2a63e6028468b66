"""Judges one text that an agent puts in a file or a reply, using this machine's evidence."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from onrecord.hooks.backend import HookBackend
from onrecord.hooks.site import HookSite
from onrecord.model.actions import Detail, DetailKind
from onrecord.model.errors import OnrecordError
from onrecord.model.limits import MARKS_AT_ONCE
from onrecord.policy.grounding import checksums
from onrecord.policy.grounding.checksums import MARKED, REMOTE, WRITTEN, stems, tagged
from onrecord.policy.grounding.evidence import Evidence, tags_of
from onrecord.policy.grounding.mentions import Certainty, Mention, find_mentions
from onrecord.policy.grounding.prose import prose_in
from onrecord.policy.phrases import words
from onrecord.vault.workspace.projects import read_small

_MOST_MARKED = 2_000


class AuthoredText:
    """A text that an agent wrote, with the destinations that it mentions."""

    def __init__(
        self,
        site: HookSite,
        backend: HookBackend,
        text: str,
        paths: Sequence[str] = (),
        installed: Sequence[Detail] = (),
        *,
        done: bool = False,
    ) -> None:
        """Find the text's mentions.

        Args:
            paths: The files that the text goes into.
            installed: The packages that the same call installs.
            done: The text is in the files already.
        """
        self._site, self._backend, self._text = site, backend, text
        self._mentions = list(find_mentions(text))
        if words("tools", "manifests").intersection(map(os.path.basename, paths)):
            self._mentions = list(map(_as_dependency, self._mentions))
        else:
            self._mentions = [m for m in self._mentions if not m.is_identifier]
        # A package manager writes these to the manifest.
        self._mentions += [Mention(detail=d, certainty=Certainty.CUED) for d in installed]
        self._paths, self._done = paths, done

    @cached_property
    def _evidence(self) -> Evidence:
        text, paths, done = self._text, self._paths, self._done
        # A file that has the text already cannot vouch for it.
        written = [path for path in paths if done or (text and text in read_small(path))]
        return self._site.collector().on_text(text, self._mentions, paths, written)

    @cached_property
    def _new(self) -> list[Mention]:
        """The mentions that the project's own files and remotes do not give."""
        return [m for m in self._mentions if not self._evidence.is_from_project(m)]

    def mark_destinations(self) -> bool:
        """Mark the destinations that need it, and return whether there were any."""
        destinations = (m for m in self._new if self._evidence.is_destination(m))
        return self._mark([m for m in destinations if self._evidence.needs_mark(m)])

    def mark_suspects(self) -> bool:
        """Mark only the destinations that a third party supplied. Return whether there were any.

        The other destinations may have been in the file before.
        """
        may_be_stale = [m for m in self._new if m.is_certain and self._evidence.is_suspect(m)]
        self._site.written.add(self._codes_of(may_be_stale))
        return self._mark(may_be_stale)

    def record_in_file(self) -> bool:
        """Store checksums to recognise the text later, and return whether any is ungrounded."""
        codes = self._codes_of(self._new)
        ungrounded = set(self._ungrounded_codes())
        self._site.written.add(codes | ungrounded)
        return self.mark_destinations() or bool(ungrounded)

    def _mark(self, may_be_stale: Sequence[Mention]) -> bool:
        """Mark these mentions' destinations, and return whether there were any."""
        # Those that the ledger does not take are marked on this machine alone.
        untaken = may_be_stale[MARKS_AT_ONCE:]
        try:
            if may_be_stale:
                self._backend.mark([mention.detail for mention in may_be_stale[:_MOST_MARKED]])
        except OnrecordError:
            untaken = may_be_stale
        self._site.written.add(tags_of(untaken, MARKED))
        return bool(may_be_stale)

    def _codes_of(self, mentions: Sequence[Mention]) -> set[int]:
        """Return the checksums that record these mentions as written by an agent.

        A URL also gets a remote's tag, so that it is not the project's own if it becomes a git
        remote.
        """
        urls = (m.detail.text for m in mentions if m.detail.kind is DetailKind.URL)
        return tags_of(mentions, WRITTEN) | {tagged(REMOTE, url) for url in urls}

    def _ungrounded_codes(self) -> Iterator[int]:
        """Yield the checksums of the text's ungrounded sentences."""
        if not (prose := prose_in(self._text).strip()) or not self._evidence.met_outside:
            return
        from onrecord.language.sentences import split_sentences
        from onrecord.policy.grounding.verdict import wording_fault

        for sentence in split_sentences(prose):
            if wording_fault(sentence, self._evidence, _NoLedger()):
                sequence = stems(sentence)
                yield from checksums.triples(sequence)
                yield from checksums.rare_pairs(filter(self._evidence.is_borrowed, sequence))


class _NoLedger:
    """A stand-in for the ledger that knows no words.

    A hook has no time to query the ledger for each word, and so judges more strictly.
    """

    def supplied(self, words: Collection[str]) -> set[str]:
        return set()

    def user_waived(self) -> set[str]:
        return set()


def _as_dependency(mention: Mention) -> Mention:
    """Treat a bare name as a package, since in a manifest any name may be one."""
    is_name = mention.detail.kind is DetailKind.PACKAGE and mention.certainty is Certainty.NAME
    return mention.replace(certainty=Certainty.CUED) if is_name else mention
