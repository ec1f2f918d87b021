"""Users' text stays text in every format, and secrets reach none."""

import csv
import io
import re
from itertools import pairwise

import openpyxl
import pytest
from workflows import (
    answers,
    browse,
    call,
    chain,
    container,
    document,
    formula,
    listed,
    macro_input,
    macro_output,
    node,
    post,
    row_filter,
    select,
    source,
    tag,
    texts,
    trace,
    values,
)

HOSTILE = '=1+"a"]; x --> y\\ <b>&lt;%%{init}%% `é`\n}'
WORKFLOW = chain(
    node(1, "DbFileInput", texts(File="a.csv"), ["A", "B"], name=HOSTILE),
    select(2, "A>=SUM(1)"),
    formula(3, B="[B]+[=SUM(1)]"),
    browse(4),
)


def test_csv_has_a_row_for_each_field_and_step(api):
    rows = list(csv.DictReader(io.StringIO(post(api, WORKFLOW, format="csv").body.decode("utf-8-sig"))))
    assert [
        (row["output"], row["field"], row["step"], row["action"], row["from"], row["origins"]) for row in rows
    ] == [
        ("4", "'=SUM(1)", "1", "renamed", "A", "1: A"),
        ("4", "B", "1", "computed", "B; =SUM(1)", "1: A; 1: B"),
        ("4", "B", "2", "renamed", "A", "1: A; 1: B"),
    ]


def test_a_workbook_holds_no_formula(api):
    book = openpyxl.load_workbook(io.BytesIO(post(api, WORKFLOW, format="xlsx").body))
    assert book.sheetnames == ["Lineage", "Tools"]
    assert (book["Lineage"]["C2"].value, book["Tools"]["D2"].value) == ("=SUM(1)", HOSTILE)
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)


def test_mermaid_labels_hold_no_syntax(api):
    lines = post(api, WORKFLOW, format="mermaid").body.decode().splitlines()
    labels = [re.fullmatch(r'  t\d\(?\["((?:[\w ,./-]|#\d+;|<br>)*)"\]\)?', line)[1] for line in lines[2:6]]
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), labels[0].split("<br>")[1]) == HOSTILE.replace(
        "\n", " "
    )
    assert lines[0] == "flowchart LR" and lines[6:] == ["  t1 --> t2", "  t2 --> t3", "  t3 --> t4"]


def long_chain(count):
    formulas = (formula(number, A="[A] * (1 + 2) - " * 4 + "1") for number in range(2, count))
    return chain(source(1, "A"), *formulas, browse(count))


def calls_of_a_long_macro():
    macro = chain(
        macro_input(1, "Input", "A"), *(formula(n, A="1") for n in range(2, 200)), macro_output(200, "Output")
    )
    return chain(source(1, "A"), *(call(n, "long.yxmc") for n in (2, 3, 4)), browse(5)), {"long.yxmc": macro}


@pytest.mark.parametrize(
    ("workflow", "boxes"),
    [
        (lambda: [long_chain(300)], 300),
        (lambda: [long_chain(501)], 501),
        (lambda: [long_chain(502)], 251),
        (lambda: [long_chain(4001)], 501),
        (calls_of_a_long_macro, 5),
    ],
)
def test_a_large_mermaid_diagram_is_shortened_to_what_mermaid_draws(api, workflow, boxes):
    diagram = post(api, *workflow(), format="mermaid").body.decode()
    names, edges = re.findall(r"^  (t\d+)\(?\[", diagram, re.M), re.findall(r"(t\d+) --.* (t\d+)", diagram)
    assert len(diagram) <= 50_000 and "Shortened" in diagram
    assert len(names) == boxes and edges == list(pairwise(names))


def test_dot_labels_stay_inside_their_quotes(api):
    lines = post(api, WORKFLOW, format="dot").body.decode().splitlines()
    label = re.fullmatch(r'  t1 \[label="((?:[^"\\]|\\.)*)", style=rounded\];', lines[3])[1]
    shown = re.sub(r"\\(.)", lambda sign: "\n" if sign[1] == "n" else sign[1], label).replace("&amp;", "&")
    assert shown.split("\n")[1] == HOSTILE.replace("\n", " ")
    assert len(lines) == 11 and lines[-2:] == ['  t3 -> t4 [label=""];', "}"]


LOCATIONS = {
    "odbc:DSN=Sales;UID=ann;PWD=hunter2|||select 1": "the odbc connection Sales: select 1",
    "odbc:Driver={x};Pwd={a;DSN=hunter2}|||orders": "a connection (odbc): orders",
    "32bit:odb:Provider=x;Password=hunter2": "a connection (odb)",
    "oci:ann/hunter2@db:1521/x|||orders": "a connection (oci): orders",
    "ann/hunter2@db": "a connection",
    "https://ann:hunter2@files.example/a.csv": "a connection (https)",
    "https://files.example/a.csv?code=hunter2": "the https connection files.example",
    "aka:Warehouse|||select * from openrowset('x', 'PWD=hunter2')": "the aka connection Warehouse: (hidden)",
    r"C:\data\a.mdb;Jet OLEDB:Database Password=hunter2": "a connection",
    r"C:\lake\year=2024\a.csv": r"C:\lake\year=2024\a.csv",
    r"C:\data\a.mdb;Code=hunter2": "a connection",
    r"C:\data\a.zip pw=hunter2": "a connection",
    r"\\server\share\tokens.xlsx|||`Sheet1$`": r"\\server\share\tokens.xlsx: `Sheet1$`",
}


@pytest.mark.parametrize("location", LOCATIONS)
def test_a_connection_is_shown_by_kind_and_name(api, location):
    assert (
        trace(api, document([source(1, "A", file=location)])).tools["1"]["action"]
        == f"reads {LOCATIONS[location]}"
    )


@pytest.mark.parametrize("form", ["json", "csv", "xlsx", "mermaid", "dot"])
def test_no_secret_is_in_a_reply(api, form):
    secret = "odbc:DSN=x;PWD=hunter2"
    hidden = texts(Passwords="hunter2", Password="hunter2") + tag(
        "FormatSpecificOptions", texts(PreSQL=secret)
    )
    nodes = [
        node(1, "DbFileInput", texts(File=secret) + hidden, ["A"], name=secret),
        formula(
            2, Password="'hunter2'", B="'Bearer hunter2'", C="1 // hunter2", D="'hunter2aaaaaaaaaaaaaaaaaaaa'"
        ),
        container(9, node(3, "Download", texts(URLField="A") + hidden), caption="password: hunter2"),
        node(4, "Acme.Vault.Vault", hidden),
        node(5, "DynamicInput", tag("InputConfiguration", tag("Configuration", texts(File=secret)))),
        node(8, "RegEx", values(RegExExpression="pwd=hunter2")),
        node(10, "Message", texts(MessageExpression="'token hunter2'")),
        node(
            11,
            "LockInGui.LockInInput.LockInInput",
            texts(Connection=secret, Query="create user a identified by hunter2"),
        ),
        node(12, "MongoInput", texts(Server="ann:hunter2@db", Collection="c") + hidden),
        node(
            13,
            "TextInput",
            tag("Fields", tag("Field", name="Key")) + tag("Data", tag("r", texts(c="hunter2"))),
        ),
        call(14, "connector.yxmc", answers({"Password": "hunter2"})),
        row_filter(6, "[Secret] = 'hunter2'"),
        node(7, "DbFileOutput", texts(File=secret) + hidden),
    ]
    reply = post(api, document(nodes, "1>2, 2>3, 3>4, 4>5, 4>6, 6.True>7"), format=form)
    shown = (
        reply.body.decode()
        if form != "xlsx"
        else str([list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(reply.body))])
    )
    assert reply.status == 200 and "Password" in shown and "hunter2" not in shown


@pytest.mark.parametrize(
    ("kind", "settings", "action"),
    [
        (
            "MultiFieldFormula",
            listed("Fields", "*Unknown") + texts(Expression="'hunter2'"),
            "sets any unlisted field to (hidden), in place",
        ),
        (
            "GenerateRows",
            texts(
                CreateField_Name="Token", Expression_Init=1, Expression_Loop="'hunter2'", Expression_Cond=1
            ),
            "sets Token to (hidden), then adds a row with (hidden) while (hidden)",
        ),
    ],
    ids=["multi_field", "generate_rows"],
)
def test_any_formula_that_sets_a_secret_field_is_hidden(api, kind, settings, action):
    workflow = chain(source(1, "User", "Password"), node(2, kind, settings))
    assert trace(api, workflow).tools["2"]["action"] == action
    assert b"hunter2" not in post(api, workflow, format="csv").body
