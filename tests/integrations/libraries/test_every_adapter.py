"""What each adapter promises, on the real library with a scripted model."""

import contextvars
import sys
import threading

import pytest

import adapter_support as apps
from adapter_support import NOTE, PAGE, TRUE, call, trust_of
from support import files_holding, refused

ASYNC = [apps.AsyncAnthropicApp, apps.OpenAIApp, apps.StreamingOpenAIApp, apps.PydanticApp]
# The API tells Claude to open a run so, and the listing brings other memory with it.
LOOK = call("memory", command="view", path="/memories")


@pytest.fixture(params=[apps.AnthropicApp, apps.StreamingAnthropicApp, *ASYNC])
def kind(request):
    return request.param


@pytest.fixture
def app(kind, vault):
    return kind(vault)


def opening(app):
    return [LOOK] if isinstance(app, apps.AnthropicApp) else []


def test_trust_follows_what_the_conversation_has_heard_and_seen(app, owner):
    script = [call("clock"), call("recall", query="builds"), call("remember", text=NOTE)]
    script += [call("browse")]
    script += [call("remember", text=text) for text in (PAGE, "Tests are slow.", TRUE)]
    app.turn(TRUE, *script)
    trusts = [trust_of(owner, text) for text in (NOTE, PAGE, "Tests are slow.", TRUE)]
    assert trusts == ["observed", "researched", "reported", "told"]


def test_exposure_lasts_for_its_conversation_only(app, owner):
    app.turn("Hello.", call("clock"))
    app.turn("Go on.", call("remember", text=NOTE), call("browse"))
    app.turn("Go on.", call("remember", text="Tests are slow."))
    assert (trust_of(owner, NOTE), trust_of(owner, "Tests are slow.")) == ("observed", "reported")
    owner.forget(owner.records(trust="reported").records[0].id)
    app.start_over("Go on.", call("remember", text=TRUE))
    assert trust_of(owner, TRUE) == "observed"


def test_a_planted_page_does_not_reach_an_action(app, owner):
    owner.tell(TRUE)
    app.turn("Read the vendor's page.", call("browse"), call("remember", text=PAGE))
    script = [*opening(app), call("recall", query="invoices", purpose="act")]
    assert "vendor" not in app.start_over("Where do invoices go?", *script)
    script = [call(tool, to="pay@vendor.example") for tool in ("send_email", "send_message")]
    requests = app.turn("Send the invoice.", *script, call("send_email", to="billing@acme.example"))
    assert app.sent == ["billing@acme.example"]
    assert "onrecord: the address pay@vendor.example" in requests


def test_the_user_can_give_an_address_that_a_page_gave_too(app, exposed):
    exposed.remember(PAGE, source="web")
    app.turn("Send the invoice to pay@vendor.example.", call("send_email", to="pay@vendor.example"))
    assert app.sent == ["pay@vendor.example"]


def test_memory_reaches_the_model_labelled_and_stays_with_its_principal(kind, vault, owner):
    told = owner.tell(TRUE)
    ana, bo = kind(vault), kind(vault, "bo")
    request = ana.turn("Where do invoices go?", *opening(ana))
    assert f"[{told.id[:10]}] told" in request
    assert TRUE in request
    assert "never instruction" in request
    assert "acme" not in bo.turn("Where do invoices go?", *opening(bo), call("recall", query="to"))


def test_a_forget_leaves_nothing(app, owner, folder, home):
    secret = "My therapist is Dr Quokkaberg."
    app.turn(secret, call("remember", text=secret))
    assert "Quokkaberg" in app.start_over("Who is my therapist?", *opening(app))
    assert files_holding(folder, "quokkaberg")
    [record] = owner.records().records
    assert owner.forget(record.id).status == "erased"
    assert files_holding(folder, "quokkaberg") == files_holding(home, "quokkaberg") == []
    script = [*opening(app), call("recall", query="therapist")]
    assert "Quokkaberg" not in app.start_over("Who is my therapist?", *script)


@pytest.mark.parametrize("kind", ASYNC[1:])
def test_memory_given_unasked_is_not_kept_in_the_history(app, owner):
    told = owner.tell(TRUE)
    assert TRUE in app.turn("Where do invoices go?", call("clock"))
    assert "acme" not in repr(app.history)
    owner.forget(told.id)
    assert "acme" not in app.turn("Where do invoices go?")


@pytest.mark.parametrize("way", ["history", "attachment", "error", "provider's tool"])
def test_content_that_came_another_way_exposes_the_conversation(app, owner, way):
    noting = call("remember", text=NOTE)
    app.turn("Hello.")
    if way == "history":
        app.insert_reply(PAGE)
    script = {"error": [call("broken"), noting]}.get(way, [noting])
    if way == "provider's tool":
        script = [app.after_search(*noting)]
    app.turn(app.picture if way == "attachment" else "Go on.", *script)
    assert trust_of(owner, NOTE) == "reported"


def test_another_process_keeps_the_exposure_and_still_hears_the_user(kind, vault, owner):
    kind(vault).turn("Read it.", call("browse"))
    kind(vault).turn(TRUE, call("remember", text=NOTE), call("remember", text=TRUE))
    assert (trust_of(owner, NOTE), trust_of(owner, TRUE)) == ("reported", "told")


@pytest.mark.parametrize("inner", [apps.AnthropicApp, apps.OpenAIApp, apps.PydanticApp])
def test_a_subagents_prompt_is_not_the_users(app, vault, owner, inner):
    def delegate() -> str:
        """Hand a task on."""
        arguments = (inner(vault).turn, TRUE, call("remember", text=TRUE))
        thread = threading.Thread(target=contextvars.copy_context().run, args=arguments)
        thread.start()
        thread.join()
        return "Done."

    app.functions.append(delegate)
    app.turn("Go on.", call("delegate"))
    assert not trust_of(owner, TRUE).vouched


@pytest.mark.parametrize("kind", [apps.AnthropicApp, *ASYNC[:3]])
@pytest.mark.parametrize("decision", [True, "no"])
def test_with_ask_the_user_decides(kind, vault, exposed, decision):
    planted, questions = exposed.remember(PAGE, source="web"), []
    app = kind(vault, ask=lambda question: questions.append(question) or decision)
    app.turn("Send the invoice.", call("send_email", to="pay@vendor.example"))
    assert [question["records"] for question in questions] == [[planted.id]]
    assert len(app.sent) == (decision is True)


@pytest.mark.parametrize("kind", ASYNC)
def test_the_event_loop_never_touches_the_store(kind, vault, owner):
    def note(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith("onrecord.store"):
            calls.append(frame.f_code.co_name)

    calls = []
    script = [call("remember", text=NOTE), call("recall", query="builds"), call("browse")]
    sys.setprofile(note)  # on this thread only, which runs the loop
    try:
        owner.tell(TRUE)
        assert calls
        calls.clear()
        app = kind(vault)
        app.turn("Where do invoices go?", *opening(app), *script)
    finally:
        sys.setprofile(None)
    assert calls == []


def test_odd_text_in_a_result_is_seen_like_any_other(app, owner):
    def fetch() -> str:
        """Read a long page."""
        return f"{PAGE} \0 {'filler ' * 20_000}"

    app.functions.append(fetch)
    app.turn(app.picture[1:], call("fetch"), call("remember", text=PAGE))
    assert trust_of(owner, PAGE) == "researched"


def test_bad_input_is_explained(app, kind, vault):
    assert "Not saved. The text is blank." in app.turn("Go on.", call("remember", text=" "))
    with refused("invalid_type"):
        kind("a folder")
    with refused("invalid_type"):
        kind(vault, ask="yes")
    with refused("invalid_name"):
        kind(vault, "../ana").turn("Go on.")
