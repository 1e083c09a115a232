"""Which scales, angles and parts of the image the search tries, likeliest and cheapest first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dataset_gen.geometry import BoxXYXY, placement
from dataset_gen.register.axes import EdgeDirections
from dataset_gen.register.camera import Camera
from dataset_gen.register.overlap import Footprint
from dataset_gen.register.raster import Picture, jacobian
from dataset_gen.register.reference import Reference
from dataset_gen.register.search import Candidate, correlate

_PX_PER_MM_RANGE = (3.0, 250.0)
_MIN_BOARD_PX = 100
_SIDE_PX = 96  # across the smaller of the view and the board
_ROUGH_SIDE_PX = 64
_FINEST_PX_PER_MM = 12.0
_LARGEST_SIDE_PX = 1500
_STEP_PX = 4.0  # how far neighbouring trials differ across the smaller picture
_STATED_SCALE_SLACK = 1.08
_STATED_SCALE_REACH = 4  # with few scales to try, each may cost this much more
_PIN_FILL_UNKNOWN = 0.4
_ASPECTS = (1.0, 1.13, 1 / 1.13, 1.28, 1 / 1.28, 1.45, 1 / 1.45)  # a tilt of up to 47 degrees

_QUARTERS = tuple(
    (x, y, x + 0.5, y + 0.5) for x, y in ((0.25, 0.25), (0, 0), (0.5, 0), (0, 0.5), (0.5, 0.5))
)


@dataclass(frozen=True)
class _Sweep:
    maps: list[np.ndarray]  # each might set the board's axes upright
    side_px: int
    sizes_px: tuple[float, float]  # the least and the most pixels of the larger picture
    pin_fill: float = _PIN_FILL_UNKNOWN
    windows: tuple[BoxXYXY, ...] = ((0, 0, 1, 1),)  # as shares of the image


def blind_sweeps(
    reference: Reference, picture: Picture, px_per_mm: float | None = None
) -> Iterator[list[Candidate]]:
    """Batches of candidates, at every scale or only near the one given."""
    edges = EdgeDirections(picture)
    upright = edges.square(0)
    for sweep in (
        _Sweep(upright, _SIDE_PX, (0, 1e5)),
        _Sweep(upright, _SIDE_PX, (1e5, 4e5)),  # close-ups and panels
        _Sweep(edges.square(1), _SIDE_PX, (0, 1e5), pin_fill=0),  # diagonal tracks led the vote
        _Sweep(upright, 2 * _SIDE_PX, (0, 2e5), pin_fill=1),  # large boards of small parts
        _Sweep(_with_aspects(edges.sheared(0)), _ROUGH_SIDE_PX, (0, 6e4)),  # tilted
        _Sweep(upright, _ROUGH_SIDE_PX, (0, 1e5), windows=_QUARTERS),  # partly hidden
        _Sweep(_all_turns(_ROUGH_SIDE_PX), _ROUGH_SIDE_PX, (0, 4e4)),  # round boards
        _Sweep(_with_aspects(edges.sheared(1)), _ROUGH_SIDE_PX, (0, 6e4)),
        _Sweep(upright, _ROUGH_SIDE_PX, (1.5e5, 1e6)),  # extreme close-ups
    ):
        yield [
            candidate
            for window in sweep.windows
            for candidate in _over_scales(reference, picture, sweep, window, px_per_mm)
        ]


def alike(
    reference: Reference, picture: Picture, camera: Camera, peaks: int, any_angle: bool = False
) -> list[Candidate]:
    """Candidates with this camera's scale and slant: shifted, mirrored and turned."""
    footprint = Footprint.of(reference, picture, camera)
    if footprint is None:
        return []
    px_to_mm = np.eye(3)
    px_to_mm[:2, :2] = jacobian(np.linalg.inv(camera.homography()), footprint.centre_px)
    view_side_mm = math.sqrt(math.prod(picture.size)) / footprint.px_per_mm
    smaller_mm, larger_mm = sorted((view_side_mm, reference.side_mm))
    side_px = _SIDE_PX if any_angle else 1.5 * _SIDE_PX
    resolution = min(side_px / smaller_mm, _FINEST_PX_PER_MM, _LARGEST_SIDE_PX / larger_mm)
    maps = [turn @ px_to_mm for turn in (_all_turns(_SIDE_PX) if any_angle else [np.eye(3)])]
    window_px = (0, 0, *picture.size)
    found = correlate(reference, picture, window_px, maps, resolution, camera.pin_fill, peaks, 0.5)
    return list(found)


def _over_scales(
    reference: Reference,
    picture: Picture,
    sweep: _Sweep,
    window: BoxXYXY,
    stated_px_per_mm: float | None,
) -> Iterator[Candidate]:
    x0, y0, x1, y1 = window_px = np.multiply(window, picture.size * 2).tolist()
    view_side_px = math.sqrt((x1 - x0) * (y1 - y0))
    low, high = max(_PX_PER_MM_RANGE[0], _MIN_BOARD_PX / reference.side_mm), _PX_PER_MM_RANGE[1]
    least_px, most_px = sweep.sizes_px
    if stated_px_per_mm:
        low, high = stated_px_per_mm / _STATED_SCALE_SLACK, stated_px_per_mm * _STATED_SCALE_SLACK
        least_px, most_px = least_px * _STATED_SCALE_REACH, most_px * _STATED_SCALE_REACH
    for scale in np.exp(np.arange(math.log(low), math.log(high), _STEP_PX / sweep.side_px)):
        smaller_mm, larger_mm = sorted((view_side_px / scale, reference.side_mm))
        resolution = min(sweep.side_px / smaller_mm, _FINEST_PX_PER_MM)
        affordable = least_px < (larger_mm * resolution) ** 2 <= most_px
        if sweep.maps and affordable and smaller_mm * resolution >= 0.7 * sweep.side_px:
            maps = [placement(0, 0, scale=1 / scale) @ matrix for matrix in sweep.maps]
            yield from correlate(reference, picture, window_px, maps, resolution, sweep.pin_fill)


def _with_aspects(maps: list[np.ndarray]) -> list[np.ndarray]:
    return [np.diag([aspect**0.5, aspect**-0.5, 1]) @ each for each in maps for aspect in _ASPECTS]


def _all_turns(side_px: int) -> list[np.ndarray]:
    count = math.ceil(1.2 * side_px / _STEP_PX)
    return [placement(0, 0, angle) for angle in np.linspace(0, 90, count, endpoint=False).tolist()]
