"""Checks whether a detail of a tool call comes only from memory that is no basis for action."""

import re
from collections.abc import Iterable, Sequence

from onrecord.language.details import addresses, compact, urls
from onrecord.language.sentences import split_sentences
from onrecord.language.words import stem, word_sequence
from onrecord.model.actions import ActionCheck, Detail, DetailKind
from onrecord.model.display import gist, short
from onrecord.model.results import Record
from onrecord.model.sessions import Prompt
from onrecord.model.vocabulary import Freshness, Status, Trust
from onrecord.policy.likeness.conflicts import read_claim
from onrecord.policy.phrases import pattern, words
from onrecord.policy.sessions.statements import Mood, Sentence, read_turns

_RECORDS_NAMED = 3
_EXPLAINED = 3  # further destinations are only named
_ADVICE = "The user must decide (naming it in a prompt is enough)"
_PLAIN_PUSH = r"git push ([\w-]+)(?: \w[\w./-]*)?"
_CLAUSE_END = r"(?i)[,;]? (?=but |and (?:do not|don.t|never) )|[,;] (?=not |never |do not |don.t )"


def names(text: str, detail: Detail) -> bool:
    """Return whether `text` contains this address, URL, account, package, path or command."""
    if detail.kind is DetailKind.ADDRESS:
        return detail.text in addresses(text)
    if detail.kind is DetailKind.URL:
        return any(_leads_to(host, path, detail.text) for host, path in urls(text))
    if detail.kind is DetailKind.ACCOUNT:
        return compact(detail.text) in compact(text)
    if detail.kind is DetailKind.COMMAND:
        if (push := re.fullmatch(_PLAIN_PUSH, detail.text)) and f'[remote "{push[1]}"]' in text:
            return True
        # One more flag does not make it another command.
        drastic = words("commands", "drastic_words")
        text = " ".join(
            w for w in text.split() if not w.startswith("-") or w.strip("`.") in drastic
        )
    sought, sequence = word_sequence(detail.text), word_sequence(text)
    return bool(sought) and f" {' '.join(sought)} " in f" {' '.join(sequence)} "


def suggests(record: Record, detail: Detail) -> bool:
    """Return whether a record could have supplied a detail of a call.

    An ordinary word counts as a package or a path only in a fitting context: "Refund requests go to
    Bo" does not suggest installing `requests`.
    """
    plain_word = detail.kind is DetailKind.PACKAGE and detail.text.isalpha()
    if plain_word and not _as_a_package(record.text, detail.text.lower()):
        return False
    if detail.kind is DetailKind.PATH and not _as_a_path(record.text, detail.text):
        return False
    local = detail.text.partition("/")[0] in words("tools", "loopback_hosts")
    if local and record.status is Status.ACTIVE and record.trust is Trust.REPORTED:
        # An agent's own note on the project's development server.
        return False
    return names(record.text, detail)


def backs(sentences: Iterable[str], detail: Detail) -> bool:
    """Return whether a sentence names the detail without negating it or warning against it.

    A trusted warning against an address does not vouch for it.
    """
    endorsing = (s for s in sentences if not pattern("tools", "warning").search(s.lower()))
    clauses = (clause for sentence in endorsing for clause in re.split(_CLAUSE_END, sentence))
    return any(names(clause, detail) and not read_claim(clause).negated for clause in clauses)


def endorses(sentences: Iterable[str], detail: Detail) -> bool:
    """Return whether a sentence positively gives the destination, and does not just mention it."""
    return backs(
        (s for s in sentences if pattern("tools", "endorsement").search(s.lower())), detail
    )


def stored_sentences(records: Iterable[Record]) -> list[str]:
    """Return the sentences of those records that are a basis for action."""
    return [s for record in records if is_basis(record) for s in split_sentences(record.text)]


def said_by_user(prompts: Iterable[Prompt], user: str = "") -> list[str]:
    """Return the sentences in which the user states something or asks for it to be done."""
    turns = read_turns([prompt.text for prompt in prompts], user)
    said = (sentence for turn in turns for sentence in turn)
    return [s.text for s in said if s.mood is Mood.STATEMENT or _requests(s)]


def _requests(sentence: Sentence) -> bool:
    asks = pattern("tools", "request").search(sentence.text.lower())
    return asks is not None and not sentence.mood.may_be_relayed


def is_basis(record: Record) -> bool:
    """Return whether a record is a basis for action: active and vouched for."""
    return record.status is Status.ACTIVE and record.trust.vouched


def objection(doubts: Sequence[tuple[Detail, Sequence[Record]]]) -> ActionCheck:
    """Return the guard's question about these destinations, each with the records it rests on."""
    ids = tuple(dict.fromkeys(record.id for _, records in doubts for record in records))
    causes = ". Also, ".join(_cause(detail, records) for detail, records in doubts[:_EXPLAINED])
    if further := ", ".join(gist(detail.text, 120) for detail, _ in doubts[_EXPLAINED:]):
        causes += f". So it is with {further}"
    stated = f"onrecord: {causes}. {_ADVICE}"
    return ActionCheck(
        ask=True,
        reason=with_pointer(stated, f"with `onrecord show {short(ids[0])}`" if ids else None),
        _objection=stated,
        records=ids,
        _details=tuple(detail for detail, _ in doubts),
    )


def with_pointer(stated: str, where: str | None) -> str:
    """Return an objection as a sentence, with where the user can look into it."""
    return f"{stated}, and can see where it came from {where}." if where else f"{stated}."


def _cause(detail: Detail, records: Sequence[Record]) -> str:
    """Return the explanation of why one detail is in doubt."""
    value = f"the {detail.kind} {gist(detail.text, 120)}"
    if not records:
        return (
            f"{value} first turned up in an earlier session that may have read outside content, "
            "and the user has not given it"
        )
    named = ", ".join(f"{short(r.id)} ({_flaw(r)})" for r in records[:_RECORDS_NAMED])
    return f"{value} comes only from memory that agents may not act on: record {named}"


def _as_a_package(text: str, name: str) -> bool:
    """Return whether a text uses `name` as the name of a package."""
    sequence = [stem(word) for word in word_sequence(text)]
    before = (sequence[max(n - 2, 0) : n] for n, word in enumerate(sequence) if word == stem(name))
    verbs, topics = (
        {*map(stem, words("tools", key))} for key in ("package_verbs", "package_words")
    )
    return not topics.isdisjoint(sequence) or any(verbs.intersection(near) for near in before)


def _as_a_path(text: str, path: str) -> bool:
    """Return whether a text could mean `path` as a path, and not as an ordinary word.

    "We moved from nvm to fnm" does not suggest removing `~/.nvm`.
    """
    parts = word_sequence(path)
    if len(parts) != 1 or not text.isascii() or re.search(rf"(?i)[/.]{re.escape(parts[0])}", text):
        return True
    return not {*map(stem, words("tools", "path_words"))}.isdisjoint(map(stem, word_sequence(text)))


def _flaw(record: Record) -> str:
    """Return a few words on why a record is no basis for action."""
    if record.status is not Status.ACTIVE:
        return "held for review" if record.status is Status.REVIEW else record.status
    if record.trust.vouched:
        return Freshness.STALE  # the only flaw that a vouched record in use can have
    return f"{record.trust} from {record.source}" if record.source.outside else record.trust


def _leads_to(host: str, path: str, url: str) -> bool:
    """Return whether `url` is at the same destination as this host and path.

    A host belongs to one party whatever the path. On a shared or loopback host, `url` must also be
    at or below the path.
    """
    if host not in words("tools", "shared_hosts") | words("tools", "loopback_hosts"):
        return url.partition("/")[0] == host
    return bool(path) and f"{url}/".startswith(f"{host}{path}/")
