"""The short ways for a forest with nothing wrong must give what the daemon gives."""

from random import Random

import pytest
from on_engine import read, run_both, typed_table

EXPAND = {"name": "h", "op": "expand", "input": "t", "id": "id", "parent": "up"}
TOTAL = {"name": "total", "aggregate": "sum", "of": "amount"}
ROLLUP = {
    "name": "r",
    "op": "rollup",
    "facts": "facts",
    "hierarchy": "h",
    "node": "node",
    "measures": [TOTAL],
}
LINKS = {"id": "integer", "up": "integer"}
FACTS = {"node": "integer", "amount": "integer"}

# 0 is over 1 to 3, and each of those over three leaves.
SMALL = [(node, (node - 1) // 3 if node else None) for node in range(13)]
LEAVES = [(node, node) for node in range(4, 13)]
SUBTOTALS = [(1, 15), (2, 24), (3, 33), (0, 72)]


def summaries(api, spec):
    """Of each step but the reads, which must be the daemon's."""
    job = run_both(api, spec)
    found = [step["summary"] for step in job["steps"] if step["op"] != "read"]
    wanted = [step["summary"] for step in api.run(spec)["steps"] if step["op"] != "read"]
    assert found == [{name: whole[name] for name in part} for part, whole in zip(found, wanted, strict=True)]
    return found


def rollup_spec(lake, links, amounts, *more_steps, **options):
    steps = [
        read("t", typed_table(lake, LINKS, links)),
        EXPAND,
        read("facts", typed_table(lake, FACTS, amounts)),
    ]
    return {"steps": [*steps, *more_steps, ROLLUP | options]}


@pytest.mark.parametrize("depth", [0, 8, 9, 33])
def test_a_forest_on_either_side_of_the_first_climb(api, lake, depth):
    random = Random(depth)
    links = [(node, node - 1 if node else None) for node in range(depth + 1)]
    links += [(node, random.randrange(depth) if depth else None) for node in range(100, 200)]
    links += [(node + 100, None) for node in range(100, 110)]
    facts = [(random.choice(links)[0], random.randrange(1, 99)) for _ in range(300)]
    outputs = {"nodes": "h.nodes", "pairs": "h.closure", "totals": "r"}
    tree, totals = summaries(api, rollup_spec(lake, links, facts) | {"outputs": outputs})
    assert (len(tree["levels"]["nodes"]), totals["matched"]) == (depth + 1, 300)


def test_a_large_forest_starts_with_its_parents(api, lake):
    size = 510_000
    lake.query(
        "CREATE TABLE large AS SELECT n AS id, IF(n > 0, (n - 1) / 7) AS up"
        " FROM (SELECT high * 10000 + low AS n FROM UNNEST(sequence(0, 50)) AS a(high),"
        " UNNEST(sequence(0, 9999)) AS b(low))"
    )
    facts = read("facts", typed_table(lake, FACTS, [(size - 1, 5), (1, 2)]))
    job = api.run({"engine": "lake", "steps": [read("t", "large"), EXPAND, facts, ROLLUP]})
    expected, node = {1: 2, 0: 2}, size - 1
    while node >= 0:
        expected[node] = expected.get(node, 0) + 5
        node = (node - 1) // 7
    totals = job["outputs"]["result"]
    found = lake.query(f"SELECT CAST(node_id AS bigint), total FROM {totals['relation']} WHERE total <> 0")
    assert (totals["rows"], dict(found)) == (size, expected)


@pytest.mark.parametrize(
    ("at_parents", "code"),
    [
        (SUBTOTALS, "counted_twice"),
        ([(1, 15), (2, 24), (3, 7), (0, 46)], "counted_twice"),
        ([(1, 15), (2, 24), (3, 7)], "counted_twice"),
        ([(0, 72)], "counted_twice"),
        ([(1, 15), (2, 7), (3, 7), (0, 29)], None),
        ([(1, 7), (2, 7), (3, 7)], None),
        ([(0, 7)], None),
        ([(1, 0), (2, None)], None),
    ],
)
def test_subtotals_are_refused_from_more_than_half_of_the_parents(api, lake, at_parents, code):
    measures = [{"name": "n", "aggregate": "count_all"}, TOTAL | {"name": "ones", "of": "1"}, TOTAL]
    spec = rollup_spec(lake, SMALL, LEAVES + at_parents, measures=measures)
    assert run_both(api, spec).get("code") == code


@pytest.mark.parametrize("stray", [99, None])
def test_facts_without_a_node_are_counted(api, lake, stray):
    spec = rollup_spec(lake, SMALL, [*LEAVES, *LEAVES, *[(stray, 1)] * 3])
    error = run_both(api, spec)
    assert error["code"] == "unmatched_facts" and "3 of 21 facts" in error["detail"]
    spec["steps"][-1]["on_unmatched"] = "ignore"
    totals = summaries(api, spec)[-1]
    assert (totals["matched"], totals["unmatched"]) == (18, 3)


def test_facts_that_were_deleted_or_left_out_are_not_counted(api, lake):
    spec = rollup_spec(lake, SMALL, LEAVES * 2)
    facts = spec["steps"][2]
    assert summaries(api, spec)[-1]["matched"] == 18
    facts["where"] = "amount > 4"
    assert summaries(api, spec)[-1]["matched"] == 16
    del facts["where"]
    lake.query(f"DELETE FROM {facts['table']} WHERE amount > 10")
    assert summaries(api, spec)[-1]["matched"] == 14


@pytest.mark.parametrize(
    ("step", "count"),
    [
        ({"op": "filter", "condition": "amount > 4"}, 16),
        ({"op": "distinct"}, 9),
        ({"op": "sort", "by": ["amount"], "limit": 5}, 5),
        ({"op": "select", "columns": ["node", "amount"]}, 18),
    ],
)
def test_facts_are_counted_after_the_steps_before(api, lake, step, count):
    spec = rollup_spec(lake, SMALL, LEAVES * 2, {"name": "kept", "input": "facts"} | step, facts="kept")
    assert run_both(api, spec)["steps"][-1]["summary"]["matched"] == count
