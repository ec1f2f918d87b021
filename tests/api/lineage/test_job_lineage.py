"""The lineage of jobs: what each kind of step declares, and the OpenLineage event."""

import pytest
from harness.client import job_path
from workbooks import xlsx
from workflows import Traced

FILES = {
    "staff": "id,boss,name,unit,pay\n1,,Ann,a,9\n2,1,Bob,a;b,5\n3,1,Cy,b,4\n",
    "units": "unit,title,open\na,Art,1\nb,Bar,0\n",
}
READS = [{"name": name, "op": "read", "file": name} for name in FILES]
TREE = {"name": "tree", "op": "expand", "input": "staff", "id": "id", "parent": "boss", "label": "name"}
JOIN = {"op": "join", "left": "staff", "right": "units", "keys": ["unit"]}
TOTAL = [{"name": "total", "aggregate": "sum", "of": "pay"}]


def lineage_path(job):
    return f"{job_path(job)}/lineage"


def run(api, *steps, port="", **extra):
    *earlier, last = steps
    spec = {"steps": [*READS, *earlier, last | {"name": "last"}], "outputs": {"out": f"last{port}"}}
    return api.run(spec | extra, FILES)


def names(fields):
    return {field if ":" in field else f"staff:{field}" for field in fields.split()}


def on_staff(op, **options):
    return [{"op": op, "input": "staff"} | options]


# The steps, the port, and one output column with its origins and influences (of staff, unless they say).
CASES = {
    "read": (
        [{"op": "read", "file": "units", "columns": ["title"], "where": "open = 1"}],
        "",
        "title",
        "last:title",
        "last:open",
    ),
    "filter": (on_staff("filter", condition="pay > 4"), ".rejected", "name", "name", "pay"),
    "select": (
        on_staff("select", columns=[{"name": "tag", "value": "name || unit"}]),
        "",
        "tag",
        "name unit",
        "",
    ),
    "constant": (on_staff("select", columns=[{"name": "one", "value": "1"}]), "", "one", "last:one", ""),
    "window": (
        on_staff("select", columns=[{"name": "w", "value": "sum(pay) OVER (PARTITION BY unit ORDER BY id)"}]),
        "",
        "w",
        "pay",
        "unit id",
    ),
    "unpivot": (on_staff("unpivot", keep=["id"], columns=["name", "unit"]), "", "value", "name unit", ""),
    "pivot": (on_staff("pivot", by=["boss"], names_from="unit", of="pay"), "", "b", "pay", "boss unit"),
    "summarize": (on_staff("summarize", by=["unit"], measures=TOTAL), "", "total", "pay", "unit"),
    "distinct": (on_staff("distinct", by=["boss"]), "", "name", "name", "boss"),
    "sort": (on_staff("sort", by=["pay"], limit=1), "", "name", "name", "pay"),
    "split": (on_staff("split", column="unit", separator=";"), "", "name", "name", "unit"),
    "union": ([{"op": "union", "inputs": ["staff", "units"]}], "", "unit", "unit units:unit", ""),
    "join": ([JOIN | {"condition": "open = 1"}], "", "title", "units:title", "unit units:unit units:open"),
    "ordered_lookup": (
        [JOIN | {"type": "lookup", "order_by": "open"}],
        "",
        "title",
        "units:title",
        "unit units:unit units:open",
    ),
    "full_join": ([JOIN | {"type": "full"}], "", "unit", "unit units:unit", ""),
    "lookup": ([JOIN | {"type": "lookup"}], "", "name", "name", ""),
    "closure": ([TREE], ".closure", "descendant_id", "id", "boss"),
    "nodes": ([TREE], ".nodes", "pay", "pay", "id boss"),
    "by": ([TREE | {"by": ["unit"]}], ".closure", "descendant_id", "id", "boss unit"),
    "valid": ([TREE | {"valid": {"from": "pay"}}], ".closure", "valid_to", "pay", "id boss"),
    "id_parts": (
        [TREE | {"id": ["unit", "id"], "parent": ["unit", "boss"]}],
        ".closure",
        "ancestor_unit",
        "unit",
        "id boss",
    ),
    "inherit": ([TREE | {"inherit": ["unit"]}], ".nodes", "unit_from", "id", "boss unit"),
    "skip": ([TREE | {"skip": "pay < 0"}], ".closure", "descendant_id", "id", "boss pay"),
    "cascade": (
        [
            TREE,
            {"op": "cascade", "hierarchy": "tree", "column": "x", "link": "parent.pay", "value": "incoming"},
        ],
        "",
        "x",
        "pay",
        "id boss",
    ),
    "rollup": (
        [
            TREE,
            {
                "op": "rollup",
                "hierarchy": "tree",
                "facts": "staff",
                "node": "id",
                "measures": TOTAL,
                "facts_at": "all",
            },
        ],
        "",
        "total",
        "pay",
        "id boss",
    ),
    "nest": (on_staff("nest", levels=["unit", "name"]), "", "pay", "pay", "unit name"),
    "diff": (
        [
            TREE,
            TREE | {"name": "later"},
            {"op": "diff", "before": "tree", "after": "later", "compare": ["pay"]},
        ],
        "",
        "new_value",
        "pay",
        "id boss",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_kind_of_step_declares_its_origins_and_influences(api, case):
    steps, port, column, origins, influences = CASES[case]
    traced = Traced(api.get(lineage_path(run(api, *steps, port=port))))
    assert traced.origins(f"output:out:{column}") == names(origins)
    assert traced.influences(f"output:out:{column}") == names(influences)
    assert traced.tools["last"]["kind"] == steps[-1]["op"] and traced.tools["last"]["action"]


def test_steps_run_backwards_and_leave_out_what_only_passes_a_column_on(api):
    job = run(
        api,
        {
            "name": "wages",
            "op": "select",
            "input": "staff",
            "columns": ["unit", {"name": "wage", "value": "pay"}],
        },
        {"name": "some", "op": "filter", "input": "wages", "condition": "wage > 0"},
        {"op": "summarize", "input": "some", "measures": [{"name": "top", "aggregate": "max", "of": "wage"}]},
    )
    assert Traced(api.get(lineage_path(job))).steps("output:out:top") == [
        ("last", "aggregated", "top", ["wage"]),
        ("wages", "renamed", "wage", ["pay"]),
    ]


def test_the_right_input_of_a_join_does_not_reach_the_unmatched_left_rows(api):
    spec = {"steps": [*READS, JOIN | {"name": "j"}], "outputs": {"all": "j", "lost": "j.left_unmatched"}}
    traced = Traced(api.get(lineage_path(api.run(spec, FILES))))
    assert traced.flows == ["staff j output:all", "staff j output:lost", "units j output:all"]


def test_a_dry_run_has_the_lineage_of_the_real_one(api):
    real, dry = run(api, JOIN), run(api, JOIN, dry_run=True)
    assert api.get(lineage_path(dry)).json == api.get(lineage_path(real)).json
    assert api.get(lineage_path(dry), format="openlineage").json["eventType"] == "OTHER"


def test_a_dry_run_that_stops_at_a_key_check_shows_the_steps_so_far(api):
    job = run(api, JOIN | {"name": "j"}, {"op": "distinct", "input": "j"}, dry_run=True, check_keys=True)
    assert list(Traced(api.get(lineage_path(job))).tools) == ["staff", "units", "j"]


def test_a_job_whose_steps_failed_has_none(api):
    problem = api.fails(
        {"steps": [*READS, {"name": "s", **on_staff("sort", by=["gone"])[0]}]}, FILES, "unknown_column"
    )
    assert api.get(lineage_path(problem)).json["code"] == "wrong_state"


@pytest.mark.parametrize(
    ("form", "part"),
    [
        ("csv", "output:out,out,title,units: title,"),
        ("mermaid", 't2 -->|"to right "| t3'),
        ("dot", 't2 -> t3 [label="to right"]'),
    ],
)
def test_a_job_is_written_in_the_other_formats(api, form, part):
    assert part in api.get(lineage_path(run(api, JOIN)), format=form).body.decode()


def roles(inputs):
    return {
        (entry["namespace"], entry["name"], entry["field"]): [
            f"{how['type']} {how['subtype']}" for how in entry["transformations"]
        ]
        for entry in inputs
    }


def test_each_sheet_is_a_dataset_of_its_own(api):
    book = xlsx({name: [["unit", "pay"], ["a", 1]] for name in ("North", "South")})
    sheets = {"first": {}, "second": {"sheet": "south"}, "every": {"sheet": "*"}}
    steps = [{"name": name, "op": "read", "file": "book"} | sheet for name, sheet in sheets.items()]
    steps.append({"name": "stacked", "op": "union", "inputs": list(sheets)})
    job = api.run({"steps": steps}, {"book": ("pay.xlsx", book)})
    inputs = api.get(lineage_path(job), format="openlineage").json["inputs"]
    assert [dataset["name"] for dataset in inputs] == ["pay.xlsx/North", "pay.xlsx/South", "pay.xlsx"]


def test_the_openlineage_event_tells_direct_from_indirect(api, warehouse):
    job = run(
        api,
        JOIN | {"name": "j"},
        {"name": "kept", "op": "filter", "input": "j", "condition": "open = 1"},
        {"op": "summarize", "input": "kept", "by": ["title"], "measures": TOTAL},
        name="payroll",
        outputs={"out": {"from": "last", "target": {"connection": "dw", "table": "public.lineage_payroll"}}},
    )
    event = api.get(lineage_path(job), format="openlineage").json
    assert (event["eventType"], event["eventTime"]) == ("COMPLETE", job["finished_at"])
    assert (event["run"], event["job"]) == (
        {"runId": job["id"]},
        {"namespace": "espalier", "name": "payroll"},
    )
    assert event["inputs"] == [{"namespace": "file", "name": f"{name}.csv"} for name in FILES]
    (output,) = event["outputs"]
    assert output["name"] == warehouse.value("SELECT current_database()") + ".public.lineage_payroll"
    facet = output["facets"]["columnLineage"]
    assert "/facets/1-2-0/ColumnLineageDatasetFacet.json" in facet["_schemaURL"] and facet["_producer"]
    assert {name: roles(field["inputFields"]) for name, field in facet["fields"].items()} == {
        "title": {("file", "units.csv", "title"): ["DIRECT IDENTITY"]},
        "total": {("file", "staff.csv", "pay"): ["DIRECT AGGREGATION"]},
    }
    assert roles(facet["dataset"]) == {
        ("file", "staff.csv", "unit"): ["INDIRECT JOIN"],
        ("file", "units.csv", "unit"): ["INDIRECT JOIN"],
        ("file", "units.csv", "open"): ["INDIRECT FILTER"],
        ("file", "units.csv", "title"): ["INDIRECT GROUP_BY"],
    }
