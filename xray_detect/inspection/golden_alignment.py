"""Finds a golden radiograph in another one: roughly by keypoints, then exactly by small tiles."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from dataset_gen.errors import InputError
from dataset_gen.geometry import placement, transform
from dataset_gen.register.raster import Picture, Size, scale_at
from dataset_gen.register.refine import match_tiles

_SIDES_PX = (560, 1200)  # for keypoints; the second is for a small board in a large picture
_KEYPOINTS_PER_SIDE_PX = 2
_DISTINCT_RATIO = 0.85  # of the distance to the best match to that to the second best
_KEYPOINT_ERROR_PX = 4.0
_LEAST_MATCHES = 6
_TILE_SIDES_PX = (300, 500, 900)
_TILE_ERROR_PX = 1.5
_LEAST_TILES = 10
_FREE_TILES = 4  # a homography fits any four
_LEAST_AGREEING_SHARE = 0.5  # another board with the same outline and connectors has far less
_CERTAIN_SHARE = 0.9


@dataclass(frozen=True)
class _Keypoints:
    points_px: np.ndarray
    descriptors: np.ndarray
    zoom: float


class Aligner:
    def __init__(self, golden: Picture) -> None:
        self._golden = golden
        self._keypoints = cache(lambda *view: _keypoints(golden, *view))

    def align(self, picture: Picture) -> np.ndarray:
        """The homography from the golden image to this one. Raises InputError if there is none."""
        best_share, best = 0.0, np.eye(3)
        for side_px in _SIDES_PX:
            for rough, inverted in self._guesses(picture, side_px):
                share, homography = self._refined(picture, rough, inverted)
                if share > best_share:
                    best_share, best = share, homography
                if share >= _CERTAIN_SHARE:
                    break
            if best_share >= _LEAST_AGREEING_SHARE:
                return best
        raise InputError(
            f"does not show the board of the golden image ({best_share:.0%} of it matches);"
            " check that both are of the same product, and taken from the same angle"
        )

    def _guesses(self, picture: Picture, side_px: int) -> Iterator[tuple[np.ndarray, bool]]:
        """Keypoints bear any turn and scale, but neither mirroring nor inversion."""
        found, guesses = _keypoints(picture, side_px, False, False), []
        for mirrored, inverted in itertools.product((False, True), repeat=2):
            known = self._keypoints(side_px, mirrored, inverted)
            if min(len(known.points_px), len(found.points_px)) < _LEAST_MATCHES:
                continue
            distances = 2 - 2 * known.descriptors @ found.descriptors.T
            nearest, second = np.partition(distances, 1, axis=1)[:, :2].T
            rows = np.flatnonzero(nearest < _DISTINCT_RATIO**2 * second)
            columns, first = np.unique(distances[rows].argmin(axis=1), return_index=True)
            if len(columns) < _LEAST_MATCHES:
                continue
            matrix, inliers = cv2.estimateAffine2D(
                known.points_px[rows[first]],
                found.points_px[columns],
                ransacReprojThreshold=_KEYPOINT_ERROR_PX / found.zoom,
            )
            if matrix is not None and inliers.sum() >= _LEAST_MATCHES:
                guesses.append((int(inliers.sum()), np.vstack([matrix, (0, 0, 1)]), inverted))
        for _, matrix, inverted in sorted(guesses, key=lambda guess: -guess[0]):
            if np.linalg.cond(matrix[:2, :2]) < 2:
                yield matrix, inverted

    def _refined(
        self, picture: Picture, homography: np.ndarray, inverted: bool
    ) -> tuple[float, np.ndarray]:
        """Also gives the share of the tiles in view that lie where the homography puts them."""
        share = 0.0
        for side_px in _TILE_SIDES_PX:
            to_view, size = shared_view(self._golden, picture, homography, side_px)
            from_picture = to_view @ np.linalg.inv(homography)
            in_view = picture.inside(from_picture, size)
            tiles = match_tiles(
                picture.detail(from_picture, size) * (-1 if inverted else 1),
                self._golden.detail(to_view, size) * in_view,
            )
            if len(tiles.likeness) < _LEAST_TILES:
                return 0.0, homography
            correction, inliers = cv2.findHomography(
                tiles.centres_px, tiles.centres_px + tiles.shifts_px, cv2.RANSAC, _TILE_ERROR_PX
            )
            if correction is None or inliers.mean() < _LEAST_AGREEING_SHARE / 2:
                return 0.0, homography
            homography = np.linalg.inv(from_picture) @ correction @ to_view
            share = (int(inliers.sum()) - _FREE_TILES) / (len(inliers) - _FREE_TILES)
        return share, homography / homography[2, 2]


def shared_view(
    golden: Picture,
    picture: Picture,
    homography: np.ndarray,
    most_side_px: float = math.inf,
    most_zoom: float = 1.0,
) -> tuple[np.ndarray, Size]:
    """What both show, as the golden image lies: and no finer than either."""
    corners = transform(np.linalg.inv(homography), picture.corners_px).clip(0, golden.size)
    start, extent = np.floor(corners.min(axis=0)), np.ptp(corners, axis=0).clip(1)
    finest = min(1.0, scale_at(homography, start + extent / 2))
    zoom = min(finest, most_zoom, most_side_px / math.sqrt(extent.prod()))
    width, height = (extent * zoom).round().clip(1).astype(int).tolist()
    return placement(0, 0, scale=zoom) @ placement(*-start), (width, height)


def _keypoints(picture: Picture, side_px: int, mirrored: bool, inverted: bool) -> _Keypoints:
    zoom = min(2.0, side_px / math.sqrt(math.prod(picture.size)))
    width, height = (max(1, round(side * zoom)) for side in picture.size)
    to_view = np.diag([zoom, zoom, 1])
    if mirrored:
        to_view[0] = -zoom, 0, width
    grey = picture.grey(to_view, (width, height))
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 8)
    contrast = cv2.blur(np.abs(detail), (41, 41))
    detail /= contrast + 0.5 * contrast.mean() + 1e-6
    pixels = (128 + (-60 if inverted else 60) * detail).clip(0, 255).astype(np.uint8)
    sift = cv2.SIFT_create(_KEYPOINTS_PER_SIDE_PX * side_px)
    points, descriptors = sift.detectAndCompute(pixels, None)
    if descriptors is None:
        return _Keypoints(np.empty((0, 2)), np.empty((0, 128)), zoom)
    # RootSIFT (Arandjelović and Zisserman, 2012), which also gives each the length 1.
    descriptors = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-6))
    centres = np.array([point.pt for point in points]) + 0.5
    return _Keypoints(transform(np.linalg.inv(to_view), centres), descriptors, zoom)
