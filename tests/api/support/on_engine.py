"""Running one spec on the engine and in the daemon."""

from compiled import assert_same_rows
from harness.client import job_path

TRINO_TYPES = {
    "integer": "bigint",
    "decimal": "decimal(14, 4)",
    "float": "double",
    "text": "varchar",
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp(6)",
}

# A table on the engine has no row numbers, and so no hint that gives one.
ROWLESS = ["kind", "node_id", "parent_id", "step", "source"]


def read(name, table, **more):
    return {"name": name, "op": "read", "connection": "lake", "table": table} | more


def tables_of(lake, job):
    """The scratch tables and outputs of a job, or of the job that a problem names."""
    mark = job_path(job).rpartition("/")[2].replace("-", "")
    return {name for name in lake.tables() if mark in name}


def typed_table(lake, columns, rows):
    return lake.table({name: TRINO_TYPES[kind] for name, kind in columns.items()}, rows)


def without_rows(value):
    if isinstance(value, dict):
        return {name: without_rows(item) for name, item in value.items() if name != "row"}
    return [without_rows(item) for item in value] if isinstance(value, list) else value


def assert_same_findings(api, got, wanted, spec):
    def findings(job):
        problems = api.pages(f"{job_path(job)}/problems")
        cycles = api.pages(f"{job_path(job)}/cycles", "cycles")
        return sorted(str([problem[name] for name in ROWLESS]) for problem in problems), without_rows(cycles)

    assert findings(got) == findings(wanted), spec


def run_both(api, spec, files=None, ordered=False):
    """Asserts that the engine gives the daemon's outputs, or its error. Gives the engine's reply."""
    wanted = api.submit(spec, files, wait="end")
    got = api.submit(spec | {"engine": "lake"}, files, wait="end")
    assert (got.status, got.json.get("code")) == (wanted.status, wanted.json.get("code")), (got, wanted, spec)
    got, wanted = got.json, wanted.json
    for name, output in wanted.get("outputs", {}).items():
        columns = output["columns"]
        assert [(column["name"], column["type"]) for column in got["outputs"][name]["columns"]] == [
            (column["name"], column["type"]) for column in columns
        ], spec
        rows = [api.tuples(job, name, exact=True) for job in (got, wanted)]
        assert_same_rows(*rows, columns, (name, spec), ordered)
    has_findings = "outputs" in wanted or wanted["code"] == "hierarchy_problems"
    if has_findings and any(step["op"] == "expand" for step in spec["steps"]):
        assert_same_findings(api, got, wanted, spec)
    return got
