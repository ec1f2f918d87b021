"""One job does not hold up the rest: waits for locks, and small jobs behind large ones."""

import contextlib

import pytest
from harness import eventually
from harness.client import job_path
from operating import Gate, closure_in, ended, queue, random_tree, show, small_job, tree_job
from publishing import content, publish

# Too large for the express worker by its file alone.
LARGE_FILE = {"tree": "id,parent,note\nn0,," + "x" * (1 << 20)}


@contextlib.contextmanager
def holding(database, sql):
    """Gives the process id of a session that has run `sql` and not committed."""
    with contextlib.closing(database.connect()) as holder:
        holder.cursor().execute(sql)
        yield holder.get_backend_pid()


def lock_of(api, job):
    lock = eventually(lambda: show(api, job)["progress"].get("waiting_for_lock"))
    return lock["connection"], lock["table"], lock["blocked_by"]


@pytest.mark.parametrize(
    ("held", "spec", "connection"),
    [
        ("UPDATE t SET v = 'held'", publish([{"id": 2, "v": "b"}], "t"), "dw"),
        ("INSERT INTO t VALUES (2, 'held')", publish([{"id": 2, "v": "b"}], "t", "append"), "dw"),
        ("LOCK t", {"steps": [{"name": "t", "op": "read", "connection": "hr", "table": "t"}]}, "hr"),
    ],
    ids=["table", "row", "source"],
)
def test_a_job_that_waits_says_for_what_and_keeps_a_worker_that_nobody_needs(
    daemon, store, held, spec, connection
):
    store.execute("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')")
    with holding(store, held) as holder:
        job = queue(daemon.api, spec)
        assert lock_of(daemon.api, job) == (connection, "public.t", [holder])
    job = ended(daemon.api, job)
    assert (job["state"], job["attempt"]) == ("succeeded", 1) and "waiting_for_lock" not in job["progress"]


def test_a_view_that_waits_for_a_reader_says_so(daemon):
    spec = publish([{"id": 1}], "v", connection="default", **{"as": "view"})
    daemon.api.run(spec)
    with holding(daemon.pg, "TABLE v"):
        job = queue(daemon.api, spec)
        assert lock_of(daemon.api, job)[:2] == ("default", "public.v")
    assert ended(daemon.api, job)["state"] == "succeeded"


def test_waiting_jobs_make_way_and_still_end_in_their_order(daemon, store):
    api = daemon.api
    store.execute("CREATE TABLE t (id int, v text); INSERT INTO t VALUES (0, 'old')")
    with holding(store, "UPDATE t SET v = 'held'"):
        waiting = [queue(api, publish([{"id": n, "v": "new"}], "t")) for n in range(3)]
        for job in waiting[:2]:
            lock_of(api, job)
        assert api.run(tree_job(), LARGE_FILE)["attempt"] == 1
        assert {lock_of(api, job)[1] for job in waiting[:2]} == {"public.t"}
    outcomes = [ended(api, job) for job in waiting]
    assert {job["error"] and job["error"]["code"] for job in outcomes} <= {None, "superseded"}
    assert content(store, "t") == [(2, "new")]
    assert daemon.pg.value("SELECT max(faults) FROM espalier.jobs") == 0


def test_a_job_that_keeps_making_way_still_runs_out_of_time(start_daemon, store):
    api = start_daemon(target_dw=store.url, workers=1).api
    store.execute("CREATE TABLE t (id int)")
    with holding(store, "LOCK t"):
        job = queue(api, publish([{"id": 1}], "t") | {"timeout_seconds": 4})
        while show(api, job)["error"] is None:
            api.run(tree_job(), LARGE_FILE)
    job = show(api, job)
    assert (job["error"]["code"], job["progress"]["waiting_for_lock"]["table"]) == ("time_limit", "public.t")


def test_small_jobs_pass_large_ones_but_not_their_own_kind(start_daemon, store):
    gate, daemon = Gate(store), start_daemon(source_hr=store.url, target_dw=store.url, workers=1)
    api, (text, closure) = daemon.api, random_tree(1, 50)
    queue(api, gate.job(name="first"))
    gate.await_arrival()
    chain = "id,parent\nn0,\n" + "".join(f"n{n + 1},n{n}\n" for n in range(2000))
    growing = tree_job({"pairs": "kept"})
    growing["steps"].append(
        {"name": "kept", "op": "filter", "input": "tree.closure", "condition": "distance = 2000"}
    )
    large = queue(
        api,
        tree_job({"t": {"from": "rows", "target": {"connection": "dw", "table": "t", "mode": "replace"}}}),
        LARGE_FILE,
    )
    grown = queue(api, growing, {"tree": chain})
    held = [
        queue(api, small_job(name="first")),
        queue(api, publish([{"id": "a", "parent": "b", "note": "c"}], "t")),
        queue(api, {"steps": [{"name": "t", "op": "read", "job": "first", "output": "result"}]}),
    ]
    small = api.run(tree_job(), {"tree": text})
    assert closure_in(daemon.pg, small["outputs"]["closure"]["relation"]) == sorted(closure)
    waiting = [large, grown, *held]
    assert [(show(api, job)["state"], show(api, job)["attempt"]) for job in waiting] == [
        ("queued", attempt) for attempt in (0, 1, 0, 0, 0)
    ]
    gate.open()
    assert [ended(api, job)["state"] for job in waiting] == ["succeeded"] * 5
    assert api.tuples(grown, "pairs") == [("n0", "n2000", 2000)]
    assert api.get(job_path("first")).json["id"] == held[0]["id"] and content(store, "t") == [("a", "b", "c")]
