"""Routing, parameters, headers, the log and the metrics."""

import json
import re

import pytest
from harness import ROOT, eventually
from harness.wire import Wire, metrics, refusal
from operating import LARGE, random_tree, tree_job

TREE = {"rows": [{"id": "a", "parent": None}, {"id": "b", "parent": "a"}], "id": "id", "parent": "parent"}
SERVED = (".html", ".css", ".js", ".svg")


def test_health_and_readiness(api):
    assert api.get("/healthz").json["status"] == "alive"
    assert api.get("/readyz").json["status"] == "ready"


@pytest.mark.parametrize(
    ("path", "meant"),
    [("/v1/job", "/v1/jobs"), ("/v1/jobs/", "/v1/jobs"), ("/v1/jobs/org/cancle", "/v1/jobs/org/cancel")],
)
def test_unknown_route_names_the_nearest(api, path, meant):
    reply = api.get(path)
    assert refusal(reply) == (404, "not_found")
    assert reply.type == "application/problem+json"
    assert f'"{meant}"' in reply.json["hint"]


def test_wrong_method_lists_the_right_ones(api):
    reply = api.request("PUT", "/v1/jobs/org", b"{}")
    assert refusal(reply) == (405, "method_not_allowed")
    assert set(reply.headers["Allow"].split(", ")) == {"GET", "HEAD", "DELETE"}


def test_head_gives_the_headers_of_get(api):
    got, head = api.get("/openapi.yaml"), api.request("HEAD", "/openapi.yaml")
    assert got.body == (ROOT / "openapi.yaml").read_bytes()
    assert (head.status, head.body, head.headers["Content-Length"]) == (200, b"", str(len(got.body)))


def test_head_of_a_streamed_download_sends_no_body(api):
    job = api.run(tree_job(), {"tree": random_tree(1, LARGE)[0]})
    with Wire(api.url) as wire:
        wire.begin("HEAD", job["outputs"]["closure"]["url"] + "?format=csv")
        head, _, body = wire.socket.makefile("rb").read().partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200") and b"Content-Length" not in head and body == b""


def test_unknown_parameter_names_the_nearest(api):
    reply = api.get("/v1/jobs", limt=5)
    assert refusal(reply) == (400, "unknown_parameter")
    assert '"limit"' in reply.json["hint"]


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=100001", "limit=ten", "limit", "limit=1&limit=2", "state=done"]
)
def test_invalid_parameter_is_refused(api, query):
    assert refusal(api.get(f"/v1/jobs?{query}")) == (400, "invalid_parameter")


@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/uploads", "/v1/connections"])
def test_made_up_cursor_is_refused(api, path):
    assert refusal(api.get(path, cursor="not a cursor")) == (400, "invalid_cursor")
    assert api.get(path, cursor="").status == 200


@pytest.mark.parametrize("path", ["/v1/jobs/a%00b", "/v1/jobs/%ff", "/v1/jobs?name=%c3", "/v1/jobs?%00=1"])
def test_escapes_that_are_not_text_are_refused(api, path):
    assert refusal(api.get(path)) == (400, "malformed_request")


def test_escaped_slash_stays_in_its_segment(api):
    reply = api.get("/v1/connections/a%2Fb+c%2525/tables")
    assert refusal(reply) == (404, "not_found")
    assert '"a/b+c%25"' in reply.json["detail"]


def test_connection_outlives_refusals(api):
    with Wire(api.url) as wire:
        assert wire.begin("GET", "/nowhere").reply().status == 404
        assert wire.begin("POST", "/v1/jobs?wiat=1", {"Content-Length": 2}, b"{}").reply().status == 400
        assert wire.begin("GET", "/healthz").reply().status == 200


def test_request_id_is_echoed_or_made(api):
    def id_for(headers):
        return api.request("GET", "/healthz", headers=headers).headers["X-Request-Id"]

    assert id_for({"X-Request-Id": "trace-1.a_b"}) == "trace-1.a_b"
    made = {id_for({}), id_for({}), id_for({"X-Request-Id": "a b"}), id_for({"X-Request-Id": "x" * 65})}
    assert len(made) == 4
    assert all(re.fullmatch("[0-9a-f-]{36}", one) for one in made)


def test_each_request_logs_one_line_without_its_query(start_daemon):
    daemon = start_daemon(log_format="json")
    job = daemon.api.run(TREE)
    daemon.api.request("GET", f"/v1/jobs/{job['id']}", headers={"X-Request-Id": "shown"})
    daemon.api.request("GET", "/v1/jobs?salary=98765", headers={"X-Request-Id": "refused"})
    with Wire(daemon.url) as wire:
        wire.send(b'GET /\xff"\x1b[2J HTTP/1.1\r\nHost: localhost\r\nX-Request-Id: odd\r\n\r\n')
        assert wire.reply().status == 404
    daemon.stop()

    lines = [json.loads(line) for line in daemon.log.splitlines()]
    [shown], [refused], [odd] = (
        [line for line in lines if name in line.values()] for name in ("shown", "refused", "odd")
    )
    assert (shown["method"], shown["status"]) == ("GET", 200)
    assert job["id"] in shown.values()
    assert (refused["path"], refused["status"], refused["code"]) == ("/v1/jobs", 400, "unknown_parameter")
    assert job["id"] not in refused.values()
    assert odd["status"] == 404
    assert "98765" not in daemon.log


def test_metrics_count_requests_jobs_and_rows(start_daemon):
    api = start_daemon().api
    job = api.run(TREE)
    api.fails(TREE | {"parent": "boss"}, None, "unknown_column")
    for name in ("one", "two"):
        api.get(f"/v1/jobs/{name}")
    route = 'method="GET",route="/v1/jobs/{job}"'
    expected = {
        f'espalier_http_requests_total{{{route},status="404"}}': 2,
        f'espalier_http_request_seconds_bucket{{{route},le="+Inf"}}': 2,
        f"espalier_http_request_seconds_count{{{route}}}": 2,
        'espalier_jobs_total{outcome="succeeded"}': 1,
        'espalier_jobs_total{outcome="failed"}': 1,
        "espalier_rows_stored_total": sum(output["rows"] for output in job["outputs"].values()),
        "espalier_queue_depth": 0,
        "espalier_workers": 2,
        'espalier_pool_in_use{pool="requests"}': 0,
    }
    eventually(lambda: expected.items() <= metrics(api).items(), 20)
    assert metrics(api)["process_resident_memory_bytes"] > 1e6


def test_every_metric_is_declared_and_in_the_manual(api):
    api.get("/healthz")
    eventually(lambda: any("seconds_bucket" in sample for sample in metrics(api)))
    declared = set(re.findall(r"(?m)^# TYPE (\w+) ", api.get("/metrics").body.decode()))
    assert {
        re.sub(r"(_bucket|_sum|_count)?({.*)?$", "", sample, count=1) for sample in metrics(api)
    } == declared
    manual = (ROOT / "docs/operations.md").read_text()
    assert (
        set(re.findall(r"`((?:espalier|process)_\w+)`", manual.split("## Metrics")[1].split("\n## ")[0]))
        == declared
    )


def test_metrics_show_the_queue(start_daemon):
    api = start_daemon(workers=0).api
    api.submit(TREE)
    figures = metrics(api)
    assert figures["espalier_queue_depth"] == 1
    assert figures["espalier_queue_oldest_seconds"] > 0


def test_steps_are_listed_with_their_options(api):
    steps = {step["op"]: step for step in api.get("/v1/steps").json["steps"]}
    assert "root_values" in [option["name"] for option in steps["expand"]["options"]]


def test_console_files_are_served_with_a_strict_policy(api):
    files = {
        f"/{path.relative_to(ROOT / 'api')}": path
        for path in ROOT.glob("api/console/**/*.*")
        if path.suffix in SERVED
    }
    for address, path in (files | {"/": ROOT / "api/console/index.html"}).items():
        reply = api.get(address)
        assert reply.body == path.read_bytes()
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
        assert reply.headers["X-Content-Type-Options"] == "nosniff"


def test_console_serves_only_its_own_files(api):
    assert refusal(api.get("/console/..%2F..%2FCMakeLists.txt")) == (404, "not_found")


def test_connections_are_listed_by_name_only(api, warehouse):
    assert api.pages("/v1/connections", "connections", limit=2) == [
        {"name": "default", "writable": True},
        {"name": "dw", "writable": True},
        {"name": "hr", "writable": False},
    ]
    assert warehouse.name.encode() not in api.get("/v1/connections").body


def test_connection_lists_its_tables_page_by_page(api, warehouse):
    warehouse.execute("CREATE SCHEMA listed; CREATE TABLE listed.a (id int, note varchar(9))")
    warehouse.execute("CREATE VIEW listed.b AS SELECT id FROM listed.a")
    tables = api.pages("/v1/connections/hr/tables", "tables", limit=1)
    a, b = (table for table in tables if table["name"].startswith("listed."))
    assert (a["name"], a["kind"], b["kind"]) == ("listed.a", "table", "view")
    assert [(column["name"], column["type"]) for column in a["columns"]] == [
        ("id", "integer"),
        ("note", "text"),
    ]
