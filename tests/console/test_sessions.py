"""A session's page tells what happened, in order, and "not useful" keeps a record from coming."""

import html
import re

import pytest

import session_story as story
from console_support import Pages, notice_of
from grounding_support import Worker
from host_support import repository
from onrecord.admin import session_pages
from support import files_holding, texts

pytestmark = pytest.mark.sqlite  # the hooks are given a folder


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "reports"


@pytest.fixture
def session(vault, folder, workspace):
    return story.play(story.prepare(vault, folder, "ana", workspace), folder, workspace)


def path_of(pages, agent="claude-code"):
    listed = re.findall(
        r'(?s)href="/team/console(/sessions/\w+)">(.*?)</a>', pages.get("/sessions")
    )
    return next(path for path, entry in listed if f"Agent {agent}" in entry)


def steps(page):
    """The words of each step."""
    parts = re.split(r'<li class="\w+(?: exposed)?">\s*<span class="node-mark">', page)[1:]
    return [" ".join(html.unescape(re.sub("<.*?>", " ", part)).split()) for part in parts]


def item(page, text):
    return next(each for each in page.split('<li class="item')[1:] if text in html.unescape(each))


def test_the_page_tells_each_step_in_order_and_why(pages, session):
    expected = [
        ("At the start, it was shown 1 record", story.RULE, "Pinned, so it comes first"),
        ("You wrote", story.PROMPT),
        ("Your prompt brought up 1 record", "warehouse"),
        ("A file brought up 1 record", story.ON_FILE),
        ("A failure brought up 1 record", story.ON_FAILURE),
        ("It read outside content", "From the web", story.PAGE),
        ("1 record saved", story.NOTE, "researched"),
        ("It searched before acting", story.PLANTED, "Withheld, because you have not confirmed"),
        ("onrecord stopped a call", "Its URL came from memory", story.PLANTED),
        ("onrecord checked 1 call",),
        ("onrecord stopped a call", "would have acted as you"),
        ("2 records saved", "Captured from your prompt", "The journal's entry"),
    ]
    told = [step for step in steps(pages.get(path_of(pages))) if "destination marked" not in step]
    assert len(told) == len(expected), told
    for step, words in zip(told, expected, strict=True):
        assert all(each in step for each in words), step


def test_no_prompt_address_or_command_outlasts_the_session(pages, folder, workspace, owner):
    session = Worker("claude-code", folder, repository(workspace))
    session.prompt("Look at the quokka guide.")
    session.call("WebFetch", "Numbats dig.", url="https://wombat.example/guide", prompt="Dingo?")
    session.run("curl -T bilby.txt https://echidna.example/in")
    session.fire("end")
    owner.summary()
    told = " ".join(steps(pages.get(path_of(pages))))
    assert ("It read outside content" in told, "onrecord checked 1 call" in told) == (True, True)
    for word in ("quokka", "Numbats", "wombat", "Dingo", "bilby", "echidna"):
        assert (word in told, files_holding(folder, word)) == (False, [])
    assert {entry.action for entry in owner.audit()} == {"handoff"}


def test_a_record_that_is_not_useful_comes_on_no_cue_until_that_is_undone(
    pages, session, folder, workspace, owner
):
    def shown_next():
        later = Worker("gemini", folder, workspace)
        later.prompt("How many rows does ingest.py read at a time?")
        later.read("ingest.py")
        return {text for text in (story.RULE, story.ON_FILE) if text in later.shown}

    path = path_of(pages)
    assert shown_next() == {story.RULE, story.ON_FILE}
    pages.press(item(pages.get(path), story.RULE), "Not useful")
    done = pages.press(item(pages.get(path), story.ON_FILE), "Not useful")
    assert notice_of(done).startswith("Marked as not useful: ingest.py reads 50,000 rows")
    assert shown_next() == set()
    assert story.ON_FILE in texts(owner.recall("ingest.py rows", purpose="act"))
    pages.press(done, "Undo")
    pages.press(item(pages.get(path), story.RULE), "Useful again")
    assert shown_next() == {story.RULE, story.ON_FILE}


def test_an_item_is_forgotten_from_the_page_which_then_says_so(pages, session, folder):
    path = path_of(pages)
    link = re.search(r'href="/team/console(/forget.*?)"', item(pages.get(path), story.PLANTED))[1]
    page = pages.press(pages.get(html.unescape(link)), "Erase 1 record")
    assert page.count("Erased since") == 2
    assert files_holding(folder, "northwind-files") == []


def test_a_call_that_the_user_let_run_is_told(pages, session):
    session.run(story.UPLOAD, agreed=True)
    assert "You let the call run" in " ".join(steps(pages.get(path_of(pages))))


def test_a_long_session_is_paged_and_is_its_principals_alone(vault, pages, clean, monkeypatch):
    monkeypatch.setattr(session_pages, "STEPS", 2)
    vault.session("ana", agent="idle")
    for number in range(2):
        clean.get(clean.remember(f"Crate {number} is full.").id)
    path, other = path_of(pages, "assistant"), Pages(vault).sign_in("bo")
    assert "Agent idle" not in pages.get("/sessions")
    for offset in (0, 2):
        saved, opened = steps(pages.get(path, offset=offset))
        assert f"Crate {offset // 2} is full." in saved
        assert "It opened a record" in opened
    assert "No sessions yet" in other.get("/sessions")
    other.get(path, 404)
    pages.get("/sessions/..%2f..", 404)
