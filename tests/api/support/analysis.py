"""For the tests of nest, rollup and diff."""

import csv
import io

from harness.client import job_path


def csv_text(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue()


def random_edges(random, count, shares, loops=False):
    """Shuffled (child, parent) pairs on the nodes "0" up to count - 1. A root has the parent None."""
    edges = set()
    for node in range(count):
        if node == 0 or random.random() < 0.1:
            edges.add((node, None))
            continue
        for _ in range(random.choice([1, 1, 2, 3]) if shares else 1):
            edges.add((node, random.randrange(max(node - 5, 0), node)))
    for _ in range(random.randint(1, 4) if loops else 0):
        edges.add(tuple(sorted(random.sample(range(count), 2))))
    named = sorted(
        ((str(child), None if parent is None else str(parent)) for child, parent in edges), key=str
    )
    random.shuffle(named)
    return named


def lineage_of(api, job):
    """{output column: (origins, influences)}, each a set of "step.column"."""

    def named(fields):
        return {f"{field['tool']}.{field['field']}" for field in fields}

    entries = api.get(f"{job_path(job)}/lineage").json["lineage"]
    return {entry["field"]: (named(entry["origins"]), named(entry["influences"])) for entry in entries}
