"""What `expand` reports of faulty data: problems, their hints, and the cycle report."""

import pytest
from expanding import cycles_of, expand, problems_of, refuse, table
from table_steps import warnings_of

EVERY_FAULT = (
    "id,parent,ok / top,,1 / ,top,1 / own,own,1 / lost,gone,1 / two,top,1 / two,top,1 / two,own,1"
    " / hen,egg,1 / egg,hen,1 / chick,hen,1 / shut,top,0"
)


def test_each_problem_names_its_row(api):
    job = expand(api, EVERY_FAULT, "problems", condition="ok = 1")
    assert problems_of(api, job, "kind", "node_id", "parent_id", "row") == [
        ("missing_id", None, "top", 3),
        ("self_parent", "own", "own", 4),
        ("orphan", "lost", "gone", 5),
        ("duplicate_id", "two", "top", 7),
        ("duplicate_id", "two", "own", 8),
        ("duplicate_edge", "two", "top", 7),
        ("multiple_parents", "two", "own", 8),
        ("cycle", "hen", "egg", 9),
        ("cycle", "egg", "hen", 10),
        ("below_cycle", "chick", "hen", 11),
        ("unreached", "shut", "top", 12),
    ]
    assert set(problems_of(api, job, "step", "source")) == {("tree", "src")}
    assert api.tuples(job, "problems", "kind", "hint") == problems_of(api, job, "kind", "hint")


@pytest.mark.parametrize("parent", ["boss", "trim(boss)"])
def test_faults_after_a_join_name_the_row_that_gave_the_parent(api, parent):
    files = {
        "people": "id,name\nr,Root\na,Ann\nb,Bob\nc,Cy\nd,Di\nd,Di\n",
        "links": "who,boss\nx,y\nd,r\nc,gone\nb,a\na,b\nb,a\n",
    }
    steps = [
        {"name": "people", "op": "read", "file": "people"},
        {"name": "links", "op": "read", "file": "links", "where": "who <> 'x'"},
        {
            "name": "both",
            "op": "join",
            "left": "people",
            "right": "links",
            "type": "left",
            "keys": [["id", "who"]],
        },
        {
            "name": "tidy",
            "op": "select",
            "input": "both",
            "columns": ["id", "name", {"name": "up", "value": parent}],
        },
        {"name": "tree", "op": "expand", "input": "tidy", "id": "id", "parent": "up", "label": "name"},
    ]
    job = api.run({"steps": steps}, files=files)
    assert set(problems_of(api, job, "kind", "node_id", "source", "row")) == {
        ("orphan", "c", "links", 4),
        ("duplicate_id", "b", "links", 7),
        ("duplicate_edge", "b", "links", 7),
        ("duplicate_id", "d", "people", 7),
        ("duplicate_edge", "d", "people", 7),
        ("cycle", "a", "links", 6),
        ("cycle", "b", "links", 5),
    }
    (cycle,) = cycles_of(api, job)
    assert [(edge["child_label"], edge["source"], edge["row"]) for edge in cycle["edges"]] == [
        ("Bob", "links", 5),
        ("Ann", "links", 6),
    ]


def test_a_loop_that_no_root_reaches_is_reported(api):
    edge = {"cut": False, "source": "src"}
    assert cycles_of(api, expand(api, EVERY_FAULT, "nodes")) == [
        {
            "step": "tree",
            "size": 2,
            "nodes": ["egg", "hen"],
            "loop": ["egg", "hen", "egg"],
            "reachable": False,
            "nodes_below": 1,
            "edges": [
                {"parent_id": "egg", "child_id": "hen", "row": 9} | edge,
                {"parent_id": "hen", "child_id": "egg", "row": 10} | edge,
            ],
        }
    ]


def test_a_job_that_fails_over_its_data_still_reports_it(api):
    error = refuse(api, "no_start_nodes", "id,parent / hen,egg / egg,hen")
    assert [cycle["nodes"] for cycle in cycles_of(api, error)] == [["egg", "hen"]]
    error = refuse(api, "hierarchy_problems", EVERY_FAULT, fail_on=["cycle", "orphan"])
    assert error["detail"].endswith("1 orphan, 2 cycle") and error["location"]["row"] == 5
    assert ("chick",) in problems_of(api, error, "node_id")
    assert expand(api, EVERY_FAULT, "nodes", fail_on="unreached")["cycles"] == 1


def test_rows_are_traced_through_earlier_steps(api):
    files = {"old": table("id,parent / top, / hen,egg"), "new": table("Staff /  / id,parent / egg,hen")}
    steps = [{"name": name, "op": "read", "file": name} for name in files] + [
        {"name": "all", "op": "union", "inputs": ["old", "new"]},
        {"name": "sorted", "op": "sort", "input": "all", "by": ["id"]},
        {"name": "tree", "op": "expand", "input": "sorted"},
    ]
    (cycle,) = cycles_of(api, api.run({"steps": steps}, files))
    assert [(edge["source"], edge["row"]) for edge in cycle["edges"]] == [("old", 3), ("new", 4)]


@pytest.mark.parametrize(
    ("node", "parent"),
    [("Sales", "SALES"), ("Émile", "émile"), ("A 1", "A1"), ("007", "7"), ("7", "7.0"), ("1.10", "1.1")],
)
def test_a_parent_that_is_nearly_an_id_is_pointed_out(api, node, parent):
    job = expand(api, f"id,parent / {node}, / other,{parent}", "nodes")
    ((hint,),) = problems_of(api, job, "hint")
    assert f'Did you mean "{node}"?' in hint
    assert warnings_of(job, "near_misses")[0]["location"]["row"] == 3


@pytest.mark.parametrize(
    ("rows", "advice"),
    [
        ("p, / q,N/A", '"root_values"'),
        ("p,BOARD / q,BOARD", '"root_values"'),
        ("p,cart / q,bike", '"child"'),
        ("p, / q, / r,p; q", '"split"'),
        ("10, / q,100", None),
        ("p, / q,gone", None),
    ],
)
def test_a_hint_names_the_likely_cause_of_an_orphan(api, rows, advice):
    hints = problems_of(api, expand(api, f"id,parent / {rows}", "nodes"), "hint")
    assert hints and all(advice in hint if advice else hint is None for (hint,) in hints)


@pytest.mark.parametrize(
    ("parent", "codes"),
    [("Q", ["near_misses"]), ("NULL", ["root_marker"]), ("q; s", ["several_parents"]), ("other", [])],
)
def test_a_doubtful_root_in_a_list_of_edges_warns(api, parent, codes):
    job = expand(api, f"child,parent / q,p / r,{parent}", "nodes")
    assert [(warning["code"], warning["location"]["row"]) for warning in job["warnings"]] == [
        (code, 3) for code in codes
    ]


def test_a_root_marker_is_named_when_a_loop_hides_the_only_root(api):
    problem = api.fails(
        {"id": "id", "parent": "parent"}, {"file": "id,parent\na,b\nb,a\na,xx\n"}, "no_start_nodes"
    )
    assert '"xx"' in problem["hint"] and "root_values" in problem["hint"]


def test_padded_parents_match_once_declared_as_the_warning_says(api):
    spec, files = {"id": "id", "parent": "parent"}, {"file": "id,parent\n1,\n2,01\n"}
    (warning,) = api.run(spec, files)["warnings"]
    assert warning["code"] == "near_misses" and '"types"' in warning["hint"]
    job = api.run(spec | {"types": {"id": "integer", "parent": "integer"}}, files)
    assert api.tuples(job, "nodes", "node_id", "parent_id") == [("1", None), ("2", "1")]


@pytest.mark.parametrize(
    ("text", "options", "parents"),
    [
        ("id,parent / 1, / 2,1.0 / 3,2.00", {}, [None, "1", "2"]),
        ("id,parent / -1,nan / 2,-1.0", {"root_values": "nan"}, [None, "-1"]),
        ("id,parent / 1,0.0 / 2,1.0", {"root_values": "0"}, [None, "1"]),
        ("id,parent / 1,0.0 / 2,1.0", {"root_values": "0.0"}, [None, "1"]),
        ("child,parent / 2,1.0 / 3,2.0", {}, [None, "1", "2"]),
        ("id,parent / 1, / 1.0,1 / 2,1.0", {}, [None, "1", "1.0"]),
    ],
)
def test_parents_saved_as_floats_find_ids_that_are_all_whole(api, text, options, parents):
    job = expand(api, text, "nodes", **options)
    assert api.tuples(job, "nodes", "parent_id") == [(parent,) for parent in parents]
    assert not job["problems"] and not warnings_of(job, "near_misses")


def test_columns_with_no_names_are_guessed_though_parents_are_floats(api):
    job = api.run({}, {"file": table("a,b / 1, / 2,1.0 / 3,1.0 / 4,2.0 / 5,2.0")})
    assert [parent for (parent,) in api.tuples(job, "nodes", "parent_id")] == [None, "1", "1", "2", "2"]


@pytest.mark.parametrize("rows", ["1, / 2,1.5", f"{2**53}, / 2,{2**53}.0"])
def test_a_float_that_may_be_no_such_id_finds_none(api, rows):
    assert expand(api, f"id,parent / {rows}", "nodes")["problems"] == {"orphan": 1}


@pytest.mark.parametrize(
    ("role", "id_type", "rows", "nodes"),
    [
        ("id", "integer", "1,0.00 / 2,1.00 / 3,2.0", [("1", None), ("2", "1"), ("3", "2")]),
        ("id", "decimal", "1.10, / 1.1, / 2,1.100", [("1.10", None), ("2", "1.10")]),
        (
            "child",
            "decimal",
            "2,1.0 / 3,1.00 / 4,2.0",
            [("1.0", None), ("2", "1.0"), ("3", "1.0"), ("4", "2")],
        ),
    ],
)
def test_declared_numbers_are_ids_by_value_whatever_their_scale(api, role, id_type, rows, nodes):
    spec = {role: "a", "parent": "b", "root_values": ["0.00"], "types": {"a": id_type, "b": "decimal"}}
    job = api.run(spec, {"file": table(f"a,b / {rows}")})
    assert api.tuples(job, "nodes", "node_id", "parent_id") == nodes
    assert "orphan" not in job["problems"]
