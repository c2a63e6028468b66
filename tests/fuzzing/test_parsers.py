"""Whatever a parser is given, it gives a result, or refuses on one line and changes nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzing.mutations import EDITS
from fuzzing.targets import TARGETS

_NUMBERS = st.integers(0, 9_999)
_EDITS = st.lists(st.tuples(st.sampled_from(EDITS), _NUMBERS, _NUMBERS), min_size=1, max_size=3)


@pytest.mark.parametrize("name", TARGETS)
def test_an_edited_sample_gives_a_result_or_a_clean_refusal(name, rig):
    target = TARGETS[name]
    seeds = target.seeds(rig)
    assert [rig.attempt(target, seed) for seed in seeds] == [None] * len(seeds)

    @settings(max_examples=15)
    @given(st.sampled_from(seeds), _EDITS)
    def attempt(data, edits):
        for edit, where, what in edits:
            data = edit(data, where, what)
        rig.attempt(target, data)

    attempt()
