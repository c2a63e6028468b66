"""Decides which later record changes a fact of an earlier one.

This is a guess, so it only marks and orders what is shown. It retires nothing, and a record is
never changed by a less trusted one.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.queries import Candidate
from onrecord.model.vocabulary import Trust
from onrecord.policy.likeness.conflicts import same_subject, texts_conflict
from onrecord.policy.updates.facts import COUNTED, ENDED, HABIT, NAMED, USED, StatedFact
from onrecord.policy.updates.restatements import (
    announces_correction,
    names_a_rejected_value,
    read_restatable,
    restates,
    rules_out,
)
from onrecord.policy.updates.statements import read_facts
from onrecord.policy.updates.vocabulary import vocabulary

# A record that may change a fact has at least one term of each group.
Probe = tuple[tuple[str, ...], ...]
# By the id of each outdated record: the one that changes it, or None if that is not to be shown.
Updates = Mapping[str, Candidate | None]

_SHORT = 200
_MOST_FACTS = 8
_UNIT_CLASSES = ("duration", "size", "money", "weight", "clock", "weekday", "rate", "%", "k")


def keys_stated(text: str, probe: Probe) -> set[Hashable]:
    """Return the keys of the facts in those sentences of a text for which a probe found it."""
    return {key for fact in read_facts(text, probe[-1]) for key in _keys(fact)}


def keys_sought(fact: StatedFact) -> list[Hashable]:
    """Return the keys of the facts that could change this one."""
    ended = fact.value if _can_end(fact) else ()
    own = [] if fact.attribute == HABIT else [(fact.who, fact.attribute)]
    return [*own, *((fact.who, ENDED, word) for word in ended)]


def probes(fact: StatedFact) -> list[Probe]:
    """Return the searches by terms that find the records which could change a fact."""
    known, name = vocabulary(), fact.attribute[1:]
    owner = tuple((word,) for word in fact.who.split())
    found: list[Probe] = []
    if fact.attribute in known.cues:
        found.append((*owner, known.cues[fact.attribute]))
    elif fact.attribute == f"{NAMED}age":
        found.append((*owner, ("turn", "old", "age", "now")))
    elif fact.attribute[0] == NAMED:
        found.append((*owner, *((word,) for word in name.split())))
    elif fact.attribute[0] == COUNTED and name not in _UNIT_CLASSES:
        found.append((*owner, (name,)))
    elif fact.about and fact.attribute != HABIT:
        found.append((*owner, tuple(sorted(fact.about))))
    if _can_end(fact):
        found.append((tuple(sorted(fact.value)), known.ending_cues))
    return found


def _can_end(fact: StatedFact) -> bool:
    """Return whether a fact's value is something that can be given up, as a figure is not."""
    return fact.attribute[0] not in (COUNTED, NAMED) or fact.kind == "words"


def facts_at_stake(text: str, asked: Collection[str] | None) -> list[StatedFact]:
    """Return the facts for which a text is shown.

    A long message says many things, and a change to one leaves the rest as good as it was. Its
    figures count only if the query is about them, but where someone lives or works always does.

    Args:
        asked: The query's terms, or None if there is no query.
    """
    if asked is None or len(text) <= _SHORT:
        facts = read_facts(text)
    else:
        known = vocabulary()
        read = read_facts(text, known.listed_cues, asked)
        facts = [f for f in read if f.attribute in known.value_kinds or _is_asked(f, asked)]
    return [fact for fact in facts if fact.attribute != ENDED][:_MOST_FACTS]


def _is_asked(fact: StatedFact, asked: Collection[str]) -> bool:
    own = fact.about.union(fact.value, fact.attribute.lstrip(COUNTED + NAMED).split())
    return not own.isdisjoint(asked) or len(fact.context.intersection(asked)) > 1


def update_of(
    older: Candidate, facts: Iterable[StatedFact], others: Collection[Candidate]
) -> Candidate | None:
    """Return the latest of `others` that changes one of a record's facts, or None.

    Only the last word on a fact counts, so a value that was changed back is not outdated.
    """
    later = [other for other in others if may_change(older, other)]
    later.sort(key=recency, reverse=True)
    updates = [_last_word(fact, older, later) for fact in facts]
    updates.append(correction_of(older, later, announced_only=True))
    return max(filter(None, updates), key=recency, default=None)


def correction_of(
    older: Candidate, others: Iterable[Candidate], *, announced_only: bool = False
) -> Candidate | None:
    """Return the user's latest statement that restates all of a record with another value.

    It must announce the correction, or else conflict with the record. None is returned if the user
    has gone back to the record's words since.
    """
    if not (old := read_restatable(older.text)):
        return None
    later = (other for other in others if other.trust is Trust.TOLD and may_change(older, other))
    for other in sorted(later, key=recency, reverse=True):
        if not (new := read_restatable(other.text)) or new.topic != old.topic:
            continue
        if restates(old, new):
            if (
                new.announced
                or rules_out(old, new)
                or (not announced_only and texts_conflict(old.text, new.text))
            ):
                return other
        elif new.plain == old.plain:
            return None
    return None


def in_corrections(shown: Sequence[Candidate]) -> list[Candidate]:
    """Return the records that share their topic with an announced correction of the user's."""
    told = (each.text for each in shown if each.trust is Trust.TOLD)
    announced = (
        read_restatable(t) for t in told if announces_correction(t) or names_a_rejected_value(t)
    )
    if not (topics := {each.topic for each in announced if each}):
        return []
    return [each for each in shown if (read := read_restatable(each.text)) and read.topic in topics]


def updates_first(
    ranked: Sequence[Candidate], updates: Updates, asked: Collection[str] = ()
) -> list[Candidate]:
    """Mark the outdated candidates, and put each one's update before it, with its score.

    Args:
        asked: The query's terms. A query for "code 17" keeps that record first, however many
            later ones read alike, unless one of them announces a change.
    """
    matched = {each.id: each for each in ranked}
    ordered: dict[str, Candidate] = {}
    for each in ranked:
        chain = [each]
        while update := updates.get(chain[-1].id):
            known = matched.get(update.id, update.replace(weak=each.weak))
            weak, close = each.weak and known.weak, each.close or known.close
            chain.append(known.replace(score=each.score, weak=weak, close=close))
        for link in chain if _is_singled_out(chain, asked) else reversed(chain):
            outdated = link.id in updates
            ordered.setdefault(link.id, link.replace(conflicting=True) if outdated else link)
    return list(ordered.values())


def _is_singled_out(chain: list[Candidate], asked: Collection[str]) -> bool:
    """Return whether the query names the figure of a record that no announced change follows."""
    older, *later = chain
    if not later or later[-1].trust is not older.trust:
        return False
    values = {word for fact in read_facts(older.text) for v in fact.value for word in v.split()}
    values = {value for value in values if any(map(str.isdigit, value))}
    newer = [fact for each in later for fact in read_facts(each.text)]
    values.difference_update(*(fact.context for fact in newer))
    return not (values.isdisjoint(asked) or any(fact.changed for fact in newer))


def disputes(trusted: Candidate, facts: Iterable[StatedFact], other: Candidate) -> bool:
    """Return whether a less trusted record would have changed one of a record's facts."""
    as_equal = other.replace(trust=trusted.trust)
    return trusted.trust.outranks(other.trust) and bool(update_of(trusted, facts, [as_equal]))


def recency(candidate: Candidate) -> tuple[str, int]:
    """Return the key that sorts records from the earliest to the latest."""
    return candidate.at, candidate.serial


def may_change(older: Candidate, other: Candidate) -> bool:
    """Return whether a record is later than another, no less trusted, and in its scope."""
    if recency(other) <= recency(older) or older.trust.outranks(other.trust):
        return False
    if older.subject and other.subject and not same_subject(older.subject, other.subject):
        return False
    in_project = older.pack.startswith(PROJECT_PREFIX) or other.pack.startswith(PROJECT_PREFIX)
    return older.pack == other.pack or not in_project


def _last_word(fact: StatedFact, older: Candidate, later: list[Candidate]) -> Candidate | None:
    keys = keys_sought(fact)
    for other in later:
        stated = _by_key(other.text)
        verdicts = {
            _changes(fact, new)
            for key in keys
            for new in stated.get(key, ())
            if new.year is None or new.year >= int(older.at[:4])
        }
        if False in verdicts:
            return None
        if True in verdicts:
            return other
    return None


@lru_cache(maxsize=8192)
def _by_key(text: str) -> dict[Hashable, list[StatedFact]]:
    grouped: dict[Hashable, list[StatedFact]] = {}
    for fact in read_facts(text):
        for key in _keys(fact):
            grouped.setdefault(key, []).append(fact)
    return grouped


def _keys(fact: StatedFact) -> Iterator[Hashable]:
    if fact.attribute == ENDED:
        yield from ((fact.who, ENDED, word) for word in fact.value)
    elif fact.attribute != HABIT:
        yield fact.who, fact.attribute


def _changes(old: StatedFact, new: StatedFact) -> bool | None:
    """Return True if `new` changes `old`, False if it repeats it, and None if it does neither."""
    if new.attribute == ENDED:
        same_verb = old.attribute != HABIT or new.about <= old.value | {"have", "be"}
        return (new.value <= old.value | old.about and same_verb) or None
    if not _same_matter(old, new):
        return None
    promoted = new.attribute == "title" and new.changed
    if new.value <= old.value or (old.value <= new.value and not promoted):
        return False
    return new.replaces or None


def _same_matter(old: StatedFact, new: StatedFact) -> bool:
    """Return whether two facts with one key are about the same thing."""
    if old.attribute[0] == COUNTED:
        return _same_count(old, new)
    if old.attribute[0] == NAMED:
        kinds = {old.kind, new.kind}
        bare = "number" in kinds and all(kind.startswith(("number", "clock")) for kind in kinds)
        moved = new.changed and kinds in ({"place", "words"}, {"date", "weekday"})
        alike = old.about == new.about or (new.changed and new.about <= old.about)
        return (len(kinds) == 1 or bare or moved) and alike
    if old.attribute == USED:
        return bool(old.about) and old.about == new.about
    # A district may lie in the city that was named before, unless there was a move.
    return (old.kind == new.kind or new.changed) and new.about <= old.about


def _same_count(old: StatedFact, new: StatedFact) -> bool:
    """Return whether two figures with one unit measure the same thing."""
    only_old, only_new = old.about - new.context, new.about - old.context
    shared = len((old.about | new.about) - only_old - only_new)
    apart = old.about and new.about and old.about.isdisjoint(new.about)
    if apart or (old.names & only_old and new.names & only_new):
        return False
    if old.about == new.about:
        return bool(shared) or old.attribute[1:] not in _UNIT_CLASSES
    if not (only_old and only_new):
        bare = not (old.about and new.about)
        vague = old.attribute[1:] in _UNIT_CLASSES and bool(only_new) and not old.names
        needed = 1 if new.changed and not vague else 2
        return shared >= needed or (bare and new.changed and not only_new)
    return (
        new.changed
        and len(old.context & new.context) >= 3
        and shared >= min(len(only_old), len(only_new)) + 1
    )
