"""Lets the MCP servers of one vault search with the index and model of the first of them.

Requests go over the socket of `channel.py`. A response has only ids and scores: the asking server
loads, checks and gates each record itself. After any failure, it searches by itself.
"""

import json
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from onrecord.delivery import channel
from onrecord.model.canonical import MALFORMED
from onrecord.model.queries import Selection
from onrecord.model.rights import PackSet
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind, Status, Trust
from onrecord.search.requests import Finds, Found, Search, SearchUnavailableError
from onrecord.search.terms import read_query
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.reads.searches import run_own_search

_DEADLINE_SECONDS = 5.0  # it may have a large index to load first
_TIMES = ("as_of", "since", "until")
_SCORED = ("score", "close", "weak", "conflicting")


class RemoteFinder:
    """The implementation of `Finds` that asks the server at a socket."""

    def __init__(self, path: str, reader: Reader, search: Search) -> None:
        self._path, self._reader = path, reader
        self._search = search.as_dict() | {"query": search.query.text}

    def best(self, selection: Selection, count: int) -> Found:
        return self._found("best", selection, count)

    def in_display_order(self, selection: Selection, count: int) -> Found:
        return self._found("in_display_order", selection, count)

    def same(self, one: Selection, narrower: Selection) -> bool:
        return bool(self._ask("same", selection=one, narrower=narrower))

    def similarity(self, text: str) -> float:
        return float(self._ask("similarity", text=text))

    def _found(self, method: str, selection: Selection, count: int) -> Found:
        total, listed = self._ask(method, selection=selection, count=count)
        candidates = self._reader.candidates([serial for serial, _, _ in listed], selection)
        by_id = {candidate.id: candidate for candidate in candidates}
        ranked = [
            by_id[record_id].replace(**dict(zip(_SCORED, scored, strict=True)))
            for _, record_id, scored in listed
            if record_id in by_id
        ]
        return Found(ranked=ranked, total=total - len(listed) + len(ranked))

    def _ask(self, method: str, **arguments: object) -> Any:
        request = {"principal": self._reader.principal, "search": self._search, "method": method}
        line = json.dumps(request | arguments, default=_as_json)
        try:
            return json.loads(channel.exchange(self._path, line, _DEADLINE_SECONDS))["result"]
        except (OSError, *MALFORMED) as error:
            raise SearchUnavailableError from error


def answer(context: Context, principal: str, request: Mapping[str, Any]) -> dict[str, object]:
    """Return the response to a `RemoteFinder`'s request."""
    fields = request["search"]
    parsed = {"query": read_query(fields["query"]), "today": date.fromisoformat(fields["today"])}

    def use(_: Reader, finder: Finds) -> object:
        if request["method"] == "similarity":
            return finder.similarity(request["text"])
        selection = _selection(request["selection"])
        if request["method"] == "same":
            return finder.same(selection, _selection(request["narrower"]))
        find = finder.best if request["method"] == "best" else finder.in_display_order
        found = find(selection, request["count"])
        listed = [(c.serial, c.id, [getattr(c, name) for name in _SCORED]) for c in found.ranked]
        return found.total, listed

    return {"result": run_own_search(context, principal, Search(**fields | parsed), use)}


def _as_json(value: Value | date) -> object:
    return value.as_dict() if isinstance(value, Value) else value.isoformat()


def _selection(fields: Mapping[str, Any]) -> Selection:
    """Return the selection that was sent as these fields."""
    parsers: dict[str, Any] = {
        "statuses": lambda names: tuple(map(Status, names)),
        "trusts": lambda names: tuple(map(Trust, names)),
        "projects": tuple,
        "serials": tuple,
        "readable": lambda packs: PackSet(others=packs["others"], named=tuple(packs["named"])),
        "kind": Kind,
        "without_kind": Kind,
    } | dict.fromkeys(_TIMES, datetime.fromisoformat)
    parsed = {n: parse(fields[n]) for n, parse in parsers.items() if fields.get(n) is not None}
    return Selection(**{**fields, **parsed})
