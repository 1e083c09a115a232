"""Pairs what the detector saw with the parts of a design: a second witness to each of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.geometry import box_areas, box_ious, box_overlaps

_SAME_PLACE_IOU = 0.5
_SURE_SCORE = 0.85
_FURTHEST_MOVE_MM = 2.5
_ALIKE_AREAS = 1.7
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

    def nearby(self, row: int) -> int | None:
        """A like part that is seen close by, and is no other footprint's."""
        own, boxes = self.designed.boxes_xyxy_px[row], self.seen.boxes_xyxy_px
        others = self.expected & (np.arange(len(self.expected)) != row)
        distances = np.hypot(*(_centres(boxes) - _centres(own)).T) / self.px_per_mm
        free = self.ious[others].max(axis=0, initial=0) < _SAME_PLACE_IOU
        alike = abs(np.log(box_areas(boxes).clip(1) / box_areas(own))) < np.log(_ALIKE_AREAS)
        alike &= self.seen.class_names == self.designed.class_names[row]
        candidates = np.flatnonzero(free & alike & (distances < _FURTHEST_MOVE_MM))
        return int(candidates[distances[candidates].argmin()]) if len(candidates) else None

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
