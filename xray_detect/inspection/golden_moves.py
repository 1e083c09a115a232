"""How a part has moved against the golden image, from the edges of both pictures in one view."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from dataset_gen.geometry import placement
from dataset_gen.register.raster import peak_of
from xray_detect.inspection.golden_difference import Area

_TURNS_DEG = (5, 11, 18, 26, 35, 45)
_FINELY_TURNED_PX = 60  # beyond this size the steps shrink, since a turn takes the corners further
_DAMPING = 0.05
_LEAST_PERIODIC = 0.35
_PITCH_RANGE_PX = (4, 34)


@dataclass(frozen=True)
class Move:
    shift_px: np.ndarray
    turn_deg: float
    explained: float = 0.0  # the share of the change that it accounts for
    strength: float = 0.0  # the share of the edges in the part's box that went along

    @property
    def evidence(self) -> float:
        """From 0 to about 1."""
        return math.sqrt(max(0.0, self.explained * self.strength))

    def matrix(self, pivot_px: np.ndarray) -> np.ndarray:
        x, y = pivot_px + self.shift_px
        return placement(x, y, self.turn_deg) @ placement(*-pivot_px)


def slight_move(old: np.ndarray, new: np.ndarray, area: Area) -> Move:
    """Of a part that looks unchanged: one step of Lucas and Kanade's least squares."""
    old, new = old[area], new[area]
    along_y, along_x = np.gradient((old + new) / 2)
    y, x = np.indices(old.shape) - (np.array(old.shape)[:, None, None] - 1) / 2
    columns = np.stack([along_x, along_y, along_x * y - along_y * x], axis=-1).reshape(-1, 3)
    step = np.linalg.lstsq(columns, (old - new).ravel())[0]
    return Move(step[:2], math.degrees(step[2]))


def best_move(old: np.ndarray, new: np.ndarray, area: Area, reach_px: int) -> Move:
    """The move that best explains the change: the part's edges left here, and came there.

    Matching the pictures themselves would find the copper and the other side's parts, which have
    stayed where they were.
    """
    height, width = old[area].shape
    diagonal = math.hypot(height, width)
    span = cv2.getOptimalDFTSize(math.ceil(diagonal) + 2 * reach_px)
    size, (left, top) = (span, span), ((span - width) // 2, (span - height) // 2)
    to_window = placement(left - area[1].start, top - area[0].start)[:2]
    before, after = (
        cv2.warpAffine(e, to_window, size, flags=cv2.INTER_NEAREST) for e in (old, new)
    )
    change, outline = after - before, np.zeros(size, np.float32)
    outline[top : top + height, left : left + width] = 1
    part = before * outline
    energy, stayed = float(np.vdot(part, part)) + 1e-12, float(np.vdot(change, part))
    spectra = cv2.dft(change), cv2.dft(part)
    near = np.ix_(*[np.arange(-reach_px, reach_px + 1)] * 2)
    pivot = np.array([left + (width - 1) / 2, top + (height - 1) / 2])

    def moved(picture: np.ndarray, shift: np.ndarray, turn_deg: float) -> np.ndarray:
        matrix = Move(shift, turn_deg).matrix(pivot)
        return cv2.warpAffine(picture, matrix[:2], size, flags=cv2.INTER_CUBIC)

    def trial(turn_deg: float) -> tuple[float, np.ndarray, float, float]:
        turned = moved(part, np.zeros(2), turn_deg)
        spectrum, options = cv2.dft(turned), cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE
        came, kept = (
            cv2.idft(cv2.mulSpectrums(each, spectrum, 0, conjB=True), flags=options)[near]
            for each in spectra
        )
        # Least squares of the change on the part there and the part here. It has moved only as far
        # as both hold: one alone is a part that is gone, or a neighbour that shows more strongly.
        kept = kept / energy
        apart = energy * (1 + _DAMPING - kept**2)
        strength = (np.minimum(came - kept * stayed, kept * came - stayed) / apart).clip(0, 1.2)
        norm = (energy + float(np.vdot(turned, turned)) - 2 * energy * kept).clip(0)
        position, gain = peak_of(2 * strength * (came - stayed) - strength**2 * norm)
        column, row = position.round().astype(int)
        return gain, position - reach_px, turn_deg, float(strength[row, column])

    fineness = min(1.0, _FINELY_TURNED_PX / diagonal)
    turns = [0.0, *(sign * turn * fineness for turn in _TURNS_DEG for sign in (-1, 1)), 90.0]
    best = max(map(trial, turns), key=lambda found: found[0])
    for step in (3 * fineness, 1.5 * fineness):
        best = max(best, trial(best[2] - step), trial(best[2] + step), key=lambda found: found[0])
    gain, shift, turn_deg, strength = best
    touched = change * np.maximum(outline, moved(outline, shift, turn_deg))
    explained = gain / (float(np.vdot(touched, touched)) + 1e-12)
    return Move(shift, turn_deg, explained, strength)


def lead_pitch_px(edges: np.ndarray) -> float | None:
    """Of leads or balls in rows along the top and the bottom of a part, if they can be made out."""
    depth = max(3, len(edges) // 5)
    middle = edges[:, edges.shape[1] // 8 : -edges.shape[1] // 8]  # without the package's outline
    profiles = (each - each.mean() for each in (middle[:depth].mean(0), middle[-depth:].mean(0)))
    likeness = np.sum([np.correlate(e, e, "full")[len(e) - 1 :] for e in profiles], axis=0)
    likeness = likeness / (likeness[0] + 1e-12)
    for lag in range(_PITCH_RANGE_PX[0], min(_PITCH_RANGE_PX[1], len(likeness) - 1)):
        if likeness[lag] > max(_LEAST_PERIODIC, likeness[lag - 1], likeness[lag + 1]):
            return float(peak_of(likeness[None, lag - 1 : lag + 2])[0][0]) + lag - 1
    return None
