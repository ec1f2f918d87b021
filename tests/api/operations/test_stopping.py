"""Cancelling and time limits, in every phase of a job.

No job here would end by itself for minutes. How soon each stops is timed only by scripts/test --endurance.
"""

import time

import pytest
from harness import eventually
from harness.client import job_path
from operating import (
    IS_FULL,
    LARGE,
    Gate,
    appended_to,
    await_tidiness,
    is_running_statement,
    queue,
    random_tree,
    show,
    small_job,
    tree_job,
)


def while_reading(daemon, store):
    gate = Gate(store)
    return gate.job(), None, gate.count


def while_computing(daemon, store):
    steps = [
        {"name": "rows", "op": "read", "file": "tree"},
        {"name": "pairs", "op": "join", "left": "rows", "right": "rows", "keys": [], "type": "inner"}
        | {"condition": "length(left.id || right.id) = 99"},
    ]
    phase = "SELECT FROM espalier.jobs WHERE progress ->> 'step' = 'pairs'"
    return {"steps": steps}, {"tree": random_tree(1, 4 * LARGE)[0]}, lambda: daemon.pg.rows(phase)


def while_copying(daemon, store):
    chain = "id,parent\nn0,\n" + "".join(f"n{node + 1},n{node}\n" for node in range(20_000))
    spec = tree_job({"closure": {"from": "tree.closure", "store": "table"}})
    copied = (
        "SELECT FROM pg_stat_progress_copy WHERE datname = current_database() AND tuples_processed > 50000"
    )
    return spec, {"tree": chain}, lambda: daemon.pg.rows(copied)


def while_indexing(daemon, store):
    if IS_FULL:
        chain = "id,parent\nn0,\n" + "".join(f"n{node + 1},n{node}\n" for node in range(4000))
        spec = tree_job({"closure": {"from": "tree.closure", "store": "table"}})
        building = "SELECT FROM pg_stat_progress_create_index WHERE blocks_done > 10000"
        return spec, {"tree": chain}, lambda: daemon.pg.rows(building)
    return tree_job(), {"tree": random_tree(1, LARGE)[0]}, Gate(daemon.pg).before("CREATE INDEX").count


def while_finishing(daemon, store):
    return tree_job(), {"tree": random_tree(1, LARGE)[0]}, Gate(daemon.pg).before("CREATE VIEW").count


def while_publishing(daemon, store):
    gate = Gate(store)
    store.execute(
        "CREATE TABLE bridge (ancestor_id text, descendant_id text, distance bigint);"
        "CREATE TRIGGER gate BEFORE INSERT ON bridge FOR EACH ROW EXECUTE FUNCTION gate_row()"
    )
    return tree_job(appended_to("public.bridge")), {"tree": random_tree(1, LARGE)[0]}, gate.count


def while_a_target_is_locked(daemon, store):
    store.execute("CREATE TABLE bridge (ancestor_id text, descendant_id text, distance bigint)")
    store.holder = store.connect()
    store.holder.cursor().execute("LOCK bridge")
    phase = "SELECT FROM espalier.jobs WHERE progress ->> 'phase' = 'publish'"
    return (
        tree_job(appended_to("public.bridge")),
        {"tree": random_tree(1, 20)[0]},
        lambda: daemon.pg.rows(phase),
    )


PHASES = [
    while_reading,
    while_computing,
    while_copying,
    while_indexing,
    while_finishing,
    while_publishing,
    while_a_target_is_locked,
]


def check_prompt(what, seconds):
    if IS_FULL:
        print(f"\n{what}: {seconds:.3f} s")
        assert seconds < 1


@pytest.mark.parametrize("phase", PHASES)
def test_job_holds_up_no_other_and_a_cancel_leaves_nothing(start_daemon, daemon, store, phase):
    other = start_daemon(database_url=daemon.pg.url, workers=0)
    spec, files, has_arrived = phase(daemon, store)
    job = queue(daemon.api, spec, files)
    eventually(has_arrived)
    # The gate of that phase holds every job.
    if phase is not while_finishing:
        daemon.api.run(small_job())
    asked = time.monotonic()
    assert other.api.request("POST", job_path(job) + "/cancel").status == 200
    problem = other.api.get(job_path(job), wait=60).json
    check_prompt(f"cancel {phase.__name__}", time.monotonic() - asked)
    assert (problem["code"], problem["job_id"]) == ("cancelled", job["id"])
    await_tidiness(daemon.pg)
    eventually(lambda: not is_running_statement(store, ".")())


@pytest.mark.parametrize("phase", PHASES)
def test_time_limit_ends_a_job_for_good(daemon, store, phase):
    spec, files, _ = phase(daemon, store)
    job = show(daemon.api, daemon.api.fails(spec | {"timeout_seconds": 1}, files, "time_limit"))
    seconds = daemon.pg.value("SELECT extract(epoch FROM finished_at - started_at) FROM espalier.jobs")
    assert job["attempt"] == 1 and seconds >= 1
    check_prompt(f"time limit {phase.__name__}", seconds - 1)
    await_tidiness(daemon.pg)
