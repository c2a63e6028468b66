"""A real PostgreSQL server, on a folder and a loopback port of its own."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

from onrecord.store.postgres.database import PostgresDatabase
from onrecord.store.urls import DatabaseUrl

_TEMPLATE = "vault_template"
_DEADLINE = 60
_MEMORY = "/dev/shm"
# Keeps the table `vault`, and with it the format.
_EMPTY = """DO $$ DECLARE relation regclass; BEGIN
    SET LOCAL session_replication_role = replica;
    FOR relation IN SELECT oid FROM pg_class WHERE relnamespace = 'onrecord'::regnamespace
        AND relkind = 'r' AND relname <> 'vault' AND pg_relation_size(oid) > 0
    LOOP EXECUTE format('DELETE FROM %s', relation); END LOOP;
    UPDATE onrecord.vault SET id = gen_random_uuid(), device_key = NULL, settings = '';
END $$"""


def find_programs():
    """The folder of a PostgreSQL that has pgvector: the checkout's, else the one on the PATH."""
    found = shutil.which("pg_config", path=Path(__file__).parents[1] / ".postgres" / "bin")
    if not (config := found or shutil.which("pg_config")):
        return None
    asked = subprocess.run([config, "--bindir", "--sharedir"], capture_output=True, check=False)
    folders = [Path(line) for line in asked.stdout.decode().splitlines()]
    needed = zip(folders, ("postgres", "extension/vector.control"), strict=False)
    return folders[0] if folders and all((f / name).exists() for f, name in needed) else None


class Server:
    """Use it in a `with` block. Without `durable` it skips fsync, which only a power cut needs."""

    def __init__(self, programs=None, *, durable=False):
        self.programs = programs or find_programs()
        place = None if durable else _memory_folder()
        self.folder = Path(tempfile.mkdtemp(prefix="onrecord-postgres-", dir=place))
        self.data = self.folder / "data"
        self._durable = durable
        self._names = (f"vault{number}" for number in itertools.count())
        self._process = self._reused = None
        self._has_template = False
        # PostgreSQL will not run as root.
        self._options = {"cwd": self.folder, "env": {"LC_ALL": "C"}}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self._options |= {"user": "nobody", "extra_groups": []}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def __enter__(self):
        command = [self.programs / "initdb", self.data, "-Uadmin", "-EUTF8", "-Atrust", "-N"]
        subprocess.run(command, check=True, capture_output=True, **self._options)
        (self.data / "pg_hba.conf").write_text(
            "host all,replication admin 127.0.0.1/32 trust\n"
            "host all all 127.0.0.1/32 scram-sha-256\n",
            "utf-8",
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def start(self):
        settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        settings |= {"port": self.port, "fsync": self._durable}
        command = [self.programs / "postgres", "-D", self.data]
        command += [f"--{name}={value}" for name, value in settings.items()]
        with open(self.folder / "log", "ab") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._options)
        deadline = time.monotonic() + _DEADLINE
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return psycopg.connect(self.url("postgres")).close()
            except psycopg.OperationalError:
                time.sleep(0.02)
        self.stop(crash=True)
        raise RuntimeError((self.folder / "log").read_text("utf-8"))

    def stop(self, *, crash=False):
        """A crash skips the checkpoint, so the next start must recover from the log."""
        self._process.send_signal(3 if crash else 2)
        self._process.wait(_DEADLINE)

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    @contextmanager
    def standby(self):
        """A second server, which replays this one's log."""
        copy = Server(self.programs)
        command = [self.programs / "pg_basebackup", "-RN", "-cfast", "-D", copy.data]
        subprocess.run([*command, "-d", self.url("postgres")], check=True, **copy._options)
        copy.start()
        try:
            yield copy
        finally:
            copy.__exit__()

    def catch_up_with(self, primary):
        """Returns when this standby's files have all that the primary's have."""
        run(primary.url("postgres"), "CHECKPOINT")
        [(end,)] = run(primary.url("postgres"), "SELECT pg_current_wal_lsn()::text")
        behind = "SELECT pg_last_wal_replay_lsn() < %s::pg_lsn"
        deadline = time.monotonic() + _DEADLINE
        while run(self.url("postgres"), behind, [end]) == [(True,)]:
            if time.monotonic() > deadline:
                raise TimeoutError("The standby does not follow.")
            time.sleep(0.02)
        run(self.url("postgres"), "CHECKPOINT")

    def url(self, database, login="admin"):
        return f"postgresql://{login}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of a new, empty vault."""
        if not self._has_template:
            run(self.url("postgres"), f"CREATE DATABASE {_TEMPLATE} STRATEGY file_copy")
            PostgresDatabase(DatabaseUrl(self.url(_TEMPLATE)), _DEADLINE).close()
            self._has_template = True
        return self.bare_database(f"TEMPLATE {_TEMPLATE}")

    def bare_database(self, options=""):
        name = next(self._names)
        run(self.url("postgres"), f"CREATE DATABASE {name} STRATEGY file_copy {options}")
        return self.url(name)

    def emptied_database(self):
        """Much quicker than a new one, but always the same. Not for a test that alters tables."""
        self._reused = self._reused or self.new_database()
        run(self._reused, _EMPTY)
        return self._reused


def run(url, sql, values=None):
    """As another program could. Gives the rows, if there are any."""
    with psycopg.connect(url, autocommit=True, options="-c search_path=onrecord,public") as other:
        cursor = other.execute(sql, values)
        return cursor.fetchall() if cursor.description else None


def _memory_folder():
    """A database is a thousand files, which a disk is slow to copy and remove."""
    roomy = os.access(_MEMORY, os.W_OK) and shutil.disk_usage(_MEMORY).free > 2 << 30
    return _MEMORY if roomy else None
