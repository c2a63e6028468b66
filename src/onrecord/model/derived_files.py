"""Files that were written from records, and what `forget` does to them."""

from onrecord.model.value import Value

PACK_EXPORT = "pack_export"  # the kind that `forget` writes anew, and does not delete
STATE_TABLE = "state_table"  # the user's own file, which `forget` only names


class DerivedFile(Value):
    """An entry in the register of files that were written from records.

    It describes this machine, so replicas do not share it.
    """

    kind: str
    path: str  # relative if it is inside the vault's folder, which may be moved
    overdue: bool = False  # it still holds a record that has been forgotten
    elsewhere: str | None = None  # in a shared vault, the other host that has the file


class ErasedFile(Value):
    """A file that held a forgotten record, and what `forget` did with it.

    Attributes:
        kind: What sort of file it is, such as `pack_export`.
        path: Where the file is or was.
        outcome: `deleted`, `refreshed`, `kept`, `missing` or `failed`. In a preview, it is what is
            planned.
        problem: Why it failed, if it did.
    """

    kind: str
    path: str
    outcome: str
    problem: str | None = None
