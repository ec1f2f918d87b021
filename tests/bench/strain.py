"""Reading results under strain: very wide rows, and a crowd of costly requests."""

import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import contenders as ways
from reading import FIRST_ID
from rig import Rig


def median_seconds(work: Callable[[str], object], subject: str, runs: int, pause: float = 0) -> float:
    times = []
    for _ in range(runs):
        time.sleep(pause)
        start = time.perf_counter()
        work(subject)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def wide(rig: Rig) -> None:
    rows, path, figures = rig.size(2000), rig.cluster.folder / "wide.csv", {}
    rig.begin_table(f"Reading {rows:,} rows of text columns, in seconds", "As CSV", "SQL on the view")
    for width in (250, 500, 1000):
        lines = [[f"column{c}" for c in range(width)]]
        lines += [[f"v{row}x{c}" for c in range(width)] for row in range(rows)]
        path.write_text("".join(",".join(line) + "\n" for line in lines))
        job = rig.submit(
            {"steps": [{"name": "rows", "op": "read", "file": "file", "header_row": 1}]}, file=path
        )
        output = job["outputs"]["result"]
        url, copy = f"{output['url']}?format=csv", f"COPY (TABLE {output['relation']}) TO STDOUT"
        if [line.split(",") for line in rig.curl(url).splitlines()[1:]] != lines[1:]:
            raise SystemExit(f"The download of {width} columns differs from its file")
        figures[width] = (
            median_seconds(lambda url: rig.curl(url, "-o", "/dev/null"), url, rig.runs),
            median_seconds(lambda sql: rig.psql(sql, "-o", "/dev/null"), copy, rig.runs),
        )
        rig.row(f"{width:,} columns", *figures[width])
        rig.delete(job)
    for way, wider, narrower in zip(("Download", "SQL"), figures[1000], figures[500], strict=True):
        rig.target(f"{way}: 1,000 columns / 500", wider, narrower, most=2.5)


def crowd(rig: Rig) -> None:
    job = rig.submit(ways.DEFAULT_SPEC, file=rig.data("tree", rig.size(1_000_000)))
    base = f"/v1/jobs/{job['id']}"
    probes = {"`/readyz`": "/readyz", "`/ancestors`": f"{base}/ancestors?node=E{FIRST_ID + 5}"}
    loads = {
        "searches": f"{base}/nodes?search=99",
        "sorted pages": f"{base}/outputs/nodes?sort=-level",
        "downloads": f"{base}/outputs/nodes?format=csv",
    }

    def fetch(path: str) -> None:
        with urlopen(rig.daemon.url + path) as reply:
            reply.read()

    def measure() -> list[float]:
        return [1000 * median_seconds(fetch, path, 100, pause=0.01) for path in probes.values()]

    def keep_asking(path: str, done: threading.Event) -> None:
        while not done.is_set():
            rig.curl(path, "--no-fail-with-body", "-o", "/dev/null")  # the last in line may be told `busy`

    rig.begin_table("Milliseconds for a cheap request beside forty costly ones", *probes)
    idle = measure()
    rig.row("Idle", *idle)
    for name, path in loads.items():
        done = threading.Event()
        with ThreadPoolExecutor(40) as clients:
            asking = [clients.submit(keep_asking, path, done) for _ in range(40)]
            try:
                time.sleep(1)
                busy = measure()
            finally:
                done.set()
        for client in asking:
            client.result()
        rig.row(f"Beside {name}", *busy)
        for probe, loaded, alone in zip(probes, busy, idle, strict=True):
            rig.target(f"{probe} beside {name} / idle", loaded, alone, most=10)
    rig.delete(job)
