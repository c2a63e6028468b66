"""The names of packs, and which of them a handle sees when none is named."""

from onrecord.model.errors import InputError

DEFAULT_PACK = "personal"
PROJECT_PREFIX = "project:"
CURRENT_PROJECT = "project"


def named_pack(pack: str | None, projects: tuple[str, ...] | None) -> str | None:
    """Return the pack's name, with `project` resolved to the current project's pack.

    Raises:
        InputError: The name is `project`, and the handle is not in one.
    """
    if pack != CURRENT_PROJECT:
        return pack
    if not projects:
        raise InputError("no_project", "This is not a git repository. Name another pack.")
    return projects[0]


def in_scope(pack: str, projects: tuple[str, ...] | None) -> bool:
    """Return whether a pack is personal or belongs to one of `projects` (None for all)."""
    return projects is None or pack in projects or not pack.startswith(PROJECT_PREFIX)
