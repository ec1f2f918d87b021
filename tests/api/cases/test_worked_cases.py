"""Worked cases: each entry of each JSON file in this folder is one test.

A case has a `name`, its `files`, a `spec` (null for the short form) and what to `expect`. A file is CSV text,
or {"name", "text"}, or {"path"} from this folder. `expect` has any of the keys of CHECKS, and:

  error     the code that the job must fail with
  or_error  codes that may refuse an ambiguous input, in which case nothing else is checked
"""

import json
from collections import Counter
from pathlib import Path

import pytest
from harness.client import job_path

FOLDER = Path(__file__).parent
CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted(FOLDER.glob("*.json"))
    for case in json.loads(path.read_bytes())
]


def check_outputs(api, job, tables):
    """The listed columns of each output, in any order of rows unless it is "ordered"."""
    for output, table in tables.items():
        found, wanted = api.tuples(job, output, *table["columns"]), [tuple(row) for row in table["rows"]]
        if table.get("ordered"):
            assert found == wanted, output
        else:
            assert Counter(found) == Counter(wanted), output


def check_counts(api, job, counts):
    """Each output's number of rows."""
    assert {output: job["outputs"][output]["rows"] for output in counts} == counts
    assert {output: len(api.rows(job, output)) for output in counts} == counts


def check_problems(api, job, counts):
    """The count of every kind of problem that the job has."""
    assert +Counter(job["problems"]) == counts


def check_cycles(api, job, cycles):
    """The cycle report in its order, by the fields that each entry lists."""
    report = api.pages(job_path(job) + "/cycles", "cycles")
    assert [{key: entry[key] for key in cycle} for entry, cycle in zip(report, cycles, strict=True)] == cycles


def check_warnings(api, job, codes):
    """Codes that are among the job's warnings."""
    assert set(codes) <= {warning["code"] for warning in job["warnings"]}


def check_tree(api, job, tree):
    """All "tops", and all "links" as "parent > child". Nodes go by their values in the column "by"."""
    nodes = api.tuples(job, "nodes", "node_id", "parent_id", tree["by"])
    names = {node: name for node, _, name in nodes}
    pairs = api.tuples(job, "closure", "ancestor_id", "descendant_id", "distance")
    links = [f"{names[above]} > {names[below]}" for above, below, distance in pairs if distance == 1]
    assert Counter(name for _, parent, name in nodes if parent is None) == Counter(tree["tops"])
    assert Counter(links) == Counter(tree["links"])


CHECKS = {
    "outputs": check_outputs,
    "counts": check_counts,
    "problems": check_problems,
    "cycles": check_cycles,
    "warnings": check_warnings,
    "tree": check_tree,
}


def as_part(file):
    match file:
        case {"path": path}:
            return Path(path).name, (FOLDER / path).read_bytes()
        case {"name": name, "text": text}:
            return name, text
    return file


@pytest.mark.parametrize("case", CASES)
def test_case(api, case):
    expected = dict(case["expect"])
    error, allowed_errors = expected.pop("error", None), expected.pop("or_error", [])
    assert error or expected, "the case expects nothing"
    assert expected.keys() <= CHECKS.keys()
    files = {part: as_part(file) for part, file in case["files"].items()}
    reply = api.submit(case["spec"], files, wait="end")
    if reply.status == 422 and reply.json["code"] in allowed_errors:
        return
    assert (reply.status, reply.json.get("code")) == ((422, error) if error else (200, None)), reply
    job = api.get(job_path(reply.json)).json if error and expected else reply.json
    for key, wanted in expected.items():
        CHECKS[key](api, job, wanted)
