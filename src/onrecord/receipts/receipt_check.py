"""Reads a receipt from a file, and compares one of our own with what the vault says."""

import json
import math
from collections.abc import Iterator
from typing import Any, BinaryIO

from onrecord.files import text_files
from onrecord.files.reads import read_bounded
from onrecord.model.errors import InputError
from onrecord.model.nesting import limit_depth
from onrecord.model.receipts import ISSUER
from onrecord.receipts.format_rules import CheckReport, Json, check, entries
from onrecord.vault.owner import Owner

_LARGEST = 4 << 20
_DEEPEST = 64
# The fields that `forget` takes out of an event. The verdict stays.
_ERASABLE = (
    "claim",
    "authority_home",
    "other_homes",
    "verification_path",
    "forgotten",
    "grounding",
)
# The fields that a receipt from an earlier release may lack.
_ADDED_LATER = ("grounding",)
_LISTS = ("authority_homes", "memory_events")


def read_receipt(file: BinaryIO, name: str) -> object:
    """Parse a file as strict JSON. `name` is used in error messages.

    Raises:
        InputError: The file is too large, is not valid JSON, nests too deeply, repeats a key, or
            has a number that is not finite.
    """
    data = read_bounded(file, _LARGEST, f"{name} is over {_LARGEST >> 20} MB. Give one receipt.")
    text = text_files.decode(data, name)
    try:
        document = json.loads(
            text, object_pairs_hook=_without_repeats, parse_constant=_finite, parse_float=_finite
        )
        limit_depth(document, _DEEPEST)
    except json.JSONDecodeError as error:
        fault = f"line {error.lineno}: {error.msg.removesuffix(' at')}"
    except RecursionError:
        fault = "it nests too deeply"
    except ValueError as error:
        fault = str(error).partition(":")[0]
    else:
        return document
    raise InputError("invalid_json", f"{name} is not valid JSON ({fault}). Give a JSON receipt.")


def is_ours(document: object) -> bool:
    """Return whether a document names onrecord as its issuer."""
    return isinstance(document, dict) and document.get("issuer") == ISSUER


def check_against_ledger(document: object, owner: Owner) -> CheckReport:
    """Check a receipt's format, and that it matches the one that the vault would issue.

    Extra top-level fields are allowed.
    """
    report = check(document)
    issued = _reissue(document, owner)
    if issued is None or not isinstance(document, dict):
        errors = ["This vault has logged no read with this receipt_id for this principal."]
        return report.replace(ok=False, errors=(*report.errors, *errors))
    erased = {event["id"] for event in issued["memory_events"] if event.get("forgotten")}
    errors = [f"{part} does not match the ledger." for part in _differing(document, issued, erased)]
    warnings = [
        f"Record {event['id']} has been forgotten since, so its claim and cited files cannot be "
        "checked. Replace this copy with a new `onrecord receipt show`."
        for event in entries(document, "memory_events")
        if str(event.get("id")) in erased and not event.get("forgotten")
    ]
    return report.replace(
        ok=report.ok and not errors,
        errors=(*report.errors, *errors),
        warnings=(*report.warnings, *warnings),
    )


def _reissue(document: object, owner: Owner) -> Json | None:
    """Return the vault's own receipt with the document's id, or None if there is none."""
    try:
        return owner.receipt(document.get("receipt_id", "")) if isinstance(document, dict) else None
    except InputError:
        return None


def _differing(given: Json, issued: Json, erased: set[str]) -> Iterator[str]:
    """Yield the names of the parts in which `given` differs from `issued`.

    `erased` has the ids of forgotten records, whose erased fields and files are not compared.
    """
    yield from (name for name in issued if name not in _LISTS and given.get(name) != issued[name])
    events, true_events = entries(given, "memory_events"), issued["memory_events"]
    if len(events) != len(true_events):
        yield "The number of memory_events"
    for place, (event, true) in enumerate(zip(events, true_events, strict=False)):
        skipped = {*_ERASABLE} if true["id"] in erased else {*_ADDED_LATER} - {*event}
        changed = sorted(n for n in {*event, *true} - skipped if event.get(n) != true.get(n))
        yield from (f"memory_events[{place}].{name}" for name in changed)
    homes, true_homes = entries(given, "authority_homes"), issued["authority_homes"]
    lost = [home for event in events if str(event.get("id")) in erased for home in _homes(event)]
    for place, home in enumerate(homes):
        uncheckable = home.get("id") in lost and home.get("kind") == "workspace_file"
        if home not in true_homes and not uncheckable:
            yield f"authority_homes[{place}]"
    if len(homes) < len(true_homes):
        yield "The number of authority_homes"


def _homes(event: Json) -> list[object]:
    others = event.get("other_homes")
    return [event.get("authority_home"), *(others if isinstance(others, list) else ())]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and raise `ValueError` if a key repeats.

    A person would read the first value, and a program the last.
    """
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return fields


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):
        raise ValueError("a number is not finite")
    return number
