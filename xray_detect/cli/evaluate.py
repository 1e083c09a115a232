"""`xray-detect evaluate`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from xray_detect.evaluation.evaluate import evaluate
from xray_detect.evaluation.page import figure, write_report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, metavar="DATASET", help="a COCO file, or a folder with one")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--model", type=Path, metavar="M", help="default: the shipped one")
    add("--min-score", type=float, metavar="S", help="the threshold (default: the model's best)")
    add("--split", metavar="NAME", help="only the images whose `split` is this")


def run(arguments: Namespace) -> int:
    result = evaluate(arguments.dataset, arguments.model, arguments.min_score, arguments.split)
    for message in result.failures:
        print(f"xray-detect: {message}", file=sys.stderr)
    page = write_report(result, arguments.out)
    figures = {"AP": result.precision.ap, "AP50": result.precision.ap50, "F1": result.overall.f1}
    print(*(f"{name} {figure(value)}" for name, value in figures.items()), sep=", ")
    print(f"Report: {page}")
    return int(bool(result.failures))
