"""Rules: the `check` step, and `fail_on_warnings`."""

import re

import pytest
from harness import ROOT
from harness.client import Client
from table_steps import column_names, fail_steps, run_steps, spec_of, warnings_of

FILES = {"l": "id,owner,v\nA,Ann,1\nB,,2\nC,Cy,0\nD,,\n"}
OWNED = {"name": "owned", "condition": "owner IS NOT NULL"}
POSITIVE = {"name": "positive", "condition": "v > 0"}
WARN = {"level": "warn"}


def check(*rules, **more):
    return {"op": "check", "input": "l", "rules": list(rules)} | more


def job_of(api, problem):
    return api.get(f"/v1/jobs/{problem['job_id']}").json


def test_rules_that_hold_pass_the_input_on(api):
    job = run_steps(api, FILES, check({"name": "named", "condition": "id IS NOT NULL"}))
    assert api.tuples(job, "result", "id") == [("A",), ("B",), ("C",), ("D",)]
    assert api.rows(job, "failures") == [] and job["warnings"] == []
    assert job["steps"][1]["summary"] == {"failures": {"named": 0}}


def test_broken_rules_fail_the_job_which_still_serves_their_rows(api):
    problem = fail_steps(api, FILES, "check_failed", check(OWNED, POSITIVE))
    assert [(each["pointer"], each["detail"]) for each in problem["errors"]] == [
        ("/steps/1/rules/0", 'the rule "owned" is broken by 2 of 4 rows: row 3 (owner is null), row 5'),
        ("/steps/1/rules/1", 'the rule "positive" is broken by 2 of 4 rows: row 4 (v is "0"), row 5'),
    ]
    job = job_of(api, problem)
    assert job["steps"][1]["summary"] == {"failures": {"owned": 2, "positive": 2}}
    assert list(job["outputs"]) == ["failures"]
    assert api.tuples(job, "failures") == [
        ("owned", "l", 3, "B", None, 2),
        ("owned", "l", 5, "D", None, None),
        ("positive", "l", 4, "C", "Cy", 0),
        ("positive", "l", 5, "D", None, None),
    ]
    assert api.get(f"/v1/jobs/{job['id']}/outputs/result").json["code"] == "wrong_state"


def test_a_check_that_nothing_reads_keeps_the_target_unwritten_and_shows_no_column(api, pg):
    outputs = {"rows": {"from": "l", "target": "never_checked_in"}}
    first = check(POSITIVE | WARN, name="first")
    job = job_of(api, fail_steps(api, FILES, "check_failed", first, check(OWNED), outputs=outputs))
    assert pg.value("SELECT to_regclass('never_checked_in')") is None
    assert api.tuples(job, "failures") == [("owned", "l", 3), ("owned", "l", 5)]
    assert api.tuples(job, "first.failures") == [("positive", "l", 4), ("positive", "l", 5)]


def test_a_read_token_sees_counts_and_places_but_no_value(start_daemon):
    daemon = start_daemon(tokens="f" * 32, read_tokens="r" * 32)
    rule = {"name": "short", "condition": "length(owner) < 3"}
    problem = fail_steps(daemon.api, FILES, "check_failed", check(rule), outputs={"rows": "last"})
    reader = Client(daemon.url, token="r" * 32)
    job = job_of(reader, problem)
    assert "Ann" in problem["detail"] and "Ann" not in str(job)
    assert job["steps"][1]["summary"] == {"failures": {"short": 3}}
    assert reader.tuples(job, "failures") == [("short", "l", 2), ("short", "l", 3), ("short", "l", 5)]


def test_a_rule_may_only_warn_and_its_columns_give_way(api):
    job = run_steps(api, {"l": "row,v\nA,0\nB,1\n"}, check(POSITIVE | WARN))
    assert column_names(job, "failures") == ["rule", "source", "row", "input_row", "v"]
    assert [warning["location"]["row"] for warning in warnings_of(job, "check_failed")] == [2]


def test_the_row_limit_does_not_hide_a_broken_rule(api):
    rules = [{"name": name, "condition": "false"} for name in "abc"]
    job = job_of(api, fail_steps(api, FILES, "check_failed", check(*rules), max_rows=6))
    assert job["outputs"]["failures"]["rows"] == 6 and job["steps"][1]["summary"]["failures"]["c"] == 4


def test_a_dry_run_fails_too(api):
    job = job_of(api, fail_steps(api, FILES, "check_failed", check(OWNED), dry_run=True))
    assert job["outputs"] == {} and job["steps"][1]["ports"] == {"result": 4, "failures": 2}


@pytest.mark.parametrize(
    ("rules", "code", "pointer"),
    [
        ([], "invalid_spec", "rules"),
        ([OWNED, OWNED], "invalid_spec", "rules/1/name"),
        ([{"name": "n", "condition": "v + 1"}], "type_mismatch", "rules/0/condition"),
        ([OWNED, {"name": "n", "condition": "w > 1"}], "unknown_column", "rules/1/condition"),
        ([{"name": "n", "condition": "1 / v > 1"}], "division_by_zero", "rules/0/condition"),
    ],
)
def test_a_faulty_rule_is_pointed_at(api, rules, code, pointer):
    assert fail_steps(api, FILES, code, check(*rules))["pointer"] == f"/steps/1/{pointer}"


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("listed", [True, ["guessed", "check_failed"], "check_failed"])
def test_a_warning_can_fail_the_job(api, pg, listed, dry_run):
    more = {"outputs": {"rows": {"from": "last", "target": "never_warned_in"}}, "dry_run": dry_run}
    problem = fail_steps(api, FILES, "check_failed", check(OWNED | WARN), fail_on_warnings=listed, **more)
    assert (problem["step"], problem["location"]["row"]) == ("last", 3) and '"owned"' in problem["detail"]
    assert pg.value("SELECT to_regclass('never_warned_in')") is None


@pytest.mark.parametrize("listed", [False, [], ["guessed"]])
def test_other_warnings_pass(api, listed):
    assert warnings_of(run_steps(api, FILES, check(OWNED | WARN), fail_on_warnings=listed), "check_failed")


def test_a_misspelled_code_is_refused_at_once(api):
    problem = api.submit(spec_of(FILES, fail_on_warnings=["guessed", "near_miss"]), FILES).json
    assert (problem["code"], problem["pointer"]) == ("invalid_spec", "/fail_on_warnings/1")
    assert '"near_misses"' in problem["hint"]
    assert api.submit(spec_of(FILES, fail_on_warnings=3), FILES).json["code"] == "invalid_spec"


def test_every_code_that_the_source_warns_with_can_be_listed(api):
    warning = re.compile(
        r'(?:\(Warning\)|Warning \w+ = )\{\s*(?:\.code = )?"(\w+)"|warning_at\([^"()]*"(\w+)"'
    )
    sources = (ROOT / "server").rglob("*.c")
    found = [warning.findall(path.read_text()) for path in sources if "lineage" not in path.parts]
    codes = sorted({first or second for pairs in found for first, second in pairs})
    assert len(codes) > 20
    run_steps(api, {"l": "a,b\nx,1\n"}, fail_on_warnings=codes)
