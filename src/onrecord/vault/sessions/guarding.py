"""Looks up what in memory an action rests on."""

import os
from collections.abc import Sequence
from contextlib import suppress

from onrecord.model.actions import ActionCheck, Detail, DetailKind
from onrecord.model.errors import StoreError
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.rights import PackSet
from onrecord.model.sessions import Author, Prompt
from onrecord.model.vocabulary import Status, Trust
from onrecord.policy.actions import action_gate
from onrecord.policy.phrases import words
from onrecord.search.relevance import COMMON, telling_terms
from onrecord.search.terms import detail_terms
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.ledger.checking import load
from onrecord.vault.packs import rights
from onrecord.vault.places.projects import read_small
from onrecord.vault.places.workspace import Workspace
from onrecord.vault.reads.staleness import Staleness

_CANDIDATES = 25
_BASES = Selection(statuses=(Status.ACTIVE,), trusts=(Trust.TOLD, Trust.OBSERVED))
_OTHERS = (
    Selection(statuses=(Status.ACTIVE,), trusts=(Trust.REPORTED, Trust.RESEARCHED)),
    Selection(statuses=(Status.QUARANTINED, Status.REVIEW, Status.REJECTED, Status.SUPERSEDED)),
)


def check_details(
    context: Context,
    author: Author,
    details: Sequence[Detail],
    prompts: Sequence[Prompt],
    workspace: Workspace,
) -> ActionCheck:
    with context.store.reading(author.principal) as reader:
        staleness, packs = Staleness(context, reader, author), rights.reach(reader, author).readable
        check = _check(reader, packs, details, prompts, workspace, staleness)
    # A failure to log it must not let the call through.
    with suppress(StoreError):
        if check.ask:
            context.audit_read(
                author.principal, author.actor, "check_action", (), withheld=check.records
            )
    return check


def _check(
    reader: Reader,
    packs: PackSet | None,
    details: Sequence[Detail],
    prompts: Sequence[Prompt],
    workspace: Workspace,
    staleness: Staleness,
) -> ActionCheck:
    """All that the agent may read is searched: a planted address is no safer in another project."""
    bases, *others = (selection.replace(readable=packs) for selection in (_BASES, *_OTHERS))
    for detail in details:
        frequencies = reader.frequencies(detail_terms(detail), COMMON)
        # An address that hundreds of records repeat is still checked.
        terms = telling_terms(frequencies) or tuple(t for t, n in frequencies.items() if n)[:1]
        vouched = _naming(reader, terms, bases, detail)
        flawed = [record for other in others for record in _naming(reader, terms, other, detail)]
        flawed += filter(staleness.why, vouched)
        doubtful = [record for record in flawed if action_gate.suggests(record, detail)]
        if not doubtful:
            continue
        current = (record for record in vouched if not staleness.why(record))
        trusted = action_gate.trusted_sentences(current, prompts)
        if not action_gate.backs(trusted, detail) and not in_manifest(workspace, detail):
            return action_gate.objection(detail, doubtful)
    return ActionCheck(ask=False)


def _naming(
    reader: Reader, terms: Sequence[str], selection: Selection, detail: Detail
) -> list[Record]:
    found = reader.search(terms, selection, _CANDIDATES)
    records = load(reader, [c.id for c in found if action_gate.names(c.text, detail)])
    return [record for record in records.values() if selection.covers(record.pack)]


def in_manifest(workspace: Workspace, detail: Detail) -> bool:
    """A project's own dependencies and remotes do not rest on memory."""
    if detail.kind is DetailKind.PACKAGE and any(
        os.path.exists(os.path.join(root, "node_modules", ".bin", detail.text))
        for root in workspace.roots
    ):
        return True
    paths = (os.path.join(root, n) for root in workspace.roots for n in words("tools", "manifests"))
    return any(
        action_gate.names(text, detail) and not workspace.is_foreign(path)
        for path in paths
        if (text := read_small(path))
    )
