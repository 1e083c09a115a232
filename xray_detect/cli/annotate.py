"""`xray-detect annotate`: radiographs and their designs as a COCO dataset."""

import itertools
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dataset_gen.coco import ANNOTATIONS_NAME, CocoImage
from dataset_gen.errors import InputError, UsageError
from dataset_gen.export.annotated import POINTS_COLUMN, annotate_dataset
from dataset_gen.manifest import ManifestRow
from dataset_gen.overlay import OVERLAYS_FOLDER
from dataset_gen.radiograph import check_pixel_size_option
from dataset_gen.register.points import parse_point_pairs
from dataset_gen.scans import OnError, longer_names
from xray_detect.inference.archive.sources import list_sources

_NOTABLE_SCALE_ERROR = 0.05


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="*", type=Path, metavar="IMAGES", help="files, or folders to search")
    add("--design", type=Path, metavar="FILE", help="the board's design, in any format")
    add("--bom", type=Path, metavar="FILE", help="a bill of materials with values and packages")
    add("--manifest", type=Path, metavar="CSV", help="images with design, pixel size, serial...")
    add("--out", type=Path, required=True, metavar="DIR", help="where the dataset goes")
    add("--pixel-size", type=float, metavar="MM", help="a scale to try first; it is not needed")
    add(
        "--points",
        metavar="PAIRS",
        help="three places of the design and their pixels, for a view that is refused without:"
        " 'U1.A1=410,220; C17=96,31; 102.5,61=12,300'",
    )


def run(arguments: Namespace) -> int:
    if not arguments.manifest and not (arguments.inputs and arguments.design):
        raise UsageError("give IMAGES and --design, or --manifest")
    check_pixel_size_option(arguments.pixel_size)
    if arguments.points is not None and len(parse_point_pairs(arguments.points)) < 3:
        raise UsageError("--points takes three pairs or more, with ';' between them")
    failures = []

    def report(error: InputError) -> None:
        failures.append(error)
        print(f"xray-detect: {error}", file=sys.stderr)

    rows = _rows(arguments, report)
    if arguments.bom and len({row.design for row in rows.values()}) > 1:
        raise UsageError("--bom is for one design; put each design and its BOM in one folder")
    done = annotate_dataset(rows, arguments.out, report, _print_image, arguments.bom)
    print(f"Annotated: {done}; failed or refused: {len(failures)}")
    if done:
        print(f"COCO: {arguments.out / ANNOTATIONS_NAME}")
        print(f"Overlays: {arguments.out / OVERLAYS_FOLDER}")
    return 1 if failures else 0


def _rows(arguments: Namespace, on_error: OnError) -> dict[str, ManifestRow]:
    sources = list_sources(
        arguments.inputs, (), on_error, arguments.design, arguments.pixel_size, arguments.manifest
    )
    points = {POINTS_COLUMN: arguments.points} if arguments.points else {}
    rows, taken = {}, set()
    for path, source in {source.scan.path: source for source in sources}.items():
        names = itertools.chain([source.scan.name], longer_names(source.scan))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        rows[name] = ManifestRow(path, source.design, source.pixel_size_mm, points | source.columns)
    return rows


def _print_image(image: CocoImage, row: ManifestRow) -> None:
    fields = image.extras
    copies, measured_mm = len(fields["registration"]["copies"]), fields["pixel_size_mm"]
    print(
        f"{image.file_name}: {len(image.parts)} parts"
        + (f" on {copies} boards" if copies > 1 else "")
        + f", {len(fields['unfitted'])} not fitted, {measured_mm:.4f} mm/px,"
        f" confidence {fields['confidence']:.2f}"
    )
    if row.pixel_size_mm and abs(row.pixel_size_mm / measured_mm - 1) > _NOTABLE_SCALE_ERROR:
        print(
            f"xray-detect: {image.file_name}: the pixel size was given as {row.pixel_size_mm:g} mm;"
            f" the design shows it to be {measured_mm:.4f} mm, which is recorded",
            file=sys.stderr,
        )
