import re

import pytest

from onrecord.language import patterns

SOURCE = r"(?P<word>[a-zà-ÿ]+)-(\d{2,4})(?<!99)\b|(?:first|second|third|fourth) (?=place)"


@pytest.mark.parametrize("flags", [0, re.IGNORECASE | re.MULTILINE])
def test_a_kept_program_is_the_pattern_that_re_compiles(flags):
    for _ in ("made", "read back"):
        pattern = patterns._from_program(SOURCE, int(flags))
        assert pattern == re.compile(SOURCE, flags)
        assert pattern.search("a café-12").groupdict() == {"word": "café"}


def test_other_internals_fall_back_to_compiling(monkeypatch):
    monkeypatch.setattr(patterns, "_internals", object)
    assert patterns.compiled(SOURCE + "|other").search("other")
