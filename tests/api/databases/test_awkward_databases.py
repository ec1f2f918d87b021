"""Sources and targets in databases that have what real ones do."""

import itertools
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from harness import eventually
from harness.postgres import Cluster
from publishing import content

NUMBERS = itertools.count()
ROWS = [{"id": 1, "v": "a"}, {"id": 20, "v": "b"}]
MODES = [
    {"mode": "replace"},
    {"mode": "append"},
    {"mode": "upsert", "keys": ["id"]},
    {"mode": "sync", "keys": ["id"]},
]


def read(table, **options):
    return {"steps": [{"name": "t", "op": "read", "connection": "dw", "table": table} | options]}


def publish(tables, dry_run=False, **target):
    """`tables` has the rows for each."""
    spec = {"steps": [], "outputs": {}, "dry_run": dry_run}
    for table, rows in tables.items():
        name = table.split(".")[-1]
        spec["steps"].append({"name": name, "op": "read", "rows": rows})
        options = {"connection": "dw", "table": table, "mode": "replace"} | target
        spec["outputs"][name] = {"from": name, "target": options}
    return spec


@pytest.fixture
def s(warehouse):
    """A new schema."""
    name = f"awkward_{next(NUMBERS)}"
    warehouse.execute(f"CREATE SCHEMA {name}")
    return name


@pytest.fixture
def limited(start_daemon, cluster, warehouse, s):
    """A client whose `dw` is a role with the schema's name, which may only use that schema."""
    warehouse.execute(f"CREATE ROLE {s} LOGIN; GRANT USAGE ON SCHEMA {s} TO {s}")
    return start_daemon(target_dw=cluster.url(warehouse.name, s)).api


@pytest.fixture
def other_cluster(monkeypatch):
    """It knows the locale de_DE."""
    cluster = Cluster()
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", cluster.folder / "de_DE"], check=True)
    cluster.stop()
    with monkeypatch.context() as patch:
        patch.setenv("LOCPATH", str(cluster.folder))
        cluster.start()
    yield cluster
    cluster.remove()


@pytest.mark.parametrize("target", MODES)
@pytest.mark.parametrize("kind", ["partitioned", "foreign"])
def test_partitioned_and_foreign_tables_are_written_and_read(api, cluster, warehouse, s, kind, target):
    warehouse.execute(
        f"CREATE TABLE {s}.partitioned (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);"
        f"CREATE TABLE {s}.low PARTITION OF {s}.partitioned FOR VALUES FROM (0) TO (10);"
        f"CREATE TABLE {s}.high PARTITION OF {s}.partitioned DEFAULT;"
        f"INSERT INTO {s}.partitioned VALUES (5, 'old'); CREATE EXTENSION IF NOT EXISTS postgres_fdw;"
        f"CREATE SERVER {s} FOREIGN DATA WRAPPER postgres_fdw"
        f" OPTIONS (host '{cluster.folder}', dbname '{warehouse.name}');"
        f"CREATE USER MAPPING FOR postgres SERVER {s} OPTIONS (user 'postgres');"
        f"CREATE FOREIGN TABLE {s}.foreign (id int, v text) SERVER {s} OPTIONS (table_name 'partitioned')"
    )
    if kind == "foreign" and target["mode"] != "append":
        assert (
            "foreign table"
            in api.fails(publish({f"{s}.foreign": ROWS}, **target), None, "target_mismatch")["detail"]
        )
        return
    api.run(publish({f"{s}.{kind}": ROWS}, **target))
    kept = [] if target["mode"] in ("replace", "sync") else [(5, "old")]
    assert sorted(api.tuples(api.run(read(f"{s}.{kind}", where="id > 1")))) == [*kept, (20, "b")]


@pytest.mark.parametrize("target", MODES)
def test_columns_that_the_database_fills_are_left_to_it(api, warehouse, s, target):
    warehouse.execute(
        f"CREATE DOMAIN {s}.grade AS text DEFAULT 'C';"
        f"CREATE TABLE {s}.plain (id int GENERATED ALWAYS AS IDENTITY, v char(2), grade {s}.grade NOT NULL,"
        " twice int NOT NULL GENERATED ALWAYS AS (id * 2) STORED);"
        f"CREATE TABLE {s}.stamped (id int, v text, stamp text NOT NULL);"
        f"CREATE FUNCTION {s}.stamp() RETURNS trigger LANGUAGE plpgsql"
        " AS $$BEGIN new.stamp = upper(new.v); RETURN new; END$$;"
        f"CREATE TRIGGER stamp BEFORE INSERT ON {s}.stamped FOR EACH ROW EXECUTE FUNCTION {s}.stamp()"
    )
    api.run(publish({f"{s}.plain": ROWS, f"{s}.stamped": ROWS}, **target))
    assert content(warehouse, f"{s}.plain") == [(1, "a ", "C", 2), (20, "b ", "C", 40)]
    assert content(warehouse, f"{s}.stamped") == [(1, "a", "A"), (20, "b", "B")]


@pytest.mark.parametrize("target", MODES)
def test_every_type_survives_a_round_trip(api, warehouse, s, target):
    warehouse.execute(
        f"CREATE TYPE {s}.mood AS ENUM ('calm'); CREATE TABLE {s}.kinds AS SELECT 1 AS id,"
        f" 'calm'::{s}.mood AS \"Mixed Case\", ARRAY['a b', NULL] AS list, gen_random_uuid() AS uuid,"
        " '{\"a\": 1.10}'::json AS json, 1234.5::money AS money, 'a'::char(3) AS padded, 0.1::real AS real,"
        " '\\x005c'::bytea AS bytes, '-1 day 02:00'::interval AS span, '12:00+02'::timetz AS time,"
        " '2024-03-31 02:30:00.000001+02'::timestamptz AS moment, int4range(1, 5) AS range,"
        " 'infinity'::date AS until, 1 / 3.0 * (1 / 7.0) AS long, -0.10 AS short, '10.0.0.1'::inet AS inet;"
        f"CREATE MATERIALIZED VIEW {s}.seen AS TABLE {s}.kinds; CREATE TABLE {s}.copy (LIKE {s}.kinds)"
    )
    outputs = {"t": {"from": "t", "target": {"connection": "dw", "table": f"{s}.copy"} | target}}
    api.run(read(f"{s}.seen") | {"outputs": outputs})
    assert warehouse.rows(f"SELECT t::text FROM {s}.copy t") == warehouse.rows(
        f"SELECT t::text FROM {s}.kinds t"
    )


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("action", ["NO ACTION", "CASCADE", "RESTRICT"])
def test_targets_that_refer_to_one_another_are_replaced_in_any_order(api, warehouse, s, order, action):
    warehouse.execute(
        f"CREATE TABLE {s}.region (id int PRIMARY KEY, v int);"
        f"CREATE TABLE {s}.shop (id int PRIMARY KEY, v int REFERENCES {s}.region);"
        f"CREATE TABLE {s}.till (id int, v int REFERENCES {s}.shop ON DELETE {action})"
    )
    names = [f"{s}.region", f"{s}.shop", f"{s}.till"][::order]
    for keys in ([1, 2], [2, 3]):
        tables = {name: [{"id": key, "v": key} for key in keys] for name in names}
        api.run(publish(tables))
        assert [content(warehouse, name) for name in names] == [[(key, key) for key in keys]] * 3
    tables[f"{s}.shop"][0]["v"] = 99
    problem = api.fails(publish(tables), None, "constraint_violated")
    assert problem["pointer"] == "/outputs/shop/target" and problem["location"] == {"column": "v"}


def test_a_replace_is_refused_if_it_would_cascade_from_a_partition(api, warehouse, s):
    warehouse.execute(
        f"CREATE TABLE {s}.t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);"
        f"CREATE TABLE {s}.part PARTITION OF {s}.t DEFAULT; INSERT INTO {s}.t VALUES (1, 'a');"
        f"CREATE TABLE {s}.notes (id int REFERENCES {s}.part ON DELETE CASCADE);"
        f"INSERT INTO {s}.notes VALUES (1)"
    )
    api.fails(publish({f"{s}.t": ROWS}), None, "target_mismatch")
    assert warehouse.rows(f"TABLE {s}.notes") == [(1,)]


def test_replacing_a_table_that_refers_to_itself_does_not_scan_it_for_each_row(api, warehouse, s):
    warehouse.execute(f"CREATE TABLE {s}.t (id int PRIMARY KEY, up int REFERENCES {s}.t)")
    for _ in range(2):
        api.run(publish({f"{s}.t": [{"id": i, "up": i // 2} for i in range(3000)]}))
    counted = "SELECT seq_scan FROM pg_stat_user_tables WHERE relid = %s::regclass AND n_tup_del = 3000"
    [(scans,)] = eventually(lambda: warehouse.rows(counted, [f"{s}.t"]))
    assert scans < 100


@pytest.mark.parametrize("action", ["NO ACTION", "CASCADE", "SET NULL", "RESTRICT"])
def test_row_level_security_bounds_what_is_read_and_replaced(limited, warehouse, s, action):
    warehouse.execute(
        f"CREATE TABLE {s}.t (id int PRIMARY KEY, up int REFERENCES {s}.t ON DELETE {action});"
        f"INSERT INTO {s}.t VALUES (1, NULL), (2, 1), (100, NULL);"
        f"ALTER TABLE {s}.t ENABLE ROW LEVEL SECURITY;"
        f"CREATE POLICY low ON {s}.t USING (id < 100); GRANT ALL ON {s}.t TO {s};"
        f"GRANT CREATE ON SCHEMA {s} TO {s}"
    )
    assert limited.tuples(limited.run(read("t"))) == [(1, None), (2, 1)]
    if action in ("CASCADE", "SET NULL"):  # which could reach a hidden row
        limited.fails(publish({"t": [{"id": 1}]}), None, "target_mismatch")
        return
    limited.run(publish({"t": [{"id": 1, "up": None}, {"id": 3, "up": 1}]}))
    limited.run(publish({"t": [{"id": 4, "up": 3}]}, mode="append"))
    limited.fails(publish({"t": [{"id": 101, "up": None}]}, mode="append"), None, "permission_denied")
    assert content(warehouse, f"{s}.t") == [(1, None), (3, 1), (4, 3), (100, None)]


def test_a_dry_run_names_each_privilege_that_the_real_one_would_miss(limited, warehouse, s):
    warehouse.execute(f"CREATE TABLE {s}.t (id int, v text)")
    spec = publish({f"{s}.t": ROWS}, dry_run=True, **MODES[2])
    hint = limited.fails(spec, None, "permission_denied")["hint"]
    warehouse.execute(hint[hint.index("CREATE TABLE") :])
    for privilege in ["SELECT, INSERT", "INSERT", "UPDATE", "SELECT"]:
        hint = limited.fails(spec, None, "permission_denied")["hint"]
        assert hint.startswith(f"GRANT {privilege} ON")
        warehouse.execute(hint.replace("that role.", s))
    warehouse.execute(f"REVOKE TEMPORARY ON DATABASE {warehouse.name} FROM PUBLIC")
    assert "TEMPORARY" in limited.fails(spec, None, "permission_denied")["hint"]
    warehouse.execute(f"GRANT TEMPORARY ON DATABASE {warehouse.name} TO PUBLIC")
    limited.run(spec)
    limited.run(spec | {"dry_run": False})
    assert content(warehouse, f"{s}.t") == [(1, "a"), (20, "b")]


def test_granted_columns_are_read_even_if_the_key_is_not_one(limited, warehouse, s):
    warehouse.execute(
        f"CREATE TABLE {s}.t (secret int PRIMARY KEY, v text); INSERT INTO {s}.t VALUES (1, 'a');"
        f"GRANT SELECT (v) ON {s}.t TO {s}"
    )
    assert limited.tuples(limited.run(read("t", columns=["v"]))) == [("a",)]


def test_a_source_that_times_out_is_named(limited, warehouse, s):
    warehouse.execute(
        f"CREATE VIEW {s}.slow AS SELECT pg_sleep(60)::text; GRANT SELECT ON {s}.slow TO {s};"
        f"ALTER ROLE {s} SET statement_timeout = 500"
    )
    assert '"slow" on connection "dw"' in limited.fails(read("slow"), None, "query_timeout")["detail"]


def test_a_databases_own_settings_change_no_value_and_a_standby_is_only_read(start_daemon, other_cluster):
    database = other_cluster.create_database()
    settings = {
        "lc_monetary": "de_DE",
        "TimeZone": "Asia/Tokyo",
        "DateStyle": "German",
        "search_path": "mart",
    }
    for name, value in settings.items():
        database.execute(f"ALTER DATABASE {database.name} SET {name} = '{value}'")
    database.execute("CREATE SCHEMA mart; CREATE TABLE mart.t (id int, pay money, at timestamptz, day date)")
    api = start_daemon(target_dw=database.url).api
    row = {"id": 1, "pay": 1234.5, "at": "2024-03-04T23:30:00Z", "day": "2024-03-04"}
    for target in MODES[:3]:
        api.run(publish({"t": [row]}, **target))
    stored = (Decimal("1234.50"), datetime(2024, 3, 4, 23, 30, tzinfo=UTC), date(2024, 3, 4))
    assert database.rows("SELECT pay::numeric, at, day FROM mart.t") == [stored] * 2
    assert api.rows(api.run(read("t", where="at = '2024-03-04 23:30' AND pay > 1234"))) == [row] * 2
    database.execute("CREATE TABLE mart.wages (pay money)")
    as_text = publish({"wages": [{"pay": "1234.50"}]})
    as_text["steps"][0]["types"] = {"pay": "text"}
    api.run(as_text)
    assert database.value("SELECT pay::numeric FROM mart.wages") == stored[0]

    other_cluster.stop()
    (other_cluster.data / "standby.signal").touch()
    other_cluster.start()
    assert api.tuples(api.run(read("mart.t", columns=["id"]))) == [(1,), (1,)]
    for dry_run in (True, False):
        assert "standby" in api.fails(publish({"t": [row]}, dry_run), None, "permission_denied")["hint"]


@pytest.mark.parametrize("encoding", ["WIN1252", "SQL_ASCII"])
def test_another_encoding_keeps_the_rows_that_a_filter_would(start_daemon, cluster, encoding):
    database = cluster.create_database(f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    api = start_daemon(target_dw=database.url).api
    api.run(publish({"t": [{"v": v} for v in ["a", "é", "€"]]}))
    for where, kept in {
        "v > 'é'": ["€"],
        "NOT (v < 'é' OR v = '日本')": ["é", "€"],
        "v IN ('日本', 'é')": ["é"],
        "v LIKE '_' AND v > 'a'": ["é", "€"],
    }.items():
        assert [row["v"] for row in api.rows(api.run(read("t", where=where)))] == kept, where
    if encoding == "WIN1252":
        problem = api.fails(publish({"t": [{"v": "a"}, {"v": "日本"}]}), None, "target_mismatch")
        assert problem["location"]["row"] == 2


def test_what_cannot_be_sent_to_the_database_does_not_keep_the_rest_from_it(api, warehouse, s):
    """Either would fail if the database had to give the second row."""
    warehouse.execute(
        f"CREATE VIEW {s}.t AS SELECT n, 6 / (2 - n) AS v, 'infinity'::date AS until"
        " FROM generate_series(1, 3) n"
    )
    many = " AND ".join(f"n <> {n}" for n in [2, *range(10, 60), 3])
    assert api.tuples(api.run(read(f"{s}.t", where=many, columns=["v"]))) == [(6,)]
    assert api.tuples(api.run(read(f"{s}.t", where="n > 2"))) == [(3, -6, "infinity")]


def test_a_time_range_reads_only_its_partitions(api, warehouse, s):
    warehouse.execute(
        f"CREATE TABLE {s}.t (at timestamptz) PARTITION BY RANGE (at);"
        f"CREATE TABLE {s}.old PARTITION OF {s}.t FOR VALUES FROM (MINVALUE) TO ('2020-01-01');"
        f"CREATE TABLE {s}.new PARTITION OF {s}.t DEFAULT;"
        f"INSERT INTO {s}.t VALUES ('2019-01-01'), ('2024-01-01')"
    )
    assert len(api.rows(api.run(read(f"{s}.t", where="at > '2023-01-01'")))) == 1
    scans = "SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = %s"
    assert eventually(lambda: warehouse.value(scans, [s])) == 1


def test_the_hint_for_a_column_that_was_read_as_text_works(api, warehouse, s):
    warehouse.execute(
        f"CREATE TABLE {s}.t AS SELECT 'infinity'::date AS until, 1 / 3.0 * (1 / 7.0) AS amount"
        " UNION ALL SELECT '2020-01-01', 'NaN'"
    )
    for where, column in [("until > '2024-01-01'", "until"), ("amount > 0", "amount")]:
        problem = api.fails(read(f"{s}.t", where=where), None, "type_mismatch")
        cast = problem["hint"].split("as in ")[1].rstrip(".")
        job = api.run(read(f"{s}.t", where=f"{cast} IS NOT NULL", columns=[column]))
        assert len(api.rows(job)) == 1 and job["warnings"][0]["code"] == "read_as_text"


@pytest.mark.parametrize(
    ("kind", "text", "options"),
    [
        ("numeric", "1.234", {}),
        ("money", "1,234", {}),
        ("date", "03/04/05", {}),
        ("timestamp", "03/04/05", {"types": {"v": "text"}}),
    ],
)
def test_a_target_does_not_settle_what_a_file_left_ambiguous(api, warehouse, s, kind, text, options):
    warehouse.execute(f"CREATE TABLE {s}.t (id int, v {kind})")
    spec = publish({f"{s}.t": None})
    spec["steps"] = [{"name": "t", "op": "read", "file": "f"} | options]
    assert api.fails(spec, {"f": f"id;v\n1;{text}\n"}, "target_mismatch")["location"]["column"] == "v"


@pytest.mark.parametrize(
    ("command", "target"), [("DELETE", MODES[0]), ("UPDATE", MODES[2]), ("UPDATE", MODES[3])]
)
def test_a_policy_that_keeps_the_old_rows_fails_the_job(limited, warehouse, s, command, target):
    warehouse.execute(
        f"CREATE TABLE {s}.t (id int, v text); INSERT INTO {s}.t VALUES (1, 'old');"
        f"ALTER TABLE {s}.t ENABLE ROW LEVEL SECURITY; CREATE POLICY reads ON {s}.t FOR SELECT USING (true);"
        f"CREATE POLICY adds ON {s}.t FOR INSERT WITH CHECK (true);"
        f"GRANT ALL ON {s}.t TO {s}; GRANT CREATE ON SCHEMA {s} TO {s}"
    )
    assert (
        "policy kept 1 of" in limited.fails(publish({"t": ROWS}, **target), None, "target_mismatch")["detail"]
    )
    assert content(warehouse, f"{s}.t") == [(1, "old")]
    warehouse.execute(f"CREATE POLICY changes ON {s}.t FOR {command} USING (true)")
    limited.run(publish({"t": ROWS}, **target))
    assert content(warehouse, f"{s}.t") == [(1, "a"), (20, "b")]


def test_the_markers_of_the_first_release_get_their_new_column(limited, api, warehouse, s):
    warehouse.execute(
        f"CREATE TABLE {s}.t (id int, v text); CREATE TABLE {s}.espalier_published (target text,"
        " submitted_at timestamptz, job_id uuid, output text, replaced boolean NOT NULL,"
        " row_count bigint NOT NULL, PRIMARY KEY (target, submitted_at, job_id, output));"
        f"INSERT INTO {s}.espalier_published VALUES ('{s}.t', '2020-01-01', gen_random_uuid(), 't', true, 1);"
        f"GRANT ALL ON {s}.t, {s}.espalier_published TO {s}"
    )
    spec = publish({f"{s}.t": ROWS})
    assert (
        f'ALTER TABLE "{s}"."espalier_published" ADD'
        in limited.fails(spec, None, "permission_denied")["hint"]
    )
    api.run(spec | {"dry_run": True})
    api.run(spec)
    limited.run(spec)
    assert content(warehouse, f"{s}.t") == [(1, "a"), (20, "b")]
    assert warehouse.value(f"SELECT count(*) FROM {s}.espalier_published") == 3
