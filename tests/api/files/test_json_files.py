"""JSON and NDJSON files."""

import json
from decimal import Decimal

import pytest
from previews import Preview, refused


def test_long_numbers_keep_every_digit(api):
    row = (
        f'{{"a": 9007199254740993, "b": {"1234567890" * 3}, "c": 0.1234567890123456789010, "d": {"9" * 50}}}'
    )
    preview = Preview(api, f"[{row}]")
    assert [str(value) for value in preview.rows[0]] == [
        "9007199254740993",
        "1234567890" * 3,
        "0.1234567890123456789010",
        "9" * 50,
    ]


def test_digits_in_strings_stay_text_and_missing_keys_are_null(api):
    preview = Preview(api, '{"id": "1", "n": 1}\n{"id": "2", "ok": true, "tags": ["a", 1.50]}\n{"n": 2.5}\n')
    assert (preview.read, preview.types) == ({"format": "ndjson"}, ["text", "decimal", "boolean", "text"])
    assert preview.rows == [
        ["1", 1, None, None],
        ["2", None, True, '["a",1.50]'],
        [None, Decimal("2.5"), None, None],
    ]


def test_a_list_may_be_wrapped_more_than_once(api):
    preview = Preview(api, json.dumps({"d": {"results": [{"n": 1}, {"n": 2}]}}))
    assert (preview.rows, preview.warnings) == ([[1], [2]], {})


@pytest.mark.parametrize(
    "top",
    [{"id": "HQ", "children": [{"id": "A"}]}, {"id": "HQ", "pay": 1, "staff": [{"id": "A", "pay": 2}]}],
)
def test_a_top_is_not_dropped_as_the_wrapper_of_its_children(api, top):
    assert Preview(api, json.dumps(top)).column(0) == ["HQ", "A"]


def test_first_row_and_last_row_count_objects(api):
    assert Preview(api, json.dumps([{"n": n} for n in range(1, 6)]), first_row=2, last_row=3).rows == [
        [2],
        [3],
    ]


@pytest.mark.parametrize(
    ("value", "code"),
    [
        ([{"id": 1, "authors": [{"name": "Ann"}], "editors": [{"name": "Bo"}]}], "nested_rows"),
        ({"name": "Staff", "items": [{"name": "Ann"}]}, "wrapped_rows"),
    ],
)
def test_other_shapes_than_a_flat_list_are_named(api, value, code):
    assert list(Preview(api, json.dumps(value)).warnings) == [code]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('[\n{"id": 1},\n{"id": 2},\n]', 4),
        ('[{"id": 1},\n{"id":\n None}]', 3),
        ('{"id": 1}\n{"id": 2, "id": 3}\n', 2),
        ('[{"id": 1},\n{"id": 2', 2),
        ('[{"id": 1}]\n[{"id": 2}]', 2),
        ('[["id"], [1]]', 1),
        ('// staff\n[{"id": 1}]', 1),
        ('[{"id": "a\\u0000"}]', 1),
        ('[{"id": ' + "[" * 100_000 + "]" * 100_000 + "}]", 1),
    ],
    ids=lambda value: str(value)[:30],
)
def test_broken_json_names_its_line(api, text, line):
    assert refused(api, text, "malformed_file", "staff.json")["location"]["row"] == line


@pytest.mark.parametrize("text", ['{\n  // staff\n  "id": 1\n}', '[\n  "Food",\n  "Home"\n]'])
def test_json_that_cannot_be_read_is_not_taken_for_an_outline(api, text):
    assert refused(api, text, "malformed_file", indent="true")["location"]["row"] == 2


def test_limits(api):
    refused(api, json.dumps([{f"key {i}": 1} for i in range(1501)]), "column_limit")
    refused(api, "[]", "empty_file")


def test_nan_is_null(api):
    text = json.dumps([{"id": "NaN", "n": float("nan")}, {"id": "B", "n": 1.5}])
    assert Preview(api, text).rows == [["NaN", None], ["B", Decimal("1.5")]]


@pytest.mark.parametrize(
    "table",
    [
        {"id": ["A", "B"], "parent": [None, "A"]},
        {"id": {"0": "A", "1": "B"}, "parent": {"0": None, "1": "A"}},
        {"A": {"parent": None}, "B": {"parent": "A"}},
        {"A": None, "B": "A"},
    ],
)
def test_a_table_may_be_one_object(api, table):
    assert Preview(api, json.dumps(table)).rows == [["A", None], ["B", "A"]]


@pytest.mark.parametrize(
    "sign",
    [
        {"count": 3},
        {"next": "/units?page=2"},
        {"has_more": True},
        {"meta": {"total": 40}},
        {"previous": "/u"},
    ],
)
def test_one_page_of_a_longer_list_is_refused(api, sign):
    page = json.dumps({"results": [{"n": 1}, {"n": 2}], **sign})
    assert "rows_key" in refused(api, page, "ambiguous_file")["hint"]
    assert Preview(api, page, rows_key="results").rows == [[1], [2]]


def test_a_whole_list_is_no_page(api):
    whole = {"count": 2, "next": None, "has_more": False, "results": [{"n": 1}, {"n": 2}]}
    assert Preview(api, json.dumps(whole)).rows == [[1], [2]]


def test_several_tables_are_not_taken_for_branches(api):
    text = json.dumps({"nodes": [{"id": "A"}, {"id": "B"}], "links": [{"source": "A", "target": "B"}]})
    assert "rows_key" in refused(api, text, "ambiguous_file")["hint"]
    assert Preview(api, text, rows_key="links").rows == [["A", "B"]]
    refused(api, text, "malformed_file", rows_key="edges")
