"""A diff against an earlier job's stored hierarchy must be the diff against that job's own `expand` step."""

import uuid
from random import Random

import pytest
from harness.client import job_path
from harness.wire import refusal
from operating import ended, queue

OLD, NEW = "id,parent,name\nR,,r\nA,R,a\nB,R,b\n", "id,parent,name\nR,,r\nA,R,x\nB,A,b\n"


@pytest.fixture
def name():
    return "n" + uuid.uuid4().hex


def tree(step, **options):
    expand = {"op": "expand", "parent": "parent", "fail_on": []} | (
        {} if "child" in options else {"id": "id"}
    )
    return [
        {"name": f"{step}_rows", "op": "read", "file": step},
        expand | {"name": step, "input": f"{step}_rows"} | options,
    ]


def diff(step, before, **options):
    return {"name": step, "op": "diff", "before": before, "after": "now"} | options


def nightly(name, before=None, **options):
    return {"name": name, "steps": [*tree("now"), diff("changes", before or {"job": name}, **options)]}


def changes(api, job):
    return api.tuples(job, "result", "node_id", "change")


def random_file(rng, kinds):
    lines = ["id,parent,name,qty,org"]
    for org in "xy" if "by" in kinds else "x":
        nodes = [node for node in range(14) if node < 2 or rng.random() < 0.9]
        for place, node in enumerate(nodes):
            parents = [rng.choice(nodes[:place])] if place and rng.random() < 0.9 else [""]
            if "shared" in kinds and place and parents != [""]:
                parents += rng.sample(nodes[:place], 1)
            if "loops" in kinds and parents != [""] and rng.random() < 0.5:
                parents.append(rng.choice(nodes[place:]))
            label = f"name {node}{rng.choice('aaab')}"
            for parent in dict.fromkeys(parents):
                above = "" if parent == "" else f"n{parent}"
                lines.append(f"n{node},{above},{label},{rng.choice([1, 1, 2.5])},{org}")
    return "\n".join(lines)


def chain_with_a_loop(last_qty, kinds):
    """A forest once its loop is cut, or left out of reach."""
    loop = "X,Y,x,1,x\nY,X,y,1,x" if "unreached" in kinds else f"A,B,a,{last_qty},x"
    return f"id,parent,name,qty,org\nR,,r,1,x\nA,R,a,1,x\nB,A,b,{last_qty},x\n{loop}\nT,,t,{last_qty},x\n"


@pytest.mark.parametrize("stores_nodes", [False, True])
@pytest.mark.parametrize(
    "kinds",
    ["forest", "forest weight", "shared", "shared weight edges", "shared loops weight", "shared by"]
    + ["cut", "cut weight", "cut unreached"],
)
def test_it_equals_the_diff_within_one_job(api, name, kinds, stores_nodes):
    rng = Random(f"{kinds} {stores_nodes}")
    options = {"loops": "cut"}
    options |= {"weight": "qty"} if "weight" in kinds else {}
    options |= {"child": "id"} if "edges" in kinds else {}
    options |= {"by": ["org"]} if "by" in kinds else {}
    lists = {"plain": {}, "listed": {"compare": ["qty", "level", "label"]}}
    stored = [diff(step, {"job": name}, **how) for step, how in lists.items()]
    outputs = {step: step for step in lists} | ({"nodes": "now.nodes"} if stores_nodes else {})
    old, new = (chain_with_a_loop(n, kinds) if "cut" in kinds else random_file(rng, kinds) for n in (1, 2))

    spec = {"name": name, "steps": tree("now", **options) + stored, "outputs": outputs}
    first, second = api.run(spec, {"now": old}), api.run(spec, {"now": new})
    steps = (
        tree("was", **options)
        + tree("now", **options)
        + [diff(step, "was", **how) for step, how in lists.items()]
    )
    oracle = api.run({"steps": steps, "outputs": outputs}, {"was": old, "now": new})
    assert api.rows(oracle, "listed") and set(second["outputs"]) == set(outputs)
    for step in lists:
        assert api.rows(second, step) == api.rows(oracle, step)
        assert {row["change"] for row in api.rows(first, step)} == {"added"}
    assert (first["read_jobs"], second["read_jobs"]) == ({}, {name: first["id"]})


def test_nights_that_are_queued_together_are_compared_in_turn(api, name):
    jobs = [queue(api, nightly(name), {"now": text}) for text in (OLD, NEW, NEW)]
    first, second, third = (ended(api, job) for job in jobs)
    assert changes(api, first) == [("R", "added"), ("A", "added"), ("B", "added")]
    assert not [warning for warning in first["warnings"] if warning["code"] != "guessed"]
    assert (changes(api, second), changes(api, third)) == ([("A", "changed"), ("B", "moved")], [])


def test_what_is_kept_for_it_is_not_served(api, pg, name):
    job = api.run(nightly(name), {"now": OLD})
    assert refusal(api.get(f"{job_path(job)}/outputs/now%2Fnodes")) == (404, "not_found")
    views = "SELECT count(*) FROM pg_views WHERE viewname LIKE %s"
    assert pg.value(views, [f"r_{job['id'].replace('-', '')}%"]) == 1


def test_lineage_leads_back_to_the_earlier_job(api, name):
    api.run(nightly(name), {"now": OLD})
    path = job_path(api.run(nightly(name), {"now": NEW})) + "/lineage"
    fields = api.get(path, format="openlineage").json["outputs"][0]["facets"]["columnLineage"]["fields"]
    origins = [(item["name"], item["field"]) for item in fields["old_parent_id"]["inputFields"]]
    assert origins == [(f"{name}.nodes", "parent_id")]
    assert "changes.before" in [tool["id"] for tool in api.get(path).json["tools"]]


def test_what_cannot_be_compared_is_refused(api, name):
    api.run({"name": name, "steps": tree("one") + tree("two")}, {"one": OLD, "two": NEW})
    files = {"now": NEW}
    assert '"one", "two"' in api.fails(nightly(name), files, "unknown_step")["hint"]
    first, second = ({"job": name, "step": step} for step in ("one", "two"))
    unstored = api.fails(nightly(name, first, compare=["name"]), files, "unknown_column")
    assert unstored["pointer"] == "/steps/2/compare/0"
    assert changes(api, api.run(nightly(name, second), files)) == []
    for job in str(uuid.uuid4()), "No Name":
        assert api.fails(nightly(name, {"job": job}), files, "unknown_job")["pointer"] == "/steps/2/before"
    assert api.submit(nightly(name, {"jobb": name}), files).json["code"] == "unknown_option"


def test_a_dated_hierarchy_is_compared_as_of_a_day(api, name):
    files = {
        "now": "id,parent,since,year\nR,,2020-01-01,1\nA,R,2020-01-01,1\nB,R,2020-01-01,1\nB,A,2022-01-01,1\n"
    }
    dated = {"valid": {"from": "since"}, "by": ["year"]}
    api.run({"name": name, "steps": tree("now", **dated)}, files)
    spec = {
        "params": {"day": {"type": "date"}},
        "steps": [*tree("now", as_of={"param": "day"}, **dated), diff("changes", {"job": name})],
    }
    assert "is dated" in api.fails(spec, files, "invalid_spec", **{"param.day": "2023-01-01"})["detail"]
    api.run({"name": name, "steps": tree("now", as_of="2021-01-01", **dated)}, files)
    assert api.tuples(api.run(spec, files, **{"param.day": "2023-01-01"})) == [
        ("B", "moved", "R", "A", None, None, None, 1)
    ]
