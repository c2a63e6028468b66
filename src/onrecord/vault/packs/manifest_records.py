"""Reads and writes the records that hold manifests."""

from onrecord.ledger.verified_records import load_selected
from onrecord.model.manifests import changed_manifest, read_manifest
from onrecord.model.notes import read_note
from onrecord.model.queries import Selection
from onrecord.model.results import Outcome, Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Kind, Source, Status, Trust
from onrecord.policy.write_screen import OWNER_CHANNEL
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.writes.pipeline import write


def manifest_records(reader: Reader, scope: Selection) -> dict[str, Record]:
    """Return the manifest record of each pack in scope, by pack.

    Only a told manifest counts. If replicas made two, the newer one wins.
    """
    selection = scope.replace(kind=Kind.MANIFEST, statuses=(Status.ACTIVE,), trusts=(Trust.TOLD,))
    return {
        record.pack: record
        for record in reversed(load_selected(reader, selection))
        if scope.covers(record.pack) and (record.kind, record.trust) == (Kind.MANIFEST, Trust.TOLD)
    }


def describe(context: Context, author: Author, pack: str, *fields: object) -> Outcome:
    """Create or revise a pack's manifest, as the owner.

    Args:
        fields: The arguments of `changed_manifest` that follow the manifest.
    """
    with context.store.reading(author.principal) as reader:
        current = manifest_records(reader, Selection(pack=pack)).get(pack)
    manifest = changed_manifest(read_manifest(current.text if current else ""), *fields)
    filing = {"source": Source.USER, "kind": Kind.MANIFEST, "pack": pack}
    note = read_note({"text": manifest.text} | filing).replace(revises=current and current.id)
    return write(context, author, [note], lambda: OWNER_CHANNEL)[0]
