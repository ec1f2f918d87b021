"""With no option to say otherwise, a hierarchy that feeds a result gives the right one or is refused."""

import uuid
from random import Random

import pytest
from analysis import csv_text, lineage_of
from expanding import expand, problems_of, refuse, table
from table_steps import fail_steps, run_steps

TOTAL = {"name": "total", "aggregate": "sum", "of": "v"}


def tree(text, **options):
    node = text.partition(",")[0]
    return {"name": "tree", "op": "expand", "input": "links", node: node, "parent": "parent"} | options


def rollup(facts="facts", node="node", measure=TOTAL, **options):
    return {
        "op": "rollup",
        "hierarchy": "tree",
        "facts": facts,
        "node": node,
        "measures": [measure],
    } | options


def feed(how):
    """The steps after `tree`, and the outputs."""
    target = {"table": f"public.fed_{uuid.uuid4().hex}"}
    passed = {"name": "passed", "op": "filter", "input": "tree.closure", "condition": "distance >= 0"}
    count = {"name": "n", "aggregate": "count_all"}
    return {
        "target": ([], {"o": {"from": "tree.closure", "target": target}}),
        "later_target": ([passed], {"o": {"from": "passed", "target": target}}),
        "rollup": ([rollup("tree", "node_id", count)], None),
        "diff": ([{"op": "diff", "before": "tree", "after": "tree"}], None),
    }[how]


LOST_LOOP = "id,parent / T, / A,B / B,A / C,B"
REACHED_LOOP = "id,parent / T, / A,T / B,A / A,B"
ORPHAN = "id,parent / T, / A,T / B,t"
TWO_LABELS = "id,parent,name / T,,Top / U,,Up / A,T,Ada / A,U,Abe"


@pytest.mark.parametrize("how", ["target", "later_target", "rollup", "diff"])
def test_whatever_a_faulty_hierarchy_feeds_is_refused(api, how):
    steps, outputs = feed(how)
    files = {"links": table(LOST_LOOP)}
    error = fail_steps(api, files, "hierarchy_problems", tree(LOST_LOOP), *steps, outputs=outputs)
    assert error["detail"].endswith("2 cycle, 1 below_cycle") and error["step"] == "tree"
    assert problems_of(api, error, "node_id") == [("A",), ("B",), ("C",)]


@pytest.mark.parametrize(
    ("text", "stated", "row", "remedy"),
    [
        (LOST_LOOP, {"loops": "keep"}, 3, {"fail_on": []}),
        (REACHED_LOOP, {"orphans": "root"}, 4, {"loops": "cut"}),
        (ORPHAN, {"loops": "cut"}, 4, {"orphans": "root"}),
        (ORPHAN, {}, 4, {"fail_on": ["cycle"]}),
        (TWO_LABELS, {}, 5, {"label": "id"}),
        (TWO_LABELS.replace("id,", "child,"), {}, 5, {"fail_on": []}),
        ("child,parent / A,T / B,a", {}, 3, {"orphans": "root"}),
        ("child,parent / A,T / B,T / C,A; B", {}, 4, {"orphans": "root"}),
        ("child,parent / T,NULL / A,T", {}, 2, {"root_values": ["NULL"]}),
    ],
)
def test_a_refusal_names_the_row_and_the_option_that_settles_it(api, text, stated, row, remedy):
    files, (steps, _) = {"links": table(text)}, feed("rollup")
    error = fail_steps(api, files, "hierarchy_problems", tree(text, **stated), *steps)
    assert error["location"]["row"] == row and f'"{next(iter(remedy))}"' in error["hint"]
    assert api.tuples(run_steps(api, files, tree(text, **stated, **remedy), *steps))
    assert api.tuples(run_steps(api, files, tree(text, **stated)), "nodes"), "to look is no fault"


@pytest.mark.parametrize(
    ("text", "options", "size"),
    [
        ("id,parent / T,T / A,T", {}, 2),
        ("id,parent,name / T,,Top / A,T,Ada / B,T,Bo / B,A,Bo / B,A,", {}, 3),
        ("id,parent,name,old / T,,Top,0 / A,T,Ada,1 / A,T,Abe,0", {"condition": "old = 0"}, 2),
        ("id,parent / A,B / B,A / C,B", {"start": "id = 'A'", "loops": "cut"}, 3),
        ("child,parent / 1,0 / 2,1", {}, 3),
        ("child,parent / A,root", {}, 2),
        ("child,parent / Food,Food; Drink / Drink,Food; Drink", {}, 3),
        ("child,parent / 1.0,1 / 1.1,1", {}, 3),
    ],
)
def test_ordinary_hierarchies_are_not_refused(api, text, options, size):
    job = run_steps(api, {"links": table(text)}, tree(text, **options), *feed("rollup")[0])
    assert api.tuples(job)[0][1] == size


def test_a_weighted_loop_is_cut_only_on_request(api):
    text = "child,parent,share / A,P,0.8 / B,A,0.5 / A,B,0.1"
    error = refuse(api, "routes_over_loop", text, weight="share", fail_on=[])
    assert error["location"]["row"] == 4 and '"loops"' in error["hint"]
    job = expand(api, text, "closure", weight="share", loops="cut")
    assert ("P", "B", 2, 0.4) in api.tuples(job, "closure")


BRANCHES = "id,parent,open / T,,1 / A,T,1 / B,T,0 / C,B,1"


@pytest.mark.parametrize(
    ("links", "options", "node"),
    [
        (BRANCHES, {}, "Q"),
        (BRANCHES, {}, ""),
        (BRANCHES, {"start": "id = 'A'"}, "Q"),
        (BRANCHES + " / D,gone,1 / E,D,1", {"orphans": "drop"}, "E"),
        (BRANCHES + " / D,E,1 / E,D,1", {"fail_on": [], "max_depth": 1}, "E"),
    ],
)
def test_a_fact_is_lost_only_on_request(api, links, options, node):
    files = {"links": table(links), "facts": table(f"node,v / A,1 / {node},99")}
    hierarchy = tree(links, **options)
    error = fail_steps(api, files, "unmatched_facts", hierarchy, rollup())
    assert error["location"] == {"file": "facts.csv", "row": 3, "column": "node"}
    assert '"on_unmatched"' in error["hint"]
    assert api.tuples(run_steps(api, files, hierarchy, rollup(on_unmatched="ignore")))[0][1] == 1
    reader = {"op": "distinct", "input": "up.unmatched"}
    assert api.tuples(run_steps(api, files, hierarchy, rollup(name="up"), reader)) == [(node or None, 99)]
    fail_steps(api, files, "unmatched_facts", hierarchy, rollup(name="up", on_unmatched="fail"), reader)


@pytest.mark.parametrize("options", [{"start": "id = 'A'"}, {"condition": "open = 1"}, {"max_depth": 1}])
def test_facts_that_are_left_out_on_purpose_are_no_fault(api, options):
    files = {"links": table(BRANCHES), "facts": table("node,v / A,1 / C,99")}
    assert api.tuples(run_steps(api, files, tree(BRANCHES, **options), rollup()))[0][1] == 1


def test_facts_saved_as_floats_find_ids_that_are_all_whole(api):
    files = {"links": table("id,parent / 1, / 2,1"), "facts": table("node,v / 2.0,5 / 1.0,1")}
    assert api.tuples(run_steps(api, files, tree("id"), rollup())) == [("1", 6), ("2", 5)]


@pytest.mark.parametrize("seed", range(6))
def test_subtotals_are_told_from_parents_own_amounts(api, seed):
    """The statement has signs, two years, some headings without a figure, and lines that are rounded."""
    random = Random(seed)
    parents = [None, 0, 0, *(random.randrange(node) for node in range(3, 25))]
    signs = [random.choice([1, 1, -1]) for _ in parents]
    links = csv_text(["id", "parent", "sign"], zip(range(25), parents, signs, strict=True))
    printed, own, tops = [], [], []
    for year in (2023, 2024):
        totals = [0 if node in parents else random.randint(10**5, 10**6) for node in range(25)]
        for node in range(24, 0, -1):
            totals[parents[node]] += signs[node] * totals[node]
        for node, total in enumerate(totals):
            if node not in parents or random.random() < 0.8:
                is_rounded = parents.count(node) > 1 and parents.count(parents[node]) > 1
                printed.append((node, year, total + is_rounded * random.randint(-1, 1)))
            own.append((node, year, random.randint(10**5, 10**6)))
        tops.append(("0", year, totals[0]))
    hierarchy = tree("id", weight="sign")
    files = {"links": links, "facts": csv_text(["node", "year", "v"], printed)}
    assert '"facts_at"' in fail_steps(api, files, "counted_twice", hierarchy, rollup(by="year"))["hint"]
    assert api.tuples(run_steps(api, files, hierarchy, rollup(by="year", facts_at="leaves")))[:2] == tops
    assert api.tuples(run_steps(api, files, hierarchy, rollup(by="year", facts_at="all")))[:2] != tops
    files["facts"] = csv_text(["node", "year", "v"], own)
    assert len(api.tuples(run_steps(api, files, hierarchy, rollup(by="year")))) == 50


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("T,,1 / A,T,1 / B,A,1 / C,B,1", 4),
        ("T,,0 / A,T,0 / B,T,0", 0),
        ("T,,1001 / A,T,500 / B,T,500", 2001),
        ("T,,9 / A,T,5 / B,A,2 / C,A,3 / D,T,7 / E,D,1", 27),
        ("T,,5 / A,T,2 / B,T,3", None),
        ("T,,0.3 / A,T,0.1 / B,T,0.2", None),
        ("T,, / A,T,17 / B,A,17 / C,T,40 / D,C,40", None),
    ],
)
def test_equal_amounts_that_may_be_chance_are_no_subtotals(api, rows, total):
    files, steps = {"links": table(f"id,parent,v / {rows}")}, (tree("id"), rollup("links", "id"))
    if total is None:
        assert fail_steps(api, files, "counted_twice", *steps)["location"]["row"] in (2, 3)
    else:
        assert api.tuples(run_steps(api, files, *steps))[0] == ("T", total)


BILL = "child,parent,qty,v / Wheel,Cart,4, / Bolt,Cart,6,2 / Bolt,Wheel,1,2"
KEPT = {"name": "kept", "op": "filter", "input": "links", "condition": "qty > 0"}


@pytest.mark.parametrize("aggregate", ["sum", "count", "mean"])
@pytest.mark.parametrize(
    ("facts", "node"), [("links", "child"), ("kept", "child"), ("tree.edges", "child_id"), ("copy", "child")]
)
def test_a_shared_node_is_not_counted_for_each_row_that_lists_it(api, facts, node, aggregate):
    steps = KEPT, tree(BILL), rollup(facts, node, TOTAL | {"aggregate": aggregate})
    error = fail_steps(api, {"links": table(BILL), "copy": table(BILL)}, "counted_twice", *steps)
    assert '"Bolt"' in error["detail"] and '"tree.nodes"' in error["hint"] and error["location"]["row"] == 4


def test_postings_of_a_shared_node_are_not_taken_for_a_copy_of_the_hierarchy(api):
    files = {"links": table(BILL), "facts": table("node,v / Cart,1 / Bolt,20 / Bolt,300")}
    assert api.tuples(run_steps(api, files, tree(BILL), rollup()))[0] == ("Cart", 321)


@pytest.mark.parametrize(
    ("step", "total"),
    [
        (rollup("tree.nodes", "node_id"), 20),
        (rollup("links", "child", facts_at="all"), 40),
        (rollup("links", "child", TOTAL | {"aggregate": "max"}), 2),
        (rollup("links", "parent"), 10),
    ],
)
def test_the_cost_of_a_bill_of_materials(api, step, total):
    assert api.tuples(run_steps(api, {"links": table(BILL)}, tree(BILL, weight="qty"), step))[0] == (
        "Cart",
        total,
    )


def test_several_rows_under_one_parent_are_facts_unless_they_carry_weights(api):
    files = {"links": table("child,parent,v / A,T,2 / A,T,2")}
    assert api.tuples(run_steps(api, files, tree("child"), rollup("links", "child")))[0] == ("T", 4)
    weighed = tree("child", weight="3", duplicate_weights="sum")
    fail_steps(api, files, "counted_twice", weighed, rollup("links", "child"))


@pytest.mark.parametrize(
    ("old_options", "options", "columns"),
    [
        ({}, {}, ["weight", "label"]),
        ({"weight": None}, {}, ["label"]),
        ({"label": None}, {}, ["weight"]),
        ({}, {"compare": []}, []),
        ({}, {"compare": ["weight", "weight"]}, ["weight"]),
    ],
)
def test_diff_compares_labels_and_weights(api, old_options, options, columns):
    files = {
        "old": table(
            "child,parent,qty,what / Wheel,Cart,4,w / Bolt,Cart,6,b / Bolt,Wheel,1,b / Bar,Wheel,1,Bar"
        ),
        "new": table(
            "child,parent,qty,what / Wheel,Cart,4.0,w / Bolt,Cart,6,b / Bolt,Wheel,2,b / Bar,Wheel,1,Grip"
        ),
    }
    both = tree("child", weight="qty", label="what")
    steps = both | {"name": "was", "input": "old"} | old_options, both | {"name": "now", "input": "new"}
    job = run_steps(api, files, *steps, {"op": "diff", "before": "was", "after": "now"} | options)
    changes = {
        "weight": ("Bolt", "Wheel", "weight", "1", "2"),
        "label": ("Bar", "Wheel", "label", "Bar", "Grip"),
    }
    shown = api.tuples(job, "result", "node_id", "new_parent_id", "column", "old_value", "new_value")
    assert shown == [changes[column] for column in columns]
    assert ("new.qty" in lineage_of(api, job)["new_value"][0]) == ("weight" in columns)


def test_the_problems_of_a_faulty_hierarchy_can_be_published(api):
    outputs = {"o": {"from": "tree.problems", "target": {"table": f"public.fed_{uuid.uuid4().hex}"}}}
    job = run_steps(api, {"links": table(LOST_LOOP)}, tree(LOST_LOOP), outputs=outputs)
    assert job["outputs"]["o"]["published"]["rows"] == 3


def test_a_weight_on_a_link_to_itself_is_not_dropped_unasked(api):
    def weigh(**options):
        return tree("child", weight="qty", **options), rollup()

    files = {"links": table("child,parent,qty / T,T,1 / A,T,2 / A,A,0.5"), "facts": table("node,v / A,10")}
    error = fail_steps(api, files, "routes_over_loop", *weigh())
    assert error["location"]["row"] == 4 and '"loops"' in error["hint"]
    for options, total in ({"loops": "cut"}, 20), ({"condition": "qty >= 1"}, 20), ({"loops": "solve"}, 40):
        assert api.tuples(run_steps(api, files, *weigh(**options)))[0] == ("T", total)


def test_a_column_that_nest_left_out_is_explained_in_later_steps(api):
    nest = {"name": "links", "op": "nest", "input": "sales", "levels": ["a", "b"]}
    steps = nest, tree("id", id="node_id", parent="parent_id"), rollup("tree.nodes", "node_id")
    error = fail_steps(api, {"sales": table("a,b,v / x,p,1 / x,p,2")}, "unknown_column", *steps)
    assert '"links.rows"' in error["hint"]
