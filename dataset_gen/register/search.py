"""The coarse search: correlating a radiograph with its design over scale, angle and mirroring.

Both are reduced until the smaller is about a hundred pixels across, which makes one trial cheap
and forgives a few per cent of scale. The sign of a peak gives the polarity.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from dataset_gen.geometry import placement, transform
from dataset_gen.register.camera import Camera
from dataset_gen.register.raster import Picture, corners, peak_of
from dataset_gen.register.reference import Reference

_MOST_VIEW_PIXELS = 5e6  # a long strip of an image, once turned, would fill the memory


@dataclass(frozen=True, eq=False)
class Candidate:
    score: float
    camera: Camera


def correlate(
    reference: Reference,
    picture: Picture,
    window_xyxy_px: Sequence[float],
    px_to_mm: Sequence[np.ndarray],
    px_per_mm: float,
    pin_fill: float,
    peaks: int = 1,
    overhang: float = 0.25,
) -> Iterator[Candidate]:
    """The best places for a window of the image, under each 3 x 3 map that squares it up.

    Each map is tried in its four quarter turns, mirrored and not, at a resolution of `px_per_mm`.
    `overhang` is the share of the smaller picture that may lie beyond the edge of the larger.
    """
    board = reference.detail(px_per_mm, pin_fill)
    from_board = np.linalg.inv(reference.grid(px_per_mm)[0])
    board_energy = float(np.vdot(board, board))
    spectra: dict[tuple[int, ...], np.ndarray] = {}
    for matrix in px_to_mm:
        to_view = placement(0, 0, scale=px_per_mm) @ matrix
        window = transform(to_view, corners(window_xyxy_px))
        width, height = np.ceil(np.ptp(window, axis=0)).astype(int).tolist()
        if width * height > _MOST_VIEW_PIXELS:
            continue
        to_view[:2, 2] -= window.min(axis=0)
        view = picture.detail(to_view, (width, height))
        area = max(board.size, int(np.count_nonzero(view)))
        noise = math.sqrt(board_energy * float(np.vdot(view, view)) / area) + 1e-6
        for turned, to_turned in _symmetries(view):
            shape = tuple(
                cv2.getOptimalDFTSize(max(pair) + math.ceil(2 * overhang * min(pair)))
                for pair in zip(board.shape, turned.shape)
            )
            if shape not in spectra:
                spectra[shape] = _spectrum(board, shape)
            product = cv2.mulSpectrums(spectra[shape], _spectrum(turned, shape), 0, conjB=True)
            surface = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT)
            period = np.array(shape[::-1])
            centred = np.subtract(board.shape, turned.shape)[::-1] / 2
            for shift, peak in _extremes(surface, peaks):
                shift = (shift - centred + period / 2) % period + centred - period / 2
                to_mm = from_board @ placement(*shift) @ to_turned @ to_view
                camera = Camera.flat(np.linalg.inv(to_mm), 1 if peak > 0 else -1, pin_fill)
                yield Candidate(abs(peak) / surface.size / noise, camera)


def _symmetries(view: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for pixels, swap in ((view, np.eye(3)), (view.T, np.eye(3)[[1, 0, 2]])):
        height, width = pixels.shape
        for x, y in ((1, 1), (-1, 1), (1, -1), (-1, -1)):
            flip = np.array([[x, 0, width * (x < 0)], [0, y, height * (y < 0)], [0, 0, 1]])
            yield pixels[::y, ::x], flip @ swap


def _spectrum(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    padded = np.zeros(shape, np.float32)
    padded[: pixels.shape[0], : pixels.shape[1]] = pixels
    return cv2.dft(padded)


def _extremes(surface: np.ndarray, count: int) -> Iterator[tuple[np.ndarray, float]]:
    """The highest peaks and deepest pits. The surface is spoilt on the way."""
    for _ in range(count):
        low, high, low_at, high_at = cv2.minMaxLoc(surface)
        sign, (x, y) = (1, high_at) if high > -low else (-1, low_at)
        near = np.arange(-2, 3)
        around = np.ix_((y + near) % surface.shape[0], (x + near) % surface.shape[1])
        position, height = peak_of(sign * surface[around])
        surface[around] = 0
        yield np.add(position, (x - 2, y - 2)), sign * height
