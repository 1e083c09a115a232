"""The connected patches of one class, and their sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import pdist

from dataset_gen.geometry import BoxXYXY

SMALLEST_PX = 6  # less is noise: only every second pixel each way is classified


@dataclass(frozen=True)
class Blob:
    box_xyxy_px: BoxXYXY
    area_px: int
    length_px: float  # its greatest width, in any direction
    certainty: float


def without_specks(classes: np.ndarray) -> np.ndarray:
    cleaned = np.zeros_like(classes)
    for number in np.flatnonzero(np.bincount(classes.ravel())[1:]) + 1:
        _, owners, stats, _ = cv2.connectedComponentsWithStats((classes == number).view(np.uint8))
        kept = stats[:, cv2.CC_STAT_AREA] >= SMALLEST_PX
        kept[0] = False
        cleaned[kept[owners]] = number
    return cleaned


def blobs_of(mask: np.ndarray, certainty: np.ndarray) -> list[Blob]:
    _, owners, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    blobs = []
    for number, (x, y, width, height, area) in enumerate(stats[1:].tolist(), 1):
        place = np.s_[y : y + height, x : x + width]
        patch = owners[place] == number
        hull = cv2.convexHull(cv2.findNonZero(patch.view(np.uint8))).reshape(-1, 2)
        length = float(pdist(hull).max(initial=0)) + 1  # from edge to edge, not centre to centre
        box = x, y, x + width, y + height
        blobs.append(Blob(box, area, length, float(certainty[place][patch].mean())))
    return blobs


def summary_of(blobs: Sequence[Blob], size_mm: float | None) -> dict[str, float]:
    unit, size = ("mm", size_mm) if size_mm else ("px", 1)
    return {
        "count": len(blobs),
        f"largest_{unit}": max((blob.length_px for blob in blobs), default=0) * size,
        f"largest_{unit}2": max((blob.area_px for blob in blobs), default=0) * size**2,
        f"total_{unit}2": sum(blob.area_px for blob in blobs) * size**2,
    }
