"""Saved specs, their versions and their jobs."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.client import job_path, multipart
from harness.wire import refusal

FILE = "id,n\na,1\nb,2\n"


@pytest.fixture
def name():
    return "s" + uuid.uuid4().hex


def spec_of(condition="n >= param.least", **fields):
    steps = [
        {"name": "in", "op": "read", "file": "feed"},
        {"name": "out", "op": "filter", "input": "in", "condition": condition},
    ]
    return {"params": {"least": {"type": "integer"}}, "steps": steps} | fields


def save(api, name, spec):
    return api.request("PUT", f"/v1/specs/{name}", spec)


def run_saved(api, name, files=None, headers=None, **query):
    body, form = multipart(files or {"feed": FILE, "param.least": (None, "2")})
    return api.request("POST", f"/v1/specs/{name}/jobs", body, form | (headers or {}), wait="end", **query)


def test_versions_are_kept_and_jobs_record_theirs(api, name):
    first = save(api, name, spec_of())
    assert (first.status, first.json["version"], first.json["spec"]) == (201, 1, spec_of())
    assert save(api, name, json.dumps(spec_of(), indent=2)).json == first.json
    second = save(api, name, spec_of("n < param.least"))
    assert (second.status, second.json["version"]) == (200, 2)
    assert api.get(f"/v1/specs/{name}").json == second.json
    assert api.get(f"/v1/specs/{name}", version=1).json == first.json
    assert refusal(api.get(f"/v1/specs/{name}", version=3)) == (404, "not_found")
    assert [item["version"] for item in api.pages(f"/v1/specs/{name}/versions", "versions", limit=1)] == [
        2,
        1,
    ]
    assert [item["version"] for item in api.pages("/v1/specs", "specs", limit=1) if item["name"] == name] == [
        2
    ]

    old, new = run_saved(api, name, version=1).json, run_saved(api, name).json
    assert [(job["name"], job["spec_version"]) for job in (old, new)] == [(name, 1), (name, 2)]
    assert (api.tuples(f"{name}@previous"), api.tuples(name)) == ([("b", 2)], [("a", 1)])

    assert api.request("DELETE", f"/v1/specs/{name}").status == 204
    gone = (
        api.request("DELETE", f"/v1/specs/{name}"),
        run_saved(api, name),
        api.get(f"/v1/specs/{name}/versions"),
    )
    assert {refusal(reply) for reply in gone} == {(404, "not_found")}
    assert api.get(job_path(name)).status == 200
    assert save(api, name, spec_of()).json["version"] == 3


def test_saves_at_one_moment_each_get_a_version(api, name):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda n: save(api, name, spec_of(f"n > {n}")), range(6)))
    assert sorted(reply.json["version"] for reply in replies) == [1, 2, 3, 4, 5, 6]
    assert sorted(reply.status for reply in replies) == [200] * 5 + [201]


@pytest.mark.parametrize(
    ("spec", "code", "pointer"),
    [
        (spec_of("n >"), "invalid_expression", "/steps/1/condition"),
        (spec_of(name="other"), "invalid_spec", "/name"),
        (spec_of(notify=["nobody"]), "unknown_webhook", "/notify/0"),
        (spec_of(params={"least": {"type": "integer", "value": 1}}), "invalid_spec", "/params/least/value"),
        ({"connection": "nowhere", "table": "t"}, "unknown_connection", "/steps/0/connection"),
    ],
)
def test_a_spec_is_checked_when_it_is_saved(api, name, spec, code, pointer):
    reply = save(api, name, spec)
    assert (reply.json["code"], reply.json["pointer"]) == (code, pointer)
    assert api.get(f"/v1/specs/{name}").status == 404


def test_options_may_wait_for_their_parameters(api, name):
    params = {key: {"type": "text"} for key in ("db", "table", "loops")}
    options = {"connection": {"param": "db"}, "table": {"param": "table"}, "loops": {"param": "loops"}}
    assert save(api, name, {"params": params} | options).status == 201


def test_a_short_form_takes_its_file_and_further_fields_with_each_job(api, name):
    assert save(api, name, {"id": "id", "parent": "boss"}).status == 201
    job = run_saved(api, name, {"file": "id,boss\na,\nb,a\n"}, dry_run=True).json
    assert (job["dry_run"], job["steps"][1]["summary"]["nodes"]) == (True, 2)
    assert refusal(run_saved(api, name, {"spec": (None, '{"id": "x"}')})) == (400, "malformed_request")
    assert refusal(save(api, "Capital", {})) == (400, "invalid_parameter")


def test_previous_counts_only_succeeded_jobs_and_a_failure_frees_its_key(api, name):
    save(api, name, spec_of())
    first = run_saved(api, name).json
    assert refusal(api.get(job_path(f"{name}@previous"))) == (404, "not_found")
    key = {"Idempotency-Key": name}
    failed = run_saved(api, name, {"feed": "id,m\na,1\n", "param.least": (None, "2")}, key).json
    mended = run_saved(api, name, headers=key).json
    assert (failed["code"], mended["state"]) == ("unknown_column", "succeeded")
    assert run_saved(api, name, headers=key).json["id"] == mended["id"]
    other_value = run_saved(api, name, {"feed": FILE, "param.least": (None, "1")}, key)
    assert refusal(other_value) == (422, "idempotency_mismatch")
    assert api.get(job_path(f"{name}@previous")).json["id"] == first["id"]


def test_a_job_that_may_have_published_keeps_its_key(api, pg, name):
    save(api, name, spec_of("n / 0 > param.least"))
    key = {"Idempotency-Key": name}
    failed = run_saved(api, name, headers=key).json["job_id"]
    pg.execute("UPDATE espalier.jobs SET is_committing = true WHERE id = %s", [failed])
    assert run_saved(api, name, headers=key).json["job_id"] == failed
