"""The command line, settings, migrations and the private PostgreSQL."""

import json
import os
import re
import shutil
import signal
import socket
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg2.errors
import pytest
from harness import ROOT, eventually
from harness.daemon import BINARY
from harness.postgres import Database
from operating import ROWS, closure_in, random_tree, run_program, small_job, tree_job


def test_help_and_the_manual_name_the_same_settings():
    shown = run_program("--help")
    flags = set(re.findall(r"^  --([\w-]+)", shown.stdout, re.MULTILINE))
    manual = (ROOT / "docs/operations.md").read_text().split("\n## Settings")[1].split("\n## ")[0]
    rows = "".join(re.findall(r"^\|[^|]*", manual, re.MULTILINE))
    assert shown.returncode == 0
    assert {flag.upper().replace("-", "_") for flag in flags if not flag.endswith("-file")} == {
        name.replace("<", "").replace(">", "") for name in re.findall(r"`([A-Z_<>]+)`", rows)
    }
    assert re.fullmatch(r"espalier \d+\.\d+\.\d+\n", run_program("--version").stdout)
    assert run_program("serv").returncode == run_program().returncode == 2


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--wrokers", "2"], 'Did you mean "workers"?'),
        (["--workers"], "needs a value"),
        (["--workers=1.5"], "whole number from 0 to 1000"),
        (["--lease-seconds", "nan"], "--lease-seconds is a number"),
        (["--listen", "8080"], "an address and a port"),
        (["--listen", "127.0.0.1:65536"], "an address and a port"),
        (["--tls-cert", "cert.pem"], "go together"),
        (["--log-level", "loud"], "debug, info, warning or error"),
        (["--tokens-file", "/dev/null"], "is empty"),
        (["--tokens-file", "hunter2"], "could not open the file for --tokens-file"),
        (["--tokens", " , "], "lists nothing"),
        (["--tokens", "#hunter2\nsecret"], "item 1 of --tokens is not a token"),
        (["--tokens", "\ufeffhunter2"], "item 1 of --tokens is not a token"),
        (["--read-tokens", "secret,hunter2 other"], "item 2 of --read-tokens is not a token"),
        (["--cors-origins", "localhost:3000"], '"localhost:3000", in --cors-origins, is not an origin'),
        (["--cors-origins", "*,https://app.example/home"], '/home", in --cors-origins, is not an origin'),
        (["--cors-origins", "https://*.example"], "is not an origin"),
        (["--source-default", "dbname=a"], 'cannot be called "default"'),
        (["--source-hr", "dbname=a", "--target-hr", "dbname=a"], "both a source and a target"),
        (["--database-url", "postgresql://me:hunter2@[broken"], "not a valid Postgres URL"),
        (["--target-dw=hunter2"], "not a valid Postgres URL"),
        (["--insecure", "hunter2"], "argument 2 is not a flag"),
    ],
)
def test_bad_setting_is_named_without_its_secret(tmp_path, flags, expected):
    done = run_program("serve", *flags, data_dir=tmp_path, listen="127.0.0.1:0")
    assert done.returncode == 2 and expected in done.stderr and "hunter2" not in done.stderr


def test_flags_win_over_variables_and_secrets_come_from_files(start_daemon, warehouse, tmp_path):
    (tmp_path / "tokens").write_text("first-token\nsecond-token\n")
    (tmp_path / "url").write_text(warehouse.url + "\n")
    files = {"tokens_file": tmp_path / "tokens", "target_dw_file": tmp_path / "url"}
    daemon = start_daemon("--workers=1", "--source-old-hr", warehouse.url, workers=3, wrokers=1, **files)
    assert "with 1 workers" in daemon.log and "ESPALIER_WROKERS is not a setting" in daemon.log
    assert daemon.api.get("/v1/connections").status == 401
    daemon.api.token = "second-token"
    names = [connection["name"] for connection in daemon.api.get("/v1/connections").json["connections"]]
    assert names == ["default", "dw", "old_hr"] and "-token" not in daemon.log
    assert daemon.api.get("/v1/connections/dw/tables").status == 200


def test_json_log_follows_a_job_from_its_request(start_daemon):
    daemon = start_daemon(log_format="json", wrokers=1)
    job = daemon.api.submit(small_job(), headers={"X-Request-Id": "trace-1"}, wait="end").json
    daemon.stop()
    lines = [json.loads(line) for line in daemon.log.splitlines()]
    assert lines[0]["message"] == "ESPALIER_WROKERS is not a setting; the nearest is --workers"
    story = {line["message"]: line for line in lines if line.get("job_id") == job["id"]}
    assert story["job queued"]["request_id"] == "trace-1"
    assert (story["job started"]["attempt"], story["job ended"]["state"]) == (1, "succeeded")


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_log_keeps_any_text_on_one_line(tmp_path, log_format):
    (tmp_path / "file").touch()
    folder = os.fsdecode(bytes(tmp_path) + b'/file/a\nb\x1b[0m"\\\xff\xe2\x80\xa8')
    (line,) = run_program("serve", data_dir=folder, log_format=log_format).stderr.splitlines()
    assert r"a\u000ab\u001b[0m" in line and r"\ufffd\u2028" in line
    assert log_format == "text" or '"\\\ufffd' in json.loads(line)["message"]


def test_daemons_that_start_together_migrate_once(start_daemon, cluster):
    pg = cluster.create_database()
    with ThreadPoolExecutor(4) as starters:
        daemons = list(starters.map(lambda _: start_daemon(database_url=pg.url), range(4)))
    names = sorted(path.name for path in (ROOT / "migrations").glob("*.sql"))
    assert pg.rows("SELECT version, name FROM espalier.migrations ORDER BY 1") == list(enumerate(names, 1))
    assert sum(daemon.log.count("applying migration") for daemon in daemons) == len(names)


def refusal(url):
    done = run_program("serve", database_url=url, listen="127.0.0.1:0")
    assert done.returncode == 1, done.stderr
    return done.stderr


def test_newer_database_is_refused(start_daemon):
    daemon = start_daemon()
    daemon.pg.execute("INSERT INTO espalier.migrations VALUES (9999, 'future')")
    assert "from a newer Espalier" in refusal(daemon.pg.url)


def test_failed_migration_changes_nothing(cluster):
    pg = cluster.create_database()
    pg.execute("CREATE SCHEMA espalier; CREATE TABLE espalier.results ()")
    assert '"results" already exists' in refusal(pg.url)
    assert pg.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'espalier'") == [("results",)]


def test_unsuitable_database_is_refused_with_the_reason(cluster):
    assert "LATIN1" in refusal(cluster.create_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0").url)
    assert '"absent" does not exist' in refusal(cluster.url("absent"))
    pg = cluster.create_database()
    pg.execute("CREATE ROLE visitor LOGIN")
    assert "database's owner" in refusal(cluster.url(pg.name, "visitor"))


def test_log_has_the_reason_for_each_connection_that_fails(start_daemon, cluster):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        sources = {f"source_{name}": cluster.url(name) for name in ["first", "second", "third"]}
        daemon = start_daemon(source_silent=f"host=127.0.0.1 port={port} connect_timeout=1", **sources)
        for name in ["first", "second", "third", "silent"]:
            assert daemon.api.get(f"/v1/connections/{name}/tables").status == 503
    assert re.findall(r'database "(\w+)" does not exist', daemon.log) == ["first", "second", "third"]
    assert f'the server at "127.0.0.1", port {port} did not answer' in daemon.log


def test_plain_owner_with_odd_defaults_is_enough(start_daemon, cluster, pg):
    pg.execute("CREATE ROLE espalier LOGIN")
    for default in (
        "TimeZone = 'Asia/Tokyo'",
        "DateStyle = 'German'",
        "client_encoding = 'LATIN1'",
        "standard_conforming_strings = off",
        "default_transaction_isolation = 'serializable'",
    ):
        pg.execute(f"ALTER ROLE espalier SET {default}")
    url = cluster.url(cluster.create_database("OWNER espalier").name, "espalier")
    api = start_daemon(database_url=url).api
    outputs = {"closure": {"from": "tree.closure", "target": {"table": "bridge"}}}
    job = api.run(tree_job(outputs), {"tree": "id,parent\n日\\本,\nb,日\\本\n"})
    assert ("日\\本", "b", 1) in api.tuples(job, "closure")
    assert pg.value("SELECT abs(extract(epoch FROM now() - %s::timestamptz)) < 600", [job["created_at"]])
    assert Database(url).value("SELECT count(*) FROM public.bridge") == 3


def test_the_manuals_grants_let_a_reader_see_results_and_nothing_else(start_daemon, cluster, pg):
    manual = (ROOT / "docs/operations.md").read_text()
    grants = re.search(r"(?s)```sql\n(GRANT USAGE ON SCHEMA espalier_results.*?)```", manual)[1]
    pg.execute("CREATE ROLE keeper LOGIN; CREATE ROLE onlooker LOGIN")
    own = cluster.create_database("OWNER keeper")
    api = start_daemon(database_url=cluster.url(own.name, "keeper")).api
    text, closure = random_tree(1, 30)
    jobs = [api.run(tree_job(), {"tree": text})]
    own.execute(grants.replace("ROLE espalier ", "ROLE keeper ").replace("analyst", "onlooker"))
    jobs.append(api.run(tree_job(), {"tree": text}))
    analyst = Database(cluster.url(own.name, "onlooker"))
    for job in jobs:
        assert closure_in(analyst, job["outputs"]["closure"]["relation"]) == sorted(closure)
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        analyst.rows("SELECT FROM espalier.jobs")


def test_psql_opens_the_configured_database(pg):
    done = run_program("psql", "--database-url", pg.url, "-Atc", "SELECT current_database()")
    assert done.stdout == pg.name + "\n"


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    """Below a folder that only its owner may enter, and far too long for a socket's path."""
    home = tmp_path_factory.mktemp("home")
    home.chmod(0o700)
    return home / ("it's a long name " * 8) / "espalier"


@pytest.fixture
def start_private(start_daemon, data_dir):
    return lambda: start_daemon(database_url=None, data_dir=data_dir)


def server_pid(data_dir):
    return int((data_dir / "postgres/data/postmaster.pid").read_text().split()[0])


def psql(data_dir, sql):
    return run_program("psql", f"--data-dir={data_dir}", "-Atc", sql)


def test_private_cluster_is_private_durable_and_stops_with_the_daemon(start_private, data_dir):
    text, closure = random_tree(1, 30)
    daemon = start_private()
    relation = daemon.api.run(tree_job(name="org"), {"tree": text})["outputs"]["closure"]["relation"]
    assert psql(data_dir, f"SELECT count(*) FROM {relation}").stdout == f"{len(closure)}\n"
    settings = ["listen_addresses", "fsync", "synchronous_commit", "full_page_writes", "wal_level"]
    shown = psql(data_dir, "SELECT " + ", ".join(f"current_setting('{name}')" for name in settings))
    assert shown.stdout == "|on|on|on|replica\n"
    folder, server = (data_dir / "postgres").stat(), Path(f"/proc/{server_pid(data_dir)}")
    assert stat.S_IMODE(folder.st_mode) == 0o700 and folder.st_uid == server.stat().st_uid != 0
    assert "another daemon is using" in run_program("serve", data_dir=data_dir, listen="127.0.0.1:0").stderr
    daemon.stop()
    assert not server.exists() and "no daemon is running" in psql(data_dir, "SELECT").stderr
    assert set(start_private().api.tuples("org", "closure")) == closure


def test_alter_system_overrides_the_private_clusters_tuning(start_private, data_dir):
    daemon = start_private()
    assert psql(data_dir, "ALTER SYSTEM SET max_locks_per_transaction = 4096").returncode == 0
    daemon.stop()
    start_private()
    shown = psql(data_dir, "SELECT current_setting('max_locks_per_transaction'), current_setting('work_mem')")
    assert shown.stdout.strip() == "4096|16MB"


def test_private_cluster_of_a_killed_daemon_is_taken_over(start_private, data_dir):
    daemon = start_private()
    job = daemon.api.run(small_job())
    orphan = server_pid(data_dir)
    # Held still, it is certain to be there when the next daemon arrives.
    os.kill(orphan, signal.SIGSTOP)
    daemon.kill()
    with ThreadPoolExecutor(1) as starter:
        heir = starter.submit(start_private)
        with pytest.raises(TimeoutError):
            heir.result(1)
        os.kill(orphan, signal.SIGCONT)
        assert heir.result().api.rows(job) == ROWS


def test_private_cluster_is_started_again_after_a_crash(start_private, data_dir):
    api = start_private().api
    job = api.run(small_job())
    crashed = server_pid(data_dir)
    os.kill(crashed, signal.SIGKILL)
    eventually(lambda: not Path(f"/proc/{crashed}").exists() and psql(data_dir, "SELECT").returncode == 0)
    assert api.rows(job) == ROWS
    api.run(small_job())


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_ordinary_user_gets_a_private_cluster_in_the_xdg_folder(start_daemon, monkeypatch):
    with tempfile.TemporaryDirectory(prefix="espalier-") as home:
        shutil.chown(home, "nobody")
        monkeypatch.setenv("XDG_DATA_HOME", f"{home}/share")
        daemon = start_daemon(database_url=None, program=shutil.copy(BINARY, home), user="nobody")
        data_dir = Path(home, "share/espalier")
        relation = daemon.api.run(small_job())["outputs"]["result"]["relation"]
        assert Path(f"/proc/{server_pid(data_dir)}").owner() == "nobody"
        assert psql(data_dir, f"SELECT count(*) FROM {relation}").stdout == "2\n"
        daemon.stop()


def test_data_of_another_postgres_version_is_named(tmp_path):
    (tmp_path / "postgres/data").mkdir(parents=True)
    (tmp_path / "postgres/data/PG_VERSION").write_text("10\n")
    done = run_program("serve", data_dir=tmp_path, listen="127.0.0.1:0")
    assert done.returncode == 1 and re.search(r"from PostgreSQL 10, but .* is version \d\d", done.stderr)


def test_missing_postgres_is_named(tmp_path):
    done = run_program("serve", data_dir=tmp_path, postgres_bin=tmp_path, listen="127.0.0.1:0")
    assert done.returncode == 1 and "could not find PostgreSQL's program" in done.stderr
