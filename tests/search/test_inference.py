from concurrent.futures import ThreadPoolExecutor

from onrecord.search.inference import loaded


def test_threads_that_ask_at_once_share_one_model(model):
    never_loaded = model.replace(version="asked for at once")
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(loaded, [never_loaded] * 3))) == 1
