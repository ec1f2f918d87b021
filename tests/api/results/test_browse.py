"""/nodes, /descendants and /ancestors, against brute force."""

import json
import random

import pytest
from harness.client import job_path
from stored import csv_rows, distances, expand, forest, grouped


def tangle(seed, size, extra, allows_loops):
    """A tree, then further rows that give nodes more parents."""
    rng = random.Random(seed)
    rows = [(f"n{i}", f"n{rng.randrange(i)}" if i else "") for i in range(size)]
    while len(rows) < size + extra:
        child, parent = rng.sample(range(size), 2)
        row = (f"n{child}", f"n{parent}")
        if (allows_loops or parent < child) and row not in rows:
            rows.append(row)
    rng.shuffle(rows)
    return rows


CASES = {
    "bushy": (forest(1, 150, 150, tops=0.05), {}),
    "deep": (forest(2, 250, 3, tops=0.004), {}),
    "shared_children": (tangle(3, 80, 60, False), {}),
    "cut_loops": (tangle(4, 60, 40, True), {}),
    "kept_loops": (tangle(5, 60, 40, True), {"loops": "keep"}),
    "list_of_edges": (tangle(6, 60, 40, True), {"id": None, "child": "id"}),
}


class Browsed:
    def __init__(self, api, rows, options):
        self.api = api
        self.is_edge_list = "child" in options
        numbered = [(node, parent, f"Node {node}", i) for i, (node, parent) in enumerate(rows)]
        outputs = {"nodes": "tree.nodes", "edges": "tree.edges"}
        job = expand(api, numbered, ("id", "parent", "name", "line"), outputs, label="name", **options)
        self.path = job_path(job)
        self.nodes = {node["node_id"]: node for node in api.rows(job, "nodes")}
        self.edges = sorted(api.rows(job, "edges"), key=lambda edge: edge["line"])
        self.followed = [
            (edge["parent_id"], edge["child_id"])
            for edge in self.edges
            if "loops" in options or not edge["cut"]
        ]
        self.lines = {(edge["parent_id"], edge["child_id"]): edge["line"] for edge in self.edges}
        by_level = sorted(self.nodes, key=lambda node: self.nodes[node]["level"])
        self.sample = [by_level[0], by_level[-1], *random.Random(0).sample(by_level, 6)]

    def get(self, route, **query):
        rows = self.api.pages(f"{self.path}/{route}", **query)
        assert self.api.get(f"{self.path}/{route}", **query).json["total"] == len(rows)
        return rows

    def through(self, parent, child):
        """The input's row for a link."""
        assert (parent, child) in self.followed
        return {"id": child, "parent": parent, "name": f"Node {child}", "line": self.lines[parent, child]}

    def trail(self, node):
        crumbs = []
        while node:
            crumbs.insert(0, {"node_id": node, "label": f"Node {node}"})
            node = self.nodes[node]["parent_id"]
        return crumbs


@pytest.fixture(scope="module", params=CASES)
def browsed(request, shared_daemon):
    return Browsed(shared_daemon.api, *CASES[request.param])


def test_a_node_is_found_by_id_with_its_trail(browsed):
    for node in browsed.sample:
        assert browsed.get("nodes", id=node, trail=True) == [
            browsed.nodes[node] | {"trail": browsed.trail(node)}
        ]


def test_roots_are_the_tops_in_order(browsed):
    tops = [node for node in browsed.nodes.values() if node["parent_id"] is None]
    assert browsed.get("nodes", roots=True, limit=2) == tops


def test_children_come_in_sibling_order_with_their_edges_columns(browsed):
    for parent in browsed.sample:
        expected = [
            browsed.nodes[edge["child_id"]]
            | {"parent_id": parent, "parent": parent, "line": edge["line"]}
            | {"trail": browsed.trail(parent) + browsed.trail(edge["child_id"])[-1:]}
            for edge in browsed.edges
            if edge["parent_id"] == parent and not edge["cut"]
        ]
        assert browsed.get("nodes", parent=parent, trail=True, limit=2) == expected


@pytest.mark.parametrize("max_distance", [None, 0, 1, 3])
@pytest.mark.parametrize("route", ["descendants", "ancestors"])
def test_relatives_equal_a_breadth_first_search(browsed, route, max_distance):
    neighbours = grouped(edge[::-1] if route == "ancestors" else edge for edge in browsed.followed)
    for start in browsed.sample:
        reached = distances(neighbours, start)
        expected = {node for node in reached if max_distance is None or reached[node] <= max_distance}
        query = {"node": start, "max_distance": max_distance, "trail": True}
        found = browsed.get(route, **query, limit=len(expected) // 3 + 1)
        assert len(found) == len(expected) and {row["node_id"] for row in found} == expected
        bare = [{name: row[name] for name in row if name != "trail"} for row in found]
        assert browsed.get(route, **query | {"trail": None}) == bare
        for row in found:
            node = came_from = row["node_id"]
            wanted = browsed.nodes[node] | {"distance": reached[node], "trail": browsed.trail(node)}
            if route == "descendants":
                came_from = row["parent_id"]
                trail = browsed.trail(came_from) + wanted["trail"][-1:]
                wanted |= browsed.through(came_from, node) | {"parent_id": came_from, "trail": trail}
            elif browsed.is_edge_list:
                came_from = row["id"]
                wanted |= browsed.through(node, came_from)
            assert row == wanted
            assert came_from == node or (reached | {start: 0})[came_from] == reached[node] - 1
        if route == "ancestors":
            assert [row["distance"] for row in found] == sorted(row["distance"] for row in found)


def test_a_shared_part_has_its_quantity_in_the_assembly_that_was_asked_about(api):
    rows = [
        ("Bolt", "Cart", 6),
        ("Wheel", "Cart", 4),
        ("Bolt", "Wheel", 2),
        ("Hub", "Wheel", 1),
        ("Bolt", "Hub", 9),
    ]
    path = job_path(expand(api, rows, ("part", "parent", "quantity"), id=None, child="part"))

    def quantities(route, **query):
        return {row["node_id"]: row["quantity"] for row in api.pages(f"{path}/{route}", **query)}

    assert quantities("descendants", node="Wheel") == {"Bolt": 2, "Hub": 1}
    assert quantities("nodes", parent="Hub") == {"Bolt": 9}
    assert quantities("ancestors", node="Bolt") == {"Cart": 6, "Wheel": 2, "Hub": 9}


def test_search_finds_part_of_an_id_or_label(browsed):
    for text in ("N1", "ode n2", "absent"):
        expected = [node for node, row in browsed.nodes.items() if text.lower() in row["label"].lower()]
        assert sorted(row["node_id"] for row in browsed.get("nodes", search=text, limit=7)) == sorted(
            expected
        )


def test_search_ignores_case_in_any_script_and_locale_and_takes_signs_as_they_are(cluster, start_daemon):
    database = cluster.create_database("LOCALE 'C' TEMPLATE template0")
    api = start_daemon(database_url=database.url).api
    labels = ["Übersee", "ΟΔΟΣ", "οδος", "100%", "a_b", "a.b", "axb", "[x]\\", "Москва"]
    rows = [(f"k{i}", "", label) for i, label in enumerate(labels)]
    path = job_path(expand(api, rows, ("id", "parent", "name"), label="name"))
    for text in ("üBER", "οδοσ", "%", "_", "A.B", "]\\", "мОСК"):
        expected = [label for label in labels if text.casefold() in label.casefold()]
        assert [row["label"] for row in api.pages(f"{path}/nodes", search=text)] == expected
    assert [row["label"] for row in api.pages(f"{path}/nodes", search="u\u0308ber")] == ["Übersee"]
    assert api.pages(f"{path}/nodes", search="é" * 500) == []


def test_search_puts_exact_matches_first_and_forgives_how_a_name_is_typed(api):
    labels = {
        "15120": "Zoë  O’Brien-Løw",
        "5120": "512",
        "A512": "José Núñez Jr",
        "a512": "Jose Nunez",
        "512": "Ann",
    }
    rows = [(node, "", label) for node, label in labels.items()]
    path = job_path(expand(api, rows, ("id", "parent", "name"), label="name"))
    for text, expected in {
        "512": ["512", "5120", "15120", "A512", "a512"],
        "a512": ["a512", "A512"],
        "NÚÑEZ   jose": ["a512", "A512"],
        "o'brien-low ZOE": ["15120"],
        "o´brien": ["15120"],
        "ann 512": ["512"],
    }.items():
        for limit in (1, 100):
            assert [
                row["node_id"] for row in api.pages(f"{path}/nodes", search=text, limit=limit)
            ] == expected


@pytest.mark.parametrize("top", range(8))
def test_ids_may_hold_any_character(api, pg, top):
    ids = [
        "a/b",
        "50%+1 &x=y#z",
        'it\'s "so"',
        "back\\slash|",
        "línea\nnueva 🌳",
        "@N $1 %s",
        "{1,2}",
        "x" * 1000,
    ]
    ids = ids[top:] + ids[:top]
    job = expand(api, list(zip(ids, ["", *ids], strict=False)))
    path = job_path(job)
    assert pg.rows(f"SELECT DISTINCT root_id FROM {job['outputs']['nodes']['relation']}") == [(ids[0],)]
    for i, node in enumerate(ids):
        (row,) = api.pages(f"{path}/nodes", id=node, trail=True)
        assert [crumb["node_id"] for crumb in row["trail"]] == ids[: i + 1] and row["root_id"] == ids[0]
        assert [row["node_id"] for row in api.pages(f"{path}/ancestors", node=node)] == ids[:i][::-1]
        assert [row["node_id"] for row in api.pages(f"{path}/nodes", parent=node)] == ids[i + 1 : i + 2]


@pytest.mark.parametrize("filler", [0, 6000])
def test_an_unknown_node_is_a_404_with_a_near_miss(api, filler):
    rows = [
        ("Finance", ""),
        ("0042", "Finance"),
        ("EMP7", "Finance"),
        ("été", "Finance"),
        *((f"f{i}", "") for i in range(filler)),
    ]
    path = job_path(expand(api, rows))
    misses = {"Finanse": "Finance", "42": "0042", "0042.0": "0042", " emp7": "EMP7", "e\u0301te\u0301": "été"}
    for typed, meant in misses.items():
        for route, parameter in (
            ("nodes", "id"),
            ("nodes", "parent"),
            ("descendants", "node"),
            ("ancestors", "node"),
        ):
            reply = api.get(f"{path}/{route}", **{parameter: typed})
            assert (reply.status, reply.json["code"]) == (404, "unknown_node")
            assert f'"{meant}"' in reply.json["hint"]


def test_browsing_needs_no_particular_output_and_downloads_too(api):
    path = job_path(expand(api, [("a", ""), ("b", "a"), ("c", "b")], outputs={"only": "tree.problems"}))
    download = csv_rows(api.get(f"{path}/descendants", node="a", format="csv"))
    assert [(row[0], row[-1]) for row in download] == [("node_id", "distance"), ("b", "1"), ("c", "2")]
    line = api.get(f"{path}/nodes", id="b", trail=True, format="ndjson").body
    assert json.loads(line)["trail"] == [{"node_id": "a", "label": "a"}, {"node_id": "b", "label": "b"}]


def test_a_users_column_gives_way_to_distance_and_trail(api):
    rows = [("a", "", 5, "blue"), ("b", "a", 70, "red")]
    path = job_path(expand(api, rows, ("id", "parent", "distance", "trail")))
    (row,) = api.pages(f"{path}/descendants", node="a", trail=True)
    assert (row["distance"], row["input_distance"], row["input_trail"], len(row["trail"])) == (
        1,
        70,
        "red",
        2,
    )


def test_a_job_with_several_hierarchies_is_browsed_by_step(api):
    rows = [{"id": "a", "boss": None, "mentor": "b"}, {"id": "b", "boss": "a", "mentor": None}]
    steps = [{"name": "staff", "op": "read", "rows": rows}]
    assert api.get(f"{job_path(api.run({'steps': steps}))}/nodes", roots=True).status == 404
    steps += [
        {"name": name, "op": "expand", "input": "staff", "id": "id", "parent": name}
        for name in ("boss", "mentor")
    ]
    path = f"{job_path(api.run({'steps': steps}))}/nodes"
    assert [api.pages(path, roots=True, step=step)[0]["node_id"] for step in ("boss", "mentor")] == ["a", "b"]
    assert "step=boss" in api.get(path, roots=True).json["hint"]
    assert "mentor" in api.get(path, roots=True, step="mentr").json["hint"]


def test_requests_that_do_not_say_one_thing_are_refused(api):
    path = job_path(expand(api, [("a", ""), ("b", "a")]))
    for route, query in (
        ("nodes", {}),
        ("nodes", {"id": "a", "roots": True}),
        ("nodes", {"search": ""}),
        ("nodes", {"search": "x" * 1001}),
        ("ancestors", {}),
        ("descendants", {"node": "a", "max_distance": -1}),
    ):
        assert api.get(f"{path}/{route}", **query).json["code"] == "invalid_parameter"
    for odd in ("a%00", "%FF"):
        assert api.get(f"{path}/nodes?id={odd}").status == 400
    for unknown in ("", "x" * 5000):
        assert api.get(f"{path}/nodes", id=unknown).json["code"] == "unknown_node"
