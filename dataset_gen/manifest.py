"""The table that lists many radiographs, each with its design, pixel size and other fields."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from dataset_gen.designs.quantities import split_quantity, unit_mm
from dataset_gen.designs.source import DesignError, files_at
from dataset_gen.designs.tables import Table, find_table, grids
from dataset_gen.errors import InputError
from dataset_gen.radiograph import LARGEST_PIXEL_MM

_COLUMNS = {
    "image": ("image", "images", "imagepath", "imagefile", "filename", "file", "scan", "path"),
    "design": ("design", "designpath", "designfile"),
}
_PIXEL_SIZE_HEADING = re.compile(r"(?:pixel|px)_?size_?(?:in_(?=.))?(?P<unit>.*?)(?:_px)?")
_BLANKS = ("", "-", "n/a", "na", "#n/a", "null", "none", "nan")
# Fields that datasets already use for an image.
_RESERVED = ("id", "file_name", "width", "height", "path", "page", "source", "status")


@dataclass(frozen=True)
class ManifestRow:
    image: Path
    design: Path | None = None
    pixel_size_mm: float | None = None
    columns: dict[str, str] = field(default_factory=dict)  # the others, under lower-case names


def read_manifest(path: Path) -> list[ManifestRow]:
    """Read a CSV file or a workbook. Relative paths in it start from its own folder."""
    table = _table(path)
    headings = [re.sub(r"\W+", "_", cell.casefold()).strip("_") for cell in table.header]
    if repeated := {name for name in headings if name and headings.count(name) > 1}:
        raise InputError(f"{path}: two columns are headed '{min(repeated)}'; rename one")
    rows = []
    for line, cells in table.rows:
        if table.spaced and len(headings) == 1:  # a plain list, whose names may hold spaces
            cells = [" ".join(cells)]
        try:
            rows.append(_row(path.parent, table, headings, cells))
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    if not rows:
        raise InputError(f"{path}: the manifest lists no image")
    return rows


def _table(path: Path) -> Table:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        for grid, spaced in grids(files_at(path)[0]):
            if table := find_table(grid, spaced, _COLUMNS, lambda found: "image" in found):
                return table
    except DesignError as error:
        raise InputError(f"{path}: {error}") from error
    raise InputError(f"{path}: no column is headed 'image'; a manifest needs one")


def _row(folder: Path, table: Table, headings: list[str], cells: list[str]) -> ManifestRow:
    if any(cells[len(headings) :]):
        raise ValueError("more cells than headings; put quotes round a value that has a comma")
    paths = {
        name: folder / text.replace("\\", "/")
        for name, text in table.named(cells).items()
        if text.casefold() not in _BLANKS
    }
    if "image" not in paths:
        raise ValueError("no image is named")
    pixel_size_mm, columns = None, {}
    for number, (name, cell) in enumerate(zip(headings, cells)):
        if match := _PIXEL_SIZE_HEADING.fullmatch(name):
            if cell.casefold() not in _BLANKS:
                pixel_size_mm = _pixel_size_mm(cell, match["unit"] or "mm")
        elif name and cell and number not in table.columns.values():
            columns[f"manifest_{name}" if name in _RESERVED else name] = cell
    return ManifestRow(paths["image"], paths.get("design"), pixel_size_mm, columns)


def _pixel_size_mm(cell: str, column_unit: str) -> float:
    number, unit = split_quantity(cell.removesuffix("/px")) or ("nan", "")
    size_mm = float(number.replace(",", ".")) * (unit_mm(unit or column_unit) or math.nan)
    if not 0 < size_mm <= LARGEST_PIXEL_MM:
        raise ValueError(
            f"'{cell}' is not a pixel size of up to {LARGEST_PIXEL_MM:g} mm;"
            " write it like 0.087 or 87 um"
        )
    return size_mm
