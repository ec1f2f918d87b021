"""format=text."""

import re
import unicodedata

from harness.client import job_path
from stored import csv_text, expand

ORG = "id,parent,name\nceo,,Ada\ncfo,ceo,李明\ntax,cfo,Tax\ncto,ceo,Bo\nx,y,X\ny,x,Y\n"


def text_of(reply, status=200):
    assert (reply.status, reply.type) == (status, "text/plain"), reply
    return reply.body.decode()


def test_a_job_and_its_results(api):
    report = text_of(api.submit(files={"file": ORG}, wait="end", name="worded", format="text"))
    job = api.get("/v1/jobs/worded").json
    path = job_path(job)
    assert report == text_of(api.get(path, format="text"))
    assert report.startswith(f"Job {job['id']} (worded) succeeded\n")
    assert re.search(rf"(?m)^closure +{job['outputs']['closure']['rows']}  {path}/outputs/closure$", report)
    assert f"1 cycle: {path}/cycles?format=text" in report

    assert text_of(api.get(f"{path}/tree", format="text")).splitlines() == [
        "ceo  Ada",
        "├── cfo  李明",
        "│   └── tax  Tax",
        "└── cto  Bo",
    ]
    assert text_of(api.get(f"{path}/tree", format="text", limit=2)).splitlines() == [
        "ceo  Ada",
        "├── cfo  李明",
        "│   └── … 1 more",
        "└── … 1 more",
    ]
    table = api.get(
        f"{path}/outputs/nodes", format="text", columns="label,level,node_id", sort="level", limit=2
    )
    assert text_of(table).splitlines() == [
        "label  level  node_id",
        "Ada        0  ceo",
        "李明       1  cfo",
        "… 2 more; raise limit to see them",
    ]
    cycles = text_of(api.get(f"{path}/cycles", format="text"))
    assert cycles.startswith("x > y > x\n  2 nodes") and re.search(r"y > x  row 6 ", cycles)
    problems = text_of(api.get(f"{path}/problems", format="text")).splitlines()
    assert [line.split()[:2] for line in problems] == [["kind", "node_id"], ["cycle", "x"], ["cycle", "y"]]
    assert text_of(api.get(f"{path}/problems", format="text", kind="orphan")) == "No rows.\n"


def test_errors_are_in_words(api):
    assert text_of(api.get("/v1/jobs/x", format="text", wiat=1), 400) == (
        'error: there is no parameter "wiat" (unknown_parameter)\n  Did you mean "wait"?\n'
    )
    words = text_of(api.submit(files={"file": ORG}, wait="end", id="nmae", format="text"), 422)
    assert 'Did you mean "name"?' in words
    assert "(unknown_column)" in text_of(api.get(re.search(r"See (\S+)", words)[1]))


def test_format_still_names_the_kind_of_file(api):
    assert api.submit(files={"file": ORG}, wait="end", format="csv").json["state"] == "succeeded"
    assert "succeeded" in text_of(api.submit(files={"file": ORG}, wait="end", format=["csv", "text"]))


def test_control_characters_are_shown_as_escapes(api):
    odd = "a\x1b[2J\x07\x7f\x9b\u202e\u2028\t\v\nz"
    rows = [(odd, "", odd), (f"{odd}1", f"{odd}2", ""), (f"{odd}2", f"{odd}1", "")]
    path = job_path(expand(api, rows, ("id", "parent", odd), label=odd))
    replies = [
        api.get(path + route, format="text") for route in ("/tree", "/cycles", "/problems", "/outputs/nodes")
    ]
    replies.append(api.get(f"{path}/tree", format="text", node=f"{odd}?"))
    replies.append(
        api.submit(files={"file": csv_text([odd, "b"], [(1, 2)])}, wait="end", id=f"{odd}?", format="text")
    )
    for reply in replies:
        text = reply.body.decode()
        assert r"a\x1b[2J\x07\x7f\u009b\u202e\u2028\t\x0b\nz" in text
        assert {c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Zl")} == {"\n"}
