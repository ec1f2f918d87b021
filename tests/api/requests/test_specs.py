"""How a spec is checked, and what a dry run shows."""

import pytest

READ = {"name": "t", "op": "read", "rows": [{"id": "A", "parent": None}, {"id": "B", "parent": "A"}]}
FILTER = {"name": "f", "op": "filter", "input": "t", "condition": "true"}


def with_target(**target):
    return {"steps": [READ], "outputs": {"o": {"from": "t", "target": {"table": "x"} | target}}}


@pytest.mark.parametrize(
    ("spec", "code", "pointer", "words"),
    [
        ({"steps": []}, "invalid_spec", "/steps", "1 to 500"),
        ({"steps": [READ] * 501}, "step_limit", "/steps", "500"),
        ({"steps": [7]}, "invalid_spec", "/steps/0", '"op"'),
        ({"steps": [READ | {"op": "raed"}]}, "invalid_spec", "/steps/0/op", '"read"'),
        ({"steps": [READ, READ]}, "invalid_spec", "/steps/1/name", "two steps"),
        ({"steps": [READ | {"name": "a.b"}]}, "invalid_spec", "/steps/0/name", "dot"),
        ({"steps": [READ | {"colums": []}]}, "unknown_option", "/steps/0/colums", '"columns"'),
        ({"steps": [READ | {"a/b~": 1}]}, "unknown_option", "/steps/0/a~1b~0", "a/b~"),
        ({"steps": [READ], "dry_run": "yes"}, "invalid_spec", "/dry_run", "true or false"),
        ({"steps": [READ], "name": "Org"}, "invalid_spec", "/name", "lower-case"),
        ({"steps": [READ], "max_rows": 0}, "invalid_spec", "/max_rows", "at least 1"),
        ({"steps": [READ], "check_keys": True}, "invalid_spec", "/check_keys", "dry_run"),
        ({"steps": [FILTER, READ]}, "unknown_step", "/steps/0/input", "earlier"),
        ({"steps": [READ, FILTER | {"input": "t.rest"}]}, "unknown_step", "/steps/1/input", "result"),
        (
            {"steps": [READ, FILTER | {"condition": None}]},
            "invalid_spec",
            "/steps/1",
            '"condition" is missing',
        ),
        ({"steps": [READ, FILTER | {"condition": "id ="}]}, "invalid_expression", "/steps/1/condition", ""),
        ({"steps": [READ], "outputs": ["t"]}, "invalid_spec", "/outputs", "object"),
        ({"steps": [READ], "outputs": {"o": "tt"}}, "unknown_step", "/outputs/o", '"t"'),
        (with_target(mode="replce"), "invalid_spec", "/outputs/o/target/mode", '"replace"'),
        (with_target(mode="upsert"), "invalid_spec", "/outputs/o/target", "keys"),
        (with_target(connection="dw", **{"as": "view"}), "invalid_spec", "/outputs/o/target", "default"),
        ({"rows": READ["rows"], "parnet": "x"}, "unknown_option", "/parnet", '"parent"'),
        ({"rows": READ["rows"], "orphans": "keep"}, "invalid_spec", "/orphans", '"adopt"'),
        ({"step": [READ]}, "unknown_option", "/step", '"steps"'),
    ],
)
def test_a_bad_spec_is_refused_with_its_place_before_it_is_queued(api, spec, code, pointer, words):
    problem = api.fails(spec, None, code)
    assert problem["pointer"] == pointer and "job_id" not in problem
    assert words in problem["detail"] + problem.get("hint", "")


def test_the_faults_of_all_steps_come_in_one_error(api):
    problem = api.fails({"steps": [READ | {"wher": "x"}, FILTER | {"condition": []}]}, None, "unknown_option")
    assert [item["pointer"] for item in problem["errors"]] == ["/steps/0/wher", "/steps/1/condition"]


def test_a_long_hint_among_several_ends_at_a_whole_word(api):
    alone = api.fails({"steps": [READ | {"qqqqqq": 1}]}, None, "unknown_option")["hint"]
    problem = api.fails({"steps": [READ | {"qqqqqq": 1}, FILTER | {"condition": []}]}, None, "unknown_option")
    hint = problem["errors"][0]["hint"]
    assert hint.endswith(" …") and alone.startswith(hint.removesuffix("…"))


def test_file_parts_and_steps_must_agree(api):
    spec = {"steps": [{"name": "t", "op": "read", "file": "staff"}]}
    assert '"staf"' in api.fails(spec, {"staf": "a\n1\n"}, "unknown_upload")["hint"]
    assert '"extra"' in api.fails(spec, {"staff": "a\n1\n", "extra": "a\n1\n"}, "invalid_spec")["detail"]


def test_the_spec_as_run_can_be_submitted_again_and_needs_no_guess(api):
    first = api.run(None, {"file": "Report\n\nid;parent\nA;\nB;A\n"})
    again = api.run(first["spec"])
    assert "guessed" in [warning["code"] for warning in first["warnings"]]
    assert "guessed" not in [warning["code"] for warning in again["warnings"]]
    assert api.rows(again, "nodes") == api.rows(first, "nodes")


def test_numbers_in_a_spec_keep_their_digits(api):
    body = '{"steps": [{"name": "t", "op": "read", "rows": [{"a": 1.10, "b": 12345678901234567890123}]}]}'
    reply = api.request("POST", "/v1/jobs", body, wait="end")
    assert b'"a":1.10,"b":12345678901234567890123' in reply.body
    assert api.get(reply.json["outputs"]["result"]["url"], format="csv").body.split() == [
        b"a,b",
        b"1.10,12345678901234567890123",
    ]


def test_a_dry_run_shows_each_step_and_never_becomes_the_named_job(api):
    chain = "id,parent\n0,\n" + "".join(f"{i},{i - 1}\n" for i in range(1, 30))
    job = api.run(None, {"file": chain}, name="rehearsal", dry_run=True)
    source, tree = job["steps"]
    assert [column["name"] for column in source["columns"]] == ["id", "parent"]
    assert source["rows"] == 30 and source["sample"] == [
        {"id": i, "parent": i - 1 if i else None} for i in range(20)
    ]
    assert tree["guesses"]["parent"] == "parent" and tree["ports"]["closure"] == 465
    assert not job["outputs"] and api.get("/v1/jobs/rehearsal").status == 404


def test_a_dry_run_samples_a_streamed_port(api):
    job = api.run({"rows": READ["rows"], "dry_run": True, "outputs": {"c": "tree.closure"}})
    assert [tuple(row.values()) for row in job["steps"][1]["sample"]] == [
        ("A", "A", 0),
        ("A", "B", 1),
        ("B", "B", 0),
    ]


def test_check_keys_stops_at_the_first_join(api):
    steps = [
        READ,
        {"name": "twice", "op": "union", "inputs": ["t", "t"]},
        {"name": "j", "op": "join", "left": "t", "right": "twice", "keys": ["id"]},
        FILTER | {"input": "j", "condition": "missing"},
    ]
    job = api.run({"steps": steps, "dry_run": True, "check_keys": True})
    assert [step["name"] for step in job["steps"]] == ["t", "twice", "j"]
    assert job["steps"][2]["summary"]["repeated_keys"]["right"]["rows"] == 4
