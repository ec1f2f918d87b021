"""The modes that write only what changed, `within`, `new_columns`, and the types of ids in new tables."""

import contextlib
import itertools
import random
from datetime import date, datetime, timedelta

import pytest
from harness import eventually
from operating import ended, queue, show
from publishing import content, publish

NUMBERS = itertools.count()
OLD = [{"id": 1, "v": "a"}, {"id": 2, "v": "b"}, {"id": 3, "v": None}]
NEW = [{"id": 2, "v": "B"}, {"id": 3, "v": None}, {"id": 4, "v": "d"}]
KINDS = ("inserted", "updated", "deleted", "unchanged")


@pytest.fixture
def t():
    return f"compared_{next(NUMBERS)}"


def sync(rows, table, **target):
    return publish(rows, table, "sync", **{"keys": ["id"]} | target)


def history(rows, table, at=None, **target):
    return publish(rows, table, "history", **{"keys": ["id"], "at": at} | target)


def counts(job):
    return tuple(job["outputs"]["t"]["published"][kind] for kind in KINDS)


def differences(old, new):
    same = sum(old[key] == new[key] for key in old.keys() & new.keys())
    return (
        len(new.keys() - old.keys()),
        len(old.keys() & new.keys()) - same,
        len(old.keys() - new.keys()),
        same,
    )


def nights(seed, count):
    """Files of one or two firms, as {(firm, id): value}. One firm has no name."""
    rng = random.Random(seed)
    for _ in range(count):
        firms = rng.sample(["A", "B", None], rng.randint(1, 2))
        keys = [(firm, 100 * ["A", "B", None].index(firm) + n) for firm in firms for n in range(12)]
        yield {key: rng.choice(["x", "x", "X", None]) for key in keys if rng.random() < 0.8}


def as_rows(state):
    return [{"id": key, "firm": firm, "v": v} for (firm, key), v in state.items()]


def split(state, file, within):
    """The rows that the file may touch, and the rest."""
    firms = {firm for firm, _ in file}
    touched = {key: v for key, v in state.items() if not within or key[0] in firms}
    return touched, {key: v for key, v in state.items() if key not in touched}


@pytest.mark.parametrize("within", [None, "firm"])
@pytest.mark.parametrize("connection", ["dw", "default"])
def test_sync_makes_the_table_equal_and_leaves_equal_rows_alone(api, pg, warehouse, t, connection, within):
    database, state, stamps = warehouse if connection == "dw" else pg, {}, {}
    for file in nights(1, 5):
        touched, rest = split(state, file, within)
        job = api.run(sync(as_rows(file), t, connection=connection, within=within))
        assert counts(job) == differences(touched, file)
        rows = database.rows(f"SELECT firm, id, v, xmin::text FROM {t}")
        kept = {(firm, key) for firm, key, _, stamp in rows if stamps.get((firm, key)) == stamp}
        assert kept == {key for key, v in (rest | file).items() if key in state and state[key] == v}
        state, stamps = rest | file, {row[:2]: row[3] for row in rows}
        assert {row[:2]: row[2] for row in rows} == state


@pytest.mark.parametrize("within", [None, "firm"])
def test_history_gives_back_the_state_of_every_day(api, warehouse, t, within):
    """Some days are loaded twice, and then the second file counts."""
    state, states = {}, {}
    for file, offset in zip(nights(2, 7), [0, 0, 1, 2, 2, 2, 5], strict=True):
        day = date(2024, 1, 1) + timedelta(offset)
        touched, rest = split(state, file, within)
        assert counts(api.run(history(as_rows(file), t, str(day), within=within))) == differences(
            touched, file
        )
        state = states[day] = rest | file
    for day, expected in states.items():
        valid = "valid_from <= %(day)s AND coalesce(%(day)s < valid_to, true)"
        rows = warehouse.rows(f"SELECT firm, id, v FROM {t} WHERE {valid}", {"day": day})
        assert {row[:2]: row[2] for row in rows} == expected and len(rows) == len(expected)
    assert not warehouse.rows(f"SELECT FROM {t} WHERE valid_to <= valid_from")


def test_a_replace_within_a_column_spares_the_other_values(api, warehouse, t):
    state = {}
    for file in nights(3, 5):
        api.run(publish(as_rows(file), t, within=["FIRM"]))
        state = split(state, file, True)[1] | file
        assert content(warehouse, t) == sorted((key, firm, v) for (firm, key), v in state.items())


def test_history_takes_the_jobs_time_and_never_goes_back(api, warehouse, t):
    api.run(history(OLD, t, "2020-01-01"))
    assert counts(api.run(history(OLD, t, "2020-03-01T01:00:00+01:00"))) == (0, 0, 0, 3)
    for dry_run in (True, False):
        problem = api.fails(history(NEW, t, "2020-02-01") | {"dry_run": dry_run}, None, "target_mismatch")
        assert "2020-03-01 00:00:00" in problem["detail"]
    start, now = datetime(2020, 1, 1), datetime.fromisoformat(api.run(history(NEW, t))["created_at"][:-1])
    assert warehouse.rows(f"SELECT * FROM {t} ORDER BY id, valid_from") == [
        (1, "a", start, now),
        (2, "b", start, now),
        (2, "B", now, None),
        (3, None, start, None),
        (4, "d", now, None),
    ]
    warehouse.execute(f"DROP TABLE {t}")
    api.run(history(OLD, t, "2019-01-01"))
    api.run(history(NEW, t, "2019-02-01"))


def test_each_scope_has_its_own_time(api, t):
    def load(firm, at):
        return history([{"id": 1, "firm": firm}], t, at, keys=["firm", "id"], within="firm")

    api.run(load("A", "2020-01-01"))
    api.run(load("A", "2020-03-01"))
    api.run(load("B", "2020-01-15"))
    api.run(load("B", "2020-02-01"))
    api.fails(load("A", "2020-02-01"), None, "target_mismatch")


def test_history_fits_a_table_with_dates_and_a_key_of_its_own(api, warehouse, t):
    warehouse.execute(
        f"CREATE TABLE {t} (sk int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id int, v text,"
        f" valid_from date NOT NULL, valid_to date); CREATE UNIQUE INDEX ON {t} (id) WHERE valid_to IS NULL"
    )
    api.run(history(OLD, t, "2020-01-01") | {"dry_run": True})
    api.fails(history(OLD, t, "2020-01-01 12:00"), None, "target_mismatch")
    api.run(history(OLD, t, "2020-01-01"))
    today = date.fromisoformat(api.run(history(NEW, t))["created_at"][:10])
    assert warehouse.rows(f"SELECT sk, valid_to FROM {t} WHERE id = 2 ORDER BY 1") == [(2, today), (4, None)]


@pytest.mark.parametrize("mode", [sync, history])
def test_refusals_leave_the_table_as_it_was(api, warehouse, t, mode):
    api.fails(mode(OLD + OLD, t), None, "repeated_keys")
    api.run(mode(OLD, t))
    before, empty = content(warehouse, t), mode(NEW, t)
    empty["steps"][0]["where"] = "id > 9"
    api.fails(empty, None, "too_few_rows")
    api.fails(mode(NEW + NEW, t), None, "repeated_keys")
    api.fails(mode([*NEW, {"id": None}], t), None, "constraint_violated")
    api.fails(mode([{"id": 1}], t), None, "target_mismatch")
    api.fails(mode(NEW, t, within="firm"), None, "unknown_column")
    warehouse.execute(
        f"CREATE FUNCTION {t}_veto() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';"
        f"CREATE TRIGGER veto BEFORE UPDATE OR DELETE ON {t} FOR EACH ROW EXECUTE FUNCTION {t}_veto()"
    )
    assert "trigger" in api.fails(mode(OLD[:1], t), None, "target_mismatch")["detail"]
    assert content(warehouse, t) == before


def test_history_needs_its_two_columns_to_itself(api, warehouse, t):
    assert api.fails(history([{"id": 1, "valid_to": 2}], t), None, "target_mismatch")["location"] == {
        "column": "valid_to"
    }
    warehouse.execute(f"CREATE TABLE {t} (id int, v text)")
    assert api.fails(history(OLD, t), None, "target_mismatch")["location"] == {"column": "valid_from"}


@pytest.mark.parametrize(
    "target",
    [
        {"mode": "sync"},
        {"mode": "append", "within": "id"},
        {"mode": "sync", "keys": "id", "at": "2020-01-01"},
        {"mode": "history", "keys": "id", "at": "1/2/2020"},
        {"connection": "default", "as": "view", "within": "id"},
    ],
)
def test_options_that_do_not_go_together_are_refused_at_once(api, t, target):
    assert api.submit(publish(OLD, t, **target)).json["code"] == "invalid_spec"


def test_sync_mends_repeated_and_null_keys_across_partitions(api, warehouse, t):
    warehouse.execute(
        f"CREATE TABLE {t} (id int, v text) PARTITION BY LIST (v);"
        f"CREATE TABLE {t}_b PARTITION OF {t} FOR VALUES IN ('b');"
        f"CREATE TABLE {t}_rest PARTITION OF {t} DEFAULT;"
        f"INSERT INTO {t} VALUES (2, 'b'), (2, 'c'), (3, NULL), (3, NULL), (NULL, 'n'), (1, 'a'), (1, 'a')"
    )
    assert counts(api.run(sync(NEW, t))) == (1, 1, 5, 1)
    assert content(warehouse, t) == [(2, "B"), (3, None), (4, "d")]


def test_values_are_compared_as_the_table_would_hold_them(api, warehouse, t):
    warehouse.execute(
        f"CREATE EXTENSION IF NOT EXISTS citext; CREATE TABLE {t}"
        " (id citext PRIMARY KEY, j json, p point, m money, n numeric, c char(4), f real, u citext UNIQUE)"
    )
    row = {"id": "k", "j": "[1]", "p": "(1,2)", "m": 1.5, "n": 2.5, "c": "ab", "f": 0.1, "u": "x"}
    api.run(sync([row], t))
    warehouse.execute(f"UPDATE {t} SET n = 2.500")
    assert counts(api.run(sync([row], t))) == (0, 0, 0, 1)
    for change in ({"u": "X"}, {"id": "K"}, {"j": "[2]"}):
        row |= change
        assert counts(api.run(sync([row], t))) == (0, 1, 0, 0)
    assert warehouse.rows(f"SELECT id, u FROM {t}") == [("K", "X")]
    # The new row takes the unique value of the one that goes.
    assert counts(api.run(sync([row | {"id": "other"}], t))) == (1, 0, 1, 0)


@pytest.mark.parametrize(
    ("action", "code"),
    [("NO ACTION", "constraint_violated"), ("CASCADE", "target_mismatch"), ("SET NULL", "target_mismatch")],
)
def test_sync_deletes_a_row_only_if_nothing_is_left_that_refers_to_it(api, warehouse, t, action, code):
    warehouse.execute(
        f"CREATE TABLE {t} (id int PRIMARY KEY, v text); INSERT INTO {t} VALUES (1, 'a'), (2, 'b'), (9, 'z');"
        f"CREATE TABLE {t}_facts (id int, unit int REFERENCES {t} ON DELETE {action});"
        f"INSERT INTO {t}_facts VALUES (10, 1), (11, 1), (20, 2)"
    )
    assert counts(api.run(sync(OLD, t))) == (1, 0, 1, 2)
    api.fails(sync(NEW, t), None, code)
    assert content(warehouse, f"{t}_facts") == [(10, 1), (11, 1), (20, 2)]
    both, facts = sync(NEW, t), sync([{"id": 10, "unit": 4}, {"id": 20, "unit": 2}], f"{t}_facts")
    both["steps"].append(facts["steps"][0] | {"name": "facts"})
    both["outputs"]["facts"] = facts["outputs"]["t"] | {"from": "facts"}
    api.run(both)
    assert content(warehouse, f"{t}_facts") == [(10, 4), (20, 2)]


@pytest.mark.parametrize("mode", [sync, history])
def test_an_open_snapshot_keeps_the_old_rows_and_blocks_nothing(api, warehouse, t, mode):
    api.run(mode(OLD, t))
    with contextlib.closing(warehouse.connect()) as reader:
        reader.set_session(isolation_level="REPEATABLE READ")
        cursor = reader.cursor()
        cursor.execute(f"SELECT count(*) FROM {t}")
        api.run(mode(NEW, t))
        cursor.execute(f"SELECT id, v FROM {t} ORDER BY id")
        assert cursor.fetchall() == [(1, "a"), (2, "b"), (3, None)]


@pytest.mark.parametrize(
    "target",
    [
        {"mode": "replace"},
        {"mode": "append"},
        {"mode": "sync", "keys": "id"},
        {"mode": "history", "keys": "id"},
        {"mode": "replace", "as": "view"},
    ],
    ids=lambda target: "-".join(target.values()),
)
def test_new_columns_are_added_when_asked(api, pg, t, target):
    wider = [{"id": 1, "Head count": 5, "v": "a"}]
    api.run(publish(OLD, t, connection="default", **target))
    assert (
        "new_columns"
        in api.fails(publish(wider, t, connection="default", **target), None, "target_mismatch")["hint"]
    )
    adding = publish(wider, t, connection="default", new_columns="add", **target)
    api.run(adding | {"dry_run": True})
    api.run(adding)
    assert pg.rows(f'SELECT id, v, "Head count" FROM {t} WHERE "Head count" > 0') == [(1, "a", 5)]


def test_a_new_column_waits_for_a_reader_without_holding_up_others_and_fails_with_the_job(api, warehouse, t):
    api.run(sync(OLD, t))
    with contextlib.closing(warehouse.connect()) as reader:
        reader.cursor().execute(f"SELECT FROM {t}")
        job = queue(api, sync([{"id": 1, "v": "a", "w": 1}] * 2, t, new_columns="add"))
        locked = "SELECT FROM pg_locks WHERE relation = %s::regclass AND mode = 'ExclusiveLock'"
        eventually(lambda: warehouse.rows(locked, [t]))
        assert len(content(warehouse, t)) == 3 and show(api, job)["state"] == "running"
    assert ended(api, job)["error"]["code"] == "repeated_keys"
    assert content(warehouse, t) == [(1, "a"), (2, "b"), (3, None)]


def types_in(database, table):
    sql = "SELECT column_name, data_type FROM information_schema.columns WHERE table_name = %s"
    return dict(database.rows(sql, [table]))


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        ({"connection": "hr"}, "bigint"),
        ({"file": "f", "types": {"id": "integer", "parent": "integer"}}, "bigint"),
        ({"file": "f"}, "text"),
    ],
)
def test_ids_in_a_new_table_have_the_type_of_a_typed_source(api, warehouse, t, read, expected):
    warehouse.execute(f"CREATE TABLE {t} (id int, parent int); INSERT INTO {t} VALUES (1, NULL), (2, 1)")
    columns = [
        {"name": "unit", "value": "node_id"},
        "root_id",
        "label",
        {"name": "x_id", "value": "node_id || '0'"},
    ]
    spec = {
        "steps": [
            {"name": "rows", "op": "read"} | read | ({} if "file" in read else {"table": t}),
            {"name": "tree", "op": "expand", "input": "rows", "id": "id", "parent": "parent"},
            {"name": "units", "op": "select", "input": "tree", "columns": columns},
        ],
        "outputs": {
            name: {"from": port, "target": {"connection": "dw", "table": f"{t}_{name}", "mode": "replace"}}
            for name, port in [("bridge", "tree.closure"), ("units", "units")]
        },
    }
    for _ in range(2):
        job = api.run(spec, {"f": "id,parent\n1,\n2,1\n"} if "file" in read else None)
        assert ("1", "2", 1) in api.tuples(job, "bridge")
        assert warehouse.value(
            f"SELECT distance FROM {t}_bridge WHERE ancestor_id = '1' AND descendant_id = '2'"
        )
    assert types_in(warehouse, f"{t}_bridge") == {
        "ancestor_id": expected,
        "descendant_id": expected,
        "distance": "bigint",
    }
    assert types_in(warehouse, f"{t}_units") == {
        "unit": expected,
        "root_id": expected,
        "label": "text",
        "x_id": "text",
    }


@pytest.mark.parametrize("mode", [sync, history])
def test_null_is_a_key_in_a_column_of_within(api, warehouse, t, mode):
    def load(*rows):
        rows = [dict(zip(("firm", "id", "v"), row, strict=True)) for row in rows]
        return mode(rows, t, keys=["firm", "id"], within=["firm"])

    assert counts(api.run(load(("A", 1, "a"), (None, 1, "b"), (None, 2, "c")))) == (3, 0, 0, 0)
    assert counts(api.run(load(("A", 1, "a"), (None, 1, "b"), (None, 2, "C"), (None, 3, "d")))) == (
        1,
        1,
        0,
        2,
    )
    assert (
        "(,1)"
        in api.fails(load(("A", 1, "a"), (None, 1, "b"), (None, 1, "c")), None, "repeated_keys")["detail"]
    )
    assert '"id"' in api.fails(load(("A", 1, "a"), (None, None, "b")), None, "constraint_violated")["detail"]


def test_sync_takes_an_open_start_as_a_key(api, warehouse, t):
    rows = [{"id": 1, "valid_from": None, "v": "a"}, {"id": 1, "valid_from": 2024, "v": "b"}]
    assert counts(api.run(sync(rows, t, keys=["id", "valid_from"]))) == (2, 0, 0, 0)
    rows[1]["v"] = "B"
    assert counts(api.run(sync(rows, t, keys=["id", "valid_from"]))) == (0, 1, 0, 1)
