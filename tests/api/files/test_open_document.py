"""OpenDocument spreadsheets, and the choice of a sheet behind a cover."""

from decimal import Decimal

import pytest
from previews import Preview, refused
from workbooks import xlsx, zipped

SPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
    for prefix in ("office", "table", "text", "style", "fo")
)
PADDING = (
    '<table:table-row table:number-rows-repeated="1048000">'
    '<table:table-cell table:number-columns-repeated="16384"/></table:table-row>'
)


def cell(shown="", kind="string", more=""):
    return f'<table:table-cell office:value-type="{kind}" {more}><text:p>{shown}</text:p></table:table-cell>'


def row(*cells, more=""):
    written = "".join(each if each.startswith("<table:") else cell(each) for each in cells)
    return f"<table:table-row {more}>{written}</table:table-row>"


def sheet(*rows, name="Units", more=""):
    return f'<table:table table:name="{name}" {more}>{"".join(rows)}{PADDING}</table:table>'


def ods(*sheets, styles=""):
    content = (
        f"<office:document-content {SPACES}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:spreadsheet>{''.join(sheets)}</office:spreadsheet></office:body>"
        "</office:document-content>"
    )
    return zipped({"content.xml": content})


def test_every_kind_of_cell(api):
    cells = {
        cell("0,30", "float", 'office:value="0.30000000000000004"'): Decimal("0.3"),
        cell("12%", "percentage", 'office:value="0.12"'): Decimal("0.12"),
        cell("1.200 €", "currency", 'office:value="1200"'): 1200,
        cell("00042", "float", 'office:value="42"'): "00042",
        cell("4.3.24", "date", 'office:date-value="2024-03-04T00:00:00"'): "2024-03-04",
        cell("9:30", "time", 'office:time-value="PT09H30M00S"'): "09:30:00",
        cell("WAHR", "boolean", 'office:boolean-value="true"'): True,
        cell('a<text:s text:c="2"/><text:span>b</text:span><text:tab/>c</text:p><text:p>d'): "a  b\tc\nd",
        cell("</text:p><office:annotation><text:p>Check</text:p></office:annotation><text:p>x"): "x",
        cell("#DIV/0!", more='table:formula="of:=1/0" office:string-value=""'): "#DIV/0!",
        '<table:table-cell table:formula="of:=1+1"/>': None,
    }
    preview = Preview(api, ods(sheet(row(*cells))), header_row=0)
    assert (preview.read["format"], preview.rows) == ("ods", [list(cells.values())])
    assert set(preview.warnings) == {"error_cell", "formula_without_value"}


def test_repeats_and_merges(api):
    rows = [
        row("unit", "a", "b"),
        row(
            cell("Sales", more='table:number-rows-spanned="2"'),
            cell("x", more='table:number-columns-repeated="2"'),
        ),
        row("<table:covered-table-cell><text:p>hidden</text:p></table:covered-table-cell>", "y", "z"),
        row("Legal", "<table:table-cell/>", "w", more='table:number-rows-repeated="2"'),
    ]
    wanted = [["Sales", "x", "x"], ["Sales", "y", "z"], ["Legal", None, "w"], ["Legal", None, "w"]]
    assert Preview(api, ods(sheet(*rows))).rows == wanted


def test_repeats_cost_nothing_until_they_hold_a_value(start_daemon):
    api = start_daemon(job_memory_mb=64).api
    many = 'table:number-rows-repeated="16000000"'
    table = sheet(row("id", "parent"), PADDING, PADDING, row("A", "B"))
    assert Preview(api, ods(table, sheet(row("x", more=many), name="Other"))).rows == [["A", "B"]]
    refused(api, ods(sheet(row("x", more=many))), "memory_limit")
    refused(api, ods(sheet(row(cell("x", more='table:number-columns-repeated="16000"')))), "column_limit")
    refused(api, ods(sheet(row("x", more='table:number-rows-repeated="99999999999"'))), "malformed_file")
    refused(api, ods(sheet(row('<text:s text:c="999999999"/>x'))), "cell_limit")


def test_indents_and_groups(api):
    styles = "".join(
        f'<style:style style:name="in{n}">'
        f'<style:paragraph-properties fo:margin-left="{n * 0.353}cm"/></style:style>'
        for n in range(3)
    )
    column = '<table:table-column table:default-cell-style-name="in1"/>'
    top, fruit, apple = row(cell("Food", more='table:style-name="in0"')), row("Fruit"), row("Apple")
    indented = sheet(column, top, fruit, row(cell("Apple", more='table:style-name="in2"')))
    group = "<table:table-row-group>{}</table:table-row-group>".format
    grouped = sheet(row("name"), top, group(fruit + group(apple)))
    for table in (indented, grouped):
        assert Preview(api, ods(table, styles=styles), indent="true").rows == [
            ["Food", 0],
            ["Fruit", 1],
            ["Apple", 2],
        ]


def test_hidden_sheets_are_passed_over(api):
    styles = '<style:style style:name="off"><style:table-properties table:display="false"/></style:style>'
    hidden = sheet(row("id"), row("old"), name="Old", more='table:style-name="off"')
    preview = Preview(api, ods(hidden, sheet(row("id"), row("new")), styles=styles))
    assert (preview.json["sheets"], preview.rows) == (["Old", "Units"], [["new"]])


def test_an_encrypted_file_is_named(api):
    parts = {"content.xml": "\x01", "META-INF/manifest.xml": "<manifest:encryption-data/>"}
    refused(api, zipped(parts), "encrypted_file")


TABLE = [["id", "parent"], ["A", None], ["B", "A"]]


@pytest.mark.parametrize(
    ("name", "cover"),
    [
        ("Sheet1", [["Units"]]),
        ("Sheet1", [["Units"], [], ["The next sheet has the list."]]),
        ("Sheet1", [["Units"], ["Author:", "HR"], ["Date:", "March"], ["Version:", 2]]),
        ("Sheet1", [["Annual report"], [], ["By Finance"]]),
        ("Contents", [["Sheet", "Holds"], ["Units", "The units"], ["Notes", "Notes"]]),
    ],
)
def test_a_cover_gives_way_to_the_one_table(api, name, cover):
    sheets = {name: cover, "Units": TABLE, "Notes": [["See the staff handbook for more."]]}
    preview = Preview(api, xlsx(sheets))
    assert (preview.read["sheet"], preview.rows) == ("Units", TABLE[1:])
    assert '"More"' in refused(api, xlsx({**sheets, "More": TABLE}), "ambiguous_file")["hint"]


def test_a_list_of_one_column_is_no_cover(api):
    paths = [["path"], ["Food > Fruit > Apples"], ["Food > Bread"]]
    assert Preview(api, xlsx({"Paths": paths, "Units": TABLE})).read["sheet"] == "Paths"
