"""`expand` on seeded random graphs, held to brute force and to PostgreSQL's WITH RECURSIVE."""

import csv
import dataclasses
import io
from collections import Counter
from decimal import Decimal
from random import Random

import pytest
from harness.client import job_path
from hierarchy_model import CONDITIONS, STARTS, Model, RefusedError, Row

IDS = ["a", "B", "10", "1", "01", "é", "x|y", "b\\", "z z"]
QUANTITIES = [Decimal(text) for text in ("1", "2", "0.5", "-1", "0", "2.50", "12")]
COLUMNS = ("id", "parent", "name", "tag", "qty")
GRAPHS_PER_JOB = 30


def numbered(rows):
    return [dataclasses.replace(row, number=number) for number, row in enumerate(rows, 2)]


def faulty_tree(random):
    """(child, parent) pairs, from a clean tree to a tangle."""
    ids = random.sample(IDS, random.randint(1, len(IDS)))
    mess = random.choice([0, 0.1, 0.4, 1])
    pairs = [(node, random.choice(ids[:at] or [None])) for at, node in enumerate(ids)]
    pairs = [pair for pair in pairs if random.random() > mess / 3]
    if random.random() < 0.5:
        pairs += [tuple(sorted(random.choices(ids, k=2), key=ids.index, reverse=True)) for _ in ids]
    for _ in range(round(mess * 2 * len(ids))):
        pairs.append((random.choice([*ids * 4, None]), random.choice([*ids * 2, None, "none", "gone"])))
    return pairs or [(ids[0], None)]


def knots(random):
    """Small rings below one root, some joined to each other and some out of its reach."""
    root, *ids = random.sample(IDS, len(IDS))
    pairs = [(root, None), *((node, root) for node in random.sample(ids, random.randint(0, 5)))]
    pairs += [tuple(random.sample(ids, 2)) for _ in range(random.randint(1, 5))]
    while ids:
        size = random.randint(1, 3)
        ring, ids = ids[:size], ids[size:]
        pairs += [(node, ring[at - 1]) for at, node in enumerate(ring) if len(ring) > 1]
    return pairs + [(node, pairs[-1][0]) for node in IDS if all(node != child for child, _ in pairs)]


def random_rows(random):
    pairs = random.choice([faulty_tree, faulty_tree, knots])(random)
    if random.random() < 0.4:
        lost = random.choice(pairs)[0]
        pairs = [(child, "gone" if child == lost else parent) for child, parent in pairs]
    random.shuffle(pairs)
    return numbered(
        Row(*pair, random.choice(["p", "q|r", "s", None]), random.randint(0, 3), random.choice(QUANTITIES))
        for pair in pairs
    )


def random_options(random):
    options = {random.choice(["id", "child"]): "id", "parent": "parent", "label": "name"}
    options["add"] = ["path", "label_path", "sort_order", "descendant_count"]
    options["add"] += random.choice([[], ["max_distance", "routes"]])
    for choices in (
        [{"root_values": ["none"]}, {"root_values": ["none", "1"]}],
        [{"orphans": "drop"}, *({"orphans": "adopt", "adopt_into": node} for node in random.sample(IDS, 3))],
        [{"condition": condition} for condition in CONDITIONS],
        [{"start": start} for start in STARTS],
        [{"max_depth": depth} for depth in range(4)],
        [{"first_level": "coalesce(tag, 0)"}],
        [{"include_self": False}],
        [{"loops": "keep"}, {"loops": "cut"}],
        [{"order_by": [{"column": "tag", "descending": True, "nulls": "first"}]}],
        [{"weight": "qty"}, *({"weight": "qty", "duplicate_weights": rule} for rule in ("sum", "first"))],
        [{"level_columns": True}, {"level_columns": 2}, {"level_columns": 4, "level_fill": "repeat"}],
    ):
        options |= random.choice(choices) if random.random() < 0.35 else {}
    return options


def random_cases(random):
    """Endless (rows, options, the model or the code of the refusal)."""
    while True:
        rows, options = random_rows(random), random_options(random)
        try:
            yield rows, options, Model(rows, options)
        except RefusedError as refusal:
            yield rows, options, str(refusal)


def sound_cases(random):
    cases = (case for case in random_cases(random) if isinstance(case[2], Model))
    return [next(cases) for _ in range(GRAPHS_PER_JOB)]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *([getattr(row, name) for name in COLUMNS] for row in rows)])
    return text.getvalue()


def job_of(cases, ports):
    """The spec and files of one job that expands each case, as `treeN`, and stacks each port of all."""
    types = {"id": "text", "parent": "text", "name": "text", "tag": "integer", "qty": "decimal"}
    steps, files = [], {}
    for at, (rows, options, *_) in enumerate(cases):
        files[f"file{at}"] = as_csv(rows)
        steps.append(
            {"name": f"file{at}", "op": "read", "file": f"file{at}", "header_row": 1, "types": types}
        )
        steps.append({"name": f"tree{at}", "op": "expand", "input": f"file{at}"} | options)
    for port in ports:
        inputs = [f"tree{at}.{port}" for at in range(len(cases))] * (2 if len(cases) == 1 else 1)
        stack = {"op": "union", "inputs": inputs, "source_column": "tree", "on_mismatch": "ignore"}
        steps.append({"name": port} | stack)
    return {"steps": steps, "outputs": {port: port for port in ports}}, files


def by_tree(rows, key="tree"):
    trees = [[] for _ in range(GRAPHS_PER_JOB)]
    for row in rows:
        trees[int(row[key].removeprefix("tree").partition(".")[0])].append(row)
    return trees


def run_cases(api, cases, *ports):
    job = api.run(*job_of(cases, ports))
    return job, *(by_tree(api.rows(job, port, exact=True)) for port in ports)


def filled(rows, names=None):
    """Rows without their nulls, which is all that stacking adds to them."""
    return [
        frozenset((name, row[name]) for name in names or row if row[name] is not None and name != "tree")
        for row in rows
    ]


@pytest.mark.parametrize("seed", range(12))
def test_every_port_and_report_equals_brute_force(api, seed):
    cases = sound_cases(Random(seed))
    job, nodes, closures, edges = run_cases(api, cases, "nodes", "closure", "edges")
    problems = by_tree(api.pages(f"{job_path(job)}/problems"), "step")
    cycles = by_tree(api.pages(f"{job_path(job)}/cycles", "cycles"), "step")
    steps = {step["name"]: step for step in job["steps"]}
    stopped = {warning["step"] for warning in job["warnings"] if warning["code"] == "max_depth_reached"}
    for at, (rows, options, model) in enumerate(cases):
        case = f"{options}\n{as_csv(rows)}"
        assert filled(nodes[at]) == filled(model.nodes), case
        assert Counter(filled(closures[at])) == Counter(filled(model.closure)), case
        edge_names = ("parent_id", "child_id", "cut", "qty")
        assert Counter(filled(edges[at], edge_names)) == Counter(filled(model.edge_rows)), case
        assert cycles[at] == model.cycles(f"tree{at}", f"file{at}"), case
        of_nodes = ("multiple_parents", "cycle", "below_cycle", "unreached")
        noted = [(p["kind"], p["node_id"], None if p["kind"] in of_nodes else p["row"]) for p in problems[at]]
        assert Counter(noted) == Counter(model.problems), case
        assert all(rows[problem["row"] - 2].id == problem["node_id"] for problem in problems[at]), case
        assert (f"tree{at}" in stopped) == model.was_stopped, case
        levels = Counter(model.levels.values())
        assert steps[f"tree{at}"]["summary"] == {
            "rows": len(rows),
            "nodes": len(model.own),
            "edges": len(model.edges),
            "tops": len(model.tops),
            "reached": len(model.levels),
            "max_level": max(levels),
            "levels": {"width": 1, "nodes": [levels[level] for level in sorted(levels)]},
        }, case


@pytest.mark.parametrize("code", ["no_start_nodes", "invalid_adopter", "routes_over_loop", "invalid_weight"])
def test_what_the_rules_refuse_fails_with_its_code(api, code):
    refused = (case for case in random_cases(Random(code)) if case[2] == code)
    for _ in range(6):
        api.fails(*job_of([next(refused)], ["closure"]), code)


@pytest.mark.parametrize("seed", range(2))
def test_cuts_and_levels_do_not_depend_on_row_order(api, seed):
    random = Random(seed)
    tangles = (
        rows
        for rows, options, model in random_cases(random)
        if isinstance(model, Model) and len(model.among) > len(model.kept) + 1 and "start" not in options
    )
    cases = []
    while len(cases) < GRAPHS_PER_JOB:
        rows = [*next(tangles), Row("a", None)]
        options = {"child": "id", "parent": "parent"}
        cases += [(random.sample(rows, len(rows)), options) for _ in range(3)]
    _, edges, nodes = run_cases(api, cases, "edges", "nodes")
    shapes = [
        {*filled(edges[at], ("parent_id", "child_id", "cut")), *filled(nodes[at], ("node_id", "load_level"))}
        for at in range(len(cases))
    ]
    assert any(edge["cut"] for tree in edges for edge in tree)
    assert shapes[0::3] == shapes[1::3] == shapes[2::3]


# Each as `expand` takes it, and as SQL.
PATH_CONDITIONS = {
    None: "true",
    "tag <> 2": "edge.tag <> 2",
    "parent.tag <= tag": "parent.tag <= edge.tag",
    "start.tag IS DISTINCT FROM tag": "start.tag IS DISTINCT FROM edge.tag",
    "path.level <= tag + 2": "route.level + 1 <= edge.tag + 2",
}

ROUTES = r"""
WITH RECURSIVE
node AS (
    SELECT id, tag, replace(replace(id, '\', '\\'), '|', '\|') AS piece
    FROM unnest(%(ids)s::text[], %(tags)s::int[]) AS node(id, tag)),
edge AS (
    SELECT * FROM unnest(%(parents)s::text[], %(children)s::text[], %(edge_tags)s::int[])
    AS edge(parent, child, tag)),
route(start, id, depth, level, path, tag) AS (
    SELECT id, id, 0, %(has_first_level)s::int * coalesce(tag, 0), piece, NULL::int
    FROM node WHERE id = ANY (%(starts)s)
    UNION ALL
    SELECT route.start, child.id, depth + 1, level + 1, path || '|' || child.piece, edge.tag
    FROM route
    JOIN edge ON edge.parent = route.id
    JOIN node child ON child.id = edge.child
    JOIN node parent ON parent.id = route.id
    JOIN node start ON start.id = route.start
    WHERE depth < %(max_depth)s AND {condition}
) CYCLE id SET is_cycle USING trail
SELECT is_cycle, start, id, level, path, tag FROM route WHERE depth > 0 OR %(include_self)s
"""


def recursive_routes(pg, options, model):
    return pg.rows(
        ROUTES.format(condition=PATH_CONDITIONS[options["path_condition"]]),
        {
            "ids": list(model.own),
            "tags": [row.tag for row in model.own.values()],
            "parents": [parent for parent, _ in model.edges],
            "children": [child for _, child in model.edges],
            "edge_tags": [rows[0].tag for rows in model.edges.values()],
            "starts": list(model.starts),
            "has_first_level": "first_level" in options,
            "max_depth": options.get("max_depth", len(IDS) * 2),
            "include_self": options.get("include_self", True),
        },
    )


@pytest.mark.parametrize("seed", range(100, 108))
def test_paths_equal_a_recursive_query(api, pg, seed):
    random = Random(seed)
    cases = sound_cases(random)
    for _, options, _ in cases:
        options |= {"path_condition": random.choice([None, *PATH_CONDITIONS]), "add": ["edge_columns"]}
    _, *ports = run_cases(api, cases, "paths", "cyclic_paths")
    assert any(ports[1])
    for at, (rows, options, model) in enumerate(cases):
        got = [
            (is_cycle, *(row[name] for name in ("ancestor_id", "descendant_id", "level", "path", "tag")))
            for is_cycle, port in enumerate(ports)
            for row in port[at]
        ]
        assert Counter(got) == Counter(recursive_routes(pg, options, model)), f"{options}\n{as_csv(rows)}"
