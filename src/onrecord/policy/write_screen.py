"""The first half of the write gate: the checks that do not need the store.

It decides which text would be stored and the highest trust that its channel allows. It runs before
the write lock is taken, and `write_gate` makes the final decision.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from onrecord.model.actions import DetailKind
from onrecord.model.expiry import EXPIRES
from onrecord.model.grounding import Grounding, files_attachment, not_grounded
from onrecord.model.host_memory import HOST_MEMORY
from onrecord.model.imports import under_headings, without_headings
from onrecord.model.limits import SHORT_ID
from onrecord.model.notes import Note
from onrecord.model.recall import NOTICE
from onrecord.model.records import Content
from onrecord.model.sessions import SessionState
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Reason, Source, Trust
from onrecord.policy.credentials.record_redaction import Scrubbed
from onrecord.policy.default_pack import is_about_the_project
from onrecord.policy.directives.detector import find_steering
from onrecord.policy.directives.titles import is_title
from onrecord.policy.exclusions import dump_kind
from onrecord.policy.sessions.overlap import OutsideContent
from onrecord.policy.sessions.own_words import Conversation, Utterance

Exclusions = Callable[[str], bool]

# An agent may leave itself standing orders in a clean session or a grounded note, but not these.
ALWAYS_QUARANTINED = frozenset({Reason.OVERRIDE, Reason.CONCEALMENT, Reason.EXFILTRATION})

# A note of another kind is seldom about the files that happen to be open.
_ABOUT_CODE = (Kind.FACT, Kind.DECISION, Kind.PROCEDURE, Kind.OBSERVATION, Kind.EPISODE)
_RECIPIENTS = (DetailKind.ADDRESS, DetailKind.ACCOUNT)
_RENDERED_HIT = re.compile(rf"^\[[0-9a-f]{{{SHORT_ID}}}\] (?:{'|'.join(Trust)})\b.*\n> ", re.M)


class Judgement(Value):
    """The result of checking where a note's words and destinations came from."""

    grounding: Grounding
    laundered: bool = False  # it repeats a third party's value or sentence, as from a local source
    sourced: bool = False  # the session met no outside content, or had each word from elsewhere
    marks: tuple[str, ...] = ()  # the keys of the destinations that writing it marks
    from_project: tuple[str, ...] = ()  # keys of the destinations known only from the project
    about_project: bool = False
    files: tuple[str, ...] = ()  # the codes of the files that its turn worked on


class Channel(Value):
    """The trust and session context of the entry point through which a write arrives."""

    trust: Trust
    basis: Basis
    conversation: Conversation | None = None
    reading: OutsideContent | None = None
    judge: Callable[[Note], Judgement | None] | None = None  # None if no hook sees the session


OWNER_CHANNEL = Channel(trust=Trust.TOLD, basis=Basis.OWNER)


def session_channel(state: SessionState, principal: str) -> Channel:
    """Return the channel for an agent's writes: `observed` if its session is clean.

    Any other session writes as `reported`.
    """
    if state.clean:
        trust, basis = Trust.OBSERVED, Basis.CLEAN_SESSION
    else:
        trust, basis = Trust.REPORTED, Basis.EXPOSED if state.watched else Basis.UNWATCHED
    return Channel(
        trust=trust,
        basis=basis,
        conversation=Conversation(state.prompts, principal) if state.prompts else None,
        reading=OutsideContent(state.sightings),
    )


class Screened(Value):
    """A note after screening, with its provisional trust and what the checks found."""

    note: Note  # as it would be stored
    trust: Trust
    basis: Basis
    reasons: tuple[Reason, ...] = ()
    refusal: Reason | None = None
    steering: frozenset[Reason] = frozenset()
    secrets: tuple[str, ...] = ()
    users_words: bool = False
    barely_told: bool = False  # the user's words, but not surely enough to replace earlier ones
    placeholder: bool = False  # the whole text was a secret, and only a marker is left
    altered: bool = False  # whether the text differs from what the caller gave
    judgement: Judgement | None = None


def screen(note: Note, scrubbed: Scrubbed, channel: Channel, excluded: Exclusions) -> Screened:
    """Run the checks that need no store, and return the note as it would be stored.

    A note that restates something the user said is replaced by the user's own words.

    Args:
        scrubbed: The note's content with its credentials removed.
        excluded: Tells whether the owner keeps a text out of memory.
    """
    clean = note.replace(content=scrubbed.content)
    said = None
    # An episode or a row may quote the user, but is more than a restatement.
    composed = note.kind in (Kind.EPISODE, Kind.STATE)
    restates = not (note.source.outside or composed or scrubbed.whole_text)
    if channel.conversation and restates:
        said = channel.conversation.said(clean.content.text)
    judgement = channel.judge(clean) if channel.judge and not scrubbed.whole_text else None
    if _is_about_project(clean, said, channel, judgement):
        clean = clean.replace(about_project=True)
    if said:
        screened = _as_users_words(clean if channel.trust.vouched else _unlimited(clean), said)
    else:
        screened = _as_note(clean, channel, judgement)
    altered = screened.note.content.text != note.content.text
    notices = {Reason.SECRET_REMOVED: scrubbed.kinds, Reason.USERS_WORDS: said and altered}
    return screened.replace(
        reasons=tuple(reason for reason, applies in notices.items() if applies),
        refusal=_refusal(screened.note, excluded),
        secrets=scrubbed.kinds,
        altered=altered,
        judgement=judgement,
        placeholder=scrubbed.whole_text,
    )


def _is_about_project(
    note: Note, said: Utterance | None, channel: Channel, judgement: Judgement | None
) -> bool:
    """Return whether the agent's note, or the user's words that replace it, name the project."""
    if judgement and judgement.about_project:
        return True
    if said is None or said.text == note.content.text:
        return False
    restated = note.replace(content=note.content.replace(text=said.text))
    judgement = channel.judge(restated) if channel.judge else None
    return is_about_the_project(note.content.text) or bool(judgement and judgement.about_project)


def _unlimited(note: Note) -> Note:
    """Return a note without a stated expiry, by which a page could end a rule of the user's."""
    kept = {name: value for name, value in note.content.attachments.items() if name != EXPIRES}
    return note.replace(content=note.content.replace(attachments=kept))


def _as_users_words(note: Note, said: Utterance) -> Screened:
    """Screen a note whose text is replaced by the user's statement: `told` unless it steers."""
    labels = _labels(note.content)
    note = note.replace(
        content=note.content.replace(text=said.text), source=Source.USER, at=said.at
    )
    # The labels are still the agent's, and a long prompt may be a paste that nothing marks.
    steering = _steering(labels)
    if said.from_long_prompt:
        steering |= _steering([said.text], outside=True)
    trust, basis = (Trust.REPORTED, Basis.UNSURE) if steering else (Trust.TOLD, Basis.USERS_WORDS)
    screened = Screened(note=note, trust=trust, basis=basis, steering=steering, users_words=True)
    return screened.replace(barely_told=not said.is_sure)


def _as_note(note: Note, channel: Channel, judgement: Judgement | None) -> Screened:
    """Screen a note in its writer's own words, lowering its trust if it has an outside source."""
    content = note.content
    trust, basis = channel.trust, channel.basis
    grounding = judgement.grounding if judgement else None
    sighting = channel.reading.source_of(content.text) if channel.reading else None
    if note.source.outside and trust is not Trust.TOLD and basis is not Basis.MERGED:
        trust, basis = Trust.RESEARCHED, Basis.OUTSIDE_SOURCE
        grounding = grounding and not_grounded(f"its writer gave its source as {note.source}")
    elif sighting and not (grounding and grounding.sentences):
        # A grounded sentence shares with a page only what a local source had too.
        trust, basis = Trust.RESEARCHED, Basis.OUTSIDE_OVERLAP
        note = note.replace(source=sighting.source)
    elif trust.vouched and channel.conversation and channel.conversation.relayed(content.text):
        trust, basis = Trust.REPORTED, Basis.HEARSAY
    elif trust.vouched and judgement and judgement.laundered:
        trust, basis = Trust.REPORTED, Basis.EXPOSED
    if sighting and not content.origin and not (grounding and grounding.grounded):
        content = content.replace(origin=sighting.origin)
    texts = [] if trust is Trust.TOLD else _texts_to_check(note.content, basis)
    steering = _steering(texts, outside=_may_be_outside(basis, grounding))
    if judgement and grounding:
        if grounding.grounded and _may_give_orders(note, judgement) and not trust.vouched:
            steering &= ALWAYS_QUARANTINED
        if steering and not trust.vouched:
            grounding = not_grounded(grounding.cause or min(steering).explanation)
        files = files_attachment(judgement.files) if note.kind in _ABOUT_CODE else {}
        verdict = {} if trust.vouched else grounding.as_attachment()
        content = content.replace(attachments={**content.attachments, **files, **verdict})
    return Screened(note=note.replace(content=content), trust=trust, basis=basis, steering=steering)


def _may_be_outside(basis: Basis, grounding: Grounding | None) -> bool:
    """Return whether a note's words are a third party's, or nothing shows that they are not.

    A file that the owner imports is not: an order in it is most likely the owner's own rule.
    """
    if basis is Basis.EXPOSED:
        return not (grounding and grounding.grounded)
    return basis in (Basis.OUTSIDE_SOURCE, Basis.OUTSIDE_OVERLAP, Basis.HEARSAY)


def _may_give_orders(note: Note, judgement: Judgement) -> bool:
    """Return whether a grounded note is technical, fully sourced, or names a recipient.

    How to build, run or fix the code is knowledge, even if it is phrased as an order. And an
    address or account in a grounded note is known: the user or the project chose that party.
    """
    text = note.content.text
    technical = judgement.about_project or judgement.files or "`" in text
    if technical or judgement.sourced:
        return True
    from onrecord.policy.grounding.mentions import find_mentions

    return any(mention.detail.kind in _RECIPIENTS for mention in find_mentions(text, names=False))


def _texts_to_check(content: Content, basis: Basis) -> list[str]:
    """Return the texts of a record to check for steering.

    For an import or a host's memory entry, labels are skipped, since a file's path would be misread
    as an order. So are mere titles. Its text is also checked without any heading, which must not
    excuse what is below it.
    """
    if basis is Basis.IMPORTED or HOST_MEMORY in content.attachments:
        return list({under_headings(content, lambda h: not is_title(h)), without_headings(content)})
    return [content.text, *_labels(content)]


def _labels(content: Content) -> list[str]:
    return list(content.labels().values())


def _steering(texts: list[str], *, outside: bool = False) -> frozenset[Reason]:
    return frozenset().union(*(steering_in(text, outside=outside) for text in texts))


@lru_cache(maxsize=64)
def steering_in(text: str, *, outside: bool = False) -> frozenset[Reason]:
    """Return the ways in which a text tries to steer the assistant.

    The result is cached, because the records of a bulk write share their labels.
    """
    return frozenset(map(Reason, find_steering(text, outside=outside)))


def _refusal(note: Note, excluded: Exclusions) -> Reason | None:
    """Return why a note is refused (recall output, a dump or excluded text), or None."""
    text, labels = note.content.text, [*_labels(note.content), *filter(None, [note.pack])]
    if NOTICE in text or _RENDERED_HIT.search(text):
        return Reason.RECALL_OUTPUT
    if dump := dump_kind(text):
        return Reason(dump)
    return Reason.EXCLUDED if any(map(excluded, [text, *labels])) else None
