"""A database that this or an earlier release filled is restored, migrated, read again and carried on with.

A release adds its own starting point with:
SAVE_STARTING_POINT=1 scripts/test tests/api/results/test_upgrade.py
"""

import contextlib
import os
import re
import shlex
import subprocess

import pytest
import upgrading
from harness import ROOT
from harness.client import job_path
from harness.postgres import program
from operating import await_tidiness, ended, run_program, show


def known_part(new, old):
    """`new` without the fields that were added since `old`."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: known_part(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(known_part, new, old))
    return new


def without_input_columns(address, old, point):
    """A job that has no `nodes` output does not show its input's columns in look-ups."""
    job, _, route = address.partition("?")[0].rpartition("/")
    if route not in ("nodes", "descendants", "ancestors") or job.endswith("/outputs"):
        return old
    if "nodes" in point["replies"][job]["outputs"]:
        return old
    return old | {
        "columns": [column for column in old["columns"] if column["name"] not in ("id", "parent")],
        "rows": [{name: row[name] for name in row if name not in ("id", "parent")} for row in old["rows"]],
    }


def layouts(pg):
    """The manifest of each named job, without where its tables lie and the room that they take there."""
    query = "SELECT name, manifest::jsonb::text FROM espalier.results JOIN espalier.jobs ON id = job_id"
    places = r'"name": "(espalier\.r_|\(SELECT)[^"]*"|"batch_bytes": \d+'
    return {name: re.sub(places, "", manifest) for name, manifest in pg.rows(query) if name}


def bookkeeping(pg):
    return upgrading.dump(pg, "--schema-only", "--schema=espalier", "--exclude-table=espalier.r_*")


def check_carrying_on(api, pg):
    assert ended(api, "waiting@latest")["state"] == "succeeded"
    earlier, files = show(api, "published"), {"tree": upgrading.DEEP}
    assert api.submit(upgrading.published(), files, upgrading.KEY).json["id"] == earlier["id"]
    assert api.request("DELETE", job_path(earlier)).json["code"] == "in_use"
    rows = api.run(upgrading.published(), files)["outputs"]["bridge"]["rows"]
    assert pg.value("SELECT count(*) FROM bridge") == 2 * rows
    assert api.request("DELETE", job_path(earlier)).status == 204
    copy = api.run({"steps": [{"name": "old", "op": "read", "job": "typed", "output": "result"}]})
    assert api.rows(copy, exact=True) == api.rows("typed", exact=True)
    await_tidiness(pg)


def check_upgrade(point, start_daemon, cluster):
    pg = cluster.create_database()
    upgrading.restore(point, pg)
    api = start_daemon(database_url=pg.url, workers=0, retain_dry_run_hours=1e6).api
    assert bookkeeping(pg) == bookkeeping(start_daemon(workers=0).pg), "a released migration was edited"
    assert len(point["replies"]) > 100
    for address, reply in point["replies"].items():
        old = without_input_columns(address, reply, point)
        is_same = known_part(upgrading.read_reply(api, address), old) == old
        assert is_same, address
    assert {name: upgrading.read_relation(pg, name) for name in point["relations"]} == point["relations"]
    check_carrying_on(start_daemon(database_url=pg.url).api, pg)


def test_backup_of_this_version_is_restored(start_daemon, cluster, api):
    point = upgrading.make_starting_point(start_daemon)
    check_upgrade(point, start_daemon, cluster)
    if os.environ.get("SAVE_STARTING_POINT"):
        upgrading.save(point, api.get("/healthz").json["version"])


def test_private_cluster_is_dumped_and_restored_as_the_manual_says(start_daemon, tmp_path):
    old, new = (start_daemon(database_url=None, data_dir=tmp_path / name) for name in ("old", "new"))
    rows = old.api.rows(old.api.run(upgrading.published(), {"tree": upgrading.DEEP}), "bridge")
    manual = (ROOT / "docs/operations.md").read_text()
    dump = re.search(r"(?m)^pg_dump (.*--host.*)", manual)[1].replace("/var/lib/espalier", "{}/old")
    restore = re.search(r"(?m)^espalier psql (--single.*)", manual)[1]
    with contextlib.chdir(tmp_path):
        subprocess.run([program("pg_dump"), *dump.format(tmp_path).split()], check=True)
        restored = run_program("psql", *shlex.split(restore), data_dir=tmp_path / "new")
    assert restored.returncode == 0, restored.stderr
    assert new.api.rows("published", "bridge") == rows
    new.api.run(upgrading.published(), {"tree": upgrading.DEEP})


@pytest.mark.parametrize("path", sorted(upgrading.FOLDER.glob("*.json.xz")), ids=lambda path: path.name)
def test_database_of_a_release_is_upgraded(start_daemon, cluster, path):
    check_upgrade(upgrading.load(path), start_daemon, cluster)


def test_migrated_manifests_are_what_this_version_writes(start_daemon, cluster):
    pg, fresh = cluster.create_database(), start_daemon()
    upgrading.restore(upgrading.load(upgrading.FOLDER / "0.1.0.json.xz"), pg)
    start_daemon(database_url=pg.url, workers=0)
    upgrading.fill(fresh.api)
    migrated, written = layouts(pg), layouts(fresh.pg)
    for name in ("forest", "deep", "typed", "published"):
        assert migrated[name] == written[name], name


def test_diff_warns_of_the_cut_edges_that_the_first_release_did_not_store(start_daemon, cluster):
    pg = cluster.create_database()
    upgrading.restore(upgrading.load(upgrading.FOLDER / "0.1.0.json.xz"), pg)
    # No forest of that dump has a loop, so one is given the count that a loop would have left.
    pg.execute(
        "UPDATE espalier.results SET manifest = jsonb_set(manifest::jsonb, '{counts,tree,cycles}', '1')"
        " FROM espalier.jobs WHERE id = job_id AND name = 'forest'"
    )
    api = start_daemon(database_url=pg.url).api
    for name, codes in (("forest", ["not_stored"]), ("deep", [])):
        spec = upgrading.expanding({"changes": "changes"}, "tonight")
        spec["steps"].append({"name": "changes", "op": "diff", "before": {"job": name}, "after": "tree"})
        assert [warning["code"] for warning in api.run(spec, {"tree": upgrading.DEEP})["warnings"]] == codes
