"""Downloads in HTTP/1.0, which is what nginx speaks to the daemon unless it is told otherwise."""

import contextlib
import http.client
import shutil
import subprocess

import pytest
from harness import eventually
from harness.client import job_path
from harness.wire import Wire, refusal
from stored import expand, forest

CONFIGURATION = """
daemon off; master_process off; pid {folder}/pid; events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen unix:{folder}/socket; location / {{ proxy_pass {url}; }} }}
}}
"""


@contextlib.contextmanager
def nginx(folder, url):
    """Gives a function that asks it for a path, with curl: (exit code, status, body)."""
    (folder / "conf").write_text(CONFIGURATION.format(folder=folder, url=url))
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    process = subprocess.Popen([program, "-e", "stderr", "-c", folder / "conf"])

    def fetch(path):
        command = ["curl", "-s", "--noproxy", "*", "--unix-socket", folder / "socket", "-w", "%{http_code}"]
        done = subprocess.run([*command, f"http://localhost{path}"], capture_output=True, check=False)
        return done.returncode, int(done.stdout[-3:]), done.stdout[:-3]

    try:
        eventually((folder / "socket").exists)
        yield fetch
    finally:
        process.terminate()
        process.wait()


def test_a_download_through_nginx_is_whole_or_an_error(start_daemon, tmp_path_factory):
    daemon = start_daemon()
    steps = [{"name": "rows", "op": "read", "file": "file"}]
    job = daemon.api.run({"steps": steps}, {"file": "n\n" + "".join(f"{n}\n" for n in range(40_000))})
    path = f"{job_path(job)}/outputs/result?format=csv"
    with nginx(tmp_path_factory.mktemp("nginx"), daemon.url) as fetch:
        assert fetch(path) == (0, 200, daemon.api.get(path).body)
        # The first chunk is read as ever, and the second lacks its last row.
        daemon.pg.execute(f"DELETE FROM espalier.r_{job['id'].replace('-', '')}_1_t0 WHERE ordinal = 39999")
        with pytest.raises(http.client.IncompleteRead):
            daemon.api.get(path)
        assert fetch(path)[:2] == (0, 500)


def ask(wire, method, path):
    wire.send(f"{method} {path} HTTP/1.0\r\n\r\n".encode())
    return wire


def test_a_download_in_http_1_0_states_its_length_and_has_a_limit(start_daemon):
    daemon = start_daemon(job_store_mb=2)
    small, large = (job_path(expand(daemon.api, forest(1, size, 1, tops=0))) for size in (400, 1000))
    with Wire(daemon.url) as wire:
        reply = ask(wire, "GET", f"{small}/outputs/closure?format=csv").reply()
    assert reply.body == daemon.api.get(f"{small}/outputs/closure", format="csv").body
    assert int(reply.headers["Content-Length"]) == len(reply.body)
    with Wire(daemon.url) as wire:
        reply = ask(wire, "GET", f"{large}/outputs/closure?format=csv").reply()
    assert refusal(reply) == (422, "storage_limit") and "HTTP/1.1" in reply.json["hint"]
    with Wire(daemon.url) as wire:
        assert ask(wire, "HEAD", f"{large}/outputs/closure?format=csv").response().status == 200
