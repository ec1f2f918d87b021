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
        ("Stelle,Chef\n\n", 1, ["Stelle", "Chef"], "doubtful_header"),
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
        ("Food,,\n,Fruit,\n,,Apple\n,Bread,\n", 0),
        ("1,NULL,Ann\n2,1,Bo\n3,1,Cy\n", 0),
    ],
)
def test_data_is_not_taken_for_a_header_nor_a_header_for_data(api, text, header_row):
    assert Preview(api, text, odd_rows="keep").read["header_row"] == header_row


@pytest.mark.parametrize(
    ("start", "header_row"), [("Liste, Stand März\nStelle,Chef\n", 2), ("Liste,März\n\nStelle,Chef\n", 3)]
)
def test_a_first_row_that_may_as_well_be_a_title_is_refused(api, start, header_row):
    problem = refused(api, start + BODY, "ambiguous_file")
    assert problem["location"]["row"] == 1 and "header_row" in problem["hint"]
    assert Preview(api, start + BODY, header_row=header_row).rows == TREE


def test_a_first_row_that_starts_with_an_id_is_not_lost_as_a_header(api):
    text = "1,top,Ann\n2,1,Bo\n3,1,Cy\n"
    assert "may be the header, or data" in refused(api, text, "ambiguous_file")["detail"]
    assert Preview(api, text, header_row=0).column(2) == ["Ann", "Bo", "Cy"]


@pytest.mark.parametrize("as_workbook", [False, True])
def test_a_first_row_that_is_named_far_below_may_be_data(api, as_workbook):
    def preview(rows):
        return Preview(api, xlsx(rows) if as_workbook else written(rows), limit=0)

    others = [
        [f"Clerk {letter}{other}", "Cy", "Manager"] for letter in "abcdefghijklmnop" for other in "rstuvwxyz"
    ]
    rows = [*others, ["Bo", "", "Chief"], ["Cy", "Bo", "Manager"]]
    headless = [["Ann", "Bo", "Manager"], *rows]
    problem = refused(api, xlsx(headless) if as_workbook else written(headless), "ambiguous_file")
    assert problem["location"]["row"] == 1 and 'row 146 has "Bo"' in problem["detail"]
    header = ["Person", "Manager", "Job"]
    assert list(preview([header, *rows, header, ["Di", "Bo", "Cook"]]).warnings) == ["repeated_header"]


def test_repeated_names_never_take_a_name_that_is_in_use(api):
    assert Preview(api, "a,a,a_2,,a\n1,2,3,4,5\n").names == ["a", "a_3", "a_2", "column_4", "a_4"]


def test_a_note_with_too_many_cells_never_becomes_the_header(api):
    text = "Stelle,Chef\n1,\n2,1\n3,1\n\nMade by HR, on Monday, at noon\n"
    problem = refused(api, text, "malformed_file")
    assert problem["location"]["row"] == 6 and "last_row" in problem["hint"]
    assert Preview(api, text, last_row=4).column(0) == [1, 2, 3]


def test_first_row_and_last_row_are_in_order(api):
    refused(api, "id,weight\nA,1\nB,2\n", "invalid_spec", first_row=3, last_row=2)


def test_last_row_keeps_a_row_that_runs_over_several_lines(api):
    assert Preview(api, 'id,note\n1,"a\nb"\n"', last_row=2).rows == [[1, "a\nb"]]


@pytest.mark.parametrize(
    ("text", "code", "row"),
    [
        ("id,name,boss\n1,Ann,,\n2,Bo,1\n3,Cy,1\n", "ragged_rows", 2),
        ("id,name,boss\n1,Ann,\n2,Bo,1\n3,C", "ragged_rows", 4),
        ("id,name,\n1,Bo,\n2,Ann,new\n3,Cy,\n", "unnamed_column", 3),
        ("id,parent\nA,\n\ufeffid,parent\nB,A\n", "repeated_header", 3),
        ('"id,parent"\n"A,"\n"B,A"\n', "one_column", None),
    ],
)
def test_rows_that_may_have_slipped_are_named(api, text, code, row):
    warnings = Preview(api, text).warnings
    assert list(warnings) == [code] and warnings[code]["location"].get("row") == row


@pytest.mark.parametrize(
    ("text", "code", "row"),
    [
        ("id,name,boss\n1,Smith, John,\n2,Bo,1\n3,Cy,1\n", "ragged_rows", 2),
        ("id,name,\n1,Bo,\n2,Smith, John\n3,Cy,\n", "unnamed_column", 3),
        ('id,boss,name\r\n1,,Ann\r\n2,",Bo\r\n3,",Cy\r\n', "rows_in_quotes", 3),
    ],
)
def test_values_that_have_moved_or_vanished_are_refused_unless_the_spec_keeps_them(api, text, code, row):
    problem = refused(api, text, "malformed_file")
    assert problem["location"]["row"] == row and "odd_rows" in problem["hint"]
    warnings = Preview(api, text, odd_rows="keep").warnings
    assert list(warnings) == [code] and warnings[code]["location"]["row"] == row


def test_a_file_that_was_cut_off_is_refused(api):
    def staff(count):
        return "id,parent,name\n" + "".join(f"E{n},E0,Ann\n" for n in range(count))

    for fragment in ("E2", "E20,E"):
        problem = refused(api, staff(20) + fragment, "malformed_file")
        assert problem["location"]["row"] == 22 and "cut off" in problem["detail"]
    sound = {
        staff(19) + "E19": 20,
        staff(20) + "E20\n": 21,
        staff(20) + "E20,E0,Bo": 21,
        staff(20) + "E20\nE21": 22,
        staff(20) + "(20 rows)": 20,
    }
    assert {text: len(Preview(api, text).rows) for text in sound} == sound
    for options, count in (({"last_row": 21}, 20), ({"last_row": 22}, 21), ({"odd_rows": "keep"}, 21)):
        assert len(Preview(api, staff(20) + "E20", **options).rows) == count


def test_a_damaged_later_member_of_a_gzip_file_is_refused(api):
    first, second = (gzip.compress(text, mtime=0) for text in (b"id,parent\nA,\n", b"B,A\nC,A\n"))
    assert Preview(api, first + second + bytes(512)).rows == TREE
    for at in (0, 1, 2, 12, len(second) - 5):
        refused(
            api, first + second[:at] + bytes([0 if second[at] else 1]) + second[at + 1 :], "malformed_file"
        )
    for length in range(1, len(second)):
        refused(api, first + second[:length], "malformed_file")


@pytest.mark.parametrize(
    ("encoding", "top"), [("windows-1258", "Lan"), ("windows-1255", "שרה"), ("cp932", "髙橋")]
)
def test_a_file_keeps_its_last_letter(api, encoding, top):
    content = f"id,parent\n{top},\nB,{top}".encode(encoding)
    assert Preview(api, content, encoding=encoding).rows == [[top, None], ["B", top]]


def test_a_file_of_one_column(api):
    assert Preview(api, "path\nFood|Fruit\n\nFood|Nuts\n").rows == [["Food|Fruit"], ["Food|Nuts"]]
    text = "name\nSmith, John\nLee, Ann\nBo\n"
    assert "just one column" in refused(api, text, "malformed_file", delimiter=",")["hint"]
    preview = Preview(api, text)
    assert (preview.read["delimiter"], preview.column(0)) == ("none", ["Smith, John", "Lee, Ann", "Bo"])


@pytest.mark.parametrize(
    ("heading", "lines"),
    [
        ("", ["Food", "Food > Fruit", "Food > Fruit > Apples, red", "Home"]),
        ("", ["Food, drink", "Food, drink > Tea", "Food, drink > Tea > Green, loose"]),
        ("", ["Food > Fruit > Apples", "Food > Bread", "Home > Pans, pots"]),
        ("", ["1 - Food", "7 - Food > Fruit", "3 - Food > Nuts, seeds"]),
        ("", ["Assets", "Assets:Bank", "Debts"]),
        ("", ["Food", "Food|Fruit", "Food|Fruit|Apples"]),
        ("# Version: 2021\n", ["Arts", "Food", "Food > Fruit, dried", "Food > Bread"]),
        ("Category\n", ["Food", "Food > Fruit, dried", "Food > Bread"]),
        ("name\n", ["Ann Lee", "Bo Chan", "Cy Young"]),
        ("path\n", [f"Food/{n}" for n in range(150)] + ["Food/a,b"]),
    ],
)
def test_a_list_of_one_column_keeps_its_first_line_and_its_commas(api, heading, lines):
    assert Preview(api, heading + "\n".join(lines), limit=200).rows == [[line] for line in lines]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("id    parent\nA\nB     A\nC \t A  \n", TREE),
        ("1 2\n1 3\n3 4\n", [[1, 2], [1, 3], [3, 4]]),
        ("# links\n1 2\n1 3\n3 4\n", [[1, 2], [1, 3], [3, 4]]),
        ("bike wheel\n \nbike seat\nwheel rim\n", [["bike", "wheel"], ["bike", "seat"], ["wheel", "rim"]]),
        ("bike,wheel\nwheel,rim\nbike,seat\n", [["bike", "wheel"], ["wheel", "rim"], ["bike", "seat"]]),
    ],
)
def test_links_may_lack_a_header_or_be_cut_by_spaces(api, text, rows):
    assert Preview(api, text).rows == rows


def test_quotes_keep_spaces_in_a_file_that_is_cut_by_them(api):
    text = 'id name\n1  "Ann ""A"" Lee"\n 2 5"\n'
    assert Preview(api, text, delimiter="spaces").rows == [[1, 'Ann "A" Lee'], [2, '5"']]


@pytest.mark.parametrize("row", ["A,B,C", "A,A,A", "B,A,C"])
def test_a_row_that_only_resembles_the_header_is_data(api, row):
    preview = Preview(api, f"a,b,c\nX,Y,Z\n{row}\nP,Q,R\n")
    assert (preview.rows[1], len(preview.rows), preview.warnings) == (row.split(","), 3, {})


@pytest.mark.parametrize("text", ["id,parentA,B,AC,A", "id,parent1,2,13,1"])
def test_a_file_whose_line_ends_were_lost_is_refused(api, text):
    assert "--data-binary" in refused(api, text, "ambiguous_file")["hint"]
    assert Preview(api, text, header_row=0).rows != []


def test_fill_down(api):
    text = "assembly,part\nBike,Wheel\n,Seat\nWheel,Rim\n,\n,Hub\n"
    assert Preview(api, text, fill_down="assembly").column(0) == ["Bike", "Bike", "Wheel", "Wheel"]
    refused(api, text, "unknown_column", fill_down="asembly")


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
        ("id,name\n1,髙橋\n".encode("cp932"), "invalid_encoding", 2, "cp932"),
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
