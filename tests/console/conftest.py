import pytest

from console_support import Pages, chromium, find_chromium, serving

PATIENCE_MS = 30_000


@pytest.fixture
def pages(vault):
    """A signed-in owner, on a server that is mounted under a prefix."""
    return Pages(vault).sign_in("ana")


@pytest.fixture
def device():
    """Options for the browser's context. A test parametrizes this to get a phone."""
    return {}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """One Chromium for all the tests of a file."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    if not find_chromium():
        yield None
        return
    with chromium(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def console(vault):
    with serving(vault, "ana") as running:
        yield running


@pytest.fixture
def visitor(browser, missing, console, device):
    """Not signed in. A script error, dialog or breach of the policy fails the test."""
    if browser is None:
        missing("Chromium on PATH")
    with browser.new_context(**device) as context:
        context.set_default_timeout(PATIENCE_MS)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
        yield page
    assert faults == []


@pytest.fixture
def page(visitor, console):
    visitor.goto(console.new_link())
    return visitor
