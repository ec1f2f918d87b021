"""A column whose values have lost something fails the jobs that use it, and no others."""

import pytest
from previews import Preview
from workbooks import xlsx

HEADER = ["id", "parent", "extra"]


def with_extra(first, second):
    return f"id,parent,extra\nA,,{first}\nB,A,{second}\n"


FILES = {
    "rounded_numbers": (with_extra("7", "1.23457E+11"), "decimal"),
    "rounded_numbers among text": (with_extra("X-7", "1.23457E+11"), "text"),
    "formula_without_value": (xlsx([HEADER, ["A", None, 1], ["B", "A", "=C2*2"]]), "integer"),
    "formula_without_value above totals": (
        xlsx([HEADER, ["A", None, 1], ["B", "A", "=C2*2"], ["Total", None, "=SUM(C2:C3)"]]),
        "integer",
    ),
    "two_digit_years": (with_extra("13/04/99", "14/04/65"), "date"),
}
READ = {"name": "t", "op": "read", "file": "t"}
SORTED = {"name": "s", "op": "sort", "input": "t", "by": ["id"]}
TREE = {"name": "tree", "op": "expand", "input": "t", "id": "id", "parent": "parent"}
USES = {
    "stored": [READ],
    "stored after other steps": [READ, SORTED],
    "tested as it is read": [READ | {"columns": ["id"], "where": "extra IS NULL"}],
    "computed with": [
        READ,
        SORTED,
        {"name": "x", "op": "select", "input": "s", "columns": [{"name": "has", "value": "extra IS NULL"}]},
    ],
    "as an id": [READ, TREE | {"id": "extra"}],
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("flaw", FILES)
def test_a_job_that_uses_the_column_is_refused(api, flaw, use):
    problem = api.fails({"steps": USES[use]}, {"t": FILES[flaw][0]}, "ambiguous_file")
    assert (problem["location"]["row"], problem["location"]["column"]) == (3, "extra")
    assert '"types"' in problem["hint"]


@pytest.mark.parametrize("flaw", FILES)
def test_other_jobs_are_only_warned_and_a_declared_type_settles_it(api, flaw):
    content, kind = FILES[flaw]
    tree = api.run({"steps": [READ, TREE]}, {"t": content})
    assert flaw.split()[0] in {warning["code"] for warning in tree["warnings"]}
    ids = [READ, SORTED, {"name": "x", "op": "select", "input": "s", "columns": ["id"]}]
    assert api.tuples(api.run({"steps": ids}, {"t": content})) == [("A",), ("B",)]
    assert len(api.tuples(api.run({"steps": [READ | {"types": {"extra": kind}}]}, {"t": content}))) == 2


def test_nodes_with_such_a_column_are_not_published(api):
    outputs = {"nodes": {"from": "tree.nodes", "target": {"connection": "dw", "table": "flawed_nodes"}}}
    api.fails(
        {"steps": [READ, TREE], "outputs": outputs}, {"t": FILES["rounded_numbers"][0]}, "ambiguous_file"
    )


@pytest.mark.parametrize(
    "content",
    [
        with_extra("4.5E-03", "1.2E+11"),
        with_extra("13/04/99", "14/04/30"),
        '[{"id": "A", "extra": 1.5E+12}, {"id": "B", "extra": 2}]',
        xlsx([["Staff", None, "=TODAY()"], [], HEADER, ["A", None, 1], ["B", "A", 2]]),
        xlsx([HEADER, ["A", None, 1], ["B", "A", 2], ["Total", None, "=SUM(C2:C3)"]]),
    ],
    ids=["scientific", "near years", "json", "formula in a title", "formula in a row of totals"],
)
def test_sound_columns_that_look_alike_are_used(api, content):
    assert len(api.tuples(api.run({"steps": [READ]}, {"t": content}))) == len(Preview(api, content).rows) == 2
