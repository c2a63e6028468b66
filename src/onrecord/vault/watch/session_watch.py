"""Keeps track of what one session has heard and seen.

It fails closed: exposure is recorded before anything that could go wrong, and a session that the
scratch data does not list counts as exposed.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from onrecord.files import text_files
from onrecord.model import inputs, limits
from onrecord.model.sessions import SCRATCH_KEPT_FOR, Prompt, SeenContent, SessionState
from onrecord.model.vocabulary import Source
from onrecord.policy.credentials.redaction import redact
from onrecord.policy.sessions.overlap import FINGERPRINTED_CHARACTERS, fingerprints
from onrecord.store.source_log import MET_OUTSIDE, LogEntryKind, SourceLog

if TYPE_CHECKING:
    from onrecord.model.recall import Hit
    from onrecord.vault.context import Context

Excludes = Callable[[str], bool]


class SessionWatch:
    """A recorder of one session's prompts, the content that it saw, and its exposure."""

    def __init__(self, context: "Context", principal: str, session: str) -> None:
        self._context = context
        self._activity = context.store.activity
        self._key = (principal, session)
        self._log = SourceLog(context.folder, principal, session)
        # Kept in memory too, in case the scratch data could not be written.
        self._exposed = False

    def open(self, *, watched: bool | None, resumed: bool) -> None:
        """Register the session, after expiring old scratch data.

        A resumed session that is not on record starts as exposed. Resuming with `watched=False`
        makes a session unwatched.
        """
        self._context.expire_scratch()
        if_unknown = SessionState(watched=bool(watched), exposed=resumed)
        self._activity.open_session(*self._key, if_unknown, self._context.now())
        if resumed and watched is False:
            self._activity.unwatch(*self._key)

    def is_known(self) -> bool:
        """Return whether the session is on record."""
        return self._activity.session(*self._key, self._context.now()) is not None

    def state(self) -> SessionState:
        """Return the session's state. A session that is not on record counts as exposed."""
        since = self._context.now() - SCRATCH_KEPT_FOR
        state = self._activity.session(*self._key, since)
        if state is None:
            return SessionState(watched=True, exposed=True)
        return state.replace(exposed=True) if self._exposed else state

    def expose(self) -> None:
        """Record that the session may have met outside content, of which nothing more is known."""
        self.lower()
        self._log.add(LogEntryKind.GAP)

    def lower(self) -> None:
        """Record that the session writes no `observed` note from now on."""
        self._exposed = True
        self._activity.expose(*self._key)

    def has_met_outside(self) -> bool:
        """Return whether the session has met outside content, or may have."""
        return not self.state().clean and self._log.has(*MET_OUTSIDE)

    def shown(self, hits: Iterable["Hit"]) -> None:
        """Record that the session was shown these hits.

        Any that is not vouched for exposes it. One that is not grounded either is outside content.
        """
        if unvouched := [hit for hit in hits if not hit.trust.vouched]:
            self.lower()
        if (outside := [hit.text for hit in unvouched if not hit.grounded]) and self._log.exists:
            self._log_outside("\n".join(outside))

    def shown_other(self, *, vouched: bool) -> None:
        """Record that the session was shown stored text that is not a hit, such as a pack's name.

        Unless all of it is vouched for, it counts as outside content of unknown words.
        """
        if not vouched:
            self.expose()

    def heard(self, text: object) -> None:
        """Keep the user's own part of a prompt. Any other part exposes the session."""
        from onrecord.vault.origins.prompt_log import log_prompt

        prompt, pasted = read_heard(text, self._excludes, self._expose_and_begin_log)
        if self._log.exists:
            log_prompt(self._log, str(text), prompt, pasted=pasted)
        self.keep(prompt)

    def keep(self, prompt: Prompt | None) -> bool:
        """Store a prompt in the scratch data, and return whether there was one."""
        if prompt:
            self._activity.add_prompt(*self._key, prompt, self._context.now())
        return prompt is not None

    def saw(self, text: object, source: object, origin: object) -> None:
        """Record that the session saw this outside content, which exposes it."""
        self._expose_and_begin_log()
        self._log.add_bytes(LogEntryKind.EXPECTED, b"saw")
        sighting = read_seen_content(text, source, origin, self._excludes)
        self._log_outside(str(text))
        self._log.add_bytes(LogEntryKind.ARRIVED, b"saw")
        self.sighted(sighting)

    def sighted(self, sighting: SeenContent) -> None:
        """Store the fingerprints of seen content in the scratch data."""
        self._activity.add_sighting(*self._key, sighting, self._context.now())

    def end(self) -> None:
        """End the session in its source log and in the scratch data."""
        self._log.end()
        self._activity.end_session(*self._key)
        self._context.finish_erasure()

    def _expose_and_begin_log(self) -> None:
        """Expose the session, and begin its log: a Python host needs none while it is clean."""
        try:
            if not self._log.exists and (state := self.state()).watched:
                self._log.begin(LogEntryKind.WHOLE if state.clean else LogEntryKind.LOST)
        finally:
            self.lower()

    def _log_outside(self, text: str) -> None:
        """Log checksums of outside content, and a gap if it is too long to cover in full."""
        from onrecord.policy.grounding.evidence import third_party_checksums

        if len(text) > FINGERPRINTED_CHARACTERS:
            self._log.add(LogEntryKind.GAP)
        if self._log.exists:
            self._log.add(
                LogEntryKind.OUTSIDE, third_party_checksums(text[:FINGERPRINTED_CHARACTERS])
            )

    def _excludes(self, text: str) -> bool:
        return self._context.settings().excludes(text)


def read_heard(
    text: object, excludes: Excludes, expose: Callable[[], None]
) -> tuple[Prompt | None, bool]:
    """Return what may be kept of a prompt, and whether it also has someone else's text.

    If it has, `expose` is called first.
    """
    # Imported late: most hooks read no prompt, and cannot afford to compile these patterns.
    from onrecord.policy.sessions import scratch

    if not isinstance(text, str):
        expose()
    prompt, pasted = scratch.read_prompt(inputs.storable(inputs.string(text, "prompt")))
    if pasted:
        expose()
    return prompt and scratch.without_excluded(prompt, excludes), pasted


def read_seen_content(
    text: object, source: object, origin: object, excludes: Excludes
) -> SeenContent:
    """Validate seen content, and return its source, its origin and its fingerprints.

    A source that is not an outside one is recorded as `Source.TOOL`.
    """
    page = inputs.storable(inputs.string(text, "content")[:FINGERPRINTED_CHARACTERS])
    claimed = inputs.choice(source, Source, "source")
    return SeenContent(
        source=claimed if claimed.outside else Source.TOOL,
        origin=kept_origin(origin, excludes),
        fingerprints=fingerprints(redact(page).text),
    )


def kept_origin(origin: object, excludes: Excludes) -> str | None:
    """Return an origin label, redacted and truncated, or None if it is empty or excluded."""
    if not origin:
        return None
    whole = inputs.storable(inputs.string(origin, "origin")[: limits.TEXT_BYTES])
    clean = text_files.truncated(redact(whole).text, limits.LABEL_BYTES)
    return None if excludes(clean) else clean
