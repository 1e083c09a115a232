"""The table that lists many radiographs, each with its design, pixel size and other fields."""

import csv
import io
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from charset_normalizer import from_path

from dataset_gen.errors import InputError

_IMAGE_HEADINGS = ("image", "images", "image_path", "image_file", "file", "file_name", "filename")
_DESIGN_HEADINGS = ("design", "design_path", "design_file")
_PIXEL_SIZE_HEADING = re.compile(r"pixel_?size(?:_(?:in_)?(?P<unit>.+))?")
_LENGTH = re.compile(r"(?P<number>[\d.,]+(?:e[-+]?\d+)?)\s*(?P<unit>[^\d\s/]*)(?:\s*/\s*px)?")
_MM_PER_UNIT = {"mm": 1.0, "um": 1e-3, "\u03bcm": 1e-3, "micron": 1e-3, "microns": 1e-3}
_LARGEST_PIXEL_MM = 1.0  # larger ones are micrometres that lost their unit
_BLANKS = ("", "-", "n/a", "na", "#n/a", "null", "none", "nan")
# Fields that datasets already use for an image.
_RESERVED = ("id", "width", "height", "path", "page", "source", "status", "registration")


@dataclass(frozen=True)
class ManifestRow:
    image: Path
    design: Path | None = None
    pixel_size_mm: float | None = None
    columns: dict[str, str] = field(default_factory=dict)  # the others, under lower-case names


def read_manifest(path: Path) -> list[ManifestRow]:
    """Read a manifest. Relative paths in it start from its own folder."""
    lines = [(number, [cell.strip() for cell in row]) for number, row in enumerate(_cells(path), 1)]
    for start, (_, cells) in enumerate(lines):
        headings = [re.sub(r"\W+", "_", cell.casefold()).strip("_") for cell in cells]
        if set(headings) & set(_IMAGE_HEADINGS):
            break
    else:
        raise InputError(f"{path}: no column is headed 'image'; a manifest needs one")
    if repeated := {name for name in headings if name and headings.count(name) > 1}:
        raise InputError(f"{path}: two columns are headed '{min(repeated)}'; rename one")
    rows = []
    for number, cells in lines[start + 1 :]:
        if any(cells) and cells != lines[start][1]:
            try:
                rows.append(_row(path.parent, headings, cells))
            except ValueError as error:
                raise InputError(f"{path}, row {number}: {error}") from error
    if not rows:
        raise InputError(f"{path}: the manifest lists no image")
    return rows


def _cells(path: Path) -> list[list[str]]:
    text = str(from_path(path).best() or "")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=text.count)))


def _row(folder: Path, headings: list[str], cells: list[str]) -> ManifestRow:
    if any(cells[len(headings) :]):
        raise ValueError("more cells than headings; put quotes round a value that has a comma")
    values = {name: cell for name, cell in zip(headings, cells) if name}
    image = values.pop(next(name for name in _IMAGE_HEADINGS if name in headings), "")
    if not image:
        raise ValueError("no image is named")
    design = next((values.pop(name) for name in _DESIGN_HEADINGS if name in values), "")
    pixel_size_mm = None
    for match in filter(None, map(_PIXEL_SIZE_HEADING.fullmatch, list(values))):
        if (text := values.pop(match[0]).casefold()) not in _BLANKS:
            pixel_size_mm = _pixel_size_mm(text, (match["unit"] or "mm").removesuffix("_px"))
    return ManifestRow(
        _path(folder, image),
        None if design.casefold() in _BLANKS else _path(folder, design),
        pixel_size_mm,
        {f"manifest_{n}" if n in _RESERVED else n: cell for n, cell in values.items() if cell},
    )


def _path(folder: Path, text: str) -> Path:
    return folder / text.replace("\\", "/")


def _pixel_size_mm(text: str, column_unit: str) -> float:
    size_mm = math.nan
    if match := _LENGTH.fullmatch(text):
        unit_mm = _MM_PER_UNIT.get(match["unit"] or column_unit, math.nan)
        size_mm = float(match["number"].replace(",", ".")) * unit_mm
    if not 0 < size_mm <= _LARGEST_PIXEL_MM:
        raise ValueError(
            f"'{text}' is not a pixel size of up to {_LARGEST_PIXEL_MM:g} mm;"
            " write it like 0.087 or 87 um"
        )
    return size_mm
