"""From a rough camera to an exact one, by matching small tiles at ever finer resolution."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from dataset_gen.geometry import transform
from dataset_gen.register.camera import DEPTHS, Camera
from dataset_gen.register.overlap import Overlap
from dataset_gen.register.raster import peak_of

_TILE_PX = 24
_REACH_PX = 4
_MOST_TILES = 400
_MIN_TILE_ENERGY = 0.15  # mean square of normalised detail; below it a tile is blank
_AGREEMENT_PX = 1.0
# A side moves only to a peak that stands out, and that is clearly higher than where it is.
_SIDE_SIGMA = 5.0
_SIDE_GAIN = 1.3


@dataclass(frozen=True, eq=False)
class _TileMatches:
    centres_px: np.ndarray
    shifts_px: np.ndarray  # to where the image looks most like the design's tile
    likeness: np.ndarray  # the correlation there


def match_tiles(image: np.ndarray, design: np.ndarray) -> _TileMatches:
    """Look for each tile of the design that has detail, within a few pixels of its place."""
    half, wide = _TILE_PX // 2, _TILE_PX // 2 + _REACH_PX
    step = max(_TILE_PX * 3 // 4, round((image.size / _MOST_TILES) ** 0.5))
    ys, xs = (
        np.arange(wide + (side - 2 * wide) % step // 2, side - wide + 1, step)
        for side in image.shape
    )
    energy = cv2.sqrBoxFilter(design, -1, (_TILE_PX, _TILE_PX))[np.ix_(ys, xs)]
    rows = []
    for row, column in np.argwhere(energy > _MIN_TILE_ENERGY):
        x, y = xs[column], ys[row]
        tile = design[y - half : y + half, x - half : x + half]
        area = image[y - wide : y + wide, x - wide : x + wide]
        position, likeness = peak_of(cv2.matchTemplate(area, tile, cv2.TM_CCORR_NORMED))
        rows.append((x, y, *(position - _REACH_PX), likeness))
    table = np.array(rows).reshape(-1, 5)
    return _TileMatches(table[:, :2], table[:, 2:4], table[:, 4])


def agreeing_tiles(overlap: Overlap) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the design's tiles, and whether each matches best just where it is."""
    matches = match_tiles(overlap.image, overlap.design)
    return matches.centres_px, np.hypot(*matches.shifts_px.T) < _AGREEMENT_PX


def refined(overlap: Overlap, by_layer: bool) -> Camera:
    """One round of matching and fitting, of the whole design or of each layer on its own."""
    if by_layer:
        pairs = {name: (rest, overlap.layers[name]) for name, rest in overlap.residuals().items()}
    else:
        pairs = {"inner": (overlap.image, overlap.design)}
    points_xyd, points_px, weights = [], [], []
    for name, (image, design) in pairs.items():
        matches = match_tiles(image, design)
        points_mm = transform(np.linalg.inv(overlap.camera.homography(name)), matches.centres_px)
        points_xyd.append(np.insert(points_mm, 2, DEPTHS[name], axis=1))
        points_px.append(matches.centres_px + matches.shifts_px)
        weights.append((2 * matches.likeness.clip(0)) ** 2)
    if sum(map(len, weights)) < 4:
        return overlap.camera
    return overlap.camera.fitted(*map(np.concatenate, (points_xyd, points_px, weights)))


def with_sides_apart(overlap: Overlap, thickness_px: float) -> Camera:
    """Let each side slide to its own best place: a tilt parts them further than tiles reach."""
    reach_px = math.ceil(thickness_px) + _REACH_PX
    padded = np.pad(overlap.image, reach_px)
    shifts = {}
    for side in ("top", "bottom"):
        surface = cv2.matchTemplate(padded, overlap.layers[side], cv2.TM_CCORR)
        position, height = peak_of(surface)
        if height > max(_SIDE_SIGMA * surface.std(), _SIDE_GAIN * surface[reach_px, reach_px]):
            shifts[side] = position - reach_px
    top, bottom = (shifts.get(side, np.zeros(2)) for side in ("top", "bottom"))
    matrix = overlap.camera.matrix.copy()
    centre_mm = transform(
        np.linalg.inv(overlap.camera.homography()), np.divide(overlap.image.shape[::-1], 2)
    )
    matrix /= matrix[2, :2] @ centre_mm + matrix[2, 3]
    matrix[:2] += np.outer((top + bottom) / 2, matrix[2])
    matrix[:2, 2] += bottom - top
    return replace(overlap.camera, matrix=matrix)
