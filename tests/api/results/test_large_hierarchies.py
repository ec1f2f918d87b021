"""A large hierarchy's tables are filled on several connections, or left for their first reader to build."""

import functools
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import eventually
from harness.client import job_path
from stored import csv_text, forest, relations_of, uses_only_indexes

SIZE = 101_000
TREE = {"name": "tree", "op": "expand", "input": "source", "id": "id", "parent": "parent", "label": "name"}
STEPS = [
    {"name": "source", "op": "read", "file": "rows"},
    TREE,
    {"name": "tops", "op": "filter", "input": "tree.nodes", "condition": "level = 0"},
]


@functools.cache
def rows():
    """Labels are long, short or missing, so that a piece has every kind of run."""
    nodes = forest(1, SIZE, SIZE, tops=0.0001)
    return [(node, parent, "Unit é" * (i % 9) + node * (i % 4)) for i, (node, parent) in enumerate(nodes)]


def run(api, outputs, more_rows=(), steps=STEPS):
    text = csv_text(["id", "parent", "name"], [*rows(), *more_rows])
    return api.run({"steps": steps, "outputs": outputs}, {"rows": text})


def nodes_table(job):
    return f"espalier.r_{job['id'].replace('-', '')}_1_t0"


def is_built(pg, job):
    return pg.value("SELECT to_regclass(%s) IS NOT NULL", [nodes_table(job)])


def contents(pg, job):
    table = nodes_table(job)
    return (
        pg.value(f"SELECT md5(string_agg(n::text, '' ORDER BY ordinal)) FROM {table} n"),
        pg.value("SELECT count(*) FROM pg_index WHERE indrelid = %s::regclass", [table]),
    )


def ancestors(api, job, node):
    return [row["node_id"] for row in api.pages(f"{job_path(job)}/ancestors", node=node)]


def true_ancestors(node):
    parents, found = {node: parent for node, parent, _ in rows()}, []
    while node := parents[node]:
        found.append(node)
    return found


def test_the_first_look_ups_build_the_table_that_a_view_has_at_once(start_daemon, store):
    one, other = (start_daemon(database_url=store.url).api for _ in range(2))
    viewed, unviewed = run(one, {"closure": "tree.closure"}), run(one, {"result": "tops"})
    assert len(one.rows(unviewed)) == sum(not parent for _, parent, _ in rows())
    assert is_built(store, viewed) and not is_built(store, unviewed)
    counted = "SELECT stored_bytes FROM espalier.jobs WHERE id = %s"
    assert 2 * store.value(counted, [unviewed["id"]]) < store.value(counted, [viewed["id"]])

    with ThreadPoolExecutor() as threads:
        found = threads.map(lambda api: ancestors(api, unviewed, "n7"), [one, other] * 2)
        assert list(found) == [true_ancestors("n7")] * 4
    assert contents(store, unviewed) == contents(store, viewed)
    assert store.value(counted, [unviewed["id"]]) > 0.9 * store.value(counted, [viewed["id"]])
    pairs = store.value(f"SELECT count(*) FROM {viewed['outputs']['closure']['relation']}")
    assert pairs == viewed["outputs"]["closure"]["rows"]

    assert one.request("DELETE", job_path(unviewed)).status == 204
    assert relations_of(store, unviewed) == []
    assert other.get(f"{job_path(unviewed)}/ancestors", node="n7").status == 404


def test_the_view_is_scanned_in_parallel_but_looks_up_a_few_nodes_by_index(api, pg):
    closure = run(api, {"closure": "tree.closure"})["outputs"]["closure"]["relation"]
    assert "Gather" in str(pg.rows(f"EXPLAIN SELECT max(ancestor_id) FROM {closure}"))
    for column in ("ancestor_id", "descendant_id"):
        assert uses_only_indexes(pg, f"SELECT * FROM {closure} WHERE {column} IN ('n1', 'n2', 'n3')")


def test_a_build_that_is_killed_is_done_again(start_daemon, store):
    first = start_daemon(database_url=store.url)
    job = run(first.api, {"result": "tops"}, more_rows=[("shared", "n7", ""), ("shared", "n8", "")])
    pieces = [name for name, _ in relations_of(store, job) if name.endswith("p")]
    assert len(pieces) == 2  # of the nodes and of the links
    waits = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = %s::regclass"
    with store.connect() as holder, ThreadPoolExecutor() as threads:
        last = f"espalier.{max(pieces)}"
        holder.cursor().execute(f"LOCK {last} IN SHARE MODE")
        threads.submit(ancestors, first.api, job, "shared")
        eventually(lambda: store.value(waits, [last]), seconds=120)
        first.kill()
    assert not is_built(store, job)
    found = ancestors(start_daemon(database_url=store.url).api, job, "shared")
    assert set(found) == {"n7", "n8", *true_ancestors("n7"), *true_ancestors("n8")}


def test_the_weights_that_only_a_diff_reads_wait_for_one(api, pg):
    steps = [STEPS[0], TREE | {"weight": "case when id = 'n7' then 2 else 1 end"}]
    job = run(api, {"nodes": "tree.nodes"}, steps=steps)
    before = sorted(relations_of(pg, job))
    assert any(name.endswith("p") for name, _ in before)
    assert ancestors(api, job, "n7") == true_ancestors("n7")
    assert sorted(relations_of(pg, job)) == before

    diff = {"name": "changes", "op": "diff", "before": {"job": job["id"]}, "after": "tree"}
    later = run(api, {"result": "changes"}, steps=[STEPS[0], TREE | {"weight": "1"}, diff])
    assert [row["node_id"] for row in api.rows(later)] == ["n7"]


@pytest.mark.parametrize("reader", ["page", "read", "diff"])
def test_other_readers_build_it_too(api, pg, reader):
    plain = {"from": "tree.closure", "store": "table", "index": False}
    job = run(api, {"closure": plain} if reader != "diff" else {"result": "tops"})
    assert any(name.endswith("p") for name, _ in relations_of(pg, job))
    if reader == "page":
        (pair,) = api.get(f"{job_path(job)}/outputs/closure", limit=1).json["rows"]
        assert pair["ancestor_id"] == pair["descendant_id"]
    elif reader == "read":
        steps = [
            {"name": "pairs", "op": "read", "job": job["id"], "output": "closure"},
            {"name": "above", "op": "filter", "input": "pairs", "condition": "descendant_id = 'n7'"},
        ]
        found = {row["ancestor_id"] for row in api.rows(api.run({"steps": steps}))}
        assert found == {"n7", *true_ancestors("n7")}
    else:
        diff = {"name": "changes", "op": "diff", "before": {"job": job["id"]}, "after": "tree"}
        later = run(api, {"result": "changes"}, [("new", "n7", "")], [*STEPS[:2], diff])
        assert [(row["node_id"], row["change"]) for row in api.rows(later)] == [("new", "added")]
        assert is_built(pg, later)  # for its own next run
    assert api.request("DELETE", job_path(job)).status == 204
