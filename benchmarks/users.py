"""Whether `Memory` serves many users in bounded memory, each nearly as fast as if alone.

    python benchmarks/users.py [--users 10000] [--records 100] [--folder KEPT]

One vault holds all the users, and another the first user alone. To fill them quickly, made-up
statements go straight to the write gate, unscreened. No two users share a text, but their vectors
come from a pool, so that few are embedded. The full size takes about 3 GB, and ten minutes, of
which six go to filling. `--folder` keeps the vaults for a later run.

This process then searches for every user in turn, so each one's first search finds nothing of
theirs in a cache. For some it times that search and the next, and a child process times one of the
lone user's, who is always cached. Times are CPU time. It exits 1 if a ratio is over 2, or if the
peak memory grows by more than a tenth over the second half of the users. That is judged only with
4,096 or more, since the caches must have filled by then.
"""

import argparse
import multiprocessing
import random
import resource
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

from made_up import SYLLABLES, Language

from onrecord import Basis, Kind, Source, Trust, Vault
from onrecord.memory import Memory
from onrecord.memory.accounts import Directory
from onrecord.memory.tags import Tags
from onrecord.model.notes import Note
from onrecord.model.records import Content
from onrecord.policy.write_screen import Screened
from onrecord.search import bulk_embedding, model_files
from onrecord.vault.handles import context_of
from onrecord.vault.writes.gate import Gate

POOL, TOPICS, TIMED, JUDGED_FROM = 1_000, 4, 200, 4_096
FILTERS = {"by user": {}, "by metadata too": {"topic": {"in": [0, 1]}}}


@cache
def pool():
    language = Language()
    return [f"I like {' '.join(language.text(1).lower().split()[:7])}" for _ in range(POOL)]


def drawn(user, records):
    return random.Random(user).sample(pool(), records)


def name(user):
    return f"user-{user}@example.com"


def statements(user, records):
    own_word = "".join(SYLLABLES[int(digit)] for digit in f"{user:03}")
    tags = [Tags(role="user", metadata={"topic": n}).as_attachments() for n in range(TOPICS)]
    for number, text in enumerate(drawn(user, records)):
        content = Content.bare(f"{text} {own_word}.").replace(attachments=tags[number % TOPICS])
        note = Note(content=content, source=Source.USER, kind=Kind.FACT)
        yield Screened(note=note, trust=Trust.TOLD, basis=Basis.USERS_WORDS, users_words=True)


def fill(folder, users, records):
    model = model_files.locate(model_files.DEFAULT_MODEL)
    with bulk_embedding.embedder(model, 0) as embed:
        vectors = dict(zip(pool(), embed(pool()), strict=True))
    start = time.process_time()
    for label, count in (("alone", 1), ("crowd", users)):
        with Vault.open(folder / label) as vault:
            context = context_of(vault)
            directory = Directory(context, "default")
            for user in range(count):
                account = directory.open({"user_id": name(user)})
                with context.transaction(account.principal) as transaction:
                    Gate(transaction, account.author()).admit_all([*statements(user, records)])
                    serials = transaction.store.serials(0, records)
                    own = (vectors[text] for text in drawn(user, records))
                    transaction.store.add_vectors(model.version, [*zip(serials, own, strict=True)])
    (folder / f"{users}x{records}").touch()
    print(f"Filled in {time.process_time() - start:.0f} s of CPU", flush=True)


@cache
def opened(vault):
    return Memory(vault)


def timed_search(vault, user, records, turn, label, top_k=20):
    """Search for one of the user's statements, on a topic that every filter admits."""
    sought = drawn(user, records)[turn % (records // TOPICS) * TOPICS]
    memory, filters = opened(vault), {"user_id": name(user), **FILTERS[label]}
    start = time.process_time()
    found = memory.search(sought.removeprefix("I like "), filters=filters, top_k=top_k)["results"]
    seconds = time.process_time() - start
    assert {item["user_id"] for item in found} == {name(user)}
    return seconds


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak >> (20 if sys.platform == "darwin" else 10)


def serve(folder, users, records, child):
    """Search for every user, print the figures, and return whether they meet their targets."""
    times, peaks, every = defaultdict(list), [], max(users // TIMED, 1)

    def alone(turn, label):
        return child.apply(timed_search, (folder / "alone", 0, records, turn, label))

    for turn in range(records // TOPICS):
        for label in FILTERS:
            alone(turn, label)
    for user in range(users):
        turn, is_between = divmod(user, every)
        label = list(FILTERS)[(user if is_between else turn) % 2]
        if is_between:
            timed_search(folder / "crowd", user, records, user, label, top_k=1)
        else:
            times[label, "alone"].append(alone(turn, label))
            for step, which in enumerate(("first", "next")):
                seconds = timed_search(folder / "crowd", user, records, turn + step, label)
                times[label, which].append(seconds)
        if user + 1 in (1, users // 2, users):
            peaks.append(peak_megabytes())
    ratios = []
    for label in FILTERS:
        lone, *among = (statistics.median(times[label, w]) for w in ("alone", "first", "next"))
        ratios += [seconds / lone for seconds in among]
        print(
            f"Search {label}: {lone * 1e3:.1f} ms alone. Among all, a user's first takes "
            f"{ratios[-2]:.2f} times that, and their next {ratios[-1]:.2f}"
        )
    print("Peak memory after one user, half and all: {} MB, {} MB, {} MB".format(*peaks))
    return max(ratios) <= 2 and (users < JUDGED_FROM or peaks[-1] <= 1.1 * peaks[-2])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--records", type=int, default=100)
    parser.add_argument("--folder", type=Path, help="Keep the vaults here, and reuse them.")
    options = parser.parse_args()
    if options.users < 10 or not TOPICS <= options.records <= POOL:
        parser.error(f"Give at least 10 users, and from {TOPICS} to {POOL} records.")
    if not model_files.locate(model_files.DEFAULT_MODEL):
        sys.exit("Run `onrecord model fetch` first.")
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        job = (folder, options.users, options.records)
        if not (folder / f"{options.users}x{options.records}").exists():
            if (folder / "crowd").exists():
                parser.error("That folder has unfinished vaults, or others of another size.")
            with spawn.Pool(1) as child:
                child.apply(fill, job)
        with spawn.Pool(1) as child, opened(folder / "crowd"):
            sys.exit(0 if serve(*job, child) else 1)


if __name__ == "__main__":
    main()
