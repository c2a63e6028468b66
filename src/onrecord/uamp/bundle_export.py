"""Writes a vault's records as a bundle, or as a signed share."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import BinaryIO

from onrecord.files.creation import new_private_file, refuse_existing
from onrecord.ledger.device_key import DeviceKey
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.packs import named_pack
from onrecord.model.value import Value
from onrecord.uamp import proofs
from onrecord.uamp.aliases import Named
from onrecord.uamp.export_records import Outgoing, outgoing
from onrecord.uamp.file_layouts import Bundle, BundleLine, FileLayout, Share
from onrecord.uamp.portable_forms import time_of
from onrecord.uamp.record_format import Json
from onrecord.uamp.strict_json import encode
from onrecord.uamp.translation import name_of, to_record
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner


class Exported(Value):
    """The result of an export: how many records were written, and how many were left out."""

    state: str = "exported"
    bundle: str
    records: int
    signatures_included: bool
    held: int  # left out: quarantined, awaiting review or rejected
    retired: int  # left out: taken out of use with nothing in their place
    damaged: int  # left out: they fail their check against the ledger
    rewritten: int  # records with a new id because a relation's target was left out
    other_signers: tuple[str, ...]  # the keys, besides this vault's, that an importer must trust


def export_bundle(
    owner: Owner, path: str, *, signed: bool = False, pack: str | None = None
) -> Exported:
    """Write the records in use to a new file: a bundle, or a share if `signed`.

    Args:
        pack: Export only this pack.

    Raises:
        InputError: The file exists, the export is too large, or a share would be empty.
    """
    context, author = owner_parts(owner)
    pack = named_pack(inputs.pack(pack), author.projects)
    layout = Share() if signed else Bundle()
    refuse_existing(path)
    written = rewritten = 0
    signers: set[str] = set()
    with outgoing(context, author.principal, pack, name_of) as source:
        if source.count > layout.most_records:
            raise layout.too_large()
        with new_private_file(path) as file, source.into(path) as records:
            _write(file, layout, layout.header(time_of(datetime.now(UTC))))
            for named in records:
                written, rewritten = written + 1, rewritten + (not named.whole)
                for line in _lines(source, named, context.key if signed else None):
                    _write(file, layout, layout.wrap(line), line)
                    signers.update([line.proof["key_id"]] if line.proof else ())
            if signed and not written:
                raise _nothing_to_share(source.held)
            _write(file, layout, layout.footer())
    return Exported(
        bundle=path,
        records=written,
        signatures_included=signed,
        held=source.held,
        retired=source.retired,
        damaged=source.count - source.retired - written,
        rewritten=rewritten,
        other_signers=tuple(sorted(signers - {context.key.id})),
    )


def _nothing_to_share(held: int) -> InputError:
    remedy = "Held records are left out: see `onrecord review`" if held else "Store a record first"
    return InputError("nothing_to_export", f"A share cannot be empty. {remedy}.")


def _lines(source: Outgoing, named: Named, key: DeviceKey | None) -> Iterator[BundleLine]:
    """Yield a record's line. With a key, add its proof and any confirmation by the owner."""
    record = to_record(named.portable)
    if key is None:
        yield BundleLine(record=record)
        return
    proof = proofs.unrevoked_proof(named.alias.proof, source.keys)
    if proof is None and source.may_attest(named):
        proof = proofs.attest(key, named.alias.hash)
    yield BundleLine(record=record, proof=proof)
    if confirmation := source.confirmation(named):
        record = to_record(confirmation)
        yield BundleLine(record=record, proof=proofs.attest(key, record["record_sha256"]))


def _write(file: BinaryIO, layout: FileLayout, value: Json, line: BundleLine | None = None) -> None:
    data = encode(value) + b"\n"
    layout.count(data, line)
    file.write(data)
