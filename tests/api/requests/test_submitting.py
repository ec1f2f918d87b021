"""The forms that a job can be sent in, waiting for it, and the routes that manage it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import eventually
from harness.client import multipart
from harness.wire import Wire, curl, metrics, refusal, stored_uploads

CSV = "id,parent\na,\nb,a\nc,b\n"
CLOSURE_ROWS = 6
READ = {"name": "staff", "op": "read", "file": "staff"}
EXPAND = {"name": "tree", "op": "expand", "input": "staff", "id": "id", "parent": "parent"}


def await_waiters(api, count):
    eventually(lambda: metrics(api)["espalier_http_requests_waiting"] == count)


def test_a_files_path_without_its_at_sign_is_pointed_out(api):
    spec = json.dumps({"steps": [READ, EXPAND]})
    status, error = curl("--form-string", f"spec={spec}", "-F", "staff=staff.csv", f"{api.url}/v1/jobs")
    assert (status, error["code"]) == (400, "unknown_parameter")
    assert "staff=@" in error["hint"]


def test_shortest_use_with_curl(api):
    status, job = curl("-F", "file=@examples/org.csv", f"{api.url}/v1/jobs?wait=60&name=shortest")
    assert (status, job["state"]) == (200, "succeeded")
    status, closure = curl(f"{api.url}/v1/jobs/shortest/outputs/closure?format=csv")
    assert (status, len(closure.splitlines())) == (200, job["outputs"]["closure"]["rows"] + 1)
    assert "E001,E007,3" in closure.splitlines()
    status, report = curl(f"{api.url}/v1/jobs/shortest/cycles")
    assert [cycle["nodes"] for cycle in report["cycles"]] == [["E013", "E014", "E015"]]


def test_every_form_that_curl_sends(api, tmp_path):
    upload = api.upload(CSV)["id"]
    stored = {"steps": [{"name": "staff", "op": "read", "upload": upload}, EXPAND]}
    (data := tmp_path / "staff.csv").write_text(CSV)
    (spec := tmp_path / "spec.json").write_text(json.dumps({"steps": [READ, EXPAND]}))
    (whole := tmp_path / "whole.json").write_text("\n " + json.dumps(stored, indent=2), "utf-8-sig")
    for query, *arguments in [
        ["", "-d", f"@{whole}"],
        ["", "--json", f"@{whole}"],
        ["", "-F", f"spec=@{spec}", "-F", f"staff=@{data}"],
        ["", "-F", f"staff=@{data}", "-F", f"spec=<{spec}"],
        ["", "-F", "id=id", "-F", f"file=@{data}", "-F", "parent=parent"],
        ["", "-d", f"upload={upload}", "-d", "id=id", "--data-urlencode", "start=id = 'a'"],
        ["", "-d", json.dumps({"upload": upload, "id": "id"})],
        ["&filename=staff.csv", "--data-binary", f"@{data}"],
        [f"&upload={upload}", "-X", "POST"],
    ]:
        status, job = curl(*arguments, f"{api.url}/v1/jobs?wait=end{query}")
        assert status == 200, (arguments, job)
        assert job["outputs"]["closure"]["rows"] == CLOSURE_ROWS


def test_list_repeats_its_field_or_parameter(api, tmp_path):
    (data := tmp_path / "staff.csv").write_text("id,parent\na,0\nb,X X\nc,é\n")
    fields = ["-F", "root_values=0", "-F", "root_values=é", "-F", f"file=@{data}"]
    _, job = curl(*fields, f"{api.url}/v1/jobs?wait=end&id=id&parent=parent&root_values=X+X")
    assert sorted(job["spec"]["steps"][1]["root_values"]) == ["0", "X X", "é"]
    assert job["problems"] == {}


def test_raw_body_with_a_filename_is_a_file_even_if_it_starts_with_a_brace(api):
    lines = '{"id": "a", "parent": null}\n{"id": "b", "parent": "a"}\n'
    assert api.run(lines, filename="staff.ndjson")["outputs"]["closure"]["rows"] == 3


@pytest.mark.parametrize("media_type", ["text/csv", "application/x-www-form-urlencoded"])
def test_raw_file_without_a_filename_gets_a_hint(api, media_type):
    reply = api.submit(CSV, headers={"Content-Type": media_type})
    assert refusal(reply) == (415, "unsupported_media_type")
    assert "?filename=" in reply.json["hint"]


def test_spec_in_utf16_is_named(api):
    spec = "\ufeff{}".encode("utf-16-le")
    for form in ([spec], multipart({"spec": ("spec.json", spec)})):
        assert "UTF-16" in api.request("POST", "/v1/jobs", *form).json["detail"]


@pytest.mark.parametrize(
    ("spec", "query", "expected"),
    [
        ("{", {}, (400, "malformed_json")),
        ({"steps": [READ, EXPAND | {"parnet": "x"}]}, {}, (422, "unknown_option")),
        ({"steps": [READ | {"file": "staf"}, EXPAND]}, {}, (422, "unknown_upload")),
        ({"steps": [READ, {"name": "u", "op": "read", "upload": "gone"}]}, {}, (422, "unknown_upload")),
        (
            {"steps": [READ, {"name": "u", "op": "read", "connection": "hq", "table": "t"}]},
            {},
            (422, "unknown_connection"),
        ),
        ({"steps": [READ, EXPAND]}, {"wiat": 5}, (400, "unknown_parameter")),
        ({"steps": [READ, EXPAND]}, {"wait": "-1"}, (400, "invalid_parameter")),
        ({"steps": [READ, EXPAND]}, {"wait": "nan"}, (400, "invalid_parameter")),
    ],
)
def test_refused_submit_leaves_no_job_and_no_upload(api, pg, spec, query, expected):
    def stored():
        return stored_uploads(pg), pg.value("SELECT count(*) FROM espalier.jobs")

    before = stored()
    form = multipart({"staff": CSV, "spec": (None, spec if isinstance(spec, str) else json.dumps(spec))})
    assert refusal(api.request("POST", "/v1/jobs", *form, **query)) == expected
    assert stored() == before


def test_submit_without_wait_is_accepted_and_can_be_awaited(api):
    reply = api.submit(files={"file": CSV})
    assert (reply.status, reply.headers["Location"]) == (202, f"/v1/jobs/{reply.json['id']}")
    awaited = api.get(reply.headers["Location"], wait="end")
    assert (awaited.status, awaited.json["state"]) == (200, "succeeded")


def test_failed_job_is_an_error_only_to_those_who_wait(api):
    problem = api.fails({"parent": "boss"}, {"file": CSV}, "unknown_column")
    path = f"/v1/jobs/{problem['job_id']}"
    shown = api.get(path)
    assert (shown.status, shown.json["state"], shown.json["error"]) == (200, "failed", problem)
    assert api.get(path, wait=0).json == problem


def test_wait_that_runs_out_gives_202(start_daemon):
    api = start_daemon(workers=0).api
    began = time.monotonic()
    reply = api.submit(files={"file": CSV}, wait=0.3)
    assert (reply.status, reply.json["state"]) == (202, "queued")
    assert time.monotonic() - began >= 0.3


def test_waiters_hold_no_connection_and_learn_of_a_cancel(start_daemon):
    api = start_daemon(workers=0, pool_size=2).api
    path = api.submit(files={"file": CSV}).headers["Location"]
    with ThreadPoolExecutor(8) as threads:
        waiters = [threads.submit(api.get, path, wait=60) for _ in range(8)]
        await_waiters(api, 8)
        cancelled = api.request("POST", f"{path}/cancel")
        assert (cancelled.status, cancelled.json["state"]) == (200, "cancelled")
        assert {refusal(waiter.result()) for waiter in waiters} == {(409, "cancelled")}


def test_waiter_whose_client_left_is_let_go(start_daemon):
    api = start_daemon(workers=0).api
    path = api.submit(files={"file": CSV}).headers["Location"]
    with Wire(api.url) as wire:
        wire.begin("GET", f"{path}?wait=end")
        await_waiters(api, 1)
    await_waiters(api, 0)
    assert api.get(path).json["state"] == "queued"
    eventually(lambda: any('status="499"' in sample for sample in metrics(api)))


def test_shutdown_tells_an_endless_waiter_which_job_to_ask_for(start_daemon):
    daemon = start_daemon(workers=0)
    with ThreadPoolExecutor(1) as threads:
        waiter = threads.submit(daemon.api.submit, files={"file": CSV}, wait="end")
        await_waiters(daemon.api, 1)
        daemon.stop()
    reply = waiter.result()
    assert refusal(reply) == (503, "shutting_down")
    successor = start_daemon(database_url=daemon.pg.url).api
    assert successor.get(f"/v1/jobs/{reply.json['job_id']}", wait="end").status == 200


def test_draining_finishes_a_request_under_way_and_refuses_new_ones(start_daemon):
    daemon = start_daemon()
    with Wire(daemon.url) as wire:
        wire.begin("POST", "/v1/uploads", {"Content-Length": 4}, b"a\n")
        eventually(lambda: metrics(daemon.api)["espalier_http_requests_active"] == 2)
        daemon.process.terminate()
        eventually(lambda: daemon.api.get("/readyz").status == 503)
        refused = daemon.api.get("/v1/jobs")
        assert refusal(refused) == (503, "shutting_down")
        assert int(refused.headers["Retry-After"]) > 0
        assert daemon.api.get("/healthz").status == 200
        wire.send(b"1\n")
        assert wire.reply().status == 201
    assert daemon.process.wait(60) == 0


def test_idempotency_key_gives_the_same_job_for_the_same_contents(api, pg):
    key = {"Idempotency-Key": "nightly 1"}
    before = stored_uploads(pg)
    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(lambda _: api.submit(None, {"file": CSV}, key, wait="end"), range(4)))
    assert {(reply.status, reply.json["id"]) for reply in replies} == {(200, replies[0].json["id"])}
    assert refusal(api.submit(None, {"file": CSV + "d,c\n"}, key)) == (422, "idempotency_mismatch")
    assert refusal(api.submit({"max_depth": 1}, {"file": CSV}, key)) == (422, "idempotency_mismatch")
    assert stored_uploads(pg) == before + 1
    assert refusal(api.submit(None, {"file": CSV}, {"Idempotency-Key": "k" * 256})) == (
        400,
        "malformed_request",
    )


def test_name_means_the_newest_success_and_latest_the_newest(api):
    first, second = (api.run({"name": "named"}, {"file": CSV})["id"] for _ in range(2))
    failed = api.fails({"name": "named", "parent": "boss"}, {"file": CSV}, "unknown_column")["job_id"]
    assert api.get("/v1/jobs/named").json["id"] == second
    assert api.get("/v1/jobs/named%40latest").json["id"] == failed

    def listed(**query):
        return [job["id"] for job in api.pages("/v1/jobs", "jobs", name="named", limit=2, **query)]

    assert listed() == [failed, second, first]
    assert listed(state="failed") == [failed]
    assert refusal(api.request("POST", "/v1/jobs/named/cancel")) == (409, "wrong_state")
    assert api.request("DELETE", "/v1/jobs/named").status == 204
    assert refusal(api.get(f"/v1/jobs/{second}")) == (404, "not_found")
    assert api.get("/v1/jobs/named").json["id"] == first
