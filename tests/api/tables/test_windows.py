"""Window functions give what PostgreSQL gives, and say what is wrong with a call that cannot work."""

from decimal import Decimal
from random import Random

import pytest
from table_steps import COLUMNS, Comparison, column_types, fail_steps, random_rows, run_steps

KEYS = [*COLUMNS, "i % 2", "d IS NULL", "lower(t)"]
NUMBERS = ["i", "big", "d", "f", "i * d"]
STARTS = ["UNBOUNDED PRECEDING", "70 PRECEDING", "3 PRECEDING", "1 PRECEDING", "0 PRECEDING"]
ENDS = ["0 FOLLOWING", "2 FOLLOWING", "9 FOLLOWING", "1000000 FOLLOWING", "UNBOUNDED FOLLOWING"]
PEER_FRAMES = [
    "",
    "",
    "RANGE UNBOUNDED PRECEDING",
    "RANGE CURRENT ROW",
    "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
    "RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
]


def random_row_frame(random):
    if random.random() < 0.15:
        return "ROWS " + random.choice([*STARTS, "CURRENT ROW"])
    if random.random() < 0.15:
        return random.choice(
            ["ROWS BETWEEN 1 PRECEDING AND 3 PRECEDING", "ROWS BETWEEN 4 FOLLOWING AND 2 FOLLOWING"]
        )
    bounds = [*STARTS, "CURRENT ROW", *ENDS]
    start = random.randrange(len(bounds) - 1)
    return f"ROWS BETWEEN {bounds[start]} AND {random.choice(bounds[max(start, 1) :])}"


def random_aggregate(random):
    name = random.choice(["sum", "avg", "min", "max", "count"])
    choices = {"sum": NUMBERS, "avg": NUMBERS, "count": ["*", *COLUMNS]}
    of = random.choice(choices.get(name, [column for column in COLUMNS if column != "b"]))
    return f"{name}({of})" + (" FILTER (WHERE i > 0)" if random.random() < 0.15 else "")


def random_positional(random):
    column = random.choice(list(COLUMNS))
    if random.random() < 0.4:
        return random.choice(["row_number()", f"first_value({column})", f"last_value({column})"])
    offset = random.choice(["2", "0", "-1", "i::int", "NULL", "1000"])
    arguments = [column, offset, random.choice([column, "NULL", "7" if column in NUMBERS else column])]
    return f"{random.choice(['lag', 'lead'])}({', '.join(arguments[: random.randint(1, 3)])})"


def random_call(random):
    """Ours and PostgreSQL's. Where the order of ties shows, ours is that of the rows, which is `n`."""
    partition = ", ".join(random.sample(KEYS, random.choice([0, 0, 1, 1, 2])))
    order = [
        key + random.choice(["", " ASC", " DESC"]) + random.choice(["", "", " NULLS FIRST", " NULLS LAST"])
        for key in random.sample(KEYS, random.randrange(3))
    ]
    if random.random() < 0.35:
        function = random.choice(["rank()", "dense_rank()", *(random_aggregate(random) for _ in range(3))])
        frame, their_order = random.choice(PEER_FRAMES), order
    else:
        function = random.choice([random_aggregate, random_positional])(random)
        frame, their_order = random_row_frame(random), [*order, "n"]
    start = f"{function} OVER ({'PARTITION BY ' + partition if partition else ''}"
    return [
        f"{start} {'ORDER BY ' if keys else ''}{', '.join(keys)} {frame})" for keys in (order, their_order)
    ]


def compare(comparison, pairs):
    columns = [{"name": f"c{i}", "value": ours} for i, (ours, _) in enumerate(pairs)]
    comparison.step(
        {"op": "select", "input": "l", "columns": columns},
        result=f"SELECT {', '.join(theirs for _, theirs in pairs)} FROM l ORDER BY n",
    )


@pytest.mark.parametrize("size", [0, 1, 2, 9, 40, 150])
def test_random_windows(api, pg, size):
    random = Random(size)
    comparison = Comparison(api, pg)
    comparison.table("l", random_rows(random, size))
    for _ in range(12 if size > 2 else 2):
        compare(comparison, [random_call(random) for _ in range(12)])
    comparison.check()


def test_windows_within_expressions(api, pg):
    comparison = Comparison(api, pg)
    comparison.table("l", random_rows(Random(3), 30))
    values = [
        "i - lag(i) OVER (ORDER BY n)",
        "round(100 * d / nullif(sum(d) OVER (PARTITION BY t), 0), 2)",
        "CASE row_number() OVER (PARTITION BY b ORDER BY n) WHEN 1 THEN t ELSE max(t) OVER () END",
        "rank() OVER (ORDER BY i) BETWEEN 3 AND count(i) OVER () - 5",
        "coalesce(lag(t, 1, 'none') OVER (ORDER BY n), '?') || max(day) OVER ()::text",
        "lag(i, 1, 0.5) OVER (ORDER BY n)",
        "last_value(n) OVER (PARTITION BY t ORDER BY n)",
        "avg(d) OVER (ORDER BY n ROWS BETWEEN 1 + 1 PRECEDING AND CURRENT ROW)::text",
        "sum(d) OVER (ORDER BY n ROWS 1 PRECEDING)::text",
    ]
    compare(comparison, [(value, value) for value in values])
    comparison.check()


def test_partitions_that_several_cores_share(api, pg):
    """More rows than one part of the walk takes, in a few partitions that cross the parts' ends."""
    random = Random(1)
    comparison = Comparison(api, pg)
    rows = [[random.randrange(7), random.randrange(1000)] for _ in range(70_000)]
    comparison.table("l", rows, {"g": "integer", "v": "integer"})
    value = "rank() OVER (PARTITION BY g ORDER BY v)"
    value += " * sum(v) OVER (PARTITION BY g ORDER BY v, n ROWS 99 PRECEDING)"
    step = comparison.step({"op": "select", "input": "l", "columns": ["g", {"name": "x", "value": value}]})
    measures = [{"name": "s", "aggregate": "sum", "of": "x"}]
    comparison.step(
        {"op": "summarize", "input": step, "by": ["g"], "measures": measures},
        result=f"SELECT g, sum(x) FROM (SELECT n, g, {value} x FROM l) w GROUP BY g ORDER BY min(n)",
    )
    comparison.check()


def select(*values):
    return {
        "op": "select",
        "input": "l",
        "columns": [{"name": f"c{i}", "value": v} for i, v in enumerate(values)],
    }


def test_a_files_codes_keep_their_spelling_and_a_blank_column_fits(api):
    files = {"l": "id,code,none\na,1.10,\nb,1.1,\nc,1.10,\n"}
    values = [
        "count(*) OVER (PARTITION BY code)",
        "count(*) OVER (PARTITION BY code::decimal)",
        "rank() OVER (ORDER BY code)",
        "lag(code) OVER () || ''",
        "sum(none) OVER (ORDER BY none)",
        "lag(none, 1, 5) OVER (PARTITION BY none)",
    ]
    assert api.tuples(run_steps(api, files, select(*values))) == [
        (2, 3, 1, None, None, 5),
        (1, 3, 1, "1.10", None, None),
        (2, 3, 1, "1.1", None, None),
    ]


def test_a_sum_of_integers_is_one_for_as_long_as_it_fits(api):
    files = {"l": f"v,w\n{9 * 10**17},1\n" + f"{9 * 10**17 + 1},1\n" * 10}
    job = run_steps(api, files, select("sum(v::integer) OVER ()", "sum(w) OVER ()", "avg(w) OVER ()"))
    assert [kind for _, kind in column_types(job)] == ["decimal", "integer", "decimal"]
    assert api.tuples(job, exact=True)[0] == (Decimal(99 * 10**17 + 10), 11, 1)
    problem = fail_steps(api, files, "overflow", select("sum(v::integer) OVER (ROWS 20 PRECEDING) + 1"))
    assert "::decimal" in problem["hint"] and problem["location"]["row"] == 12


@pytest.mark.parametrize(
    ("value", "code", "words"),
    [
        ("sum(v)", "invalid_expression", "summarize"),
        ("max(v, 1)", "invalid_expression", "greatest"),
        ("rank(v) OVER ()", "invalid_expression", "wrong number"),
        ("lag(v, 1, 2, 3) OVER ()", "invalid_expression", "wrong number"),
        ("rownumber() OVER ()", "invalid_expression", '"row_number"'),
        ("sum(v) OVER w", "invalid_expression", "no names"),
        ("count(DISTINCT v) OVER ()", "invalid_expression", "DISTINCT"),
        ("sum(rank() OVER ()) OVER ()", "invalid_expression", "nested"),
        ("sum(v) OVER (ORDER BY rank() OVER ())", "invalid_expression", "nested"),
        ("sum(v) OVER (ORDER BY v RANGE 1 PRECEDING)", "invalid_expression", "RANGE takes"),
        ("sum(v) OVER (ORDER BY v GROUPS 1 PRECEDING)", "invalid_expression", "not supported"),
        ("sum(v) OVER (ROWS 1 FOLLOWING)", "invalid_expression", "ends before"),
        ("sum(v) OVER (ROWS v PRECEDING)", "invalid_expression", "constant"),
        ("sum(v) OVER (ROWS -1 PRECEDING)", "invalid_expression", "0 or more"),
        ("sum(v) OVER (PARTITION BY vv)", "unknown_column", '"vv"'),
        ("sum(mixed) OVER ()", "type_mismatch", '"n/a?"'),
        ("lag(v, id) OVER ()", "type_mismatch", '"id"'),
        ("rank() OVER (ORDER BY day)", "type_mismatch", "03/04/2024"),
        ("max(day) OVER ()", "type_mismatch", "03/04/2024"),
        ("rank() OVER (ORDER BY left(day, 10))", "type_mismatch", "03/04/2024"),
        ("lag(left(day, 10)) OVER () < day", "type_mismatch", "03/04/2024"),
        ("sum(1 / (v - 2)) OVER ()", "division_by_zero", "character 5"),
        ("1 / (rank() OVER (ORDER BY v) - 2)", "division_by_zero", "character 1"),
    ],
)
def test_a_faulty_call_is_refused(api, value, code, words):
    files = {"l": "id,v,mixed,day\na,1,5,03/04/2024\nb,2,n/a?,05/04/2024\n"}
    problem = fail_steps(api, files, code, select(value))
    assert words in problem["detail"] + problem.get("hint", "")
    assert problem["pointer"].startswith("/steps/1/columns/0")


def test_only_a_select_takes_windows(api):
    step = {"op": "filter", "input": "l", "condition": "rank() OVER (ORDER BY v) = 1"}
    assert "select step" in fail_steps(api, {"l": "id,v\na,1\n"}, "invalid_expression", step)["hint"]
