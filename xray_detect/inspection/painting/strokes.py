"""Brush strokes, and the pixels that they cover."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from dataset_gen.geometry import Point


@dataclass(frozen=True)
class Stroke:
    label: str  # a class, or a subclass of it: "void", "void/faint"
    points_px: Sequence[Point]  # along pixel edges, as boxes are
    radius_px: float


def class_of(label: str) -> str:
    """Subclasses are learned apart, and merge into the class before the slash."""
    return label.split("/")[0].strip()


def stroke_numbers(
    strokes: Sequence[Stroke], shape: tuple[int, ...], zoom: float = 1
) -> np.ndarray:
    """For each pixel, the last stroke that covers it, or -1."""
    numbers = np.full(shape, -1, np.int32)
    for number, stroke in enumerate(strokes):
        points = np.floor(np.multiply([*stroke.points_px, stroke.points_px[-1]], zoom))
        width = max(1, 2 * int(stroke.radius_px * zoom))
        cv2.polylines(numbers, [points.astype(np.int32)], False, number, width)
    return numbers
