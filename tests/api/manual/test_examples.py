"""Every spec in examples/, and the manual's links."""

import json
import re
import subprocess

import pytest
from harness import ROOT
from harness.contract import document, validator_of

EXAMPLES = ROOT / "examples"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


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
    validator_of(document()["components"]["schemas"]["Spec"]).validate(spec)
    job = daemon.api.run(spec, files_of(spec))
    assert max(output["rows"] for output in job["outputs"].values()) > 0


def test_the_cron_line_refreshes_the_warehouse_or_tells_why_not(daemon, database):
    line = (EXAMPLES / "nightly_refresh.cron").read_text().splitlines()[-1].split(maxsplit=6)[-1]
    line = line.replace("localhost:8080", daemon.url).replace("/usr/share/doc/espalier", str(ROOT))

    def night(day):
        command = line.replace(r"\%F", day)
        return subprocess.run(command, shell=True, capture_output=True, text=True)

    quiet = night("first")
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")
    database.execute("UPDATE hr.units SET part_of = 4 WHERE unit_id = 2")
    loud = night("second")
    assert loud.returncode != 0 and "hierarchy_problems" in loud.stdout
    assert database.value("SELECT count(*) FROM mart.unit_bridge") == 11
    assert database.rows("SELECT part_of, level FROM mart.dim_unit WHERE unit_id = 4") == [(2, 2)]


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)$", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / path if path else page
        assert linked.exists() and (not anchor or anchor in anchors_of(linked)), (path, anchor)
