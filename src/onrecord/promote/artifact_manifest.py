"""The metadata file of an artifact. It can be read without the promote extra."""

import json
import secrets
from collections.abc import Mapping
from typing import Self

from onrecord.model.errors import StoreError
from onrecord.model.results import to_json
from onrecord.model.value import Value
from onrecord.promote.curriculum import Study
from onrecord.promote.promotion_results import Check

_FILE = "promotion.json"
_FORMAT = "onrecord-promotion/1"


class ArtifactManifest(Value):
    """How an artifact was trained: its model, steps, check, and each fact's questions."""

    model: str
    fingerprint: str  # of the model's weights
    steps: int
    check: Check
    studies: Mapping[str, Study]  # by fact

    def files(self) -> dict[str, bytes]:
        """Serialise the manifest with a random salt, as a mapping of file name to bytes."""
        # Training is repeatable, so without a salt the ledger's digest would confirm a guess.
        fields = {"format": _FORMAT, "salt": secrets.token_hex(16), **to_json(self)}
        return {_FILE: json.dumps(fields, indent=2).encode()}

    @classmethod
    def among(cls, files: Mapping[str, bytes]) -> Self:
        """Parse the manifest from an artifact's files.

        Raises:
            StoreError: The manifest is in an unknown format.
        """
        fields = json.loads(files[_FILE])
        if fields["format"] != _FORMAT:
            raise StoreError("newer_format", "A newer onrecord promoted this pack. Upgrade.")
        return cls(
            model=fields["model"],
            fingerprint=fields["fingerprint"],
            steps=fields["steps"],
            check=Check(**fields["check"]),
            studies={
                fact: Study(questions=tuple(study["questions"]), topics=tuple(study["topics"]))
                for fact, study in fields["studies"].items()
            },
        )
