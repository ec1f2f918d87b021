"""A spec's `params`."""

import pytest
from harness.wire import refusal

ROWS = [{"id": "a", "n": 1}, {"id": "b", "n": 2}, {"id": "x' OR '1'='1", "n": 3}]


def spec_of(params, **step):
    read = {"name": "in", "op": "read", "rows": ROWS}
    return {"params": params, "steps": [read, {"name": "out", "input": "in"} | step]}


def giving(**values):
    return {f"param.{name}": value for name, value in values.items()}


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("text", "007", "007"),
        ("text", "", ""),
        ("integer", "-12", -12),
        ("decimal", "1.50", 1.5),
        ("float", "1e3", 1000),
        ("boolean", "true", True),
        ("date", "2024-02-29", "2024-02-29"),
        ("timestamp", "2024-02-29T12:00:00+01:00", "2024-02-29T11:00:00Z"),
    ],
)
def test_a_value_has_its_declared_type(api, kind, text, value):
    spec = spec_of({"p": {"type": kind}}, op="select", columns=[{"name": "v", "value": "param.p"}])
    job = api.run(spec, **giving(p=text))
    assert {"name": "v", "type": kind} in job["outputs"]["result"]["columns"]
    assert job["spec"]["params"]["p"]["value"] == value
    assert api.tuples(job, "result", "v") == api.tuples(api.run(job["spec"]), "result", "v") == [(value,)] * 3


def test_a_value_is_never_read_as_an_expression(api):
    spec = spec_of({"id": {"type": "text"}}, op="filter", condition="id = param.id")
    assert api.tuples(api.run(spec, **giving(id=ROWS[2]["id"])), "result", "n") == [(3,)]
    spec = spec_of({"e": {"type": "text"}}, op="select", columns=[{"name": "v", "value": {"param": "e"}}])
    assert set(api.tuples(api.run(spec, **giving(e="n + 1")), "result", "v")) == {("n + 1",)}


def test_options_take_parameters_in_lists_records_and_targets(api, warehouse):
    params = {"by": {"type": "text"}, "down": {"type": "boolean"}, "into": {"type": "text"}}
    spec = spec_of(params, op="sort", by=[{"column": {"param": "by"}, "descending": {"param": "down"}}])
    spec["outputs"] = {"result": {"from": "out", "target": {"connection": "dw", "table": {"param": "into"}}}}
    job = api.run(spec, **giving(by="n", down="true", into="by_parameter"))
    assert api.tuples(job, "result", "n") == [(3,), (2,), (1,)]
    assert warehouse.value("SELECT count(*) FROM by_parameter") == 3


def test_a_source_is_filtered_by_a_parameter(api, warehouse):
    warehouse.execute("CREATE TABLE numbered AS SELECT generate_series(1, 5) AS n")
    read = {"name": "in", "op": "read", "connection": "hr", "table": "numbered", "where": "n > param.least"}
    job = api.run(
        {"params": {"least": {"type": "integer", "default": 0}}, "steps": [read]}, **giving(least=3)
    )
    assert sorted(api.tuples(job)) == [(4,), (5,)]
    read["where"] = "n IN (param.a, param.b) OR n < param.b"
    params = {"a": {"type": "decimal", "default": 2}, "b": {"type": "integer", "default": None}}
    assert api.tuples(api.run({"params": params, "steps": [read]})) == [(2,)]


def test_a_null_default_makes_it_optional_and_a_blank_form_field_is_not_given(api):
    params = {"n": {"type": "integer", "default": None}}
    spec = spec_of(params, op="filter", condition="param.n IS NULL OR n = param.n")
    assert len(api.rows(api.run(spec, {"param.n": (None, "")}))) == 3
    assert len(api.rows(api.run(spec, {"param.n": (None, "2")}))) == 1


def test_data_that_looks_like_a_reference_stays_data(api):
    read = {"name": "in", "op": "read", "rows": [{"param": "text"}], "types": {"param": "text"}}
    job = api.run({"params": {"text": {"type": "integer", "default": 1}}, "steps": [read]})
    assert api.tuples(job) == [("text",)]


@pytest.mark.parametrize(
    ("declared", "query", "code", "words"),
    [
        ({"type": "date"}, {}, "invalid_parameter", "has no value"),
        ({"type": "date"}, {"param.since": "2023-02-29"}, "invalid_parameter", "2023-02-29"),
        ({"type": "date"}, {"param.since": ["2024-01-01"] * 2}, "invalid_parameter", "twice"),
        ({"type": "date"}, {"param.sinse": "2024-01-01"}, "unknown_parameter", 'mean "since"'),
        ({"type": "integer", "default": 1.5}, {}, "invalid_spec", "1.5"),
        ({"type": "text", "default": []}, {}, "invalid_spec", "single value"),
        ({"type": "day"}, {}, "invalid_spec", "date"),
        ("date", {}, "invalid_spec", "object"),
    ],
)
def test_a_bad_parameter_is_refused_before_a_job_exists(api, declared, query, code, words):
    reply = api.submit(spec_of({"since": declared}, op="distinct"), **query)
    assert reply.json["code"] == code and words in reply.json["detail"] + reply.json.get("hint", ""), reply


def test_an_option_cannot_name_an_undeclared_parameter(api):
    reply = api.submit(spec_of({}, op="sort", by=["id", {"param": "next"}]))
    assert (*refusal(reply), reply.json["pointer"]) == (422, "invalid_spec", "/steps/1/by/1")
