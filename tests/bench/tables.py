"""Window functions, and joins on ranges."""

from pathlib import Path

import contenders as ways
from contenders import checksum
from rig import Contender, Job, Rig

OURS, THEIRS = "Espalier's engine alone", "DuckDB in memory"


def spec_of(last: Job, **files: Path) -> Job:
    reads = [{"name": name, "op": "read", "upload": str(path)} for name, path in files.items()]
    return {"steps": [*reads, {"name": "last"} | last], "outputs": {"result": "last"}}


def window(rig: Rig) -> None:
    rows = rig.size(5_000_000)
    for partitions in (rig.size(100_000), 1):
        path = rig.data("facts", rows, partitions)
        over = "OVER (PARTITION BY node ORDER BY value)"
        values = {"place": f"rank() {over}", "so_far": f"sum(value) {over}"}
        columns = ["node", *({"name": name, "value": value} for name, value in values.items())]
        spec = spec_of({"op": "select", "input": "facts", "columns": columns}, facts=path)
        selected = ", ".join(f"({value})::bigint AS {name}" for name, value in values.items())
        check = checksum("encoded", "node", "place * 1009 + so_far")
        field = [
            ways.engine(rig, spec, "node text, place bigint, so_far bigint", check),
            ways.duckdb(
                rig, THEIRS, f"CREATE TABLE encoded AS SELECT node, {selected} FROM '{path}';", check
            ),
        ]
        where = f"{partitions:,} partitions" if partitions > 1 else "one partition"
        medians = rig.race(f"A rank and a running sum over {rows:,} rows, in {where}", field)
        rig.target(f"Window, {where}: engine alone / DuckDB", medians[OURS], medians.get(THEIRS), most=2)


def periods_file(rig: Rig, count: int) -> Path:
    """Periods that follow one another from 0 to 1,000, in no order. The last is open."""
    path = rig.cluster.folder / f"periods-{count}.csv"
    with path.open("w") as file:
        file.write("rate,lo,hi\n")
        for index in (row * 7919 % count for row in range(count)):
            end = f"{(index + 1) * 1000 / count:.6f}" if index + 1 < count else ""
            file.write(f"{index},{index * 1000 / count:.6f},{end}\n")
    return path


def period_join(rig: Rig, name: str, facts: int, periods: int, **options: object) -> Contender:
    join = {"op": "join", "left": "facts", "right": "periods", "keys": []} | options
    spec = spec_of(join, facts=rig.data("facts", facts, 1000), periods=periods_file(rig, periods))
    columns = "node text, value bigint, rate bigint, lo numeric, hi numeric"
    contender = ways.engine(rig, spec, columns, checksum("encoded", "node", "rate"))
    contender.name = name
    return contender


def latest(rig: Rig) -> None:
    facts, rates = rig.size(1_000_000), 7300
    order = [{"column": "lo", "descending": True}]
    script = f"""CREATE TABLE encoded AS FROM '{rig.data("facts", facts, 1000)}'
        ASOF LEFT JOIN '{periods_file(rig, rates)}' ON value >= lo;"""
    field = [
        period_join(rig, OURS, facts, rates, type="lookup", condition="lo <= value", order_by=order),
        ways.duckdb(rig, "DuckDB's ASOF JOIN", script, checksum("encoded", "node", "rate")),
    ]
    medians = rig.race(f"The latest of {rates:,} rates for each of {facts:,} facts", field)
    rig.target("Latest rate: engine alone / DuckDB", medians[OURS], medians.get("DuckDB's ASOF JOIN"), most=2)


def open_periods(rig: Rig) -> None:
    rows = rig.size(200_000)
    forms = {"`IS NULL OR`": "(hi IS NULL OR value < hi)", "`coalesce`": "value < coalesce(hi, 1000)"}
    field = [
        period_join(rig, name, rows, rows, condition=f"value >= lo AND {end}") for name, end in forms.items()
    ]
    medians = rig.race(f"A join of {rows:,} facts to as many periods, the last of them open", [*field])
    rig.target("Open period: `IS NULL OR` / `coalesce`", *medians.values(), most=1.5)
