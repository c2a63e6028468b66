"""The console without a socket, or on a loopback port with a real browser to look at it."""

import re
import shutil
import threading
from contextlib import contextmanager
from html import unescape
from urllib.parse import quote

from starlette.routing import Mount, Router
from starlette.testclient import TestClient

from onrecord.console.app import create_app
from onrecord.console.local_server import LocalConsole
from onrecord.console.login_policy import LoginPolicy, Visitor, credential

ORIGIN = "https://memory.example"

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)


@contextmanager
def chromium(home):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(),
            args=_OFFLINE,
            env={"HOME": str(home), "PATH": "/usr/bin:/bin"},
        )
        yield browser
        browser.close()


@contextmanager
def serving(vault, principal, workspace=None):
    console = LocalConsole(vault, principal, 0, workspace)
    thread = threading.Thread(target=console.run)
    thread.start()
    try:
        yield console
    finally:
        console.stop()
        thread.join(60)


def press(page, key):
    """A key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, role, name):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


class Pages:
    """The app as a team server would mount it, without a socket. A principal's token is made up."""

    def __init__(self, vault, **access):
        settings = {
            "authenticate": _by_token,
            "sign_in": lambda token: token if token.startswith("token-") else None,
            "hosts": ["memory.example"],
        }
        app = Router([Mount("/team/console", create_app(vault, LoginPolicy(**settings | access)))])
        self.client = TestClient(app, base_url=f"{ORIGIN}/team/console")
        self.token = ""

    def sign_in(self, principal):
        self.token = re.search(r'name="token" value="(\w+)"', self._login(principal).text)[1]
        return self

    def get(self, path, status=200, **query):
        response = self.client.get(path, params=query or None)
        assert response.status_code == status, response.text
        return response.text

    def post(self, path, status=200, **form):
        data = {"token": self.token, **form}
        response = self.client.post(path, data=data, headers={"Origin": ORIGIN})
        assert response.status_code == status, response.text
        return response.text

    def press(self, page, label, status=200, **fields):
        """Submit the form of the first button with this label, with its hidden fields."""
        path, form = form_of(page, label)
        return self.post(path, status, **form | fields)

    def _login(self, principal):
        data = {"code": f"token-{principal}"}
        return self.client.post("/login", data=data, headers={"Origin": ORIGIN})


def _by_token(request):
    token = credential(request)
    return Visitor(principal=token.removeprefix("token-"), secret=token) if token else None


def form_of(page, label):
    """The path and fields that the first button with this label would post."""
    for action, body in re.findall(r'(?s)<form[^>]*method="post" action="(.*?)"(.*?)</form>', page):
        for attributes, inside in re.findall(r"(?s)<button([^>]*)>(.*?)</button>", body):
            if re.sub(r"<kbd.*</kbd>|<.*?>", "", inside).strip() != label:
                continue
            own = re.findall(r'name="(.*?)" value="(.*?)"', attributes)
            # The buttons for a selection come first, and name no record.
            if own and own[0][0] == "decision" and ":" not in own[0][1]:
                continue
            fields = {}
            for name, value in re.findall(r'"hidden" name="(.*?)" value="(.*?)"', body) + own:
                fields.setdefault(name, []).append(unescape(value))
            return unescape(action).removeprefix("/team/console"), fields
    raise AssertionError(f"no button {label}")


def notice_of(page):
    found = re.search(r'(?s)<div role="status">(.*?)</div>', page)[1]
    return " ".join(unescape(re.sub("<.*?>", "", found)).split())


def seen_in(preview):
    return re.search(r'name="seen" value="(\w+)"', preview)[1]


def plant_everywhere(vault, text):
    """Puts `text` in every free field that a page shows, and gives those pages' paths."""
    owner, agent = vault.owner("ana"), vault.session("ana", agent="browser")
    labels = {"subject": text, "origin": text, "thread": text, "provenance": {"task_ref": text}}
    fact = owner.tell(f"{text} Plums are blue.", pinned=True, **labels).id
    held = agent.remember(f"{text} Plums are red.", source="web", **labels).id
    old = agent.remember(f"The plum order is still pending.\n{text}", at="2020-01-01").id
    agent.remember(f"{text} So plums are purple.", derived_from=[fact])
    agent.request_forget(old)
    return [
        "/",
        "/stale",
        "/sessions",
        *(f"/review?tray={tray}" for tray in ("held", "requests", "unvouched")),
        *(f"/memory?q={quote(text)}+plums&for={view}" for view in ("", "answer", "act")),
        f"/sessions/{owner.get(held).session}",
        f"/records/{fact}",
        f"/records/{held}",
        f"/receipts/{agent.recall('plums').receipt_id}",
        f"/forget?by=origin&source={quote(text)}",
    ]
