"""`xray-detect demo`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from xray_detect.inference.demo import DEFAULT_SEED, run_demo


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("out/demo"), metavar="DIR")
    parser.add_argument("--seed", type=int, default=DEFAULT_SEED, help="chooses the board")


def run(arguments: Namespace) -> int:
    labelling, overlay = run_demo(arguments.out, abs(arguments.seed))
    print(f"Found {len(labelling.parts)} parts on a simulated board.\nOverlay: {overlay}")
    return 0
