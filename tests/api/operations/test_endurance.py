"""The fault run and the soak. They are short unless ENDURANCE=full; ENDURANCE_SEED picks other faults."""

import collections
import csv
import http.client
import json
import os
import random
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date, timedelta

import pytest
from harness import eventually
from harness.client import Client
from harness.wire import metrics
from operating import (
    IS_FULL,
    LARGE,
    Gate,
    appended_to,
    await_tidiness,
    closure_in,
    ended,
    is_sanitized,
    memory_mb,
    random_tree,
    tree_job,
)

SEED = int(os.environ.get("ENDURANCE_SEED", 1))
FAULT_RUN_JOBS, JOBS_PER_FAULT = (1002 if IS_FULL else 24), 6
SOAK_CLIENTS, SOAK_ROUNDS = (200, 10) if IS_FULL else (20, 4)
LEASE_SECONDS = 2


def fault_run_job(number):
    """Appends its closure to two new tables. It also keeps its nodes in two that it shares with every sixth
    job, where a change that is lost, repeated or out of order shows in the counts and the history."""
    lane, shared = number % JOBS_PER_FAULT, {"connection": "dw", "keys": ["node_id"]}
    targets = {
        "synced": shared | {"table": f"lanes.sync_{lane}", "mode": "sync"},
        "versions": shared | {"table": f"lanes.history_{lane}", "mode": "history", "at": str(day_of(number))},
    }
    outputs = {name: {"from": "parents", "target": target} for name, target in targets.items()}
    spec = tree_job(appended_to(f"public.bridge_{number}") | outputs)
    spec["steps"].append(
        {"name": "parents", "op": "select", "input": "tree", "columns": ["node_id", "parent_id"]}
    )
    return spec


def day_of(number):
    return date(2020, 1, 1) + timedelta(number)


def check_lane(store, lane, runs):
    """`runs` has each job's number, its reply and its closure."""
    before = {}
    for number, job, closure in runs:
        parents = {"n0": None} | {below: above for above, below, distance in closure if distance == 1}
        expected = {
            "inserted": len(parents.keys() - before.keys()),
            "updated": sum(before.get(node, parent) != parent for node, parent in parents.items()),
            "deleted": len(before.keys() - parents.keys()),
        }
        for output in ("synced", "versions"):
            assert job["outputs"][output]["published"].items() >= expected.items()
        valid = "valid_from <= %(day)s AND coalesce(%(day)s < valid_to, true)"
        versions = store.rows(
            f"SELECT node_id, parent_id FROM lanes.history_{lane} WHERE {valid}", {"day": day_of(number)}
        )
        assert dict(versions) == parents and len(versions) == len(parents)
        before = parents
    assert dict(store.rows(f"TABLE lanes.sync_{lane}")) == before


class Fleet:
    """Three daemons on one database, and what can befall them."""

    def __init__(self, start_daemon, cluster, rng, webhook):
        self.cluster, self.rng = cluster, rng
        self.pg, self.store = cluster.create_database(), cluster.create_database()
        self.store.execute("CREATE SCHEMA lanes")
        self.gate, self.is_holding = Gate(self.store).before("CREATE TABLE"), False
        self.gate.open()
        settings = {"lease_seconds": LEASE_SECONDS, "retry_seconds": 0.1, "webhook_ops": webhook}
        self.start = lambda: start_daemon(database_url=self.pg.url, target_dw=self.store.url, **settings)
        self.daemons = [self.start() for _ in range(3)]

    def submit(self, number, text):
        """As a careful client does: with a key, to one daemon after another."""
        spec, key = fault_run_job(number), {"Idempotency-Key": str(number)}
        for turn in range(number, number + 600):
            try:
                reply = Client(self.daemons[turn % 3].url).submit(spec, {"tree": text}, key, notify="ops")
            except (OSError, http.client.HTTPException):
                pass
            else:
                if reply.status == 202:
                    return reply.json
                assert reply.status == 503, reply
            time.sleep(0.1)
        pytest.fail("no daemon took the job")

    def await_recovery(self):
        """A job rightly fails when it has met too many faults, so one that is close to it may end first."""
        eventually(
            lambda: (
                not self.pg.rows(
                    "SELECT FROM espalier.jobs WHERE finished_at IS NULL"
                    " AND (lost_attempts + (state = 'running')::int >= 2 OR faults >= 2)"
                )
            ),
            300,
        )

    def count_jobs(self, condition):
        return self.pg.value(f"SELECT count(*) FROM espalier.jobs WHERE {condition}")

    def is_fully_busy(self):
        """Two on each daemon: an express worker soon hands back one that it took."""
        running = self.pg.rows("SELECT count(*) FROM espalier.jobs WHERE state = 'running' GROUP BY daemon")
        return running == [(2,)] * len(self.daemons)

    def hold_jobs(self):
        """Lets the jobs so far end. Later ones stop short of their targets, until release_jobs."""
        eventually(lambda: not self.count_jobs("finished_at IS NULL"), 300)
        self.gate.close()
        self.is_holding = True

    def release_jobs(self):
        self.gate.open()
        self.is_holding = False

    def kill(self):
        victim = self.rng.randrange(3)
        self.daemons[victim].kill()
        self.daemons[victim] = self.start()

    def freeze(self):
        process = self.rng.choice(self.daemons).process
        process.send_signal(signal.SIGSTOP)
        time.sleep(self.rng.uniform(0.5, 2.5) * LEASE_SECONDS)
        if self.is_holding:
            eventually(lambda: self.count_jobs("finished_at IS NULL AND lost_attempts > 0"))
        process.send_signal(signal.SIGCONT)

    def restart_postgres(self):
        self.cluster.stop(self.rng.choice(["fast", "immediate"]))
        self.cluster.start()


def test_every_job_is_published_once_through_kills_freezes_and_restarts(fragile, start_daemon, receiver):
    rng = random.Random(SEED)
    fleet = Fleet(start_daemon, fragile, rng, receiver.url)
    # One tree in each batch is large enough to have its tables committed ahead of the final transaction.
    sizes = [rng.randrange(2, 2000) if n % JOBS_PER_FAULT else LARGE for n in range(FAULT_RUN_JOBS)]
    faults = [fleet.kill, fleet.freeze, fleet.restart_postgres, fleet.kill] * FAULT_RUN_JOBS
    faults = faults[: FAULT_RUN_JOBS // JOBS_PER_FAULT]
    rng.shuffle(faults)
    submitted, aimed_at = [], {}
    with ThreadPoolExecutor(JOBS_PER_FAULT) as clients:
        for fault in faults:
            # A lane's jobs must be submitted in the order of their days.
            wait(submitted)
            fleet.await_recovery()
            numbers = range(len(submitted), len(submitted) + JOBS_PER_FAULT)
            # The first fault of each kind is aimed: it falls when every worker has a job that cannot end yet.
            if fault.__name__ not in aimed_at:
                aimed_at[fault.__name__] = numbers
                fleet.hold_jobs()
            texts = [random_tree(number, sizes[number])[0] for number in numbers]
            submitted += [clients.submit(fleet.submit, *job) for job in zip(numbers, texts, strict=True)]
            if fleet.is_holding:
                eventually(fleet.is_fully_busy)
            time.sleep(rng.uniform(0, 0.5))
            fault()
            fleet.release_jobs()

    api = fleet.daemons[0].api
    jobs = [ended(api, job.result()) for job in submitted]
    for number, job in enumerate(jobs):
        assert job["state"] == "succeeded", job
        closure = sorted(random_tree(number, sizes[number])[1])
        assert closure_in(fleet.pg, job["outputs"]["closure"]["relation"]) == closure
        assert (
            closure_in(fleet.pg, f"bridge_{number}") == closure_in(fleet.store, f"bridge_{number}") == closure
        )
    for lane in range(JOBS_PER_FAULT):
        numbers = range(lane, len(jobs), JOBS_PER_FAULT)
        check_lane(fleet.store, lane, ((n, jobs[n], random_tree(n, sizes[n])[1]) for n in numbers))
    assert (
        fleet.pg.value("SELECT count(*) FROM espalier.jobs")
        == len(api.pages("/v1/uploads", "uploads"))
        == len(jobs)
    )
    eventually(lambda: not fleet.pg.rows("SELECT FROM espalier.notices"))
    notices = {
        post.headers["webhook-id"]: (post.json["data"]["id"], post.json["type"]) for post in receiver.posts
    }
    assert sorted(notices.values()) == sorted((job["id"], "job.succeeded") for job in jobs)
    await_tidiness(fleet.pg)
    tables = (
        "SELECT count(*) FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'espalier_published'"
    )
    assert fleet.pg.value(tables) == fleet.store.value(tables) == len(jobs)
    attempts = collections.Counter(job["attempt"] for job in jobs)
    print(f"\nseed {SEED}: {dict(collections.Counter(fault.__name__ for fault in faults))}")
    print(f"jobs by attempts needed: {dict(sorted(attempts.items()))}")
    hit = {name for name, numbers in aimed_at.items() if any(jobs[n]["attempt"] > 1 for n in numbers)}
    assert hit == {"kill", "freeze", "restart_postgres"}


def use_daemon(url, numbers):
    """Runs a job, downloads it and, for every other one, deletes it, all on one connection."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=600)

    def call(expected, method, path, body=None):
        connection.request(method, path, body)
        response = connection.getresponse()
        content = response.read().decode()
        assert response.status == expected, content
        return content

    for number in numbers:
        text, closure = random_tree(number, 50)
        job = json.loads(call(200, "POST", "/v1/jobs?wait=end&filename=a.csv&id=id&parent=parent", text))
        _, *rows = csv.reader(call(200, "GET", job["outputs"]["closure"]["url"] + "?format=csv").splitlines())
        assert sorted((above, below, int(distance)) for above, below, distance in rows) == sorted(closure)
        if number % 2:
            call(204, "DELETE", f"/v1/jobs/{job['id']}")
    connection.close()


def at_rest(daemon):
    """(resident MB, descriptors other than the pools', which open as they are needed)."""
    eventually(lambda: metrics(daemon.api)["espalier_http_connections"] == 1)

    def sample():
        figures = metrics(daemon.api)
        pooled = sum(value for name, value in figures.items() if name.startswith("espalier_pool_open"))
        return int(figures["process_open_fds"] - pooled)

    return memory_mb(daemon), statistics.median_low(sample() for _ in range(5))


def test_many_jobs_and_clients_leave_memory_and_descriptors_flat(start_daemon):
    daemon = start_daemon()
    # A slow leak shows only after many jobs, which a plain build is quick enough for.
    jobs = 10_000 if IS_FULL else 400 if is_sanitized(daemon) else 4000
    samples, began, size = [], time.monotonic(), jobs // SOAK_ROUNDS
    for first in range(0, jobs, size):
        with ThreadPoolExecutor(SOAK_CLIENTS) as clients:
            shares = [range(first + client, first + size, SOAK_CLIENTS) for client in range(SOAK_CLIENTS)]
            list(clients.map(lambda share: use_daemon(daemon.url, share), shares))
        samples.append(at_rest(daemon))
    memory, descriptors = zip(*samples, strict=True)
    print(f"\n{jobs} jobs from {SOAK_CLIENTS} clients in {time.monotonic() - began:.0f} s")
    peak = memory_mb(daemon, "VmHWM")
    print(f"resident MB after each round: {[round(mb, 1) for mb in memory]}, at most {peak:.0f}")
    print(f"descriptors beside the pools: {descriptors}")
    figures = metrics(daemon.api)
    assert figures['espalier_jobs_total{outcome="succeeded"}'] == jobs
    assert not [name for name in figures if 'status="5' in name]
    assert max(descriptors) <= descriptors[0] + 2
    # A sanitizer holds freed memory back, and looks for leaks itself when the daemon stops.
    # scripts/test --memory runs this on a build that has none.
    assert is_sanitized(daemon) or memory[-1] < memory[1] + 8
