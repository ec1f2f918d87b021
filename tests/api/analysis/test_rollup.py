"""rollup: its rules on small cases, and every aggregate against brute force over listed routes."""

import math
import statistics
from collections import defaultdict
from decimal import Decimal
from random import Random

import pytest
from analysis import csv_text, lineage_of, random_edges
from table_steps import column_names, column_types, fail_steps, run_steps, warnings_of

DIAMOND = "child,parent,share\nL,T,1\nR,T,1\nX,L,0.25\nX,R,0.5\n"
TOTAL = {"name": "total", "aggregate": "sum", "of": "v"}
COUNT = {"name": "facts", "aggregate": "count_all"}


def tree(**options):
    return {"name": "tree", "op": "expand", "input": "links", "child": "child", "parent": "parent"} | options


def rollup(*measures, **options):
    step = {"op": "rollup", "hierarchy": "tree", "facts": "facts", "node": "node"}
    return step | {"measures": list(measures or [TOTAL])} | options


@pytest.mark.parametrize(
    ("expanding", "rolling", "totals"),
    [
        ({}, {}, [100, 100, 100, 100]),
        ({}, {"shared": "per_route"}, [200, 100, 100, 100]),
        ({"weight": "share"}, {}, [75, 25, 50, 100]),
        ({"weight": "share"}, {"shared": "once"}, [100, 100, 100, 100]),
        ({"include_self": False}, {}, [100, 100, 100, 100]),
    ],
)
def test_a_shared_node_counts_once_or_for_each_route_in_sums_alone(api, expanding, rolling, totals):
    files = {"links": DIAMOND, "facts": "node,v\nX,100\n"}
    job = run_steps(api, files, tree(**expanding), rollup(TOTAL, COUNT, **rolling))
    assert api.tuples(job) == [(node, total, 1) for node, total in zip("TLRX", totals, strict=True)]


def test_sums_are_exact_and_keep_their_scale(api):
    files = {"links": "child,parent\nA,T\nB,T\nC,T\n", "facts": "node,v\nA,0.10\nB,90071992547409930.20\n"}
    job = run_steps(api, files, tree(), rollup(TOTAL, COUNT))
    assert [(node, str(total), count) for node, total, count in api.tuples(job, exact=True)] == [
        ("T", "90071992547409930.30", 2),
        ("A", "0.10", 1),
        ("B", "90071992547409930.20", 1),
        ("C", "None", 0),
    ]


def test_a_sum_of_integers_stays_one_under_signs_until_it_outgrows_them(api):
    links = "child,parent,sign\nA,T,1\nB,T,-1\n"
    job = run_steps(api, {"links": links, "facts": "node,v\nA,5\nB,7\n"}, tree(weight="sign"), rollup())
    assert (column_types(job)[1], api.tuples(job)[0]) == (("total", "integer"), ("T", -2))
    files = {"links": links, "facts": f"node,v\nA,{2**63 - 1}\nB,-7\n"}
    job = run_steps(api, files, tree(weight="sign"), rollup())
    assert (column_types(job)[1], api.tuples(job)[0]) == (("total", "decimal"), ("T", 2**63 + 6))


def test_by_gives_a_row_for_each_group_with_facts_below_a_node(api):
    files = {
        "links": "child,parent\nA,T\nB,T\nC,T\n",
        "facts": "node,code,v\nB,1.10,1\nA,1.1,2\nB,,4\nB,1.1,8\n",
    }
    job = run_steps(api, files, tree(), rollup(by="code"))
    assert column_names(job) == ["node_id", "code", "total"]
    assert [(node, str(code), total) for node, code, total in api.tuples(job, exact=True)] == [
        ("T", "1.10", 1),
        ("T", "1.1", 10),
        ("T", "None", 4),
        ("A", "1.1", 2),
        ("B", "1.10", 1),
        ("B", "1.1", 8),
        ("B", "None", 4),
    ]


def test_facts_without_a_node_are_kept_and_the_first_is_named(api):
    files = {"links": "child,parent\n007,T\n8,T\n", "facts": "node,v\n8,1\n7,2\n,4\n9,8\n"}
    job = run_steps(api, files, tree(), rollup(), outputs={"result": "last", "lost": "last.unmatched"})
    assert api.tuples(job) == [("T", 1), ("007", None), ("8", 1)]
    assert api.tuples(job, "lost") == [(7, 2), (None, 4), (9, 8)]
    [warning] = warnings_of(job, "unmatched")
    assert warning["location"] == {"file": "facts.csv", "row": 3, "column": "node"}
    assert "3 of 4 facts" in warning["detail"] and 'a node "007"' in warning["hint"]
    assert job["steps"][-1]["summary"] == {"shared": "once", "matched": 1, "unmatched": 3}


@pytest.mark.parametrize("ids", [["1.1", "1.10"], ["7", "007"], ["5", "+5"], ["0", "-0"], ["10", "1E1"]])
def test_facts_find_their_nodes_by_spelling(api, ids):
    links = csv_text(["child", "parent"], [(node, "T") for node in ids])
    for node, other in (ids, ids[::-1]):
        job = run_steps(api, {"links": links, "facts": f"node,v\n{node},3\n"}, tree(), rollup())
        assert dict(api.tuples(job)) == {"T": 3, node: 3, other: None}


def test_facts_of_nodes_that_were_not_reached_are_unmatched(api):
    files = {"links": DIAMOND, "facts": "node,v\nR,1\nX,2\n"}
    job = run_steps(api, files, tree(start="child = 'L'"), rollup(), outputs={"lost": "last.unmatched"})
    assert api.tuples(job, "lost") == [("R", 1)]
    assert "was not reached" in warnings_of(job, "unmatched")[0]["hint"]


def test_a_fact_with_no_id_is_called_empty(api):
    job = run_steps(
        api, {"links": DIAMOND, "facts": "node,v\nX,2\n,1\n"}, tree(), rollup(on_unmatched="ignore")
    )
    assert warnings_of(job, "unmatched")[0]["detail"].endswith("starting with an empty cell")


@pytest.mark.parametrize(("by", "rows"), [([], [(node, None, 0) for node in "TLRX"]), (["v"], [])])
def test_no_facts_at_all(api, by, rows):
    job = run_steps(api, {"links": DIAMOND, "facts": "node,v\n"}, tree(), rollup(TOTAL, COUNT, by=by))
    assert api.tuples(job) == rows


@pytest.mark.parametrize("by", [[], ["year"]])
@pytest.mark.parametrize("extra", ["", "X,T\nX,M\n"], ids=["forest", "shared"])
def test_an_overflow_on_the_way_up_names_the_node_and_its_row(api, by, extra):
    huge = "9" * 38
    files = {
        "links": "child,parent\nT,\nM,T\nA,M\nB,M\n" + extra,
        "facts": f"node,year,v\nA,1,{huge}\nB,1,{huge}\n",
    }
    steps = [{"name": "typed", "op": "read", "file": "facts", "types": {"v": "decimal"}}, tree()]
    problem = fail_steps(api, files, "overflow", *steps, rollup(facts="typed", by=by))
    assert 'at the node "M", the measure "total"' in problem["detail"]
    assert problem["location"] == {"file": "links.csv", "row": 3}


def test_routes_cannot_be_summed_over_a_kept_loop(api):
    files = {"links": "child,parent\nA,T\nB,A\nA,B\n", "facts": "node,v\nA,1\n"}
    problem = fail_steps(api, files, "routes_over_loop", tree(loops="keep"), rollup(shared="per_route"))
    assert problem["pointer"] == "/steps/3/shared"


@pytest.mark.parametrize(
    ("step", "code", "pointer"),
    [
        (rollup(hierarchy="links"), "invalid_spec", "hierarchy"),
        (rollup(measures=[]), "invalid_spec", "measures"),
        (rollup(node="nod"), "unknown_column", "node"),
        (rollup(by=["share"]), "unknown_column", "by/0"),
        (rollup(TOTAL | {"of": "node"}), "type_mismatch", "measures/0/of"),
        (rollup(TOTAL | {"name": "node_id"}), "duplicate_column", "measures/0/name"),
    ],
)
def test_a_wrong_option_is_pointed_at(api, step, code, pointer):
    problem = fail_steps(api, {"links": DIAMOND, "facts": "node,v\nX,1\n"}, code, tree(), step)
    assert problem["pointer"] == f"/steps/3/{pointer}"


def deep_files(edges, node_count):
    facts = [(node, node % 100, 1) for node in range(node_count)]
    return {"links": csv_text(["child", "parent"], edges), "facts": csv_text(["node", "kind", "v"], facts)}


@pytest.mark.parametrize("shape", ["chain", "shortcuts", "diamonds", "ring"])
def test_deep_hierarchies_need_no_closure(api, shape):
    """Each has over a billion ancestor-descendant pairs."""
    count = 60_001
    edges = [(node, node - 1) for node in range(1, count)]
    if shape == "diamonds":
        edges = [
            (top + a, top + b) for top in range(0, count - 1, 3) for a, b in [(1, 0), (2, 0), (3, 1), (3, 2)]
        ]
    if shape == "shortcuts":
        edges += [(node, 0) for node in range(2, count)]
    if shape == "ring":
        edges.append((1, count - 1))
    kinds = {"name": "kinds", "aggregate": "count_distinct", "of": "kind"}
    shown = {"op": "filter", "input": "up", "condition": "node_id IN ('0', '59700')"}
    steps = tree(loops="keep"), rollup(TOTAL, kinds, name="up"), shown
    job = run_steps(api, deep_files(edges, count), *steps)
    below = (count - 1, 100) if shape == "ring" else (301, 100)
    assert api.tuples(job) == [("0", count, 100), ("59700", *below)]


@pytest.mark.parametrize("options", [{"by": "node"}, {"measures": [TOTAL | {"aggregate": "concat"}]}])
def test_a_result_that_grows_with_the_square_of_depth_meets_the_row_limit(api, options):
    files = deep_files([(node, node - 1) for node in range(1, 2000)], 2000)
    problem = fail_steps(api, files, "row_limit", tree(), rollup(**options), max_rows=100_000)
    assert problem["step"] == "last"


def test_lineage_tells_what_supplies_a_total_from_what_steers_it(api):
    files = {"links": DIAMOND, "facts": "node,year,v,note\nX,2024,1,n\n"}
    job = run_steps(
        api,
        files,
        tree(weight="share"),
        rollup(TOTAL, TOTAL | {"name": "top", "aggregate": "max"}, by="year"),
    )
    lineage = lineage_of(api, job)
    assert lineage["total"][0] == {"facts.v", "links.share"}
    assert lineage["top"][0] == {"facts.v"}
    assert lineage["top"][1] == {"facts.node", "facts.year", "links.child", "links.parent"}
    assert lineage["year"][0] == {"facts.year"}


def spread(function, least):
    return lambda values: float(function(values)) if len(values) >= least else None


ORACLES = {
    "min": lambda values: min(values, default=None),
    "max": lambda values: max(values, default=None),
    "first": lambda values: values[0] if values else None,
    "last": lambda values: values[-1] if values else None,
    "count": len,
    "count_distinct": lambda values: len(set(values)),
    "concat": lambda values: ",".join(map(str, values)) or None,
    "mean": spread(statistics.mean, 1),
    "stddev_samp": spread(statistics.stdev, 2),
    "stddev_pop": spread(statistics.pstdev, 1),
    "var_samp": spread(statistics.variance, 2),
    "var_pop": spread(statistics.pvariance, 1),
}
MEASURES = [TOTAL, TOTAL | {"name": "float", "of": "v::float"}, COUNT]
MEASURES += [{"name": name, "aggregate": name, "of": "v"} for name in ORACLES]


def routes_from(children, route, product=Decimal(1)):
    """(last node, product of weights) for each route that repeats no node."""
    yield route[-1], product
    for child, weight in children[route[-1]]:
        if child not in route:
            yield from routes_from(children, [*route, child], product * weight)


def brute_force(nodes, children, facts, is_grouped, is_per_route):
    groups = list(dict.fromkeys(group for _, group, _ in facts)) if is_grouped else [None]
    for node in nodes:
        factors = defaultdict(Decimal)
        for last, product in routes_from(children, [node]):
            factors[last] = factors[last] + product if is_per_route else 1
        for group in groups:
            below = [(at, v) for at, g, v in facts if at in factors and (g == group or not is_grouped)]
            values = [v for _, v in below if v is not None]
            total = sum(v * factors[at] for at, v in below if v is not None) if values else None
            if below or not is_grouped:
                measures = [total, None if total is None else float(total), len(below)]
                yield (
                    node,
                    *[group] * is_grouped,
                    *measures,
                    *(oracle(values) for oracle in ORACLES.values()),
                )


def assert_same_rows(got, wanted, context):
    assert len(got) == len(wanted), context
    for got_row, wanted_row in zip(got, wanted, strict=True):
        for a, b in zip(got_row, wanted_row, strict=True):
            is_close = (
                isinstance(b, float) and a is not None and math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9)
            )
            assert is_close or a == b, (context, got_row, wanted_row)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("shape", ["forest", "shared", "cut", "keep"])
def test_every_aggregate_equals_brute_force_over_listed_routes(api, shape, seed):
    random = Random(f"{shape}{seed}")
    count = random.randint(2, 16)
    edges = random_edges(random, count, shape != "forest", shape in ("cut", "keep"))
    weights = {edge: Decimal(random.choice(["1", "-1", "0", "2", "0.5", "0.25"])) for edge in edges}
    values = [None, *map(Decimal, ["0.25", "-3.5", "7.75", "1000000.01", "0.0", "12.5"])]
    facts = [
        (str(random.randint(0, count)), random.choice(["a", "b", "c", None]), random.choice(values))
        for _ in range(random.randint(4, 30))
    ]
    files = {
        "links": csv_text(["child", "parent", "w"], [(*edge, weights[edge]) for edge in edges]),
        "facts": csv_text(["node", "g", "v"], facts),
    }
    rules = [("tree", "once")] + [("tree", "per_route"), ("weighed", "per_route")] * (shape != "keep")
    steps = [tree(loops="keep" if shape == "keep" else "cut"), tree(name="weighed", weight="w", loops="cut")]
    variants = [(*rule, by) for rule in rules for by in ([], ["g"])]
    steps += [
        rollup(
            *MEASURES,
            name=f"r{i}",
            hierarchy=hierarchy,
            shared=shared,
            by=by,
            on_unmatched="ignore",
            facts_at="all",
        )
        for i, (hierarchy, shared, by) in enumerate(variants)
    ]
    outputs = {"nodes": "tree", "edges": "tree.edges"} | {step["name"]: step["name"] for step in steps[2:]}
    job = run_steps(api, files, *steps, outputs=outputs)

    nodes = [node for (node,) in api.tuples(job, "nodes", "node_id")]
    followed = [
        (c, p)
        for c, p, cut in api.tuples(job, "edges", "child_id", "parent_id", "cut")
        if shape == "keep" or not cut
    ]
    for i, (hierarchy, shared, by) in enumerate(variants):
        children = defaultdict(list)
        for child, parent in followed:
            children[parent].append((child, weights[child, parent] if hierarchy == "weighed" else 1))
        wanted = list(brute_force(nodes, children, facts, bool(by), shared == "per_route"))
        assert_same_rows(api.tuples(job, f"r{i}", exact=True), wanted, variants[i])


def test_thousands_of_shared_nodes_equal_a_join_to_the_closure(api):
    random = Random(1)
    edges = {
        (node, random.randrange(node)) for node in range(1, 3000) for _ in range(random.choice([1, 1, 2]))
    }
    facts = [(random.randrange(3000), random.randrange(3), random.randrange(500)) for _ in range(3000)]
    files = {
        "links": csv_text(["child", "parent"], sorted(edges)),
        "facts": csv_text(["node", "g", "v"], facts),
    }
    measures = [TOTAL, COUNT, TOTAL | {"name": "kinds", "aggregate": "count_distinct"}]
    steps = [
        {
            "name": "pairs",
            "op": "join",
            "left": "facts",
            "right": "tree.closure",
            "keys": [["node", "descendant_id"]],
        },
        {
            "name": "joined",
            "op": "summarize",
            "input": "pairs",
            "by": ["ancestor_id", "g"],
            "measures": measures,
        },
    ]
    outputs = {"result": "last", "joined": "joined"}
    job = run_steps(api, files, tree(), *steps, rollup(*measures, by="g"), outputs=outputs)
    assert sorted(api.tuples(job)) == sorted(api.tuples(job, "joined"))
