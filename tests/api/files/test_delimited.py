"""Delimited text: finding the table in it, its faults and its limits."""

import csv
import gzip
import io
import random

import pytest
from harness.client import job_path
from previews import Preview, refused
from workbooks import xlsx

TREE = [["A", None], ["B", "A"], ["C", "A"]]
BODY = "A,\nB,A\nC,A\n"


@pytest.mark.parametrize(
    ("text", "header_row", "names", "warning"),
    [
        ("Staff list, March 2024\nchild,parent\n", 2, ["child", "parent"], "skipped_rows"),
        ("Liste, Stand März\n\nStelle,Chef\n", 3, ["Stelle", "Chef"], "skipped_rows"),
        ("Staff; all units\nStelle,Chef\n", 2, ["Stelle", "Chef"], "skipped_rows"),
        ('"Staff" list\nStelle,Chef\n', 2, ["Stelle", "Chef"], "skipped_rows"),
        ("Exported,2024-03-04\nEmployeeID,ParentID\n", 2, ["EmployeeID", "ParentID"], "skipped_rows"),
        ("Liste, Stand März\nStelle,Chef\n", 1, ["Liste", "Stand März"], "doubtful_header"),
        ("Liste,März\n\nStelle,Chef\n", 1, ["Liste", "März"], "doubtful_header"),
        ("Employee,Manager\nID,ID\n", 1, ["Employee", "Manager"], "units_row"),
        ("id, parent\n", 1, ["id", "parent"], None),
        ("id,parent\n\n", 1, ["id", "parent"], None),
        ("#id,parent\n", 1, ["#id", "parent"], None),
        (",parent\n", 1, ["column_1", "parent"], None),
        ("code,code\n", 1, ["code", "code_2"], None),
        ("", 0, ["column_1", "column_2"], "no_header"),
    ],
)
def test_the_header_is_found_or_the_doubt_is_named(api, text, header_row, names, warning):
    preview = Preview(api, text + BODY)
    assert (preview.read["header_row"], preview.names, preview.rows[-3:]) == (header_row, names, TREE)
    assert list(preview.warnings) == [warning] * bool(warning)


@pytest.mark.parametrize(
    ("text", "header_row"),
    [
        ("E001,Ann,E900\nE002,Bo,E901\nE003,Cy,E900\n", 0),
        ("1,,Zip code\n2,1,Town\n3,1,Street\n", 0),
        ("unit,region,2023,2024\nA,North,1,2\nB,South,3,4\n", 1),
        ("Person,Chief,Role\nAnn,,Chief\nBo,Ann,Clerk\n", 1),
        ("Team,Grade\nChild care,Entry level\nChild health,Top level\nSales,Top level\n", 1),
        ("Level 1,Level 2,Level 3\nFood,,\n,Fruit,\n,,Apple\n", 1),
        ("Taxonomy,,\nLevel 1,Level 2,Level 3\nFood,,\n,Fruit,\n,,Apple\n", 2),
        ("Stelle,Chef\nA,B\nC,B\nD,B\n\ncode,name\nA,Ann\nB,Bo\n", 1),
    ],
)
def test_data_is_not_taken_for_a_header_nor_a_header_for_data(api, text, header_row):
    assert Preview(api, text).read["header_row"] == header_row


@pytest.mark.parametrize("as_workbook", [False, True])
def test_a_first_row_that_is_named_far_below_may_be_data(api, as_workbook):
    def preview(rows):
        return Preview(api, xlsx(rows) if as_workbook else written(rows), limit=0)

    others = [
        [f"Clerk {letter}{other}", "Cy", "Manager"] for letter in "abcdefghijklmnop" for other in "rstuvwxyz"
    ]
    rows = [*others, ["Bo", "", "Chief"], ["Cy", "Bo", "Manager"]]
    warning = preview([["Ann", "Bo", "Manager"], *rows]).warnings["doubtful_header"]
    assert warning["location"]["row"] == 1 and 'row 146 has "Bo"' in warning["detail"]
    header = ["Person", "Manager", "Job"]
    assert list(preview([header, *rows, header, ["Di", "Bo", "Cook"]]).warnings) == ["repeated_header"]


def test_repeated_names_never_take_a_name_that_is_in_use(api):
    assert Preview(api, "a,a,a_2,,a\n1,2,3,4,5\n").names == ["a", "a_3", "a_2", "column_4", "a_4"]


@pytest.mark.parametrize(
    ("ending", "code", "row"),
    [
        ("Total,,6\n", "totals_row", 5),
        ("Grand total (3 rows),,6\n\nSource: HR,,\n", "totals_row", 5),
        (",,6\n", "totals_row", 5),
        ("\nMade by the HR system,,\n", "footer_row", 6),
        ("(3 rows affected)\n", "footer_row", 5),
        ("* provisional,,\n** estimated,,\n", "footer_row", 5),
        ("\ncode,name,\nA,Ann,\n", "second_table", 6),
    ],
)
def test_rows_below_the_table_are_named_and_last_row_leaves_them_out(api, ending, code, row):
    text = "id,parent,n\nA,,1\nB,A,2\nC,A,3\n" + ending
    warning = Preview(api, text).warnings[code]
    assert warning["location"]["row"] == row and f'"last_row" to {row - 1}' in warning["hint"]
    ended = Preview(api, text, last_row=row - 1)
    assert (ended.column(2), ended.warnings) == ([1, 2, 3], {})


@pytest.mark.parametrize(
    ("rows", "warnings"),
    [
        ("E1,,5/E2,E1,6/End of report,,", {"footer_row": 4}),
        ("E1,,5/E2,E1,6/Headcount,2,", {"footer_row": 4}),
        ("E1,,5/E2,E1,6/Итого,,11", {"totals_row": 4}),
        ("E1,,5/Sales team,,/E2,E1,6/E3,E1,7", {"heading_row": 3}),
        ("Ann,,5/Bo,Ann,6/Subtotal,,11/Cy,Ann,7", {"heading_row": 4}),
        ("E1,Head office,5/Head office,,/E2,E1,6", {}),
        ("Ann,Total,5/Total,,11/Bo,Total,6", {}),
    ],
)
def test_a_row_of_words_among_codes_is_named_unless_it_is_a_root(api, rows, warnings):
    preview = Preview(api, "id,parent,n\n" + rows.replace("/", "\n"))
    assert {code: warning["location"]["row"] for code, warning in preview.warnings.items()} == warnings


def test_a_note_with_too_many_cells_never_becomes_the_header(api):
    text = "Stelle,Chef\n1,\n2,1\n3,1\n\nMade by HR, on Monday, at noon\n"
    problem = refused(api, text, "malformed_file")
    assert problem["location"]["row"] == 6 and "last_row" in problem["hint"]
    assert Preview(api, text, last_row=4).column(0) == [1, 2, 3]


def test_a_row_of_units_is_named_and_first_row_leaves_it_out(api):
    text = "id,weight,price\n,kg,EUR\nA,1.5,2\nB,2.5,3\nC,1,4\n"
    assert '"first_row" to 3' in Preview(api, text).warnings["units_row"]["hint"]
    preview = Preview(api, text, first_row=3)
    assert (preview.types, len(preview.rows), preview.warnings) == (["text", "decimal", "integer"], 3, {})
    refused(api, text, "invalid_spec", first_row=3, last_row=2)


def test_last_row_keeps_a_row_that_runs_over_several_lines(api):
    assert Preview(api, 'id,note\n1,"a\nb"\n"', last_row=2).rows == [[1, "a\nb"]]


@pytest.mark.parametrize(
    ("text", "code", "row"),
    [
        ("id,name,boss\n1,Smith, John,\n2,Bo,1\n3,Cy,1\n", "ragged_rows", 2),
        ("id,name,boss\n1,Ann,\n2,Bo,1\n3,C", "ragged_rows", 4),
        ("id,name,\n1,Bo,\n2,Smith, John\n3,Cy,\n", "unnamed_column", 3),
        ('id,boss,name\r\n1,,Ann\r\n2,",Bo\r\n3,",Cy\r\n', "rows_in_quotes", 3),
        ("id,parent\nA,\n\ufeffid,parent\nB,A\n", "repeated_header", 3),
        ('"id,parent"\n"A,"\n"B,A"\n', "one_column", None),
        ("id    parent\nA\nB     A\n", "one_column", None),
        ("id,parentA,B,AC,A", "one_line", None),
    ],
)
def test_rows_that_may_have_slipped_are_named(api, text, code, row):
    warnings = Preview(api, text).warnings
    assert list(warnings) == [code] and warnings[code]["location"].get("row") == row


def test_a_file_of_one_column(api):
    assert Preview(api, "path\nFood|Fruit\n\nFood|Nuts\n").rows == [["Food|Fruit"], ["Food|Nuts"]]
    text = "name\nSmith, John\nLee, Ann\nBo\n"
    assert "just one column" in refused(api, text, "malformed_file")["hint"]
    assert Preview(api, text, delimiter="tab").column(0) == ["Smith, John", "Lee, Ann", "Bo"]


def test_quotes_inside_a_value_are_part_of_it(api):
    preview = Preview(api, 'id,name\n1,5" disk\n2,"Big" Joe\n3,="007"\n4,="a"&"b"\n')
    assert preview.column(1) == ['5" disk', '"Big" Joe', "007", '="a"&"b"']


@pytest.mark.parametrize(
    ("content", "code", "row", "hint"),
    [
        ('id,name\n1,"a\nb"\n2,"Ann\n3,Bo\n', "malformed_file", 4, "Close the quote"),
        ('id,name\n1,"Ann\n2,Bo\n3,"Cy"\n', "malformed_file", 2, "Close the quote"),
        ('id,name\n1,"5\\" disk"\n', "malformed_file", 2, "twice"),
        ("id,name\r\n1,Bo\r\n\r\n2,Smith, John\r\n", "malformed_file", 4, "quotes"),
        ("id,name\n1,Bo\n2,Zoë\n".encode("cp1252"), "invalid_encoding", 3, "windows-1252"),
        ("id,name\n1,Bo\n".encode("utf-16"), "invalid_encoding", 1, "utf-16"),
        ("id,name\n1,B\0\n", "invalid_encoding", 2, "encoding"),
        (" \n,,\n", "empty_file", None, "export"),
        ("<html><table><tr><td>1", "unsupported_file", None, "CSV"),
        (gzip.compress(b"id\n1\n" * 99, mtime=0)[:-9], "malformed_file", None, "Compress"),
    ],
)
def test_a_fault_names_its_line(api, content, code, row, hint):
    problem = refused(api, content, code, "staff.csv")
    assert (problem["location"]["file"], problem["location"].get("row")) == ("staff.csv", row)
    assert hint in problem["hint"]


def test_options_that_do_not_fit_the_file_are_refused(api):
    text = "id,name\n\n1,Bo\n"
    refused(api, text, "invalid_encoding", encoding="klingon")
    refused(api, text, "invalid_encoding", encoding="utf-8//IGNORE")
    refused(api, text, "malformed_file", header_row=2)
    refused(api, text, "malformed_file", format="xlsx")
    refused(api, text, "invalid_spec", delimiter="::")
    refused(api, text, "invalid_spec", names=["a", "b", "c"])
    assert '"name"' in refused(api, text, "unknown_column", columns="nme")["hint"]


def test_columns_and_cells_are_read_up_to_their_limits(api):
    def wide(count):
        return ",".join(f"c{i}" for i in range(count)) + "\n" + ",".join(["1"] * count)

    assert len(Preview(api, wide(1500)).names) == 1500
    for count in (1501, 20_000):
        assert "1500" in refused(api, wide(count), "column_limit")["detail"]
    start = "id,note\n" + "1,x\n" * 200 + "2,"
    assert Preview(api, start + "x" * 2**24, limit=0).json["row_count"] == 201
    assert refused(api, start + "x" * (2**24 + 1), "cell_limit")["location"]["row"] == 202


def random_table(rng, rows):
    pieces = [*'ab,;|\t" \n', "\r\n", "é", "中", "😀", '""', "0", "word"]
    width = rng.randint(2, 6)

    def cell():
        return "x" + "".join(rng.choices(pieces, k=rng.randint(0, 6)))

    return [[f"name {i}" for i in range(width)]] + [
        [f"r{number}"] + [cell() if rng.random() < 0.8 else "" for _ in range(width - 1)]
        for number in range(rows)
    ]


def written(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize("seed", range(40))
def test_what_pythons_csv_writes_is_read_back(api, seed):
    rng = random.Random(seed)
    header, *rows = table = random_table(rng, rng.randint(1, 150))
    delimiter = rng.choice(",;\t|")
    preview = Preview(
        api,
        written(table, delimiter=delimiter, quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        trim=False,
    )
    assert (preview.read["delimiter"], preview.names) == (delimiter, header)
    assert preview.rows == [[cell or None for cell in row] for row in rows]


@pytest.mark.parametrize("stray_quote", [False, True])
def test_a_file_that_is_scanned_in_parts_keeps_its_rows_and_their_lines(api, stray_quote):
    rows = [[f"r{i}", "", "two\nlines, " * (i % 5) + "x" * 60] for i in range(40_000)]
    rows[-1][1] = "lost"
    text = "id,parent,note\nfirst,,5{} disk\n".format('"' * stray_quote) + written(rows)
    job = api.run(files={"file": text}, id="id", parent="parent")
    assert api.tuples(job, "nodes", "node_id", "note")[1:] == [(row[0], row[2]) for row in rows]
    (problem,) = api.pages(f"{job_path(job)}/problems")
    assert problem["row"] == text[: text.index("r39999,")].count("\n") + 1
