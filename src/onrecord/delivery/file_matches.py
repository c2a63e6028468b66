"""Chooses the records about the files that a session has just touched."""

import re
from collections.abc import Sequence

from onrecord.delivery.delivery_gate import DeliveryGate
from onrecord.delivery.journal_filter import has_faded, latest_on_each_matter, leading_entries
from onrecord.model.grounding import file_code
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind
from onrecord.policy.journal.substance import sentences_of, substance
from onrecord.search.file_terms import attached_codes, attached_parts, folders_of, lookup_terms

_CANDIDATES = 16
_FEW_FILES = 2
_FEW_SESSIONS = 3
_RELATED = 4  # words that an entry shares with the task
_WORD = r"[^\s\"'`()\[\],;<>*|“”‘’„«»\u3000-\u303f\uff01-\uff1f]+"
_UNSPACED = r"[\u3040-\ud7a3]"  # scripts that join words straight on to a Latin name
# How a record is tied to a file, from the closest.
_NAMES_OR_CITES, _NAMES_FOLDER, _WRITTEN_MEANWHILE = range(3)


def choose(gate: DeliveryGate, paths: Sequence[str], task: str) -> list[tuple[Record, int]]:
    """Return the records about these files, best first, each with where its text names one.

    Args:
        task: What the turn is about, if that is known.
    """
    terms, reader = lookup_terms(paths), gate.reader
    ids = reader.about_files(terms, attached_parts(paths), gate.showable, _CANDIDATES)
    if len(ids) == _CANDIDATES:
        # The latest may all be journal entries.
        notes = gate.showable.replace(without_kind=Kind.EPISODE)
        ids += [found.id for found in reader.search(terms, notes, _CANDIDATES)]
    ties = {r.id: (r, min(found)) for r in gate.load(ids) if (found := _ties(r, paths))}
    about = [record for record, _ in ties.values() if not has_faded(gate, record)]
    wanted = substance(task)
    entries = [record for record in about if record.kind is Kind.EPISODE]
    shared = {entry.id: len(wanted & substance(entry.text)) for entry in entries}
    if wanted and len({entry.session for entry in entries}) > _FEW_SESSIONS:
        # Nearly every task touches such a file, each for a reason of its own.
        about = [record for record in about if shared.get(record.id, _RELATED) >= _RELATED]
    about.sort(key=lambda record: record.at, reverse=True)
    about.sort(
        key=lambda r: (r.id in shared, shared.get(r.id, _RELATED) < _RELATED, ties[r.id][1][0])
    )
    chosen = filter(gate.is_new, leading_entries(latest_on_each_matter(about)))
    return [(record, ties[record.id][1][1]) for record in chosen]


def _ties(record: Record, paths: Sequence[str]) -> list[tuple[int, int]]:
    """Return each link from the record to one of the files, as (closeness, offset in the text)."""
    ties = []
    cited, codes = {each.path for each in record.cites}, attached_codes(record._attachments)
    if record.kind is Kind.EPISODE:
        return _ties_of_entry(sentences_of(record.text), codes, paths)
    for path in paths:
        if (place := _mention(record.text, path)) is not None or path in cited:
            ties.append((_NAMES_OR_CITES, place or 0))
        elif file_code(path) in codes:
            ties.append((_WRITTEN_MEANWHILE, 0))
        places = (_mention(record.text, folder, bare=False) for folder in folders_of(path))
        ties += [(_NAMES_FOLDER, place) for place in places if place is not None]
    return ties


def _ties_of_entry(sentences: str, codes: set[str], paths: Sequence[str]) -> list[tuple[int, int]]:
    """Return a journal entry's links to the files, as `_ties` does.

    A turn that edited many files says little about a file that its sentences do not name.
    """
    ties = []
    for path in paths:
        edited = file_code(path) in codes
        # In a turn that edited other files, a bare name is probably that of one of those.
        if (
            place := _mention(sentences, path, bare=edited or len(codes) <= _FEW_FILES)
        ) is not None:
            ties.append((_NAMES_OR_CITES, place))
        elif edited:
            ties.append((_NAMES_OR_CITES if len(codes) <= _FEW_FILES else _WRITTEN_MEANWHILE, 0))
    return ties


def _mention(text: str, path: str, *, bare: bool = True) -> int | None:
    """Return where the text names this path or an end of it, and not a namesake elsewhere."""
    name = path.rpartition("/")[2]
    if name not in text:
        return None
    # A whole path may have brackets or spaces in it, at which the words below end.
    whole = rf"(?a)(?<![\w./-]){re.escape(path)}(?![\w-]|[./]\w)"
    if "/" in path and (found := re.search(whole, text)):
        return found.start()
    for written in re.findall(_WORD, re.sub(_UNSPACED, " ", text) if path.isascii() else text):
        given = written.partition(":")[0].rstrip(".!?/").removeprefix("./")
        # A script called `test` is not named by every use of that word.
        is_word = given.isalpha() and given.islower() and "/" not in written
        names_it = f"/{path}".endswith(f"/{given}") or (
            "/" in path and written.startswith(("/", "~")) and given.endswith(f"/{path}")
        )
        if names_it and not is_word and (bare or "/" in given):
            return text.find(written)
    return None
