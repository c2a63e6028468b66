"""Carries the register of exported files into a restored vault, so that `forget` still finds them.

A backup may be anyone's. So it can name only files that `forget` never deletes: an export, from
which forgotten entries are cut, and files that are merely named.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from onrecord.model import inputs
from onrecord.model.derived_files import PACK_EXPORT, STATE_TABLE, DerivedFile
from onrecord.model.errors import InputError
from onrecord.model.shapes import typed
from onrecord.model.value import Value
from onrecord.store.interface import Reader, Writer
from onrecord.vault import file_register
from onrecord.vault.integrity.bulk_update import in_batches

_KINDS = (PACK_EXPORT, STATE_TABLE, "bundle")


class ExportedFile(Value):
    """A file outside the vault, with some or all of the records that it holds."""

    kind: str
    path: str
    records: tuple[str, ...]

    def encode(self) -> bytes:
        """Return the entry as one line of JSON."""
        return f"{json.dumps(self.as_dict(), sort_keys=True)}\n".encode()

    @classmethod
    def decode(cls, line: bytes) -> "ExportedFile":
        """Parse one line. A bad one raises one of the errors in `MALFORMED`."""
        fields = json.loads(line)
        records = tuple(bytes.fromhex(record).hex() for record in typed(fields["records"], list))
        if fields["kind"] not in _KINDS or b"\0" in os.fsencode(typed(fields["path"], str)):
            raise ValueError("not an exported file")
        return cls(kind=fields["kind"], path=fields["path"], records=records)


def exported(reader: Reader) -> Iterator[ExportedFile]:
    """Yield this host's exported files, each in parts of a bounded size."""
    for file in reader.registered_files():
        if file.kind in _KINDS and not file.elsewhere and os.path.isabs(file.path):
            for records in in_batches(sorted(reader.records_in_file(file.path))):
                yield ExportedFile(kind=file.kind, path=file.path, records=tuple(records))


def register(writer: Writer, parts: Iterable[ExportedFile]) -> None:
    """Register files in a restored vault. One that holds a forgotten record is overdue."""
    held: dict[str, tuple[str, set[str]]] = {}
    for part in parts:
        # Even looking at a Windows share would call its host.
        if os.path.isabs(part.path) and not part.path.startswith(("\\\\", "//")):
            # An export may be the last copy of a newer record, which must not be cut out of it.
            known = writer.standings(part.records)
            held.setdefault(part.path, (part.kind, set()))[1].update(known)
    for path, (kind, records) in held.items():
        is_export = kind == PACK_EXPORT
        records.update(_listed_in(writer, path) if is_export else ())
        overdue = is_export and file_register.any_forgotten(writer, records)
        writer.register_file(DerivedFile(kind=kind, path=path, overdue=overdue), records)


def _listed_in(reader: Reader, path: str) -> Iterator[str]:
    """Yield the records that an export holds now, since it may have been written again."""
    from onrecord.vault.markdown.export_folder import ExportFolder

    with suppress(InputError, OSError):
        listing = ExportFolder(path).listing()
        for start in filter(None, map(inputs.id_prefix, listing.records if listing else ())):
            yield from reader.ids_starting(start, 2, forgotten=True)
