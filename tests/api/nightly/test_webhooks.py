"""Notices to webhooks and to an OpenLineage endpoint, against a receiver on loopback."""

import base64
import hmac

import pytest
from harness import eventually
from harness.client import Client, job_path
from harness.wire import metrics, refusal
from operating import queue, run_program, small_job

KEY = bytes(range(32))
SECRET = "whsec_" + base64.b64encode(KEY).decode()


def test_a_signed_summary_is_retried_under_one_id_and_follows_no_redirect(start_daemon, receiver):
    daemon = start_daemon(webhook_ops=f"{receiver.url}/t0ken", webhook_ops_secret=SECRET, retry_seconds=0.05)
    receiver.statuses = [500, 307]
    daemon.api.run(small_job(notify=["ops"], dry_run=True))
    daemon.api.run(small_job())
    job = daemon.api.run(small_job(name="told", notify=["ops", "ops"]))
    (post,) = receiver.accepted(1)
    eventually(lambda: metrics(daemon.api)["espalier_notices_pending"] == 0)
    assert [(sent.path, sent.headers["webhook-id"], sent.body) for sent in receiver.posts] == [
        ("/t0ken", post.headers["webhook-id"], post.body)
    ] * 3
    signed = f"{post.headers['webhook-id']}.{post.headers['webhook-timestamp']}.".encode() + post.body
    assert (
        post.headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
    )
    assert (post.json["type"], post.json["timestamp"]) == ("job.succeeded", job["finished_at"])
    for field in "id", "name", "state", "created_at", "problems", "error":
        assert post.json["data"][field] == job[field]
    assert [output["rows"] for output in post.json["data"]["outputs"].values()] == [2]
    assert "t0ken" not in daemon.log and SECRET not in daemon.log


def test_notices_outlive_their_daemon_and_their_job(start_daemon, receiver):
    receiver.usual = 503
    first = start_daemon(webhook_ops=receiver.url, workers=0, retry_seconds=0.05)
    cancelled = queue(first.api, small_job(notify="ops"))
    first.api.request("POST", f"{job_path(cancelled)}/cancel")
    queue(first.api, {"table": "no_such", "notify": "ops"})
    eventually(lambda: "notice failed" in first.log)
    assert first.api.request("DELETE", job_path(cancelled)).status == 204
    first.kill()
    receiver.usual = 204
    start_daemon(database_url=first.pg.url, webhook_ops=receiver.url)
    posts = receiver.accepted(2)
    assert {(post.json["type"], post.json["data"]["error"]["code"]) for post in posts} == {
        ("job.cancelled", "cancelled"),
        ("job.failed", "unknown_table"),
    }
    assert "webhook-signature" not in posts[0].headers


def test_a_silent_webhook_holds_up_neither_jobs_nor_other_webhooks(start_daemon, receiver):
    api = start_daemon(
        webhook_slow=f"{receiver.url}/slow", webhook_quick=f"{receiver.url}/quick", workers=1
    ).api
    for _ in range(6):
        api.run(small_job(notify=["slow", "quick"]))
    assert {post.path for post in receiver.accepted(6)} == {"/quick"}
    receiver.released.set()
    eventually(lambda: len({post.headers["webhook-id"] for post in receiver.accepted(12)}) == 12)
    for name in "quikc", receiver.url, ":openlineage":
        assert refusal(api.submit(small_job(notify=[name]))) == (422, "unknown_webhook")


@pytest.mark.parametrize(
    "settings",
    [
        {"webhook_a": "ftp://127.0.0.1/s3cret"},
        {"webhook_a_secret": SECRET},
        {"webhook_a": "http://127.0.0.1:1", "webhook_a_secret": "s3cret words"},
        {"openlineage_api_key": "s3cret"},
    ],
)
def test_a_bad_setting_stops_the_start_and_is_not_repeated(settings):
    done = run_program("serve", **settings)
    assert done.returncode == 2 and "s3cret" not in done.stderr


def test_openlineage_events_connect_one_jobs_target_to_the_next_ones_source(start_daemon, store, receiver):
    daemon = start_daemon(
        source_hr=store.url,
        target_dw=store.url,
        openlineage_url=f"{receiver.url}/api/v1/lineage",
        openlineage_api_key="k3y",
        retry_seconds=0.05,
        tokens="full",
        read_tokens="reader",
    )
    receiver.statuses = [500]
    read = {"name": "in", "op": "read"}
    outputs = {"o": {"from": "in", "target": {"connection": "dw", "table": "units"}}}
    writer = daemon.api.run({"steps": [read | {"rows": [{"id": 1}]}], "outputs": outputs})
    reader = daemon.api.run({"steps": [read | {"connection": "hr", "table": "Public.UNITS"}]})
    failed = daemon.api.fails({"table": "no_such"}, None, "unknown_table")
    posts = receiver.accepted(6)
    assert {post.headers["Authorization"] for post in posts} == {"Bearer k3y"}
    written, was_read, broken = (
        [post.json for post in posts if post.json["run"]["runId"] == run]
        for run in (writer["id"], reader["id"], failed["job_id"])
    )
    assert [event["eventType"] for event in written + broken] == ["START", "COMPLETE", "START", "FAIL"]
    assert written[1] == daemon.api.get(f"{job_path(writer)}/lineage", format="openlineage").json

    with store.connect() as connection:
        place = connection.info
        host = "localhost" if place.host.startswith("/") else place.host
        dataset = {"namespace": f"postgres://{host}:{place.port}", "name": f"{place.dbname}.public.units"}
    assert was_read[1]["inputs"] == [dataset]
    assert written[1]["outputs"][0].items() >= dataset.items()
    hidden = Client(daemon.url, "reader").get(f"{job_path(reader)}/lineage", format="openlineage").json
    assert hidden["inputs"] == [{"namespace": "postgres://hr", "name": "public.units"}]
