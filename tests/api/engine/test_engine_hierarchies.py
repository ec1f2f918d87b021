"""`expand` and `rollup` give the daemon's rows, findings and refusals on the engine."""

from random import Random

import pytest
from compiled import ROUNDS, STEP_COLUMNS, measures, step_rows
from on_engine import read, run_both, typed_table

PORTS = {port: f"h.{port}" for port in ["nodes", "closure", "edges"]}


def random_links(random, shape):
    """Rows of a child and a parent. `shape` is "tree", "graph" or "mess"."""
    count = random.randint(8, 30)
    links = [(node, random.randrange(max(0, node - 4), node) if node else None) for node in range(count)]
    if shape != "tree":
        links += [(node, random.randrange(node)) for node in random.sample(range(1, count), 4)]
    if shape == "mess":
        for place in random.sample(range(len(links)), 3):
            links[place] = (links[place][0], random.choice([None, 90, 91, random.randrange(count)]))
        links += [(random.randrange(count), random.randrange(count)), (None, 1), random.choice(links)]
        links += random.choice([[], [(70, 71), (71, 70), (72, 71)]])
    random.shuffle(links)
    return links


def random_hierarchy(lake, random, shape, is_weighted=False):
    """A table, and the options of an `expand` over it."""
    options = {"name": "h", "op": "expand", "input": "links", "parent": "up", "valid": False, "by": []}
    options[random.choice(["id", "child"])] = "code"
    companies = random.choice([["a"], ["a"], ["a", None]])
    spell = random.choice([int, "x{}".format])
    links = [(company, *link) for company in companies for link in random_links(random, shape)]
    rows = [
        [
            n,
            company,
            *(None if end is None else spell(end) for end in ends),
            random.choice(["0.5", "2", "1.25"]),
        ]
        for n, (company, *ends) in enumerate(links)
    ]
    kind = "integer" if spell is int else "text"
    columns = {"n": "integer", "company": "text", "code": kind, "up": kind, "share": "decimal"}
    if len(companies) > 1:
        options["by"] = ["company"]
    if is_weighted:
        options |= {"weight": "share", "duplicate_weights": random.choice(["sum", "first"]), "loops": "cut"}
    elif shape == "mess":
        options["loops"] = random.choice(["cut", "keep"])
    if shape == "mess":
        options["orphans"] = random.choice(["root", "drop"])
    return read("links", typed_table(lake, columns, rows)), options, spell


@pytest.mark.parametrize("seed", range(8 * ROUNDS))
def test_random_graphs(api, lake, seed):
    random = Random(seed)
    source, options, _ = random_hierarchy(
        lake, random, ["tree", "mess", "graph", "mess"][seed % 4], seed % 3 == 0
    )
    options["include_self"] = random.random() < 0.7
    options["add"] = random.sample(["descendant_count", "max_distance"], random.randint(0, 2))
    run_both(api, {"steps": [source, options], "outputs": PORTS})


@pytest.mark.parametrize("seed", range(5 * ROUNDS))
def test_random_rollups(api, lake, seed):
    random = Random(seed)
    source, options, spell = random_hierarchy(
        lake, random, ["tree", "graph", "mess"][seed % 3], seed % 2 == 0
    )
    rows = [[*row, spell(random.randrange(12)), random.choice(["a", None])] for row in step_rows(random, 60)]
    columns = STEP_COLUMNS | {"node": "integer" if spell is int else "text", "company": "text"}
    rollup = {"name": "r", "op": "rollup", "facts": "facts", "hierarchy": "h", "node": "node"}
    rollup |= {"measures": measures(random), "by": random.choice([[], ["b"]])}
    rollup |= random.choice([{}, {"facts_at": "leaves"}, {"shared": "once"}])
    steps = [source, options | {"fail_on": []}, read("facts", typed_table(lake, columns, rows)), rollup]
    job = run_both(api, {"steps": steps, "outputs": {"totals": "r", "lost": "r.unmatched"}})
    assert job["state"] == "succeeded"


def test_a_chain_of_a_thousand_takes_a_statement_for_each_doubling(api, lake):
    table = typed_table(
        lake, {"id": "integer", "up": "integer"}, [(n, n - 1 if n else None) for n in range(1001)]
    )
    steps = [read("t", table), {"name": "h", "op": "expand", "input": "t", "id": "id", "parent": "up"}]
    job = api.run({"engine": "lake", "steps": steps, "outputs": {"closure": "h.closure"}})
    facts = lake.query(
        f"SELECT count(*), max(distance), sum(distance) FROM {job['outputs']['closure']['relation']}"
    )
    assert facts == [(1001 * 1002 // 2, 1000, sum(n * (n + 1) // 2 for n in range(1001)))]
    of_job = f"source LIKE '%{job['id'].replace('-', '')}%' AND query LIKE 'CREATE%'"
    assert 10 < lake.query(f"SELECT count(*) FROM system.runtime.queries WHERE {of_job}")[0][0] < 20


DATED = [
    (1, None, "2020-01-01", None),
    (2, 1, "2020-01-01", None),
    (3, 1, "2020-01-01", "2023-06-30"),
    (3, 2, "2023-07-01", None),
    (4, 3, "2021-01-01", "2022-12-31"),
]


@pytest.mark.parametrize(
    "options",
    [
        {"valid": {"from": "since", "to": "until"}, "as_of": "2023-06-30"},
        {"valid": {"from": "since"}, "as_of": "2023-07-01"},
        {},
    ],
)
def test_periods(api, lake, options):
    table = typed_table(lake, {"id": "integer", "up": "integer", "since": "date", "until": "date"}, DATED)
    expand = {"name": "h", "op": "expand", "input": "t", "id": "id", "parent": "up"} | options
    reply = run_both(api, {"steps": [read("t", table), expand]})
    assert reply.get("code") == (None if options else "ambiguous_hierarchy")


STAFF = [("a", None, "Ann"), ("b", "a", "Bo"), ("c", "A ", "Cy"), ("d", "c", "Di")]


def test_guessed_columns_and_adopted_orphans(api, lake):
    table = typed_table(lake, {"id": "text", "parent_id": "text", "name": "text"}, STAFF)
    expand = {"name": "h", "op": "expand", "input": "t", "orphans": "adopt", "adopt_into": "b"}
    job = run_both(api, {"steps": [read("t", table), expand]})
    assert ("d", "Di", 3) in api.tuples(job, "nodes", "node_id", "label", "level")


@pytest.mark.parametrize(("top", "code"), [("Frame", "hierarchy_problems"), ("Bike", None)])
def test_a_root_of_a_list_of_edges_that_looks_mistyped(api, lake, top, code):
    """One that stands above its likeness is no mistake."""
    links = [(top, "bike" if top == "Bike" else "bolt"), ("bike", "frame"), ("frame", "tube")]
    table = typed_table(lake, {"part": "text", "child": "text"}, links)
    expand = {"name": "h", "op": "expand", "input": "t", "parent": "part", "child": "child"}
    outputs = {"pairs": {"from": "h.closure", "target": {"connection": "dw", "table": top, "mode": "append"}}}
    assert run_both(api, {"steps": [read("t", table), expand], "outputs": outputs}).get("code") == code


ACCOUNTS = "code,parent\nall,\nsales,all\ncosts,all\nweb,sales\nshop,sales\nrent,costs\npay,costs\n"
LEAVES = [("web", "10"), ("shop", "5.5"), ("rent", "-3"), ("pay", "-4")]


@pytest.mark.parametrize(
    ("accounts", "facts", "code"),
    [
        (ACCOUNTS, LEAVES, None),
        (ACCOUNTS, [*LEAVES, ("tax", "1")], "unmatched_facts"),
        (ACCOUNTS, [*LEAVES, ("sales", "15.5"), ("costs", "-7"), ("all", "8.5")], "counted_twice"),
        (ACCOUNTS + "tax,costz\n", LEAVES, "hierarchy_problems"),
    ],
)
def test_a_spreadsheet_over_the_facts_of_a_lake(api, lake, accounts, facts, code):
    steps = [
        {"name": "accounts", "op": "read", "file": "accounts"},
        {"name": "h", "op": "expand", "input": "accounts", "id": "code", "parent": "parent"},
        read("facts", typed_table(lake, {"account": "text", "amount": "decimal"}, facts)),
        {"name": "r", "op": "rollup", "facts": "facts", "hierarchy": "h", "node": "account"},
    ]
    steps[-1]["measures"] = [{"name": "total", "aggregate": "sum", "of": "amount"}]
    reply = run_both(api, {"steps": steps}, {"accounts": accounts})
    assert reply.get("code") == code
    if not code:
        assert {"node_id": "all", "total": 8.5} in api.rows(reply)


def test_a_loop_keeps_a_target_from_being_written(api, lake):
    table = typed_table(lake, {"id": "integer", "up": "integer"}, [(1, None), (2, 3), (3, 2), (4, 3)])
    steps = [read("t", table), {"name": "h", "op": "expand", "input": "t", "id": "id", "parent": "up"}]
    outputs = {"pairs": {"from": "h.closure", "target": {"connection": "lake", "table": "never"}}}
    assert run_both(api, {"steps": steps, "outputs": outputs})["code"] == "hierarchy_problems"
    assert "never" not in lake.tables()
