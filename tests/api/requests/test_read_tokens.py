"""A read token sees what a job's outputs hold, and nothing else of its sources."""

import pytest
from harness.client import Client, job_path
from harness.daemon import Daemon

ROWS = [
    {"id": "a", "parent": None, "name": "Quill", "pay": 9100777},
    {"id": "b", "parent": "a", "name": "Quill", "pay": 9100777},
]
INLINE = {"name": "staff", "op": "read", "rows": ROWS}
FILE = {"name": "staff", "op": "read", "file": "file", "header_row": 1}
TREE = {"name": "tree", "op": "expand", "input": "staff", "id": "id", "parent": "parent"}
CSV = "id,parent,name,pay\na,,Quill,9100777\nb,a,Quill,9100777\n"


def joined_on(key, **options):
    join = {"name": "both", "op": "join", "left": "staff", "right": "staff", "keys": [key]} | options
    return [FILE, join, {"name": "ids", "op": "select", "input": "both", "columns": ["id"]}]


def pivoted(last, **options):
    pivot = {"name": "wide", "op": "pivot", "input": "staff", "by": ["id"], "names_from": "name", "of": "pay"}
    return {"steps": [FILE, pivot | options, {"name": "last", "op": "select", "input": "wide"} | last]}


# Each job's record quotes a value that no output holds.
JOBS = {
    "inline rows": ({"steps": [INLINE, TREE], "outputs": {"closure": "tree.closure"}}, None),
    "samples": ({"steps": [FILE, TREE], "dry_run": True}, CSV),
    "text in a summary and a warning": ({"steps": joined_on("name")}, CSV),
    "number in a summary and a warning": ({"steps": joined_on("pay")}, CSV),
    "error of a step": ({"steps": joined_on("pay", expect="one_to_one")}, CSV),
    "columns of a pivot": (pivoted({"columns": ["id"]}), CSV),
    "error in a pivot": (pivoted({"columns": ["id"]}, by=[]), CSV),
    "error after a pivot": (pivoted({"columns": ["nothing"]}), CSV),
    "error of a file": ({"steps": [FILE | {"types": {"name": "integer"}}]}, CSV),
}


@pytest.fixture(scope="module")
def guarded(cluster):
    daemon = Daemon(database_url=cluster.create_database().url, tokens="writer", read_tokens="reader")
    yield daemon
    daemon.stop()


def quotes_a_source(api, job):
    path = job_path(job)
    replies = [api.get(path), api.get(path, wait="end"), api.get("/v1/jobs", limit=1)]
    replies += [api.get(f"{path}/lineage", format=name) for name in ("json", "csv", "openlineage")]
    replies += [api.get(f"{path}/{route}") for route in ("problems", "cycles", "nodes?id=a")]
    return any(value in reply.body for reply in replies for value in (b"Quill", b"9100777"))


@pytest.mark.parametrize("case", JOBS)
def test_source_values_need_a_full_token(guarded, case):
    spec, text = JOBS[case]
    job = guarded.api.submit(spec, text and {"file": text}, wait="end").json
    assert quotes_a_source(guarded.api, job)
    assert not quotes_a_source(Client(guarded.url, "reader"), job)


@pytest.mark.parametrize(
    "spec", [pivoted({"columns": ["id"]}, names=["Quill"]), pivoted({"columns": ["id", "Quill"]})]
)
def test_a_pivot_keeps_its_lineage_if_its_names_are_stated_or_shown(guarded, spec):
    job = guarded.api.run(spec, {"file": CSV})
    assert b"Quill" in Client(guarded.url, "reader").get(job_path(job) + "/lineage").body


def test_a_reader_still_learns_what_happened_and_where(guarded):
    reader = Client(guarded.url, "reader")
    failure = guarded.api.fails(JOBS["error of a file"][0], {"file": CSV}, "invalid_value")
    seen = reader.get(job_path(failure), wait="end").json
    assert "full token" in seen["detail"]
    assert [seen[key] for key in ("code", "step", "location")] == [
        failure[key] for key in ("code", "step", "location")
    ]

    job = guarded.api.run({"steps": [FILE, TREE]}, {"file": CSV})
    assert reader.get(job_path(job)).json == job | {"redacted": True}
    assert reader.rows(job, "nodes")[0]["pay"] == 9100777
