"""Reading tables and views from named connections and from `default`."""

import random
from decimal import Decimal

import pytest


def read(table, connection="hr", **options):
    return {"steps": [{"name": "t", "op": "read", "connection": connection, "table": table, **options}]}


@pytest.fixture(scope="module", autouse=True)
def schema(warehouse):
    warehouse.execute("CREATE SCHEMA src")


def test_rows_come_in_primary_key_order_and_are_numbered(api, warehouse):
    warehouse.execute("CREATE TABLE src.loop (id int PRIMARY KEY, up int)")
    warehouse.execute("INSERT INTO src.loop VALUES (10, 9), (9, 10), (1, NULL)")
    assert api.tuples(api.run(read("src.loop"))) == [(1, None), (9, 10), (10, 9)]
    job = api.run({"connection": "hr", "table": "src.loop", "id": "id", "parent": "up"})
    edges = api.get(f"/v1/jobs/{job['id']}/cycles").json["cycles"][0]["edges"]
    assert {(edge["child_id"], edge["row"]) for edge in edges} == {("9", 2), ("10", 3)}


def test_every_type_can_be_read(api, warehouse):
    warehouse.execute("CREATE DOMAIN src.qty AS smallint; CREATE DOMAIN src.few AS src.qty")
    warehouse.execute("CREATE TYPE src.mood AS ENUM ('calm')")
    cases = {
        "7::src.few": ("integer", 7),
        "1.50::numeric(5,2)": ("decimal", Decimal("1.50")),
        "0.1::real": ("float", Decimal("0.1")),
        "12.5::money": ("decimal", Decimal("12.50")),
        "true": ("boolean", True),
        "'2024-02-29'::date": ("date", "2024-02-29"),
        "'2024-01-01 12:00+02'::timestamptz": ("timestamp", "2024-01-01T10:00:00Z"),
        "'ab'::char(5)": ("text", "ab"),
        "''::text": ("text", ""),
        "'calm'::src.mood": ("text", "calm"),
        "ARRAY[1, 2]": ("text", "{1,2}"),
        "'{\"a\": 1}'::json": ("text", '{"a": 1}'),
        "'\\x00ff'::bytea": ("text", "\\x00ff"),
        "'1 day'::interval": ("text", "1 day"),
        "point(1, 2)": ("text", "(1,2)"),
        "NULL::uuid": ("text", None),
    }
    columns = ", ".join(f"{value} AS c{i}" for i, value in enumerate(cases))
    warehouse.execute(f"CREATE VIEW src.kinds AS SELECT {columns}")
    job = api.run(read("src.kinds"))
    types = [column["type"] for column in job["outputs"]["result"]["columns"]]
    assert list(zip(types, api.tuples(job, exact=True)[0], strict=True)) == list(cases.values())


def test_a_value_that_the_engine_cannot_hold_makes_its_column_text(api, warehouse):
    warehouse.execute("CREATE TABLE src.odd (id int PRIMARY KEY, n numeric, until date)")
    warehouse.execute("INSERT INTO src.odd VALUES (1, 1.5, '2020-01-01'), (2, 'NaN', 'infinity')")
    job = api.run(read("src.odd"))
    assert api.tuples(job) == [(1, "1.5", "2020-01-01"), (2, "NaN", "infinity")]
    assert [warning["location"]["column"] for warning in job["warnings"]] == ["n", "until"]


def test_names_are_found_as_spelled_or_as_sql_folds_them(api, warehouse):
    warehouse.execute('CREATE TABLE src."Org Units" AS SELECT 1 AS "a""; --"')
    warehouse.execute('CREATE TABLE src."a.b" AS SELECT 2 AS x; CREATE TABLE plain_name AS SELECT 3 AS x')
    assert api.rows(api.run(read("src.Org Units"))) == [{'a"; --': 1}]
    assert api.rows(api.run(read('SRC."a.b"'))) == [{"x": 2}]
    assert api.rows(api.run(read("Plain_Name"))) == [{"x": 3}]


def test_a_missing_table_or_connection_suggests_the_nearest(api, warehouse):
    warehouse.execute("CREATE TABLE src.employees (id int)")
    assert "src.employees" in api.fails(read("src.employes"), None, "unknown_table")["hint"]
    assert '"hr"' in api.fails(read("src.employees", "hrr"), None, "unknown_connection")["hint"]
    api.fails(read("src.employees; DROP TABLE src.employees"), None, "invalid_spec")
    assert api.rows(api.run(read("src.employees"))) == []


def test_a_failing_view_is_reported_and_not_retried(api, warehouse):
    warehouse.execute("CREATE VIEW src.broken AS SELECT 1 / (3 - n) AS x FROM generate_series(1, 5) n")
    problem = api.fails(read("src.broken"), None, "source_failed")
    assert "division by zero" in problem["detail"]
    assert api.get(f"/v1/jobs/{problem['job_id']}").json["attempt"] == 1


def test_a_source_cannot_write(api, warehouse):
    warehouse.execute(
        "CREATE SEQUENCE src.counter; CREATE VIEW src.counting AS SELECT nextval('src.counter')"
    )
    assert "read-only" in api.fails(read("src.counting"), None, "source_failed")["detail"]


def test_where_and_columns_reach_the_database(api, warehouse):
    """Either would fail if the database had to give the second row, or the third column."""
    warehouse.execute(
        "CREATE VIEW src.mined AS SELECT n, 6 / (2 - n) AS safe, 1 / (n - n) AS never"
        " FROM generate_series(1, 3) n"
    )
    job = api.run(read("src.mined", columns=["safe"], where="n <> 2"))
    assert api.rows(job) == [{"safe": 6}, {"safe": -6}]


def test_a_pushed_condition_gives_what_the_engine_gives(api, warehouse):
    if not warehouse.rows("SELECT FROM pg_collation WHERE collprovider = 'i' LIMIT 1"):
        pytest.skip("this PostgreSQL was built without ICU")
    rng = random.Random(5)
    warehouse.execute(
        "CREATE COLLATION src.blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
    )
    warehouse.execute(
        "CREATE TABLE src.mixed (id serial PRIMARY KEY, n smallint, d numeric, f real, day date,"
        ' t text COLLATE "en-x-icu", b text COLLATE src.blind, c char(4), flag boolean)'
    )
    words = ["a", "A", "b", "Z", "é", "it's", "a\\b", 'q"', "%", "", None]
    for _ in range(60):
        numbers = [rng.choice([None, -1, 0, 2, 0.1, 2.5]) for _ in range(3)]
        row = [
            *numbers,
            rng.choice([None, "2024-01-01", "2024-06-30"]),
            *rng.choices(words, k=3),
            rng.choice([True, False, None]),
        ]
        warehouse.execute("INSERT INTO src.mixed VALUES (DEFAULT, %s, %s, %s, %s, %s, %s, %s, %s)", row)

    def word():
        return "'" + rng.choice(words[:-1]).replace("'", "''") + "'"

    def condition(depth):
        compare, text, number = (
            rng.choice(["=", "<>", "<", "<=", ">", ">="]),
            rng.choice("tbc"),
            rng.choice("ndf"),
        )
        if depth and rng.random() < 0.6:
            negation, left = rng.choice(["", "NOT "]), condition(depth - 1)
            return f"{negation}({left} {rng.choice(['AND', 'OR'])} {condition(depth - 1)})"
        return rng.choice([
            f"{text} {compare} {word()}", f"{text} IN ({word()}, {word()}, NULL)",
            f"{text} NOT IN ({word()}, {word()})", f"{text} LIKE 'a%'", f"length({text}) = 1",
            f"{number} {compare} {rng.choice([0.1, 2, 2.5, 100000])}",
            f"{number} BETWEEN 0 AND 2", f"{number} IS NULL", f"day {compare} '2024-06-30'", "flag",
        ])  # fmt: skip

    conditions = [condition(2) for _ in range(45)]
    steps = read("src.mixed")["steps"]
    for i, where in enumerate(conditions):
        steps.append(read("src.mixed", where=where, columns=["id"])["steps"][0] | {"name": f"pushed{i}"})
        steps.append({"name": f"engine{i}", "op": "filter", "input": "t", "condition": where})
    job = api.run({"steps": steps, "outputs": {step["name"]: step["name"] for step in steps[1:]}})
    for i, where in enumerate(conditions):
        assert api.tuples(job, f"pushed{i}", "id") == api.tuples(job, f"engine{i}", "id"), where


def test_all_reads_of_a_connection_share_one_snapshot(api, warehouse):
    warehouse.execute(
        "CREATE VIEW src.moment AS SELECT now() AS began,"
        " current_setting('transaction_isolation') AS isolation"
    )
    steps = [read("src.moment")["steps"][0] | {"name": name} for name in "ab"]
    job = api.run({"steps": steps, "outputs": {"a": "a", "b": "b"}})
    assert api.rows(job, "a") == api.rows(job, "b")
    assert api.rows(job, "a")[0]["isolation"] == "repeatable read"


def test_a_missing_privilege_is_named(start_daemon, cluster, warehouse):
    warehouse.execute(
        "CREATE ROLE nosy LOGIN; GRANT USAGE ON SCHEMA src TO nosy; CREATE TABLE src.pay (n int)"
    )
    api = start_daemon(source_hr=cluster.url(warehouse.name, "nosy")).api
    assert "src.pay" in api.fails(read("src.pay"), None, "permission_denied")["detail"]
    assert api.get("/v1/connections/hr/tables").json["tables"] == []


@pytest.mark.parametrize(
    "table", ["espalier.jobs", "pg_catalog.pg_authid", "information_schema.tables", "ESPALIER.uploads"]
)
def test_default_hides_the_bookkeeping_and_the_catalogs(api, table):
    api.fails(read(table, "default"), None, "permission_denied")


@pytest.mark.parametrize("hidden", ["espalier.jobs", "pg_authid"])
def test_default_hides_them_behind_views_and_functions(api, pg, hidden):
    pg.execute(f"CREATE OR REPLACE VIEW peek AS SELECT count(*) FROM {hidden}")
    pg.execute(
        "CREATE OR REPLACE FUNCTION peeking() RETURNS bigint LANGUAGE plpgsql"
        f" AS $$BEGIN RETURN (SELECT count(*) FROM {hidden}); END$$;"
        "CREATE OR REPLACE VIEW peek_by_function AS SELECT peeking()"
    )
    api.fails(read("peek", "default"), None, "permission_denied")
    api.fails(read("peek_by_function", "default"), None, "permission_denied")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT spec::text FROM espalier.jobs",
        "SELECT (SELECT max(rolname::text) FROM pg_authid)",
        "SELECT usename::text FROM pg_user",
        "SELECT public.count_jobs()",
        "SELECT query_to_xml('TABLE espalier.jobs', true, true, '')::text",
    ],
)
def test_default_hides_them_behind_materialized_views(api, pg, query):
    pg.execute(
        "DROP SCHEMA IF EXISTS kept CASCADE; CREATE SCHEMA kept;"
        "CREATE OR REPLACE FUNCTION public.count_jobs() RETURNS bigint LANGUAGE plpgsql"
        " AS $$BEGIN RETURN (SELECT count(*) FROM espalier.jobs); END$$;"
        f"CREATE MATERIALIZED VIEW kept.direct AS {query}; CREATE VIEW kept.shown AS TABLE kept.direct;"
        "CREATE MATERIALIZED VIEW kept.again AS TABLE kept.shown"
    )
    for table in ("direct", "shown", "again"):
        api.fails(read(f"kept.{table}", "default"), None, "permission_denied")
    pg.execute("DROP SCHEMA kept CASCADE")


def test_default_serves_a_materialized_view_of_results(api, pg):
    relation = api.run({"rows": [{"id": "A", "parent": None}]})["outputs"]["closure"]["relation"]
    pg.execute(f"CREATE MATERIALIZED VIEW own_summary AS SELECT lower(ancestor_id) FROM {relation}")
    spec = read("own_summary", "default")
    spec["steps"].insert(0, spec["steps"][0] | {"name": "first"})
    assert api.tuples(api.run(spec)) == [("a",)]


def test_default_serves_ordinary_tables_and_stored_results(api, pg):
    pg.execute("CREATE TABLE own_table AS SELECT 'A' AS id, NULL::text AS parent")
    job = api.run({"table": "own_table", "id": "id", "parent": "parent"})
    assert api.tuples(api.run(read(job["outputs"]["closure"]["relation"], "default"))) == [("A", "A", 0)]


def test_tables_are_listed_in_pages_with_their_columns(api, warehouse):
    warehouse.execute('CREATE TABLE src."Listed" (id int, name varchar(9))')
    tables = api.pages("/v1/connections/hr/tables", "tables", limit=2)
    assert len(tables) == len({table["name"] for table in tables})
    listed = next(table for table in tables if table["name"] == 'src."Listed"')
    assert [tuple(column.values()) for column in listed["columns"]] == [
        ("id", "integer", "integer"),
        ("name", "text", "character varying(9)"),
    ]
    assert api.rows(api.run(read(listed["name"]))) == []
