-- What delivery selects by. Both come from a record's attachments.
ALTER TABLE catalog
    ADD COLUMN grounded boolean NOT NULL DEFAULT false,
    ADD COLUMN about_files boolean NOT NULL DEFAULT false;

-- A record has a verdict already only if it was synced from a device that was upgraded first.
SELECT set_config('onrecord.everyone', 'on', true);
DO $$ BEGIN FOR shard IN 0..15 LOOP EXECUTE replace($shard$
    UPDATE catalog c SET
        grounded = strpos(attachments, '"grounded":"') > 0,
        about_files = strpos(attachments, '"cites":"') > 0 OR strpos(attachments, '"files":"') > 0
        FROM contents_# t
        WHERE (t.record, t.principal) = (c.record, c.principal) AND attachments IS NOT NULL
$shard$, '#', shard::text); END LOOP; END $$;

CREATE INDEX catalog_about_files ON catalog (principal, status, at, record) WHERE about_files;
