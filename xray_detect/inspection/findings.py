"""What inspecting one radiograph gives."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.geometry import BoxXYXY

Verdict = Literal["pass", "review", "fail"]
VERDICTS: tuple[Verdict, ...] = ("pass", "review", "fail")  # from best to worst
BACKGROUND, SOLDER, VOID = 0, 1, 2  # the values of a solder mask


@dataclass(frozen=True)
class Finding:
    """One measurement of a part or a joint, against its limit."""

    kind: str
    verdict: Verdict
    box_xyxy_px: BoxXYXY
    value: float | None = None  # None if it could not be measured, or is a plain yes or no
    limit: float | None = None
    unit: str = ""
    ref: str | None = None  # the bare designator
    pin: str | None = None
    net: str | None = None
    class_name: str | None = None
    reason: str = ""  # for a verdict that the value and the limit do not explain
    confidence: float | None = None  # in the verdict, where a model gives one
    details: dict[str, Any] = field(default_factory=dict)  # further measurements; plain data
    cause: str | None = None  # the kind of the finding, on the same joint, that explains this one

    @property
    def severity(self) -> tuple[int, float]:
        """Sorts from best to worst."""
        rank = VERDICTS.index(self.verdict)
        if self.value is None or self.limit is None:
            return rank, math.inf if self.verdict == "fail" else 0.0
        if self.kind == "normality":  # the one measure where less is worse
            return rank, (1 - self.value) / max(1 - self.limit, 1e-6)
        return rank, self.value / self.limit if self.limit else 1 + self.value


@dataclass(frozen=True)
class Inspection:
    findings: list[Finding]
    parts: Detections = field(default_factory=Detections.of)
    solder_mask: np.ndarray | None = None  # 8 bits, at the image's size
    pixel_size_mm: float | None = None
    pixel_size_source: str | None = None
    extras: dict[str, Any] = field(default_factory=dict)  # fields for the image's record

    @property
    def verdict(self) -> Verdict:
        return worst(finding.verdict for finding in self.findings)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """With nothing measured, nothing passes."""
    return max(verdicts, key=VERDICTS.index, default="review")


def judged(value: float, limit: float | None) -> Verdict:
    if math.isnan(value):
        return "pass" if limit is None else "review"
    return "fail" if limit is not None and value > limit else "pass"
