"""The queue: order, cancelling, time limits, several daemons and retention."""

import contextlib
import re
import time
from concurrent.futures import ThreadPoolExecutor

from harness import eventually
from harness.client import job_path
from harness.wire import metrics, refusal
from operating import (
    ROWS,
    Gate,
    appended_to,
    await_tidiness,
    ended,
    is_running_statement,
    queue,
    random_tree,
    show,
    small_job,
    tree_job,
)


def cancel(api, job):
    return api.request("POST", job_path(job) + "/cancel")


def test_jobs_start_in_the_order_of_submission(start_daemon):
    front = start_daemon(workers=0)
    jobs = [queue(front.api, small_job()) for _ in range(8)]
    assert {job["state"] for job in jobs} == {"queued"}
    start_daemon(database_url=front.pg.url, workers=1)
    starts = [ended(front.api, job)["started_at"] for job in jobs]
    assert starts == sorted(set(starts))


def test_daemons_share_a_queue_and_run_each_job_once(start_daemon):
    front = start_daemon(workers=0)
    workers = [start_daemon(database_url=front.pg.url) for _ in range(2)]
    with ThreadPoolExecutor(8) as clients:
        jobs = list(clients.map(lambda _: front.api.run(small_job()), range(40)))
    assert {job["attempt"] for job in jobs} == {1}
    started = [daemon.log.count("job started") for daemon in workers]
    assert sum(started) == 40 and all(started)
    assert workers[0].api.rows(jobs[-1]) == ROWS


def test_one_key_sent_to_several_daemons_at_once_gives_one_job(start_daemon):
    first = start_daemon()
    apis = [first.api, start_daemon(database_url=first.pg.url).api] * 6
    files = {"tree": random_tree(1, 20)[0]}
    with ThreadPoolExecutor(len(apis)) as clients:
        replies = list(clients.map(lambda api: api.submit(tree_job(), files, {"Idempotency-Key": "k"}), apis))
    assert len({reply.json["id"] for reply in replies}) == 1
    eventually(lambda: first.pg.value("SELECT count(*) FROM espalier.uploads") == 1)


def test_queue_works_without_notifications(daemon):
    daemon.pg.execute("ALTER TABLE espalier.jobs DISABLE TRIGGER announce")
    assert daemon.api.run(small_job())["state"] == "succeeded"


def test_long_job_outlives_its_lease_and_holds_up_no_other(start_daemon, store):
    gate = Gate(store)
    daemon = start_daemon(source_hr=store.url, lease_seconds=2)
    watcher = start_daemon(database_url=daemon.pg.url, workers=0, lease_seconds=2)
    long = queue(daemon.api, gate.job())
    gate.await_arrival()
    daemon.api.run(small_job())
    time.sleep(5)
    assert show(watcher.api, long)["progress"] == {
        "step": "result",
        "phase": "read",
        "rows": 0,
        "fraction": 0,
    }
    gate.open()
    assert [ended(watcher.api, long)[key] for key in ("state", "attempt")] == ["succeeded", 1]


def test_running_job_and_its_upload_cannot_be_deleted(daemon):
    gate = Gate(daemon.pg).before("CREATE VIEW")
    job = queue(daemon.api, tree_job(), {"tree": random_tree(1, 20)[0]})
    upload = "/v1/uploads/" + job["spec"]["steps"][0]["upload"]
    gate.await_arrival()
    assert daemon.api.request("DELETE", job_path(job)).json["code"] == "wrong_state"
    assert daemon.api.request("DELETE", upload).json["code"] == "in_use"
    gate.open()
    assert ended(daemon.api, job)["state"] == "succeeded"
    assert cancel(daemon.api, job).json["code"] == "wrong_state"
    assert [daemon.api.request("DELETE", path).status for path in (upload, job_path(job))] == [204, 204]


def test_cancelled_queued_job_never_runs(start_daemon):
    front = start_daemon(workers=0)
    job = queue(front.api, small_job())
    assert [cancel(front.api, job).json["state"] for _ in range(2)] == ["cancelled"] * 2
    start_daemon(database_url=front.pg.url).api.run(small_job())
    assert [show(front.api, job)[key] for key in ("state", "attempt")] == ["cancelled", 0]
    assert metrics(front.api)['espalier_jobs_total{outcome="cancelled"}'] == 1
    assert front.log.count("job ended") == 1


def test_cancel_by_a_bare_name_points_to_the_latest_job(api):
    api.run(small_job(name="finished"))
    assert '"finished@latest"' in cancel(api, "finished").json["hint"]


def test_wait_outlasts_a_lock_on_the_queue(start_daemon):
    front = start_daemon(workers=0, query_timeout_seconds=2)
    with ThreadPoolExecutor(1) as client, contextlib.closing(front.pg.connect()) as holder:
        waiter = client.submit(front.api.submit, small_job(), wait=3)
        eventually(lambda: metrics(front.api)["espalier_http_requests_waiting"] or waiter.done())
        holder.cursor().execute("LOCK espalier.jobs")
        assert refusal(waiter.result()) in [(202, None), (503, "busy")]


def test_a_job_cannot_raise_the_servers_limits(start_daemon, store):
    api = start_daemon(source_hr=store.url, job_timeout_seconds=1, max_rows=1).api
    api.fails(Gate(store).job(timeout_seconds=3600), None, "time_limit")
    api.fails(small_job(max_rows=100), None, "row_limit")


def test_slow_remote_commit_refuses_a_cancel_and_keeps_its_lease(start_daemon, store):
    store.execute("CREATE TABLE bridge (ancestor_id text, descendant_id text, distance bigint)")
    gate = Gate(store).inside_commit_of("bridge")
    daemon = start_daemon(target_dw=store.url)
    job = queue(daemon.api, tree_job(appended_to("public.bridge")), {"tree": random_tree(1, 5)[0]})
    gate.await_arrival()
    assert refusal(cancel(daemon.api, job)) == (409, "wrong_state")
    lease = daemon.pg.value("SELECT lease_until FROM espalier.jobs")
    eventually(lambda: daemon.pg.value("SELECT lease_until FROM espalier.jobs") > lease)
    gate.open()
    assert ended(daemon.api, job)["state"] == "succeeded"


def test_dry_run_keeps_its_report_and_lineage_but_no_relation(daemon):
    job = daemon.api.run(tree_job(name="trial", dry_run=True), {"tree": "id,parent\na,b\nb,a\nc,\n"})
    assert (job["dry_run"], job["outputs"], job["cycles"]) == (True, {}, 1)
    assert len(job["steps"][0]["sample"]) == 3
    assert daemon.api.get(job_path(job) + "/lineage").status == 200
    assert [daemon.api.get(job_path(name)).status for name in ("trial", "trial@latest")] == [404, 404]
    assert not daemon.pg.rows(r"SELECT FROM pg_class WHERE relname LIKE 'r\_%'")


def test_spec_keeps_its_key_order_and_digits(api):
    row = '{"z":0.10000000000000000000001,"a":123456789012345678901234567890,"m":1.50}'
    reply = api.submit('{"steps":[{"name":"t","op":"read","rows":[' + row + "]}]}", wait="end")
    assert row in reply.body.decode()


def test_jobs_are_listed_newest_first_by_state_and_name(start_daemon):
    api = start_daemon(workers=0).api
    jobs = [queue(api, small_job(name=name)) for name in "ababa"]
    cancel(api, jobs[2])

    def listed(**query):
        return [job["id"] for job in api.pages("/v1/jobs", "jobs", limit=2, **query)]

    assert listed() == [job["id"] for job in reversed(jobs)]
    assert listed(name="a", state="queued") == [jobs[4]["id"], jobs[0]["id"]]
    assert listed(state="failed") == []


def test_exhausted_pool_gives_503_and_stops_no_worker(start_daemon):
    daemon = start_daemon(pool_size=1, query_timeout_seconds=2)
    holder = daemon.pg.connect()
    holder.cursor().execute("LOCK espalier.upload_chunks")
    with ThreadPoolExecutor(5) as clients:
        sent = [
            clients.submit(daemon.api.request, "POST", "/v1/uploads", "a", filename="a") for _ in range(5)
        ]
        assert {refusal(reply.result()) for reply in sent} == {(503, "busy")}
    holder.close()
    assert metrics(daemon.api)['espalier_pool_refusals_total{pool="requests"}'] > 0
    daemon.api.run(small_job())


def test_slow_look_up_is_cancelled_in_the_database(start_daemon):
    daemon = start_daemon(query_timeout_seconds=2)
    with contextlib.closing(daemon.pg.connect()) as holder:
        holder.cursor().execute("LOCK espalier.uploads")
        assert refusal(daemon.api.get("/v1/uploads")) == (422, "query_timeout")
        eventually(lambda: not is_running_statement(daemon.pg, "json_build_object")())
    assert daemon.api.get("/v1/uploads").status == 200


def test_metrics_are_served_while_every_connection_is_stuck(start_daemon):
    daemon = start_daemon(pool_size=1, query_timeout_seconds=600)
    with ThreadPoolExecutor(1) as client, contextlib.closing(daemon.pg.connect()) as holder:
        holder.cursor().execute("LOCK espalier.uploads")
        client.submit(daemon.api.get, "/v1/uploads")
        eventually(is_running_statement(daemon.pg, "json_build_object"))
        figures = metrics(daemon.api)
    assert (figures['espalier_pool_in_use{pool="requests"}'], figures["espalier_database_up"]) == (1, 0)


def test_retention_spares_what_is_named_viewed_recent_or_unfinished(start_daemon):
    first = start_daemon()
    api, pg, files = first.api, first.pg, {"tree": random_tree(1, 9)[0]}
    as_view = {"closure": {"from": "tree.closure", "target": {"table": "public.bridge", "as": "view"}}}
    api.run(tree_job(name="org"), files)
    named = api.run(tree_job(name="org"), files)
    api.run(tree_job(name="org", dry_run=True), files)
    api.fails(tree_job(name="org", max_rows=1), files, "row_limit")
    viewed = api.run(tree_job(as_view), files)
    api.run(tree_job(), files)
    api.upload("unused")
    first.stop()
    front = start_daemon(database_url=pg.url, workers=0)
    unfinished = queue(front.api, tree_job(), files)
    pg.execute(
        "UPDATE espalier.jobs SET created_at = created_at - interval '3 days',"
        " finished_at = finished_at - interval '3 days';"
        "UPDATE espalier.uploads SET written_at = written_at - interval '3 days'"
    )
    recent = queue(front.api, small_job())
    cancel(front.api, recent)
    recent_upload = front.api.upload("recent")

    before = {job["id"] for job in front.api.pages("/v1/jobs", "jobs")}
    janitor = start_daemon(database_url=pg.url, workers=0, retain_days=2)
    kept_uploads = {job["spec"]["steps"][0]["upload"] for job in (named, viewed, unfinished)}
    eventually(
        lambda: (
            {upload["id"] for upload in front.api.pages("/v1/uploads", "uploads")}
            == kept_uploads | {recent_upload["id"]}
        )
    )
    kept = [job["id"] for job in (recent, unfinished, viewed, named)]
    assert [job["id"] for job in front.api.pages("/v1/jobs", "jobs")] == kept
    assert set(re.findall(r"job expired job_id=(\S+)", janitor.log)) == before - set(kept)
    assert len(front.api.rows("org", "closure")) == pg.value("SELECT count(*) FROM bridge")
    await_tidiness(pg)
