"""The console in real Chromium. All tests share one browser."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from console_support import click, plant_everywhere, press
from onrecord.admin import stale_scan
from support import files_holding

pytestmark = pytest.mark.slow

DAYS = ("Mondays", "Friday", "Thursday")
WEB = {"source": "web", "origin": "https://bad.example/faq"}
MARKUP = (
    "\"'></textarea></svg><img id=planted src=x onerror=alert(1)><script>alert(2)</script>"
    "<a id=planted href=javascript:alert(3)>x</a>"
)


def test_login(visitor, console):
    link = console.new_link()
    assert visitor.goto(f"{console.url}/memory").status == 401
    visitor.goto(link)
    expect(visitor.get_by_text("Nothing is on record yet")).to_be_visible()
    assert (visitor.url, visitor.evaluate("document.cookie")) == (f"{console.url}/", "")
    click(visitor, "button", "Sign out")
    visitor.goto(link)
    expect(visitor.get_by_role("alert")).to_contain_text("That link has been used")


def test_review_by_keyboard(page, owner, exposed):
    held = []
    for name in ("Rent", "Tax", "Water", "Power", "Gas"):
        owner.tell(f"{name} goes to acme.", subject=name, pinned=True)
        held.insert(0, exposed.remember(f"{name} goes to zorblat.", subject=name, **WEB).id)
    click(page, "link", "Review")
    first = page.locator(".case").first
    for words in ("It contradicts a fact that you pinned", WEB["origin"], "Gas goes to acme."):
        expect(first).to_contain_text(words)
    left, right = (side.bounding_box() for side in first.locator(".side").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]

    page.keyboard.press("j")
    press(page, "a")
    press(page, "c")
    for key in ("k", "x", "Tab", "Enter", "j", "j", "x"):
        page.keyboard.press(key)
    expect(page.get_by_text("2 selected")).to_be_visible()
    press(page, "r")
    expect(page.get_by_role("status")).to_contain_text("Rejected 2 records: Gas goes to zorblat.")
    assert [(record.status, record.trust) for record in map(owner.get, held)] == [
        ("rejected", "researched"),
        ("active", "researched"),
        ("active", "told"),
        ("review", "researched"),
        ("rejected", "researched"),
    ]


def test_search_and_the_switch(page, owner, exposed):
    owner.tell("Invoices go to acme.")
    exposed.remember("Invoices get paid at zorblat.", **WEB)
    click(page, "link", "Memory")
    page.get_by_role("searchbox").fill("invoices")
    press(page, "Enter")
    expect(page.locator(".row")).to_have_count(2)
    click(page, "radio", "For an answer")
    expect(page.locator("[data-shown] .row")).to_have_count(2)
    press(page, "ArrowRight")
    expect(page.locator("[data-shown] .text")).to_have_text("Invoices go to acme.")
    expect(page.locator(".withheld")).to_contain_text("You have not confirmed it")


def test_lineage_revise_pin_and_forget(page, console, owner, exposed, clean, folder):
    source = exposed.remember("Zorblat ships on Mondays.", **WEB).id
    summary = clean.remember("Order by Friday.", derived_from=[source]).id
    clean.remember("Zorblat's reminder goes out on Thursday.", derived_from=[summary])
    page.goto(f"{console.url}/records/{summary}")
    expect(page.locator(".arrow.derived")).to_have_count(2)
    lefts = [page.locator(".node", has_text=word).bounding_box()["x"] for word in DAYS]
    assert lefts == sorted(set(lefts))

    page.get_by_role("button", name="Revise").click()
    page.get_by_label("The corrected text").fill("Order by Wednesday.")
    click(page, "button", "Save")
    click(page, "button", "Pin")
    expect(page.locator(".arrow.replaces")).to_have_count(1)
    click(page, "link", "ships on Mondays")
    click(page, "link", "This site")
    expect(page.locator("section", has_text="What stays")).to_contain_text("Order by Wednesday.")
    assert files_holding(folder, "zorblat")
    click(page, "button", "Erase 3 records")
    assert files_holding(folder, "zorblat") == []
    [left] = owner.records(status=["active", "superseded"]).records
    assert (left.text, left.pinned) == ("Order by Wednesday.", True)


def test_a_request_to_forget_is_granted_after_a_preview(page, owner, clean):
    clean.request_forget(owner.tell("Plums are blue.").id)
    click(page, "link", "Review")
    press(page, "f")
    assert owner.summary().records == 1
    click(page, "button", "Erase 1 record")
    expect(page.get_by_text("No agent asks you to forget anything")).to_be_visible()
    assert owner.summary().records == 0


def test_markup_is_inert_and_every_page_is_labelled_and_fits_a_phone(
    page, console, vault, monkeypatch
):
    # The stale record is then fetched, and added to its page, by the script.
    monkeypatch.setattr(stale_scan, "STRETCH", 2)
    page.set_viewport_size({"width": 320, "height": 640})
    for path in plant_everywhere(vault, MARKUP)[1:]:
        page.goto(console.url + path)
        expect(page.locator("main")).to_contain_text("<script>alert(2)</script>")
        assert page.evaluate(INSPECT) == {"planted": 0, "unlabelled": 0, "h1": 1, "width": 320}, (
            path
        )


INSPECT = """({
    planted: document.querySelectorAll("#planted, main script, main img").length,
    unlabelled: [...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
        .filter((field) => !field.labels.length && !field.ariaLabel).length,
    h1: document.querySelectorAll("h1").length,
    width: document.documentElement.scrollWidth,
})"""


def test_the_theme_follows_the_system_and_the_switch(page):
    def ground():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = ground()
    page.emulate_media(color_scheme="dark")
    assert ground() != light
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    assert ground() == light


def test_review_and_revision_work_without_scripts(visitor, browser, console, owner, unwatched):
    note = unwatched.remember("Plums are blue.").id
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(console.new_link())
        page.goto(f"{console.url}/review?tray=unvouched")
        page.get_by_label("Select record").check()
        click(page, "button", "Confirm")
        assert owner.get(note).trust == "told"
        page.goto(f"{console.url}/records/{note}")
        page.get_by_role("button", name="Revise").click()
        expect(page.get_by_label("The corrected text")).to_be_focused()


@contextmanager
def another_port(content):
    """Some other program's page on this machine. It gives its address, and the cookies it gets."""
    cookies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(content.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", cookies
        finally:
            server.shutdown()


def test_another_port_gets_no_cookie_and_its_form_changes_nothing(page, console, owner):
    token = page.locator("[name=token]").first.input_value()
    form = f"""<form method=post action={console.url}/memory><input name=token value={token}>
        <input name=text value=Planted><button>Send</button></form>"""
    with another_port(form) as (address, cookies):
        page.goto(address)
        click(page, "button", "Send")
    expect(page.get_by_text("only from its own pages")).to_be_visible()
    assert set(cookies) == {None}
    assert owner.summary().records == 0
