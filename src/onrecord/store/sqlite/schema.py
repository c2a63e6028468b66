"""The two databases' numbered migrations. A released migration is never edited: add another."""

from onrecord.store.sqlite.database import Schema

_LEDGER_1 = """
-- The ledger proper: append-only.
CREATE TABLE events (
    n INTEGER PRIMARY KEY,
    principal TEXT NOT NULL,
    replica TEXT NOT NULL,
    position INTEGER NOT NULL CHECK (position > 0),
    hash TEXT NOT NULL,
    event TEXT NOT NULL,
    UNIQUE (principal, replica, position)
) STRICT;
CREATE TRIGGER events_no_update BEFORE UPDATE ON events
    BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER events_no_delete BEFORE DELETE ON events
    BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
-- INSERT OR REPLACE would otherwise delete without firing the trigger above.
CREATE TRIGGER events_no_replace BEFORE INSERT ON events
    WHEN EXISTS (SELECT 1 FROM events WHERE n = new.n OR (
        principal = new.principal AND replica = new.replica AND position = new.position))
    BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;

CREATE TABLE records (
    n INTEGER PRIMARY KEY,
    principal TEXT NOT NULL,
    id TEXT NOT NULL,
    envelope TEXT NOT NULL,
    UNIQUE (principal, id)
) STRICT;
CREATE TRIGGER records_no_update BEFORE UPDATE ON records
    BEGIN SELECT RAISE(ABORT, 'records are append-only'); END;
CREATE TRIGGER records_no_delete BEFORE DELETE ON records
    BEGIN SELECT RAISE(ABORT, 'records are append-only'); END;
CREATE TRIGGER records_no_replace BEFORE INSERT ON records
    WHEN EXISTS (SELECT 1 FROM records WHERE n = new.n OR (
        principal = new.principal AND id = new.id))
    BEGIN SELECT RAISE(ABORT, 'records are append-only'); END;

-- All free text. A row can be erased, but not changed.
CREATE TABLE contents (
    record INTEGER PRIMARY KEY REFERENCES records,
    principal TEXT NOT NULL,
    text TEXT NOT NULL,
    subject TEXT,
    origin TEXT,
    thread TEXT,
    provenance TEXT NOT NULL,
    attachments TEXT,
    salt TEXT NOT NULL
) STRICT;
CREATE TRIGGER contents_no_update BEFORE UPDATE ON contents
    BEGIN SELECT RAISE(ABORT, 'content can only be erased'); END;

-- Codes of forgotten wordings, which no import may bring back. Their key is not in this file.
CREATE TABLE tombstones (
    principal TEXT NOT NULL,
    code TEXT NOT NULL,
    PRIMARY KEY (principal, code)
) STRICT, WITHOUT ROWID;

-- Each chain's head, signed inside the transaction that wrote it.
CREATE TABLE seals (
    principal TEXT NOT NULL,
    replica TEXT NOT NULL,
    seal TEXT NOT NULL,
    PRIMARY KEY (principal, replica)
) STRICT, WITHOUT ROWID;

-- A row here means that the WAL may still hold erased text.
CREATE TABLE erasures (n INTEGER PRIMARY KEY AUTOINCREMENT) STRICT;

-- The register of files that were written from records.
CREATE TABLE files (
    n INTEGER PRIMARY KEY,
    principal TEXT NOT NULL,
    path BLOB NOT NULL,
    kind TEXT NOT NULL,
    overdue INTEGER NOT NULL,
    UNIQUE (principal, path)
) STRICT;
CREATE TABLE file_records (
    principal TEXT NOT NULL,
    file INTEGER NOT NULL REFERENCES files,
    record TEXT NOT NULL,
    PRIMARY KEY (file, principal, record) -- file first, or deleting one scans this table
) STRICT, WITHOUT ROWID;

-- The keys that the owner has enrolled. Revocation is permanent.
CREATE TABLE keys (
    principal TEXT NOT NULL,
    id TEXT NOT NULL,
    public_key TEXT NOT NULL,
    own_device INTEGER NOT NULL,
    revoked_at INTEGER,
    PRIMARY KEY (principal, id)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER keys_stay_revoked BEFORE UPDATE ON keys WHEN old.revoked_at IS NOT NULL
    BEGIN SELECT RAISE(ABORT, 'revocation is permanent'); END;
CREATE TRIGGER keys_no_delete BEFORE DELETE ON keys
    BEGIN SELECT RAISE(ABORT, 'a key can only be revoked'); END;

CREATE TABLE imports (principal TEXT PRIMARY KEY, batch TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- Records' names in another format. They are unsalted hashes, so they go with the text.
CREATE TABLE aliases (
    record INTEGER PRIMARY KEY REFERENCES records,
    principal TEXT NOT NULL,
    likeness TEXT,
    code TEXT,
    name TEXT,
    hash TEXT,
    proof TEXT
) STRICT;
CREATE INDEX aliases_by_code ON aliases (code) WHERE code IS NOT NULL;
CREATE INDEX aliases_by_likeness ON aliases (likeness) WHERE likeness IS NOT NULL;
CREATE TABLE links (
    target INTEGER NOT NULL REFERENCES records,
    type TEXT NOT NULL,
    source INTEGER NOT NULL REFERENCES records,
    principal TEXT NOT NULL,
    PRIMARY KEY (target, type, source)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_source ON links (source);
CREATE TABLE retries (
    principal TEXT NOT NULL,
    code TEXT NOT NULL,
    record INTEGER NOT NULL REFERENCES records,
    digest TEXT,
    state TEXT NOT NULL,
    UNIQUE (principal, code)
) STRICT;
CREATE INDEX retries_by_record ON retries (record);

-- Everything below is derived, and can be rebuilt from the tables above.
CREATE TABLE mentions (
    principal TEXT NOT NULL,
    record TEXT NOT NULL,
    role TEXT NOT NULL,
    event INTEGER NOT NULL REFERENCES events,
    PRIMARY KEY (principal, record, role, event)
) STRICT, WITHOUT ROWID;

CREATE TABLE catalog (
    record INTEGER PRIMARY KEY REFERENCES records,
    principal TEXT NOT NULL,
    status TEXT NOT NULL,
    trust TEXT NOT NULL,
    basis TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    forget_requested INTEGER NOT NULL,
    replaced_by TEXT NOT NULL,
    replaced_at TEXT,
    pack TEXT NOT NULL,
    kind TEXT NOT NULL,
    writer TEXT NOT NULL,
    session TEXT,
    at TEXT NOT NULL,
    wording TEXT,
    subject TEXT,
    thread TEXT,
    lead TEXT,
    traits INTEGER NOT NULL,
    tick INTEGER NOT NULL
) STRICT;
CREATE INDEX catalog_by_tick ON catalog (principal, tick);
CREATE INDEX catalog_by_date ON catalog (principal, status, at, record, trust, pack, writer);
CREATE INDEX catalog_by_kind ON catalog (principal, kind, status, trust, at, record, pack);
CREATE INDEX catalog_by_session ON catalog (session, status, trust) WHERE session IS NOT NULL;
CREATE INDEX catalog_by_wording ON catalog (wording, subject) WHERE wording IS NOT NULL;
CREATE INDEX catalog_by_subject ON catalog (subject, status) WHERE subject IS NOT NULL;
CREATE INDEX catalog_pinned ON catalog (principal, status) WHERE pinned;
CREATE INDEX catalog_forget_requested ON catalog (principal) WHERE forget_requested;

-- Each transaction that changes the catalog stamps its rows with the next tick, so that a process
-- can keep its outline of them current. It is never reset.
CREATE TABLE ticks (principal TEXT PRIMARY KEY, tick INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Counting a large catalog would take longer than a hook has.
CREATE TABLE tally (
    principal TEXT NOT NULL,
    status TEXT NOT NULL,
    trust TEXT NOT NULL,
    pack TEXT NOT NULL,
    records INTEGER NOT NULL,
    PRIMARY KEY (principal, status, trust, pack)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER tally_insert AFTER INSERT ON catalog BEGIN
    INSERT INTO tally VALUES (new.principal, new.status, new.trust, new.pack, 1)
        ON CONFLICT DO UPDATE SET records = records + 1;
END;
CREATE TRIGGER tally_update AFTER UPDATE ON catalog BEGIN
    UPDATE tally SET records = records - 1
        WHERE (principal, status, trust, pack) = (old.principal, old.status, old.trust, old.pack);
    INSERT INTO tally VALUES (new.principal, new.status, new.trust, new.pack, 1)
        ON CONFLICT DO UPDATE SET records = records + 1;
END;

CREATE TABLE vectors (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    record INTEGER NOT NULL UNIQUE REFERENCES records,
    principal TEXT NOT NULL,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
) STRICT;
CREATE INDEX vectors_by_model ON vectors (principal, model);

CREATE TABLE index_key (key BLOB NOT NULL) STRICT;
INSERT INTO index_key VALUES (randomblob(32));

CREATE VIRTUAL TABLE terms USING fts5 (codes, tokenize = 'ascii');
INSERT INTO terms (terms, rank) VALUES ('secure-delete', 1);
"""

_LEDGER_2 = """
-- What delivery selects by. Both come from a record's attachments.
ALTER TABLE catalog ADD COLUMN grounded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE catalog ADD COLUMN about_files INTEGER NOT NULL DEFAULT 0;
-- A record has a verdict already only if it was synced from a device that was upgraded first.
UPDATE catalog SET
    grounded = instr(attachments, '"grounded":"') > 0,
    about_files = instr(attachments, '"cites":"') > 0 OR instr(attachments, '"files":"') > 0
    FROM contents WHERE contents.record = catalog.record AND attachments IS NOT NULL;
CREATE INDEX catalog_about_files ON catalog (principal, status, at, record) WHERE about_files;

-- The catalog and the vectors, packed for a quick start. See `blocks.py`.
CREATE TABLE blocks (
    principal TEXT NOT NULL,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (principal, number, kind)
) STRICT;
CREATE TRIGGER catalog_insert_drops_block AFTER INSERT ON catalog BEGIN
    DELETE FROM blocks WHERE principal = new.principal AND number = new.record / 2048;
END;
CREATE TRIGGER catalog_update_drops_block AFTER UPDATE ON catalog BEGIN
    DELETE FROM blocks WHERE principal = old.principal AND number = old.record / 2048;
END;
CREATE TRIGGER catalog_delete_drops_block AFTER DELETE ON catalog BEGIN
    DELETE FROM blocks WHERE principal = old.principal AND number = old.record / 2048;
END;
CREATE TRIGGER vectors_insert_drops_block AFTER INSERT ON vectors BEGIN
    DELETE FROM blocks WHERE principal = new.principal AND number = new.record / 2048;
END;
CREATE TRIGGER vectors_update_drops_block AFTER UPDATE ON vectors BEGIN
    DELETE FROM blocks WHERE principal = old.principal AND number = old.record / 2048;
END;
CREATE TRIGGER vectors_delete_drops_block AFTER DELETE ON vectors BEGIN
    DELETE FROM blocks WHERE principal = old.principal AND number = old.record / 2048;
END;
"""

_ACTIVITY_1 = """
CREATE TABLE sessions (
    principal TEXT NOT NULL,
    session TEXT NOT NULL,
    watched INTEGER NOT NULL,
    opened_at TEXT NOT NULL,
    PRIMARY KEY (principal, session)
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_date ON sessions (opened_at);

CREATE TABLE prompts (
    n INTEGER PRIMARY KEY,
    principal TEXT NOT NULL,
    session TEXT NOT NULL,
    at TEXT NOT NULL,
    long INTEGER NOT NULL,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX prompts_by_session ON prompts (principal, session, at);

CREATE TABLE sightings (
    n INTEGER PRIMARY KEY,
    principal TEXT NOT NULL,
    session TEXT NOT NULL,
    at TEXT NOT NULL,
    source TEXT NOT NULL,
    origin TEXT,
    fingerprints BLOB NOT NULL
) STRICT;
CREATE INDEX sightings_by_session ON sightings (principal, session, at);

CREATE TABLE tokens (
    principal TEXT NOT NULL,
    digest TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    agent TEXT,
    created_at TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    revoked_at TEXT,
    issued_by TEXT,
    PRIMARY KEY (principal, digest)
) STRICT, WITHOUT ROWID;

CREATE TABLE tickets (
    principal TEXT NOT NULL,
    name TEXT NOT NULL,
    text TEXT NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (principal, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE reads (
    n INTEGER PRIMARY KEY,
    principal TEXT NOT NULL,
    at TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT,
    receipt TEXT,
    verdicts TEXT NOT NULL,
    records TEXT NOT NULL,
    withheld TEXT NOT NULL
) STRICT;
CREATE TRIGGER reads_no_update BEFORE UPDATE ON reads
    BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE TRIGGER reads_no_delete BEFORE DELETE ON reads
    BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
-- The ids in each read, up to some recent one. A B-tree would have a page to write for every id.
CREATE VIRTUAL TABLE read_ids USING fts5 (ids, content = '', detail = none, tokenize = 'ascii');

CREATE TABLE erasures (n INTEGER PRIMARY KEY AUTOINCREMENT) STRICT;
"""

_ACTIVITY_2 = """
-- Reads expire. Those that release 0.1.0 logged do so only if the owner has set a retention.
ALTER TABLE reads ADD COLUMN expires INTEGER NOT NULL DEFAULT 0;
CREATE INDEX reads_by_age ON reads (expires, at);

-- The reads that the current transaction is expiring. No other can be deleted.
CREATE TABLE expiring (n INTEGER PRIMARY KEY) STRICT;
DROP TRIGGER reads_no_delete;
CREATE TRIGGER reads_no_delete BEFORE DELETE ON reads WHEN old.n NOT IN expiring
    BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
"""

_ACTIVITY_3 = """
-- The session that read, for its page in the console.
ALTER TABLE reads ADD COLUMN session TEXT;
CREATE INDEX reads_by_session ON reads (session) WHERE session IS NOT NULL;
"""

_REGISTER_BACKUP = """
INSERT OR IGNORE INTO files (principal, path, kind, overdue)
    SELECT DISTINCT principal, :name, 'migration_backup', false FROM contents;
INSERT OR IGNORE INTO file_records (principal, file, record)
    SELECT files.principal, files.n, records.id FROM contents
    JOIN records ON records.n = contents.record
    JOIN files ON files.principal = records.principal AND files.path = :name;
"""

LEDGER = Schema(
    application_id=int.from_bytes(b"onrL"),
    migrations=(_LEDGER_1, _LEDGER_2),
    register_backup=_REGISTER_BACKUP,
    remedy="Try `onrecord verify --repair`, or else restore it from a backup.",
)
ACTIVITY = Schema(
    application_id=int.from_bytes(b"onrA"),
    migrations=(_ACTIVITY_1, _ACTIVITY_2, _ACTIVITY_3),
    remedy="Move it away. It holds no memories, only the log of reads, scratch and tokens.",
)
