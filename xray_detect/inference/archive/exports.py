"""COCO and tables, streamed from the index."""

import csv
import itertools
import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dataset_gen.atomic import replacing
from dataset_gen.coco import ANNOTATIONS_NAME, CocoImage, write_coco
from dataset_gen.detections import Detections
from dataset_gen.scans import printable
from xray_detect.inference.archive.database import read_setting, write_setting
from xray_detect.inference.archive.index import ArchiveIndex, IndexedImage
from xray_detect.inference.archive.stamp import Stamp

FAILURES_NAME = "failures.csv"
_ATTRIBUTES = ("ref", "value", "footprint", "side")
_PART_HEADINGS = (
    *("file_name", "page", "class", "score", "x_px", "y_px", "width_px", "height_px"),
    *("pixel_size_mm", *_ATTRIBUTES),
)

WriteRows = Callable[[Iterable[Iterable[Any]]], None]


def export_results(
    database: sqlite3.Connection, out: Path, shard_size: int, say: Callable[[str], None]
) -> list[Path]:
    """Bring the COCO files and the tables of parts up to date. Returns the COCO files."""
    index = ArchiveIndex(database)
    shard_count = max(1, math.ceil(index.count() / shard_size))
    endings = [f"-{n:05}" for n in range(1, shard_count + 1)] if shard_count > 1 else [""]
    stem = Path(ANNOTATIONS_NAME).stem
    shards = [(out / f"{stem}{ending}.json", out / f"parts{ending}.csv") for ending in endings]
    paths = list(itertools.chain(*shards))

    for name, stamp in read_setting(database, "export_stamps", {}).items():
        if (out / name).exists() and not Stamp(*stamp).describes(out / name):
            say(f"{out / name} was edited, and is kept as {_put_aside(out / name).name}")
    # Any change of the results removes the setting "exported".
    state = [index.min_score, shard_size, index.categories, str(out.resolve())]
    if read_setting(database, "exported") != state or not all(map(Path.exists, paths)):
        write_setting(database, "exported", None)
        write_setting(database, "export_stamps", {})  # after a kill, no file must look edited
        database.commit()
        images, column_names = index.each_image(), index.column_names()
        for coco_path, table_path in shards:
            with csv_table(
                table_path, (*_PART_HEADINGS, *map(as_text, column_names))
            ) as write_rows:
                shard = itertools.islice(images, shard_size)
                write_coco(
                    coco_path, index.categories, _both(index, shard, column_names, write_rows)
                )
        for start, suffix in ((stem, "json"), ("parts", "csv")):
            for ending in ("", "-" + "[0-9]" * 5):
                for outdated in set(out.glob(f"{start}{ending}.{suffix}")) - set(paths):
                    outdated.unlink()
        write_setting(database, "export_stamps", {path.name: Stamp.of(path) for path in paths})
        write_setting(database, "exported", state)
        database.commit()
    return [coco_path for coco_path, _ in shards]


def export_failures(out: Path, messages: Iterable[tuple[str, str]]) -> None:
    with csv_table(out / FAILURES_NAME, ("path", "reason")) as write_rows:
        write_rows((as_text(printable(cell)) for cell in message) for message in messages)


def image_fields(image: IndexedImage) -> dict[str, Any]:
    """What is recorded of an image besides its name, size and parts."""
    fields = {
        "path": str(image.path),
        "page": image.page,
        "status": image.status,
        "pixel_size_mm": image.pixel_size_mm,
        "pixel_size_source": image.pixel_size_source,
        "dense_is_bright": image.dense_is_bright,
    }
    if image.unsuitable_reason:
        fields["unsuitable_reason"] = image.unsuitable_reason
    return image.columns | image.extras | fields


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return (
        f"'{cell}" if cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")) else cell
    )


def _both(
    index: ArchiveIndex,
    images: Iterable[IndexedImage],
    column_names: list[str],
    write_rows: WriteRows,
) -> Iterator[CocoImage]:
    """Feeds the table on the way, so that the index is read once."""
    for image in images:
        parts = index.parts(image)
        write_rows(_part_rows(image, parts[~parts.ignored], column_names))
        yield CocoImage(image.name, image.width, image.height, parts, image_fields(image))


def _part_rows(
    image: IndexedImage, parts: Detections, column_names: list[str]
) -> Iterator[tuple[Any, ...]]:
    name = as_text(image.name)
    pixel_size_mm = image.pixel_size_mm and f"{image.pixel_size_mm:.6g}"
    cells = [as_text(image.columns.get(column, "")) for column in column_names]
    class_names = {
        class_name: as_text(class_name) for class_name in set(parts.class_names.tolist())
    }
    corners, ends = parts.boxes_xyxy_px[:, :2], parts.boxes_xyxy_px[:, 2:]
    columns = (parts.class_names, parts.scores, corners.round(2), (ends - corners).round(2))
    blank = [""] * len(_ATTRIBUTES)
    for class_name, score, corner, size, attributes in zip(
        *(column.tolist() for column in columns), parts.attributes
    ):
        design = [as_text(attributes.get(key, "")) for key in _ATTRIBUTES] if attributes else blank
        yield (
            *(name, image.page, class_names[class_name], score, *corner, *size),
            *(pixel_size_mm, *design, *cells),
        )


@contextmanager
def csv_table(path: Path, headings: Iterable[str]) -> Iterator[WriteRows]:
    # Without the byte order mark, Excel does not take it for UTF-8.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(headings)
        yield writer.writerows


def _put_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))
