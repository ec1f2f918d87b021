"""What jobs leave behind, and backups and upgrades of many: 50,000 with ENDURANCE=full, or MANY_JOBS."""

import lzma
import os
import re
import shlex
import shutil
import subprocess

import psycopg2
import pytest
import upgrading
from cloning import clone_job
from harness import ROOT
from harness.client import job_path
from harness.postgres import OWNER, Cluster, Database, program
from operating import IS_FULL, closure_in, random_tree, show, small_job, tree_job
from stored import relations_of

JOBS = int(os.environ.get("MANY_JOBS", 50_000 if IS_FULL else 200))
TREE, CLOSURE = random_tree(1, 90)
SPEC = tree_job({"nodes": "tree.nodes", "closure": "tree.closure"})


@pytest.fixture
def stock():
    cluster = Cluster(max_connections=100, max_locks_per_transaction=64)
    yield cluster
    cluster.remove()


def relation_count(pg):
    return pg.value("SELECT count(*) FROM pg_class")


def pile_up(api, pg):
    job = api.run(SPEC, {"tree": TREE})
    clone_job(pg, job["id"], JOBS - 1)
    return job


def check_pile(api, pg, first):
    assert api.get("/v1/storage").json["jobs"] == JOBS
    last = show(api, pg.value("SELECT id FROM espalier.jobs ORDER BY sequence DESC LIMIT 1"))
    for job in (first, last, api.run(SPEC, {"tree": TREE})):
        assert set(api.tuples(job, "closure", "ancestor_id", "descendant_id", "distance")) == CLOSURE
        assert closure_in(pg, job["outputs"]["closure"]["relation"]) == sorted(CLOSURE)
        assert api.get(job_path(job) + "/descendants", node="n0").json["total"] == 89
        assert api.request("DELETE", job_path(job)).status == 204
    assert pg.value("SELECT count(*) FROM espalier.small_tables") == JOBS - 2


def run_from_manual(pattern, folder, replaced, replacement):
    command = re.search(f"(?m)^{pattern}$", (ROOT / "docs/operations.md").read_text())[0]
    name, *arguments = (word.replace(replaced, str(replacement)) for word in shlex.split(command))
    subprocess.run([program(name), *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def hand_to_postgres(folder):
    if OWNER:
        subprocess.run(["chown", "-R", f"{OWNER}:", folder], check=True)


def test_a_small_job_costs_its_views_and_little_else(start_daemon):
    daemon = start_daemon()
    api, pg, count = daemon.api, daemon.pg, 40
    flawed = random_tree(2, 84)[0] + "\nx,y\ny,x\nlost,nobody\n"

    def used():
        pg.execute("VACUUM FULL")
        return relation_count(pg), pg.value("SELECT pg_database_size(current_database())")

    before = used()
    jobs = [api.run(SPEC, {"tree": flawed}) for _ in range(count)]
    relations, size = ((now - then) / count for now, then in zip(used(), before, strict=True))
    print(f"A job of {len(flawed)} bytes keeps {relations} relations and {size:.0f} bytes")
    assert jobs[0]["cycles"] and jobs[0]["problems"]
    assert relations == 2
    assert size <= 30_000


def test_only_tables_past_the_limits_get_a_relation(api, pg):
    def tables(rows):
        job = api.run({"steps": [{"name": "result", "op": "read", "rows": rows}]})
        assert api.rows(job) == rows
        return [kind for _, kind in relations_of(pg, job)].count("r")

    assert [tables([{"n": n} for n in range(count)]) for count in (1250, 1251)] == [0, 1]
    assert [tables([{"text": "x" * length}]) for length in (250_000, 270_000)] == [0, 1]


def test_another_daemon_sees_that_a_small_job_was_deleted(start_daemon):
    first = start_daemon()
    job = first.api.run(SPEC, {"tree": TREE})
    asked = [
        ("nodes", {"roots": True}),
        ("nodes", {"search": "n"}),
        ("ancestors", {"node": "n5"}),
        ("tree", {}),
    ]
    other = start_daemon(database_url=first.pg.url, workers=0).api
    for route, query in asked:
        path = f"{job_path(job)}/{route}"
        assert other.get(path, **query).status == 200
        assert first.api.request("DELETE", job_path(job)).status == 204
        assert other.get(path, **query).json["code"] == "not_found"
        job = first.api.run(SPEC, {"tree": TREE})


def test_a_grant_on_the_view_is_enough_to_read_a_small_table(daemon):
    view, role = daemon.api.run(small_job())["outputs"]["result"]["relation"], f"reader_of_{daemon.pg.name}"
    daemon.pg.execute(f"CREATE ROLE {role}; GRANT USAGE ON SCHEMA espalier_results TO {role}")
    assert daemon.pg.rows(f"GRANT SELECT ON {view} TO {role}; SET ROLE {role}; TABLE {view}") == [(1,), (2,)]


def test_a_snapshot_older_than_a_small_job_is_refused_not_shown_an_empty_view(api, pg):
    reader = pg.connect()
    reader.set_session(isolation_level="REPEATABLE READ")
    reader.cursor().execute("SELECT 1")
    view = api.run(SPEC, {"tree": TREE})["outputs"]["nodes"]["relation"]
    with pytest.raises(psycopg2.errors.UndefinedTable, match="snapshot"):
        reader.cursor().execute(f"TABLE {view}")
    reader.close()


def test_a_stock_server_is_backed_up_and_restored_as_the_manual_says(start_daemon, stock):
    pg = stock.create_database()
    daemon = start_daemon(database_url=pg.url)
    job = pile_up(daemon.api, pg)
    run_from_manual("pg_basebackup .*DATABASE_URL.*", stock.folder, "$ESPALIER_DATABASE_URL", pg.url)
    daemon.stop()
    stock.stop()
    shutil.rmtree(stock.data)
    (stock.folder / "backup").rename(stock.data)
    hand_to_postgres(stock.data)
    stock.start()
    check_pile(start_daemon(database_url=pg.url).api, pg, job)


def test_the_private_server_is_backed_up_and_restored_as_the_manual_says(start_daemon, tmp_path):
    def open_folder(name):
        folder = os.open(tmp_path / name / "postgres", os.O_RDONLY)  # its path is too long for a socket
        return Database(f"host=/proc/self/fd/{folder} user=postgres")

    daemon = start_daemon(database_url=None, data_dir=tmp_path / "a")
    job = pile_up(daemon.api, open_folder("a"))
    run_from_manual("pg_basebackup .*--host.*", tmp_path, "/var/lib/espalier", tmp_path / "a")
    daemon.stop()
    hand_to_postgres(tmp_path / "backup/postgres")
    restored = start_daemon(database_url=None, data_dir=tmp_path / "backup")
    check_pile(restored.api, open_folder("backup"), job)


def test_a_dump_needs_no_more_locks_than_the_manual_says(start_daemon, stock):
    old, new = stock.create_database(), stock.create_database()
    daemon = start_daemon(database_url=old.url)
    job = pile_up(daemon.api, old)
    daemon.stop()
    old.execute(f"ALTER SYSTEM SET max_locks_per_transaction = {max(64, relation_count(old) // 25)}")
    stock.stop()
    stock.start()
    run_from_manual("pg_dump .*DATABASE_URL.*", stock.folder, "$ESPALIER_DATABASE_URL", old.url)
    run_from_manual("psql .*NEW_DATABASE_URL.*", stock.folder, "$NEW_DATABASE_URL", new.url)
    check_pile(start_daemon(database_url=new.url).api, new, job)


def test_many_jobs_of_the_first_release_are_upgraded_on_a_stock_server(start_daemon, stock):
    """A job without the output `nodes` loses its input's columns, which takes a lock on its table."""
    pg, copies = stock.create_database(), min(JOBS, 15_000)
    dump = lzma.decompress((upgrading.FOLDER / "0.1.0-input-columns.sql.xz").read_bytes()).decode()
    upgrading.restore({"dump": dump}, pg)
    name, job = pg.rows(
        "SELECT name, id FROM espalier.jobs WHERE outputs -> 'nodes' IS NULL ORDER BY sequence"
    )[0]
    clone_job(pg, job, copies)
    pg.execute(
        """CREATE TABLE altered (locks bigint);
           CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
               INSERT INTO public.altered SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid(); END $$;
           CREATE EVENT TRIGGER note ON ddl_command_end WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION note()"""
    )
    api = start_daemon(database_url=pg.url, workers=0).api
    altered, most_locks = pg.rows("SELECT count(*), max(locks) FROM altered")[0]
    assert altered > copies and most_locks < 150
    assert not pg.rows("TABLE espalier.chores")
    assert "salary" not in api.pages(job_path(name) + "/nodes", id="d")[0]
