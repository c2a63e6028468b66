"""Searches and lists records, as the owner or as a given agent would see them."""

from collections import Counter
from collections.abc import Mapping
from datetime import time

from onrecord.admin.record_pages import PAGE, audit_shown, page_of, read_offset
from onrecord.ledger.verified_records import ABSENT, load
from onrecord.model import inputs, limits
from onrecord.model.packs import PROJECT_PREFIX, in_scope
from onrecord.model.queries import Selection
from onrecord.model.recall import Recall
from onrecord.model.records import OWNER, agent_actor
from onrecord.model.results import Page, Record
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Purpose, Status, Trust
from onrecord.policy.recall_gate import RecallGate
from onrecord.search.terms import read_query
from onrecord.vault import rights
from onrecord.vault.handles import context_of, owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.reads import recall_query
from onrecord.vault.reads.read_log import log_read_and_attach_receipt

_HITS = 10  # what an agent gets unless it asks for more
STATUSES = {
    "active": (Status.ACTIVE,),
    "held": (Status.QUARANTINED, Status.REVIEW),
    "superseded": (Status.SUPERSEDED,),
    "rejected": (Status.REJECTED,),
    "all": tuple(status for status in Status if status not in (*ABSENT, Status.DUPLICATE)),
}


class Facets(Value):
    """The packs, projects, writers and agents by which the owner can filter."""

    packs: Mapping[str, int]  # with the number of records in use
    projects: tuple[str, ...]  # the packs that belong to a project
    writers: tuple[str, ...]
    agents: tuple[str, ...]  # those that have written, or have rights of their own


class BrowsingScope(Value):
    """The agent, project and purpose whose view of memory the owner wants to see."""

    purpose: str
    agent: str | None = None  # None for an agent with no rights of its own
    project: str | None = None  # the project's pack; None for the owner's current project


class SearchResult(Value):
    """A recall made as an agent, with the full records behind it."""

    recall: Recall  # trimmed to the size of an agent's reply
    records: Mapping[str, Record]  # the hits and the withheld records, by id
    filtered: frozenset[str]  # ids that the owner's filters hide, though the recall has them
    next_offset: int | None


def read_filters(given: Mapping[str, str]) -> Selection:
    """Parse query parameters into a `Selection`.

    An empty or missing filter narrows nothing, except that `status` defaults to `active`.
    """
    trust, writer = given.get("trust"), given.get("writer")
    return Selection(
        statuses=STATUSES.get(given.get("status", ""), STATUSES["active"]),
        trusts=inputs.choices(trust, Trust, "trust") if trust else None,
        pack=inputs.pack(given.get("pack")),
        writer=inputs.text(writer, "agent", limits.LABEL_BYTES) if writer else None,
        since=inputs.moment(given.get("since"), "since"),
        until=inputs.moment(given.get("until"), "until", time_of_day=time.max),
    )


def facets(owner: Owner) -> Facets:
    """Return the values that the owner can filter by."""
    context = context_of(owner)
    packs: Counter[str] = Counter()
    with context.store.reading(owner.principal) as reader:
        writers, ruled = reader.writers(), {right.agent for right in rights.in_force(reader)}
        for status, _trust, pack, count in reader.tally():
            if status not in ABSENT:
                packs[pack] += count if status == Status.ACTIVE else 0
    prefix = agent_actor("")
    names = {writer.removeprefix(prefix) for writer in writers if writer.startswith(prefix)}
    names |= ruled - {"*", *map(str.casefold, names)}
    return Facets(
        packs=dict(sorted(packs.items(), key=lambda p: (p[0].startswith(PROJECT_PREFIX), p[0]))),
        projects=tuple(sorted(pack for pack in packs if pack.startswith(PROJECT_PREFIX))),
        writers=tuple(sorted(writers, key=lambda writer: writer != OWNER)),
        agents=tuple(sorted(names)),
    )


def other_projects(owner: Owner) -> tuple[str, ...]:
    """Return the projects' packs with records in use that an agent in this folder cannot see."""
    context, author = owner_parts(owner)
    with context.store.reading(owner.principal) as reader:
        packs = {pack for status, _, pack, count in reader.tally() if count and status == "active"}
    return tuple(sorted(pack for pack in packs if not in_scope(pack, author.projects)))


def held_count(owner: Owner) -> int:
    """Return how many records are held for the owner's decision."""
    with owner_parts(owner)[0].store.reading(owner.principal) as reader:
        return reader.count(Selection(statuses=(Status.QUARANTINED, Status.REVIEW)))


def own_project(owner: Owner) -> str | None:
    """Return the pack of the project that the owner's folder is in, if it is in one."""
    return next(iter(owner_parts(owner)[1].projects), None)


def browse(
    owner: Owner, filters: Selection, offset: int, viewpoint: BrowsingScope | None = None
) -> Page:
    """Return a page of the records that match `filters`, newest first.

    With a viewpoint, it has only what that agent's rights and the recall gate allow. A stale record
    stays on the page, marked, although a recall for an action would withhold it.
    """
    context, author = owner_parts(owner)
    offset = read_offset(offset)
    with context.store.reading(owner.principal) as reader:
        if viewpoint:
            author = _agent(author, viewpoint)
            filters = rights.readable(reader, author, _showable(filters, author, viewpoint))
        ids = reader.find(filters, PAGE, offset)
        page = page_of(context, reader, author, ids, reader.count(filters) - offset - len(ids))
    audit_shown(owner, "list", ids)
    return page


def search(owner: Owner, query: str, filters: Selection, offset: int) -> Page:
    """Return a page of keyword matches, bypassing the recall gate.

    The page's `omitted` is not a count: it says only whether more follow.
    """
    context, author = owner_parts(owner)
    start = inputs.number(offset, "offset", 0, limits.HIT_OFFSET)
    with context.store.reading(owner.principal) as reader:
        matches = reader.search(read_query(query).terms, filters, start + PAGE + 1)[start:]
        ids = [match.id for match in matches[:PAGE]]
        more = len(matches) - PAGE if start < limits.HIT_OFFSET else 0
        page = page_of(context, reader, author, ids, more)
    audit_shown(owner, "search", ids)
    return page


def ask(
    owner: Owner, query: str, filters: Selection, offset: int, viewpoint: BrowsingScope
) -> SearchResult:
    """Run exactly the recall that an agent would make, and log it as the owner's."""
    context, author = owner_parts(owner)
    agent = _agent(author, viewpoint)
    scope = recall_query.read_scope(filters.pack, agent.projects)
    request = recall_query.read_request(query, viewpoint.purpose, _HITS, scope, None, offset, False)
    result = recall_query.search_without_audit(context, agent, request)
    recall = log_read_and_attach_receipt(context, author, "recall", result, result.purpose).within()
    with context.store.reading(owner.principal) as reader:
        records = load(reader, [*(h.id for h in recall.hits), *(w.id for w in recall.withheld)])
    audit_shown(owner, "search", [item.id for item in recall.withheld if item.id in records])
    filtered = (record.id for record in records.values() if not _passes(record, filters))
    following = offset + len(recall.hits)
    return SearchResult(
        recall=recall,
        records=records,
        filtered=frozenset(filtered),
        next_offset=following if recall.omitted and following <= limits.HIT_OFFSET else None,
    )


def _agent(owner: Author, viewpoint: BrowsingScope) -> Author:
    """Return an `Author` that stands for the viewpoint's agent in its project."""
    name = inputs.name(viewpoint.agent, "agent") if viewpoint.agent else ""
    # Rights bind only an author with a session.
    agent = owner.replace(actor=agent_actor(name), session="")
    project = inputs.pack(viewpoint.project)
    if project is None or project in owner.projects:
        return agent
    return agent.replace(projects=(project,), roots=())


def _showable(filters: Selection, agent: Author, viewpoint: BrowsingScope) -> Selection:
    """Narrow `filters` to what the recall gate shows this agent for its purpose."""
    gate = RecallGate(purpose=inputs.choice(viewpoint.purpose, Purpose, "purpose"))
    shown = gate.showable(filters.replace(projects=None if filters.pack else agent.projects))
    if filters.trusts is None:
        return shown
    return shown.replace(trusts=tuple(t for t in filters.trusts if t in (shown.trusts or Trust)))


def _passes(record: Record, filters: Selection) -> bool:
    """Return whether a record matches the trust, writer and date filters."""
    at = min(record.at, record.recorded_at)
    return (
        record.trust in (filters.trusts or Trust)
        and filters.writer in (None, record.writer)
        and (filters.since or at) <= at <= (filters.until or at)
    )
