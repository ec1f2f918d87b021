"""Fails each allocation of a job in turn, from reading its sources to publishing its targets, and jansson's
allocations in requests too."""

import http.client
import itertools
from pathlib import Path

import pytest
from harness.client import job_path
from harness.daemon import BINARY
from operating import IS_FULL, appended_to, await_tidiness, closure_in

PROGRAM = Path(BINARY).parent / "tests/espalier_with_faults"
CLOSURE = [("a", "a", 0), ("a", "b", 1), ("a", "c", 2), ("b", "b", 0), ("b", "c", 1), ("c", "c", 0)]
STAFF = "id,parent\na,\nb,a\nx,y\ny,x\n"
# jansson allocates for every value and key, so the short run fails only one in so many.
JSON_STRIDE = 1 if IS_FULL else 7

pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="espalier_with_faults is not built")


@pytest.mark.parametrize("fault", ["once", "from_then_on", "json"])
def test_job_gives_the_right_answer_or_memory_limit(start_daemon, store, monkeypatch, fault):
    monkeypatch.setenv("FAULT", fault)
    monkeypatch.setenv("FAULT_STRIDE", str(JSON_STRIDE))
    store.execute(
        "CREATE TABLE units (id text PRIMARY KEY, parent text); INSERT INTO units VALUES ('c', 'b')"
    )
    daemon = start_daemon(program=PROGRAM, workers=1, target_dw=store.url)
    upload = daemon.api.upload(STAFF)
    spec = {
        "steps": [
            {"name": "staff", "op": "read", "upload": upload["id"]},
            {"name": "units", "op": "read", "connection": "dw", "table": "units", "where": "id > 'a'"},
            {"name": "all", "op": "union", "inputs": ["staff", "units"]},
            {"name": "tree", "op": "expand", "input": "all", "id": "id", "parent": "parent", "fail_on": []},
        ],
        "outputs": appended_to("public.bridge") | {"nodes": "tree.nodes"},
    }
    failures = successes = late_failures = 0
    while "met no fault" not in daemon.log:
        reply = daemon.api.submit(spec, wait="end")
        if reply.status == 200:
            successes += 1
            assert sorted(daemon.api.tuples(reply.json, "closure")) == CLOSURE
            assert (reply.json["cycles"], reply.json["problems"]) == (1, {"cycle": 2})
        else:
            failures += 1
            assert reply.json["code"] == "memory_limit", (failures + successes, reply)
            if fault == "json":
                # The job's last JSON is made after its remote target has committed, and its hint says so.
                late_failures += "may hold" in reply.json["hint"]
                assert not daemon.api.get(job_path(reply.json)).json.get("steps")
    print(f"{failures} allocations failed the job")
    assert failures > 100 and "still charged" not in daemon.log
    assert daemon.log.count("refused jansson") == (failures if fault == "json" else 0)
    assert closure_in(daemon.pg, "bridge") == sorted(CLOSURE * successes)
    assert closure_in(store, "bridge") == sorted(CLOSURE * (successes + late_failures))
    await_tidiness(daemon.pg)


@pytest.mark.skipif(not IS_FULL, reason="it runs with --endurance")
def test_a_diff_against_a_job_gives_the_right_answer_or_memory_limit(start_daemon, monkeypatch):
    def spec_of(text, **fields):
        steps = [
            {"name": "in", "op": "read", "upload": plain.api.upload(text)["id"]},
            {"name": "tree", "op": "expand", "input": "in", "id": "id", "parent": "parent", "fail_on": []},
            {"name": "changes", "op": "diff", "before": {"job": "old"}, "after": "tree", "compare": ["n"]},
        ]
        return {"steps": steps} | fields

    plain = start_daemon()
    plain.api.run(spec_of("id,parent,n\na,,1\nb,a,1\nc,a,1\nc,b,2\n", name="old"))
    spec = spec_of("id,parent,n\na,,1\nb,a,1\nc,a,1\nc,b,3\n")
    plain.stop()
    monkeypatch.setenv("FAULT", "once")
    daemon = start_daemon(program=PROGRAM, workers=1, database_url=plain.pg.url)
    while "met no fault" not in daemon.log:
        reply = daemon.api.submit(spec, wait="end")
        if reply.status == 200:
            assert daemon.api.tuples(reply.json) == [("c", "changed", "b", "b", "n", "2", "3")]
        else:
            assert reply.json["code"] == "memory_limit", reply
    assert reply.status == 200 and "still charged" not in daemon.log


def test_a_failure_is_recorded_though_its_record_meets_a_fault(start_daemon, monkeypatch):
    monkeypatch.setenv("FAULT", "json")
    monkeypatch.setenv("FAULT_STRIDE", str(JSON_STRIDE))
    daemon = start_daemon(program=PROGRAM, workers=1)
    spec = {"steps": [{"name": "t", "op": "read", "job": "absent", "output": "result"}]}
    codes = []
    while "met no fault" not in daemon.log:
        codes.append(daemon.api.submit(spec, wait="end").json["code"])
    assert set(codes) == {"memory_limit", "unknown_job"} and "without a record" not in daemon.log
    assert daemon.log.count("refused jansson") > codes.count("memory_limit")


def test_a_reply_is_whole_or_memory_limit(start_daemon):
    daemon = start_daemon(program=PROGRAM, workers=1)
    upload = daemon.api.upload(STAFF)["id"]
    job = job_path(daemon.api.run(files={"file": STAFF}))
    spec = {"steps": [{"name": "rows", "op": "read", "upload": upload}]}
    parts = [
        "",
        "/cycles",
        "/problems",
        "/lineage",
        "/outputs/nodes?limit=1",
        "/nodes?id=a",
        "/ancestors?node=b",
    ]
    requests = [("GET", job + part, None) for part in parts] + [
        ("GET", "/v1/jobs", None),
        ("GET", "/v1/uploads", None),
        ("GET", f"/v1/uploads/{upload}/preview", None),
        ("POST", "/v1/jobs", spec),
    ]
    for method, path, body in requests:
        for number in itertools.count(1, JSON_STRIDE):
            refused = daemon.log.count("refused jansson")
            try:
                reply = daemon.api.request(method, path, body, {"X-Request-Id": str(number)})
            except (http.client.IncompleteRead, ConnectionError):
                # A download that has begun can only be cut off.
                assert daemon.process.poll() is None, daemon.log[-8000:]
                continue
            if daemon.log.count("refused jansson") == refused:
                assert reply.status in (200, 202), (path, reply)
                break
            assert reply.json["code"] == "memory_limit", (path, number, reply)
    assert daemon.log.count("refused jansson") > 50
