"""The rules along the links by brute force, and jobs that run many small graphs at once."""

import math
from fractions import Fraction

from analysis import csv_text, random_edges
from hierarchy_model import distances_from, routes_from

TYPES = {"child": "text", "parent": "text", "qty": "decimal", "tag": "integer"}


class Graph:
    """A random list of edges. Each edge has a `qty`, and each node one `tag`, which may be null."""

    def __init__(self, random, quantities, tags, loops=False):
        self.pairs = random_edges(random, random.randint(2, 9), random.random() < 0.8, loops)
        self.tags = {child: random.choice(tags) for child, _ in self.pairs}
        self.texts = {(parent, child): random.choice(quantities) for child, parent in self.pairs}

    @property
    def weights(self):
        return {edge: Fraction(text) for edge, text in self.texts.items() if edge[0] is not None}

    @property
    def roots(self):
        return [child for parent, child in self.texts if parent is None]

    def csv(self):
        rows = [(child, parent, qty, self.tags[child]) for (parent, child), qty in self.texts.items()]
        return csv_text(TYPES, rows)


def job_of(cases, outputs):
    """Each case is (graph, options of `expand`, further steps), where # in a step stands for its number.
    `outputs` gives the port to stack for each output."""
    steps, files = [], {}
    for at, (graph, options, *further) in enumerate(cases):
        files[f"file{at}"] = graph.csv()
        own = [
            {"name": "file#", "op": "read", "file": "file#", "header_row": 1, "types": TYPES},
            {"name": "tree#", "op": "expand", "input": "file#", "child": "child", "parent": "parent"}
            | options,
            *further,
        ]
        steps += [
            {
                key: value.replace("#", str(at)) if isinstance(value, str) else value
                for key, value in step.items()
            }
            for step in own
        ]
    for name, port in outputs.items():
        inputs = [port.replace("#", str(at)) for at in range(len(cases))] * (2 if len(cases) == 1 else 1)
        stack = {"op": "union", "inputs": inputs, "source_column": "case", "on_mismatch": "ignore"}
        steps.append({"name": name} | stack)
    return {"steps": steps, "outputs": {name: name for name in outputs}}, files


def run_cases(api, cases, **outputs):
    """For each case, {output: its rows}."""
    job = api.run(*job_of(cases, outputs))
    results = [{name: [] for name in outputs} for _ in cases]
    for name in outputs:
        for row in api.rows(job, name, exact=True):
            results[int("".join(filter(str.isdigit, row.pop("case"))))][name].append(row)
    return results


def product(route, weights):
    return math.prod(weights[edge] for edge in zip(route, route[1:], strict=False))


def nearest_with(node, edges, has):
    """{ancestor: distance} for those that `has` holds for, with none between for which it does."""
    upward = [(child, parent) for parent, child in edges if not has(child)]
    return {other: distance for other, distance in distances_from([node], upward).items() if has(other)}


def bridges(weights, is_skipped):
    """The weighted edges that are left when some nodes are skipped."""
    found = {}
    for node in {parent for parent, _ in weights if not is_skipped(parent)}:
        onward = [edge for edge in weights if edge[0] == node or is_skipped(edge[0])]
        for route in routes_from(node, onward)[1:]:
            if not is_skipped(route[-1]):
                found[node, route[-1]] = found.get((node, route[-1]), 0) + product(route, weights)
    return found


def walks_from(start, weights):
    """{node: the sum over the walks to it that do not come back to `start`}, by exact elimination."""
    nodes = [node for node in distances_from([start], weights) if node != start]
    rows = [
        [(node == other) - weights.get((other, node), Fraction(0)) for other in nodes]
        + [weights.get((start, node), Fraction(0))]
        for node in nodes
    ]
    for at in range(len(rows)):
        pivot = rows[at] = [value / rows[at][at] for value in rows[at]]
        rows = [
            row
            if row is pivot
            else [value - row[at] * taken for value, taken in zip(row, pivot, strict=True)]
            for row in rows
        ]
    return {start: Fraction(1)} | {node: row[-1] for node, row in zip(nodes, rows, strict=True)}


def to_12_places(value):
    size = Fraction(math.floor(abs(value) * 10**12 + Fraction(1, 2)), 10**12)
    return size if value >= 0 else -size
