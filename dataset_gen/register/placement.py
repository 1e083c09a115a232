"""Turning a candidate into a placement with evidence."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from dataset_gen.geometry import transform
from dataset_gen.register.camera import Camera
from dataset_gen.register.overlap import Footprint, Overlap, cell_means, sigma_of
from dataset_gen.register.raster import Picture, jacobian
from dataset_gen.register.reference import Reference
from dataset_gen.register.refine import agreeing_tiles, refined, with_sides_apart

_MIN_AGREEMENT = 0.4
_MIN_EARLY_AGREEMENT = 0.3
_MIN_SIGMA = 10.0  # the luckiest of a whole search with a wrong design reaches about 7

# Sizes of the working image: the root of the area that the board covers in it.
_FIRST_SIDE_PX = 170
_LEAST_CHECK_SIDE_PX = 220
_CHECK_SIDE_PX = 400
_FINEST_SIDE_PX = 1000
_CHECK_PX_PER_MM = (6.0, 14.0)  # pads are resolved, and the shape of their solder is not
_FINEST_PX_PER_MM = 25.0
_ZOOM_STEP = 2.4
_ROUNDS = 3
_STEEP_SHORTENING = 1.1  # a tilt of 25 degrees
_PART_OFFSET_MM = 0.06  # about the accuracy of placement machines and of layer registration
_NEAREST_TILES = 12
_MIN_LOCAL_AGREEMENT = 0.25


@dataclass(frozen=True, eq=False)
class Placement:
    """One copy of the board in a radiograph."""

    camera: Camera
    footprint: Footprint
    tiles_px: np.ndarray  # centres of the design's tiles that are in view and have detail
    agreeing: np.ndarray  # whether each lies where the camera says
    sigma: float  # the match, in standard deviations above chance

    @property
    def agreement(self) -> float:
        return float(self.agreeing.mean())

    def confirms(self, points_px: np.ndarray) -> np.ndarray:
        """For each point, whether the image and the design agree around it."""
        ranks = range(1, min(_NEAREST_TILES, len(self.tiles_px)) + 1)
        _, nearest = KDTree(self.tiles_px).query(points_px, list(ranks))
        return self.agreeing[nearest].mean(axis=1) >= _MIN_LOCAL_AGREEMENT

    def holds(self, min_sigma: float = _MIN_SIGMA) -> bool:
        return self.agreement >= _MIN_AGREEMENT and self.sigma >= min_sigma

    def distance_mm(self, camera: Camera) -> float:
        """How far apart the two put the board, on the side where they differ less."""
        gap_px = min(_gaps_px(self.camera, camera, self.footprint.polygon_px))
        return gap_px / self.footprint.px_per_mm


def settle(reference: Reference, picture: Picture, camera: Camera) -> Placement | None:
    """Refine a rough camera as far as it takes to judge it. Gives None for a plainly wrong one."""
    footprint = Footprint.of(reference, picture, camera)
    if footprint is None:
        return None
    last_zoom = check_zoom(footprint)
    first_zoom = min(last_zoom, footprint.zoom_for(_FIRST_SIDE_PX))
    steps = max(1, math.ceil(math.log(last_zoom / first_zoom, _ZOOM_STEP)))
    for step, zoom in enumerate(np.geomspace(first_zoom, last_zoom, steps + 1).tolist()):
        to_grid, size = footprint.grid(zoom)
        image, corners_px = picture.detail(to_grid, size), transform(to_grid, footprint.polygon_px)
        overlap = Overlap.of(reference, image, camera.followed_by(to_grid))
        if step == 1 or (step == 0 and _is_steep(camera, footprint)):
            thickness_px = reference.board.thickness_mm * footprint.px_per_mm * zoom
            overlap = Overlap.of(reference, image, with_sides_apart(overlap, thickness_px))
        for _ in range(_ROUNDS):
            before = overlap.camera
            overlap = Overlap.of(reference, image, refined(overlap, by_layer=step > 0))
            tiles_px, agreeing = agreeing_tiles(overlap)
            if not agreeing.any() or agreeing.mean() < _MIN_EARLY_AGREEMENT:
                return None
            if max(_gaps_px(before, overlap.camera, corners_px)) < 1:
                break
        camera = overlap.camera.followed_by(np.linalg.inv(to_grid))
        footprint = Footprint.of(reference, picture, camera)
        if footprint is None:
            return None
    sigma = sigma_of(cell_means(overlap.image * overlap.design))
    return Placement(
        camera, footprint, transform(np.linalg.inv(to_grid), tiles_px), agreeing, sigma
    )


def _is_steep(camera: Camera, footprint: Footprint) -> bool:
    """Then the sides lie so far apart that too few tiles agree with a flat board, even roughly."""
    to_mm = jacobian(np.linalg.inv(camera.homography()), footprint.centre_px)
    return bool(np.linalg.cond(to_mm) > _STEEP_SHORTENING)


def polished(reference: Reference, picture: Picture, placement: Placement) -> Camera:
    """The camera, refined at the finest resolution that is of use."""
    footprint = placement.footprint
    finest_px_per_mm = min(_FINEST_PX_PER_MM, reference.px_per_mm)
    zoom = min(1.0, footprint.zoom_for(_FINEST_SIDE_PX), finest_px_per_mm / footprint.px_per_mm)
    to_grid, size = footprint.grid(zoom)
    camera = placement.camera.followed_by(to_grid)
    camera = refined(Overlap.of(reference, picture.detail(to_grid, size), camera), by_layer=True)
    return _without_slight_parallax(camera.followed_by(np.linalg.inv(to_grid)), placement)


def _without_slight_parallax(camera: Camera, placement: Placement) -> Camera:
    """The parts of a side often lie a little off their pads, all one way. That is no tilt."""
    flat = Camera.flat(camera.homography(), camera.polarity)
    centre_px = placement.footprint.centre_px[None]
    shift_mm = max(_gaps_px(flat, camera, centre_px)) / placement.footprint.px_per_mm
    share = shift_mm**4 / (shift_mm**4 + _PART_OFFSET_MM**4)
    return replace(camera, matrix=camera.matrix * (1, 1, share, 1))


def check_zoom(footprint: Footprint) -> float:
    """The reduction of the image at which placements are judged."""
    low, high = np.divide(_CHECK_PX_PER_MM, footprint.px_per_mm).tolist()
    zoom = min(max(footprint.zoom_for(_CHECK_SIDE_PX), low), high)
    zoom = max(zoom, footprint.zoom_for(_LEAST_CHECK_SIDE_PX))
    return min(1.0, zoom, footprint.zoom_for(_FINEST_SIDE_PX))


def _gaps_px(first: Camera, second: Camera, points_px: np.ndarray) -> list[float]:
    """For each side, how far the second camera moves what the first shows at these points."""
    gaps = []
    for side in ("top", "bottom"):
        move = second.homography(side) @ np.linalg.inv(first.homography(side))
        gaps.append(float(np.hypot(*(transform(move, points_px) - points_px).T).max()))
    return gaps
