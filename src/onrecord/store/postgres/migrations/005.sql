-- Release 0.1.0 reads the format only when it starts. One that is left running would index records
-- wrongly and clear marks, so its writes are refused, with a state that it does not call damage.
CREATE OR REPLACE FUNCTION refuse_old_release() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    RAISE read_only_sql_transaction USING MESSAGE = 'this vault needs a newer onrecord';
END $$;
CREATE OR REPLACE TRIGGER old_release BEFORE INSERT ON events
    WHEN (current_setting('onrecord.principal', true) <> ''
        AND current_setting('onrecord.checks_format', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION refuse_old_release();
CREATE OR REPLACE TRIGGER old_release BEFORE INSERT OR UPDATE ON catalog
    WHEN (current_setting('onrecord.principal', true) <> ''
        AND current_setting('onrecord.checks_format', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION refuse_old_release();
