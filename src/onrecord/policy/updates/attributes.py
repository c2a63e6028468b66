"""Reads the attributes that have many wordings, such as a home, a job or a product in use."""

from collections.abc import Iterator

from onrecord.policy.updates.clauses import Assertion, Word
from onrecord.policy.updates.facts import ENDED, NAMED, NOTHING, USED, StatedFact
from onrecord.policy.updates.values import (
    after,
    content,
    figures,
    is_content,
    is_occupation,
    is_ordinary,
    listed,
    member_stems,
    name_at,
    phrase_at,
)
from onrecord.policy.updates.vocabulary import VerbFrame, vocabulary

_BEFORE_FRAME = frozenset(("back", "here", "over", "house", "out", "up", "down", "remotely"))
_LATELY = frozenset(("week", "month", "year"))


def given_up_in(clause: Assertion, doer: StatedFact) -> Iterator[StatedFact]:
    """Yield what was left, sold or switched from."""
    known, rest, done = vocabulary(), clause.rest, clause.past or clause.perfect
    given_up = after(after(rest, "instead"), "of")
    if clause.verb == "prefer" and not clause.past:
        given_up = given_up or (after(rest, "over") if doer.changed else [])
    if done and clause.verb in known.adopting | known.leaving:
        given_up = given_up or after(rest, "from", "by") or after(rest, "off", "out")
    if done and clause.verb in known.giving_up and rest and rest[0].plain == "up":
        given_up = after(rest[:4], "with") or rest[1:]
    if done and clause.verb in known.dropping and not given_up:
        if rest and rest[0].plain == "my" and content(rest) - _LATELY == {"job"}:
            yield doer._replace(attribute="employer", value=frozenset(("none",)), changed=True)
        given_up = after(rest, "at") if content(rest) & {"job", "role"} else rest
        named = name_at(given_up)
        # "I left Berlin at six" and "I left my laptop there" give nothing up.
        successor = [] if listed(named, known.places) else name_at(after(given_up, "for"))
        said = content(given_up) - content([*named, *successor]) - _LATELY
        if clause.verb == "leav" and (not named or said):
            return
    if value := content(phrase_at(given_up)):
        yield doer._replace(attribute=ENDED, value=value, changed=True)


def framed_facts(clause: Assertion, doer: StatedFact) -> Iterator[StatedFact]:
    """Yield the listed attributes that the clause's verb gives a value."""
    known, rest = vocabulary(), clause.rest
    for frame in known.frames.get(clause.verb, ()):
        done = clause.past or clause.perfect
        if (clause.past and not frame.changes) or (frame.changes and not done):
            continue
        opener = next((w.plain for w in rest if w.plain not in _BEFORE_FRAME | known.adverbs), "")
        direct = opener in known.prepositions - {"of"} or opener == frame.before_value
        if frame.before_value == "-":
            words = [] if direct else rest
        else:
            words = after(rest, frame.before_value) if direct or clause.verb == "join" else []
        fact = framed_value(frame, words, doer)
        if fact and _fits(clause, frame, fact, words):
            # "I work in Potsdam" may name a town as well as an employer.
            unsure = frame.attribute == "employer" and frame.before_value == "in"
            yield fact._replace(replaces=fact.changed) if unsure else fact


def _fits(clause: Assertion, frame: VerbFrame, fact: StatedFact, words: list[Word]) -> bool:
    """Return whether a verb that has several senses has that of its frame."""
    known = vocabulary()
    if fact.attribute == "home" and fact.kind == "name" and clause.verb == "move":
        if any(word.plain in known.departments for word in name_at(words)):
            return False
        # A team that has "moved to Nomad for the backend" still lives where it did.
        return fact.context.isdisjoint(known.of_software) or not fact.context.isdisjoint(
            known.things
        )
    if fact.attribute == "employer" and frame.before_value == "in":
        return not (is_ordinary(words[0]) or listed(words, known.tools))
    if fact.attribute == "manager":
        return words[0].capital and words[0].plain not in known.departments
    if fact.attribute == "employer" and frame.changes:
        next_word = "".join(word.plain for word in words[len(name_at(words)) :][:1])
        named = words[0].capital or not fact.context.isdisjoint(known.of_work)
        return named and not clause.words & known.clubs and next_word not in ("for", "at", "'s")
    if fact.attribute == "title" and frame.before_value == "-":
        return is_occupation(words)
    return fact.attribute != "car" or words[0].plain in ("a", "an")


def framed_value(frame: VerbFrame, words: list[Word], doer: StatedFact) -> StatedFact | None:
    """Return the fact that a frame states, if the words open with a value of its kind."""
    known = vocabulary()
    kind = known.value_kinds.get(frame.attribute, "thing")
    fact = doer._replace(attribute=frame.attribute, changed=doer.changed or frame.changes)
    if kind in ("role", "thing"):
        product = listed(phrase_at(words), known.tools)
        value = member_stems(product[0]) if product else content(phrase_at(words))
        return fact._replace(value=value) if value else None
    name = name_at(words)
    if frame.attribute == "employer" and not name:
        # "A bank" may describe the employer that was named before, unless it is said to be new.
        sort = phrase_at(words)
        is_workplace = any(word.plain in known.workplaces for word in sort[-1:])
        fact = fact._replace(value=content(sort), kind="sort", replaces=fact.changed)
        return fact if is_workplace and not frame.changes else None
    dwelling = not frame.changes or content(phrase_at(words)) & known.things.keys()
    if kind == "place" and not name and dwelling:
        name = name_at(after(words, "in", "on", "at"))
    if not name or (kind == "place" and listed(name, known.tools)):
        return None
    value = frozenset(word.stem for word in name)
    if kind != "place":
        is_figure = (name[0].plain[0].isdigit() and len(name[0].plain) != 2) or name[
            0
        ].plain.isdigit()
        return None if is_figure or listed(name, known.places) else fact._replace(value=value)
    if place := listed(name, known.places):
        return fact._replace(value=member_stems(*place), kind="place")
    if not name[0].plain[0].isdigit():
        return fact._replace(value=value, kind="name")
    street = phrase_at(words[words.index(name[0]) :])
    is_street = len(street) > 1 and all(f.kind not in ("clock", "date") for f in figures(street))
    return fact._replace(value=content(street), kind="street") if is_street else None


def described_facts(clause: Assertion, doer: StatedFact) -> Iterator[StatedFact]:
    """Yield what someone is said to be: an occupation and where, a diet, or an age."""
    known, rest = vocabulary(), clause.rest
    became = clause.verb in ("becom", "go", "turn") and (clause.past or clause.perfect)
    if not became and (clause.verb != "be" or clause.past):
        return
    phrase, doer = phrase_at(rest), doer._replace(changed=doer.changed or became)
    if condition := listed(phrase[-1:], known.conditions):
        yield doer._replace(attribute=condition[1], value=content(phrase[-1:]))
    elif is_occupation(rest) and rest[0].plain not in ("my", "our"):
        yield doer._replace(attribute="title", value=content(phrase), replaces=doer.changed)
        if fact := framed_value(VerbFrame("employer", "at", False), after(rest, "at"), doer):
            yield fact
    elif rest and rest[0].plain in ("at", "in") and "now" in clause.words:
        # "I'm at Acme now" may be a visit, unless the sentence is about a change of job or home.
        attribute = "employer" if rest[0].plain == "at" else "home"
        fact = framed_value(VerbFrame(attribute, "-", True), rest[1:], doer)
        if fact and doer.context & (known.of_work if attribute == "employer" else known.of_home):
            yield fact
    elif clause.subject[-1].plain == "i" or clause.verb == "turn" or "old" in clause.words:
        age = next(figures(rest), None)
        if age and age.value.split()[0].isdigit() and content(rest[1:]) <= {"year", "old", "week"}:
            yield doer._replace(attribute=f"{NAMED}age", value=frozenset(age.value.split()[:1]))


def mentioned_facts(clause: Assertion, doer: StatedFact) -> Iterator[StatedFact]:
    """Yield the attributes that a phrase such as "my new job at Acme" gives a value."""
    known, rest = vocabulary(), [*clause.subject, *clause.rest]
    acquired = clause.verb in known.acquiring and not clause.ongoing
    for place, word in enumerate(rest):
        before = [each.plain for each in rest[max(place - 2, 0) : place]]
        if word.stem not in known.things or not before:
            continue
        new = before[-1] in ("new", "first")
        determiner = before[0] if new or before[-1] == "current" else before[-1]
        taken = acquired and determiner in ("a", "an", "the") and place <= 3
        for frame in known.things[word.stem]:
            if frame.attribute == "home" and taken and not new:
                continue
            if word.stem == "offer" and clause.verb != "accept":
                continue
            beside = rest[place + 1 : place + 2]
            if (taken or determiner in ("my", "our")) and beside and not is_content(beside[0]):
                stated = doer._replace(changed=new or taken, replaces=new or taken)
                given_up = clause.verb in known.dropping or (clause.past and not stated.changed)
                fact = framed_value(frame, after(rest[place:], frame.before_value), stated)
                if fact and not given_up:
                    yield fact


def products_used(clause: Assertion, doer: StatedFact) -> Iterator[StatedFact]:
    """Yield the product that is in use, under its category or under what it is used for."""
    known, rest, verb = vocabulary(), clause.rest, clause.verb
    done = clause.past or clause.perfect
    if verb in known.adopting and done and verb != "go":
        words, doer = after(rest, "to"), doer._replace(changed=True)
        moved = rest[: len(rest) - len(words) - 1]
        purpose = content(phrase_at(moved)) if words else NOTHING
        if purpose and not listed(words, known.tools):
            return
    elif verb in ("replac", "swap", "trade") and done:
        words, doer, purpose = after(rest, "with", "for"), doer._replace(changed=True), NOTHING
    elif (verb in known.using or verb in ("be", "have")) and not clause.past:
        opens = bool(rest) and rest[0].plain in ("on", "in", "with", "to")
        words, purpose = rest[opens:], NOTHING
        if verb == "be" and not opens:
            return
    else:
        return
    phrase = phrase_at(words)
    role = content(phrase_at(after(words, "for", "as", "at", "on", "in")))
    purpose = (purpose | role) - _LATELY
    fact = doer._replace(replaces=doer.changed, about=purpose)
    if product := listed(phrase, known.tools):
        about = frozenset(p for p in purpose if known.nouns.get(frozenset((p,))) != product[1])
        yield fact._replace(attribute=product[1], value=member_stems(product[0]), about=about)
    elif category := known.nouns.get(purpose):
        yield fact._replace(attribute=category, value=content(phrase), about=NOTHING)
    if phrase and verb in known.adopting | {"use"} and not next(figures(phrase[:1]), None):
        yield fact._replace(attribute=USED, value=content(phrase))
