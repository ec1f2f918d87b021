"""/tree and /common_ancestors, against brute force."""

import itertools
import random

import pytest
from harness.client import job_path
from stored import distances, expand, forest, grouped

SHARED = [
    ("a", ""),
    ("b", "a"),
    ("c", "a"),
    ("d", "b"),
    ("d", "c"),
    ("e", "d"),
    ("b", "e"),
    ("f", "c"),
    ("z", ""),
]
CASES = {"bushy": forest(1, 120, 120, tops=0.05), "shared_and_looped": SHARED}


def followed_edges(api, rows, **options):
    job = expand(api, rows, outputs={"nodes": "tree.nodes", "edges": "tree.edges"}, **options)
    edges = {(edge["child_id"], edge["parent_id"]) for edge in api.rows(job, "edges") if not edge["cut"]}
    return job, [row for row in rows if row in edges]


def outline(nodes):
    return [(node["node_id"], outline(node["children"]), node.get("truncated", False)) for node in nodes]


def levels(nodes):
    while nodes:
        yield from (node["node_id"] for node in nodes)
        nodes = [child for node in nodes for child in node["children"]]


@pytest.mark.parametrize("rows", CASES.values(), ids=CASES)
def test_tree_nests_every_link_to_the_depth(api, rows):
    job, edges = followed_edges(api, rows)
    children = grouped((parent, child) for child, parent in edges)
    tops = [node for node, parent in rows if not parent]

    def expected(nodes, depth):
        return [
            (
                node,
                expected(children.get(node, []), depth - 1) if depth else [],
                not depth and node in children,
            )
            for node in nodes
        ]

    path = f"{job_path(job)}/tree"
    whole = api.get(path).json
    assert (outline(whole["nodes"]), whole["truncated"]) == (expected(tops, 99), False)
    for depth in range(3):
        assert outline(api.get(path, depth=depth).json["nodes"]) == expected(tops, depth)
    inner = edges[0][1]
    assert outline(api.get(path, node=inner, depth=1).json["nodes"]) == expected([inner], 1)
    for limit in (1, 7):
        part = api.get(path, limit=limit).json
        assert list(levels(part["nodes"])) == list(levels(whole["nodes"]))[:limit]
        assert (part["truncated"], part["total"]) == (True, len(tops))
    assert api.get(path, node="nobody").json["code"] == "unknown_node"


def test_tree_keeps_columns_that_have_its_own_names(api):
    job = expand(api, [("a", "", "two", "no")], ("id", "parent", "children", "truncated"))
    [node] = api.get(f"{job_path(job)}/tree").json["nodes"]
    assert (node["children"], node["input_children"], node["input_truncated"]) == ([], "two", "no")


def test_a_deep_tree_stops_at_the_stated_depth(api):
    job = expand(api, forest(1, 300, 1, tops=0))
    lines = api.get(f"{job_path(job)}/tree", depth=1000, format="text").body.decode().splitlines()
    assert len(lines) == 202 and lines[-1].strip() == "└── … 1 more"


@pytest.mark.parametrize("rows", [*CASES.values(), forest(2, 250, 3, tops=0)], ids=[*CASES, "deep"])
def test_common_ancestors_come_nearest_first(api, rows):
    job, edges = followed_edges(api, rows)
    parents, rng = grouped(edges), random.Random(1)
    nodes = sorted(dict(rows))
    for count in itertools.islice(itertools.cycle((2, 3)), 14):
        chosen = rng.choices(nodes, k=count)
        above = [distances(parents, node) | {node: 0} for node in chosen]
        expected = {node: max(up[node] for up in above) for node in set.intersection(*map(set, above))}
        found = api.pages(f"{job_path(job)}/common_ancestors", node=chosen, limit=40)
        assert {row["node_id"]: row["distance"] for row in found} == expected
        assert [row["distance"] for row in found] == sorted(expected.values())


def test_common_ancestors_need_two_known_nodes(api):
    path = f"{job_path(expand(api, SHARED))}/common_ancestors"
    assert api.get(path, node="a").json["code"] == "invalid_parameter"
    assert api.get(path, node=["a", "nobody"]).json["code"] == "unknown_node"
