"""Dated bills of materials whose parts have many parents at once, and so get stand-ins."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from random import Random

import pytest
from harness.client import job_path
from slices import as_csv, content, contents, unmatched_ignored

DAYS = [str(date(2024, 1, 1) + timedelta(offset)) for offset in range(7)]
VALID = {"from": "since", "to": "until", "end": "exclusive"}
PORTS = ["nodes", "closure", "edges", "problems"]
TYPES = {
    "part": "text",
    "assembly": "text",
    "qty": "decimal",
    "since": "date",
    "until": "date",
    "name": "text",
}
READ = {"name": "src", "op": "read", "file": "src", "header_row": 1, "types": TYPES}
TREE = {
    "name": "tree",
    "op": "expand",
    "input": "src",
    "child": "part",
    "parent": "assembly",
    "label": "name",
    "loops": "cut",
}


def link(part, assembly, since=DAYS[0], until=None, **more):
    row = {"part": part, "assembly": assembly, "qty": "2", "name": None, "co": "X"}
    return row | {"since": since, "until": until} | more


def random_bill(random, companies="X"):
    """Every fifth part is common. Links repeat, and a few rows name no parent or the part itself."""
    rows = []
    for company in companies:
        for part in range(6, 26):
            for _ in range(random.randint(18, 30) if part % 5 == 0 else random.randint(1, 3)):
                start, end = sorted(random.sample(range(len(DAYS) + 1), 2))
                assembly = random.choices([f"p{random.randrange(part)}", None, f"p{part}"], [30, 1, 1])[0]
                more = {"qty": random.choice(["1", "2", "0.25"]), "name": random.choice(["a", "b", None])}
                until = DAYS[end] if end < len(DAYS) else None
                rows.append(link(f"p{part}", assembly, DAYS[start], until, co=company, **more))
    if random.random() < 0.5:
        random.shuffle(rows)
    else:
        rows.sort(key=lambda row: row["since"])
    return rows


def random_options(random):
    additions = [name for name in ("path", "label_path", "max_distance", "routes") if random.random() < 0.5]
    options = {"add": additions, "fail_on": [], "by": ["co"], "valid": VALID}
    for choice in (
        {"weight": random.choice(["qty", "qty * coalesce(parent.qty, 3)"]), "duplicate_weights": "sum"},
        {"include_self": False},
        {"level_columns": True},
        {"order_by": "name"},
        {"first_level": "2"},
    ):
        options |= choice if random.random() < 0.6 else {}
    return options


def holds(row, day):
    return (row["valid_from"] or "0") <= day < (row["valid_to"] or "9")


def run_ports(api, files, options):
    outputs = {port: f"tree.{port}" for port in PORTS}
    return api.run({"steps": [READ, TREE | options], "outputs": outputs}, files)


def versions(job):
    return job["steps"][1]["summary"]["versions"]


@pytest.mark.parametrize("seed", range(6))
def test_every_port_is_as_without_stand_ins_and_as_on_one_day(api, seed):
    """`max_depth` rules stand-ins out, and here changes nothing else."""
    random = Random(seed)
    files, options = {"src": as_csv(random_bill(random, "XY"))}, random_options(random)
    found, copied = run_ports(api, files, options), run_ports(api, files, options | {"max_depth": 99})
    assert versions(found) != versions(copied)
    day = random.choice(DAYS)
    counted = (
        {"level_columns": found["steps"][1]["summary"]["max_level"] + 1} if "level_columns" in options else {}
    )
    plain = run_ports(api, files, options | counted | {"as_of": day})
    for port in PORTS:
        rows = api.rows(found, port)
        assert Counter(map(content, rows)) == Counter(map(content, api.rows(copied, port))), (port, options)
        assert contents(row for row in rows if holds(row, day)) == contents(api.rows(plain, port)), (
            port,
            options,
        )


@pytest.mark.parametrize("seed", range(4))
def test_each_fact_goes_up_the_pairs_of_its_day(api, seed):
    random = Random(f"rollup {seed}")
    days = random.sample(DAYS, random.randint(2, len(DAYS)))
    facts = [
        {"node": f"p{random.randrange(20 + seed * 2)}", "day": random.choice(days), "v": at, "kind": at % 3}
        for at in range(1, 60)
    ]
    files = {"src": as_csv(random_bill(random)), "facts": as_csv(facts)}
    tree = TREE | {"valid": VALID, "by": [], "fail_on": [], "weight": "qty", "duplicate_weights": "sum"}
    measures = [
        {"name": "total", "aggregate": "sum", "of": "v"},
        {"name": "n", "aggregate": "count", "of": "v"},
        {"name": "distinct", "aggregate": "count_distinct", "of": "v"},
    ]
    by = ["kind"] * (seed % 2)
    up = unmatched_ignored(
        "up", "tree", "facts", measures, at="day", by=by, shared="per_route", facts_at="all"
    )
    steps = [READ, tree, {"name": "facts", "op": "read", "file": "facts", "header_row": 1}, up]
    job = api.run({"steps": steps, "outputs": {"result": "up", "pairs": "tree.closure"}}, files)
    wanted = defaultdict(list)
    for pair in api.rows(job, "pairs", exact=True):
        for fact in facts:
            if fact["node"] == pair["descendant_id"] and holds(pair, fact["day"]):
                wanted[pair["ancestor_id"], fact["kind"] if by else None].append(fact["v"] * pair["weight"])
    rows = [row for row in api.rows(job, "result", exact=True) if row["n"]]
    assert {(row["node_id"], row.get("kind")): (row["total"], row["n"], row["distinct"]) for row in rows} == {
        key: (sum(values), len(values), len(values)) for key, values in wanted.items()
    }


def test_look_ups_go_through_stand_ins(api):
    files = {"src": as_csv(random_bill(Random(1)))}
    options = {"valid": VALID, "by": [], "fail_on": []}
    dated = run_ports(api, files, options)

    def nested(nodes):
        return sorted((node["node_id"], nested(node["children"])) for node in nodes)

    def answers(job, **choice):
        found = {"tree": nested(api.get(f"{job_path(job)}/tree", depth=3, **choice).json["nodes"])}
        for route, key, nodes in (
            ("nodes", "id", ["p10", "p25"]),
            ("nodes", "parent", ["p1", "p10"]),
            ("descendants", "node", ["p1", "p2", "p10"]),
            ("ancestors", "node", ["p10", "p24", "p25"]),
        ):
            for node in present.intersection(nodes):
                rows = api.pages(f"{job_path(job)}/{route}", trail=True, **{key: node}, **choice)
                found[route, key, node] = sorted(
                    (row["node_id"], row.get("distance"), row["level"]) for row in rows
                )
        return found

    for day in DAYS[2:5]:
        plain = run_ports(api, files, options | {"as_of": day})
        present = {row["node_id"] for row in api.rows(plain, "nodes")}
        assert answers(dated, as_of=day) == answers(plain)


def uses_of(part, count, lasts=None):
    """A link to one more assembly each day."""
    days = [date(2015, 1, 1) + timedelta(offset) for offset in range(count)]
    return [link(part, f"a{at}", day, lasts and day + timedelta(lasts)) for at, day in enumerate(days)]


@pytest.mark.parametrize("lasts", [None, 1000], ids=["links stay", "the oldest link ends"])
def test_a_shared_assembly_is_not_copied_for_each_day(api, lasts):
    """Copying its rows for each change would make 4 million, and they count towards `max_rows`."""
    rows = [*uses_of("motor", 3000, lasts), link("bolt", "motor", "2015-01-01")]
    facts = [{"node": "bolt", "day": row["since"], "v": 1} for row in rows[:-1]]
    up = unmatched_ignored(
        "up", "tree", "facts", [{"name": "total", "aggregate": "sum", "of": "v"}], at="day"
    )
    steps = [READ, TREE | {"valid": VALID, "weight": "qty", "by": ["co"]}]
    steps += [{"name": "facts", "op": "read", "file": "facts", "header_row": 1}, up | {"shared": "per_route"}]
    spec = {"steps": steps, "outputs": {"result": "up", "pairs": "tree.closure"}, "max_rows": 40_000}
    job = api.run(spec, {"src": as_csv(rows), "facts": as_csv(facts)})
    totals = {row["node_id"]: row["total"] for row in api.rows(job, "result", exact=True)}
    assert (totals["a0"], totals["a2999"], totals["motor"]) == (4 * (lasts or 3000), 4, 6000)


def test_the_checks_see_the_rows_of_stand_ins(api):
    def spec(rows, code, **options):
        up = unmatched_ignored(
            "up", "tree", "src", [{"name": "total", "aggregate": "sum", "of": "qty"}], at="since"
        )
        steps = [READ, TREE | {"valid": VALID} | options, up | {"node": "part", "shared": "once"}]
        api.fails({"steps": steps}, {"src": as_csv(rows)}, code)

    rows = [link("bolt", f"a{at}", name="M6", qty=str(int(at > 10))) for at in range(30)]
    spec(rows, "counted_twice")
    spec([*rows, link("bolt", "b", name="M8"), link("bolt", "c", name="M6")], "hierarchy_problems")
    spec([*rows, link("bolt", "a20", name="M6")], "invalid_weight", weight="qty")


@pytest.mark.parametrize("column", ["company", "site"])
def test_many_plants_are_not_merged_in_silence(api, column):
    """Each has a tree of the same parts, so as one graph they would all be common."""
    random = Random(3)
    rows = [
        link(f"p{part}", f"p{random.randrange(part)}", **{column: f"plant {plant}"})
        for plant in range(20)
        for part in range(1, 60)
    ]
    api.fails({"steps": [READ, TREE | {"valid": VALID}]}, {"src": as_csv(rows)}, "ambiguous_hierarchy")
