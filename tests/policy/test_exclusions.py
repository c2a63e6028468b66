import json

import pytest

from onrecord.policy.exclusions import dump_kind


def repeat(template, times=12, joiner="\n"):
    return joiner.join(template.format(n) for n in range(times))


TRACEBACK = (
    "Traceback (most recent call last):\n"
    + repeat('  File "/srv/app/step{0}.py", line 4, in run\n    return step{0}(order)', 3)
    + "\nKeyError: 'total'"
)


@pytest.mark.parametrize(
    "text",
    [
        repeat("SETTING_{}=on"),
        repeat("SETTING_{}=on", joiner=" "),
        "Output of env:\n" + repeat('declare -x SETTING_{}="two words"'),
        "SHELL=/bin/bash HOME=/home/ana LANG=C TERM=xterm TOKEN=[secret:github]",
        json.dumps({"PATH": "/bin"} | {f"SETTING_{n}": "on" for n in range(9)}),
    ],
)
def test_environment_dump(text):
    assert dump_kind(text) == "environment_dump"


@pytest.mark.parametrize(
    "text",
    [
        "total 48\n" + repeat("-rw-r--r--  1 ana staff 512 Mar  3 10:00 notes{}.txt", 5),
        repeat("drwxr-xr-x 2 ana ana 4096 Mar 3 10:00 part{}", 5, " "),
        ".\n├── src\n" + repeat("│   ├── part{}.py") + "\n\n1 directory, 12 files",
        repeat("./src/shop/part{}.py"),
        repeat("C:\\shop\\part{}.cs"),
        repeat("photo{}.jpg", 20, "  "),
    ],
)
def test_file_inventory(text):
    assert dump_kind(text) == "file_inventory"


@pytest.mark.parametrize(
    "text",
    [
        TRACEBACK,
        "java.lang.IllegalStateException: closed\n" + repeat("\tat shop.Cart.add(Cart.java:{})", 4),
        "TypeError: x is undefined\n" + repeat("    at add (/srv/cart.js:{}:7)", 4),
        "panic: nil map\n\ngoroutine 1 [running]:\n"
        + repeat("main.add()\n\t/srv/a.go:{} +0x1d", 3),
        json.dumps({"type": "tool_use", "name": "Bash", "input": {"command": "ls"}}),
        json.dumps({"name": "search", "arguments": {"query": "invoices"}}, indent=2),
        repeat("2025-03-01 10:00:00 INFO worker {} started"),
        repeat("tests/test_cart.py::test_{} PASSED"),
        repeat("ana@box:~/shop$ git status -s\n M cart{}.py\n?? notes", 3),
    ],
)
def test_tool_trace(text):
    assert dump_kind(text) == "tool_trace"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I prefer tea in the morning.",
        "Staging needs DEBUG=0, REGION=eu and WORKERS=4.",
        repeat("Set OPTION_{}=1 when the queue backs up."),
        "The cart is in src/shop/cart.py and its tests are in tests/test_cart.py.",
        repeat("├── part{}.py  # prices and discounts"),
        repeat("src/shop/part{}.py holds the pricing rules"),
        "The import fails with KeyError: 'total' when a cart is empty.",
        "Empty carts have no total, so the nightly job crashes on them. " * 3 + "\n" + TRACEBACK,
        "To release:\n$ git pull\n$ make test\n$ make build\n$ make upload\nThen tell Ana.",
        repeat("Then run step {0}:\n$ make step{0}", 5),
        'The API wants "tool_choice": {"type": "tool_use"} whenever we force a call to a tool.',
        json.dumps({"name": "Ana", "drinks": "tea"}),
        repeat("2025-03-01 10:0{} met Ana at the office (second floor)", 9),
        repeat("https://docs.example/guide/page{}"),
        "Shopping:\n" + repeat("- item {}"),
    ],
)
def test_note_is_kept(text):
    assert dump_kind(text) is None
