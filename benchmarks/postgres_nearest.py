"""A new process's first search by meaning on PostgreSQL: by pgvector, or by loading the vectors.

python benchmarks/postgres_nearest.py [VECTORS...]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from onrecord.store.postgres.database import PostgresDatabase
from onrecord.store.postgres.schema import shard_of
from onrecord.store.postgres.store import PostgresStore
from onrecord.store.urls import DatabaseUrl
from postgres_server import Server, run

DIMENSIONS = 384
ROUNDS = 3


def main() -> None:
    vector = np.random.default_rng(0).integers(-127, 128, DIMENSIONS).tolist()
    with Server() as server, tempfile.TemporaryDirectory() as folder:
        for size in map(int, sys.argv[1:] or ["2000", "20000"]):
            url = server.new_database()
            run(
                url,
                f"""INSERT INTO vectors_{shard_of("ana")}
                    SELECT n, n, 'ana', 'm', %s::halfvec FROM generate_series(1, %s) n""",
                (str(vector), size),
            )
            store = PostgresStore(PostgresDatabase(DatabaseUrl(url), 60), folder, "here")
            loading, asking = [], []
            for _ in range(ROUNDS):
                with store.reading("ana") as reader:
                    start = time.perf_counter()
                    reader.vectors("m", 0, size)
                    middle = time.perf_counter()
                    reader.nearest("m", vector, reader.embedded("m").tolist(), 100)
                    loading.append(middle - start)
                    asking.append(time.perf_counter() - middle)
            store.close()
            print(f"{size:,} vectors: loading {min(loading):.3f} s, pgvector {min(asking):.3f} s")


if __name__ == "__main__":
    main()
