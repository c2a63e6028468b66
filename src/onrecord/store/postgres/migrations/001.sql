-- The tables and columns are those of `store/sqlite/schema.py`, which says what they are for.
-- Every key includes the principal, as sharding would need.
--
-- An index WHERE some column IS NOT NULL has every row, but serves only queries that compare that
-- column. Otherwise a plan made for small tables may read all of a principal's rows to find one.
CREATE SCHEMA IF NOT EXISTS onrecord;

-- What a vault in a folder keeps in files. It has one row.
CREATE TABLE vault (
    format integer NOT NULL,
    id text NOT NULL,
    index_key bytea NOT NULL,
    device_key text,
    settings text NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX vault_has_one_row ON vault ((true));

-- A row here means that a table's file may still hold erased text.
CREATE TABLE erasures (
    relation text NOT NULL,
    transaction xid8 NOT NULL DEFAULT pg_current_xact_id(),
    due timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX erasures_by_date ON erasures (due);

-- Numbers are drawn under the principal's lock, so for each principal they rise in commit order.
CREATE SEQUENCE numbers;

CREATE TABLE events (
    n bigint NOT NULL,
    principal text COLLATE "C" NOT NULL,
    replica text COLLATE "C" NOT NULL,
    position bigint NOT NULL CHECK (position > 0),
    hash text NOT NULL,
    event text NOT NULL
);
CREATE UNIQUE INDEX events_by_arrival ON events (principal, n) WHERE n IS NOT NULL;
CREATE UNIQUE INDEX events_by_position ON events (principal, replica, position)
    WHERE position IS NOT NULL;

CREATE TABLE records (
    n bigint NOT NULL,
    principal text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    envelope text NOT NULL
);
CREATE UNIQUE INDEX records_by_arrival ON records (principal, n) WHERE n IS NOT NULL;
CREATE UNIQUE INDEX records_by_id ON records (principal, id) WHERE id IS NOT NULL;

CREATE TABLE tombstones (
    principal text COLLATE "C" NOT NULL,
    code text COLLATE "C" NOT NULL,
    PRIMARY KEY (principal, code)
);

CREATE TABLE seals (
    principal text COLLATE "C" NOT NULL,
    replica text COLLATE "C" NOT NULL,
    seal text NOT NULL,
    PRIMARY KEY (principal, replica)
);

-- Only the host that wrote a file can erase it.
CREATE TABLE files (
    n bigint NOT NULL DEFAULT nextval('numbers'),
    principal text COLLATE "C" NOT NULL,
    path bytea NOT NULL,
    kind text NOT NULL,
    overdue boolean NOT NULL,
    host text NOT NULL,
    PRIMARY KEY (principal, n)
);
CREATE INDEX files_overdue ON files (principal) WHERE overdue;
CREATE TABLE file_records (
    principal text COLLATE "C" NOT NULL,
    file bigint NOT NULL,
    record text COLLATE "C" NOT NULL,
    PRIMARY KEY (principal, file, record)
);

CREATE TABLE keys (
    principal text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    public_key text NOT NULL,
    own_device boolean NOT NULL,
    revoked_at bigint,
    PRIMARY KEY (principal, id)
);

CREATE TABLE imports (principal text COLLATE "C" PRIMARY KEY, batch text NOT NULL);

CREATE TABLE aliases (
    record bigint NOT NULL,
    principal text COLLATE "C" NOT NULL,
    likeness text COLLATE "C",
    code text COLLATE "C",
    name text,
    hash text,
    proof text,
    PRIMARY KEY (record, principal)
);
CREATE INDEX aliases_by_code ON aliases (code, principal) WHERE code IS NOT NULL;
CREATE INDEX aliases_by_likeness ON aliases (likeness, principal) WHERE likeness IS NOT NULL;
CREATE TABLE links (
    target bigint NOT NULL,
    type text COLLATE "C" NOT NULL,
    source bigint NOT NULL,
    principal text COLLATE "C" NOT NULL,
    PRIMARY KEY (target, type, source, principal)
);
CREATE INDEX links_by_source ON links (source, principal);
CREATE TABLE retries (
    principal text COLLATE "C" NOT NULL,
    code text COLLATE "C" NOT NULL,
    record bigint NOT NULL,
    digest text,
    state text NOT NULL,
    PRIMARY KEY (principal, code)
);
CREATE INDEX retries_by_record ON retries (record, principal);

CREATE TABLE mentions (
    principal text COLLATE "C" NOT NULL,
    record text COLLATE "C" NOT NULL,
    role text COLLATE "C" NOT NULL,
    event bigint NOT NULL,
    PRIMARY KEY (principal, record, role, event)
);

CREATE TABLE catalog (
    record bigint NOT NULL,
    principal text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    trust text COLLATE "C" NOT NULL,
    basis text NOT NULL,
    pinned boolean NOT NULL,
    forget_requested boolean NOT NULL,
    replaced_by text NOT NULL,
    replaced_at text COLLATE "C",
    pack text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    writer text COLLATE "C" NOT NULL,
    session text COLLATE "C",
    at text COLLATE "C" NOT NULL,
    wording text COLLATE "C",
    subject text COLLATE "C",
    thread text,
    lead text,
    traits bigint NOT NULL,
    tick bigint NOT NULL
);
CREATE UNIQUE INDEX catalog_by_record ON catalog (principal, record) WHERE record IS NOT NULL;
CREATE INDEX catalog_by_tick ON catalog (principal, tick) WHERE tick IS NOT NULL;
CREATE INDEX catalog_by_date ON catalog (principal, status, at, record) WHERE at IS NOT NULL;
CREATE INDEX catalog_by_kind ON catalog (principal, kind, status, trust, at, record)
    WHERE kind IS NOT NULL;
CREATE INDEX catalog_by_session ON catalog (session, principal) WHERE session IS NOT NULL;
CREATE INDEX catalog_by_wording ON catalog (wording, principal) WHERE wording IS NOT NULL;
CREATE INDEX catalog_by_subject ON catalog (subject, principal) WHERE subject IS NOT NULL;
CREATE INDEX catalog_pinned ON catalog (principal) WHERE pinned;
CREATE INDEX catalog_forget_requested ON catalog (principal) WHERE forget_requested;

CREATE TABLE ticks (principal text COLLATE "C" PRIMARY KEY, tick bigint NOT NULL);

CREATE TABLE tally (
    principal text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    trust text COLLATE "C" NOT NULL,
    pack text COLLATE "C" NOT NULL,
    records bigint NOT NULL,
    PRIMARY KEY (principal, status, trust, pack)
);
CREATE FUNCTION count_rows() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO onrecord.tally AS t
        SELECT principal, status, trust, pack, count(*) * TG_ARGV[0]::integer
        FROM changed GROUP BY 1, 2, 3, 4
        ON CONFLICT (principal, status, trust, pack)
        DO UPDATE SET records = t.records + excluded.records;
    RETURN NULL;
END $$;
CREATE TRIGGER tally_insert AFTER INSERT ON catalog REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION count_rows('1');
CREATE TRIGGER tally_before AFTER UPDATE ON catalog REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION count_rows('-1');
CREATE TRIGGER tally_after AFTER UPDATE ON catalog REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION count_rows('1');

-- A session that local hooks watch is `marked`: it is clean only while their host has its mark.
CREATE TABLE sessions (
    principal text COLLATE "C" NOT NULL,
    session text COLLATE "C" NOT NULL,
    watched boolean NOT NULL,
    opened_at text COLLATE "C" NOT NULL,
    exposed boolean NOT NULL DEFAULT true,
    marked boolean NOT NULL DEFAULT false,
    PRIMARY KEY (principal, session)
);
CREATE INDEX sessions_by_date ON sessions (opened_at);

CREATE TABLE prompts (
    n bigint NOT NULL DEFAULT nextval('numbers'),
    principal text COLLATE "C" NOT NULL,
    session text COLLATE "C" NOT NULL,
    at text COLLATE "C" NOT NULL,
    long boolean NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (principal, session, at, n)
);
CREATE INDEX prompts_by_date ON prompts (at);

CREATE TABLE sightings (
    n bigint NOT NULL DEFAULT nextval('numbers'),
    principal text COLLATE "C" NOT NULL,
    session text COLLATE "C" NOT NULL,
    at text COLLATE "C" NOT NULL,
    source text NOT NULL,
    origin text,
    fingerprints bytea NOT NULL,
    PRIMARY KEY (principal, session, at, n)
);
CREATE INDEX sightings_by_date ON sightings (at);

CREATE TABLE tokens (
    principal text COLLATE "C" NOT NULL,
    digest text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    agent text,
    created_at text COLLATE "C" NOT NULL,
    expires_at text NOT NULL,
    revoked_at text,
    issued_by text,
    PRIMARY KEY (principal, digest)
);

CREATE TABLE tickets (
    principal text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    text text NOT NULL,
    at text COLLATE "C" NOT NULL,
    PRIMARY KEY (principal, name)
);

CREATE TABLE reads (
    n bigint NOT NULL DEFAULT nextval('numbers'),
    principal text COLLATE "C" NOT NULL,
    at text NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    detail text,
    receipt text,
    verdicts text NOT NULL,
    records text NOT NULL,
    withheld text NOT NULL,
    PRIMARY KEY (principal, n)
);

-- The last 12 characters of each id in a read. It is searched as `terms_#` is, below, and has no
-- other index that a plan could prefer.
CREATE TABLE read_ids (read bigint NOT NULL, principal text COLLATE "C" NOT NULL, ids text[]);
CREATE INDEX read_ids_by_id ON read_ids USING gin (ids);
CREATE POLICY sought ON read_ids AS RESTRICTIVE FOR SELECT
    USING (ids @> string_to_array(coalesce(current_setting('onrecord.sought', true), ''), '|'));
CREATE FUNCTION index_reads() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO onrecord.read_ids SELECT n, principal, ARRAY(SELECT right(id, 12)
        FROM string_to_table(concat_ws(' ', receipt, records, withheld), ' ') id WHERE id <> '')
    FROM added;
    RETURN NULL;
END $$;
CREATE TRIGGER index_ids AFTER INSERT ON reads REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION index_reads();

CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = TG_ARGV[0];
END $$;
CREATE TRIGGER guard BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    EXECUTE FUNCTION refuse('the ledger is append-only');
CREATE TRIGGER guard BEFORE UPDATE OR DELETE OR TRUNCATE ON records
    EXECUTE FUNCTION refuse('records are append-only');
CREATE TRIGGER guard BEFORE UPDATE OR DELETE OR TRUNCATE ON reads
    EXECUTE FUNCTION refuse('the audit is append-only');
CREATE TRIGGER guard BEFORE DELETE OR TRUNCATE ON keys
    EXECUTE FUNCTION refuse('a key can only be revoked');
CREATE TRIGGER stay_revoked BEFORE UPDATE ON keys FOR EACH ROW WHEN (old.revoked_at IS NOT NULL)
    EXECUTE FUNCTION refuse('revocation is permanent');

CREATE FUNCTION lexemes(codes text) RETURNS tsvector LANGUAGE sql IMMUTABLE
    RETURN array_to_tsvector(string_to_array(codes, ' '));

DO $$ BEGIN FOR shard IN 0..15 LOOP EXECUTE replace($shard$
    CREATE TABLE contents_# (
        record bigint NOT NULL,
        principal text COLLATE "C" NOT NULL,
        text text NOT NULL,
        subject text,
        origin text,
        thread text,
        provenance text NOT NULL,
        attachments text,
        salt text NOT NULL,
        PRIMARY KEY (record, principal)
    );
    CREATE TRIGGER guard BEFORE UPDATE ON contents_#
        EXECUTE FUNCTION refuse('content can only be erased');

    CREATE TABLE terms_# (
        record bigint NOT NULL,
        principal text COLLATE "C" NOT NULL,
        codes text NOT NULL,
        PRIMARY KEY (record, principal)
    );
    -- Every search would have to read a pending list.
    CREATE INDEX terms_#_by_code ON terms_# USING gin (lexemes(codes)) WITH (fastupdate = off);
    ALTER INDEX terms_#_by_code ALTER 1 SET STATISTICS 0;
    -- Under row security, a query's own @@ may not use an index, since @@ is not leakproof.
    -- A policy's may. So a search puts its query in a setting, and by default all rows match.
    CREATE POLICY sought ON terms_# AS RESTRICTIVE FOR SELECT USING (lexemes(codes) @@
        coalesce(nullif(current_setting('onrecord.sought', true), ''), '!none')::tsquery);

    CREATE TABLE vectors_# (
        n bigint NOT NULL DEFAULT nextval('numbers'),
        record bigint NOT NULL,
        principal text COLLATE "C" NOT NULL,
        model text COLLATE "C" NOT NULL,
        vector halfvec NOT NULL,
        PRIMARY KEY (record, principal)
    );
    CREATE INDEX vectors_#_by_model ON vectors_# (principal, model, n) WHERE model IS NOT NULL;
$shard$, '#', shard::text); END LOOP; END $$;

DO $$ DECLARE relation regclass; field name; BEGIN
    FOR relation IN SELECT attrelid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE relnamespace = 'onrecord'::regnamespace AND relkind = 'r' AND attname = 'principal'
    LOOP
        EXECUTE format($table$
            ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
            -- Without coalesce the planner counts this filter on top of the query's own.
            CREATE POLICY own ON %1$s USING (coalesce(
                principal = current_setting('onrecord.principal', true)
                OR current_setting('onrecord.everyone', true) = 'on', false));
        $table$, relation);
    END LOOP;

    -- ANALYZE would copy samples of these into pg_statistic, where nothing erases them.
    FOR relation, field IN SELECT attrelid, attname FROM pg_attribute JOIN pg_class c
        ON c.oid = attrelid WHERE relnamespace = 'onrecord'::regnamespace AND relkind = 'r'
        AND attname IN (
            'text', 'subject', 'origin', 'thread', 'provenance', 'attachments', 'salt', 'codes',
            'vector', 'wording', 'lead', 'likeness', 'code', 'name', 'hash', 'proof', 'digest',
            'path', 'fingerprints', 'index_key', 'device_key', 'settings')
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS 0', relation, field);
    END LOOP;
END $$;

-- They have no primary key, and could not be changed in a database that publishes all its tables.
ALTER TABLE vault REPLICA IDENTITY FULL;
ALTER TABLE erasures REPLICA IDENTITY FULL;
ALTER TABLE catalog REPLICA IDENTITY FULL;
ALTER TABLE read_ids REPLICA IDENTITY FULL;

GRANT USAGE ON SCHEMA onrecord TO pg_database_owner;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA onrecord TO pg_database_owner;
GRANT USAGE, UPDATE ON SEQUENCE numbers TO pg_database_owner;
