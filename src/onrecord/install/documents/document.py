"""The base class for a file that is edited in memory, with a list of its edits."""

from onrecord.install.documents.encoded_file import File, Rewrite, read
from onrecord.model.errors import InputError
from onrecord.model.value import Value


class SettingEdit(Value):
    """One edit to a setting, as it is shown to the user.

    It holds only values that onrecord writes, since the user's own may be tokens.
    """

    action: str  # "add", "change" or "remove"
    setting: str
    value: object = None


class EditedDocument:
    """A file's text as edited in memory, and the edits made so far."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.text = file.text
        self.edits: list[SettingEdit] = []

    def rewrite(self) -> Rewrite:
        """Return the `Rewrite` that saves this document.

        A file that is left blank is deleted, unless it is a symbolic link or was blank before
        setup.
        """
        spent = _is_blank(self.text) and not self.file.path.is_symlink() and not self._began_blank()
        return Rewrite(file=self.file, data=None if spent else self.file.encode(self.text))

    def mistake(self, line: int | None, detail: str) -> InputError:
        """Return the error for invalid content in this file, at `line` if known."""
        place = f"Line {line} of {self.file.path}" if line else self.file.path
        return InputError("invalid_settings", f"{place}: {detail}. Correct it and try again.")

    def _began_blank(self) -> bool:
        """Return whether the backup shows that the file was blank before setup."""
        try:
            backup = read(self.file.backup)
            return backup.data is not None and _is_blank(backup.text)
        except InputError:
            return False


def _is_blank(text: str) -> bool:
    return text.strip() in ("", "{}")
