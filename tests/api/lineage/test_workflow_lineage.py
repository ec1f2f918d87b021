"""Tracing whole Alteryx workflows: routes, containers, macros, packages, faults and bounds."""

import io
import zipfile

import pytest
from harness import ROOT
from workflows import (
    ROUTE,
    answers,
    browse,
    call,
    chain,
    container,
    document,
    formula,
    join,
    macro_input,
    macro_output,
    node,
    post,
    row_filter,
    select,
    source,
    summarize,
    tag,
    texts,
    trace,
    union,
    values,
)

DOUBLER = chain(macro_input(1, "In", "Amount"), formula(2, Twice="[Amount] * 2"), macro_output(3, "Out"))


def calling(path, settings="", fields=("Id", "Amount")):
    return document([source(1, *fields), call(2, path, settings), browse(3)], "1>2.In, 2.Out>3")


def package(files, comment=""):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = comment.encode()
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def refusal(api, workflow, macros=None):
    reply = post(api, workflow, macros)
    assert reply.status == 422, reply
    return reply.json


def test_a_field_renamed_counted_and_renamed_has_one_origin(api):
    workflow = chain(
        source(1, "Order", "Region"),
        select(2, "Order>Ticket"),
        node(3, "Sample"),
        summarize(4, ("Region", "GroupBy", "Region"), ("Ticket", "Count", "Tickets")),
        select(5, "Tickets>Total"),
        browse(6),
    )
    traced = trace(api, workflow)
    assert traced.origins("6:Total") == {"1:Order"} and traced.influences("6:Total") == {"1:Region"}
    assert traced.steps("6:Total") == [
        ("5", "renamed", "Total", ["Tickets"]),
        ("4", "aggregated", "Tickets", ["Ticket"]),
        ("2", "renamed", "Ticket", ["Order"]),
    ]


def test_an_address_built_from_two_fields_has_both(api):
    traced = trace(
        api,
        chain(
            source(1, "Street", "City", "Zip"), formula(2, Address="[Street] + ', Zip ' + City"), browse(3)
        ),
    )
    assert traced.origins("3:Address") == {"1:Street", "1:City"}
    assert traced.tools["2"]["action"] == "sets Address to [Street] + ', Zip ' + City"


def test_the_right_input_of_a_join_does_not_reach_its_left_output(api):
    nodes = [
        source(1, "Key", "A"),
        source(2, "Key", "B"),
        join(3, "Key", "Key"),
        browse(4),
        browse(5),
        browse(6),
    ]
    traced = trace(api, document(nodes, "1>3.Left, 2>3.Right, 3.Left>4, 3.Join>5, 3.Right>6"))
    assert traced.flows == ["1 3 4", "1 3 5", "2 3 5", "2 3 6"] and traced.json["flow_count"] == 4
    assert traced.origins("4:Key") == {"1:Key"} and traced.influences("4:Key") == {"2:Key"}


def test_an_aggregated_branch_does_not_claim_a_detail_field(api):
    nodes = [
        source(1, "Region", "Item", "Amount"),
        summarize(2, ("Amount", "Sum", "Amount")),
        union(3),
        browse(4),
    ]
    traced = trace(api, document(nodes, "1>2, 1>3 #1, 2>3 #2, 3>4"))
    assert traced.steps("4:Item") == [] and traced.steps("4:Amount") == [
        ("2", "aggregated", "Amount", ["Amount"])
    ]


def test_the_example_is_a_conditional_outer_join(api):
    traced = trace(api, (ROOT / "examples/staff_units.yxmd").read_bytes())
    assert traced.fields(8) == ["Employee", "Unit", "Unit name"]
    assert traced.origins("9:Unit name") == {"2:Name"} and traced.origins("9:Employee") == {"1:Employee"}
    assert traced.influences("9:Unit name") == {"1:Unit", "2:Code", "2:Closed", "3:RecordID"}
    assert traced.steps("9:Unit name") == [("4", "renamed", "Unit name", ["Name"])]
    assert traced.flows == ["1 3 4 5 7 8 9", "1 3 6 7 8 9", "2 4 5 7 8 9"]


def test_an_iterative_parent_child_macro_shows_its_loop(api):
    climb = document(
        [
            macro_input(1, "Pairs", "Child", "Ancestor"),
            macro_input(2, "Edges", "Id", "Parent"),
            join(3, "Ancestor", "Id", "Left_Child", "Right_Parent>Ancestor", "-*Unknown"),
            macro_output(4, "Again"),
            macro_output(5, "Found"),
        ],
        "1>3.Left, 2>3.Right, 3.Join>4, 1>5",
        tag("IterativeMacro", texts(Input="Pairs", Output="Again"), values(IterationLimit=100)),
    )
    nodes = [
        source(1, "Child", "Ancestor"),
        source(2, "Id", "Parent"),
        call(3, r"..\Macros\Climb.yxmc"),
        browse(4),
    ]
    traced = trace(api, document(nodes, "1>3.Pairs, 2>3.Edges, 3.Found>4"), {"climb.yxmc": climb})
    assert [(wire["from"], wire["to"]) for wire in traced.json["connections"] if wire.get("loop")] == [
        ("3/4", "3/1")
    ]
    assert traced.origins("4:Ancestor") == {"1:Ancestor", "2:Parent"} and traced.origins("4:Child") == {
        "1:Child"
    }
    assert traced.influences("4:Child") == {"1:Ancestor", "2:Id", "2:Parent"}
    assert {step[:2] for step in traced.steps("4:Ancestor")} == {("3/1", "looped"), ("3/3", "renamed")}
    assert "feeds Again back to Pairs" in traced.tools["3"]["action"] and not traced.warnings
    assert trace(api, climb).origins("5:Ancestor") == {"1:Ancestor", "2:Parent"}


def test_nested_macros_are_followed_with_the_callers_fields(api):
    outer = document(
        [macro_input(1, "In", "X"), call(2, "double.yxmc"), macro_output(3, "Out"), browse(4)],
        "1>2.In, 2.Out>3, 1>4",
    )
    traced = trace(api, calling("outer.yxmc"), {"outer.yxmc": outer, "double.yxmc": DOUBLER})
    assert traced.fields(2, "Out") == ["Id", "Amount", "Twice"]
    assert traced.steps("3:Twice") == [("2/2/2", "computed", "Twice", ["Amount"])]
    assert traced.flows == ["1 2/1 2/2/1 2/2/2 2/2/3 2/2 2/3 2 3"]
    assert traced.tools["2/2/2"]["inside"] == "2/2"


def test_a_macro_that_gives_nothing_back_ends_the_flows_into_it(api):
    checker = chain(macro_input(1, "In", "X"), node(2, "Message"))
    traced = trace(api, document([source(1, "A"), call(2, "check.yxmc")], "1>2.In"), {"check.yxmc": checker})
    assert traced.flows == ["1 2"] and traced.origins("2:A") == {"1:A"}


def test_a_called_macro_renames_the_callers_fields_not_its_templates(api):
    settings = texts(RenameMode="Formula", Expression="'x' + [_CurrentField_]") + tag(
        "Fields", tag("Field", name="*Unknown")
    )
    macro = chain(
        macro_input(1, "In", "P", "Q"),
        node(2, "DynamicRename", settings, ["xP", "xQ"]),
        macro_output(3, "Out"),
    )
    assert trace(api, calling("x.yxmc"), {"x.yxmc": macro}).fields(2, "Out") == ["xId", "xAmount"]


def test_a_test_tool_ends_the_flows_of_all_its_inputs(api):
    traced = trace(api, document([source(1, "A"), source(2, "B"), node(3, "Test")], "1>3 #1, 2>3 #2"))
    assert (traced.origins("3:A"), traced.origins("3:B")) == ({"1:A"}, {"2:B"})


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_file_reads_the_same_however_it_was_saved(api, encoding, line_end):
    workflow = calling(r"..\Macros\DOUBLE.YXMC", fields=("Größe", "Amount"))
    expected = trace(api, workflow, {"double.yxmc": DOUBLER}).json
    main, macro = (text.replace("><", f">{line_end}  <").encode(encoding) for text in (workflow, DOUBLER))
    assert trace(api, main, {"Double.yxmc": macro}, filename="MAIN.YXMD").json == expected
    assert trace(api, package({"A.YXMD": main, "macros\\double.YxMc": macro}), filename=None).json == expected
    assert [entry["field"] for entry in expected["lineage"]] == ["Größe", "Amount", "Twice"]


def test_a_calls_field_map_renames_its_fields(api):
    workflow = calling("double.yxmc", answers({"Input.In": "Amount=Price\n"}), ("Id", "Price"))
    assert trace(api, workflow, {"double.yxmc": DOUBLER}).origins("3:Twice") == {"1:Price"}


def test_a_batch_macros_control_fields_influence_its_rows(api):
    batch = call(2, "double.yxmc", answers({"ControlParams": "Which=Region\n"}))
    workflow = document(
        [source(1, "Amount"), batch, browse(3), source(4, "Region", "Note")], "1>2.In, 4>2.Control, 2.Out>3"
    )
    assert trace(api, workflow, {"double.yxmc": DOUBLER}).influences("3:Twice") == {"4:Region"}


def test_a_macro_that_calls_itself_ends_in_a_warning(api):
    selfish = document(
        [macro_input(1, "In", "X"), call(2, "self.yxmc"), macro_output(3, "Out")], "1>2.In, 2.Out>3"
    )
    traced = trace(api, calling("self.yxmc"), {"self.yxmc": selfish})
    assert traced.warnings == [("recursive_macro", "2/2")] and not traced.tools["2/2"]["understood"]


def test_what_is_not_understood_is_named_and_never_silently_guessed(api):
    traced = trace(
        api,
        chain(
            source(1, "A", "B"),
            node(2, "Acme.Score.Score", cache=["A", "Score"]),
            call(3, "gone.yxmc"),
            browse(4),
        ),
    )
    assert traced.warnings == [("unknown_tool", "2"), ("missing_macro", "3")]
    assert "Score" in traced.json["warnings"][0]["detail"] and not traced.tools["2"]["understood"]
    assert traced.tools["3"]["outputs"] == {"Output": {"fields": ["A", "Score"], "complete": False}}
    assert traced.origins("4:Score") == {"2:Score"} and traced.origins("4:A") == {"1:A"}
    assert [step[1] for step in traced.steps("4:A")] == ["unknown", "unknown"]


def test_an_add_on_is_not_taken_for_the_stock_tool_of_its_name(api):
    traced = trace(api, chain(source(1, "A"), node(2, "Acme.Sample.Sample", cache=["A", "Weight"])))
    assert traced.warnings == [("unknown_tool", "2")] and traced.fields(2) == ["A", "Weight"]
    assert (traced.tools["2"]["kind"], traced.tools["2"]["understood"]) == ("Acme.Sample.Sample", False)


def test_a_source_with_no_cache_has_the_fields_that_later_tools_name(api):
    traced = trace(
        api,
        chain(source(1), row_filter(2, "[Year] > 2020"), browse(3)).replace(
            '"2" Connection="Output"', '"2" Connection="True"'
        ),
    )
    assert traced.tools["1"]["outputs"] == {"Output": {"fields": ["Year"], "complete": False}}
    assert traced.origins("3:Year") == {"1:Year"} and traced.warnings == [("unknown_fields", "1")]


def test_bare_names_are_traced_to_a_source_with_no_cache(api):
    total = "IF Qty > 1.5e3 THEN Round(Price * Qty, User.Step) + Engine.IterationNumber ELSE Null() ENDIF"
    traced = trace(api, chain(source(1), formula(2, Total=total, Tax="Tax * 2"), browse(3)))
    assert traced.fields(1) == ["Qty", "Price", "Tax"]
    assert traced.origins("3:Total") == {"1:Qty", "1:Price"} and traced.origins("3:Tax") == {"1:Tax"}


def test_containers_wireless_wires_and_interface_tools(api):
    nodes = [
        container(10, source(1, "A"), container(11, formula(2, B="[A] + [#1]"), caption="Inner")),
        container(12, container(13, source(5, "Off"), browse(6)), disabled=True),
        node(7, "AlteryxGuiToolkit.Questions.NumericUpDown.NumericUpDown"),
        node(8, "AlteryxGuiToolkit.Action.Action"),
        union(3),
        browse(4),
    ]
    traced = trace(
        api, document(nodes, "1~2, 2>3 #1, 5>3 #2, 3>4, 2>6, 7.Question>2.Question #1, 8.Action>1.Action")
    )
    assert list(traced.tools) == ["1", "2", "3", "4"] and traced.flows == ["1 2 3 4"]
    assert traced.fields(3) == ["A", "B"] and traced.tools["2"]["container"] == "Inner"
    assert "interface tool" in traced.tools["1"]["action"] and not traced.warnings


def test_a_package_names_its_workflow_and_holds_its_macros(api):
    other = DOUBLER.replace("Twice", "Wrong")
    files = {
        "a.yxmd": document([]),
        "old/double.yxmc": other,
        "Main.yxmd": calling(r"_externals\1\Double.yxmc"),
        "_externals/1/double.yxmc": DOUBLER,
    }
    assert trace(api, package(files, "Main.yxmd")).origins("3:Twice") == {"1:Amount"}
    assert trace(api, package(files)).warnings == [("several_workflows", None)]


LOCKED = tag("AlteryxDocument", tag("Nodes"), texts(EncryptedData="AAAA"))


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (LOCKED, "locked_workflow"),
        ("<html/>", "unsupported_file"),
        (package({"notes.txt": ""}), "unsupported_file"),
        (package({"a.yxmd": DOUBLER})[:-30], "malformed_file"),
        ('<!DOCTYPE a [<!ENTITY e "e">]><AlteryxDocument>&e;</AlteryxDocument>', "malformed_file"),
        ("<AlteryxDocument>" + "<a>" * 5000, "malformed_file"),
        (tag("AlteryxDocument", **{f"a{i}": i for i in range(201)}), "workflow_limit"),
        (document([browse(1), browse(1)]), "malformed_file"),
        (document([select(1), select(2)], "1>2, 2>1"), "malformed_file"),
        (
            chain(source(1, "A"), node(2, "TextToColumns", texts(Field="A") + values(NumFields=10**15))),
            "workflow_limit",
        ),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_file_that_cannot_be_read_is_refused(api, content, code):
    assert refusal(api, content)["code"] == code


def test_broken_xml_names_its_file_and_line(api):
    problem = refusal(api, calling("bad.yxmc"), {"bad.yxmc": "<AlteryxDocument>\n<Nodes>\n</Node>"})
    assert problem["code"] == "malformed_file" and problem["location"] == {"file": "bad.yxmc", "row": 3}


def test_a_locked_macro_is_named(api):
    assert trace(api, calling("safe.yxmc"), {"safe.yxmc": LOCKED}).warnings == [("locked_macro", "2")]


def test_a_request_needs_a_workflow_and_a_format_that_fits(api):
    assert api.request("POST", ROUTE).json["code"] == "empty_file"
    assert post(api, DOUBLER, format="openlineage").json["code"] == "invalid_parameter"


def test_flows_are_counted_exactly_however_many(api):
    nodes, wires = [source(0, "A")], []
    for top in range(0, 2400, 3):
        nodes += [formula(top + 1, A="[A] + 1"), select(top + 2), union(top + 3)]
        wires += [
            f"{top}>{top + 1}",
            f"{top}>{top + 2}",
            f"{top + 1}>{top + 3} #1",
            f"{top + 2}>{top + 3} #2",
        ]
    traced = trace(api, document([*nodes, browse(9999)], ",".join([*wires, "2400>9999"])))
    assert traced.json["flow_count"] == 2**800 and 0 < len(set(traced.flows)) == len(traced.flows) <= 1000
    assert traced.origins("9999:A") == {"0:A"} and len(traced.steps("9999:A")) == 800


def test_macros_that_multiply_are_refused(api):
    macros = {"m30.yxmc": DOUBLER}
    for level in range(30):
        inner = f"m{level + 1}.yxmc"
        nodes = [macro_input(1, "In"), call(2, inner), call(3, inner), macro_output(4, "Out")]
        macros[f"m{level}.yxmc"] = document(nodes, "1>2.In, 2.Out>3.In, 3.Out>4")
    assert refusal(api, package({"main.yxmd": calling("m0.yxmc")} | macros))["code"] == "workflow_limit"


def test_a_document_that_unpacks_to_too_much_is_refused(api):
    assert refusal(api, package({"a.yxmd": b" " * (130 << 20)}))["code"] == "workflow_limit"


def test_macros_nested_too_deeply_are_refused(api):
    def wrapping(level):
        return document(
            [macro_input(1, "In"), call(2, f"m{level + 1}.yxmc"), macro_output(3, "Out")], "1>2.In, 2.Out>3"
        )

    files = {"main.yxmd": calling("m0.yxmc")} | {f"m{level}.yxmc": wrapping(level) for level in range(40)}
    assert "macros inside one another" in refusal(api, package(files))["detail"]
