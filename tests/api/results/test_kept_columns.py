"""The input's columns are stored and served only when the job has `nodes` as an output."""

import lzma

import pytest
import upgrading
from harness.client import job_path
from operating import show
from stored import everything_served, expand

HEADER = ("id", "parent", "name", "salary")
STAFF = [
    ("a", "", "Ada Quill", 91001),
    ("b", "a", "Bo Quill", 91002),
    ("c", "a", "Cy Quill", 91003),
    ("d", "b", "Di Quill", 91004),
]
ADDED = {"add": ["path", "label_path"], "level_columns": 2}
CLOSURE = {"closure": "tree.closure"}
OWN = ["node_id", "parent_id", "root_id", "label", "level", "load_level", "is_leaf", "child_count", "path"]
LABELS = ["label_path", "level_0", "level_1"]

# Each job's rows, outputs and options, and whether it shows names and salaries. 0.1.0 stored the same jobs.
JOBS = {
    "guessed": (STAFF, CLOSURE, {}, False, False),
    "stated": (STAFF, CLOSURE, {"label": "name"}, True, False),
    "shared": ([*STAFF, ("d", "c", "Di Quill", 91005)], CLOSURE, {}, False, False),
    "wide": ([(*row, *(f"Quill {n}" for n in range(400))) for row in STAFF], CLOSURE, {}, False, False),
    "listed": (STAFF, None, {}, True, True),
}


def check(api, pg, job, has_names, has_salaries):
    served = everything_served(api, pg, job, "a", "d")
    assert ("Quill" in served, "91004" in served.replace(job["id"], "")) == (has_names, has_salaries)
    (row,) = api.pages(f"{job_path(job)}/nodes", id="d")
    assert list(row) == OWN + LABELS * has_names + list(HEADER) * has_salaries
    assert (row["label"], row["path"], row["is_leaf"]) == ("Di Quill" if has_names else "d", "a|b|d", True)
    assert len(api.pages(f"{job_path(job)}/nodes", search="quill")) == 4 * has_names
    assert len(api.rows(job, "closure")) == pg.value(
        f"SELECT count(*) FROM {job['outputs']['closure']['relation']}"
    )


@pytest.mark.parametrize("name", JOBS)
def test_a_job_keeps_only_what_its_outputs_ask_for(api, pg, name):
    rows, outputs, options, *shown = JOBS[name]
    header = (*HEADER, *(f"x{n}" for n in range(len(rows[0]) - len(HEADER))))
    check(api, pg, expand(api, rows, header, outputs, **ADDED, **options), *shown)


def test_the_nodes_of_one_step_do_not_open_those_of_another(api):
    steps = [{"name": "staff", "op": "read", "rows": [dict(zip(HEADER, row, strict=True)) for row in STAFF]}]
    steps += [
        {"name": name, "op": "expand", "input": "staff", "id": "id", "parent": "parent"} for name in "xy"
    ]
    path = job_path(api.run({"steps": steps, "outputs": {"pairs": "x.closure", "people": "y.nodes"}}))
    assert ["salary" in api.pages(f"{path}/nodes", id="d", step=step)[0] for step in "xy"] == [False, True]


def test_jobs_of_the_first_release_are_held_to_the_same(cluster, start_daemon):
    pg = cluster.create_database()
    dump = lzma.decompress((upgrading.FOLDER / "0.1.0-input-columns.sql.xz").read_bytes()).decode()
    upgrading.restore({"dump": dump}, pg)
    api = start_daemon(database_url=pg.url).api
    for name, (*_, has_names, has_salaries) in JOBS.items():
        check(api, pg, show(api, name), has_names, has_salaries)
    assert [row["quantity"] for row in api.pages("/v1/jobs/parts/descendants", node="Wheel")] == [2]
    assert [row["quantity"] for row in api.pages("/v1/jobs/parts/ancestors", node="Bolt")] == [6, 2]
