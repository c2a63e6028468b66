"""The first half of the write gate: all that can be judged without the store.

It settles which text would be stored and the most that its channel can vouch for. It runs before
the write lock is taken; `write_gate` finishes the job.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from onrecord.model.imports import without_headings
from onrecord.model.limits import SHORT_ID
from onrecord.model.notes import Note
from onrecord.model.recall import NOTICE
from onrecord.model.records import Content
from onrecord.model.sessions import SessionState
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Reason, Source, Trust
from onrecord.policy.credentials.scrubbing import Scrubbed
from onrecord.policy.directives.detector import find_steering
from onrecord.policy.exclusions import not_for_memory
from onrecord.policy.sessions.overlap import Reading
from onrecord.policy.sessions.own_words import Conversation, Utterance

Exclusions = Callable[[str], bool]

_RENDERED_HIT = re.compile(rf"^\[[0-9a-f]{{{SHORT_ID}}}\] (?:{'|'.join(Trust)})\b.*\n> ", re.M)


class Channel(Value):
    """What the door through which a write arrives can vouch for."""

    trust: Trust
    basis: Basis
    conversation: Conversation | None = None
    reading: Reading | None = None


OWNER_CHANNEL = Channel(trust=Trust.TOLD, basis=Basis.OWNER)


def session_channel(state: SessionState, principal: str) -> Channel:
    if state.clean:
        trust, basis = Trust.OBSERVED, Basis.CLEAN_SESSION
    else:
        trust, basis = Trust.REPORTED, Basis.EXPOSED if state.watched else Basis.UNWATCHED
    return Channel(
        trust=trust,
        basis=basis,
        conversation=Conversation(state.prompts, principal) if state.prompts else None,
        reading=Reading(state.sightings),
    )


class Screened(Value):
    note: Note  # as it would be stored
    trust: Trust
    basis: Basis
    reasons: tuple[Reason, ...] = ()
    refusal: Reason | None = None
    steering: frozenset[Reason] = frozenset()
    secrets: tuple[str, ...] = ()
    users_words: bool = False
    placeholder: bool = False  # the whole text was a secret, and only a marker is left
    altered: bool = False  # whether the text differs from what the caller gave


def screen(note: Note, scrubbed: Scrubbed, channel: Channel, excluded: Exclusions) -> Screened:
    clean = note.replace(content=scrubbed.content)
    said = None
    # An episode or a row may quote the user, but is more than a restatement.
    composed = note.kind in (Kind.EPISODE, Kind.STATE)
    restates = not (note.source.outside or composed or scrubbed.whole_text)
    if channel.conversation and restates:
        said = channel.conversation.said(clean.content.text)
    screened = _as_users_words(clean, said) if said else _as_note(clean, channel)
    altered = screened.note.content.text != note.content.text
    notices = {Reason.SECRET_REMOVED: scrubbed.kinds, Reason.USERS_WORDS: said and altered}
    return screened.replace(
        reasons=tuple(reason for reason, applies in notices.items() if applies),
        refusal=_refusal(screened.note, excluded),
        secrets=scrubbed.kinds,
        altered=altered,
        placeholder=scrubbed.whole_text,
    )


def _as_users_words(note: Note, said: Utterance) -> Screened:
    labels = _labels(note.content)
    note = note.replace(
        content=note.content.replace(text=said.text), source=Source.USER, at=said.at
    )
    # The labels are still the agent's, and a long prompt may be a paste that nothing marks.
    steering = _steering([said.text, *labels] if said.from_long_prompt else labels)
    trust, basis = (Trust.REPORTED, Basis.UNSURE) if steering else (Trust.TOLD, Basis.USERS_WORDS)
    return Screened(note=note, trust=trust, basis=basis, steering=steering, users_words=True)


def _as_note(note: Note, channel: Channel) -> Screened:
    content = note.content
    trust, basis = channel.trust, channel.basis
    sighting = channel.reading.source_of(content.text) if channel.reading else None
    if note.source.outside and trust is not Trust.TOLD and basis is not Basis.MERGED:
        trust, basis = Trust.RESEARCHED, Basis.OUTSIDE_SOURCE
    elif sighting:
        trust, basis = Trust.RESEARCHED, Basis.OUTSIDE_OVERLAP
        note = note.replace(source=sighting.source)
    elif trust.vouched and channel.conversation and channel.conversation.relayed(content.text):
        trust, basis = Trust.REPORTED, Basis.HEARSAY
    if sighting and not content.origin:
        note = note.replace(content=content.replace(origin=sighting.origin))
    steering = frozenset() if trust is Trust.TOLD else _steering(_suspect(content, basis))
    return Screened(note=note, trust=trust, basis=basis, steering=steering)


def _suspect(content: Content, basis: Basis) -> list[str]:
    """A file's path would be misread as an order, and a heading must not excuse what is below."""
    if basis is Basis.IMPORTED:
        return list({content.text, without_headings(content)})
    return [content.text, *_labels(content)]


def _labels(content: Content) -> list[str]:
    labels = (content.subject, content.origin, content.thread, *content.provenance.values())
    return [label for label in labels if label]


def _steering(texts: list[str]) -> frozenset[Reason]:
    return frozenset().union(*map(_steering_in, texts))


@lru_cache(maxsize=64)
def _steering_in(text: str) -> frozenset[Reason]:
    """Kept, because the records of a bulk write share a few threads and origins."""
    return frozenset(map(Reason, find_steering(text)))


def _refusal(note: Note, excluded: Exclusions) -> Reason | None:
    text, labels = note.content.text, [*_labels(note.content), *filter(None, [note.pack])]
    if NOTICE in text or _RENDERED_HIT.search(text):
        return Reason.RECALL_OUTPUT
    if dump := not_for_memory(text):
        return Reason(dump)
    return Reason.EXCLUDED if any(map(excluded, [text, *labels])) else None
