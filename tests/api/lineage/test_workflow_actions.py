"""How an Alteryx tool's settings are put into words."""

import pytest
from workflows import (
    answers,
    call,
    chain,
    listed,
    select,
    source,
    summarize,
    tag,
    texts,
    tool,
    trace,
)

SOURCE = source(1, "Id", "Name", "Cost")


def simple_filter(operator, **operands):
    return tool(
        "Filter",
        texts(Mode="Simple", Expression="[Id] > 1"),
        tag("Simple", texts(Field="Name", Operator=operator), tag("Operands", texts(**operands))),
    )


ACTIONS = {
    "drops Id; renames Name to A, Cost to B": select(2, "Name>A", "-Id", "Cost>B"),
    "keeps only Id, Cost; sets the order of the fields": select(2, "Cost", "Id", "-*Unknown", reorder=True),
    "groups by Id, Name; takes the average of Cost as Mean, the count null of Cost as Gaps": summarize(
        2,
        ("Id", "GroupBy", "Id"),
        ("Cost", "Avg", "Mean"),
        ("Name", "GroupBy", "Name"),
        ("Cost", "CountNull", "Gaps"),
    ),
    "splits rows by whether [Name] is not null": simple_filter("IsNotNull", Operand="stale"),
    'splits rows by whether [Name] does not contain "x"': simple_filter("NotContains", Operand="x"),
    "splits rows by whether [Name] < today": simple_filter("<", DateType="today", Operand="2020-01-01"),
    "splits rows by whether [Name] is from 2020 to 2021": simple_filter(
        "DateRange", StartDate=2020, EndDate=2021
    ),
    "skips the first 2 of the rows within each Id": tool(
        "Sample", texts(Mode="Skip", N=2), listed("GroupFields", "Id", key="name")
    ),
    'adds "x_" to the names of any unlisted field': tool(
        "DynamicRename",
        texts(RenameMode="Add"),
        listed("Fields", "*Unknown"),
        tag("AddPrefixSuffix", texts(Text="x_")),
    ),
    'cleanses "Name": no outer spaces, upper case; drops the rows that are all null': call(
        2,
        "Cleanse.yxmc",
        answers(
            {"List Box (11)": '"Name"', "Drop Down (81)": "upper"}
            | {f"Check Box ({box})": "True" for box in (15, 77, 135)}
        ),
    ),
}


@pytest.mark.parametrize("action", ACTIONS)
def test_an_action_says_what_the_tool_is_set_up_to_do(api, action):
    assert trace(api, chain(SOURCE, ACTIONS[action])).tools["2"]["action"] == action
