"""`xray-detect convert`: a COCO dataset split by board, or as crops or YOLO."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from dataset_gen.coco import read_coco
from dataset_gen.errors import InputError
from dataset_gen.export.convert import WRITERS, convert_dataset


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, metavar="DATASET", help="a COCO file, or its folder")
    add("--to", choices=WRITERS, default="coco", help="the form to write (default: %(default)s)")
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add("--split", type=_shares, metavar="TRAIN/VAL[/TEST]", help="shares, such as 70/15/15")
    add(
        "--by",
        default="board",
        metavar="FIELD",
        help="images that share this field stay in one split (default: %(default)s)",
    )
    add("--seed", type=int, default=0, metavar="N", help="another number deals another split")


def run(arguments: Namespace) -> int:
    failures: list[InputError] = []
    written = convert_dataset(
        read_coco(arguments.dataset),
        arguments.to,
        arguments.out,
        failures.append,
        arguments.split,
        arguments.by,
        arguments.seed,
    )
    for error in failures:
        print(f"xray-detect: {error}", file=sys.stderr)
    for split, images in written.items():
        parts = sum(int((~image.parts.ignored).sum()) for image in images)
        print(f"{split or 'all'}: {len(images)} images, {parts} parts")
        if not images and not failures:
            print(
                f"xray-detect: '{split}' is empty: images with the same {arguments.by} are never"
                " divided; add images of other boards",
                file=sys.stderr,
            )
    print(f"Written to {arguments.out}")
    return 1 if failures else 0


def _shares(text: str) -> dict[str, float]:
    if not re.fullmatch(r"\d*\.?\d+(/\d*\.?\d+){1,2}", text):
        raise ArgumentTypeError(f"'{text}' is not two or three shares, such as 80/20 or 70/15/15")
    shares = dict(zip(("train", "val", "test"), map(float, text.split("/"))))
    if not shares["train"]:
        raise ArgumentTypeError("the first share, for training, must be above 0")
    return {name: share for name, share in shares.items() if share}
