"""Costly reads take turns. A lock on their job's tables holds them still, so nothing here is timed."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import eventually
from harness.client import job_path
from harness.daemon import Daemon
from harness.wire import Wire, metrics
from stored import csv_text, expand, relations_of

ROWS = [("n0", "")] + [(f"n{n}", f"n{n // 3}") for n in range(1, 3000)] + [("n9", "n2")]
CROWD = 12
COSTLY = {
    "search": ("nodes", {"search": "n299"}),
    "where": ("outputs/nodes", {"where": "level = 1"}),
    "tree": ("tree", {"depth": 1}),
    "walk": ("descendants", {"node": "n700"}),
    "first way up": ("ancestors", {"node": "n700"}),
    "download": ("outputs/nodes", {"format": "csv"}),
}


@pytest.fixture(scope="module")
def narrow(cluster):
    """Has one turn of each kind, and fewer connections than there are clients."""
    pg = cluster.create_database()
    daemon = Daemon(database_url=pg.url, pool_size=4, query_timeout_seconds=120)
    daemon.pg, daemon.other = pg, expand(daemon.api, ROWS)
    yield daemon
    daemon.stop()


@contextlib.contextmanager
def locked(pg, job):
    tables = [f"espalier.{name}" for name, kind in relations_of(pg, job) if kind == "r"]
    with contextlib.closing(pg.connect()) as holder:
        holder.cursor().execute(f"LOCK TABLE {', '.join(tables)}")
        yield


def blocked(pg):
    return pg.value(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
        " AND wait_event_type = 'Lock'"
    )


@pytest.mark.parametrize(("route", "query"), COSTLY.values(), ids=COSTLY)
def test_cheap_requests_pass_a_crowd_of_costly_ones(narrow, route, query):
    api, other = narrow.api, job_path(narrow.other)
    job, small = expand(api, ROWS), job_path(expand(api, ROWS[:50]))
    assert api.get(f"{other}/ancestors", node="n4").status == 200  # loads its graph
    with ThreadPoolExecutor(CROWD) as clients, locked(narrow.pg, job):
        crowd = [clients.submit(api.get, f"{job_path(job)}/{route}", **query) for _ in range(CROWD)]
        eventually(lambda: metrics(api)["espalier_http_requests_active"] > CROWD and blocked(narrow.pg))
        assert api.get("/readyz").status == 200
        assert api.get(f"{other}/ancestors", node="n4").json["total"] == 2
        assert api.get(f"{other}/nodes", parent="n1").json["total"] == 3
        assert len(api.get(f"{other}/outputs/nodes", limit=5).json["rows"]) == 5
        assert api.get(f"{small}/nodes", search="n49").json["total"] == 1
        assert blocked(narrow.pg) == 1
    assert {(each.result().status, each.result().body) for each in crowd} == {(200, crowd[0].result().body)}


def test_a_client_that_stops_reading_or_leaves_the_line_keeps_no_turn(narrow):
    api, search = narrow.api, job_path(narrow.other) + "/nodes?search=n2999"
    rows = csv_text(["n", "text"], [(n, "x" * 4000) for n in range(5000)])
    job = api.run({"steps": [{"name": "long", "op": "read", "file": "file"}]}, {"file": rows})
    with ThreadPoolExecutor(1) as clients, locked(narrow.pg, narrow.other):
        first = clients.submit(api.get, search)
        eventually(lambda: blocked(narrow.pg))
        with Wire(api.url) as leaver:
            leaver.begin("GET", search)
            eventually(lambda: metrics(api)["espalier_http_requests_active"] == 3)
        eventually(lambda: metrics(api)["espalier_http_requests_active"] == 2)
    assert first.result().status == 200
    download = job["outputs"]["result"]["url"] + "?format=csv"
    with Wire(api.url, receive_buffer=4096) as wire, wire.begin("GET", download).response() as stalled:
        assert stalled.status == 200
        assert api.get(search).json["total"] == 1
