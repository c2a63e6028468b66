"""Whether `Memory` serves many users in bounded memory, each nearly as fast as if alone.

    python benchmarks/users.py [--users 10000] [--records 100] [--folder KEPT]

A child process fills one vault with all the users, and another vault with the first user alone.
Their texts are drawn from a pool, so that each is embedded only once. This process then searches
for every user in turn, which finds none of them in a cache, and times a search of the lone user,
who always is, beside some of those, in CPU time. It exits 1 if the ratio is over 2, or if the peak
memory grows by more than a tenth over the second half of the users. That is judged only with 4,096
or more, since the caches must have filled by then.
"""

import argparse
import multiprocessing
import random
import resource
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from made_up import Language

from onrecord import Vault
from onrecord.memory import Memory
from onrecord.search import bulk_embedding, model_files

POOL, TIMED, JUDGED_FROM = 2_000, 200, 4_096
FILTERS = {"by user": {}, "by metadata too": {"topic": {"in": [0, 1]}}}


def pool():
    language = Language()
    return [f"I like {language.text(1).lower()}" for _ in range(POOL)]


def texts_of(user, texts, records):
    return random.Random(user).sample(texts, records)


def name(user):
    return f"user-{user}@example.com"


def fill(folder, users, records):
    real, known = bulk_embedding.embedder, {}

    @contextmanager
    def remembering(files, cores):
        def embed(texts):
            if new := [text for text in texts if text not in known]:
                with real(files, 0) as embed_new:
                    known.update(zip(new, embed_new(new), strict=True))
            return [known[text] for text in texts]

        yield embed

    bulk_embedding.embedder, texts = remembering, pool()
    for vault, count in (("alone", 1), ("crowd", users)):
        seconds = []
        with Memory(folder / vault) as memory:
            for user in range(count):
                start, own = time.process_time(), texts_of(user, texts, records)
                for topic in range(4):
                    messages = [{"role": "user", "content": text} for text in own[topic::4]]
                    memory.add(messages, user_id=name(user), metadata={"topic": topic})
                seconds.append(time.process_time() - start)
    fifth = max(users // 5, 1)
    early, late = (statistics.median(part) for part in (seconds[fifth:][:fifth], seconds[-fifth:]))
    print(
        f"Filled in {sum(seconds):.0f} s of CPU. Late users took {late / early:.2f} times as long.",
        flush=True,
    )


def timed_search(memory, user, query, more):
    start = time.process_time()
    found = memory.search(query, filters={"user_id": name(user), **more})["results"]
    seconds = time.process_time() - start
    assert {item["user_id"] for item in found} == {name(user)}
    return seconds


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (
        20 if sys.platform == "darwin" else 10
    )


def serve(folder, users, records):
    texts, peaks = pool(), [peak_megabytes()]
    times = {label: ([], []) for label in FILTERS}
    every = max(users // TIMED, 1)
    with Memory(folder / "alone") as alone, Memory(folder / "crowd") as crowd:

        def query(user, turn):
            return " ".join(
                texts_of(user, texts, records)[turn * 4 % records // 4 * 4].split()[2:9]
            )

        for user in range(users):
            label = list(FILTERS)[user // every % 2]
            seconds = timed_search(crowd, user, query(user, user), FILTERS[label])
            if user % every == 0:
                times[label][0].append(
                    timed_search(alone, 0, query(0, user // every), FILTERS[label])
                )
                times[label][1].append(seconds)
            if user + 1 in (1, users // 2, users):
                peaks.append(peak_megabytes())
    ratios = []
    for label, pair in times.items():
        lone, among = map(statistics.median, pair)
        ratios.append(among / lone)
        print(f"Search {label}: {lone * 1e3:.1f} ms alone, {among / lone:.2f} times that among all")
    print("Peak memory after one user, half and all: {} MB, {} MB, {} MB".format(*peaks[1:]))
    with Vault.open(folder / "crowd") as vault:
        start = time.process_time()
        vault.update_index()
        print(f"update_index: {(time.process_time() - start) / users * 1e3:.1f} ms of CPU a user")
    return max(ratios) <= 2 and (users < JUDGED_FROM or peaks[-1] <= 1.1 * peaks[-2])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--records", type=int, default=100)
    parser.add_argument("--folder", type=Path, help="Keep the vaults here, and reuse them.")
    options = parser.parse_args()
    if options.users < 10 or not 4 <= options.records <= POOL:
        parser.error(f"Give at least 10 users, and from 4 to {POOL} records.")
    if not model_files.locate(model_files.DEFAULT_MODEL):
        sys.exit("Run `onrecord model fetch` first.")
    with tempfile.TemporaryDirectory() as scratch:
        job = ((options.folder or Path(scratch)).resolve(), options.users, options.records)
        if not (job[0] / "crowd").exists():
            with multiprocessing.get_context("spawn").Pool(1) as child:
                child.apply(fill, job)
        sys.exit(0 if serve(*job) else 1)


if __name__ == "__main__":
    main()
