"""The console in Chromium, and its main paths in Firefox too. The scenarios are in tests/console."""

import json
import os
import subprocess

import openpyxl
import pytest
from harness import ROOT
from harness.contract import document
from workbooks import xlsx

TOKEN = "a-token-for-the-console"


def play(scenario, daemon, *arguments, browser="chromium"):
    command = ["node", ROOT / "tests/console/scenarios.js", scenario, daemon.url, *arguments]
    subprocess.run(command, check=True, timeout=600, env=os.environ | {"BROWSER": browser})


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_a_file_with_a_loop_and_markup_goes_from_drop_to_download(start_daemon, tmp_path, browser):
    play("fileToClosure", start_daemon(), tmp_path / "nodes.xlsx", browser=browser)
    header, *rows = openpyxl.load_workbook(tmp_path / "nodes.xlsx").active.values
    pay = {row[0]: row[header.index("Pay")] for row in rows}
    assert pay == {"1": 1.1, "<b>2": 2.5, "3": 3, "4": 4, "5": 5}


def test_specs_and_lineage_in_firefox(shared_daemon):
    play("specAndLineage", shared_daemon, browser="firefox")


@pytest.mark.parametrize("scenario", ["draftsAreKept", "specsRunOnceWithTheNewestFile"])
def test_no_work_is_lost_or_done_twice(start_daemon, scenario):
    play(scenario, start_daemon())


def test_a_blocked_job_says_what_lets_it_through(start_daemon):
    daemon = start_daemon()
    files = {"staff": "id,boss,pay\na,,1\nb,a,0\nc,gone,1\n"}
    read = {"name": "staff", "op": "read", "file": "staff"}
    check = {
        "name": "sound",
        "op": "check",
        "input": "staff",
        "rules": [{"name": "paid", "condition": "pay > 0"}],
    }
    tree = {"name": "tree", "op": "expand", "input": "staff", "id": "id", "parent": "boss"}
    outputs = {"kept": "tree.nodes", "bridge": {"from": "tree.closure", "target": "public.console_bridge"}}
    daemon.api.run({"steps": [read, tree | {"orphans": "root"}], "outputs": outputs}, files)
    daemon.api.fails(
        {"name": "checked", "steps": [read, check], "outputs": {"rows": "sound"}}, files, "check_failed"
    )
    daemon.api.fails(
        {"name": "blocked", "steps": [read, tree], "outputs": outputs}, files, "hierarchy_problems"
    )
    play("blockedJobs", daemon)


def test_faults_are_shown_in_their_own_step_and_file(shared_daemon):
    files = {
        "people": "id,name,none\nr,Root,\na,Ann,\nb,Bob,\nc,Cy,\n",
        "links": "who,boss\nb,a\na,b\nc,gone\nb,a\n",
    }
    tree = {"op": "expand", "id": "id", "label": "name"}
    steps = [
        *({"name": name, "op": "read", "file": name} for name in files),
        {
            "name": "both",
            "op": "join",
            "left": "people",
            "right": "links",
            "type": "left",
            "keys": [["id", "who"]],
        },
        {"name": "clean", "input": "people", "parent": "none"} | tree,
        {"name": "faulty", "input": "both", "parent": "boss"} | tree,
    ]
    shared_daemon.api.run({"name": "joined", "steps": steps}, files)
    play("faultsInTwoFiles", shared_daemon)


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_the_tree_shows_dates_hierarchies_totals_and_changes(shared_daemon, browser):
    for name in ["dated_org_chart", "reorganisation"]:
        spec = json.loads((ROOT / f"examples/{name}.json").read_text())
        parts = [step["file"] for step in spec["steps"] if "file" in step]
        shared_daemon.api.run(spec, {part: (ROOT / f"examples/{part}.csv").read_text() for part in parts})
    companies = "company,id,parent\nnorth,a,\nnorth,b,a\nsouth,b,\nsouth,a,b\n"
    shared_daemon.api.run(
        {"name": "companies", "id": "id", "parent": "parent", "by": ["company"]}, {"file": companies}
    )
    play("analyses", shared_daemon, browser=browser)


def test_lists_keep_their_place_and_recover(shared_daemon):
    rows = "".join(f"n{i},n0\n" for i in range(1, 20))
    shared_daemon.api.run({"name": "long"}, {"file": f"id,parent\nn0,\n{rows}"})
    play("pagingThroughAnOutage", shared_daemon)


@pytest.mark.parametrize(
    "scenario",
    ["otherShapes", "readOptions", "specAndLineage", "attachments", "workflow", "malformedAddress"],
)
def test_scenario(shared_daemon, scenario):
    play(scenario, shared_daemon)


def test_the_form_offers_a_way_out_of_its_errors(shared_daemon, tmp_path):
    wide = [[f"c{i}" for i in range(1501)]]
    org = [["id", "parent"], ["a", "xx"], ["b", "a"], ["c", "b"], ["a", "b"]]
    (tmp_path / "book.xlsx").write_bytes(xlsx({"Pivot": wide, "Org": org}))
    play("waysOutOfErrors", shared_daemon, tmp_path / "book.xlsx")


def test_large_trees_need_few_requests_and_no_mouse(start_daemon):
    daemon = start_daemon()
    wide = "".join(f"n{i},R\n" for i in range(3000))
    deep = "".join(f"n{i + 1},n{i}\n" for i in range(2999))
    daemon.api.run({"name": "wide"}, files={"file": f"id,parent\nR,\n{wide}"})
    daemon.api.run({"name": "deep"}, files={"file": f"id,parent\nn0,\n{deep}"})
    play("largeTreesByKeyboard", daemon)


def test_token_is_asked_for_and_used_for_downloads(start_daemon):
    play("token", start_daemon(tokens=TOKEN, read_tokens="a-reader"), TOKEN, "a-reader")


def test_a_waiting_job_can_be_cancelled(start_daemon):
    play("cancel", start_daemon(workers=0))


def test_reference_has_every_route_and_fits_a_phone(shared_daemon):
    play("referenceOnAPhone", shared_daemon, *document()["paths"])


def test_each_error_code_has_a_meaning():
    codes = document()["components"]["schemas"]["ErrorCode"]
    assert list(codes["x-enumDescriptions"]) == codes["enum"]


def test_reference_is_current():
    generated = subprocess.check_output([ROOT / "scripts/console-reference.py"])
    is_current = generated == (ROOT / "api/console/page-reference/openapi.js").read_bytes()
    assert is_current, "the console's openapi.js is stale: run scripts/reference"


def test_pages_may_load_only_their_own_files(api):
    for path in ["/", *(f"/{file.relative_to(ROOT / 'api')}" for file in ROOT.glob("api/console/**/*.js"))]:
        policy = api.get(path).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in policy
    assert api.get("/console/tsconfig.json").status == 404
