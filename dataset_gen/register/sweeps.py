"""Which scales, angles and parts of the image the search tries, likeliest and cheapest first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dataset_gen.geometry import placement, transform
from dataset_gen.register.camera import Camera
from dataset_gen.register.overlap import Footprint
from dataset_gen.register.raster import Picture, jacobian
from dataset_gen.register.reference import Reference
from dataset_gen.register.search import Candidate, correlate, main_directions_deg

PX_PER_MM_RANGE = (3.0, 250.0)

_SIDE_PX = 96  # across the smaller of the view and the board
_ROUGH_SIDE_PX = 64
_EDGE_SLACK_PX = 2.0  # how far neighbouring trials differ at the edge of the smaller picture
_STATED_SCALE_SLACK = 1.08
_FINEST_PX_PER_MM = 12.0
_MIN_BOARD_PX = 100
_PIN_FILL_UNKNOWN = 0.4

Window = tuple[float, float, float, float]


@dataclass(frozen=True)
class _Sweep:
    side_px: int
    sizes_px: tuple[float, float]  # the least and the most pixels of the larger picture
    direction: int | None = 0  # which of the image's main directions; None for every angle
    pin_fill: float = _PIN_FILL_UNKNOWN
    windows: tuple[Window, ...] = ((0, 0, 1, 1),)  # as shares of the image
    stretches: tuple[tuple[float, float], ...] = ((1, 1),)  # that undo a tilt about an image axis


_QUARTERS = tuple(
    (x, y, x + 0.5, y + 0.5) for x, y in ((0.25, 0.25), (0, 0), (0.5, 0), (0, 0.5), (0.5, 0.5))
)
_SWEEPS = (
    _Sweep(_SIDE_PX, (0, 1e5)),
    _Sweep(_SIDE_PX, (1e5, 4e5)),
    _Sweep(_SIDE_PX, (0, 1e5), direction=1, pin_fill=0),
    _Sweep(2 * _SIDE_PX, (0, 1e5), pin_fill=1),
    _Sweep(_ROUGH_SIDE_PX, (0, 6e4), stretches=((1.17, 1), (1, 1.17), (1.38, 1), (1, 1.38))),
    _Sweep(_ROUGH_SIDE_PX, (0, 1e5), windows=_QUARTERS),
    _Sweep(_ROUGH_SIDE_PX, (0, 4e4), direction=None),
    _Sweep(_ROUGH_SIDE_PX, (1.5e5, 1e6)),
)


def blind_sweeps(
    reference: Reference, picture: Picture, px_per_mm: float | None = None
) -> Iterator[list[Candidate]]:
    """Batches of candidates, at every scale or only near the one given."""
    directions_deg = main_directions_deg(picture, 2)
    for sweep in _SWEEPS:
        if sweep.direction is None:
            angles_deg = _all_angles_deg(sweep.side_px)
        else:
            angles_deg = directions_deg[sweep.direction :][:1]
        yield [
            candidate
            for window in sweep.windows
            for stretch in sweep.stretches
            for candidate in _over_scales(
                reference, picture, sweep, window, stretch, angles_deg, px_per_mm
            )
        ]


def _over_scales(reference, picture, sweep, window, stretch, angles_deg, stated_px_per_mm):
    window_px = tuple(np.multiply(window, picture.size * 2))
    view_side_px = math.sqrt((window_px[2] - window_px[0]) * (window_px[3] - window_px[1]))
    low, high = max(PX_PER_MM_RANGE[0], _MIN_BOARD_PX / reference.side_mm), PX_PER_MM_RANGE[1]
    least_px, most_px = sweep.sizes_px
    if stated_px_per_mm:
        low, high = stated_px_per_mm / _STATED_SCALE_SLACK, stated_px_per_mm * _STATED_SCALE_SLACK
        least_px, most_px = least_px * 4, most_px * 4
    squeeze = np.diag([*np.divide(stretch, math.sqrt(math.prod(stretch))), 1])
    step = 2 * _EDGE_SLACK_PX / sweep.side_px
    for scale in np.exp(np.arange(math.log(low), math.log(high), step)).tolist():
        smaller_mm, larger_mm = sorted((view_side_px / scale, reference.side_mm))
        resolution = min(sweep.side_px / smaller_mm, _FINEST_PX_PER_MM)
        if (
            least_px < (larger_mm * resolution) ** 2 <= most_px
            and smaller_mm * resolution >= 0.7 * sweep.side_px
        ):
            maps = [placement(0, 0, angle, 1 / scale) @ squeeze for angle in angles_deg]
            yield from correlate(reference, picture, window_px, maps, resolution, sweep.pin_fill)


def _all_angles_deg(side_px: int) -> list[float]:
    count = math.ceil(math.pi / 2 * side_px / (2 * _EDGE_SLACK_PX) / 1.3)
    return np.linspace(0, 90, count, endpoint=False).tolist()


def alike(
    reference: Reference, picture: Picture, camera: Camera, peaks: int, any_angle: bool = False
) -> list[Candidate]:
    """Candidates with this camera's scale and slant: shifted, mirrored or turned."""
    centre_px = np.divide(picture.size, 2)
    footprint = Footprint.of(reference, picture, camera)
    at_px = centre_px if footprint is None else footprint.polygon_px.mean(axis=0)
    px_to_mm = np.eye(3)
    px_to_mm[:2, :2] = jacobian(np.linalg.inv(camera.homography()), at_px)
    view_side_mm = math.sqrt(abs(np.linalg.det(px_to_mm)) * math.prod(picture.size))
    smaller_mm, larger_mm = sorted((view_side_mm, reference.side_mm))
    side_px = _SIDE_PX if any_angle else 1.5 * _SIDE_PX
    resolution = min(side_px / smaller_mm, _FINEST_PX_PER_MM, 1500 / larger_mm)
    maps = [
        placement(0, 0, angle) @ px_to_mm
        for angle in (_all_angles_deg(side_px) if any_angle else [0])
    ]
    window = (0, 0, *picture.size)
    return list(
        correlate(reference, picture, window, maps, resolution, camera.pin_fill, peaks, 0.5)
    )
