"""For the tests of the table steps: short specs, and random tables that are in a file and in PostgreSQL."""

import csv
import datetime
import io
import math
from decimal import Decimal

SQL_TYPES = {
    "integer": "bigint",
    "decimal": "numeric",
    "float": "float8",
    "text": 'text COLLATE "C"',
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp",
}

COLUMNS = {
    "i": "integer",
    "big": "integer",
    "d": "decimal",
    "f": "float",
    "t": "text",
    "b": "boolean",
    "day": "date",
    "at": "timestamp",
}

VALUES = {
    "i": ["-1", "0", "1", "2", "3", "7"],
    "big": [str(-(2**63)), str(2**63 - 1), str(2**63 - 2), "1", "2", str(2**40), str(-(2**33))],
    "d": ["1", "1.0", "1.10", "1.1", "-0.25", "2.000", "0", "3.5", "123456789012345678901234.5"],
    "f": ["0", "0e0", "1", "1.1", "-0.25", "3.5", "1e10", "2.5e-3"],
    "t": ["a", "A", "b", "1", "1.1", "é", "a long shared start, one", "a long shared start, two"],
    "b": ["true", "false"],
    "day": ["1999-12-31", "2000-01-01", "2024-02-29", "2024-03-01"],
    "at": ["1999-12-31 23:59:59", "2000-01-01 00:00:00", "2024-02-29 00:00:00", "2024-02-29 12:30:00"],
}


def spec_of(files, *steps, outputs=None, **more):
    """Reads each file as a step of its name; a step without a name is called `last`."""
    reads = [{"name": name, "op": "read", "file": name} for name in files]
    spec = {"steps": reads + [{"name": "last"} | step for step in steps]} | more
    return spec | ({"outputs": outputs} if outputs else {})


def run_steps(api, files, *steps, **more):
    return api.run(spec_of(files, *steps, **more), files)


def fail_steps(api, files, code, *steps, **more):
    return api.fails(spec_of(files, *steps, **more), files, code)


def column_types(job, output="result"):
    return [(column["name"], column["type"]) for column in job["outputs"][output]["columns"]]


def column_names(job, output="result"):
    return [name for name, _ in column_types(job, output)]


def warnings_of(job, code):
    return [warning for warning in job["warnings"] if warning["code"] == code]


def random_rows(random, count):
    return [
        [None if random.random() < 0.2 else random.choice(VALUES[name]) for name in COLUMNS]
        for _ in range(count)
    ]


def comparable(value):
    if isinstance(value, datetime.datetime):
        return value.isoformat() + "Z"
    return value.isoformat() if isinstance(value, datetime.date) else value


def same_value(got, wanted, tolerance):
    if isinstance(wanted, float) or (tolerance and isinstance(wanted, Decimal)):
        return got is not None and math.isclose(float(got), float(wanted), rel_tol=tolerance or 1e-12)
    return got == comparable(wanted)


class Comparison:
    """One job with many steps, whose outputs must equal what queries give, row for row."""

    def __init__(self, api, pg):
        self.api, self.pg = api, pg
        self.files, self.steps, self.outputs, self.queries = {}, [], {}, {}

    def table(self, name, rows, columns=COLUMNS):
        """The table gets a first column `n`, which numbers its rows."""
        columns = {"n": "integer"} | columns
        text = io.StringIO()
        csv.writer(text).writerows([columns, *([n, *row] for n, row in enumerate(rows))])
        self.files[name] = text.getvalue()
        self.steps.append({"name": name, "op": "read", "file": name, "header_row": 1, "types": columns})
        declared = ", ".join(f"{column} {SQL_TYPES[kind]}" for column, kind in columns.items())
        self.pg.execute(f"DROP TABLE IF EXISTS pg_temp.{name}; CREATE TEMPORARY TABLE {name} ({declared})")
        copy = f"COPY {name} FROM STDIN (FORMAT csv, HEADER)"
        self.pg.execute("SELECT").copy_expert(copy, io.StringIO(self.files[name]))

    def step(self, options, tolerance=0, **queries):
        """`queries` has the SQL for each port that is to be compared."""
        name = f"s{len(self.steps)}"
        self.steps.append({"name": name} | options)
        for port, sql in queries.items():
            self.outputs[f"{name}_{port}"] = f"{name}.{port}"
            self.queries[f"{name}_{port}"] = (options, sql, tolerance)
        return name

    def check(self):
        job = self.api.run({"steps": self.steps, "outputs": self.outputs}, self.files)
        for output, (options, sql, tolerance) in self.queries.items():
            got, wanted = self.api.tuples(job, output, exact=True), self.pg.rows(sql)
            assert len(got) == len(wanted), (options, sql)
            for got_row, wanted_row in zip(got, wanted, strict=True):
                for column, pair in enumerate(zip(got_row, wanted_row, strict=True)):
                    assert same_value(*pair, tolerance), (column, pair, options, sql)
