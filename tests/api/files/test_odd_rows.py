"""Totals, notes, units, headings and later headers are skipped or refused, and data never is."""

import csv
import io
import random
from decimal import Decimal

import pytest
from previews import Preview, refused
from workbooks import xlsx

START = "id,parent,n/A,,1/B,A,2/C,A,3/"


def lines(rows):
    return rows.replace("/", "\n") + "\n"


@pytest.fixture(params=["csv", "xlsx"])
def saved(request):
    def as_workbook(rows):
        cells = csv.reader(io.StringIO(lines(rows)))
        return xlsx([[int(cell) if cell.isdigit() else cell or None for cell in row] for row in cells])

    return lines if request.param == "csv" else as_workbook


@pytest.mark.parametrize(
    ("rows", "code", "row"),
    [
        (START + "Total,,6", "totals_row", 5),
        (START + "/Итого,,6", "totals_row", 6),
        (START + "Total of all units,-,6", "totals_row", 5),
        (START + "Grand total (3 rows),,6//Source: HR,,", "totals_row", 5),
        (START + ",,6", "totals_row", 5),
        (START + "All,,6", "totals_row", 5),
        (START + "/Made by the HR system,,", "footer_row", 6),
        (START + "(3 rows affected)", "footer_row", 5),
        (START + "```", "footer_row", 5),
        (START + "* provisional,,/** estimated,,", "footer_row", 5),
        ("id,parent,n/A,,1/B,A,2/Subtotal,,3/C,A,3/Subtotal,,3/Total,,6", "totals_row", 4),
        ("id,parent,n/A,,1/id,parent,n/B,A,2//ID,Parent,N/C,A,3", "repeated_header", 3),
        ("id,parent,n/,,kg/A,,1/B,A,2/C,A,3", "units_row", 2),
    ],
)
def test_what_is_plainly_not_data_is_skipped_and_named(api, saved, rows, code, row):
    preview = Preview(api, saved(rows))
    assert preview.rows == [["A", None, 1], ["B", "A", 2], ["C", "A", 3]]
    assert preview.warnings[code]["location"]["row"] == row and "skipped" in preview.warnings[code]["detail"]
    kept = Preview(api, saved(rows), odd_rows="keep")
    assert len(kept.rows) == len([line for line in rows.split("/") if line]) - 1 and code not in kept.warnings


@pytest.mark.parametrize(
    ("rows", "row", "option", "left"),
    [
        (START + "Total,,7", 5, {"last_row": 4}, 3),
        (START + "/code,name,/A,Ann,", 6, {"last_row": 5}, 3),
        (START + "/site,town,area/X,Hull,9", 6, {"last_row": 5}, 3),
        (START + "parent,id,n/A,D,4", 5, {"last_row": 4}, 3),
        ("id,parent,n/E1,,5/E2,E1,6/End of report,,", 4, {"last_row": 3}, 2),
        ("unit,n/Total,5/A,2/B,3", 2, {"first_row": 3}, 2),
        ("id,weight,price/Unit,kg,EUR/A,1,2/B,2,3/C,1,4", 2, {"first_row": 3}, 3),
        ("Employee,Manager/ID,ID/A,/B,A/C,A", 2, {"first_row": 3}, 3),
        ("unit,Sales,Sales/,2023,2024/A,1,2/B,3,4", 2, {"first_row": 3}, 2),
        ("unit,Actual,Budget/unit,2023,2024/A,1,2/B,3,4", 2, {"first_row": 3}, 2),
        ("id,parent,Month,/,,1,2/A,,10,20/B,A,30,40/C,A,50,60", 2, {"first_row": 3}, 3),
        ("Account,Parent,Amount,Amount/Code,Code,2023,2024/A,,1,2/B,A,3,4", 2, {"first_row": 3}, 2),
        ("id,parent,n/E1,,5/Sales team,,/E2,E1,6/E3,E1,7", 3, {}, 3),
        ("unit,n/A,1/B,2/Subtotal,4/C,5", 4, {}, 3),
        ("town,sex,n/X,Men,1/X,Women,2/X,Total,3/Y,Men,4/Y,Women,5/Y,Total,9", 4, {}, 4),
    ],
)
def test_what_may_be_data_is_refused_until_an_option_settles_it(api, saved, rows, row, option, left):
    problem = refused(api, saved(rows), "ambiguous_file")
    assert problem["location"]["row"] == row and "odd_rows" in problem["hint"]
    assert len(Preview(api, saved(rows), odd_rows="skip").rows) == left
    assert len(Preview(api, saved(rows), odd_rows="keep").rows) > left
    for name, number in option.items():
        ended = Preview(api, saved(rows), **option)
        assert f'"{name}" to {number}' in problem["hint"] and (len(ended.rows), ended.warnings) == (left, {})


@pytest.mark.parametrize(
    ("rows", "warnings"),
    [
        ("id,parent,n/Ann,Total,5/Total,,11/Bo,Total,6", {}),
        ("id,parent,n/A,Total,10/B,Total,32/Total,,42", {}),
        ("id,parent,n/A,All,10/B,All,32/All,,42", {}),
        ("unit,n,n/A,2023,2024/B,1,2/C,3,4", {}),
        ("parent,opened,closed/,2001,2020/A,2003,2019/A,2004,2018", {}),
        ("name,id,parent,n/A,1,9,10/B,2,9,32/Total,9,,42", {}),
        ("id,parent,name,n/1,9,A,10/2,9,B,32/9,,Total,42", {}),
        ("top,unit,n/Total,A,10/Total,B,32/Total,,42", {}),
        ("path,n/Total > A,10/Total > B,32/Total,42", {}),
        ("firm,n/Shell,5/Total Energies,5/Eni,7", {}),
        ("firm,n/Shell,5/Eni,7/Total Energies,9", {"totals_row": 4}),
        ("id,parent,n/E1,Head office,5/Head office,,/E2,E1,6", {}),
        ("id,parent,n/E1,,5/E2,E1,6/Headcount,2,", {"footer_row": 4}),
        ("id,parent/E1,/E2,E1/Misc,/E3,E1", {"heading_row": 4}),
        ("name,boss/Bo Li,Ann Lee/Cy Wu,Ann Lee//Ann Lee,", {}),
        ("id,n,m/A,NA,NA/B,1,2/C,3,4", {"stray_text": 2}),
    ],
)
def test_data_that_looks_odd_is_kept(api, saved, rows, warnings):
    preview = Preview(api, saved(rows))
    assert len(preview.rows) == len([line for line in rows.split("/") if line]) - 1
    assert {code: warning["location"]["row"] for code, warning in preview.warnings.items()} == warnings


def test_a_last_total_among_codes_is_no_node_even_if_it_is_out_of_date(api):
    assert Preview(api, lines("code,hours,note/1.0,5,a/1.1,6,b/Total,9,all of it")).column(1) == [5, 6]


def test_a_stated_last_row_is_data_even_if_it_adds_up(api):
    assert Preview(api, lines(START + "Total,,6"), last_row=5).column(2) == [1, 2, 3, 6]


def test_a_top_that_is_named_only_far_below_is_no_heading(api):
    rows = ["E0,,0", "Head office,,", *(f"E{n},E0,1" for n in range(1, 300)), "E300,Head office,1"]
    assert Preview(api, lines("id,parent,n/" + "/".join(rows))).json["row_count"] == 302


@pytest.mark.parametrize("seed", range(8))
def test_a_report_with_subtotals_gives_the_sum_of_its_lines(api, seed):
    rng = random.Random(seed)
    marks = str.maketrans(",.", ".,") if seed % 2 else {}
    rows, amounts = [["region", "country", "town", "sales", "average"]], []

    def line(labels, values):
        figures = sum(values), sum(values) / len(values)
        rows.append([*labels, *(f"{figure:,.2f}".translate(marks) for figure in figures)])

    for region in ("North", "South", "West"):
        start = len(amounts)
        for country in (region + letter for letter in "abc"[: rng.randint(1, 3)]):
            count = rng.randint(1, 200)
            for town in range(count):
                amounts.append(Decimal(rng.randint(-9999, 999_999)) / 100)
                line([region, country, f"town {town}"], amounts[-1:])
            line([region, f"{country} total", ""], amounts[-count:])
        line([f"Total {region}", "", ""], amounts[start:])
    line(["Grand total", "", ""], amounts)
    text = "".join(";".join(row) + "\n" for row in rows)
    measures = [{"name": "total", "aggregate": "sum", "of": "sales"}]
    steps = [
        {"name": "lines", "op": "read", "file": "report"},
        {"name": "all", "op": "summarize", "input": "lines", "measures": measures},
    ]
    job = api.run({"steps": steps}, {"report": text})
    assert api.tuples(job, exact=True) == [(sum(amounts),)]
    assert {warning["code"] for warning in job["warnings"]} == {"totals_row"}


def test_the_header_is_found_again_in_the_middle_of_a_long_table(api):
    rows = "".join(f"E{n + 100_000},2\n" for n in range(20_000))
    preview = Preview(api, f"shop,sales\n{rows}shop,sales\n{rows}", limit=0)
    assert list(preview.warnings) == ["repeated_header"]


def test_a_subtotal_is_found_far_down_a_table(api):
    rows = "".join(f"North,Shop {n},2\n" for n in range(1500))
    preview = Preview(api, f"region,shop,sales\n{rows}North total,,3000\nSouth,Kiosk,7\n", limit=0)
    assert list(preview.warnings) == ["totals_row"] and "skipped" in preview.warnings["totals_row"]["detail"]


@pytest.mark.parametrize(
    "word", ["TOTAL", "Summe", "Gesamt", "Totaal", "Razem", "ИТОГО", "итого", "合計", "小计"]
)
def test_totals_in_other_languages(api, word):
    assert Preview(api, f"unit,amount\nA,1\nB,2\n{word},3\n").column(0) == ["A", "B"]
