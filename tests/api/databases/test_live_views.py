"""Live views, and through them the compiler to SQL. The daemon's own rows are the oracle."""

import uuid
from random import Random

import psycopg2
import pytest
from compiled import (
    OPERAND_COLUMNS,
    ROUNDS,
    assert_same_rows,
    every_form,
    operand_rows,
    random_chain,
    step_tables,
)
from harness.client import job_path
from table_steps import SQL_TYPES


@pytest.fixture(scope="module", autouse=True)
def recent_postgres(warehouse):
    if int(warehouse.value("SHOW server_version_num")) < 150000:
        pytest.skip("a live view needs PostgreSQL 15")


def new_name():
    return f"t_{uuid.uuid4().hex[:12]}"


def read(name, table, **more):
    return {"name": name, "op": "read", "connection": "dw", "table": table} | more


def live(port, view, **more):
    return {"from": port, "target": {"connection": "dw", "table": view, "as": "live"} | more}


def make_table(database, columns, rows):
    """Text has a collation by language, which the view must not let change its answers."""
    types = SQL_TYPES | {"text": 'text COLLATE "und-x-icu"'}
    name = new_name()
    listed = ", ".join(f'"{column}" {types[kind]}' for column, kind in columns.items())
    database.execute(f"CREATE TABLE {name} ({listed}, PRIMARY KEY (n))")
    for row in rows:
        database.execute(f"INSERT INTO {name} VALUES %s", [tuple(row)])
    return name


def assert_view_has(api, view, job, output, about):
    shown = api.run({"steps": [read("v", view)]})
    columns = job["outputs"][output]["columns"]
    assert [column["name"] for column in shown["outputs"]["result"]["columns"]] == [
        column["name"] for column in columns
    ]
    assert_same_rows(api.tuples(shown, exact=True), api.tuples(job, output, exact=True), columns, about)


@pytest.fixture(scope="module")
def reads(warehouse):
    return step_tables(lambda name, columns, rows: read(name, make_table(warehouse, columns, rows)))


@pytest.mark.parametrize("seed", range(60 * ROUNDS))
def test_random_specs(api, reads, seed):
    steps, outputs = random_chain(Random(seed))
    views = {name: new_name() for name in outputs}
    stored = api.run({"steps": reads + steps, "outputs": outputs})
    api.run({"steps": reads + steps, "outputs": {name: live(outputs[name], views[name]) for name in views}})
    for name, view in views.items():
        assert_view_has(api, view, stored, name, steps)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_every_operator_and_function(api, warehouse, seed):
    random = Random(seed)
    source = read("t", make_table(warehouse, OPERAND_COLUMNS, operand_rows(random, 6)))
    forms, compared = every_form(random, depth=1), 0
    for value in forms:
        select = {"name": "s", "op": "select", "input": "t", "columns": ["n", {"name": "x", "value": value}]}
        view = new_name()
        outputs = {"rows": "s", "view": live("s", view)}
        reply = api.submit({"steps": [source, select], "outputs": outputs}, wait="end")
        if reply.status == 200:
            assert_view_has(api, view, reply.json, "rows", value)
            compared += 1
    assert compared > len(forms) * 2 / 3


def test_it_is_current_and_runs_with_its_readers_rights(api, warehouse):
    table, view, role = (
        make_table(warehouse, {"n": "integer", "t": "text"}, [(1, "a")]),
        new_name(),
        new_name(),
    )
    total = {"name": "s", "op": "summarize", "input": "t"}
    total["measures"] = [{"name": "sum", "aggregate": "sum", "of": "n"}]
    job = api.run({"steps": [read("t", table), total], "outputs": {"sum": live("s", view)}})
    assert job["outputs"]["sum"]["rows"] is None
    assert api.get(f"{job_path(job)}/outputs/sum").json["code"] == "wrong_state"
    assert api.request("DELETE", job_path(job)).status == 204
    warehouse.execute(f"""INSERT INTO {table} VALUES (10, 'b'); CREATE ROLE {role};
        GRANT SELECT ON {view} TO {role}; ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON {table} USING (t = 'b')""")
    assert warehouse.value(f"SELECT sum FROM {view}") == 11
    as_reader = f"SET LOCAL ROLE {role}; SELECT sum FROM {view}"
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        warehouse.execute(as_reader)
    warehouse.execute(f"GRANT SELECT ON {table} TO {role}")
    assert warehouse.value(as_reader) == 10


def test_replacing_keeps_grants_and_text_stays_text(api, warehouse, reads):
    view, value = new_name(), "'); DROP TABLE x; -- \\ $1 @1 %s"

    def spec(**target):
        columns = [{"name": 'a "b"', "value": "'" + value.replace("'", "''") + "'"}]
        select = {"name": "s", "op": "select", "input": "a", "columns": columns}
        return {"steps": [reads[0], select], "outputs": {"out": live("s", view, **target)}}

    api.run(spec())
    warehouse.execute(f"GRANT SELECT ON {view} TO pg_monitor")
    api.fails(spec(), None, "target_exists")
    api.run(spec(mode="replace"))
    assert warehouse.rows(f'SELECT DISTINCT "a ""b""" FROM {view}') == [(value,)]
    assert warehouse.value("SELECT has_table_privilege('pg_monitor', %s, 'SELECT')", [view])


def test_a_view_cannot_be_made_to_read_itself(api, warehouse, reads):
    view = new_name()
    api.run({"steps": [reads[0]], "outputs": {"out": live("a", view)}})
    spec = {"steps": [read("a", view)], "outputs": {"out": live("a", view, mode="replace")}}
    assert "read itself" in api.fails(spec, None, "target_mismatch")["detail"]
    assert warehouse.value(f"SELECT count(*) FROM {view}") == 40


def test_the_spread_of_large_integers_keeps_its_fraction(api, warehouse):
    view, table = new_name(), make_table(warehouse, {"n": "integer"}, [[7], [2_000_000_000]])
    total = {"name": "s", "op": "summarize", "input": "t"}
    total["measures"] = [{"name": "spread", "aggregate": "stddev", "of": "n"}]
    api.run({"steps": [read("t", table), total], "outputs": {"out": live("s", view)}})
    assert warehouse.value(f"SELECT spread FROM {view}") == pytest.approx(1414213557.4233, abs=1e-3)


def test_a_dry_run_shows_the_sql(api, warehouse, reads):
    view = new_name()
    keep = {"name": "f", "op": "filter", "input": "a", "condition": "n < 3"}
    job = api.run({"steps": [reads[0], keep], "outputs": {"out": live("f", view)}, "dry_run": True})
    assert len(warehouse.rows(job["steps"][-1]["sql"])) == 3
    assert warehouse.value("SELECT to_regclass(%s)", [view]) is None


@pytest.mark.parametrize(
    ("step", "pointer"),
    [
        ({"op": "expand", "input": "a", "id": "n", "parent": "i"}, "/steps/1/op"),
        ({"op": "check", "input": "a", "rules": [{"name": "r", "condition": "b"}]}, "/steps/1/op"),
        (
            {"op": "filter", "input": "a", "condition": "regexp_replace(t, 'a|ab', '') = ''"},
            "/steps/1/condition",
        ),
        ({"op": "read", "rows": [{"n": 1}]}, "/steps/1"),
    ],
)
def test_what_a_view_cannot_do_is_refused_at_once(api, reads, step, pointer):
    reply = api.submit({"steps": [reads[0], {"name": "s"} | step], "outputs": {"out": live("s", "never")}})
    assert (reply.json["code"], reply.json["pointer"]) == ("unsupported_on_engine", pointer)
