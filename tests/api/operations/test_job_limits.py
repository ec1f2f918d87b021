"""Input past each limit is refused under a memory cap, while a normal job runs beside it."""

import gzip
import io
import resource
import zipfile

import openpyxl
import pytest
from harness import eventually
from harness.client import job_path
from harness.daemon import Daemon
from harness.wire import refusal
from operating import Gate, await_tidiness, ended, is_sanitized, memory_mb, queue, small_job, tree_job

MB = 1 << 20
CAP_MB = 512
SETTINGS = {"job_memory_mb": 256, "max_upload_mb": 10, "job_store_mb": 16, "max_rows": 100_000_000}


@pytest.fixture(scope="module")
def capped(cluster):
    pg, store = cluster.create_database(), cluster.create_database()
    daemon = Daemon(database_url=pg.url, source_hr=store.url, **SETTINGS)
    daemon.pg, daemon.gate = pg, Gate(store)
    # A sanitizer maps terabytes, so the cap holds only for the plain build of scripts/test --memory.
    if not is_sanitized(daemon):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (CAP_MB * MB, CAP_MB * MB))
    yield daemon
    print(f"peak resident memory: {memory_mb(daemon, 'VmHWM'):.0f} MB")
    daemon.stop()


def read(api, content, *steps, filename="file.csv", **fields):
    spec = {"steps": [{"name": "rows", "op": "read", "file": "file"}, *steps]} | fields
    return api.submit(spec, {"file": (filename, content)}, wait="end")


def filtered(api, text, condition):
    return read(
        api, f"t\n{text}\n", {"name": "kept", "op": "filter", "input": "rows", "condition": condition}
    )


def paired(api, size, condition="true", **fields):
    join = {"name": "pairs", "op": "join", "left": "rows", "right": "rows", "keys": [], "type": "inner"}
    numbers = "n\n" + "".join(f"{number}\n" for number in range(size))
    return read(api, numbers, join | {"condition": condition}, **fields)


def expanded(api, edges, output):
    text = "id,parent\nn0,\n" + "".join(f"n{child},n{parent}\n" for child, parent in edges)
    return api.submit(tree_job({"result": output}), {"tree": text}, wait="end")


def chain(length):
    return [(node + 1, node) for node in range(length)]


def padded_workbook(megabytes):
    book, padded = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(book)
    with zipfile.ZipFile(book) as parts, zipfile.ZipFile(padded, "w", zipfile.ZIP_DEFLATED, True, 1) as out:
        for name in parts.namelist():
            before, tag, after = parts.read(name).partition(b"<sheetData")
            with out.open(name, "w") as part:
                part.writelines([before, *[b" " * MB] * (megabytes if tag else 0), tag, after])
    return padded.getvalue()


def long_text_as_a_sheet(api):
    job = read(api, "t\n" + "x" * 40_000).json
    return api.get(job_path(job) + "/outputs/result", format="xlsx")


def workflow_of(tools):
    nodes = "".join(f'<Node ToolID="{tool}"><GuiSettings Plugin="A.B.C"/></Node>' for tool in range(tools))
    return f"<AlteryxDocument><Nodes>{nodes}</Nodes></AlteryxDocument>"


READ = small_job()["steps"][0]
PLAIN_CLOSURE = {"from": "tree.closure", "store": "table"}

# By the code that each is refused with, and what is too large.
INPUTS = {
    "upload_too_large-file": lambda api: read(api, b"x" * 11 * MB),
    "spec_too_large-spec": lambda api: api.submit(b"{" + b" " * 17 * MB + b"}"),
    "malformed_json-nesting": lambda api: api.submit('{"rows":' + "[" * MB),
    "memory_limit-spec": lambda api: api.submit('{"rows":[' + "{}," * 5 * MB + "{}]}"),
    "too_many_parts-files": lambda api: api.submit(files={f"f{number}": "a" for number in range(101)}),
    "step_limit-steps": lambda api: api.submit({"steps": [READ | {"name": f"s{n}"} for n in range(501)]}),
    "step_limit-outputs": lambda api: api.submit(small_job(outputs={f"o{n}": "result" for n in range(101)})),
    "expression_limit-depth": lambda api: filtered(api, "a", "(" * 100_000 + "true" + ")" * 100_000),
    "expression_limit-terms": lambda api: filtered(api, "a", "t IN (" + "'a'," * 300_000 + "'a')"),
    "regex_limit-backtracking": lambda api: filtered(api, "a" * 60 + "!", "t ~ '^(a|aa)+$'"),
    "cell_limit-file": lambda api: read(api, gzip.compress(b"t\n" + b"x" * 17 * MB), filename="a.csv.gz"),
    "cell_limit-expression": lambda api: filtered(api, "a", "lpad(t, 2000000000, 'x') = t"),
    "column_limit-file": lambda api: read(api, ("c," * 1_000_000 + "c\n") * 2),
    "id_limit-id": lambda api: expanded(api, [("1" * 1000, 0)], "tree.nodes"),
    "unpack_limit-gzip": lambda api: read(api, gzip.compress(b"a,b\n" * 30 * MB, 1), filename="a.csv.gz"),
    "unpack_limit-workbook": lambda api: read(api, padded_workbook(120), filename="a.xlsx"),
    "row_limit-join": lambda api: paired(api, 20_000, max_rows=1_000_000),
    "row_limit-closure": lambda api: expanded(api, chain(100_000), PLAIN_CLOSURE),
    "row_limit-routes": lambda api: expanded(api, chain(99) + [(n + 2, n) for n in range(98)], "tree.paths"),
    "memory_limit-join": lambda api: paired(api, 9_000),
    "storage_limit-closure": lambda api: expanded(api, chain(10_000), PLAIN_CLOSURE),
    "time_limit-join": lambda api: paired(api, 200_000, "left.n * right.n = -1", timeout_seconds=1),
    "sheet_limit-cell": long_text_as_a_sheet,
    "workflow_limit-tools": lambda api: api.request("POST", "/v1/workflows/lineage", workflow_of(20_001)),
}


@pytest.mark.parametrize("name", INPUTS)
def test_input_past_a_limit_is_refused_beside_a_normal_job(capped, name):
    capped.gate.close()
    neighbour = queue(capped.api, Gate.job())
    capped.gate.await_arrival()
    try:
        reply = INPUTS[name](capped.api)
    finally:
        capped.gate.open()
    assert refusal(reply)[1] == name.split("-")[0], reply
    assert 400 <= reply.status < 500
    neighbour = ended(capped.api, neighbour)
    assert (neighbour["attempt"], capped.api.rows(neighbour)) == (1, [{"id": 1}])
    await_tidiness(capped.pg)


def test_a_dry_run_s_sample_counts_towards_the_memory_limit(capped):
    copies = [{"name": f"c{number}", "value": "t"} for number in range(1000)]
    select = {"name": "wide", "op": "select", "input": "rows", "columns": copies}
    assert refusal(read(capped.api, "t\n" + "x" * MB, select, dry_run=True))[1] == "memory_limit"


def test_memory_of_large_jobs_goes_back_to_the_system(start_daemon):
    daemon = start_daemon()
    if is_sanitized(daemon):
        pytest.skip("a sanitizer replaces malloc: scripts/test --memory runs this")
    daemon.api.run(small_job())
    idle = memory_mb(daemon)
    for size in (1_000_000, 300_000, 600_000, 300_000):
        assert expanded(daemon.api, [(node + 1, node // 5) for node in range(size)], "tree").status == 200
    eventually(lambda: memory_mb(daemon) < idle + 20, 20)
    peak = memory_mb(daemon, "VmHWM")
    print(f"resident MB: {idle:.0f} idle, {peak:.0f} at most, {memory_mb(daemon):.0f} after")


def test_upload_is_not_held_in_memory(start_daemon):
    daemon = start_daemon()
    if is_sanitized(daemon):
        pytest.skip("a sanitizer replaces malloc: scripts/test --memory runs this")
    assert daemon.api.upload(iter([bytes(MB)] * 200))["size"] == 200 * MB
    assert memory_mb(daemon, "VmHWM") < 40
