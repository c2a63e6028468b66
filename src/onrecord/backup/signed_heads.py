"""Carries each chain's signed checkpoint from the old vault to the new one.

A backup is signed, so taking one must not vouch for a ledger that its checkpoints contradict.
"""

from onrecord.backup.backup_manifest import ChainHead, Memory
from onrecord.backup.memory_copy import Chains, UnsoundError
from onrecord.files.locks import locked
from onrecord.files.os_failures import file_errors
from onrecord.files.reads import read_file
from onrecord.ledger.checkpoints import UNSIGNED, Checkpoint
from onrecord.model.display import short
from onrecord.model.events import StoredEvent
from onrecord.store.interface import Reader
from onrecord.vault.context import Context

# Checkpoints, each with its signed text.
Signed = dict[Checkpoint, str]


def on_file(context: Context, principal: str) -> Signed:
    """Return the principal's signed checkpoints from the vault's checkpoint files.

    Raises:
        UnsoundError: The vault is flagged as having events that this device did not write.
    """
    if context.checkpoints.paths(UNSIGNED):
        raise UnsoundError("the history has events that this device did not write")
    with file_errors(context.folder), locked(context.folder):
        files = [read_file(path) or b"" for path in context.checkpoints.paths()]
    found = {Checkpoint.read(data): data.decode(errors="replace") for data in files}
    return {each: text for each, text in found.items() if each and each.principal == principal}


def of_chains(context: Context, reader: Reader, files: Signed) -> tuple[ChainHead, ...]:
    """Return each chain's head with its latest checkpoint, from `files` or the store's seals.

    Raises:
        UnsoundError: A checkpoint contradicts the ledger, or this device's chain has unsigned
            events.
    """
    heads = reader.heads()
    seals = (reader.seal(head.replica) or "" for head in heads)
    signed = files | {each: seal for seal in seals if (each := Checkpoint.read(seal.encode()))}
    for checkpoint in signed:
        if checkpoint.principal != reader.principal or not checkpoint.matches_ledger(reader):
            raise _contradicted(checkpoint.replica)
    return tuple(_head(head, signed, context.key.replica) for head in heads)


def check(memory: Memory, chains: Chains, reader: Reader) -> None:
    """Raise `UnsoundError` unless the restored chains match the manifest and its checkpoints."""
    ends = {replica: (head.position, head.hash) for replica, head in chains.heads.items()}
    if ends != {head.replica: (head.position, head.hash) for head in memory.heads}:
        raise UnsoundError("its chains do not end where its manifest says")
    for head in memory.heads:
        checkpoint = Checkpoint.read((head.checkpoint or "").encode())
        if checkpoint and not checkpoint.matches_ledger(reader):
            raise _contradicted(head.replica)


def keep(context: Context, memory: Memory) -> None:
    """Store the backup's signed checkpoints in the new vault."""
    for text in filter(None, (head.checkpoint for head in memory.heads)):
        if checkpoint := Checkpoint.read(text.encode()):
            context.checkpoints.keep(context.store, checkpoint, text)


def _head(head: StoredEvent, signed: Signed, own_replica: str) -> ChainHead:
    of_chain = (each for each in signed if each.replica == head.replica)
    latest = max(of_chain, key=lambda each: each.position, default=None)
    if head.replica == own_replica and (latest is None or latest.position < head.position):
        raise UnsoundError("the history has events that this device did not write")
    checkpoint = signed[latest] if latest else None
    return ChainHead(
        replica=head.replica, position=head.position, hash=head.hash, checkpoint=checkpoint
    )


def _contradicted(replica: str) -> UnsoundError:
    return UnsoundError(f"chain {short(replica)} contradicts its signed checkpoint")
