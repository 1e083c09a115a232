"""The projection of a board onto the detector, and fitting it to matched points.

One 3 x 4 matrix takes (x, y, depth) in mm to pixels. It yields a homography for each side, and ties
the two together, so that a side with few parts borrows its perspective from the other.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dataset_gen.geometry import placement

# Depth in board thicknesses.
DEPTHS = {"top": -0.5, "inner": 0.0, "bottom": 0.5}

_MATCH_NOISE_PX = 0.3
# How far each term is expected to move the edge of the view, in pixels of the working image.
_STEP_PRIOR_PX = 30.0
_PERSPECTIVE_PRIOR_PX = 1.0
_PARALLAX_PRIOR_PX = 1.0
_DEPTH_SCALE_PRIOR_PX = 0.2
_OUTLIER_RADII_PX = (6.0, 4.0, 3.0, 2.0, 1.5, 1.2, 1.0)


@dataclass(frozen=True, eq=False)
class Camera:
    matrix: np.ndarray
    polarity: int  # 1 if dense material is bright, else -1
    pin_fill: float = 0.0  # 1 if the holes of through-hole parts are filled, 0 if they are open

    @classmethod
    def flat(cls, mm_to_px: np.ndarray, polarity: int, pin_fill: float = 0.0) -> Self:
        return cls(np.insert(mm_to_px, 2, 0, axis=1), polarity, pin_fill)

    def homography(self, layer: str = "inner") -> np.ndarray:
        matrix = self.matrix[:, [0, 1, 3]]
        matrix[:, 2] += DEPTHS[layer] * self.matrix[:, 2]
        return matrix

    def followed_by(self, matrix: np.ndarray) -> Self:
        return replace(self, matrix=matrix @ self.matrix)

    def project(self, points_xyd: np.ndarray) -> np.ndarray:
        mapped = points_xyd @ self.matrix[:, :3].T + self.matrix[:, 3]
        return mapped[:, :2] / mapped[:, 2:]

    def fitted(self, points_xyd: np.ndarray, points_px: np.ndarray, weights: np.ndarray) -> Self:
        """The camera near this one that best explains matches, of which many may be wrong."""
        start_px = self.project(points_xyd)
        centre, radius = start_px.mean(axis=0), np.ptp(start_px, axis=0).max() / 2 + 1
        (x, y), depth = ((start_px - centre) / radius).T, points_xyd[:, 2]
        one, zero = np.ones_like(x), np.zeros_like(x)
        # A small change of the camera moves the points linearly in its eleven terms.
        along_x = np.stack(
            [x, y, depth, one, zero, zero, zero, zero, -x * x, -x * y, -x * depth], 1
        )
        along_y = np.stack(
            [zero, zero, zero, zero, x, y, depth, one, -y * x, -y * y, -y * depth], 1
        )
        affine = [_STEP_PRIOR_PX, _STEP_PRIOR_PX, _PARALLAX_PRIOR_PX, _STEP_PRIOR_PX]
        priors = [*affine, *affine, *[_PERSPECTIVE_PRIOR_PX] * 2, _DEPTH_SCALE_PRIOR_PX]
        stiffness = np.diag((_MATCH_NOISE_PX / np.array(priors)) ** 2)
        terms, shifts = np.concatenate([along_x, along_y]), (points_px - start_px).T.ravel()
        change = np.zeros(len(priors))
        for radius_px in _OUTLIER_RADII_PX:
            errors = np.hypot(*(shifts - terms @ change).reshape(2, -1))
            trust = np.tile(weights * (1 - (errors / radius_px) ** 2).clip(0) ** 2, 2)
            weighted = terms.T * trust
            change = np.linalg.solve(weighted @ terms + stiffness, weighted @ shifts)

        step = np.append(change / radius, 0).reshape(3, 4)
        to_px = placement(centre[0], centre[1], scale=radius)
        matrix = np.linalg.inv(to_px) @ self.matrix
        matrix /= (points_xyd @ matrix[2, :3] + matrix[2, 3]).mean()
        matrix += step[:, [0, 1, 3]] @ matrix
        matrix[:, 2] += step[:, 2]
        return replace(self, matrix=to_px @ matrix)
