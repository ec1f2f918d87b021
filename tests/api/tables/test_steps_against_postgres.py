"""Every table step gives what PostgreSQL gives on random tables, in the same order."""

from random import Random

import pytest
from table_steps import COLUMNS, Comparison, random_rows

ALL = ["n", *COLUMNS]
JOIN_TYPES = ["left", "inner", "right", "full", "lookup"]
SIZES = [(0, 0), (0, 5), (5, 0), (1, 1), (12, 9), (40, 60), (70, 30)]

KEYS = [
    [],
    ["i"],
    ["big"],
    ["d"],
    ["f"],
    ["t"],
    ["day"],
    ["i", "t"],
    ["b", "at", "i"],
    [["i", "d"]],
    [["big", "i"], "b"],
    [["f", "i"]],
    [["day", "at"]],
]

CONDITIONS = [
    "right.i > 1",
    "left.b",
    "left.i = right.i",
    "left.d = right.i AND left.t <> right.t",
    "left.i + 1 = right.i AND right.b",
    "left.t < right.t",
    "left.big > right.big",
    "left.big < right.big AND left.d >= right.d",
    "left.i BETWEEN right.f AND right.d",
    "right.at BETWEEN left.day AND left.at",
    "left.day <= right.day AND left.f > right.f AND left.t >= right.t",
    "left.i = right.i OR left.t = right.t",
    "left.i IS NOT DISTINCT FROM right.i",
    "left.b AND left.d IS NOT DISTINCT FROM right.d AND right.i > 0",
    "right.i <> 0 AND left.t > 'a' AND left.i < right.i - 1",
    "NULL",
]


def add_join(comparison, kind, keys, condition, nulls_match=False, columns=ALL):
    pairs = [(key, key) if isinstance(key, str) else key for key in keys]
    equal = "IS NOT DISTINCT FROM" if nulls_match else "="
    terms = [f"l.{left} {equal} r.{right}" for left, right in pairs]
    on = " AND ".join([*terms, f"({(condition or 'true').replace('left.', 'l.').replace('right.', 'r.')})"])
    shared = [left for left, right in pairs if left == right]
    lefts = ", ".join(f"coalesce(l.{name}, r.{name})" if name in shared else f"l.{name}" for name in columns)
    rights = [name for name in columns if name not in shared]
    pick = ["first", "lowest"][len(comparison.steps) // 5 % 2] if kind == "lookup" else None
    if pick == "first":
        first = f"SELECT {', '.join('r.' + name for name in rights)} FROM r WHERE {on} ORDER BY r.n LIMIT 1"
        result = f"SELECT * FROM l LEFT JOIN LATERAL ({first}) first ON true ORDER BY 1"
    elif pick:
        lowest = ", ".join(f"{'bool_and' if name == 'b' else 'min'}(r.{name})" for name in rights)
        result = f"SELECT * FROM l, LATERAL (SELECT {lowest} FROM r WHERE {on}) lowest ORDER BY 1"
    else:
        # PostgreSQL has a full join only on conditions that it can hash, so the matches are listed first.
        source = (
            f"l {'INNER' if kind in ('inner', 'right') else 'LEFT'} JOIN "
            f"(SELECT l.n ln, r.n rn FROM l JOIN r ON {on}) m ON m.ln = l.n "
            f"{kind} JOIN r ON m.rn = r.n"
        )
        result = (
            f"SELECT {lefts}, {', '.join('r.' + name for name in rights)} FROM {source} ORDER BY l.n, r.n"
        )
    options = {"op": "join", "left": "l", "right": "r", "type": kind, "keys": keys, "pick": pick}
    comparison.step(
        options | {"condition": condition, "nulls_match": nulls_match},
        result=result,
        left_unmatched=f"SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE {on}) ORDER BY n",
        right_unmatched=f"SELECT * FROM r WHERE NOT EXISTS (SELECT FROM l WHERE {on}) ORDER BY n",
    )


def two_tables(api, pg, random, sizes):
    comparison = Comparison(api, pg)
    comparison.table("l", random_rows(random, sizes[0]))
    comparison.table("r", random_rows(random, sizes[1]))
    return comparison


def one_table(api, pg, random, size):
    comparison = Comparison(api, pg)
    comparison.table("l", random_rows(random, size))
    return comparison


@pytest.mark.parametrize("seed", range(len(SIZES)))
def test_joins_on_keys_and_conditions(api, pg, seed):
    random = Random(seed)
    comparison = two_tables(api, pg, random, SIZES[seed])
    for number, keys in enumerate(KEYS if min(SIZES[seed]) > 1 else random.sample(KEYS, 5)):
        condition = random.choice(CONDITIONS) if random.random() < 0.4 else None
        add_join(comparison, JOIN_TYPES[(number + seed) % 5], keys, condition, random.random() < 0.4)
    comparison.check()


@pytest.mark.parametrize("seed", range(3))
def test_joins_on_a_condition_alone(api, pg, seed):
    comparison = two_tables(api, pg, Random(seed), SIZES[-1 - seed])
    for number, condition in enumerate(CONDITIONS):
        add_join(comparison, JOIN_TYPES[(number + seed) % 5], [], condition)
    comparison.check()


@pytest.mark.parametrize("kind", ["integer", "decimal", "text"])
def test_range_joins_over_many_intervals(api, pg, kind):
    random = Random(kind)
    spell = {"integer": str, "decimal": lambda value: f"{value / 8:.3f}", "text": "k{:05}".format}[kind]

    def intervals(count):
        for _ in range(count):
            low = random.randrange(20_000)
            high = low + random.choice([-5, 0, 10, 30, 60]) + (8000 if random.random() < 0.002 else 0)
            ends = [None if random.random() < 0.02 else spell(end) for end in (low, high)]
            yield [random.randrange(3), *ends]

    comparison = Comparison(api, pg)
    columns = {"g": "integer", "lo": kind, "hi": kind}
    comparison.table("l", intervals(600), columns)
    comparison.table("r", intervals(700), columns)
    for join_type, keys, condition in [
        ("left", [], "left.lo BETWEEN right.lo AND right.hi"),
        ("full", [], "right.lo BETWEEN left.lo AND left.hi"),
        ("inner", ["g"], "left.lo < right.hi AND right.lo < left.hi"),
        ("lookup", [], "left.g >= right.g AND left.lo BETWEEN right.lo AND right.hi"),
    ]:
        add_join(comparison, join_type, keys, condition, columns=["n", *columns])
    comparison.check()


@pytest.mark.parametrize("size", [0, 1, 60])
def test_filter_select_distinct_and_split(api, pg, size):
    comparison = one_table(api, pg, Random(size), size)
    for condition in ["i > 1", "b OR t = 'a'", "d IS NULL", "true"]:
        comparison.step(
            {"op": "filter", "input": "l", "condition": condition},
            result=f"SELECT * FROM l WHERE {condition} ORDER BY n",
            rejected=f"SELECT * FROM l WHERE ({condition}) IS NOT TRUE ORDER BY n",
        )
    columns = [
        "t",
        {"name": "m", "value": "n"},
        {"name": "i", "type": "text"},
        {"name": "e", "value": "d * i"},
    ]
    comparison.step(
        {"op": "select", "input": "l", "columns": columns, "drop": ["big", "f"]},
        result="SELECT t, n, i::text, d * i, d, b, day, at FROM l ORDER BY n",
    )
    for by in [*([name] for name in COLUMNS), ["t", "b"], ["f", "d", "i"]]:
        is_first = f"n IN (SELECT min(n) FROM l GROUP BY {', '.join(by)})"
        comparison.step(
            {"op": "distinct", "input": "l", "by": by},
            result=f"SELECT * FROM l WHERE {is_first} ORDER BY n",
            duplicates=f"SELECT * FROM l WHERE NOT {is_first} ORDER BY n",
        )
    narrow = comparison.step({"op": "select", "input": "l", "columns": ["b", "day"]})
    comparison.step(
        {"op": "distinct", "input": narrow}, result="SELECT b, day FROM l GROUP BY 1, 2 ORDER BY min(n)"
    )
    narrow = comparison.step({"op": "select", "input": "l", "columns": ["n", "t"]})
    comparison.step(
        {"op": "split", "input": narrow, "column": "t", "separator": "ar"},
        result="SELECT n, trim(piece) FROM l LEFT JOIN unnest(string_to_array(t, 'ar')) WITH ORDINALITY"
        " p(piece, place) ON true ORDER BY n, place",
    )
    comparison.check()


@pytest.mark.parametrize("size", [0, 1, 30, 300])
def test_sort(api, pg, size):
    random = Random(size)
    comparison = one_table(api, pg, random, size)
    for first in COLUMNS:
        names = [first, *random.sample(sorted(COLUMNS), random.randrange(3))]
        by = [
            {"column": name, "descending": random.random() < 0.5, "nulls": random.choice(["first", "last"])}
            for name in names
        ]
        order = ", ".join(f"{k['column']} {'DESC' if k['descending'] else ''} NULLS {k['nulls']}" for k in by)
        offset, limit = random.choice([(0, None), (0, None), (3, None), (2, 11), (0, 0), (1000, 1)])
        most = "ALL" if limit is None else limit
        comparison.step(
            {"op": "sort", "input": "l", "by": by, "offset": offset, "limit": limit},
            result=f"SELECT * FROM l ORDER BY {order}, n OFFSET {offset} LIMIT {most}",
        )
    comparison.check()


def aggregate_sql(aggregate, of):
    if aggregate.startswith(("stddev", "var")):
        # Without places of its own, a large spread is rounded to a whole number.
        return f"{aggregate}({of} + 0.00000000000000000000)"
    valued = f"FILTER (WHERE {of} IS NOT NULL)"
    special = {
        "first": f"(array_agg({of} ORDER BY n) {valued})[1]",
        "last": f"(array_agg({of} ORDER BY n DESC) {valued})[1]",
        "count_all": "count(*)",
        "count_distinct": f"count(DISTINCT {of})",
        "mean": f"avg({of})",
        "concat": f"string_agg(({of})::text, ',' ORDER BY n)",
    }
    if of == "b":
        special |= {"min": "bool_and(b)", "max": "bool_or(b)"}
    return special.get(aggregate, f"{aggregate}({of})")


def add_summary(comparison, by, pairs, tolerance=0):
    measures = [{"name": f"m{i}", "aggregate": name, "of": of} for i, (name, of) in enumerate(pairs)]
    selected = ", ".join([*by, *(aggregate_sql(*pair) for pair in pairs)])
    comparison.step(
        {"op": "summarize", "input": "l", "by": by, "measures": measures},
        tolerance,
        result=f"SELECT {selected} FROM l GROUP BY {', '.join(by) or '()'} ORDER BY min(n)",
    )


@pytest.mark.parametrize("size", [0, 1, 25, 400])
def test_summarize_with_every_aggregate(api, pg, size):
    comparison = one_table(api, pg, Random(size), size)
    numbers = ["i", "big", "d", "f", "i * d"]
    for_any_type = ["min", "max", "first", "last", "count", "count_distinct", "concat"]
    exact = [("count_all", None), *((name, of) for name in for_any_type for of in COLUMNS)]
    exact += [(name, of) for name in ("sum", "mean") for of in numbers]
    spreads = ["stddev_samp", "stddev_pop", "var_samp", "var_pop", "stddev", "variance"]
    for by in [[], ["t"], ["d"], ["b", "day"], ["f", "big", "i"]]:
        add_summary(comparison, by, exact)
        add_summary(comparison, by, [(name, of) for name in spreads for of in numbers], 1e-11)
    comparison.check()


@pytest.mark.parametrize("sizes", [(0, 0), (0, 4), (20, 30)])
def test_union_widens_as_postgres_does(api, pg, sizes):
    comparison = two_tables(api, pg, Random(1), sizes)
    both = "(SELECT 0 part, {} FROM l UNION ALL SELECT 1, {} FROM r) u ORDER BY part, n"
    comparison.step(
        {"op": "union", "inputs": ["l", "r"]}, result=f"SELECT {', '.join(ALL)} FROM {both.format('*', '*')}"
    )
    mapping = {"n": ["n", "n"], "p": ["i", "d"], "q": ["f", "d"], "w": ["day", "at"], "x": ["b", "i"]}
    mapping["y"] = [None, "t"]
    comparison.step(
        {"op": "union", "inputs": ["l", "r"], "mapping": mapping},
        result="SELECT n, p, q, w, x, y FROM "
        + both.format("n, i p, f q, day w, b::text x, NULL y", "n, d, d, at, i::text, t"),
    )
    comparison.check()
