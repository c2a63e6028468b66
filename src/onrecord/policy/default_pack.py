"""Which pack a note goes to when its writer names none."""

from onrecord.model.notes import Note
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.vocabulary import Kind
from onrecord.policy.phrases import phrase


def default_pack(note: Note, project: str | None) -> str:
    """The project's, unless it is about the person, whom it should follow everywhere."""
    if project is None:
        return DEFAULT_PACK
    text = note.content.text
    personal = note.kind is Kind.PREFERENCE or is_about_the_person(text)
    local = note.kind is Kind.EPISODE or is_about_the_project(text)
    return DEFAULT_PACK if personal and not (local or note.about_project) else project


def is_about_the_person(text: str) -> bool:
    return phrase("filing", "about_the_person").search(text) is not None


def is_about_the_project(text: str) -> bool:
    return phrase("filing", "about_the_project").search(text) is not None
