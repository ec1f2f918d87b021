"""Daemons that are stopped, killed and frozen, and a Postgres that restarts or runs out of disk."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import eventually
from harness.client import job_path
from harness.postgres import OWNER
from harness.wire import metrics, refusal
from operating import (
    LARGE,
    ROWS,
    Gate,
    appended_to,
    await_tidiness,
    closure_in,
    ended,
    queue,
    random_tree,
    run_program,
    show,
    small_job,
    strays,
    tree_job,
)


@pytest.fixture
def start(start_daemon, cluster, store):
    """Starts daemons with a short lease on one database, which is `start.pg`."""

    def start(**settings):
        shared = {"database_url": start.pg.url, "source_hr": store.url, "target_dw": store.url}
        return start_daemon(**shared | {"lease_seconds": 2, "retry_seconds": 0.1} | settings)

    start.pg = cluster.create_database()
    return start


def outcome(api, job):
    job = ended(api, job)
    return job["state"], job["attempt"], job["error"] and job["error"]["code"]


def test_restart_loses_no_job_upload_or_result(start):
    text, closure = random_tree(1, 50)
    first = start()
    done = first.api.run(tree_job(name="done"), {"tree": text})
    first.stop()
    second = start(workers=0)
    waiting = queue(second.api, tree_job(), {"tree": text})
    second.kill()
    api = start().api
    assert outcome(api, waiting) == ("succeeded", 1, None)
    assert show(api, "done") == done
    assert set(api.tuples(waiting, "closure")) == set(api.tuples(done, "closure")) == closure


MOMENTS = {
    "before_its_first_table": lambda pg, store: Gate(pg).before("CREATE TABLE"),
    "with_tables_committed": lambda pg, store: Gate(pg).before("CREATE INDEX"),
    "inside_a_remote_target": lambda pg, store: Gate(store).before("CREATE INDEX"),
    "inside_the_final_transaction": lambda pg, store: Gate(pg).before("CREATE VIEW"),
    "between_the_two_commits": lambda pg, store: Gate(pg).before_commit_of_success(),
}


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_lost_daemons_job_is_taken_over_and_published_once(start, store, fault, moment):
    text, closure = random_tree(2, LARGE)
    lost = start()
    gate = MOMENTS[moment](start.pg, store)
    job = queue(lost.api, tree_job(appended_to("public.bridge")), {"tree": text})
    gate.await_arrival()
    lost.process.send_signal(fault)
    gate.open()
    heir = start()
    assert outcome(heir.api, job) == ("succeeded", 2, None)
    finished = show(heir.api, job)
    if fault == signal.SIGSTOP:
        lost.process.send_signal(signal.SIGCONT)
        eventually(lambda: "attempt 1 ended without a record" in lost.log)
        assert lost.api.run(small_job())["attempt"] == 1
    assert show(heir.api, job) == finished
    assert closure_in(store, "bridge") == closure_in(start.pg, "bridge") == sorted(closure)
    await_tidiness(start.pg)


def test_worker_that_has_lost_its_lease_cannot_finish_even_unwarned(start):
    daemon = start(lease_seconds=60)
    gate = Gate(start.pg).before("CREATE VIEW")
    target = {"result": {"from": "result", "target": {"table": "public.late"}}}
    job = queue(daemon.api, small_job(outputs=target))
    gate.await_arrival()
    # Uncommitted, the takeover is hidden from the heartbeat, so only the final guard can meet it.
    heir = start.pg.connect()
    heir.cursor().execute("UPDATE espalier.jobs SET attempt = 2")
    gate.open()
    eventually(lambda: start.pg.rows("SELECT FROM pg_locks WHERE NOT granted"))
    heir.commit()
    eventually(lambda: "attempt 1 ended without a record" in daemon.log)
    assert show(daemon.api, job)["state"] == "running"
    assert start.pg.value("SELECT to_regclass('public.late')") is None and not strays(start.pg)


def test_job_that_loses_three_workers_stops_but_spares_its_neighbour(start, store):
    gate = Gate(store)
    front = start(workers=0)
    jobs = [queue(front.api, gate.job()) for _ in range(2)]
    for attempts in ([1, 1], [2, 2], [2, 3]):
        daemon = start()
        eventually(lambda wanted=attempts: sorted(show(front.api, job)["attempt"] for job in jobs) == wanted)
        if attempts == [2, 3]:
            eventually(lambda: {show(front.api, job)["state"] for job in jobs} == {"queued", "running"})
            daemon.api.run(small_job())
        daemon.kill()
    culprit, neighbour = sorted(jobs, key=lambda job: -show(front.api, job)["attempt"])
    assert outcome(front.api, culprit) == ("failed", 3, "worker_lost")
    assert "3 attempts" in show(front.api, culprit)["error"]["detail"]
    gate.open()
    assert outcome(start().api, neighbour) == ("succeeded", 3, None)


def test_job_that_fails_between_its_commits_says_so(start, store):
    text, closure = random_tree(1, 5)
    daemon = start()
    gate = Gate(start.pg).before_commit_of_success()
    start.pg.execute("ALTER TABLE espalier.jobs ALTER lost_attempts SET DEFAULT 2")
    job = queue(daemon.api, tree_job(appended_to("public.bridge")), {"tree": text})
    gate.await_arrival()
    daemon.kill()
    problem = ended(start().api, job)["error"]
    assert problem["code"] == "worker_lost" and "may hold its rows" in problem["hint"]
    assert store.rows("SELECT job_id::text FROM espalier_published") == [(job["id"],)]
    assert closure_in(store, "bridge") == sorted(closure)


def test_cancel_of_a_dead_daemons_job_is_honoured_at_its_rescue(start, store):
    gate, daemon, front = Gate(store), start(), start(workers=0)
    job = queue(front.api, gate.job())
    gate.await_arrival()
    daemon.kill()
    front.api.request("POST", job_path(job) + "/cancel")
    assert outcome(front.api, job) == ("cancelled", 1, "cancelled")
    eventually(lambda: not gate.count())


def test_tables_of_a_deleted_job_and_abandoned_uploads_are_swept(start):
    start().stop()
    start.pg.execute(
        f"CREATE TABLE espalier.r_{'ab' * 16}_1_t0 (c0 text);"
        "INSERT INTO espalier.uploads (id, size, written_at)"
        " VALUES (gen_random_uuid(), 1, now() - interval '1 day'), (gen_random_uuid(), 2, now())"
    )
    assert strays(start.pg)
    assert start().api.pages("/v1/uploads", "uploads") == []
    await_tidiness(start.pg)
    eventually(lambda: start.pg.rows("SELECT size FROM espalier.uploads") == [(2,)])


def test_sigterm_lets_a_job_finish_and_answers_its_waiter(start, store):
    gate, daemon = Gate(store), start(drain_seconds=60, workers=1)
    with ThreadPoolExecutor(1) as client:
        waiter = client.submit(daemon.api.run, gate.job(name="same"))
        gate.await_arrival()
        behind = queue(daemon.api, small_job(name="same"))
        daemon.process.terminate()
        eventually(lambda: daemon.api.get("/readyz").status == 503)
        gate.open()
        assert waiter.result()["attempt"] == 1
    assert daemon.process.wait(30) == 0
    assert start.pg.value("SELECT attempt FROM espalier.jobs WHERE id = %s", [behind["id"]]) == 0


def test_sigterm_hands_back_a_job_any_number_of_times(start):
    text, closure = random_tree(3, LARGE)
    front = start(workers=0, lease_seconds=600)
    gate = Gate(start.pg).before("CREATE INDEX")
    job = queue(front.api, tree_job(), {"tree": text})
    for _ in range(3):
        daemon = start(drain_seconds=0, lease_seconds=600)
        gate.await_arrival()
        daemon.stop()
        assert show(front.api, job)["state"] == "queued"
        await_tidiness(start.pg)
    gate.open()
    assert outcome(start().api, job) == ("succeeded", 4, None)
    assert closure_in(start.pg, show(front.api, job)["outputs"]["closure"]["relation"]) == sorted(closure)


def test_second_sigterm_exits_at_once(start, store, monkeypatch):
    monkeypatch.setenv("TSAN_OPTIONS", "report_thread_leaks=0")  # such an exit joins no thread
    gate, daemon = Gate(store), start(drain_seconds=600)
    job = queue(daemon.api, gate.job())
    gate.await_arrival()
    daemon.process.terminate()
    eventually(lambda: "draining" in daemon.log)
    daemon.process.terminate()
    assert daemon.process.wait(10) == 128 + signal.SIGTERM
    gate.open()
    assert outcome(start().api, job) == ("succeeded", 2, None)


def test_lost_source_connection_is_retried_but_bad_data_is_not(start, store):
    gate, api = Gate(store), start().api
    job = queue(api, gate.job())
    eventually(
        lambda: store.rows(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND wait_event = 'PgSleep'"
        )
    )
    eventually(lambda: show(api, job)["attempt"] == 2)
    gate.open()
    assert outcome(api, job) == ("succeeded", 2, None)
    assert outcome(api, queue(api, tree_job(), {"tree": "a,b\nc,d\n"})) == ("failed", 1, "unknown_column")


def test_unreachable_source_fails_after_backing_off_and_shows_no_secret(start, cluster):
    daemon = start(source_hr=f"postgresql://postgres:hunter2@/absent?host={cluster.folder}")
    job = queue(daemon.api, Gate.job())
    assert outcome(daemon.api, job) == ("failed", 5, "database_unavailable")
    seconds = start.pg.value("SELECT extract(epoch FROM finished_at - started_at) FROM espalier.jobs")
    assert seconds > 0.75 * (0.1 + 0.2 + 0.4 + 0.8)
    shown = str(show(daemon.api, job))
    assert '"hr"' in shown and "absent" not in shown
    assert "absent" in daemon.log and "hunter2" not in daemon.log


def test_connect_timeout_gives_a_slow_database_more_time(start, store):
    store.execute("CREATE TABLE slow AS SELECT 1 AS id")
    api = start(source_hr=store.url + "&options=-cpost_auth_delay%3D6&connect_timeout=60").api
    assert api.get("/v1/connections/hr/tables").json["tables"][0]["name"] == "public.slow"


def test_hosts_that_hang_are_passed_over_one_by_one(start, cluster, store):
    store.execute("CREATE TABLE t AS SELECT 1 AS id")
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        ports = [server.getsockname()[1] for server in (first, second)]
        rest = f"user=postgres dbname={store.name} connect_timeout=1"
        api = start(
            source_hr=f"host=127.0.0.1,127.0.0.1,{cluster.folder} port={ports[0]},{ports[1]}, {rest}",
            target_dw=f"host=127.0.0.1,127.0.0.1 port={ports[0]},{ports[1]} {rest}",
        ).api
        assert api.get("/v1/connections/hr/tables").json["tables"][0]["name"] == "public.t"
        assert refusal(api.get("/v1/connections/dw/tables")) == (503, "database_unavailable")


def test_a_source_that_ends_idle_transactions_keeps_its_snapshot_for_the_job(start, store):
    store.execute("CREATE TABLE t AS SELECT 1 AS id")
    gate = Gate(store)
    api = start(source_strict=store.url + "&options=-cidle_in_transaction_session_timeout%3D300").api
    early, late = ({"name": name, "op": "read", "connection": "strict", "table": "t"} for name in ("a", "b"))
    job = queue(
        api, {"steps": [early, *gate.job()["steps"], late], "outputs": {n: n for n in ("a", "result", "b")}}
    )
    gate.await_arrival()
    store.execute("UPDATE t SET id = 2; SELECT pg_sleep(0.6)")
    gate.open()
    assert outcome(api, job) == ("succeeded", 1, None) and api.tuples(job, "b") == [(1,)]


def test_cancel_reaches_a_job_whose_source_never_answers(start):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        api = start(source_hr=f"postgresql://127.0.0.1:{silent.getsockname()[1]}/hr").api
        job = queue(api, Gate.job())
        with silent.accept()[0]:
            api.request("POST", job_path(job) + "/cancel")
            assert outcome(api, job) == ("cancelled", 1, "cancelled")


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_postgres_restart_gives_503_then_everything_goes_on(start_daemon, fragile, mode):
    text, closure = random_tree(4, LARGE)
    pg = fragile.create_database()
    api = start_daemon(database_url=pg.url, retry_seconds=0.1).api
    earlier = api.run(small_job())
    gate = Gate(pg).before("CREATE INDEX")
    with ThreadPoolExecutor(1) as client:
        waiter = client.submit(api.run, tree_job(), {"tree": text})
        gate.await_arrival()
        fragile.stop(mode)
        try:
            for reply in (api.get("/readyz"), api.get("/v1/jobs"), api.submit(small_job())):
                assert (reply.status, reply.json["code"]) == (503, "database_unavailable")
                assert reply.headers["Retry-After"]
            assert api.get("/healthz").status == api.get("/metrics").status == 200
        finally:
            fragile.start()
        job = waiter.result()
    assert job["attempt"] == 2 and closure_in(pg, job["outputs"]["closure"]["relation"]) == sorted(closure)
    assert api.rows(earlier) == ROWS
    await_tidiness(pg)


def test_restart_between_requests_is_not_noticed(start_daemon, fragile):
    api = start_daemon(database_url=fragile.create_database().url).api
    api.run(small_job())
    fragile.stop()
    fragile.start()
    assert api.run(small_job())["attempt"] == 1


def test_daemon_stops_while_postgres_is_away(start_daemon, fragile):
    pg = fragile.create_database()
    daemon = start_daemon(database_url=pg.url, drain_seconds=0, lease_seconds=2)
    gate = Gate(pg).before("CREATE VIEW")
    job = queue(daemon.api, small_job())
    gate.await_arrival()
    fragile.stop()
    try:
        daemon.stop()
    finally:
        fragile.start()
    assert outcome(start_daemon(database_url=pg.url, lease_seconds=2).api, job) == ("succeeded", 2, None)


def test_frozen_postgres_gives_503_until_it_thaws(start_daemon, fragile):
    pg = fragile.create_database()
    api = start_daemon(database_url=pg.url, query_timeout_seconds=2).api
    earlier = api.run(small_job())
    postmaster = int((fragile.data / "postmaster.pid").read_text().split()[0])
    processes = [postmaster, *(pid for (pid,) in pg.rows("SELECT pid FROM pg_stat_activity"))]

    def send(number):
        for pid in processes:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    send(signal.SIGSTOP)
    try:
        # The first finds an open connection, and the others have to make one.
        for reply in (api.get("/v1/jobs"), api.get("/readyz"), api.submit(small_job())):
            assert refusal(reply) == (503, "database_unavailable")
        assert metrics(api)["espalier_database_up"] == 0
    finally:
        send(signal.SIGCONT)
    eventually(lambda: api.get("/readyz").status == 200)
    assert api.rows(earlier) == ROWS


@contextlib.contextmanager
def file_system(megabytes):
    with tempfile.TemporaryDirectory(prefix="espalier-") as folder:
        options = f"size={megabytes}m,mode=0700,uid={OWNER}"
        if not OWNER or subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]).returncode:
            pytest.skip("mounting a small file system needs root")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def small_disk(fragile):
    """(a database whose tables are on a small file system, that file system's folder)."""
    with file_system(48) as folder:
        administration = fragile.create_database()
        administration.execute("CREATE TABLESPACE small LOCATION %s", [str(folder)])
        database = fragile.create_database("TABLESPACE small")
        yield database, folder
        administration.execute(f"DROP DATABASE {database.name} WITH (FORCE)")
        administration.execute("DROP TABLESPACE small")


def fill(folder, leaving):
    room = os.statvfs(folder)
    with open(folder / "filler", "ab", buffering=0) as filler, contextlib.suppress(OSError):
        filler.write(bytes(max(room.f_bavail * room.f_frsize - leaving, 0)))


def test_full_disk_is_named_and_recovered_from(small_disk, start_daemon):
    pg, folder = small_disk
    text, closure = random_tree(5, LARGE)
    api = start_daemon(database_url=pg.url, retry_seconds=0.05).api
    spec = tree_job({"closure": {"from": "tree.closure", "store": "table"}})
    spec["steps"][0] = {"name": "rows", "op": "read", "upload": api.upload(text)["id"]}
    earlier = api.run(small_job())

    fill(folder, leaving=1 << 20)
    assert api.fails(spec, None, "disk_full")["status"] == 503
    await_tidiness(pg)
    fill(folder, leaving=0)
    refused = api.request("POST", "/v1/uploads", os.urandom(3 << 20), filename="noise")
    assert (refused.status, refused.json["code"]) == (503, "disk_full")
    assert api.rows(earlier) == ROWS

    (folder / "filler").unlink()
    assert closure_in(pg, api.run(spec)["outputs"]["closure"]["relation"]) == sorted(closure)
    assert len(api.pages("/v1/uploads", "uploads")) == 1


def test_private_cluster_keeps_a_reserve_and_recovers_once_files_are_deleted(start_daemon):
    with file_system(256) as folder:
        daemon = start_daemon(database_url=None, data_dir=folder, retry_seconds=0.05)
        api, earlier, uploads = daemon.api, daemon.api.run(small_job()), []
        while (
            reply := api.request("POST", "/v1/uploads", os.urandom(8 << 20), filename="noise")
        ).status < 300:
            uploads.append(reply.json["id"])
        assert refusal(reply) == (503, "disk_full") and len(uploads) > 3
        fill(folder, leaving=30 << 20)
        assert refusal(api.submit(small_job())) == (503, "disk_full")
        assert api.rows(earlier) == ROWS and api.get("/readyz").status == 200
        for upload in uploads[:-1]:
            assert api.request("DELETE", f"/v1/uploads/{upload}").status == 204
        eventually(lambda: api.submit(small_job()).status == 202)
        assert "PANIC" not in (folder / "postgres.log").read_text()
        daemon.stop()


def test_job_that_would_fill_the_private_disk_is_stopped_short_of_that(start_daemon):
    chain = "id,parent\nn0,\n" + "".join(f"n{n + 1},n{n}\n" for n in range(5000))
    spec = tree_job({"closure": {"from": "tree.closure", "store": "table"}})
    with file_system(256) as folder:
        daemon = start_daemon(database_url=None, data_dir=folder, retry_seconds=0.01, disk_reserve_mb=100)
        assert "reserve of 100 MB" in daemon.api.fails(spec, {"tree": chain}, "disk_full")["detail"]
        eventually(lambda: daemon.api.submit(small_job()).status == 202)
        assert "PANIC" not in (folder / "postgres.log").read_text()
        daemon.stop()


def test_private_cluster_outlives_a_disk_that_something_else_fills(start_daemon):
    with file_system(256) as folder:
        daemon = start_daemon(database_url=None, data_dir=folder)
        api, earlier, unwanted = daemon.api, daemon.api.run(small_job()), daemon.api.run(small_job())
        fill(folder, leaving=0)
        eventually(lambda: not (folder / "ballast").exists())
        assert api.request("DELETE", job_path(unwanted)).status == 204

        fill(folder, leaving=0)
        emit = "SELECT pg_logical_emit_message(true, '', repeat('x', 40000000))"
        run_program("psql", "--data-dir", folder, "-c", emit)
        assert "PANIC" in (folder / "postgres.log").read_text()
        assert refusal(api.submit(small_job())) == (503, "disk_full")
        assert api.get("/healthz").status == 200

        (folder / "filler").unlink()
        eventually(lambda: api.get("/readyz").status == 200 and (folder / "ballast").exists())
        assert api.rows(earlier) == api.rows(api.run(small_job())) == ROWS
        daemon.stop()
