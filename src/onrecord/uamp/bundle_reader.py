"""Reads a bundle or share twice: once to check all of it, and then record by record."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import BinaryIO, NamedTuple

from onrecord.model.canonical import canonical
from onrecord.model.errors import InputError
from onrecord.model.keys import Key
from onrecord.model.portable import Arrival
from onrecord.store.spool import Spool
from onrecord.uamp import proofs, strict_json
from onrecord.uamp.dependency_order import targets_first
from onrecord.uamp.file_layouts import LINE_BYTES, BundleLine, FileLayout, Share, layout_of
from onrecord.uamp.record_format import Json
from onrecord.uamp.translation import alias_of, to_portable


class RecordPosition(NamedTuple):
    """Where a checked record is. Its text stays in the file."""

    line: int
    offset: int
    digest: bytes
    targets: tuple[str, ...]
    selected: bool


class CheckedFile:
    """A bundle or share whose format, hashes and signatures are checked on construction.

    Any fault raises an `InputError` that gives the line number.
    """

    def __init__(
        self, file: BinaryIO, path: str, places: Spool[RecordPosition], keys: Mapping[str, Key]
    ) -> None:
        self._file, self._path, self._places, self._keys = file, path, places, keys
        self.signed = self._number = 0
        self._all_selected = True
        try:
            data = self._next_line()
            self.layout: FileLayout = layout_of(header := strict_json.parse(data))
            self.layout.check_bytes(header, data)
            self.layout.count(data)
            self._check_records()
        except InputError as error:
            raise self._fault(error.code, self._number, error.message) from None

    def check_relations(self, is_held: Callable[[str], bool]) -> None:
        """Raise `InputError` if a relation's target is missing, or a share has stray records.

        A bundle may refer to records that the vault already has, which `is_held` tells by name. A
        share must be self-contained.
        """
        for _, place in self._places.items():
            for target in place.targets:
                if target not in self._places and (self._is_share or not is_held(target)):
                    message = f"It needs the missing {target}. Import that first."
                    raise self._fault("dangling_relation", place.line, message)
        if not self._all_selected:
            self._check_reach()

    def arrivals(self) -> Iterator[Arrival]:
        """Yield the records in file order, except that each follows its relation targets."""
        with Spool[bool]() as given:
            for name, _ in self._places.items():
                for ready in targets_first(name, self._targets_in_file, given.__contains__):
                    given[ready] = True
                    yield self._read_again(self._places[ready])

    @property
    def _is_share(self) -> bool:
        return isinstance(self.layout, Share)

    def _check_records(self) -> None:
        layout = self.layout
        while True:
            offset, data = self._file.tell(), self._next_line()
            value = strict_json.parse(data)
            layout.check_bytes(value, data)
            kind = value.get("type") if isinstance(value, dict) else None
            if kind == "footer":
                break
            if kind != "record":
                raise InputError(layout.invalid, "It is neither a record nor the footer.")
            line = layout.unwrap(value)
            layout.count(data, line)
            self._check_proof(line)
            self._index_record(line, offset, data)
        layout.count(data)
        layout.read_footer(value)
        if self._file.read(1):
            raise InputError(layout.invalid, "A blank line or more follows this footer. Remove it.")

    def _next_line(self) -> bytes:
        self._number += 1
        data = self._file.readline(LINE_BYTES + 1)
        if len(data) > LINE_BYTES:
            raise InputError("record_too_large", f"The line is over {LINE_BYTES >> 20} MiB.")
        if not data.endswith(b"\n"):
            cut = "The file is cut short, or has lost its last line end"
            cause = "Its lines end in CR, not LF" if b"}\r{" in data else cut
            raise InputError("invalid_bundle", f"{cause}. Copy it again, byte for byte.")
        return data

    def _check_proof(self, line: BundleLine) -> None:
        if line.proof is None:
            return
        signer = proofs.signer_of(line.proof)
        key = self._keys.get(signer)
        if key is None:
            raise InputError(
                "unknown_key",
                f"It is signed by {signer}. Get that key from its holder, "
                "and run `onrecord key trust FILE`.",
            )
        if key.revoked:
            raise InputError("key_revoked", f"It is signed by {signer}, which you have revoked.")
        if not proofs.proves(
            line.proof, line.record["record_sha256"], bytes.fromhex(key.public_key)
        ):
            raise InputError("bad_signature", "Its signature is false. Get a fresh copy.")

    def _index_record(self, line: BundleLine, offset: int, data: bytes) -> None:
        """Remember a record's position and digest, and refuse a duplicate."""
        name = line.record["memory_id"]
        if name in self._places:
            raise InputError("duplicate_bundle_record", "It repeats an earlier record.")
        targets = tuple(relation["target"] for relation in line.record["relations"])
        self._all_selected &= line.selected
        self.signed += line.proof is not None
        digest = hashlib.sha256(data).digest()
        self._places[name] = RecordPosition(self._number, offset, digest, targets, line.selected)

    def _check_reach(self) -> None:
        """Refuse a record that is neither selected nor a dependency of a selected one."""
        with Spool[bool]() as reached:
            for root in (name for name, place in self._places.items() if place.selected):
                for found in targets_first(root, self._targets_in_file, reached.__contains__):
                    reached[found] = True
            stray = next((p for name, p in self._places.items() if name not in reached), None)
        if stray:
            raise self._fault("invalid_share", stray.line, "It is neither selected nor needed.")

    def _targets_in_file(self, name: str) -> list[str]:
        return [target for target in self._places[name].targets if target in self._places]

    def _read_again(self, place: RecordPosition) -> Arrival:
        """Reread a record's line, and refuse it if it has changed since it was checked."""
        self._file.seek(place.offset)
        data = self._file.readline(LINE_BYTES)
        if hashlib.sha256(data).digest() != place.digest:
            raise InputError("changed", f"{self._path} changed while it was read. Try again.")
        value: Json = json.loads(data)
        proof = value.get("attestation")
        return Arrival(
            portable=to_portable(value["record"]),
            alias=alias_of(value["record"]).replace(proof=proof and canonical(proof)),
            place=f"line {place.line}",
            signer=proof["key_id"] if proof else "",
        )

    def _fault(self, code: str, line: int, message: str) -> InputError:
        return InputError(code, f"{self._path}, line {line}: {message}")
