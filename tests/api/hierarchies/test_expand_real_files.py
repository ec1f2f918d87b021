"""`expand` on published hierarchies, against the facts that come with them."""

import csv
from decimal import Decimal

import pytest
from expanding import cycles_of, problems_of, summary_of


@pytest.fixture
def published(shared):
    def part(path):
        file = shared / "data/hierarchies" / path
        return file.name, file.read_bytes()

    return part


def guesses_of(job):
    spec = job["spec"]["steps"][-1]
    return {name: spec[name] for name in ("id", "child", "parent", "label") if name in spec}


@pytest.mark.parametrize(
    ("path", "options", "guesses", "closure", "problems"),
    [
        (
            "harmonized-system/harmonized-system.csv",
            {},
            {"id": "hscode", "parent": "parent", "label": "description"},
            26_334,
            {"self_parent": 1},
        ),
        (
            "foodon/foodon_edges.csv",
            {},
            {"child": "subject", "parent": "object"},
            596_788,
            {"multiple_parents": 4256},
        ),
        (
            "iab/content-taxonomy-3.1.tsv",
            {},
            {"id": "Unique ID", "parent": "Parent", "label": "Name"},
            1782,
            {},
        ),
        (
            "iab/ad-product-taxonomy-2.0.tsv",
            {},
            {"id": "Unique ID", "parent": "Parent ID", "label": "Name"},
            583 + 737,
            {"self_parent": 2},
        ),
        (
            "adventureworks-finance/DimOrganization.csv",
            {"header_row": 0},
            {"id": "column_1", "parent": "column_2"},
            14 + 28,
            {},
        ),
    ],
)
def test_a_file_needs_no_spec(api, published, path, options, guesses, closure, problems):
    job = api.run(None, {"file": published(path)}, **options)
    assert (guesses_of(job), job["outputs"]["closure"]["rows"], job["problems"]) == (
        guesses,
        closure,
        problems,
    )


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("adventureworks-bom/Product.csv", {"header_row": 0}),
        ("adventureworks-finance/FactFinance.csv", {"header_row": 0}),
        ("harmonized-system/sections.csv", {}),
        ("uk-organogram-dwp/junior.csv", {}),
    ],
)
def test_a_file_without_one_clear_pair_is_not_guessed(api, published, path, options):
    api.fails(None, {"file": published(path)}, "ambiguous_columns", **options)


@pytest.mark.parametrize(
    ("path", "nodes", "pairs"),
    [
        ("adventureworks-finance/DimAccount.csv", 99, 308),
        ("schemaorg/schemaorg-current-https-types.csv", 1466, 3106),
        ("soc-2018/soc_structure_2018.xlsx", 1447, 3617),
        ("uk-sic-2007/publisheduksicsummaryofstructureworksheet.xlsx", 1187, 3241),
    ],
)
def test_a_file_of_another_shape_needs_no_spec_either(api, published, path, nodes, pairs):
    outputs = api.run(None, {"file": published(path)})["outputs"]
    assert (outputs["nodes"]["rows"], outputs["closure"]["rows"]) == (nodes, nodes + pairs)


def test_codes_keep_their_leading_zeros(api, published):
    job = api.run(None, {"file": published("harmonized-system/harmonized-system.csv")})
    above = api.pages(f"/v1/jobs/{job['id']}/ancestors", node="010121")
    assert [row["node_id"] for row in above] == ["0101", "01", "TOTAL"]


def test_several_parents_in_a_cell_get_a_hint(api, published):
    files = {"file": published("schemaorg/schemaorg-current-https-types.csv")}
    job = api.run(None, files, id="id", parent="subTypeOf")
    assert guesses_of(job) == {"id": "id", "parent": "subTypeOf", "label": "label"}
    hints = [hint or "" for parent, hint in problems_of(api, job, "parent_id", "hint") if "," in parent]
    assert len(hints) == 57 and all('"split"' in hint for hint in hints)


def test_an_organogram_with_a_real_cycle(api, published):
    name, content = published("uk-organogram-dwp/senior.csv")
    job = api.run(None, {"file": (name, content)}, root_values="xx")
    assert guesses_of(job) == {
        "id": "Post Unique Reference",
        "parent": "Reports to Senior Post",
        "label": "Name",
    }
    assert (job["outputs"]["closure"]["rows"], summary_of(job)["nodes"]) == (842, 225)
    (cycle,) = cycles_of(api, job)
    assert cycle["nodes"] == ["DWP135", "DWP202", "DWP29"]
    assert [(edge["parent_id"], edge["child_id"]) for edge in cycle["edges"] if edge["cut"]] == [
        ("DWP29", "DWP135")
    ]
    lines = content.decode().splitlines(keepends=True)
    for edge in cycle["edges"]:
        row = next(csv.DictReader([lines[0], *lines[edge["row"] - 1 :]]))
        assert (row["Post Unique Reference"], row["Reports to Senior Post"]) == (
            edge["child_id"],
            edge["parent_id"],
        )


def test_junior_posts_join_to_their_senior_ones(api, published):
    files = {name: published(f"uk-organogram-dwp/{name}.csv") for name in ("junior", "senior")}
    keys = [["Reporting Senior Post", "Post Unique Reference"]]
    steps = [{"name": name, "op": "read", "file": name} for name in files]
    steps.append({"name": "both", "op": "join", "left": "junior", "right": "senior", "keys": keys})
    assert api.run({"steps": steps}, files)["outputs"]["result"]["rows"] == 2236


EXPLOSION = """
WITH RECURSIVE used(product, component, quantity) AS (
    SELECT assembly_id, component_id, quantity::numeric
    FROM bill WHERE end_date IS NULL AND assembly_id IS NOT NULL
    UNION ALL
    SELECT product, component_id, used.quantity * bill.quantity
    FROM used JOIN bill ON assembly_id = component AND end_date IS NULL)
SELECT product::text, component::text, count(*), sum(quantity) FROM used GROUP BY 1, 2
"""


def test_a_bill_of_materials_in_postgres(api, warehouse, shared):
    cursor = warehouse.execute(
        "CREATE TABLE bill (bill_id int PRIMARY KEY, assembly_id int, component_id int, start_date timestamp,"
        " end_date timestamp, unit char(3), bom_level smallint, quantity numeric(8, 2), modified timestamp)"
    )
    with open(shared / "data/hierarchies/adventureworks-bom/BillOfMaterials.csv") as file:
        cursor.copy_expert("COPY bill FROM STDIN (NULL '')", file)
    options = {"condition": "end_date IS NULL", "weight": "quantity", "add": ["routes"]}
    job = api.run({"connection": "hr", "table": "bill"} | options)
    assert guesses_of(job) == {"child": "component_id", "parent": "assembly_id"}
    closure = api.tuples(job, "closure", "ancestor_id", "descendant_id", "routes", "weight", exact=True)
    assert len(closure) == 9474
    below = [(*row[:3], Decimal(row[3])) for row in closure if row[0] != row[1]]
    assert sorted(below) == sorted(warehouse.rows(EXPLOSION))
    routes = [row[2] for row in below if row[0] == "749"]
    assert (len(routes), sum(routes)) == (74, 89)
    warehouse.execute("DROP TABLE bill")


def counted(**options):
    """A job that counts the nodes at and below each node of the file."""
    count = {"name": "count", "aggregate": "count_all"}
    rollup = {"hierarchy": "tree", "facts": "tree", "node": "node_id", "measures": [count]}
    return {
        "steps": [
            {"name": "file", "op": "read", "file": "file"},
            {"name": "tree", "op": "expand", "input": "file"} | options,
            {"name": "counts", "op": "rollup"} | rollup,
        ]
    }


@pytest.mark.parametrize(
    ("path", "pairs"),
    [
        ("harmonized-system/harmonized-system.csv", 26_334),
        ("foodon/foodon_edges.csv", 596_788),
        ("iab/ad-product-taxonomy-2.0.tsv", 583 + 737),
    ],
)
def test_a_sound_file_feeds_a_result_with_no_option(api, published, path, pairs):
    job = api.run(counted(), {"file": published(path)})
    assert sum(count for (count,) in api.tuples(job, "result", "count")) == pairs


def test_two_posts_with_one_id_feed_no_result(api, published):
    files = {"file": published("uk-organogram-dwp/senior.csv")}
    assert "3 cycle" in api.fails(counted(root_values="xx"), files, "hierarchy_problems")["detail"]
    error = api.fails(counted(root_values="xx", loops="cut"), files, "hierarchy_problems")
    assert "has the label" in error["detail"]
