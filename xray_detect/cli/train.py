"""`xray-detect train`."""

import argparse
import sys
from pathlib import Path

from xray_detect.cli.report import print_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "overrides",
        nargs="*",
        metavar="KEY=VALUE",
        help="for example: source=shipped data.path=DIR trainer.max_steps=600 out=DIR",
    )
    add("-m", "--multirun", action="store_true", help="sweep values such as seed=0,1,2, and report")
    add("--config-dir", type=Path, metavar="DIR", help="your own options for the config groups")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.multirun:
        from xray_detect.training.run import train

        print(train(arguments.overrides, arguments.config_dir))
        return 0
    from xray_detect.training.sweep import sweep

    result = sweep(arguments.overrides, arguments.config_dir)
    for failure in result.failures:
        print(f"xray-detect: {failure}", file=sys.stderr)
    print_report(result.folder)
    return int(bool(result.failures))
