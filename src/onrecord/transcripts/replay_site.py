"""Provides the hook site and the evidence collector for replaying a log."""

from collections.abc import Callable, Iterable, Sequence

from onrecord.hooks.site import HookSite
from onrecord.model.hooks import HookEvent
from onrecord.policy.grounding.checksums import NAMED, checksum, stems, tagged
from onrecord.policy.grounding.evidence import Evidence, place_code
from onrecord.policy.grounding.mentions import Mention, find_mentions
from onrecord.store.written_codes import WrittenCodes
from onrecord.transcripts.past_workspace import PastFileFlags, PastWorkspace, UnchangedWorkspace
from onrecord.vault.context import Context
from onrecord.vault.origins.evidence_collector import EvidenceCollector
from onrecord.vault.workspace.off_switch import OffSwitch
from onrecord.vault.workspace.roots import Workspace


class PastSite(HookSite):
    """A `HookSite` with the vault's settings, and a scratch folder for the hooks' files.

    The base class documents the methods.
    """

    def __init__(
        self, context: Context, scratch: str, principal: str, host: str, event: HookEvent
    ) -> None:
        super().__init__(scratch, principal, host, event)
        today = Workspace(context.folder, event.roots)
        marks = PastFileFlags(scratch, today.roots)
        self.workspace: PastWorkspace = PastWorkspace(scratch, today, marks)
        self.unchanged = UnchangedWorkspace(scratch, today, marks)
        self.written_today = WrittenCodes(context.folder, principal)
        self.switch = OffSwitch(context.folder)
        self._settings = context.settings()

    @property
    def is_strict(self) -> bool:
        return self._settings.strict

    def excludes(self, text: str) -> bool:
        return self._settings.excludes(text)

    def collector(self) -> EvidenceCollector:
        return _PastEvidenceCollector(self)


class _BothCodes(WrittenCodes):
    """The checksums of what agents wrote, both in the replayed logs and under the live hooks."""

    def __init__(self, site: PastSite) -> None:
        super().__init__(site.folder, site.principal)
        self._today = site.written_today

    @property
    def is_empty(self) -> bool:
        return super().is_empty and self._today.is_empty

    def among(self, checksums: Iterable[int]) -> frozenset[int]:
        wanted = list(checksums)
        return super().among(wanted) | self._today.among(wanted)


class _PastEvidenceCollector(EvidenceCollector):
    """An `EvidenceCollector` that allows for files having changed since the log was written.

    A changed file grounds no wording, and gives a destination only if the log also shows that
    destination from a local source. A destination in such a file that no third party seems to have
    supplied is not marked either, or the import would mark an honest address of today's project.
    """

    def __init__(self, site: PastSite) -> None:
        super().__init__(site.folder, site.principal, site.session, site.unchanged)
        self._today = EvidenceCollector(site.folder, site.principal, site.session, site.workspace)
        self.written = self._today.written = _BothCodes(site)

    def on_note(self, text: str, cites: Sequence[str] = (), *, of_turn: bool = False) -> Evidence:
        then = super().on_note(text, cites, of_turn=of_turn)
        local = [m for m in find_mentions(text) if _was_local(m, then)]
        return _with_places(then, local, lambda: self._today.on_note(text, cites))

    def on_text(
        self,
        text: str,
        mentions: Sequence[Mention],
        also: Iterable[str] = (),
        but: Iterable[str] = (),
    ) -> Evidence:
        also, but = list(also), list(but)
        then = super().on_text(text, mentions, also, but)
        innocent = [m for m in mentions if _was_local(m, then) or not then.is_suspect(m)]
        return _with_places(then, innocent, lambda: self._today.on_text(text, mentions, also, but))


def _was_local(mention: Mention, evidence: Evidence) -> bool:
    """Return whether a mention's words all had local sources, and no unvouched text named it."""
    words = map(checksum, stems(mention.detail.text))
    return evidence.own.issuperset(words) and tagged(NAMED, mention.key) not in evidence.unvouched


def _with_places(
    then: Evidence, mentions: Sequence[Mention], today: Callable[[], Evidence]
) -> Evidence:
    """Return the evidence with those of these mentions that today's files give."""
    places = {place_code(m) for m in mentions if then.is_destination(m)} - then.in_project
    given = places & today().in_project if places else places
    return then.replace(in_project=then.in_project | given)
