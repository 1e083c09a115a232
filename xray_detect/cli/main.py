"""The `xray-detect` executable."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from dataset_gen.errors import InputError, UsageError

COMMANDS = {
    "demo": "simulate a board and label it",
    "label": "name the parts in radiographs",
    "inspect": "measure parts and solder joints, and give PASS or FAIL",
    "design": "list the parts of a design file",
    "annotate": "turn radiographs and their design into a COCO dataset",
    "convert": "split a COCO dataset, or write it as crops or YOLO",
    "search": "find scans by the parts in them",
    "view": "read and correct labels in a browser",
    "simulate": "make a COCO dataset of simulated radiographs",
    "train": "train a model, or sweep many; takes Hydra overrides",
    "report": "rank the runs of a sweep, with plots",
    "evaluate": "score a model on a COCO dataset",
    "export": "write a model as ONNX",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="xray-detect", description="Names the components in X-ray images of circuit boards."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:  # importing the others would slow every start
            module = import_module(f"xray_detect.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot take every file name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return arguments.run(arguments)
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        print(f"xray-detect: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print("xray-detect: interrupted", file=sys.stderr)
        return 130
