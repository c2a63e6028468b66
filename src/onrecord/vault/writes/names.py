"""Checks the names of principals, agents and packs before they are stored."""

from onrecord.model.errors import InputError
from onrecord.policy.credentials.redaction import redact


def refuse_credential(name: str, field: str) -> str:
    """Return a name, or raise `InputError` if it looks like a credential.

    A name is part of the permanent envelope, so it cannot be redacted or erased later.
    """
    if redact(name).kinds:
        raise InputError(
            "secret_in_name", f"The {field} looks like a credential. Use another name."
        )
    return name
