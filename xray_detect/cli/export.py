"""`xray-detect export`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--model", type=Path, metavar="M", help="default: the shipped one")


def run(arguments: Namespace) -> int:
    from xray_detect.inference.export import export_onnx

    print(*export_onnx(arguments.model, arguments.out), sep="\n")
    return 0
