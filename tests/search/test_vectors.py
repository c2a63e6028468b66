import numpy as np

from onrecord.search.vectors import VectorIndex

SIZE, DIMENSIONS = 9_000, 100


def clustered():
    rng = np.random.default_rng(1)
    topics = rng.normal(0, 20, (300, DIMENSIONS))[rng.integers(300, size=SIZE)]
    vectors = (topics + rng.normal(0, 12, (SIZE, DIMENSIONS))).astype(np.int8)
    index = VectorIndex(DIMENSIONS)
    for start in range(0, SIZE, 900):
        index.reserve(start + 900)
        index.put(np.arange(start, start + 900), list(map(bytes, vectors[start : start + 900])))
    return index, vectors, vectors / np.linalg.norm(vectors.astype(np.float32), axis=1)[:, None]


def test_a_large_index_finds_what_an_exact_scan_of_the_selection_finds():
    index, _, units = clustered()
    for among in (np.ones(SIZE, bool), np.arange(SIZE) % 2 == 0, np.arange(SIZE) < 50):
        for asked in units[::900]:
            exact = np.argsort(-np.where(among, units @ asked, -1))[:10]
            assert set(index.nearest(asked, among, 10)[0]) == set(exact)


def test_a_dropped_vector_is_gone():
    index, _, units = clustered()
    index.drop(np.array([7]))
    assert 7 not in index.nearest(units[7], np.ones(SIZE, bool), 10)[0]
    assert not index.units(np.array([7])).any()


def test_a_passage_brings_its_record_halfway():
    index, vectors, units = clustered()
    index.put(np.array([7]), [bytes(vectors[[7, 8, 9]])])
    everything = np.ones(SIZE, bool)
    found = dict(zip(*index.nearest(units[9], everything, 100), strict=True))
    assert np.isclose(found[7], (1 + units[7] @ units[9]) / 2, atol=1e-4)
    assert 7 not in index.nearest(units[9], everything, 10, by_passage=False)[0]
    assert np.allclose(index.units(np.array([7])), units[7], atol=1e-4)
