"""`valid` and `as_of`, and the steps that read a dated hierarchy."""

import json
from datetime import date, timedelta

import pytest
from expanding import cycles_of, expand, problems_of, refuse, summary_of, table, tree_job
from harness import ROOT

VALID = {"from": "since", "to": "until"}
INCLUSIVE = VALID | {"end": "inclusive"}
HEAD = "id,parent,since,until"
ORG = (
    f"{HEAD} / HQ,,2023-01-01, / East,HQ,2023-01-01, / West,HQ,2023-01-01, / Team,East,2023-01-01,2023-12-31"
    " / Team,West,2024-01-01, / Ann,Team,2023-06-01,"
)


def periods_under(api, job, ancestor):
    rows = api.tuples(job, "closure", "ancestor_id", "descendant_id", "valid_from", "valid_to")
    return [row[1:] for row in rows if row[0] == ancestor != row[1]]


def with_steps(text, *steps, facts=None, **options):
    spec, files = tree_job(text, (), options)
    if facts:
        spec["steps"].append({"name": "facts", "op": "read", "file": "facts", "header_row": 1})
        files["facts"] = table(facts)
    spec["steps"] += steps
    return spec, files


@pytest.mark.parametrize(
    ("end", "start", "kind", "shown"),
    [
        ("2023-12-31", "2024-01-01", "inclusive", "2023-12-31"),
        ("2024-01-01", "2024-01-01", "exclusive", "2024-01-01"),
        ("2023-12-31 23:59:59", "2024-01-01 00:00:00", "inclusive", "2023-12-31T23:59:59Z"),
        ("2023-12-31 00:00:00.000", "2024-01-01 00:00:00.000", "inclusive", "2023-12-31T00:00:00Z"),
        ("2024-01-01 09:30:00", "2024-01-01 09:30:00", "exclusive", "2024-01-01T09:30:00Z"),
        ("7", "8", "inclusive", 7),
        ("202312", "202401", "inclusive", 202312),
        ("202312.0", "202401", "inclusive", 202312),
        ("2023012", "2024001", "inclusive", 2023012),
        ("20240229", "20240301", "inclusive", 20240229),
    ],
)
def test_the_kind_of_end_is_guessed_from_how_rows_meet(api, end, start, kind, shown):
    job = expand(api, f"{HEAD} / R,,, / A,R,, / B,A,,{end} / B,R,{start}, / C,B,,", valid=VALID)
    assert job["spec"]["steps"][1]["valid"] == VALID | {"end": kind}
    assert job["problems"] == {}
    assert periods_under(api, job, "A") == [("B", None, shown), ("C", None, shown)]


def test_an_end_of_time_does_not_hide_that_the_other_bounds_are_days(api):
    ever = "9999-12-31 23:59:59.997"
    text = f"{HEAD} / R,,,{ever} / A,R,,2023-12-31 00:00:00 / A,R,2024-01-01 00:00:00,{ever}"
    assert periods_under(api, expand(api, text, valid=VALID), "R") == [
        ("A", None, "9999-12-31T23:59:59.997Z")
    ]


def test_a_bound_with_a_fraction_is_refused_at_its_row(api):
    problem = refuse(api, "type_mismatch", f"{HEAD} / R,,1,2.0 / A,R,1,2.5", valid=INCLUSIVE)
    assert (problem["location"]["row"], problem["location"]["column"]) == (3, "until")


def test_evidence_both_ways_names_a_row_of_each(api):
    text = f"{HEAD} / R,,, / A,R,,2023-12-31 / A,,2024-01-01, / B,R,,2024-01-01 / B,,2024-01-01,"
    problem = refuse(api, "ambiguous_periods", text, valid=VALID)
    assert "row 3" in problem["detail"] and "row 5" in problem["detail"] and '"end"' in problem["hint"]


@pytest.mark.parametrize(
    ("first", "last"), [("0001-01-01", "9999-12-31"), (-(2**63), 2**63 - 1)], ids=["dates", "integers"]
)
@pytest.mark.parametrize("end", ["inclusive", "exclusive"])
def test_the_extremes_of_a_type_are_bounds_like_any_other(api, first, last, end):
    job = expand(api, f"{HEAD} / R,,{first},{last} / A,R,{first},{last}", valid=VALID | {"end": end})
    assert (periods_under(api, job, "R"), job["problems"]) == ([("A", first, last)], {})


def test_overlapping_rows_are_duplicates_for_the_overlap(api):
    job = expand(api, f"{HEAD} / R,,, / A,R,2024-01-01,2024-01-20 / A,R,2024-01-11,", valid=INCLUSIVE)
    assert problems_of(api, job, "kind", "row", "valid_from", "valid_to") == [
        (kind, 4, "2024-01-11", "2024-01-20") for kind in ("duplicate_id", "duplicate_edge")
    ]
    assert periods_under(api, job, "R") == [("A", "2024-01-01", None)]


@pytest.mark.parametrize("as_of", [{}, {"as_of": "2020-01-01"}])
def test_a_period_that_ends_before_it_starts_blocks_a_result(api, as_of):
    text = f"{HEAD} / R,,, / A,R,2024-02-01,2024-01-01"
    job = expand(api, text, valid=INCLUSIVE, **as_of)
    assert problems_of(api, job, "kind", "node_id", "row") == [("invalid_period", "A", 3)]
    assert api.tuples(job, "nodes", "node_id") == [("R",)]
    up = {"name": "up", "op": "rollup", "hierarchy": "tree", "facts": "src", "node": "id"}
    up |= {"measures": [{"name": "n", "aggregate": "count_all"}]} | ({} if as_of else {"at": "since"})
    problem = api.fails(*with_steps(text, up, valid=INCLUSIVE, **as_of), "hierarchy_problems")
    assert "1 invalid_period" in problem["detail"] and problem["location"]["row"] == 3


def test_an_orphan_is_told_that_its_parent_has_other_periods(api):
    job = expand(api, f"{HEAD} / R,,2024-01-01, / A,R,2023-01-01,", valid=INCLUSIVE)
    ((hint, start, end),) = problems_of(api, job, "hint", "valid_from", "valid_to")
    assert "none that holds then" in hint and (start, end) == ("2023-01-01", "2023-12-31")


def test_a_loop_has_an_entry_for_each_number_of_nodes_below_it(api):
    text = f"{HEAD} / R,,, / A,B,, / B,A,, / C,A,2024-01-01,2024-01-31"
    entries = cycles_of(api, expand(api, text, valid=INCLUSIVE))
    assert {(entry["nodes_below"], entry["valid_from"], entry["valid_to"]) for entry in entries} == {
        (0, None, "2023-12-31"),
        (1, "2024-01-01", "2024-01-31"),
        (0, "2024-02-01", None),
    }


@pytest.mark.parametrize(
    ("as_of", "parent"), [("2023-12-31", "East"), ("2024-01-01", "West"), ("today", "West")]
)
def test_as_of_gives_a_plain_hierarchy(api, as_of, parent):
    nodes = {row["node_id"]: row for row in api.rows(expand(api, ORG, valid=VALID, as_of=as_of), "nodes")}
    assert nodes["Team"]["parent_id"] == parent and "valid_from" not in nodes["Team"]


def test_an_instant_with_no_rows_has_no_nodes(api):
    ports = ("nodes", "closure", "edges", "paths")
    job = expand(api, ORG, *ports, valid=VALID, as_of="1999-01-01", add=["path", "sort_order"])
    assert [api.rows(job, port) for port in ports] == [[]] * 4
    assert [warning["code"] for warning in job["warnings"]] == ["no_nodes"]


def test_bounds_called_as_the_period_is_keep_their_values_under_a_prefix(api):
    text = "id,parent,valid_from,valid_to / R,,2023-01-01, / A,R,2024-01-01,"
    job = expand(api, text, valid={"from": "valid_from", "to": "valid_to", "end": "inclusive"})
    assert api.tuples(job, "nodes", "node_id", "is_leaf", "input_valid_to", "valid_to") == [
        ("R", True, None, "2023-12-31"),
        ("R", False, None, None),
        ("A", True, None, None),
    ]


def test_renaming_a_top_makes_no_versions_of_the_nodes_below(api):
    names = [f"R,,name {day},{date(2020, 1, 1) + timedelta(day)}" for day in range(200)]
    below = [f"n{at},R,n,2020-01-01" for at in range(200)]
    job = expand(api, " / ".join(["id,parent,name,since", *names, *below]), valid={"from": "since"})
    assert (summary_of(job)["versions"], job["outputs"]["closure"]["rows"]) == (400, 401)


@pytest.mark.parametrize(
    ("options", "code", "pointer"),
    [
        ({"valid": True}, "invalid_spec", "valid"),
        ({"valid": {"to": "until"}}, "invalid_spec", "valid"),
        ({"valid": {"from": "since", "til": "until"}}, "unknown_option", "valid/til"),
        ({"valid": {"from": "since", "end": "inclusive"}}, "invalid_spec", "valid/end"),
        ({"valid": {"from": "sinse"}}, "unknown_column", "valid/from"),
        ({"valid": {"from": "parent"}}, "type_mismatch", "valid"),
        ({"as_of": "today"}, "invalid_spec", "as_of"),
        ({"valid": VALID, "as_of": "soon"}, "invalid_value", "as_of"),
        ({"by": ["id"]}, "invalid_spec", "by"),
        ({"id": ["id", "since"]}, "invalid_spec", "parent"),
        ({"id": []}, "invalid_spec", "id"),
    ],
)
def test_a_faulty_option_is_pointed_at(api, options, code, pointer):
    assert refuse(api, code, ORG, **options)["pointer"] == f"/steps/1/{pointer}"


def total_by_day(**options):
    step = {"name": "up", "op": "rollup", "hierarchy": "tree", "facts": "facts", "node": "node"}
    return step | {"measures": [{"name": "total", "aggregate": "sum", "of": "v"}]} | options


@pytest.mark.parametrize(
    ("hierarchy", "options", "code"),
    [
        ({"valid": VALID}, {}, "invalid_spec"),
        ({"valid": False}, {"at": "day"}, "invalid_spec"),
        ({"valid": VALID}, {"at": "v"}, "invalid_value"),
        ({"valid": VALID}, {"at": "node"}, "type_mismatch"),
    ],
)
def test_at_goes_with_a_dated_hierarchy(api, hierarchy, options, code):
    job = with_steps(ORG, total_by_day(**options), facts="node,day,v / Ann,2024-01-01,1", **hierarchy)
    assert api.fails(*job, code)["pointer"] == "/steps/3/at"


@pytest.mark.parametrize("day", ["2023-05-31 23:59:59", ""])
def test_a_fact_from_outside_its_nodes_life_is_unmatched(api, day):
    facts = f"node,day,v / Ann,2023-06-01 00:00:00,1 / Ann,{day},2"
    problem = api.fails(*with_steps(ORG, total_by_day(at="day"), facts=facts, valid=VALID), "unmatched_facts")
    assert problem["location"]["row"] == 3 and "fact's date" in problem["hint"]


def diff_of_days(before, after):
    later = {"name": "later", "op": "expand", "input": "src", "id": "id", "parent": "parent", "valid": VALID}
    changes = {"name": "changes", "op": "diff", "before": "tree", "after": "later"}
    return with_steps(ORG, later | {"as_of": after}, changes, valid=VALID, as_of=before)


def test_a_diff_of_two_days(api):
    columns = ("node_id", "change", "old_parent_id", "new_parent_id")
    assert api.tuples(api.run(*diff_of_days("2023-12-31", "2024-01-01")), "result", *columns) == [
        ("Team", "moved", "East", "West"),
        ("Ann", "carried", "Team", "Team"),
    ]
    assert (
        api.tuples(api.run(*diff_of_days("2022-12-31", "2023-01-01")), "result", "change") == [("added",)] * 4
    )
    problem = api.fails(*diff_of_days("2023-12-31", None), "invalid_spec")
    assert '"later" is dated' in problem["detail"] and '"as_of"' in problem["hint"]


def test_a_dry_run_shows_the_periods_and_the_guessed_end(api):
    job = api.run(*tree_job(ORG, (), {"valid": VALID}, dry_run=True))
    assert job["spec"]["steps"][1]["valid"] == INCLUSIVE
    assert [
        (row["parent_id"], row["valid_to"]) for row in job["steps"][1]["sample"] if row["node_id"] == "Team"
    ] == [
        ("East", "2023-05-31"),
        ("East", "2023-12-31"),
        ("West", None),
    ]


def test_the_example_totals_each_booking_under_its_own_days_units(api):
    files = {name: (ROOT / f"examples/{name}.csv").read_text() for name in ("org_history", "bookings")}
    job = api.run(json.loads((ROOT / "examples/dated_org_chart.json").read_text()), files)
    assert dict(api.tuples(job, "totals")) == {"HQ": 192, "EAST": 110, "WEST": 82, "SALES": 92, "WEB": 42}


def test_adventureworks_on_each_day_that_changes_it(api, shared):
    path = shared / "data/hierarchies/adventureworks-bom/BillOfMaterials.csv"
    read = {"name": "bill", "op": "read", "file": "bill", "header_row": 0}
    tree = {"name": "tree", "op": "expand", "input": "bill", "child": "column_3", "parent": "column_2"}
    tree |= {"valid": {"from": "column_4", "to": "column_5", "end": "inclusive"}, "include_self": False}
    job = api.run({"steps": [read, tree]}, {"bill": (path.name, path.read_bytes())})
    pairs = api.tuples(job, "closure", "ancestor_id", "descendant_id", "valid_from", "valid_to")
    assert sum(end is None for *_, end in pairs) == 9149
    rows = [line.split("\t")[1:5] for line in path.read_text().splitlines()]
    for day in sorted({bound[:10] for row in rows for bound in row[2:] if bound}):
        below = {}
        for parent, child, start, end in rows:
            if parent and start[:10] <= day <= (end[:10] or "9"):
                below.setdefault(parent, set()).add(child)
        for _ in range(3):
            below = {
                top: parts.union(*(below.get(part, ()) for part in parts)) for top, parts in below.items()
            }
        assert sorted(pair[:2] for pair in pairs if pair[2][:10] <= day <= (pair[3] or "9")[:10]) == sorted(
            (top, part) for top, parts in below.items() for part in parts
        ), day
