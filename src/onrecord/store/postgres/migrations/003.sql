-- Reads expire. Those that release 0.1.0 logged do so only if the owner has set a retention.
ALTER TABLE reads ADD COLUMN expires boolean NOT NULL DEFAULT false;
CREATE INDEX reads_by_age ON reads (expires, at);

DROP TRIGGER guard ON reads;
CREATE TRIGGER guard BEFORE UPDATE OR TRUNCATE ON reads
    EXECUTE FUNCTION refuse('the audit is append-only');
CREATE TRIGGER only_expiry BEFORE DELETE ON reads
    WHEN (current_setting('onrecord.expiring', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION refuse('the audit is append-only');
