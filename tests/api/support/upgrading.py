"""Starting points for upgrades: the dump of a filled database, and every reply that it gave."""

import json
import lzma
import re
import subprocess
from pathlib import Path

from harness.client import job_path, with_query
from harness.postgres import program
from operating import random_tree, small_job, tree_job

FOLDER = Path(__file__).parent / "starting_points"
KEY = {"Idempotency-Key": "nightly"}
FOREST = random_tree(1, 2500)[0]
DEEP = "id,parent\nn0,\n" + "".join(f"n{node + 1},n{node}\ns{node},n{node}\n" for node in range(70))
FLAWED = "id,parent,qty\nn0,,\nn1,n0,2\nn2,n0,0.5\nn3,n1,3\nn3,n2,1.25\nx,y,1\ny,x,1\nlost,nobody,1\n"
TYPED = (
    "text,integer,decimal,boolean,date,timestamp,xmin\n"
    "日本 'a\\b',-7,1.50,true,2024-02-29,2024-02-29 13:45:01,007\n,,,,,,x\n"
)


def published(**fields):
    targets = {"bridge": {"mode": "append"}, "latest": {"mode": "replace", "as": "view"}}
    outputs = {
        name: {"from": "tree.closure", "target": {"table": name} | how} for name, how in targets.items()
    }
    return tree_job(outputs, name="published", **fields)


def expanding(outputs, name, **options):
    spec = tree_job(outputs, name=name)
    spec["steps"][1] |= options
    return spec


def fill(api):
    """A job for each stored layout and each way to end."""
    both = {"nodes": "tree.nodes", "closure": "tree.closure"}
    api.run(expanding(both, "forest"), {"tree": FOREST})
    api.run(expanding(both | {"plain": {"from": "tree.closure", "store": "table"}}, "deep"), {"tree": DEEP})
    ports = {port: f"tree.{port}" for port in ("nodes", "closure", "edges", "paths", "problems")}
    api.run(expanding(ports, "flawed", weight="coalesce(qty, 1)", add=["routes"]), {"tree": FLAWED})
    api.fails(expanding(both, "refused", fail_on=["cycle"]), {"tree": FLAWED}, "hierarchy_problems")
    api.run(tree_job(dry_run=True), {"tree": FLAWED})
    read = {"steps": [{"name": "rows", "op": "read", "file": "file", "header_row": 1}]}
    api.run(read | {"name": "typed"}, {"file": TYPED})
    api.run(read, {"file": "n\n" + "".join(f"{number}\n" for number in range(3000))})
    api.run(read, {"file": ",".join(f"c{n}" for n in range(400)) + "\n" + ",".join(["text"] * 400)})
    api.run(published(), {"tree": DEEP}, headers=KEY)
    api.upload("a,b\n1,2\n", "unused.csv")


def leave_unfinished(api):
    """For a daemon without workers."""
    api.request("POST", job_path(api.submit(small_job()).json) + "/cancel")
    api.submit(tree_job(name="waiting"), {"tree": DEEP})


def addresses(api):
    """(path, query) of all that can be read."""
    yield "/v1/jobs", {"limit": 4}
    yield "/v1/uploads", {"limit": 4}
    for upload in api.pages("/v1/uploads", "uploads"):
        yield f"/v1/uploads/{upload['id']}/preview", {"limit": 3}
    for job in api.pages("/v1/jobs", "jobs"):
        path = job_path(job)
        yield from ((path + route, {}) for route in ("", "/cycles", "/problems", "/lineage"))
        for output in job["outputs"].values():
            yield from ((output["url"], query) for query in ({}, {"format": "csv"}))
        for query in ({"roots": True}, {"parent": "n0"}, {"id": "n3", "trail": True}, {"search": "N3"}):
            yield path + "/nodes", query
        yield path + "/descendants", {"node": "n0"}
        yield path + "/ancestors", {"node": "n3"}


def read_reply(api, address):
    """Fractions stay text, so that their digits are compared."""
    reply = api.get(address)
    assert reply.status < 500, reply
    if reply.status != 200:
        return None
    return reply.body.decode() if reply.json is None else json.loads(reply.body, parse_float=str)


def read_everything(api):
    """Each reply by its address. Later pages are asked for by their cursors, which must go on working."""
    replies = {}
    for path, query in addresses(api):
        while reply := read_reply(api, address := with_query(path, query)):
            replies[address] = reply
            if isinstance(reply, str) or not reply.get("next_cursor"):
                break
            query = query | {"cursor": reply["next_cursor"]}
    return replies


def read_relation(pg, name):
    digest = "md5(string_agg(r::text, ',' ORDER BY r::text COLLATE \"C\"))"
    return pg.value(f"SELECT count(*) || ' ' || {digest} FROM {name} r")


def dump(pg, *options):
    text = subprocess.check_output([program("pg_dump"), "--no-owner", *options, pg.url], text=True)
    # Older releases of psql do not know these.
    return re.sub(r"(?m)^\\(un)?restrict .*\n", "", text)


def make_starting_point(start_daemon):
    filler = start_daemon()
    fill(filler.api)
    filler.stop()
    api = start_daemon(database_url=filler.pg.url, workers=0).api
    leave_unfinished(api)
    outputs = [output for job in api.pages("/v1/jobs", "jobs") for output in job["outputs"].values()]
    names = [output["relation"] for output in outputs] + ["public.bridge", "public.latest"]
    relations = {name: read_relation(filler.pg, name) for name in names}
    return {"replies": read_everything(api), "relations": relations, "dump": dump(filler.pg)}


def save(point, version):
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{version}.json.xz").write_bytes(lzma.compress(json.dumps(point).encode()))


def load(path):
    return json.loads(lzma.decompress(path.read_bytes()))


def restore(point, pg):
    command = [program("psql"), "-Xq", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", pg.url]
    subprocess.run(command, input=point["dump"], text=True, check=True, stdout=subprocess.DEVNULL)
