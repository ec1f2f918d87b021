"""Bounds as HR systems, ERPs and databases write them, and the instants that can be held against them."""

import pytest
from expanding import expand, refuse, table, tree_job
from harness.client import job_path

VALID = {"from": "since", "to": "until"}
SUM = [{"name": "total", "aggregate": "sum", "of": "amount"}]
DAYS = ("2020-01-01", "2023-12-31", "2024-01-01", "9999-12-31")
KEYS = ("20200101", "20231231", "20240101", "99991231")
MONTHS = ("202001", "202312", "202401", "")
YEARS = ("2020", "2023", "2024", "9999")


def org(first, end, start, ever):
    """Sales moves from East to West."""
    fixed = " / ".join(f"{link},{first},{ever}" for link in ("HQ,", "East,HQ", "West,HQ"))
    return f"id,parent,since,until / {fixed} / Sales,East,{first},{end} / Sales,West,{start},{ever}"


def above_sales(api, job, *columns):
    rows = api.tuples(job, "closure", "descendant_id", "distance", "ancestor_id", *columns)
    return sorted(row[2:] for row in rows if row[0] == "Sales" and row[1])


@pytest.mark.parametrize(
    ("bounds", "last"),
    [
        (("01-JAN-2020", "31-DEC-2023", "01-JAN-2024", "31-DEC-4712"), "4712-12-31"),
        (("01/01/0001", "12/31/2023", "01/01/2024", "01/01/3000"), "3000-01-01"),
        (("01.01.2020", "31.12.2023", "01.01.2024", "31.12.2400"), "2400-12-31"),
        (("2020-01-01", "2023-12-31", "2024-01-01", "infinity"), None),
        (("2020-01-01 09:00", "2023-12-31", "2024-01-01 00:00", "infinity"), None),
        (("2020-01-01", "2023-12-31 23:59:59.997", "2024-01-01", ""), None),
        (
            ("2020-01-01", "2023-12-31 23:59:59.9999999", "2024-01-01", "9999-12-31 23:59:59.9999999"),
            "9999-12-31T23:59:59.999999Z",
        ),
        (("1/1/2020", "12/31/2023 11:59:59.9999999 PM", "1/1/2024", ""), None),
        (
            (
                "2020-01-01",
                "2023-12-31T23:59:59-05:00",
                "2024-01-01T00:00-05:00",
                "9999-12-31T23:59:59-05:00",
            ),
            "9999-12-31T23:59:59.999999Z",
        ),
        (KEYS, 99991231),
        (MONTHS, None),
        (("20200101", "20231231", "20240101", "0"), None),
        (("202001", "202313", "202401", "999999"), 999999),
        (("2020001", "2023016", "2024001", "0"), None),
    ],
)
def test_ends_as_systems_write_them(api, bounds, last):
    job = expand(api, org(*bounds), on_ambiguous="guess")
    assert job["spec"]["steps"][1]["valid"] == VALID | {"end": "inclusive"}
    assert job["problems"] == {}
    assert above_sales(api, job, "valid_to")[1:] == [("HQ", last), ("West", last)]


@pytest.mark.parametrize(
    "bounds",
    [
        ("2020-01-01", "2024-01-01", "2024-01-01", "NULL"),
        ("2020-01-01", "2023-12-31", "2024-01-01", "0000-00-00"),
        ("01/01/2020", "01/02/2024", "01/02/2024", ""),
        ("02/01/2024", "01/03/2025", "01/04/2025", ""),
        ("20200101", "20231231", "20240101", "00000000"),
        ("2020-01", "2023-12", "2024-01", "9999-12"),
        ("01/2020", "12/2023", "01/2024", ""),
        ("2020Q1", "2023Q4", "2024Q1", ""),
        ("FY20", "FY23", "FY24", "current"),
    ],
)
def test_bounds_that_stay_text_are_not_merged_in_silence(api, bounds):
    assert '"valid":{"from":"since","to":"until"}' in refuse(api, "ambiguous_hierarchy", org(*bounds))["hint"]
    refuse(api, "type_mismatch", org(*bounds), on_ambiguous="guess")
    assert expand(api, org(*bounds), valid=False)["problems"]["multiple_parents"] == 1


def test_whole_numbers_from_pandas_are_not_merged_in_silence(api):
    refuse(api, "ambiguous_hierarchy", org("202001", "202312.0", "202401", ""))


@pytest.mark.parametrize("cells", [("Leeds", "York", "York", "Hull"), ("A1", "A2", "A2", "A3")])
def test_other_text_named_like_bounds_dates_nothing(api, cells):
    assert expand(api, org(*cells))["problems"]["multiple_parents"] == 1


def look_up(api, bounds, **query):
    return api.get(
        job_path(expand(api, org(*bounds), valid=VALID)) + "/ancestors", node="Sales", **query
    ).json


def test_look_ups_of_date_keys_default_to_today(api):
    assert look_up(api, KEYS)["rows"][0]["node_id"] == "West"


def rolled_up(bounds, day):
    spec, files = tree_job(org(*bounds), (), {"valid": VALID})
    rollup = {"op": "rollup", "hierarchy": "tree", "facts": "facts", "node": "unit", "at": "day"}
    spec["steps"] += [
        {"name": "facts", "op": "read", "file": "facts"},
        {"name": "sums", "measures": SUM} | rollup,
    ]
    return spec | {"outputs": {"sums": "sums"}}, files | {"facts": table(f"unit,day,amount / Sales,{day},5")}


@pytest.mark.parametrize(
    ("bounds", "day", "parent"),
    [
        (KEYS, "2023-12-31", "East"),
        (KEYS, "2024-01-01 00:30", "West"),
        (DAYS, "20231231", "East"),
        (DAYS, "20240101", "West"),
        (MONTHS, "202313", "East"),
    ],
)
def test_dates_and_date_keys_serve_for_one_another(api, bounds, day, parent):
    totals = dict(api.tuples(api.run(*rolled_up(bounds, day)), "sums", "node_id", "total"))
    assert {node for node in totals if totals[node] == 5} == {"HQ", parent, "Sales"}
    assert look_up(api, bounds, as_of=day)["rows"][0]["node_id"] == parent
    assert above_sales(api, expand(api, org(*bounds), valid=VALID, as_of=day)) == sorted([(parent,), ("HQ",)])


@pytest.mark.parametrize(
    ("bounds", "day"),
    [
        (MONTHS, "20231231"),
        (MONTHS, "2023"),
        (MONTHS, "2023-12-31"),
        (KEYS, "202312"),
        (YEARS, "202312"),
        (DAYS, "202312"),
    ],
)
def test_an_instant_in_another_form_is_refused(api, bounds, day):
    problem = api.fails(*rolled_up(bounds, day), "invalid_value")
    assert (problem["location"]["row"], problem["location"]["column"]) == (2, "day")
    assert look_up(api, bounds, as_of=day)["code"] == "invalid_parameter"
    assert refuse(api, "invalid_value", org(*bounds), valid=VALID, as_of=day)["pointer"] == "/steps/1/as_of"


def test_parameters_name_the_bounds(api):
    spec, files = tree_job(org(*DAYS), (), {"valid": {"from": "since", "to": {"param": "end"}}})
    job = api.run(spec | {"params": {"end": {"type": "text", "default": "until"}}}, files)
    assert job["spec"]["steps"][1]["valid"] == VALID | {"end": "inclusive"}
