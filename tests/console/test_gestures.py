"""Real pointer, touch, key and history events decide only what the owner chose."""

import pytest
from playwright.sync_api import expect

from console_support import click, press

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 375, "height": 1_500}, "has_touch": True, "is_mobile": True}
NO_SCRIPTS = {"java_script_enabled": False}
NAMES = ("Rent", "Tax", "Water", "Power", "Gas", "Post", "Fuel", "Milk", "Bread")
PLACES = """[...document.querySelectorAll(".case button, .bulk button")].map((button) => {
    const { x, y, width } = button.getBoundingClientRect();
    return [x, button.closest(".bulk") ? 0 : y + scrollY, width];
})"""


@pytest.fixture
def held(page, console, owner, exposed):
    """The ids of the cards on the open review page, from the top."""
    ids = []
    for name in NAMES:
        owner.tell(f"{name} goes to acme.", subject=name, pinned=True)
        ids.insert(0, exposed.remember(f"{name} goes to zorblat.", subject=name, source="web").id)
    page.goto(f"{console.url}/review")
    return ids


def decided(owner, ids):
    """The status of each record that is no longer held, by the place of its card."""
    return {n: r.status for n, r in enumerate(map(owner.get, ids)) if not r.status.held}


def middle(element):
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def button(page, card, name):
    return page.locator(".case").nth(card).get_by_role("button", name=name)


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desk", "phone"])
def test_no_button_moves_when_a_card_is_pressed_or_ticked(page, owner, held):
    before = page.evaluate(PLACES)
    page.get_by_label("Select record").nth(2).check()
    assert page.evaluate(PLACES) == before
    page.get_by_label("Select record").nth(2).uncheck()
    page.mouse.move(*middle(button(page, 1, "Reject")))
    page.mouse.down()
    expect(page.locator(".current")).to_contain_text("Milk")
    assert page.evaluate(PLACES) == before
    with page.expect_navigation():
        page.mouse.up()
    assert decided(owner, held) == {1: "rejected"}


@pytest.mark.parametrize("device", [PHONE, PHONE | NO_SCRIPTS], ids=["scripts", "none"])
def test_the_second_half_of_a_double_tap_misses_the_next_record(page, owner, held):
    place = middle(button(page, 0, "Confirm"))
    # However slow this machine is, the page sees no time pass between the taps.
    animations = page.context.new_cdp_session(page)
    animations.send("Animation.enable")
    animations.send("Animation.setPlaybackRate", {"playbackRate": 0})
    with page.expect_navigation():
        page.touchscreen.tap(*place)
    page.touchscreen.tap(*place)
    animations.send("Animation.setPlaybackRate", {"playbackRate": 1})
    # The next card's button is in that very place, and works once it has been there a moment.
    assert middle(button(page, 0, "Confirm")) == place
    with page.expect_navigation():
        button(page, 0, "Reject").tap()
    assert decided(owner, held) == {0: "active", 1: "rejected"}


@pytest.mark.parametrize("device", [{"viewport": {"width": 1_200, "height": 1_500}}])
def test_a_double_click_that_closes_the_notice_misses_the_button_under_it(page, owner, held):
    press(page, "r")
    under, close = button(page, 0, "Confirm"), page.get_by_role("link", name="Dismiss")
    under.click(trial=True)
    from_x, from_y = middle(close)
    x, y = middle(under)
    move = "(notice, [x, y]) => (notice.style.translate = `${x}px ${y}px`)"
    page.locator(".notice").evaluate(move, [x - from_x, y - from_y])
    page.mouse.dblclick(x, y)
    expect(close).to_have_count(0)
    expect(under).to_be_focused()
    press(page, "a")
    assert [owner.get(each).trust for each in held[:3]] == ["researched"] * 3
    assert decided(owner, held) == {0: "rejected", 1: "active"}


def test_a_key_that_bounces_decides_once(page, owner, held):
    page.clock.set_fixed_time("2030-01-01T00:00:00Z")
    press(page, "c")
    page.keyboard.press("c")
    press(page, "r")
    assert decided(owner, held) == {0: "active", 1: "rejected"}


def test_back_returns_to_the_record_that_was_opened_wherever_it_now_is(page, owner, held):
    for _ in range(6):
        page.keyboard.press("j")
    press(page, "o")
    owner.reject(held[0])
    page.go_back()
    expect(page.locator(".current")).to_contain_text("Water")
    page.locator(".current").scroll_into_view_if_needed()
    press(page, "c")
    assert decided(owner, held) == {0: "rejected", 6: "active"}


def test_a_key_only_shows_a_card_that_is_off_screen(page, owner, held):
    page.mouse.wheel(0, 2_000)
    expect(page.locator(".current")).not_to_be_in_viewport()
    page.keyboard.press("c")
    expect(page.locator(".current")).to_be_in_viewport()
    press(page, "r")
    assert decided(owner, held) == {0: "rejected"}


def test_back_restores_no_tick_and_makes_no_other_card_current(page, owner, held):
    for card in (0, 1):
        page.get_by_label("Select record").nth(card).check()
    press(page, "r")
    page.go_back()
    expect(page.locator(".case")).to_have_count(7)
    expect(page.locator(":checked, .current")).to_have_count(0)
    for key in "cj":
        page.keyboard.press(key)
    expect(page.locator(".current")).to_be_in_viewport()
    assert decided(owner, held) == {0: "rejected", 1: "rejected"}


def test_an_old_tab_overrides_nothing_and_the_notice_undoes(page, console, owner, held):
    other = page.context.new_page()
    other.goto(f"{console.url}/review")
    with other.expect_navigation():
        button(other, 0, "Reject").click()
    page.bring_to_front()
    with page.expect_navigation():
        button(page, 0, "Confirm").click()
    expect(page.get_by_role("alert")).to_contain_text("It is now rejected. Nothing was decided")
    other.bring_to_front()
    expect(other.get_by_role("status")).to_contain_text("Rejected Bread goes to zorblat.")
    assert decided(owner, held) == {0: "rejected"}
    click(other, "button", "Undo")
    assert decided(owner, held) == {}


@pytest.mark.parametrize("device", [{}, NO_SCRIPTS], ids=["scripts", "none"])
def test_a_double_click_on_erase_says_that_it_worked(page, console, owner):
    fact = owner.tell("Plums are blue.").id
    page.goto(f"{console.url}/forget?id={fact}")
    page.mouse.dblclick(*middle(page.get_by_role("button", name="Erase")), delay=5)
    expect(page.locator("main")).to_contain_text("Erased")
    assert owner.summary().records == 0


@pytest.mark.parametrize("device", [PHONE | {"viewport": {"width": 320, "height": 640}}])
def test_not_useful_returns_to_its_item_on_the_sessions_page(page, owner, clean):
    for name in NAMES:
        owner.tell(f"{name} goes to acme.")
    last = clean.recall("acme").hits[-1].text
    click(page, "link", "Sessions")
    click(page, "link", "Agent assistant")
    page.get_by_text("4 more").tap()
    item = page.locator(".item", has_text=last)
    with page.expect_navigation():
        item.get_by_role("button", name="Not useful").tap()
    expect(page.get_by_role("status")).to_contain_text(f"Marked as not useful: {last}")
    expect(item.get_by_role("button", name="Useful again")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    click(page, "button", "Undo")
    expect(page.get_by_text("not shown unasked")).to_have_count(0)
