"""A cancel, a time limit, a killed daemon and a killed worker leave every target whole."""

import os
import signal
from pathlib import Path

import pytest
from harness import eventually
from harness.client import job_path
from on_engine import read, tables_of, typed_table
from operating import ended, queue, show

OLD, NEW = [(0,)], [(1,), (2,)]


@pytest.fixture
def start(start_daemon, cluster, front):
    """Starts daemons with a short lease on one database."""
    url = cluster.create_database().url
    return lambda: start_daemon(database_url=url, target_lake=front.url, lease_seconds=2, retry_seconds=1)


@pytest.fixture
def target(lake):
    return typed_table(lake, {"n": "integer"}, OLD)


def publishing(table, target, mode, **more):
    outputs = {"out": {"from": "t", "target": {"connection": "lake", "table": target, "mode": mode}}}
    return {"engine": "lake", "steps": [read("t", table)], "outputs": outputs} | more


def rows_in(lake, table):
    return sorted(lake.query(f"SELECT n FROM {table}"))


def await_tidiness(lake, job, tables):
    mark = job["id"].replace("-", "")
    running = f"source LIKE '%{mark}%' AND state NOT IN ('FINISHED', 'FAILED')"
    eventually(lambda: not lake.query(f"SELECT 1 FROM system.runtime.queries WHERE {running}"))
    eventually(lambda: len(tables_of(lake, job)) == tables)


@pytest.fixture(scope="module")
def endless(lake):
    numbers = typed_table(lake, {"n": "integer"}, [(n,) for n in range(5000)])
    triples = ", ".join(f"{numbers} {name}" for name in "abc")
    lake.query(f"CREATE VIEW endless AS SELECT sum((a.n * b.n + c.n) % 7) AS n FROM {triples}")
    return "endless"


def test_a_cancel(start, lake, front, target, endless):
    api = start().api
    is_running = front.when("CREATE", {"RUNNING"}, lambda: None)
    job = queue(api, publishing(endless, target, "replace"))
    assert is_running.wait(60)
    eventually(lambda: show(api, job)["progress"]["rows"])
    api.request("POST", f"{job_path(job)}/cancel")
    assert ended(api, job)["state"] == "cancelled"
    await_tidiness(lake, job, 0)
    assert rows_in(lake, target) == OLD


def test_a_time_limit(start, lake, target, endless):
    api = start().api
    job = queue(api, publishing(endless, target, "replace", timeout_seconds=3))
    assert ended(api, job)["error"]["code"] == "time_limit"
    await_tidiness(lake, job, 0)
    assert rows_in(lake, target) == OLD


@pytest.mark.parametrize(
    ("mode", "statement", "states"),
    [
        ("append", "CREATE TABLE", {"FINISHED"}),
        ("append", "INSERT", {"QUEUED"}),
        ("append", "INSERT", {"RUNNING", "FINISHING", "FINISHED"}),
        ("append", "INSERT", {"FINISHED"}),
        ("replace", "CREATE OR REPLACE", {"RUNNING", "FINISHING", "FINISHED"}),
    ],
)
def test_a_killed_daemon(start, lake, front, target, mode, statement, states):
    first = start()
    was_killed = front.when(statement, states, first.kill)
    job = queue(first.api, publishing(typed_table(lake, {"n": "integer"}, NEW), target, mode))
    assert was_killed.wait(60)
    wanted = NEW if mode == "replace" else OLD + NEW
    assert rows_in(lake, target) in (OLD, wanted)
    job = ended(start().api, job)
    assert (job["state"], job["attempt"], rows_in(lake, target)) == ("succeeded", 2, wanted)
    await_tidiness(lake, job, 1)


def test_a_killed_worker(start, lake, front, target):
    if "TRINO_DATA" not in os.environ:
        pytest.skip("needs the Trino of scripts/test --trino, whose worker it may kill")
    worker = int(Path(os.environ["TRINO_DATA"], "worker/pid").read_text())
    source = typed_table(lake, {"n": "integer"}, NEW)
    api = start().api
    was_killed = front.when("INSERT", {"QUEUED"}, lambda: os.kill(worker, signal.SIGKILL))
    job = queue(api, publishing(source, target, "append"))
    eventually(lambda: ended(api, job)["state"] not in ("queued", "running"), seconds=400)
    job = show(api, job)
    assert was_killed.is_set()
    assert (job["state"], rows_in(lake, target)) == ("succeeded", OLD + NEW)
    assert job["attempt"] > 1
    await_tidiness(lake, job, 1)
