"""How a join avoids trying or keeping every pair: open ranges, `order_by`, and thinned matches."""

from random import Random

import pytest
from table_steps import Comparison, fail_steps, run_steps, warnings_of

SIDES = {"g": "integer", "p": "integer", "lo": "integer", "hi": "decimal", "b": "boolean"}
OPEN_PERIODS = [
    "left.p >= right.lo AND (right.hi IS NULL OR left.p < right.hi)",
    "(right.lo IS NULL OR right.lo <= left.p) AND (left.p < right.hi OR right.hi IS NULL)",
    "left.p BETWEEN right.lo AND right.hi OR (left.p >= right.lo AND right.hi IS NULL)",
    "left.p BETWEEN right.lo AND coalesce(right.hi, left.p)",
    "left.p >= right.lo AND (left.p < right.hi) IS NOT FALSE",
    "left.p >= right.lo AND coalesce(left.p < right.hi, true)",
    "(left.p < right.lo OR left.p >= right.hi) IS NOT TRUE",
    "left.p >= right.lo AND NOT (right.hi IS NOT NULL AND left.p >= right.hi)",
    "left.p >= right.lo AND CASE WHEN right.hi IS NULL THEN true ELSE left.p < right.hi END",
    "right.p >= left.lo AND (left.hi IS NULL OR right.p < left.hi)",
    "left.p = right.p OR right.hi IS NULL AND left.p >= right.lo",
]


def two_tables(api, pg, random, size, spread):
    def rows():
        for _ in range(size):
            low = random.randrange(spread)
            row = [
                random.randrange(3),
                random.randrange(spread),
                low,
                low + random.randrange(6),
                low % 3 == 0,
            ]
            yield [None if random.random() < 0.1 else value for value in row]

    comparison = Comparison(api, pg)
    comparison.table("l", rows(), SIDES)
    comparison.table("r", rows(), SIDES)
    return comparison


def join(**options):
    return {"op": "join", "left": "l", "right": "r", "keys": []} | options


def sql(condition):
    return condition.replace("left.", "l.").replace("right.", "r.")


def compare_pairs(comparison, options, pairs):
    """`pairs` selects ln and rn. The pairs are summed, since there are many."""
    step = comparison.step(join(type="inner", **options))
    measures = [{"name": "s", "aggregate": "sum", "of": "right_n * right_n + 1"}]
    comparison.step(
        {"op": "summarize", "input": step, "by": ["n"], "measures": measures},
        result=f"SELECT ln, sum(rn * rn + 1) FROM ({pairs}) pairs GROUP BY 1 ORDER BY 1",
    )


def random_condition(random, depth):
    if depth == 0 and random.random() < 0.35:
        return random.choice(
            ["right.hi IS NULL", "left.p IS NULL", "left.b", "right.b", "right.g > 0", "NULL"]
        )
    if depth == 0:
        pair = ["left.p", random.choice(["right.hi"] * 4 + ["right.lo", "coalesce(right.hi, left.lo)"])]
        random.shuffle(pair)
        return f" {random.choice(['<', '<=', '>', '>=', '=', '<>'])} ".join(pair)
    shape = random.choice(
        ["{} OR {}"] * 3
        + ["{} AND {}", "NOT {}", "{} IS NOT FALSE", "{} IS NOT TRUE", "{} IS FALSE", "coalesce({}, true)"]
        + ["coalesce({}, false)", "CASE WHEN {} THEN {} ELSE {} END", "CASE WHEN {} THEN {} ELSE true END"]
    )
    return shape.format(*(f"({random_condition(random, random.randrange(depth))})" for _ in range(3)))


@pytest.mark.parametrize("seed", range(2))
def test_a_range_that_a_condition_implies_loses_no_match(api, pg, seed):
    random = Random(seed)
    comparison = two_tables(api, pg, random, 50, 12)
    for condition in [*OPEN_PERIODS, *(random_condition(random, 3) for _ in range(70))]:
        pairs = f"SELECT l.n ln, r.n rn FROM l JOIN r ON {sql(condition)}"
        compare_pairs(comparison, {"condition": condition}, pairs)
    comparison.check()


@pytest.mark.parametrize(("size", "spread"), [(0, 5), (6, 5), (60, 10), (300, 2000)])
def test_order_by_leaves_each_rows_first_matches(api, pg, size, spread):
    random = Random(size)
    comparison = two_tables(api, pg, random, size, spread)
    conditions = [None, "right.lo <= left.p", "left.p BETWEEN right.lo AND right.hi", OPEN_PERIODS[0]]
    conditions += ["(left.p + right.p) % 7 = 0", "right.lo < left.p AND (left.g + right.n) % 5 = 0"]
    for condition in conditions:
        for keys in ([], ["g"]):
            for columns in (["lo"], ["b"], ["g", "hi"]):
                by = [
                    {
                        "column": name,
                        "descending": random.random() < 0.6,
                        "nulls": random.choice(["first", "last"]),
                    }
                    for name in columns
                ]
                order = ", ".join(
                    f"r.{k['column']} {'DESC' * k['descending']} NULLS {k['nulls']}" for k in by
                )
                on = f"{sql(condition or 'true')} AND {'l.g = r.g' if keys else 'true'}"
                first = f"SELECT r.n rn FROM r WHERE {on} ORDER BY {order} FETCH FIRST 1 ROW WITH TIES"
                options = {"keys": keys, "condition": condition, "order_by": by}
                compare_pairs(comparison, options, f"SELECT l.n ln, rn FROM l, LATERAL ({first}) f")
    comparison.check()


@pytest.mark.parametrize("condition", ["right.lo <= left.p", "left.p <> right.p", OPEN_PERIODS[0]])
@pytest.mark.parametrize("port", ["left_unmatched", "right_unmatched", "result"])
def test_matches_that_are_not_kept_are_still_counted(api, pg, condition, port):
    comparison = two_tables(api, pg, Random(5), 90, 40)
    step = join(name="j", type="lookup", pick="first", condition=condition)
    job = api.run({"steps": [*comparison.steps, step], "outputs": {"out": f"j.{port}"}}, comparison.files)
    counts = "count(*), 90 - count(DISTINCT l.n), 90 - count(DISTINCT r.n)"
    summary = job["steps"][2]["summary"]
    assert [(summary["matches"], summary["left_unmatched"], summary["right_unmatched"])] == pg.rows(
        f"SELECT {counts} FROM l JOIN r ON {sql(condition)}"
    )
    assert job["outputs"]["out"]["rows"] == summary.get(port, 90)


RATES = {
    "l": "id,currency,day\nA,USD,2024-01-05\nB,GBP,2024-01-02\nC,USD,2023-12-31\n",
    "r": "currency,since,rate\nUSD,2024-01-01,1.1\nUSD,2024-01-04,1.2\nUSD,2024-01-09,1.3\n"
    "GBP,2024-01-02,0.8\n",
}
LATEST = join(type="lookup", keys=["currency"], condition="since <= day")
LATEST["order_by"] = [{"column": "since", "descending": True}]


def test_the_latest_rate_on_or_before_the_day(api):
    job = run_steps(api, RATES, LATEST | {"expect": "many_to_one"})
    assert api.tuples(job, "result", "id", "rate") == [("A", 1.2), ("B", 0.8), ("C", None)]
    assert not warnings_of(run_steps(api, RATES, LATEST), "repeated_keys")
    assert job["steps"][2]["summary"]["matches"] == 2


def test_rows_that_tie_in_the_order_are_not_chosen_between_unasked(api):
    files = RATES | {"r": RATES["r"] + "USD,2024-01-04,1.15\n"}
    assert "rows 3 and 6" in fail_steps(api, files, "several_matches", LATEST)["detail"]
    fail_steps(api, files, "repeated_keys", LATEST | {"expect": "many_to_one", "pick": "first"})
    for pick, rate in [("first", 1.2), ("lowest", 1.15)]:
        assert api.tuples(run_steps(api, files, LATEST | {"pick": pick}), "result", "rate")[0] == (rate,)
    problem = fail_steps(api, files, "unknown_column", LATEST | {"order_by": "day"})
    assert problem["pointer"] == "/steps/2/order_by/0"


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({}, "several_matches"),
        ({"pick": "first", "expect": "many_to_one"}, "repeated_keys"),
        ({"pick": "first", "expect": "one_to_many"}, "repeated_keys"),
    ],
)
def test_a_fault_among_a_rows_later_matches_is_found(api, options, code):
    files = {"l": "id,low,high\nA,1,5\nB,2,9\n", "r": "at,v\n1,x\n1,x\n1,x\n5,y\n5,y\n"}
    fail_steps(api, files, code, join(type="lookup", condition="at BETWEEN low AND high", **options))


MANY = 30_000


def test_neither_open_periods_nor_the_latest_row_try_every_pair(api):
    """Each join would make 900,000,000 tests."""
    lows = [row * 7919 % MANY * 10 for row in range(MANY)]
    rows = (f"{low + 1},{low},{'' if low == MANY * 10 - 10 else low + 10}\n" for low in lows)
    steps = [join(name=f"j{i}", right="l", condition=condition) for i, condition in enumerate(OPEN_PERIODS)]
    steps.append(LATEST | {"right": "l", "keys": [], "condition": "right.lo <= left.p"})
    steps[-1] |= {"name": "latest", "order_by": {"column": "lo", "descending": True}}
    outputs = {step["name"]: f"{step['name']}.left_unmatched" for step in steps}
    job = run_steps(api, {"l": "p,lo,hi\n" + "".join(rows)}, *steps, outputs=outputs, timeout_seconds=60)
    assert [step["summary"]["matches"] for step in job["steps"][1:]] == [MANY] * len(steps)


def test_memory_follows_the_output(start_daemon):
    """The 4,500,000 matches alone would take 18 MB, and twice that while they are gathered."""
    api = start_daemon(job_memory_mb=16).api
    files = {"l": "id,day\n" + "".join(f"x{n},{n}\n" for n in range(3000))}
    step = join(right="l", condition="right.day <= left.day")
    for options, port in [({"type": "lookup", "pick": "lowest"}, "result"), ({}, "right_unmatched")]:
        job = run_steps(api, files, step | options, outputs={"out": f"last.{port}"})
        assert job["steps"][1]["summary"]["matches"] == 3000 * 3001 // 2
