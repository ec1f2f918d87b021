"""Random specs for the compiler to SQL. The oracle is the daemon, which runs the same steps itself."""

import itertools
import math
import os
from decimal import Decimal
from random import Random

import expression_trees
from table_steps import COLUMNS, VALUES

ROUNDS = 10 if os.environ.get("ENDURANCE") == "full" else 1

# What compiled SQL may answer in place of the daemon's values.
REFUSALS = {"unsupported_on_engine", "overflow"}

STEP_COLUMNS = {"n": "integer"} | COLUMNS
STEP_VALUES = VALUES | {
    "big": ["1", "2", str(2**40), str(-(2**33))],
    "d": ["1", "1.0", "1.10", "1.1", "-0.25", "2.000", "0", "3.5", "1234567.5"],
    "t": ["a", "A", "b", "1", "é", "x, y,,z ", "a\\,b", "it's"],
}


def step_rows(random, count):
    return [
        [n, *(None if random.random() < 0.2 else random.choice(STEP_VALUES[name]) for name in COLUMNS)]
        for n in range(count)
    ]


def step_tables(read_new_table):
    """The reads of `a` and `b`, from `read_new_table(step name, columns, rows)`."""
    random = Random(1)
    return [
        read_new_table(name, STEP_COLUMNS, step_rows(random, size)) for name, size in [("a", 40), ("b", 15)]
    ]


def sort_keys(random, names):
    return [
        {"column": name, "descending": random.random() < 0.5, "nulls": random.choice(["first", "last"])}
        for name in random.sample(names, random.randint(1, 2))
    ]


def measures(random):
    choices = [(name, of) for name in ["sum", "mean", "stddev", "var_pop"] for of in ["i", "d", "f", "i * d"]]
    any_type = ["min", "max", "first", "last", "count", "count_distinct", "concat"]
    choices += list(itertools.product(any_type, ["i", "d", "t", "day", "at", "b"]))
    return [{"name": "all_rows", "aggregate": "count_all"}] + [
        {"name": f"m{place}", "aggregate": aggregate, "of": of}
        for place, (aggregate, of) in enumerate(random.sample(choices, random.randint(1, 4)))
    ]


def window(random):
    calls = ["row_number()", "rank()", "dense_rank()", "lag(t)", "lead(d, 2)", "lag(i, i, 9)", "count(*)"]
    calls += ["sum(d)", "avg(i)", "min(t)", "max(day)", "first_value(d)", "last_value(t)", "sum(i)"]
    partition = random.choice(["", "PARTITION BY b", "PARTITION BY t, b"])
    order = random.choice(["", "ORDER BY i", "ORDER BY t DESC, d NULLS FIRST", "ORDER BY at DESC"])
    frame = random.choice(["", "", "ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING", "ROWS UNBOUNDED PRECEDING"])
    return f"{random.choice(calls)} OVER ({partition} {order} {frame})"


def join(random):
    step = {"op": "join", "right": "b", "type": random.choice(["left", "inner", "right", "full", "lookup"])}
    step["keys"] = random.choice([["i"], ["t"], ["d", "b"], [["i", "d"]], [["day", "at"]], ["f"], []])
    if not step["keys"] or random.random() < 0.3:
        step["condition"] = random.choice(["left.i < right.i", "left.at >= right.day AND right.b"])
    if random.random() < 0.3:
        step["order_by"] = sort_keys(random, ["i", "at", "t"])
    if step["type"] == "lookup":
        step["pick"] = random.choice(["first", "lowest"])
    return step | {"nulls_match": random.random() < 0.3, "on_near_miss": "ignore"}


def keeping_step(random):
    """A step that leaves the columns as they are, and its ports."""
    names = list(COLUMNS)
    condition = random.choice(["i > 0", "t < 'b' OR b", "i <> 0 AND d / i > 0.5", "day IS NULL", "f >= d"])
    cut = random.choice([{}, {"limit": 20}, {"offset": 3, "limit": 25}])
    return random.choice(
        [
            ({"op": "filter", "condition": condition}, ["result", "rejected"]),
            ({"op": "sort", "by": sort_keys(random, names)} | cut, ["result"]),
            ({"op": "distinct", "by": random.sample(names, 2)}, ["result", "duplicates"]),
            ({"op": "split", "column": "t"}, ["result"]),
            ({"op": "union", "inputs": ["b"]}, ["result"]),
        ]
    )


def reshaping_step(random):
    windows = [{"name": f"w{place}", "value": window(random)} for place in range(3)]
    turned = random.choice([["i", "d"], ["t", "day", "b"], ["day", "at"], ["i", "f"]])
    mapping = {"x": random.sample(["i", "d", "f", "t"], 2), "y": ["day", random.choice(["at", None])]}
    by = random.sample(list(COLUMNS), random.randint(0, 2))
    return random.choice(
        [
            ({"op": "select", "columns": ["n", *windows]}, ["result"]),
            ({"op": "summarize", "by": by, "measures": measures(random)}, ["result"]),
            ({"op": "unpivot", "keep": ["n"], "columns": turned, "keep_nulls": bool(by)}, ["result"]),
            ({"op": "union", "inputs": ["b"], "mapping": mapping, "source_column": "side"}, ["result"]),
            (join(random), ["result", "left_unmatched", "right_unmatched"]),
            (join(random), ["result"]),
        ]
    )


def random_chain(random):
    """Steps over the tables `a` and `b`, and the outputs of the last one."""
    steps, source = [], "a"
    for place, make in enumerate([keeping_step] * random.randint(0, 2) + [reshaping_step]):
        step, ports = make(random)
        # SQL breaks ties within a union's input by its columns, even if that input is another union.
        while step["op"] == "union" and any(earlier["op"] == "union" for earlier in steps):
            step, ports = make(random)
        if step["op"] == "union":
            step["inputs"] = [source, *step["inputs"]]
        else:
            step["left" if step["op"] == "join" else "input"] = source
        steps.append({"name": f"s{place}"} | step)
        source = f"s{place}.{random.choice(ports)}"
    return steps, {port: f"{steps[-1]['name']}.{port}" for port in ports}


# ---- Expressions ----

OPERANDS = {f"{kind}_{side}": kind for kind in expression_trees.KINDS for side in range(2)}
OPERAND_COLUMNS = {"n": "integer"} | {
    name: {"small": "integer", "like": "text", "regex": "text"}.get(kind, kind)
    for name, kind in OPERANDS.items()
}


def operand_rows(random, count):
    """For OPERAND_COLUMNS. No decimal is too long for a column of one scale."""

    def value(kind):
        values = expression_trees.KINDS[kind][1]
        return random.choice(values[:12] if kind == "decimal" else values)

    return [
        [n, *(None if random.random() < 0.1 else value(kind) for kind in OPERANDS.values())]
        for n in range(count)
    ]


def every_form(random, depth):
    """An expression for each operator and function, in a random order."""
    forms = [(kind, form) for kind, some in expression_trees.FORMS.items() for form in dict.fromkeys(some)]
    random.shuffle(forms)
    return [expression_trees.fill(random, kind, form, depth)[0] for kind, form in forms]


# ---- Comparing ----


def same_cell(got, wanted, kind):
    if kind == "float" and isinstance(got, int | Decimal) and isinstance(wanted, int | Decimal):
        return math.isclose(got, wanted, rel_tol=1e-9, abs_tol=1e-300)
    return got == wanted


def rough(row):
    return [
        (cell is None, f"{float(cell) + 0.0:.7e}" if isinstance(cell, Decimal) else str(cell)) for cell in row
    ]


def assert_same_rows(got, wanted, columns, about, ordered=False):
    """For lists of tuples, with the `columns` of a job's output."""
    if not ordered:
        got, wanted = (
            sorted(rows, key=lambda row: rough(Decimal(c) if type(c) is int else c for c in row))
            for rows in (got, wanted)
        )
    assert len(got) == len(wanted), (len(got), len(wanted), about)
    for got_row, wanted_row in zip(got, wanted, strict=True):
        for column, *pair in zip(columns, got_row, wanted_row, strict=True):
            assert same_cell(*pair, column["type"]), (column["name"], got_row, wanted_row, about)
