-- The attempts that may have tables on a Trino. A row is written before the first of them, and outlives its job
-- until they have been dropped. `is_swept` says that only the outputs of a succeeded attempt are left.
CREATE TABLE espalier.engine_attempts (
    job_id uuid,
    attempt integer,
    connection text,
    is_swept boolean NOT NULL DEFAULT false,
    noted_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (job_id, attempt, connection)
);

-- The statement that last set out to write each target on a Trino, noted before it could begin.
CREATE TABLE espalier.engine_writes (
    job_id uuid,
    output text,
    target text NOT NULL,
    submitted_at timestamptz NOT NULL,
    mode text NOT NULL,
    statement_id text NOT NULL,
    statement_path text NOT NULL,
    is_done boolean NOT NULL DEFAULT false,
    PRIMARY KEY (job_id, output)
);
CREATE INDEX ON espalier.engine_writes (target, submitted_at);
