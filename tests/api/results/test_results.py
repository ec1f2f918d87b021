"""Stored outputs and findings: through SQL, as pages and as downloads."""

import datetime
import io
import json
import random
import socket
import subprocess
import urllib.parse
from decimal import Decimal

import openpyxl
import psycopg2
import pytest
from harness import eventually
from harness.client import job_path
from harness.postgres import program
from stored import csv_rows, csv_text, distances, expand, forest, grouped, relations_of, uses_only_indexes

BOTH_CLOSURES = {
    "compact": "tree.closure",
    "plain": {"from": "tree.closure", "store": "table"},
    "streamed": "copy",
}
SHAPES = {
    "bushy": forest(1, 300, 300),
    "deep": forest(2, 260, 3, tops=0.002),
    "chain": forest(3, 140, 1, tops=0),
    "mostly_tops": forest(4, 300, 300, tops=0.97),
    "one_node": [("only", "")],
}


def read_only(api, text, **options):
    spec = {"steps": [{"name": "source", "op": "read", "file": "rows"} | options]}
    return api.run(spec, {"rows": text})


def relation(job, output="result"):
    return job["outputs"][output]["relation"]


@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_compact_closure_has_the_rows_of_a_plain_one_in_the_same_order(api, pg, shape, include_self):
    rows = SHAPES[shape]
    tree = {"id": "id", "parent": "parent", "include_self": include_self, "add": ["max_distance", "routes"]}
    steps = [
        {"name": "source", "op": "read", "file": "rows"},
        {"name": "tree", "op": "expand", "input": "source"} | tree,
        {"name": "copy", "op": "filter", "input": "tree.closure", "condition": "distance >= 0"},
    ]
    job = api.run({"steps": steps, "outputs": BOTH_CLOSURES}, {"rows": csv_text(["id", "parent"], rows)})
    parents = grouped((node, parent) for node, parent in rows if parent)
    expected = sorted(
        (above, node, distance, distance, 1)
        for node, _ in rows
        for above, distance in (distances(parents, node) | ({node: 0} if include_self else {})).items()
    )
    in_order = api.rows(job, "streamed")
    assert sorted(tuple(row.values()) for row in in_order) == expected
    for output in ("compact", "plain"):
        assert job["outputs"][output]["rows"] == len(expected)
        assert sorted(pg.rows(f"SELECT * FROM {relation(job, output)}")) == expected
        assert api.rows(job, output) == in_order
        download = csv_rows(api.get(f"{job_path(job)}/outputs/{output}", format="csv"))
        assert download[1:] == [[str(value) for value in row.values()] for row in in_order]
    assert api.rows(job, "compact", limit=53) == in_order
    for node, _ in rows[:5]:
        for side, column in enumerate(("ancestor_id", "descendant_id")):
            found = pg.rows(f"SELECT * FROM {relation(job, 'compact')} WHERE {column} = %s", [node])
            assert sorted(found) == [row for row in expected if row[side] == node]


def test_a_deep_chain_is_stored_in_linear_space_and_answers_both_ways(api, pg):
    size = 20_000
    job = expand(api, [(f"n{i}", f"n{i - 1}" if i else "") for i in range(size)])
    closure = relation(job, "closure")
    assert job["outputs"]["closure"]["rows"] == size * (size + 1) // 2
    for column, node in (("ancestor_id", "n0"), ("descendant_id", f"n{size - 1}")):
        found = pg.rows(f"SELECT count(*), max(distance) FROM {closure} WHERE {column} = %s", [node])
        assert found == [(size, size - 1)]
    (table,) = [name for name, kind in relations_of(pg, job) if kind == "r"]
    assert pg.value("SELECT pg_total_relation_size(%s)", [f"espalier.{table}"]) < 400 * size


@pytest.mark.parametrize("store", ["view", "table"])
def test_look_ups_in_a_large_closure_use_indexes(api, pg, store):
    outputs = {"closure": {"from": "tree.closure"} | ({"store": "table"} if store == "table" else {})}
    job = expand(api, forest(5, 30_000, 30_000, tops=0), outputs=outputs)
    for column in ("ancestor_id", "descendant_id"):
        assert uses_only_indexes(pg, f"SELECT * FROM {relation(job, 'closure')} WHERE {column} = 'n77'")


def test_a_closure_that_is_written_in_parts_reads_as_one(api, pg):
    size = 2010
    rows = [(i, i - 1 if i else "") for i in range(size)] + [(2, 0)]
    job = expand(api, rows)
    closure, pairs = relation(job, "closure"), size * (size + 1) // 2
    assert pg.value(f"SELECT count(*) FROM {closure}") == job["outputs"]["closure"]["rows"] == pairs
    for column, count in (("ancestor_id", size - 1000), ("descendant_id", 1001)):
        look_up = f"SELECT count(*) FROM {closure} WHERE {column} = '1000'"
        assert pg.value(look_up) == count and "Seq Scan" not in str(pg.rows(f"EXPLAIN {look_up}"))
    page = api.get(f"{job_path(job)}/outputs/closure", limit=20_000).json["rows"]
    assert [int(row["descendant_id"]) for row in page] == [i for i in range(200) for _ in range(i + 1)][
        :20_000
    ]
    assert api.request("DELETE", job_path(job)).status == 204
    assert relations_of(pg, job) == []


def test_index_false_leaves_a_plain_closure_unindexed(api, pg):
    outputs = {"closure": {"from": "tree.closure", "store": "table", "index": False}}
    job = expand(api, forest(6, 3000, 3000), outputs=outputs)
    assert "Index" not in str(
        pg.rows(f"EXPLAIN SELECT * FROM {relation(job, 'closure')} WHERE ancestor_id = 'n1'")
    )


def test_nodes_come_back_in_load_order_with_their_input_columns(api, pg):
    rows = [(node, parent, f"Name {node}", i) for i, (node, parent) in enumerate(forest(7, 500, 40))]
    job = expand(api, rows, ("id", "parent", "name", "amount"), label="name")
    parents = grouped((node, parent) for node, parent, *_ in rows if parent)
    expected = sorted(((len(distances(parents, row[0])), *row) for row in rows), key=lambda row: row[0])
    nodes = api.rows(job, "nodes", limit=77)
    columns = ("level", "id", "parent", "name", "amount")
    assert [tuple(node[name] or 0 for name in columns) for node in nodes] == [
        tuple(value or 0 for value in row) for row in expected
    ]
    assert all(node["label"] == node["name"] and node["parent_id"] == node["parent"] for node in nodes)
    stored = pg.rows(f"SELECT * FROM {relation(job, 'nodes')}")
    assert sorted(stored) == sorted(tuple(node.values()) for node in nodes)


def test_a_column_that_differs_in_one_row_is_not_mistaken_for_ours(api):
    job = expand(api, [("a", "none"), ("b", "a"), ("c", "b")], root_values=["none"])
    assert api.tuples(job, "nodes", "parent_id", "parent") == [(None, "none"), ("a", "a"), ("b", "b")]


@pytest.mark.parametrize("output", ["nodes", "closure", "edges"])
def test_relations_cannot_be_written_to(api, pg, output):
    job = expand(api, SHAPES["bushy"], outputs={output: f"tree.{output}"})
    name, column = relation(job, output), job["outputs"][output]["columns"][0]["name"]
    for statement in (
        "DELETE FROM {}",
        "UPDATE {} SET {} = 'x'",
        "INSERT INTO {} ({}) VALUES ('x')",
        "TRUNCATE {}",
    ):
        with pytest.raises((psycopg2.errors.ObjectNotInPrerequisiteState, psycopg2.errors.WrongObjectType)):
            pg.execute(statement.format(name, column))


def typed_rows(count):
    rng = random.Random(8)

    def decimal():
        digits = rng.randint(1, 38)
        sign = rng.choice(["", "-"])
        return Decimal(f"{sign}{rng.randrange(1, 10**digits)}e-{rng.randint(0, min(digits + 3, 37))}")

    makers = {
        "text": lambda: rng.choice(["a", "é,\"'\\", "{x}", "NULL", "line\nbreak", "x" * 3000]),
        "integer": lambda: rng.choice([0, -1, 2**63 - 1, -(2**63), rng.randrange(10**12)]),
        "decimal": lambda: rng.choice(
            [decimal(), decimal(), Decimal("0.00"), Decimal("10000"), Decimal("1.10")]
        ),
        "float": lambda: rng.uniform(-1, 1) * 10.0 ** rng.randint(-200, 200),
        "boolean": lambda: rng.random() < 0.5,
        "date": lambda: datetime.date.fromordinal(rng.randint(1, 3_652_059)),
        "timestamp": lambda: (
            datetime.datetime.min + datetime.timedelta(microseconds=rng.randrange(3 * 10**17))
        ),
    }
    return list(makers), [
        [i, *(None if rng.random() < 0.1 else make() for make in makers.values())] for i in range(count)
    ]


@pytest.mark.parametrize("padding", [0, 400], ids=["narrow", "packed"])
def test_every_type_survives_storage_exactly(api, pg, padding):
    types, rows = typed_rows(150)
    header = ["n", *(f"pad{i}" for i in range(padding)), *types]
    spelled = [
        [
            row[0],
            *["p"] * padding,
            *(f"{value:f}" if isinstance(value, Decimal) else value for value in row[1:]),
        ]
        for row in rows
    ]
    job = read_only(api, csv_text(header, spelled), types={name: name for name in types}, delimiter=",")
    columns = ", ".join(f'"{name}"' for name in ["n", *types])
    stored = pg.rows(f"SELECT {columns} FROM {relation(job)} ORDER BY n")
    assert [[repr(value) for value in row] for row in stored] == [
        [repr(value) for value in row] for row in rows
    ]
    for row, page_row in zip(rows, api.rows(job, exact=True), strict=True):
        assert [page_row["text"], page_row["integer"], page_row["decimal"]] == row[1:4]
        assert row[3] is None or Decimal(page_row["decimal"]).as_tuple() == row[3].as_tuple()
        assert row[4] is None or float(page_row["float"]) == row[4]
    again = api.run({"steps": [{"name": "old", "op": "read", "job": job["id"], "output": "result"}]})
    assert pg.rows(f"SELECT {columns} FROM {relation(again)} ORDER BY n") == stored


@pytest.mark.parametrize("width", [270, 500, 1480])
def test_a_wide_hierarchy_comes_back_whole(api, pg, width):
    rng = random.Random(width)
    header = ["id", "parent", *(f"field {i}" for i in range(width))]
    edges = [("a", ""), ("b", "a"), ("c", "a"), ("c", "b")]
    rows = [[*edge, *(f"v{rng.getrandbits(88):022x}" for _ in range(width))] for edge in edges]
    job = expand(api, rows, header)
    assert [list(node.values())[-width:] for node in api.rows(job, "nodes")] == [row[2:] for row in rows[:3]]
    assert sorted(row[-width:] for row in pg.rows(f"SELECT * FROM {relation(job, 'nodes')}")) == sorted(
        tuple(row[2:]) for row in rows[:3]
    )
    (child,) = api.pages(f"{job_path(job)}/nodes", parent="b")
    assert list(child.values())[-width:] == rows[3][2:]


@pytest.mark.parametrize("kind", ["forest", "graph", "dated"])
def test_a_wide_hierarchy_of_many_rows_has_the_shape_of_a_narrow_one(api, pg, kind):
    links = forest(14, 300, 300, tops=0)
    links += [
        (f"shared{number}", parent) for number in range(3) for parent in ("n1", "n2") if kind == "graph"
    ]
    options = {"valid": {"from": "since"}} if kind == "dated" else {}
    served = []
    for width in (1, 300):
        header = ["id", "parent", "since", *(f"field {i}" for i in range(width))]
        rows = [[node, parent, "2020-01-01", *[f"of {node}"] * width] for node, parent in links]
        job = expand(api, rows, header, label="id", **options)
        below = api.pages(
            f"{job_path(job)}/descendants", node=next(node for node, parent in links if not parent)
        )
        assert len(below) == len({node for node, _ in links}) - 1
        assert all(row[header[-1]] == f"of {row['node_id']}" for row in below)
        served.append(
            (
                sorted(pg.rows(f"TABLE {relation(job, 'closure')}")),
                api.tuples(job, "nodes", "node_id", "parent_id", "level"),
                [(row["node_id"], row["distance"]) for row in below],
            )
        )
    assert served[0] == served[1]


def test_awkward_column_names_are_kept_and_given_names_that_sql_takes(api, pg):
    long = "ü" * 40
    header = [f"{long} one", f"{long} two", "xmin", "xmin_3", 'say "hi"; --', "ordinal", "select", "%s %d"]
    job = read_only(api, csv_text(header, [list("abcdefgh")]), header_row=1)
    columns = job["outputs"]["result"]["columns"]
    assert api.rows(job) == [dict(zip(header, "abcdefgh", strict=True))]
    assert [column["name"] for column in columns if "sql_name" in column] == header[:3]
    described = pg.execute(f"SELECT * FROM {relation(job)}").description
    assert [column.name for column in described] == [
        column.get("sql_name", column["name"]) for column in columns
    ]


def test_large_values_are_paged_and_downloaded_whole(api):
    rows = [[str(i), chr(97 + i % 26) * 700_000] for i in range(12)]
    job = read_only(api, csv_text(["n", "body"], rows), header_row=1, delimiter=",")
    reply = api.get(f"{job_path(job)}/outputs/result", limit=10)
    assert [row["body"] for row in reply.json["rows"]] == [row[1] for row in rows[:10]]
    lines = api.get(f"{job_path(job)}/outputs/result", format="ndjson").body.splitlines()
    assert [json.loads(line)["body"] for line in lines] == [row[1] for row in rows]


def test_pages_of_a_large_output_join_up(api):
    job = read_only(api, csv_text(["n", "name"], [[i, f"row {i}"] for i in range(150_000)]))
    assert [row["n"] for row in api.rows(job, limit=49_999)] == list(range(150_000))
    assert api.get(f"{job_path(job)}/outputs/result").json["total"] == 150_000


@pytest.mark.parametrize(
    "odd", [("a\x01b", 1), ("\x02", 1), ("\x01\x02", 1), ("a", -(2**31 - 1)), ("", None)]
)
def test_a_long_download_keeps_the_values_that_mark_nulls_and_ends_of_fields(api, odd):
    rows = [(f"t{i}" if i % 7 else None, i - 9 if i % 5 else None) for i in range(3000)]
    rows[1500] = odd
    records = [{"text": text, "number": number} for text, number in rows]
    job = api.run({"steps": [{"name": "source", "op": "read", "rows": records}]})
    lines = api.get(f"{job_path(job)}/outputs/result", format="ndjson").body.splitlines()
    assert [json.loads(line) for line in lines] == records


def test_downloads_keep_text_as_text(api):
    job = read_only(api, "name,amount\n=1+1,-5\n007,2.50\n")
    path = f"{job_path(job)}/outputs/result"
    assert csv_rows(api.get(path, format="csv"))[1:] == [["'=1+1", "-5"], ["007", "2.50"]]
    assert csv_rows(api.get(path, format="csv", escape_formulas=False))[1][0] == "=1+1"
    reply = api.get(path, format="xlsx")
    assert f"{job['id']}-result.xlsx" in reply.headers["Content-Disposition"]
    cells = list(openpyxl.load_workbook(io.BytesIO(reply.body)).active.iter_rows(min_row=2))
    assert [(cell.value, cell.data_type) for row in cells for cell in row] == [
        ("=1+1", "s"),
        (-5, "n"),
        ("007", "s"),
        (2.5, "n"),
    ]


def test_a_workbook_too_long_for_a_sheet_is_refused_before_its_first_byte(api):
    job = expand(api, forest(9, 1500, 1, tops=0))
    reply = api.get(f"{job_path(job)}/outputs/closure", format="xlsx")
    assert (reply.status, reply.json["code"]) == (422, "sheet_limit")


def test_an_empty_output_has_its_columns_in_every_format(api, pg):
    job = read_only(api, "a,b\n1,x\n", where="a > 5")
    path = f"{job_path(job)}/outputs/result"
    page = api.get(path).json
    assert (page["rows"], page["total"], page["next_cursor"]) == ([], 0, None)
    assert csv_rows(api.get(path, format="csv")) == [["a", "b"]]
    assert pg.rows(f"SELECT a, b FROM {relation(job)}") == []


def test_a_cursor_stays_with_the_job_that_it_started_on(api):
    expand(api, [("a", ""), ("b", "a"), ("c", "b")], name="paged")
    first = api.get("/v1/jobs/paged/outputs/nodes", limit=1).json
    newer = expand(api, [("x", ""), ("y", "x"), ("z", "y")], name="paged")
    rest = api.pages("/v1/jobs/paged/outputs/nodes", cursor=first["next_cursor"])
    assert [row["node_id"] for row in first["rows"] + rest] == ["a", "b", "c"]
    for path in (
        "/v1/jobs/paged/outputs/closure",
        f"{job_path(newer)}/outputs/nodes",
        "/v1/jobs/paged/problems",
    ):
        assert api.get(path, cursor=first["next_cursor"]).json["code"] == "invalid_cursor"


def test_misses_say_what_is_near(api):
    path = job_path(expand(api, [("a", ""), ("b", "a")]))
    for route, query, status, hinted in (
        ("outputs/closur", {}, 404, "closure"),
        ("problems", {"kind": "orphans"}, 400, "orphan"),
        ("problems", {"step": "tre"}, 400, "tree"),
        ("outputs/nodes", {"format": "csv", "limit": 5}, 400, "json"),
    ):
        reply = api.get(f"{path}/{route}", **query)
        assert reply.status == status and hinted in reply.json["hint"], reply


def test_findings_are_paged_and_filtered_by_kind_and_step(api):
    loops = [(f"{side}{i:04}", f"{other}{i:04}") for i in range(700) for side, other in ("ab", "ba")]
    rows = [("top", ""), *loops, *((f"o{i}", "gone") for i in range(400))]
    random.Random(10).shuffle(rows)
    tree = {"op": "expand", "input": "source", "id": "id", "parent": "parent"}
    steps = [{"name": "source", "op": "read", "file": "rows"}, {"name": "one"} | tree, {"name": "two"} | tree]
    outputs = {"one": "one.problems", "two": "two.problems"}
    job = api.run({"steps": steps, "outputs": outputs}, {"rows": csv_text(["id", "parent"], rows)})
    everything = api.rows(job, "one") + api.rows(job, "two")
    assert len(everything) == 2 * 1800
    for kind in (None, "cycle", "orphan", "self_parent"):
        for step in (None, "one", "two"):
            expected = [
                row for row in everything if kind in (None, row["kind"]) and step in (None, row["step"])
            ]
            path = f"{job_path(job)}/problems"
            assert api.pages(path, kind=kind, step=step, limit=555) == expected
            assert api.get(path, kind=kind, step=step, limit=1).json["total"] == len(expected)
    assert len(csv_rows(api.get(f"{job_path(job)}/problems", kind="orphan", format="csv"))) == 801
    cycles = api.pages(f"{job_path(job)}/cycles", "cycles", step="two", limit=300)
    assert [(cycle["step"], cycle["nodes"]) for cycle in cycles] == [
        ("two", [f"a{i:04}", f"b{i:04}"]) for i in range(700)
    ]
    assert api.get(f"{job_path(job)}/cycles", limit=1).json["total"] == 1400


def test_a_clean_job_stores_just_its_views_and_has_empty_findings(api, pg):
    job = expand(api, forest(1, 30, 30))
    assert sorted(kind for _, kind in relations_of(pg, job)) == ["v", "v"]
    assert api.get(f"{job_path(job)}/cycles").json == {"cycles": [], "total": 0, "next_cursor": None}
    with_problems = expand(api, [("a", ""), ("b", "gone")])
    pages = [api.get(f"{job_path(each)}/problems").json for each in (job, with_problems)]
    assert pages[0]["columns"] == pages[1]["columns"]


def test_a_job_that_fails_over_its_data_serves_only_its_findings(api):
    problem = api.fails(None, {"file": "id,parent\nr,\na,b\nb,a\n"}, "hierarchy_problems", fail_on="cycle")
    path = job_path(problem)
    assert [cycle["nodes"] for cycle in api.get(f"{path}/cycles").json["cycles"]] == [["a", "b"]]
    assert api.get(f"{path}/problems").json["total"] == 2
    assert api.get(f"{path}/outputs/nodes").status == api.get(f"{path}/nodes", roots=True).status == 409


def test_deleting_a_job_drops_its_relations_unless_a_view_reads_them(api, pg):
    job = expand(api, [("a", ""), ("b", "gone")])
    path = job_path(job)
    assert api.get(f"{path}/nodes", id="a").status == 200
    pg.execute(f"CREATE VIEW public.mine AS SELECT * FROM {relation(job, 'closure')}")
    assert api.request("DELETE", path).json["code"] == "in_use"
    assert pg.value("SELECT count(*) FROM public.mine") == 2
    pg.execute("DROP VIEW public.mine")
    assert api.request("DELETE", path).status == 204
    assert relations_of(pg, job) == []
    assert api.get(f"{path}/nodes", id="a").status == api.get(f"{path}/outputs/nodes").status == 404


def test_a_job_past_its_storage_limit_leaves_nothing_behind(start_daemon):
    daemon = start_daemon(job_store_mb=1)
    problem = daemon.api.fails(
        None, {"file": csv_text(["id", "parent"], forest(11, 40_000, 40_000))}, "storage_limit"
    )
    eventually(lambda: relations_of(daemon.pg, {"id": problem["job_id"]}) == [])


def test_a_stalled_download_holds_no_database_connection(start_daemon):
    daemon = start_daemon()
    job = expand(daemon.api, forest(12, 5000, 1, tops=0))
    address = urllib.parse.urlsplit(daemon.url)
    with socket.create_connection((address.hostname, address.port)) as client:
        path = f"{job_path(job)}/outputs/closure?format=csv"
        client.sendall(f"GET {path} HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n".encode())
        assert client.recv(12) == b"HTTP/1.1 200"
        assert daemon.api.request("DELETE", job_path(job)).status == 204
        tail = b""
        while piece := client.recv(1 << 20):
            tail = (tail + piece)[-5:]
        assert tail != b"0\r\n\r\n", "a download that was cut short must not look complete"


def test_results_survive_a_dump_and_restore(cluster, start_daemon):
    daemon = start_daemon()
    rows = [*forest(13, 3000, 3000), ("n1", "n2"), ("n3", "n4")]
    job = expand(daemon.api, rows)
    before = [daemon.api.rows(job, output) for output in ("nodes", "closure")]
    copy = cluster.create_database()
    dump = subprocess.run([program("pg_dump"), daemon.pg.url], check=True, capture_output=True).stdout
    restore = [program("psql"), "-q", "-v", "ON_ERROR_STOP=1", copy.url]
    subprocess.run(restore, input=dump, check=True, capture_output=True)
    for table, kind in relations_of(copy, job):
        if kind == "r":
            copy.execute(
                f"WITH moved AS (DELETE FROM espalier.{table} t WHERE hashtext(t::text) % 3 = 0"
                f" RETURNING *) INSERT INTO espalier.{table} SELECT * FROM moved"
            )
    restored = start_daemon(database_url=copy.url).api
    assert [restored.rows(job, output, limit=2500) for output in ("nodes", "closure")] == before


def test_a_wide_row_is_fetched_once_not_once_for_each_column(api, pg):
    rng = random.Random(1)
    rows = [[f"v{rng.getrandbits(80):x}" for _ in range(1000)] for _ in range(20)]
    spec = {"steps": [{"name": "wide", "op": "read", "file": "file", "header_row": 1}]}
    job = api.run(spec, {"file": csv_text([f"c{n}" for n in range(1000)], rows)})
    view = job["outputs"]["result"]["relation"]
    assert sorted(pg.rows(f"TABLE {view}")) == sorted(map(tuple, rows))
    plan = pg.value(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) TABLE {view}")[0]["Plan"]
    assert plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] < 200 * len(rows)
