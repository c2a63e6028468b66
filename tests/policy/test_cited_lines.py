import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.model.citations import Passage
from onrecord.policy.staleness.cited_lines import CitedFile

SETTINGS = "[cache] on size [mail] on host [logs] off level"


def file(words):
    return CitedFile(words.split(), "salt")


@pytest.mark.parametrize(
    ("now", "holds"),
    [
        ("[cache] on size [mail] off host [logs] off level", False),
        ("[cache] on size [mail] off host [logs] on level", False),
        ("[cache] on size [logs] off level", False),
        ("[cache] off size [mail] on host [logs] off level", True),
        ("[cache] on size [email] on server [logs] off level", True),
        ("[mail] on host [logs] off level [cache] on size", True),
    ],
)
def test_a_repeated_line_is_not_vouched_for_by_its_copy(now, holds):
    assert file(now).has(file(SETTINGS).passage(4, 1)) is holds


@pytest.mark.parametrize(
    ("now", "span"),
    [
        ("x a B1 B2 B3 d", (2, 3)),
        ("x y A B C d", (3, 2)),
        ("x a B C D", (2, 2)),
        ("A B C D", (1, 2)),
        ("a d", None),
        ("A", None),
    ],
)
def test_changed_lines_are_found_by_their_neighbours(now, span):
    assert file(now).span(file("a b c d").passage(1, 2)) == span


_lines = st.lists(st.sampled_from(["a", "b", "cc", "dd", "e", ""]), max_size=8)


@given(_lines, _lines.filter(any), _lines, st.lists(st.just("new"), max_size=3))
def test_lines_added_around_a_passage_never_change_it(above, cited, below, added):
    passage = CitedFile([*above, *cited, *below], "salt").passage(len(above), len(cited))
    assert Passage.decode(passage.encode()) == passage
    now = CitedFile([*added, *above, *cited, *below, *added], "salt")
    assert now.has(passage)
    assert now.span(passage)[1] == len(cited)
    assert not CitedFile([*above, *["new"] * len(cited), *below], "salt").has(passage)
