"""Morphological detectors of irregularities, and texture features, over an image pyramid.

A name says what is measured on what at which level: "compact bright 3" is the height of bright
spots that are too small to hold a disc at an eighth of the image's size.
"""

from collections.abc import Callable

import cv2
import numpy as np

_LEVELS = 6
_FINE_SIGMA_PX = 1.2
_BORDER_PERCENTILE = 75
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
_DIAGONAL = np.eye(7, dtype=np.uint8)
_LINES = (np.ones((1, 9), np.uint8), np.ones((9, 1), np.uint8), _DIAGONAL, _DIAGONAL[::-1].copy())
# Each way in which a pixel can stand out: the channel, and its sign.
_GREY_SENSES = {"bright": (0, 1), "dark": (0, -1)}
_COLOUR_SENSES = {"red": (1, 1), "green": (1, -1), "yellow": (2, 1), "blue": (2, -1)}
_SENSES = _GREY_SENSES | _COLOUR_SENSES


def detector_names(in_colour: bool) -> list[str]:
    """Each is zero on even ground. Those that miss no larger blob come first."""
    shapes = [("enclosed", 1), *(("compact", n) for n in (5, 4, 3, 2, 1))]
    shapes += [("elongated", n) for n in (3, 2, 1, 0)]
    senses = _SENSES if in_colour else _GREY_SENSES
    return [f"{shape} {sense} {level}" for shape, level in shapes for sense in senses]


def tone_names(in_colour: bool) -> list[str]:
    return ["tone bright 0", *(["tone red 0", "tone yellow 0"] if in_colour else [])]


def feature_names(in_colour: bool) -> list[str]:
    """All that selection chooses from."""
    grounds = [
        f"{measure} {sense} {level}"
        for measure, level in (("dome", 1), ("rim", 1), ("ground", 3))
        for sense in _GREY_SENSES
    ]
    textures = ["tone bright 2", "grain bright 0", "grain bright 1", "grain bright 2"]
    return [*tone_names(in_colour), *detector_names(in_colour), *grounds, *textures]


def is_of_colour(name: str) -> bool:
    return name.split()[1] in _COLOUR_SENSES


class Features:
    """Of one levelled image: grey, and perhaps red less green and yellow less blue."""

    def __init__(self, channels: list[np.ndarray]) -> None:
        self._channels = channels
        self._pyramids = [_pyramid(channel) for channel in channels]
        self.shape = channels[0].shape

    def plane(self, name: str) -> np.ndarray:
        """At the image's size."""
        measure, sense, level = name.split()
        channel, sign = _SENSES[sense]
        if channel >= len(self._channels):
            return np.zeros(self.shape, np.float32)
        pyramid = self._pyramids[channel]
        if measure == "grain" and level == "0":  # smoothing has taken it out of the pyramid
            return _grain(self._channels[channel])
        ground = self._enlarged(_MEASURES[measure](sign * pyramid[int(level)]))
        if measure in ("tone", "grain"):
            return ground
        # What lies under a blob is found on a small image, and the blob's edge on the large one.
        fine = sign * pyramid[0]
        ground = np.minimum(ground, fine)
        if measure == "elongated":
            along = self._enlarged(_opened_along_lines(sign * pyramid[int(level)]))
            return np.maximum(np.minimum(along, fine) - ground, 0)
        return ground if measure in ("rim", "ground") else fine - ground

    def _enlarged(self, plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, self.shape[::-1], interpolation=cv2.INTER_LINEAR)


def _pyramid(channel: np.ndarray) -> list[np.ndarray]:
    levels = [cv2.GaussianBlur(channel, (0, 0), _FINE_SIGMA_PX)]
    while len(levels) < _LEVELS:
        size = [(side + 1) // 2 for side in levels[-1].shape[::-1]]
        levels.append(cv2.resize(levels[-1], size, interpolation=cv2.INTER_AREA))
    return levels


def _opened(plane: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(plane, cv2.MORPH_OPEN, _DISC)


def _opened_along_lines(plane: np.ndarray) -> np.ndarray:
    return np.maximum.reduce([cv2.morphologyEx(plane, cv2.MORPH_OPEN, line) for line in _LINES])


def _rim(plane: np.ndarray) -> np.ndarray:
    """The level that is reached, or undercut, both above and below, left and right of a pixel."""
    lowest = np.minimum.accumulate
    above, below = lowest(plane), lowest(plane[::-1])[::-1]
    left, right = lowest(plane, 1), lowest(plane[:, ::-1], 1)[:, ::-1]
    return np.minimum(np.maximum.reduce([above, below, left, right]), _beyond(plane))


def _base(plane: np.ndarray) -> np.ndarray:
    """The level at which a pixel is joined to the image's border."""
    from skimage.morphology import reconstruction  # slow to import, and the viewer starts without

    seed = np.minimum(plane, _beyond(plane))
    seed[1:-1, 1:-1] = plane.min()
    return reconstruction(seed, plane).astype(np.float32)


def border_of(plane: np.ndarray) -> np.ndarray:
    return np.concatenate([*plane[[0, -1]], *plane.T[[0, -1]]])


def _beyond(plane: np.ndarray) -> np.float32:
    """The level that is assumed outside the image, so that a blob may be cut by the border."""
    return np.percentile(border_of(plane), _BORDER_PERCENTILE)


def _grain(plane: np.ndarray) -> np.ndarray:
    """Roughness, with the thin lines that edges give opened away."""
    detail = np.abs(plane - cv2.GaussianBlur(plane, (0, 0), 1.5))
    return np.sqrt(_opened(cv2.GaussianBlur(detail, (0, 0), 1.5)))


_MEASURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "tone": lambda plane: plane,
    "grain": _grain,
    "compact": _opened,
    "elongated": _opened,
    "ground": _opened,
    "enclosed": _rim,
    "rim": _rim,
    "dome": _base,
}
