"""The option `indent`, which measures an indented list's depths."""

import io

import pytest
from openpyxl import Workbook
from openpyxl.styles import Alignment
from previews import Preview, refused

LIST = [["Assets", None, 0], ["Current", None, 1], ["Cash", 50, 2], ["Stock", 25, 2], ["Plant", 100, 1]]


def as_text(unit, quote=""):
    lines = (f"{unit * depth}{quote}{name}{quote}, {amount or ''}\n" for name, amount, depth in LIST)
    return "Account,Amount\n" + "".join(lines)


def as_workbook(how):
    book = Workbook()
    sheet = book.active
    sheet.append(["Account", "Amount"])
    for row, (name, amount, depth) in enumerate(LIST, 2):
        sheet.append(["  " * depth * (how == "spaces") + name, amount])
        sheet.cell(row, 1).alignment = Alignment(indent=depth * (how == "format"))
        sheet.cell(row, 2).alignment = Alignment(horizontal="right", indent=row % 2)
        sheet.row_dimensions[row].outlineLevel = depth * (how == "groups")
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


FORMS = {
    "spaces": as_text("  "),
    "tabs": as_text("\t"),
    "dots": as_text(".."),
    "long dashes": as_text("— "),
    "no-break spaces": as_text("\u00a0"),
    "before quotes": as_text("   ", '"'),
    **{f"xlsx {how}": as_workbook(how) for how in ("spaces", "format", "groups")},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("indent", ["true", "Account"])
def test_depths_come_last_and_other_columns_are_typed(api, form, indent):
    preview = Preview(api, FORMS[form], indent=indent)
    assert (preview.names, preview.rows, preview.warnings) == (["Account", "Amount", "depth"], LIST, {})
    assert preview.read["indent"] == "Account"


@pytest.mark.parametrize(
    "text",
    [
        "Food\n\tFruit\n\t\tApples, red\n\tBread\nHome",
        "- Food\n  - Fruit\n    - Apples, red\n  - Bread\n- Home\n",
        "Food\n├── Fruit\n│   └── Apples, red\n└── Bread\nHome\n",
        "Food\n  Fruit\n    Apples, red\n   Bread\nHome\n",
        "* Food\n  - Fruit\n    * Apples, red\n  - Bread\n* Home\n",
        "Category\nFood\n Fruit\n  Apples, red\n Bread\nHome\n",
    ],
)
def test_an_outline_needs_no_header(api, text):
    rows = [["Food", 0], ["Fruit", 1], ["Apples, red", 2], ["Bread", 1], ["Home", 0]]
    assert Preview(api, text, indent="true").rows == rows


@pytest.mark.parametrize(
    "text",
    [
        "id, parent\nA,\nB, A\nC, A\n",
        "id,n\nA,   1\nB,  20\nC, 300.5\n",
        "id,n\nWeb,1\n.NET,2\n-5 to 0,3\n",
        "id,n\n  9,1\n 10,2\n100,3\n",
        "id,n\nA,1\nB,2\n Cy,3\nD,4\nE,5\n",
    ],
)
def test_stray_spaces_and_padding_are_no_list(api, text):
    assert Preview(api, text, indent="true").rows == Preview(api, text).rows


def test_commas_in_most_labels_do_not_cut_an_outline(api):
    names = ["Lee, Ann", "Chan, Bo", "Young, Cy"]
    text = "Sales\n" + "".join(f"  {name}\n" for name in names)
    assert Preview(api, text, indent="true").column(0) == ["Sales", *names]


def test_totals_stay_where_they_are_parents(api):
    below = "Line,Amount\n    Goods,70\n    Work,30\n  Total sales,100\n  Grants,5\nTotal,105\n"
    assert Preview(api, below, indent="true").column(0) == ["Goods", "Work", "Total sales", "Grants", "Total"]
    above = "Line,Amount\nTotal,105\n  Total sales,100\n    Goods,70\n    Work,30\n  Grants,5\n"
    assert len(Preview(api, above, indent="true").rows) == 5


def test_totals_that_only_repeat_a_heading_are_skipped(api):
    text = "Line,Amount\nCosts,\n  Rent,5\n  Power,\n    Gas,1\n    Oil,2\n  Total Power,3\nTotal Costs,8\n"
    assert Preview(api, text, indent="true").column(0) == ["Costs", "Rent", "Power", "Gas", "Oil"]


def test_what_cannot_be_measured_is_refused(api):
    assert refused(api, "Food\n\tFruit\n    Bread\n", "ambiguous_file", indent="true")["location"]["row"] == 3
    assert "Account" in refused(api, as_text(" "), "unknown_column", indent="Acount")["hint"]
    refused(api, as_text(" "), "invalid_spec", indent="Account", trim="false")
