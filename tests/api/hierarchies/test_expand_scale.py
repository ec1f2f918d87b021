"""Shapes that would be ruinous to recursion or to listing routes, and the limits of `expand`."""

from random import Random

import pytest
from expanding import cycles_of, expand, refuse, summary_of, tree_job
from harness.client import job_path


def edges(pairs):
    return "child,parent\n" + "\n".join(f"{child},{parent}" for parent, child in pairs)


def chain(length):
    return edges((f"n{at}", f"n{at + 1}") for at in range(length - 1))


def ladder(rungs):
    """A top, then two nodes on each level, with 2 ** (level - 1) routes to each."""
    steps = [(f"{a}{level}", f"{b}{level + 1}") for level in range(1, rungs) for a in "LR" for b in "LR"]
    return edges([("top", "L1"), ("top", "R1"), *steps])


def find_node(api, job, node):
    (row,) = api.pages(f"{job_path(job)}/nodes", id=node)
    return row


def test_a_chain_100_000_deep_gives_its_nodes(api):
    job = expand(api, chain(100_000), "nodes", add=["sort_order", "descendant_count"])
    assert summary_of(job)["levels"] == {"width": 1000, "nodes": [1000] * 100}
    last = find_node(api, job, "n99999")
    assert (last["level"], last["root_id"], last["sort_order"]) == (99_999, "n0", 100_000)
    assert find_node(api, job, "n0")["descendant_count"] == 99_999


def test_the_last_bar_of_the_chart_may_be_narrower(api):
    assert summary_of(expand(api, chain(101), "nodes"))["levels"] == {"width": 2, "nodes": [2] * 50 + [1]}


def test_level_columns_stop_at_200(api):
    assert "201 levels" in refuse(api, "column_limit", chain(201), level_columns=True)["detail"]


def test_a_giant_loop_is_cut_once_and_its_report_is_short(api):
    job = expand(api, chain(20_001) + "\nn1,n20000", "nodes")
    (cycle,) = cycles_of(api, job)
    assert (cycle["size"], cycle["truncated"], job["problems"]["cycle"]) == (20_000, True, 20_000)
    assert [len(cycle[name]) for name in ("nodes", "loop", "edges")] == [1000] * 3
    assert [edge["row"] for edge in cycle["edges"] if edge["cut"]] == [cycle["edges"][0]["row"]] == [20_002]


def test_many_small_loops_are_all_reported_in_order(api):
    job = expand(api, edges([("top", "leaf"), *((f"n{at}", f"n{at ^ 1}") for at in range(20_000))]), "nodes")
    wanted = sorted([f"n{at}", f"n{at + 1}"] for at in range(0, 20_000, 2))
    assert [cycle["nodes"] for cycle in cycles_of(api, job)] == wanted


def test_routes_are_counted_without_being_listed(api):
    job = expand(api, ladder(63), "closure", add=["routes"], weight="-1")
    rows = api.tuples(job, "closure", exact=True)
    assert len(rows) == 1 + sum(2 * 2 * level for level in range(1, 64))
    assert ("top", "R63", 63, 2**62, -(2**62)) in rows


def test_a_count_of_routes_that_does_not_fit_is_an_error(api):
    error = refuse(api, "overflow", ladder(64), "closure", add=["routes"])
    assert "number of routes" in error["detail"] and error["pointer"] == "/steps/1/add"


def test_too_many_routes_to_list_are_refused_with_a_way_out(api):
    assert '"closure"' in refuse(api, "row_limit", ladder(100), "paths")["hint"]
    assert expand(api, ladder(100), "paths", max_depth=3)["outputs"]["paths"]["rows"] == 1 + 2 + 4 + 8


def test_paths_too_long_to_store_or_hold_are_refused_before_any_is_written(start_daemon):
    api = start_daemon(job_store_mb=16, job_memory_mb=128).api
    spec, files = tree_job(chain(20_000), ["paths"], {})
    size = sum((len(f"n{at}") + (at > 0)) * (20_000 - at) for at in range(20_000))
    error = api.fails(spec, files, "storage_limit")
    assert f"at least {size / 2**20:.0f} MB" in error["detail"] and '"closure"' in error["hint"]
    spec["steps"].append({"name": "few", "op": "sort", "input": "tree.paths", "limit": 1})
    assert "the paths" in api.fails(spec | {"outputs": {"few": "few"}}, files, "memory_limit")["detail"]
    assert expand(api, chain(20_000), "paths", max_depth=999)["outputs"]["paths"]["rows"] == 1000
    assert expand(api, chain(20_000), "cyclic_paths")["outputs"]["cyclic_paths"]["rows"] == 0


@pytest.mark.parametrize("port", ["paths", "cyclic_paths"])
@pytest.mark.parametrize("options", [{}, {"path_condition": "path.level < 99"}])
def test_routes_explored_count_towards_the_row_limit(api, port, options):
    tangle = edges([("top", 0), *((a, b) for a in range(30) for b in range(30) if a != b)])
    api.fails(*tree_job(tangle, [port], options, max_rows=20_000), "row_limit")


def test_a_closure_past_the_row_limit_is_refused_with_a_way_out(api):
    pairs = 1 + sum(2 * 2 * level for level in range(1, 31))
    assert (
        api.run(*tree_job(ladder(30), ["closure"], {}, max_rows=pairs))["outputs"]["closure"]["rows"] == pairs
    )
    error = api.fails(*tree_job(ladder(30), ["closure"], {}, max_rows=pairs - 1), "row_limit")
    assert "/descendants" in error["hint"]


@pytest.mark.parametrize(("size", "parents_each"), [(700, 1.2), (700, 6), (513, 30)])
def test_counts_in_a_large_graph_with_shared_children(api, size, parents_each):
    random = Random(size)
    children = (random.randrange(1, size) for _ in range(int(size * parents_each)))
    pairs = sorted({(random.randrange(max(child - 60, 0), child), child) for child in children}, reverse=True)
    below = {node: {node} for pair in pairs for node in pair}
    for parent, child in pairs:
        below[parent] |= below[child]
    spec, files = tree_job(edges(pairs), ["nodes", "closure"], {"add": ["descendant_count"]})
    spec["outputs"]["closure"] = {"from": "tree.closure", "index": False}
    job = api.run(spec, files)
    counts = dict(api.tuples(job, "nodes", "node_id", "descendant_count"))
    assert counts == {str(node): len(nodes) - 1 for node, nodes in below.items()}
    total = sum(map(len, below.values()))
    assert job["outputs"]["closure"]["rows"] == job["steps"][-1]["ports"]["closure"] == total


def test_an_endless_walk_ends_with_the_time_limit(api):
    options = {"path_condition": "path.level < 999"}
    api.fails(
        *tree_job(ladder(100) + "\nL1,L100", ["cyclic_paths"], options, timeout_seconds=1), "time_limit"
    )
