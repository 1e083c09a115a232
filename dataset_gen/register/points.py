"""Point pairs: a user's word on where the board lies, for views that cannot be placed without."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_gen.board import Board
from dataset_gen.errors import InputError, UsageError
from dataset_gen.geometry import Point, transform

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*"
_POINT = re.compile(rf"{_NUMBER},{_NUMBER}")
_MIN_SPREAD = 0.05  # the width of the points' triangle over its length


@dataclass(frozen=True)
class PointPair:
    design: Point | str  # mm as `design` prints them, a part ("C17") or a pad ("U1.A1")
    image_px: Point


def parse_point_pairs(text: str) -> list[PointPair]:
    """Read pairs like `U1.A1=410,220; C17=96,31; 102.5,61=12,300`."""
    pairs = []
    for item in filter(str.strip, text.split(";")):
        design, _, image = (half.strip() for half in item.rpartition("="))
        image_px = _point(image)
        if not design or image_px is None:
            raise UsageError(
                f"'{item.strip()}' is not a point pair; write PART=X,Y or PART.PAD=X,Y or"
                " X_MM,Y_MM=X,Y, with pixels on the right and ';' between pairs"
            )
        pairs.append(PointPair(_point(design) or design, image_px))
    return pairs


def matrices_through(board: Board, pairs: Sequence[PointPair]) -> list[np.ndarray]:
    """Two guesses from mm to pixels: one square, which forgives loose clicks, and one slanted."""
    if len(pairs) < 3:
        raise InputError(f"it takes three point pairs to place a board, not {len(pairs)}")
    points_mm = np.array([_position_mm(board, pair.design) for pair in pairs])
    points_px = np.array([pair.image_px for pair in pairs], dtype=float)
    for points in (points_mm, points_px):
        length, width = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        if width <= _MIN_SPREAD * length:
            raise InputError("the point pairs lie on one line; choose the corners of a triangle")
    terms = np.linalg.lstsq(np.insert(points_mm, 2, 1, axis=1), points_px)[0]
    slanted = np.vstack([terms.T, (0, 0, 1)])

    left, scales, right = np.linalg.svd(slanted[:2, :2])
    square = np.eye(3)
    square[:2, :2] = scales.mean() * left @ right
    square[:2, 2] = (points_px - transform(square, points_mm)).mean(axis=0)
    return [square, slanted]


def _point(text: str) -> Point | None:
    match = _POINT.fullmatch(text)
    return (float(match[1]), float(match[2])) if match else None


def _position_mm(board: Board, place: Point | str) -> Point:
    if not isinstance(place, str):
        return place
    name = place.casefold()
    found = [part.centre_mm for part in board.components if part.ref.casefold() == name] or [
        (pad.x_mm, pad.y_mm)
        for part in board.components
        for pad in part.pads
        if f"{part.ref}.{pad.name}".casefold() == name
    ]
    if len(found) != 1:
        raise InputError(
            f"the design has {len(found) or 'no'} parts or pads named {place};"
            " choose another, or give its position in mm"
        )
    return found[0]
