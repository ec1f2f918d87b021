"""Every spec in examples/, and the manual's links."""

import json
import re
import subprocess

import pytest
from harness import ROOT
from harness.contract import document, validator_of

EXAMPLES = ROOT / "examples"
PAGES = [*sorted(ROOT.glob("*.md")), EXAMPLES / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture
def database(cluster):
    database = cluster.create_database()
    database.execute((EXAMPLES / "nightly_refresh.sql").read_text())
    return database


@pytest.fixture
def daemon(start_daemon, database):
    return start_daemon(source_hr=database.url, target_dw=database.url)


def files_of(spec):
    names = {step["file"] for step in spec["steps"] if "file" in step}
    paths = [path for path in EXAMPLES.iterdir() if path.stem in names and path.suffix in (".csv", ".xlsx")]
    return {path.stem: (path.name, path.read_bytes()) for path in paths}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.json")))
def test_example_runs_and_fits_openapi(daemon, name):
    spec = json.loads((EXAMPLES / name).read_text())
    values = {"param.day": "2025-01-01"} if "day" in spec.get("params", {}) else {}
    job = daemon.api.run(spec, files_of(spec), **values)
    # The job's own spec has the parameters' values in the options that name them.
    validator_of(document()["components"]["schemas"]["Spec"]).validate(job["spec"] if values else spec)
    assert max(output["rows"] for output in job["outputs"].values()) > 0


def test_the_cron_line_refreshes_the_warehouse_or_tells_why_not(daemon, database):
    text = (EXAMPLES / "nightly_refresh.cron").read_text()
    lines = (
        text.replace("localhost:8080", daemon.url).replace("/usr/share/doc/espalier", str(ROOT)).splitlines()
    )
    subprocess.run(lines[1].lstrip("# "), shell=True, capture_output=True, check=True)

    def night(day, change):
        database.execute(change)
        command = lines[-1].split(maxsplit=6)[-1].replace(r"\%F", day)
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        assert (done.returncode != 0, done.stderr != "") == (done.stdout != "",) * 2
        return done.stdout

    def above(unit):
        joined = "mart.unit_bridge JOIN mart.dim_unit ON unit_id = ancestor_id"
        return database.value(
            f"SELECT array_agg(name ORDER BY level) FROM {joined} WHERE descendant_id = {unit}"
        )

    assert night("2021-06-28", "SELECT") == "" and above(5) == ["Head office", "Sales", "Mail order"]
    assert "hierarchy_problems" in night("2021-06-29", "UPDATE hr.units SET part_of = 4 WHERE unit_id = 2")
    assert "few_units_moved" in night(
        "2021-06-30", "UPDATE hr.units SET part_of = 3 WHERE unit_id IN (2, 10)"
    )
    assert above(4) == ["Head office", "Sales", "Export"]
    # One of the ten that are left has moved, and the day's key works again.
    assert night("2021-06-30", "UPDATE hr.units SET part_of = 9 WHERE unit_id = 10") == ""
    assert (above(4), above(5)) == (["Head office", "Operations", "Sales", "Export"], None)
    closed = database.rows("SELECT unit_id FROM mart.unit_history WHERE valid_to = '2021-06-30' ORDER BY 1")
    assert closed == [(2,), (4,), (5,), (8,)]


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)$", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / path if path else page
        assert linked.exists() and (not anchor or anchor in anchors_of(linked)), (path, anchor)
