"""Publishing to a table that is there already, and small jobs in a queue of large ones."""

import json
import statistics
import time
from pathlib import Path

from contenders import DEFAULT_SPEC, checksum, expand_spec, numbers
from rig import Contender, Job, Rig, figure

LARGE_JOBS = 4


def upload(rig: Rig, path: Path) -> str:
    return json.loads(rig.curl("/v1/uploads", "-F", f"file=@{path}"))["id"]


def write_next_night(first: Path) -> Path:
    """Of every 300 keys one is renamed, one has gone and one is new."""
    path = first.with_suffix(".next.csv")
    header, *lines = first.read_text().splitlines()
    rows = [line.split(",") for line in lines]
    for row in rows[::300]:
        row[2] += " renamed"
    for row in rows[1::300]:
        row[0] += "0"
    path.write_text("\n".join([header, *map(",".join, rows)]))
    return path


def sync(rig: Rig) -> None:
    """Both start from the same table with a primary key. A job also stores its output, so both times have
    that, and the log that it takes is measured by itself and left out."""
    count = rig.size(1_000_000)
    first = rig.data("tree", count)
    nights = [upload(rig, path) for path in (first, write_next_night(first))]
    logged: dict[str, list[int]] = {}
    jobs: list[Job] = []

    def run(night: int, target: Job | None) -> int:
        steps = [{"name": "units", "op": "read", "upload": nights[night]}]
        start = rig.pg.value("SELECT pg_current_wal_insert_lsn()")
        jobs.append(rig.submit({"steps": steps, "outputs": {"units": {"from": "units", "target": target}}}))
        return int(rig.pg.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", [start]))

    def start_over() -> None:
        rig.psql("DROP TABLE IF EXISTS units")
        run(0, {"table": "units", "mode": "sync", "keys": ["id"]})
        rig.psql("VACUUM ANALYZE units")
        while jobs:
            rig.delete(jobs.pop())

    def contender(mode: str, **options: object) -> Contender:
        target = {"table": "units", "mode": mode} | options
        return Contender(
            mode,
            run=lambda: logged.setdefault(mode, []).append(run(1, target)),
            answer=lambda: numbers(rig.psql(checksum("units", "id", "length(name)"))),
            clean=start_over,
            is_peer=False,
        )

    start_over()
    rig.pg.execute("CHECKPOINT")
    storing_cold, storing_warm = run(1, None), run(1, None)
    field = [contender("sync", keys=["id"]), contender("replace")]
    medians = rig.race(f"Publishing {count:,} rows of which 1% changed", field)
    rig.target("Sync / replace, seconds", medians["sync"], medians["replace"], most=1)
    print(f"Storing the output logs {figure(storing_warm / 1e6)} MB, which is not counted below.")
    # The first change to a page after a checkpoint logs all of that page.
    cold = {mode: statistics.median(sizes) - storing_cold for mode, sizes in logged.items()}
    for racer in field:
        racer.run()
        racer.clean()
    warm = {mode: sizes[-1] - storing_warm for mode, sizes in logged.items()}
    rig.begin_table("The target's WAL", "sync, MB", "replace, MB")
    for when, sizes in (("just after a checkpoint", cold), ("with no checkpoint since the last load", warm)):
        synced, replaced = sizes["sync"] / 1e6, sizes["replace"] / 1e6
        rig.row(when.capitalize(), synced, replaced)
        rig.target(f"Sync / replace, WAL {when}", synced, replaced, most=0.1)
    rig.psql("DROP TABLE units")


def behind(rig: Rig) -> None:
    """Small jobs, one after another, for as long as any of the large ones is queued or running."""
    small = rig.data("tree", 1000)
    large = expand_spec(
        {"upload": upload(rig, rig.data("tree", rig.size(1_000_000)))}, closure="tree.closure"
    )

    def time_small() -> float:
        start = time.perf_counter()
        rig.submit(DEFAULT_SPEC, file=small)
        return time.perf_counter() - start

    def queue_large() -> list[Job]:
        return [json.loads(rig.curl("/v1/jobs", "-d", json.dumps(large))) for _ in range(LARGE_JOBS)]

    def finish(jobs: list[Job], start: float) -> float:
        for job in jobs:
            rig.curl(f"/v1/jobs/{job['id']}?wait=end")
        seconds = time.perf_counter() - start
        for job in jobs:
            rig.delete(job)
        return seconds

    idle = statistics.median(time_small() for _ in range(21))
    start = time.perf_counter()
    alone = finish(queue_large(), start)
    start = time.perf_counter()
    jobs, times = queue_large(), [time_small()]
    while rig.pg.value("SELECT count(*) FROM espalier.jobs WHERE finished_at IS NULL"):
        times.append(time_small())
    crowded = finish(jobs, start)
    rig.begin_table(f"Jobs of 1,000 rows behind {LARGE_JOBS} of the tree", "Seconds")
    rig.row("A small job, when idle", idle)
    rig.row(f"The median of {len(times)}, behind the large ones", statistics.median(times))
    rig.row("The slowest of those", max(times))
    rig.row("The large jobs alone", alone)
    rig.row("The large jobs beside the small ones", crowded)
    rig.target("Small job behind large ones / idle, median", statistics.median(times), idle, most=10)
    rig.target("Small job behind large ones / idle, slowest", max(times), idle, most=10)
    rig.target("Large jobs beside small ones / alone", crowded, alone, most=2)
