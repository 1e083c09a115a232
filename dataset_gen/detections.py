"""Boxes on an image, whether a model found them or a design supplied them.

Pixel coordinates run along pixel edges: the top left pixel covers (0, 0) to (1, 1).
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from dataset_gen.board import Component
from dataset_gen.geometry import bounds, box_areas, transform

MIN_VISIBLE_SHARE = 0.4  # a part with less in view is neither a target nor background


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays with one row per part. `Detections.of` fills in the optional ones."""

    boxes_xyxy_px: np.ndarray
    class_names: np.ndarray
    scores: np.ndarray  # NaN for labels that no model gave
    ignored: np.ndarray  # COCO's `iscrowd`
    attributes: np.ndarray  # a dict for each part: ref, value, footprint, side

    def __post_init__(self) -> None:
        count = len(self.class_names)
        if self.boxes_xyxy_px.shape != (count, 4) or any(len(c) != count for c in self._columns()):
            raise ValueError("detections need one box, class, score and flag for each part")
        if not (self.boxes_xyxy_px[:, 2:] >= self.boxes_xyxy_px[:, :2]).all():
            raise ValueError("a box is not a number, or ends before it starts")

    @classmethod
    def of(
        cls,
        boxes_xyxy_px: ArrayLike = (),
        class_names: ArrayLike = (),
        scores: ArrayLike | None = None,
        ignored: ArrayLike | None = None,
        attributes: Sequence[dict[str, Any]] | None = None,
    ) -> Self:
        names = np.asarray(class_names, dtype=str)
        return cls(
            np.asarray(boxes_xyxy_px, dtype=float).reshape(-1, 4),
            names,
            np.full(len(names), np.nan) if scores is None else np.asarray(scores, dtype=float),
            np.zeros(len(names), bool) if ignored is None else np.asarray(ignored, dtype=bool),
            np.array([{} for _ in names] if attributes is None else attributes, dtype=object),
        )

    @classmethod
    def of_components(cls, parts: Sequence[Component], mm_to_px: Sequence[np.ndarray]) -> Self:
        """The unclipped boxes of a design's parts, each seen through its own homography."""
        return cls.of(
            [bounds(transform(matrix, part.extent_mm)) for part, matrix in zip(parts, mm_to_px)],
            [part.class_name for part in parts],
            attributes=[
                {"ref": p.ref, "value": p.value, "footprint": p.footprint, "side": p.side}
                for p in parts
            ],
        )

    @classmethod
    def joined(cls, groups: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(g._columns() for g in (cls.of(), *groups)))))

    def __len__(self) -> int:
        return len(self.class_names)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(column[rows] for column in self._columns()))

    def with_boxes(self, boxes_xyxy_px: np.ndarray) -> Self:
        return replace(self, boxes_xyxy_px=boxes_xyxy_px)

    def clipped(self, view_xyxy_px: Sequence[float]) -> Self:
        """Cut to a view. Slivers become ignored, but a package that fills the view does not."""
        view = np.asarray(view_xyxy_px, dtype=float)
        boxes = self.boxes_xyxy_px.clip(np.tile(view[:2], 2), np.tile(view[2:], 2))
        visible = box_areas(boxes)
        whole = np.minimum(box_areas(self.boxes_xyxy_px), box_areas(view))
        slivers = visible < MIN_VISIBLE_SHARE * whole
        return replace(self, boxes_xyxy_px=boxes, ignored=self.ignored | slivers)[visible > 0]

    def _columns(self) -> list[np.ndarray]:
        return [getattr(self, field.name) for field in fields(self)]
