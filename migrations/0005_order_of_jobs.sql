-- read_jobs maps each job that the spec names to the id that it meant. That job is kept until this one ends.
-- A job starts only once no earlier, unfinished job has any of its waits_for among its order_keys.
ALTER TABLE espalier.jobs
    ADD read_jobs jsonb,
    ADD order_keys text[] NOT NULL DEFAULT '{}',
    ADD waits_for text[] NOT NULL DEFAULT '{}';
CREATE INDEX jobs_to_wait_for ON espalier.jobs (created_at) WHERE finished_at IS NULL AND order_keys <> '{}';

UPDATE espalier.jobs AS job SET read_jobs = (
    SELECT jsonb_object_agg(earlier.id, earlier.id)
    FROM json_array_elements(job.spec -> 'steps') AS step
    JOIN espalier.jobs AS earlier ON earlier.id::text = lower(step ->> 'job'))
WHERE finished_at IS NULL AND strpos(spec::text, '\u0000') = 0; -- which the JSON operators refuse

-- The mode of a publication, and the columns that it filled.
ALTER TABLE espalier.published ADD details jsonb;
