import random

from onrecord.model.queries import Outline
from onrecord.search.record_columns import NOWHERE, RecordColumns, in_batches


def test_threads_are_linked_alike_in_one_update_or_many():
    rng = random.Random(1)
    threads = [rng.choice([None, "a", "b", "c"]) for _ in range(60)]
    outlines = [Outline(n * 2, "active told p", 0, None, t, None, 1) for n, t in enumerate(threads)]
    for step in (60, 7, 1):
        columns = RecordColumns()
        for start in range(0, 60, step):
            assert columns.update(in_batches(outlines[start : start + step]))
        for place, thread in enumerate(threads):
            mates = [n for n, other in enumerate(threads) if thread and other == thread] or [place]
            turn, padded = mates.index(place), [NOWHERE, *mates, NOWHERE]
            found = [columns[name][place] for name in ("before", "turn", "after")]
            assert found == [padded[turn], turn, padded[turn + 2]]
