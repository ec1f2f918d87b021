"""What a database's URL may lead to, a pooler included, and what must not be repeated of it."""

import contextlib
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import eventually
from harness.postgres import OWNER, Database
from operating import run_program
from publishing import content, publish

ROWS = [{"id": 1, "at": "2024-03-04T23:30:00Z"}]


@pytest.fixture
def start_pooler(cluster):
    """Puts PgBouncer, on a Unix socket, in front of a database, and gives the URL."""
    with contextlib.ExitStack() as stack:

        def start(database, **settings):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="espalier-", dir="/tmp")))
            if OWNER:
                shutil.chown(folder, OWNER)
            lines = ["[databases]", f"db = host={cluster.folder} dbname={database.name} user=postgres"]
            lines += ["[pgbouncer]", f"unix_socket_dir = {folder}", "auth_type = any"]
            lines += [f"{name} = {value}" for name, value in settings.items()]
            (folder / "ini").write_text("\n".join(lines) + "\n")
            process = subprocess.Popen(["/usr/sbin/pgbouncer", "-q", folder / "ini"], user=OWNER, cwd="/")
            stack.callback(process.wait)
            stack.callback(process.kill)
            eventually((folder / ".s.PGSQL.6432").exists)
            return f"postgresql://postgres@/db?host={folder}&port=6432"

        yield start


def open_sessions(url, count):
    clients = [Database(url).connect() for _ in range(count)]
    for client in clients:
        client.cursor().execute("SELECT")
    for client in clients:
        client.rollback()
        client.close()


@pytest.mark.parametrize("rotates", [0, 1])
@pytest.mark.parametrize("sessions", [1, 2, 3])
def test_the_daemon_does_not_start_behind_transaction_pooling(start_pooler, store, sessions, rotates):
    url = start_pooler(store, pool_mode="transaction", server_round_robin=rotates)
    open_sessions(url, sessions)
    done = run_program("serve", database_url=url, listen="127.0.0.1:0")
    assert done.returncode == 1 and "pool_mode=session" in done.stderr
    assert store.value("SELECT to_regnamespace('espalier')") is None


def test_behind_session_pooling_each_look_up_gets_its_own_jobs_rows(start_pooler, start_daemon, store):
    api = start_daemon(database_url=start_pooler(store, pool_mode="session", default_pool_size=50)).api
    jobs = [
        api.run({"rows": [{"id": "A", "parent": None}, {"id": f"B{n}", "parent": "A"}]}) for n in range(4)
    ]

    def children(turn):
        reply = api.get(f"/v1/jobs/{jobs[turn % 4]['id']}/descendants", node="A")
        return [node["node_id"] for node in reply.json["rows"] if node["node_id"] != "A"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(children, range(48))) == [[f"B{turn % 4}"] for turn in range(48)]


def test_sources_and_targets_work_through_transaction_pooling_and_leave_no_setting(
    start_pooler, start_daemon, store
):
    store.execute(
        f"ALTER DATABASE {store.name} SET TimeZone = 'Asia/Tokyo'; CREATE TABLE t (id int, at timestamptz)"
    )
    url = start_pooler(store, pool_mode="transaction", default_pool_size=1)
    neighbour = Database(url)
    neighbour.execute("SET extra_float_digits = -5; SET bytea_output = escape")
    state = "SELECT name, setting, pg_backend_pid() FROM pg_settings ORDER BY name"
    before = neighbour.rows(state)
    api = start_daemon(target_dw=url).api
    for target in ({"mode": "replace"}, {"mode": "upsert", "keys": ["id"]}):
        api.run(publish(ROWS, "t", **target))
        assert neighbour.rows(state) == before
    assert content(store, "(SELECT id, at = '2024-03-04 23:30Z' FROM t) AS t") == [(1, True)]
    store.execute("CREATE VIEW v AS SELECT *, '\\x41'::bytea AS bytes FROM t")
    job = api.run({"steps": [{"name": "t", "op": "read", "connection": "dw", "table": "v"}]})
    assert api.rows(job) == [ROWS[0] | {"bytes": "\\x41"}]
    assert len(api.pages("/v1/connections/dw/tables", "tables")) == 2
    assert neighbour.rows(state) == before
    neighbour.close()


@pytest.mark.parametrize(
    "flags",
    [
        ["--source-hr", "postgresql://localhost:hunter2/rest@localhost/db"],
        ["--source-hr", "postgresql://localhost:1/hunter2@localhost/db"],
        ["--target-dw", "postgres://me:rest@hunter2@localhost/db"],
        ["--target-dw", "postgresql://localhost:hunter2"],
        ["--target-dw", "postgresql:///db&password=hunter2"],
        ["--target-dw", "user= password=hunter2"],
        ["--workers", "--target-dw=postgresql://me:hunter2@localhost/db"],
        ["--listen", "postgresql://me:hunter2@localhost/db"],
        ["--target-dw:postgresql://me:hunter2@localhost/db"],
    ],
)
def test_a_url_that_would_show_its_password_is_refused_at_the_start(tmp_path, flags):
    # Without its programs, a daemon that took the setting would end before it connected to anything.
    done = run_program("serve", *flags, data_dir=tmp_path, postgres_bin=tmp_path, listen="127.0.0.1:0")
    assert done.returncode == 2 and "hunter2" not in done.stderr + done.stdout


def test_an_escaped_password_is_taken(start_daemon, store):
    url = store.url.replace("postgres@", "postgres:hunter2%2F%40@") + "&options=-c%20search_path%3Da@b"
    daemon = start_daemon(source_hr=url)
    assert daemon.api.get("/v1/connections/hr/tables").status == 200 and "hunter2" not in daemon.log
