"""Reading results: downloads, requests per second, and SQL on the compact view against plain rows."""

import json
import random
import re
import statistics
import time
import zlib
from collections.abc import Callable

import contenders as ways
from harness.postgres import program
from rig import Answer, Contender, Job, Rig, figure, output_of

FIRST_ID = 1_000_000
CLIENTS = 16
SECONDS = 3


def race_download(rig: Rig, title: str, url: str, table: str) -> dict[str, float]:
    saved = rig.cluster.folder / "download.csv"

    def contender(name: str, fetch: Callable[[str], object], is_peer: bool) -> Contender:
        def answer() -> Answer:
            fetch(str(saved))
            body = saved.read_bytes().partition(b"\n")[2]
            saved.unlink()
            return body.count(b"\n"), zlib.crc32(body)

        return Contender(name, lambda: fetch("/dev/null"), answer, is_peer=is_peer)

    copy = f"COPY {table} TO STDOUT (FORMAT csv, HEADER)"
    field = [
        contender("Espalier", lambda to: rig.curl(f"{url}?format=csv", "-o", to), False),
        contender("`COPY TO`", lambda to: rig.psql(copy, "-o", to), True),
    ]
    medians = rig.race(f"{title} as CSV, by curl and by psql from plain rows", field)
    rig.psql(f"DROP TABLE {table}")
    return medians


def downloads(rig: Rig) -> None:
    graph = rig.data("graph", rig.size(200_000))
    for title, path, spec, most in (
        ("The tree's closure", rig.data("tree", rig.size(1_000_000)), ways.DEFAULT_SPEC, 1),
        ("The graph's closure", graph, ways.DEFAULT_SPEC, 1),
        ("An output of plain rows", graph, ways.plain_spec(False), 1.3),
    ):
        job = rig.submit(spec, file=path)
        rig.psql(f"BEGIN; {ways.copy_closure(rig, path)} COMMIT;")
        medians = race_download(rig, title, job["outputs"]["closure"]["url"], "closure")
        rig.target(
            f"{title} as CSV: Espalier / COPY TO", medians["Espalier"], medians.get("`COPY TO`"), most=most
        )
        rig.delete(job)


def workbook(rig: Rig) -> None:
    job = rig.submit(ways.DEFAULT_SPEC, file=rig.data("tree", rig.size(1_000_000)))
    url = job["outputs"]["nodes"]["url"] + "?format=xlsx"
    timing = "%{time_starttransfer} %{time_total}"
    first, last = map(float, rig.curl(url, "-o", "/dev/null", "-w", timing).split())
    print(f"\nThe tree's nodes as .xlsx begin after {figure(first)} s, and end after {figure(last)} s.")
    rig.target("Workbook: seconds to the first byte / a proxy's 30", first, 30, most=1)
    rig.delete(job)


def top_of(rig: Rig, job: Job) -> str:
    return json.loads(rig.curl(f"/v1/jobs/{job['id']}/nodes?roots=true"))["rows"][0]["node_id"]


def paging(rig: Rig) -> None:
    """A later page of all that is under the top, where a graph has to be walked and a tree has not."""
    medians = []
    for shape in ("graph", "tree"):
        job = rig.submit(ways.DEFAULT_SPEC, file=rig.data(shape, rig.size(200_000)))
        url = f"/v1/jobs/{job['id']}/descendants?node={top_of(rig, job)}&limit=100"
        second = f"{url}&cursor={json.loads(rig.curl(url))['next_cursor']}"
        times = [float(rig.curl(second, "-o", "/dev/null", "-w", "%{time_total}")) for _ in range(21)]
        medians.append(statistics.median(times))
        print(f"\nThe second page of the {shape}'s `/descendants` takes {figure(1000 * medians[-1])} ms.")
        rig.delete(job)
    rig.target("A page of descendants: graph / tree", *medians, most=2)


def statement_of(rig: Rig, path: str) -> str:
    """The SQL that the daemon ran last for this request, with pgbench's variable for the node."""
    rig.curl(path)
    sql = rig.pg.value(
        "SELECT query FROM pg_stat_activity WHERE strpos(query, '.c0 = $3') > 0 AND pid <> pg_backend_pid()"
        " ORDER BY query_start DESC LIMIT 1"
    )
    for number, value in enumerate(("0", "1000", "('E' || :node)", "2147483647"), 1):
        sql = sql.replace(f"${number}", value)
    return sql


def requests_per_second(rig: Rig, prefix: str, nodes: int) -> float:
    script = rig.cluster.folder / "request.lua"
    node = f"math.random({FIRST_ID}, {FIRST_ID + nodes - 1})"
    script.write_text(f'request = function() return wrk.format("GET", "{prefix}" .. {node}) end')
    report = output_of("wrk", "-t1", f"-c{CLIENTS}", f"-d{SECONDS}s", "-s", script, rig.daemon.url)
    if "Non-2xx" in report or "Socket errors" in report:
        raise SystemExit(report)
    return float(report.split("Requests/sec:")[1].split()[0])


def statements_per_second(rig: Rig, sql: str, nodes: int, mode: str) -> float:
    script = rig.cluster.folder / "statement.sql"
    script.write_text(f"\\set node random({FIRST_ID}, {FIRST_ID + nodes - 1})\n{sql};\n")
    options = ["-n", "-M", mode, "-c", CLIENTS, "-T", SECONDS, "-f", script]
    return float(re.findall(r"tps = ([\d.]+)", output_of(program("pgbench"), *options, rig.pg.url))[0])


def lookups(rig: Rig) -> None:
    nodes = rig.size(1_000_000)
    job = rig.submit(ways.DEFAULT_SPEC | {"name": "tree"}, file=rig.data("tree", nodes))
    columns = "By job id", "By job name", "pgbench, prepared", "pgbench, simple"
    rig.begin_table(f"Look-ups per second on the tree, with {CLIENTS} clients and random nodes", *columns)
    for route in ("ancestors?node=", "nodes?parent="):
        prefix = f"/v1/jobs/{job['id']}/{route}E"
        sql = statement_of(rig, f"{prefix}{FIRST_ID}")
        for node in range(FIRST_ID, FIRST_ID + 10):
            served = [row["node_id"] for row in json.loads(rig.curl(f"{prefix}{node}"))["rows"]]
            if served != [row[0] for row in rig.pg.rows(sql.replace(":node", str(node))) if row[0]]:
                raise SystemExit(f"{route}E{node} differs from its SQL")
        rounds = [
            (
                requests_per_second(rig, prefix, nodes),
                requests_per_second(rig, f"/v1/jobs/tree/{route}E", nodes),
                statements_per_second(rig, sql, nodes, "prepared"),
                statements_per_second(rig, sql, nodes, "simple"),
            )
            for _ in range(min(rig.runs, 3))
        ]
        rates = [statistics.median(rate) for rate in zip(*rounds, strict=True)]
        rig.row(f"`/{route}`", *rates)
        for peer, rate in zip(columns[2:], rates[2:], strict=True):
            rig.target(f"`/{route}` / {peer}", rates[0], rate, least=0.5)
    rig.delete(job)


def race_view(rig: Rig, shape: str, nodes: int, goals: dict[str, float]) -> None:
    """`goals` are for the view's time over that of plain rows."""
    path = rig.data(shape, nodes)
    jobs = [rig.submit(spec, file=path) for spec in (ways.DEFAULT_SPEC, ways.plain_spec(True))]
    ids = [f"E{FIRST_ID + number}" for number in random.Random(1).choices(range(nodes), k=200)]
    top = top_of(rig, jobs[0])
    totals = "SELECT count(*), sum(distance) FROM {}"
    work = {
        "By ancestor": [f"{totals} WHERE ancestor_id = '{node}'" for node in ids],
        "By descendant": [f"{totals} WHERE descendant_id = '{node}'" for node in ids],
        "By ancestor, the root": [f"{totals} WHERE ancestor_id = '{top}'"] * 3,
        "Every row": [totals] * 3,
        "Every row, with both ids": ["SELECT count(ancestor_id), count(descendant_id), sum(distance) FROM {}"]
        * 3,
    }
    for count in (nodes // 100, nodes):
        facts = f"{shape}_facts_{count}"
        rig.psql(f"""CREATE TABLE {facts} (node text, value bigint);
            COPY {facts} FROM '{rig.data("facts", count, nodes)}' (FORMAT csv, HEADER); ANALYZE {facts};""")
        sums = f"SELECT sum(value) AS total FROM {facts} JOIN {{}} ON descendant_id = node"
        sums += " GROUP BY ancestor_id"
        work[f"Join to {count:,} facts, grouped by ancestor"] = [
            f"SELECT count(*), sum(total) FROM ({sums}) s"
        ] * 3
    rig.pg.execute("SET work_mem = '256MB'; SET jit = off")
    rig.begin_table(f"SQL on the {shape}'s closure, median ms", "Compact view", "Plain rows", "View / rows")
    for name, statements in work.items():
        medians, answers = [], []
        for job in jobs:
            times = []
            for statement in statements:
                start = time.perf_counter()
                answers.append(rig.pg.rows(statement.format(ways.relation(job))))
                times.append(time.perf_counter() - start)
            medians.append(1000 * statistics.median(times))
        if answers[: len(statements)] != answers[len(statements) :]:
            raise SystemExit(f"{name}: the view and the plain rows differ")
        rig.row(name, *medians, medians[0] / medians[1])
        if name in goals:
            rig.target(f"{name}: the {shape}'s view / plain rows", *medians, most=goals[name])
    sizes = """SELECT sum(pg_total_relation_size(oid))::float8 / 1e6 FROM pg_class
        WHERE relkind = 'r' AND starts_with(relname, %s)"""
    megabytes = [rig.pg.value(sizes, ["r_" + job["id"].replace("-", "")]) for job in jobs]
    rig.row("MB that the job stores", *megabytes, megabytes[0] / megabytes[1])
    for job in jobs:
        rig.delete(job)


def queries(rig: Rig) -> None:
    nodes = rig.size(1_000_000)
    race_view(rig, "tree", nodes, {"Every row": 4, f"Join to {nodes:,} facts, grouped by ancestor": 1.5})


def graph_queries(rig: Rig) -> None:
    race_view(rig, "graph", rig.size(200_000), {"By ancestor": 4, "By descendant": 4})
