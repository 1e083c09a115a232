"""Excellon drill files. They often leave their number format unsaid: the copper then settles it."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from gerbonara import MM, ExcellonFile, Inch, graphic_objects
from gerbonara.cam import FileSettings
from scipy.spatial import KDTree

from dataset_gen.board import Hole
from dataset_gen.designs.alignment import best_shift
from dataset_gen.designs.lands import slot
from dataset_gen.designs.source import DesignError, DesignFile

_DIGITS = ((2, 4), (3, 3), (2, 5), (2, 3), (3, 2), (4, 4), (4, 3), (3, 4), (3, 5), (4, 2), (2, 6))
_ON_LAND_MM = 0.05
_MAX_REPEATED_HOLES = 100_000
_CANNED_SLOT = re.compile(r"^([XY][-+.\dY]*)G85([XY][-+.\dY]*)", re.MULTILINE)


def read_holes(files: Sequence[DesignFile], land_centres_mm: np.ndarray) -> list[Hole]:
    """The holes of all the files, in the number format and origin that put them on lands."""
    if not files:
        return []
    lands = KDTree(land_centres_mm)
    readings, failure = [], None
    for settings in _number_formats():
        try:
            holes = [hole for file in files for hole in _read(file, settings)]
        except SyntaxError as error:
            failure = failure or error
            continue
        if not any(hole.plated for hole in holes) or _lie_on(lands, holes):
            return holes
        readings.append(holes)
    if failure and not readings:
        raise failure
    for reading in dict.fromkeys(map(tuple, readings)):  # drilled from another origin?
        (dx, dy), _ = best_shift(_plated_centres(reading), land_centres_mm)
        shifted = [replace(hole, x_mm=hole.x_mm + dx, y_mm=hole.y_mm + dy) for hole in reading]
        if _lie_on(lands, shifted):
            return shifted
    raise DesignError(
        f"the holes of {files[0].path.name} do not lie on the copper's pads in any number format. "
        "Export the drill and Gerber files together, or leave the drill files out"
    )


def _number_formats() -> list[FileSettings]:
    """What a file states overrides these."""
    return [
        FileSettings(unit=unit, number_format=digits, zeros=zeros)
        for unit in (Inch, MM)
        for zeros in ("leading", "trailing")
        for digits in _DIGITS
    ]


def _plated_centres(holes: Sequence[Hole]) -> np.ndarray:
    return np.array([(hole.x_mm, hole.y_mm) for hole in holes if hole.plated])


def _lie_on(lands: KDTree, holes: Sequence[Hole]) -> bool:
    return bool(np.mean(lands.query(_plated_centres(holes))[0] < _ON_LAND_MM) > 0.5)


def _read(file: DesignFile, settings: FileSettings) -> list[Hole]:
    # gerbonara 1.5 knows slots only as routed moves.
    text = _CANNED_SLOT.sub(r"G00\1\nM15\nG01\2\nM16\nG05", file.utf8())
    text = re.sub(r"^FMAT,1", "", text, flags=re.MULTILINE)
    if sum(map(int, re.findall(r"(?m)^[ \t]*R(\d+)", text))) > _MAX_REPEATED_HOLES:
        raise DesignError(
            f"{file.path.name} repeats over the limit of {_MAX_REPEATED_HOLES:,} holes"
        )
    with warnings.catch_warnings(action="ignore"):
        drills = ExcellonFile.from_string(text, replace(settings), file.path.name).objects
    unplated_file = re.search(r"npth|non.?plated|unplated", file.path.name.lower())
    unplated_sizes = re.findall(r"AperFunction,NonPlated.*\s+T\d+C([\d.]+)", text)
    plated_sizes = re.findall(r"AperFunction,Plated.*\s+T\d+C([\d.]+)", text)
    only_unplated = set(map(float, unplated_sizes)) - set(map(float, plated_sizes))
    holes = []
    for drill in drills:
        tool, mm = drill.aperture, MM(1.0, drill.unit)
        plated = not (tool.plated is False or unplated_file or tool.diameter in only_unplated)
        ends = (
            [(drill.x, drill.y)] * 2
            if isinstance(drill, graphic_objects.Flash)
            else [drill.p1, drill.p2]
        )
        start, end = ((x * mm, -y * mm) for x, y in ends)
        holes.append(slot(start, end, MM(tool.diameter, tool.unit), plated))
    return holes
