"""The short form on every shape: a random tree is written down in each way, and must come back."""

import csv
import io
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import pytest
from expanding import summary_of, table
from harness import ROOT
from previews import Preview

LEVELS = ["Eins", "Zwei", "Drei", "Vier"]


@dataclass(eq=False)
class Node:
    name: str
    id: int
    place: int  # among its siblings, from 1
    parent: "Node | None"
    children: list = field(default_factory=list)

    @property
    def path(self):
        return [*(self.parent.path if self.parent else []), self]

    @property
    def depth(self):
        return len(self.path) - 1

    @property
    def code(self):
        return "".join(str(node.place) for node in self.path)

    @property
    def outline(self):
        return ".".join(self.code)

    def above(self, what, top=""):
        return what(self.parent) if self.parent else top

    def levels(self, what=lambda node: node.name, unused=""):
        return [what(node) for node in self.path] + [unused] * (len(LEVELS) - len(self.path))

    def joined(self, separator):
        return separator.join(node.name for node in self.path)


class Tree:
    """A ragged forest of made-up words, with each node listed before its children."""

    def __init__(self, seed):
        self.random = Random(seed)
        syllables = [first + second for first in "bdfgkmprsv" for second in "aeiou"]
        words = [(a + b + "lun").title() for a in syllables for b in syllables]
        self.words = iter(self.random.sample(words, len(words)))
        self.nodes = []
        for place in (1, 2, 3):
            self.grow(None, place)
        self.leaves = [node for node in self.nodes if not node.children]
        self.links = sorted((node for node in self.nodes if node.parent), key=lambda node: node.parent.id)
        self.shuffled = self.random.sample(self.nodes, len(self.nodes))
        self.bottom_up = sorted(self.nodes, key=lambda node: node.code.ljust(len(LEVELS), "~"))

    def grow(self, parent, place):
        node = Node(next(self.words), len(self.nodes) + 1, place, parent)
        self.nodes.append(node)
        if node.depth < len(LEVELS) - 1 and (not parent or self.random.random() < 0.75):
            node.children = [self.grow(node, i + 1) for i in range(self.random.randint(2, 4))]
        return node


def written(header, nodes, row, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header] * bool(header) + [row(node) for node in nodes])
    return text.getvalue()


def count_leaves(node):
    return sum(map(count_leaves, node.children)) or 1


def subtotal(node):
    cells = node.levels()
    cells[node.depth] += " Total" * bool(node.children)
    return [*cells, count_leaves(node)]


def merged(node):
    return node.levels(lambda above: above.name * all(n.place == 1 for n in node.path[above.depth + 1 :]))


WAYS = {
    "parent: any names": lambda t: written(
        ["nr", "name", "oben"], t.shuffled, lambda n: [n.id, n.name, n.above(lambda p: p.id, 0)]
    ),
    "parent: decoys": lambda t: written(
        ["id", "name", "child_id", "parent_id", "child_count"],
        t.nodes,
        lambda n: [n.id, n.name, n.id + 1 if n.children else "", n.above(lambda p: p.id), len(n.children)],
    ),
    "parent: floats that count from 0": lambda t: written(
        ["id", "name", "parent"], t.nodes, lambda n: [n.id - 1, n.name, n.above(lambda p: p.id - 1.0)]
    ),
    "parent: the grandparent too": lambda t: written(
        ["name", "parent 2", "parent 1"],
        t.nodes,
        lambda n: [n.name, n.above(lambda p: p.above(lambda g: g.name)), n.above(lambda p: p.name)],
    ),
    "parent: name and code": lambda t: written(
        ["Code", "Name", "Parent"],
        t.shuffled,
        lambda n: [n.id + 500, n.name, n.above(lambda p: f"{p.name} ({p.id + 500})")],
    ),
    "parent: code and name, under any name": lambda t: written(
        ["Code", "Name", "Into"],
        t.shuffled,
        lambda n: [n.id + 500, n.name, n.above(lambda p: f"{p.id + 500} - {p.name}")],
    ),
    "parent: a printed list": lambda t: written(
        ["id", "name", "parents"],
        t.nodes,
        lambda n: [f"t{n.id}", n.name, n.above(lambda p: [f"t{p.id}"], [])],
    ),
    "parent: its whole path": lambda t: written(
        ["Name", "Parent"], t.nodes, lambda n: [n.name, n.above(lambda p: p.joined("/"))]
    ),
    "parent: a marker": lambda t: written(
        ["Unit", "LEVEL"], t.shuffled, lambda n: [n.name, n.above(lambda p: p.name, "<root>")]
    ),
    "parent: a hash for none": lambda t: written(
        ["a", "b"], t.shuffled, lambda n: [n.name, n.above(lambda p: p.name, "#")]
    ),
    "parent: a code in brackets": lambda t: written(
        ["Code", "Name", "Parent"],
        t.shuffled,
        lambda n: [n.id + 500, n.name, n.above(lambda p: f"[{p.id + 500}] {p.name}")],
    ),
    "parent: codes that each level reuses": lambda t: written(
        ["Level", "Code", "Parent", "Name"],
        t.shuffled,
        lambda n: [
            n.depth + 1,
            f"c{n.code}".rstrip("1"),
            n.above(lambda p: f"c{p.code}".rstrip("1")),
            n.name,
        ],
    ),
    "links: an assembly written once": lambda t: written(
        ["Assembly", "Part"], t.links, lambda n: [n.parent.name * (n.place == 1), n.name]
    ),
    "links: plain names": lambda t: written(["Term", "Kind"], t.links, lambda n: [n.name, n.parent.name]),
    "links: spaces": lambda t: written(None, t.links, lambda n: [n.parent.name, n.name], " "),
    "links: written once": lambda t: written(
        ["Product", "Part", "Qty"], t.links, lambda n: [n.parent.name * (n.place == 1), n.name, n.place]
    ),
    "links: a label for each end": lambda t: written(
        ["Parent", "Parent Name", "Child", "Child Name"],
        t.links,
        lambda n: [n.parent.id, n.parent.name, n.id, n.name],
    ),
    "levels: plain names": lambda t: written([*LEVELS, "Price"], t.leaves, lambda n: [*n.levels(), n.id]),
    "levels: from the leaf up": lambda t: written(LEVELS[::-1], t.leaves, lambda n: n.levels()[::-1]),
    "levels: a colour for each branch": lambda t: written(
        [*LEVELS, "Note", "Colour"],
        t.nodes,
        lambda n: [*n.levels(), next(t.words), "red" if n.path[0].place == 1 else "blue"],
    ),
    "levels: codes and names": lambda t: written(
        [f"{level} {kind}" for kind in ("Code", "Name") for level in LEVELS],
        t.leaves,
        lambda n: n.levels(lambda above: above.code) + n.levels(),
    ),
    "levels: repeats": lambda t: written(
        ["L1", "L2", "L3", "L4"], t.leaves, lambda n: n.levels(unused=n.name)
    ),
    "levels: placeholders": lambda t: written(LEVELS, t.leaves, lambda n: n.levels(unused="n/a")),
    "levels: staircase": lambda t: written(LEVELS, t.nodes, lambda n: n.levels(lambda a: a.name * (a is n))),
    "levels: merged cells": lambda t: written(LEVELS, t.leaves, merged),
    "levels: subtotals": lambda t: written([*LEVELS, "Sales"], t.bottom_up, subtotal),
    **{
        f"paths: {separator}": lambda t, separator=separator: written(
            ["Item", "Price"], t.shuffled, lambda n: [n.joined(separator), n.id]
        )
        for separator in (" > ", "\\", ":", ".", " - ")
    },
    "paths: two rows of headings": lambda t: (
        "Catalogue,Sales\r\n" + written(["Full path", "Buyer"], t.leaves, lambda n: [n.joined(" > "), "Ann"])
    ),
    "paths: leaves": lambda t: written(None, t.leaves, lambda n: ["/" + n.joined("/")]),
    "paths: an id in front": lambda t: written(None, t.nodes, lambda n: [f"{n.id} - {n.joined(' > ')}"]),
    "paths: ids": lambda t: written(
        ["path", "name"], t.nodes, lambda n: ["".join(f"/{above.id}" for above in n.path), n.name]
    ),
    "codes: prefixes": lambda t: written(["title", "code"], t.shuffled, lambda n: [n.name, n.code]),
    "codes: beside a parent column that is hardly used": lambda t: written(
        ["code", "name", "parent"], t.nodes, lambda n: [n.code, n.name, "1" * (n.code == "11")]
    ),
    "codes: no header": lambda t: written(None, t.nodes, lambda n: ["A" + n.code, n.name]),
    "codes: padded": lambda t: written(
        ["Account", "Name"], t.nodes, lambda n: [n.code.ljust(5, "0"), n.name]
    ),
    "codes: padded in pairs": lambda t: written(
        ["Code", "Name"], t.nodes, lambda n: ["-".join(n.levels(lambda a: f"{a.place:02}", "00")), n.name]
    ),
    "codes: check digits": lambda t: written(
        ["Code", "Name"], t.nodes, lambda n: [f"{n.code:0<8}-{n.id % 10}", n.name]
    ),
    "codes: outline": lambda t: written(["No", "Task"], t.shuffled, lambda n: [n.outline + ".", n.name]),
    "codes: before their titles": lambda t: written(
        ["Line", "Days"], t.nodes, lambda n: [f"{n.outline} {n.name}", n.id]
    ),
    "indented: depths": lambda t: written(["Lvl", "Part"], t.nodes, lambda n: [n.depth + 1, n.name]),
    "indented: names of levels": lambda t: written(
        ["Type", "Name"], t.nodes, lambda n: [["Epic", "Feature", "Story", "Task"][n.depth], n.name]
    ),
    "indented: tabs": lambda t: written(None, t.nodes, lambda n: ["\t" * n.depth + n.name]),
    "indented: parents below": lambda t: written(
        ["Line", "Amount"], t.bottom_up, lambda n: ["  " * n.depth + n.name, n.id]
    ),
}


def labelled_links(api, job):
    nodes = api.tuples(job, "nodes", "node_id", "parent_id", "label")
    labels = {node: label for node, _, label in nodes}
    return [(labels.get(parent), label) for _, parent, label in nodes]


@pytest.mark.parametrize("way", WAYS)
def test_a_tree_comes_back_however_it_is_written(api, way):
    tree = Tree(way)
    upload = api.upload(WAYS[way](tree), "tree.txt")["id"]
    job = api.run({"upload": upload})
    wanted = Counter((node.above(lambda parent: parent.name, None), node.name) for node in tree.nodes)
    assert Counter(labelled_links(api, job)) == wanted

    best = api.get(f"/v1/uploads/{upload}/preview").json["readings"][0]
    assert (best["shape"], best["wins"]) == (way.partition(":")[0], True)

    again = api.run(job["spec"] | {"dry_run": True})
    assert "shape" not in job["spec"] and again["spec"]["steps"] == job["spec"]["steps"]
    assert summary_of(again) == summary_of(job)


FLAT_TABLES = {
    "id,name,dept,age": lambda r, i, word: [i + 1, word, r.choice(["HR", "IT", "Law"]), r.randint(20, 60)],
    "order,customer,city,country,status": lambda r, i, word: [
        i,
        word,
        *r.choice([("Lyon", "France"), ("Nice", "France"), ("Ulm", "Germany"), ("Bonn", "Germany")]),
        r.choice(["open", "paid"]),
    ],
    "home,away": lambda r, i, word: r.sample([f"Club {letter}" for letter in "ABCDEFGHIJKLMNOP"], 2),
    "sku,name,image_path": lambda r, i, word: [f"S{r.randrange(10**7)}", word, f"img/{i % 5}/{i}.png"],
    "title,genres": lambda r, i, word: [word, "|".join(r.sample(["Noir", "War", "Pop", "Spy", "Kids"], 2))],
    "value,q,package": lambda r, i, word: [word, 1, r.choice(["SMD", "DIP"])] if i < 90 else ["", "", word],
    "zip,place": lambda r, i, word: [r.randrange(10_000, 99_999), word],
    "name,value": lambda r, i, word: [word, round(r.uniform(1, 30), r.randint(0, 2))],
    "player,level": lambda r, i, word: [word, r.randint(1, 4)],
    "time,speed": lambda r, i, word: [f"6/{1 + i // 20}/2024  1:{i % 20:02}:00 PM", r.randint(1, 99)],
    "account,name": lambda r, i, word: [1000 + 50 * i - i % 2 * 40, word if i else "Cash"],
    "address,host": lambda r, i, word: [f"10.0.0.{i + 1}", word],
    "id,task,predecessor": lambda r, i, word: [i + 1, word, max(1, i - r.randint(0, 2)) if i else ""],
}


@pytest.mark.parametrize("header", FLAT_TABLES)
def test_a_table_that_is_no_hierarchy_gets_none(api, header):
    tree = Tree(header)
    text = written(
        header.split(","), range(150), lambda i: FLAT_TABLES[header](tree.random, i, next(tree.words))
    )
    api.fails(None, {"file": text}, "ambiguous_columns", header_row=1)


TWO_TREES = table(
    "code,path / 1,A / 11,A > B / 111,A > C / 112,A > C > D / 12,A > C > E / 2,F / 21,F > G / 211,F > H"
)


def test_shape_chooses_among_the_previews_readings(api):
    readings = Preview(api, TWO_TREES).json["readings"]
    assert [(reading["shape"], reading["wins"]) for reading in readings[:2]] == [
        ("paths", True),
        ("codes", False),
    ]
    job = api.run(None, {"file": TWO_TREES}, shape="codes")
    assert dict(api.tuples(job, "nodes", "node_id", "parent_id"))["112"] == "11"
    assert job["spec"]["steps"][1] == readings[1]["steps"][0]
    assert (
        "levels"
        in api.fails(None, {"file": table("a,b / 1,2")}, "ambiguous_columns", shape="levels")["detail"]
    )


@pytest.mark.parametrize(
    "lines",
    [
        "row_id,employee_id,manager_id / 1,3, / 2,1,3 / 3,2,3",
        "person,mother,father / a,, / b,, / c,a,b / d,a,b",
        "from,to / a,b / b,c",
    ],
)
def test_two_close_readings_fail_with_both_ready_to_paste(api, lines):
    files = {"file": table(lines)}
    hint = api.fails(None, files, "ambiguous_hierarchy", header_row=1)["hint"]
    first, second = (
        api.run(json.loads(fields), files, header_row=1) for fields in re.findall(r"\{.*?\}", hint)
    )
    assert set(labelled_links(api, first)) != set(labelled_links(api, second))


def test_shape_goes_only_with_the_short_form(api):
    read = {"name": "source", "op": "read", "rows": [{"a": 1}]}
    assert api.fails({"shape": "levels", "steps": [read]}, None, "invalid_spec")["pointer"] == "/shape"
    assert (
        api.fails(None, {"file": TWO_TREES}, "invalid_spec", shape="codes", id="code")["pointer"] == "/shape"
    )


def test_the_users_options_go_to_the_guessed_expand(api):
    text = table("Level,Part,Qty / 0,Bike,1 / 1,Wheel,2 / 2,Spoke,32 / 2,Rim,1 / 1,Seat,1")
    job = api.run(None, {"file": text}, weight="Qty", label="Part")
    assert ("Bike", "Bike|Wheel|Spoke", 64) in api.tuples(
        job, "closure", "ancestor_id", "descendant_id", "weight"
    )


def test_indentation_beside_a_parent_column_leaves_no_trace(api):
    job = api.run(None, {"file": "id,parent,name\n1,,All\n2,1,  Food\n3,2,    Tea\n4,1,  Toys\n"})
    assert [step["op"] for step in job["steps"]] == ["read", "expand"]
    assert [column["name"] for column in job["steps"][0]["columns"]] == ["id", "parent", "name"]
    assert "indent" not in job["spec"]["steps"][0]


@pytest.mark.parametrize(
    ("lines", "links"),
    [
        ("1.10,a / 1,b / 1.2,c / 1.9,d", "1 / 1>1.2 / 1>1.9 / 1>1.10"),
        (
            "1.0,a / 1.1,b / 1.2,c / 2.0,d / 2.1,e / 2.2,f / Total,",
            "1.0 / 2.0 / 1.0>1.1 / 1.0>1.2 / 2.0>2.1 / 2.0>2.2",
        ),
        (
            "11,a / 111,b / 31-33,c / 311,d / 3111,e / 332,f",
            "11 / 31-33 / 11>111 / 31-33>311 / 31-33>332 / 311>3111",
        ),
    ],
)
def test_codes_keep_their_spelling_and_outlines_their_order(api, lines, links):
    job = api.run(None, {"file": table("code,title / " + lines)}, odd_rows="keep", header_row=1)
    found = api.tuples(job, "nodes", "parent_id", "node_id")
    assert " / ".join(f"{parent}>{node}" if parent else node for parent, node in found) == links


@pytest.mark.parametrize(
    ("lines", "tops"),
    [
        ("Material,Part,Qty / ,,- / Bike,Wheel,2 / Bike,Seat,1 / Wheel,Spoke,32 / Wheel,Rim,1", ["Bike"]),
        ("Material,Component / 1,2 / 1,3 / 2,4 / 2,5 / 3,5 / 3,6", ["1"]),
        (
            "No,Task,Days / 1,Build,NaN / 1.1,Dig,25 / 1.2,Pour,3 / 1.2.1,Mix,14 / 2,Sell,7 / 2.1,List,90",
            ["1", "2"],
        ),
        ("Code,Title / A,Farming / 01,Crops / 011,Grain / 02,Woods / B,Mining / 05,Coal", ["A", "B"]),
    ],
)
def test_tops_are_found_among_stray_cells_small_numbers_and_sections(api, lines, tops):
    job = api.run(None, {"file": table(lines)}, odd_rows="keep")
    assert [node for node, parent in api.tuples(job, "nodes", "node_id", "parent_id") if not parent] == tops


@pytest.mark.parametrize(
    ("lines", "links"),
    [
        (
            "term,is_a / A1, / B1,A1 / C1,A1 / D1,B1|C1 / E1,B1|C1 / F1,B1",
            "A1>B1 A1>C1 B1>D1 C1>D1 B1>E1 C1>E1 B1>F1",
        ),
        (
            "Material,Component,Qty / Bike,Wheel,2 / Cart,Wheel,4 / Bike,Seat,1 / Cart,Board,1",
            "Bike>Wheel Cart>Wheel Bike>Seat Cart>Board",
        ),
        ("Material,Component / 10,71 / 20,71 / 10,83 / 20,95", "10>71 20>71 10>83 20>95"),
        (
            "Left,Right / ,Bike / ,Cart / Bike,Wheel / Cart,Wheel / Bike,Axle / Cart,Axle / "
            "Wheel,Rim / Axle,Nut",
            "Bike>Wheel Cart>Wheel Bike>Axle Cart>Axle Wheel>Rim Axle>Nut",
        ),
        (
            "Code,Title / A00-B99,a / A00-A09,b / A00,c / A01,d / A15-A19,e / A15,f",
            "A00-B99>A00-A09 A00-B99>A15-A19 A00-A09>A00 A00-A09>A01 A15-A19>A15",
        ),
        (
            "CN=Ann,OU=Law,DC=x / CN=Bo,OU=Law,DC=x / CN=Cy,OU=IT,DC=x / CN=Di,OU=IT,DC=x",
            "DC=x>OU=Law DC=x>OU=IT OU=Law>CN=Ann OU=Law>CN=Bo OU=IT>CN=Cy OU=IT>CN=Di",
        ),
        (
            "Town,Zone,Land / a,N,P / b,N,P / c,N,Q / d,N,Q / e,S,R / f,S,R / g,S,U / h,S,U",
            "N>P N>Q S>R S>U P>a P>b Q>c Q>d R>e R>f U>g U>h",
        ),
        (
            "Region,Country,Sales / EU,FR,10 / EU,ES,5 / EU,Total,15 / AS,JP,7 / AS,IN,4 / "
            "AS,Total,11 / Grand Total,,26",
            "EU>FR EU>ES AS>JP AS>IN",
        ),
        (
            "Division,Division email,Team,Unit / N,a@x,P,a / N,a@x,P,b / N,b@x,Q,c / N,b@x,Q,d / "
            "N,b@x,R,e / S,c@x,U,f / S,c@x,U,g",
            "N>P N>Q N>R S>U P>a P>b Q>c Q>d R>e U>f U>g",
        ),
    ],
)
def test_small_files_give_their_links(api, lines, links):
    job = api.run(None, {"file": table(lines)})
    labels = dict(api.tuples(job, "nodes", "node_id", "node_id" if "Title" in lines else "label"))
    pairs = api.tuples(job, "closure", "ancestor_id", "descendant_id", "distance")
    found = [f"{labels[a] or a}>{labels[b] or b}" for a, b, distance in pairs if distance == 1]
    assert sorted(found) == sorted(links.split())


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("screws", [0, 1])
def test_a_large_table_gives_one_tree_whether_or_not_its_head_draws_it(api, is_shuffled, screws):
    count = 18_000
    rows = [(f"U{node}", f"U{(node - 1) // 5}") for node in range(1, count)]
    rows += [(f"Screw {node % 7}", f"U{node}") for node in range(count // 2 * screws)]
    if is_shuffled:
        Random(1).shuffle(rows)
    found = summary_of(api.run(None, {"file": written(["Left", "Right"], rows, list)}, dry_run=True))
    assert (found["nodes"], found["tops"]) == (count + 7 * screws, 1)


@pytest.mark.parametrize(
    "document",
    [
        {"Assets": ["Current", "Plant"], "Current": ["Cash", "Bank"], "Debts": ["Loans"]},
        [
            {"name": name, "owner": owner and {"name": owner}}
            for owner, names in [
                (None, "Assets Debts"),
                ("Assets", "Current Plant"),
                ("Current", "Cash Bank"),
            ]
            for name in names.split()
        ],
    ],
)
def test_json_links_are_found_by_their_values(api, document):
    links = labelled_links(api, api.run(None, {"file": ("tree.json", json.dumps(document))}))
    assert {("Assets", "Current"), ("Current", "Cash")} <= set(links)
    assert sorted(label for parent, label in links if not parent) == ["Assets", "Debts"]


def test_settings_are_a_tree_only_on_request(api):
    settings = {"server": {"host": "a", "port": 80, "tls": {"on": True}}, "log": {"file": "b"}}
    files = {"file": ("settings.json", json.dumps(settings))}
    api.fails(None, files, "ambiguous_columns")
    assert ("tls", "on") in labelled_links(api, api.run(None, files, rows_key="*"))


def test_a_published_bill_of_materials_needs_no_header(api, shared):
    file = shared / "data/hierarchies/adventureworks-bom/BillOfMaterials.csv"
    found = summary_of(api.run(None, {"file": file.read_bytes()}, dry_run=True))
    assert (found["nodes"], found["tops"]) == (325, 97)


def test_a_short_staircase_may_skip_a_level_in_one_branch(api):
    job = api.run(None, {"file": (ROOT / "examples/catalogue.csv").read_text()})
    parents = dict(api.tuples(job, "nodes", "node_id", "parent_id"))
    assert [node for node, parent in parents.items() if not parent] == ["Trees", "Tools"]
    assert (parents["Trees|Pear|Other"], parents["Tools|Grafting knife"]) == ("Trees|Pear", "Tools")


def test_a_parents_label_holds_while_its_row_does(api):
    text = table(
        "parent,parent_name,child,valid_from,valid_to / 1,All,2,2023-01-01, / 1,All,3,2023-01-01,2023-12-31"
        " / 2,Food,3,2024-01-01,"
    )
    job = api.run({"valid": {"from": "valid_from", "to": "valid_to"}}, {"file": text})
    labels = api.tuples(job, "nodes", "node_id", "label", "valid_from")
    assert {("1", "All", "2023-01-01"), ("2", "2", "2023-01-01"), ("2", "Food", "2024-01-01")} <= set(labels)


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({"code": "a", "code_step": 0}, "invalid_spec", "at least 1"),
        ({"path": "a", "sort_codes": True}, "invalid_spec", '"sort_codes" needs "code"'),
        ({"path": "a", "names": ["a", "b"]}, "invalid_spec", "one for each"),
        ({"label": "a", "depth": "b", "depth_names": ["Epic"]}, "invalid_value", '"Bug" is not in'),
    ],
)
def test_nest_refuses_options_that_do_not_fit(api, options, code, words):
    read = {"name": "rows", "op": "read", "rows": [{"a": "x", "b": "Bug"}]}
    spec = {"steps": [read, {"name": "nested", "op": "nest", "input": "rows"} | options]}
    assert words in api.fails(spec, None, code)["detail"]


def test_split_parts_an_id_that_nest_wrote(api):
    steps = [
        {"name": "rows", "op": "read", "rows": [{"a": "x|y", "b": "c:\\d"}]},
        {"name": "nested", "op": "nest", "input": "rows", "levels": ["a", "b"]},
        {"name": "parts", "op": "split", "input": "nested.rows", "column": "node_id", "separator": "|"},
    ]
    assert api.tuples(api.run({"steps": steps}), "result", "node_id") == [("x|y",), ("c:\\d",)]


def manual_examples():
    """Each pair of a file and its tree that the manual shows side by side."""
    page = (ROOT / "docs/shapes.md").read_text()
    for block in re.findall(r"```text\n(.*?)```", page, re.S):
        sides = [line.partition("│") for line in block.splitlines()]
        file = "".join(left.rstrip() + "\n" for left, _, _ in sides if left.strip())
        yield pytest.param(
            file, [right[2:] for _, _, right in sides if right.strip()], id=file.split("\n")[0]
        )


@pytest.mark.parametrize(("file", "outline"), list(manual_examples()))
def test_the_manuals_files_give_its_trees(api, file, outline):
    job = api.run(None, {"file": ("file.txt", file)}, add="sort_order")
    nodes = sorted(api.tuples(job, "nodes", "sort_order", "level", "label"))
    assert ["  " * level + label for _, level, label in nodes] == outline


def test_published_files_need_no_options(api, shared):
    folder = shared / "data/shapes"
    for entry in json.loads((folder / "index.json").read_text()):
        job = api.run(None, {"file": (entry["file"], (folder / entry["file"]).read_bytes())}, dry_run=True)
        found = summary_of(job) | job["steps"][-1]["ports"]
        figures = ("nodes", "tops", "closure", "max_level")
        assert [found[name] for name in figures] == [entry[name] for name in figures], entry["file"]
