"""diff: its rules on small cases, against an earlier job, and against brute force."""

from collections import Counter, defaultdict
from random import Random

import pytest
from analysis import csv_text, lineage_of, random_edges
from table_steps import column_names, fail_steps, run_steps, warnings_of

EXPAND = {"op": "expand", "id": "id", "parent": "parent", "fail_on": []}
TREES = [EXPAND | {"name": "was", "input": "old"}, EXPAND | {"name": "now", "input": "new"}]
DIFF = {"op": "diff", "before": "was", "after": "now"}


def run_diff(api, header, old, new, **options):
    files = {"old": "\n".join([header, *old.split()]), "new": "\n".join([header, *new.split()])}
    return run_steps(api, files, *TREES, DIFF | options)


def changes_of(api, job):
    return [" ".join(cell or "-" for cell in row).removesuffix(" - - -") for row in api.tuples(job)]


def test_a_branch_that_a_new_loop_cuts_off_is_removed_with_a_warning(api):
    sound, looped = "R, A,R B,A C,B D,R", "R, A,B B,A C,B D,R"
    job = run_diff(api, "id,parent", sound, looped)
    assert changes_of(api, job) == ["A removed R -", "B removed A -", "C removed B -"]
    [warning] = warnings_of(job, "unreached")
    assert warning["detail"].startswith('3 nodes of "now"') and warning["detail"].endswith("removed")
    [warning] = warnings_of(run_diff(api, "id,parent", looped, sound), "unreached")
    assert warning["detail"].startswith('3 nodes of "was"') and warning["detail"].endswith("added")
    assert not warnings_of(run_diff(api, "id,parent", sound, sound + " A,C"), "unreached")


def test_a_move_is_told_apart_from_what_it_carries(api):
    old = "R,,r A,R,a B,R,b C,A,c D,C,d E,B,e G,D,g"
    job = run_diff(api, "id,parent,name", old, "R,,r A,R, B,R,b C,B,C D,C,d F,C,f G,D,G", compare="name")
    assert column_names(job) == [
        "node_id",
        "change",
        "old_parent_id",
        "new_parent_id",
        "column",
        "old_value",
        "new_value",
    ]
    assert changes_of(api, job) == [
        "A changed R R name a -",
        "C moved A B",
        "C changed A B name c C",
        "D carried C C",
        "F added - C",
        "G carried D D",
        "G changed D D name g G",
        "E removed B -",
    ]
    assert job["steps"][-1]["summary"] == {"added": 1, "removed": 1, "moved": 1, "carried": 2, "changed": 3}


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("X,A X,B", "X,B X,A", []),
        ("X,A X,B", "X,A X,C", ["X moved B C"]),
        ("X,A", "X,A X,B", ["X moved - B"]),
        ("X,A X,B", "X,B", ["X moved A -"]),
        ("X,A X,B", "X,C", ["X moved A -", "X moved B -", "X moved - C"]),
        ("X,", "X,A", ["X moved - A"]),
        ("X,", "X,A X,B", ["X moved - A", "X moved - B"]),
        ("", "X,A X,B", ["X added - A", "X added - B"]),
        ("X,A X,B", "", ["X removed A -", "X removed B -"]),
        ("Y,A X,Y X,C", "Y,B X,Y X,C", ["Y moved A B", "X carried Y Y"]),
        ("X,A Y,X", "X,A Y,X X,Y", ["X moved - Y", "Y carried X X"]),
    ],
)
def test_a_change_has_a_row_for_each_parent_that_it_concerns(api, old, new, changes):
    job = run_diff(api, "id,parent", f"A, B, C, {old}", f"A, B, C, {new}")
    assert changes_of(api, job) == changes


def test_the_values_of_a_shared_node_are_compared_under_each_parent(api):
    job = run_diff(api, "id,parent,qty", "A,, B,, X,A,2 X,B,3", "A,, B,, X,B,4 X,A,2", compare=["qty", "QTY"])
    assert changes_of(api, job) == ["X changed B B qty 3 4"]


def test_columns_that_expand_makes_can_be_compared(api):
    job = run_diff(api, "id,parent", "A, B,A C,A", "A, B,A C,B", compare=["level", "is_leaf"])
    assert changes_of(api, job) == [
        "B changed A A is_leaf true false",
        "C moved A B",
        "C changed A B level 1 2",
    ]


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        ("100", "100.00", False),
        (".75", "0.75", False),
        ("2024-01-31", "2024-01-31T00:00:00", False),
        ("", "", False),
        ("7", "007", True),
        ("1.10", "1.2", True),
        ("", "0", True),
        ("5", "five", True),
    ],
)
def test_numbers_and_dates_are_compared_by_value_and_shown_as_spelled(api, old, new, is_change):
    job = run_diff(api, "id,parent,v", f"A,,{old}", f"A,,{new}", compare="v")
    assert api.tuples(job, "result", "old_value", "new_value") == [(old or None, new)] * is_change


def test_hierarchies_with_no_id_in_common_get_a_warning(api):
    job = run_diff(api, "id,parent", "007,", "7,")
    assert changes_of(api, job) == ["7 added - -", "007 removed - -"]
    [warning] = warnings_of(job, "no_matches")
    assert '"007" and "7"' in warning["detail"]


@pytest.mark.parametrize("column", ["gone", "came"])
def test_a_compared_column_must_be_in_both(api, column):
    files = {"old": "id,parent,gone\nA,,1\n", "new": "id,parent,came\nA,,1\n"}
    problem = fail_steps(api, files, "unknown_column", *TREES, DIFF | {"compare": ["id", column]})
    assert problem["pointer"] == "/steps/4/compare/1"


@pytest.mark.parametrize(
    ("output", "roles", "extra"),
    [("nodes", {"id": "node_id"}, ""), ("edges", {"child": "child_id"}, "1.1,1.10,.5,2021-05-05\n")],
)
def test_last_nights_job_against_todays_file(api, output, roles, extra):
    text = "id,parent,share,since\n1,,,\n1.10,1,.75,2020-01-31\n1.1,1,1.50,2020-02-01\n007,1.10,1,\n" + extra
    earlier = run_steps(api, {"old": text}, TREES[0], outputs={output: f"was.{output}"})
    stored = [
        {"name": "stored", "op": "read", "job": earlier["id"], "output": output},
        {"name": "was", "op": "expand", "input": "stored", "parent": "parent_id"} | roles,
    ]
    today = {"new": text.replace("007,1.10", "007,1.1").replace("1.50", "1.25")}
    job = run_steps(api, today, *stored, TREES[1], DIFF | {"compare": ["share", "since"]})
    assert changes_of(api, job) == ["1.1 changed 1 1 share 1.50 1.25", "007 moved 1.10 1.1"]


def test_lineage_keeps_the_two_sides_apart(api):
    lineage = lineage_of(api, run_diff(api, "id,parent,v,w", "A,,1,1", "A,,2,2", compare="v"))
    assert (lineage["old_value"][0], lineage["new_value"][0]) == ({"old.v"}, {"new.v"})
    assert lineage["new_parent_id"][0] == {"new.parent"}
    assert lineage["node_id"][1] >= {"old.parent", "new.parent", "old.v", "new.v"}
    assert not any("old.w" in origins | influences for origins, influences in lineage.values())


def places_of(rows):
    """{node: {parent: value}}. In these tests a node with the parent None is a top."""
    places = defaultdict(dict)
    for node, parent, value in rows:
        places[node][parent] = value
    return dict(places)


def is_at_or_below(places, node, nodes, route=()):
    parents = [parent for parent in places.get(node, ()) if parent not in route]
    return node in nodes or any(is_at_or_below(places, parent, nodes, (*route, node)) for parent in parents)


def brute_force(old, new):
    """Without the values of a node that kept no parent and did not swap one for another."""
    moved = {node for node in old.keys() & new.keys() if old[node].keys() != new[node].keys()}
    for node in old.keys() | new.keys():
        was, now = old.get(node, {}), new.get(node, {})
        lost, gained = was.keys() - now.keys(), now.keys() - was.keys()
        kept = [(parent, parent) for parent in was.keys() & now.keys()]
        swapped = [(*lost, *gained)] if len(lost) == len(gained) == 1 else []
        pairs = swapped or [(parent, None) for parent in lost] + [(None, parent) for parent in gained]
        kind = "moved" if was and now else "removed" if was else "added"
        for pair in pairs:
            if kind != "moved" or pair != (None, None) or len(pairs) == 1:
                yield node, kind, *pair, None, None, None
        for a, b in kept:
            if node not in moved and is_at_or_below(new, a, moved):
                yield node, "carried", a, b, None, None, None
        for a, b in kept + swapped:
            if was[a] != now[b]:
                yield node, "changed", a, b, "v", was[a], now[b]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("shape", ["forest", "shared", "loops"])
def test_diff_equals_brute_force(api, shape, seed):
    random = Random(f"{shape}{seed}")

    def version(count):
        edges = random_edges(random, count, shape != "forest", shape == "loops")
        return [(*edge, random.choice(["x", "y", None])) for edge in edges]

    old_rows, other_rows = version(random.randint(8, 20)), version(random.randint(8, 20))
    old, other = places_of(old_rows), places_of(other_rows)
    mixed = {
        node: old[node] if node in old and random.random() < 0.7 else places for node, places in other.items()
    }
    new_rows = [
        (node, parent, "z" if random.random() < 0.1 else value)
        for node, places in mixed.items()
        for parent, value in places.items()
        if parent is None or parent in mixed
    ]
    files = {
        "old": csv_text(["id", "parent", "v"], old_rows),
        "new": csv_text(["id", "parent", "v"], new_rows),
    }
    outputs = {"result": "last", "was": "was", "now": "now"}
    job = run_steps(api, files, *TREES, DIFF | {"compare": "v"}, outputs=outputs)

    def reached(rows, output):
        """A root that another root reaches is no top."""
        shown = dict(api.tuples(job, output, "node_id", "parent_id"))
        return places_of(row for row in rows if row[1] is not None or shown[row[0]] is None), shown

    (old, old_shown), (new, new_shown) = reached(old_rows, "was"), reached(new_rows, "now")
    wanted = list(brute_force(old, new))
    for node in old.keys() & new.keys():
        a, b = old_shown[node], new_shown[node]
        is_unpaired = not old[node].keys() & new[node].keys() and len(old[node]) + len(new[node]) > 2
        if is_unpaired and old[node][a] != new[node][b]:
            wanted.append((node, "changed", a, b, "v", old[node][a], new[node][b]))
    assert wanted and Counter(api.tuples(job)) == Counter(wanted)
