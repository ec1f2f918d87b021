"""Random dated and partitioned tables, and the plain steps on each day's rows of each partition."""

import csv
import io
import itertools
import json
from collections import Counter, defaultdict
from datetime import date, timedelta

IDS = ["a", "B", "10", "x|y", "é", "f", "g"]
DAYS = [date(2023, 12, 30) + timedelta(offset) for offset in range(4)]
TYPES = {"id": "text", "parent": "text", "name": "text", "tag": "integer", "qty": "decimal", "money": "text"}
TYPES |= {"co": "text", "since": "date", "until": "date"}
PERIOD = ("valid_from", "valid_to")


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def history_of(random, node, parents, mess):
    """Successive rows of one node, as (parent, first day, day after the last), with None for open."""
    bounds = [None, *sorted(random.sample(range(1, len(DAYS)), random.choice([0, 0, 1, 1, 2, 3]))), None]
    parent = random.choice(parents)
    for start, end in itertools.pairwise(bounds):
        if random.random() < 0.5:
            parent = random.choice([*IDS, "gone", None, node] if random.random() < mess else parents)
        if random.random() > mess / 3:
            yield parent, start, end


def random_rows(random, companies, is_inclusive):
    rows, mess, extra = [], random.choice([0, 0.2, 0.6]), random.choice([0, 0.2, 0.6])
    for company, (at, node) in itertools.product(companies, enumerate(IDS)):
        steady = {"tag": random.randint(0, 3), "money": random.choice([None, None, "EUR"])}
        for _ in range(1 + (random.random() < extra)):
            qty = random.choice(["0.1", "0.25", "0.3"])
            for parent, start, end in history_of(random, node, IDS[:at] or [None], mess):
                row = {"id": node if random.random() > mess / 10 else None, "parent": parent, "qty": qty}
                row |= {"name": random.choice(["p", "q", None]), "co": company} | steady
                row |= {"tag": random.randint(0, 3)} if random.random() < 0.15 else {}
                until = end and DAYS[end] - timedelta(is_inclusive)
                rows.append(row | {"since": start and DAYS[start], "until": until})
    if random.random() < 0.3:
        rows = [row for row in rows if row["parent"]] or rows
    random.shuffle(rows)
    return rows


def random_options(random):
    options = {random.choice(["id", "child"]): "id", "parent": "parent", "label": "name", "fail_on": []}
    additions = ["path", "label_path", "sort_order", "descendant_count", "edge_columns"]
    options["add"] = [name for name in additions if random.random() < 0.6]
    weight = {"weight": "qty", "duplicate_weights": "sum"}
    for choices in (
        [{"orphans": "drop"}, {"orphans": "adopt", "adopt_into": "a"}],
        [{"condition": "tag > 0"}, {"condition": "parent.tag IS DISTINCT FROM tag"}],
        [{"start": "tag = 1"}, {"start": "id IN ('B', '10')"}],
        [{"max_depth": 1}, {"max_depth": 2}],
        [{"first_level": "coalesce(tag, 0)"}],
        [{"include_self": False}],
        [{"order_by": [{"column": "tag", "descending": True}]}, {"order_by": "name"}],
        [{"level_columns": 3}, {"level_columns": 4, "level_fill": "repeat"}],
        [{"path_condition": "coalesce(start.tag, 0) <= tag OR path.level = 1"}],
        [{"parent_label": "money"}],
        [{"inherit": ["money"]}],
        [{"skip": "id IN ('B', 'é')"}, {"skip": "money = 'EUR'"}],
    ):
        options |= random.choice(choices) if random.random() < 0.25 else {}
    counted = {"add": [*options["add"], "max_distance", "routes"]}
    return options | random.choice(
        [{}, counted, {"loops": "keep"}, weight | {"loops": "cut"}, weight | {"loops": "solve"}]
    )


class Case:
    """A table, and its slices: the rows of one company on one day."""

    def __init__(self, random):
        self.has_periods, self.has_companies = random.choice([(True, False), (True, True), (False, True)])
        self.is_inclusive = random.random() < 0.5
        companies = ["X", None] if self.has_companies else ["X"]
        self.rows = random_rows(random, companies, self.is_inclusive)
        self.options = random_options(random)
        self.slices = list(itertools.product(companies, DAYS if self.has_periods else [None]))
        self.stamps = {"by": ["co"] if self.has_companies else []}
        end = "inclusive" if self.is_inclusive else "exclusive"
        self.stamps["valid"] = self.has_periods and {"from": "since", "to": "until", "end": end}
        self.files = {"src": as_csv(self.rows)}
        self.read = {"name": "src", "op": "read", "file": "src", "header_row": 1, "types": TYPES}

    def __str__(self):
        return f"{self.options | self.stamps}\n{self.files['src']}"

    def whole(self, **more):
        return [
            self.read,
            {"name": "tree", "op": "expand", "input": "src"} | self.options | self.stamps | more,
        ]

    def plain(self, at):
        company, day = self.slices[at]
        condition = f"co = '{company}'" if company else "co IS NULL"
        if day:
            ends = ">=" if self.is_inclusive else ">"
            condition += f" AND coalesce(since <= '{day}', true) AND coalesce(until {ends} '{day}', true)"
        return [
            {"name": f"rows{at}", "op": "filter", "input": "src", "condition": condition},
            {"name": f"tree{at}", "op": "expand", "input": f"rows{at}", "by": []} | self.options,
        ]

    def holds(self, row, at):
        company, day = self.slices[at]
        if self.has_companies and row["co"] != company:
            return False
        if not day:
            return True
        start, end = row["valid_from"] or "0", row["valid_to"] or "9"
        return start <= str(day) and (str(day) <= end if self.is_inclusive else str(day) < end)


def run_slices(api, case, ports, more_steps=lambda _at: []):
    """The job, the slices in it, and the codes that the others were refused with. A port is a name with a
    place for the slice's number, and all slices' rows of it are one output."""
    slices, refused = list(range(len(case.slices))), {}
    while slices:
        steps = [case.read, *(step for at in slices for step in case.plain(at) + more_steps(at))]
        for name, port in ports.items():
            inputs = [port.format(at) for at in slices] * (2 if len(slices) == 1 else 1)
            steps.append({"name": name, "op": "union", "inputs": inputs, "source_column": "slice"})
            if len(slices) == 1:
                steps[-1]["inputs"] = [inputs[0], "none_" + name]
                steps.insert(
                    -1, {"name": "none_" + name, "op": "filter", "input": inputs[0], "condition": "false"}
                )
        reply = api.submit(
            {"steps": steps, "outputs": {name: name for name in ports}}, case.files, wait="end"
        )
        if reply.status == 200:
            return reply.json, slices, refused
        assert reply.json.get("step", "").startswith(("tree", "up")), reply
        at = int(reply.json["step"][-1])
        refused[at] = reply.json["code"]
        slices.remove(at)
    return None, slices, refused


def of_slice(rows, at, key="slice"):
    return [row for row in rows if row[key].partition(".")[0][-1] == str(at)]


def content(row, *left_out):
    return json.dumps({name: row[name] for name in sorted(row) if name not in left_out}, default=str)


def contents(rows):
    return Counter(content(row, "slice", "step", "hint", "co", *PERIOD) for row in rows)


def check_merged(case, rows):
    """No row ends where an equal one begins."""
    starts = defaultdict(set)
    for row in rows:
        starts[content(row, *PERIOD)].add(row["valid_from"])
    for row in rows:
        if row["valid_to"]:
            after = date.fromisoformat(row["valid_to"]) + timedelta(case.is_inclusive)
            assert str(after) not in starts[content(row, *PERIOD)], f"{row}\n{case}"
            assert (row["valid_from"] or "0") < str(after), f"{row}\n{case}"


def unmatched_ignored(name, hierarchy, facts, measures, **options):
    step = {"name": name, "op": "rollup", "hierarchy": hierarchy, "facts": facts, "node": "node"}
    return step | {"measures": measures, "on_unmatched": "ignore"} | options
