"""Times Espalier and its peers in turn on one cluster, checks that their answers are equal, and prints
medians and ratios as Markdown."""

import argparse
import contextlib

from cases import CASES
from on_trino import trino
from rig import Rig

NAMED = CASES | {"trino": trino}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"any of {', '.join(NAMED)}; default: all but trino"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size (default 1)")
    parser.add_argument("--runs", type=int, default=5, help="runs of each contender (default 5)")
    parser.add_argument(
        "--patience", type=float, default=30, help="seconds after which a contender runs no more (30)"
    )
    parser.add_argument("--no-peers", action="store_true", help="time Espalier alone")
    options = parser.parse_args()
    if unknown := [name for name in options.cases if name not in NAMED]:
        parser.error(f"no such case: {', '.join(unknown)}")
    with contextlib.closing(Rig(options.scale, options.runs, options.patience, not options.no_peers)) as rig:
        rig.print_machine()
        for name in options.cases or CASES:
            NAMED[name](rig)
            rig.end_case()
        rig.print_targets()


if __name__ == "__main__":
    main()
