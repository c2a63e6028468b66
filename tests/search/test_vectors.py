import numpy as np

from onrecord.search.vectors import VectorIndex


def test_a_large_index_finds_what_an_exact_scan_finds():
    rng = np.random.default_rng(1)
    topics = rng.normal(0, 20, (300, 100))
    vectors = (topics[rng.integers(300, size=9_000)] + rng.normal(0, 12, (9_000, 100))).astype(
        np.int8
    )
    index = VectorIndex(100)
    for start in range(0, 9_000, 700):
        index.extend([(n + 1, vectors[n].tobytes()) for n in range(start, min(start + 700, 9_000))])
    units = vectors / np.linalg.norm(vectors.astype(float), axis=1, keepdims=True)
    for asked in range(0, 9_000, 900):
        exact = np.argsort(-units @ units[asked])[:10] + 1
        assert set(index.nearest(vectors[asked].tobytes(), 10)) == set(exact.tolist())


def test_an_empty_index_finds_nothing():
    assert VectorIndex(8).nearest(bytes([1] * 8), 10) == {}
