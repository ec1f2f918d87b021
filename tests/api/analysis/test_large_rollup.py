"""A roll-up so large that its facts are fetched ahead and added in shares, and its totals stored in parts."""

import functools
from random import Random

from harness.client import job_path
from stored import csv_rows, relations_of

NODES = 510_000
FACTS = 1_000_000
FAN = 7


@functools.cache
def facts():
    random = Random(1)
    return [(random.randrange(NODES), random.randrange(-50, 50) or None) for _ in range(FACTS)]


def tree_text(nodes):
    return "id,parent\n0,\n" + "".join(f"{node},{(node - 1) // FAN}\n" for node in range(1, nodes))


def spec_of(*measures):
    rollup = {"hierarchy": "tree", "facts": "facts", "node": "node", "measures": list(measures)}
    steps = [
        {"name": "links", "op": "read", "file": "links"},
        {"name": "tree", "op": "expand", "input": "links", "id": "id", "parent": "parent"},
        {"name": "facts", "op": "read", "file": "facts"},
        {"name": "sums", "op": "rollup"} | rollup,
    ]
    return {"steps": steps}


def test_every_node_gets_the_totals_of_all_below_it(api, pg):
    sums, counts = [None] * NODES, [0] * NODES
    for node, value in facts():
        counts[node] += 1
        sums[node] = sums[node] if value is None else (sums[node] or 0) + value
    for node in range(NODES - 1, 0, -1):
        parent = (node - 1) // FAN
        counts[parent] += counts[node]
        sums[parent] = sums[parent] if sums[node] is None else (sums[parent] or 0) + sums[node]

    text = "node,v\n" + "".join(f"{node},{value or ''}\n" for node, value in facts())
    spec = spec_of({"name": "total", "aggregate": "sum", "of": "v"}, {"name": "n", "aggregate": "count_all"})
    job = api.run(spec, {"links": tree_text(NODES), "facts": text})
    expected = [
        [str(node), "" if sums[node] is None else str(sums[node]), str(counts[node])] for node in range(NODES)
    ]
    assert csv_rows(api.get(f"{job_path(job)}/outputs/result", format="csv"))[1:] == expected
    assert any(name.endswith("b") for name, _ in relations_of(pg, job))


def test_a_file_that_was_fetched_ahead_fails_in_its_own_step(api):
    files = {"links": tree_text(100_000), "facts": 'node,v\n1,"2\n'}
    error = api.fails(spec_of({"name": "n", "aggregate": "count_all"}), files, "malformed_file")
    assert error["step"] == "facts"


def test_a_file_too_large_to_fetch_ahead_is_read_in_its_turn(start_daemon):
    api = start_daemon(job_memory_mb=64).api
    files = {"links": tree_text(100_000), "facts": "node,note\n" + f"1,{'x' * 1000}\n" * 9000}
    job = api.run(spec_of({"name": "n", "aggregate": "count_all"}), files)
    assert api.get(f"{job_path(job)}/outputs/result", limit=2).json["rows"] == [
        {"node_id": "0", "n": 9000},
        {"node_id": "1", "n": 9000},
    ]
