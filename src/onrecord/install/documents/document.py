"""A file that is being edited in memory, and the list of what was done to it."""

from onrecord.install.documents.encoded_file import File, Rewrite, read
from onrecord.model.errors import InputError
from onrecord.model.value import Value


class SettingEdit(Value):
    """It holds only our own values: the user's may be tokens."""

    action: str  # "add", "change" or "remove"
    setting: str
    value: object = None


class EditedDocument:
    def __init__(self, file: File) -> None:
        self.file = file
        self.text = file.text
        self.edits: list[SettingEdit] = []

    def rewrite(self) -> Rewrite:
        """A file that setup made goes once nothing is left in it."""
        spent = _is_blank(self.text) and not self.file.path.is_symlink() and not self._began_blank()
        return Rewrite(file=self.file, data=None if spent else self.file.encode(self.text))

    def mistake(self, line: int | None, detail: str) -> InputError:
        place = f"Line {line} of {self.file.path}" if line else self.file.path
        return InputError("invalid_settings", f"{place}: {detail}. Correct it and try again.")

    def _began_blank(self) -> bool:
        try:
            backup = read(self.file.backup)
            return backup.data is not None and _is_blank(backup.text)
        except InputError:
            return False


def _is_blank(text: str) -> bool:
    return text.strip() in ("", "{}")
