"""Expressions against PostgreSQL itself: values, scales, and which rows are errors."""

import struct
from decimal import Decimal
from random import Random

import pytest
from expression_trees import FORMS, KINDS, SETUP, TYPES, fill, tree

ROWS = 60
CODES = {"22003": "overflow", "22008": "overflow", "22012": "division_by_zero", "BEYON": None}

OUTCOMES = """
CREATE FUNCTION outcomes(expression text) RETURNS TABLE (value text, state text) LANGUAGE plpgsql AS $$
DECLARE query text := format('SELECT (%s)::text, NULL::text FROM operands', expression);
BEGIN
    BEGIN
        EXECUTE format('SELECT count(value) FROM (%s) AS tried(value)', query);
        RETURN QUERY EXECUTE query || ' ORDER BY n';
        RETURN;
    EXCEPTION WHEN data_exception OR SQLSTATE 'BEYON' THEN NULL;
    END;
    FOR wanted IN 1..(SELECT max(n) FROM operands) LOOP
        BEGIN
            EXECUTE query || ' WHERE n = $1' INTO value, state USING wanted;
        EXCEPTION WHEN data_exception OR SQLSTATE 'BEYON' THEN value := NULL; state := SQLSTATE;
        END;
        RETURN NEXT;
    END LOOP;
END $$
"""
READ = {"name": "source", "op": "read", "connection": "hr", "table": "expressions.operands"}


@pytest.fixture(scope="module")
def oracle(warehouse):
    warehouse.execute("CREATE SCHEMA expressions; SET search_path = expressions; SET timezone = UTC")
    warehouse.execute(SETUP + OUTCOMES)
    yield warehouse
    warehouse.execute("DROP SCHEMA expressions CASCADE; RESET search_path; RESET timezone")


def load(oracle, columns):
    """`columns` maps "name type" to its values."""
    oracle.execute(
        f"DROP TABLE IF EXISTS operands; CREATE TABLE operands (n int PRIMARY KEY, {', '.join(columns)})"
    )
    rows = [(n, *row) for n, row in enumerate(zip(*columns.values(), strict=True), 1)]
    oracle.execute("INSERT INTO operands VALUES " + ", ".join(["%s"] * len(rows)), rows)


def load_random(oracle, random):
    load(
        oracle,
        {
            f"{kind}_{copy} {sql_type}": [
                None if random.random() < 0.1 else str(random.choice(values)) for _ in range(ROWS)
            ]
            for kind, (sql_type, values) in KINDS.items()
            for copy in range(2)
        },
    )


def outcomes(oracle, expression):
    return oracle.rows("SELECT * FROM outcomes(%s)", [expression])


def selecting(expressions, **read):
    columns = [{"name": f"e{number}", "value": value} for number, value in enumerate(expressions)]
    return {
        "steps": [READ | read, {"name": "computed", "op": "select", "input": "source", "columns": columns}]
    }


def on_rows(expression, rows):
    return f"CASE WHEN n IN ({', '.join(map(str, [0, *rows]))}) THEN ({expression})::text END"


def check_against_postgres(api, oracle, random, pairs, error_samples):
    expected = [outcomes(oracle, theirs) for _, theirs in pairs]
    guarded = [
        on_rows(ours, [n for n, (_, state) in enumerate(answers, 1) if not state])
        for (ours, _), answers in zip(pairs, expected, strict=True)
    ]
    rows = api.tuples(api.run(selecting(guarded)))
    wrong = {
        ours: (n, got, value)
        for (ours, _), answers, column in zip(pairs, expected, zip(*rows, strict=True), strict=True)
        for n, (got, (value, _)) in enumerate(zip(column, answers, strict=True), 1)
        if got != value
    }
    assert not wrong

    # Each failure takes a job of its own: one for each expression and kind of error, up to a number.
    failures = {
        (ours, CODES.get(state, "invalid_value")): n
        for (ours, _), answers in zip(pairs, expected, strict=True)
        for n, (_, state) in enumerate(answers, 1)
        if state and CODES.get(state, "invalid_value")
    }
    for (ours, code), n in random.sample(sorted(failures.items()), min(error_samples, len(failures))):
        problem = api.fails(selecting([on_rows(ours, [n])]), None, code)
        assert problem["location"]["row"] == n, ours


@pytest.mark.parametrize("kind", TYPES)
def test_every_operator_and_function_equals_postgres(api, oracle, kind):
    random = Random(kind)
    load_random(oracle, random)
    pairs = [fill(random, kind, form, 1) for form in FORMS[kind] * 3]
    check_against_postgres(api, oracle, random, pairs, error_samples=30)


@pytest.mark.parametrize("seed", range(3))
def test_random_trees_equal_postgres(api, oracle, seed):
    random = Random(seed)
    load_random(oracle, random)
    pairs = [tree(random, random.choice(TYPES), random.randint(2, 4)) for _ in range(200)]
    check_against_postgres(api, oracle, random, pairs, error_samples=15)


def test_filter_and_pushed_down_where_keep_the_rows_that_postgres_does(api, oracle):
    random = Random("filter")
    load_random(oracle, random)
    steps, expected = [READ], {}
    while len(expected) < 90:
        ours, theirs = tree(random, "boolean", random.randint(1, 3))
        answers = outcomes(oracle, theirs)
        if any(state for _, state in answers):
            continue
        name = f"c{len(steps)}"
        steps += [
            {"name": name, "op": "filter", "input": "source", "condition": ours},
            READ | {"name": f"{name}_read", "where": ours, "columns": ["n"]},
        ]
        kept = [(n,) for n, (value, _) in enumerate(answers, 1) if value == "true"]
        expected[name] = expected[f"{name}_read"] = (ours, kept)
    job = api.run({"steps": steps, "outputs": {name: name for name in expected}})
    assert {name: (ours, api.tuples(job, name, "n")) for name, (ours, _) in expected.items()} == expected


def test_long_decimals_are_exact_and_round_only_past_38_digits(api, oracle):
    random = Random("decimals")

    def number():
        digits = random.randint(1, 38)
        units = random.choice([random.randrange(1, 10**digits), 10**digits - 1, 10 ** (digits - 1)])
        return f"{Decimal(f'{random.choice([1, -1]) * units}e-{random.randint(max(digits - 18, 0), 38)}'):f}"

    load(oracle, {"a numeric": [number() for _ in range(1500)], "b numeric": [number() for _ in range(1500)]})
    whole_digits = "length(ltrim(trunc(abs({0}))::text, '0'))"
    rounded = f"round({{0}}, least(scale({{0}}), 38 - {whole_digits}))"
    quotient = f"round(a::numeric(200, 150) / b, least(scale(a / b), 38 - {whole_digits.format('a / b')}))"
    forms = {exact: rounded.format(exact) for exact in ["a + b", "a - b", "a * b", "a % b"]}
    forms |= {"a < b": "a < b", "a::float": "a::float"}
    forms["CASE WHEN abs(b) > 1e-19 THEN a / b END"] = f"CASE WHEN abs(b) > 1e-19 THEN {quotient} END"
    got = api.tuples(api.run(selecting(f"({ours})::text" for ours in forms)))
    # A second rounding drops the 39th digit where the first carried into it.
    columns = [
        theirs if "round" not in theirs else rounded.format(f"({theirs})") for theirs in forms.values()
    ]
    assert got == oracle.rows(
        f"SELECT {', '.join(f'({sql})::text' for sql in columns)} FROM operands ORDER BY n"
    )


def test_floats_print_as_postgres_prints_them(api, oracle):
    random = Random("floats")
    values = [struct.unpack("d", random.randbytes(8))[0] for _ in range(3000)]
    values += [2.0**power for power in range(-1074, 1024)] + [
        float(f"1e{power}") for power in range(-323, 309)
    ]
    values += [
        float(f"{random.randrange(10 ** random.randint(1, 17))}e{random.randint(-22, 24)}")
        for _ in range(5000)
    ]
    load(oracle, {"x float8": [repr(value) for value in values]})
    got = api.tuples(api.run(selecting(["x::text", "x::text::float::text"])))
    assert got == oracle.rows("SELECT x::text, x::text FROM operands ORDER BY n")


def test_fractional_powers_of_decimals_have_postgres_scale_and_its_first_15_digits(api, oracle):
    random = Random("powers")
    bases = [f"{random.uniform(0.01, 5000):.3f}" for _ in range(300)]
    load(
        oracle,
        {
            "a numeric": bases,
            "b numeric": [f"{random.randint(-3, 2)}.{random.randint(1, 99)}" for _ in bases],
        },
    )
    got = [Decimal(text) for (text,) in api.tuples(api.run(selecting(["power(a, b)::text"])))]
    for ours, (theirs,) in zip(got, oracle.rows("SELECT power(a, b) FROM operands ORDER BY n"), strict=True):
        assert ours.as_tuple().exponent == theirs.as_tuple().exponent
        assert abs(ours - theirs) <= theirs * Decimal("1e-15")


def filtering(condition):
    return {
        "steps": [
            {"name": "source", "op": "read", "file": "parts"},
            {"name": "kept", "op": "filter", "input": "source", "condition": condition},
        ]
    }


PARTS = {"parts": "code,price,stock,made\n1.1,5,2,03/04/2024\n1.10,7,0,05/06/2024\n2.50,ask,1,07/08/2024\n"}


def test_a_detected_number_is_its_spelling_where_text_is_wanted(api):
    job = api.run(filtering("code LIKE '%0' AND code || '' <> '2.5' AND code <> 'none'"), PARTS)
    assert api.tuples(job, "result", "stock") == [(0,), (1,)]


SHARES = {"parts": 'n,share,amount,day\n1,9%,900,20240131\n2,100%,"2,000.50",20240301\n'}


@pytest.mark.parametrize(
    ("condition", "code", "hint", "mended"),
    [
        ("share > '50%'", "invalid_value", "without thousands separators or units", "share > '0.5'"),
        ("amount BETWEEN '1,000' AND '9,999'", "invalid_value", "Write numbers", "amount > 1000"),
        ("day >= '2024-02-01'", "type_mismatch", "::date", "day::date >= '2024-02-01'"),
    ],
)
def test_a_detected_number_is_not_ordered_as_text_against_other_digits(api, condition, code, hint, mended):
    assert hint in api.fails(filtering(condition), SHARES, code)["hint"]
    assert api.tuples(api.run(filtering(mended), SHARES), "result", "n") == [(2,)]


@pytest.mark.parametrize("condition", ["day = '{}'", "day IN ('{}')", "nullif(day, '{}') IS NULL"])
def test_a_detected_date_is_not_compared_by_its_spelling(api, condition):
    files = {"parts": "n,day\n1,25/3/2024\n2,1/3/2024\n"}
    assert api.fails(filtering(condition.format("01/03/2024")), files, "invalid_value")["hint"]
    mended = condition.format("2024-03-01")
    assert api.tuples(api.run(filtering(mended), files), "result", "n") == [(2,)]


@pytest.mark.parametrize(
    ("condition", "code", "row", "column"),
    [
        ("10 / stock > 1", "division_by_zero", 3, "stock"),
        ("price > 6", "type_mismatch", 4, "price"),
        ("price > stock", "type_mismatch", 4, "price"),
        ("price::integer > 6", "invalid_value", 4, "price"),
        ("made > '2024-01-01'", "type_mismatch", 2, "made"),
        ("coalesce(made, '9999-12-31') > '2024-01-01'", "type_mismatch", 2, "made"),
        ("stock < nullif(price, 'ask')", "type_mismatch", 4, "price"),
        ("stock + 9223372036854775806 > 0", "overflow", 2, "stock"),
    ],
)
def test_an_error_names_the_cell_at_fault(api, condition, code, row, column):
    problem = api.fails(filtering(condition), PARTS, code)
    assert problem["location"] == {"file": "parts.csv", "row": row, "column": column}
    assert problem["pointer"] == "/steps/1/condition"
    assert problem["hint"]


@pytest.mark.parametrize(
    ("condition", "code"),
    [
        ("stock >", "invalid_expression"),
        ("(" * 100_000 + "true" + ")" * 100_000, "expression_limit"),
        ("rpad('a', 40, 'a') || stock ~ '^(a+)+$'", "regex_limit"),
        ("lpad('a', stock * 1000000000) = ''", "cell_limit"),
    ],
    ids=["syntax", "depth", "regex", "cell"],
)
def test_what_is_broken_or_too_large_is_refused_with_its_own_code(api, condition, code):
    assert api.fails(filtering(condition), PARTS, code)["pointer"] == "/steps/1/condition"
