"""A graph's closure that is stored as spans, held to the same closure as plain rows and to brute force."""

import random

import pytest
from harness.client import job_path
from stored import csv_rows, distances, expand, forest, grouped, relations_of

OUTPUTS = {"closure": "tree.closure"}
AS_ROWS = {"closure": {"from": "tree.closure", "store": "table"}}


def graph(seed, size, reach, extra, may_loop=False):
    """A forest, and `extra` more edges between nodes at random."""
    rng = random.Random(seed)
    rows = forest(seed, size, reach)
    parents = grouped((node, parent) for node, parent in rows if parent)
    depths = {node: len(distances(parents, node)) for node, _ in rows}
    for _ in range(extra):
        pair = rng.sample(sorted(parents), 2)
        rows.append(tuple(pair if may_loop else sorted(pair, key=lambda node: (-depths[node], node))))
    return list(dict.fromkeys(rows))


def has_spans(pg, job):
    manifest = "SELECT manifest::jsonb -> 'trees' -> 0 ? 'spans' FROM espalier.results WHERE job_id = %s"
    return pg.value(manifest, [job["id"]])


def by_sql(pg, job, condition="true"):
    return sorted(pg.rows(f"SELECT * FROM {job['outputs']['closure']['relation']} WHERE {condition}"))


def compare_with_plain_rows(api, pg, rows, **options):
    spanned, plain = (expand(api, rows, outputs=outputs, **options) for outputs in (OUTPUTS, AS_ROWS))
    assert has_spans(pg, spanned)
    assert not has_spans(pg, plain)
    paths = [f"{job_path(job)}/outputs/closure" for job in (spanned, plain)]
    assert csv_rows(api.get(paths[0], format="csv")) == csv_rows(api.get(paths[1], format="csv"))
    assert api.pages(paths[0], limit=211) == api.pages(paths[1], limit=1000)
    assert by_sql(pg, spanned) == by_sql(pg, plain)
    assert spanned["outputs"]["closure"]["rows"] == len(by_sql(pg, spanned))
    return spanned


@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_spans_give_the_pairs_of_brute_force(api, pg, seed, include_self):
    rows = graph(seed, 300, 30, 25)
    job = compare_with_plain_rows(api, pg, rows, include_self=include_self)
    parents = grouped((node, parent) for node, parent in rows if parent)
    pairs = [(node, node, 0) for node in dict(rows) if include_self]
    pairs += [(above, node, far) for node in dict(rows) for above, far in distances(parents, node).items()]
    assert by_sql(pg, job) == sorted(pairs)
    for node, _ in rows[-3:]:
        for at, column in enumerate(("ancestor_id", "descendant_id")):
            assert by_sql(pg, job, f"{column} = '{node}'") == sorted(p for p in pairs if p[at] == node)


@pytest.mark.parametrize(
    "options",
    [
        {"loops": "cut"},
        {"loops": "keep"},
        {"loops": "keep", "include_self": False},
        {"loops": "keep", "start": "id like 'n1%'"},
        {"max_depth": 9},
    ],
    ids=str,
)
def test_spans_among_loops(api, pg, options):
    rows = graph(7, 300, 25, 3, may_loop=True)
    parent = dict(forest(7, 300, 25))
    rings = [(parent[parent[node]], node) for node in list(parent)[:3] if parent.get(parent[node])]
    assert compare_with_plain_rows(api, pg, rows + rings, **options)["cycles"] > 0


def test_spans_with_by_and_an_id_of_two_columns(api, pg):
    rows = [
        (plant, node[1:], node[:1], parent[1:], parent[:1])
        for plant in (1, 2)
        for node, parent in graph(plant, 150, 12, 10)
    ]
    header = ("plant", "number", "kind", "parent_number", "parent_kind")
    ids = {"id": ["number", "kind"], "parent": ["parent_number", "parent_kind"]}
    compare_with_plain_rows(api, pg, rows, header=header, by=["plant"], **ids)


def test_short_pages_pass_a_node_with_hundreds_of_parents(api, pg):
    rows = [(f"top{number}", "") for number in range(150)] + [("hub", f"top{n}") for n in range(150)]
    rows += [(f"leaf{number}", "hub") for number in range(4)]
    job = compare_with_plain_rows(api, pg, rows)
    path = f"{job_path(job)}/outputs/closure"
    assert api.pages(path, limit=40) == api.pages(path, limit=1000)


def test_plain_rows_stay_where_spans_cannot_serve_or_save_little(api, pg):
    sparse = graph(1, 200, 20, 10)
    dense = [(f"a{n}", "") for n in range(20)] + [(f"b{m}", f"a{n}") for m in range(20) for n in range(20)]
    assert has_spans(pg, expand(api, sparse))
    assert not has_spans(pg, expand(api, dense))
    for options in ({"add": ["routes"]}, {"add": ["max_distance"]}, {"weight": "2"}):
        assert not has_spans(pg, expand(api, sparse, **options))


def test_an_ancestor_is_looked_up_by_index_even_after_analyze(api, pg):
    job = expand(api, graph(3, 6000, 3000, 900), outputs=OUTPUTS)
    assert has_spans(pg, job)
    look_up = f"EXPLAIN SELECT * FROM {job['outputs']['closure']['relation']} WHERE ancestor_id = 'n7'"
    assert "Seq Scan" not in str(pg.rows(look_up))
    for name, kind in relations_of(pg, job):
        if kind == "r":
            pg.execute(f"ANALYZE espalier.{name}")
    assert "Seq Scan" not in str(pg.rows(look_up))


def test_pages_of_long_searches_may_take_turns(api):
    rows = [("top", ""), ("left", "top"), ("right", "top")]
    rows += [(f"n{n}", side) for n in range(4500) for side in ("left", "right") if n % 3 != len(side) - 4]
    children = grouped((parent, node) for node, parent in rows)
    path = f"{job_path(expand(api, rows))}/descendants"
    for node in ("top", "left", "top"):
        paged = [(row["node_id"], row["distance"]) for row in api.pages(path, node=node, limit=700)]
        assert sorted(paged) == sorted(distances(children, node).items())
        assert [row[0] for row in csv_rows(api.get(path, node=node, format="csv"))[1:]] == list(dict(paged))
    assert len(api.pages(path, node="top", max_distance=1)) == 2

    cursor = api.get(path, node="top", limit=700).json["next_cursor"]
    second = api.get(path, node="top", limit=700, cursor=cursor).json
    assert len(api.pages(path, node="right")) == 3000
    assert api.get(path, node="top", limit=700, cursor=cursor).json == second
