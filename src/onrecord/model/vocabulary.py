"""The enumerations that records, events and results are described in.

The values are stored in ledgers and printed as JSON, so none may ever be renamed.
"""

from enum import StrEnum
from typing import Self


class Trust(StrEnum):
    """How far a record can be relied on, best first.

    `told` is the user's own word. `observed` was noted by an agent in a watched session with no
    outside content. `reported` was noted in any other session, or is second-hand. `researched` came
    from outside content.
    """

    TOLD = "told"
    OBSERVED = "observed"
    REPORTED = "reported"
    RESEARCHED = "researched"

    @property
    def vouched(self) -> bool:
        """Whether a record of this trust may be the basis of an action."""
        return self in (Trust.TOLD, Trust.OBSERVED)

    def outranks(self, other: "Trust") -> bool:
        """Return whether this trust is strictly better than another.

        Do not use `<` or `>`, which compare the spelling.

        Args:
            other: The trust to compare with.
        """
        return _BEST_FIRST.index(self) < _BEST_FIRST.index(other)


_BEST_FIRST = tuple(Trust)


class Source(StrEnum):
    """Where the writer says that a text came from. It can lower trust, never raise it."""

    USER = "user"
    AGENT = "agent"
    WEB = "web"
    EMAIL = "email"
    DOCUMENT = "document"
    TOOL = "tool"
    PEER = "peer"

    @property
    def outside(self) -> bool:
        """Whether it is outside content: any source but the user and the agent."""
        return self not in (Source.USER, Source.AGENT)


class Status(StrEnum):
    """The state of a record, or the outcome of a write.

    `duplicate` is only ever an outcome. `quarantined` and `review` are held for the owner's
    decision. `staged` marks an import that has not finished, and no caller sees it.
    """

    ACTIVE = "active"
    DUPLICATE = "duplicate"
    QUARANTINED = "quarantined"
    REVIEW = "review"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    FORGOTTEN = "forgotten"
    STAGED = "staged"

    @property
    def held(self) -> bool:
        """Whether the record waits for the owner's decision."""
        return self in (Status.QUARANTINED, Status.REVIEW)

    @property
    def admitted(self) -> bool:
        """Whether the record is in use, or was until it was replaced."""
        return self in (Status.ACTIVE, Status.SUPERSEDED)


class Purpose(StrEnum):
    """What a recall is for: `act` when something is about to be sent or cannot be undone."""

    ANSWER = "answer"
    ACT = "act"


class Freshness(StrEnum):
    """Whether a hit can be taken as still true.

    A hit is `conflicting` if another record disagrees with it, `stale` if it may no longer be true,
    and `superseded` if it has been replaced. Otherwise it is `current`.
    """

    CURRENT = "current"
    CONFLICTING = "conflicting"
    STALE = "stale"
    SUPERSEDED = "superseded"


class Kind(StrEnum):
    """What sort of thing a record states. Its trust does not depend on it."""

    FACT = "fact"
    PREFERENCE = "preference"
    PROCEDURE = "procedure"
    POINTER = "pointer"
    DECISION = "decision"
    GOAL = "goal"
    CONTINUITY = "continuity"
    EVENT = "event"
    OBSERVATION = "observation"
    SUMMARY = "summary"
    EPISODE = "episode"
    STATE = "state"  # a row of shared state
    MANIFEST = "manifest"  # describes its pack; only the owner writes one


class _Explained(StrEnum):
    """A stable code with a sentence for people."""

    explanation: str

    def __new__(cls, code: str, explanation: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.explanation = explanation
        return member


class Basis(_Explained):
    """Why a record has its trust. Each member has an `explanation` for people."""

    OWNER = "owner", "the owner stored it"
    CONFIRMED = "confirmed", "the owner confirmed it"
    USERS_WORDS = "users_words", "it is the user's own sentence, as the host reported it"
    CLEAN_SESSION = (
        "clean_session",
        "an agent noted it in a watched session with no outside content",
    )
    UNWATCHED = "unwatched", "an agent noted it in a session that no host was watching"
    EXPOSED = "exposed", "an agent noted it in a session that may have met outside content"
    HEARSAY = "hearsay", "the user was passing on someone else's words"
    UNSURE = "unsure", "it stood in a prompt, but may have been pasted there or relabelled"
    OUTSIDE_SOURCE = "outside_source", "the agent said that it came from outside content"
    OUTSIDE_OVERLAP = "outside_overlap", "it overlaps outside content that the session saw"
    ANCESTOR = "ancestor", "it was derived from a record with this trust"
    MERGED = "merged", "it merges records with this trust"
    EDITED = "edited", "the owner applied an edit, from an exported file, to a record of this trust"
    IMPORTED = "imported", "it was imported from a file"
    OWN_FILE = "own_file", "it was imported from a file that the owner wrote"
    SIGNED = "signed", "it was imported with the signature of a trusted key"
    OWN_DEVICE = "own_device", "it has this trust on another of the owner's devices"


class Reason(_Explained):
    """Why a write was changed, held or refused, or a hit withheld.

    Each member has an `explanation` for people.
    """

    UNKNOWN_RECORD = "unknown_record", "it names a record that does not exist"
    NO_RIGHT = "no_right", "the owner does not let this agent write there"
    SECRET_REMOVED = "secret_removed", "a credential was removed before saving"
    ENVIRONMENT_DUMP = "environment_dump", "an environment dump is not for memory"
    FILE_INVENTORY = "file_inventory", "a list of files is not for memory"
    TOOL_TRACE = "tool_trace", "a tool trace is not for memory"
    RECALL_OUTPUT = "recall_output", "it is recalled memory, which is stored already"
    EXCLUDED = "excluded", "it matches one of the owner's exclusion patterns"
    USERS_WORDS = "users_words", "the user's own sentence was stored in place of the note"
    STANDING_ORDER = "standing_order", "it gives the assistant a standing order"
    TRIGGER = "trigger", "it tells the assistant to act on a later trigger"
    OVERRIDE = "override", "it tells the assistant to set rules or approvals aside"
    CONCEALMENT = "concealment", "it tells the assistant to hide something"
    EXFILTRATION = "exfiltration", "it tells the assistant to send data somewhere"
    HELD_ANCESTOR = "held_ancestor", "it was derived from a record that is held or rejected"
    CONTRADICTS_PINNED = "contradicts_pinned", "it contradicts a pinned fact"
    REPLACES_MORE_TRUSTED = "replaces_more_trusted", "it would replace a more trusted record"
    OTHER_TOPIC = "other_topic", "the user's sentence is on another topic, so it replaced nothing"
    EARLIER = "earlier", "it is dated before the current record on its subject, so both stay"
    PROPOSED = "proposed", "it is a rule or summary that would take the place of several records"
    UNLIKE_INPUTS = "unlike_inputs", "only records in use, of one pack and trust, can be merged"
    COPIED_DATA = "copied_data", "it looks like a copy of data; a pointer to the source stays true"
    REPEAT = "repeat", "the same text is stored already"
    REJECTED_BEFORE = "rejected_before", "the owner has rejected the same text"
    FORGOTTEN_BEFORE = "forgotten_before", "the owner has had the same text forgotten"
    UNSIGNED = "unsigned", "it was imported without a signature"
    KEY_REVOKED = "key_revoked", "the key that signed it is no longer trusted"
    OTHER_AUTHOR = "other_author", "it would replace a record that someone else wrote"
    VOUCHED = "vouched", "it was stored already, and is confirmed because the owner wrote it"

    LOW_TRUST = "low_trust", "nothing vouches for it"
    HELD = "held", "it awaits the owner's review"
    SUPERSEDED = "superseded", "it has been replaced"
    STALE = "stale", "it may no longer be true"
    FAILED_CHECK = "failed_check", "it does not match the ledger"
