"""Keeps track of what one session has heard and seen.

It fails closed: exposure is recorded before anything that could go wrong, and a session that
the scratch does not know is exposed.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from onrecord.model import inputs, limits
from onrecord.model.sessions import SCRATCH_KEPT_FOR, Prompt, SessionState, Sighting
from onrecord.model.vocabulary import Source
from onrecord.policy.credentials.masking import redact
from onrecord.policy.sessions.overlap import FINGERPRINTED_CHARACTERS, fingerprints

if TYPE_CHECKING:
    from onrecord.model.recall import Hit
    from onrecord.vault.context import Context

Excludes = Callable[[str], bool]


class Watch:
    def __init__(self, context: "Context", principal: str, session: str) -> None:
        self._context = context
        self._activity = context.store.activity
        self._key = (principal, session)
        # Holds even if the scratch could not be written.
        self._exposed = False

    def open(self, *, watched: bool | None, resumed: bool) -> None:
        self._context.expire_scratch()
        if_unknown = SessionState(watched=bool(watched), exposed=resumed)
        self._activity.open_session(*self._key, if_unknown, self._context.now())
        if resumed and watched is False:
            self._activity.unwatch(*self._key)

    def is_known(self) -> bool:
        return self._activity.session(*self._key, self._context.now()) is not None

    def state(self) -> SessionState:
        since = self._context.now() - SCRATCH_KEPT_FOR
        state = self._activity.session(*self._key, since)
        if state is None:
            return SessionState(watched=True, exposed=True)
        return state.replace(exposed=True) if self._exposed else state

    def expose(self) -> None:
        self._exposed = True
        self._activity.expose(*self._key)

    def shown(self, hits: Iterable["Hit"]) -> None:
        """Record that the session was shown these hits. Any that is not vouched for exposes it."""
        if not all(hit.trust.vouched for hit in hits):
            self.expose()

    def heard(self, text: object) -> bool:
        """Whether any of it was kept as the user's own."""
        return self.keep(read_heard(text, self._excludes, self.expose))

    def keep(self, prompt: Prompt | None) -> bool:
        if prompt:
            self._activity.add_prompt(*self._key, prompt, self._context.now())
        return prompt is not None

    def saw(self, text: object, source: object, origin: object) -> None:
        self.expose()
        self.sighted(read_sighting(text, source, origin, self._excludes))

    def sighted(self, sighting: Sighting) -> None:
        self._activity.add_sighting(*self._key, sighting, self._context.now())

    def end(self) -> None:
        self._activity.end_session(*self._key)
        self._context.finish_erasure()

    def _excludes(self, text: str) -> bool:
        return self._context.settings().excludes(text)


def read_heard(text: object, excludes: Excludes, expose: Callable[[], None]) -> Prompt | None:
    """What may be kept of a prompt. `expose` is called if it is not all the user's."""
    # Most hooks have no prompt to read, and so no time for its patterns.
    from onrecord.policy.sessions import scratch

    if not isinstance(text, str):
        expose()
    prompt, pasted = scratch.read_prompt(inputs.storable(inputs.string(text, "prompt")))
    if pasted:
        expose()
    return prompt and scratch.without_excluded(prompt, excludes)


def read_sighting(text: object, source: object, origin: object, excludes: Excludes) -> Sighting:
    page = inputs.storable(inputs.string(text, "content")[:FINGERPRINTED_CHARACTERS])
    claimed = inputs.choice(source, Source, "source")
    return Sighting(
        source=claimed if claimed.outside else Source.TOOL,
        origin=kept_origin(origin, excludes),
        fingerprints=fingerprints(redact(page).text),
    )


def kept_origin(origin: object, excludes: Excludes) -> str | None:
    if not origin:
        return None
    whole = inputs.storable(inputs.string(origin, "origin")[: limits.TEXT_BYTES])
    clean = redact(whole).text.encode()[: limits.LABEL_BYTES].decode(errors="ignore")
    return None if excludes(clean) else clean
