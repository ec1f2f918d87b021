"""Tokens, the Host and Origin checks, CORS and TLS."""

import re
import subprocess

import pytest
from harness.client import Client
from harness.contract import document
from harness.daemon import BINARY, environment
from harness.wire import curl, refusal

CSV = "id,parent\na,\nb,a\n"
APP = "https://app.example"
PREFLIGHT = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}


def get(api, path, **headers):
    return api.request("GET", path, headers=headers)


def test_each_route_asks_for_the_right_token(start_daemon):
    daemon = start_daemon(tokens="first-secret,second-secret", read_tokens="reader-secret")
    for template, item in document()["paths"].items():
        path = re.sub(r"\{\w+\}", "none", template)
        for method in (name.upper() for name in item if name != "parameters"):
            is_public = item[method.lower()].get("security") == []
            is_readable = is_public or (method == "GET" and template.startswith(("/v1/jobs", "/metrics")))
            for token, expected in [
                (None, None if is_public else 401),
                ("first-secre", None if is_public else 401),
                ("first-secret,second-secret", None if is_public else 401),
                ("reader-secret", None if is_readable else 403),
                ("first-secret", None),
                ("second-secret", None),
            ]:
                reply = Client(daemon.url, token).request(method, path)
                assert (reply.status if reply.status in (401, 403) else None) == expected, (
                    method,
                    path,
                    token,
                )
                assert (reply.headers["WWW-Authenticate"] == "Bearer") == (expected == 401)
                assert b"-secre" not in reply.body
    assert "-secre" not in daemon.log


def test_read_token_sees_results(start_daemon):
    daemon = start_daemon(tokens="writer-secret", read_tokens="reader-secret")
    job = daemon.api.run(files={"file": CSV})
    assert len(Client(daemon.url, "reader-secret").rows(job, "closure")) == 3
    assert get(Client(daemon.url), "/v1/jobs", Authorization="bearer reader-secret").status == 200


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "127.0.0.1:8080", "[::1]:8080"])
def test_loopback_host_is_served(api, host):
    assert get(api, "/v1/jobs", Host=host).status == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.other.example:80"])
def test_foreign_host_is_refused_without_a_token(api, host):
    assert refusal(get(api, "/v1/jobs", Host=host)) == (403, "foreign_host")


@pytest.mark.parametrize("origin", [APP, "null", "http://127.0.0.1:1"])
def test_foreign_origin_cannot_submit_without_a_token(api, origin):
    reply = api.submit(files={"file": CSV}, headers={"Origin": origin})
    assert refusal(reply) == (403, "foreign_origin")
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_own_origin_is_served(api):
    assert get(api, "/v1/jobs", Origin=api.url).status == 200


def test_insecure_daemon_takes_any_host_but_no_foreign_origin(start_daemon):
    api = start_daemon("--insecure").api
    assert get(api, "/v1/jobs", Host="espalier:8080").status == 200
    assert refusal(get(api, "/v1/jobs", Origin=APP)) == (403, "foreign_origin")


@pytest.mark.parametrize("tokens", [None, "writer-secret"])
def test_listed_origin_gets_cors_headers(start_daemon, tokens):
    daemon = start_daemon(tokens=tokens, cors_origins=f"https://second.example,{APP}/")
    browser = Client(daemon.url)
    allowed = browser.request("OPTIONS", "/v1/jobs", headers=PREFLIGHT | {"Origin": APP})
    assert (allowed.status, allowed.headers["Access-Control-Allow-Origin"]) == (204, APP)
    assert "Authorization" in allowed.headers["Access-Control-Allow-Headers"]
    assert "DELETE" in allowed.headers["Access-Control-Allow-Methods"]
    for reply in (get(daemon.api, "/v1/jobs", Origin=APP), get(browser, "/v1/jobs/none", Origin=APP)):
        assert (reply.headers["Access-Control-Allow-Origin"], reply.headers["Vary"]) == (APP, "Origin")
        assert "Location" in reply.headers["Access-Control-Expose-Headers"]

    other = APP + ".other.example"
    refused = browser.request("OPTIONS", "/v1/jobs", headers=PREFLIGHT | {"Origin": other})
    assert refusal(refused) == (403, "foreign_origin")
    assert "Access-Control-Allow-Origin" not in get(daemon.api, "/v1/jobs", Origin=other).headers


def failure_to_start(cluster, **settings):
    settings = {"database_url": cluster.create_database().url, "listen": "127.0.0.1:0"} | settings
    done = subprocess.run([BINARY, "serve"], env=environment(**settings), capture_output=True, timeout=60)
    assert done.returncode > 0
    assert b"Sanitizer" not in done.stderr
    return done.stderr.decode()


def test_open_address_needs_a_token(cluster):
    assert "--insecure" in failure_to_start(cluster, listen="0.0.0.0:0")


def test_taken_port_is_named(cluster, api):
    address = api.url.removeprefix("http://")
    assert f'could not listen on "{address}"' in failure_to_start(cluster, listen=address).replace("\\", "")


def test_tls(start_daemon, cluster, tmp_path):
    key, cert = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=espalier"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    url = start_daemon(tls_key=key, tls_cert=cert).url
    assert url.startswith("https://")
    status, job = curl("--cacert", cert, "-F", "file=@examples/org.csv", f"{url}/v1/jobs?wait=end")
    assert (status, job["state"]) == (200, "succeeded")
    assert "belong together" in failure_to_start(cluster, tls_key=cert, tls_cert=cert)
