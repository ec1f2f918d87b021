"""What a cursor costs, and what becomes of one that the daemon did not make."""

import base64
import itertools

import pytest
from harness import eventually
from harness.client import job_path
from stored import expand

SIZE = 20_000
HIERARCHIES = {
    "star": [("top", ""), *((f"n{i}", "top") for i in range(SIZE))],
    "chain": [("top", ""), *((f"n{i}", f"n{i - 1}" if i else "top") for i in range(SIZE))],
    "graph": [("top", ""), *((f"n{i}", "top") for i in range(SIZE)), ("n1", "n0")],
    "orphans": [(f"n{i}", "gone") for i in range(SIZE)],
}
LISTINGS = [
    ("star", "outputs/nodes", {}),
    ("star", "outputs/closure", {}),
    ("star", "nodes", {"parent": "top"}),
    ("star", "nodes", {"search": "n"}),
    ("star", "descendants", {"node": "top"}),
    ("chain", "outputs/closure", {}),
    ("chain", "ancestors", {"node": f"n{SIZE - 1}"}),
    ("chain", "descendants", {"node": "top", "max_distance": SIZE - 1}),
    ("graph", "outputs/closure", {}),
    ("graph", "nodes", {"parent": "top"}),
    ("orphans", "nodes", {"roots": True}),
    ("orphans", "problems", {}),
    ("orphans", "problems", {"kind": "orphan"}),
]


def stop_and_settle(daemon, pg):
    """A backend reports what it has read when it exits, at the latest."""
    daemon.stop()
    others = "SELECT count(*) FROM pg_stat_activity WHERE datname = %s AND pid <> pg_backend_pid()"
    eventually(lambda: pg.value(others, [pg.name]) == 0)


def test_a_late_page_reads_only_the_rows_near_it(start_daemon):
    daemon = start_daemon()
    pg = daemon.pg
    paths = {name: job_path(expand(daemon.api, rows)) for name, rows in HIERARCHIES.items()}
    late = [(f"{paths[name]}/{route}", query) for name, route, query in LISTINGS]
    cursors = [daemon.api.get(path, **query, limit=SIZE // 2).json["next_cursor"] for path, query in late]
    stop_and_settle(daemon, pg)
    pg.execute("SELECT pg_stat_reset()")

    daemon = start_daemon(database_url=pg.url)
    # PostgreSQL may change a prepared statement's plan at its sixth use.
    pages = 7
    for (path, query), cursor in zip(late, cursors, strict=True):
        for _ in range(pages):
            page = daemon.api.get(path, **query, limit=5, cursor=cursor).json
            assert len(page["rows"]) == 5
            cursor = page["next_cursor"]
    stop_and_settle(daemon, pg)
    read = pg.value("""SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables
        WHERE starts_with(relname, 'r_')""")
    assert 5 * pages * len(late) <= read < SIZE


@pytest.mark.parametrize(("name", "route", "query"), LISTINGS)
def test_a_damaged_cursor_gives_a_refusal_or_a_page(api, name, route, query):
    rows = HIERARCHIES[name][:100] + ([("n1", "n0")] if name == "graph" else [])
    path = f"{job_path(expand(api, rows))}/{route}"
    query = query | ({"node": "n90"} if route == "ancestors" else {})
    cursor = api.get(path, **query, limit=3).json["next_cursor"]
    fields = base64.urlsafe_b64decode(cursor + "==").split()
    for place, value in itertools.product(range(len(fields)), (b"-1", b"0", b"70", b"%d" % 2**61)):
        changed = b" ".join([*fields[:place], value, *fields[place + 1 :]])
        reply = api.get(path, **query, cursor=base64.urlsafe_b64encode(changed).decode().rstrip("="))
        assert reply.status == 200 or reply.json["code"] == "invalid_cursor", (changed, reply)
    assert api.get(path, **query, cursor=cursor[:20]).json["code"] == "invalid_cursor"
