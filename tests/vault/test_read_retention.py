"""The log of reads has a retention, which spares what release 0.1.0 logged until it is set."""

import shutil
from datetime import UTC, datetime, timedelta

import apsw
import pytest

from onrecord import Vault
from onrecord.model.results import AuditEntry
from onrecord.vault.handles import context_of
from release.stored import PRINCIPALS, RELEASES, give_key
from support import database, refused

RECORD = "ab" * 32


def log_reads(vault, days_ago, count=1, principal="ana"):
    at = datetime.now(UTC) - timedelta(days=days_ago)
    for _ in range(count):
        entry = AuditEntry(at=at, actor="agent:a", action="recall", records=(RECORD,))
        context_of(vault).store.activity.log_read(principal, entry)


def ages(vault, principal="ana", record=None):
    context_of(vault).expire_scratch()
    reads = context_of(vault).store.activity.reads(principal, 1_000, None, record)
    return sorted((datetime.now(UTC) - read.at).days for read in reads)


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ("", [0, 89]),
        ("read_log_days = 7", [0]),
        ("read_log_days = 365", [0, 89, 92]),
        ("read_log_days = inf", [0, 89, 92, 4_000]),
        ("read_log_days = 'for ever'", [0, 89, 92, 4_000]),
    ],
)
def test_every_principals_reads_expire_as_the_settings_say(vault, settings, kept):
    context_of(vault).save_settings(settings)
    for principal in ("ana", "bo"):
        for days in (4_000, 92, 89, 0):
            log_reads(vault, days, principal=principal)
    assert ages(vault) == ages(vault, "bo") == kept


@pytest.mark.parametrize("value", ["0", "-1", "true", "nan", "'90'", "[90]"])
def test_a_retention_that_is_no_number_of_days_is_a_mistake(vault, owner, value):
    context_of(vault).save_settings(f"read_log_days = {value}")
    with refused("invalid_settings"):
        owner.tell("The kiln is in the shed.")


def test_the_index_of_reads_follows_and_the_vault_verifies(vault, owner):
    owner.tell("The kiln is in the shed.")
    log_reads(vault, 100, 70)
    assert ages(vault, record=RECORD) == []
    log_reads(vault, 100, 30)
    log_reads(vault, 1, 40)
    assert ages(vault, record=RECORD) == [1] * 40
    assert owner.recall("kiln").receipt()["decision"]
    assert vault.verify().ok


def test_nothing_else_deletes_a_read_and_no_id_stays_indexed(vault, folder):
    log_reads(vault, 100, 64)
    with database(folder, "activity.db") as connection:
        with pytest.raises(apsw.ConstraintError, match="append-only"):
            connection.execute("DELETE FROM reads")
        indexed = f"SELECT count(*) FROM read_ids WHERE read_ids MATCH '{RECORD}'"
        assert connection.execute(indexed).get == 64
        assert ages(vault) == []
        assert connection.execute(indexed).get == 0


def test_what_the_first_release_logged_stays_until_a_retention_is_set(tmp_path, monkeypatch):
    folder = shutil.copytree(RELEASES / "0.1.0" / "vault", tmp_path / "vault")
    folder.chmod(0o700)
    with Vault.open(give_key(folder, "laptop")) as vault:
        context, principal = context_of(vault), PRINCIPALS[0]
        inherited = ages(vault, principal)
        assert inherited
        log_reads(vault, 0, principal=principal)
        monkeypatch.setattr(context, "now", lambda: datetime.now(UTC) + timedelta(days=9_000))
        assert ages(vault, principal) == inherited
        context.save_settings("read_log_days = 90")
        assert ages(vault, principal) == []
