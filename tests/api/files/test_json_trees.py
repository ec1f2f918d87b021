"""Hierarchies in JSON, which `read` flattens to a row for each link."""

import json
import random

import pytest
from previews import Preview, refused


def random_parents(seed, count=40):
    """Each node's parent, by name. The first three are tops."""
    rng = random.Random(seed)
    names = [f"Unit {n}" for n in range(count)]
    return {name: rng.choice(names[:n]) if n > 2 else None for n, name in enumerate(names)}


def under(parents, name):
    return [child for child, parent in parents.items() if parent == name]


def number(name):
    return int(name.split()[1])


def nested(parents, key, name=None, **more):
    return [
        {
            "name": child,
            **{field: make(child) for field, make in more.items()},
            key: nested(parents, key, child, **more),
        }
        for child in under(parents, name)
    ]


def keyed(parents, name=None, **fields):
    return {child: {**keyed(parents, child, **fields), **fields} for child in under(parents, name)}


def keyed_children(parents, name=None):
    return {child: {"size": 1, "children": keyed_children(parents, child)} for child in under(parents, name)}


def named_lists(parents, name=None):
    return [{child: named_lists(parents, child)} for child in under(parents, name)]


def records(parents, /, **more):
    return [
        {"id": number(name), "name": name, **{key: make(name) for key, make in more.items()}}
        for name in parents
    ]


def stub(name):
    return name and {"id": number(name), "name": name}


FORMS = {
    "children": lambda p: nested(p, "children"),
    "any key": lambda p: nested(p, "abteilungen", id=number),
    "wrapped": lambda p: {"version": 2, "categories": nested(p, "subcategories", tags=lambda n: [n])},
    "keyed": keyed,
    "keyed with fields": lambda p: {"name": "Chart", "tree": keyed(p, kind="asset")},
    "keyed children": keyed_children,
    "lists of names": named_lists,
    "adjacency": lambda p: {name: under(p, name) for name in p},
    "parent ids": lambda p: records(p, parents=lambda n: [number(p[n])] if p[n] else []),
    "parent names": lambda p: records(p, broader=lambda n: [p[n]] if p[n] else []),
    "parent object": lambda p: records(p, parent=lambda n: stub(p[n])),
    "manager object": lambda p: records(p, manager=lambda n: stub(p[n])),
    "child ids": lambda p: records(p, childIds=lambda n: [number(child) for child in under(p, n)]),
    "both ends": lambda p: records(
        p,
        child_units=lambda n: [{"id": number(child)} for child in under(p, n)],
        parent_units=lambda n: [{"id": number(p[n])}] if p[n] else [],
    ),
}


def links(preview):
    assert preview.names[:3] == ["node_id", "parent_id", "label"]
    labels = {row[0]: row[2] for row in preview.rows}
    return sorted((row[2], labels[row[1]] if row[1] is not None else "") for row in preview.rows)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tree_and_options_that_give_it_again(api, form):
    parents = random_parents(len(form))
    text = json.dumps(FORMS[form](parents))
    preview = Preview(api, text, limit=100)
    assert links(preview) == sorted((name, parent or "") for name, parent in parents.items())
    assert preview.read["flatten"] is True
    assert Preview(api, text, limit=100, **{**preview.read, "flatten": "true"}).rows == preview.rows


def node(name, *children, **fields):
    return {"name": name, **fields, **({"children": list(children)} if children else {})}


@pytest.mark.parametrize(
    ("value", "names", "rows"),
    [
        pytest.param(
            node("A", node("B", node("X", size=1)), node("X", size=2)),
            ["size"],
            [
                ["A", None, "A", None],
                ["A > B", "A", "B", None],
                ["A > B > X", "A > B", "X", 1],
                ["A > X", "A", "X", 2],
            ],
            id="paths keep namesakes apart",
        ),
        pytest.param(
            [node("A", node("A")), node("B", node("B"))],
            [],
            [["A", None, "A"], ["A > A", "A", "A"], ["B", None, "B"], ["B > B", "B", "B"]],
            id="a child named after its parent is no reference",
        ),
        pytest.param(
            node("A", node("X"), node("X")),
            [],
            [["1", None, "A"], ["2", "1", "X"], ["3", "1", "X"]],
            id="numbers keep twins apart",
        ),
        pytest.param(
            node("A", node("B", id=1), id=1),
            ["id"],
            [["A", None, "A", 1], ["A > B", "A", "B", 1]],
            id="ids that start again on each level",
        ),
        pytest.param(
            [
                node(top, node("W", node("R", id="r", n=1), id="w", n=n), id=top)
                for n, top in enumerate("AB", 2)
            ],
            ["n"],
            [
                ["A", None, "A", None],
                ["w", "A", "W", 2],
                ["r", "w", "R", 1],
                ["B", None, "B", None],
                ["w", "B", "W", 3],
            ],
            id="a shared branch counts once",
        ),
        pytest.param(
            [node("Bike", id=1, components=[{"id": 2, "qty": 2}]), node("Wheel", id=2, kg=3)],
            ["qty", "kg"],
            [[1, None, "Bike", None, None], [2, 1, "Wheel", 2, 3]],
            id="a reference has its link's values",
        ),
        pytest.param(
            [{"state": "Ohio", "cities": [{"name": "Akron", "wards": ["East"]}]}],
            [],
            [
                ["Ohio", None, "Ohio"],
                ["Ohio > Akron", "Ohio", "Akron"],
                ["Ohio > Akron > East", "Ohio > Akron", "East"],
            ],
            id="a key for each level",
        ),
        pytest.param(
            {"Fruit": {"Apple": 3}, "Bread": 2},
            ["value"],
            [
                ["Fruit", None, "Fruit", None],
                ["Fruit > Apple", "Fruit", "Apple", 3],
                ["Bread", None, "Bread", 2],
            ],
            id="names with values",
        ),
        pytest.param(
            [node("A", id=1, parents=[]), node("B", id=2, parents=[1, 9])],
            [],
            [[1, None, "A"], [2, 1, "B"], [2, 9, "B"]],
            id="an unknown parent stays unknown",
        ),
    ],
)
def test_rows(api, value, names, rows):
    preview = Preview(api, json.dumps(value))
    assert (preview.names[3:], preview.rows) == (names, rows)


@pytest.mark.parametrize(
    "rows",
    [
        [{"id": 1, "parent": None, "children": [2]}, {"id": 2, "parent": 1, "children": []}],
        [{"id": 1, "parent": None, "offices": [{"name": "Oslo"}]}, {"id": 2, "parent": 1, "offices": []}],
        [{"id": 1, "lines": [{"sku": "X", "qty": 2}]}, {"id": 2, "lines": [{"sku": "Y", "qty": 1}]}],
        [{"name": "Ann", "tags": ["new"]}, {"name": "Bo", "tags": ["old"]}],
        [{"id": 1, "name": "Sales", "manager": {"id": 1, "name": "Ann"}}],
    ],
)
def test_a_table_with_lists_in_it_stays_a_table(api, rows):
    preview = Preview(api, json.dumps(rows))
    assert (preview.names, len(preview.rows)) == (list(rows[0]), len(rows))


def test_options_settle_what_cannot_be_told(api):
    text = json.dumps([{"name": "A", "folders": [{"name": "B", "folders": []}], "files": [{"name": "c"}]}])
    assert "children_key" in refused(api, text, "ambiguous_file")["hint"]
    assert Preview(api, text, children_key=["folders", "files"]).column(2) == ["A", "B", "c"]
    assert Preview(api, text, children_key="folders").column(2) == ["A", "B"]
    assert Preview(api, text, flatten="false").names == ["name", "folders", "files"]
    refused(api, text, "unknown_column", children_key="folder")
    text = json.dumps([{"nr": "a", "was": "Top", "in": []}, {"nr": "b", "was": "Low", "in": ["a"]}])
    preview = Preview(api, text, parents_key="in", id_key="nr", label_key="was")
    assert preview.rows == [["a", None, "Top"], ["b", "a", "Low"]]


def test_a_deep_tree_needs_no_long_ids(api):
    text = '{"name": "Unit", "children": [' * 1000 + "]}" * 1000
    assert Preview(api, text, limit=1000).rows[-1] == ["1000", "999", "Unit"]


@pytest.mark.parametrize(
    "name", ["package-tree.json", "china-divisions.json", "sound-classes.json", "government-bodies.jsonl"]
)
def test_public_files_give_their_figures(api, shared, name):
    folder = shared / "data" / "shapes"
    (facts,) = (entry for entry in json.loads((folder / "index.json").read_bytes()) if entry["file"] == name)
    steps = [
        {"name": "links", "op": "read", "file": "file"},
        {"name": "tree", "op": "expand", "input": "links", "id": "node_id", "parent": "parent_id"},
    ]
    job = api.run({"steps": steps}, {"file": (folder / name).read_bytes()})
    pairs = set(api.tuples(job, "closure", "ancestor_id", "descendant_id"))
    assert (len({node for _, node in pairs}), len(pairs)) == (facts["nodes"], facts["closure"])
