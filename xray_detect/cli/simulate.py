"""`xray-detect simulate`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dataset_gen.designs import read_design
from dataset_gen.errors import InputError
from dataset_gen.simulate.dataset import Series, write_dataset


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("designs", nargs="*", type=Path, metavar="DESIGN", help="default: procedural boards")
    add("--count", type=int, default=20, metavar="N", help="images in all (default: %(default)s)")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--seed", type=int, default=Series.seed)
    add(
        "--px-per-mm",
        type=float,
        nargs=2,
        default=Series.px_per_mm,
        metavar=("LOW", "HIGH"),
        help="the range of magnifications (default: %(default)s)",
    )
    add(
        "--max-side",
        type=int,
        default=Series.max_side_px,
        metavar="PX",
        help="a larger board is shown in part (default: %(default)s)",
    )
    add(
        "--defects",
        type=float,
        metavar="SHARE",
        help="give this share of parts and joints a defect; list those, and write solder masks",
    )
    add("--workers", type=int, metavar="N", help="processes (default: one for each core)")


def run(arguments: Namespace) -> int:
    boards = []
    for path in arguments.designs:
        try:
            boards.append(read_design(path))
        except InputError as error:
            print(f"xray-detect: {error}", file=sys.stderr)
    if boards or not arguments.designs:
        scales = tuple(arguments.px_per_mm)
        series = Series(
            arguments.out, boards, arguments.seed, scales, arguments.max_side, arguments.defects
        )
        print(write_dataset(series, arguments.count, arguments.workers))
    return int(len(boards) < len(arguments.designs))
