"""Copies of a stored job, made in SQL, which is many times as fast as running it again."""

# Each of the job's relations and records is copied as text, with another id in the place of the job's.
CLONE = r"""
CREATE PROCEDURE pg_temp.clone(original uuid, copies integer) LANGUAGE plpgsql AS $$
DECLARE
    digits text := replace(original::text, '-', '');
    script text;
    fresh uuid;
BEGIN
    SELECT string_agg(statement, ';' ORDER BY place) INTO script FROM (
        SELECT place, format('INSERT INTO %1$s (%2$s) SELECT %2$s FROM unnest(%3$L::%1$s[])', name,
            (SELECT string_agg(attname, ',') FROM pg_attribute
             WHERE attrelid = to_regclass(name) AND attnum > 0 AND attidentity = '' AND NOT attisdropped),
            pg_temp.rows_of(name, key, original))
        FROM (VALUES (1, 'espalier.jobs', 'id'), (2, 'espalier.results', 'job_id'),
                     (3, 'espalier.small_tables', 'job_id')) AS records(place, name, key)
        WHERE to_regclass(name) IS NOT NULL
        UNION ALL
        SELECT 4, format('CREATE TABLE %1$s AS TABLE %2$s', oid::regclass, upper(oid::regclass::text))
        FROM pg_class WHERE starts_with(relname, 'r_' || digits) AND relkind = 'r'
        UNION ALL
        SELECT 5, format('CREATE VIEW %s AS %s', oid::regclass, pg_get_viewdef(oid))
        FROM pg_class WHERE starts_with(relname, 'r_' || digits) AND relkind = 'v'
    ) AS steps(place, statement);
    FOR number IN 1..copies LOOP
        fresh := gen_random_uuid();
        EXECUTE replace(replace(script, original::text, fresh::text), digits, replace(fresh::text, '-', ''));
        COMMIT;
    END LOOP;
END $$;

CREATE FUNCTION pg_temp.rows_of(name text, key text, job uuid, OUT literal text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT array_agg(r)::text FROM %s r WHERE %s = $1', name, key) INTO literal USING job;
END $$
"""


def clone_job(pg, job_id, copies):
    """The copies' own tables, if the job has any, get no indexes."""
    pg.execute(CLONE)
    pg.execute("SET synchronous_commit = off")
    pg.execute("CALL pg_temp.clone(%s, %s)", [job_id, copies])
    pg.close()
