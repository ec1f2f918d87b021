"""The table steps and expressions give the daemon's values on the engine."""

from random import Random

import pytest
from compiled import (
    OPERAND_COLUMNS,
    REFUSALS,
    ROUNDS,
    assert_same_rows,
    every_form,
    operand_rows,
    random_chain,
    step_tables,
)
from on_engine import read, run_both, typed_table


@pytest.fixture(scope="module")
def reads(lake):
    return step_tables(lambda name, columns, rows: read(name, typed_table(lake, columns, rows)))


@pytest.mark.parametrize("seed", range(14 * ROUNDS))
def test_random_specs(api, reads, seed):
    steps, outputs = random_chain(Random(seed))
    assert run_both(api, {"steps": reads + steps, "outputs": outputs})["state"] == "succeeded"


@pytest.fixture(scope="module")
def operands(lake):
    return typed_table(lake, OPERAND_COLUMNS, operand_rows(Random(2), 200))


def selecting(table, first, expressions, **more):
    columns = [{"name": f"e{place}", "value": value} for place, value in enumerate(expressions)]
    steps = [
        read("t", table, where=f"n BETWEEN {first} AND {first + 5}"),
        {"name": "s", "op": "select", "input": "t", "columns": ["n", *columns]},
    ]
    return {"steps": steps} | more


def count_refusals(api, table, first, expressions):
    """Asserts the daemon's values of the rest. One job tries them all, and is halved while it is refused."""
    reply = api.submit(selecting(table, first, expressions, engine="lake"), wait="end")
    if reply.status == 200:
        wanted = api.run(selecting(table, first, expressions))
        rows = [api.tuples(job, exact=True) for job in (reply.json, wanted)]
        for place, column in enumerate(wanted["outputs"]["result"]["columns"]):
            cells = [[row[place : place + 1] for row in some] for some in rows]
            assert_same_rows(*cells, [column], (first, expressions[place - 1]), ordered=True)
        return 0
    if len(expressions) == 1:
        assert reply.json["code"] in REFUSALS, (reply, expressions)
        return 1
    _, _, place = reply.json.get("pointer", "").partition("/columns/")
    cut = int(place.split("/")[0]) if place else len(expressions) // 2
    parts = [expressions[:cut], expressions[cut:]]
    if place:
        parts = [expressions[cut - 1 : cut], expressions[: cut - 1] + expressions[cut:]]
    return sum(count_refusals(api, table, first, part) for part in parts)


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_random_expressions(api, operands, seed):
    random = Random(seed)
    first = random.randrange(190)
    some = every_form(Random(seed // 12), depth=1 + seed // 12 % 2)[seed % 12 :: 12]
    _, *sound = (
        value
        for value in ["1", *some]
        if api.submit(selecting(operands, first, [value]), wait="end").status == 200
    )
    refused = sum(
        count_refusals(api, operands, first, sound[start : start + 15]) for start in range(0, len(sound), 15)
    )
    assert refused < len(sound) / 3


@pytest.mark.parametrize(
    "value",
    [
        "i / 0",
        "d % (i - i)",
        "f / 0",
        "big * big * big",
        "t::bigint",
        "t::date",
        "substr(t, 1, -1)",
        "f * 1e308 * 1e308",
    ],
)
def test_what_fails_in_the_daemon_fails_on_the_engine(api, reads, value):
    select = {"name": "s", "op": "select", "input": "a", "columns": [{"name": "x", "value": value}]}
    assert run_both(api, {"steps": [reads[0], select]})["code"]


def test_a_sort_orders_the_pages_though_its_key_is_dropped(api, reads):
    steps = [
        {"name": "s", "op": "sort", "input": "a", "by": [{"column": "t", "descending": True}, "d"]},
        {"name": "k", "op": "select", "input": "s", "columns": ["n", "f"]},
    ]
    run_both(api, {"steps": [reads[0], *steps]}, ordered=True)


def test_a_file_keeps_its_spellings_and_its_order(api, reads):
    steps = [
        {"name": "codes", "op": "read", "file": "codes"},
        {
            "name": "j",
            "op": "join",
            "left": "codes",
            "right": "b",
            "keys": ["i"],
            "type": "lookup",
            "pick": "first",
        },
        {
            "name": "s",
            "op": "summarize",
            "input": "j",
            "by": ["code"],
            "measures": [
                {"name": "days", "aggregate": "concat", "of": "due"},
                {"name": "total", "aggregate": "sum", "of": "price * d"},
            ],
        },
    ]
    codes = "code,i,price,due\n1.10,2,1.5,2024-03-01\n1.1,1,2.25,2024-01-05\n1.10,7,,2024-02-01\n,9,3,\n"
    run_both(api, {"steps": [reads[1], *steps]}, {"codes": codes})


def test_a_broken_rule_fails_the_job_and_keeps_its_rows(api, reads):
    rules = [
        {"name": "small", "condition": "i < 7"},
        {"name": "known", "condition": "t IS NOT NULL", "level": "warn"},
    ]
    spec = {"steps": [reads[0], {"name": "c", "op": "check", "input": "a", "rules": rules}]}
    failed = run_both(api, spec)
    assert failed["code"] == "check_failed"
    wanted = api.fails(spec, None, "check_failed")
    assert api.tuples(failed, "failures", "rule", "n") == api.tuples(wanted, "failures", "rule", "n")
    unasked = api.fails(spec | {"engine": "lake", "outputs": {"rows": "c"}}, None, "check_failed")
    assert api.tuples(unasked, "failures", "rule") == api.tuples(wanted, "failures", "rule")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"keys": ["i"], "expect": "many_to_one"}, "repeated_keys"),
        ({"keys": ["i"], "expect": "many_to_one", "condition": "left.n > right.n"}, "repeated_keys"),
        ({"keys": ["i"], "type": "lookup"}, "several_matches"),
        ({"keys": ["t"], "on_near_miss": "fail", "right": "shouted"}, "invalid_value"),
    ],
)
def test_a_join_keeps_its_safety_rules(api, reads, options, code):
    shouted = {
        "name": "shouted",
        "op": "select",
        "input": "b",
        "columns": [{"name": "t", "value": "upper(t)"}],
    }
    join = {"name": "j", "op": "join", "left": "a", "right": "b"} | options
    assert code in run_both(api, {"steps": [*reads, shouted, join]})["code"]


@pytest.mark.parametrize(
    ("step", "pointer"),
    [
        ({"op": "pivot", "names_from": "t", "of": "i"}, "op"),
        ({"op": "filter", "condition": "t ~ '(a)\\1'"}, "condition"),
        ({"op": "select", "columns": ["n", {"name": "x", "value": "round(d, i)"}]}, "columns/1/value"),
        ({"op": "expand", "id": "n", "parent": "i", "max_depth": 2}, "max_depth"),
    ],
)
def test_what_does_not_compile_is_refused_at_once(api, reads, step, pointer):
    reply = api.submit({"engine": "lake", "steps": [reads[0], {"name": "s", "input": "a"} | step]})
    assert (reply.json["code"], reply.json["pointer"]) == ("unsupported_on_engine", f"/steps/1/{pointer}")
    assert "job_id" not in reply.json


def test_small_shares_can_be_rounded_and_large_quotients_are_refused(api, lake):
    source = read("t", typed_table(lake, {"n": "integer"}, [(7,), (-7,), (0,), (2_000_000_000,)]))

    def selecting_value(value):
        select = {"name": "s", "op": "select", "input": "t", "columns": [{"name": "x", "value": value}]}
        return {"steps": [source, select]}

    assert run_both(api, selecting_value("round(n::numeric / sum(n) OVER (), 12)"))["state"] == "succeeded"
    api.fails(selecting_value("1000000000000000.0 / nullif(n, 0)") | {"engine": "lake"}, None, "overflow")
