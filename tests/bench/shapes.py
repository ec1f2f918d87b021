"""What guessing costs: the short form against the spec that it writes."""

from collections.abc import Callable
from pathlib import Path

from contenders import espalier
from rig import Answer, Job, Rig

FAN = 10


def branches(leaf: int, depth: int) -> list[str]:
    """The codes from the top down to a leaf."""
    digits = f"{leaf:0{depth}}"
    return [digits[: level + 1] for level in range(depth)]


def write_leaves(rig: Rig, name: str, depth: int, header: str, line: Callable[[list[str]], str]) -> Path:
    path = rig.cluster.folder / f"{name}-{depth}.csv"
    with path.open("w") as file:
        print(header, file=file)
        for leaf in range(FAN**depth):
            print(line([f"Group {code}" for code in branches(leaf, depth)]), file=file)
    return path


def write_links(rig: Rig, name: str, nodes: int, header: str, line: Callable[[int, int], str]) -> Path:
    """A line for each node but the top, made from its number and its parent's."""
    path = rig.cluster.folder / f"{name}-{nodes}.csv"
    with path.open("w") as file:
        print(header, file=file)
        for node in range(1, nodes):
            print(line(node, (node - 1) // FAN), file=file)
    return path


def count_rows(job: Job) -> Answer:
    return job["outputs"]["closure"]["rows"], job["outputs"]["nodes"]["rows"]


def race_guess(rig: Rig, shape: str, path: Path) -> None:
    job = rig.submit({}, file=path)
    read, *others = job["spec"]["steps"]
    del read["upload"]
    rig.delete(job)
    saved = {"steps": [read | {"file": "file"}, *others]}
    field = [
        espalier(rig, "The saved spec", saved, count_rows, file=path),
        espalier(rig, "The short form", {}, count_rows, file=path),
    ]
    medians = rig.race(f"Guessing {shape}", field)
    rig.target(
        f"Guessing {shape}: short form / spec", medians["The short form"], medians["The saved spec"], most=1.1
    )


def guess(rig: Rig) -> None:
    nodes = rig.size(1_000_000)
    depth = len(str(nodes)) - 1
    levels = ",".join(f"Level {level + 1}" for level in range(depth))
    race_guess(rig, "a parent column", rig.data("tree", nodes))
    units = write_links(rig, "units", nodes, "Unit,Within\nU0,", "U{},U{}".format)
    race_guess(rig, "a parent column with a plain name", units)
    parts = write_links(
        rig, "parts", nodes, "Material,Component", lambda n, p: f"M{p},M{n}\nM{p},Screw {n % 97}"
    )
    race_guess(rig, "links with plain names", parts)
    race_guess(rig, "level columns", write_leaves(rig, "levels", depth, levels, ",".join))
    race_guess(rig, "paths", write_leaves(rig, "paths", depth, "path", " > ".join))
