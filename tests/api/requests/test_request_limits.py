"""Requests that are too large, too slow or too many."""

import contextlib
import http.client
import select
import time

import pytest
from harness import eventually
from harness.client import multipart
from harness.wire import Wire, metrics, refusal, stored_uploads

MB = 1 << 20
CSV = "id,parent\na,\nb,a\n"


def test_upload_limit_is_exact_in_every_form(start_daemon):
    daemon = start_daemon(max_upload_mb=1)
    for extra, expected in ((1, (413, "upload_too_large")), (0, (201, None))):
        assert stored_uploads(daemon.pg) == 0
        content = b"x" * (MB + extra)
        for form in ([content], [iter([content])], multipart({"file": content})):
            assert refusal(daemon.api.request("POST", "/v1/uploads", *form)) == expected


def test_files_of_one_request_share_the_limit(start_daemon):
    daemon = start_daemon(max_upload_mb=1)
    reply = daemon.api.submit(files={"one": "x" * 600_000, "two": "x" * 600_000})
    assert refusal(reply) == (413, "upload_too_large")
    assert stored_uploads(daemon.pg) == 0


@pytest.mark.parametrize(
    ("path", "headers", "code"),
    [
        ("/v1/uploads", {"Content-Length": 1 << 40}, "upload_too_large"),
        ("/v1/jobs?filename=a.csv", {"Content-Length": 1 << 40}, "upload_too_large"),
        ("/v1/workflows/lineage", {"Content-Length": 257 * MB}, "upload_too_large"),
        ("/v1/jobs", {"Content-Length": 17 * MB, "Expect": "100-continue"}, "spec_too_large"),
    ],
)
def test_declared_size_is_refused_before_the_body(api, path, headers, code):
    with Wire(api.url) as wire:
        assert refusal(wire.begin("POST", path, headers).reply()) == (413, code)


def test_endless_body_is_cut_off(start_daemon):
    daemon = start_daemon(max_upload_mb=1)
    with Wire(daemon.url) as wire:
        wire.begin("POST", "/v1/uploads", {"Transfer-Encoding": "chunked"})
        with pytest.raises(ConnectionError):
            for _ in range(200):
                wire.send_chunk(b"x" * MB)
        assert refusal(wire.reply()) == (413, "upload_too_large")
    assert stored_uploads(daemon.pg) == 0


def test_spec_past_its_limit_is_refused_in_every_form(api):
    spec = b"{" + b" " * (16 * MB) + b"}"
    for form in ([spec], [iter([spec])], multipart({"spec": (None, spec)}), multipart({"id": (None, spec)})):
        assert refusal(api.request("POST", "/v1/jobs", *form)) == (413, "spec_too_large")


def test_too_many_parts_are_refused(api, pg):
    before = stored_uploads(pg)
    files = {f"file_{number}": CSV for number in range(101)}
    fields = {f"field_{number}": (None, "x") for number in range(1001)}
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for reply in (api.submit(files=files), api.submit(files=fields), api.submit("a=1&" * 1001, headers=form)):
        assert refusal(reply) == (413, "too_many_parts")
    assert stored_uploads(pg) == before


def test_full_queue_says_when_to_retry(start_daemon):
    daemon = start_daemon(workers=0, max_queued=1)
    assert daemon.api.submit(files={"file": CSV}).status == 202
    reply = daemon.api.submit(files={"file": CSV})
    assert refusal(reply) == (429, "queue_full")
    assert int(reply.headers["Retry-After"]) > 0
    assert stored_uploads(daemon.pg) == 1


def trickle(wire):
    """Sends a byte at a time until the server has something to say."""
    for _ in range(150):
        if select.select([wire.socket], [], [], 0.2)[0]:
            return
        wire.send(b"x")
    pytest.fail("the server kept listening")


def test_idle_and_trickling_clients_are_cut_off(start_daemon):
    daemon = start_daemon(idle_timeout_seconds=1)
    with Wire(daemon.url) as silent, Wire(daemon.url) as kept_alive, Wire(daemon.url) as slow_headers:
        assert kept_alive.begin("GET", "/healthz").reply().status == 200
        slow_headers.send(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        trickle(slow_headers)
        assert silent.socket.recv(1) == kept_alive.socket.recv(1) == b""
    with Wire(daemon.url) as slow_body:
        trickle(slow_body.begin("POST", "/v1/uploads", {"Content-Length": 1000}))
        assert refusal(slow_body.reply()) == (408, "slow_client")
    eventually(lambda: "slow_client" in daemon.log and stored_uploads(daemon.pg) == 0)


def test_steady_upload_and_long_wait_outlast_the_idle_timeout(start_daemon):
    api = start_daemon(idle_timeout_seconds=2, workers=0).api
    path = api.submit(files={"file": CSV}).headers["Location"]
    with Wire(api.url) as waiter, Wire(api.url) as uploader:
        waiter.begin("GET", f"{path}?wait=3")
        uploader.begin("POST", "/v1/uploads", {"Content-Length": 30_000})
        for _ in range(30):
            uploader.send(b"x" * 1000)
            time.sleep(0.1)
        assert (uploader.reply().status, waiter.reply().status) == (201, 202)


def test_stalled_download_holds_no_database_connection_and_is_cut_off(start_daemon):
    api = start_daemon(idle_timeout_seconds=3, pool_size=1).api
    rows = "".join(f"{number},{'x' * 500}\n" for number in range(60_000))
    job = api.run({"steps": [{"name": "wide", "op": "read", "file": "file"}]}, {"file": "n,text\n" + rows})
    with Wire(api.url, receive_buffer=4096) as wire:
        response = wire.begin("GET", f"/v1/jobs/{job['id']}/outputs/result?format=csv").response()
        assert api.get("/v1/jobs").status == 200
        assert metrics(api)["espalier_http_requests_active"] == 2
        eventually(lambda: metrics(api)["espalier_http_requests_active"] == 1)
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            response.read()


def test_connection_past_the_limit_gets_a_503(start_daemon):
    daemon = start_daemon(max_connections=3)
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(Wire(daemon.url)) for _ in range(3)]
        assert [wire.begin("GET", "/healthz").reply().status for wire in held] == [200] * 3
        reply = daemon.api.get("/v1/jobs")
        assert refusal(reply) == (503, "busy")
        assert int(reply.headers["Retry-After"]) > 0
        assert held[0].begin("GET", "/v1/jobs").reply().status == 200
    eventually(lambda: daemon.api.get("/v1/jobs").status == 200)
