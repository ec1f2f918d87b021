"""Graphs as people have them: an ontology, and a bill of materials with quantities."""

import csv
from pathlib import Path

import contenders as ways
from contenders import DEFAULT_SPEC, checksum, espalier, expand_spec, numbers, relation
from reading import FIRST_ID
from rig import Answer, Job, Rig

FOODON = Path(__file__).parents[3] / "shared/data/hierarchies/foodon/foodon_edges.csv"


def write_foodon(path: Path) -> None:
    """In the columns of the generated data, and with ids like its own, which the checksums read."""
    with FOODON.open(newline="") as file:
        edges = dict.fromkeys((row["subject"], row["object"]) for row in csv.DictReader(file))
    terms = dict.fromkeys(term for edge in edges for term in edge)
    ids = {term: f"E{FIRST_ID + number}" for number, term in enumerate(terms)}
    children = {child for child, _ in edges}
    rows = [(ids[term], "", term, 1) for term in terms if term not in children]
    rows += [(ids[child], ids[parent], child, 1) for child, parent in edges]
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("id", "parent", "name", "amount"), *rows])


def foodon(rig: Rig) -> None:
    if not FOODON.exists():
        print("\nFoodOn is skipped: there is no ../shared.")
        return
    path = rig.cluster.folder / "foodon.csv"
    write_foodon(path)
    peers = ways.postgres_with_paths, ways.postgres_with_cycle, ways.duckdb_with_check, ways.duckdb_with_paths
    field = [espalier(rig, "Espalier", DEFAULT_SPEC, file=path), *(peer(rig, path, False) for peer in peers)]
    rig.race("The ontology FoodOn", field)


def materials(rig: Rig) -> None:
    """Each pair's weight is the sum over its routes of the product of their quantities."""
    nodes = rig.size(200_000)
    path = rig.data("graph", nodes)
    spec = expand_spec({"file": "file"})
    spec["steps"][1]["weight"] = "1 + amount % 3"

    def check(table: str) -> str:
        return checksum(table, second="weight::bigint + distance", third="descendant_id")

    def answer(job: Job) -> Answer:
        return numbers(rig.psql(check(relation(job))))

    script = f"""{ways.load_input(path)}
        CREATE TABLE closure AS WITH RECURSIVE walk (ancestor_id, descendant_id, distance, weight) AS (
            SELECT DISTINCT id, id, 0, 1::numeric FROM input
            UNION ALL
            SELECT w.ancestor_id, i.id, w.distance + 1, w.weight * (1 + i.amount % 3)
            FROM walk w JOIN input i ON i.parent = w.descendant_id
        ) SELECT ancestor_id, descendant_id, min(distance) AS distance, sum(weight) AS weight
        FROM walk GROUP BY 1, 2; {ways.INDEXES}"""
    field = [
        espalier(rig, "Espalier", spec, answer, file=path),
        ways.postgres(rig, "Postgres, `WITH RECURSIVE` with no loop check", script, check("closure")),
    ]
    rig.race(f"A bill of materials of {nodes:,} parts, with weights", field)
