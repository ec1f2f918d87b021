"""Dated hierarchies, and many hierarchies in one table."""

from pathlib import Path

from contenders import DEFAULT_SPEC, INDEXES, TEXT, espalier, numbers, postgres, relation
from rig import Answer, Contender, Job, Rig

VALID = {"from": "since", "to": "until", "end": "exclusive"}


def spec_with(**options: object) -> Job:
    read, expand = DEFAULT_SPEC["steps"]
    return {"steps": [read, expand | options]}


def dated_checksum(closure: str) -> str:
    """The pairs of the first day, and a sum over every pair and day. Neither depends on whether periods that
    meet are merged, which Espalier does and its peers are spared."""
    mixed = "(substr(ancestor_id, 2)::bigint * 7919 + distance) % 1000003 * substr(descendant_id, 2)::bigint"
    days = "(coalesce(valid_to, '2030-01-01') - valid_from)"
    return f"SELECT count(*) FILTER (WHERE valid_from = '2015-01-01'), sum({mixed} * {days}) FROM {closure};"


def dated_peers(rig: Rig, path: Path) -> list[Contender]:
    """Neither checks for loops. `least` ignores nulls, so an open end needs no special case."""
    load = f"""CREATE TABLE input (
            id {TEXT}, parent {TEXT}, name text, amount bigint, since date, until date);
        \\copy input FROM '{path}' (FORMAT csv, HEADER, FREEZE)
        ANALYZE input (id, parent, since, until);"""
    step = """greatest(w.valid_from, i.since), least(w.valid_to, i.until)
        FROM walk w JOIN input i ON i.parent = w.descendant_id
        WHERE i.since < coalesce(w.valid_to, 'infinity') AND w.valid_from < coalesce(i.until, 'infinity')"""
    forms = {
        "Postgres, intersecting the ranges of pairs": f"""
            walk (ancestor_id, descendant_id, distance, valid_from, valid_to) AS (
                SELECT id, id, 0, since, until FROM input
                UNION ALL SELECT w.ancestor_id, i.id, w.distance + 1, {step}
            ) SELECT * FROM walk""",
        "Postgres, intersecting the ranges of root paths": f"""
            walk (descendant_id, route, valid_from, valid_to) AS (
                SELECT id, ARRAY[id], since, until FROM input WHERE parent IS NULL
                UNION ALL SELECT i.id, w.route || i.id, {step}
            ) SELECT unnest(route) AS ancestor_id, descendant_id,
                generate_series(cardinality(route) - 1, 0, -1) AS distance, valid_from, valid_to FROM walk""",
    }
    return [
        postgres(
            rig,
            name,
            f"{load} CREATE TABLE closure AS WITH RECURSIVE {walk}; {INDEXES}",
            dated_checksum("closure"),
        )
        for name, walk in forms.items()
    ]


def race_dated(rig: Rig, nodes: int) -> dict[str, float]:
    path = rig.data("dated", nodes)

    def answer(job: Job) -> Answer:
        return numbers(rig.psql(dated_checksum(relation(job))))

    field = [espalier(rig, "Espalier", spec_with(valid=VALID), answer, file=path), *dated_peers(rig, path)]
    medians = rig.race(f"A dated tree of {nodes:,} nodes, counted on its first day", field)
    rig.figures[f"dated {nodes}"] = medians["Espalier"]
    file, peak = path.stat().st_size / 1e6, rig.peak_memory() / 1e6
    print(f"The file has {file:,.1f} MB, and the daemon's memory peaks at {peak:,.0f} MB.")
    return medians


def small_dated(rig: Rig) -> None:
    race_dated(rig, rig.size(100_000))


def dated(rig: Rig) -> None:
    nodes = rig.size(1_000_000)
    medians = race_dated(rig, nodes)
    ours = medians.pop("Espalier")
    rig.target("Dated: fastest Postgres form / Espalier", min(medians.values(), default=None), ours, least=3)
    rig.target(
        "Dated: peak memory / file", rig.peak_memory(), rig.data("dated", nodes).stat().st_size, most=15
    )
    smaller = rig.figures.get(f"dated {nodes // 10}")
    rig.target(f"Dated: {nodes:,} nodes / {nodes // 10:,}, seconds", ours, smaller, most=13)


def common_parts(rig: Rig) -> None:
    read, _ = DEFAULT_SPEC["steps"]
    expand = {"name": "tree", "op": "expand", "input": read["name"], "child": "part", "parent": "assembly"}
    spec = {"steps": [read, expand | {"weight": "quantity", "valid": VALID}]}

    def count_uses(job: Job) -> Answer:
        uses = "descendant_id = 'bolt' AND ancestor_id LIKE 'A%' AND weight = 10"
        return numbers(rig.psql(f"SELECT count(*) FROM {relation(job)} WHERE {uses}"))

    def race(count: int) -> float:
        field = [espalier(rig, "Espalier", spec, count_uses, file=rig.data("bill", count))]
        return rig.race(f"A dated bill of {count:,} assemblies that share a bolt", field, expected=(count,))[
            "Espalier"
        ]

    count = rig.size(200_000)
    smaller, larger = race(count // 10), race(count)
    rig.target(f"Common parts: {count:,} assemblies / {count // 10:,}, seconds", larger, smaller, most=13)


def companies(rig: Rig) -> None:
    nodes = rig.size(1_000_000)

    def count_nodes(job: Job) -> Answer:
        return numbers(rig.psql(f"SELECT count(*) FROM {relation(job)} WHERE distance = 0"))

    field = [
        espalier(
            rig,
            "In hierarchies of ten",
            spec_with(by=["company"]),
            count_nodes,
            file=rig.data("companies", nodes),
        ),
        espalier(rig, "In one tree", DEFAULT_SPEC, count_nodes, file=rig.data("tree", nodes)),
    ]
    many, one = rig.race(f"{nodes:,} nodes", field, expected=(nodes,)).values()
    rig.target(f"{nodes // 10:,} small hierarchies / one tree", many, one, most=1)
