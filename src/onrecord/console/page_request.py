"""The request object that the console's views receive."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from onrecord import InputError, Owner, Vault
from onrecord.admin import review_queue
from onrecord.console.login_policy import LoginPolicy, Visitor, form_token, prefix
from onrecord.console.notices import Notice, read_notice
from onrecord.console.templating import templates
from onrecord.model.canonical import timestamp
from onrecord.vault.handles import as_remote

_OWN_PATH = re.compile(r"/(?:[a-z][\w/]*)?(?:\?[\w=&%+.~-]*)?", re.ASCII)
_NUMBER = re.compile(r"[0-9]{1,12}")
_ANCHOR = re.compile(r"[a-z0-9-]{1,40}")
_NOTICE_KEYS = ("done", "n", "on", "t", "at")
_ID_DIGITS = 16


class PageRequest:
    """One request with its visitor, query and form, and helpers to build the response."""

    def __init__(
        self, request: Request, vault: Vault, access: LoginPolicy, form: QueryParams
    ) -> None:
        self.request, self.vault, self.access, self.form = request, vault, access, form
        self.query = request.query_params
        self.visitor: Visitor | None = None

    @cached_property
    def owner(self) -> Owner:
        """The visitor's `Owner` handle, which has a workspace only on the local console."""
        assert self.visitor
        if self.access.local:
            return self.vault.owner(self.visitor.principal, workspace=self.access.workspace)
        return as_remote(self.vault.owner(self.visitor.principal))

    @property
    def id(self) -> str:
        """The `{id}` parameter of the route."""
        return str(self.request.path_params["id"])

    @property
    def token(self) -> str:
        """The visitor's CSRF token, or "" if nobody is signed in."""
        return form_token(self.visitor) if self.visitor else ""

    @property
    def notice_query(self) -> dict[str, list[str]]:
        """The query parameters that describe the result of the previous action."""
        return {key: self.query.getlist(key) for key in _NOTICE_KEYS if key in self.query}

    def number(self, name: str) -> int:
        """Return a query parameter as a whole number, or 0 if it is absent."""
        if not _NUMBER.fullmatch(given := self.query.get(name) or "0"):
            raise InputError("invalid_number", f"Give {name} as a whole number.")
        return int(given)

    def text(self, name: str) -> str:
        """Return a form field, stripped and with the browser's CRLF line breaks as LF."""
        return self.form.get(name, "").replace("\r\n", "\n").strip()

    def url(self, path: str, **query: object) -> str:
        """Return the URL of a console path, with the mount prefix and a query."""
        return prefix(self.request) + _with_query(path, query)

    def path_with(self, **changes: object) -> str:
        """Return this page's path with a changed query, without the prefix or notice."""
        path = self.request.scope["path"].removeprefix(prefix(self.request))
        kept = {key: self.query.getlist(key) for key in self.query if key not in _NOTICE_KEYS}
        return _with_query(path, kept | changes)

    def here(self, **changes: object) -> str:
        """Return this page's URL with a changed query, and without the notice."""
        return self.url(self.path_with(**changes))

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        """Render a template as an HTML response.

        An error page has no count of pending reviews and no notice, since the vault may be what
        failed.
        """
        pending: int = 0
        notice: Notice | None = None
        if self.visitor and status == 200:
            pending = review_queue.pending_count(self.owner)
            notice = read_notice(self.owner, self.query)
        page = templates().get_template(f"{template}.html")
        return HTMLResponse(page.render(values, visit=self, pending=pending, notice=notice), status)

    def redirect(self, path: str, **query: object) -> Response:
        """Return a 303 redirect to a console path."""
        return RedirectResponse(self.url(path, **query), 303)

    def go_back(self, default: str, **query: object) -> Response:
        """Return a redirect to the form's `back` path, or to `default`, at its `anchor`."""
        url = self.url(self.own_path(self.form.get("back", ""), default), **query)
        anchor = self.form.get("anchor", "")
        return RedirectResponse(f"{url}#{anchor}" if _ANCHOR.fullmatch(anchor) else url, 303)

    def own_path(self, given: str, default: str) -> str:
        """Return `given` if it is a safe path within the console, or else `default`."""
        return given if _OWN_PATH.fullmatch(given) else default


def about(ids: Iterable[str], at: datetime | None = None) -> dict[str, object]:
    """Return the query parameters by which a notice names its records and its decision's time."""
    return {"on": [record_id[:_ID_DIGITS] for record_id in ids], "t": at and timestamp(at)}


def _with_query(path: str, query: dict[str, object]) -> str:
    """Return `path` with the non-empty values of `query` appended."""
    given = {key: value for key, value in query.items() if value and value != [""]}
    joiner = "&" if "?" in path else "?"
    return f"{path}{joiner}{urlencode(given, doseq=True)}" if given else path
