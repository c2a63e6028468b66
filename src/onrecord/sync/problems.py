"""Lists the problems that can keep a file, record or device from syncing, with remedies."""

from enum import StrEnum

from onrecord.model.value import Value


class SyncState(StrEnum):
    """The effect that a problem has on sync, from the most severe to the least."""

    FAILED = "failed"  # the last run did not reach its end
    STOPPED = "stopped"  # nothing more is taken from that device until the operator acts
    BLOCKED = "blocked"  # the file is valid, and every run tries it again
    WITHHELD = "withheld"  # the outbound check keeps a record's text from leaving its device
    REFUSED = "refused"  # the file is ignored until it changes
    NOTICE = "notice"


_REQUEUE = "then run `onrecord sync requeue`"
_ENROL = "`onrecord key trust FILE --own-device`"
_REWORD = "Revise or forget the record"
_PROBLEMS = {
    "fork": (
        SyncState.STOPPED,
        "This device signed two histories. If you copied its vault or put it back from a snapshot, "
        f"run `onrecord sync recover` on it, and {_REQUEUE} on any that stays stopped. If not, its "
        "key is stolen: revoke it on your other devices.",
    ),
    "put_back": (
        SyncState.STOPPED,
        "This vault was put back from an older copy, and has been written on since. "
        "`onrecord sync recover` joins the two histories, and loses nothing.",
    ),
    "behind": (
        SyncState.STOPPED,
        "This vault was put back from an older copy, and some of what it had sent is not in the "
        "folder. Run `onrecord sync run` on your other devices with this release, and then here. "
        f"If none has it, delete this device's subfolder, {_REQUEUE}.",
    ),
    "not_running": (
        SyncState.FAILED,
        "Automatic sync is overdue. `onrecord sync run` syncs now, or says why it cannot.",
    ),
    "switched_off": (
        SyncState.FAILED,
        "The file that turns automatic sync on is gone. Run `onrecord sync add FOLDER --auto`.",
    ),
    "missing_dependency": (
        SyncState.BLOCKED,
        "It rests on events that have not arrived. Run `onrecord sync run` on your other devices.",
    ),
    "revoked_dependency": (
        SyncState.BLOCKED,
        "It holds or rests on events of a device that you revoked here. Revoke that key on the "
        "sender too, and run `onrecord sync run` there.",
    ),
    "unproven": (
        SyncState.BLOCKED,
        "It relays another device's events without that device's signature. "
        "Run `onrecord sync run` on that device.",
    ),
    "over_budget": (
        SyncState.BLOCKED,
        "It is larger than this folder's budget. `onrecord sync requeue --budget MB` raises that.",
    ),
    "unfinished": (
        SyncState.NOTICE,
        "There is more than one run reads. Run `onrecord sync run` again.",
    ),
    "too_many_files": (
        SyncState.BLOCKED,
        "It holds more files than a run lists. Keep other files out of it.",
    ),
    "credential": (
        SyncState.WITHHELD,
        f"It holds a credential, so its text stays here. {_REWORD}.",
    ),
    "local_path": (
        SyncState.WITHHELD,
        f"It holds a local path, so its text stays here. {_REWORD}, or turn encryption on.",
    ),
    "failed_check": (SyncState.WITHHELD, "It was changed outside onrecord. Run `onrecord verify`."),
    "awaited": (SyncState.NOTICE, "Another device withholds its text. See `sync status` there."),
    "outlived": (
        SyncState.NOTICE,
        "Another device wrote it as a revision of a record that you had forgotten here. "
        "Forget it too, or run `onrecord sync requeue` to keep it.",
    ),
    "damaged": (
        SyncState.REFUSED,
        "It is half-copied, altered or no sync file. Its sender's next run mends what it wrote.",
    ),
    "unreadable": (SyncState.REFUSED, "It cannot be opened. Check its permissions."),
    "bad_signature": (SyncState.REFUSED, "Its signature is wrong. Its sender's next run mends it."),
    "unknown_format": (SyncState.REFUSED, "A newer onrecord wrote it. Update this one."),
    "not_for_this_device": (
        SyncState.REFUSED,
        f"It is not encrypted to this device. If the sender is yours, run {_ENROL} and "
        "`onrecord sync run` there.",
    ),
    "unknown_sender": (
        SyncState.REFUSED,
        f"Its sender is not trusted as your device. If it is yours, run {_ENROL} here.",
    ),
    "revoked_sender": (SyncState.REFUSED, "You have revoked its sender. You may delete it."),
    "other_principal": (
        SyncState.REFUSED,
        "It is for another --principal. Use one name on all devices.",
    ),
    "contradicts": (SyncState.REFUSED, "It relays a history that this vault knows otherwise."),
    "older_head": (
        SyncState.NOTICE,
        "The folder shows an older state of this device than it did. Nothing was taken back.",
    ),
    "expired_head": (
        SyncState.NOTICE,
        "This device has stopped syncing, or its files do not arrive.",
    ),
    "revoked_elsewhere": (
        SyncState.NOTICE,
        "Another of your devices has revoked this key. `onrecord key revoke` does so here.",
    ),
    "key_lost": (
        SyncState.NOTICE,
        "You trusted this key after the copy that was put back. Run `onrecord key trust` again.",
    ),
    "import_running": (
        SyncState.NOTICE,
        "Nothing is published during an import. Run again after it.",
    ),
}


class SyncProblem(Value):
    """A problem to show to the owner, with what it concerns and what to do."""

    state: SyncState
    code: str
    about: str  # a file in the folder, or the id of a key or a record
    message: str

    @property
    def needs_operator(self) -> bool:
        """Whether someone must act. A file in transit, or a stranger's file, needs no action."""
        serious = self.state in (
            SyncState.FAILED,
            SyncState.STOPPED,
            SyncState.BLOCKED,
            SyncState.WITHHELD,
        )
        return serious and self.code != "missing_dependency"

    @property
    def stops_sync(self) -> bool:
        """Whether changes are kept from getting through, and not just one record's text."""
        return self.needs_operator and self.state is not SyncState.WITHHELD


class UnusableError(Exception):
    """A file cannot be used. It is reported as a problem, and the run goes on."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


def problem(code: str, about: str) -> SyncProblem:
    """Return the problem for a code, with its state and message."""
    state, message = _PROBLEMS[code]
    return SyncProblem(state=state, code=code, about=about, message=message)
