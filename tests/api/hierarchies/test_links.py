"""The rules along the links: their refusals, their limits, and how they meet the other options."""

from decimal import Decimal

import pytest
from expanding import expand, refuse, tree_job

BILL = "id,parent,qty,phantom / Cart,,1,false / Kit,Cart,2,true / Bolt,Kit,3,false / Seat,Cart,1,false"
SOLVE = {"weight": "share", "loops": "solve"}


def with_step(text, step, **options):
    spec, files = tree_job(text, (), options)
    spec["steps"].append({"name": "last", "hierarchy": "tree"} | step)
    return spec, files


def cascade(text, tree=None, **options):
    return with_step(text, {"op": "cascade", "column": "x"} | options, **tree or {})


def total(text, of, tree, **options):
    step = {"op": "rollup", "facts": "src", "node": text.partition(",")[0], "facts_at": "all"}
    return with_step(text, step | {"measures": {"name": "x", "aggregate": "sum", "of": of}} | options, **tree)


def weights(api, job):
    rows = api.tuples(job, "closure", "ancestor_id", "descendant_id", "weight", exact=True)
    return {(ancestor, descendant): weight for ancestor, descendant, weight in rows}


def test_an_inherited_value_keeps_its_spelling_and_passes_through_a_skipped_node(api):
    text = "id,parent,code,vacant / A,,,false / B,A,007,true / C,B,,false / D,C,,false / E,A,,false"
    job = expand(api, text, "nodes", inherit=["code"], skip="vacant")
    assert api.tuples(job, "nodes", "node_id", "parent_id", "code", "code_from") == [
        ("A", None, None, None),
        ("C", "A", "007", "B"),
        ("E", "A", None, None),
        ("D", "C", "007", "B"),
    ]


def test_weight_and_skip_read_inherited_values_and_other_steps_do_not(api):
    text = "id,parent,qty,old / A,,2,false / B,A,, / C,B,, / D,A,1,true / E,D,,"
    spec, files = tree_job(text, ["closure"], {"inherit": ["qty", "old"], "weight": "qty", "skip": "old"})
    job = api.run(spec | {"outputs": spec["outputs"] | {"rows": "src"}}, files)
    assert {pair[1]: weight for pair, weight in weights(api, job).items() if pair[0] == "A"} == {
        "A": 1,
        "B": 2,
        "C": 4,
    }
    assert [row["qty"] for row in api.rows(job, "rows")] == [2, None, None, 1, None]


def test_a_clash_names_the_node_both_values_and_their_sources(api):
    text = "child,parent,money / UK,HQ,GBP / FR,HQ,EUR / Ferry,UK, / Ferry,FR,"
    problem = refuse(api, "several_matches", text, inherit=["money"])
    assert problem["detail"].startswith(
        '"Ferry" would inherit "money" as both "GBP" from "UK" and "EUR" from "FR"'
    )


def test_look_ups_go_past_a_skipped_node(api):
    job = expand(api, BILL, skip="phantom", weight="qty")
    above = api.pages(f"/v1/jobs/{job['id']}/ancestors", node="Bolt")
    assert [node["node_id"] for node in above] == ["Cart"]


@pytest.mark.parametrize(
    ("code", "text", "options"),
    [
        ("invalid_spec", BILL, {"inherit": ["parent"]}),
        ("invalid_spec", BILL, {"loops": "solve"}),
        ("unknown_column", BILL, {"inherit": ["colour"]}),
        ("type_mismatch", BILL, {"skip": "qty"}),
        ("no_start_nodes", BILL, {"skip": "true"}),
        ("several_matches", "child,parent,v / A,R,1 / B,R,1 / C,A,1 / C,B,2", {"inherit": ["v"]}),
        ("several_matches", "child,parent,v / A,R,1 / B,R,1 / C,A,1 / C,B,2", {"skip": "v = 2"}),
        (
            "routes_over_loop",
            "child,parent,share / A,P,1 / B,A,0.5 / A,B,0.1",
            SOLVE | {"skip": "child <> 'P'"},
        ),
        ("routes_over_loop", "child,parent,share / A,P,1 / A,A,0.5", SOLVE | {"skip": "child = 'A'"}),
        ("routes_over_loop", "child,parent,share / A,P,1 / A,A,1", SOLVE),
        ("routes_over_loop", "child,parent,share / A,P,1 / B,A,-2 / A,B,0.5", SOLVE),
        ("routes_over_loop", "child,parent,share / A,P,1 / B,A,0.5 / A,B,0.5", SOLVE | {"add": ["routes"]}),
        ("invalid_weight", "child,parent,share / A,P,1 / B,A,0.5 / A,B,", SOLVE),
        ("invalid_weight", "child,parent,share / A,P,1 / A,A,0.1 / A,A,0.1", SOLVE),
    ],
)
def test_expand_refuses(api, code, text, options):
    refuse(api, code, text, **options)


def test_a_dry_run_shows_the_new_columns(api):
    tree = {"inherit": ["qty"], "skip": "phantom", "weight": "qty"}
    job = api.run(
        *cascade(BILL, tree, link="parent.x * link.weight", value="coalesce(incoming, 2)"), dry_run="true"
    )
    assert "qty_from" in str(job["steps"][1]["columns"])
    assert job["steps"][2]["sample"] == [
        {"node_id": "Cart", "x": 2},
        {"node_id": "Bolt", "x": 12},
        {"node_id": "Seat", "x": 2},
    ]


def test_a_loop_that_loses_nothing_is_named_though_thirds_have_no_binary_form(api):
    text = "child,parent,share / A,P,1 / B,A,0.3 / C,A,0.7 / A,B,1 / A,C,1 / E,P,0.5 / F,E,0.5 / E,F,0.5"
    problem = refuse(api, "routes_over_loop", text, **SOLVE)
    assert 'the loop of "A", "B", "C"' in problem["detail"]


def test_a_loop_that_loses_very_little_still_has_12_places(api):
    job = expand(api, "child,parent,share / A,P,1 / B,A,1 / A,B,0.9999997", "closure", **SOLVE)
    assert weights(api, job)["P", "B"] == Decimal("3333333.333333333333")


def test_treasury_shares_count_as_far_as_the_condition_holds(api):
    text = "child,parent,share,votes / P,P,1,true / A,P,0.6,true / A,A,0.2,true / A,A,0.1,false"
    job = expand(api, text, "closure", condition="votes", **SOLVE)
    assert weights(api, job) == {("P", "P"): 1, ("P", "A"): Decimal("0.75"), ("A", "A"): 1}


def ring(size):
    links = [f"{(node + 1) % size},{node},0.999,1" for node in range(size)]
    return " / ".join(["child,parent,share,worth", "0,P,1,0", *links])


def test_a_loop_of_2000_nodes_is_solved(api):
    job = api.run(*total(ring(2000), "worth", SOLVE))
    assert api.tuples(job, exact=True)[0] == ("P", 1000)


def test_a_loop_past_the_limit_is_refused(api):
    assert "limit of 3000 nodes" in refuse(api, "routes_over_loop", ring(3001), "nodes", **SOLVE)["detail"]


def test_a_long_chain_of_skipped_nodes_under_many_parents(api):
    size = 5000
    rows = (
        [f"s0,top{n},1" for n in range(size)] + [f"s{n + 1},s{n},1" for n in range(size)] + [f"end,s{size},2"]
    )
    job = expand(api, " / ".join(["child,parent,qty", *rows]), "edges", skip="child LIKE 's%'", weight="qty")
    assert api.tuples(job, "edges", "child_id", "weight") == [("end", 2)] * size


def test_a_product_along_a_path_may_overflow(api):
    text = " / ".join(["child,parent,qty", *(f"{n + 1},{n},1000000000000" for n in range(4))])
    assert refuse(api, "overflow", text, "paths", weight="qty")["pointer"].endswith("/weight")


def test_facts_of_a_skipped_node_are_not_dropped_in_silence(api):
    assert '"skip"' in api.fails(*total(BILL, "qty", {"skip": "phantom"}), "unmatched_facts")["hint"]


def test_the_longest_route_by_group_and_past_64_bits(api):
    most = 2**63 - 1
    text = f"id,parent,days,way / A,,{most},sea / B,A,{most},sea / C,A,1,air / D,A,2,air / E,C,5,air"
    job = api.run(*total(text, "days", {}, shared="longest", by=["way"]))
    assert [row for row in api.tuples(job, exact=True) if row[0] == "A"] == [
        ("A", "sea", 2 * most),
        ("A", "air", 6),
    ]


def test_a_cascade_of_text_hands_rights_down_with_overrides(api):
    text = "id,parent,own / A,,read / B,A, / C,B,write / D,C,"
    job = api.run(*cascade(text, type="text", value="coalesce(own, incoming)"))
    assert api.tuples(job) == [("A", "read"), ("B", "read"), ("C", "write"), ("D", "write")]


def test_a_budget_is_shared_out_down_a_deep_chain(api):
    text = " / ".join(["id,parent", "0,", *(f"{n + 1},{n}" for n in range(2000))])
    job = api.run(
        *cascade(text, link="parent.x * 0.999 / parent.child_count", value="coalesce(incoming, 1000)")
    )
    assert api.tuples(job)[-1][1] == pytest.approx(1000 * 0.999**2000, rel=1e-9)


@pytest.mark.parametrize(("rule", "wanted"), [("sum", 5), ("first", 2)])
def test_a_repeated_link_follows_duplicate_weights(api, rule, wanted):
    text = "child,parent,qty / B,A,2 / B,A,3"
    job = api.run(
        *cascade(text, {"duplicate_weights": rule}, link="parent.x * qty", value="coalesce(incoming, 1)")
    )
    assert api.tuples(job) == [("A", 1), ("B", wanted)]


SHARED = "child,parent,qty,word / A,R,1,a / B,R,1,b / C,A,2, / C,B,3,"
LOOP = "child,parent / A,R / B,A / A,B"


@pytest.mark.parametrize(
    ("code", "job"),
    [
        ("several_matches", cascade(SHARED, value="qty")),
        ("several_matches", cascade(SHARED, type="text", value="coalesce(word, incoming)")),
        ("type_mismatch", cascade(SHARED, value="word")),
        ("type_mismatch", cascade(SHARED, type="text", combine="sum", value="incoming")),
        ("unknown_column", cascade(SHARED, link="parent.y", value="incoming")),
        ("invalid_spec", cascade(SHARED, column="", value="1")),
        ("invalid_spec", cascade(BILL, {"skip": "phantom"}, link="parent.x * qty", value="incoming")),
        ("invalid_weight", cascade("child,parent,qty / B,A,2 / B,A,3", link="qty", value="incoming")),
        ("hierarchy_problems", cascade(LOOP, value="1")),
        ("routes_over_loop", cascade(LOOP, {"loops": "keep"}, value="1")),
        ("routes_over_loop", total(LOOP, "1", {"loops": "keep"}, shared="longest")),
    ],
)
def test_steps_over_a_hierarchy_refuse(api, code, job):
    api.fails(*job, code)


@pytest.mark.parametrize(
    ("options", "shared"), [({}, "longest"), ({"weight": "1", "loops": "solve"}, "per_route")]
)
def test_subtotals_are_refused_however_a_sum_climbs(api, options, shared):
    spec, files = tree_job("id,parent,v / T,,10 / A,T,7 / B,T,3 / a,A,3 / b,A,4", (), options)
    measures = [{"name": "v", "aggregate": "sum", "of": "v"}]
    rollup = {"name": "sums", "op": "rollup", "hierarchy": "tree", "facts": "tree.nodes", "node": "node_id"}
    spec["steps"].append(rollup | {"measures": measures, "shared": shared})
    spec["outputs"] = {"sums": "sums"}
    api.fails(spec, files, "counted_twice")
    spec["steps"][-1]["facts_at"] = "leaves"
    assert api.tuples(api.run(spec, files), "sums", "node_id", "v")[0] == (
        "T",
        4 if shared == "longest" else 10,
    )


def test_many_parents_do_not_each_walk_a_skipped_ladder(api):
    """Each rung has two ways down and a kept parent of its own, so the walks would take 400 million steps."""
    rungs = 14000
    lines = ["child,parent"]
    for n in range(rungs):
        lines += [f"s{n}a,top{n}", *(f"s{n + 1}{low},s{n}{high}" for low in "ab" for high in "ab")]
    lines += [f"x,s{rungs}a", f"y,s{rungs}b"]
    job = expand(api, " / ".join(lines), "edges", child="child", skip="child LIKE 's%'")
    assert set(api.tuples(job, "edges", "parent_id", "child_id")) == {
        (f"top{n}", end) for n in range(rungs) for end in "xy"
    }
