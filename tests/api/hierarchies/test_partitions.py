"""`by`, ids of several columns, and tables that must not be merged into one graph in silence."""

import json
import re
from random import Random

import pytest
from expanding import cycles_of, expand, problems_of, refuse, summary_of, table, tree_job

COMPANIES = "id,parent,co / 1,,X / 2,1,X / 3,2,X / 3,,Y / 2,3,Y / 1,2,Y"
MOVES = (
    "id,parent,since,until / R,,2020-01-01, / A,R,2020-01-01, / B,R,2020-01-01,2023-12-31 / B,A,2024-01-01,"
)
PERIODS = {"valid": {"from": "since", "to": "until"}}


def test_an_id_in_another_hierarchy_is_neither_a_parent_nor_a_near_miss(api):
    job = expand(api, "id,parent,co / a,,X / R,,Y / b,a,Y / c,A,Y / d,A,X", by="co")
    found = problems_of(api, job, "node_id", "co", "hint")
    assert [(node, company, bool(hint)) for node, company, hint in found] == [
        ("b", "Y", False),
        ("c", "Y", False),
        ("d", "X", True),
    ]
    assert summary_of(job)["hierarchies"] == 2


def test_a_by_column_whose_name_is_taken_gets_a_prefix(api):
    job = expand(api, "id,parent,level,size / R,,x,1 / A,B,x,1 / B,A,x,1", by=["level", "size"])
    assert api.tuples(job, "nodes", "level", "input_level", "size") == [(0, "x", 1)]
    (cycle,) = cycles_of(api, job)
    assert (cycle["size"], cycle["level"], cycle["input_size"]) == (2, "x", 1)


def test_a_top_with_no_row_belongs_to_its_childrens_hierarchy(api):
    job = expand(api, "child,parent,co / 1,T,X / 1,T,Y", by="co", start="co = 'Y' AND child = 'T'")
    assert api.tuples(job, "nodes", "node_id", "co") == [("T", "Y"), ("1", "Y")]


def test_a_diff_matches_within_each_hierarchy(api):
    spec, files = tree_job(COMPANIES, (), {"by": "co"})
    files["new"] = table("id,parent,co / 1,,X / 2,1,X / 3,1,X / 3,,Y / 2,3,Y / 1,,Z")
    later = spec["steps"][1] | {"name": "later", "input": "new"}
    spec["steps"] += [{"name": "new", "op": "read", "file": "new"}, later]
    spec["steps"].append({"name": "changes", "op": "diff", "before": "tree", "after": "later"})
    assert sorted(api.tuples(api.run(spec, files), "result", "co", "node_id", "change")) == [
        ("X", "3", "moved"),
        ("Y", "1", "removed"),
        ("Z", "1", "added"),
    ]
    later["by"] = []
    assert '"by"' in api.fails(spec, files, "invalid_spec")["detail"]


def test_the_closure_has_the_parts_of_an_id_in_their_types(api):
    text = "no,co,boss,boss_co / 1,X|Y,, / 2,X|Y,1.0,X|Y / 1,Z,2.0,X|Y / 3,Z,1.0,"
    job = expand(api, text, id=["co", "no"], parent=["boss_co", "boss"], include_self=False)
    assert sorted(api.tuples(job, "closure")) == [
        (r"X\|Y|1", r"X\|Y|2", 1, "X|Y", 1, "X|Y", 2),
        (r"X\|Y|1", "Z|1", 2, "X|Y", 1, "Z", 1),
        (r"X\|Y|2", "Z|1", 1, "X|Y", 2, "Z", 1),
    ]
    assert list(api.rows(job, "closure")[0])[3:] == [
        "ancestor_co",
        "ancestor_no",
        "descendant_co",
        "descendant_no",
    ]
    assert job["problems"] == {}


def test_a_top_with_no_row_has_the_parts_that_name_it(api):
    text = "child,parent,co / 1,T,0 / 2,1,0 / 3,0,0"
    options = {"child": ["co", "child"], "parent": ["co", "parent"], "root_values": ["0"]}
    job = expand(api, text, start="child IN ('T', '3')", **options)
    assert sorted(api.tuples(job, "closure", "ancestor_child", "descendant_id", "distance"))[2:] == [
        ("2", "0|2", 0),
        ("3", "0|3", 0),
        ("T", "0|1", 1),
        ("T", "0|2", 2),
        ("T", "0|T", 0),
    ]


def test_facts_name_a_node_by_its_parts(api):
    spec, files = tree_job(COMPANIES, (), {"id": ["co", "id"], "parent": ["co", "parent"]})
    files["facts"] = table("firm,unit,v / X,3,10 / Y,2,32")
    up = {"name": "up", "op": "rollup", "hierarchy": "tree", "facts": "facts", "node": ["firm", "unit"]}
    up["measures"] = [{"name": "total", "aggregate": "sum", "of": "v"}]
    spec["steps"] += [{"name": "facts", "op": "read", "file": "facts"}, up]
    totals = dict(api.tuples(api.run(spec, files)))
    assert totals == {"X|1": 10, "X|2": 10, "X|3": 10, "Y|3": 32, "Y|2": 32, "Y|1": None}


MERGED = [
    (MOVES, PERIODS),
    (MOVES.replace("since,until", "a,b"), {"valid": {"from": "a", "to": "b"}}),
    (COMPANIES, {"by": ["co"]}),
    ("child,parent,view / A,T,legal / B,A,legal / B,T,sales / A,B,sales", {"by": ["view"]}),
    (
        "child,parent,org / B,A,x / C,B,x / D,C,x / C,A,y / D,C,y / B,D,y / A,T,z / D,A,z / C,D,z",
        {"by": ["org"]},
    ),
    (
        "id,parent,co,since,until / R,,X,2020-01-01, / A,R,X,2020-01-01, / B,R,X,2020-01-01,2023-12-31"
        " / B,A,X,2024-01-01, / B,,Y,2020-01-01, / A,B,Y,2020-01-01, / R,A,Y,2020-01-01,",
        {"by": ["co"]} | PERIODS,
    ),
]


@pytest.mark.parametrize(("text", "options"), MERGED)
def test_a_spec_is_given_the_option_to_paste_and_the_short_form_takes_it(api, text, options):
    hint = refuse(api, "ambiguous_hierarchy", text)["hint"]
    assert json.loads("{" + re.match("Add (.*) to the step", hint)[1] + "}") == options
    job = expand(api, text, **options)
    assert job["problems"] == {}
    short = api.run(None, {"file": table(text)})
    assert api.rows(short, "closure") == api.rows(job, "closure")
    assert {name: short["spec"]["steps"][-1][name] for name in options} == {
        name: job["spec"]["steps"][-1][name] for name in options
    }
    for one_graph in ({"valid": False}, {"by": []}):
        assert expand(api, text, **one_graph)["problems"]["multiple_parents"] > 0


def test_the_short_form_takes_as_of_alone(api):
    job = api.run(None, {"file": table(MOVES)}, as_of="2023-01-01")
    assert api.tuples(job, "nodes", "node_id", "parent_id") == [("R", None), ("A", "R"), ("B", "R")]


def test_a_condition_that_picks_one_period_is_enough(api):
    job = expand(api, MOVES, condition="until IS NULL")
    assert api.tuples(job, "nodes", "node_id", "parent_id") == [("R", None), ("A", "R"), ("B", "A")]


@pytest.mark.parametrize("first_column", ["id", "child"])
def test_an_ordinary_graph_with_shared_parts_is_one_graph(api, first_column):
    random = Random(first_column)
    for size in (4, 6, 8, 12, 20, 40, 300):
        rows = [f"{first_column},parent,unit,qty,created_on,checked_on", "0,,EA,1,2020-01-01,2021-01-01"]
        for node in range(1, size):
            for parent in random.sample(range(node), min(node, random.randint(1, 3))):
                days = [f"{year}-0{random.randint(1, 9)}-01" for year in (2020, 2021)]
                rows.append(
                    f"{node},{parent},{random.choice(['EA', 'KG'])},{random.randint(1, 3)},{','.join(days)}"
                )
        assert summary_of(expand(api, " / ".join(rows)))["edges"] == len(rows) - 2
