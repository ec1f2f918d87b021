"""nest: level columns, paths and indented lists."""

from random import Random

import pytest
from analysis import csv_text, lineage_of, random_edges
from table_steps import column_names, fail_steps, run_steps, warnings_of

LEVELS = {"levels": ["a", "b", "c"]}
LIST = {"depth": "depth", "label": "item"}
BOTH_PORTS = {"result": "last", "rows": "last.rows"}


def nest(**options):
    return {"op": "nest", "input": "t"} | options


def run_nest(api, text, **options):
    return run_steps(api, {"t": text}, nest(**options), outputs=BOTH_PORTS)


def ids_of(api, job, output="result"):
    return [node for (node,) in api.tuples(job, output, "node_id")]


def links_of(api, job):
    return api.tuples(job, "result", "node_id", "parent_id")


def warned(job):
    return [(warning["code"], warning.get("location", {}).get("row")) for warning in job["warnings"]]


def test_empty_levels_are_skipped_and_a_node_takes_the_value_of_the_rows_that_end_at_it(api):
    text = "a,b,c,people\nFR,,Paris,21\nUS,TX,Paris,2\nUS,TX,,300\nUS,TX,Paris,2\n"
    job = run_nest(api, text, **LEVELS)
    assert column_names(job) == ["node_id", "parent_id", "label", "level_name", "people"]
    assert api.tuples(job) == [
        ("FR", None, "FR", "a", None),
        ("FR|Paris", "FR", "Paris", "c", 21),
        ("US", None, "US", "a", None),
        ("US|TX", "US", "TX", "b", 300),
        ("US|TX|Paris", "US|TX", "Paris", "c", 2),
    ]
    assert column_names(job, "rows") == ["node_id", "a", "b", "c", "people"]
    assert ids_of(api, job, "rows") == ["FR|Paris", "US|TX|Paris", "US|TX", "US|TX|Paris"]
    assert job["steps"][-1]["summary"] == {"nodes": 5, "roots": 2, "skipped": 0}
    assert not job["warnings"]


@pytest.mark.parametrize("values", [("10", "32"), ("10", ""), ("", "10")])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b,c,v,w\nEU,FR,,{},x\nEU,FR,,{},x\n", LEVELS),
        ("p,v,w\nEU|FR,{},x\nEU|FR,{},x\n", {"path": "p"}),
        ("depth,item,v,w\n1,EU,{},x\n1,EU,{},x\n2,FR,1,x\n", LIST),
    ],
)
def test_a_column_whose_rows_disagree_at_a_node_is_only_in_rows(api, text, options, values):
    job = run_nest(api, text.format(*values), **options)
    assert column_names(job)[4:] == ["w"] and "v" in column_names(job, "rows")
    assert job["steps"][-1]["summary"]["left_out"] == ["v"]
    asking = {"op": "filter", "input": "n", "condition": "v > 0"}
    problem = fail_steps(
        api, {"t": text.format(*values)}, "unknown_column", nest(name="n", **options), asking
    )
    assert "Rows 2 and 3" in problem["hint"] and '"n.rows"' in problem["hint"]


@pytest.mark.parametrize(
    ("text", "options", "flaw", "settled"),
    [
        ("a,b,c\nA,,\n,B,\nC,D,\n", LEVELS, "skipped_level", {"fill_down": False}),
        ("depth,item\n1,Bike\n3,Spoke\n", LIST, "skipped_level", {"fail_on": []}),
        ("a,b,c\nA,B,na\nA,D,na\n", LEVELS, "placeholder", {"fail_on": ["flat"]}),
        ("p,v\nFood,1\nFood > Fruit,2\n", {"path": "p"}, "flat", {"separator": "|"}),
        ("item,v\nA,1\n  B,2\n", {"label": "item"}, "flat", {"fail_on": []}),
    ],
)
def test_a_doubtful_nesting_does_not_reach_a_total(api, text, options, flaw, settled):
    tree = {"name": "tree", "op": "expand", "input": "n", "id": "node_id", "parent": "parent_id"}
    count = [{"name": "n", "aggregate": "count_all"}]
    total = {"op": "rollup", "hierarchy": "tree", "facts": "n.rows", "node": "node_id", "measures": count}
    nested = nest(name="n", **options)
    problem = fail_steps(api, {"t": text}, "hierarchy_problems", nested, tree, total)
    assert problem["detail"].startswith(flaw) and "fail_on" in problem["hint"]
    assert warnings_of(run_steps(api, {"t": text}, nested | settled, tree, total), flaw)
    fail_steps(api, {"t": text}, "hierarchy_problems", nested | {"fail_on": [flaw]})


@pytest.mark.parametrize(
    ("rows", "options", "ends"),
    [
        ("A,, ,B, ,,C ,D, E,, ,B,", {"fill_down": True}, "A A|B A|B|C A|D E E|B"),
        ("A,B,C ,,D ,E,F G,,H ,,I", {"fill_down": True}, "A|B|C A|B|D A|E|F G|H G|I"),
        ("A,B,C A,,D", {"fill_down": True}, "A|B|C A|B|D"),
        ("A,B,C A,,D", {}, "A|B|C A|D"),
        ("A,A,A A,B,B A,A,C A,B,A", {"collapse_repeats": True}, "A A|B A|C A|B|A"),
        ("A,A,A A,B,B", {}, "A|A|A A|B|B"),
        ("A,A,A ,B,B ,,C", {"fill_down": True, "collapse_repeats": True}, "A A|B A|B|C"),
        (r"A|B,, A,B, A\,B,", {}, r"A\|B A|B A\\|B"),
    ],
)
def test_ways_to_lay_out_level_columns(api, rows, options, ends):
    job = run_nest(api, "a,b,c\n" + rows.replace(" ", "\n"), **LEVELS, **options)
    assert ids_of(api, job, "rows") == ends.split()
    assert not job["warnings"]


def test_a_staircase_read_without_fill_down_says_so(api):
    job = run_nest(api, "a,b,c\nA,,\n,B,\nC,D,\n", **LEVELS)
    assert warned(job) == [("skipped_level", 3)] and "fill_down" in job["warnings"][0]["hint"]


def test_a_staircase_that_skips_a_step_names_the_row(api):
    job = run_nest(api, "a,b,c\n,Z,\nA,,\n,B,\nC,,\n,,D\n,,E\n", **LEVELS, fill_down=True)
    assert ids_of(api, job) == ["Z", "A", "A|B", "C", "C|D", "C|E"]
    assert warned(job) == [("skipped_level", 2), ("skipped_level", 6)]
    assert job["warnings"][1]["detail"] == '"D" has no "b" above it'


@pytest.mark.parametrize("word", ["na", "N/A", "NULL", "-"])
def test_a_word_for_an_unused_level_is_pointed_out_once_it_is_in_several_places(api, word):
    job = run_nest(api, f"a,b,c\nA,B,C\nA,D,{word}\nE,{word},{word}\n", **LEVELS)
    assert warned(job) == [("placeholder", 3)] and "null_values" in job["warnings"][0]["hint"]
    assert not run_nest(api, f"a,b,c\nA,{word},C\nA,{word},D\n", **LEVELS)["warnings"]


def test_a_row_with_no_level_gets_no_node_and_does_not_end_the_branch(api):
    job = run_nest(api, "a,b,c,v\nA,,,1\n,,,2\n,B,,3\n", **LEVELS, fill_down=True)
    assert ids_of(api, job, "rows") == ["A", None, "A|B"]
    assert warned(job) == [("missing_id", 3)]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b,c\n1.1,007,\n1.10,7,\n", LEVELS),
        ("p\n1.1/007\n1.10/7\n", {"path": "p", "separator": "/"}),
        ("depth,item\n0,1.1\n1,007\n0,1.10\n1,7\n", LIST),
    ],
)
def test_codes_keep_their_spelling(api, text, options):
    job = run_nest(api, text, **options, ids="value")
    assert links_of(api, job) == [("1.1", None), ("007", "1.1"), ("1.10", None), ("7", "1.10")]


def test_a_code_under_two_parents_keeps_both_and_is_pointed_out(api):
    tree = {"name": "tree", "op": "expand", "input": "last", "id": "node_id", "parent": "parent_id"}
    files = {"t": "a,b,c\nA,X,1\nB,X,1\nB,X,2\nX,,\n"}
    job = run_steps(api, files, nest(**LEVELS, ids="value"), tree, outputs={"result": "last"})
    assert links_of(api, job) == [
        ("A", None),
        ("X", "A"),
        ("1", "X"),
        ("B", None),
        ("X", "B"),
        ("2", "X"),
        ("X", None),
    ]
    assert [w["location"]["row"] for w in warnings_of(job, "multiple_parents")] == [3, 5]
    assert job["problems"]["multiple_parents"] == 1


def test_padding_that_is_read_as_a_code_under_itself_says_so(api):
    job = run_nest(api, "a,b,c\nA,B,B\n", **LEVELS, ids="value")
    assert warned(job) == [("self_parent", 2)] and "collapse_repeats" in job["warnings"][0]["hint"]


@pytest.mark.parametrize(
    ("separator", "cells", "ends"),
    [
        (">", ["Food > Fruit>Figs", "Food >  Fruit", "Food >"], ["Food|Fruit|Figs", "Food|Fruit", "Food"]),
        ("/", ["/usr//lib/", r"/usr/a\/b", "usr/x|y"], ["usr|lib", "usr|a/b", r"usr|x\|y"]),
        ("\\", [r"C:\Users\Public", r"\\host\share"], ["C:|Users|Public", "host|share"]),
        (" - ", ["Tops - T-shirts"], ["Tops|T-shirts"]),
        (".", ["1", "1.1", "1.10"], ["1", "1|1", "1|10"]),
    ],
)
def test_paths_are_cut_at_the_separator_and_trimmed(api, separator, cells, ends):
    job = run_nest(api, csv_text(["p", "v"], [(cell, 1) for cell in cells]), path="p", separator=separator)
    assert ids_of(api, job, "rows") == ends


def test_paths_that_lack_the_separator_say_so(api):
    job = run_nest(api, "p,v\nFood,1\nFood > Fruit,2\n", path="p")
    assert warned(job) == [("flat", None)] and "separator" in job["warnings"][0]["hint"]


@pytest.mark.parametrize("depths", ["1 2 3 2", "0 1 2 1", "01 02 03 02", "1.0 2.0 3.0 2.0", "0 .1 ..2 .1"])
def test_an_indented_list(api, depths):
    rows = zip(depths.split(), ["Bike", "Wheel", "Spoke", "Seat"], [1, 2, 32, 1], strict=True)
    job = run_nest(api, csv_text(["depth", "item", "qty"], rows), **LIST, ids="value")
    assert api.tuples(job) == [
        ("Bike", None, "Bike", "item", 1),
        ("Wheel", "Bike", "Wheel", "item", 2),
        ("Spoke", "Wheel", "Spoke", "item", 32),
        ("Seat", "Bike", "Seat", "item", 1),
    ]
    assert not job["warnings"]


@pytest.mark.parametrize("indent", [" ", "    ", "\t", "\u00a0\u00a0", "\u3000", "\u2003"])
def test_without_a_depth_the_labels_own_indent_counts(api, indent):
    lines = [(indent * depth + item, 1) for depth, item in [(0, "A"), (1, "B"), (2, "C"), (0, "D"), (2, "E")]]
    files = {"t": csv_text(["item", "v"], lines)}
    kept = {"name": "kept", "op": "read", "file": "t", "trim": False, "delimiter": ","}
    job = api.run({"steps": [kept, nest(name="last", input="kept", label="item")]}, files)
    assert ids_of(api, job) == ["A", "A|B", "A|B|C", "D", "D|E"]
    assert warned(job) == [("skipped_level", 6)]


def test_spaces_of_any_width_around_a_path_separator_go(api):
    job = run_nest(api, "path,v\n食品,1\n食品\u3000>\u3000果物,2\n", path="path", separator=">")
    assert links_of(api, job) == [("食品", None), ("食品|果物", "食品")]


def test_an_indent_that_reading_trimmed_away_says_so(api):
    job = run_nest(api, "item,v\nA,1\n  B,2\n", label="item")
    assert warned(job) == [("flat", None)] and '"trim": false' in job["warnings"][0]["hint"]


def test_a_depth_that_skips_names_the_row(api):
    job = run_nest(api, "depth,item\n2,Bell\n1,Bike\n3,Spoke\n2,Seat\n", **LIST)
    assert ids_of(api, job) == ["Bell", "Bike", "Bike|Spoke", "Bike|Seat"]
    assert warned(job) == [("skipped_level", 2), ("skipped_level", 4)]
    assert job["warnings"][1]["detail"] == '"Spoke" at depth 3 went under "Bike" at depth 1'


def test_depths_that_go_up_in_twos_skip_nothing_but_one_out_of_step_is_named(api):
    job = run_nest(api, "depth,item\n2,A\n4,B\n6,C\n2,D\n4,E\n6,F\n5,G\n", **LIST)
    assert ids_of(api, job)[-2:] == ["D|E|F", "D|E|G"]
    assert warned(job) == [("skipped_level", 8)]


def test_an_assembly_may_be_listed_at_each_use_but_a_line_twice_in_one_place_is_pointed_out(api):
    text = "depth,item\n0,Bike\n1,Wheel\n2,Spoke\n0,Trike\n1,Wheel\n2,Spoke\n1,Wheel\n"
    job = run_nest(api, text, **LIST, ids="value")
    assert links_of(api, job) == [
        ("Bike", None),
        ("Wheel", "Bike"),
        ("Spoke", "Wheel"),
        ("Trike", None),
        ("Wheel", "Trike"),
        ("Wheel", "Trike"),
    ]
    assert warned(job) == [("multiple_parents", 6), ("duplicate_id", 8)]


def two_wheels(first, second):
    lines = ["1,Cart,1", "2,Wheel,4", *first.split(), "1,Bike,1", "2,Wheel,2", *second.split()]
    return "depth,item,qty,line\n" + "".join(f"{line},{n}\n" for n, line in enumerate(lines))


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ("3,Spoke,32 3,Rim,1", '"qty" of "Spoke" is "12" and "32"'),
        ("3,Spoke,12 3,Tyre,1", 'lacks this line of "Tyre"'),
        ("3,Spoke,12 3,Spoke,12", 'lacks this line of "Spoke"'),
        ("3,Spoke,12", "only 1 of 2 lines"),
    ],
)
def test_two_listings_of_an_assembly_must_agree(api, second, words):
    text = two_wheels("3,Spoke,12 3,Rim,1", second)
    problem = fail_steps(api, {"t": text}, "listings_differ", nest(**LIST, ids="value"))
    assert '"Wheel" in rows 3 and 7' in problem["detail"] and words in problem["detail"]
    assert "qty" in column_names(run_nest(api, text, **LIST))


@pytest.mark.parametrize(
    "listings",
    [("3,Spoke,12 3,Rim,1", "3,Rim,1 3,Spoke,12"), ("3,Spoke,12 3,Rim,1", ""), ("", "3,Spoke,12 3,Rim,1")],
)
def test_listings_may_differ_in_order_and_line_numbers_or_be_left_out(api, listings):
    job = run_nest(api, two_wheels(*listings), **LIST, ids="value")
    parts = [row for row in api.tuples(job, "result", "parent_id", "node_id", "qty") if row[0]]
    assert sorted(parts) == [
        ("Bike", "Wheel", 2),
        ("Cart", "Wheel", 4),
        ("Wheel", "Rim", 1),
        ("Wheel", "Spoke", 12),
    ]


@pytest.mark.parametrize(("ids", "bolts"), [("value", [21]), ("path", [6, 15])])
def test_a_part_on_two_lines_of_an_assembly_counts_twice_at_each_use(api, ids, bolts):
    hub = "2,Hub,1\n3,Bolt,2\n3,Bolt,1\n"
    files = {"t": f"depth,item,qty\n0,Cart,1\n1,Wheel,2\n{hub}1,Pulley,5\n{hub}"}
    nested = nest(name="nested", ids=ids, **LIST)
    tree = {"name": "tree", "op": "expand", "input": "nested", "weight": "qty"}
    assert fail_steps(api, files, "invalid_weight", nested, tree)["location"]["row"] == 6
    condition = "ancestor_id = 'Cart' AND descendant_id LIKE '%Bolt'"
    in_cart = {"op": "filter", "input": "tree.closure", "condition": condition}
    job = run_steps(api, files, nested, tree | {"duplicate_weights": "sum"}, in_cart)
    assert sorted(weight for (weight,) in api.tuples(job, "result", "weight")) == bolts


@pytest.mark.parametrize(
    ("line", "column", "words"),
    [
        (",Seat", "depth", "has no depth"),
        ("2,", "item", "no label"),
        ("1.2,Seat", "depth", "not a whole number"),
        ("-1,Seat", "depth", "not a whole number"),
        ("two,Seat", "depth", "not a whole number"),
    ],
)
def test_a_line_that_cannot_be_placed_is_an_error(api, line, column, words):
    problem = fail_steps(api, {"t": f"depth,item\n1,Bike\n{line}\n"}, "invalid_value", nest(**LIST))
    assert problem["location"] == {"file": "t.csv", "row": 3, "column": column}
    assert words in problem["detail"]


def test_a_deep_list_needs_values_as_ids(api):
    files = {"t": csv_text(["depth", "item"], [(depth, f"n{depth:08}") for depth in range(20_000)])}
    assert fail_steps(api, files, "id_limit", nest(**LIST))["location"]["row"] == 102
    assert links_of(api, run_steps(api, files, nest(**LIST, ids="value")))[-1] == ("n00019999", "n00019998")


def test_names_that_are_taken_get_a_prefix(api):
    job = run_nest(api, "a,b,c,Label,node_id\nA,B,C,x,y\n", **LEVELS)
    assert column_names(job)[4:] == ["input_Label", "input_node_id"]
    assert column_names(job, "rows") == ["node_id", "a", "b", "c", "Label", "input_node_id"]


def test_no_rows_give_no_nodes(api):
    job = run_nest(api, "a,b,c\n", **LEVELS)
    assert api.rows(job) == api.rows(job, "rows") == []


@pytest.mark.parametrize(
    ("options", "code", "pointer"),
    [
        ({}, "invalid_spec", ""),
        ({"levels": []}, "invalid_spec", ""),
        (LEVELS | {"path": "a"}, "invalid_spec", ""),
        (LEVELS | {"separator": "/"}, "invalid_spec", "/separator"),
        ({"path": "a", "fill_down": True}, "invalid_spec", "/fill_down"),
        ({"path": "a", "separator": ""}, "invalid_spec", "/separator"),
        ({"depth": "a"}, "invalid_spec", "/depth"),
        ({"levels": ["a", "A"]}, "invalid_spec", "/levels"),
        ({"levels": ["a", "z"]}, "unknown_column", "/levels/1"),
    ],
)
def test_a_wrong_option_is_pointed_at(api, options, code, pointer):
    problem = fail_steps(api, {"t": "a,b,c\nA,B,C\n"}, code, nest(**options))
    assert problem["pointer"] == f"/steps/1{pointer}"


def test_lineage_has_the_depth_steer_what_the_labels_supply(api):
    job = run_steps(api, {"t": "depth,item,qty\n1,Bike,1\n2,Bell,1\n"}, nest(**LIST))
    lineage = lineage_of(api, job)
    assert lineage["parent_id"][0] == {"t.item"} and "t.depth" in lineage["parent_id"][1]
    assert lineage["qty"] == ({"t.qty"}, {"t.item", "t.depth"})
    assert lineage["level_name"][0] == {"last.level_name"}


@pytest.mark.parametrize("seed", range(10))
def test_each_way_of_writing_a_tree_out_is_nested_back_into_it(api, seed):
    random = Random(seed)
    count = random.randint(2, 40)
    names = {
        str(n): random.choice(["{}", "0{}", "{}.10", "a|{}", "b\\{}", "é {}"]).format(n + 1)
        for n in range(count)
    }
    edges = [(names[child], names.get(parent)) for child, parent in random_edges(random, count, shares=False)]
    levels = [f"level_{level}" for level in range(count)]
    tree = {"op": "expand", "input": "t", "id": "id", "parent": "parent", "level_columns": count}
    steps = [
        tree | {"name": "ragged", "add": ["path", "sort_order"]},
        tree | {"name": "padded", "level_fill": "repeat"},
        {"name": "outline", "op": "sort", "input": "ragged", "by": "sort_order"},
        {
            "name": "stairs",
            "op": "select",
            "input": "outline",
            "columns": [
                {"name": name, "value": f"CASE WHEN level = {i} THEN label END"}
                for i, name in enumerate(levels)
            ],
        },
    ]
    ways = {
        "from_ragged": nest(input="ragged", levels=levels),
        "from_padded": nest(input="padded", levels=levels, collapse_repeats=True),
        "from_stairs": nest(input="stairs", levels=levels, fill_down=True),
        "from_paths": nest(input="ragged", path="path"),
        "from_list": nest(input="outline", depth="level", label="label"),
    }
    nests = [
        way | {"name": f"{name}_{ids}", "ids": ids} for name, way in ways.items() for ids in ("path", "value")
    ]
    outputs = {"paths": "ragged"} | {step["name"]: step["name"] for step in nests}
    job = run_steps(api, {"t": csv_text(["id", "parent"], edges)}, *steps, *nests, outputs=outputs)

    paths = dict(api.tuples(job, "paths", "node_id", "path"))
    wanted = {
        "value": [(child, parent, child) for child, parent in edges],
        "path": [(paths[child], paths.get(parent), child) for child, parent in edges],
    }
    for step in nests:
        assert sorted(api.tuples(job, step["name"], "node_id", "parent_id", "label")) == sorted(
            wanted[step["ids"]]
        ), step
    assert not warnings_of(job, "skipped_level")
