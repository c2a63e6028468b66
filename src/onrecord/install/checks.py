"""The result types of `doctor`."""

from typing import Self

from onrecord.model.value import Value


class DoctorCheck(Value):
    """The result of checking one part (`link`) of the chain from a host to the vault."""

    host: str | None = None  # None for the vault
    link: str
    status: str  # "ok", "note" or "failed"
    detail: str
    fix: str | None = None

    @classmethod
    def passed(cls, link: str, detail: str) -> Self:
        """Return a check that succeeded."""
        return cls(link=link, status="ok", detail=detail)

    @classmethod
    def noted(cls, link: str, detail: str, fix: str) -> Self:
        """Return a check that found something worth knowing, which the user may intend."""
        return cls(link=link, status="note", detail=detail, fix=fix)

    @classmethod
    def failed(cls, link: str, detail: str, fix: str) -> Self:
        """Return a check that failed, with how to fix it."""
        return cls(link=link, status="failed", detail=detail, fix=fix)

    @classmethod
    def of_error(cls, link: str, error: Exception) -> Self:
        """Return a failed check for an error, taking its last sentence as the fix.

        onrecord's error messages end with what to do.
        """
        detail, _, fix = str(error).rpartition(". ")
        return cls.failed(link, f"{detail}." if detail else fix, fix)


class Diagnosis(Value):
    """All the checks of one `doctor` run, and whether none of them failed."""

    ok: bool
    checks: tuple[DoctorCheck, ...]
