"""Files that were written from records, and what `forget` does to them."""

from onrecord.model.value import Value

PACK_EXPORT = "pack_export"  # the kind that `forget` writes anew, and does not delete
STATE_TABLE = "state_table"  # the user's own file, which `forget` only names


class DerivedFile(Value):
    """An entry in the register. It describes this machine, so replicas do not share it."""

    kind: str
    path: str  # relative if it is inside the vault's folder, which may be moved
    overdue: bool = False  # it still holds a record that has been forgotten
    elsewhere: str | None = None  # the host that has it, if the vault is shared and that is another


class ErasedFile(Value):
    """A file that held a forgotten record."""

    kind: str
    path: str
    outcome: str  # "deleted", "refreshed", "kept", "missing" or "failed"; in a preview, the plan
    problem: str | None = None  # why it failed
