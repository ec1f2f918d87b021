"""`where`, `sort` and `columns` on outputs, against PostgreSQL."""

import contextlib
import os
import random

import pytest
from harness.client import job_path
from harness.wire import Wire
from stored import csv_rows, csv_text, expand, forest

ROWS = 40_000  # more than one chunk


@pytest.fixture(scope="module")
def facts(shared_daemon):
    rng = random.Random(1)
    rows = [
        (n, rng.choice(["", *range(-20, 20)]), rng.choice(["", "a", "B", "é", "b"]), n % 3, n % 2)
        for n in range(ROWS)
    ]
    read = {"name": "facts", "op": "read", "file": "facts", "types": {"v": "integer"}}
    return shared_daemon.api.run({"steps": [read]}, {"facts": csv_text(["n", "v", "t", "a,b", "-c"], rows)})


@pytest.mark.parametrize(
    ("query", "sql"),
    [
        ({"where": "v > 3 AND t <> 'a'", "limit": 3001}, "WHERE v > 3 AND t <> 'a' ORDER BY n"),
        ({"where": "n % 9000 = 1", "limit": 2}, "WHERE n % 9000 = 1 ORDER BY n"),
        ({"where": "n >= 39990"}, "WHERE n >= 39990 ORDER BY n"),
        ({"where": "n < 0"}, "WHERE false"),
        ({"sort": "-v,t", "limit": 15_000}, 'ORDER BY v DESC NULLS LAST, t COLLATE "C", n'),
        ({"sort": ["t", "-n"], "where": "v = 1", "limit": 350}, 'WHERE v = 1 ORDER BY t COLLATE "C", n DESC'),
        ({"sort": ["a,b", "--c"]}, 'ORDER BY "a,b", "-c" DESC, n'),
    ],
)
def test_pages_and_downloads_agree_with_sql(api, pg, facts, query, sql):
    expected = pg.rows(f"SELECT t, n FROM {facts['outputs']['result']['relation']} {sql}")
    path = f"{job_path(facts)}/outputs/result"
    assert [tuple(row.values()) for row in api.pages(path, columns="t,n", **query)] == expected
    first = api.get(path, **query | {"limit": 3}).json
    assert (first["total"], [row["n"] for row in first["rows"]]) == (
        len(expected),
        [n for _, n in expected[:3]],
    )
    download = csv_rows(api.get(path, columns=["n"], format="csv", **query | {"limit": None}))
    assert download == [["n"], *([str(n)] for _, n in expected)]


def test_outputs_that_are_generated_from_the_nodes(api):
    job = expand(api, forest(1, 300, 20))
    pairs = api.rows(job, "closure")
    assert api.rows(job, "closure", where="distance = 2", limit=37) == [
        p for p in pairs if p["distance"] == 2
    ]
    assert api.rows(job, "closure", columns="distance", limit=501) == [
        {"distance": p["distance"]} for p in pairs
    ]
    assert api.rows(job, "closure", sort="-distance", limit=999) == sorted(
        pairs, key=lambda p: -p["distance"]
    )
    leaves = [{"node_id": node["node_id"]} for node in api.rows(job, "nodes") if node["is_leaf"]]
    assert api.rows(job, "nodes", where="is_leaf", columns="node_id", limit=50) == leaves


@pytest.mark.parametrize(
    ("query", "code", "words"),
    [
        ({"where": "vv > 1"}, "unknown_column", '"vv"'),
        ({"where": "v >"}, "invalid_expression", "where"),
        ({"where": "v + 1"}, "type_mismatch", "true or false"),
        ({"where": "1 / (n - 39999) > 0", "format": "csv"}, "division_by_zero", "zero"),
        ({"sort": "v,-nn"}, "unknown_column", '"nn"'),
        ({"columns": "n,n"}, "invalid_parameter", "twice"),
        ({"colums": "n"}, "unknown_parameter", 'Did you mean "columns"?'),
    ],
)
def test_mistakes_are_named_before_any_row_is_sent(api, facts, query, code, words):
    problem = api.get(f"{job_path(facts)}/outputs/result", **query).json
    assert problem["code"] == code and words in problem["detail"] + problem.get("hint", "")


def test_a_cursor_belongs_to_its_order(api, facts):
    path = f"{job_path(facts)}/outputs/result"
    cursor = api.get(path, sort=["v", "t"], where="n < 9", limit=1).json["next_cursor"]
    assert api.get(path, sort=["t", "v"], where="n < 9", cursor=cursor).json["code"] == "invalid_cursor"


def test_a_closure_past_the_row_limit_is_not_scanned(start_daemon):
    api = start_daemon(max_rows=1000).api
    path = f"{job_path(expand(api, forest(1, 100, 1, tops=0)))}/outputs/closure"
    assert api.get(path, where="distance = 1").json["code"] == "row_limit"
    assert api.get(path, columns="distance").json["total"] == 5050


def test_sorted_downloads_that_are_not_being_read_cannot_pile_up(start_daemon):
    api = start_daemon(query_timeout_seconds=5).api
    rows = csv_text(["n", "text"], [(n, "x" * 5000) for n in range(4000)])
    job = api.run({"steps": [{"name": "wide", "op": "read", "file": "file"}]}, {"file": rows})
    path = f"{job_path(job)}/outputs/result?sort=-n&format=csv"
    responses = []
    with contextlib.ExitStack() as stack:
        while not responses or responses[-1].status == 200:
            assert len(responses) <= os.cpu_count()
            wire = stack.enter_context(Wire(api.url, receive_buffer=4096))
            responses.append(stack.enter_context(wire.begin("GET", path).response()))
    assert (responses[0].status, responses[-1].status) == (200, 503)
    assert len(csv_rows(api.get(path, columns="n"))) == 4001
