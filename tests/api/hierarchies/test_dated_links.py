"""The rules along the links with `valid` and `by`, held to the plain steps on each day of each partition."""

import json
import os
from collections import defaultdict
from random import Random

import pytest
from slices import (
    DAYS,
    IDS,
    Case,
    as_csv,
    check_merged,
    contents,
    of_slice,
    run_slices,
    unmatched_ignored,
)

SEEDS = range(*json.loads(os.environ.get("PERIOD_SEEDS", "[8]")))
WEIGHT = {"weight": "qty", "duplicate_weights": "sum"}

# They read what changes with a node's row, with its parent's, and with neither.
CASCADES = [
    {"link": "parent.x * link.weight", "value": "coalesce(incoming, 100) + child_count"},
    {"link": "parent.x / parent.child_count + level", "value": "coalesce(incoming, 60)", "combine": "max"},
    {"link": "parent.x + coalesce(parent.tag, 0)", "value": "coalesce(incoming, 0) + length(label)"},
    {"link": "coalesce(name, parent.label, parent.x)", "value": "incoming", "type": "text", "combine": "min"},
]


def case_of(random, **options):
    case = Case(random)
    kept = ("id", "child", "parent", "label", "fail_on", "condition", "start", "max_depth", "order_by")
    case.options = {name: case.options[name] for name in kept if name in case.options} | WEIGHT | options
    if random.random() < 0.5:
        case.options["skip"] = random.choice(["id IN ('B', 'é')", "money = 'EUR' AND id <> 'a'"])
        case.options["inherit"] = random.choice([[], ["money"]])
    return case


def check_slices(api, case, ports, whole_steps, slice_steps):
    """`ports` gives each output's port, with a place for a slice's number."""
    outputs = {name: port.format("") for name, port in ports.items()}
    reply = api.submit({"steps": case.whole() + whole_steps, "outputs": outputs}, case.files, wait="end")
    plain, slices, refused = run_slices(api, case, ports, slice_steps)
    if reply.status != 200:
        assert reply.json["code"] in refused.values(), f"{reply}\n{case}"
        return
    assert set(refused.values()) <= {"no_start_nodes"}, case
    for name in ports:
        found, wanted = api.rows(reply.json, name), api.rows(plain, name) if plain else []
        for at in range(len(case.slices)):
            holding = [row for row in found if case.holds(row, at)]
            assert contents(holding) == contents(of_slice(wanted, at)), (
                f"{name} {case.slices[at]} {whole_steps} {case}"
            )
        if case.has_periods:
            check_merged(case, found)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cascade_equals_the_plain_one_on_each_day_and_partition(api, seed):
    case = case_of(Random(f"cascade {seed}"), loops="cut")

    def cascade(at):
        step = {"name": f"up{at}", "op": "cascade", "hierarchy": f"tree{at}", "column": "x"}
        return [step | CASCADES[seed % len(CASCADES)]]

    check_slices(api, case, {"result": "up{}", "nodes": "tree{}.nodes"}, cascade(""), cascade)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_skipping_and_solving_together_equal_the_plain_ones(api, seed):
    additions = ["label_path", "sort_order", "descendant_count"]
    case = case_of(Random(f"solve {seed}"), loops="solve", add=additions, skip="id IN ('10', 'f')")
    ports = {port: "tree{}." + port for port in ("nodes", "closure", "edges", "paths")}
    check_slices(api, case, ports, [], lambda _at: [])


@pytest.mark.parametrize("seed", SEEDS)
def test_longest_and_solved_sums_take_each_days_facts_up_its_hierarchy(api, seed):
    random = Random(f"sums {seed}")
    is_longest = seed % 2
    case = case_of(random, loops="cut" if is_longest else "solve")
    facts = [
        {"node": random.choice(IDS), "day": random.choice(DAYS), "v": random.randint(-5, 50)}
        for _ in range(24)
    ]
    case.files["facts"] = as_csv(facts)
    read = {"name": "facts", "op": "read", "file": "facts", "header_row": 1}
    total = [{"name": "total", "aggregate": "sum", "of": "v"}]
    options = {"facts_at": "all"} | ({"shared": "longest", "by": ["day"]} if is_longest else {})

    def of_one_slice(at):
        day = case.slices[at][1]
        own = read | {"name": f"facts{at}", "where": f"day = '{day}'" if day else "true"}
        return [own, unmatched_ignored(f"up{at}", f"tree{at}", f"facts{at}", total, **options)]

    plain, slices, refused = run_slices(api, case, {"result": "up{}"}, of_one_slice)
    options |= {"at": "day"} if case.has_periods else {}
    steps = [*case.whole(), read, unmatched_ignored("up", "tree", "facts", total, **options)]
    reply = api.submit({"steps": steps, "outputs": {"result": "up"}}, case.files, wait="end")
    if reply.status != 200:
        assert reply.json["code"] in refused.values(), f"{reply}\n{case}"
        return
    wanted, rows = defaultdict(float), api.rows(plain)
    for at in slices:
        for row in of_slice(rows, at):
            wanted[row["node_id"], case.slices[at][0], row.get("day")] += row["total"] or 0
    found = {
        (row["node_id"], row.get("co", "X"), row.get("day")): row["total"] or 0
        for row in api.rows(reply.json)
    }
    assert found == pytest.approx(dict(wanted), abs=1e-10), f"{case}\n{case.files['facts']}"


DATED = """id,parent,budget,since,until
A,,100,2024-01-01,2024-07-01
A,,60,2024-07-01,
B,A,,2024-01-01,
C,A,,2024-04-01,
"""


def dated_job(step):
    valid = {"from": "since", "to": "until", "end": "exclusive"}
    steps = [
        {"name": "src", "op": "read", "file": "src"},
        {"name": "tree", "op": "expand", "input": "src", "id": "id", "parent": "parent", "valid": valid},
        {"name": "last", "hierarchy": "tree"} | step,
    ]
    return {"steps": steps}, {"src": DATED}


def test_a_share_of_a_budget_changes_with_the_budget_and_with_the_siblings(api):
    step = {"op": "cascade", "column": "x", "link": "parent.x / parent.child_count"}
    job = api.run(*dated_job(step | {"value": "coalesce(budget, incoming)"}))
    assert [row[1:] for row in api.tuples(job) if row[0] == "B"] == [
        (100, "2024-01-01", "2024-04-01"),
        (50, "2024-04-01", "2024-07-01"),
        (30, "2024-07-01", None),
    ]


def test_the_longest_route_over_several_days_is_refused(api):
    step = {"op": "rollup", "facts": "src", "node": "id", "at": "since", "shared": "longest"}
    job = dated_job(step | {"measures": {"name": "x", "aggregate": "sum", "of": "budget"}})
    assert 'Add "since" to "by"' in api.fails(*job, "invalid_spec")["hint"]
