"""The rules and ports of `expand`, each on a table small enough to check by eye."""

from decimal import Decimal

import pytest
from expanding import expand, refuse, summary_of
from table_steps import column_names, warnings_of

PLACE = ("node_id", "parent_id", "level")
SHARED_PART = "child,parent,qty / bolt,cart,4 / wheel,cart,3 / bolt,wheel,2.50 / rim,wheel,1"
LOOP = "child,parent,qty / oak,wood,1 / bark,oak,1 / moss,bark,1 / oak,moss,1"


def test_parents_come_before_their_children(api):
    job = expand(api, "id,parent / twig,bough / bough,trunk / trunk, / root,")
    assert set(job["outputs"]) == {"nodes", "closure"}
    assert api.tuples(job, "nodes", *PLACE, "root_id", "is_leaf", "child_count") == [
        ("trunk", None, 0, "trunk", False, 1),
        ("root", None, 0, "root", True, 0),
        ("bough", "trunk", 1, "trunk", False, 1),
        ("twig", "bough", 2, "trunk", True, 0),
    ]
    assert sorted(api.tuples(job, "closure")) == [
        ("bough", "bough", 0),
        ("bough", "twig", 1),
        ("root", "root", 0),
        ("trunk", "bough", 1),
        ("trunk", "trunk", 0),
        ("trunk", "twig", 2),
        ("twig", "twig", 0),
    ]
    assert (job["problems"], job["cycles"], job["warnings"]) == ({}, 0, [])


@pytest.mark.parametrize(
    ("text", "options", "nodes", "problems"),
    [
        ("id,parent / 3,0 / 4,3", {"root_values": [0]}, "3 3>4", {}),
        ("id,parent / 3,0 / 4,3", {}, "3 3>4", {"orphan": 1}),
        ("id,parent / 0, / 4,0", {}, "0 0>4", {}),
        ('id,parent / p,"" / q,p', {}, "p p>q", {}),
        ("id,parent / p,p / q,p", {}, "p p>q", {"self_parent": 1}),
        ("id,parent / p, / ,p", {}, "p", {"missing_id": 1}),
        ("id,parent / p, / q,gone / r,q", {"orphans": "drop"}, "p", {"orphan": 1, "unreached": 2}),
        ("id,parent / p, / q,gone", {"orphans": "adopt", "adopt_into": "p"}, "p p>q", {"orphan": 1}),
        ("child,parent / r,q / q,p", {}, "p p>q q>r", {}),
        ("child,parent / q,p / q,p", {}, "p p>q", {"duplicate_edge": 1}),
        ("id,parent / 02, / 2, / 2.5,02 / 2.50,2", {}, "02 2 02>2.5 2>2.50", {}),
        ("id,parent / 2, / 2.5,2 / 2.50,2 / 3,2.50", {}, "2 2>2.5 2>2.50 2.50>3", {}),
        (f"id,parent / {10**24}, / {10**24 + 1},{10**24}", {}, f"{10**24} {10**24}>{10**24 + 1}", {}),
        ("id,parent / p, / q,p / r,q", {"start": "id = 'q'"}, "q q>r", {}),
        ("id,parent / p, / q,p / r,q", {"start": "id <> 'q'"}, "p p>q q>r", {}),
        (
            "child,parent,until / q,p,2019 / q,p, / r,q,2020",
            {"condition": "until IS NULL"},
            "p p>q",
            {"unreached": 1},
        ),
        ("id,parent,n / p,,2 / q,p,1 / r,p,3", {"condition": "n > parent.n"}, "p p>r", {"unreached": 1}),
    ],
)
def test_which_rows_give_roots_and_edges(api, text, options, nodes, problems):
    job = expand(api, text, "nodes", **options)
    got = [">".join(filter(None, pair)) for pair in api.tuples(job, "nodes", "parent_id", "node_id")]
    assert (" ".join(got), job["problems"]) == (nodes, problems)


def test_a_shared_part_is_no_loop_and_loads_after_both_parents(api):
    job = expand(api, SHARED_PART, add=["max_distance", "routes", "descendant_count"], weight="qty")
    assert api.tuples(job, "nodes", *PLACE, "load_level", "descendant_count", "qty") == [
        ("cart", None, 0, 0, 3, None),
        ("wheel", "cart", 1, 1, 2, 3),
        ("bolt", "cart", 1, 2, 0, 4),
        ("rim", "wheel", 2, 2, 0, 1),
    ]
    assert ("cart", "bolt", 1, 2, 2, 11.5) in api.tuples(job, "closure")
    assert (job["problems"], job["cycles"]) == ({"multiple_parents": 1}, 0)


def test_a_loop_is_cut_where_it_closes(api):
    job = expand(api, LOOP, "edges", "closure", "cyclic_paths")
    assert [edge[:2] for edge in api.tuples(job, "edges") if edge[2]] == [("moss", "oak")]
    assert job["outputs"]["closure"]["rows"] == 4 + 3 + 2 + 1
    assert api.tuples(job, "cyclic_paths") == [("wood", "oak", 4, "wood|oak|bark|moss|oak")]


def test_a_row_that_leads_back_to_the_root_costs_no_other_edge(api):
    job = expand(api, "child,parent / p, / q,p / r,p / r,q / p,r", "edges")
    assert [edge[:2] for edge in api.tuples(job, "edges") if edge[2]] == [("r", "p")]


def test_a_kept_loop_gives_full_reachability(api):
    closure = api.tuples(expand(api, LOOP, "closure", loops="keep"), "closure")
    assert sorted(row[1:] for row in closure if row[0] == "moss") == [("bark", 2), ("moss", 0), ("oak", 1)]


@pytest.mark.parametrize("options", [{"add": ["routes"]}, {"add": ["max_distance"]}, {"weight": "qty"}])
def test_routes_are_not_measured_over_a_kept_loop(api, options):
    error = refuse(api, "routes_over_loop", LOOP, loops="keep", **options)
    assert error["pointer"] == f"/steps/1/{next(iter(options))}"


def test_a_depth_limit_warns_only_when_it_leaves_something_out(api):
    for depth, rows, warnings in ((1, 2, 1), (2, 3, 0)):
        job = expand(api, "id,parent / p, / q,p / r,q", "nodes", max_depth=depth)
        assert (job["outputs"]["nodes"]["rows"], len(warnings_of(job, "max_depth_reached"))) == (
            rows,
            warnings,
        )


def test_a_path_condition_reads_the_start_node_and_the_level(api):
    text = "id,parent,shift / p,,day / q,p,day / r,p,night / s,r,day / t,q,day / u,t,day"
    job = expand(api, text, path_condition="shift = start.shift AND path.level < 13", first_level="10")
    assert set(job["outputs"]) == {"paths", "cyclic_paths"}
    assert api.tuples(job, "paths", "level", "path") == [(10, "p"), (11, "p|q"), (12, "p|q|t")]


def test_self_rows_can_be_left_out(api):
    job = expand(api, "id,parent / p, / q,p", "closure", "paths", include_self=False)
    assert api.tuples(job, "closure") == [("p", "q", 1)]
    assert api.tuples(job, "paths") == [("p", "q", 1, "p|q")]


def test_paths_escape_what_would_be_ambiguous(api):
    text = "id,parent,title / a > b,,One / b,a > b,T\\wo / B,b,"
    job = expand(
        api, text, "nodes", "cyclic_paths", label="title", separator=" > ", add=["path", "label_path"]
    )
    assert api.tuples(job, "nodes", "path", "label_path")[-1] == (r"a\ > b > b > B", r"One > T\\wo > B")
    assert api.tuples(job, "cyclic_paths") == []


def test_siblings_are_ordered_and_levels_spread_over_columns(api):
    text = "id,parent,rank / p,,2 / q,p,10 / r,p,9 / s,r,1 / t,,1"
    job = expand(api, text, "nodes", order_by="rank", add="sort_order", level_columns=True)
    assert sorted(api.tuples(job, "nodes", "sort_order", "level_0", "level_1", "level_2")) == [
        (1, "t", None, None),
        (2, "p", None, None),
        (3, "p", "r", None),
        (4, "p", "r", "s"),
        (5, "p", "q", None),
    ]
    job = expand(api, text, "nodes", level_columns=2, level_fill="repeat")
    assert api.tuples(job, "nodes", "level_1") == [("p",), ("t",), ("q",), ("r",), ("r",)]
    assert "level_2" not in column_names(job, "nodes")


def test_the_columns_of_a_row_keep_their_names_where_they_can(api):
    text = "node_id,parent_id,label,Level,cut / p,,P,5,x / q,p,Q,6,y"
    job = expand(api, text, "nodes", "edges", "paths", parent="parent_id", label="label", add="edge_columns")
    assert column_names(job, "nodes")[8:] == ["input_Level", "cut"]
    assert column_names(job, "edges") == [
        "parent_id",
        "child_id",
        "cut",
        "node_id",
        "label",
        "Level",
        "input_cut",
    ]
    assert api.tuples(job, "paths", "level", "input_Level") == [(0, None), (1, 6)]


def test_an_implied_row_holds_just_its_id(api):
    job = expand(api, "child,parent,note / 2,1,x", "nodes")
    assert api.tuples(job, "nodes", "child", "parent", "note") == [(1, None, None), (2, 1, "x")]
    job = expand(api, "child,parent / 2,all", "nodes")
    assert api.tuples(job, "nodes", "child") == [("all",), ("2",)]


def test_the_summary_counts_what_was_read_and_reached(api):
    job = expand(api, "id,parent / p, / q,p / r,p / s,t / t,s / ,p", "nodes")
    counts = {"rows": 6, "nodes": 5, "edges": 4, "tops": 1, "reached": 3, "max_level": 1}
    assert summary_of(job) == counts | {"levels": {"width": 1, "nodes": [1, 2]}}


def weights_from(api, job, ancestor):
    rows = api.rows(job, "closure", exact=True)
    return {row["descendant_id"]: row["weight"] for row in rows if row["ancestor_id"] == ancestor}


def test_products_drop_zeros_and_round_to_eighteen_places(api):
    text = "child,parent,share / q,p,2.50 / r,q,0.40 / s,r,0.0000000015 / t,s,0.000000001"
    weights = weights_from(api, expand(api, text, "closure", weight="share"), "p")
    assert [str(weights[node]) for node in "pqr"] == ["1", "2.5", "1"]
    assert weights["t"] == Decimal("2e-18")


def test_a_repeated_edge_needs_a_rule_for_its_weight(api):
    text = "child,parent,qty / q,p,2 / q,p,5"
    error = refuse(api, "invalid_weight", text, weight="qty")
    assert error["location"]["row"] == 3 and "duplicate_weights" in error["hint"]
    for rule, weight in (("sum", 7), ("first", 2)):
        job = expand(api, text, "closure", weight="qty", duplicate_weights=rule)
        assert weights_from(api, job, "p")["q"] == weight


@pytest.mark.parametrize(
    ("code", "rows", "weight", "row"),
    [
        ("invalid_weight", "q,p,2 / r,q,", "qty", 3),
        ("overflow", f"q,p,{10**18} / r,q,{10**18} / s,r,{10**18}", "qty", 2),
        ("division_by_zero", "q,p,2 / r,q,0", "1 / qty", 3),
        ("type_mismatch", "q,p,2 / r,q,two", "qty", 3),
    ],
)
def test_a_bad_weight_names_its_row(api, code, rows, weight, row):
    error = refuse(api, code, f"child,parent,qty / {rows}", weight=weight)
    assert (error["location"]["file"], error["location"]["row"]) == ("src.csv", row)
    assert error["pointer"] == "/steps/1/weight"


@pytest.mark.parametrize(
    ("code", "options", "option"),
    [
        ("invalid_spec", {"child": "id"}, "child"),
        ("invalid_spec", {"parent": "id"}, "parent"),
        ("invalid_spec", {"orphans": "adopt"}, "orphans"),
        ("invalid_spec", {"adopt_into": "p"}, "adopt_into"),
        ("invalid_spec", {"separator": ""}, "separator"),
        ("invalid_spec", {"level_columns": 201}, "level_columns"),
        ("invalid_adopter", {"orphans": "adopt", "adopt_into": "nobody"}, "adopt_into"),
        ("invalid_adopter", {"orphans": "adopt", "adopt_into": "q"}, "adopt_into"),
        ("invalid_adopter", {"orphans": "adopt", "adopt_into": "r"}, "adopt_into"),
        ("no_start_nodes", {"start": "n > 9"}, "start"),
        ("type_mismatch", {"condition": "n"}, "condition"),
        ("invalid_value", {"first_level": "n / 2"}, "first_level"),
        *(
            ("division_by_zero", {name: "1 / (n - 3) > 0"}, name)
            for name in ("condition", "start", "path_condition")
        ),
        ("division_by_zero", {"path_condition": "1 / (path.level - 1) > 0"}, "path_condition"),
        ("division_by_zero", {"first_level": "1 / (n - 1)"}, "first_level"),
        ("unknown_column", {"label": "nn"}, "label"),
        ("unknown_column", {"order_by": ["m"]}, "order_by/0"),
    ],
)
def test_an_option_that_cannot_work_is_pointed_at(api, code, options, option):
    error = refuse(api, code, "id,parent,n / p,,1 / q,gone,2 / r,q,3", **options)
    assert error["pointer"] == f"/steps/1/{option}"


def test_one_error_lists_every_unknown_column(api):
    error = refuse(api, "unknown_column", "id,parent / p,", parent="prent", weight="qty", start="top")
    assert len(error["errors"]) == 3


def test_a_table_with_no_rows_has_no_start_node(api):
    assert "No row has an id" in refuse(api, "no_start_nodes", "id,parent")["hint"]


def test_an_id_may_have_a_thousand_bytes(api):
    assert expand(api, f"id,parent / {'é' * 500},")["outputs"]["closure"]["rows"] == 1
    error = refuse(api, "id_limit", f"child,parent / p,q / q,{'é' * 500}x")
    assert (error["location"]["row"], error["location"]["column"]) == (3, "parent")


@pytest.mark.parametrize("options", [{}, {"start": "child = 'top'"}, {"level_columns": True}])
def test_a_parent_that_is_no_number_turns_the_ids_to_text_in_every_port(api, options):
    job = expand(api, "child,parent / 1,top / 2,1", "nodes", "paths", add=["edge_columns"], **options)
    assert api.tuples(job, "nodes", "child") == [("top",), ("1",), ("2",)]
    assert api.tuples(job, "paths", "child") == [(None,), ("1",), ("2",)]
