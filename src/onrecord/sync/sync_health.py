"""Reports sync status from the ledger and journals, reading nothing in the shared folder."""

import os
from collections.abc import Iterator
from datetime import datetime

from onrecord.ledger import awaited_records
from onrecord.model.queries import Selection
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status
from onrecord.store.interface import Reader
from onrecord.sync import decisions, exchanges
from onrecord.sync.decisions import DeviceKeyring
from onrecord.sync.exchange_folder import absent_error, subfolder
from onrecord.sync.exchange_journal import Journal, Journals
from onrecord.sync.exchange_link import keyring_of, lengths_in
from onrecord.sync.problems import SyncProblem, SyncState, problem
from onrecord.vault.auto_sync import flag_path, wanted_run
from onrecord.vault.context import Context
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.handles import context_of
from onrecord.vault.integrity.bulk_update import in_batches
from onrecord.vault.owner import Owner
from onrecord.vault.staleness.rivals import latest_versions, rivals_of

# How long a wanted run may take to end, unless it is known to have failed.
_RUN_SECONDS = 900
_FORGOTTEN = Selection(statuses=(Status.FORGOTTEN,))


class PeerHealth(Value):
    """When another device last synced, and how far behind it was."""

    key_id: str
    last_seen: datetime | None  # when it issued its latest head
    stale: bool
    behind: int  # the events here that it had not got by then


class Fork(Value):
    """A device that signed two conflicting histories, with the evidence."""

    key_id: str
    heads: tuple[str, ...]  # signed checkpoints: the one that came, then the one held here


class ExchangeHealth(Value):
    """The settings, backlog, peers and problems of one exchange."""

    place: str
    encrypted: bool
    automatic: bool
    last_run: datetime | None
    pending: int  # this device's events that have not left it
    forgotten_in: int  # this device's batches that still hold forgotten text
    peers: tuple[PeerHealth, ...]
    forks: tuple[Fork, ...]
    problems: tuple[SyncProblem, ...]


class SyncHealth(Value):
    """The sync status of a principal's exchanges."""

    ok: bool  # nothing needs the operator
    conflicts: tuple[tuple[str, ...], ...]  # the ids of concurrent revisions
    exchanges: tuple[ExchangeHealth, ...]


def status(owner: Owner, place: str | None = None) -> SyncHealth:
    """Return the sync status of one place, or of all places."""
    context = context_of(owner)
    journals = Journals(context, owner.principal)
    listed = journals.all() if place is None else exchanges.chosen(journals, place)
    return health_of(context, owner.principal, listed)


def health_of(context: Context, principal: str, listed: list[Journal]) -> SyncHealth:
    """Return the sync status of these exchanges, noting in each journal what was forgotten."""
    if not listed:
        return SyncHealth(ok=True, conflicts=(), exchanges=())
    keyring, journals = keyring_of(context, principal), Journals(context, principal)
    with context.store.reading(principal) as reader:
        for journal in listed:
            mark_forgotten(context, reader, journal, journals.local_folder(journal))
        each = tuple(_exchange(context, reader, keyring, journal) for journal in listed)
        conflicts = _conflicts(reader, {i for journal in listed for i in journal["contested"]})
    ok = not any(found.needs_operator for exchange in each for found in exchange.problems)
    return SyncHealth(ok=ok, conflicts=conflicts, exchanges=each)


def mark_forgotten(context: Context, reader: Reader, journal: Journal, folder: str) -> None:
    """Flag the journal's published batches that hold the text of a since-forgotten record."""
    if (count := reader.count(_FORGOTTEN)) == journal["forgotten"]:
        return
    batches = in_batches(reader.find(_FORGOTTEN))
    paths = {file.path for ids in batches for file in file_cleanup.planned(context, reader, ids)}
    root = os.path.join(os.path.realpath(folder), "")
    for path in map(os.path.realpath, paths):
        if batch := journal["published"].get(path.removeprefix(root).replace(os.sep, "/")):
            batch["forgotten"] = True
    # A forget deletes the mirror's copy at once, and the remote still has its own.
    for name, batch in journal["published"].items() if journal["rclone"] else ():
        batch["forgotten"] |= not os.path.exists(os.path.join(folder, name))
    journal["forgotten"] = count


def _exchange(
    context: Context, reader: Reader, keyring: DeviceKeyring, journal: Journal
) -> ExchangeHealth:
    lengths, batches = lengths_in(reader), journal["published"].values()
    own = (batch for batch in batches if batch["replica"] == keyring.own and not batch["spare"])
    gone = sum(b["last"] - b["first"] + 1 for b in own if b["uploaded"] or not journal["rclone"])
    forks = tuple(
        Fork(key_id=keyring.name_of(replica), heads=tuple(heads))
        for replica, heads in journal["forks"].items()
        if not keyring.is_revoked(replica)
    )
    explained = {about for code, about in journal["problems"] if code in ("put_back", "behind")}
    problems = [
        *(problem("fork", fork.key_id) for fork in forks if fork.key_id not in explained),
        *(_automatic_problems(context, journal) if journal["automatic"] else ()),
        *_refusals(keyring, journal, lengths),
        *_problems(reader, journal),
    ]
    return ExchangeHealth(
        place=journal["place"],
        encrypted=journal["encrypted"],
        automatic=journal["automatic"],
        last_run=datetime.fromisoformat(journal["last_run"]) if journal["last_run"] else None,
        pending=max(lengths.get(keyring.own, 0) - gone, 0),
        forgotten_in=sum(batch["forgotten"] for batch in batches),
        peers=tuple(_peers(keyring, journal, lengths, context.now())),
        forks=forks,
        problems=tuple(
            sorted(problems, key=lambda p: (tuple(SyncState).index(p.state), p.code, p.about))
        ),
    )


def _automatic_problems(context: Context, journal: Journal) -> Iterator[SyncProblem]:
    """Yield what keeps an automatic exchange from syncing, and that no run has recorded."""
    place, wanted = journal["place"], wanted_run(context.folder).read()
    if not os.path.exists(flag_path(context.folder)):
        yield problem("switched_off", place)
    elif wanted and (wanted.reason or context.now().timestamp() - wanted.since > _RUN_SECONDS):
        found = problem("not_running", place)
        yield found.replace(message=f"{found.message} {wanted.reason}".strip())
    if not (journal["failure"] or journal["rclone"] or os.path.isdir(place)):
        error = absent_error(place)
        yield SyncProblem(state=SyncState.FAILED, code=error.code, about=place, message=str(error))


def _peers(
    keyring: DeviceKeyring, journal: Journal, lengths: dict[str, int], now: datetime
) -> Iterator[PeerHealth]:
    for replica, key in sorted(keyring.devices.items()):
        peer = journal["peers"].get(replica)
        seen = datetime.fromisoformat(peer["issued_at"]) if peer else None
        has = peer["lengths"] if peer else {}
        expired = ["expired_head", key.id] in journal["problems"]
        yield PeerHealth(
            key_id=key.id,
            last_seen=seen,
            stale=decisions.has_expired(seen, now) if seen else expired,
            behind=sum(max(n - has.get(r, 0), 0) for r, n in lengths.items() if r != replica),
        )


def _refusals(
    keyring: DeviceKeyring, journal: Journal, lengths: dict[str, int]
) -> Iterator[SyncProblem]:
    """Yield a problem for each refused file.

    A file that is not encrypted to this device is no problem if its sender's events come by relay,
    since that sender was never meant to write for this device.
    """
    relayed = lengths.keys() - {keyring.own, *keyring.devices}
    subfolders = {subfolder(keyring.principal, replica) for replica in relayed}
    for name, receipt in journal["receipts"].items():
        code = receipt["refusal"]
        if code and not (code == "not_for_this_device" and name.partition("/")[0] in subfolders):
            yield problem(code, name)


def _problems(reader: Reader, journal: Journal) -> Iterator[SyncProblem]:
    """Yield the last run's failure and problems, and those of records that are still in use."""
    if journal["failure"]:
        code, message = journal["failure"]
        yield SyncProblem(
            state=SyncState.FAILED, code=code, about=journal["place"], message=message
        )
    yield from (problem(code, about) for code, about in journal["problems"])
    records = {i: code for b in journal["published"].values() for i, code in b["withheld"].items()}
    records |= dict.fromkeys(awaited_records.records(reader), "awaited")
    records |= dict.fromkeys(journal["outlived"], "outlived")
    # Once it has been revised or forgotten, nobody is waiting for it.
    retired = (Status.SUPERSEDED, Status.FORGOTTEN, Status.REJECTED)
    done = {i for i, standing in reader.standings(records).items() if standing.status in retired}
    yield from (problem(code, i) for i, code in records.items() if i not in done)


def _conflicts(reader: Reader, contested: set[str]) -> tuple[tuple[str, ...], ...]:
    """Return the groups of concurrent revisions that remain of the contested records."""
    groups = ({i, *rivals_of(reader, i)} for i in latest_versions(reader, contested))
    return tuple(sorted({tuple(sorted(group)) for group in groups if len(group) > 1}))
