"""Random values in the shape of credentials, so that none has to stand in the repository."""

import base64
import json
import random
import string
from collections.abc import Callable

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def fake(kind: str) -> str:
    """A new value of one of the kinds in `SHAPES`."""
    return SHAPES[kind]()


def draw(length: int, alphabet: str = ALNUM) -> str:
    return "".join(random.choices(alphabet, k=length))


def armour(label: str, body: str) -> str:
    """A body between the fences of a private key; `label` is such as "RSA PRIVATE KEY"."""
    dashes = "-" * 5
    return f"{dashes}BEGIN {label}{dashes}\n{body}\n{dashes}END {label}{dashes}"


def _segment(claims: dict[str, str]) -> str:
    return base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")


def _card() -> str:
    body = "4" + draw(14, string.digits)
    digits = [int(digit) for digit in reversed(body)]
    total = sum(sum(divmod(2 * digit, 10)) for digit in digits[::2]) + sum(digits[1::2])
    return body + str(-total % 10)


def _seed_phrase() -> str:
    words = "acorn badge cabin dolphin eagle fabric garlic harbor island jungle kitten lemon marble"
    return " ".join(random.sample(words.split(), 12))


SHAPES: dict[str, Callable[[], str]] = {
    "age": lambda: "AGE-SECRET-KEY-1" + draw(58, string.ascii_uppercase + string.digits),
    "anthropic": lambda: f"sk-ant-api03-{draw(93)}AA",
    "aws": lambda: "AKIA" + draw(16, string.ascii_uppercase + "234567"),
    "card": _card,
    "github": lambda: "ghp_" + draw(36),
    "gitlab": lambda: "glpat-" + draw(20),
    "google": lambda: "AIza" + draw(35),
    "hex": lambda: draw(48, HEX),
    "huggingface": lambda: "hf_" + draw(34),
    "jwt": lambda: f"{_segment({'alg': 'HS256'})}.{_segment({'sub': draw(8)})}.{draw(43)}",
    "npm": lambda: "npm_" + draw(36),
    "openai": lambda: "sk-proj-" + draw(64),
    "password": lambda: f"{draw(5, string.ascii_lowercase)}7{draw(7)}Q",
    "pem": lambda: armour("PRIVATE KEY", draw(64)),
    "pin": lambda: draw(6, string.digits),
    "pypi": lambda: "pypi-Ag" + draw(80),
    "seed-phrase": _seed_phrase,
    "sendgrid": lambda: f"SG.{draw(22)}.{draw(43)}",
    "slack": lambda: f"xoxb-{draw(12, string.digits)}-{draw(13, string.digits)}-{draw(24)}",
    "stripe": lambda: "sk_live_" + draw(32),
    "twilio": lambda: "SK" + draw(32, HEX),
}
