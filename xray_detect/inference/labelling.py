"""What labelling one radiograph gives."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from dataset_gen.detections import Detections

Status = Literal["labelled", "no_parts", "unsuitable"]
SCORE_FLOOR = 0.05  # the lowest threshold that can be asked for


@dataclass(frozen=True)
class Labelling:
    parts: Detections
    pixel_size_mm: float | None = None
    pixel_size_source: str | None = None
    dense_is_bright: bool = False
    unsuitable_reason: str | None = None

    @property
    def status(self) -> Status:
        if self.unsuitable_reason:
            return "unsuitable"
        return "labelled" if len(self.parts) else "no_parts"

    def above(self, min_score: float) -> Self:
        """Without the parts that score lower. Parts that have no score stay."""
        return replace(self, parts=self.parts[~(self.parts.scores < min_score)])
