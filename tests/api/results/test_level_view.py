"""A large forest's closure, whose view joins the nodes to a table of levels."""

import random

import pytest
from stored import distances, expand, forest, grouped, relations_of

SIZE = 10_000
DEEPEST = 64  # without chains
CLOSURE = {"closure": "tree.closure"}


def pairs_of(rows, include_self=True):
    parents = grouped((node, parent) for node, parent in rows if parent)
    return sorted(
        (above, node, distance)
        for node, _ in rows
        for above, distance in (distances(parents, node) | ({node: 0} if include_self else {})).items()
    )


def view_of(pg, job):
    view = job["outputs"]["closure"]["relation"]
    assert "element" in pg.value("SELECT pg_get_viewdef(%s::regclass)", [view])
    return view


def with_a_chain(rows):
    return [*rows, *((f"c{depth}", f"c{depth - 1}" if depth else "") for depth in range(DEEPEST + 1))]


SHAPES = {
    "bushy": forest(1, SIZE, SIZE),
    "one_deep_branch": with_a_chain(forest(2, SIZE, SIZE, tops=0.5)),
    "only_tops": forest(3, SIZE, SIZE, tops=1),
}


@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_view_has_every_pair_however_it_is_asked(api, pg, shape, include_self):
    rows = SHAPES[shape]
    view = view_of(pg, expand(api, rows, outputs=CLOSURE, include_self=include_self))
    expected = pairs_of(rows, include_self)
    assert sorted(pg.rows(f"TABLE {view}")) == expected
    assert sorted(pg.rows(f"SELECT descendant_id, distance FROM {view}")) == sorted(p[1:] for p in expected)
    for node, _ in (*rows[:3], *rows[-2:]):
        for side, column in enumerate(("ancestor_id", "descendant_id")):
            found = pg.rows(f"SELECT * FROM {view} WHERE {column} = %s", [node])
            assert sorted(found) == [pair for pair in expected if pair[side] == node]


def test_hierarchies_with_the_same_ids_keep_their_own_pairs(api, pg):
    forests = {name: forest(seed, SIZE // 2, SIZE) for seed, name in enumerate(("east", "west"))}
    rows = [(*row, name) for name, links in forests.items() for row in links]
    view = view_of(pg, expand(api, rows, ("id", "parent", "unit"), outputs=CLOSURE, by=["unit"]))
    found = pg.rows(f"SELECT unit, ancestor_id, descendant_id, distance FROM {view}")
    assert sorted(found) == [(name, *pair) for name, links in forests.items() for pair in pairs_of(links)]


@pytest.mark.parametrize("width", [255, 274])
def test_the_longest_array_fits_beside_a_row_that_cannot_shrink(api, pg, width):
    """PostgreSQL leaves a value of up to 24 bytes in its row, and may not move the array out."""
    rng = random.Random(width)
    rows = SHAPES["one_deep_branch"]
    cells = [f"v{rng.getrandbits(88):022x}" for _ in range(width)]
    header = ("id", "parent", *(f"column{number}" for number in range(width)))
    filled = [(*row, *(cells if row[0] == f"c{DEEPEST}" else [""] * width)) for row in rows]
    job = expand(api, filled, header, label="id")
    assert pg.value(f"SELECT max(distance) FROM {view_of(pg, job)}") == DEEPEST
    nodes = job["outputs"]["nodes"]["relation"]
    assert pg.rows(f"SELECT {', '.join(header[2:])} FROM {nodes} WHERE level = {DEEPEST}") == [tuple(cells)]


def test_a_forest_whose_closure_is_no_view_has_no_levels(api, pg):
    job = expand(api, SHAPES["bushy"], outputs={"nodes": "tree.nodes"})
    assert [kind for _, kind in relations_of(pg, job)].count("r") == 1
