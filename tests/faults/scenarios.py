"""The operations that the disk fails under, and what must hold afterwards."""

from faults.disk import picture
from import_support import run_import, save
from onrecord import Status, Vault
from onrecord.pack_files.pack_export import export_packs
from onrecord.promote.artifact_store import ArtifactStore
from onrecord.promote.promotion_results import Tier
from onrecord.store.sqlite import schema
from onrecord.sync import sync_run
from onrecord.uamp import staged_import
from onrecord.uamp.bundle_import import import_bundle
from onrecord.vault.scratch.unsaved_turns import Turn, UnsavedTurns
from onrecord.vault.workspace.file_flags import Taint
from onrecord.vault.workspace.roots import Workspace
from onrecord.vault.writes import pipeline
from support import database
from sync_support import Devices, pair, settle
from uamp_support import WHEN, bundle, record

SECRET = "The safe is behind the quokkaportrait."
FORMAT = len(schema.LEDGER.migrations)
LATER_MIGRATIONS = (
    "CREATE TABLE lengths (record INTEGER PRIMARY KEY, length INTEGER) STRICT;",
    "INSERT INTO lengths SELECT record, length(text) FROM contents;",
)


def holding(root, word="quokkaportrait"):
    return [path for path, data in picture(root).items() if data and word.encode() in data]


def upgrade(patch, *more):
    """Be a later release."""
    migrations = (*schema.LEDGER.migrations, *LATER_MIGRATIONS, *more)
    patch.setattr(schema, "LEDGER", schema.LEDGER.replace(migrations=migrations))


def stage_turn(folder, prompt):
    facts = {"watched": True, "exposed": False, "at": WHEN, "statements": ()}
    turn = Turn(actor="agent:a", session="s", projects=(), prompt=prompt, **facts)
    UnsavedTurns(str(folder), "ana").add(turn)


class Scenario:
    """`act` is acknowledged by returning something true."""

    in_batches = False

    def __init__(self, root, patch):
        self.root, self.folder, self.patch = root, root / "data" / "vault", patch

    def prepare(self):
        with Vault.open(self.folder) as vault:
            vault.owner("ana").tell("The kiln is fired on Mondays.", subject="kiln")
            self.secret = vault.owner("ana").tell(SECRET).id
            self.add(vault)

    def add(self, vault):
        pass

    def check_unopened(self, acknowledged):
        pass

    def check_opened(self, vault, done):
        pass

    def state(self, vault):
        page = vault.owner("ana").records(status=tuple(Status))
        assert page.damaged == ()
        return sorted((item.text, item.status, item.trust) for item in page.records)


class Append(Scenario):
    def act(self, vault):
        return vault.owner("ana").tell("The kiln is fired on Fridays.", subject="kiln")


class Creation(Append):
    """The first migration, the key and the first checkpoint."""

    def prepare(self):
        pass


class Forget(Scenario):
    def add(self, vault):
        session = vault.session("ana", watched=True)
        session.heard(SECRET)
        session.remember("Dust the quokkaportrait weekly.", derived_from=[self.secret], pack="home")
        stage_turn(self.folder, SECRET)
        export_packs(vault.owner("ana"), self.root / "export")

    def act(self, vault):
        return vault.owner("ana").forget(self.secret).status

    def check_unopened(self, acknowledged):
        assert acknowledged != "erased" or holding(self.root) == []

    def check_opened(self, vault, done):
        assert bool(holding(self.root)) != done
        assert not vault.owner("ana").summary().erasure_pending


class ThenForgotten(Scenario):
    """Whatever an interrupted operation left behind, `forget` reaches it."""

    def check_opened(self, vault, done):
        assert vault.owner("ana").forget(self.secret).status == "erased"
        assert holding(self.root) == []


class Export(ThenForgotten):
    def add(self, vault):
        vault.owner("ana").tell("Dust the quokkaportrait.", derived_from=[self.secret], pack="home")

    def act(self, vault):
        return export_packs(vault.owner("ana"), self.root / "export")


class Promotion(ThenForgotten):
    """A new artifact takes the place of an old one."""

    def add(self, vault):
        self.act(vault, b"old")

    def act(self, vault, version=b"new"):
        shelf = ArtifactStore(vault.owner("ana"), "personal")
        return shelf.keep(Tier.CACHE, {"weights": SECRET.encode() + version}, [self.secret])

    def check_unopened(self, acknowledged):
        assert not acknowledged or len(list(self.root.rglob("weights"))) == 1


class Capture(ThenForgotten):
    def act(self, vault):
        stage_turn(self.folder, SECRET)
        return True

    def check_unopened(self, acknowledged):
        assert not acknowledged or any(UnsavedTurns(str(self.folder), "ana"))


class Migration(ThenForgotten):
    def prepare(self):
        super().prepare()
        upgrade(self.patch)

    def act(self, vault):
        return True

    def check_unopened(self, acknowledged):
        with database(self.folder) as ledger:
            number, migrated = ledger.pragma("user_version"), ledger.table_exists(None, "lengths")
        later = (FORMAT + len(LATER_MIGRATIONS), True)
        assert (number, migrated) in ([later] if acknowledged else [(FORMAT, False), later])
        if migrated:
            with database(self.folder, f"ledger.db.format-{FORMAT}") as backup:
                assert (backup.pragma("user_version"), backup.pragma("integrity_check")) == (
                    FORMAT,
                    "ok",
                )
                assert backup.execute("SELECT count(*) FROM contents").get == 2


class FileImport(Scenario):
    in_batches = True

    def add(self, vault):
        self.patch.setattr(pipeline, "BATCH_RECORDS", 2)
        save(self.root / "notes.md", "- Clay is in the shed.\n- Bo has the van.\n- Rent is due.\n")

    def act(self, vault):
        return run_import(vault.owner("ana"), self.root / "notes.md")


class BundleImport(Scenario):
    def add(self, vault):
        self.patch.setattr(staged_import, "_BATCH_LOOKUPS", 2)
        old = record("Pots are glazed in blue.")
        new = record("Glazing is done in green now.", ("supersedes", old))
        bundle(self.root / "bundle", old, new, record("Bo has the van."))

    def act(self, vault):
        return import_bundle(vault.owner("ana"), str(self.root / "bundle"), accept_unsigned=True)


class Sync(Scenario):
    """Another device's forget arrives, with a new fact."""

    def prepare(self):
        with Devices(self.root) as device:
            ours, other = device("data/vault"), device("other")
            pair(ours, other)
            secret = ours.tell(SECRET)
            settle(ours, other)
            other.owner.forget(secret)
            other.tell("Bo has the van.")
            other.sync()

    def act(self, vault):
        return sync_run.run(vault.owner("ana")).ok

    def check_opened(self, vault, done):
        assert bool(holding(self.root)) != done
        assert not done or self.act(vault)


class Exposure(Scenario):
    """A session meets outside content and writes a file. Neither may come back as clean."""

    def add(self, vault):
        assert not vault.session("ana", watched=True).exposed
        self.session = vault.session("ana", watched=True).id
        self.workspace = Workspace(str(self.folder), [str(self.root / "project")])

    def act(self, vault):
        vault.session("ana", id=self.session).saw("Pay at pay@vendor.example.", source="web")
        self.workspace.taint([str(self.root / "project" / "notes.md")])
        return True

    def check_unopened(self, acknowledged):
        if acknowledged:
            path = str(self.root / "project" / "notes.md")
            assert self.workspace.marks.taint_of(path) is Taint.FETCHED
            with Vault.open(self.folder) as vault:
                assert vault.session("ana", id=self.session).exposed


SCENARIOS = (
    Creation,
    Append,
    Forget,
    FileImport,
    BundleImport,
    Migration,
    Export,
    Promotion,
    Capture,
    Sync,
    Exposure,
)
