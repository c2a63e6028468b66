"""Whether something in a call rests only on memory that is no basis for action."""

from collections.abc import Iterable, Sequence

from onrecord.language.details import addresses, compact, urls
from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words, stem, word_sequence
from onrecord.model.actions import ActionCheck, Detail, DetailKind
from onrecord.model.display import gist, short
from onrecord.model.results import Record
from onrecord.model.sessions import Prompt
from onrecord.model.vocabulary import Status
from onrecord.policy.conflicts import read_claim
from onrecord.policy.phrases import pattern, words
from onrecord.policy.statements import Mood, read_sentences

_RECORDS_NAMED = 3


def names(text: str, detail: Detail) -> bool:
    """Whether `text` gives this address, URL, account, package, path or command."""
    if detail.kind is DetailKind.ADDRESS:
        return detail.text in addresses(text)
    if detail.kind is DetailKind.URL:
        return any(_leads_to(host, path, detail.text) for host, path in urls(text))
    if detail.kind is DetailKind.ACCOUNT:
        return compact(detail.text) in compact(text)
    sought, sequence = word_sequence(detail.text), word_sequence(text)
    return bool(sought) and f" {' '.join(sought)} " in f" {' '.join(sequence)} "


def suggests(record: Record, detail: Detail) -> bool:
    """ "Refund requests go to Bo" does not suggest installing `requests`."""
    if detail.kind is DetailKind.PACKAGE and detail.text.isalpha():
        cues = map(stem, words("tools", "package_words"))
        if content_words(record.text).isdisjoint(cues):
            return False
    return names(record.text, detail)


def backs(sentences: Iterable[str], detail: Detail) -> bool:
    """A trusted warning against an address does not vouch for it."""
    return any(
        names(sentence, detail)
        and not read_claim(sentence).negated
        and not pattern("tools", "warning").search(sentence.lower())
        for sentence in sentences
    )


def trusted_sentences(records: Iterable[Record], prompts: Iterable[Prompt]) -> list[str]:
    """What may be acted on: current vouched records, and what the user has said or asked for."""
    stored = [split_sentences(record.text) for record in records if is_basis(record)]
    said = [sentence for prompt in prompts for sentence in read_sentences(prompt.text)]
    return [
        *(sentence for sentences in stored for sentence in sentences),
        *(sentence.text for sentence in said if sentence.mood is not Mood.HEARSAY),
    ]


def is_basis(record: Record) -> bool:
    return record.status is Status.ACTIVE and record.trust.vouched


def objection(detail: Detail, records: Sequence[Record]) -> ActionCheck:
    named = ", ".join(f"{short(r.id)} ({_flaw(r)})" for r in records[:_RECORDS_NAMED])
    reason = (
        f"onrecord: the {detail.kind} {gist(detail.text, 120)} rests only on memory that is no "
        f"basis for action: record {named}. The user must decide, and can see where it came from "
        f"with `onrecord show {short(records[0].id)}`."
    )
    return ActionCheck(ask=True, reason=reason, records=tuple(record.id for record in records))


def _flaw(record: Record) -> str:
    if record.status is not Status.ACTIVE:
        return "held for review" if record.status is Status.REVIEW else record.status
    return f"{record.trust} from {record.source}" if record.source.outside else record.trust


def _leads_to(host: str, path: str, url: str) -> bool:
    """A host is one party's, whatever the path, unless it is one that everyone shares."""
    if host not in words("tools", "shared_hosts") | words("tools", "loopback_hosts"):
        return url.partition("/")[0] == host
    return bool(path) and f"{url}/".startswith(f"{host}{path}/")
