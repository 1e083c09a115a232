"""`xray-detect design`: the parts of a design."""

import argparse
import json
import sys
from pathlib import Path

from dataset_gen.designs import read_design
from dataset_gen.designs.listing import as_json, as_table, summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="a KiCad, Eagle, IPC-2581 or ODB++ design, a placement table, "
        "or a folder or archive of fabrication files",
    )
    parser.add_argument("--bom", type=Path, help="a bill of materials with values and packages")
    parser.add_argument("--json", action="store_true", help="print JSON, with every pad")


def run(arguments: argparse.Namespace) -> int:
    board = read_design(arguments.file, arguments.bom)
    text = json.dumps(as_json(board)) if arguments.json else as_table(board)
    encoding = sys.stdout.encoding  # a Windows pipe cannot take every value's letters
    print(text.encode(encoding, "backslashreplace").decode(encoding))
    print(summary(board), file=sys.stderr)
    return 0
