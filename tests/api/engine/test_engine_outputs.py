"""What a job leaves on the engine: outputs, targets, and nothing else."""

import pytest
from harness import eventually
from harness.client import job_path
from harness.trino import Lake
from on_engine import read, run_both, tables_of, typed_table

COLUMNS = {"n": "integer", "t": "text"}
ROWS = [(n, f"t{n % 3}") for n in range(25)]


@pytest.fixture(scope="module")
def source(lake):
    return read("t", typed_table(lake, COLUMNS, ROWS))


def publishing(source, table, where="true", engine="lake", **target):
    outputs = {"out": {"from": "t", "target": {"connection": "lake", "table": table} | target}}
    return {"steps": [source | {"where": where}], "outputs": outputs} | ({"engine": engine} if engine else {})


def rows_in(lake, table):
    return sorted(lake.query(f"SELECT n, t FROM {table}"))


def test_an_output_is_paged_downloaded_and_dropped_with_its_job(api, lake, source):
    job = api.run({"engine": "lake", "steps": [source]})
    output = job["outputs"]["result"]
    assert (output["rows"], rows_in(lake, output["relation"])) == (25, ROWS)
    assert [tuple(row.values()) for row in api.rows(job, limit=10)] == ROWS
    assert [row["n"] for row in api.rows(job, where="t = 't1' AND n > 15")] == [16, 19, 22]
    text = api.get(output["url"], format="csv").body.decode()
    assert text.splitlines() == ["n,t", *(f"{n},{t}" for n, t in ROWS)]
    again = api.run({"steps": [{"name": "t", "op": "read", "job": job["id"], "output": "result"}]})
    assert api.tuples(again) == ROWS
    assert tables_of(lake, job) == {output["relation"].rpartition(".")[2]}
    assert api.request("DELETE", job_path(job)).status == 204
    assert not tables_of(lake, job)


def test_scratch_tables_are_dropped_soon_after_their_job(start_daemon, trino_url):
    lake = Lake(trino_url)  # of its own, since a schema with many tables is slow to list
    api = start_daemon(target_lake=lake.url).api
    links = read("t", typed_table(lake, {"id": "integer", "up": "integer"}, [(1, None), (2, 1)]))
    expand = {"name": "h", "op": "expand", "input": "t", "id": "id", "parent": "up"}
    job = api.run({"engine": "lake", "steps": [links, expand]})
    outputs = {output["relation"].rpartition(".")[2] for output in job["outputs"].values()}
    eventually(lambda: tables_of(lake, job) == outputs, seconds=120)


def test_names_and_values_stay_data(api, lake):
    name, value = 'a "b"; --', "'); DROP TABLE x; -- \\ @1 %s"
    lake.query('''CREATE TABLE "odd "" name" AS SELECT 1 AS "a ""b""; --"''')
    columns = [name, {"name": "Ü' @ %n", "value": "'" + value.replace("'", "''") + "'"}]
    columns += [{"name": "ü' @ %n", "value": "2"}]
    steps = [
        read("t", '"odd "" name"'),
        {"name": "f", "op": "read", "rows": [{name: 1, "x": value}]},
        {"name": "s", "op": "select", "input": "t", "columns": columns},
        {"name": "j", "op": "join", "left": "s", "right": "f", "keys": [name]},
    ]
    job = run_both(api, {"steps": steps})
    assert api.rows(job) == [{name: 1, "Ü' @ %n": value, "ü' @ %n": 2, "x": value}]


def test_the_modes_of_a_target(api, lake, source):
    job = api.run(publishing(source, "modes", "n < 2"))
    assert job["outputs"]["out"]["published"]["rows"] == 2
    api.fails(publishing(source, "modes"), None, "target_exists")
    api.run(publishing(source, "modes", "n = 2", engine=None, mode="append"))
    api.fails(publishing(source, "modes", "n < 0", mode="replace"), None, "too_few_rows")
    assert rows_in(lake, "modes") == ROWS[:3]
    api.run(publishing(source, "modes", "n > 22", mode="replace"))
    assert rows_in(lake, "modes") == ROWS[23:]
    refusal = api.submit(publishing(source, "modes", mode="sync", keys=["n"])).json
    assert (refusal["code"], refusal["pointer"]) == ("unsupported_on_engine", "/outputs/out/target/mode")


def test_a_new_target_gets_its_schema_and_room_for_larger_numbers(api, lake):
    table = f"{lake.schema}_new.amounts"
    for amount in (1.5, 12345.5):
        source = {"name": "t", "op": "read", "rows": [{"a": amount}]}
        api.run(publishing(source, table, engine=None, mode="append"))
    assert sorted(lake.query(f"SELECT a FROM {table}")) == [("1.5",), ("12345.5",)]


def test_a_replaced_table_keeps_its_types_and_partitions(api, lake, source):
    lake.query("CREATE TABLE parted (t varchar, n integer) WITH (partitioning = ARRAY['t'])")
    api.run(publishing(source, "parted", mode="replace"))
    definition = lake.query("SHOW CREATE TABLE parted")[0][0]
    assert "partitioning = ARRAY['t']" in definition and "n integer" in definition
    assert rows_in(lake, "parted") == ROWS


def test_a_target_that_would_change_a_value_stops_them_all(api, lake):
    source = read("t", typed_table(lake, {"d": "decimal"}, [("1.005",)]))
    lake.query("CREATE TABLE narrow (d decimal(6, 2))")
    spec = publishing(source, "narrow", mode="append")
    spec["outputs"]["other"] = {"from": "t", "target": {"connection": "lake", "table": "earlier"}}
    assert "1.005" in api.fails(spec, None, "target_mismatch")["detail"]
    assert "earlier" not in lake.tables() and not lake.query("SELECT * FROM narrow")


def test_postgres_is_a_source_and_a_target_too(api, warehouse, source):
    warehouse.execute("CREATE TABLE kinds AS SELECT 't1' AS t, 1.50 AS rate")
    steps = [
        source,
        read("k", "kinds", connection="dw"),
        {"name": "j", "op": "join", "left": "t", "right": "k", "keys": ["t"], "type": "inner"},
    ]
    outputs = {"out": {"from": "j", "target": {"connection": "dw", "table": "from_lake"}}}
    api.run({"engine": "lake", "steps": steps, "outputs": outputs})
    assert warehouse.rows("SELECT n, rate::text FROM from_lake ORDER BY n") == [
        (n, "1.50") for n in range(1, 25, 3)
    ]


def test_a_dry_run_shows_the_sql_and_leaves_nothing(api, lake, source):
    job = api.run(publishing(source, "dry", "n = 7") | {"dry_run": True})
    [step] = job["steps"]
    assert step["sample"] == [{"n": 7, "t": "t1"}]
    assert source["table"] in step["sql"] and lake.query(step["sql"]) == [(7, "t1")]
    assert not tables_of(lake, job) and "dry" not in lake.tables()


def test_lineage_is_that_of_the_daemon(api, source):
    total = {"name": "s", "op": "summarize", "input": "t", "by": ["t"]}
    spec = {"steps": [source, total | {"measures": [{"name": "sum", "aggregate": "sum", "of": "n"}]}]}
    ours, theirs = (api.get(f"{job_path(api.run(spec | more))}/lineage") for more in ({}, {"engine": "lake"}))
    assert (theirs.status, theirs.json) == (200, ours.json)
