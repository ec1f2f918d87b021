"""The console in Chromium. The scenarios are in tests/console/scenarios.js."""

import subprocess

import pytest
from harness import ROOT
from harness.contract import document
from workbooks import xlsx

TOKEN = "a-token-for-the-console"


def play(scenario, daemon, *arguments):
    command = ["node", ROOT / "tests/console/scenarios.js", scenario, daemon.url, *arguments]
    subprocess.run(command, check=True, timeout=600)


def test_a_file_with_a_loop_and_markup_goes_from_drop_to_download(start_daemon):
    play("fileToClosure", start_daemon())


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
