"""Pairs what the detector saw with the parts of a design: a second witness to each of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from dataset_gen.detections import Detections
from dataset_gen.geometry import box_areas, box_ious, box_overlaps

_SAME_PLACE_IOU = 0.5
_GOOD_SCORE, _SURE_SCORE = 0.6, 0.85
_FAINT_CLASSES = ("resistor", "led", "diode")  # ends of two such parts can pass for a third
_FURTHEST_MOVE_MM = 2.5
_ALIKE_AREAS = 1 / _SAME_PLACE_IOU  # what would pass for the part, if it lay in its place
_EXPLAINED_SHARE = 0.15  # of a detection's box, by the design's parts
# Classes that the detector, or a footprint's name, cannot be relied on to tell apart.
_FAMILIES = (
    ("resistor", "led", "diode", "inductor", "polar_capacitor"),
    ("capacitor", "inductor", "polar_capacitor"),
    ("sot", "sop", "diode", "led", "qfn"),
    ("qfn", "crystal", "led", "bga", "switch"),
    ("qfp",),
)


@dataclass(frozen=True, eq=False)
class Sightings:
    """`designed` has a row for each footprint; `expected` says which should carry a part."""

    designed: Detections
    expected: np.ndarray
    seen: Detections
    ious: np.ndarray
    px_per_mm: float

    @classmethod
    def of(
        cls, designed: Detections, expected: np.ndarray, seen: Detections, px_per_mm: float
    ) -> "Sightings":
        ious = box_ious(designed.boxes_xyxy_px, seen.boxes_xyxy_px)
        return cls(designed, expected, seen, ious, px_per_mm)

    def in_place(self, row: int) -> bool:
        """Whether a part of about its class is seen where the design has it."""
        near = np.flatnonzero(self.ious[row] > _SAME_PLACE_IOU)
        own = self.designed.class_names[row]
        return any(name == own or _akin(own, name) for name in self.seen.class_names[near])

    @cached_property
    def elsewhere(self) -> dict[int, int]:
        """For parts that are not in place, the like part that is seen close by.

        They are paired all at once, since in a row that has moved the nearest is a neighbour.
        """
        placed = np.array([self.in_place(row) for row in range(len(self.designed))]) & self.expected
        rows = np.flatnonzero(self.expected & ~placed)
        free = np.flatnonzero(self.ious[placed].max(axis=0, initial=0) <= _SAME_PLACE_IOU)
        own, boxes = self.designed.boxes_xyxy_px[rows, None], self.seen.boxes_xyxy_px[free]
        distances = np.linalg.norm(_centres(boxes) - _centres(own), axis=2) / self.px_per_mm
        alike = abs(np.log(box_areas(boxes).clip(1) / box_areas(own))) < np.log(_ALIKE_AREAS)
        alike &= self.seen.class_names[free] == self.designed.class_names[rows, None]
        gains = alike * (distances < _FURTHEST_MOVE_MM) * (4 * _FURTHEST_MOVE_MM**2 - distances**2)
        pairs = zip(*linear_sum_assignment(gains, maximize=True))
        return {int(rows[row]): int(free[number]) for row, number in pairs if gains[row, number]}

    def is_plain(self, row: int, number: int) -> bool:
        """Whether a sighting needs no second witness: a dense body that is surely seen.

        Less will do if a moved part lies on the footprint, since its own cannot be there unseen.
        """
        dense = self.seen.class_names[number] not in _FAINT_CLASSES
        taken = self.ious[row, list(self.elsewhere.values())].any()
        least_score = _GOOD_SCORE if taken else _SURE_SCORE
        return bool(dense and self.seen.scores[number] > least_score)

    def other_package(self, row: int) -> str | None:
        """The class that is seen in a part's place, if it is surely another."""
        designed, boxes = self.designed.class_names[row], self.designed.boxes_xyxy_px
        if not len(self.seen) or self.in_place(row) or not _akin(designed, designed):
            return None
        best = self.ious[row].argmax()
        alone = (box_overlaps(boxes[[row]], boxes[self.expected]) > 0).sum() == 1
        sure = self.ious[row, best] > _SAME_PLACE_IOU and self.seen.scores[best] > _SURE_SCORE
        return str(self.seen.class_names[best]) if sure and alone else None

    def strangers(self) -> Iterator[tuple[int, int | None]]:
        """Parts that are surely seen where none belongs, each with the empty footprint it is on."""
        boxes = self.seen.boxes_xyxy_px
        covered = box_overlaps(self.designed.boxes_xyxy_px[self.expected], boxes).sum(axis=0)
        loose = (covered < _EXPLAINED_SHARE * box_areas(boxes)) & (self.seen.scores > _SURE_SCORE)
        for number in np.flatnonzero(loose).tolist():
            row = int(self.ious[:, number].argmax())
            yield number, row if self.ious[row, number] > _SAME_PLACE_IOU else None


def _centres(boxes_xyxy: np.ndarray) -> np.ndarray:
    return (boxes_xyxy[..., :2] + boxes_xyxy[..., 2:]) / 2


def _akin(first: str, second: str) -> bool:
    """False of a class with itself only where it has too many shapes to say what it is not."""
    return any(first in family and second in family for family in _FAMILIES)
