"""Defines the two file formats: the unsigned bundle, and the share, which has signatures."""

import hashlib
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from onrecord.model.errors import InputError
from onrecord.model.value import Value
from onrecord.uamp import record_format
from onrecord.uamp.record_format import Json, check_record, check_time
from onrecord.uamp.strict_json import HASH_PROFILE, digest, encode, fields

LINE_BYTES = 2 << 20
_HEADER = ("type", "schema_version", "created_at", "hash_profile")
_LISTS = ("memory_ids", "claim_keys", "concepts", "entities", "kinds")
_TIMES = ("captured_after", "captured_before")
_MOST_LISTED = 64

EVERYTHING: Json = {
    "schema_version": "universal-memory-selection/v1",
    **{name: [] for name in _LISTS},
    **dict.fromkeys(_TIMES),
    "all_records": True,
}


class BundleLine(Value):
    """The content of one record line: the record, any proof, and whether it was selected."""

    record: Json
    proof: Any = None
    selected: bool = True


class FileLayout(ABC):
    """A file format, with the running counts and hashes of one file being read or written."""

    schema: ClassVar[str]
    noun: ClassVar[str]
    most_records: ClassVar[int]
    most_bytes: ClassVar[int]
    canonical: ClassVar[bool]

    def __init__(self) -> None:
        self.records = 0
        self._size = 0
        self._hashes = hashlib.sha256()

    def header(self, created_at: str) -> Json:
        """Return the header to write."""
        return dict(zip(_HEADER, ("header", self.schema, created_at, HASH_PROFILE), strict=True))

    def read_header(self, value: Json) -> None:
        """Validate a header that was read."""
        check_time(fields(value, self.header(""), code=self.invalid)["created_at"])
        if (value["type"], value["hash_profile"]) != ("header", HASH_PROFILE):
            raise InputError(self.invalid, f"It is not a header with the profile {HASH_PROFILE}.")

    @abstractmethod
    def wrap(self, line: BundleLine) -> Json:
        """Return the JSON object for a record line."""

    @abstractmethod
    def unwrap(self, value: Json) -> BundleLine:
        """Validate a record line's JSON object, and return its content."""

    def check_bytes(self, value: Json, data: bytes) -> None:
        """Refuse a line that is not canonical JSON, if this format requires that."""
        if self.canonical and encode(value) + b"\n" != data:
            cause = "ends in CR LF" if data.endswith(b"\r\n") else "has been reformatted"
            raise InputError(self.invalid, f"It {cause}. Copy the file again, byte for byte.")

    @abstractmethod
    def footer(self) -> Json:
        """Return the footer for the lines counted so far."""

    def read_footer(self, value: Json) -> None:
        """Refuse a footer that does not match the lines counted so far."""
        # Compared as bytes, since to Python true is 1.
        if encode(fields(value, self.footer(), code=self.invalid)) != encode(self.footer()):
            raise InputError(
                f"{self.noun}_hash_mismatch",
                "The footer does not match the records above it. Get a fresh copy.",
            )

    def count(self, data: bytes, line: BundleLine | None = None) -> None:
        """Add a line to the totals and enforce the size limits. Pass `line` for a record."""
        self._size += len(data)
        if line:
            self.records += 1
            self._hashes.update(f"{line.record['record_sha256']}\n".encode())
        if len(data) > LINE_BYTES:
            raise InputError("record_too_large", f"A line is over {LINE_BYTES >> 20} MiB.")
        if self._size > self.most_bytes or self.records > self.most_records:
            raise self.too_large()

    def too_large(self) -> InputError:
        """Return the error for a file that is over this format's limits."""
        return InputError(
            f"{self.noun}_too_large",
            f"A {self.noun} holds at most {self.most_records:,} records and "
            f"{self.most_bytes >> 20:,} MiB. Export one --pack at a time, or use --signed.",
        )

    @property
    def invalid(self) -> str:
        """The error code for a malformed file of this format."""
        return f"invalid_{self.noun}"


class Bundle(FileLayout):
    """The `FileLayout` of an unsigned bundle."""

    schema = "universal-memory-bundle/v1"
    noun = "bundle"
    most_records = 100_000
    most_bytes = 64 << 20
    canonical = False

    def wrap(self, line: BundleLine) -> Json:
        return {"type": "record", "record": line.record}

    def unwrap(self, value: Json) -> BundleLine:
        fields(value, ("type", "record"), code=self.invalid)
        return BundleLine(record=check_record(value["record"]))

    def footer(self) -> Json:
        hashes = self._hashes.hexdigest()
        return {"type": "footer", "record_count": self.records, "records_sha256": hashes}


class Share(FileLayout):
    """The `FileLayout` of a share: canonical JSON, with a selector and per-record proofs."""

    schema = "universal-memory-share/v1"
    noun = "share"
    most_records = 250_000
    most_bytes = 2 << 30
    canonical = True

    def __init__(self, selector: Json = EVERYTHING) -> None:
        super().__init__()
        self._selector = selector
        self._selected = 0
        self._lines = hashlib.sha256()

    def header(self, created_at: str) -> Json:
        selection = {"selector": self._selector, "selector_sha256": digest(self._selector)}
        return super().header(created_at) | selection

    def read_header(self, value: Json) -> None:
        super().read_header(value)
        self._selector = check(value["selector"])
        if digest(self._selector) != value["selector_sha256"]:
            raise InputError(self.invalid, "The selector does not match its hash.")

    def wrap(self, line: BundleLine) -> Json:
        marks = {"attestation": line.proof, "selected": line.selected}
        return {"type": "record", "record": line.record} | marks

    def unwrap(self, value: Json) -> BundleLine:
        fields(value, ("type", "record", "attestation", "selected"), code=self.invalid)
        selected = value["selected"]
        if selected is not True and (selected is not False or self._selector["all_records"]):
            raise InputError(self.invalid, "Its `selected` does not fit the selector.")
        record = check_record(value["record"])
        return BundleLine(record=record, proof=value["attestation"], selected=selected)

    def count(self, data: bytes, line: BundleLine | None = None) -> None:
        super().count(data, line)
        if line:
            self._selected += line.selected
            self._lines.update(data)

    def footer(self) -> Json:
        if not self._selected:
            raise InputError(self.invalid, "A share needs at least one record, and there is none.")
        return {
            "type": "footer",
            "records": self.records,
            "selected_records": self._selected,
            "records_sha256": self._hashes.hexdigest(),
            "lines_sha256": self._lines.hexdigest(),
        }


def layout_of(header: Any) -> FileLayout:
    """Validate a parsed header, and return the layout that it declares."""
    schema = header.get("schema_version") if isinstance(header, dict) else None
    if schema is None:
        raise InputError("invalid_bundle", "The header is missing. Get a fresh copy.")
    if schema not in (Bundle.schema, Share.schema):
        raise InputError(
            "unsupported_bundle_schema", f"Only {Bundle.schema} and {Share.schema} can be read."
        )
    layout = Bundle() if schema == Bundle.schema else Share()
    layout.read_header(header)
    return layout


def check(value: Any) -> Json:
    """Validate a share's selector, and return it."""
    selector = fields(value, EVERYTHING, code="invalid_share")
    for name in _TIMES:
        if selector[name] is not None:
            record_format.check_time(selector[name])
    if (
        selector["schema_version"] != EVERYTHING["schema_version"]
        or not all(_is_sorted_list(selector[name]) for name in _LISTS)
        or not all(map(record_format.is_memory_id, selector["memory_ids"]))
        or not isinstance(selector["all_records"], bool)
        or (selector["all_records"] and selector != EVERYTHING)
    ):
        raise InputError("invalid_share", "The selector is malformed. Get a fresh copy.")
    return selector


def _is_sorted_list(value: Any) -> bool:
    return (
        isinstance(value, list)
        and len(value) <= _MOST_LISTED
        and all(record_format.is_label(item, record_format.REFERENCE_BYTES) for item in value)
        and value == sorted(set(value))
    )
