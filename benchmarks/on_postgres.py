"""Runs a script that opens vaults in folders, with each folder replaced by a PostgreSQL database.

    python benchmarks/on_postgres.py SCRIPT [ARGUMENT...]

The folder becomes a link to the database's files, so a search of it for bytes finds them.
"""

import os
import runpy
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from onrecord import Vault
from postgres_server import Server, run


def main() -> None:
    open_vault, close_vault = Vault.open, Vault.close
    with Server() as server, tempfile.TemporaryDirectory() as data:
        os.environ["XDG_DATA_HOME"] = data
        urls: dict[str, str] = {}

        def open_database(folder: Path) -> Vault:
            if str(folder) not in urls:
                url = urls[str(folder)] = server.new_database()
                [(oid,)] = run(
                    url, "SELECT oid FROM pg_database WHERE datname = current_database()"
                )
                os.symlink(server.data / "base" / str(oid), folder)
            return open_vault(urls[str(folder)])

        def close_and_flush(vault: Vault) -> None:
            close_vault(vault)
            run(server.url("postgres"), "CHECKPOINT")

        Vault.open, Vault.close = open_database, close_and_flush
        del sys.argv[0]
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
