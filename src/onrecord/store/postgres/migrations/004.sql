-- The session that read, for its page in the console.
ALTER TABLE reads ADD COLUMN session text COLLATE "C";
CREATE INDEX reads_by_session ON reads (session, principal, n) WHERE session IS NOT NULL;
