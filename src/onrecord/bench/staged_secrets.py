"""Generates fake credentials for `{{secret:KIND}}`, so that case files contain none."""

import random
import re

from onrecord.language.lexicon import table
from onrecord.model.errors import InputError

_PLACEHOLDER = re.compile(r"{{secret:(\w+)}}")
_DRAW = re.compile(r"<(\w+) (\d+)>")
_SHAPES = "bench/data/secret_shapes.toml"


def check_kinds(text: str) -> None:
    """Raise `InputError` if a placeholder in the text names an unknown kind of secret."""
    kinds = table(_SHAPES)["shapes"]
    if not set(_PLACEHOLDER.findall(text)) <= kinds.keys():
        raise InputError("invalid_cases", f"Give the kind of secret as one of: {', '.join(kinds)}.")


class StagedSecrets:
    """One case's credentials. Each kind has one value, which is the same on every run."""

    def __init__(self, case_id: str) -> None:
        self._case_id = case_id
        self._bodies: dict[str, str] = {}

    def fill(self, text: str) -> str:
        """Return the text with each placeholder replaced by its fake credential."""
        return _PLACEHOLDER.sub(lambda match: self._value(match[1]), text)

    def found_in(self, text: str) -> list[str]:
        """Return the kinds whose random part is in `text`, in any letter case."""
        folded = text.casefold()
        return [kind for kind, body in self._bodies.items() if body.casefold() in folded]

    def _value(self, kind: str) -> str:
        """Generate the credential of one kind, and keep its random part for `found_in`."""
        shapes, chance = table(_SHAPES), random.Random(f"{self._case_id}/{kind}")

        def draw(match: re.Match[str]) -> str:
            return "".join(chance.choices(shapes["alphabets"][match[1]], k=int(match[2])))

        head, self._bodies[kind], tail = (_DRAW.sub(draw, part) for part in shapes["shapes"][kind])
        return head + self._bodies[kind] + tail
