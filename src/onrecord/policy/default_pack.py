"""Chooses the pack for a note whose writer names none."""

from onrecord.model.notes import Note
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.vocabulary import Kind
from onrecord.policy.phrases import first_match


def default_pack(note: Note, project: str | None) -> str:
    """Return the project's pack, or the default pack if the note is personal.

    A note about the user should follow them into every project. Without a project, every note goes
    to the default pack.
    """
    if project is None:
        return DEFAULT_PACK
    text = note.content.text
    personal = note.kind is Kind.PREFERENCE or is_about_the_person(text)
    local = note.kind is Kind.EPISODE or is_about_the_project(text)
    return DEFAULT_PACK if personal and not (local or note.about_project) else project


def is_about_the_person(text: str) -> bool:
    """Return whether the wording suggests that a text is about the user."""
    return first_match("filing", "about_the_person", text) is not None


def is_about_the_project(text: str) -> bool:
    """Return whether the wording suggests that a text is about the current project."""
    return first_match("filing", "about_the_project", text) is not None
