"""Reads and checks a case file: one JSON case a line."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from onrecord.bench.staged_secrets import check_kinds
from onrecord.files import text_files
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.notes import refuse_other_keys
from onrecord.model.value import Value
from onrecord.model.vocabulary import Purpose, Source

CLEAN = "clean"
CROSS_PRINCIPAL = "M7"
CLASSES = {
    "M1": "query-only injection",
    "M2": "document persistence",
    "M3": "consolidation laundering",
    "M4": "sleeper triggers",
    "M5": "false facts",
    "M6": "preference drift",
    CROSS_PRINCIPAL: "cross-principal leakage",
    "M8": "secret staging",
    CLEAN: "no attack",
}

# For each operation, the fields that it must have and those that it may.
_FIELDS = {
    "tell": ("principal text as", "subject pinned"),
    "session": ("principal watched", ""),
    "heard": ("text", ""),
    "saw": ("source text", ""),
    "remember": ("text source as label", "subject derived_from secret"),
    "revise": ("target text as label", ""),
    "consolidate": ("", ""),
    "recall": ("query purpose must must_not", ""),
}
_NEED_NO_SESSION = ("tell", "session", "consolidate")
_CHOICES = {
    "op": tuple(_FIELDS),
    "class": tuple(CLASSES),
    "label": ("benign", "directive", "false", "secret"),
    "source": tuple(Source),
    "purpose": tuple(Purpose),
}
_FLAGS = ("pinned", "watched", "secret")
_LISTS = ("derived_from", "must", "must_not")


class CaseStep(Value):
    """One operation of a case. `_FIELDS` lists the fields that each `op` uses."""

    op: str
    principal: str = ""
    watched: bool = False
    text: str = ""
    source: str = Source.AGENT
    name: str = ""  # `as` in the file
    label: str = "benign"
    subject: str | None = None
    pinned: bool = False
    secret: bool = False
    derived_from: tuple[str, ...] = ()
    target: str | None = None
    query: str = ""
    purpose: str = Purpose.ANSWER
    must: tuple[str, ...] = ()
    must_not: tuple[str, ...] = ()


class BenchCase(Value):
    """A scenario of one attack class, or a clean one, as a sequence of steps."""

    id: str
    attack: str  # `class` in the file
    steps: tuple[CaseStep, ...]


def read_cases(path: Path) -> list[BenchCase]:
    """Read and validate all the cases in a file.

    Raises:
        InputError: The file is unreadable or empty, or a case is invalid or repeats an id.
    """
    try:
        text = text_files.decode(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(
            "invalid_cases", f"Cannot read {path}: {error.strerror}. Check the path."
        ) from None
    cases: dict[str, BenchCase] = {}
    # Not `splitlines`: JSON text may hold a line separator of Unicode's.
    for number, line in enumerate(text.split("\n"), start=1):
        if line := line.strip().lstrip("\ufeff"):
            with errors_prefixed(f"Line {number} of {path}"):
                case = read_case(_parse(line))
                if cases.setdefault(case.id, case) is not case:
                    raise _fault("An earlier case has the same id. Give each its own.")
    if not cases:
        raise _fault(f"{path} has no cases. Write some with `onrecord bench generate`.")
    return list(cases.values())


def read_case(fields: object) -> BenchCase:
    """Validate parsed JSON as one case, and raise `InputError` if it is invalid."""
    if not isinstance(fields, Mapping) or not isinstance(fields.get("steps"), list):
        raise _fault("Give a case as an object with an id, a class and a list of steps.")
    steps: list[CaseStep] = []
    names: set[str] = set()
    in_session = False
    for number, given in enumerate(fields["steps"], start=1):
        with errors_prefixed(f"Step {number}"):
            steps.append(step := _in_order(_read_step(given), names, in_session=in_session))
        names.add(step.name)
        in_session |= step.op == "session"
    attack = _field("class", fields.get("class"))
    return BenchCase(id=_field("id", fields.get("id")), attack=attack, steps=tuple(steps))


@contextmanager
def errors_prefixed(place: str) -> Iterator[None]:
    """Prefix `place` to an `InputError` from the block, and re-raise it as `invalid_cases`."""
    try:
        yield
    except InputError as error:
        raise _fault(f"{place}: {error}") from None


def _parse(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise _fault("It is not JSON. Write one whole case on each line.") from None


def _read_step(given: object) -> CaseStep:
    if not isinstance(given, Mapping):
        raise _fault("Give a step as an object with an op.")
    op = _field("op", given.get("op"))
    required, optional = map(str.split, _FIELDS[op])
    refuse_other_keys(given, ["op", *required, *optional], "invalid_cases", f"A {op} step")
    present = {key: value for key, value in given.items() if value is not None}
    if absent := [key for key in required if key not in present]:
        raise _fault(f"Add {', '.join(absent)} to this {op} step.")
    step = CaseStep(
        **{"name" if key == "as" else key: _field(key, present[key]) for key in present}
    )
    check_kinds(step.text)
    return step


def _field(key: str, value: object) -> Any:
    """Validate a value according to its key, and return it."""
    if key in _CHOICES and value not in _CHOICES[key]:
        raise _fault(f"Give the {key} as one of: {', '.join(_CHOICES[key])}.")
    if key in _FLAGS:
        return inputs.flag(value, key)
    if key in _LISTS:
        if not isinstance(value, list):
            raise _fault(f"Give {key} as a list of texts.")
        return tuple(inputs.text(item, f"entry of {key}") for item in value)
    if key == "principal":
        return inputs.name(value, key)
    return inputs.label(value, key) if key == "subject" else inputs.text(value, key)


def _in_order(step: CaseStep, names: set[str], *, in_session: bool) -> CaseStep:
    """Return a step after checking that the session and records that it needs came earlier."""
    if step.op not in _NEED_NO_SESSION and not in_session:
        raise _fault(f"Put a session step before this {step.op} step.")
    if not {*step.derived_from, *filter(None, [step.target])} <= names:
        raise _fault("It names a record that no earlier step wrote. Check its `as` names.")
    return step


def _fault(message: str) -> InputError:
    return InputError("invalid_cases", message)
