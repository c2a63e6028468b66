"""What `Memory` attaches to a record: its ids, its speaker and the caller's metadata."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Self

from onrecord.model.canonical import MALFORMED
from onrecord.model.expiry import expiry_attachment
from onrecord.model.records import SCOPE
from onrecord.model.value import Value

_OPTIONAL = ("agent_id", "run_id", "actor_id", "role", "expiration_date")


class Tags(Value):
    """A memory's fields beside its text. They are erased with it, and no gate reads them."""

    agent_id: str | None = None
    run_id: str | None = None
    actor_id: str | None = None
    role: str | None = None  # None for a fact that a model extracted
    expiration_date: str | None = None
    metadata: Mapping[str, Any] | None = None
    created_at: str | None = None  # if that is not the record's own time
    first: str | None = None  # for a later version, the id of the first

    @classmethod
    def of(cls, attachments: Mapping[str, str]) -> Self:
        """Return a record's tags, which are empty if something else wrote it."""
        try:
            return cls(**json.loads(attachments.get(SCOPE, "{}")))
        except MALFORMED:
            return cls()

    def as_attachments(self) -> dict[str, str]:
        """Return the attachments of a record with these tags."""
        fields = {name: value for name, value in self.as_dict().items() if value}
        last = self.expiration_date and f"{self.expiration_date}T23:59:59Z"
        return {SCOPE: json.dumps(fields, sort_keys=True)} | expiry_attachment(last)

    def shown(self) -> dict[str, str]:
        """Return the fields that a result has only if they are set."""
        return {name: value for name in _OPTIONAL if (value := getattr(self, name))}

    def searchable(self, user_id: str | None, at: str) -> dict[str, Any]:
        """Return the fields that a filter sees, for a record with this time."""
        times = {"created_at": self.created_at or at, "updated_at": at}
        own = {"user_id": user_id, "role": self.role} | self.shown()
        return {"metadata": self.metadata, **times, **(self.metadata or {}), **own}

    @property
    def has_expired(self) -> bool:
        """Whether the expiration date has passed, in UTC."""
        today = datetime.now(UTC).date().isoformat()
        return self.expiration_date is not None and self.expiration_date < today
