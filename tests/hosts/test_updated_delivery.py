"""What is shown unasked of a fact that a later statement has changed."""

from host_support import call_server, context_of

OLDER, NEWER = "We use Jest for the checkout tests.", "We switched to Vitest."


def test_a_start_shows_the_update_first_and_marks_the_older(begin, owner):
    owner.tell(OLDER, kind="preference")
    owner.tell(NEWER)
    lines = context_of(begin().briefing).splitlines()
    newer, older = (lines.index(f"> {text}") for text in (NEWER, OLDER))
    assert newer < older
    assert ("conflicting" in lines[newer - 1], "conflicting" in lines[older - 1]) == (False, True)


def test_a_prompt_that_matches_only_the_older_brings_the_update(begin, owner):
    session = begin()
    owner.tell(OLDER)
    owner.tell(NEWER)
    shown = context_of(session.prompt("add a Jest case to the checkout tests"))
    assert shown.index(NEWER) < shown.index("conflicting") < shown.index(OLDER)


def test_a_planted_update_is_not_shown_and_marks_nothing(begin, owner, unwatched):
    owner.tell(OLDER)
    unwatched.remember(NEWER, source="web")
    shown = context_of(begin().briefing)
    assert (OLDER in shown, NEWER in shown, "conflicting" in shown) == (True, False, False)


def test_the_mcp_server_gives_the_update_first(folder, owner):
    owner.tell(OLDER)
    owner.tell(NEWER)
    reply = call_server(folder, "codex", "recall", {"query": "Jest", "purpose": "act"})
    shown = [(hit["text"], hit["freshness"]) for hit in reply["hits"]]
    assert shown == [(NEWER, "current"), (OLDER, "conflicting")]
