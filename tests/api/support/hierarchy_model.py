"""The rules of `expand`, written for plainness: every answer comes from listing routes."""

import functools
import math
from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    id: str | None
    parent: str | None
    name: str | None = None
    tag: int | None = None
    qty: object = None
    number: int | None = None  # as its file shows it; None for an implied row


class RefusedError(Exception):
    """The step must fail with this code."""


CONDITIONS = {
    "tag > 0": lambda row, _parent: row.tag > 0,
    "parent.tag IS DISTINCT FROM tag": lambda row, parent: parent.tag != row.tag,
}
STARTS = {
    "tag = 1": lambda row: row.tag == 1,
    "id IN ('a', 'B', '10')": lambda row: row.id in ("a", "B", "10"),
}


def routes_from(start, edges):
    """Every route that repeats no node, as a tuple of nodes."""
    routes = [(start,)]
    for route in routes:
        routes += [(*route, child) for parent, child in edges if parent == route[-1] and child not in route]
    return routes


def distances_from(starts, edges):
    distances = dict.fromkeys(starts, 0)
    queue = list(starts)
    for node in queue:
        for parent, child in edges:
            if parent == node and child not in distances:
                distances[child] = distances[node] + 1
                queue.append(child)
    return distances


def reaches(start, end, edges):
    return end in distances_from([start], edges)


def path_text(pieces, separator="|"):
    return separator.join(
        piece.replace("\\", "\\\\").replace(separator, "\\" + separator) for piece in pieces
    )


class Model:
    def __init__(self, rows, options):
        self.options = options
        self.problems = []  # (kind, node, the row's number or None where the rules leave it open)
        self._find_roots(rows)
        self._find_edges()
        self._find_loops()
        self._reach()
        self._cut()

    def _is_root_row(self, row):
        return row.parent is None or row.parent in self.options.get("root_values", ())

    def _find_roots(self, rows):
        self.problems += [("missing_id", None, row.number) for row in rows if row.id is None]
        self.rows = [row for row in rows if row.id is not None]
        for row in list(self.rows) if "child" in self.options else ():
            if not self._is_root_row(row) and all(other.id != row.parent for other in self.rows):
                self.rows.append(Row(row.parent, None))
        self.rows_of = {row.id: [other for other in self.rows if other.id == row.id] for row in self.rows}
        self.own, self.roots, self.orphans, self.candidates = {}, [], [], []
        for node, rows_of_node in self.rows_of.items():
            root_rows = [row for row in rows_of_node if self._is_root_row(row)]
            named = [row for row in rows_of_node if row not in root_rows]
            missing = [row for row in named if row.parent not in self.rows_of]
            usable = [row for row in named if row.parent in self.rows_of and row.parent != node]
            self.own[node] = (root_rows or rows_of_node)[0]
            self.problems += [("self_parent", node, row.number) for row in named if row.parent == node]
            self.problems += [("orphan", node, row.number) for row in missing]
            if "id" in self.options:
                self.problems += [("duplicate_id", node, row.number) for row in rows_of_node[1:]]
            self.candidates += [(row.parent, row) for row in usable]
            is_orphan = missing and not usable and not root_rows
            rule = self.options.get("orphans", "root") if is_orphan else "root"
            self.orphans += [node] if is_orphan else []
            self.roots += [node] if root_rows or (not usable and rule == "root") else []
            self.candidates += [(self.options["adopt_into"], row) for row in missing if rule == "adopt"]

    def _find_edges(self):
        adopter = self.options.get("adopt_into")
        if adopter and (adopter not in self.own or adopter in self.orphans):
            raise RefusedError("invalid_adopter")
        holds = CONDITIONS.get(self.options.get("condition"), lambda *_: True)
        self.edges = {}  # the rows of each, in input order
        for parent, row in sorted(self.candidates, key=lambda candidate: candidate[1].number):
            if holds(row, self.own[parent]):
                self.edges.setdefault((parent, row.id), []).append(row)
        if adopter and any(reaches(orphan, adopter, self.edges) for orphan in self.orphans):
            raise RefusedError("invalid_adopter")
        for (_, child), rows in self.edges.items():
            if child in self.orphans:
                del rows[1:]
            self.problems += [("duplicate_edge", child, row.number) for row in rows[1:]]
        for node, count in Counter(child for _, child in self.edges).items():
            if count + (node in self.roots) > 1:
                self.problems.append(("multiple_parents", node, None))

    def _find_loops(self):
        below = {node: distances_from([node], self.edges) for node in self.own}
        groups = {tuple(sorted(other for other in below[node] if node in below[other])) for node in below}
        self.loops = sorted(group for group in groups if len(group) > 1)
        self.from_roots = distances_from(self.roots, self.edges)
        self.nodes_below = Counter()
        for node in self.own:
            above = [loop for loop in self.loops if node in below[loop[0]]]
            if any(node in loop for loop in self.loops):
                self.problems.append(("cycle", node, None))
            elif node not in self.from_roots:
                self.problems.append(("below_cycle" if above else "unreached", node, None))
                self.nodes_below.update(above[:1])

    def _reach(self):
        is_start = STARTS.get(self.options.get("start"))
        self.starts = {row.id for row in self.rows if is_start(row)} if is_start else set(self.roots)
        if not self.starts:
            raise RefusedError("no_start_nodes")
        distances = distances_from(self.starts, self.edges)
        reached = {node for node in distances if distances[node] <= self.options.get("max_depth", math.inf)}
        self.was_stopped = len(reached) < len(distances)
        self.among = among = [edge for edge in self.edges if reached.issuperset(edge)]
        self.tops = [
            node
            for node in self.starts
            if all(reaches(node, other, among) for other in self.starts if reaches(other, node, among))
        ]
        self.levels = distances_from(self.tops, among)

    def _cut(self):
        self.kept = self.among
        for is_cut in (lambda _, to: to == 0, lambda at, to: to < at, lambda at, to: to == at):
            self.kept = [
                (parent, child)
                for parent, child in self.kept
                if not (is_cut(self.levels[parent], self.levels[child]) and reaches(child, parent, self.kept))
            ]
        self.followed = self.among if self.options.get("loops") == "keep" else self.kept
        if "weight" in self.options or "routes" in self.options.get("add", ()):
            cuts_unasked = (
                "weight" in self.options and "loops" not in self.options and self.among != self.kept
            )
            if self.followed != self.kept or cuts_unasked:
                raise RefusedError("routes_over_loop")
            is_repeated = any(len(self.edges[edge]) > 1 for edge in self.kept)
            if "weight" in self.options and is_repeated and "duplicate_weights" not in self.options:
                raise RefusedError("invalid_weight")
            if "weight" in self.options and "loops" not in self.options and self._has_self_link():
                raise RefusedError("routes_over_loop")

    def _has_self_link(self):
        """Whether a reached node that has a parent also names itself."""
        holds = CONDITIONS.get(self.options.get("condition"), lambda *_: True)
        children = {child for _, child in self.edges if child in self.levels}
        links = [row for row in self.rows if row.parent == row.id and not self._is_root_row(row)]
        return any(row.id in children and holds(row, self.own[row.id]) for row in links)

    def _parent_and_row(self, node):
        for parent, child in self.among:
            if child == node and self.levels[parent] == self.levels[node] - 1:
                return parent, self.edges[parent, child][0]
        return None, self.own[node]

    def _trail(self, node):
        return [] if node is None else [*self._trail(self._parent_and_row(node)[0]), node]

    def _label(self, node):
        return self._parent_and_row(node)[1].name or node

    def _sibling_key(self, node):
        row = self._parent_and_row(node)[1]
        by_tag = (row.tag is not None, -(row.tag or 0)) if "order_by" in self.options else ()
        return (*by_tag, self.rows.index(row))

    def _level_columns(self, labels):
        wanted = self.options.get("level_columns", 0)
        count = max(self.levels.values()) + 1 if wanted is True else wanted
        padding = labels[-1] if self.options.get("level_fill") == "repeat" else None
        return {f"level_{level}": (labels + [padding] * count)[level] for level in range(count)}

    @functools.cached_property
    def nodes(self):
        routes = [route for top in self.tops for route in routes_from(top, self.kept)]
        depth_first = sorted(self.levels, key=lambda node: list(map(self._sibling_key, self._trail(node))))
        nodes = []
        for node in sorted(self.levels, key=lambda node: self.rows.index(self._parent_and_row(node)[1])):
            parent, row = self._parent_and_row(node)
            trail = self._trail(node)
            labels = list(map(self._label, trail))
            first_level = (self.own[trail[0]].tag or 0) if "first_level" in self.options else 0
            child_count = sum(edge[0] == node for edge in self.kept)
            nodes.append(
                {
                    "node_id": node,
                    "parent_id": parent,
                    "root_id": trail[0],
                    "label": labels[-1],
                    "level": self.levels[node] + first_level,
                    "load_level": max(len(route) - 1 for route in routes if route[-1] == node),
                    "is_leaf": child_count == 0,
                    "child_count": child_count,
                    "path": path_text(trail),
                    "label_path": path_text(labels),
                    "sort_order": depth_first.index(node) + 1,
                    "descendant_count": len(distances_from([node], self.followed)) - 1,
                    "id": node,
                    "parent": row.parent,
                    "name": row.name,
                    "tag": row.tag,
                    "qty": row.qty,
                }
                | self._level_columns(labels)
            )
        return sorted(nodes, key=lambda node: node["load_level"])

    def _weight(self, route):
        taken = None if self.options.get("duplicate_weights") == "sum" else 1
        edges = zip(route, route[1:], strict=False)
        return math.prod(sum(row.qty for row in self.edges[edge][:taken]) for edge in edges)

    @functools.cached_property
    def closure(self):
        pairs = {}
        for node in self.levels:
            for route in routes_from(node, self.followed)[
                0 if self.options.get("include_self", True) else 1 :
            ]:
                pairs.setdefault((node, route[-1]), []).append(route)
        rows = []
        for (ancestor, descendant), routes in pairs.items():
            row = {
                "ancestor_id": ancestor,
                "descendant_id": descendant,
                "distance": min(map(len, routes)) - 1,
            }
            if "routes" in self.options.get("add", ()):
                row |= {"max_distance": max(map(len, routes)) - 1, "routes": len(routes)}
            rows.append(
                row | ({"weight": sum(map(self._weight, routes))} if "weight" in self.options else {})
            )
        return rows

    def is_cut(self, edge):
        return edge in self.among and edge not in self.kept

    @functools.cached_property
    def edge_rows(self):
        return [
            {"parent_id": edge[0], "child_id": edge[1], "cut": self.is_cut(edge), "qty": rows[0].qty}
            for edge, rows in self.edges.items()
            if edge in self.among
        ]

    def _child_label(self, row):
        return {} if row.name is None else {"child_label": row.name}

    def cycles(self, step, source):
        entries = []
        for loop in self.loops:
            inner = [edge for edge in self.edges if set(loop).issuperset(edge)]
            rounds = [
                [*route, loop[0]] for route in routes_from(loop[0], inner) if (route[-1], loop[0]) in inner
            ]
            edges = [
                {
                    "parent_id": edge[0],
                    "child_id": edge[1],
                    "cut": self.is_cut(edge),
                    "source": source,
                    "row": self.edges[edge][0].number,
                }
                | self._child_label(self.edges[edge][0])
                for edge in sorted(inner, key=lambda edge: (not self.is_cut(edge), edge))
            ]
            entries.append(
                {
                    "step": step,
                    "size": len(loop),
                    "nodes": list(loop),
                    "loop": min(rounds, key=lambda nodes: (len(nodes), nodes)),
                    "reachable": loop[0] in self.from_roots,
                    "nodes_below": self.nodes_below[loop],
                    "edges": edges,
                }
            )
        return entries
