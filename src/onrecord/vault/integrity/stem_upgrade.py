"""Adds the stems of other languages to the records that release 0.1.0 indexed without them."""

from onrecord.language.stems import is_other_stem
from onrecord.ledger.transaction import listing
from onrecord.ledger.verified_records import check_envelope
from onrecord.model.digests import digest_of
from onrecord.model.queries import Listing
from onrecord.search.terms import index_terms
from onrecord.store.flags import FlagFiles
from onrecord.store.interface import BATCH_RECORDS, Reader
from onrecord.vault.context import Context
from onrecord.vault.index.model_choice import WITH_TEXT


def add_other_stems(context: Context, principal: str) -> bool:
    """Upgrade one batch of a principal's records, and return whether any are left.

    A flag file holds the serial up to which that is done, and nothing once all is done.
    """
    flags, name = FlagFiles(context.folder, "stems"), digest_of(principal)
    if (done := flags.get(name)) == "":
        return False
    first = int(done) + 1 if done and done.isdecimal() else 0
    with context.store.reading(principal) as reader:
        serials = reader.serials(first, BATCH_RECORDS)
        outdated = _outdated(reader, serials)
    if outdated:
        with context.store.writing(principal) as writer:
            for record_id, listed in _outdated(writer, serials).items():
                writer.set_terms(record_id, listed.terms)
    flags.put(name, str(serials[-1]) if serials else "")
    return bool(serials)


def _outdated(reader: Reader, serials: list[int]) -> dict[str, Listing]:
    """Return the right listing, by id, of each of these records that lacks its other stems."""
    found = reader.candidates(serials, WITH_TEXT)
    terms = {each.id: index_terms(f"{each.text}\n{each.subject or ''}") for each in found}
    ids = [record_id for record_id in terms if any(map(is_other_stem, terms[record_id]))]
    listings = {
        record_id: listing(envelope, stored.content)
        for record_id, stored in reader.records(ids).items()
        if (envelope := check_envelope(stored, reader.principal))
    }
    return {i: listed for i, listed in listings.items() if not reader.is_listed(i, listed)}
