"""Converts a stored record to a `Portable`, and a `Portable` to content for storing.

UAMP fields that `Content` lacks are kept as an attachment, so the record's digest covers them and
`forget` erases them. Relations are kept by local ids, which are salted: a UAMP id would let anyone
confirm a guess at a record that has since been forgotten.
"""

import json
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import starmap

from onrecord.model.canonical import canonical, timestamp
from onrecord.model.expiry import expiry_attachment, stated_expiry
from onrecord.model.notes import Note
from onrecord.model.portable import (
    DERIVED_FROM,
    MOST_RELATIONS,
    SUPERSEDES,
    Portable,
    Relation,
    TrustMetadata,
    our_kind,
    their_kind,
)
from onrecord.model.records import Content, Envelope, agent_actor
from onrecord.model.results import Record
from onrecord.model.vocabulary import Basis, Kind, Source, Trust
from onrecord.store.interface import Reader

_ATTACHMENT = "uamp"
_ENTITY = "entity "
_CLAIM = "claim:"
_FOLDERS = re.compile(r"\A(?:file:|[a-z]:|~[^/\\]*)?(?=[/\\]).*[/\\]\s*", re.IGNORECASE | re.DOTALL)
_MARKER, _SPACED_MARKER = "[secret:", "[secret: "
_ASSIGNED_MARKER = re.compile(r"""([=:]\s*["']?)\[secret:(?=[a-z])""")
# The years that every platform can show in local time.
_EARLIEST, _LATEST = datetime(1000, 1, 1, tzinfo=UTC), datetime(9998, 1, 1, tzinfo=UTC)


def time_of(moment: datetime) -> str:
    """Format a time as a UAMP timestamp, which ends in `Z`."""
    return timestamp(moment).replace("+00:00", "Z")


def as_note(portable: Portable, pack: str) -> Note:
    """Return the note to screen for a portable record.

    The entities are put in the provenance, so that they are screened like any other label.
    """
    entities = dict(starmap(_as_label, enumerate(portable.entities)))
    mark, content = portable.mark, portable.content
    return Note(
        content=content.replace(provenance={**content.provenance, **entities}),
        source=mark.source if mark else Source.AGENT,
        kind=mark.kind if mark else our_kind(portable.kind),
        pack=pack,
        at=min(max(datetime.fromisoformat(portable.created_at), _EARLIEST), _LATEST),
    )


def as_screened(portable: Portable, content: Content) -> Portable:
    """Return `portable` with the screened content of its note, undoing `as_note`."""
    labels = content.provenance.items()
    references = {key: value for key, value in labels if not key.startswith(_ENTITY)}
    entities = tuple(
        _CLAIM + value if key.endswith(_CLAIM) else value
        for key, value in labels
        if key.startswith(_ENTITY)
    )
    return portable.replace(content=content.replace(provenance=references), entities=entities)


def as_content(portable: Portable) -> Content:
    """Return the content to store, with the UAMP-only fields in an attachment."""
    form = _form(portable) | {"relations": portable.relations}
    expiry = expiry_attachment(stated_expiry(portable.content.attachments))
    return portable.content.replace(attachments={**expiry, _ATTACHMENT: canonical(form)})


def with_spaced_markers(portable: Portable) -> Portable:
    """Return a record with a space in each marker that stands where a credential was assigned.

    Scanners, among them that of UAMP's reference program, take `password=[secret:password]` for a
    credential, and then refuse to pass the record on. None takes a value with a space for one.
    """

    def spaced(text: str) -> str:
        return _ASSIGNED_MARKER.sub(rf"\1{_SPACED_MARKER}", text)

    content = portable.content
    labels = {name: getattr(content, name) for name in ("text", "subject", "origin", "thread")}
    return portable.replace(
        content=content.replace(
            **{name: spaced(value) for name, value in labels.items() if value},
            provenance={key: spaced(value) for key, value in content.provenance.items()},
        )
    )


def without_spaced_markers(text: str) -> str:
    """Return a text with its markers as a vault writes them, for comparing it with another."""
    return text.replace(_SPACED_MARKER, _MARKER)


def likeness(portable: Portable) -> str:
    """Return the key by which duplicates of a record are found.

    It ignores relations, since an export may drop some. For a record that was made in a vault, it
    is the same whoever exported the record.
    """
    content = portable.content
    if portable.mark:
        return canonical([portable.mark.id, without_spaced_markers(content.text)])
    return canonical([content.text, content.provenance, _form(portable)])


def stored_form(record: Record) -> Portable | None:
    """Return the portable form in which a record arrived, or None if it was made here.

    A merged record counts as made here, although it inherits attachments.
    """
    attached = record._attachments.get(_ATTACHMENT)
    if attached is None or not record.writer.startswith(agent_actor("")):
        return None
    form = json.loads(attached)
    return Portable(
        content=_labelled(record),
        kind=form["kind"],
        created_at=form["created_at"],
        entities=tuple(form["entities"]),
        relations=tuple(Relation(*pair) for pair in form["relations"]),
        stamps=form["stamps"],
        mark=form["mark"] and _mark(form["mark"]),
    )


def portable_of(reader: Reader, record: Record, author: Callable[[], str]) -> Portable:
    """Return any stored record's portable form, with relation targets by local id.

    The owner's later decisions never change the trust metadata in it.

    Args:
        author: Returns this vault's key id.
    """
    portable = stored_form(record)
    if portable and record.session is None:
        return portable
    made = [Relation(SUPERSEDES, replaced) for replaced in _replaced(reader, record)]
    if portable:
        # A correction goes to its target's current version, which the request may not have named.
        made = [relation for relation in made if relation.target not in portable.targets()]
        return portable.replace(relations=(*portable.relations, *made)[:MOST_RELATIONS])
    made += [Relation(DERIVED_FROM, parent) for parent in record.derived_from]
    return Portable(
        content=_labelled(record).replace(origin=_without_folders(record.origin)),
        kind=their_kind(record.kind),
        created_at=time_of(record.at),
        relations=tuple(made[:MOST_RELATIONS]),
        stamps={},
        mark=mark_of(reader, record, author()),
    )


def mark_of(reader: Reader, record: Record, author: str) -> TrustMetadata:
    """Return a local record's trust metadata, with its trust from before any confirmation."""
    trust = record.trust
    if record.basis is Basis.CONFIRMED:
        trust = Envelope.decode(reader.records([record.id])[record.id].envelope).trust
    return TrustMetadata(
        id=record.id,
        author=author,
        kind=record.kind,
        pack=record.pack,
        source=record.source,
        trust=trust,
        pinned=record.pinned,
        users_words=record.basis is Basis.USERS_WORDS,
    )


def _as_label(number: int, entity: str) -> tuple[str, str]:
    """Return an entity as a provenance key and value.

    `claim:`, the format's prefix for a claim's key, moves into the key, because screening would
    misread it as an instruction.
    """
    if entity.startswith(_CLAIM) and entity != _CLAIM:
        return f"{_ENTITY}{number} {_CLAIM}", entity.removeprefix(_CLAIM)
    return f"{_ENTITY}{number}", entity


def _replaced(reader: Reader, record: Record) -> Sequence[str]:
    """Return the ids of the records that this one did in fact replace."""
    standings = reader.standings(record.replaces) if record.replaces else {}
    return [i for i in record.replaces if i in standings and record.id in standings[i].replaced_by]


def _labelled(record: Record) -> Content:
    return Content(
        text=record.text,
        subject=record.subject,
        origin=record.origin,
        thread=record.thread,
        provenance=record.provenance,
        attachments=expiry_attachment(stated_expiry(record._attachments)),
    )


def _without_folders(origin: str | None) -> str | None:
    """Reduce a path to its file name, which gives the origin but no detail of this machine."""
    return _FOLDERS.sub("", origin or "") or None


def _form(portable: Portable) -> dict[str, object]:
    return {
        "kind": portable.kind,
        "created_at": portable.created_at,
        "entities": portable.entities,
        "stamps": portable.stamps,
        "mark": portable.mark and portable.mark.as_dict(),
    }


def _mark(fields: dict[str, str]) -> TrustMetadata:
    words = {
        "kind": Kind(fields["kind"]),
        "source": Source(fields["source"]),
        "trust": Trust(fields["trust"]),
    }
    return TrustMetadata(**fields).replace(**words)  # type: ignore[arg-type]
