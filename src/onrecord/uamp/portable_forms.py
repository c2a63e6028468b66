"""A stored record as a `Portable`, and a `Portable` as content to store.

What the other format has beyond our content is kept as an attachment, so the record's digest
covers it and `forget` erases it. Relations are kept by our own ids, which are salted: a name from
outside would let anyone confirm a guess at a record that has since been forgotten.
"""

import json
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import starmap

from onrecord.model.canonical import canonical, timestamp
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
# The years that every platform can show in local time.
_EARLIEST, _LATEST = datetime(1000, 1, 1, tzinfo=UTC), datetime(9998, 1, 1, tzinfo=UTC)


def time_of(moment: datetime) -> str:
    return timestamp(moment).replace("+00:00", "Z")


def as_note(portable: Portable, pack: str) -> Note:
    """The entities ride in the provenance, so that the gate screens them as it does any label."""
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
    """`portable` with what the gate left of its note's content."""
    labels = content.provenance.items()
    references = {key: value for key, value in labels if not key.startswith(_ENTITY)}
    entities = tuple(
        _CLAIM + value if key.endswith(_CLAIM) else value
        for key, value in labels
        if key.startswith(_ENTITY)
    )
    return portable.replace(content=content.replace(provenance=references), entities=entities)


def as_content(portable: Portable) -> Content:
    form = _form(portable) | {"relations": portable.relations}
    return portable.content.replace(attachments={_ATTACHMENT: canonical(form)})


def likeness(portable: Portable) -> str:
    """The same for a record however its relations were cut, and for ours whoever exported it."""
    content = portable.content
    if portable.mark:
        return canonical([portable.mark.id, content.text])
    return canonical([content.text, content.provenance, _form(portable)])


def stored_form(record: Record) -> Portable | None:
    """None for a record that was made here. A merge is, though it inherits attachments."""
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
    """`author` gives this vault's key id. Nothing that the owner later decides changes a mark."""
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
    """`claim:` is the format's prefix for a claim's key, and would be misread as an order."""
    if entity.startswith(_CLAIM) and entity != _CLAIM:
        return f"{_ENTITY}{number} {_CLAIM}", entity.removeprefix(_CLAIM)
    return f"{_ENTITY}{number}", entity


def _replaced(reader: Reader, record: Record) -> Sequence[str]:
    standings = reader.standings(record.replaces) if record.replaces else {}
    return [i for i in record.replaces if i in standings and record.id in standings[i].replaced_by]


def _labelled(record: Record) -> Content:
    return Content(
        text=record.text,
        subject=record.subject,
        origin=record.origin,
        thread=record.thread,
        provenance=record.provenance,
    )


def _without_folders(origin: str | None) -> str | None:
    """A file's name says where a record came from. Its path would tell of this machine."""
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
