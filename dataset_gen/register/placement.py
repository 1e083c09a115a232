"""Turning a candidate into a placement with evidence, and weighing one placement against another."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from dataset_gen.geometry import transform
from dataset_gen.register.camera import Camera
from dataset_gen.register.overlap import Footprint, Overlap
from dataset_gen.register.raster import Picture
from dataset_gen.register.reference import Reference
from dataset_gen.register.refine import match_tiles, refined, with_sides_apart

MIN_AGREEMENT = 0.5
MIN_SIGMA = 8.0

_FIRST_SIDE_PX = 170
_CHECK_SIDE_PX = 400
_FINEST_SIDE_PX = 1000
_CHECK_PX_PER_MM = (6.0, 14.0)  # pads are resolved, and the shape of their solder is not
_FINEST_PX_PER_MM = 25.0
_MIN_EARLY_AGREEMENT = 0.3
_CELL_PX = 8  # about as far as band-passed pixels depend on each other


@dataclass(frozen=True, eq=False)
class Placement:
    """One copy of the board in a radiograph."""

    camera: Camera
    footprint: Footprint
    agreement: float  # the share of the design's tiles in view that lie where the camera says
    sigma: float  # the match, in standard deviations above chance

    @property
    def convincing(self) -> bool:
        return self.agreement >= MIN_AGREEMENT and self.sigma >= MIN_SIGMA

    def distance_mm(self, camera: Camera) -> float:
        """How far apart the two put the board, on the side where they differ less."""
        return (
            min(_gaps_px(self.camera, camera, self.footprint.polygon_px)) / self.footprint.px_per_mm
        )


def settle(reference: Reference, picture: Picture, camera: Camera) -> Placement | None:
    """Refine a rough camera as far as it takes to judge it. Gives None for a plainly wrong one."""
    footprint = Footprint.of(reference, picture, camera)
    if footprint is None:
        return None
    last_zoom = _check_zoom(footprint)
    first_zoom = min(last_zoom, footprint.zoom_for(_FIRST_SIDE_PX))
    steps = max(1, math.ceil(math.log(last_zoom / first_zoom, 2.4)))
    for step, zoom in enumerate(np.geomspace(first_zoom, last_zoom, steps + 1).tolist()):
        to_grid, size = footprint.grid(zoom)
        overlap = Overlap.of(reference, picture.detail(to_grid, size), camera.followed_by(to_grid))
        image = overlap.image * camera.polarity
        if step == 1:
            reach_px = math.ceil(reference.board.thickness_mm * footprint.px_per_mm * zoom) + 4
            overlap = Overlap.of(reference, image, with_sides_apart(overlap, reach_px))
        for _ in range(3):
            before = overlap.camera
            overlap = Overlap.of(reference, image, refined(overlap, by_layer=step > 0))
            matches = match_tiles(overlap.image, overlap.design)
            agreement = float(matches.agreeing.sum() / max(1, len(matches.agreeing)))
            if agreement < _MIN_EARLY_AGREEMENT:
                return None
            if max(_gaps_px(before, overlap.camera, transform(to_grid, footprint.polygon_px))) < 1:
                break
        camera = overlap.camera.followed_by(np.linalg.inv(to_grid))
        footprint = Footprint.of(reference, picture, camera)
        if footprint is None:
            return None
    return Placement(camera, footprint, agreement, _sigma(_support(overlap)))


def polished(reference: Reference, picture: Picture, placement: Placement) -> Camera:
    """The camera, refined at the finest resolution that is of use."""
    footprint = placement.footprint
    finest_px_per_mm = min(_FINEST_PX_PER_MM, reference.px_per_mm)
    zoom = min(1.0, footprint.zoom_for(_FINEST_SIDE_PX), finest_px_per_mm / footprint.px_per_mm)
    to_grid, size = footprint.grid(zoom)
    camera = placement.camera.followed_by(to_grid)
    camera = refined(Overlap.of(reference, picture.detail(to_grid, size), camera), by_layer=True)
    return camera.followed_by(np.linalg.inv(to_grid))


def lead_over(
    reference: Reference, picture: Picture, best: Placement, rival: Placement
) -> tuple[float, float]:
    """How much better `best` explains its part of the image: in sigma, and as a share of its match.

    Where the two draw the same thing, as in a ball grid, they cancel; only the rest counts.
    """
    to_grid, size = best.footprint.grid(_check_zoom(best.footprint))
    image = picture.detail(to_grid, size)
    own, other = (
        _support(Overlap.of(reference, image, each.camera.followed_by(to_grid)))
        for each in (best, rival)
    )
    return _sigma(own - other), float(1 - other.sum() / own.sum())


def _check_zoom(footprint: Footprint) -> float:
    low, high = np.divide(_CHECK_PX_PER_MM, footprint.px_per_mm).tolist()
    zoom = min(max(footprint.zoom_for(_CHECK_SIDE_PX), low), high)
    return min(1.0, zoom, footprint.zoom_for(_FINEST_SIDE_PX))


def _support(overlap: Overlap) -> np.ndarray:
    """For each small cell, how far the image and the design vary together."""
    product = cv2.blur(overlap.image * overlap.design, (_CELL_PX, _CELL_PX))
    return product[::_CELL_PX, ::_CELL_PX]


def _sigma(support: np.ndarray) -> float:
    # Scaled by its own terms, so that no one strong feature can carry a match.
    return float(support.sum() / (np.linalg.norm(support) + 1e-9))


def _gaps_px(first: Camera, second: Camera, points_px: np.ndarray) -> list[float]:
    """For each side, how far the second camera moves what the first shows at these points."""
    moves = (
        second.homography(side) @ np.linalg.inv(first.homography(side))
        for side in ("top", "bottom")
    )
    return [np.hypot(*(transform(move, points_px) - points_px).T).max() for move in moves]
