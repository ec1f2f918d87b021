"""A target holds just what the output has, or the job fails and leaves it as it was."""

import itertools
import random
from decimal import Decimal

import pytest
from publishing import content, publish

NUMBERS = itertools.count()
ROWS = [{"id": 1, "v": "a"}, {"id": 2, "v": "b"}]
MODES = [
    {"mode": "replace"},
    {"mode": "append"},
    {"mode": "upsert", "keys": ["id"]},
    {"mode": "sync", "keys": ["id"]},
]


@pytest.fixture
def t():
    return f"guarded_{next(NUMBERS)}"


def publish_value(table, text, declared, **target):
    spec = publish([{"id": 1, "v": None}, {"id": 2, "v": text}], table, **target)
    spec["steps"][0]["types"] = {"v": declared}
    return spec


@pytest.mark.parametrize(
    ("kind", "declared", "changed", "kept"),
    [
        ("bigint", "text", "0410", "410"),
        ("bigint", "text", "+44", "-44"),
        ("numeric", "text", "1e5", "1.10"),
        ("numeric(6,2)", "text", "1.1", "1.10"),
        ("float8", "text", "1.10", "1.1"),
        ("real", "text", "16777217", "4711"),
        ("numeric(6,2)", "decimal", "1.005", "1.50"),
        ("numeric(6,0)", "float", "0.5", "2"),
        ("numeric(6,-2)", "integer", "1234", "1200"),
        ("cents", "decimal", "0.001", "0.01"),
        ("float8", "integer", "9007199254740993", "4711"),
        ("real", "integer", "16777217", "4711"),
        ("date", "timestamp", "2024-03-04 10:00:00", "2024-03-04"),
        ("date", "text", "2024-03-04 10:00:00", "2024-03-04"),
        ("timestamp(0)", "timestamp", "2024-03-04 23:59:59.9", "2024-03-04 23:59:59"),
        ("name", "text", "x" * 64, "x" * 63),
    ],
)
def test_a_value_that_the_column_would_change_is_refused(api, warehouse, t, kind, declared, changed, kept):
    if kind == "cents":
        warehouse.execute("CREATE DOMAIN amount AS numeric(9,2); CREATE DOMAIN cents AS amount")
    warehouse.execute(f"CREATE TABLE {t} (id int, v {kind})")
    api.run(publish_value(t, kept, declared))
    for target in (MODES[0], MODES[2]):
        problem = api.fails(publish_value(t, changed, declared, **target), None, "target_mismatch")
        assert problem["location"] == {"row": 2, "column": "v"} and changed in problem["detail"]
    assert warehouse.rows(f"SELECT v::text FROM {t} ORDER BY id") == [(None,), (kept,)]


def test_text_with_an_offset_goes_to_a_timestamp_in_utc(api, warehouse, t):
    warehouse.execute(f"CREATE TABLE {t} (id int, v timestamp)")
    api.run(publish_value(t, "2024-03-04T10:00:00+02:00", "text"))
    assert warehouse.value(f"SELECT max(v)::text FROM {t}") == "2024-03-04 08:00:00"


def test_text_is_published_exactly_when_postgres_gives_it_back(api, warehouse, t):
    rng = random.Random(5)
    for number, kind in enumerate(["int", "numeric", "numeric(8,1)", "float8"]):
        warehouse.execute(f"CREATE TABLE {t}_{number} (id int, v {kind})")
        for _ in range(6):
            fraction = "" if kind == "int" else rng.choice(["", ".5", ".50", ".25"])
            text = rng.choice(["", "", "-", "+", "0"]) + str(rng.randrange(1, 500)) + fraction
            reply = api.submit(publish_value(f"{t}_{number}", text, "text"), wait="end")
            assert (reply.status == 200) == (warehouse.value(f"SELECT %s::{kind}::text", [text]) == text), (
                text
            )


def test_an_amount_is_rounded_once_the_spec_says_so(api, warehouse, t):
    warehouse.execute(f"CREATE TABLE {t} (id int, v money, w numeric(4,2))")

    def computed(expression):
        spec = publish([{"id": 1, "v": 1.005}], t)
        columns = [
            "id",
            {"name": "v", "value": expression},
            {"name": "w", "value": "0.1::float + 0.2::float"},
        ]
        spec["steps"].append({"name": "s", "op": "select", "input": "t", "columns": columns})
        spec["outputs"]["t"]["from"] = "s"
        return spec

    api.fails(computed("v"), None, "target_mismatch")
    api.run(computed("round(v, 2)"))
    assert warehouse.rows(f"SELECT v::numeric, w FROM {t}") == [(Decimal("1.01"), Decimal("0.30"))]


@pytest.mark.parametrize("connection", ["dw", "default"])
@pytest.mark.parametrize("target", MODES)
def test_a_column_that_the_last_publish_filled_is_not_emptied_unasked(
    api, pg, warehouse, t, connection, target
):
    database = warehouse if connection == "dw" else pg
    target = target | {"connection": connection}
    api.run(publish(ROWS, t, **target))
    database.execute(f"ALTER TABLE {t} ADD note text")
    for dry_run in (True, False):
        problem = api.fails(publish([{"id": 3}], t, **target), None, "target_mismatch", dry_run=dry_run)
        assert problem["location"] == {"column": "v"} and "missing_columns" in problem["hint"]
    assert content(database, t) == [(1, "a", None), (2, "b", None)]
    api.run(publish([{"id": 3}], t, missing_columns="default", **target))
    api.run(publish([{"id": 4}], t, **target))
    assert content(database, t)[-1] == (4, None, None)


def test_a_narrow_correction_does_not_let_a_replace_or_a_view_lose_a_column(api, t):
    api.run(publish(ROWS, t, connection="default"))
    api.run(publish([{"id": 3}], t, "append", "default", missing_columns="default"))
    for kind in ("table", "view"):
        api.fails(publish([{"id": 1}], t, connection="default", **{"as": kind}), None, "target_mismatch")


@pytest.mark.parametrize("refers_to_itself", [False, True])
@pytest.mark.parametrize("target", [MODES[0], *MODES[2:]])
def test_tables_that_inherit_from_the_target_are_left_alone(api, warehouse, t, target, refers_to_itself):
    key = f"PRIMARY KEY REFERENCES {t}" if refers_to_itself else ""
    warehouse.execute(
        f"CREATE TABLE {t} (id int {key}, v text); CREATE TABLE {t}_archive () INHERITS ({t});"
        f"INSERT INTO {t} VALUES (1, 'old'); INSERT INTO {t}_archive VALUES (1, 'kept'), (2, 'kept')"
    )
    api.run(publish(ROWS, t, **target))
    assert content(warehouse, f"ONLY {t}") == [(1, "a"), (2, "b")]
    assert content(warehouse, f"{t}_archive") == [(1, "kept"), (2, "kept")]


@pytest.mark.parametrize(
    ("event", "refused"),
    [("INSERT", ["replace", "append", "upsert"]), ("DELETE", ["replace"]), ("UPDATE", ["upsert"])],
)
def test_a_rule_is_not_bypassed(api, warehouse, t, event, refused):
    warehouse.execute(
        f"CREATE TABLE {t} (id int, v text); CREATE RULE veto AS ON {event} TO {t} DO INSTEAD NOTHING"
    )
    for target in MODES:
        if target["mode"] in (*refused, "sync"):
            assert '"veto"' in api.fails(publish(ROWS, t, **target), None, "target_mismatch")["detail"]
        else:
            api.run(publish(ROWS, t, **target))
    warehouse.execute(f"ALTER TABLE {t} DISABLE RULE veto")
    api.run(publish(ROWS, t))
    assert content(warehouse, t) == [(1, "a"), (2, "b")]


def add_trigger(database, table, event, body):
    database.execute(
        f"CREATE FUNCTION {table}_fire() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; END$$;"
        f"CREATE TRIGGER fire BEFORE {event} ON {table} FOR EACH ROW EXECUTE FUNCTION {table}_fire()"
    )


@pytest.mark.parametrize(("event", "target"), [("DELETE", MODES[0]), *(("INSERT", mode) for mode in MODES)])
def test_a_trigger_that_calls_off_a_change_fails_the_job(api, warehouse, t, event, target):
    warehouse.execute(f"CREATE TABLE {t} AS SELECT 9 AS id, 'old' AS v")
    add_trigger(warehouse, t, event, "RETURN CASE WHEN new.id = 1 THEN new END")
    assert "kept 1 of" in api.fails(publish(ROWS, t, **target), None, "target_mismatch")["detail"]
    assert content(warehouse, t) == [(9, "old")]


def test_a_trigger_may_route_appended_rows_or_skip_an_idle_update(api, warehouse, t):
    warehouse.execute(
        f"CREATE TABLE {t} (id int, v text); CREATE TABLE {t}_part () INHERITS ({t});"
        f"CREATE TRIGGER idle BEFORE UPDATE ON {t}_part FOR EACH ROW"
        " EXECUTE FUNCTION suppress_redundant_updates_trigger()"
    )
    add_trigger(warehouse, t, "INSERT", f"INSERT INTO {t}_part SELECT new.*; RETURN NULL")
    api.run(publish(ROWS, t, "append"))
    api.run(publish(ROWS, f"{t}_part", **MODES[2]))
    api.fails(publish(ROWS, t), None, "target_mismatch")
    assert content(warehouse, t) == [(1, "a"), (2, "b")]


def test_a_table_with_row_level_security_does_not_become_a_view(api, pg, t):
    api.run(publish(ROWS, t, connection="default"))
    pg.execute(f"ALTER TABLE {t} ENABLE ROW LEVEL SECURITY")
    problem = api.fails(publish(ROWS, t, connection="default", **{"as": "view"}), None, "target_mismatch")
    assert "row-level security" in problem["detail"]


def test_upsert_keeps_an_identity_that_is_always_generated(api, warehouse, t):
    warehouse.execute(f"CREATE TABLE {t} (id int GENERATED ALWAYS AS IDENTITY, v text, n int)")
    for n in (1, 2):
        api.run(publish([row | {"n": n} for row in ROWS], t, "upsert", keys=["v"]))
    changed = [{"id": 1, "v": "a", "n": 3}, {"id": 7, "v": "b", "n": 3}]
    problem = api.fails(publish(changed, t, "upsert", keys=["v"]), None, "target_mismatch")
    assert problem["location"] == {"row": 2, "column": "id"}
    assert content(warehouse, t) == [(1, "a", 2), (2, "b", 2)]


@pytest.mark.parametrize("target", MODES)
@pytest.mark.parametrize("kind", ["serial", "int GENERATED ALWAYS AS IDENTITY"])
def test_a_sequence_goes_on_after_the_numbers_that_were_published(api, warehouse, t, kind, target):
    def next_id():
        return warehouse.rows(f"INSERT INTO {t} (v) VALUES ('own') RETURNING id")[0][0]

    warehouse.execute(f"CREATE TABLE {t} (id {kind}, v text)")
    api.run(publish(ROWS[:1], t, **target))
    assert next_id() == 2
    api.run(publish([{"id": 40, "v": "a"}], t, **target))
    assert next_id() == 41
    api.run(publish(ROWS, t, **target))
    assert next_id() == 42


def test_a_partition_moves_the_sequence_of_its_table(api, warehouse, t):
    warehouse.execute(
        f"CREATE TABLE {t} (id serial, v text) PARTITION BY LIST (v);"
        f"CREATE TABLE {t}_part PARTITION OF {t} DEFAULT"
    )
    api.run(publish(ROWS, f"{t}_part"))
    assert warehouse.rows(f"INSERT INTO {t} (v) VALUES ('own') RETURNING id") == [(3,)]


def test_a_database_that_publishes_all_tables_takes_every_mode(daemon, store):
    for connection, database in (("dw", store), ("default", daemon.pg)):
        database.execute("CREATE PUBLICATION everything FOR ALL TABLES")
        for target in [MODES[0], *MODES[::2]]:
            job = daemon.api.run(publish(ROWS, "t", connection=connection, **target))
        assert content(database, "t") == [(1, "a"), (2, "b")]
    assert daemon.api.request("DELETE", f"/v1/jobs/{job['id']}").status == 204
    store.execute("CREATE TABLE own (id int, v text)")
    assert "REPLICA IDENTITY FULL" in daemon.api.fails(publish(ROWS, "own"), None, "target_failed")["hint"]
