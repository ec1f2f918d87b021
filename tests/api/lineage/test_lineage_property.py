"""Changing one source column of a random job changes only the output columns that list it."""

import os
import random

import pytest
from harness.client import job_path
from workflows import Traced

SOURCES = {"a": ["id", "up", "p", "q", "r"], "b": ["id", "up", "p", "s", "t"]}
ROWS = 8
SEEDS = int(os.environ.get("LINEAGE_SEEDS", 24))


def random_values(chance, column):
    if column == "id":
        return chance.sample(range(1, ROWS + 2), ROWS)
    return [None, *(chance.randint(1, ROWS if column == "up" else 4) for _ in range(ROWS - 1))]


class Job:
    """Grows by a step at a time. `tables` has each port's columns of whole numbers, which later steps use."""

    def __init__(self, chance):
        self.chance = chance
        self.data = {
            (name, c): random_values(chance, c) for name, columns in SOURCES.items() for c in columns
        }
        self.reads = {"a": {}, "b": chance.choice([{}, {"columns": SOURCES["b"][:-1], "where": "t > 1"}])}
        self.tables = {name: read.get("columns", SOURCES[name]) for name, read in self.reads.items()}
        self.steps = []
        self.outputs = []

    def spec(self, data):
        def rows(name):
            return [{column: data[name, column][row] for column in SOURCES[name]} for row in range(ROWS)]

        reads = [{"name": name, "op": "read", "rows": rows(name)} | read for name, read in self.reads.items()]
        return {
            "steps": reads + self.steps,
            "outputs": {f"o{i}": port for i, port in enumerate(self.outputs)},
        }

    def add(self, op, ports, **options):
        """`ports` maps each port to its usable columns."""
        name = f"s{len(self.steps)}"
        self.steps.append({"name": name, "op": op} | options)
        self.tables |= {f"{name}.{port}": columns for port, columns in ports.items() if len(columns) > 1}
        self.outputs = [f"{name}.{port}" for port in ports]
        return name

    def table(self):
        name = self.chance.choice([*self.tables, *list(self.tables)[-2:] * 3])
        return name, self.tables[name], lambda: self.chance.choice(self.tables[name])

    def some(self, **options):
        return {name: value for name, value in options.items() if self.chance.random() < 0.5}

    def measures(self, pick):
        aggregates = self.chance.sample(["sum", "min", "first", "last", "count", "count_distinct"], 2)
        listed = [
            {"name": f"m{len(self.steps)}{name}", "aggregate": name, "of": pick()} for name in aggregates
        ]
        return [*listed, {"name": f"n{len(self.steps)}", "aggregate": "count_all"}]

    def filter(self):
        name, columns, pick = self.table()
        self.add(
            "filter",
            {"result": columns, "rejected": columns},
            input=name,
            condition=f"{pick()} > {pick()} - 1",
        )

    def select(self):
        name, columns, pick = self.table()
        kept, made = self.chance.sample(columns, 2), f"v{len(self.steps)}"
        value = f"CASE WHEN {pick()} > 2 THEN {pick()} ELSE 1 END"
        self.add(
            "select", {"result": [*kept, made]}, input=name, columns=[*kept, {"name": made, "value": value}]
        )

    def window(self):
        name, columns, pick = self.table()
        values = [
            f"{call} OVER (PARTITION BY {pick()} ORDER BY {pick()})" for call in ("rank()", f"sum({pick()})")
        ]
        made = [{"name": f"w{len(self.steps)}_{i}", "value": value} for i, value in enumerate(values)]
        self.add("select", {"result": columns}, input=name, columns=made, keep_others=True)

    def unpivot(self):
        name, columns, _ = self.table()
        self.add("unpivot", {"result": []}, input=name, keep=columns[0], **self.some(columns=columns[1:3]))

    def pivot(self):
        name, _, pick = self.table()
        self.add(
            "pivot", {"result": []}, input=name, by=pick(), names_from=pick(), of=pick(), aggregate="sum"
        )

    def summarize(self):
        name, _, pick = self.table()
        by, measures = [pick()], self.measures(pick)
        self.add(
            "summarize",
            {"result": by + [measure["name"] for measure in measures]},
            input=name,
            by=by,
            measures=measures,
        )

    def distinct(self):
        name, columns, pick = self.table()
        self.add("distinct", {"result": columns, "duplicates": columns}, input=name, **self.some(by=[pick()]))

    def sort(self):
        name, columns, pick = self.table()
        self.add("sort", {"result": columns}, input=name, by=[pick()], **self.some(limit=5))

    def split(self):
        name, columns, pick = self.table()
        value = f"repeat_{len(self.steps)}"
        pieces = {"name": value, "value": f"left('1;2;3', {pick()})"}
        made = self.add("select", {"result": columns}, input=name, columns=[pieces], keep_others=True)
        self.add("split", {"result": columns}, input=made, column=value, separator=";")

    def join(self):
        (left, left_columns, pick_left), (right, right_columns, pick_right) = self.table(), self.table()
        self.add(
            "join",
            {
                "left_unmatched": left_columns,
                "right_unmatched": right_columns,
                "result": sorted({*left_columns, *right_columns}),
            },
            left=left,
            right=right,
            type=(kind := self.chance.choice(["left", "inner", "right", "full", "lookup"])),
            pick="lowest" if kind == "lookup" else None,
            keys=[[pick_left(), pick_right()]],
            **self.some(condition=f"left.{pick_left()} <= right.{pick_right()}", order_by=pick_right()),
        )

    def union(self):
        (first, columns, _), (second, others, _) = self.table(), self.table()
        self.add("union", {"result": sorted({*columns, *others})}, inputs=[first, second])

    def expand(self):
        name = self.chance.choice(list(SOURCES))
        columns = self.tables[name]

        def pick():
            return self.chance.choice(columns[2:])

        options = self.some(
            label=pick(),
            order_by=[pick()],
            condition=f"{pick()} <= parent.{pick()} + 1",
            first_level=f"coalesce({pick()}, 0)",
            weight=f"coalesce({pick()}, 1)",
            start=f"up IS NULL OR {pick()} = 2",
            level_columns=2,
            inherit=[pick()],
            skip=f"{pick()} = 1",
        )
        options |= {
            "input": name,
            self.chance.choice(["id", "child"]): "id",
            "parent": "up",
            "duplicate_weights": "sum",
            "loops": "cut",
            "fail_on": [],
        }
        options["add"] = ["path", "label_path", "sort_order", "descendant_count", "routes", "edge_columns"]
        ports = {
            "closure": [],
            "edges": [],
            "paths": [],
            "problems": [],
            "nodes": ["level", "child_count", *columns[2:]],
        }
        return self.add("expand", ports, **options)

    def rollup(self):
        facts, _, pick = self.table()
        options = {
            "facts": facts,
            "node": pick(),
            "hierarchy": self.expand(),
            "measures": self.measures(pick),
            "on_unmatched": "ignore",
            "facts_at": "all",
        }
        options |= self.some(by=[pick()], shared="longest")
        self.add("rollup", {"result": [], "unmatched": []}, **options)

    def cascade(self):
        tree = self.expand()
        first, second = self.chance.sample(self.tables[self.steps[-1]["input"]][2:], 2)
        options = {"link": f"parent.x + parent.{first}", "value": f"coalesce(incoming, 0) + {second}"}
        self.add("cascade", {"result": []}, hierarchy=tree, column="x", **options)

    def diff(self):
        self.add(
            "diff", {"result": []}, before=self.expand(), after=self.expand(), **self.some(compare=["p"])
        )

    def nest(self):
        name, columns, _ = self.table()
        first, second = self.chance.sample(columns, 2)
        form = self.chance.choice(
            [
                {"levels": [first, second]} | self.some(fill_down=True, collapse_repeats=True),
                {"path": first, "separator": "/"},
                {"depth": first, "label": second},
            ]
        )
        self.add("nest", {"result": [], "rows": []}, input=name, **form)


KINDS = [
    "filter",
    "select",
    "summarize",
    "distinct",
    "sort",
    "split",
    "join",
    "union",
    "expand",
    "rollup",
    "diff",
    "nest",
    "cascade",
    "window",
    "unpivot",
    "pivot",
]


def columns_of(api, job):
    outputs = {name: (output["columns"], api.rows(job, name)) for name, output in job["outputs"].items()}
    return {
        f"output:{name}:{column['name']}": [row[column["name"]] for row in rows]
        for name, (columns, rows) in outputs.items()
        for column in columns
    }


def working_job(api, chance, last_kind):
    """One with rows to show. Data can fail a job, as when an indented list has an empty depth."""
    for _ in range(20):
        job = Job(chance)
        for kind in [*chance.choices(KINDS[:9], k=chance.randint(0, 3)), last_kind]:
            getattr(job, kind)()
        reply = api.submit(job.spec(job.data), wait="end")
        if reply.status != 200:
            refusals = ("invalid_value", "no_start_nodes", "several_matches", "routes_over_loop")
            assert reply.json["code"] in refusals, (reply, job.steps)
        elif any(output["rows"] > 1 for output in reply.json["outputs"].values()):
            return job, reply.json
    pytest.fail(f"no job worked: {reply}")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_only_the_columns_that_list_a_source_column_change_with_it(api, seed):
    chance = random.Random(seed)
    job, ran = working_job(api, chance, KINDS[seed % len(KINDS)])
    traced, before = Traced(api.get(f"{job_path(ran)}/lineage")), columns_of(api, ran)
    listed = {column: traced.origins(column) | traced.influences(column) for column in before}
    changes = 0
    for source, name in job.data:
        # A column that every output column lists cannot prove the lineage wrong.
        if changes and all(f"{source}:{name}" in fields for fields in listed.values()):
            continue
        reply = api.submit(job.spec(job.data | {(source, name): random_values(chance, name)}), wait="end")
        assert reply.status in (200, 422), reply
        after = columns_of(api, reply.json) if reply.status == 200 else before
        changed = [column for column in before if after.get(column) != before[column]]
        assert not [column for column in changed if f"{source}:{name}" not in listed[column]], (
            source,
            name,
            job.steps,
        )
        changes += len(changed)
    assert changes, job.steps
