"""Random expressions over every operator and function, each written for Espalier and for PostgreSQL."""

import re

# A column for each kind of operand: its type in PostgreSQL, and the values that it and literals draw from.
KINDS = {
    "integer": ("bigint", [0, 1, -1, 2, 3, 7, -12, 100, 9999, 10000, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "small": ("bigint", [-7, -2, -1, 0, 1, 2, 3, 5, 9, 31]),
    "decimal": (
        "numeric",
        ["0", "0.00", "1.0", "-1.5", "2.5", "0.5", "0.001", "1.10", "1.1", "3.14159", "-99.995", "10000.00"]
        + ["0.0000000001", "123456789012345.678", "99999999999999999999.99", "-0.00000123456789012345678"]
        + ["12345678901234567890123456789012345678"],
    ),
    "float": (
        "float8",
        ["0", "-0", "1", "-1.5", "2.5", "0.1", "3", "1e-5", "1e15", "1e23", "123456.789"]
        + ["0.30000000000000004", "1e308", "5e-324", "9.3e18", "NaN", "Infinity", "-Infinity"],
    ),
    "boolean": ("boolean", ["true", "false"]),
    "text": (
        "text",
        [
            "",
            " ",
            "a",
            "A",
            "ab",
            "abab",
            "  a b ",
            "a,b,,c",
            "Straße",
            "ÉCOLE école",
            "Ωμέγα",
            "日本語",
            "😀a",
        ]
        + ["a%b_", "a\\b", "one\ntwo\n", "O'Brien", "007", " 42 ", "-1.50", "1e3", "yes", "aaa", "x1 y22"],
    ),
    "date": (
        "date",
        ["0001-01-01", "1899-12-31", "1969-12-31", "1999-12-31", "2000-01-01", "2020-12-31", "2021-01-03"]
        + ["2024-01-31", "2024-02-29", "2024-12-30", "9999-12-31"],
    ),
    "timestamp": (
        "timestamp",
        ["0001-01-01 00:00:00", "1969-12-31 23:59:59.999999", "2000-01-01 00:00:00", "2023-10-31 09:30:00.25"]
        + ["2024-02-29 00:00:00", "2024-02-29 12:34:56.789", "9999-12-31 23:59:59"],
    ),
    "like": (
        "text",
        [
            "",
            "%",
            "_",
            "a%",
            "%b",
            "%a%b%",
            "_a%",
            "%\\%%",
            "a\\\\b",
            "%_b_",
            "é%E",
            "___",
            "%%a",
            "%ab",
            "%ß_",
        ],
    ),
    "regex": (
        "text",
        [
            "",
            "a",
            "^a.*b$",
            "e.t",
            "o$",
            "(a)(b)?",
            "[^a]+",
            "\\d+",
            "\\s+",
            "^\\s+|\\s+$",
            "\\yb\\y",
            "\\m\\w",
        ]
        + [
            "\\w\\M",
            "[[:upper:]]",
            "a*",
            "(\\w+) (\\w+)",
            "(a)\\1",
            "\\u00e9",
            "[],%]",
            "[^[:digit:]\\s]+$",
            "a{2,}",
            "^",
            ".",
            "(",
        ],
    ),
}
NUMBERS = ["integer", "decimal", "float"]
TYPES = [*NUMBERS, "boolean", "text", "date", "timestamp"]
COMPARABLE = [(a, b) for a in NUMBERS for b in NUMBERS] + [("date", "timestamp"), ("timestamp", "date")]
COMPARABLE += [(kind, kind) for kind in TYPES]
DATE_UNITS = ["year", "quarter", "month", "week", "day"]
TIME_UNITS = ["hour", "minute", "second", "milliseconds", "microseconds"]
FIELDS = ["dow", "isodow", "doy", "isoyear", "epoch"]
INTERVALS = ["1 month", "13 months", "1 year 2 days", "3 weeks", "36 hours 5 minutes 1 second", "-1 month"]

# A form is an expression with <kind> for each operand, or a pair whose second is PostgreSQL's spelling.
FORMS = {kind: [] for kind in TYPES}
FORMS["integer"] += [f"<integer> {operator} <integer>" for operator in "+-*%"]
FORMS["integer"] += [
    "- <integer>",
    "+ <integer>",
    "abs(<integer>)",
    "mod(<integer>, <integer>)",
    "length(<text>)",
    "char_length(<text>)",
    "strpos(<text>, <text>)",
    "position(<text> IN <text>)",
    "<date> - <date>",
    "<decimal>::bigint",
    "CAST(<float> AS int8)",
    "<text>::bigint",
    "<boolean>::int",
]
for operator in "+-*/%":
    FORMS["decimal"] += [f"<decimal> {operator} <decimal>", f"<integer> {operator} <decimal>"]
for operator in "+-*/^":
    FORMS["float"] += [f"<float> {operator} <{kind}>" for kind in NUMBERS]
for function in ["abs", "round", "trunc", "floor", "ceil", "ceiling", "- "]:
    FORMS["decimal"].append(f"{function}(<decimal>)")
    FORMS["float"].append(f"{function}(<float>)")
FORMS["decimal"] += [
    ("<integer> / <integer>", "<integer>::numeric / <integer>"),
    "mod(<decimal>, <integer>)",
    "round(<decimal>, <small>)",
    "round(<integer>, <small>)",
    ("round(<float>, <small>)", "round(held(<float>::numeric), <small>)"),
    "trunc(<decimal>, <small>)",
    "power(<decimal>, <small>)",
    "<integer>::decimal",
    "<float>::numeric",
    "<text>::numeric",
    "CAST(<decimal> AS numeric(10, 2))",
    "<decimal>::numeric(3)",
]
FORMS["decimal"] += [f"extract({unit} FROM <date>)" for unit in DATE_UNITS + FIELDS]
FORMS["decimal"] += [f"extract({unit} FROM <timestamp>)" for unit in DATE_UNITS + TIME_UNITS + FIELDS]
FORMS["float"] += [
    "power(<integer>, <small>)",
    "floor(<integer>)",
    "<integer>::float",
    "<decimal>::double precision",
    "<text>::float8",
    "<float>::text::float",
]
FORMS["text"] += [f"{name}(<text>)" for name in ["lower", "upper", "trim", "ltrim", "rtrim"]] * 2
FORMS["text"] += [f"{name}(<text>, <text>)" for name in ["btrim", "trim", "ltrim", "rtrim"]]
FORMS["text"] += [f"{name}(<text>, <small>)" for name in ["left", "right", "substr", "lpad", "rpad"]]
FORMS["text"] += [f"{name}(<text>, <small>, <text>)" for name in ["lpad", "rpad"]]
FORMS["text"] += [f"trim({side} <text> FROM <text>)" for side in ["LEADING", "TRAILING", "BOTH"]]
FORMS["text"] += [
    f"regexp_replace(<text>, <regex>, '(\\1|\\&)\\\\\\x', '{flags}')" for flags in ["", "g", "gi", "gn"]
]
FORMS["text"] += [
    "substr(<text>, <small>, <small>)",
    "substring(<text> FROM <small> FOR <small>)",
    "replace(<text>, <text>, <text>)",
    "split_part(<text>, <text>, <small>)",
    "split_part(<text>, ',', <small>)",
    "regexp_replace(<text>, <regex>, <text>)",
    "<text>::varchar(3)",
    "<text> || <text> || <text>",
]
FORMS["boolean"] += [
    "<boolean> AND <boolean>",
    "<boolean> OR <boolean>",
    "<boolean> OR <boolean> AND NOT <boolean> OR <boolean>",
    "<boolean> AND <boolean> AND <boolean>",
    "NOT <boolean>",
] * 6
FORMS["boolean"] += [f"<boolean> IS {test}" for test in ["TRUE", "FALSE", "NOT TRUE", "NOT FALSE"]]
FORMS["boolean"] += [f"<text> {like} <like>" for like in ["LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"]] * 3
FORMS["boolean"] += [f"<text> {match} <regex>" for match in ["~", "!~", "~*", "!~*"]] * 3
FORMS["boolean"] += [
    "<text> LIKE '%!%b!_\\' ESCAPE '!'",
    "starts_with(<text>, <text>)",
    "<text>::boolean",
    "<small>::boolean",
    "<integer> + <integer> * <small> - <integer> % <small> > -2 ^ 2",
    "<date> >= '2000-01-01'",
    "'2.50' = <decimal>",
    "<date> < current_date",
]
for a, b in COMPARABLE:
    FORMS["boolean"] += [f"<{a}> {operator} <{b}>" for operator in ["=", "<>", "!=", "<", "<=", ">", ">="]]
    FORMS["boolean"] += [f"<{a}> IS DISTINCT FROM <{b}>", f"<{a}> BETWEEN <{b}> AND <{a}>"]
    wider = max(a, b, key=TYPES.index)
    FORMS[wider] += [f"coalesce(<{a}>, <{b}>)", f"CASE WHEN <boolean> THEN <{a}> ELSE <{b}> END"]
for kind in TYPES:
    FORMS["boolean"] += [
        f"<{kind}> IS NULL",
        f"<{kind}> IS NOT NULL",
        f"<{kind}> IS NOT DISTINCT FROM <{kind}>",
        f"<{kind}> NOT BETWEEN <{kind}> AND <{kind}>",
        f"<{kind}> IN (<{kind} leaf>, <{kind} leaf>, <{kind} leaf>, <{kind} leaf>)",
        f"<{kind}> NOT IN (<{kind} leaf>, <{kind} leaf>)",
    ]
    FORMS[kind] += [
        f"coalesce(<{kind}>, NULL, <{kind}>, <{kind}>)",
        f"nullif(<{kind}>, <{kind}>)",
        f"greatest(<{kind}>, <{kind}>, <{kind}>)",
        f"least(<{kind}>, <{kind}>)",
        f"CASE WHEN <boolean> THEN <{kind}> WHEN <boolean> THEN <{kind}> END",
        f"CASE <small> WHEN 1 THEN <{kind}> WHEN <small> THEN <{kind}> ELSE <{kind}> END",
    ]
    FORMS["text"] += [
        f"<{kind}>::text",
        f"<text> || <{kind}>",
        f"concat(<{kind}>, <text>)",
        f"concat_ws(<text>, <{kind}>, <text>, <{kind}>)",
    ]
FORMS["date"] += [
    "<date> + <small>",
    "<small> + <date>",
    "<date> - <small>",
    "<timestamp>::date",
    "<date>::text::date",
]
FORMS["timestamp"] += [f"date_trunc('{unit}', <timestamp>)" for unit in DATE_UNITS + TIME_UNITS]
FORMS["timestamp"] += [f"<timestamp> + INTERVAL '{interval}'" for interval in INTERVALS]
FORMS["timestamp"] += [f"<date> - INTERVAL '{interval}'" for interval in INTERVALS]
FORMS["timestamp"] += [
    ("date_trunc('month', <date>)", "date_trunc('month', <date>::timestamp)"),
    "<date>::timestamp",
    "<timestamp>::text::timestamp",
]

# PostgreSQL's numbers and years reach further than Espalier's. Rows that go there are not compared.
SETUP = """
CREATE FUNCTION held(value numeric) RETURNS numeric LANGUAGE plpgsql STRICT AS $$ BEGIN
    IF coalesce(scale(value) > 38 OR abs(value) >= ('1e' || 38 - scale(value))::numeric, true) THEN
        RAISE SQLSTATE 'BEYON';
    END IF;
    RETURN value;
END $$;
CREATE FUNCTION held(value anyelement) RETURNS anyelement LANGUAGE plpgsql STRICT AS $$ BEGIN
    IF value < DATE '0001-01-01' OR value >= DATE '10000-01-01' THEN RAISE SQLSTATE '22008'; END IF;
    RETURN value;
END $$;
"""


def quoted(value):
    return "'" + str(value).replace("'", "''") + "'"


def leaf(random, kind):
    """PostgreSQL gets literals as subqueries, or it would work out even the branches that no row reaches."""
    sql_type, values = KINDS[kind]
    if random.random() < 0.7:
        ours = theirs = f"{kind}_{random.randrange(2)}"
    else:
        value = random.choice(values)
        if random.random() < 0.1:
            ours = f"NULL::{sql_type}"
        elif sql_type in ("bigint", "boolean") or (sql_type == "numeric" and "." in value):
            ours = str(value)
        elif value == "(":
            return leaf(random, kind)  # as a constant, a broken pattern is refused before any row is read
        else:
            ours = f"{sql_type} {quoted(value)}"
        theirs = f"(SELECT ({ours})::{sql_type})"
    return ours, f"{theirs}::int" if kind == "small" else theirs


def fill(random, kind, form, depth):
    """(Espalier's text, PostgreSQL's) for a form with random operands."""
    ours, theirs = form if isinstance(form, tuple) else (form, form)
    hole = re.compile(r"<([a-z]+)( leaf)?>")
    operands = [tree(random, name, 0 if is_leaf else depth - 1) for name, is_leaf in hole.findall(ours)]

    def written(text, side):
        rest = iter(operands)
        return hole.sub(lambda _: f"({next(rest)[side]})", text)

    ours, theirs = written(ours, 0), written(theirs, 1)
    if kind in ("decimal", "date", "timestamp"):
        return ours, f"held({theirs})"
    return ours, f"({theirs})::bigint" if kind == "integer" else theirs


def tree(random, kind, depth):
    if depth == 0 or kind not in FORMS or random.random() < 0.25:
        return leaf(random, kind)
    return fill(random, kind, random.choice(FORMS[kind]), depth)
