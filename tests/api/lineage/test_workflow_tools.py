"""The fields that each kind of Alteryx tool gives, and where they come from."""

import random
import re

import pytest
from harness import ROOT
from workflows import (
    answers,
    browse,
    call,
    chain,
    document,
    formula,
    listed,
    node,
    select,
    source,
    summarize,
    tag,
    texts,
    tool,
    trace,
    values,
)

SOURCE = source(1, "Id:Int32", "Name", "Cost:Double")
ALL = ["Id", "Name", "Cost"]


def regex(method):
    return tool(
        "RegEx",
        texts(Field="Name", Method=method),
        tag("ParseSimple", values(SplitToRows=False, NumFields=2), texts(RootName="Part")),
        listed("ParseComplex", "First", "Last"),
        tag("Match", texts(Field="Found")),
    )


def updating(kind, updates, *settings):
    return tool(
        kind, values(UpdateField=updates), texts(UpdateField_Name="cost", CreateField_Name="New"), *settings
    )


def choosing(expression):
    return tool("DynamicSelect", texts(Mode="Formula", Expression=expression))


def renaming(expression, cache=None):
    fields = listed("Fields", "-Id", "*Unknown", key="name")
    return tool("DynamicRename", texts(RenameMode="Formula", Expression=expression), fields, cache=cache)


def affix(mode, kind, text):
    block = tag(f"{mode}PrefixSuffix", texts(Type=kind, Text=text))
    return tool(
        "DynamicRename", texts(RenameMode=mode), listed("Fields", "-Id", "*Unknown", key="name"), block
    )


ARRANGED = tag(
    "OutputFields",
    tag("Columns", tag("Column", name="What", type="text"), tag("Column", name="Fact", type="combobox")),
    tag("Data", *(tag("r", texts(c="Id"), texts(c=field)) for field in ("Name", "Cost", "[none]"))),
)
SNIPPET = listed("LayoutFields", "Name", key="name")

# The tool, the fields that leave it, and the origins of the last of those among the source's fields
# (None when the tool makes it out of nothing).
KINDS = {
    "select_keeps_input_order": (
        select(2, "Cost", "name>Label", "Gone", "*Unknown"),
        ["Id", "Label", "Cost"],
        "Cost",
    ),
    "select_places_unknown": (
        select(2, "Cost", "*Unknown", "ID", reorder=True),
        ["Cost", "Name", "Id"],
        "Id",
    ),
    "select_drops_unknown": (select(2, "Name", "-*Unknown"), ["Name"], "Name"),
    "select_swaps_names": (select(2, "Id>Cost", "Cost>Id"), ["Cost", "Name", "Id"], "Cost"),
    "select_numbers_a_clash": (select(2, "Name", "Cost>name"), ["Id", "Name", "name2"], "Cost"),
    "select_numbers_the_unlisted_one": (select(2, "Cost>name"), ["Id", "Name2", "name"], "Cost"),
    "poly_split_uses_up_its_field": (
        tool("PolySplit", tag("SpatialObj", field="Name"), tag("SplitTo", type="Point")),
        ["Id", "Cost", "Split_SpatialObj", "Split_SequenceNum"],
        "Name",
    ),
    "poly_split_flags_holes": (
        tool("PolySplit", tag("SpatialObj", field="Name"), tag("SplitTo", type="Region")),
        ["Id", "Cost", "Split_SpatialObj", "Split_IsHole"],
        "Name",
    ),
    "formula_replaces_in_place": (formula(2, COST="[Id] * 2"), ALL, "Id"),
    "formula_reads_an_earlier_one": (formula(2, A="cost", B="[A] + Id"), [*ALL, "A", "B"], "Cost Id"),
    "formula_skips_strings_and_comments": (
        formula(2, A="'[Id]' + \"C:\\\" + Name /* [Id] */ // Cost\n + Cost(1)"),
        [*ALL, "A"],
        "Name",
    ),
    "formula_that_is_off": (
        tool(
            "Formula", tag("FormulaFields", tag("FormulaField", field="A", expression="1", enabled="false"))
        ),
        ALL,
        "Cost",
    ),
    "multi_row_creates": (
        updating("MultiRowFormula", False, texts(Expression="[Row-1:New]+[Row+1:Id]")),
        [*ALL, "New"],
        "Id",
    ),
    "multi_row_updates": (
        updating("MultiRowFormula", True, texts(Expression="[Row-1:Cost]+Id")),
        ALL,
        "Cost Id",
    ),
    "generate_rows": (
        updating("GenerateRows", False, texts(Expression_Init="Id", Expression_Loop="New+Cost")),
        [*ALL, "New"],
        "Id Cost",
    ),
    "multi_field_copies_unknown_of_its_type": (
        tool(
            "MultiFieldFormula",
            texts(
                FieldType="Numeric",
                NewFieldAddOn="New_",
                NewFieldAddOnPos="Prefix",
                Expression="[_CurrentField_]/[Id]",
            ),
            listed("Fields", "-Id", "*Unknown", key="name"),
            values(CopyOutput=True),
        ),
        [*ALL, "New_Cost"],
        "Cost Id",
    ),
    "record_id_first": (tool("RecordID", texts(FieldName="Row", Position=0)), ["Row", *ALL], "Cost"),
    "regex_parses": (regex("ParseComplex"), [*ALL, "First", "Last"], "Name"),
    "regex_tokenizes": (regex("ParseSimple"), [*ALL, "Part1", "Part2"], "Name"),
    "regex_matches": (regex("Match"), [*ALL, "Found"], "Name"),
    "regex_replaces": (regex("Replace"), ALL, "Cost"),
    "text_to_columns": (
        tool("TextToColumns", texts(Field="Name", RootName=""), values(NumFields=2)),
        [*ALL, "1", "2"],
        "Name",
    ),
    "text_to_rows": (tool("TextToColumns", texts(Field="Name"), values(NumFields=1)), ALL, "Cost"),
    "date_time": (
        tool("DateTime", texts(InputFieldName="Name", OutputFieldName="When")),
        [*ALL, "When"],
        "Name",
    ),
    "json_parse": (
        tool("JSONParse", texts(JSON_Field="Name"), values(SingleField=True)),
        ["Id", "Cost", "JSON_Name", "JSON_ValueString"],
        "Name",
    ),
    "xml_parse": (tool("XMLParse", texts(XMLField="Name"), cache=[*ALL, "Title"]), [*ALL, "Title"], "Name"),
    "download": (
        tool("Download", texts(URLField="Name", OutputMode="String")),
        [*ALL, "DownloadData", "DownloadHeaders"],
        "Name",
    ),
    "summarize": (
        summarize(2, ("Name", "GroupBy", "Name"), ("Cost", "Sum", "")),
        ["Name", "Sum_Cost"],
        "Cost",
    ),
    "transpose": (
        tool("Transpose", listed("KeyFields", "Name"), listed("DataFields", "*Unknown")),
        ["Name", "Name2", "Value"],
        "Id Cost",
    ),
    "cross_tab": (
        tool(
            "CrossTab",
            listed("GroupFields", "Id"),
            tag("HeaderField", field="Name"),
            tag("DataField", field="Cost"),
            cache=["Id", "Ann"],
        ),
        ["Id", "Ann"],
        "Cost",
    ),
    "running_total": (
        tool("RunningTotal", listed("RunningTotalFields", "Cost")),
        [*ALL, "RunTot_Cost"],
        "Cost",
    ),
    "tile": (
        tool("Tile", texts(Method="Manual"), tag("Manual", texts(Field="Cost"))),
        [*ALL, "Tile_Num", "Tile_SequenceNum"],
        "Cost",
    ),
    "arrange": (
        tool("Arrange", listed("KeyFields", "Id", key="name"), ARRANGED),
        ["Id", "What", "Fact"],
        "Name Cost",
    ),
    "make_columns": (
        tool("MakeColumns", texts(NumColumns=2), listed("GroupFields", "Id", "Name", key="name")),
        ["Id", "Name", "Column_1_Cost", "Column_2_Cost"],
        "Cost",
    ),
    "field_info": (
        tool("FieldInfo"),
        ["Name", "Type", "Size", "Scale", "Source", "Description"],
        "Id Name Cost",
    ),
    "rename_adds_a_prefix": (affix("Add", "Prefix", "x_"), ["Id", "x_Name", "x_Cost"], "Cost"),
    "rename_removes_a_suffix": (affix("Remove", "Suffix", "st"), ["Id", "Name", "Co"], "Cost"),
    "rename_by_data": (
        tool("DynamicRename", texts(RenameMode="FirstRow"), cache=["Cost", "B", "C"]),
        ["Cost", "B", "C"],
        "Cost",
    ),
    "select_by_type": (
        tool("DynamicSelect", texts(Mode="FieldTypes", FieldTypes="Int32,V_String")),
        ["Id", "Name"],
        "Name",
    ),
    "select_by_name": (
        choosing("!StartsWith([Name], 'na') && Name != 'cost' || [FieldNumber] >= 3"),
        ["Id", "Cost"],
        "Cost",
    ),
    "select_by_list": (
        choosing("[Name] NOT IN ('id', 'Cost') OR ([IsNumeric] AND Length(Name) < 2 + 1)"),
        ["Id", "Name"],
        "Name",
    ),
    "select_by_search": (
        choosing("FindString([Name], 'c') == -1 and Right(Name, 1) <> 'd' // Id"),
        ["Name", "Cost"],
        "Cost",
    ),
    "rename_by_formula": (
        renaming(
            "IF Contains([_CurrentField_], 'OS') THEN Replace([_CurrentField_], 'o', 'oa') "
            "ELSE 'x' + Uppercase([_CurrentField_]) ENDIF"
        ),
        ["Id", "xNAME", "Coast"],
        "Cost",
    ),
    "rename_by_a_formula_not_known": (
        renaming("TitleCase([_CurrentField_])", ["Id", "N", "C"]),
        ["Id", "N", "C"],
        "Cost",
    ),
    "auto_field": (tool("AutoField", listed("Fields", "*Unknown")), ALL, "Cost"),
    "text_to_columns_by_mode": (
        tool("TextToColumns", texts(Field="Name", RootName="N"), values(NumFields=3, Mode="Rows")),
        ALL,
        "Cost",
    ),
    "text_to_columns_with_an_indented_root": (
        tool("TextToColumns", texts(Field="Name", RootName="\n      "), values(NumFields=2)),
        [*ALL, "1", "2"],
        "Name",
    ),
    "record_id_last": (tool("RecordID", texts(FieldName="Id", Position=1)), [*ALL, "Id2"], None),
    "count_records": (call(2, "CountRecords.yxmc"), ["Count"], None),
    "select_records": (call(2, "SelectRecords.yxmc", answers({"Ranges": "1-5"})), ALL, "Cost"),
    "message": (tool("Message"), ALL, "Cost"),
    "download_with_a_body": (
        tool(
            "Download",
            texts(URLField="Name", OutputMode="Blob"),
            tag("Payload", texts(QueryStringBodyMode="Field", Field="Id")),
        ),
        [*ALL, "DownloadData", "DownloadHeaders"],
        "Name Id",
    ),
    "chart": (
        tool(
            "PlotlyCharting",
            tag("ChartingFields", tag("Traces", texts(xsrc="Name", ysrc="Cost"))),
            cache=["Id", "Chart"],
        ),
        ["Id", "Chart"],
        "Name Cost",
    ),
    "distance": (
        tool("Distance", texts(SpatialObjSource="Id", SpatialObjDest="Name", OutputUnits="Kilometers")),
        [*ALL, "DistanceKilometers"],
        "Id Name",
    ),
    "poly_build": (
        tool("PolyBuild", tag("SpatialObj", field="Name"), tag("GroupField", field="Id")),
        ["Id", "SpatialObj_Built"],
        "Name",
    ),
    "buffer": (
        tool("Buffer", texts(SpatialObjectField="Name"), cache=["Id", "Cost", "Name_Buffer"]),
        ["Id", "Cost", "Name_Buffer"],
        "Name",
    ),
    "create_points": (
        tool("CreatePoints", tag("Fields", fieldX="Id", fieldY="Cost")),
        [*ALL, "Centroid"],
        "Id Cost",
    ),
    "spatial_info": (
        tool(
            "SpatialInfo",
            tag("SpatialObj", field="Name"),
            tag("SelectedItems", tag("Item", name="CentroidXY")),
        ),
        [*ALL, "CentroidX", "CentroidY"],
        "Name",
    ),
    "report_text": (tool("PortfolioComposerText", texts(Message="[Cost:2] [Id]")), [*ALL, "Text"], "Cost"),
    "report_table": (
        tool(
            "PortfolioComposerTable",
            listed("GroupingFields", "Id", key="name"),
            listed("TableFields", "-Id", "*Unknown", key="name"),
        ),
        ["Id", "Table"],
        "Name Cost",
    ),
    "layout_per_row": (
        tool("PortfolioComposerLayout", texts(GroupingMode="PerRecord"), SNIPPET),
        ["Id", "Cost", "Layout"],
        "Name",
    ),
    "layout_of_all": (
        tool("PortfolioComposerLayout", texts(GroupingMode="AllRecords"), SNIPPET),
        ["Layout"],
        "Name",
    ),
    "imputation": (
        call(
            2,
            "Imputation_v3.yxmc",
            answers(
                {"listbox Select Incoming Fields": '"Cost"', "checkbox Imputed Values Separate Field": "True"}
            ),
        ),
        [*ALL, "Cost_ImputedValue"],
        "Cost",
    ),
    "weighted_average": (
        call(2, "WeightedAvg.yxmc", answers({"Value": "Cost", "Weight": "Id", "GroupFields": '"Name"'})),
        ["Name", "WeightedAverage"],
        "Cost Id",
    ),
    "transpose_of_a_key_too": (
        tool("Transpose", listed("KeyFields", "Id"), listed("DataFields", "Id", "-Name", "Cost")),
        ["Id", "Name", "Value"],
        "Id Cost",
    ),
    "rank": (
        tool(
            "Rank",
            tag("RankingModes", values(Mode="Dense"), values(Mode="Competition")),
            listed("SortInfo", "Cost"),
            listed("GroupFields", "Name", key="name"),
        ),
        [*ALL, "DenseRanking", "ModifiedCompetitionRanking"],
        "Cost",
    ),
    "in_database_formula": (
        tool(
            "LockInGui.LockInFormula.LockInFormula",
            tag("FormulaFields", tag("FormulaField", field="A", expression="\"Id\" || 'Name' -- Cost")),
        ),
        [*ALL, "A"],
        "Id",
    ),
}


@pytest.mark.parametrize("case", KINDS)
def test_fields_follow_from_settings(api, case):
    middle, fields, origins = KINDS[case]
    traced = trace(api, chain(SOURCE, middle, browse(3)))
    assert traced.fields(2) == fields
    expected = {f"1:{name}" for name in origins.split()} if origins else {f"2:{fields[-1]}"}
    assert traced.origins(f"3:{fields[-1]}") == expected
    assert traced.tools["2"]["understood"] and traced.tools["2"]["action"] and not traced.warnings


@pytest.mark.parametrize(
    ("name", "numbered"),
    [
        ("A", "A A2 A3"),
        ("A8", "A8 A9 A9_2 A9_3"),
        ("Q1", "Q1 Q1_2 Q1_3"),
        ("2024", "2024 2024_2"),
        ("2", "2 2_2"),
    ],
)
def test_repeated_names_are_numbered_as_in_designer(api, name, numbered):
    repeated = node(1, "TextInput", listed("Fields", *[name] * len(numbered.split()), key="name"))
    assert trace(api, chain(repeated)).fields(1) == numbered.split()


@pytest.mark.parametrize(
    "expression",
    ["!IsEmpty([Description])", "[Name] = 'Id' junk", "[Name] > 1", "(" * 5000, ""],
    ids=range(5),
)
def test_a_choice_of_fields_that_cannot_be_worked_out_is_marked(api, expression):
    assert trace(api, chain(SOURCE, choosing(expression))).tools["2"]["outputs"] == {
        "Output": {"fields": ALL, "complete": False}
    }


def test_fields_named_by_data_with_no_cached_list_are_warned_of(api):
    traced = trace(api, chain(SOURCE, tool("CrossTab", listed("GroupFields", "Id"))))
    assert traced.fields(2) == ["Id"] and traced.warnings == [("unknown_fields", "2")]


def test_a_stale_cache_on_an_ordinary_tool_is_ignored(api):
    assert trace(api, chain(SOURCE, tool("Sort", cache=["Old"]))).fields(2) == ALL


def test_fields_named_by_data_are_marked_from_there_on(api):
    traced = trace(
        api, chain(SOURCE, KINDS["cross_tab"][0], select(3, "*Unknown"), select(4, "Id", "-*Unknown"))
    )
    assert [tool["outputs"]["Output"]["complete"] for tool in traced.tools.values()] == [
        True,
        False,
        False,
        True,
    ]
    assert [tool["selection"] for tool in traced.tools.values()] == ["all", "listed", "all", "listed"]


def test_typed_in_values_give_types(api):
    rows = tag("Data", tag("r", texts(c="007"), texts(c="-1.5"), texts(c="2024-01-31")))
    typed = node(1, "TextInput", listed("Fields", "Code", "Amount", "Day", key="name") + rows)
    by_type = tool("DynamicSelect", texts(Mode="FieldTypes", FieldTypes="Double,Date"))
    assert trace(api, chain(typed, by_type)).fields(2) == ["Amount", "Day"]


def test_cleansing_is_a_step_for_its_fields_only(api):
    traced = trace(
        api, chain(SOURCE, call(2, "Cleanse.yxmc", answers({"List Box (11)": '"Name","Id"'})), browse(3))
    )
    assert traced.steps("3:Name") == [("2", "cleansed", "Name", ["Name"])]
    assert traced.steps("3:Cost") == []


def converting(date_format, is_from=False):
    settings = texts(InputFieldName="Name", OutputFieldName="Value", Format=date_format)
    return tool("DateTime", settings, values(IsFrom=is_from))


@pytest.mark.parametrize(
    ("middle", "kind"),
    [
        (converting("dd Month, yyyy"), "Date"),
        (converting("yyyy-MM-dd hh:mm:ss"), "DateTime"),
        (converting("HH:mm:ss"), "Time"),
        (converting("yyyy-MM-dd", is_from=True), "String"),
        (tool("Transpose", listed("DataFields", "Id")), "Int32"),
        (tool("Transpose", listed("DataFields", "Id", "Cost")), "Double"),
        (tool("Transpose", listed("DataFields", "Id", "Name")), "V_String"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_new_field_has_a_type_to_be_chosen_by(api, middle, kind):
    def is_chosen_by(types):
        by_type = node(3, "DynamicSelect", texts(Mode="FieldTypes", FieldTypes=types))
        return "Value" in trace(api, chain(SOURCE, middle, by_type)).fields(3)

    assert is_chosen_by(kind) and not is_chosen_by("Blob")


@pytest.mark.parametrize(
    ("size", "origins"), [("SpecificValue", {"1:Name"}), ("Field", {"1:Name", "1:Cost"})]
)
def test_a_buffer_is_named_after_its_field_and_sized_by_another(api, size, origins):
    buffer = tool("Buffer", texts(SpatialObjectField="Name", BufferSizeSource=size, BufferSizeField="Cost"))
    traced = trace(api, chain(SOURCE, buffer))
    assert traced.fields(2) == ["Id", "Cost", "Name_Buffer"] and traced.origins("2:Name_Buffer") == origins


def test_the_sequence_of_a_built_shape_is_an_influence(api):
    build = tool("PolyBuild", tag("SpatialObj", field="Name"), tag("SequenceField", field="Id"))
    traced = trace(api, chain(SOURCE, build))
    assert traced.origins("2:SpatialObj_Built") == {"1:Name"}
    assert traced.influences("2:SpatialObj_Built") == {"1:Id"}


@pytest.mark.parametrize(("mode", "fields"), [("ReadList", ["Name"]), ("ModifySQL", ALL)])
def test_what_a_dynamic_input_reads_rests_on_its_incoming_fields(api, mode, fields):
    reader = tool("DynamicInput", texts(Mode=mode, ReadList_Field="Name"), cache=["Total"])
    assert trace(api, chain(SOURCE, reader)).influences("2:Total") == {f"1:{name}" for name in fields}


def kinds_with_rules():
    source_code = (ROOT / "server/lineage/alteryx/rules/kinds.c").read_text()
    return re.findall(r'^    \{"([\w.]+)",', source_code, re.MULTILINE)


def test_tools_wired_in_any_way_are_documented(api):
    chance = random.Random(1)
    kinds = [*kinds_with_rules(), "Unknown", *["MacroInput", "MacroOutput", "m.yxmc"] * 12]
    settings = [
        re.search("<Configuration>(.*)</Configuration>", case[0], re.DOTALL)[1] for case in KINDS.values()
    ]
    ports = ["Input", "Output", "Left", "Right", "Source", "Control", "In", "Out"]

    def random_document():
        nodes = [SOURCE]
        for number, kind in enumerate(chance.choices(kinds, k=9), 2):
            setting = chance.choice(settings) + texts(Name=chance.choice(["In", "Out"]))
            nodes.append(call(number, kind, setting) if ".yxmc" in kind else node(number, kind, setting))
        pairs = (sorted(chance.sample(range(1, 11), 2)) for _ in range(14))
        wires = ",".join(f"{a}.{chance.choice(ports)}>{b}.{chance.choice(ports)}" for a, b in pairs)
        return document(
            nodes, wires, chance.choice(["", tag("IterativeMacro", texts(Input="In", Output="Out"))])
        )

    for _ in range(200):
        traced = trace(api, random_document(), {"m.yxmc": random_document()})
        assert all(entry["origins"] for entry in traced.json["lineage"])


def test_the_manual_lists_the_kinds_that_have_rules():
    rules = kinds_with_rules()
    table = (ROOT / "docs/lineage.md").read_text().partition("| Group | Kinds |")[2].partition("\n\n")[0]
    assert len(rules) > 51 and sorted(re.findall(r"(?:\w \| |, )([\w.]+)", table)) == sorted(rules)
