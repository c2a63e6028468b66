"""Keeps one marked block in a Markdown file that is otherwise the user's."""

import re
from pathlib import Path

from onrecord.install.documents.document import EditedDocument, SettingEdit
from onrecord.install.documents.encoded_file import read
from onrecord.model.hooks import BLOCK_BEGIN as BEGIN
from onrecord.model.hooks import BLOCK_END as END

_SETTING = "marked block"
_MARKER = re.compile(rf"^(?:{BEGIN}|{END})(?=[ \t]*$)", re.MULTILINE)


def may_have_block(path: Path) -> bool:
    """Return whether a file's bytes contain either marker of the block.

    This works on a file that cannot be decoded, which needs no error if it has no block.
    """
    file = read(path)
    return any(marker.encode(file.encoding) in (file.data or b"") for marker in (BEGIN, END))


class Instructions(EditedDocument):
    """A host's Markdown instructions, in which onrecord edits only its marked block."""

    @property
    def block(self) -> str | None:
        """The text between the markers, or None if there is no block."""
        span = self._span()
        return span and self.text[span[0] + len(BEGIN) : span[1] - len(END)].strip()

    def set_block(self, block: str) -> None:
        """Replace the block's text, or append a block if there is none."""
        if block == self.block:
            return
        marked = f"{BEGIN}\n{block}\n{END}"
        span = self._span()
        self.edits.append(
            SettingEdit(action="change" if span else "add", setting=_SETTING, value=block)
        )
        if span:
            self.text = self.text[: span[0]] + marked + self.text[span[1] :]
        elif self.text.endswith("\n"):
            self.text += f"\n{marked}\n"
        else:
            self.text += f"\n\n{marked}" if self.text else f"{marked}\n"

    def remove_block(self) -> None:
        """Remove the block, if any, and the blank line that was added before it."""
        if span := self._span():
            self.edits.append(SettingEdit(action="remove", setting=_SETTING))
            before, after = self.text[: span[0]], self.text[span[1] :]
            if before.endswith("\n\n"):
                self.text = before[:-2] + after
            else:
                self.text = before + after.removeprefix("\n")

    def _span(self) -> tuple[int, int] | None:
        """Return the start and end offsets of the block and its markers, or None.

        Raises:
            InputError: If the markers are not one pair, so that it is unclear where the user's own
                text resumes.
        """
        markers = list(_MARKER.finditer(self.text))
        if not markers:
            return None
        if [marker[0] for marker in markers] != [BEGIN, END]:
            line = self.text.count("\n", 0, markers[-1].start()) + 1
            raise self.mistake(line, f"there must be one {BEGIN} and then one {END}")
        return markers[0].start(), markers[1].end()
