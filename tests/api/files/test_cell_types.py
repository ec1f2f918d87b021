"""A column's type comes from all of its values, and reading never changes a code."""

import json
from decimal import Decimal

import pytest
from previews import Preview, refused
from table_steps import fail_steps, run_steps


def column_of(values):
    return "key;value\n" + "".join(f"k{number};{value}\n" for number, value in enumerate(values))


def read(api, values, **options):
    return Preview(api, column_of(values), header_row=1, **options)


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (["0", "-12", "9223372036854775807"], "integer", [0, -12, 2**63 - 1]),
        (
            ["0.65", ".75", "1.2005e+03", "2"],
            "decimal",
            [Decimal(n) for n in ("0.65", "0.75", "1200.5", "2")],
        ),
        (["1,234", "5,5"], "decimal", [Decimal("1.234"), Decimal("5.5")]),
        (["1,234", "5,678,900"], "integer", [1234, 5678900]),
        (["1,20,000.50", "12,34,56,789", "1,500"], "decimal", [Decimal("120000.50"), 123456789, 1500]),
        (["(12)", "5"], "integer", [-12, 5]),
        (["1.5e-300", "2"], "float", [Decimal("1.5e-300"), 2]),
        (["TRUE", "false"], "boolean", [True, False]),
        (["03/04/2024", "13/04/2024"], "date", ["2024-04-03", "2024-04-13"]),
        (["03/04/2024", "4/13/2024"], "date", ["2024-03-04", "2024-04-13"]),
        (["4. 3. 2024", "2024. 03. 05.", "06.03.2024."], "date", ["2024-03-04", "2024-03-05", "2024-03-06"]),
        (["March 1st, 2024", "Friday, 2 Feb 2024"], "date", ["2024-03-01", "2024-02-02"]),
        (
            ["2024-03-04", "2024-03-04T09:30:00+02:00", "4 Mar 2024 12:05 AM"],
            "timestamp",
            ["2024-03-04T00:00:00Z", "2024-03-04T07:30:00Z", "2024-03-04T00:05:00Z"],
        ),
    ],
)
def test_a_column_takes_the_type_that_all_its_values_fit(api, values, kind, expected):
    preview = read(api, values)
    assert (preview.types[1], preview.column(1), preview.warnings) == (kind, expected, {})


@pytest.mark.parametrize(
    ("values", "warning"),
    [
        (["007", "8"], None),
        (["1E5", "2"], None),
        (["1234567890123456789012345", "1"], None),
        (["+4420794600", "+3312345678"], None),
        (["(1)", "(2)"], None),
        (["1,20,30", "2,10,11"], None),
        (["100,20,300", "101,20,300"], None),
        (["1", "1.1", "1.10", "1.1.1"], None),
        (["4000.10.01", "4000.10.02"], None),
        (["150", "JLBCU7", "152"], None),
        (["1,234", "5,678"], "ambiguous_number"),
        (["1.234", "5.678"], "ambiguous_number"),
        (["555 123 456", "555 123 457"], "ambiguous_number"),
        (["03/04/2024", "05/06/2024"], "ambiguous_date"),
        (["01.02.03", "01.02.04"], "ambiguous_date"),
        (["2000.1.1", "2000.1.2"], "ambiguous_date"),
        (["13/04/2024", "04/13/2024"], "stray_text"),
        (["2024-02-28", "2024-03-01", "2024-02-30"], "stray_text"),
        (["1", "NA", "3"], "stray_text"),
        (["2.5", "about 3", "4.25"], "stray_text"),
        (["4 de marzo de 2024", "lunes, 13 de mayo de 2024"], "unknown_month"),
        (["04. Jan 24", "13. Mrz 24"], "unknown_month"),
        (["1 Feb 2024", "2 Feb 2024", "31 Feb 2024"], "stray_text"),
        (["10-FIN-01", "20-OPS-02"], None),
        (["$5.50", "€4.25"], "mixed_units"),
        (["12%", "5"], "mixed_units"),
    ],
)
def test_codes_and_doubtful_values_come_out_as_they_went_in(api, values, warning):
    preview = read(api, values)
    assert (preview.types[1], preview.column(1)) == ("text", values)
    assert list(preview.warnings) == [warning] * bool(warning)


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        ("1,234", {"decimal_mark": ","}, Decimal("1.234")),
        ("1,234", {"decimal_mark": "."}, 1234),
        ("03/04/2024", {"date_order": "dmy"}, "2024-04-03"),
        ("03/04/2024", {"date_order": "mdy"}, "2024-03-04"),
        ("n/a", {"null_values": ["-", "n/a"]}, None),
        (" a ", {"trim": False}, " a "),
        ("007", {"types": '{"value": "integer"}'}, 7),
        ("12%", {"types": '{"value": "text"}'}, "12%"),
        ("20240304", {"types": '{"value": "date"}'}, "2024-03-04"),
    ],
)
def test_an_option_settles_it(api, value, options, expected):
    preview = read(api, [value], **options)
    assert (preview.column(1), preview.warnings) == ([expected], {})


@pytest.mark.parametrize(
    "values", [[" $1,200.50 ", " $-   ", " $(3.00)"], ["1.200,50 €", " -   € ", "-3,00 €"]]
)
def test_an_accounting_format_shows_zero_as_a_dash(api, values):
    preview = read(api, values)
    assert (preview.column(1), list(preview.warnings)) == ([Decimal("1200.50"), 0, -3], ["units_dropped"])


def test_a_declared_type_never_rounds_or_guesses(api):
    def declared(values, kind, code):
        return refused(api, column_of(values), code, types=json.dumps({"value": kind}))["location"]

    assert declared(["1", "2.5"], "integer", "invalid_value") == {"file": "file", "row": 3, "column": "value"}
    assert declared(["1", "1,234"], "decimal", "ambiguous_file")["row"] == 3
    assert declared(["03/04/2024"], "date", "ambiguous_file")["row"] == 2


def test_dates_that_have_lost_their_format_are_pointed_out_and_can_be_declared(api):
    text = "zip,start_date\n45355,45355\n45356,45356.5\n"
    (warning,) = Preview(api, text).json["warnings"]
    assert (warning["code"], warning["location"]["column"]) == ("date_serials", "start_date")
    declared = Preview(api, text, types='{"start_date": "timestamp"}')
    assert (declared.column(1), declared.warnings) == (["2024-03-04T00:00:00Z", "2024-03-05T12:00:00Z"], {})


def test_numbers_that_could_be_lists_of_ids_stay_text(api):
    values = ["100", "100,101,102", "101,102"]
    preview = read(api, values)
    (warning,) = preview.json["warnings"]
    assert (warning["code"], warning["location"]["row"], preview.column(1)) == ("number_or_list", 3, values)
    assert read(api, values, decimal_mark=".").column(1) == [100, 100_101_102, 101_102]
    for amount in ("1,250", "500,000", "-100,101"):
        assert read(api, [*values, amount]).warnings == {}
    declared = read(api, values, types='{"value": "text"}')
    assert (declared.column(1), declared.warnings) == (values, {})


def test_codes_that_a_spreadsheet_has_rounded_are_pointed_out(api):
    assert list(read(api, ["1.23457E+11", "1.23457E+11"]).warnings) == ["rounded_numbers"]


@pytest.mark.parametrize(("last", "kind"), [("2.5", "decimal"), ("0123", "text"), ("twelve", "text")])
def test_the_last_of_many_rows_still_decides_the_type(api, last, kind):
    assert read(api, [*range(30_000), last], limit=1).types[1] == kind


@pytest.mark.parametrize(("odd", "kind"), [("2.5", "decimal"), ("0123", "text"), ("", "integer")])
def test_so_does_a_row_far_from_both_ends(api, odd, kind):
    assert read(api, [*range(20_000), odd, *range(20_000)], limit=1).types[1] == kind


def test_using_such_a_column_as_a_number_names_the_cell_at_fault(api):
    steps = [{"name": "all", "op": "read", "file": "pay", "where": "value * 2 > 4"}]
    problem = api.fails({"steps": steps}, {"pay": column_of([1, 2, "three", 4])}, "type_mismatch")
    assert problem["location"] == {"file": "pay.csv", "row": 4, "column": "value"}


CASTS = [
    {"type": "decimal"},
    {"value": "value::decimal"},
    {"value": "nullif(value, 'n/a')::decimal"},
    {"value": "coalesce(value, '0')", "type": "decimal"},
]
TIDIED_CASTS = [{"value": "nullif(trim(value), '')::decimal"}, {"value": "lower(value)", "type": "decimal"}]


def first_row_cast(entry):
    return (
        {"name": "first", "op": "filter", "input": "t", "condition": "key = 'k0'"},
        {"op": "select", "input": "first", "columns": [{"name": "value"} | entry]},
    )


@pytest.mark.parametrize("entry", CASTS + TIDIED_CASTS)
@pytest.mark.parametrize(
    ("values", "row"),
    [(["1.200", "350"], 2), (["1.200", "3,5", "n/a"], 4), (["1.200", "350", "1.400", "unknown"], 5)],
)
def test_a_cast_does_not_take_a_thousands_mark_for_a_decimal_point(api, values, row, entry):
    problem = fail_steps(api, {"t": column_of(values)}, "type_mismatch", *first_row_cast(entry))
    assert problem["location"] == {"file": "t.csv", "row": row, "column": "value"}


@pytest.mark.parametrize("entry", CASTS + TIDIED_CASTS)
@pytest.mark.parametrize("text", [column_of(["1.200", "3.5", "n/a"]), "key,value\nk0,1.200\nk1,n/a\n"])
def test_a_cast_reads_a_point_that_the_file_settles(api, text, entry):
    job = run_steps(api, {"t": text}, *first_row_cast(entry))
    assert api.tuples(job, exact=True) == [(Decimal("1.200"),)]


@pytest.mark.parametrize("entry", CASTS)
def test_thousands_that_were_read_as_a_number_keep_their_value(api, entry):
    assert api.tuples(run_steps(api, {"t": column_of(["1.200", "3,5"])}, *first_row_cast(entry))) == [(1200,)]


@pytest.mark.parametrize("entry", [*TIDIED_CASTS, {"value": "coalesce(value, 'n/a')::decimal"}])
def test_the_spelling_of_thousands_is_not_cast_to_a_fraction(api, entry):
    problem = fail_steps(api, {"t": column_of(["1.200", "3,5"])}, "type_mismatch", *first_row_cast(entry))
    assert problem["location"] == {"file": "t.csv", "row": 2, "column": "value"}


@pytest.mark.parametrize("values", [["1.200", "350"], ["1.200", "3,5"]])
def test_replace_is_a_way_to_settle_thousands(api, values):
    cast = first_row_cast({"value": "replace(value, '.', '')::decimal"})
    assert api.tuples(run_steps(api, {"t": column_of(values)}, *cast)) == [(1200,)]


def split_and_cast(separator):
    split = {"name": "t", "op": "split", "input": "a", "column": "value", "separator": separator}
    return split, *first_row_cast(CASTS[0])


@pytest.mark.parametrize("values", [["1.200", "350"], ["1.200", "3,5"]])
def test_a_split_keeps_text_ambiguous_unless_it_cuts_it(api, values):
    files = {"a": column_of(values)}
    assert fail_steps(api, files, "type_mismatch", *split_and_cast("|"))["location"]["row"] == 2
    assert api.tuples(run_steps(api, files, *split_and_cast("."))) == [(1,), (200,)]


def test_a_union_keeps_text_ambiguous_whichever_input_comes_first(api):
    files = {"a": column_of(["x"]), "b": column_of(["1.200"])}
    union = {"name": "t", "op": "union", "inputs": ["a", "b"]}
    problem = fail_steps(api, files, "type_mismatch", union, *first_row_cast(CASTS[0]))
    assert problem["location"]["file"] == "b.csv"


def test_thousands_that_a_union_turns_back_into_text_are_not_cast_to_fractions(api):
    files = {"a": column_of(["1.200", "3,5"]), "b": column_of(["n/a"])}
    union = {"name": "t", "op": "union", "inputs": ["a", "b"]}
    problem = fail_steps(api, files, "type_mismatch", union, *first_row_cast(CASTS[2]))
    assert problem["location"] == {"file": "b.csv", "row": 2, "column": "value"}


def test_ids_that_look_like_one_number_stay_apart(api):
    job = api.run(files={"file": "id,parent\n1,\n1.1,1\n1.10,1\n2.50,1.10\n"})
    assert api.tuples(job, "nodes", "node_id", "parent_id")[1:] == [
        ("1.1", "1"),
        ("1.10", "1"),
        ("2.50", "1.10"),
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,200.50 USD", "-300 USD", "(2.5) USD"], [Decimal("1200.5"), -300, Decimal("-2.5")]),
        (["EUR 1.200,50", "EUR\u00a0300,00"], [Decimal("1200.5"), 300]),
        (["$5.10 CAD", "7 CAD"], [Decimal("5.1"), 7]),
        (["1.50 USD", "2.50 EUR"], None),
        (["$1.50", "2.50 CAD"], None),
        (["CAD 101", "CAD 102"], None),
        (["EUR001", "EUR002"], None),
        (["10 BOX", "12 BOX"], None),
    ],
)
def test_amounts_with_one_currency_code_are_numbers(api, cells, values):
    text = "id;budget\n" + "".join(f"A;{cell}\n" for cell in cells)
    assert Preview(api, text).column(1) == (values or cells)
