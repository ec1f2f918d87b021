"""What is raced, and the targets that the results are held to."""

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import contenders as ways
from contenders import (
    DEFAULT_SPEC,
    TEXT,
    checksum,
    closure_checksum,
    espalier,
    expand_spec,
    numbers,
    relation,
)
from dated import common_parts, companies, dated, small_dated
from graphs import foodon, materials
from nightly import behind, sync
from reading import downloads, graph_queries, lookups, paging, queries, workbook
from rig import Answer, Contender, Job, Rig, figure
from shapes import guess
from strain import crowd, wide
from tables import latest, open_periods, window


def fastest(medians: dict[str, float], start: str) -> float | None:
    return min((seconds for name, seconds in medians.items() if name.startswith(start)), default=None)


def sql_peers(rig: Rig, path: Path, is_forest: bool = True) -> list[Contender | None]:
    peers = ways.postgres_with_paths, ways.postgres_with_cycle, ways.duckdb_with_check, ways.duckdb_with_paths
    return [peer(rig, path, is_forest) for peer in peers]


def race_tree(rig: Rig, nodes: int, has_peers: bool = True) -> dict[str, float]:
    """Also notes Espalier's time and memory, and holds them to those of a tree a tenth the size."""
    path = rig.data("tree", nodes)
    alone = expand_spec({"upload": str(path)}, closure="tree.closure")

    def count_rows(job: Job) -> Answer:
        return job["outputs"]["closure"]["rows"], nodes

    field = [espalier(rig, "Espalier", DEFAULT_SPEC, None if has_peers else count_rows, file=path)]
    if has_peers:
        field += [
            ways.engine(rig, alone, ways.CLOSURE_COLUMNS, closure_checksum("encoded")),
            *sql_peers(rig, path),
        ]
    medians = rig.race(f"A tree of {nodes:,} nodes", field)
    rig.figures |= {f"seconds {nodes}": medians["Espalier"], f"memory {nodes}": rig.peak_memory()}
    file, peak = path.stat().st_size / 1e6, rig.peak_memory() / 1e6
    print(f"The file has {file:,.1f} MB, and the daemon's memory peaks at {peak:,.0f} MB.")
    for measure, most in (("seconds", 13), ("memory", 11)):
        this, smaller = (rig.figures.get(f"{measure} {size}") for size in (nodes, nodes // 10))
        rig.target(f"{nodes:,} nodes / {nodes // 10:,}, {measure}", this, smaller, most=most)
    return medians


def small_tree(rig: Rig) -> None:
    race_tree(rig, rig.size(100_000))


def tree(rig: Rig) -> None:
    nodes = rig.size(1_000_000)
    medians = race_tree(rig, nodes)
    ours, alone = medians["Espalier"], medians["Espalier's engine alone"]
    checked = fastest(medians, "DuckDB in memory, with a loop check")
    rig.target("Tree: fastest Postgres form / Espalier", fastest(medians, "Postgres"), ours, least=11)
    rig.target("Tree: Espalier / DuckDB with a loop check", ours, checked, most=1)
    rig.target("Tree: DuckDB with a loop check / engine alone", checked, alone, least=5)
    rig.target("Tree: peak memory / file", rig.peak_memory(), rig.data("tree", nodes).stat().st_size, most=10)


def large_tree(rig: Rig) -> None:
    race_tree(rig, rig.size(10_000_000), has_peers=False)


def floor(rig: Rig) -> None:
    """The tree's job, against PostgreSQL merely taking in the rows that the job stores."""
    path = rig.data("tree", rig.size(1_000_000))
    job = rig.submit(DEFAULT_SPEC, file=path)
    stored = rig.pg.value(
        "SELECT manifest::jsonb #>> '{trees,0,nodes,name}' FROM espalier.results WHERE job_id = %s",
        [job["id"]],
    )
    encoded = path.with_suffix(".nodes")
    rig.psql(f"COPY {stored} TO '{encoded}' (FORMAT binary)")
    script = f"""CREATE TABLE nodes (LIKE {stored}); COPY nodes FROM '{encoded}' (FORMAT binary, FREEZE);
        CREATE UNIQUE INDEX ON nodes (c0 text_pattern_ops); CREATE UNIQUE INDEX ON nodes (ordinal);"""
    check = "SELECT count(*), sum(depth + 1) FROM nodes"

    def count_rows(job: Job) -> Answer:
        return job["outputs"]["nodes"]["rows"], job["outputs"]["closure"]["rows"]

    field = [
        espalier(rig, "Espalier", DEFAULT_SPEC, count_rows, file=path),
        ways.postgres(rig, "Bare binary COPY and two indexes", script, check, "nodes"),
    ]
    medians = rig.race("The tree, against storing its nodes", field)
    rig.target("Tree: Espalier / COPY and indexes", medians["Espalier"], fastest(medians, "Bare"), most=1.25)
    options = "-F", f"file=@{path}", "-o", "/dev/null", "-w", "%{time_total}"
    upload = statistics.median(float(rig.curl("/v1/uploads", *options)) for _ in range(rig.runs))
    print(f"Storing the upload, which the bare COPY leaves out, takes {figure(upload)} s.")
    rig.delete(job)


def plain(rig: Rig) -> None:
    path = rig.data("tree", rig.size(1_000_000))
    field = [espalier(rig, "Espalier", ways.plain_spec(False), file=path), ways.bare_copy(rig, path, False)]
    medians = rig.race("The tree's closure as plain rows, with no index", field)
    rig.target("Plain rows: Espalier / bare COPY", medians["Espalier"], fastest(medians, "Bare"), most=1.3)


def graph(rig: Rig) -> None:
    nodes = rig.size(200_000)
    path = rig.data("graph", nodes)
    field = [espalier(rig, "Espalier", DEFAULT_SPEC, file=path), ways.bare_copy(rig, path, True)]
    medians = rig.race(
        f"A graph of {nodes:,} nodes, a tenth with two parents", field + sql_peers(rig, path, False)
    )
    ours, checked = medians["Espalier"], fastest(medians, "DuckDB in memory, with a loop check")
    rig.target("Graph: fastest Postgres form / Espalier", fastest(medians, "Postgres"), ours, least=6)
    rig.target("Graph: Espalier / DuckDB with a loop check", ours, checked, most=0.8)


def chain(rig: Rig) -> None:
    nodes = rig.size(100_000)

    def look_both_ways(job: Job) -> Answer:
        sums = []
        for column, level in (("ancestor_id", 0), ("descendant_id", nodes - 1)):
            end = rig.pg.value(f"SELECT node_id FROM {relation(job, 'nodes')} WHERE level = %s", [level])
            start = time.perf_counter()
            sums.append(rig.pg.value(f"SELECT sum(distance) FROM {relation(job)} WHERE {column} = %s", [end]))
            notes.append(f"{figure(time.perf_counter() - start)} s by {column}")
        return job["outputs"]["closure"]["rows"], *map(int, sums)

    notes: list[str] = []
    pairs = nodes * (nodes - 1) // 2
    field = [espalier(rig, "Espalier", DEFAULT_SPEC, look_both_ways, file=rig.data("chain", nodes))]
    medians = rig.race(f"A chain {nodes:,} deep", field, expected=(pairs + nodes, pairs, pairs))
    print(f"A look-up of the whole chain takes {' and '.join(notes)}.")
    rig.target("Chain / tree", medians["Espalier"], rig.figures.get(f"seconds {rig.size(1_000_000)}"), most=1)


def star(rig: Rig) -> None:
    children = rig.size(1_000_000)
    path = rig.data("star", children + 1)
    field = [espalier(rig, "Espalier", DEFAULT_SPEC, file=path), *sql_peers(rig, path)]
    rig.race(f"One parent with {children:,} children", field)


def loops(rig: Rig) -> None:
    count = rig.size(1_000_000)
    path = rig.data("loops", 2 * count + 1)

    def looped_nodes(job: Job) -> Answer:
        lines = rig.curl(f"/v1/jobs/{job['id']}/problems?kind=cycle&format=csv").splitlines()[1:]
        return len(lines), sum(int(line.split(",")[1][1:]) for line in lines)

    script = f"""{ways.load_input(path)}
        CREATE TABLE looped AS WITH RECURSIVE walk (start, id) AS (
            SELECT id, id FROM input
            UNION ALL
            SELECT w.start, i.id FROM walk w JOIN input i ON i.parent = w.id
        ) CYCLE id SET is_loop USING route SELECT id FROM walk WHERE is_loop AND id = start;"""
    check = "SELECT count(*), sum(substr(id, 2)::bigint) FROM looped"
    field = [
        espalier(rig, "Espalier, with the cycle report", DEFAULT_SPEC, looped_nodes, file=path),
        ways.postgres(rig, "Postgres, listing the nodes on loops", script, check, "looped, input"),
    ]
    rig.race(f"{count:,} loops of two nodes", field)


def join(rig: Rig) -> None:
    left_rows, right_rows = rig.size(5_000_000), rig.size(1_000_000)
    left, right = rig.data("facts", left_rows, right_rows), rig.data("tree", right_rows)
    condition = {"keys": [["node", "id"]], "condition": "right.amount > left.value"}
    steps = [
        {"name": "facts", "op": "read", "upload": str(left)},
        {"name": "units", "op": "read", "upload": str(right)},
        {"name": "both", "op": "join", "left": "facts", "right": "units"} | condition,
    ]
    columns = "node text, value bigint, id text, parent text, name text, amount bigint"
    script = f"""CREATE TABLE encoded AS FROM read_csv('{left}') l
        LEFT JOIN read_csv('{right}') r ON l.node = r.id AND r.amount > l.value;"""
    check = checksum("encoded", "node", "amount")
    field = [
        ways.engine(rig, {"steps": steps, "outputs": {"result": "both"}}, columns, check),
        ways.duckdb(rig, "DuckDB in memory", script, check),
    ]
    medians = rig.race(f"A conditional left join of {left_rows:,} rows to {right_rows:,}", field)
    rig.target(
        "Join: engine alone / DuckDB", fastest(medians, "Espalier"), fastest(medians, "DuckDB"), most=1.5
    )


def small_job(rig: Rig) -> None:
    path = rig.data("tree", 1000)
    field = [espalier(rig, "Espalier", DEFAULT_SPEC, file=path), ways.postgres_with_paths(rig, path)]
    medians = rig.race("A job of 1,000 rows, by curl and by psql", field, repeats=5)
    rig.target("1,000 rows: Espalier / psql", medians["Espalier"], fastest(medians, "Postgres"), most=1.5)


def beside(rig: Rig) -> None:
    """Small jobs, one after another, for as long as a large one runs."""
    small, large = rig.data("tree", 1000), rig.data("tree", rig.size(1_000_000))
    times: list[float] = []
    rig.submit(DEFAULT_SPEC, file=small)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(rig.submit, DEFAULT_SPEC, file=large)
        while not times or not running.done():
            start = time.perf_counter()
            rig.submit(DEFAULT_SPEC, file=small)
            times.append(time.perf_counter() - start)
        rig.delete(running.result())
    print(f"\nBeside the tree's job, {len(times)} jobs of 1,000 rows in a row took", end=" ")
    print(f"{figure(statistics.median(times))} s in the median and {figure(max(times))} s at most.")


def rollup_spec(tree_upload: str, facts_upload: str) -> Job:
    spec = expand_spec({"upload": tree_upload}, totals="sums")
    inputs = {"hierarchy": "tree", "facts": "facts", "node": "node"}
    measures = [{"name": "total", "aggregate": "sum", "of": "value"}]
    spec["steps"] += [
        {"name": "facts", "op": "read", "upload": facts_upload},
        {"name": "sums", "op": "rollup", "measures": measures} | inputs,
    ]
    return spec


def rollup(rig: Rig) -> None:
    """Postgres starts with its facts loaded and its closure built. So does the step; the job does not."""
    nodes, count = rig.size(1_000_000), rig.size(10_000_000)
    paths = rig.data("tree", nodes), rig.data("facts", count, nodes)
    spec = rollup_spec(*(json.loads(rig.curl("/v1/uploads", "-F", f"file=@{path}"))["id"] for path in paths))
    if rig.has_peers:
        rig.psql(f"""BEGIN; {ways.copy_closure(rig, paths[0])} {ways.INDEXES}
            CREATE TABLE facts (node {TEXT}, value bigint);
            COPY facts FROM '{paths[1]}' (FORMAT csv, HEADER, FREEZE); COMMIT; ANALYZE closure, facts;""")

    def check(totals: str) -> str:
        return checksum(f"{totals} WHERE total IS NOT NULL", "node_id", "total")

    def sums(name: str, facts: str) -> Contender:
        script = f"""CREATE TABLE totals AS SELECT ancestor_id AS node_id, sum(value) AS total
            FROM {facts} JOIN closure ON descendant_id = node GROUP BY ancestor_id;"""
        return ways.postgres(rig, name, script, check("totals"), "totals")

    jobs: list[Job] = []
    whole_job = Contender(
        "Espalier's whole job, from two uploads",
        run=lambda: jobs.append(rig.submit(spec)),
        answer=lambda: numbers(rig.psql(check(relation(jobs[-1], "totals")))),
        clean=lambda: rig.delete(jobs[-1]),
        is_peer=False,
    )
    field = [
        whole_job,
        ways.engine(rig, rollup_spec(*map(str, paths)), "node_id text, total bigint", check("encoded")),
        sums("Postgres, joining to a ready closure", "facts"),
        sums(
            "Postgres, summing each node's facts first",
            "(SELECT node, sum(value)::bigint AS value FROM facts GROUP BY 1) f",
        ),
    ]
    medians = rig.race(f"Rolling {count:,} facts up the tree", field)
    steps = {
        step["name"]: statistics.median(job["steps"][index]["seconds"] for job in jobs)
        for index, step in enumerate(spec["steps"])
    }
    spent = ", ".join(f"{figure(seconds)} s in `{name}`" for name, seconds in steps.items())
    print(f"The job's steps spend {spent}. The rest is storing.")
    joined = fastest(medians, "Postgres, joining")
    rig.target("Roll-up: Postgres join / the step", joined, steps["sums"], least=10)
    rig.target("Roll-up: Postgres join / engine alone", joined, medians["Espalier's engine alone"], least=10)
    rig.target("Roll-up: Postgres join / whole job", joined, medians[whole_job.name], least=10)
    rig.psql("DROP TABLE IF EXISTS closure, facts")
    job = rig.submit(spec)
    first = rig.curl(f"/v1/jobs/{job['id']}/nodes?roots=true", "-o", "/dev/null", "-w", "%{time_total}")
    print(f"Its first look-up, which builds what the job deferred, takes {figure(float(first))} s.")
    rig.delete(job)


CASES = {
    case.__name__: case
    for case in (
        small_job,
        beside,
        behind,
        small_tree,
        tree,
        large_tree,
        guess,
        floor,
        plain,
        graph,
        foodon,
        materials,
        chain,
        star,
        loops,
        small_dated,
        dated,
        common_parts,
        companies,
        join,
        latest,
        open_periods,
        window,
        sync,
        downloads,
        wide,
        workbook,
        paging,
        rollup,
        lookups,
        crowd,
        queries,
        graph_queries,
    )
}
