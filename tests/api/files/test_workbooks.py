""".xlsx and .xls workbooks: their cells, sheets, faults and limits."""

import datetime
import gzip
import random
import struct
from decimal import Decimal

import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900
from previews import Preview, refused
from workbooks import compound_file, raw_xlsx, record, wide_string, xls, xlsx, zipped


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (42, "00000", "00042"),
        (1234567, "00000", 1234567),
        (12345678, "000\\-00\\-0000", "012-34-5678"),
        (42, "0000_ ", "0042"),
        (42, '"EMP-"0000', "EMP-0042"),
        (12345, "\\E000", "E12345"),
        (101.1, "0000.00", "0101.10"),
        (8471.3, "0000.00", "8471.30"),
        (101.125, "0000.00", "101.125"),
        (5.5, "00.00", "5.5"),
        (42, '00" pcs"', 42),
        (0.125, "0.0%", Decimal("0.125")),
        (1234.5, '[Red]#,##0.00" days"', Decimal("1234.5")),
        (3, "[$-409]0.00\\ \\m", 3),
        (45355, "d-mmm-yy", "2024-03-04"),
        (45355, "[$-F800]dddd, mmmm dd, yyyy", "2024-03-04"),
        (45355.75, "m/d/yy h:mm", "2024-03-04T18:00:00Z"),
        (0.395833333333333, "h:mm", "09:30:00"),
        (1.5, "[h]:mm", "36:00:00"),
        (45355.75, "h:mm", "18:00:00"),
        (45355.75, "[$-F400]h:mm:ss\\ AM/PM", "18:00:00"),
        (45355, "[$-F800]", "2024-03-04"),
        (45355, '[$-411]ggge"年"', "2024-03-04"),
        (45355, '[=0]"";yyyy-mm-dd', "2024-03-04"),
        (45355, "[<1]h:mm;dd/mm/yyyy", "2024-03-04"),
        (0.75, "[<1]h:mm;dd/mm/yyyy", "18:00:00"),
        (12, "[>9999]dd/mm/yyyy;General", 12),
        (12, "0.00E+00", 12),
        (12, "[Blue]General", 12),
        (2958465.999999999, "yyyy-mm-dd hh:mm:ss", "9999-12-31T23:59:59.999Z"),
        (2958466, "yyyy-mm-dd hh:mm:ss", "9999-12-31T23:59:59.999Z"),
    ],
)
def test_a_cells_format_says_what_its_number_is(api, number, code, shown):
    def set_format(book):
        book.active["A2"].number_format = code

    (value,) = Preview(api, xlsx([["value"], [number]], set_format)).column(0)
    assert str(value) == str(shown)


def test_numbers_have_no_noise(api):
    stored = ["7.0", "0.30000000000000004", "1.1000000000000001", "1E-3", "1.2E+17", "12345678901234567"]
    preview = Preview(api, raw_xlsx([f"<c><v>{number}</v></c>" for number in stored]))
    assert [str(value) for value in preview.column(0)] == [
        "7",
        "0.3",
        "1.1",
        "0.001",
        "120000000000000000",
        "12345678901234567",
    ]


def test_ids_match_whether_their_cells_are_numbers_or_text(api):
    job = api.run(files={"file": ("book.xlsx", xlsx([["id", "parent"], [1.0, None], ["2", 1], ["03", "1"]]))})
    assert api.tuples(job, "nodes", "node_id", "parent_id") == [("1", None), ("2", "1"), ("03", "1")]


def test_strings_lose_their_phonetics_and_escapes(api):
    strings = "<si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウ</t></rPh></si>"
    strings += "<si><t>a_x000A_b_x005F_x0041_ _xD83D__xDE00_&amp;</t></si>"
    preview = Preview(api, raw_xlsx(['<c t="s"><v>0</v></c><c t="s"><v>1</v></c>'], strings), header_row=0)
    assert preview.rows == [["東京", "a\nb_x0041_ 😀&"]]


def test_errors_are_text_and_formulas_without_values_are_nulls_that_name_their_cells(api):
    book = xlsx([["id", "pay"], ["A", 1], ["B", "#N/A"], ["C", "=B2*2"]])
    preview = Preview(api, book)
    assert (preview.types[1], preview.column(1)) == ("text", ["1", "#N/A", None])
    assert preview.warnings["error_cell"]["location"] == {
        "file": "file",
        "sheet": "Staff",
        "row": 3,
        "column": "B",
    }
    assert "B4" in preview.warnings["formula_without_value"]["detail"]
    settled = Preview(api, book, null_values="#N/A")
    assert (settled.column(1), list(settled.warnings)) == ([1, None, None], ["formula_without_value"])


def test_a_name_or_code_merged_across_rows_holds_for_each_but_an_amount_counts_once(api):
    def merge(book):
        for cells in ("A2:A3", "B2:B3", "D2:D3"):
            book.active.merge_cells(cells)

    rows = [
        ["group", "parent id", "item", "cost"],
        ["Fruit", 7, "Apple", 5],
        [None, None, "Pear"],
        [None, None, "Nut", 2],
    ]
    preview = Preview(api, xlsx(rows, merge))
    assert preview.rows == [["Fruit", 7, "Apple", 5], ["Fruit", 7, "Pear", None], [None, None, "Nut", 2]]
    assert "D2" in preview.warnings["merged_cells"]["detail"]


SHEETS = {
    "North": [["id", "pay"], ["A", 1]],
    "Secret": [["id"], ["X"]],
    "Empty": [],
    "South": [["Southern staff"], [], ["Pay", "ID", "site"], [2.5, "B", "Hull"]],
}


@pytest.fixture(params=["xlsx", "xls"])
def book(request):
    if request.param == "xls":
        return xls(SHEETS, hidden=["Secret"])
    return xlsx(SHEETS, lambda book: setattr(book["Secret"], "sheet_state", "veryHidden"))


def test_the_first_sheet_is_read_and_the_others_are_named(api, book):
    preview = Preview(api, book)
    assert (preview.json["sheets"], preview.read["sheet"], preview.rows) == (
        list(SHEETS),
        "North",
        [["A", 1]],
    )
    assert preview.warnings["other_sheets"]["detail"].endswith('not "Secret" (hidden), "South"')


def test_a_sheet_is_chosen_by_name(api, book):
    assert Preview(api, book, sheet="secret").rows == [["X"]]
    assert 'Did you mean "South"' in refused(api, book, "unknown_sheet", sheet="Suoth")["hint"]
    refused(api, book, "empty_file", sheet="Empty")


def test_a_star_stacks_the_visible_sheets_by_column_name(api, book):
    preview = Preview(api, book, sheet="*")
    assert preview.names == ["id", "pay", "site", "sheet"]
    assert preview.rows == [["A", 1, None, "North"], ["B", Decimal("2.5"), "Hull", "South"]]
    assert "columns_differ" in preview.warnings


def test_units_and_totals_are_named_and_can_be_left_out(api):
    book = xlsx([["id", "pay"], [None, "EUR"], ["A", 1], ["B", 2], ["Total", 3], [], ["Source: HR"]])
    found = Preview(api, book)
    assert (found.rows, set(found.warnings)) == (
        [["A", 1], ["B", 2]],
        {"units_row", "totals_row", "footer_row"},
    )
    preview = Preview(api, book, first_row=3, last_row=4)
    assert (preview.rows, preview.warnings) == ([["A", 1], ["B", 2]], {})


def test_every_kind_of_xls_cell(api):
    def cell(kind, layout, *values, after=b""):
        return lambda row, column: record(kind, f"3H{layout}", row, column, 0, *values) + after

    row = [
        cell(0x27E, "i", -5 << 2 | 2),
        cell(0x27E, "i", 1234 << 2 | 3),
        cell(0x06, "d8x", 2.5),
        cell(0x06, "6xH8x", 0xFFFF, after=record(0x207, tail=wide_string("made 😀"))),
        cell(0x205, "2B", 1, 0),
        cell(0x205, "2B", 0x07, 1),
        (42, "00000"),
        cell(0xBD, "iHiH", 1 << 2 | 2, 0, 2 << 2 | 2, 8),
    ]
    preview = Preview(api, xls({"Cells": [row]}), header_row=0)
    assert preview.rows == [[-5, Decimal("12.34"), Decimal("2.5"), "made 😀", True, "#DIV/0!", "00042", 1, 2]]
    assert "F1 holds the error #DIV/0!" in preview.warnings["error_cell"]["detail"]


def looping_xls():
    """Its first sector of records names itself as the next."""
    content = bytearray(xls(SHEETS))
    struct.pack_into("<I", content, 512 + 2 * 4, 2)
    return bytes(content)


FAULTS = {
    "encrypted xlsx": (compound_file(b"", "EncryptionInfo"), "encrypted_file", "encrypted"),
    "encrypted xls": (xls(SHEETS, settings=record(0x2F, "H", 1)), "encrypted_file", "encrypted"),
    "Word": (compound_file(b"", "WordDocument"), "unsupported_file", "no workbook"),
    "OpenDocument": (
        zipped({"content.xml": "<a><body><text/></body></a>"}),
        "unsupported_file",
        "OpenDocument",
    ),
    "zipped CSV": (zipped({"staff.csv": "id\n1\n"}), "unsupported_file", "no workbook"),
    "short xlsx": (xlsx(SHEETS)[:-40], "malformed_file", "cut short"),
    "short xls": (xls(SHEETS)[:1800], "malformed_file", "cut short"),
    "looping xls": (looping_xls(), "malformed_file", "mixed up"),
    "DOCTYPE": (raw_xlsx([], prolog='<!DOCTYPE a [<!ENTITY b "c">]>'), "malformed_file", "DOCTYPE"),
    "deep XML": (raw_xlsx(["<a>" * 300 + "</a>" * 300]), "malformed_file", "nested"),
    "lost string": (raw_xlsx(['<c t="s"><v>9</v></c>']), "malformed_file", "text is missing"),
    "no data": (xlsx([]), "empty_file", "no visible sheet"),
    "wide": (raw_xlsx(["<c><v>1</v></c>" * 1501]), "column_limit", "1500"),
    "diagonal": (raw_xlsx(["<c/>" * n + "<c><v>1</v></c>" for n in range(1501)]), "column_limit", "1500"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_workbook_that_cannot_be_read_says_why(api, fault):
    content, code, words = FAULTS[fault]
    assert words in refused(api, content, code)["detail"]


def test_a_sparse_sheet_costs_only_its_cells_and_unpacking_is_bounded(start_daemon):
    api = start_daemon(max_upload_mb=1, job_memory_mb=64).api
    sparse = raw_xlsx(['<c r="A1"><v>1</v></c>', '<c r="XFD1048576"><v>2</v></c>'])
    assert Preview(api, sparse).rows == [[1, None], [None, 2]]
    padding = " " * 11 * 2**20
    for content in (raw_xlsx([padding]), gzip.compress(padding.encode())):
        assert str(10 * 2**20) in refused(api, content, "unpack_limit")["detail"]


@pytest.mark.parametrize("seed", range(12))
def test_what_openpyxl_writes_is_read_back(api, seed):
    rng = random.Random(seed)
    start = datetime.datetime(1904, 1, 2)
    makers = {
        "text": lambda: "x" + "".join(rng.choices("a <&>\"'\n\té中😀_", k=rng.randint(0, 8))) + "x",
        "integer": lambda: rng.randint(-(10 ** rng.randint(1, 14)), 10**14),
        "decimal": lambda: Decimal(rng.randrange(1, 10 ** rng.randint(1, 14), 2)).scaleb(-rng.randint(1, 9)),
        "boolean": lambda: rng.random() < 0.5,
        "date": lambda: start.date() + datetime.timedelta(rng.randint(0, 80_000)),
        "timestamp": lambda: start + datetime.timedelta(seconds=rng.randrange(1, 6 * 10**9, 2)),
    }
    kinds = rng.sample(list(makers), len(makers))
    rows = [[makers[kind]() if rng.random() < 0.9 else None for kind in kinds] for _ in range(60)]
    epoch = rng.choice([CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900])
    preview = Preview(api, xlsx([kinds, *rows], epoch=epoch))

    def shown(value):
        if isinstance(value, datetime.date):
            return value.isoformat() + "Z" * isinstance(value, datetime.datetime)
        return value

    assert preview.names == preview.types == kinds
    assert preview.rows == [[shown(value) for value in row] for row in rows]
