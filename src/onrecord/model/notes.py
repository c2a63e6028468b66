"""Notes: requested writes, validated but not yet judged by the write gate."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from onrecord.model import inputs, limits
from onrecord.model.errors import InputError
from onrecord.model.expiry import expiry_attachment
from onrecord.model.records import Content
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind, Source

PROVENANCE_KEYS = (
    "agent_ref",
    "conversation_ref",
    "device_ref",
    "model_ref",
    "project_ref",
    "request_ref",
    "source_ref",
    "task_ref",
)
_FIELDS = (
    "text",
    "source",
    "pack",
    "subject",
    "derived_from",
    "secret",
    "at",
    "thread",
    "kind",
    "origin",
    "provenance",
    "cites",
    "expires",
)
Cites = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_PLAIN_KEY = re.compile(r"[a-z_]{1,24}")


class Note(Value):
    """One requested write: its content, where to file it and what it replaces."""

    content: Content
    source: Source
    kind: Kind
    pack: str | None = None
    at: datetime | None = None
    secret: bool = False
    about_project: bool = False  # it names the project that it is written in, or its files
    derived_from: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()  # as they were given; the files have not been read yet
    revises: str | None = None
    supersedes: tuple[str, ...] = ()  # unlike a revision, it keeps its own kind, pack and labels
    follows: bool = False  # it supersedes an earlier copy of the same file entry
    pinned: bool | None = None  # None keeps the pin of whatever is replaced


def read_note(fields: object) -> Note:
    """Validate the keyword arguments of `remember`, and return them as a note.

    Nothing in them can claim trust or a pin.
    """
    if not isinstance(fields, Mapping):
        raise InputError("invalid_type", "Give each note as a mapping with a 'text' key.")
    refuse_other_keys(fields, _FIELDS, "unknown_field", "A note")
    return Note(
        content=Content(
            text=inputs.text(fields.get("text", "")),
            subject=inputs.label(fields.get("subject"), "subject"),
            origin=inputs.label(fields.get("origin"), "origin"),
            thread=inputs.label(fields.get("thread"), "thread"),
            provenance=_provenance(fields.get("provenance")),
            attachments=expiry_attachment(fields.get("expires")),
        ),
        source=inputs.choice(fields.get("source", Source.AGENT), Source, "source"),
        kind=inputs.choice(fields.get("kind", Kind.FACT), Kind, "kind"),
        pack=inputs.pack(fields.get("pack")),
        at=inputs.moment(fields.get("at"), "at"),
        secret=inputs.flag(fields.get("secret", False), "secret"),
        derived_from=_parents(fields.get("derived_from", ())),
        cites=_cites(fields["cites"]) if fields.get("cites", ()) != () else (),
    )


def refuse_other_keys(keys: Iterable[object], allowed: Collection[str], code: str, of: str) -> None:
    """Raise `InputError` with `code` if a key is not allowed. `of` names the mapping."""
    for key in keys:
        if key not in allowed:
            # An unusual key is not quoted in the message: it could be a credential.
            named = f"'{key}'" if _PLAIN_KEY.fullmatch(str(key)) else "such"
            raise InputError(code, f"{of} has no {named} field. Use only: {', '.join(allowed)}.")


def _provenance(value: object) -> dict[str, str]:
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(v, str) for v in value.values()):
        raise InputError("invalid_provenance", "Give provenance as a flat mapping of text values.")
    refuse_other_keys(value, PROVENANCE_KEYS, "forbidden_provenance_field", "Provenance")
    return {key: inputs.text(value[key], key, limits.LABEL_BYTES) for key in value}


def _cites(value: object) -> tuple[str, ...]:
    several = [value] if isinstance(value, str | os.PathLike) else [] if value is None else value
    if not isinstance(several, Iterable) or isinstance(several, Mapping):
        raise InputError("invalid_type", "Give cites as a list of paths, like docs/adr.md:12-20.")
    written = (os.fspath(path) if isinstance(path, os.PathLike) else path for path in several)
    paths = tuple(dict.fromkeys(inputs.text(p, "cited path", limits.LABEL_BYTES) for p in written))
    if len(paths) > limits.CITATIONS:
        raise InputError("too_large", f"Cite at most {limits.CITATIONS} places.")
    return paths


def _parents(value: object) -> tuple[str, ...]:
    parents = inputs.strings(value, "derived_from")
    if len(parents) > limits.PARENTS:
        raise InputError("too_large", f"Name at most {limits.PARENTS} records in derived_from.")
    return parents
