CREATE TABLE espalier.specs (
    name text PRIMARY KEY,
    sequence bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    newest integer NOT NULL, -- its version
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE espalier.spec_versions (
    name text REFERENCES espalier.specs ON DELETE CASCADE,
    version integer,
    spec json NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (name, version)
);

ALTER TABLE espalier.jobs
    ADD spec_version integer, -- of the saved spec that has the job's name
    ADD keep_runs bigint,
    ADD notify text[] NOT NULL DEFAULT '{}',
    ADD stored_bytes bigint NOT NULL DEFAULT 0;
CREATE INDEX jobs_that_limit_runs ON espalier.jobs (name) WHERE keep_runs IS NOT NULL;

-- A file that came with a job goes with the last job that reads it.
ALTER TABLE espalier.uploads ADD came_with_job boolean NOT NULL DEFAULT false;

-- What is still to be posted to webhooks. A notice holds all that it will say, since it may outlive its job.
CREATE TABLE espalier.notices (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    sequence bigint GENERATED ALWAYS AS IDENTITY,
    webhook text NOT NULL,
    job_id uuid NOT NULL,
    job json NOT NULL,
    lineage json,
    tries integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX notices_by_time ON espalier.notices (webhook, due_at);
CREATE INDEX notices_by_job ON espalier.notices (job_id);

CREATE FUNCTION espalier.rfc3339(instant timestamptz) RETURNS text LANGUAGE sql AS $$
    SELECT to_char(instant AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')
$$;

-- As a trigger, this runs in the very transaction that ends the job, whichever way it ends. The webhook
-- ":openlineage" also hears of a job's start, and gets its lineage.
CREATE FUNCTION espalier.add_notices() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO espalier.notices (webhook, job_id, job, lineage)
    SELECT webhook, NEW.id,
           json_build_object(
               'id', NEW.id, 'name', NEW.name, 'spec_version', NEW.spec_version, 'state', NEW.state,
               'created_at', espalier.rfc3339(NEW.created_at), 'started_at', espalier.rfc3339(NEW.started_at),
               'finished_at', espalier.rfc3339(NEW.finished_at), 'outputs', coalesce(NEW.outputs, '{}'),
               'cycles', coalesce(NEW.cycles, 0), 'problems', coalesce(NEW.problems, '{}'),
               'warnings', coalesce(NEW.warnings, '[]'), 'error', NEW.error),
           CASE webhook WHEN ':openlineage' THEN NEW.lineage END
    FROM unnest(NEW.notify) AS webhook
    WHERE NEW.finished_at IS NOT NULL OR webhook = ':openlineage';
    RETURN NULL;
END $$;
CREATE TRIGGER add_notices AFTER UPDATE OF state ON espalier.jobs FOR EACH ROW
    WHEN (NEW.notify <> '{}' AND OLD.finished_at IS NULL AND (NEW.finished_at IS NOT NULL OR OLD.started_at IS NULL))
    EXECUTE FUNCTION espalier.add_notices();
