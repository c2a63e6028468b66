"""One request, as a page sees it: who asks, what for, and how to answer."""

import re
from functools import cached_property
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from onrecord import InputError, Owner, Vault
from onrecord.admin import review_queue
from onrecord.console.login_policy import LoginPolicy, Visitor, form_token, prefix
from onrecord.console.templating import templates
from onrecord.vault.handles import from_afar

_OWN_PATH = re.compile(r"/(?:[a-z][\w/]*)?(?:\?[\w=&%+.~-]*)?", re.ASCII)
_NUMBER = re.compile(r"[0-9]{1,12}")
_NOTICE_KEYS = ("done", "n", "at")


class PageRequest:
    def __init__(
        self, request: Request, vault: Vault, access: LoginPolicy, form: QueryParams
    ) -> None:
        self.request, self.vault, self.access, self.form = request, vault, access, form
        self.query = request.query_params
        self.visitor: Visitor | None = None

    @cached_property
    def owner(self) -> Owner:
        assert self.visitor
        if self.access.local:
            return self.vault.owner(self.visitor.principal, workspace=self.access.workspace)
        return from_afar(self.vault.owner(self.visitor.principal))

    @property
    def id(self) -> str:
        return str(self.request.path_params["id"])

    @property
    def token(self) -> str:
        return form_token(self.visitor) if self.visitor else ""

    @property
    def notice(self) -> dict[str, str]:
        return {key: self.query[key] for key in _NOTICE_KEYS if key in self.query}

    def number(self, name: str) -> int:
        if not _NUMBER.fullmatch(given := self.query.get(name) or "0"):
            raise InputError("invalid_number", f"Give {name} as a whole number.")
        return int(given)

    def text(self, name: str) -> str:
        """Browsers send every line break as CRLF."""
        return self.form.get(name, "").replace("\r\n", "\n").strip()

    def url(self, path: str, **query: object) -> str:
        return prefix(self.request) + _with_query(path, query)

    def path_with(self, **changes: object) -> str:
        """This page with some of its query changed, and without the prefix."""
        path = self.request.scope["path"].removeprefix(prefix(self.request))
        kept = {key: self.query.getlist(key) for key in self.query if key not in _NOTICE_KEYS}
        return _with_query(path, kept | changes)

    def here(self, **changes: object) -> str:
        return self.url(self.path_with(**changes))

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        """An error's page asks nothing of the vault, which may be what has failed."""
        pending = review_queue.pending_count(self.owner) if self.visitor and status == 200 else 0
        page = templates().get_template(f"{template}.html")
        return HTMLResponse(page.render(values, visit=self, pending=pending), status)

    def redirect(self, path: str, **query: object) -> Response:
        return RedirectResponse(self.url(path, **query), 303)

    def go_back(self, default: str, **query: object) -> Response:
        """To the page that the form names."""
        return self.redirect(self.own_path(self.form.get("back", ""), default), **query)

    def own_path(self, given: str, default: str) -> str:
        return given if _OWN_PATH.fullmatch(given) else default


def _with_query(path: str, query: dict[str, object]) -> str:
    given = {key: value for key, value in query.items() if value and value != [""]}
    joiner = "&" if "?" in path else "?"
    return f"{path}{joiner}{urlencode(given, doseq=True)}" if given else path
