"""Hierarchies, and ways to read them back, for the tests of stored results."""

import csv
import io
import random

from harness.client import job_path


def csv_text(header, rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([header, *rows])
    return out.getvalue()


def csv_rows(reply):
    assert reply.status == 200, reply
    return list(csv.reader(io.StringIO(reply.body.decode("utf-8-sig"), newline="")))


def forest(seed, size, reach, tops=0.02):
    """Shuffled (id, parent) rows. A node's parent is among the `reach` before it: the fewer, the deeper."""
    rng = random.Random(seed)
    names = [f"n{number}" for number in rng.sample(range(size), size)]
    rows = [
        (name, "" if i == 0 or rng.random() < tops else names[rng.randrange(max(0, i - reach), i)])
        for i, name in enumerate(names)
    ]
    rng.shuffle(rows)
    return rows


def expand(api, rows, header=("id", "parent"), outputs=None, name=None, **options):
    steps = [
        {"name": "source", "op": "read", "file": "rows", "header_row": 1, "delimiter": ","},
        {"name": "tree", "op": "expand", "input": "source", "id": "id", "parent": "parent"} | options,
    ]
    spec = {"steps": steps} | ({"outputs": outputs} if outputs else {}) | ({"name": name} if name else {})
    return api.run(spec, {"rows": csv_text(header, rows)})


def distances(neighbours, start):
    """{node: shortest distance} of all that `start` reaches, without itself."""
    found, queue = {start: 0}, [start]
    for node in queue:
        for neighbour in neighbours.get(node, ()):
            if neighbour not in found:
                found[neighbour] = found[node] + 1
                queue.append(neighbour)
    del found[start]
    return found


def grouped(pairs):
    groups = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def relations_of(pg, job):
    """The tables and views that hold a job's results."""
    return pg.rows(
        "SELECT relname, relkind FROM pg_class WHERE starts_with(relname, %s) AND relkind IN ('r', 'v')",
        ["r_" + job["id"].replace("-", "")],
    )


def uses_only_indexes(pg, query):
    """Whether its plan scans no table but the few rows of a forest's levels, and starts no workers."""
    plan = [line for (line,) in pg.rows(f"EXPLAIN {query}")]
    return not any("Gather" in line or ("Seq Scan" in line and " l  (cost" not in line) for line in plan)


def everything_served(api, pg, job, top, leaf):
    """As one text: a hierarchy by every route, and all that SQL can read of the job's tables and views."""
    queries = [("nodes", {way: value}) for way, value in (("roots", True), ("id", leaf), ("parent", top))]
    queries += [("nodes", {"search": leaf}), ("descendants", {"node": top}), ("ancestors", {"node": leaf})]
    replies = [api.pages(f"{job_path(job)}/{route}", **query, trail=True) for route, query in queries]
    assert all(replies)
    replies += [api.pages(f"{job_path(job)}/problems"), api.pages(f"{job_path(job)}/cycles", "cycles")]
    for name, kind in relations_of(pg, job):
        schema = "espalier" if kind == "r" else "espalier_results"
        replies.append(pg.rows(f"SELECT r::text FROM {schema}.{name} r"))
    replies.append(pg.rows("SELECT rows FROM espalier.small_tables WHERE job_id = %s", [job["id"]]))
    return repr(replies)
