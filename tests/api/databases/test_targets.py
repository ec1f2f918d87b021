"""Publishing outputs to tables and views of the caller's choosing."""

import itertools
import random
import threading
from datetime import date
from decimal import Decimal

import pytest
from harness import eventually
from publishing import content, publish

NUMBERS = itertools.count()
OLD = [{"id": 1, "v": "a"}, {"id": 2, "v": "b"}]
NEW = [{"id": 2, "v": "B"}, {"id": 3, "v": "C"}]


def as_view(rows, table, mode="replace"):
    return publish(rows, table, mode, "default", **{"as": "view"})


@pytest.fixture
def name():
    return f"mart.target_{next(NUMBERS)}"


@pytest.fixture(scope="module", autouse=True)
def schema(warehouse):
    warehouse.execute("CREATE SCHEMA mart; CREATE ROLE analyst")


@pytest.fixture(params=["dw", "default"])
def place(request, pg, warehouse):
    return request.param, warehouse if request.param == "dw" else pg


@pytest.mark.parametrize(
    ("mode", "options", "expected"),
    [
        ("replace", {}, [(2, "B"), (3, "C")]),
        ("append", {}, [(1, "a"), (2, "B"), (2, "b"), (3, "C")]),
        ("upsert", {"keys": ["ID"]}, [(1, "a"), (2, "B"), (3, "C")]),
    ],
)
def test_each_mode_creates_a_missing_table_and_then_changes_it(api, place, name, mode, options, expected):
    connection, database = place
    api.run(publish(OLD, name, mode, connection, **options))
    assert content(database, name) == [(1, "a"), (2, "b")]
    job = api.run(publish(NEW, name, mode, connection, **options))
    assert content(database, name) == expected
    assert job["outputs"]["t"]["published"] == {
        "connection": connection,
        "table": name,
        "as": "table",
        "mode": mode,
        "rows": 2,
    }


def test_refusals_leave_the_target_as_it_was(api, place, name):
    connection, database = place
    api.run(publish(OLD, name, "create", connection))
    api.fails(publish(NEW, name, "create", connection), None, "target_exists")
    api.fails(publish(NEW, name, "replace", connection, min_rows=3), None, "too_few_rows")
    empty = publish(NEW, name, "replace", connection)
    empty["steps"][0]["where"] = "id > 9"
    api.fails(empty, None, "too_few_rows")
    api.fails(publish(NEW + NEW, name, "upsert", connection, keys=["id"]), None, "repeated_keys")
    api.fails(
        publish([{"id": None, "v": "x"}], name, "upsert", connection, keys=["id"]),
        None,
        "constraint_violated",
    )
    api.fails(publish(NEW, name, "upsert", connection, keys=["idd"]), None, "unknown_column")
    problem = api.fails(
        publish([{"id": 1, "x": 1, "y": 2}], name, "replace", connection), None, "target_mismatch"
    )
    assert (
        name in problem["detail"]
        and len(problem["errors"]) == 2
        and problem["pointer"] == "/outputs/t/target"
    )
    assert content(database, name) == [(1, "a"), (2, "b")]


def test_values_are_cast_to_an_existing_tables_types(api, warehouse, name):
    warehouse.execute(
        f"CREATE TABLE {name} (n serial, qty smallint, cost numeric(6,2), code varchar(9), day date,"
        " tags int[], flag int)"
    )
    text = 'Qty,cost,code,day,tags,flag\n2.00,1.5,"a\\b\tc\n.",2024-03-04,"{1,2}",true\n'
    spec = publish(None, name, "append")
    spec["steps"] = [{"name": "t", "op": "read", "file": "f"}]
    api.run(spec, {"f": text})
    assert content(warehouse, name) == [(1, 2, Decimal("1.50"), "a\\b\tc\n.", date(2024, 3, 4), [1, 2], 1)]


@pytest.mark.parametrize(
    ("definition", "values", "code"),
    [
        ("v varchar(3)", ["abc", "abcd"], "target_mismatch"),
        ("v int", [1, 1.5], "target_mismatch"),
        ("v text NOT NULL", ["a", None], "constraint_violated"),
        ("v text UNIQUE", ["a", "a"], "constraint_violated"),
    ],
)
def test_a_value_that_does_not_fit_is_named_with_its_column_and_row(
    api, warehouse, name, definition, values, code
):
    warehouse.execute(f"CREATE TABLE {name} (id int, {definition}); INSERT INTO {name} VALUES (0, '7')")
    problem = api.fails(publish([{"id": 1, "v": value} for value in values], name), None, code)
    assert name in problem["detail"] and problem["location"] == {"row": 2, "column": "v"}
    assert warehouse.rows(f"SELECT id FROM {name}") == [(0,)]


def test_one_failing_target_leaves_all_others_as_they_were(api, pg, warehouse, name):
    api.run(publish(OLD, name))
    api.run(publish(OLD, name, connection="default"))
    warehouse.execute(
        f"CREATE TABLE {name}_strict (id int, v text, UNIQUE (v) DEFERRABLE INITIALLY DEFERRED)"
    )
    spec = publish(NEW + NEW, name)
    spec["outputs"]["own"] = publish(NEW, name, connection="default")["outputs"]["t"]
    spec["outputs"]["strict"] = publish(NEW, f"{name}_strict")["outputs"]["t"]
    assert f"{name}_strict" in api.fails(spec, None, "constraint_violated")["detail"]
    spec["outputs"]["strict"] = publish(NEW, name + "_more", connection="default", min_rows=9)["outputs"]["t"]
    api.fails(spec, None, "too_few_rows")
    assert content(warehouse, name) == content(pg, name) == [(1, "a"), (2, "b")]


@pytest.mark.parametrize("kind", ["remote table", "view", "table and view in turn"])
def test_readers_see_whole_old_rows_or_whole_new_rows(api, pg, warehouse, name, kind):
    database = warehouse if kind == "remote table" else pg

    def version(number):
        rows = [{"id": i, "v": number} for i in range(300)]
        if kind == "view" or (kind != "remote table" and number % 2):
            return as_view(rows, name)
        return publish(rows, name, connection="dw" if kind == "remote table" else "default")

    api.run(version(0))
    seen, done = [], threading.Event()

    def keep_reading():
        connection = database.connect()
        connection.set_session(isolation_level="REPEATABLE READ")
        while not done.wait(0.01):
            with connection, connection.cursor() as cursor:
                cursor.execute("SELECT pg_sleep(0.01)")
                cursor.execute(f"SELECT count(*), min(v), max(v) FROM {name}")
                seen.append(cursor.fetchone())
        connection.close()

    reader = threading.Thread(target=keep_reading)
    reader.start()
    try:
        for number in range(1, 7):
            api.run(version(number))
        eventually(lambda: seen and seen[-1][1] == 6)
    finally:
        done.set()
        reader.join()
    assert all(count == 300 and low == high for count, low, high in seen), set(seen)


def test_an_open_snapshot_keeps_the_old_rows_and_blocks_no_replace(api, warehouse, name):
    api.run(publish(OLD, name))
    connection = warehouse.connect()
    connection.set_session(isolation_level="REPEATABLE READ")
    cursor = connection.cursor()
    cursor.execute(f"SELECT count(*) FROM {name}")
    api.run(publish(NEW, name))
    cursor.execute(f"SELECT * FROM {name} ORDER BY id")
    assert cursor.fetchall() == [(1, "a"), (2, "b")]
    connection.close()


def test_a_view_that_waits_for_one_reader_holds_up_no_other(api, pg, name):
    api.run(as_view(OLD, name))
    slow = pg.connect()
    slow.cursor().execute(f"SELECT * FROM {name}")
    job = api.submit(as_view(NEW, name)).json
    eventually(lambda: pg.rows("SELECT FROM pg_stat_activity WHERE query LIKE 'ROLLBACK TO altering%%'"))
    assert content(pg, name) == [(1, "a"), (2, "b")]
    slow.close()
    assert api.get(f"/v1/jobs/{job['id']}", wait="end").status == 200
    assert content(pg, name) == [(2, "B"), (3, "C")]


def test_a_dependent_view_and_a_grant_survive(api, warehouse, pg, name):
    for database, spec in ((warehouse, publish), (pg, as_view)):
        api.run(spec(OLD, name))
        database.execute(
            f"CREATE VIEW {name}_report AS SELECT * FROM {name}; GRANT SELECT ON {name} TO analyst"
        )
        api.run(spec(NEW, name))
        assert content(database, f"{name}_report") == [(2, "B"), (3, "C")]
        assert database.value("SELECT has_table_privilege('analyst', %s, 'SELECT')", [name])


def test_a_target_changes_between_table_and_view_unless_something_depends_on_it(api, pg, name):
    def kind():
        return pg.value("SELECT relkind FROM pg_class WHERE oid = %s::regclass", [name])

    api.run(publish(OLD, name, connection="default"))
    pg.execute(f"GRANT SELECT ON {name} TO analyst")
    viewed = api.run(as_view(NEW, name))
    assert kind() == "v" and content(pg, name) == [(2, "B"), (3, "C")]
    assert api.request("DELETE", f"/v1/jobs/{viewed['id']}").status == 409
    pg.execute(f"CREATE VIEW {name}_report AS SELECT * FROM {name}")
    assert (
        f"{name}_report"
        in api.fails(publish(OLD, name, connection="default"), None, "target_mismatch")["detail"]
    )
    pg.execute(f"DROP VIEW {name}_report")
    api.run(publish(OLD, name, connection="default"))
    assert kind() == "r" and content(pg, name) == [(1, "a"), (2, "b")]
    assert pg.value("SELECT has_table_privilege('analyst', %s, 'SELECT')", [name])
    assert api.request("DELETE", f"/v1/jobs/{viewed['id']}").status == 204


def test_a_view_keeps_its_column_order_and_types(api, pg, name):
    api.run(as_view(OLD, name))
    api.run(as_view([{"v": 5, "id": 1}], name))
    assert content(pg, name) == [(1, "5")]
    api.fails(as_view([{"id": "x", "v": "y"}], name), None, "target_mismatch")
    api.fails(as_view([{"id": 1}], name), None, "target_mismatch")


def test_of_two_racing_replaces_the_later_jobs_rows_remain(api, warehouse, name):
    warehouse.execute(f"CREATE TABLE {name}_source AS SELECT 1 AS id, 'early' AS v")
    gate = warehouse.connect()
    gate.cursor().execute(f"LOCK {name}_source")
    spec = publish(None, name)
    spec["steps"] = [{"name": "t", "op": "read", "connection": "hr", "table": f"{name}_source"}]
    early = api.submit(spec).json
    api.run(publish(NEW, name))
    gate.close()
    assert api.get(f"/v1/jobs/{early['id']}", wait="end").json["code"] == "superseded"
    assert content(warehouse, name) == [(2, "B"), (3, "C")]
    for round_number in range(5):
        racers = [
            api.submit(publish([{"id": round_number, "v": v}], f"{name}_{round_number}")).json for v in "ab"
        ]
        outcomes = [api.get(f"/v1/jobs/{job['id']}", wait="end").json.get("code") for job in racers]
        assert outcomes in ([None, None], ["superseded", None])
        assert content(warehouse, f"{name}_{round_number}") == [(round_number, "b")]


def test_a_worker_killed_between_the_two_commits_appends_once(start_daemon, warehouse, name):
    settings = {"target_dw": warehouse.url, "lease_seconds": 1}
    first = start_daemon(**settings)
    first.pg.execute(
        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN"
        " PERFORM pg_advisory_xact_lock(77); RAISE 'lost'; END$$;"
        "CREATE TRIGGER hold BEFORE UPDATE ON espalier.jobs FOR EACH ROW"
        " WHEN (new.state = 'succeeded' AND new.attempt = 1) EXECUTE FUNCTION hold();"
        "SELECT pg_advisory_lock(77)"
    )
    job = first.api.submit(publish(OLD, name, "append")).json
    eventually(lambda: warehouse.value("SELECT to_regclass(%s)", [name]))
    first.kill()
    first.pg.execute("SELECT pg_advisory_unlock(77)")
    finished = (
        start_daemon(database_url=first.pg.url, **settings).api.get(f"/v1/jobs/{job['id']}", wait="end").json
    )
    assert (finished["state"], finished["attempt"], finished["outputs"]["t"]["published"]["rows"]) == (
        "succeeded",
        2,
        2,
    )
    assert content(warehouse, name) == [(1, "a"), (2, "b")]


@pytest.mark.parametrize(("mode", "options"), [("replace", {}), ("upsert", {"keys": ["node_id"]})])
def test_a_shuffled_employee_list_loads_under_a_self_referencing_key(api, warehouse, name, mode, options):
    """The trigger sees rows one at a time, so it proves their order too."""
    warehouse.execute(
        f"CREATE TABLE {name} (node_id int PRIMARY KEY, parent_id int REFERENCES {name});"
        f"CREATE FUNCTION {name}_check() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN"
        f" ASSERT new.parent_id IS NULL OR EXISTS (SELECT FROM {name} WHERE node_id = new.parent_id);"
        " RETURN new; END$$;"
        f"CREATE TRIGGER parent_first BEFORE INSERT ON {name} FOR EACH ROW EXECUTE FUNCTION {name}_check()"
    )
    rng = random.Random(3)
    staff = [(i, rng.randrange(i) if i else None) for i in range(500)]
    spec = publish([{"id": i, "boss": boss} for i, boss in rng.sample(staff, 500)], name, mode, **options)
    spec["steps"] += [
        {"name": "tree", "op": "expand", "input": "t", "id": "id", "parent": "boss"},
        {"name": "slim", "op": "select", "input": "tree", "columns": ["node_id", "parent_id"]},
    ]
    spec["outputs"]["t"]["from"] = "slim"
    for _ in range(2):
        api.run(spec)
        assert content(warehouse, name) == staff


def test_replacing_a_dimension_keeps_the_facts_that_refer_to_it(api, warehouse, name):
    warehouse.execute(
        f"CREATE TABLE {name} (id int PRIMARY KEY, v text); INSERT INTO {name} VALUES (1, 'a'), (2, 'b');"
        f"CREATE TABLE {name}_facts (id int REFERENCES {name}); INSERT INTO {name}_facts VALUES (2)"
    )
    api.run(publish(NEW, name))
    assert content(warehouse, name) == [(2, "B"), (3, "C")]
    api.fails(publish([{"id": 3, "v": "C"}], name), None, "constraint_violated")
    warehouse.execute(
        f"CREATE TABLE {name}_notes (id int REFERENCES {name} ON DELETE CASCADE);"
        f"INSERT INTO {name}_notes VALUES (3)"
    )
    api.fails(publish(NEW, name), None, "target_mismatch")
    assert warehouse.rows(f"TABLE {name}_notes") == [(3,)]


def test_a_published_closure_is_indexed_both_ways(api, warehouse, name):
    rows = [{"id": "A", "parent": None}, {"id": "B", "parent": "A"}]
    api.run(
        {
            "rows": rows,
            "outputs": {"c": {"from": "tree.closure", "target": {"connection": "dw", "table": name}}},
        }
    )
    assert content(warehouse, name) == [("A", "A", 0), ("A", "B", 1), ("B", "B", 0)]
    assert warehouse.value("SELECT count(*) FROM pg_index WHERE indrelid = %s::regclass", [name]) == 2


def test_default_changes_only_what_espalier_created(api, pg, name):
    api.run(publish(OLD, name, connection="default"))
    pg.execute(f"DROP TABLE {name}; CREATE TABLE {name} AS SELECT 9 AS id, 'mine' AS v")
    for table in (name, "espalier.jobs", "espalier.other", "espalier_results.other", "pg_catalog.pg_class"):
        api.fails(publish(NEW, table, "append", "default"), None, "permission_denied")
    assert content(pg, name) == [(9, "mine")]


def test_a_dropped_targets_oid_gives_no_right_to_the_table_that_a_restore_gave_it_to(api, pg, name):
    api.run(publish(OLD, name, connection="default"))
    pg.execute(f"DROP TABLE {name}; CREATE TABLE {name}_mine AS SELECT 9 AS id, 'mine' AS v")
    pg.execute(
        f"UPDATE espalier.created_targets SET relation = '{name}_mine' WHERE relation::text ~ '^[0-9]+$'"
    )
    api.fails(publish(NEW, f"{name}_mine", connection="default"), None, "permission_denied")


@pytest.mark.parametrize("dry_run", [False, True])
def test_targets_in_one_database_share_a_url_or_are_refused(start_daemon, store, dry_run):
    other_spelling = store.url + "&sslmode=disable"
    api = start_daemon(
        database_url=store.url, target_a=store.url, target_b=store.url, target_c=other_spelling
    ).api

    def through_a_and(connection):
        spec = publish(OLD, "mart.one", connection="a") | {"dry_run": dry_run, "timeout_seconds": 30}
        spec["outputs"]["u"] = publish(OLD, "mart.two", connection=connection)["outputs"]["t"]
        return spec

    for connection in ("c", "default"):
        problem = api.fails(through_a_and(connection), None, "invalid_spec")
        assert "same database" in problem["detail"] and problem["pointer"] == "/outputs/u/target"
    assert store.value("SELECT to_regnamespace('mart')") is None
    api.run(through_a_and("b"))
    assert dry_run or content(store, "mart.one") == content(store, "mart.two") == [(1, "a"), (2, "b")]


def test_a_row_or_a_key_too_wide_for_a_page_is_refused(api, warehouse, name):
    wide_row = {f"c{number}": "x" * 20 for number in range(500)}
    long_key = {"id": "x" + random.Random(1).randbytes(3000).hex()}
    for spec in (publish([wide_row], name), publish([long_key], name, "upsert", keys=["id"])):
        assert name in api.fails(spec, None, "row_too_wide")["detail"]
    assert warehouse.value("SELECT to_regclass(%s)", [name]) is None


def test_a_read_only_connection_takes_no_target(api, name):
    assert "read-only" in api.fails(publish(OLD, name, connection="hr"), None, "permission_denied")["detail"]


def test_missing_privileges_are_named_and_the_stated_grants_suffice(start_daemon, cluster, warehouse):
    warehouse.execute(
        "CREATE ROLE loader LOGIN; CREATE SCHEMA guarded; GRANT USAGE ON SCHEMA guarded TO loader;"
        "CREATE TABLE guarded.t (id int, v text); GRANT INSERT ON guarded.t TO loader"
    )
    api = start_daemon(target_dw=cluster.url(warehouse.name, "loader")).api
    hint = api.fails(publish(OLD, "guarded.t", "append"), None, "permission_denied")["hint"]
    warehouse.execute(
        hint[hint.index("CREATE TABLE") :] + "; GRANT SELECT, INSERT ON guarded.espalier_published TO loader"
    )
    api.run(publish(OLD, "guarded.t", "append"))
    assert "DELETE" in api.fails(publish(NEW, "guarded.t"), None, "permission_denied")["detail"]
    assert "guarded.other" in api.fails(publish(NEW, "guarded.other"), None, "permission_denied")["detail"]
    assert content(warehouse, "guarded.t") == [(1, "a"), (2, "b")]


def test_names_stay_text(api, warehouse):
    rows = [{'a"); DROP TABLE x; --': "1", "%s^": "2"}]
    for _ in range(2):
        api.run(publish(rows, 'mart.It\'s 100% "odd"', "upsert", keys=["%s^"]))
    assert warehouse.value('SELECT count(*) FROM mart."It\'s 100% ""odd"""') == 1


def test_a_dry_run_checks_the_target_and_writes_nothing(api, warehouse, name):
    api.run(publish(OLD, name) | {"dry_run": True})
    assert warehouse.value("SELECT to_regclass(%s)", [name]) is None
    api.run(publish(OLD, name))
    api.run(publish(NEW, name) | {"dry_run": True})
    api.fails(publish([{"x": 1}], name) | {"dry_run": True}, None, "target_mismatch")
    api.fails(publish(NEW, name, min_rows=5) | {"dry_run": True}, None, "too_few_rows")
    assert content(warehouse, name) == [(1, "a"), (2, "b")]
