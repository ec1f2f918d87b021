"""The public files in ../shared/data give the values and row counts that their READMEs state."""

import json
import re
from decimal import Decimal

import pytest
from previews import Preview, refused

ROW_COUNTS = {
    "adventureworks-bom/BillOfMaterials.csv": 2679,
    "adventureworks-bom/Product.csv": 504,
    "adventureworks-finance/DimAccount.csv": 99,
    "adventureworks-finance/DimOrganization.csv": 14,
    "adventureworks-finance/FactFinance.csv": 39409,
    "uk-organogram-dwp/senior.csv": 229,
    "uk-organogram-dwp/junior.csv": 2155,
    "iab/content-taxonomy-3.1.tsv": 704,
    "iab/ad-product-taxonomy-2.0.tsv": 583,
    "harmonized-system/harmonized-system.csv": 6940,
    "harmonized-system/sections.csv": 21,
    "schemaorg/schemaorg-current-https-types.csv": 1466,
    "foodon/foodon_edges.csv": 38707,
    "soc-2018/soc_structure_2018.xlsx": 1447,
    "uk-sic-2007/publisheduksicsummaryofstructureworksheet.xlsx": 1187,
}

# Cells count from the first row and column with a value, and skip empty ones.
CELLS = {
    "readxl-inlineStr.xlsx": "A1=NN|B1=Hierarchy|C1=Outline Number|A2=1|B2=+|C2=1.|D2=RQ11610",
    "readxl-richtext-coloured.xlsx": "A1=abcd|D1=abcd|A2=tvalrval1rval2|B2=rval1rval2|D2=rval1rval2",
    "readxl-dates-leap-year-1900-xlsx.xlsx": "A2=1900-01-01 08:00:00|A4=1900-02-28 08:00:00"
    "|A5=1900-02-29 08:00:00|A6=1900-03-01 08:00:00|A8=1904-01-01 08:00:00|B2=1900-01-01 08:00:00"
    "|C2=true|C5=false",
    "readxl-iris-google-doc.xlsx": "A1=Sepal.Length|A2=5.1|B3=3|E2=setosa|E151=virginica",
    "readxl-nonstandard-xml-ns-prefix.xlsx": "A1=a|B1=b|A2=1|B2=3|A3=2|B3=4",
    "readxl-geometry.xlsx": "A1=var1|C1=var3|A2=aa|B3=ee|C4=ii",
    "readxl-geometry.xlsx:warning_AKE6": "A1=var3|A2=1234|A3=2345",
    "readxl-big-texty-numbers-xlsx.xlsx": "A3=2147483647|A4=2147483648|A5=2147483649|A6=-2147483648"
    "|A7=-2147483649|B3=2147483647|B7=-2147483649",
    "readxl-missing-v-node-xlsx.xlsx": "C1=A + B|A2=1|B2=2|C2=None",
    "calamine-date_1904.xlsx": "A1=2021-01-01|A2=2021-01-02|A3=255:10:10|B1=15|B3=17",
    "calamine-has_x000D_.xlsx": "A1=ABC\r\nDEF",
    "calamine-merge_cells.xlsx": "A1=Row Merge|B1=None|C1=Not Merged|A2=Column Merge|B2=Chunk Merged|C2=None",
    "poi-59746_NoRowNums.xlsx": "A1=Checked|B1=Ion|K1=Study File ID|A2=true|G71=263311.587092982|I71=false",
    "poi-SampleSS.strict.xlsx": "A1=Test spreadsheet|B2=2nd row 2nd column|A3=This one is red",
    "poi-SampleSS.strict.xlsx:Sheet Number 2": "A5=1|B5=10|C5=2|D5=13",
    "roo-numbers-export.xlsx": "A1=Sheet 1",
    "roo-numbers-export.xlsx:Sheet 2": "A1=Sheet 2",
    "readxl-dates-1904.xls": "A1=2000-01-01|E1=2000-01-01",
    "calamine-sst_continue.xls": "A1=This is a long string with a serial number at the end 0001"
    "|A136=New CONTINUE block",
    "calamine-xls_formula.xls": "A1=10|A2=20|A3=110|A4=65",
    "calamine-xls_formula.xls:Sheet2": "A1=55",
}


@pytest.mark.parametrize("name", ROW_COUNTS)
def test_a_hierarchy_has_its_rows_with_no_options(api, shared, name):
    preview = Preview(api, (shared / "data/hierarchies" / name).read_bytes(), limit=0)
    assert preview.json["row_count"] == ROW_COUNTS[name]
    assert set(preview.warnings) <= {"no_header", "skipped_rows", "other_sheets", "unnamed_column"}


def test_a_taxonomy_with_a_title_needs_no_spec(api, shared):
    content = (shared / "data/hierarchies/iab/content-taxonomy-3.1.tsv").read_bytes()
    assert api.run(files={"file": ("taxonomy.tsv", content)})["outputs"]["closure"]["rows"] == 1782


def test_amounts_add_up_exactly(api, shared):
    content = (shared / "data/hierarchies/adventureworks-finance/FactFinance.csv").read_bytes()
    measures = [{"name": "total", "aggregate": "sum", "of": "column_7"}]
    steps = [
        {"name": "facts", "op": "read", "file": "facts"},
        {"name": "all", "op": "summarize", "input": "facts", "measures": measures},
    ]
    ((total,),) = api.tuples(api.run({"steps": steps}, {"facts": content}), exact=True)
    assert total == sum(Decimal(line.split("|")[6]) for line in content.decode("utf-8-sig").splitlines())
    assert round(total, 2) == Decimal("1358640412.70")


@pytest.mark.parametrize("name", CELLS)
def test_a_workbook_has_its_cells(api, shared, name):
    file, _, sheet = name.partition(":")
    content = (shared / "data/spreadsheets" / file).read_bytes()
    rows = Preview(api, content, sheet=sheet or None, header_row=0).rows
    cells = re.findall(r"([A-Z])(\d+)=([^|]*)", CELLS[name])
    assert [str(rows[int(row) - 1][ord(column) - ord("A")]) for column, row, _ in cells] == [
        c[2] for c in cells
    ]


def test_errors_and_encryption_are_named(api, shared):
    folder = shared / "data/spreadsheets"
    preview = Preview(api, (folder / "calamine-errors.xlsx").read_bytes(), header_row=0)
    errors = [re.search(r"#[^,]+", warning["detail"])[0] for warning in preview.json["warnings"]]
    assert preview.column(0) == errors == ["#DIV/0!", "#NAME?", "#VALUE!", "#NULL!", "#REF!", "#NUM!", "#N/A"]
    refused(api, (folder / "calamine-pass_protected.xlsx").read_bytes(), "encrypted_file")


def test_csv_files_have_the_values_of_the_json_beside_them(api, shared):
    files = sorted((shared / "data/spreadsheets/csv-spectrum").glob("*.csv"))
    assert len(files) == 8
    for file in files:
        rows = Preview(api, file.read_bytes()).json["rows"]
        shown = [{name: "" if value is None else str(value) for name, value in row.items()} for row in rows]
        assert shown == json.loads(file.with_suffix(".json").read_bytes()), file.name
