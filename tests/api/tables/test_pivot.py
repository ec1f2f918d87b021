"""`unpivot` and `pivot`."""

from random import Random

import pytest
from table_steps import (
    Comparison,
    column_types,
    fail_steps,
    random_rows,
    run_steps,
    warnings_of,
)

WIDE = {"l": "account,Jan,Feb,Mar\nA,1,2.50,\nB,3,,\n"}
LONG = {"l": "account,month,v\nA,Jan,1\nA,Feb,2\nB,Jan,3\nB,Jan,\n"}


def unpivot(**options):
    return {"op": "unpivot", "input": "l"} | options


def pivot(**options):
    return {"op": "pivot", "input": "l", "names_from": "month", "of": "v"} | options


@pytest.mark.parametrize("size", [0, 1, 50])
def test_both_give_what_postgres_gives(api, pg, size):
    comparison = Comparison(api, pg)
    comparison.table("l", random_rows(Random(size), size))
    for columns, cast in [(["i", "big"], ""), (["d", "i"], ""), (["day", "at"], ""), (["t", "i"], "::text")]:
        cells = ", ".join(f"({place}, '{name}', {name}{cast})" for place, name in enumerate(columns))
        for keep_nulls in (False, True):
            comparison.step(
                unpivot(keep=["n", "b"], columns=columns, keep_nulls=keep_nulls),
                result=f"SELECT n, b, name, v FROM l, LATERAL (VALUES {cells}) c (place, name, v)"
                f" WHERE {keep_nulls} OR v IS NOT NULL ORDER BY n, place",
            )
    names = ["A", "a", "é", "nowhere"]
    for by in (["i"], ["b", "day"]):
        for aggregate, of, sql in [
            ("sum", "d * 2", "sum(d * 2)"),
            ("mean", "big", "avg(big)"),
            ("max", "at", "max(at)"),
            ("count", "f", "count(f)"),
            ("count_all", None, "count(*)"),
            ("concat", "n", "string_agg(n::text, ',' ORDER BY n)"),
        ]:
            cells = ", ".join(f"{sql} FILTER (WHERE t = '{name}')" for name in names)
            comparison.step(
                pivot(by=by, names_from="t", names=names, aggregate=aggregate, of=of),
                result=f"SELECT {', '.join(by)}, {cells} FROM l GROUP BY {', '.join(by)} ORDER BY min(n)",
            )
    comparison.check()


@pytest.mark.parametrize("options", [{"keep": "account"}, {"columns": ["Jan", "Feb", "Mar"]}])
def test_a_pivot_undoes_an_unpivot(api, options):
    long = unpivot(name="long", keep_nulls=True, **options)
    job = run_steps(api, WIDE, long, pivot(input="long", names_from="name", of="value"))
    assert column_types(job) == [("account", "text"), *((name, "decimal") for name in ("Jan", "Feb", "Mar"))]
    assert api.tuples(job) == [("A", 1, 2.5, None), ("B", 3, None, None)]


def test_unpivoted_text_still_names_the_cell_that_is_no_number(api):
    total = {"op": "summarize", "input": "long", "measures": {"name": "s", "aggregate": "sum", "of": "value"}}
    files = {"l": "account,Jan,Feb\nA,1,2\nB,3,4\nC,5,tbd\n"}
    problem = fail_steps(api, files, "type_mismatch", unpivot(name="long", keep="account"), total)
    assert '"tbd"' in problem["detail"] and problem["location"]["row"] == 4


def test_names_are_spelled_as_keys_are_and_a_null_has_one(api):
    files = {"l": "code,day,v\n1.10,25/03/2024,1\n1.1,26/03/2024,2\n,25/03/2024,4\n"}
    job = run_steps(api, files, pivot(by=[], names_from="code"))
    assert api.rows(job, "result") == [{"1.10": 1, "1.1": 2, "(blank)": 4}]
    assert "names" not in job["spec"]["steps"][1]
    job = run_steps(api, files, pivot(by=[], names_from="day", aggregate="sum"))
    assert api.rows(job, "result") == [{"2024-03-25": 5, "2024-03-26": 2}]


@pytest.mark.parametrize("names", [None, ["(blank)"]])
def test_null_and_empty_text_share_one_column(api, names):
    cut = {
        "name": "cut",
        "op": "select",
        "input": "l",
        "columns": ["v", {"name": "month", "value": "left(m, 0)"}],
    }
    job = run_steps(api, {"l": "m,v\nJan,1\n,2\n"}, cut, pivot(input="cut", aggregate="sum", names=names))
    assert api.rows(job, "result") == [{"(blank)": 3}]


def test_listed_names_fix_the_columns_and_warn_of_the_rest(api):
    job = run_steps(api, LONG, pivot(names=["Dec", "Jan"]))
    assert api.rows(job, "result") == [{"account": a, "Dec": None, "Jan": v} for a, v in [("A", 1), ("B", 3)]]
    [warning] = warnings_of(job, "unmatched")
    assert '"Feb"' in warning["detail"] and warning["location"]["row"] == 3
    assert job["steps"][1]["summary"] == {"unmatched": 1}


def test_a_dry_run_finds_the_columns(api):
    job = run_steps(api, LONG, pivot(), dry_run=True)
    assert job["steps"][1]["sample"] == [
        {"account": "A", "Jan": 1, "Feb": 2},
        {"account": "B", "Jan": 3, "Feb": None},
    ]


def test_two_values_for_a_cell_are_named(api):
    problem = fail_steps(api, {"l": LONG["l"] + "B,Jan,4\n"}, "repeated_keys", pivot())
    assert problem["detail"] == 'rows 4 and 6 give one cell of "Jan" two values, "3" and "4"'
    assert (problem["pointer"], problem["location"]["row"]) == ("/steps/1/aggregate", 6)


@pytest.mark.parametrize(
    ("files", "step", "code", "pointer"),
    [
        (WIDE, unpivot(), "invalid_spec", "keep"),
        (WIDE, unpivot(keep=["account", "Jan"], columns="Jan"), "invalid_spec", "columns"),
        (WIDE, unpivot(keep=["account", "Jan", "Feb", "Mar"]), "invalid_spec", "keep"),
        (WIDE, unpivot(columns=["Jan", "Fbe"]), "unknown_column", "columns/1"),
        (WIDE, unpivot(keep="account", values_to="account"), "duplicate_column", "values_to"),
        (LONG, pivot(of=None), "invalid_spec", "of"),
        (LONG, pivot(names_from="mnoth"), "unknown_column", "names_from"),
        (LONG, pivot(of="account", aggregate="sum"), "type_mismatch", "of"),
        (LONG, pivot(names=["Jan", "Jan"]), "duplicate_column", "names"),
        ({"l": "account,month,v\nA,account,1\n"}, pivot(), "duplicate_column", "names_from"),
        (
            {"l": "month,v\n" + "".join(f"m{i},1\n" for i in range(1501))},
            pivot(),
            "column_limit",
            "names_from",
        ),
    ],
)
def test_faults_are_pointed_at(api, files, step, code, pointer):
    assert fail_steps(api, files, code, step)["pointer"] == f"/steps/1/{pointer}"


def test_an_unpivot_counts_its_rows_before_it_builds_them(api):
    fail_steps(api, WIDE, "row_limit", unpivot(keep="account", keep_nulls=True), max_rows=5)
