"""Encodes a vault's trust metadata and labels in UAMP, which has no fields for them.

The `TrustMetadata` (the "mark") is JSON in `source_ref`. Labels, which can be longer than an entity
may be, go into the entities in numbered pieces. Anything that is not exactly what this module would
write is left undecoded.
"""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from onrecord.model import inputs
from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.errors import InputError
from onrecord.model.expiry import EXPIRES, is_stated_expiry
from onrecord.model.keys import KEY_PREFIX
from onrecord.model.portable import TrustMetadata
from onrecord.model.vocabulary import Kind, Source, Trust
from onrecord.uamp.record_format import REFERENCE_BYTES, is_hash, is_label
from onrecord.vault.writes.names import refuse_credential

PREFIX = "onrecord/1:"
LABELS = ("subject", "thread", "origin", "source_ref", EXPIRES)

_FLAGS = ("pinned", "users_words", "confirms")
_PIECE_CHARACTERS = 120
_PIECE = re.compile(rf"onrecord:({'|'.join(LABELS)}):\d+:(.+)", re.DOTALL)


def write_mark(mark: TrustMetadata) -> str:
    """Encode trust metadata as a `source_ref` value."""
    return PREFIX + canonical({name: value for name, value in mark.as_dict().items() if value})


def read_mark(reference: str) -> TrustMetadata | None:
    """Decode a `source_ref`, or return None unless `write_mark` would write exactly that."""
    if not reference.startswith(PREFIX):
        return None
    try:
        given = json.loads(reference.removeprefix(PREFIX))
        mark = TrustMetadata(
            id=given["id"],
            author=given["author"],
            kind=Kind(given["kind"]),
            pack=_pack(given["pack"]),
            source=Source(given["source"]),
            trust=Trust(given["trust"]),
            **{flag: True for flag in _FLAGS if flag in given},
        )
        named = is_hash(mark.id) and is_hash(mark.author.removeprefix(KEY_PREFIX))
    except (*MALFORMED, InputError):
        return None
    return mark if named and write_mark(mark) == reference else None


def write_labels(labels: Mapping[str, str | None]) -> list[str]:
    """Encode labels as entities, splitting each into numbered pieces."""
    return [
        f"onrecord:{name}:{number}:{label[start : start + _PIECE_CHARACTERS]}"
        for name in LABELS
        if (label := labels.get(name))
        for number, start in enumerate(range(0, len(label), _PIECE_CHARACTERS))
    ]


def read_labels(entities: Sequence[str]) -> dict[str, str] | None:
    """Decode entities, or return None unless `write_labels` would write exactly those."""
    labels: dict[str, str] = {}
    for piece in filter(None, map(_PIECE.fullmatch, entities)):
        labels[piece[1]] = labels.get(piece[1], "") + piece[2]
    fit = all(is_label(label, REFERENCE_BYTES) for label in labels.values())
    fit = fit and (EXPIRES not in labels or is_stated_expiry(labels[EXPIRES]))
    return labels if fit and write_labels(labels) == list(entities) else None


@lru_cache(maxsize=64)
def _pack(name: str) -> str:
    """Validate a pack's name, refusing one that contains a credential."""
    return refuse_credential(inputs.string(inputs.pack(name), "pack"), "pack")
