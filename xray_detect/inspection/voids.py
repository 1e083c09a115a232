"""How much of a joint is void, read from a solder mask."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from dataset_gen.geometry import BoxXYXY
from xray_detect.inspection.findings import VOID, Finding, judged
from xray_detect.inspection.solder_blobs import cut_out

MIN_JOINT_AREA_PX = 75  # a ball of 10 px; in less, a void at the usual limit is a few pixels wide


@dataclass(frozen=True)
class Voiding:
    """In percent of the joint's area, which includes its voids."""

    total_percent: float
    largest_percent: float


def measure_voids(
    mask: np.ndarray, outline_px: ArrayLike, least_share: float = 0
) -> Voiding | None:
    """Of the solder inside a polygon. None if that covers too few pixels, or too little of it."""
    patch, inside, _ = cut_out(mask, outline_px)
    joint = patch * inside
    return voiding_of(joint) if np.count_nonzero(joint) >= least_share * inside.sum() else None


def voiding_of(joint: np.ndarray) -> Voiding | None:
    """Of a mask that holds one joint and nothing else."""
    area = np.count_nonzero(joint)
    if area < MIN_JOINT_AREA_PX:
        return None
    stats = cv2.connectedComponentsWithStats((joint == VOID).astype(np.uint8), connectivity=4)[2]
    percents = 100 * stats[1:, cv2.CC_STAT_AREA] / area
    return Voiding(float(percents.sum()), float(percents.max(initial=0)))


def void_findings(
    voiding: Voiding | None, box: BoxXYXY, total_limit: float | None, largest_limit: float | None
) -> list[Finding]:
    """The total and the largest void, passes included."""
    if voiding is None:
        if total_limit is None and largest_limit is None:
            return []
        reason = "the joint covers too few pixels to measure voids; magnify more"
        return [Finding("void", "review", box, None, total_limit, "%", reason=reason)]
    measures = (
        ("void", round(voiding.total_percent, 2), total_limit),
        ("largest_void", round(voiding.largest_percent, 2), largest_limit),
    )
    return [
        Finding(kind, judged(value, limit), box, value, limit, "%")
        for kind, value, limit in measures
    ]
