"""The rules along the links on seeded random graphs, held to brute force."""

import functools
from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from hierarchy_model import Model, Row, distances_from, reaches, routes_from
from links_model import Graph, bridges, job_of, nearest_with, product, run_cases, to_12_places, walks_from

QUANTITIES = ["1", "2", "0.5", "-1", "0", "2.5"]
SHARES = ["0.1", "0.25", "0.15", "0.05", "-0.125", "0"]
COUNT = 30


def keyed(rows, value, *key):
    found = {tuple(row[name] for name in key) if key[1:] else row[key[0]]: row[value] for row in rows}
    assert len(found) == len(rows)
    return found


def weights_of(closure):
    return keyed(closure, "weight", "ancestor_id", "descendant_id")


def facts_up(**options):
    """A roll-up of each node's `tag`."""
    measures = [{"name": "total", "aggregate": "sum", "of": "tag"}, {"name": "n", "aggregate": "count_all"}]
    step = {"name": "up#", "op": "rollup", "hierarchy": "tree#", "facts": "tree#.nodes", "node": "node_id"}
    return step | {"measures": measures, "facts_at": "all"} | options


def sources_of(graph):
    return {node: nearest_with(node, graph.weights, graph.tags.get) for node in graph.tags}


@pytest.mark.parametrize("seed", range(2))
def test_a_null_takes_the_nearest_value_or_the_job_fails(api, seed):
    random = Random(seed)
    sound, torn = [], []
    while len(sound) < COUNT or len(torn) < 3:
        graph = Graph(random, QUANTITIES, [None, None, None, 1, 1, 2], loops=random.random() < 0.5)
        agrees = all(len({graph.tags[node] for node in found}) < 2 for found in sources_of(graph).values())
        (sound if agrees else torn).append((graph, {"inherit": ["tag"], "loops": "keep"}))
    sound = sound[:COUNT]
    for (graph, _), result in zip(sound, run_cases(api, sound, nodes="tree#.nodes"), strict=True):
        sources = sources_of(graph)
        assert len(result["nodes"]) == len(sources)
        for row in result["nodes"]:
            found = sources[row["node_id"]]
            nearest = [(graph.tags[node], node) for node in found if found[node] == min(found.values())]
            assert (row["tag"], row["tag_from"]) in (nearest or [(None, None)]), graph.csv()
    for case in torn[:3]:
        api.fails(*job_of([case], {"nodes": "tree#.nodes"}), "several_matches")


def without_skipped(graph, options):
    """The model of the rows that a person would write without the skipped nodes."""
    is_skipped = {node: tag == 1 for node, tag in graph.tags.items()}.get
    through = [edge for edge in graph.weights if is_skipped(edge[0])]
    rows = [(node, None, 1) for node in distances_from(graph.roots, through) if not is_skipped(node)]
    rows += [(child, parent, qty) for (parent, child), qty in bridges(graph.weights, is_skipped).items()]
    rows = [Row(child, parent, qty=qty, number=at) for at, (child, parent, qty) in enumerate(rows)]
    return Model(rows, options | {"child": "child"}) if rows else None


@pytest.mark.parametrize("seed", range(4))
def test_skipping_gives_the_hierarchy_of_the_bridges(api, seed):
    random = Random(seed)
    cases, models = [], []
    while len(cases) < COUNT:
        has_loops = random.random() < 0.4
        graph = Graph(random, QUANTITIES, [None, 0, 1, 1], has_loops)
        options = {"loops": random.choice(["cut", "keep"])} if has_loops else {"weight": "qty"}
        options |= {"skip": "tag = 1"} | random.choice([{}, {}, {"max_depth": random.randint(0, 2)}])
        if model := without_skipped(graph, options):
            cases.append((graph, options))
            models.append(model)
    results = run_cases(api, cases, nodes="tree#.nodes", closure="tree#.closure", edges="tree#.edges")
    columns = {
        "nodes": ("node_id", "level", "load_level", "child_count"),
        "closure": ("ancestor_id", "descendant_id", "distance", "weight"),
        "edges": ("parent_id", "child_id", "cut"),
    }
    for (graph, options), model, result in zip(cases, models, results, strict=True):
        for port, rows in ("nodes", model.nodes), ("closure", model.closure), ("edges", model.edge_rows):
            found, wanted = (
                Counter(tuple(map(row.get, columns[port])) for row in side) for side in (result[port], rows)
            )
            assert found == wanted, (port, options, graph.csv())
        for row in result["nodes"]:
            assert row["level"] == 0 or (row["parent_id"], row["node_id"]) in model.kept
        for row in result["edges"] if "weight" in options else ():
            assert row["weight"] == model.edges[row["parent_id"], row["child_id"]][0].qty


@pytest.mark.parametrize("seed", range(3))
def test_solved_weights_and_totals_equal_exact_fractions(api, seed):
    random = Random(seed)
    graphs = [Graph(random, SHARES, [None, 3, 100, -7], loops=random.random() < 0.9) for _ in range(COUNT)]
    for graph in graphs[::3]:
        node = random.choice(sorted(graph.tags))
        graph.texts[node, node] = "0.2"
    options = {"weight": "qty", "loops": "solve"}
    cases = [(graph, options, facts_up(), facts_up(name="by#", by=["tag"])) for graph in graphs]
    results = run_cases(api, cases, closure="tree#.closure", totals="up#", groups="by#")
    for graph, result in zip(graphs, results, strict=True):
        walks = {node: walks_from(node, graph.weights) for node in graph.tags}
        wanted = {(node, other): to_12_places(walks[node][other]) for node in walks for other in walks[node]}
        assert weights_of(result["closure"]) == wanted, graph.csv()
        assert keyed(result["totals"], "n", "node_id") == {node: len(walks[node]) for node in walks}
        assert len(result["groups"]) == len({(node, graph.tags[other]) for node, other in wanted})
        for row in result["totals"] + result["groups"]:
            amounts = [
                weight * tag
                for other, weight in walks[row["node_id"]].items()
                if (tag := graph.tags[other]) and row.get("tag", tag) == tag
            ]
            assert row["total"] == (to_12_places(sum(amounts)) if amounts else None), graph.csv()


def test_skipping_changes_no_solved_weight_between_the_nodes_that_are_kept(api):
    random = Random(0)
    graphs = []
    while len(graphs) < COUNT:
        graph = Graph(random, SHARES, [0, 0, 1], loops=True)
        among = [edge for edge in graph.weights if graph.tags[edge[0]] and graph.tags[edge[1]]]
        if 0 in graph.tags.values() and not any(reaches(child, parent, among) for parent, child in among):
            graphs.append(graph)
    cases = [(graph, {"weight": "qty", "loops": "solve", "skip": "tag = 1"}) for graph in graphs]
    for graph, result in zip(graphs, run_cases(api, cases, closure="tree#.closure"), strict=True):
        assert weights_of(result["closure"]) == {
            (node, other): to_12_places(weight)
            for node in graph.tags
            for other, weight in walks_from(node, graph.weights).items()
            if not graph.tags[node] and not graph.tags[other]
        }, graph.csv()


def test_paths_come_depth_first_with_their_products_and_labels(api):
    random = Random(0)
    graphs = [Graph(random, QUANTITIES, [None, 1, 2], loops=random.random() < 0.5) for _ in range(COUNT)]
    options = {
        "weight": "qty",
        "loops": "cut",
        "label": "tag",
        "add": ["label_path"],
        "order_by": ["qty", "child"],
    }
    results = run_cases(api, [(graph, options) for graph in graphs], paths="tree#.paths")
    for graph, result in zip(graphs, results, strict=True):
        routes = [route for root in graph.roots for route in routes_from(root, graph.weights)]
        routes.sort(
            key=lambda route: [
                (Fraction(graph.texts[edge]), edge[1]) for edge in zip((None, *route), route, strict=False)
            ]
        )
        assert [(row["path"], row["label_path"], row["weight"]) for row in result["paths"]] == [
            (
                "|".join(route),
                "|".join(str(graph.tags[node] or node) for node in route),
                product(route, graph.weights),
            )
            for route in routes
        ], graph.csv()


def longest_from(graph, node):
    below = [longest_from(graph, child) for parent, child in graph.weights if parent == node]
    parts = [graph.tags[node], max((total for total in below if total is not None), default=None)]
    return None if parts == [None, None] else sum(part or 0 for part in parts)


def test_the_longest_route_is_a_nodes_own_sum_and_its_largest_childs(api):
    random = Random(0)
    graphs = [Graph(random, QUANTITIES, [None, 0, 3, 10, -4]) for _ in range(COUNT)]
    cases = [(graph, random.choice([{}, {"weight": "qty"}]), facts_up(shared="longest")) for graph in graphs]
    for graph, result in zip(graphs, run_cases(api, cases, totals="up#"), strict=True):
        wanted = {node: longest_from(graph, node) for node in graph.tags}
        assert keyed(result["totals"], "total", "node_id") == wanted, graph.csv()
        counts = {node: len(distances_from([node], graph.weights)) for node in graph.tags}
        assert keyed(result["totals"], "n", "node_id") == counts


def cascaded(graph, weights, combine):
    @functools.cache
    def need(node):
        links = [need(parent) * weight for (parent, child), weight in weights.items() if child == node]
        return max((combine(links) if links else 10) - (graph.tags[node] or 0), 0)

    return need


@pytest.mark.parametrize("combine", [sum, min, max])
def test_a_cascade_equals_recursion(api, combine):
    random = Random(combine.__name__)
    step = {
        "name": "down#",
        "op": "cascade",
        "hierarchy": "tree#",
        "column": "need",
        "combine": combine.__name__,
    }
    step |= {"value": "greatest(coalesce(incoming, 10) - coalesce(tag, 0), 0)"}
    ways = [
        ({}, step | {"link": "parent.need * qty"}),
        ({"weight": "qty", "skip": "tag = 1 AND child <> '0'"}, step | {"link": "parent.need * link.weight"}),
    ]
    cases = [(Graph(random, QUANTITIES, [None, 1, 2, 5]), *random.choice(ways)) for _ in range(COUNT)]
    for (graph, options, _), result in zip(cases, run_cases(api, cases, needs="down#"), strict=True):
        skipped = {node for node, tag in graph.tags.items() if "skip" in options and tag == 1 and node != "0"}
        need = cascaded(graph, bridges(graph.weights, skipped.__contains__), combine)
        wanted = {node: need(node) for node in graph.tags if node not in skipped}
        assert keyed(result["needs"], "need", "node_id") == wanted, (options, graph.csv())
