"""`xray-detect inspect`."""

import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dataset_gen.errors import UsageError
from xray_detect.inference.engine import ENGINES
from xray_detect.inspection.job import inspect_images
from xray_detect.inspection.judge import Setup
from xray_detect.inspection.limits import BASES, read_limits
from xray_detect.inspection.limits_template import limits_template
from xray_detect.inspection.report import write_reports
from xray_detect.inspection.results import REPORT_NAMES, Outcome, Record, Status, open_results
from xray_detect.inspection.watch import SETTLE_S, watch_folder
from xray_detect.inspection.wording import in_words

_EXIT_STATUSES: dict[Outcome, int] = {"refused": 1, "fail": 3, "review": 4}  # the first applies
_LISTED_IMAGES, _LISTED_FINDINGS = 20, 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Exit status: 1 an input was refused, 3 a part failed, 4 one is left to review."
    add = parser.add_argument
    add("inputs", nargs="*", type=Path, metavar="IMAGES", help="files, or folders to search")
    add("--out", type=Path, metavar="DIR", help="where the results go")
    add("--design", type=Path, metavar="FILE", help="measure against this design")
    add("--golden", type=Path, metavar="IMAGE", help="compare with a good board's radiograph")
    add("--limits", default="default", metavar="FILE", help="a YAML file, or `strict`")
    add(
        "--model",
        dest="models",
        type=Path,
        action="append",
        default=[],
        metavar="M",
        help="a model of your own, trained or painted; may be repeated",
    )
    add(
        "--pixel-size",
        type=float,
        metavar="MM",
        help="of one pixel on the board (default: from the design or the file, or estimated)",
    )
    add("--min-normality", type=float, metavar="X", help="a joint below it is abnormal; 0 to 1")
    add("--engine", choices=ENGINES, default="auto", help="runs the networks")
    add(
        "--settle",
        type=float,
        default=SETTLE_S,
        metavar="SECONDS",
        help="with --watch: how long a file must be unchanged (default: %(default)g)",
    )

    add = parser.add_argument_group("instead of IMAGES").add_argument
    add("--watch", type=Path, metavar="FOLDER", help="judge each image that arrives there")
    add("--report", action="store_true", help="write DIR's reports again, with any overruling")
    add("--print-limits", action="store_true", help="print a file of limits to start from")


def run(arguments: Namespace) -> int:
    modes = (arguments.inputs, arguments.watch, arguments.report, arguments.print_limits)
    if sum(map(bool, modes)) != 1:
        raise UsageError("give one of IMAGES, --watch FOLDER, --report and --print-limits")
    if arguments.print_limits:
        if arguments.limits not in BASES:
            raise UsageError(f"--print-limits prints a built-in set: {' or '.join(BASES)}")
        print(limits_template(arguments.limits), end="")
        return 0
    if arguments.out is None:
        raise UsageError("name the folder for the results with --out DIR")
    if arguments.report:
        print(f"Report: {write_reports(arguments.out)}")
        return 0
    setup = _setup(arguments)
    if arguments.watch:
        status = _watch(arguments, setup)
    else:
        status = inspect_images(arguments.inputs, arguments.out, setup, sys.stderr)
        _print_worst(arguments.out)
    counts = ", ".join(f"{count:,} {name}" for name, count in status.counts.items() if count)
    print(f"Images: {counts or 'none'}")
    print(f"Report: {arguments.out / REPORT_NAMES[-1]}")
    return next((code for name, code in _EXIT_STATUSES.items() if status.counts[name]), 0)


def _setup(arguments: Namespace) -> Setup:
    limits = read_limits(arguments.limits)
    if arguments.min_normality is not None:
        limits = limits.with_min_normality(arguments.min_normality)
    return Setup(
        *(limits, arguments.design, arguments.golden, arguments.models),
        *(arguments.pixel_size, arguments.engine),
    )


def _watch(arguments: Namespace, setup: Setup) -> Status:
    stop = threading.Event()

    def end(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    def show(record: Record) -> None:
        print(f"{_heading(record)}  {record.reason}".rstrip(), flush=True)
        if record.verdict == "refused":
            print(f"{record.path}: {record.reason}", file=sys.stderr)

    handlers = {number: signal.signal(number, end) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        folders = arguments.watch, arguments.out
        return watch_folder(*folders, setup, stop, show, sys.stderr, arguments.settle)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _print_worst(out: Path) -> None:
    with open_results(out) as results:
        records = results.records("worst", _LISTED_IMAGES + 1)
        listed = max(1, _LISTED_FINDINGS // max(1, len(records)))
        for record in records[:_LISTED_IMAGES]:
            failed, unsure, passed = (record.counts[name] for name in ("fail", "review", "pass"))
            tally = f"{failed:,} failed, {unsure:,} to review, {passed:,} passed"
            print(f"{_heading(record)}  {tally if failed + unsure + passed else record.reason}")
            for finding in results.finding_fields(record)[: min(listed, failed + unsure)]:
                print(f"        {finding['verdict']:7}{in_words(finding)}")
        if len(records) > _LISTED_IMAGES:
            print("The report has the other images, which are no worse.")


def _heading(record: Record) -> str:
    page = f" page {record.page}" if record.page else ""
    return f"{record.verdict.upper():7} {record.name}{page}"
