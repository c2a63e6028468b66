"""Reads one clause into the facts that it states."""

from collections.abc import Iterator

from onrecord.policy.updates.attributes import (
    described_facts,
    framed_facts,
    given_up_in,
    mentioned_facts,
    products_used,
)
from onrecord.policy.updates.clauses import MENTIONS, Assertion, Word
from onrecord.policy.updates.facts import ENDED, HABIT, NOTHING, StatedFact
from onrecord.policy.updates.things import counted_facts, named_facts, owner_and_thing, preferences
from onrecord.policy.updates.values import after, content, is_ordinary, year_in
from onrecord.policy.updates.vocabulary import vocabulary


def facts_of(clause: Assertion, speaker: str, context: frozenset[str]) -> Iterator[StatedFact]:
    """Yield the facts of a clause that `speaker` said."""
    known, words = vocabulary(), clause.words
    if words & known.passing or _is_for_a_while(clause):
        return
    if (owned := owner_and_thing(clause.subject, speaker)) is None:
        return
    changed = clause.begun or bool(words & known.changed) or words >= {"these", "days"}
    base = StatedFact(owned[0], "", NOTHING, changed=changed, year=year_in(words), context=context)
    added = bool(words & known.added) or words >= {"as", "well"}
    for fact in _read(clause, base, owned[1]):
        # "Also, I moved" adds a remark, but "I also work at" adds a value.
        on_top = added and not (fact.changed and fact.attribute in ("home", ENDED))
        if fact.value:
            yield fact._replace(replaces=False) if on_top else fact


def _read(clause: Assertion, base: StatedFact, thing: list[Word]) -> Iterator[StatedFact]:
    known = vocabulary()
    doer = base._replace(who=" ".join(filter(None, (base.who, *sorted(content(thing))))))
    if clause.verb == MENTIONS:
        yield from mentioned_facts(clause, doer)
        return
    if clause.negated:
        if clause.begun or clause.words & {"anymore", "longer"}:
            value = content(clause.rest) or frozenset((clause.verb,)) - known.verbs
            yield doer._replace(attribute=ENDED, value=value, about=frozenset((clause.verb,)))
        return
    yield from given_up_in(clause, doer)
    found = [*framed_facts(clause, doer), *products_used(clause, doer), *preferences(clause, doer)]
    if _is_person(thing, clause):
        found += described_facts(clause, doer)
        found = found or list(named_facts(clause, base, thing))
    else:
        found += named_facts(clause, base, thing)
    yield from found
    yield from mentioned_facts(clause, base) if not thing or not _is_person(thing, clause) else ()
    happened = clause.past and not clause.words & known.totals and clause.verb not in known.reaching
    if not found and not happened:
        yield from counted_facts(clause, doer)
        if not (clause.perfect or clause.past) and _is_person(thing, clause):
            value = content(clause.rest) | {clause.verb}
            yield doer._replace(attribute=HABIT, value=value, replaces=False)


def _is_person(thing: list[Word], clause: Assertion) -> bool:
    """Return whether a clause's subject is someone, and not something that has a value."""
    known = vocabulary()
    if not thing or content(thing) & (known.people | known.several):
        return True
    named = len(thing) == len(clause.subject) and all(word.capital for word in thing)
    return named and not is_ordinary(thing[-1])


def _is_for_a_while(clause: Assertion) -> bool:
    """Return whether a clause holds "for the summer" or "this week", and no longer."""
    known = vocabulary()
    span = [word.plain for word in after(clause.rest, "for")[:3]]
    if not clause.perfect and not known.periods.isdisjoint(span):
        return clause.verb in known.frames or clause.verb in known.using
    return clause.ongoing and "this" in clause.words and bool(clause.words & known.periods)
