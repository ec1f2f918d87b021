"""Tables of a Trino as sources, and the connection to it."""

import base64
import itertools
import subprocess

import pytest
from on_engine import read, run_both, typed_table
from trino_front import Front

# Trino's type, a value, and how Espalier shows it.
TYPES = [
    ("integer", "-3", -3),
    ("bigint", str(2**63 - 1), 2**63 - 1),
    ("decimal(6,2)", "1.5", 1.5),
    ("real", "0.1", 0.1),
    ("double", "1e300", 1e300),
    ("boolean", "true", True),
    ("varchar", "it's é\n", "it's é\n"),
    ("date", "2024-02-29", "2024-02-29"),
    ("timestamp(6)", "2024-01-02 03:04:05.000006", "2024-01-02T03:04:05.000006Z"),
    ("timestamp(6) with time zone", "2024-01-02 03:04:05 +02:00", "2024-01-02T01:04:05Z"),
    ("uuid", "12151fd2-7586-11e9-8f9e-2a86e4085a59", "12151fd2-7586-11e9-8f9e-2a86e4085a59"),
]


@pytest.mark.parametrize("engine", [{}, {"engine": "lake"}])
def test_types(api, lake, engine):
    kinds, values, shown = zip(*TYPES, strict=True)
    columns = {f"c{place}": kind for place, kind in enumerate(kinds)}
    table = lake.table(columns, [values, [None] * len(values)])
    assert api.tuples(api.run({"steps": [read("t", table)]} | engine)) == [shown, (None,) * len(values)]


def test_columns_and_where_are_pushed_down(start_daemon, lake, front):
    rows = [(1, "x'); --", "s"), (2, "b", "s"), (3, "x'); --", "s"), (None, "b", "s")]
    table = typed_table(lake, {"n": "integer", "t": "text", "secret": "text"}, rows)
    api = start_daemon(source_lake=front.url).api
    job = api.run({"steps": [read("t", table, columns=["n"], where="n > 1 AND t = 'x''); --'")]})
    assert api.tuples(job) == [(3,)]
    last = list(front.statements.values())[-1]
    assert "WHERE" in last and "secret" not in last
    assert lake.query(f"SELECT count(*) FROM ({last})") == [(1,)]
    assert any(table in str(entry) for entry in api.get("/v1/connections/lake/tables").json["tables"])
    refusal = api.submit({"engine": "lake", "steps": [read("t", table)]}).json
    assert (refusal["code"], refusal["pointer"]) == ("unsupported_on_engine", "/engine")


def test_a_result_of_many_pages_comes_whole(api, lake):
    lake.query(
        "CREATE TABLE long AS SELECT a * 1000 + b AS n, 'some text to fill the pages' AS t"
        " FROM UNNEST(sequence(0, 149)) AS x(a), UNNEST(sequence(0, 999)) AS y(b)"
    )
    total = {"name": "s", "op": "summarize", "input": "t"}
    total["measures"] = [{"name": "sum", "aggregate": "sum", "of": "n + length(t) - 27"}]
    assert api.tuples(api.run({"steps": [read("t", "long"), total]})) == [(sum(range(150_000)),)]


def test_a_missing_table_is_named(api):
    assert run_both(api, {"steps": [read("t", "nowhere")]})["code"] == "unknown_table"


def test_replies_that_say_try_again_are_waited_out(start_daemon, lake, front):
    table = typed_table(lake, {"n": "integer"}, [(1,), (2,)])
    statuses = itertools.cycle([502, None, 503, None, 504, None, 429, None])
    front.intercept = lambda request: next(statuses)
    api = start_daemon(source_lake=front.url).api
    job = api.run({"steps": [read("t", table)]})
    assert (job["attempt"], api.tuples(job)) == (1, [(1,), (2,)])


def test_tls_with_a_password_or_a_token(start_daemon, lake, tmp_path):
    key, cert = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=trino"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    table = typed_table(lake, {"n": "integer"}, [(1,)])
    accepted = {"Bearer t0ken", f"Basic {base64.b64encode(b'ann:p@ss').decode()}"}
    with Front(lake, cert, key) as front:
        front.intercept = lambda request: None if request.headers["Authorization"] in accepted else 401
        daemon = start_daemon(
            retry_seconds=0.1,
            source_password=f"trino://ann:p%40ss@{front.place}?ca_file={cert}",
            source_token=f"trino://ann@{front.place}?token=t0ken&ca_file={cert}",
            source_wrong=f"trino://ann:guess@{front.place}?ca_file={cert}",
            source_untrusted=f"trino://ann:p%40ss@{front.place}",
        )
        replies = {
            name: daemon.api.submit({"steps": [read("t", table, connection=name)]}, wait="end")
            for name in ["password", "token", "wrong", "untrusted"]
        }
    codes = [reply.json.get("code") for reply in replies.values()]
    assert codes == [None, None, "permission_denied", "database_unavailable"]
    shown = daemon.log + str(replies) + str(daemon.api.get("/v1/connections"))
    assert not any(secret in shown for secret in ["p%40ss", "p@ss", "t0ken"])
