"""Downloads as CSV, NDJSON and .xlsx, read back by other programs and by Espalier itself."""

import csv
import datetime
import io
import json
import random
import zipfile
from decimal import Decimal

import openpyxl
import pytest
from harness.client import job_path
from openpyxl.utils.escape import unescape
from previews import Preview


def store(api, rows, **options):
    job = api.run({"steps": [{"name": "all", "op": "read", "rows": rows} | options]})
    return f"{job_path(job)}/outputs/result"


def download(api, path, kind, **query):
    reply = api.get(path, format=kind, **query)
    assert reply.status == 200, reply
    if kind == "csv":
        return list(csv.reader(io.StringIO(reply.body.decode(), newline="")))
    if kind == "ndjson":
        return [json.loads(line, parse_float=Decimal) for line in reply.body.splitlines()]
    return openpyxl.load_workbook(io.BytesIO(reply.body)).active


def test_csv_escapes_just_what_a_spreadsheet_would_run(api):
    formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", "\r=1", '=LINK("a","b")', "- item"]
    harmless = ["-5", "+1.50", "-", "+", "a=b", "'quoted"]
    path = store(api, [{"=name": text, "n": -1} for text in formulas + harmless])
    assert [row[0] for row in download(api, path, "csv")] == [
        f"'{t}" for t in ["=name", *formulas]
    ] + harmless
    plain = download(api, path, "csv", escape_formulas=False)
    assert plain == [["=name", "n"]] + [[text, "-1"] for text in formulas + harmless]


def test_csv_tells_empty_text_from_null(api):
    assert api.get(store(api, [{"a": "", "b": None, "c": "x"}]), format="csv").body == b'a,b,c\n"",,x\n'


TYPED = {
    "code": ("text", "007", "007"),
    "formula": ("text", "=1+1", "=1+1"),
    "count": ("integer", "-42", -42),
    "long": ("integer", "9007199254740993", "9007199254740993"),
    "price": ("decimal", "12.50", 12.5),
    "precise": ("decimal", "0.1234567890123456789", "0.1234567890123456789"),
    "ratio": ("float", "1e-20", 1e-20),
    "endless": ("float", "Infinity", "Infinity"),
    "flag": ("boolean", "true", True),
    "day": ("date", "2024-02-29", datetime.datetime(2024, 2, 29)),
    "early": ("date", "1850-01-01", "1850-01-01"),
    "moment": ("timestamp", "2024-02-29 13:45:10", datetime.datetime(2024, 2, 29, 13, 45, 10)),
    "never": ("timestamp", "9999-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999"),
    "last": ("timestamp", "9999-12-31 23:59:59", datetime.datetime(9999, 12, 31, 23, 59, 59)),
    "nothing": ("integer", None, None),
}


@pytest.fixture
def typed(api):
    row = {name: text for name, (_, text, _) in TYPED.items()}
    return store(api, [row], types={name: kind for name, (kind, _, _) in TYPED.items()})


def test_xlsx_has_typed_cells_but_text_for_what_a_sheet_would_change(api, typed):
    sheet = download(api, typed, "xlsx")
    assert list(sheet.values) == [tuple(TYPED), tuple(cell for _, _, cell in TYPED.values())]
    assert (sheet.freeze_panes, sheet["B2"].data_type) == ("A2", "s")


def test_xlsx_keeps_every_digit_of_a_float(api):
    rng = random.Random(1)
    floats = [
        0.1 + 0.2,
        1.7976931348623157e308,
        *(rng.random() * 10.0 ** rng.randint(-30, 30) for _ in range(200)),
    ]
    path = store(api, [{"x": repr(number)} for number in floats], types={"x": "float"})
    assert [float(x) for (x,) in download(api, path, "xlsx").iter_rows(min_row=2, values_only=True)] == floats


def test_a_sheet_never_gets_the_name_that_excel_reserves(api):
    job = api.run(
        {"steps": [{"name": "all", "op": "read", "rows": [{"n": 1}]}], "outputs": {"history": "all"}}
    )
    assert download(api, f"{job_path(job)}/outputs/history", "xlsx").title == "history_"


def test_xlsx_shows_the_trailing_zeros_of_a_decimal(api):
    path = store(api, [{"code": code} for code in ("1.1", "1.10", "10", "2.000")], types={"code": "decimal"})
    cells = [(cell.value, cell.number_format) for (cell,) in download(api, path, "xlsx")["A2:A5"]]
    assert cells == [(1.1, "General"), (1.1, "0.00"), (10, "General"), (2, "0.000")]


def test_ndjson_has_the_values_of_a_page_with_their_exact_digits(api, typed):
    (row,) = download(api, typed, "ndjson")
    assert [row] == api.pages(typed, exact=True)
    assert (str(row["price"]), row["long"], row["endless"]) == ("12.50", 9007199254740993, "Infinity")


def test_a_value_too_long_for_a_cell_is_refused_before_the_first_byte(api):
    fits = store(api, [{"note": "é" * 32_767}])
    assert download(api, fits, "xlsx")["A2"].value == "é" * 32_767
    reply = api.get(store(api, [{"note": "x"}] * 40_000 + [{"note": "x" * 32_768}]), format="xlsx")
    assert (reply.status, reply.json["code"], reply.json["location"]["column"]) == (
        422,
        "sheet_limit",
        "note",
    )


def test_problems_download_in_every_format(api):
    path = job_path(api.run(files={"file": "id,parent\nA,\nB,=X\n"}, id="id", parent="parent")) + "/problems"
    (problem,) = api.pages(path)
    assert download(api, path, "ndjson") == [problem]
    assert list(download(api, path, "xlsx").values) == [tuple(problem), tuple(problem.values())]
    assert download(api, path, "csv")[1][:3] == ["orphan", "B", "'=X"]


@pytest.mark.parametrize("seed", range(4))
def test_any_text_and_any_name_come_back_whole(api, seed):
    rng = random.Random(seed)
    pieces = [*"a,;\"' \t\n\r\\<&\x01\x1f\x7fé😀\u2028\ufffe", "_x0041_", "<r>", "</r>", "]]>", "=1"]

    def text():
        return (
            rng.choice(["x", "<r>", "=", "\\"])
            + "".join(rng.choices(pieces, k=6))
            + rng.choice(["x", "</r>"])
        )

    names = [f"{text()}{'long' * 30}{number}" for number in range(4)]
    rows = [[text() for _ in names] for _ in range(60)]
    path = store(api, [dict(zip(names, row, strict=True)) for row in rows])
    assert download(api, path, "csv", escape_formulas=False) == [names, *rows]
    assert download(api, path, "ndjson") == [dict(zip(names, row, strict=True)) for row in rows]
    assert [[unescape(cell) for cell in row] for row in download(api, path, "xlsx").values] == [names, *rows]
    for kind in ("csv", "ndjson", "xlsx"):
        again = Preview(api, api.get(path, format=kind, escape_formulas=False).body, header_row=1)
        assert (again.names, again.rows) == (names, rows)


def test_the_widest_table_comes_back_whole_in_every_format(api):
    row = {f"column {number}": f"value {number:020}" for number in range(1500)}
    path = store(api, [row])
    assert download(api, path, "ndjson") == [row]
    assert download(api, path, "csv") == [list(row), list(row.values())]
    assert list(download(api, path, "xlsx").values) == [tuple(row), tuple(row.values())]


def test_long_downloads_have_every_row_once_and_in_order(api):
    count = 70_001
    text = "n,word\n" + "".join(f"{number},w{number % 97}\n" for number in range(count))
    job = api.run({"steps": [{"name": "all", "op": "read", "file": "file"}]}, {"file": text})
    (output,) = job["outputs"].values()
    assert api.get(output["url"], format="csv").body.decode() == text
    assert [row["n"] for row in download(api, output["url"], "ndjson")] == list(range(count))

    body = api.get(output["url"], format="xlsx", where="n >= 30000").body
    assert zipfile.ZipFile(io.BytesIO(body)).testzip() is None
    sheet = openpyxl.load_workbook(io.BytesIO(body), read_only=True).active
    assert (sheet.max_row, sheet.max_column) == (count - 30_000 + 1, 2)
    assert list(sheet.values)[1:] == [(number, f"w{number % 97}") for number in range(30_000, count)]
