"""The folder of an export: its pages, and the list of the records that went into them."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from onrecord.files import text_files
from onrecord.files.atomic import UNFINISHED, replace_file
from onrecord.files.folders import make_folder, sync_folder
from onrecord.model.canonical import MALFORMED
from onrecord.model.edits import PageLine
from onrecord.model.errors import InputError
from onrecord.model.value import Value
from onrecord.vault.markdown.page_parser import read_page
from onrecord.vault.markdown.page_writer import INDEX, PACKS, SKILL

LISTING = ".onrecord.json"

_FORMAT = "onrecord-packs/1"
_NOTES = (".md", ".markdown", ".txt", ".rtf")
_LARGEST_PAGE = 64 << 20


class ExportListing(Value):
    """A list of the exported records, which tells a deleted line from a newer record."""

    records: tuple[str, ...]
    agent: str | None = None  # the agent whose read rights limit the export

    def encode(self) -> str:
        """Return the JSON text of the listing file."""
        fields = {"format": _FORMAT, "agent": self.agent, "records": sorted(self.records)}
        return json.dumps(fields, indent=1) + "\n"


class ExportFolder:
    """The files of one export. It follows no symbolic link inside the folder.

    File system errors in reading and writing pages are raised as `InputError`.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.realpath(path))
        if self.path.exists() and not self.path.is_dir():
            raise InputError("not_a_folder", f"{self.path} is a file. Give a folder.")

    def listing(self) -> ExportListing | None:
        """Return the export's listing, or None if it has none.

        Raises:
            InputError: If the listing is damaged or in an unknown format.
        """
        if not (self.path / LISTING).exists():
            return None
        with suppress(*MALFORMED):
            fields = json.loads(self.read(LISTING))
            if fields["format"] == _FORMAT and isinstance(fields["agent"], str | None):
                return ExportListing(
                    records=tuple(map(str, fields["records"])), agent=fields["agent"]
                )
        raise InputError(
            "invalid_file",
            f"{self.path / LISTING} is damaged, or from a later version. Restore or delete it.",
        )

    def foreign_name(self) -> str | None:
        """Return a name that an export would overwrite, if the folder is not an export yet."""
        taken = (name for name in (INDEX, SKILL, PACKS) if os.path.lexists(self.path / name))
        return None if (self.path / LISTING).exists() else next(taken, None)

    def page_names(self) -> list[str]:
        """Return the sorted relative paths of the pack and topic pages."""
        with self._errors():
            packs = self._inside(PACKS)
            found = [*packs.glob("*/*.md"), *packs.glob("*/topics/*.md")] if packs.is_dir() else []
        names = (path.relative_to(self.path).as_posix() for path in found)
        # Editors and macOS leave hidden companions beside a file.
        return sorted(name for name in names if "/." not in name)

    def stray_names(self) -> list[str]:
        """Return the relative paths of notes that lie among the packs but are not pages."""
        with self._errors():
            found = [p for p in self._inside(PACKS).rglob("*") if p.suffix.lower() in _NOTES]
        names = {path.relative_to(self.path).as_posix() for path in found}
        return sorted(name for name in names.difference(self.page_names()) if "/." not in name)

    def lines(self) -> list[PageLine]:
        """Return the parsed entries of all pages."""
        return [line for name in self.page_names() for line in read_page(name, self.read(name))]

    def read(self, name: str) -> str:
        """Return the text of the file at this relative path."""
        with self._errors():
            path = self._inside(name)
            if not path.is_file() or path.stat().st_size > _LARGEST_PAGE:
                raise InputError("invalid_file", f"{path} is not a file of at most 64 MB. Move it.")
            return text_files.decode(path.read_bytes(), str(path))

    def write(self, pages: Mapping[str, str]) -> None:
        """Write each page atomically at its relative path, unless it is unchanged."""
        with self._errors():
            for name, text in pages.items():
                path = self._inside(name)
                make_folder(str(path.parent))
                if not path.is_file() or path.read_bytes() != text.encode():
                    replace_file(str(path), text)

    def remove_pages_but(self, kept: Mapping[str, str]) -> None:
        """Delete every page that is not in `kept`, and any folders that this leaves empty."""
        # Compare inodes: where case is ignored, `Money/pack.md` may be the page just written.
        with self._errors():
            written = {(self.path / name).stat().st_ino for name in kept}
            for path in map(self._inside, self.page_names()):
                if path.stat().st_ino not in written:
                    _remove(path)
                    for folder in path.parents[: len(path.relative_to(self.path).parts) - 1]:
                        with suppress(OSError):
                            folder.rmdir()

    def remove_unfinished(self) -> None:
        """Delete the temporary files that a crash left, since they hold the text of pages."""
        with self._errors():
            left = [
                self._inside(INDEX + UNFINISHED),
                *self._inside(PACKS).rglob(f"*.md{UNFINISHED}"),
            ]
            for path in filter(Path.is_file, left):
                _remove(path)

    def _inside(self, name: str) -> Path:
        """Return the absolute path for a name, and raise if it goes through a symbolic link.

        Someone who can edit the export must not be able to redirect a read, write or deletion.
        """
        path = self.path / name
        if Path(os.path.realpath(path)) != path:
            raise InputError(
                "symbolic_link", f"{path} is a symbolic link. Put the real file there."
            )
        return path

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Turn an `OSError` in the block into an `InputError`."""
        try:
            yield
        except OSError as error:
            where = error.filename or self.path
            raise InputError(
                "invalid_path",
                f"Cannot use {where}: {error.strerror}. Check the path and the disk.",
            ) from None


def _remove(path: Path) -> None:
    path.unlink()
    sync_folder(str(path.parent))
