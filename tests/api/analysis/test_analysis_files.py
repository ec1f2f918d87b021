"""nest, rollup and diff on the examples and on published files."""

import io
import json
from decimal import Decimal

import pytest
from harness import ROOT
from table_steps import warnings_of

TREE = {"name": "tree", "op": "expand", "input": "nested", "id": "node_id", "parent": "parent_id"}
SIC = "uk-sic-2007/publisheduksicsummaryofstructureworksheet.xlsx"
SIC_LEVELS = ["SECTION", "Division", "Group", "Class", "Sub Class"]


def run_example(api, name):
    spec = json.loads((ROOT / f"examples/{name}.json").read_text())
    parts = [step["file"] for step in spec["steps"] if "file" in step]
    return api.run(spec, {part: (ROOT / f"examples/{part}.csv").read_text() for part in parts})


def test_the_reorganisation_example(api):
    assert api.tuples(run_example(api, "reorganisation"), "changes") == [
        ("OPS", "changed", "HQ", "HQ", "Budget", "250", "160"),
        ("DEL", "moved", "OPS", "COM", None, None, None),
        ("WEB", "added", None, "COM", None, None, None),
        ("VAN", "carried", "DEL", "DEL", None, None, None),
        ("MAIL", "removed", "COM", None, None, None, None),
    ]


def test_the_level_columns_example(api):
    job = run_example(api, "level_columns")
    assert api.tuples(job, "stock")[:3] == [("Trees", 208, 5), ("Tools", 86, 2), ("Trees|Apple", 173, 3)]
    assert not job["warnings"]


@pytest.fixture
def run_published(api, shared):
    """Reads the file as the step `file`."""

    def run(path, reading, *steps, **more):
        files = {"file": (path.split("/")[-1], (shared / "data/hierarchies" / path).read_bytes())}
        return api.run(
            {"steps": [{"name": "file", "op": "read", "file": "file"} | reading, *steps]} | more, files
        )

    return run


def nested(**options):
    return {"name": "nested", "op": "nest", "input": "file"} | options


def sizes_of(job):
    return job["outputs"]["nodes"]["rows"], job["outputs"]["closure"]["rows"]


def nest_warnings(job):
    return [warning for warning in job["warnings"] if warning["step"] == "nested"]


@pytest.mark.parametrize(("ids", "parent"), [("value", "29-1210"), ("path", "29-0000|29-1000|29-1210")])
def test_the_soc_staircase(api, run_published, ids, parent):
    levels = ["Major Group", "Minor Group", "Broad Group", "Detailed Occupation"]
    steps = nested(levels=levels, fill_down=True, ids=ids), TREE | {"label": "label"}
    job = run_published("soc-2018/soc_structure_2018.xlsx", {}, *steps)
    assert sizes_of(job) == (1447, 5064) and not nest_warnings(job)
    assert dict(api.tuples(job, "nodes", "label", "parent_id"))["29-1221"] == parent


@pytest.mark.parametrize("ids", ["value", "path"])
def test_the_ragged_uk_sic(api, run_published, ids):
    job = run_published(SIC, {"null_values": ["na"]}, nested(levels=SIC_LEVELS, ids=ids), TREE)
    assert sizes_of(job) == (1187, 4428) and not nest_warnings(job)
    assert all(ours == theirs for ours, theirs in api.tuples(job, "nodes", "level_name", "Level headings"))


def test_the_uk_sic_read_as_it_is_points_out_its_placeholder(run_published):
    [warning] = nest_warnings(run_published(SIC, {}, nested(levels=SIC_LEVELS)))
    assert warning["detail"].startswith('"na" became a node')


def test_the_harmonized_system_as_an_indented_list_agrees_with_its_parent_column(api, run_published):
    step = nested(depth="level", label="hscode", ids="value")
    job = run_published("harmonized-system/harmonized-system.csv", {}, step)
    links = api.tuples(job, "result", "node_id", "parent_id", "parent")
    assert len(links) == 6940
    assert [node for node, ours, theirs in links if (ours or "TOTAL") != theirs] == ["TOTAL"]
    assert [warning["location"]["row"] for warning in nest_warnings(job)] == [6941]


@pytest.mark.parametrize(
    ("path", "parent", "tiers", "moved"),
    [
        ("iab/content-taxonomy-3.1.tsv", "Parent", 4, {"376", "497"}),
        ("iab/ad-product-taxonomy-2.0.tsv", "Parent ID", 3, {"1037", "1038", "1039", "1040", "1041", "1426"}),
    ],
)
def test_diff_finds_where_the_iab_tiers_disagree_with_the_parents(
    api, run_published, path, parent, tiers, moved
):
    parent_columns = [
        {"name": "parent_id", "value": "node_id"},
        {"name": "above", "value": "[Unique ID]::text"},
    ]
    job = run_published(
        path,
        {},
        nested(levels=[f"Tier {tier + 1}" for tier in range(tiers)]),
        {"name": "parents", "op": "select", "input": "nested", "columns": parent_columns},
        {"name": "coded", "op": "join", "left": "nested", "right": "parents", "keys": ["parent_id"]},
        {"name": "by_parent", "op": "expand", "input": "file", "id": "Unique ID", "parent": parent},
        {"name": "by_tiers", "op": "expand", "input": "coded", "id": "Unique ID", "parent": "above"},
        {"name": "changes", "op": "diff", "before": "by_parent", "after": "by_tiers", "compare": []},
    )
    changes = api.tuples(job, "result", "node_id", "change")
    assert {node for node, change in changes if change != "carried"} == moved


def test_schema_org_through_split(run_published):
    job = run_published(
        "schemaorg/schemaorg-current-https-types.csv",
        {},
        {"name": "apart", "op": "split", "input": "file", "column": "subTypeOf"},
        {"name": "tree", "op": "expand", "input": "apart", "id": "id", "parent": "subTypeOf"},
    )
    assert sizes_of(job) == (1466, 4572) and job["problems"]["orphan"] == 11


SIGN = "CASE operator WHEN '+' THEN 1 WHEN '-' THEN -1 ELSE 0 END"
SIGNED_TOTALS = f"""
    WITH RECURSIVE below (top, account, sign) AS (
        SELECT account, account, 1 FROM accounts
        UNION ALL
        SELECT top, accounts.account, sign * {SIGN} FROM below JOIN accounts ON parent = below.account)
    SELECT top::text, scenario, sum(sign * amount) FROM below JOIN facts USING (account) GROUP BY 1, 2"""


def test_finance_facts_equal_a_recursive_query(api, pg, shared):
    tables = {
        "accounts": (
            "DimAccount",
            "account int, parent int, a text, b text, c text, d text, operator text, e text, f text, g text",
        ),
        "facts": (
            "FactFinance",
            "a int, b int, c int, d int, scenario int, account int, amount numeric, e text",
        ),
    }
    files, steps = {}, []
    for name, (stem, columns) in tables.items():
        files[name] = (shared / f"data/hierarchies/adventureworks-finance/{stem}.csv").read_text()
        names = [column.split()[0] for column in columns.split(",")]
        steps.append({"name": name, "op": "read", "file": name, "header_row": 0, "names": names})
        cursor = pg.execute(f"CREATE TEMPORARY TABLE {name} ({columns})")
        cursor.copy_expert(f"COPY {name} FROM STDIN (DELIMITER '|', NULL '')", io.StringIO(files[name]))
    wanted = pg.rows(SIGNED_TOTALS)
    pg.execute("DROP TABLE pg_temp.accounts, pg_temp.facts")

    total = {"name": "total", "aggregate": "sum", "of": "amount"}
    rollup = {"op": "rollup", "hierarchy": "chart", "facts": "facts", "node": "account"}
    steps += [
        {
            "name": "chart",
            "op": "expand",
            "input": "accounts",
            "id": "account",
            "parent": "parent",
            "weight": SIGN,
        },
        rollup
        | {"name": "plain", "shared": "once", "measures": [total, {"name": "n", "aggregate": "count_all"}]},
        rollup | {"name": "signed", "by": "scenario", "measures": [total]},
    ]
    job = api.run({"steps": steps, "outputs": {"plain": "plain", "signed": "signed"}}, files)
    # The file spells some amounts with a float's 17 digits, and the exact sum keeps them all.
    [(assets, count)] = [row[1:] for row in api.tuples(job, "plain", exact=True) if row[0] == "2"]
    assert (round(assets, 2), count) == (Decimal("553505459.26"), 4212)
    assert wanted and sorted(api.tuples(job, "signed", exact=True)) == sorted(wanted)
    assert not warnings_of(job, "unmatched")
