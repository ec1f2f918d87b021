"""Ways to hold a job still, break things around it, and see what is left."""

import os
import random
import re
import subprocess
from pathlib import Path

from harness import eventually
from harness.client import job_path
from harness.daemon import BINARY, environment

IS_FULL = os.environ.get("ENDURANCE") == "full"  # set by scripts/test --endurance
ROWS = [{"id": 1}, {"id": 2}]
LARGE = 30_000  # nodes whose tables are committed before the job's final transaction


def small_job(**fields):
    return {"steps": [{"name": "result", "op": "read", "rows": ROWS}]} | fields


def random_tree(seed, size):
    """(CSV text, {(ancestor, descendant, distance)})."""
    rng = random.Random(seed)
    lines, ancestors = ["id,parent", "n0,"], [["n0"]]
    for node in range(1, size):
        parent = rng.randrange(min(node, 40))
        lines.append(f"n{node},n{parent}")
        ancestors.append([f"n{node}", *ancestors[parent]])
    closure = {(above, route[0], distance) for route in ancestors for distance, above in enumerate(route)}
    return "\n".join(lines), closure


def tree_job(outputs=None, **fields):
    """Expands the file part `tree`."""
    return {
        "steps": [
            {"name": "rows", "op": "read", "file": "tree"},
            {"name": "tree", "op": "expand", "input": "rows", "id": "id", "parent": "parent"},
        ],
        "outputs": outputs or {"closure": "tree.closure"},
    } | fields


def appended_to(table):
    """Outputs that add the closure to `table`, in the warehouse and in the daemon's own database."""
    return {
        name: {"from": "tree.closure", "target": {"connection": connection, "table": table, "mode": "append"}}
        for name, connection in [("remote", "dw"), ("closure", "default")]
    }


def closure_in(database, relation):
    return sorted(database.rows(f"SELECT ancestor_id, descendant_id, distance FROM {relation}"))


def queue(api, spec, files=None):
    reply = api.submit(spec, files)
    assert reply.status == 202, reply
    return reply.json


def show(api, job):
    reply = api.get(job_path(job))
    assert reply.status == 200, reply
    return reply.json


def ended(api, job):
    api.get(job_path(job), wait=120)
    return show(api, job)


class Gate:
    """Holds whatever calls gate() in a database, until it is opened."""

    def __init__(self, database):
        self.database = database
        database.execute(
            """CREATE FUNCTION public.gate() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
                   WHILE NOT pg_try_advisory_xact_lock_shared(7) LOOP PERFORM pg_sleep(0.05); END LOOP;
                   RETURN true; END $$;
               CREATE FUNCTION public.gate_ddl() RETURNS event_trigger LANGUAGE plpgsql
                   AS $$ BEGIN PERFORM public.gate(); END $$;
               CREATE FUNCTION public.gate_row() RETURNS trigger LANGUAGE plpgsql
                   AS $$ BEGIN PERFORM public.gate(); RETURN NEW; END $$;
               CREATE VIEW public.gated AS SELECT 1 AS id WHERE public.gate();
               GRANT SELECT ON public.gated TO PUBLIC;
               SELECT pg_advisory_lock(7)"""
        )

    @staticmethod
    def job(connection="hr", **fields):
        """Waits at the gate while it reads."""
        step = {"name": "result", "op": "read", "connection": connection, "table": "public.gated"}
        return {"steps": [step]} | fields

    def before(self, command):
        self.database.execute(
            "CREATE EVENT TRIGGER gate ON ddl_command_start WHEN TAG IN (%s) EXECUTE FUNCTION gate_ddl()",
            [command],
        )
        return self

    def before_commit_of_success(self):
        """By then the worker has committed remote targets, and holds the job's row."""
        self.database.execute(
            "CREATE TRIGGER gate AFTER UPDATE ON espalier.jobs FOR EACH ROW"
            " WHEN (NEW.state = 'succeeded' AND OLD.state = 'running') EXECUTE FUNCTION gate_row()"
        )
        return self

    def inside_commit_of(self, table):
        """Deferred triggers are fired ahead of the commit, so one of them defers another anew."""
        self.database.execute(
            f"""CREATE TABLE late ();
                CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON late INITIALLY DEFERRED
                    FOR EACH ROW EXECUTE FUNCTION gate_row();
                CREATE FUNCTION defer_gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                    SET CONSTRAINTS ALL DEFERRED; INSERT INTO late DEFAULT VALUES; RETURN NEW; END $$;
                CREATE CONSTRAINT TRIGGER defer_gate AFTER INSERT ON {table} INITIALLY DEFERRED
                    FOR EACH ROW EXECUTE FUNCTION defer_gate()"""
        )
        return self

    def count(self):
        return self.database.value(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            " AND wait_event = 'PgSleep'"
        )

    def await_arrival(self, count=1):
        eventually(lambda: self.count() >= count)

    def open(self):
        self.database.execute("SELECT pg_advisory_unlock_all()")

    def close(self):
        self.database.execute("SELECT pg_advisory_lock(7)")


def is_running_statement(database, pattern):
    return lambda: database.rows(
        "SELECT FROM pg_stat_activity WHERE datname = current_database() AND state = 'active'"
        " AND application_name LIKE 'espalier-%%' AND query ~ %s",
        [pattern],
    )


def strays(pg):
    """Relations that are not part of the results of an ended job."""
    return pg.rows(
        r"""SELECT relname FROM pg_class
            WHERE relnamespace IN ('espalier'::regnamespace, 'espalier_results'::regnamespace)
              AND relname LIKE 'r\_%' AND substring(relname FROM '^r_[^_]+_\d+') NOT IN (
                  SELECT format('r_%s_%s', replace(id::text, '-', ''), attempt) FROM espalier.jobs
                  WHERE state = 'succeeded' OR state = 'failed' AND problems::text <> '{}')"""
    )


def await_tidiness(pg):
    """No stray relation, and no daemon's transaction left open."""
    eventually(lambda: not strays(pg))
    eventually(
        lambda: (
            not pg.rows(
                "SELECT query FROM pg_stat_activity WHERE datname = current_database()"
                " AND application_name LIKE 'espalier-%' AND xact_start IS NOT NULL"
            )
        )
    )


def is_sanitized(daemon):
    """Then its memory is mostly the sanitizer's."""
    return re.search(r"/lib[at]san\.", Path(f"/proc/{daemon.process.pid}/maps").read_text()) is not None


def memory_mb(daemon, field="VmRSS"):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def run_program(*arguments, **settings):
    return subprocess.run(
        [BINARY, *map(str, arguments)],
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=120,
    )
