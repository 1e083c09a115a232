"""`xray-detect train`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="KEY=VALUE",
        help="for example: source=shipped data.path=DIR trainer.max_steps=600 out=DIR",
    )


def run(arguments: argparse.Namespace) -> int:
    from xray_detect.training.run import train

    print(train(arguments.overrides))
    return 0
