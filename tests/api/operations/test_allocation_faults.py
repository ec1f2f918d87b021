"""Fails each allocation of a job in turn, from reading its sources to publishing its targets."""

from pathlib import Path

import pytest
from harness.daemon import BINARY
from operating import appended_to, await_tidiness, closure_in

PROGRAM = Path(BINARY).parent / "tests/espalier_with_faults"
CLOSURE = [("a", "a", 0), ("a", "b", 1), ("a", "c", 2), ("b", "b", 0), ("b", "c", 1), ("c", "c", 0)]


@pytest.mark.skipif(not PROGRAM.exists(), reason="espalier_with_faults is not built")
@pytest.mark.parametrize("keeps_failing", ["0", "1"], ids=["once", "from_then_on"])
def test_job_gives_the_right_answer_or_memory_limit(start_daemon, cluster, monkeypatch, keeps_failing):
    monkeypatch.setenv("KEEP_FAILING", keeps_failing)
    store = cluster.create_database()
    store.execute(
        "CREATE TABLE units (id text PRIMARY KEY, parent text); INSERT INTO units VALUES ('c', 'b')"
    )
    daemon = start_daemon(program=PROGRAM, workers=1, target_dw=store.url)
    upload = daemon.api.upload("id,parent\na,\nb,a\nx,y\ny,x\n")
    spec = {
        "steps": [
            {"name": "staff", "op": "read", "upload": upload["id"]},
            {"name": "units", "op": "read", "connection": "dw", "table": "units", "where": "id > 'a'"},
            {"name": "all", "op": "union", "inputs": ["staff", "units"]},
            {"name": "tree", "op": "expand", "input": "all", "id": "id", "parent": "parent"},
        ],
        "outputs": appended_to("public.bridge") | {"nodes": "tree.nodes"},
    }
    failures = successes = 0
    while "met no fault" not in daemon.log:
        reply = daemon.api.submit(spec, wait="end")
        if reply.status == 200:
            successes += 1
            assert sorted(daemon.api.tuples(reply.json, "closure")) == CLOSURE
            assert (reply.json["cycles"], reply.json["problems"]) == (1, {"cycle": 2})
        else:
            failures += 1
            assert reply.json["code"] == "memory_limit", (failures + successes, reply)
    print(f"{failures} allocations failed the job")
    assert failures > 100 and "still charged" not in daemon.log
    assert closure_in(store, "bridge") == closure_in(daemon.pg, "bridge") == sorted(CLOSURE * successes)
    await_tidiness(daemon.pg)
