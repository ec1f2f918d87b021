"""Jobs that meet: at one target, or because one reads another's output."""

import contextlib
import itertools

import pytest
from harness import eventually
from harness.client import job_path
from operating import ended, queue, show
from publishing import content, publish

NUMBERS = itertools.count()
MODES = {"replace": {}, "append": {}, "upsert": {"keys": ["id"]}}


@pytest.fixture
def t(warehouse):
    """A target's name. The table that has `_source` after it holds one row."""
    name = f"ordered_{next(NUMBERS)}"
    warehouse.execute(f"CREATE TABLE {name}_source AS SELECT 1 AS id, 'early' AS v")
    return name


def read_source(t):
    return {"name": "t", "op": "read", "connection": "hr", "table": f"{t}_source"}


@contextlib.contextmanager
def held_at_source(api, warehouse, t, spec):
    """Starts a job, which cannot read its source before the block ends."""
    with contextlib.closing(warehouse.connect()) as gate:
        gate.cursor().execute(f"LOCK {t}_source")
        job = queue(api, spec)
        waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = %s::regclass"
        eventually(lambda: warehouse.rows(waiting, [f"{t}_source"]))
        yield job


def early(t, mode):
    return publish(None, t, mode, **MODES[mode]) | {"steps": [read_source(t)]}


def late(table, mode):
    return publish([{"id": 1, "v": "late"}], table, mode, **MODES[mode])


@pytest.mark.parametrize(
    ("first", "second", "rows"),
    [
        ("upsert", "upsert", ["late"]),
        ("replace", "append", ["early", "late"]),
        ("replace", "upsert", ["late"]),
        ("append", "upsert", ["late"]),
        ("upsert", "append", ["early", "late"]),
        ("append", "replace", ["late"]),
    ],
)
def test_a_later_job_waits_for_the_earlier_one_and_holds_up_no_other(api, warehouse, t, first, second, rows):
    warehouse.execute(f"CREATE TABLE {t} (id int, v text)")
    with held_at_source(api, warehouse, t, early(t, first)) as earlier:
        later = queue(api, late(t.upper(), second))
        api.run(late(f"{t}_other", second))
        assert show(api, later)["state"] == "queued"
    assert ended(api, earlier)["state"] == ended(api, later)["state"] == "succeeded"
    assert content(warehouse, t) == [(1, v) for v in rows]


def test_replaces_of_different_parts_both_count(api, warehouse, t):
    first = publish(None, t, within="v") | {"steps": [read_source(t)]}
    with held_at_source(api, warehouse, t, first) as earlier:
        later = queue(api, publish([{"id": 1, "v": "late"}], t, within="v"))
        api.run(late(f"{t}_other", "replace"))
        assert show(api, later)["state"] == "queued"
    assert ended(api, earlier)["state"] == ended(api, later)["state"] == "succeeded"
    assert content(warehouse, t) == [(1, "early"), (1, "late")]


@pytest.mark.parametrize(("first", "second"), itertools.product(MODES, MODES))
def test_a_job_that_is_overtaken_under_another_spelling_undoes_nothing(api, warehouse, t, first, second):
    with held_at_source(api, warehouse, t, early(t, first)) as earlier:
        later = api.run(late(f"public.{t}", second))
    problem = ended(api, earlier)["error"]
    if first == second == "append":
        assert content(warehouse, t) == [(1, "early"), (1, "late")]
    else:
        assert problem["code"] == "superseded" and later["id"] in problem["detail"]
        assert content(warehouse, t) == [(1, "late")]


@pytest.mark.parametrize("part", ["{t}_part", '"{t} 100%".part'])
@pytest.mark.parametrize("part_goes_first", [False, True])
def test_a_table_and_its_partition_are_one_target(api, warehouse, t, part, part_goes_first):
    part = part.format(t=t)
    first, second = (part, t) if part_goes_first else (t, part)
    warehouse.execute(
        f'CREATE SCHEMA "{t} 100%"; CREATE TABLE {t} (id int, v text) PARTITION BY LIST (id);'
        f"CREATE TABLE {part} PARTITION OF {t} DEFAULT"
    )
    with held_at_source(api, warehouse, t, publish(None, first) | {"steps": [read_source(t)]}) as earlier:
        api.run(late(second, "append"))
    assert ended(api, earlier)["error"]["code"] == "superseded"
    assert content(warehouse, t) == [(1, "late")]


def version(name, number):
    return {"name": name, "steps": [{"name": "t", "op": "read", "rows": [{"version": number}]}]}


def read_job(step, job):
    return {"name": step, "op": "read", "job": job, "output": "result"}


def test_a_name_means_one_job_throughout_an_attempt(api, warehouse, t):
    old = api.run(version(t, 1))
    steps = [read_job("before", t), read_source(t), read_job("after", t)]
    spec = {"steps": steps, "outputs": {step["name"]: step["name"] for step in steps}}
    with held_at_source(api, warehouse, t, spec) as reader:
        api.run(version(t, 2))
        assert api.request("DELETE", job_path(old)).json["code"] == "in_use"
    assert ended(api, reader)["read_jobs"] == {t: old["id"]}
    assert api.tuples(reader, "before") == api.tuples(reader, "after") == [(1,)]
    assert api.request("DELETE", job_path(old)).status == 204


def test_a_job_that_a_queued_one_names_by_id_is_kept(start_daemon):
    working = start_daemon()
    needed, unneeded = (working.api.run(version(name, 1)) for name in ("needed", "needed"))
    working.api.run(version("needed", 2))
    working.stop()
    api = start_daemon(database_url=working.pg.url, workers=0).api
    reader = queue(api, {"steps": [read_job("t", needed["id"].upper())]})
    problem = api.request("DELETE", job_path(needed)).json
    assert problem["code"] == "in_use" and reader["id"] in problem["detail"]
    start_daemon(database_url=working.pg.url, workers=0, retain_days=1e-6)
    eventually(lambda: api.get(job_path(unneeded)).status == 404)
    assert api.get(job_path(needed)).status == 200
    api.request("POST", job_path(reader) + "/cancel")
    eventually(lambda: api.get(job_path(needed)).status == 404)
