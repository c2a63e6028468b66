"""What doctor reports."""

from typing import Self

from onrecord.model.value import Value


class DoctorCheck(Value):
    host: str | None = None  # None for the vault
    link: str
    status: str  # "ok", "note" or "failed"
    detail: str
    fix: str | None = None

    @classmethod
    def passed(cls, link: str, detail: str) -> Self:
        return cls(link=link, status="ok", detail=detail)

    @classmethod
    def noted(cls, link: str, detail: str, fix: str) -> Self:
        """Worth knowing, but it may be what the user wants."""
        return cls(link=link, status="note", detail=detail, fix=fix)

    @classmethod
    def failed(cls, link: str, detail: str, fix: str) -> Self:
        return cls(link=link, status="failed", detail=detail, fix=fix)

    @classmethod
    def of_error(cls, link: str, error: Exception) -> Self:
        """An error's message ends with what to do."""
        detail, _, fix = str(error).rpartition(". ")
        return cls.failed(link, f"{detail}." if detail else fix, fix)


class Diagnosis(Value):
    ok: bool
    checks: tuple[DoctorCheck, ...]
