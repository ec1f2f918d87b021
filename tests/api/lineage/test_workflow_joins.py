"""Alteryx tools with several inputs."""

import pytest
from workflows import (
    browse,
    document,
    formula,
    join,
    join_list,
    listed,
    node,
    source,
    tag,
    texts,
    trace,
    union,
    values,
)

SOURCE = source(1, "Id:Int32", "Name", "Cost:Double")
ALL = ["Id", "Name", "Cost"]


def two_inputs(api, last, wires, right=("id", "Name", "Size")):
    return trace(api, document([SOURCE, source(2, *right), last, browse(4)], wires))


@pytest.mark.parametrize(
    ("entries", "reorder", "fields"),
    [
        (["*Unknown"], False, [*ALL, "Right_id", "Right_Name", "Size"]),
        (["-Left_Name", "-Right_id", "*Unknown"], False, ["Id", "Cost", "Name", "Size"]),
        (["Left_Cost>Right_Name", "-Right_id"], False, ["Id", "Name", "Right_Name", "Right_Name2", "Size"]),
        (
            ["Right_Name", "*Unknown", "Left_Id>Key"],
            True,
            ["Right_Name", "Name", "Cost", "id", "Size", "Key"],
        ),
        (["Right_Name>Cost", "-Right_id"], False, ["Id", "Name", "Left_Cost", "Cost", "Size"]),
        (["Right_Size", "Left_Id", "-*Unknown"], False, ["Id", "Size"]),
    ],
)
def test_join_settles_clashes(api, entries, reorder, fields):
    traced = two_inputs(api, join(3, "Id", "id", *entries, reorder=reorder), "2>3.Right, 1>3.Left, 3.Join>4")
    assert traced.fields(3, "Join") == fields
    assert (traced.fields(3, "Left"), traced.fields(3, "Right")) == (ALL, ["id", "Name", "Size"])
    assert traced.origins("4:Size") == {"2:Size"} and traced.influences("4:Size") == {"1:Id", "2:id"}


def test_append_and_join_multiple_have_their_own_prefixes(api):
    append = node(3, "AppendFields", join_list("-Target_Cost", "-Source_id", "*Unknown"))
    assert two_inputs(api, append, "2>3.Source, 1>3.Targets").fields(3) == [
        "Id",
        "Name",
        "Source_Name",
        "Size",
    ]
    keys = tag(
        "JoinFields", listed("JoinInfo", "Id", connection="#1"), listed("JoinInfo", "id", connection="#2")
    )
    traced = two_inputs(api, node(3, "JoinMultiple", keys + join_list("-Input_#2_id")), "2>3 #2, 1>3 #1, 3>4")
    assert traced.fields(3) == [*ALL, "Input_#2_Name", "Size"]
    assert traced.influences("4:Cost") == {"1:Id", "2:id"}


@pytest.mark.parametrize(
    ("settings", "wires"),
    [
        (values(JoinByRecPos=True), "2>3 #2, 1>3 #1"),
        (
            tag("JoinFields", *(listed("JoinInfo", "id", connection=name) for name in ("#2", "#1"))),
            "1>3 #1, 2>3 #2",
        ),
    ],
)
def test_join_multiple_takes_its_inputs_as_its_keys_or_else_its_connections_come(api, settings, wires):
    traced = two_inputs(api, node(3, "JoinMultiple", settings + join_list("*Unknown")), wires)
    assert traced.fields(3)[:3] == ["id", "Name", "Size"]


def test_find_and_replace_reads_its_second_input(api):
    settings = texts(FieldFind="Name", FieldSearch="Name", ReplaceFoundField="Size") + listed(
        "ReplaceAppendFields", "id"
    )
    wires = "1>3.Targets, 2>3.Source, 3>4"
    replaced = two_inputs(api, node(3, "FindReplace", settings + texts(ReplaceMode="Replace")), wires)
    assert replaced.fields(3) == ALL and replaced.origins("4:Name") == {"1:Name", "2:Size"}
    appended = two_inputs(api, node(3, "FindReplace", settings + texts(ReplaceMode="Append")), wires)
    assert appended.fields(3) == [*ALL, "id2"] and appended.influences("4:id2") == {"1:Name", "2:Name"}


@pytest.mark.parametrize("kind", ["SpatialMatch", "FindNearest"])
def test_a_universe_can_be_read_from_a_file(api, kind):
    settings = tag("Target", SpatialObj="Name") + tag("Universe", texts(File="roads.yxdb"), SpatialObj="Line")

    def matching(cache):
        nodes = [SOURCE, node(2, kind, settings + join_list("*Unknown"), cache), browse(3)]
        return trace(api, document(nodes, "1>2.Targets, 2.Matched>3"))

    traced = matching({"Matched": [*ALL, "Road", "Line"]})
    assert traced.tools["2"]["action"].endswith("; reads the universe from roads.yxdb")
    assert traced.origins("3:Road") == {"2:Road"} and not traced.warnings
    assert matching(None).warnings == [("unknown_fields", "2")]


def mapping(name, **columns):
    fields = (tag("Field", name=field, column=column) for field, column in columns.items())
    return tag("MetaInfo", tag("RecordInfo", *fields), name=name)


SECOND_FIRST = values(SetOutputOrder=True) + tag(
    "OutputOrder", texts(Connection="#2"), texts(Connection="#1")
)
BY_HAND = tag("MultiMetaInfo", mapping("#1", Id=2, Name=1), mapping("#2", Size=1, id=3))


@pytest.mark.parametrize(
    ("mode", "extra", "origins"),
    [
        ("ByName", "", {"Id": "1:Id 2:id", "Name": "1:Name", "Cost": "1:Cost", "Size": "2:Size"}),
        ("ByName", texts(ByName_OutputMode="Subset"), {"Id": "1:Id 2:id"}),
        ("ByName", SECOND_FIRST, {"Id": "1:Id 2:id", "Name": "1:Name", "Cost": "1:Cost", "Size": "2:Size"}),
        ("ByPos", "", {"Id": "1:Id 2:Size", "Name": "1:Name 2:id", "Cost": "1:Cost"}),
        ("Manual", BY_HAND, {"Name": "1:Name 2:Size", "Id": "1:Id", "id2": "2:id"}),
    ],
)
def test_union_aligns_its_inputs(api, mode, extra, origins):
    traced = two_inputs(api, union(3, mode, extra), "2>3 #2, 1>3 #1, 3>4", right=("Size", "id"))
    assert traced.fields(3) == list(origins)
    assert {field: " ".join(sorted(traced.origins(f"4:{field}"))) for field in origins} == origins


def test_a_detour_takes_one_side(api):
    nodes = [
        SOURCE,
        node(2, "Detour", values(DetourRight=True)),
        formula(3, L="1"),
        formula(4, R="1"),
        node(5, "DetourEnd"),
        browse(6),
    ]
    traced = trace(api, document(nodes, "1>2, 2.Left>3, 2.Right>4, 3>5.Left, 4>5.Right, 5>6"))
    assert traced.fields(5) == [*ALL, "R"] and traced.flows == ["1 2 4 5 6"]
