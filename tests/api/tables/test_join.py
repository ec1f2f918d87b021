"""What a join promises beyond SQL: its columns, spellings, guesses, key checks and limits."""

import pytest
from table_steps import column_names, column_types, fail_steps, run_steps, spec_of, warnings_of

SHOPS = {
    "shops": "town,shop\n4,Quay\n4,Mill\n6,Arch\n,Van\n",
    "vans": "town,van,load\n4,red,2\n4,blue,30\n6,grey,3\n,pink,90\n8,teal,40\n",
}
PORTS = {"result": "last", "left": "last.left_unmatched", "right": "last.right_unmatched"}


def join(left="shops", right="vans", **options):
    return {"op": "join", "left": left, "right": right} | options


def test_a_left_row_whose_matches_all_fail_the_condition_stays_once(api):
    job = run_steps(api, SHOPS, join(keys=["town"], condition="load > 9"), outputs=PORTS)
    rows = [("Quay", "blue"), ("Mill", "blue"), ("Arch", None), ("Van", None)]
    assert api.tuples(job, "result", "shop", "van") == rows
    assert api.tuples(job, "left", "shop") == [("Arch",), ("Van",)]
    assert api.tuples(job, "right", "van") == [("red",), ("grey",), ("pink",), ("teal",)]
    summary = job["steps"][-1]["summary"]
    assert (summary["matches"], summary["left_unmatched"], summary["right_unmatched"]) == (2, 2, 4)


def test_a_full_join_has_one_key_column_with_either_sides_value(api):
    job = run_steps(api, SHOPS, join(type="full", keys=["town"], condition="right.load > 9"))
    assert column_names(job) == ["town", "shop", "van", "load"]
    assert api.tuples(job, "result", "town", "shop", "van") == [
        (4, "Quay", "blue"),
        (4, "Mill", "blue"),
        (6, "Arch", None),
        (None, "Van", None),
        (4, None, "red"),
        (6, None, "grey"),
        (None, None, "pink"),
        (8, None, "teal"),
    ]


@pytest.mark.parametrize(("nulls_match", "rows"), [(True, [("Van", "pink")]), (False, [])])
def test_null_keys_match_when_asked_to(api, nulls_match, rows):
    job = run_steps(
        api, SHOPS, join(type="inner", keys=["town"], nulls_match=nulls_match, condition="load > 50")
    )
    assert api.tuples(job, "result", "shop", "van") == rows
    assert bool(warnings_of(job, "no_matches")) == (not rows)


def test_taken_names_get_a_prefix_without_taking_another_columns_name(api):
    files = {"a": "ID,name,Note\n1,x,p\n", "b": "id,name,right_name,note\n1,y,z,q\n"}
    job = run_steps(api, files, join("a", "b", keys="id"))
    assert api.rows(job) == [
        {"ID": 1, "name": "x", "Note": "p", "right_right_name": "y", "right_name": "z", "right_note": "q"}
    ]


@pytest.mark.parametrize(("pick", "van"), [("lowest", "blue"), ("first", "red")])
def test_a_lookup_picks_among_matches_as_it_is_told(api, pick, van):
    job = run_steps(api, SHOPS, join(type="lookup", keys=["town"], pick=pick))
    rows = [("Quay", van, 2), ("Mill", van, 2), ("Arch", "grey", 3), ("Van", None, None)]
    assert api.tuples(job, "result", "shop", "van", "load") == rows


@pytest.mark.parametrize("condition", [None, "true"])
@pytest.mark.parametrize("values", [("5", "9"), ("5", ""), ("", "5"), ("1.1", "1.10")])
def test_a_lookup_refuses_matches_that_differ(api, values, condition):
    files = {"a": "k,x\n1,p\n2,q\n", "b": "k,y\n1,7\n2,{}\n2,{}\n".format(*values)}
    step = join("a", "b", type="lookup", keys=["k"], condition=condition)
    problem = fail_steps(api, files, "several_matches", step)
    assert "rows 3 and 4" in problem["detail"] and '"y"' in problem["detail"]
    assert problem["location"]["row"] == 3 and '"pick"' in problem["hint"]


def test_a_lookup_needs_no_pick_where_the_matches_that_are_used_agree(api):
    files = {"a": "k,x\n1,p\n3,q\n", "b": "k,y\n1,7\n1,7\n2,8\n2,9\n"}
    job = run_steps(api, files, join("a", "b", type="lookup", keys=["k"]))
    assert api.tuples(job) == [(1, "p", 7), (3, "q", None)]


def test_every_stale_column_is_named_in_one_error(api):
    step = join(keys=["twon", ["shop", "vam"]], condition="laod > 1")
    problem = fail_steps(api, SHOPS, "unknown_column", step)
    pointers = [item["pointer"].removeprefix("/steps/2/") for item in problem["errors"]]
    assert pointers == ["keys/0", "keys/0", "keys/1/1", "condition"]
    assert problem["errors"][2]["detail"].startswith(f'in "{step["right"]}"')
    assert '"van"' in problem["errors"][2]["hint"]


@pytest.mark.parametrize(
    "options",
    [{"keys": [["a"]]}, {"keys": [["a", "b", "c"]]}, {"keys": [{}]}, {"keys": [], "expect": "one_to_one"}]
    + [{"pick": "first"}],
)
def test_keys_of_the_wrong_shape_are_refused(api, options):
    assert fail_steps(api, SHOPS, "invalid_spec", join(**options))["hint"]


def test_declared_types_that_can_never_be_equal_are_refused(api):
    spec = spec_of(["a", "b"], join("a", "b", keys=["k"]))
    spec["steps"][0]["types"], spec["steps"][1]["types"] = {"k": "integer"}, {"k": "date"}
    problem = api.fails(spec, {"a": "k,x\n1,p\n", "b": "k,y\n2024-01-01,q\n"}, "type_mismatch")
    assert problem["pointer"] == "/steps/2/keys/0"


@pytest.mark.parametrize(
    ("left", "right"), [("1.10", "1.1"), ("007", "7"), ("7.0", "7"), ("ab", "AB"), (".5", "0.5")]
)
def test_keys_match_as_spelled_and_a_near_miss_is_pointed_out(api, left, right):
    files = {"a": f"k,x\n2,p\n{left},q\n", "b": f"k,y\n{right},r\n2,s\n"}
    job = run_steps(api, files, join("a", "b", keys=["k"]))
    assert api.tuples(job, "result", "x", "y") == [("p", "s"), ("q", None)]
    [warning] = warnings_of(job, "near_misses")
    assert f'"{left}" on the left is not "{right}"' in warning["hint"] and warning["location"]["row"] == 3


def test_a_near_miss_anywhere_stops_a_join_that_feeds_a_result(api):
    strangers = "".join(f"x{n},\n" for n in range(1200))
    files = {"a": f"k,up\n{strangers}ab,\n", "b": "k,y\nAB,r\n"}
    both = join("a", "b", name="both", keys=["k"])
    tree = {"name": "tree", "op": "expand", "input": "both", "id": "k", "parent": "up"}
    later = tree, {"op": "diff", "before": "tree", "after": "tree"}
    problem = fail_steps(api, files, "invalid_value", both, *later)
    assert problem["location"]["row"] == 1202 and "on_near_miss" in problem["hint"]
    assert run_steps(api, files, both | {"on_near_miss": "ignore"}, *later)["state"] == "succeeded"
    job = run_steps(api, files, both, *later, outputs={"result": "last", "lost": "both.left_unmatched"})
    assert job["outputs"]["lost"]["rows"] == 1201
    fail_steps(api, files, "invalid_value", both | {"on_near_miss": "fail"})


def test_declared_numbers_match_by_value_and_text_by_their_plain_digits(api):
    files = {"a": "k,x\n1.10,p\n007,q\n", "b": "k,y\n1.1,r\n7,s\n", "c": "k,z\n7,t\n007,u\n"}
    steps = join("a", "b", name="numbers", keys=["k"]), join("numbers", "c", keys=["k"])
    spec = spec_of(files, *steps)
    spec["steps"][0]["types"] = spec["steps"][1]["types"] = {"k": "decimal"}
    assert api.tuples(api.run(spec, files), "result", "x", "y", "z") == [("p", "r", None), ("q", "s", "t")]


@pytest.mark.parametrize("types", [{}, {"k": "date"}])
def test_dates_match_by_value_however_they_are_written(api, types):
    files = {"a": "k,x\n25/03/2024,p\n01/05/2024,r\n", "b": "k,y\n03/25/2024,q\n01/05/2024,s\n"}
    spec = spec_of(files, join("a", "b", type="full", keys=["k"]))
    spec["steps"][1]["types"] = types
    expected = [("2024-03-25", "p", "q"), ("2024-05-01", "r", None), ("2024-01-05", None, "s")]
    assert api.tuples(api.run(spec, files)) == expected


@pytest.mark.parametrize("other", ["007", "7.10", ".75"])
def test_a_full_joins_key_keeps_both_sides_codes(api, other):
    files = {"a": "k,x\n7,p\n", "b": f"k,y\n{other},q\n"}
    as_text = {"op": "select", "input": "both", "columns": [{"name": "k", "type": "text"}]}
    job = run_steps(api, files, join("a", "b", name="both", type="full", keys=["k"]), as_text)
    assert api.tuples(job) == [("7",), (other,)]
    assert f'"{other}"' in warnings_of(job, "no_matches")[0]["hint"]


def test_a_key_with_no_values_joins_any_type(api):
    job = run_steps(api, {"a": "k,x\n,p\n", "b": "k,y\n5,q\n"}, join("a", "b", type="full", keys=["k"]))
    assert column_types(job)[0] == ("k", "integer")
    assert api.tuples(job) == [(None, "p", None), (5, None, "q")]


def test_a_row_remembers_its_left_row_or_else_its_right_row(api):
    files = {"a": "k,x\n1,1\n2,0\n", "b": "k,y\n1,1\n2,1\n3,0\n"}
    for column, file, row in [("x", "a.csv", 3), ("y", "b.csv", 4)]:
        steps = join("a", "b", name="both", type="full", keys=["k"])
        divide = {"op": "filter", "input": "both", "condition": f"1 / {column} > 0"}
        location = fail_steps(api, files, "division_by_zero", steps, divide)["location"]
        assert (location["file"], location["row"]) == (file, row)


def test_an_equality_that_is_guarded_fails_on_no_row(api):
    files = {"a": "kind,code\nword,abc\nnumber,12\n", "b": "amount,label\n12,dozen\n"}
    job = run_steps(
        api, files, join("a", "b", keys=[], condition="kind = 'number' AND code::integer = amount")
    )
    assert api.tuples(job, "result", "label") == [(None,), ("dozen",)]


MANY = 100_000
MANY_CODES = {"a": "id,code\n" + "".join(f"{n},{n}\n" for n in range(1, MANY)) + "0,none\n"}


@pytest.mark.parametrize(
    ("condition", "matches"),
    [
        ("left.code <> 'none' AND left.code::integer = right.id", MANY - 1),
        ("left.id IS NOT DISTINCT FROM right.id", MANY),
        ("right.id = 7 AND left.id <> right.id", MANY - 1),
    ],
)
def test_a_condition_spares_the_join_ten_billion_pairs(api, condition, matches):
    job = run_steps(api, MANY_CODES, join("a", "a", keys=[], condition=condition), dry_run=True)
    assert job["steps"][1]["summary"]["matches"] == matches


def test_a_cast_that_must_fail_does_so_before_any_pair_is_tried(api):
    step = join("a", "a", keys=[], condition="left.code::integer = right.id")
    problem = fail_steps(api, MANY_CODES, "invalid_value", step)
    assert problem["location"]["row"] == MANY + 1 and problem["pointer"] == "/steps/1/condition"


@pytest.mark.parametrize(
    ("keys", "guard"), [(["k"], "true"), ([], "left.k >= right.k"), ([], "right.k > 5"), ([], "false")]
)
def test_a_cast_that_no_pair_reaches_does_not_fail(api, keys, guard):
    files = {"a": "k,code\n1,abc\n2,12\n", "b": "k,amount\n2,12\n"}
    job = run_steps(api, files, join("a", "b", keys=keys, condition=f"{guard} AND code::integer = amount"))
    assert len(api.rows(job)) == 2


REPEATS = {
    "a": "k,x\n" + "".join(f"{key},p\n" for key in [*"aabbbccddeeeeffz", "", ""]),
    "b": "k,y\nb,q\nz,q\nz,r\n,s\n,t\n",
}


def test_repeated_keys_are_counted_on_both_sides(api):
    job = run_steps(api, REPEATS, join("a", "b", keys=["k"]))
    top = [{"key": [key], "rows": rows} for key, rows in zip("ebacd", [4, 3, 2, 2, 2], strict=True)]
    assert job["steps"][-1]["summary"]["repeated_keys"] == {
        "left": {"values": 6, "rows": 15, "top": top},
        "right": {"values": 1, "rows": 2, "top": [{"key": ["z"], "rows": 2}]},
    }


def test_null_keys_repeat_only_when_they_match(api):
    job = run_steps(api, REPEATS, join("a", "b", keys=["k"], nulls_match=True))
    repeats = job["steps"][-1]["summary"]["repeated_keys"]
    assert (repeats["left"]["values"], repeats["right"]["top"][1]) == (7, {"key": [None], "rows": 2})


@pytest.mark.parametrize(
    ("kind", "sides"),
    [("left", ["right"]), ("inner", ["right"]), ("lookup", ["right"]), ("right", ["left"])]
    + [("full", ["left", "right"])],
)
def test_repeats_warn_on_the_side_that_multiplies_rows(api, kind, sides):
    pick = {"pick": "first"} if kind == "lookup" else {}
    details = [
        warning["detail"]
        for warning in warnings_of(
            run_steps(api, REPEATS, join("a", "b", type=kind, keys=["k"], **pick)), "repeated_keys"
        )
    ]
    assert [detail.split("on the ")[1].split(",")[0] for detail in details] == sides


@pytest.mark.parametrize(
    ("left", "right", "allowed"),
    [("many", "one", ["many_to_one"]), ("one", "many", ["one_to_many"]), ("many", "many", [])]
    + [("one", "one", ["one_to_one", "many_to_one", "one_to_many"])],
)
def test_expect_fails_the_job_on_repeats_of_a_side_called_one(api, left, right, allowed):
    files = {"one": "k,x\n1,p\n2,q\n", "many": "k,y\n1,r\n3,s\n3,t\n"}
    for expect in ["one_to_one", "many_to_one", "one_to_many"]:
        step = join(left, right, keys=["k"], expect=expect)
        if expect in allowed:
            assert run_steps(api, files, step)["state"] == "succeeded"
        else:
            problem = fail_steps(api, files, "repeated_keys", step)
            assert '"3" has 2' in problem["detail"] and problem["location"]["row"] == 3


@pytest.mark.parametrize("keys", [["k"], []])
@pytest.mark.parametrize(
    ("days", "allowed"),
    [
        ("1 7", "one_to_one many_to_one one_to_many"),
        ("1 2", "many_to_one"),
        ("5", "one_to_many"),
        ("1 5", ""),
    ],
)
def test_with_a_condition_expect_judges_the_matches(api, keys, days, allowed):
    files = {"a": "k,day\n" + "".join(f"1,{day}\n" for day in days.split()), "b": "k,lo,hi\n1,0,5\n1,5,9\n"}
    for expect in ["one_to_one", "many_to_one", "one_to_many"]:
        step = join("a", "b", keys=keys, condition="day BETWEEN lo AND hi", expect=expect)
        if expect in allowed.split():
            assert len(api.rows(run_steps(api, files, step))) == 2
        else:
            assert "matches rows 2 and 3" in fail_steps(api, files, "repeated_keys", step)["detail"]


def test_check_keys_stops_at_the_first_key_check(api):
    later = {"op": "filter", "input": "both", "condition": "missing > 1"}
    job = run_steps(api, SHOPS, join(name="both", keys=["town"]), later, dry_run=True, check_keys=True)
    assert [step["name"] for step in job["steps"]] == ["shops", "vans", "both"]
    assert job["steps"][-1]["summary"]["repeated_keys"]["right"]["top"] == [{"key": [4], "rows": 2}]
    assert job["steps"][-1]["sample"] == []


@pytest.mark.parametrize("condition", [None, "x <> y"])
def test_a_join_past_the_row_limit_is_refused_but_its_unmatched_rows_are_not(api, condition):
    files = {"a": "k,x\n" + "1,p\n" * 2000 + "2,q\n", "b": "k,y\n" + "1,r\n" * 2000}
    step = join("a", "b", keys=["k"], condition=condition)
    assert "the join" in fail_steps(api, files, "row_limit", step, max_rows=5000)["detail"]
    job = run_steps(api, files, step, max_rows=5000, outputs={"result": "last.left_unmatched"})
    assert api.tuples(job) == [(2, "q")]


@pytest.mark.parametrize(
    "condition",
    [
        "left.lo = right.lo",
        "left.lo + 1 BETWEEN right.lo AND right.hi",
        "right.lo + 1 BETWEEN left.lo AND left.hi",
        "left.other + 100 > right.other AND left.lo < right.hi AND left.hi > right.lo",
    ],
)
def test_a_join_on_a_condition_does_not_try_every_pair(api, condition):
    """Every pair would be 22,500,000,000 tests."""
    count = 150_000
    lows = (row * 7919 % count * 10 for row in range(count))
    files = {"a": "lo,hi,other\n" + "".join(f"{low},{low + 5},{low % 97}\n" for low in lows)}
    total = {"op": "summarize", "input": "both", "measures": [{"name": "n", "aggregate": "count_all"}]}
    both = join("a", "a", name="both", type="inner", keys=[], condition=condition)
    assert api.tuples(run_steps(api, files, both, total, timeout_seconds=60)) == [(count,)]


def guessed(job):
    assert warnings_of(job, "guessed")
    return job["steps"][-1]["summary"]["keys_from"], job["spec"]["steps"][-1]["keys"]


@pytest.mark.parametrize(
    ("left", "right", "keys_from", "keys"),
    [
        ("year,Kiln_No,site", "site,KilnNo,year", "same_names", ["year", "site"]),
        ("Kiln_No,price", "kilnno,id", "similar_names", [["Kiln_No", "kilnno"]]),
        ("id,parent_id,paid", "id,label", "same_names", ["id"]),
        ("price,category_id", "id,label", "similar_names", [["category_id", "id"]]),
        ("id,price", "label,PotID", "similar_names", [["id", "PotID"]]),
    ],
)
def test_keys_are_guessed_from_names(api, left, right, keys_from, keys):
    files = {
        name: f"{header}\n{','.join('1' for _ in header.split(','))}\n"
        for name, header in [("pots", left), ("categories", right)]
    }
    assert guessed(run_steps(api, files, join("pots", "categories"))) == (keys_from, keys)


def test_a_full_join_on_guessed_keys_keeps_both_key_columns(api):
    files = {"kilns": "kiln_no,kiln\n1,Ash\n2,Elm\n", "pots": "pot,KilnNo\njug,2\ncup,2\nurn,\n"}
    rows = [(1, "Ash", None, None), (2, "Elm", "jug", 2), (2, "Elm", "cup", 2), (None, None, "urn", None)]
    assert api.tuples(run_steps(api, files, join("kilns", "pots", type="full"))) == rows


def test_an_earlier_join_of_the_same_inputs_comes_before_names(api):
    first = join(name="first", keys=[["shop", "van"]])
    assert guessed(run_steps(api, SHOPS, first, join("vans", "shops"))) == ("earlier_join", [["van", "shop"]])


def test_keys_that_cannot_be_guessed_are_asked_for(api):
    problem = fail_steps(api, {"a": "x,y\n1,2\n", "b": "p,q\n1,2\n"}, "ambiguous_columns", join("a", "b"))
    assert '"keys"' in problem["hint"]


@pytest.mark.parametrize(
    ("staff", "units", "condition", "words"),
    [
        ("id,unit_id 1,2", "id,unit 1,a 2,b", None, '"unit_id"'),
        ("id,DeptID 1,2", "ID,unit 1,a 2,b", None, '"DeptID"'),
        ("id,unit 1,2", "id,floor 1,a 2,b", None, '"unit"'),
        ("code,Unit_Code 1,2", "code,floor 1,a 2,b", None, '"Unit_Code"'),
        ("id,who 1,a", "id,staff_id 1,2", None, '"staff_id"'),
        ("name,unit_id a,2", "id,name 1,a 2,b", None, '"unit_id"'),
        ("name,unit a,b", "name,floor a,1 b,2", "unit = right.name", "the condition"),
        ("day,x 1,b", "day,y 1,1 2,2", "left.day >= right.day", "the condition"),
        ("unit,state 1,open 2,open", "unit,state 1,open 2,shut", None, 'matches only by "unit"'),
        ("name,x Ann,1", "name,y Sales,1", None, "has no match"),
        ("year,x 1,a 1,b", "year,y 1,c 1,d", None, "repeats on both sides"),
    ],
)
def test_keys_are_not_guessed_where_the_evidence_points_two_ways(api, staff, units, condition, words):
    files = {"staff": staff.replace(" ", "\n"), "units": units.replace(" ", "\n")}
    problem = fail_steps(api, files, "ambiguous_columns", join("staff", "units", condition=condition))
    assert words in problem["detail"] and '"keys"' in problem["hint"]


@pytest.fixture(scope="module")
def pottery(warehouse):
    warehouse.execute("""
        CREATE SCHEMA pottery;
        CREATE TABLE pottery.kilns (code int PRIMARY KEY, name text);
        CREATE TABLE pottery.pots (code int PRIMARY KEY, name text, fired_in int REFERENCES pottery.kilns);
        CREATE TABLE pottery.repairs (code int, name text);
        CREATE TABLE pottery.moves (
            origin int REFERENCES pottery.kilns, goal int REFERENCES pottery.kilns)""")

    def spec(left, right):
        reads = [
            {"name": name, "op": "read", "connection": "hr", "table": f"pottery.{name}"}
            for name in (left, right)
        ]
        return {"steps": [*reads, join(left, right, name="both")]}

    yield spec
    warehouse.execute("DROP SCHEMA pottery CASCADE")


@pytest.mark.parametrize(
    ("left", "right", "keys_from", "keys"),
    [
        ("pots", "kilns", "foreign_key", [["fired_in", "code"]]),
        ("kilns", "pots", "foreign_key", [["code", "fired_in"]]),
        ("repairs", "kilns", "primary_key", ["code"]),
        ("kilns", "repairs", "primary_key", ["code"]),
    ],
)
def test_a_foreign_key_comes_before_a_primary_key_and_that_before_names(
    api, pottery, left, right, keys_from, keys
):
    assert guessed(api.run(pottery(left, right))) == (keys_from, keys)


def test_two_foreign_keys_to_one_table_are_not_chosen_between(api, pottery):
    detail = api.fails(pottery("moves", "kilns"), None, "ambiguous_columns")["detail"]
    assert '"origin"' in detail and '"goal"' in detail


def test_junior_posts_join_their_senior_posts(api, shared):
    folder = shared / "data/hierarchies/uk-organogram-dwp"
    files = {name: (f"{name}.csv", (folder / f"{name}.csv").read_bytes()) for name in ("junior", "senior")}
    job = run_steps(
        api, files, join("junior", "senior", keys=[["Reporting Senior Post", "Post Unique Reference"]])
    )
    assert job["outputs"]["result"]["rows"] == 2236
