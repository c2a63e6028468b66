"""Mends this device's chain when the shared folders hold events of it that the ledger lacks.

A vault that was put back from a snapshot looks, from the folder, just like one whose key a thief
is using. So such events are taken in unasked only if the vault itself shows that it was put back,
and they date from before that.
"""

import re
from collections.abc import Sequence
from datetime import datetime

from onrecord.ledger.checkpoints import Checkpoint
from onrecord.model.display import counted, minute
from onrecord.model.errors import InputError
from onrecord.sync import decisions
from onrecord.sync.exchange_journal import Journal, Published
from onrecord.sync.exchange_link import ExchangeLink
from onrecord.sync.own_branches import Found, OwnBranches
from onrecord.sync.receiver import note_contested
from onrecord.vault.context import Context
from onrecord.vault.integrity import own_chain
from onrecord.vault.integrity.own_chain import Rejoined

_BATCH_NAME = re.compile(r"([0-9]{6})\.batch")
# Of a folder's batch names, only so many beyond those that are there count as this device's.
_MOST_GAPS = 1_000

Listing = tuple[ExchangeLink, Sequence[str]]


class Recovery:
    """One attempt to mend a fork of this device's own chain.

    Args:
        journals: All of the principal's. A fork that shows in one exchange stops them all.
        asked: The owner ran `sync recover`, so two branches may be joined.
        agreed: The owner also vouches for the other branch.

    Attributes:
        obstacle: The problem code for why the chain is not mended, if there is more to say than
            that it has forked.
        taken: How many events came back.
        unknown_keys: The ids of the keys that have to be enrolled again.
    """

    def __init__(
        self,
        context: Context,
        principal: str,
        journals: Sequence[Journal],
        *,
        asked: bool = False,
        agreed: bool = False,
    ) -> None:
        self._context, self._principal, self._journals = context, principal, journals
        self._asked, self._agreed = asked, agreed
        self._own = context.key.replica
        self.obstacle: str | None = None
        self.taken = 0
        self.unknown_keys: tuple[str, ...] = ()

    def is_needed(self) -> bool:
        """Return whether the chain has forked in any exchange, and note that in all of them."""
        forks = (journal["forks"].get(self._own) for journal in self._journals)
        if heads := next(filter(None, forks), None):
            for journal in self._journals:
                journal["forks"].setdefault(self._own, list(heads))
        return bool(heads)

    def is_allowed(self) -> bool:
        """Return whether the owner has asked, or anything shows that the vault was put back."""
        return self._asked or bool(self._put_back() or self._lost_length())

    def run(self, listings: Sequence[Listing]) -> bool:
        """Try to mend the chain from these exchanges' files, and return whether that worked.

        Raises:
            InputError: The owner has asked, and has yet to agree (`needs_consent`), or other
                devices hold both branches (`fork`).
        """
        evidence = [text for each in self._journals for text in each["forks"][self._own][:1]]
        branches = OwnBranches(listings, evidence)
        if end := max(branches.strange, key=lambda each: each.position, default=None):
            for journal in self._journals:
                journal["forks"][self._own][:1] = [branches.strange[end]]
            if not (result := self._join(branches, end)):
                return False
            branches.delete_own(result.abandoned)
            self.taken, self.unknown_keys = result.taken, result.unknown_keys
            for journal in self._journals:
                note_contested(self._context, self._principal, journal, result.replaced)
        names = {link.journal["place"]: _own_batches(link, found) for link, found in listings}
        for journal in self._journals:
            self._start_afresh(journal, names.get(journal["place"], ()))
        return True

    def _join(self, branches: OwnBranches, end: Checkpoint) -> Rejoined | None:
        """Catch up with the branch that ends here, or join it to the ledger's, if allowed."""
        if not (found := branches.branch_to(end)):
            self.obstacle = "behind"
            return None
        since = self._put_back()
        explained = end.position <= self._lost_length() or bool(since and found.latest <= since)
        if not (explained or self._agreed):
            if self._asked:
                raise _unexplained(found)
            return None
        if result := own_chain.catch_up(self._context, self._principal, found.branch):
            return result
        if not self._asked:
            own_chain.forget_again(self._context, self._principal, found.branch)
            self.obstacle = "put_back"
            return None
        keep_own = decisions.keeps_own_branch(self._own, *branches.holders(found.branch.shared))
        if keep_own is None:
            raise InputError(
                "fork",
                "Your other devices have taken in different histories of this one, and none can "
                "give its own up. Export from those that hold one of the two, pair new vaults in "
                "their place, revoke their old keys, and run this again.",
            )
        return own_chain.rejoin(self._context, self._principal, found.branch, keep_own=keep_own)

    def _put_back(self) -> datetime | None:
        """Return when a journal was last found to be a copy, unless that is too long ago."""
        times = (datetime.fromisoformat(j["put_back"]) for j in self._journals if j["put_back"])
        now = self._context.now()
        return max((at for at in times if not decisions.has_expired(at, now)), default=None)

    def _lost_length(self) -> int:
        """Return the length of the chain by a checkpoint here that the ledger contradicts, or 0.

        Such a checkpoint is left when only the database was put back.
        """
        kept = filter(None, self._context.checkpoints.read_all(self._principal).values())
        with self._context.store.reading(self._principal) as reader:
            lost = [c for c in kept if c.replica == self._own and not c.matches_ledger(reader)]
        return max((checkpoint.position for checkpoint in lost), default=0)

    def _start_afresh(self, journal: Journal, names: Sequence[str]) -> None:
        """Have the next steps read every file again, and write all of this device's again.

        The journal does not know what the files of the lost time hold, so neither would `forget`.
        """
        del journal["forks"][self._own]
        journal.update({"receipts": {}, "tombstones": {}, "forgotten": 0, "head": {}})
        for name in sorted({*journal["published"], *names}):
            journal["published"][name] = Published(
                replica=self._own,
                first=1,
                last=1,
                digest="",
                stamp=journal["published"].get(name, {"stamp": ""})["stamp"],
                audience="",
                withheld={},
                forgotten=False,
                uploaded=True,
                full=False,
                spare=True,
            )


def _own_batches(link: ExchangeLink, found: Sequence[str]) -> list[str]:
    """Return the names of this device's batches, from the first to the last that is there."""
    inside = (name.removeprefix(f"{link.folder.own}/") for name in found if "/" in name)
    numbers = [int(match[1]) for match in map(_BATCH_NAME.fullmatch, inside) if match]
    last = max((n for n in numbers if n <= len(numbers) + _MOST_GAPS), default=0)
    return [link.folder.batch_name(number) for number in range(1, last + 1)]


def _unexplained(found: Found) -> InputError:
    return InputError(
        "needs_consent",
        f"This device's key signed {counted(found.events, 'change')} that this vault lacks, the "
        f"last at {minute(found.latest)}, and nothing shows that the vault was put back. Unless "
        "you copied or restored it, the key is stolen: revoke it on your other devices.",
    )
