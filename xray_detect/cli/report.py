"""`xray-detect report`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

_PRINTED_ROWS = 12


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a sweep, or any folder with runs below it")
    add("--image", type=Path, metavar="FILE", help="for the feature maps (default: a training one)")


def run(arguments: Namespace) -> int:
    faults = print_report(arguments.folder, arguments.image)
    for fault in faults:
        print(f"xray-detect: {fault}", file=sys.stderr)
    return int(bool(faults))


def print_report(folder: Path, image: Path | None = None) -> list[str]:
    """Gives what went wrong with the runs that failed."""
    from xray_detect.training.report import write_report

    report = write_report(folder, image)
    for ranking in report.rankings:
        rows = ranking.table[: 1 + _PRINTED_ROWS]
        widths = [max(map(len, column)) for column in zip(*rows)]
        for row in rows:
            print(*map(str.ljust, row, widths), sep="  ")
        print()
    print(f"Results: {report.results}\nReport: {report.page}")
    return report.faults
