"""Dated and partitioned hierarchies as they are stored. A look-up must answer as it does for the plain
hierarchy of that day and company."""

import datetime
import random

import pytest
from harness.client import job_path
from stored import csv_text, expand

HEADER = ("co", "id", "parent", "name", "since", "until")
DAYS = 8
VALID = {"from": "since", "to": "until", "end": "exclusive"}


def day(number):
    return str(datetime.date(2024, 1, 1) + datetime.timedelta(number))


def history(seed, size, is_forest):
    """In each of two companies, nodes move, are renamed and leave for a while."""
    rng, rows = random.Random(seed), []
    for company in ("a", ""):
        rows.append((company, "n0", "", "top", day(0), ""))
        for node in range(1, size):
            cuts = [0, *sorted(rng.sample(range(1, DAYS), rng.randrange(3))), None]
            parent = rng.randrange(node)
            for start, end in zip(cuts, cuts[1:], strict=False):
                parent = rng.choice([parent, rng.randrange(node)])
                parents = (
                    {parent} if is_forest or rng.random() < 0.6 else {parent, rng.randrange(size)} - {node}
                )
                name, period = f"name {rng.randrange(3)}", (day(start), day(end) if end else "")
                if rng.random() < 0.95:
                    rows += [(company, f"n{node}", f"n{each}", name, *period) for each in sorted(parents)]
    return rows


def without(rows, *names):
    return [{key: value for key, value in row.items() if key not in names} for row in rows]


def nested(nodes):
    return [(node["node_id"], node["label"], nested(node["children"])) for node in nodes]


def answers(api, job, nodes, is_forest, **choice):
    """Among shared nodes, the order and the link that is shown may differ: a day's rows may be a forest."""

    def get(route, **query):
        rows = api.pages(f"{job_path(job)}/{route}", limit=5, trail=True, **query, **choice)
        if is_forest or route == "nodes":
            return without(rows, "valid_from", "valid_to", "co", "since", "until")
        return sorted((row["node_id"], row["distance"], row["label"]) for row in rows)

    found = {
        "roots": get("nodes", roots=True),
        "tree": nested(api.get(f"{job_path(job)}/tree", **choice).json["nodes"]),
    }
    found["search"] = sorted(get("nodes", search="E 1"), key=lambda row: row["node_id"])
    found["common"] = get("common_ancestors", node=nodes[-2:] * 2)
    for node in nodes:
        found[node] = [get("nodes", id=node), get("nodes", parent=node)]
        found[node] += [get("descendants", node=node), get("ancestors", node=node)]
    return found


@pytest.mark.parametrize("is_forest", [True, False], ids=["forest", "shared"])
@pytest.mark.parametrize("is_dated", [True, False], ids=["dated", "undated"])
def test_look_ups_are_those_of_the_day_and_company(api, is_forest, is_dated):
    rows, rng = history(1, 14, is_forest), random.Random(2)
    options = {"label": "name", "outputs": {"nodes": "tree.nodes"}}

    def rows_on(date):
        return [row for row in rows if row[4] <= date and (not row[5] or date < row[5])]

    whole = expand(
        api, rows if is_dated else rows_on(day(3)), HEADER, by=["co"], valid=is_dated and VALID, **options
    )
    for number in (0, 3, 6) if is_dated else [3]:
        for company in ("a", ""):
            plain = [row for row in rows_on(day(number)) if row[0] == company]
            alone = expand(api, plain, HEADER, by=[], valid=False, **options)
            reached = [node["node_id"] for node in api.rows(alone, "nodes")]
            nodes = ["n0", *rng.sample(reached, min(3, len(reached)))]
            choice = {"by.co": company, "as_of": day(number) if is_dated else None}
            assert answers(api, whole, nodes, is_forest, **choice) == answers(api, alone, nodes, is_forest)


@pytest.mark.parametrize(
    "options",
    [
        {"by": ["co"]},
        {"by": ["co"], "include_self": False},
        {"id": ["co", "id"], "parent": ["co", "parent"], "by": []},
    ],
    ids=["by", "without_self", "long_ids"],
)
def test_the_compact_closure_has_the_engines_rows(api, pg, options):
    rows = [(row[0] or "b", *row[1:]) for row in history(3, 60, True)]
    outputs = {"compact": "tree.closure", "plain": {"from": "tree.closure", "store": "table"}}
    job = expand(api, rows, HEADER, outputs, valid=VALID, **options)

    def stored(name):
        return sorted(pg.rows(f"SELECT r::text FROM {job['outputs'][name]['relation']} r"))

    assert "unnest" in pg.value(
        "SELECT pg_get_viewdef(%s::regclass)", [job["outputs"]["compact"]["relation"]]
    )
    assert stored("compact") == stored("plain")
    pages = api.rows(job, "compact", limit=7)
    assert pages == api.rows(job, "compact") and len(pages) == job["outputs"]["compact"]["rows"]
    as_json = pg.rows(f"SELECT to_json(r) FROM {job['outputs']['plain']['relation']} r")
    assert sorted(map(repr, pages)) == sorted(repr(row) for (row,) in as_json)


MOVED = [("", "top", "", "", "2000-01-01", ""), ("", "old", "top", "", "2000-01-01", "2000-12-31")]
MOVED += [("", "new", "top", "", "2001-01-01", "9999-12-31")]


def children(api, job, **query):
    return [row["node_id"] for row in api.pages(f"{job_path(job)}/nodes", parent="top", **query)]


def test_today_is_the_default_and_an_inclusive_end_counts(api):
    job = expand(api, MOVED, HEADER, valid=VALID | {"end": "inclusive"})
    assert (
        children(api, job)
        == children(api, job, as_of="today")
        == children(api, job, as_of="9999-12-31")
        == ["new"]
    )
    assert children(api, job, as_of="2000-12-31") == ["old"]
    gone = api.get(f"{job_path(job)}/ancestors", node="old", as_of="2001-01-01").json
    assert gone["code"] == "unknown_node" and "as of 2001-01-01" in gone["detail"] and "as_of" in gone["hint"]
    assert api.get(f"{job_path(job)}/tree", as_of="1999-01-01").json["nodes"] == []
    assert api.get(f"{job_path(job)}/tree", as_of="soon").json["code"] == "invalid_parameter"


@pytest.mark.parametrize(
    ("bounds", "before", "after"),
    [
        (("202401", "202407"), "202406", "202407"),
        (("2024-01-01 08:00", "2024-01-01 09:30"), "2024-01-01T09:29:59Z", "2024-01-01T09:30:00Z"),
    ],
    ids=["periods", "timestamps"],
)
def test_other_kinds_of_bound(api, bounds, before, after):
    rows = [("", "top", "", "", bounds[0], ""), ("", "old", "top", "", *bounds)]
    job = expand(api, rows, HEADER, valid=VALID)
    assert (children(api, job, as_of=before), children(api, job, as_of=after)) == (["old"], [])
    assert [pair["valid_to"] for pair in api.rows(job, "closure") if pair["distance"]] == [
        int(after) if after.isdigit() else after
    ]
    today = api.get(f"{job_path(job)}/nodes", roots=True)
    assert today.status == (400 if after.isdigit() else 200)


def test_a_hierarchy_must_be_chosen_only_where_ids_repeat(api):
    rows = [(1, "top", ""), (2, "top", ""), (2, "only", "top")]
    path = job_path(expand(api, rows, HEADER[:3], by=["co"]))
    assert [row["co"] for row in api.pages(f"{path}/nodes", roots=True)] == [1, 2]
    assert [row["co"] for row in api.pages(f"{path}/ancestors", node="only")] == [2]
    assert "by.co=" in api.get(f"{path}/descendants", node="top").json["hint"]
    assert api.get(f"{path}/tree", format="text").body.decode() == "top  by.co=1\ntop  by.co=2\n└── only\n"
    for query, code in [
        ({"by.co": 3}, "not_found"),
        ({"by.co": "x"}, "invalid_parameter"),
        ({"by.company": 1}, "invalid_parameter"),
        ({"as_of": "2024-01-01"}, "invalid_parameter"),
        ({"by.co": 1, "node": "only"}, "unknown_node"),
    ]:
        assert api.get(f"{path}/tree", **query).json["code"] == code


def test_findings_say_when_and_where_they_hold(api):
    rows = [
        ("a", "top", "", "", day(0), ""),
        ("a", "x", "y", "", day(0), ""),
        ("a", "y", "x", "", day(2), day(4)),
    ]
    tree = {"op": "expand", "input": "rows", "id": "id", "parent": "parent"}
    steps = [
        {"name": "rows", "op": "read", "file": "rows"},
        {"name": "flat", "by": [], "valid": False} | tree,
        {"name": "dated", "by": ["co"], "valid": VALID} | tree,
    ]
    outputs = {"flat": "flat.nodes", "dated": "dated.nodes"}
    path = job_path(api.run({"steps": steps, "outputs": outputs}, {"rows": csv_text(HEADER, rows)}))

    def places(items):
        return {
            (item["step"], item.get("co"), item.get("valid_from"), item.get("valid_to")) for item in items
        }

    expected = {("flat", None, None, None), ("dated", "a", day(2), day(4))}
    assert places(api.pages(f"{path}/cycles", "cycles")) == expected
    assert places(api.pages(f"{path}/problems", kind="cycle")) == expected
    assert (
        f"co a; valid_from {day(2)}; valid_to {day(4)}"
        in api.get(f"{path}/cycles", format="text").body.decode()
    )


def test_an_instant_with_no_rows_has_no_nodes(api):
    job = expand(api, MOVED, HEADER, valid=VALID, as_of="1999-01-01")
    assert (
        api.rows(job, "closure")
        == api.rows(job, "nodes")
        == api.rows(job, "closure", where="distance = 0")
        == []
    )
    assert api.get(f"{job_path(job)}/tree").json == {"nodes": [], "total": 0, "truncated": False}
    assert api.get(f"{job_path(job)}/ancestors", node="top").json["code"] == "unknown_node"


@pytest.mark.parametrize("depth", [63, 64])
def test_the_deepest_compact_closure_and_the_next(api, depth):
    rows = [("", f"n{i}", f"n{i - 1}" if i else "", "", day(0), "") for i in range(depth)]
    rows += [("", "leaf", f"n{depth - 1}", "", day(0), day(2)), ("", "leaf", "n0", "", day(2), "")]
    job = expand(api, rows, HEADER, valid=VALID)
    pairs = api.rows(job, "closure", where="descendant_id = 'leaf'", sort="distance")
    assert [(pair["distance"], pair["valid_to"]) for pair in pairs if pair["valid_from"] == day(0)] == [
        (0, None),
        *((distance, day(2)) for distance in range(1, depth + 1)),
    ]
    assert len(api.pages(f"{job_path(job)}/ancestors", node="leaf", as_of=day(1))) == depth
