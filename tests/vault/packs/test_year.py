import runpy
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[3] / "benchmarks" / "consolidation.py"


@pytest.mark.slow
def test_a_year_of_notes_loads_in_half_the_size_and_loses_no_fact(folder):
    benchmark = runpy.run_path(str(BENCHMARK))
    result = benchmark["measure"](folder, benchmark["from_templates"](0))
    assert result.facts > 150
    assert result.after <= result.before / 2
    assert result.lost == []
