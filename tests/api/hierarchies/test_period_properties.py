"""`valid` and `by` on seeded random tables, held to the plain steps on each day's rows of each partition."""

import json
import os
from collections import Counter, defaultdict
from random import Random

import pytest
from harness.client import job_path
from slices import DAYS, IDS, Case, as_csv, check_merged, contents, of_slice, run_slices, unmatched_ignored

SEEDS = range(*json.loads(os.environ.get("PERIOD_SEEDS", "[24]")))
PORTS = ["nodes", "closure", "edges", "paths", "cyclic_paths", "problems"]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_port_equals_plain_expand_on_each_day_and_partition(api, seed):
    case = Case(Random(seed))
    outputs = {port: f"tree.{port}" for port in PORTS}
    reply = api.submit({"steps": case.whole(), "outputs": outputs}, case.files, wait="end")
    plain, slices, refused = run_slices(api, case, {port: "tree{}." + port for port in PORTS})
    if reply.status != 200:
        assert reply.json["code"] in refused.values(), f"{reply}\n{case}"
        assert reply.json["code"] != "no_start_nodes" or not slices, case
        return
    # A slice needs no root, nor an adopter unless it has orphans.
    assert set(refused.values()) <= {"no_start_nodes", "invalid_adopter"}, case
    for port in [*PORTS, "cycles"]:
        if port == "cycles":
            found = api.pages(f"{job_path(reply.json)}/cycles", "cycles")
            wanted = api.pages(f"{job_path(plain)}/cycles", "cycles") if plain else []
        else:
            found, wanted = api.rows(reply.json, port), api.rows(plain, port) if plain else []
        for at in range(len(case.slices)):
            holding = [row for row in found if case.holds(row, at)]
            if at in slices:
                expected = of_slice(wanted, at, "step" if port == "cycles" else "slice")
                assert contents(holding) == contents(expected), f"{port} {case.slices[at]} {case}"
            elif refused[at] == "no_start_nodes" and port not in ("problems", "cycles"):
                assert not holding, f"{port} {case.slices[at]} {case}"
        if case.has_periods:
            check_merged(case, found)
    assert reply.json["problems"] == Counter(row["kind"] for row in api.rows(reply.json, "problems"))


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_a_rollup_is_that_of_each_days_facts_up_each_days_hierarchy(api, seed):
    random = Random(f"rollup {seed}")
    case = Case(random)
    for option in ("adopt_into", "orphans", "path_condition", "skip", "inherit"):
        case.options.pop(option, None)
    if case.options.get("loops") == "solve":
        case.options["loops"] = "cut"
    names_company = case.has_companies and random.random() < 0.5
    facts = [
        {"node": random.choice(IDS), "day": random.choice(DAYS), "v": 2**at, "kind": random.choice("uv")}
        | ({"co": random.choice(["X", None])} if names_company else {})
        for at in range(24)
    ]
    case.files["facts"] = as_csv(facts)
    read = {"name": "facts", "op": "read", "file": "facts", "header_row": 1}
    options = {"facts_at": random.choice(["all", "all", "leaves"]), "by": random.choice([[], ["kind"]])}
    total = {"name": "total", "aggregate": "sum", "of": "v"}

    def of_one_slice(at):
        company, day = case.slices[at]
        terms = [f"day = '{day}'" if day else "true"]
        terms += [f"co = '{company}'" if company else "co IS NULL"] if names_company else []
        values = {"name": "values", "aggregate": "concat", "of": "v", "separator": " "}
        return [
            read | {"name": f"facts{at}"},
            {"name": f"own{at}", "op": "filter", "input": f"facts{at}", "condition": " AND ".join(terms)},
            unmatched_ignored(f"up{at}", f"tree{at}", f"own{at}", [total, values], **options),
        ]

    plain, slices, refused = run_slices(api, case, {"result": "up{}"}, of_one_slice)
    assert set(refused.values()) <= {"no_start_nodes"}, case
    totals, values = defaultdict(int), defaultdict(list)
    for at in slices:
        for row in of_slice(api.rows(plain, exact=True), at):
            key = (row["node_id"], case.slices[at][0], row.get("kind"))
            totals[key] += row["total"] or 0
            values[key] += (row["values"] or "").split()
    measures = [total, {"name": "n", "aggregate": "count", "of": "v"}]
    measures.append({"name": "sizes", "aggregate": "count_distinct", "of": "v % 7"})
    options |= {"at": "day"} if case.has_periods else {}
    steps = [*case.whole(), read, unmatched_ignored("up", "tree", "facts", measures, **options)]
    if not slices:
        api.fails({"steps": steps}, case.files, "no_start_nodes")
        return
    found = api.rows(api.run({"steps": steps, "outputs": {"result": "up"}}, case.files), exact=True)
    assert Counter(
        ((row["node_id"], row.get("co", "X"), row.get("kind")), row["total"] or 0, row["n"], row["sizes"])
        for row in found
    ) == Counter(
        (key, totals[key], len(values[key]), len({int(value) % 7 for value in values[key]})) for key in totals
    ), f"{options} {case}\n{case.files['facts']}"
