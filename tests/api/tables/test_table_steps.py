"""The rules of union, select, summarize, distinct, sort and split that SQL has no word on."""

import json
from decimal import Decimal

import pytest
from harness import ROOT
from table_steps import column_names, column_types, fail_steps, run_steps, warnings_of

TWO = {"north": "size,tag\n3,oak\n", "south": "Grade,SIZE\ngood,0.5\n"}
STOCK = {"stock": "item,qty,price\nbolt,4,0.10\nnut,,0.20\nbolt,6,0.70\n"}


def union(**options):
    return {"op": "union", "inputs": ["north", "south"]} | options


def on_stock(op, **options):
    return {"op": op, "input": "stock"} | options


def test_a_union_by_name_ignores_case_fills_gaps_and_widens(api):
    job = run_steps(api, TWO, union(source_column="yard"))
    assert column_types(job) == [("size", "decimal"), ("tag", "text"), ("Grade", "text"), ("yard", "text")]
    assert api.tuples(job) == [(3, "oak", None, "north"), (0.5, None, "good", "south")]
    [warning] = warnings_of(job, "columns_differ")
    assert '"south" lacks "tag", "north" lacks "Grade"' in warning["detail"]


def test_a_union_keeps_names_apart_that_differ_only_in_case_within_one_input(api):
    steps = [
        {"name": "north", "op": "read", "rows": [{"id": 1, "ID": 2}]},
        {"name": "south", "op": "read", "rows": [{"Id": 5, "ID": 4}]},
    ]
    assert api.rows(run_steps(api, {}, *steps, union())) == [{"id": 1, "ID": 2}, {"id": 5, "ID": 4}]


def test_a_union_by_position_takes_the_first_inputs_names(api):
    files = {"north": "a,b,c\n1,x,y\n", "south": "c,d\n2,z\n"}
    step = union(inputs=["south", "north"], align="position", on_mismatch="ignore")
    common = run_steps(api, files, step | {"columns": "common"})
    assert api.rows(common) == [{"c": 2, "d": "z"}, {"c": 1, "d": "x"}] and not common["warnings"]
    assert api.rows(run_steps(api, files, step))[1] == {"c": 1, "d": "x", "extra_c": "y"}


def test_a_manual_union_takes_just_the_mapped_columns(api):
    job = run_steps(api, TWO, union(align="manual", mapping={"label": ["tag", "grade"], "n": ["size", None]}))
    assert api.rows(job) == [{"label": "oak", "n": 3}, {"label": "good", "n": None}] and not job["warnings"]


def test_a_mapping_must_name_columns_that_exist(api):
    problem = fail_steps(api, TWO, "unknown_column", union(mapping={"a/b": ["tog", "nothing"]}))
    assert [item["pointer"] for item in problem["errors"]] == [f"/steps/2/mapping/a~1b/{i}" for i in (0, 1)]


def test_a_mismatch_can_stop_a_union_and_a_misspelling_is_pointed_out(api):
    files = {"north": "id,colour\n1,red\n", "south": "id,color\n2,tan\n"}
    assert (
        '"colour" and "color"' in fail_steps(api, files, "columns_differ", union(on_mismatch="error"))["hint"]
    )


def test_a_union_of_common_columns_needs_one(api):
    files = {"north": "a,b\n1,2\n", "south": "c,d\n3,4\n"}
    assert "in common" in fail_steps(api, files, "columns_differ", union(columns="common"))["detail"]


def test_a_column_with_no_values_does_not_turn_a_union_to_text(api):
    job = run_steps(api, {"north": "id,parent\n1,\n", "south": "id,parent\n2,1\n"}, union())
    assert api.tuples(job) == [(1, None), (2, 1)]


@pytest.mark.parametrize("codes", [["1.10", "1.1", ".5"], ["007", "x"], ["1.5e300"], ["2024-03-04"]])
def test_codes_survive_every_step_that_does_not_compute_on_them(api, codes):
    files = {"north": "id,x\n7,a\n7,b\n", "south": "id,x\n" + "".join(f"{code},c\n" for code in codes)}
    steps = [
        union(name="a"),
        {"name": "b", "op": "filter", "input": "a", "condition": "x <> ''"},
        {"name": "c", "op": "select", "input": "b", "columns": [{"name": "code", "value": "id"}, "x"]},
        {"name": "d", "op": "distinct", "input": "c", "by": "code"},
        {"name": "e", "op": "sort", "input": "d", "by": "x"},
        {"name": "f", "op": "summarize", "input": "e", "by": "code"},
        {"op": "select", "input": "f", "columns": [{"name": "code", "type": "text"}]},
    ]
    assert api.tuples(run_steps(api, files, *steps)) == [(code,) for code in ["7", *codes]]


def test_codes_stay_apart_in_a_later_job(api):
    earlier = run_steps(api, {"codes": "code\n1.1\n1.10\n"})
    read = {"name": "codes", "op": "read", "job": earlier["id"], "output": "result"}
    assert len(api.rows(run_steps(api, {}, read, {"op": "distinct", "input": "codes"}))) == 2


def test_dates_and_booleans_are_grouped_however_they_were_written(api):
    files = {"north": "day,open\n31.12.2024,TRUE\n", "south": "day,open\n2024-12-31,true\n"}
    count = {"name": "n", "aggregate": "count_all"}
    summary = {"op": "summarize", "input": "all", "by": ["day", "open"], "measures": [count]}
    assert api.tuples(run_steps(api, files, union(name="all"), summary)) == [("2024-12-31", True, 2)]


def test_an_expression_that_is_also_a_columns_name_must_say_which_it_means(api):
    files = {"stock": "item,2024,a,b,a-b\nbolt,5,3,1,9\n"}

    def total(of):
        return on_stock("summarize", measures=[{"name": "n", "aggregate": "sum", "of": of}])

    for name, column, expression in [("2024", 5, 2024), ("a-b", 9, 2)]:
        assert f"[{name}]" in fail_steps(api, files, "ambiguous_columns", total(name))["hint"]
        assert api.tuples(run_steps(api, files, total(f"[{name}]"))) == [(column,)]
        assert api.tuples(run_steps(api, files, total(f"({name})"))) == [(expression,)]


def test_a_cast_rounds_a_fraction_that_is_too_long(api):
    cases = {
        "0." + "3" * 45: "0." + "3" * 38,
        "-12." + "6" * 45: "-12." + "6" * 35 + "7",
        "9." + "9" * 45: "10." + "0" * 36,
        "0." + "0" * 38 + "5": "0." + "0" * 37 + "1",
        "1" * 38 + ".4": "1" * 38,
    }
    columns = [{"name": f"c{i}", "value": f"'{text}'::decimal::text"} for i, text in enumerate(cases)]
    assert api.tuples(run_steps(api, STOCK, on_stock("select", columns=columns)))[0] == (*cases.values(),)
    too_long = {"name": "c", "value": f"'{'9' * 38}.5'::decimal"}
    fail_steps(api, STOCK, "overflow", on_stock("select", columns=[too_long]))


def test_rows_keep_their_place_in_the_file_through_a_union_and_a_sort(api):
    files = {"north": "k,v\n1,1\n", "south": "k,v\n2,2\n3,0\n"}
    steps = [
        union(name="a"),
        {"name": "b", "op": "sort", "input": "a", "by": "v"},
        {"op": "select", "input": "b", "columns": [{"name": "x", "value": "1 / v"}]},
    ]
    problem = fail_steps(api, files, "division_by_zero", *steps)
    assert (problem["location"]["file"], problem["location"]["row"]) == ("south.csv", 3)
    assert problem["pointer"] == "/steps/4/columns/0"


def test_select_renames_computes_and_keeps_the_others(api):
    columns = [
        {"name": "part", "value": "item"},
        {"name": "qty", "value": "qty * 2"},
        {"name": "one", "value": "1"},
    ]
    job = run_steps(api, STOCK, on_stock("select", columns=columns, keep_others=True))
    assert list(api.rows(job)[0].items()) == [("part", "bolt"), ("qty", 8), ("one", 1), ("price", 0.1)]


def test_drop_alone_keeps_the_others(api):
    assert column_names(run_steps(api, STOCK, on_stock("select", drop="qty"))) == ["item", "price"]


def test_stale_columns_of_a_select_fail_together_or_are_left_out(api):
    step = on_stock("select", columns=["item", "gone", {"name": "x", "value": "lost + 1"}], drop=["qtty"])
    assert len(fail_steps(api, STOCK, "unknown_column", step)["errors"]) == 3
    job = run_steps(api, STOCK, step | {"on_missing": "drop"})
    assert column_names(job) == ["item", "qty", "price"] and len(warnings_of(job, "unknown_column")) == 3


def test_a_value_that_cannot_be_cast_is_named(api):
    problem = fail_steps(
        api, STOCK, "invalid_value", on_stock("select", columns=[{"name": "item", "type": "date"}])
    )
    assert "bolt" in problem["detail"] and problem["location"]["row"] == 2


def measure(aggregate, of=None, **more):
    return {"name": aggregate, "aggregate": aggregate, "of": of} | more


def test_sums_are_exact_and_only_count_all_counts_nulls(api):
    measures = [measure("sum", "price"), measure("count", "qty"), measure("count_all")]
    measures.append(measure("concat", "price", separator=" + "))
    job = run_steps(api, STOCK, on_stock("summarize", by="item", measures=measures))
    rows = [("bolt", Decimal("0.80"), 2, 2, "0.10 + 0.70"), ("nut", Decimal("0.20"), 0, 1, "0.20")]
    assert api.tuples(job, exact=True) == rows


@pytest.mark.parametrize(("value", "kind"), [(5, "integer"), (2**63 - 1, "decimal")])
def test_a_sum_of_integers_becomes_decimal_only_when_it_must(api, value, kind):
    files = {"stock": f"k,v\na,{value}\nb,{value}\n"}
    job = run_steps(api, files, on_stock("summarize", measures=[measure("sum", "v")]))
    assert (column_types(job), api.tuples(job)) == ([("sum", kind)], [(2 * value,)])


@pytest.mark.parametrize("of", ["9" * 38 + "::decimal", "'1e308'::float"])
def test_a_sum_out_of_range_names_its_row(api, of):
    problem = fail_steps(api, STOCK, "overflow", on_stock("summarize", measures=[measure("sum", of)]))
    assert problem["location"]["row"] == 3


def test_the_variance_of_large_close_values_loses_nothing(api):
    files = {"stock": "k,v\n" + "".join(f"a,{10**18 + offset}\n" for offset in (1, 2, 3))}
    assert api.tuples(run_steps(api, files, on_stock("summarize", measures=[measure("variance", "v")]))) == [
        (1,)
    ]


def test_a_sum_of_text_names_the_cell_that_is_no_number(api):
    step = on_stock("summarize", measures=[measure("sum", "v")])
    problem = fail_steps(api, {"stock": "k,v\na,1\nb,n/a\n"}, "type_mismatch", step)
    assert '"n/a"' in problem["detail"] and problem["location"]["row"] == 3


def test_measures_of_a_column_with_no_values_are_null(api):
    measures = [measure(name, "v") for name in ("sum", "mean", "stddev", "min", "concat", "count_distinct")]
    job = run_steps(api, {"stock": "k,v\na,\n"}, on_stock("summarize", measures=measures))
    assert api.tuples(job) == [(None, None, None, None, None, 0)]


def test_concat_stops_at_the_size_of_a_cell(api):
    step = on_stock("summarize", measures=[measure("concat", "lpad(k, 1000000, 'x')")])
    fail_steps(api, {"stock": "k,v\n" + "a,1\n" * 20}, "cell_limit", step)


def test_split_trims_pieces_skips_empty_ones_and_keeps_rows_without_any(api):
    files = {"stock": "id,parents\na,p; q ;;\u3000007;\nb,\nc, ; \n"}
    job = run_steps(api, files, on_stock("split", column="parents", separator=";"))
    assert api.tuples(job) == [("a", "p"), ("a", "q"), ("a", "007"), ("b", None), ("c", None)]


@pytest.mark.parametrize(
    "step", [on_stock("split", column="item", separator="o"), union(inputs=["stock", "stock"])]
)
def test_steps_that_add_rows_heed_the_row_limit(api, step):
    assert f"the {step['op']}" in fail_steps(api, STOCK, "row_limit", step, max_rows=4)["detail"]


@pytest.mark.parametrize(
    ("step", "code", "option"),
    [
        (on_stock("filter", condition="qty + 1"), "type_mismatch", "condition"),
        (on_stock("select"), "invalid_spec", "columns"),
        (on_stock("select", columns=["qty"], keep_others=False, drop=["item"]), "invalid_spec", "drop"),
        (on_stock("select", drop=["item", "qty", "price"]), "invalid_spec", "columns"),
        (on_stock("select", columns=["qty", "qty"]), "duplicate_column", "columns/1"),
        (on_stock("summarize"), "invalid_spec", "measures"),
        (on_stock("summarize", measures=[measure("sum")]), "invalid_spec", "measures/0/of"),
        (on_stock("summarize", measures=[measure("count_all", "qty")]), "invalid_spec", "measures/0/of"),
        (on_stock("summarize", measures=[measure("mean", "qty > 1")]), "type_mismatch", "measures/0/of"),
        (
            on_stock("summarize", measures=[measure("max", "qty", separator="")]),
            "invalid_spec",
            "measures/0/separator",
        ),
        (on_stock("distinct", by=["item", "gone"]), "unknown_column", "by/1"),
        (on_stock("sort"), "invalid_spec", "by"),
        (on_stock("sort", by=["gone"]), "unknown_column", "by/0"),
        (on_stock("split", column="item", separator=""), "invalid_spec", "separator"),
        (union(inputs=[]), "invalid_spec", "inputs"),
        (union(inputs=["stock"], align="manual"), "invalid_spec", "mapping"),
        (union(inputs=["stock"], align="name", mapping={"a": ["qty"]}), "invalid_spec", "mapping"),
        (union(inputs=["stock"], mapping={"a": ["qty", "qty"]}), "invalid_spec", "mapping"),
        (union(inputs=["stock"], source_column="qty"), "duplicate_column", "source_column"),
    ],
)
def test_a_step_that_cannot_work_points_at_its_option(api, step, code, option):
    assert fail_steps(api, STOCK, code, step)["pointer"] == f"/steps/1/{option}"


def run_example(api, name, *filenames):
    folder = ROOT / "examples"
    files = {filename.split(".")[0]: (filename, (folder / filename).read_bytes()) for filename in filenames}
    return api.run(json.loads((folder / f"{name}.json").read_text()), files)


def test_the_conditional_join_example_names_each_unit_as_it_was_called_then(api):
    job = run_example(api, "conditional_join", "assignments.csv", "unit_names.csv")
    names = ["Head Office", "Development", "Finance", "Engineering", None]
    assert [row["Unit Name"] for row in api.rows(job, "assignments")] == names
    assert api.tuples(job, "without_a_name", "Person") == [("Esme Thorn",)]


def test_the_stacked_levels_example_makes_one_tree(api):
    job = run_example(api, "stack_levels", "regions.csv", "districts.csv", "shops.csv")
    assert ("104", "03", "S", 2) in api.tuples(job, "nodes", "node_id", "parent_id", "root_id", "level")
    assert job["outputs"]["closure"]["rows"] == 2 * 1 + 3 * 2 + 4 * 3 and not job["warnings"]


def test_the_workbook_example_hangs_staff_under_open_units(api):
    job = run_example(api, "company", "company.xlsx")
    assert ("Dev Rowan", "PLT", "0211", 3) in api.tuples(
        job, "nodes", "label", "parent_id", "cost_centre", "level"
    )
    assert api.tuples(job, "without_a_unit", "Name") == [("Esme Thorn",)]
    assert job["outputs"]["nodes"]["rows"] == 9 and not job["warnings"]


AMBIGUOUS = {
    "stock": 'item,parent,qty,made,sold\nbolt,,"10,000",03/04/2024,01/05/2024\nnut,bolt,"9,000",04/03/2024,\n'
}


def test_a_union_with_a_misspelled_column_does_not_feed_a_result(api):
    files = {"a": "id,up,amount\n1,,5\n", "b": "id,up,ammount\n2,1,7\n", "c": "id,up\n3,1\n"}
    both = {"name": "both", "op": "union", "inputs": ["a", "b"]}
    tree = {"name": "tree", "op": "expand", "input": "both", "id": "id", "parent": "up"}
    later = tree, {"op": "diff", "before": "tree", "after": "tree"}
    assert '"ammount"' in fail_steps(api, files, "columns_differ", both, *later)["hint"]
    for settled in {"on_mismatch": "warn"}, {"inputs": ["a", "c"]}:
        assert warnings_of(run_steps(api, files, both | settled, *later), "columns_differ")


def extreme(aggregate, of):
    return on_stock("summarize", measures=[{"name": "m", "aggregate": aggregate, "of": of}])


@pytest.mark.parametrize(
    ("step", "column", "option"),
    [
        (on_stock("sort", by=["item", "qty"]), "qty", "by/1"),
        (extreme("max", "qty"), "qty", "measures/0/of"),
        (extreme("min", "coalesce(made, '31/12/9999')"), "made", "measures/0/of"),
        (on_stock("expand", id="item", parent="parent", order_by=["made"]), "made", "order_by/0"),
        (on_stock("filter", condition="made < sold"), "made", "condition"),
        (on_stock("filter", condition="made BETWEEN '01/04/2024' AND '30/04/2024'"), "made", "condition"),
        (on_stock("filter", condition="qty > '9,500'"), "qty", "condition"),
        (
            on_stock("select", columns=[{"name": "m", "value": "least(sold, made)"}]),
            "sold",
            "columns/0/value",
        ),
    ],
)
def test_ambiguous_text_is_not_ordered_by_its_bytes(api, step, column, option):
    problem = fail_steps(api, AMBIGUOUS, "type_mismatch", step)
    assert (problem["location"]["row"], problem["location"]["column"]) == (2, column)
    assert problem["pointer"] == f"/steps/1/{option}"
    assert ("decimal_mark" if column == "qty" else "date_order") in problem["hint"]


@pytest.mark.parametrize(
    ("settled", "highest"), [({"decimal_mark": "."}, 10000), ({"types": {"qty": "text"}}, "9,000")]
)
def test_ambiguous_text_is_ordered_once_its_read_step_settles_it(api, settled, highest):
    steps = [
        {"name": "stock", "op": "read", "file": "stock"} | settled,
        {"name": "top"} | extreme("max", "qty"),
    ]
    assert api.tuples(api.run({"steps": steps}, AMBIGUOUS)) == [(highest,)]


STRAYS = {"stock": "item,qty,low,zip\nbolt,10,1,007\nnut,n/a,n/a,95\npin,9,20,3\n"}


@pytest.mark.parametrize(
    "step",
    [
        on_stock("sort", by=["qty"]),
        extreme("max", "qty"),
        extreme("min", "nullif(trim(qty), 'n/a')"),
        on_stock("filter", condition="qty > '9'"),
        on_stock("filter", condition="qty > low"),
        on_stock("select", columns=[{"name": "m", "value": "greatest(qty, low)"}]),
    ],
)
def test_numbers_that_a_stray_cell_keeps_as_text_are_not_ordered_by_their_bytes(api, step):
    problem = fail_steps(api, STRAYS, "type_mismatch", step)
    assert (
        '"n/a"' in problem["detail"] and problem["location"]["row"] == 3 and "null_values" in problem["hint"]
    )


@pytest.mark.parametrize(
    ("settled", "of", "highest"),
    [
        ({"null_values": ["n/a"]}, "qty", 10),
        ({"types": {"qty": "text"}}, "qty", "n/a"),
        ({}, "nullif(qty, 'n/a')::integer", 10),
        ({}, "CASE WHEN qty >= 'a' THEN item END", "nut"),
        ({}, "zip", "95"),
    ],
)
def test_a_stray_cell_can_be_settled_and_codes_need_no_settling(api, settled, of, highest):
    steps = [{"name": "stock", "op": "read", "file": "stock"} | settled, {"name": "top"} | extreme("max", of)]
    assert api.tuples(api.run({"steps": steps}, STRAYS)) == [(highest,)]


def test_a_stray_cell_is_known_to_a_later_job(api):
    earlier = api.run({"steps": [{"name": "stock", "op": "read", "file": "stock"}]}, STRAYS)
    read = {"name": "stock", "op": "read", "job": earlier["id"], "output": "result"}
    later = {"steps": [read, {"name": "last"} | extreme("max", "qty")]}
    assert '"n/a"' in api.fails(later, None, "type_mismatch")["detail"]


def computed(value, **more):
    return on_stock("select", columns=[{"name": "m", "value": value} | more])


@pytest.mark.parametrize("other", ["350", "3,5"])
@pytest.mark.parametrize(
    "text",
    [
        "replace(qty, '€', '')",
        "left(qty, 9)",
        "split_part(qty, ' ', 1)",
        "qty || ''",
        "regexp_replace(qty, 'x', '')",
    ],
)
def test_a_text_function_does_not_turn_thousands_into_a_fraction(api, text, other):
    files = {"stock": f"item;qty\nbolt;7\nnut;1.200\npin;{other}\n"}
    assert fail_steps(api, files, "invalid_value", computed(f"({text})::decimal"))["location"]["row"] == 3
    assert fail_steps(api, files, "type_mismatch", computed(text, type="decimal"))["location"]["row"] == 3
    assert fail_steps(api, files, "type_mismatch", extreme("max", text))["location"]["row"] == 3


@pytest.mark.parametrize(
    ("cell", "value", "wanted"),
    [
        ("1,200", "replace(replace(qty, '.', ''), ',', '.')::decimal", 1.2),
        ("1.200", "left(qty, 1)::integer", 1),
        (
            "03/04/2024",
            "(right(qty, 4) || '-' || substr(qty, 4, 2) || '-' || left(qty, 2))::date",
            "2024-04-03",
        ),
    ],
)
def test_text_functions_can_settle_ambiguous_text(api, cell, value, wanted):
    assert api.tuples(run_steps(api, {"stock": f"item;qty\nbolt;{cell}\n"}, computed(value))) == [(wanted,)]


@pytest.mark.parametrize("cells", [["1.200", "3,400"], ["3,400", "1.200"]])
def test_whether_a_split_stays_ambiguous_does_not_depend_on_the_order_of_rows(api, cells):
    files = {"a": "item;qty\n" + "".join(f"bolt;{cell}\n" for cell in cells)}
    split = {"name": "stock", "op": "split", "input": "a", "column": "qty"}
    problem = fail_steps(api, files, "type_mismatch", split, computed("qty::decimal"))
    assert problem["location"]["row"] == 2 + cells.index("1.200")


def test_the_spelling_of_thousands_stays_ambiguous_as_text(api):
    as_text = {"name": "stock", "op": "select", "input": "a", "columns": [{"name": "qty", "type": "text"}]}
    fail_steps(
        api, {"a": "item;qty\nbolt;3,5\nnut;1.200\n"}, "type_mismatch", as_text, computed("qty::decimal")
    )


@pytest.mark.parametrize("output", ["rows", "nodes"])
def test_ambiguous_text_stays_so_for_a_later_job(api, output):
    steps = [
        {"name": "stock", "op": "read", "file": "stock"},
        {"name": "tree"} | on_stock("expand", id="item", parent="parent"),
    ]
    earlier = api.run({"steps": steps, "outputs": {"rows": "stock", "nodes": "tree.nodes"}}, AMBIGUOUS)

    def later(step, **options):
        read = {"name": "stock", "op": "read", "job": earlier["id"], "output": output} | options
        return {"steps": [read, {"name": "last"} | step]}

    for step in extreme("max", "qty"), on_stock("filter", condition="made > '2024-01-01'"):
        problem = api.fails(later(step), None, "type_mismatch")
        assert "the job that read the file" in problem["hint"]
    assert '"03/04/2024"' in problem["detail"]
    assert api.tuples(api.run(later(extreme("max", "qty"), types={"qty": "text"}))) == [("9,000",)]


@pytest.mark.parametrize(
    ("where", "steps"),
    [
        ({}, [{"op": "filter", "condition": "v > 1"}]),
        ({}, [{"op": "summarize", "measures": [{"name": "s", "aggregate": "sum", "of": "v"}]}]),
        ({"where": "v > 1"}, []),
    ],
)
def test_declared_text_that_is_used_as_a_number_names_its_first_bad_cell(api, where, steps):
    read = {"name": "l", "op": "read", "file": "l", "types": {"v": "text"}} | where
    spec = {"steps": [read] + [{"name": "last", "input": "l"} | step for step in steps]}
    problem = api.fails(spec, {"l": "id,v\nA,1\nB,oops\nC,3\n"}, "type_mismatch")
    assert '"oops"' in problem["detail"] and problem["location"]["row"] == 3


def test_a_databases_text_that_is_used_as_a_number_names_its_first_bad_cell(api, pg):
    pg.execute("CREATE TABLE odd_amounts AS SELECT unnest(ARRAY['1', 'oops', '3']) AS v")
    read = {"name": "l", "op": "read", "table": "odd_amounts"}
    spec = {"steps": [read, {"name": "last", "op": "filter", "input": "l", "condition": "v > 1"}]}
    assert '"oops"' in api.fails(spec, None, "type_mismatch")["detail"]


@pytest.mark.parametrize("value", ["left(a, 9) < left(b, 9)", "greatest(left(a, 9), left(b, 9))"])
def test_pieces_of_ambiguous_text_are_not_ordered_by_their_bytes(api, value):
    files = {"l": "id;a;b\nA;9.100;10.200\n"}
    select = {"op": "select", "input": "l", "columns": [{"name": "x", "value": value}]}
    assert '"9.100"' in fail_steps(api, files, "invalid_value", select)["detail"]
    select["columns"][0]["value"] = "right(a, 3) < right(b, 3)"
    assert api.tuples(run_steps(api, files, select)) == [(True,)]
