"""`xray-detect search`."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import get_args

from dataset_gen.errors import UsageError
from xray_detect.inference.archive.exports import image_fields
from xray_detect.inference.archive.index import ArchiveIndex, Query, open_index
from xray_detect.inference.labelling import SCORE_FLOOR, Status


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, metavar="DIR", help="an output folder of `label`, or its index")
    add("text", nargs="?", help="a class, reference, value, manifest cell or piece of a name")
    add(
        "--class",
        dest="classes",
        action="append",
        default=[],
        metavar="CLASS",
        help="holds a part of this class; may be repeated",
    )
    add("--ref", help="holds this part, such as U7 (scans labelled with a design)")
    add("--value", help="holds a part of this value, such as 100nF (likewise)")
    add(
        "--where",
        type=_cell,
        action="append",
        default=[],
        metavar="COLUMN=TEXT",
        help="has this cell in the manifest, such as lot=2419; may be repeated",
    )
    add("--name", metavar="TEXT", help="has this in its file name")
    add("--status", choices=get_args(Status))
    add("--min-score", type=float, metavar="S", help="the threshold (default: the latest job's)")
    add("--counts", action="store_true", help="count the parts on the matching scans by class")
    add("--json", action="store_true", help="print one JSON object on each line")


def run(arguments: Namespace) -> int:
    if arguments.min_score is not None and not SCORE_FLOOR <= arguments.min_score <= 1:
        raise UsageError(f"--min-score lies between {SCORE_FLOOR} and 1")
    query = Query(
        classes=tuple(arguments.classes),
        columns=dict(arguments.where),
        **{name: getattr(arguments, name) for name in ("ref", "value", "name", "text", "status")},
    )
    with open_index(arguments.results, arguments.min_score) as index:
        _refuse_unknown_names(index, query)
        if arguments.counts:
            counts = index.class_counts(query)
            lines = [f"{name}\t{count}" for name, count in counts.items()]
            print(json.dumps(counts) if arguments.json else "\n".join(lines))
            return 0
        for image in index.each_image(query):
            if arguments.json:
                found = {"file_name": image.name, "parts": image.part_count}
                print(json.dumps(image_fields(image) | found))
            else:
                print(image.name + (f"\tpage {image.page}" if image.page else ""))
    return 0


def _refuse_unknown_names(index: ArchiveIndex, query: Query) -> None:
    """A misspelt name must not read as "no scan holds one"."""
    columns = index.column_names() if query.columns else []
    for kind, asked, known in (
        ("class", query.classes, list(index.categories)),
        ("manifest column", query.columns, columns),
    ):
        for name in asked:
            if name.lower() not in map(str.lower, known):
                raise UsageError(
                    f"no {kind} is called {name}; there are: {', '.join(known) or 'none'}"
                )


def _cell(text: str) -> tuple[str, str]:
    column, equals, cell = text.partition("=")
    if not (column and equals):
        raise ArgumentTypeError("write it like lot=2419")
    return column, cell
