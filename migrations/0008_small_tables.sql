-- Tables of results that are too small to be worth a relation. A job's manifest has the query that reads each.
CREATE TABLE espalier.small_tables (
    job_id uuid REFERENCES espalier.results ON DELETE CASCADE,
    number integer,
    rows jsonb NOT NULL,
    PRIMARY KEY (job_id, number)
);

-- Has such a query fail as one on a dropped table does, where it would otherwise find no rows.
CREATE FUNCTION espalier.insist_on(stored jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF stored IS NULL THEN
        RAISE undefined_table USING MESSAGE = 'the job was deleted, or ended after this transaction took its snapshot';
    END IF;
    RETURN stored;
END $$;
GRANT EXECUTE ON FUNCTION espalier.insist_on TO PUBLIC;

-- The disk space of the tables that one attempt at a job has written, with their indexes.
CREATE FUNCTION espalier.bytes_of_attempt(job uuid, attempt integer) RETURNS bigint LANGUAGE sql AS $$
    SELECT coalesce(sum(pg_total_relation_size(oid)), 0)::bigint
           + (SELECT coalesce(sum(pg_column_size(rows)), 0) FROM espalier.small_tables WHERE job_id = job)
    FROM pg_class, format('r_%s_%s_', replace(job::text, '-', ''), attempt) AS prefix
    WHERE relname > prefix::name AND relname < (prefix || '~')::name
      AND relnamespace = 'espalier'::regnamespace AND relkind = 'r'
$$;

UPDATE espalier.jobs SET stored_bytes = espalier.bytes_of_attempt(id, results.attempt)
FROM espalier.results WHERE job_id = id;
