"""One small hierarchy, saved in every way that people save tables, always gives the same table."""

import csv
import datetime
import gzip
import io
import json
import re
import unicodedata
from decimal import Decimal

import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from previews import Preview
from workbooks import STRICT, USUAL, raw_xlsx, record, rewritten, xls, xlsx

HEADER = ["id", "parent", "name", "amount", "since"]
ROWS = [
    ["007", None, "Zoë Müller", Decimal("1250.5"), "2021-03-15"],
    ["1.10", "007", "Smith, John; Jr", Decimal("980.25"), "2022-11-02"],
    ["1.1", "007", 'Ana "Nita" María', Decimal("1200000.75"), "2020-01-31"],
    ["1E5", "1.10", "O'Neil\nSales", Decimal("-45.1"), "2023-07-04"],
    ["NA", "1E5", "René | Côté", Decimal("0.65"), "2019-12-25"],
]
DECIMAL_COMMA = str.maketrans(",.", ".,")

AMOUNTS = {
    "decimal comma": lambda n: f"{n}".translate(DECIMAL_COMMA),
    "thousands commas": lambda n: f"{n:,}",
    "thousands points": lambda n: f"{n:,}".translate(DECIMAL_COMMA),
    "thousands spaces": lambda n: f"{n:,}".replace(",", " ").replace(".", ","),
    "thousands no-break spaces": lambda n: f"{n:,}".replace(",", "\u202f"),
    "thousands apostrophes": lambda n: f"{n:,}".replace(",", "'"),
    "exponents": lambda n: f"{n:e}",
    "no leading zero": lambda n: f"{n}".removeprefix("0"),
    "brackets": lambda n: f"({-n})" if n < 0 else f"{n}",
    "trailing minus": lambda n: f"{-n}-" if n < 0 else f"{n}",
    "minus sign": lambda n: f"{n}".replace("-", "\u2212"),
    "plus sign": lambda n: f"{n:+}",
    "dollars": lambda n: f"(${-n:,})" if n < 0 else f"${n:,}",
    "euros": lambda n: f"{n:,}\u00a0€".translate(DECIMAL_COMMA),
    "percentages": lambda n: f"{n * 100}%",
}
DATES = [
    "%d/%m/%Y",
    "%-m/%-d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%Y/%m/%d",
    "%d-%b-%y",
    "%B %-d, %Y",
    "%a, %d %b %Y",
]


def table(amount=str, day=str):
    return [HEADER] + [[*row[:3], amount(row[3]), day(datetime.date.fromisoformat(row[4]))] for row in ROWS]


def each_text(rows, change):
    return [[change(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]


def as_csv(rows=None, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows or table())
    return out.getvalue()


def records(rows=None):
    header, *rows = rows or table(float)
    return [dict(zip(header, row, strict=True)) for row in rows]


def as_json(rows=None, **style):
    return json.dumps(records(rows), **style)


def as_ndjson(rows=None, end="\n"):
    return "".join(json.dumps(row) + end for row in records(rows))


NATIVE = table(float, lambda day: day)

VALUES = (
    {"plain": table()}
    | {name: table(amount) for name, amount in AMOUNTS.items()}
    | {f"dates {layout}": table(day=lambda day, layout=layout: day.strftime(layout)) for layout in DATES}
    | {
        "mixed dates": table(day=lambda day: day.strftime(["%F", "%d/%m/%Y", "%-d %B %Y"][day.year % 3])),
        "decomposed accents": each_text(table(), lambda text: unicodedata.normalize("NFD", text)),
        "padded": each_text(table(), lambda text: f"  {text} "),
        "padded with other spaces": each_text(table(), lambda text: f"\u00a0{text}\u3000\u200b"),
    }
)
LAYOUTS = {
    "title": lambda rows: [["Staff list"], *rows],
    "title and gap": lambda rows: [["Staff list, all units; final"], [], *rows],
    "padded title": lambda rows: [["Staff list", *[None] * 4], [None] * 5, *rows],
    "export lines": lambda rows: [["Exported:", "2024-03-04"], ["User", "hr"], ["Rows", 5], *rows],
    "group headings": lambda rows: [["Post", None, "Holder", None, None], *rows],
    "empty rows first": lambda rows: [[], [], *rows],
    "empty rows between": lambda rows: [part for row in rows for part in (row, [])],
    "bare separators": lambda rows: [*rows[:3], [None] * 5, *rows[3:], [None] * 5, [" "]],
    "trailing empty column": lambda rows: [[*row, None] for row in rows],
    "trailing separator in data": lambda rows: [rows[0]] + [[*row, None] for row in rows[1:]],
}


def inline_rows(runs):
    def cell(value):
        pieces = [value[:2], value[2:]] if runs else [value]
        texts = [f'<t xml:space="preserve">{piece}</t>' for piece in pieces]
        return f'<c t="inlineStr"><is>{"".join(f"<r>{t}</r>" if runs else t for t in texts)}</is></c>'

    return ["".join(cell(value) if value else "<c/>" for value in row) for row in table()]


def strict(part):
    return part.replace(USUAL[0], STRICT[0]).replace(USUAL[1], STRICT[1])


def prefixed(part):
    if f'xmlns="{USUAL[0]}"' not in part:
        return part
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", part).replace('xmlns="', 'xmlns:x="')


def hide_first(book):
    book.worksheets[0].sheet_state = "hidden"
    book.active = 1


def serials(epoch):
    return table(float, lambda day: ((day - epoch).days, "dd/mm/yyyy"))


FORMS = {
    **{f"csv {name}": as_csv(rows) for name, rows in VALUES.items()},
    **{f"csv semicolons {name}": as_csv(rows, delimiter=";") for name, rows in VALUES.items()},
    **{f"csv {name}": as_csv(layout(table())) for name, layout in LAYOUTS.items()},
    **{f"csv tabs {name}": as_csv(layout(table()), delimiter="\t") for name, layout in LAYOUTS.items()},
    "csv pipes": as_csv(delimiter="|"),
    "csv sep line": "sep=^\r\n" + as_csv(delimiter="^"),
    "csv CRLF": as_csv(lineterminator="\r\n"),
    "csv CR": as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "csv mixed line ends": as_csv(table()[:2], lineterminator="\r\n") + as_csv(table()[2:]),
    "csv no last line end": as_csv().rstrip(),
    "csv DOS end mark": as_csv() + "\x1a",
    "csv byte-order mark": "\ufeff" + as_csv(quoting=csv.QUOTE_ALL),
    "csv spaces after separators": as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "csv title with as many commas": "Staff, all units, Monday, March 4, final\n" + as_csv(),
    "csv title with more commas": "Staff, all units, all sites, Monday, March 4, 2024\n" + as_csv(),
    "csv title with the other separator": "Staff, all units, final\n" + as_csv(delimiter=";"),
    "csv comments": "# made by hr, 2024\n# do not edit\n" + as_csv(),
    "csv rule under the header": as_csv([HEADER, ["--", "------", "----", "---", "---"], *table()[1:]]),
    "csv codes as formulas": as_csv([HEADER] + [[f'="{row[0]}"', *row[1:]] for row in table()[1:]]),
    "csv gzip": gzip.compress(as_csv().encode()),
    "csv gzip in two members": b"".join(
        gzip.compress(as_csv(r).encode()) for r in (table()[:2], table()[2:])
    ),
    "csv windows-1252": (as_csv().encode("cp1252"), {"encoding": "windows-1252"}),
    "csv utf-16": (as_csv(delimiter="\t").encode("utf-16"), {"encoding": "utf-16"}),
    "csv no header": (as_csv(table()[1:]), {"names": HEADER}),
    **{f"json {name}": as_json(rows) for name, rows in VALUES.items()},
    "json numbers": as_json(),
    "json indented": "\ufeff" + as_json(indent=2, ensure_ascii=False).replace("\n", "\r\n"),
    "json keys left out": json.dumps(records()[:1] + [dict(reversed(r.items())) for r in records()[1:]]),
    "json wrapped": json.dumps({"count": 5, "items": records()}),
    "json lines": as_ndjson(),
    "json lines with gaps": as_ndjson(end="\r\n\r\n"),
    "json gzip": gzip.compress(as_ndjson().encode()),
    **{f"xlsx {name}": xlsx(rows) for name, rows in VALUES.items()},
    **{f"xlsx {name}": xlsx(layout(NATIVE)) for name, layout in LAYOUTS.items()},
    "xlsx numbers and dates": xlsx(NATIVE),
    "xlsx 1904": xlsx(NATIVE, epoch=CALENDAR_MAC_1904),
    "xlsx ISO dates": xlsx(NATIVE, iso_dates=True),
    "xlsx away from the corner": xlsx([[], []] + [[None, None, *row] for row in NATIVE]),
    "xlsx merged title": xlsx([["Staff list"], *NATIVE], lambda book: book.active.merge_cells("A1:E1")),
    "xlsx after an empty sheet": xlsx({"Empty": [], "Staff": NATIVE}),
    "xlsx after a hidden sheet": xlsx({"Lists": [["a"], [1]], "Staff": NATIVE}, hide_first),
    "xlsx inline strings": raw_xlsx(inline_rows(runs=False)),
    "xlsx rich strings": raw_xlsx(inline_rows(runs=True)),
    "xlsx strict": rewritten(xlsx(NATIVE), strict),
    "xlsx prefixes": rewritten(xlsx(NATIVE), prefixed),
    "xlsx formulas": rewritten(xlsx(NATIVE), lambda part: part.replace("<v>", "<f>Other!A1</f><v>")),
    "xlsx with macros": rewritten(
        xlsx(NATIVE),
        lambda part: re.sub(r"openxml[\w.-]+\.sheet\.main", "ms-excel.sheet.macroEnabled.main", part),
    ),
    "xlsx gzip": gzip.compress(xlsx(NATIVE)),
    "xlsx no header": (xlsx(NATIVE[1:]), {"names": HEADER}),
    "xls": xls({"Staff": serials(datetime.date(1899, 12, 30))}),
    "xls 1904": xls({"Staff": serials(datetime.date(1904, 1, 1))}, settings=record(0x22, "H", 1)),
    "xls after a hidden sheet": xls({"Lists": [["a"]], "Staff": LAYOUTS["title"](table())}, hidden=["Lists"]),
}
FORMS = {name: form if isinstance(form, tuple) else (form, {}) for name, form in FORMS.items()}
EXPECTED_WARNINGS = {
    "skipped_rows": "title|export|headings|comments|xls after",
    "other_sheets": "hidden",
    "units_dropped": "dollars|euros|percentages",
    "two_digit_years": "%y",
    "no_header": "no header",
    "wrapped_rows": "wrapped",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table_whatever_the_file_is_called(api, form):
    content, options = FORMS[form]
    preview = Preview(api, content, "staff.xls", **options)
    assert (preview.names, preview.rows) == (HEADER, ROWS)
    assert preview.types == ["text", "text", "text", "decimal", "date"]
    assert set(preview.warnings) == {
        code for code, forms in EXPECTED_WARNINGS.items() if re.search(forms, form)
    }


@pytest.mark.parametrize("form", ["csv tabs title", "csv semicolons euros", "json lines", "xlsx 1904", "xls"])
def test_a_job_finds_the_same_hierarchy_and_records_what_was_detected(api, form):
    job = api.run(files={"file": ("staff", FORMS[form][0])})
    assert api.tuples(job, "nodes", "node_id", "parent_id", "level") == [
        ("007", None, 0),
        ("1.10", "007", 1),
        ("1.1", "007", 1),
        ("1E5", "1.10", 2),
        ("NA", "1E5", 3),
    ]
    detected = Preview(api, FORMS[form][0]).read
    assert detected.items() <= job["spec"]["steps"][0].items()
    assert Preview(api, FORMS[form][0], **detected).rows == ROWS
