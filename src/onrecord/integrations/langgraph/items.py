"""Maps store items to records: namespace and key are the subject, and the value the text."""

import json
import operator
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from langgraph.store.base import MatchCondition, SearchItem

from onrecord.integrations.subjects import place_of
from onrecord.model.errors import InputError
from onrecord.model.results import Record
from onrecord.vault.adapter_api import without_secrets

PACK = "langgraph"

_WHITE_SPACE = {"n": "\n", "t": "\t", "r": "\r"}
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class VaultItem(SearchItem):
    """A LangGraph item that also has its record's id, `record`, and its `trust`.

    Args:
        record: A record that `VaultStore` wrote.
    """

    __slots__ = ("record", "trust")

    def __init__(self, record: Record) -> None:
        *namespace, key = place_of(record)
        written = record.recorded_at
        super().__init__(tuple(namespace), key, value_of(record), written, written)
        self.record, self.trust = record.id, record.trust

    def dict(self) -> dict[str, Any]:
        """Return the item's fields, including `record` and `trust`."""
        return super().dict() | {"record": self.record, "trust": self.trust.value}


def text_for(value: Mapping[str, Any]) -> str:
    """Serialise a value as JSON without credentials.

    Line breaks and tabs are left unescaped, so that the gate and the index see whole words.

    Raises:
        InputError: The value is not a mapping of JSON data.
    """
    try:
        plain = json.loads(json.dumps(dict(value)))
    except (TypeError, ValueError):
        raise InputError("invalid_type", "Give the value as a mapping of JSON data.") from None
    text = json.dumps(without_secrets(plain), ensure_ascii=False)
    return re.sub(r"\\(.)", lambda escape: _WHITE_SPACE.get(escape[1], escape[0]), text)


def value_of(record: Record) -> dict[str, Any]:
    """Parse a record's text as an item's value.

    Text that is not a JSON object, as after the owner's revision, is returned under `text`.
    """
    with suppress(ValueError):
        if isinstance(value := json.loads(record.text, strict=False), dict):
            return value
    return {"text": record.text}


def satisfies(value: Any, wanted: Any) -> bool:
    """Return whether a value matches a LangGraph filter.

    A filter has equal values, nested mappings, and comparisons such as `$gt`.
    """
    if not isinstance(wanted, Mapping):
        return bool(value == (list(wanted) if isinstance(wanted, tuple) else wanted))
    return all(
        _compares(value, key, inner)
        if key.startswith("$")
        else isinstance(value, Mapping) and satisfies(value.get(key), inner)
        for key, inner in wanted.items()
    )


def _compares(value: Any, sign: str, other: Any) -> bool:
    if sign in ("$eq", "$ne"):
        return bool(value == other) == (sign == "$eq")
    if sign not in _ORDERINGS:
        raise InputError("unknown_field", f"Filter with $eq, $ne, {', '.join(_ORDERINGS)}.")
    with suppress(TypeError, ValueError):
        return bool(_ORDERINGS[sign](float(value), float(other)))
    return False


def fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    """Return whether a namespace matches a prefix or suffix condition, with `*` wildcards."""
    spare = len(namespace) - len(condition.path)
    part = namespace[spare:] if condition.match_type == "suffix" else namespace
    pairs = zip(condition.path, part, strict=False)
    return spare >= 0 and all(wanted in ("*", label) for wanted, label in pairs)
