"""Reads the values of things that a clause names itself: settings, times, counts and the like."""

from collections.abc import Iterator, Sequence

from onrecord.policy.updates.attributes import framed_value
from onrecord.policy.updates.clauses import REFERS, Assertion, Word
from onrecord.policy.updates.facts import COUNTED, NAMED, StatedFact
from onrecord.policy.updates.values import (
    ReadFigure,
    after,
    content,
    figures,
    is_content,
    is_occupation,
    listed,
    name_at,
    phrase_at,
)
from onrecord.policy.updates.vocabulary import VerbFrame, vocabulary


def owner_and_thing(phrase: Sequence[Word], speaker: str) -> tuple[str, list[Word]] | None:
    """Split "my sister's rent" into whose it is and what it is. It is None for a former thing."""
    known, plain = vocabulary(), [word.plain for word in phrase]
    if len(plain) == 1 and plain[0] in known.selves:
        return speaker, []
    if not plain or known.former.intersection(plain) or known.others.intersection(plain):
        return None
    if plain[0] in ("a", "an", "some", *known.prepositions):
        return None
    cut = len(plain) - plain[::-1].index("'s") if "'s" in plain else 0
    if cut and plain[0] == "the" and not _is_someone(phrase[cut - 2]):
        cut = 0  # "the project's deadline" is "the project deadline"
    owner = [speaker] if plain[0] in ("my", "our") else []
    owner += sorted(content(phrase[:cut]) - known.selves)
    thing = [word for word in phrase[cut:] if is_content(word)]
    return (" ".join(filter(None, owner)), thing) if thing else None


def _is_someone(word: Word) -> bool:
    known = vocabulary()
    return word.capital or word.plain in known.selves or word.stem in known.people | known.several


def preferences(clause: Assertion, doer: StatedFact) -> Iterator[StatedFact]:
    """Yield which sort of a thing is preferred, as in "I prefer window seats"."""
    phrase = phrase_at(clause.rest)
    if clause.verb == "prefer" and not clause.past and len(phrase) > 1:
        yield doer._replace(
            attribute=f"{NAMED}prefer {phrase[-1].stem}",
            value=content(phrase[:-1]),
            kind="words",
            about=content(clause.rest) - content(phrase),
        )


def named_facts(clause: Assertion, base: StatedFact, thing: list[Word]) -> Iterator[StatedFact]:
    """Yield the value of a thing that is named: "my rent is 900", "I set the limit to 5"."""
    known, rest, verb = vocabulary(), clause.rest, clause.verb
    stated = not clause.past and not clause.ongoing
    marker = next((n for n, word in enumerate(rest) if word.plain == "to"), None)
    sets = verb in known.setting and marker is not None and not clause.ongoing
    sets = sets and (verb != "go" or bool(thing))
    keeps = verb in known.keeping and not thing and (stated or clause.perfect or base.changed)
    if keeps:
        marker = next((n for n, w in enumerate(rest) if w.plain in known.prepositions), None)
    if (sets or keeps) and marker is not None:
        if not thing or (content(rest[:marker]) and rest[0].plain != "from"):
            end = next(
                n for n, word in enumerate(rest) if word.plain in ("from", rest[marker].plain)
            )
            named = [word for word in rest[:end] if word.plain != "old" or not keeps]
            if not (owned := owner_and_thing(named, base.who)):
                return
            base, thing = base._replace(who=owned[0]), owned[1]
        base = base._replace(changed=base.changed or (sets and (clause.past or clause.perfect)))
        yield from _values_of(thing, rest[marker + sets :], base, chosen=True)
    elif thing and stated and verb == "be" and rest[0].plain in ("my", "our") and thing[0].capital:
        if owned := owner_and_thing([rest[0], *phrase_at(rest)], ""):
            yield from _values_of(owned[1], clause.subject, base._replace(who=""), chosen=False)
    elif thing and stated and (verb == "be" or verb in known.linking or verb in ("call", "name")):
        base = base._replace(about=frozenset((verb,)) & {"open", "close", "end", "expir"})
        yield from _values_of(thing, rest, base, chosen=False)


def _values_of(
    thing: list[Word], words: list[Word], base: StatedFact, *, chosen: bool
) -> Iterator[StatedFact]:
    """Yield a fact for each kind of value that these words give a thing.

    Args:
        chosen: The value was set, so that any words are one. After "is" they may only describe.
    """
    known, noun = vocabulary(), content(thing)
    if not noun or not words:
        return
    attribute = known.nouns.get(noun)
    if attribute == "title" and words[0].plain in ("at", "with"):
        attribute, words = "employer", words[1:] or words
    if attribute and not (attribute == "home" and "@" in words[0].plain):
        value = words[words[0].plain in known.prepositions :]
        is_value = name_at(value) or (
            value[:1] and value[0].plain in ("a", "an") and attribute in ("car", "title")
        )
        if is_value or listed(value, known.tools) or is_occupation(value):
            fact = framed_value(VerbFrame(attribute, "-", False), value, base)
            yield from [fact] if fact else ()
            return
    head = thing[-1].stem
    idle = {head} if head in known.aspects or noun >= {"email", "address"} else set()
    fact = base._replace(
        attribute=NAMED + " ".join(sorted(noun - idle or noun)),
        replaces=base.changed or head not in known.occasions or len(noun) > 1,
    )
    found = list(figures(words))
    if found and not content(words[: found[0].start]) - {"due", "port", "version", "room"}:
        yield from _figures_of(fact, words, found)
        return
    if head in known.several:
        return
    placed = words[0].plain in ("in", "at", "on", "under")
    phrase = phrase_at(words[placed:])
    about = base.about | content(phrase_at(after(words[1:], "for", "on", "in")))
    if placed and head not in known.people:
        yield fact._replace(value=content(words), kind="place", replaces=base.changed or chosen)
    elif not placed and phrase and (chosen or phrase[0].capital or noun & known.single):
        yield fact._replace(value=content(phrase), kind="words", about=about)


def _figures_of(
    fact: StatedFact, words: list[Word], found: list[ReadFigure]
) -> Iterator[StatedFact]:
    """Yield a fact for each kind of figure. The other words narrow what they are figures of."""
    known = vocabulary()
    inside = {n for figure in found for n in range(figure.start, figure.end)}
    if fact.changed:  # "this term" says since when
        inside.update(n + 1 for n, word in enumerate(words) if word.plain == "this")
    rest = content([word for n, word in enumerate(words) if n not in inside])
    # In "80 euros for May" the month says which bill it is.
    periods = [f for f in found[1:] if f.kind in ("date", "weekday") and found[0].kind == "number"]
    about = (fact.about | rest | {f.value for f in periods}) - {f.unit for f in found}
    for kind in dict.fromkeys(figure.kind for figure in found if figure not in periods):
        alike = [figure for figure in found if figure.kind == kind]
        value = frozenset((" ".join(figure.value for figure in alike),))
        yield fact._replace(
            value=value,
            kind=f"{kind} {alike[0].unit}".strip(),
            about=about - known.units.keys() - {"due"},
        )


def counted_facts(clause: Assertion, doer: StatedFact) -> Iterator[StatedFact]:
    """Yield the figures of a habit, a possession or a running total."""
    known, rest = vocabulary(), clause.rest
    found = [figure for figure in figures(rest) if figure.kind not in ("code", "date")]
    total = clause.perfect or clause.past or bool(clause.words & known.totals)
    if not found or (clause.verb in known.occasional and clause.perfect and not doer.changed):
        return
    if (
        clause.words & {"today", "yesterday"}
        and not clause.perfect
        and not clause.words & known.totals
    ):
        return
    for figure in found:
        unit, before = figure.unit, rest[figure.start - 1] if figure.start else None
        if figure.kind == "number" and not unit and before and is_content(before):
            unit = before.stem  # "on page 200"
        plural = rest[figure.start].plain.endswith("s") or (before and before.plain == "every")
        if (figure.kind == "number" and not unit) or (figure.kind == "weekday" and not plural):
            continue
        if figure.kind == "clock" and (
            clause.verb == "have" or (clause.ongoing and not clause.perfect)
        ):
            continue
        # Another figure of the clause is part of the value, except a day, which says when.
        inside = {
            n
            for other in found
            if other is figure or other.kind != "weekday"
            for n in range(other.start, other.end)
        }
        others = [word for n, word in enumerate(rest) if n not in inside]
        about = (content(others) | {clause.verb}) - {unit, "be", "have", "own", REFERS}
        yield doer._replace(
            attribute=COUNTED + (unit or figure.kind),
            value=frozenset((figure.value,)),
            replaces=figure.kind != "weekday" or doer.changed,
            about=about,
            names=content([word for word in others if word.capital]),
            changed=doer.changed or total,
        )
