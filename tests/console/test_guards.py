"""Nothing is shown without the login, and nothing changes without its origin and its token."""

import re
import signal
import socket
import subprocess
import sys

import httpx2
import pytest

from console_support import ORIGIN, Pages, form_of, plant_everywhere, seen_in, serving
from onrecord.console.app import ROUTES
from support import DEADLINE, onrecord


@pytest.fixture
def changes(pages, owner, unwatched):
    """A form for each route that takes one, which would work if it were let through."""
    fact, note = owner.tell("Plums are blue.").id, unwatched.remember("Pears are green.").id
    page, regretted = pages.get(f"/records/{fact}"), owner.tell("Limes are red.", pinned=True).id
    forms = {
        "/rights": {"agent": "plain", "pack": "personal", "access": "none"},
        "/review": form_of(pages.get(f"/records/{note}"), "Confirm")[1] | {"back": "/"},
        "/undo": form_of(pages.get(f"/records/{regretted}"), "Take it out of use")[1],
        "/memory": {"text": "Figs are sweet."},
        f"/records/{fact}": form_of(page, "Save the revision")[1] | {"text": "Plums are red."},
        f"/records/{regretted}/pin": {"pinned": ""},
        f"/forget?id={note}": {"seen": seen_in(pages.get("/forget", id=note))},
    }
    covered = {re.sub("[0-9a-f]{64}", "{id}", path.partition("?")[0]) for path in forms}
    assert covered == {path for m, path, _ in ROUTES if m == "POST"} - {"/logout", "/verify"}
    return forms


def test_each_form_works_when_nothing_is_amiss(pages, changes, vault):
    for path, form in changes.items():
        before = vault.verify().events
        pages.post(path, **form)
        assert vault.verify().events > before


def test_no_form_works_without_the_login_the_origin_and_the_token(pages, changes, vault):
    stranger, other = Pages(vault), Pages(vault).sign_in("bo")
    own = {"Origin": ORIGIN}
    attempts = [
        (stranger, own, pages.token, 401),
        (pages, own, "", 403),
        (pages, own, "é", 403),
        (pages, own, other.token, 403),
        (pages, {}, pages.token, 403),
        (pages, own | {"Host": "other.example"}, pages.token, 421),
        *(
            (pages, {"Origin": origin}, pages.token, 403)
            for origin in ("null", "https://other.example", f"{ORIGIN}:8443", f"{ORIGIN}.example")
        ),
    ]
    before = vault.verify().events
    for path, form in changes.items():
        for sender, headers, token, status in attempts:
            response = sender.client.post(path, data=form | {"token": token}, headers=headers)
            assert response.status_code == status
        pages.client.get(path, params=form | {"token": pages.token})
    assert vault.verify().events == before


def test_named_origins_take_the_place_of_the_host(vault):
    pages = Pages(vault, origins=["https://public.example"])
    pages.post("/login", 403, code="token-ana")
    headers = {"Origin": "https://public.example"}
    response = pages.client.post("/login", data={"code": "token-ana"}, headers=headers)
    cookie = response.history[0].headers["set-cookie"]
    assert set(cookie.split("; ")[1:]) == {
        "HttpOnly",
        "Path=/team/console",
        "SameSite=lax",
        "Secure",
    }


def test_a_lasting_token_is_not_taken_from_a_link(vault):
    pages = Pages(vault)
    pages.get("/login", code="token-ana")
    pages.get("/", 401)
    assert "no longer valid" in pages.post("/login", 401, code="wrong")


def test_no_page_shows_anything_to_a_stranger_or_another_principal(vault):
    stranger, other = Pages(vault), Pages(vault).sign_in("bo")
    for path in plant_everywhere(vault, "Zorblat"):
        assert "Plums are" not in stranger.get(path, 401)
        assert "Plums are" not in other.client.get(path).text


def test_another_site_may_link_to_a_page_but_not_embed_it(pages):
    for destination, status in (("document", 200), ("iframe", 403), ("image", 403)):
        headers = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": destination}
        assert pages.client.get("/memory", headers=headers).status_code == status


def test_every_response_has_the_policy_and_is_not_cached(pages):
    for path in ("/", "/nowhere", "/static/console.js", "/records/zz"):
        headers = pages.client.get(path).headers
        assert headers["content-security-policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["cache-control"] == "no-store"


def test_stored_text_is_escaped_and_links_keep_the_prefix_on_every_page(pages, vault):
    for path in plant_everywhere(vault, "\"'></textarea><zorblat>\u202e{{ 7 * 191 }}\x1b"):
        page = pages.get(path)
        assert "&lt;zorblat&gt;\\u202e{{ 7 * 191 }}\\x1b" in page, path
        assert not re.search("<zorblat|\u202e|\x1b", page)
        targets = re.findall(r' (?:href|src|action)="([^"#]+)', page)
        assert all(target.startswith("/team/console/") for target in targets)


@pytest.mark.parametrize("back", ["//other.example", "https://other.example", "/\\x", "/../x"])
def test_a_form_leads_back_only_to_our_own_pages(pages, back):
    form = {"token": pages.token, "decision": "reject", "back": back}
    options = {"headers": {"Origin": ORIGIN}, "follow_redirects": False}
    response = pages.client.post("/review", data=form, **options)
    assert response.headers["location"] == "/team/console/review?done=nothing"


def test_bad_input_gets_a_message(pages, owner):
    fact = owner.tell("Plums are blue.").id
    refused = {
        400: [
            *(f"/memory?{name}=%00%ff" for name in ("pack", "trust", "since", "for", "writer")),
            "/memory?for=act&as=%00",
            "/memory?offset=-1",
            "/memory?q=plums&offset=5000",
            "/review?tray=x",
            f"/records/{fact}?reads=²",
            "/forget",
            "/forget?by=x",
            "/forget?by=site&source=[",
            "/forget?by=origin&source=",
        ],
        404: ["/records/zz", "/receipts/%00", "/forget?id=abcdef", "/static/app.py", "/x"],
        200: ["/memory?q=%00%22*", "/review?offset=900", "/stale?offset=900", "/?done=tell&n=inf"],
    }
    for status, paths in refused.items():
        for path in paths:
            assert ("That did not work" in pages.get(path, status)) == (status != 200)
    pages.post("/memory", 413, text="x" * (1 << 20))


def test_locally_a_link_works_once_and_nothing_gives_the_path_away(vault):
    with serving(vault, "ana") as console, httpx2.Client(follow_redirects=True) as client:
        outdated, link = console.new_link(), console.new_link()
        origin, path = console.url.rsplit("/", 1)
        assert client.get(outdated).status_code == 401
        assert client.get(link, headers={"Host": "rebound.example"}).status_code == 421
        client.head(link)
        page = client.get(link).text
        assert "Overview" in page
        assert httpx2.get(link).status_code == 401
        root = httpx2.get(origin)
        assert (root.status_code, path in root.text) == (401, False)
        kept = httpx2.Cookies(client.cookies)
        form = {"token": re.search(r'name="token" value="(\w+)"', page)[1]}
        client.post(f"{console.url}/logout", data=form, headers={"Origin": origin})
        assert httpx2.get(f"{console.url}/", cookies=kept).status_code == 401


def test_a_link_that_is_opened_while_signed_in_is_spent_and_the_login_stays(vault):
    with serving(vault, "ana") as console, httpx2.Client(follow_redirects=True) as client:
        client.get(console.new_link())
        cookies, link = dict(client.cookies), console.new_link()
        assert (client.get(link).status_code, dict(client.cookies)) == (200, cookies)
        assert httpx2.get(link).status_code == 401


def test_the_command_prints_a_link_and_stops_quietly(folder):
    command = [sys.executable, "-m", "onrecord", "--vault", folder, "console"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, encoding="utf-8") as process:
        try:
            link = next(line for line in process.stdout if "http://127.0.0.1:" in line).strip()
            page = httpx2.get(link, follow_redirects=True, timeout=DEADLINE)
            assert "Nothing is on record yet" in page.text
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(DEADLINE), process.stderr.read()) == (0, "")


def test_a_port_in_use_is_named(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = onrecord("--vault", folder, "console", "--port", taken.getsockname()[1])
    assert (result.returncode, "is in use" in result.stderr) == (2, True)
