"""Which columns `expand` takes for the id, parent and label when it is not told."""

from random import Random

import pytest
from expanding import table

# The guess is "id or child column > parent column", then the label in brackets; "edges" marks a `child`.
GUESSES = {
    "id,parent_id,name / 1,,All / 2,1,Food / 3,1,Toys": "id > parent_id [name]",
    "ParentID,ID / ,A / A,B": "ID > ParentID",
    "id,parent / A,": "id > parent",
    "Employee,Manager / Ann, / Bo,Ann / Cy,Bo": "Employee > Manager",
    "Name,Job Title,Reports To / Ann,Chief, / Bo,Clerk,Ann / Cy,Clerk,Ann": "Name > Reports To",
    "Staff No,Name,Line Manager / 1,Ann, / 2,Bo,Ann / 3,Cy,Ann": "Name > Line Manager",
    "Employee ID,Employee Name,Manager ID,Manager Name / 7,Ann,, / 8,Bo,7,Ann / 9,Cy,7,Ann": (
        "Employee ID > Manager ID [Employee Name]"
    ),
    "Employee #,Full Name,Supervisor # / 7,Ann, / 8,Bo,7 / 9,Cy,8": "Employee # > Supervisor # [Full Name]",
    "EMPNO,ENAME,JOB,MGR,DEPTNO / 71,ANN,HEAD,,10 / 72,BO,CLERK,71,10 / 73,CY,CLERK,71,20": (
        "EMPNO > MGR [ENAME]"
    ),
    "email,manager_email / a@x.test, / b@x.test,a@x.test / c@x.test,a@x.test": "email > manager_email",
    "term_id,name,parent,count / 1,News,0,2 / 2,Sport,0,1 / 3,Golf,2,1": "term_id > parent [name]",
    "id,manager_id,dotted_line_manager_id / 1,, / 2,1, / 3,1,2": "id > manager_id",
    "id,name,manager_id,parent_id / 1,All,3, / 2,Sales,1,1 / 3,Legal,2,1": "id > parent_id [name]",
    "id,parent_id,grandparent_id,root_id / 1,,,1 / 2,1,,1 / 3,2,1,1": "id > parent_id",
    "id,code,parent_code / 1,3, / 2,1,3 / 3,2,3": "code > parent_code",
    "row_id,account_id,parent_account / 1,3, / 2,1,3 / 3,2,3": "account_id > parent_account",
    "id,parent_item_id,item_id / 1,,1 / 2,,2 / 3,1,3 / 4,2,3 / 5,1,4 / 6,2,4 / 7,3,4 / 8,,1": (
        "item_id > parent_item_id"
    ),
    "id,parent_id,component_id / 1,,1 / 2,1,1 / 3,2,2 / 4,3,1 / 5,3,2": "id > parent_id",
    "id,parent_id,child_count,has_child / 1,,2,1 / 2,1,0,0 / 3,1,0,0": "id > parent_id",
    "name,parent,children / a,,b / b,a,c / c,b,": "name > parent",
    "Issue key,Summary,Component,Parent / X-1,Plan,web, / X-2,Do,web,X-1": "Issue key > Parent [Summary]",
    "Account,Description,Rolls Up To / 1000,Assets, / 1100,Cash,1000": "Account > Rolls Up To [Description]",
    "Account,Type,Subaccount of / Assets,Asset, / Cash,Bank,Assets": "Account > Subaccount of",
    "Code,Sub-type of,Label / a,,A / b,a,B": "Code > Sub-type of [Label]",
    "Entity,Parent Company,Ultimate Parent / A,, / B,A,A / C,B,A": "Entity > Parent Company",
    "assembly_id,parent_assembly_id / A, / B,A / C,A": "assembly_id > parent_assembly_id",
    "id,Department Name,manager_id / 1,Sales, / 2,Sales,1 / 3,Sales,1": "id > manager_id",
    "employee_id,manager_id / 1, / 2,1.0 / 3,1.0": "employee_id > manager_id",
    "node_id,parent_id,label,id,parent / a,,A,1, / a|b,a,B,2,1": "node_id > parent_id [label]",
    "id,title,manager_id / 1,Head, / 2,Clerk,1 / 3,Clerk,1 / 4,Clerk,1": "id > manager_id",
    "dept_id,manager_id,upper_dept_id / 1,3, / 2,1,1 / 3,2,1": "dept_id > upper_dept_id",
    "dept_id,manager_id,within / 101,103, / 102,101,101 / 103,102,101 / 104,102,102": "dept_id > within",
    "unit_id,manager_unit_id / 1, / 2,1 / 3,2": "unit_id > manager_unit_id",
    "Work Order,Parent Work Order / 501, / 502,501": "Work Order > Parent Work Order",
    # Lists of edges.
    "parent,child / UK,Leeds / UK,York": "edges child > parent",
    "id,parent_id,child_id / 1,1,2 / 2,1,3": "edges child_id > parent_id",
    "Child ID,Child Name,Parent ID,Parent Name / 2,Bo,1,Ann": "edges Child ID > Parent ID [Child Name]",
    "Child Account,Parent / 11,1 / 111,11 / 112,11": "edges Child Account > Parent",
    "BomID,AssemblyID,ComponentID,Qty / 1,1,2,4 / 2,1,3,1 / 3,2,4,2": "edges ComponentID > AssemblyID",
    "Parent Item,Component,Quantity / bike,bell,1": "edges Component > Parent Item",
    "Manager,Subordinate / Ann,Bo / Ann,Cy": "edges Subordinate > Manager",
    "superclass,subclass / animal,cat": "edges subclass > superclass",
    "subject,predicate,object / cat,is_a,animal": "edges subject > object",
    "from,to / a,b / a,c / b,d": "edges to > from",
    "source_id,target_id / b,a / c,a / d,b": "edges source_id > target_id",
    "left,right / b,a / c,a / d,b / d,c / e,d / f,d / g,e / h,e": "edges left > right",
    # As a table of nodes, most of these rows would be orphans.
    "Employee,Manager / Bo,Ann / Cy,Ann / Di,Ann / Ed,Ann / Flo,Bo": "edges Employee > Manager",
    "id,part,parent / 1,rim,bike / 2,saddle,bike / 3,bell,bike / 4,spoke,rim": "edges part > parent",
    "id,manager_id / 1,90 / 2,90 / 3,90 / 4,1": "edges id > manager_id",
    # Other languages, with numbers and faults that values alone would not settle.
    "Personalnr,Name,Vorgesetzter / 1,Ann, / 2,Bo,1 / 3,Cy,2 / 4,Di,9": "Personalnr > Vorgesetzter [Name]",
    "Konto,Bezeichnung,ÜBERGEORDNET / 1,Alle, / 2,Bar,1": "Konto > ÜBERGEORDNET [Bezeichnung]",
    "Matricule,Nom,Supérieur / 1,Ann, / 2,Bo,1": "Matricule > Supérieur [Nom]",
    "código,nombre,id_padre / 1,Todo,0 / 2,Ropa,1": "código > id_padre [nombre]",
    "padre,hijo / a,b": "edges hijo > padre",
    "Код,Название,Родитель / 1,Всё, / 2,Еда,1": "Код > Родитель [Название]",
    "编号,名称,上级编号 / 1,总部, / 2,销售,1": "编号 > 上级编号 [名称]",
    # Values alone.
    "Unit ID,Manager ID,Within / top,, / x,,top / y,,top": "Unit ID > Within",
    "tunnus,ylempi / juuri, / oksa,juuri / haara,juuri": "tunnus > ylempi",
    "id,pid,title / 1,0,All / 2,1,Food / 3,1,Toys / 4,2,Tea": "id > pid [title]",
    "a,b / 1001, / 1002,1001 / 1003,1001 / 1004,1002 / 1005,1002 / 1006,2999": "a > b",
    "unit,under,from,to / top,,2001,2005 / x,top,2005,2009 / y,top,2005,2012": "unit > under",
    "unit,under,level,head / top,,1,Ann / x,top,2,Bo / y,top,2,Cy / z,x,3,Di": "unit > under",
}

# With the columns that the error must name.
AMBIGUOUS = {
    "row_id,employee_id,manager_id / 1,3, / 2,1,3 / 3,2,3": ["row_id", "employee_id", "manager_id"],
    "person,mother,father / a,, / b,, / c,a,b / d,a,b": ["mother", "father"],
    "from,to / a,b / b,c": ["from", "to"],
    "Region,Country,City / Europe,UK,Leeds / Europe,UK,York": ["Region", "Country", "City"],
    "id,name,active / 1,a,0 / 2,b,1 / 3,c,1 / 4,d,1": ["id", "active"],
    "id,name,dept_id / 1,a,2 / 2,b,1 / 3,c,1 / 4,d,2 / 5,e,": ["id", "dept_id"],
    "department_id,name,manager_id / 1,Sales,3 / 2,Legal,1 / 3,IT, / 4,HR,2": ["department_id", "manager_id"],
    "id,name,manager_id / 10,Sales,30 / 20,Legal,201 / 30,IT,114 / 40,HR,203 / 50,Tax,": ["id", "manager_id"],
    "id,title,manager_id / 1,Sales,3 / 2,Legal,1 / 3,IT,7 / 4,HR,12 / 5,Tax,4": ["id", "manager_id"],
    "pupil,parent_phone / Ann,555-01 / Bo,555-02": ["pupil", "parent_phone"],
    "left,right / b,a / c,a / d,b / d,c / e,d / f,d / g,e / h,e": ['id "left" with parent "right"'],
}


def as_file(lines):
    return {"file": table(lines)}


def guess_of(job):
    spec = job["spec"]["steps"][-1]
    node = f"edges {spec['child']}" if "child" in spec else spec["id"]
    return f"{node} > {spec['parent']}" + (f" [{spec['label']}]" if "label" in spec else "")


def guess(api, files, **options):
    job = api.run(None, files, dry_run=True, **options)
    assert "guessed" in [warning["code"] for warning in job["warnings"]]
    return guess_of(job)


@pytest.mark.parametrize("lines", GUESSES, ids=lambda lines: lines.split(" / ")[0])
def test_columns_are_guessed(api, lines):
    assert guess(api, as_file(lines), header_row=1) == GUESSES[lines]


@pytest.mark.parametrize("lines", AMBIGUOUS, ids=lambda lines: lines.split(" / ")[0])
def test_without_a_clear_best_pair_the_error_lists_candidates(api, lines):
    read = {"name": "source", "op": "read", "file": "file", "header_row": 1}
    spec = {"steps": [read, {"name": "tree", "op": "expand", "input": "source"}]}
    error = api.fails(spec, as_file(lines), "ambiguous_columns")
    assert all(name in error["detail"] for name in AMBIGUOUS[lines]), error
    assert '"parent"' in error["hint"]


def test_a_file_without_a_header_is_guessed_from_its_values(api):
    files = as_file("Ann,1, / Bo,2,1 / Cy,3,1 / Di,4,2")
    assert guess(api, files, header_row=0) == "column_2 > column_3"


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"parent": "father"}, "person > father"),
        ({"id": "person", "label": "born"}, "person > mother [born]"),
        ({"child": "person"}, "edges person > mother"),
    ],
)
def test_a_column_that_is_given_narrows_the_guess(api, given, wanted):
    files = as_file("person,mother,father,born / a,,,x / b,,,x / c,a,b,y / d,a,,y")
    assert guess(api, files, **given) == wanted


def test_nothing_is_reported_as_guessed_when_all_is_given(api):
    job = api.run(None, as_file("id,parent,name / 1,,All"), id="id", parent="parent", label="name")
    assert job["warnings"] == []


@pytest.mark.parametrize("seed", range(5))
def test_small_numbers_beside_a_row_number_are_no_hierarchy(api, seed):
    random = Random(seed)
    rows = [[row, *(random.randint(1, most) for most in (2, 5, 40, 300))] for row in range(1, 301)]
    lines = "id,kind,shop,maker,other / " + " / ".join(",".join(map(str, row)) for row in rows)
    api.fails(None, as_file(lines), "ambiguous_columns")
