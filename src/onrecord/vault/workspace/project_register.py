"""Keeps a project's memory with its repository when the folder or the remote gets another name.

The register is a few flag files on this device, so a hook can read it without a database.

Invariants:
- A repository gets a pack that its present names do not give only if its git folder is the very one
  that had the pack, or the owner joins the two. Anything less certain is only a candidate.
- A project goes on writing to the pack that it had, so its subjects, rights and switches hold.
"""

import json
from collections.abc import Iterable
from contextlib import suppress

from onrecord.model.canonical import MALFORMED
from onrecord.model.digests import digest_of
from onrecord.model.errors import OnrecordError
from onrecord.model.value import Value
from onrecord.store.flags import FlagFiles
from onrecord.vault.workspace.git_fingerprints import fingerprints, first_action
from onrecord.vault.workspace.projects import (
    pack_for,
    project_name,
    remotes_of,
    repository_root,
    shared_git_folder,
)


class Checkout(Value):
    """A repository on this device, with its worktrees, as it was last seen."""

    git_folder: str
    fingerprints: tuple[str, ...]
    first_action: str
    folder_pack: str  # from the folder in which it was first seen
    origin_pack: str = ""  # from the last origin that it had
    has_origin: bool = False
    candidates: tuple[str, ...] = ()  # packs that may be its own, which only the owner can tell
    declined: tuple[str, ...] = ()  # those that the owner says are not

    @property
    def own_packs(self) -> tuple[str, ...]:
        """The packs that it has without any join, the one for new notes first."""
        return (self.origin_pack, self.folder_pack) if self.has_origin else (self.folder_pack,)

    @property
    def is_gone(self) -> bool:
        """Whether its git folder is no longer where it was."""
        return set(self.fingerprints).isdisjoint(fingerprints(self.git_folder))


class ProjectRegister:
    """The repositories that a vault has met on this device, and the packs that are one project."""

    def __init__(self, vault_folder: str) -> None:
        self._checkouts = FlagFiles(vault_folder, "checkouts")
        self._joined = FlagFiles(vault_folder, "joined-packs")

    def packs(self, folder: str | None) -> tuple[str, ...]:
        """Return the pack that a project's notes go to, then any other that may hold some.

        Outside a repository, the result is empty.
        """
        checkout = self.checkout(folder)
        return self.packs_of(checkout) if checkout else ()

    def packs_of(self, checkout: Checkout) -> tuple[str, ...]:
        """Return a checkout's packs, as `packs` does."""
        return _distinct(pack for own in checkout.own_packs for pack in self.joined_with(own))

    def joined_with(self, pack: str) -> tuple[str, ...]:
        """Return all the packs of this pack's project, the one for new notes first."""
        return _distinct([*(_read(self._joined, digest_of(pack)) or "").split(), pack])

    def checkout(self, folder: str | None) -> Checkout | None:
        """Return the checkout that a folder is in, if any, and record what has changed about it."""
        if not (root := folder and repository_root(folder)):
            return None
        git_folder, origin = shared_git_folder(root), remotes_of(root).get("origin")
        seen = Checkout(
            git_folder=git_folder,
            fingerprints=fingerprints(git_folder),
            first_action=first_action(git_folder),
            folder_pack=pack_for(git_folder),
            origin_pack=pack_for(origin) if origin else "",
            has_origin=bool(origin),
        )
        before = _decoded(_read(self._checkouts, digest_of(git_folder)))
        is_same = before and (not before.fingerprints or _in_common(before, seen))
        known = before if is_same else self._moved_here(seen)
        now = self._continued(known, seen) if known else self._newcomer(seen, before)
        if now != before:
            # A vault that cannot be written must still be readable.
            with suppress(OnrecordError):
                self._record(now, known, displaced=None if is_same else before)
        return now

    def checkouts(self) -> list[Checkout]:
        """Return every checkout that has been seen, including those that are gone."""
        return list(self._by_name().values())

    def join(self, packs: Iterable[str]) -> None:
        """Make these packs, and those joined with them, one project that writes to the first."""
        self._set_joined(_distinct(each for pack in packs for each in self.joined_with(pack)))

    def separate(self, checkout: Checkout, candidates: Iterable[str]) -> None:
        """Undo a checkout's joins, and record that neither those nor these packs are its own."""
        own = checkout.own_packs
        declined = _distinct([*checkout.declined, *candidates, *self.packs_of(checkout)])
        for pack in own:
            self._set_joined(tuple(p for p in self.joined_with(pack) if p not in own))
            self._joined.drop(digest_of(pack), durable=True)
        self._put(digest_of(checkout.git_folder), checkout.replace(declined=declined))

    def _moved_here(self, seen: Checkout) -> Checkout | None:
        """Return the checkout that has left its folder and is now this one, if there is one."""
        alike = [each for each in self.checkouts() if _in_common(each, seen) and each.is_gone]
        return max(alike, key=lambda each: _in_common(each, seen), default=None)

    def _continued(self, known: Checkout, seen: Checkout) -> Checkout:
        """Return a known checkout as it is now. Another origin is followed or made a candidate."""
        now = seen.replace(
            folder_pack=known.folder_pack,
            origin_pack=seen.origin_pack or known.origin_pack,
            candidates=known.candidates,
            declined=known.declined,
        )
        if not known.origin_pack or known.origin_pack in now.own_packs:
            return now
        if self._is_transfer(known, now):
            with suppress(OnrecordError):
                self.join([known.origin_pack, now.origin_pack])
        return now.replace(candidates=_distinct([known.origin_pack, *now.candidates]))

    def _is_transfer(self, known: Checkout, now: Checkout) -> bool:
        """Return whether the same git folder has an origin of the same name under another owner.

        Under another name, it may be a new project that began as a clone of a template. And an
        origin that another checkout has had is a project already.
        """
        same_name = project_name(known.origin_pack) == project_name(now.origin_pack)
        if not (now.has_origin and same_name and known.fingerprints):
            return False
        taken = (each.origin_pack for each in self.checkouts() if not _in_common(each, now))
        return known.origin_pack not in known.declined and now.origin_pack not in taken

    def _newcomer(self, seen: Checkout, predecessor: Checkout | None) -> Checkout:
        """Return a new checkout, with a pack of its own if another has had its folder."""
        if predecessor and seen.has_origin and predecessor.origin_pack == seen.origin_pack:
            return self._continued(predecessor, seen)  # cloned again
        others = self.checkouts()
        likely = [e for e in others if e.first_action == seen.first_action != "" and e.is_gone]
        likely += [predecessor] if predecessor else []
        seen = seen.replace(candidates=_distinct(each.own_packs[0] for each in likely))
        if any(each.folder_pack == seen.folder_pack for each in others):
            return seen.replace(folder_pack=pack_for(seen.git_folder, "", *seen.fingerprints))
        return seen

    def _record(self, now: Checkout, known: Checkout | None, displaced: Checkout | None) -> None:
        """Store a checkout under its folder. One that it displaces may yet turn up elsewhere."""
        name = digest_of(now.git_folder)
        if displaced:
            self._put(digest_of(displaced.git_folder, *displaced.fingerprints), displaced)
        self._put(name, now)
        if known and (displaced or known.git_folder != now.git_folder):
            for other, checkout in self._by_name().items():
                if checkout == known and other != name:
                    self._checkouts.drop(other)

    def _by_name(self) -> dict[str, Checkout]:
        names: list[str] = []
        with suppress(OnrecordError):
            names = sorted(self._checkouts.names())
        return {name: c for name in names if (c := _decoded(_read(self._checkouts, name)))}

    def _put(self, name: str, checkout: Checkout) -> None:
        self._checkouts.put(name, json.dumps(checkout.as_dict()), durable=True)

    def _set_joined(self, packs: tuple[str, ...]) -> None:
        for pack in packs:
            self._joined.put(digest_of(pack), " ".join(packs), durable=True)


def _read(flags: FlagFiles, name: str) -> str | None:
    """Return a flag file's text, or None if it cannot be read, as for a project that is new."""
    try:
        return flags.get(name)
    except OnrecordError:
        return None


def _decoded(text: str | None) -> Checkout | None:
    try:
        fields = json.loads(text or "")
        lists = {name: tuple(fields[name]) for name in ("fingerprints", "candidates", "declined")}
        return Checkout(**{name: fields[name] for name in Checkout._fields}).replace(**lists)
    except MALFORMED:
        return None


def _in_common(one: Checkout, other: Checkout) -> int:
    return len(set(one.fingerprints) & set(other.fingerprints))


def _distinct(packs: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(packs))
