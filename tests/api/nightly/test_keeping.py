"""What is deleted by itself, and what takes the room."""

from harness import eventually
from harness.client import job_path
from harness.wire import metrics, refusal
from operating import small_job

FILE = {"file": "id,parent\na,\nb,a\n"}


def upload_of(job):
    return job["spec"]["steps"][0]["upload"]


def exists(api, job):
    return api.get(job_path(job)).status == 200


def test_a_sent_file_goes_with_its_last_job_and_an_upload_stays(api):
    first = api.run(files=FILE)
    second = api.run(first["spec"])
    stored = api.run({"upload": api.upload(FILE["file"])["id"]})
    for job, status in (first, 200), (second, 404), (stored, 200):
        assert api.request("DELETE", job_path(job)).status == 204
        assert api.get(f"/v1/uploads/{upload_of(job)}").status == status


def test_dry_runs_expire_with_their_files_and_results_do_not(start_daemon):
    api = start_daemon(retain_dry_run_hours=0.0005).api
    real, dry = api.run(files=FILE), api.run(files=FILE, dry_run=True)
    eventually(lambda: not exists(api, dry))
    assert [upload["id"] for upload in api.pages("/v1/uploads", "uploads")] == [upload_of(real)]
    assert exists(api, real)


def test_a_name_keeps_as_many_runs_as_its_newest_job_says(api, pg):
    def ids():
        return [job["id"] for job in reversed(api.pages("/v1/jobs", "jobs", name="pruned"))]

    viewed, _, kept = (api.run(small_job(name="pruned")) for _ in range(3))
    (output,) = viewed["outputs"].values()
    pg.execute(f"CREATE VIEW holds_a_run AS TABLE {output['relation']}")
    failed = api.fails({"name": "pruned", "keep_runs": 1, "table": "no_such"}, None, "unknown_table")
    api.run(small_job(name="pruned", keep_runs=9))
    assert len(ids()) == 5
    later = ids()[-1], api.run(small_job(name="pruned", keep_runs=3))["id"]
    eventually(lambda: ids() == [viewed["id"], kept["id"], failed["job_id"], *later])
    assert refusal(api.submit(small_job(keep_runs=1))) == (422, "invalid_spec")


def test_the_route_and_the_metrics_agree_with_postgres(start_daemon):
    daemon = start_daemon()
    api = daemon.api
    text = "id,parent\n0,\n" + "".join(f"{n},{n // 2}\n" for n in range(1, 2000))
    large, _ = api.run(files={"file": text}, name="large"), api.run(files=FILE)
    on_disk = daemon.pg.value(
        "SELECT sum(pg_total_relation_size(oid))::int"
        " + (SELECT sum(pg_column_size(rows)) FROM espalier.small_tables) FROM pg_class"
        " WHERE relkind = 'r' AND relname LIKE 'r\\_%'"
    )
    report = api.get("/v1/storage", limit=1).json
    assert (report["jobs"], report["upload_bytes"]) == (2, len(text) + len(FILE["file"]))
    assert 0.8 * on_disk <= report["result_bytes"] <= on_disk < report["database_bytes"]
    assert [item["name"] for item in report["names"] + report["largest_jobs"]] == ["large", "large"]
    assert [(item["id"], item["jobs"]) for item in report["largest_uploads"]] == [(upload_of(large), 1)]
    assert metrics(api)['espalier_storage_bytes{kind="results"}'] == report["result_bytes"]
