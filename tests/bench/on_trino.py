"""Jobs on the engine, against SQL written by hand for the same Trino."""

import contextlib
import os
import socket
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import ROOT
from harness.daemon import Daemon
from harness.trino import Lake
from rig import Answer, Contender, Job, Rig

JOB_MEMORY_MB = 256
WARMING_ROUNDS = 30


@contextlib.contextmanager
def running_trino() -> Iterator[Lake]:
    """The one at TRINO_URL, or else a new one."""
    if "TRINO_URL" in os.environ:
        yield Lake(os.environ["TRINO_URL"])
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [ROOT / "scripts/trino", str(port)]
    environment = {"TRINO_HEAP": "8G"} | os.environ
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stdout
            yield Lake(server.stdout.readline().strip())
        finally:
            server.terminate()


def numbered(count: int) -> str:
    """Rows with `n` from 0. A sequence has at most 10,000 items."""
    return f"""(SELECT high * 10000 + low AS n FROM UNNEST(sequence(0, {(count - 1) // 10000})) AS a(high),
        UNNEST(sequence(0, 9999)) AS b(low) WHERE high * 10000 + low < {count})"""


SCRAMBLED = "bitwise_right_shift(from_big_endian_64(xxhash64(to_big_endian_64(n))), 1)"


def make_tree(lake: Lake, count: int) -> str:
    """A ragged tree: a node's number is 3 to 14 times its parent's."""
    lake.query(f"""CREATE TABLE IF NOT EXISTS tree_{count} AS
        SELECT n AS id, IF(n > 0, n / (3 + {SCRAMBLED} % 12)) AS parent FROM {numbered(count)}""")
    return f"tree_{count}"


def make_facts(lake: Lake, count: int, nodes: int) -> str:
    lake.query(f"""CREATE TABLE IF NOT EXISTS facts_{count} AS
        SELECT {SCRAMBLED} % {nodes} AS node, n % 1000 AS value FROM {numbered(count)}""")
    return f"facts_{count}"


def expand_steps(tree: str) -> list[Job]:
    return [
        {"name": "source", "op": "read", "connection": "lake", "table": tree},
        {"name": "tree", "op": "expand", "input": "source", "id": "id", "parent": "parent"},
    ]


def rollup_spec(tree: str, facts: str) -> Job:
    rollup: Job = {"name": "sums", "op": "rollup", "hierarchy": "tree", "facts": "facts", "node": "node"}
    rollup["measures"] = [{"name": "total", "aggregate": "sum", "of": "value"}]
    read = {"name": "facts", "op": "read", "connection": "lake", "table": facts}
    return {"steps": [*expand_steps(tree), read, rollup], "outputs": {"out": "sums"}}


TOTALS_CHECK = "SELECT count(total), sum(CAST(node_id AS bigint) * total % 1000003) FROM {}"
PAIRS_CHECK = """SELECT count(*), sum((CAST(ancestor_id AS bigint) * 7919 + distance) % 1000003
    * (CAST(descendant_id AS bigint) % 1009)) FROM {}"""


class Track:
    """The contenders on one Trino."""

    def __init__(self, rig: Rig, lake: Lake, daemon: Daemon) -> None:
        self.rig, self.lake, self.daemon = rig, lake, daemon

    def espalier(self, spec: Job, check: str, is_on_engine: bool = True) -> Contender:
        job: Job = {}

        def run() -> None:
            job.update(self.daemon.api.submit(spec | ({"engine": "lake"} if is_on_engine else {})).json)
            while job["state"] in ("queued", "running"):
                job.update(self.daemon.api.get(f"/v1/jobs/{job['id']}", wait=60).json)
            if job["state"] != "succeeded":
                raise SystemExit(f"the job failed: {job['error']}")

        def answer() -> Answer:
            query = self.lake.query if is_on_engine else self.rig.pg.rows
            return tuple(map(int, query(check.format(job["outputs"]["out"]["relation"]))[0]))

        name = "Espalier on the engine" if is_on_engine else "Espalier in the daemon, reading from Trino"
        return Contender(
            name, run, answer, lambda: self.daemon.api.request("DELETE", f"/v1/jobs/{job['id']}"), False
        )

    def by_hand(self, name: str, run: Callable[[], object], check: str) -> Contender:
        """`run` leaves its result in the table `hand`, and may make others whose names start so."""

        return Contender(
            f"By hand, {name}", run, lambda: self.lake.query(check.format("hand"))[0], self.clean
        )

    def clean(self) -> None:
        for table in self.lake.tables():
            if table.startswith("hand"):
                self.lake.query(f"DROP TABLE {table}")

    def create(self, table: str, query: str) -> int:
        return int(self.lake.query(f"CREATE TABLE {table} AS {query}")[0][0])

    def walk_levels(self, tree: str) -> list[str]:
        """A table for each level, with each node's route from the root."""
        self.create("hand_0", f"SELECT id, ARRAY[id] AS route FROM {tree} WHERE parent IS NULL")
        levels = ["hand_0"]
        step = "SELECT t.id, t.id || route AS route FROM {} t JOIN {} above ON t.parent = above.id"
        while self.create(f"hand_{len(levels)}", step.format(tree, levels[-1])):
            levels.append(f"hand_{len(levels)}")
        return levels

    def unnest_levels(self, levels: list[str]) -> str:
        routes = " UNION ALL ".join(f"SELECT * FROM {level}" for level in levels)
        return f"({routes}) CROSS JOIN UNNEST(route) WITH ORDINALITY AS up(ancestor, place)"


def chained_joins(tree: str, start: str, depth: int) -> str:
    """One join for each level. It must be told the depth, and silently cuts off what is deeper."""
    ups = [start, *(f"up{level}.parent" for level in range(depth))]
    joins = "".join(f" LEFT JOIN {tree} up{level} ON up{level}.id = {ups[level]}" for level in range(depth))
    return f"""{joins} CROSS JOIN UNNEST(ARRAY[{", ".join(ups)}]) WITH ORDINALITY AS up(ancestor, place)
        WHERE ancestor IS NOT NULL"""


def hold_to_best(rig: Rig, what: str, medians: dict[str, float]) -> None:
    ours = medians["Espalier on the engine"]
    for name, seconds in medians.items():
        if name.startswith("By hand"):
            rig.target(f"{what}: Espalier / {name.lower()}", ours, seconds, most=1.3)


def rollup_field(track: Track, count: int, nodes: int) -> tuple[list[Contender], int]:
    """The contenders, and the depth of their tree."""
    tree, facts = make_tree(track.lake, nodes), make_facts(track.lake, count, nodes)
    own = f"(SELECT node, sum(value) AS value FROM {facts} GROUP BY node) f"
    totals = "SELECT CAST(ancestor AS varchar) AS node_id, sum(value) AS total FROM {} GROUP BY ancestor"
    depth = len(track.walk_levels(tree)) - 1
    track.clean()

    def by_levels() -> None:
        pairs = track.unnest_levels(track.walk_levels(tree))
        track.create("hand", totals.format(f"{pairs} JOIN {own} ON id = f.node"))

    def told_the_depth() -> None:
        track.create("hand", totals.format(own + chained_joins(tree, "f.node", depth)))

    field = [
        track.espalier(rollup_spec(tree, facts), TOTALS_CHECK),
        track.by_hand("a statement for each level", by_levels, TOTALS_CHECK),
        track.by_hand("one statement that is told the depth", told_the_depth, TOTALS_CHECK),
    ]
    return field, depth


def warm_up(track: Track, nodes: int) -> None:
    """A new Trino runs small statements at half its later speed, until Java has compiled its planner."""
    field, _ = rollup_field(track, track.rig.size(1_000_000), nodes)
    for contender in field * WARMING_ROUNDS:
        contender.run()
        contender.clean()


def race_rollup(track: Track, count: int, nodes: int) -> None:
    """Runs differ by half, so there are three times as many as usual."""
    field, depth = rollup_field(track, count, nodes)
    title = f"Rolling {count:,} facts up {nodes:,} nodes, {depth} deep, on Trino"
    hold_to_best(track.rig, "Roll-up on Trino", track.rig.race(title, [*field], repeats=3))


def race_expand(track: Track, nodes: int) -> None:
    tree = make_tree(track.lake, nodes)
    pairs = """SELECT CAST(ancestor AS varchar) AS ancestor_id, CAST(id AS varchar) AS descendant_id,
        place - 1 AS distance FROM {}"""
    depth = 0

    def by_levels() -> None:
        nonlocal depth
        levels = track.walk_levels(tree)
        depth = len(levels) - 1
        track.create("hand", pairs.format(track.unnest_levels(levels)))

    spec = {"steps": expand_steps(tree), "outputs": {"out": "tree.closure"}}
    field: list[Contender | None] = [
        track.espalier(spec, PAIRS_CHECK),
        track.by_hand("a statement for each level", by_levels, PAIRS_CHECK),
    ]
    hold_to_best(track.rig, "Expand on Trino", track.rig.race(f"Expanding {nodes:,} nodes on Trino", field))
    print(f"The tree is {depth} deep.")


def race_daemon(track: Track, count: int, nodes: int) -> None:
    spec = rollup_spec(make_tree(track.lake, nodes), make_facts(track.lake, count, nodes))
    field: list[Contender | None] = [track.espalier(spec, TOTALS_CHECK, where) for where in (True, False)]
    track.rig.race(f"Rolling up {count:,} facts of a lake, in each place", field)


def trino(rig: Rig) -> None:
    nodes = rig.size(100_000)
    with running_trino() as lake:
        daemon = Daemon(database_url=rig.pg.url, target_lake=lake.url, job_memory_mb=JOB_MEMORY_MB)
        try:
            track = Track(rig, lake, daemon)
            warm_up(track, nodes)
            race_rollup(track, rig.size(100_000_000), nodes)
            race_expand(track, rig.size(10_000_000))
            peak = Path(f"/proc/{daemon.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
            print(f"The daemon's memory peaks at {int(peak) / 1000:.0f} MB.")
            for count in (300_000, 1_000_000):
                race_daemon(track, rig.size(count), nodes)
        finally:
            daemon.stop()
