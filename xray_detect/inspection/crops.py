"""Small pictures of findings. They are stored, since the scan may be gone when they are read."""

from collections.abc import Sequence

import cv2
import numpy as np

from dataset_gen.window import to_8_bit
from xray_detect.inference.tiling import resized
from xray_detect.inspection.findings import VOID, Finding, Inspection
from xray_detect.inspection.results import OVERVIEW

_CROP_PX, _OVERVIEW_PX = 176, 900
_LEAST_MARGIN_PX = 12
_MARK_PX = 5  # around a finding in the overview, where it may be a single pixel
_VERDICT_BGR = {"fail": (50, 50, 235), "review": (0, 170, 255)}
_VOID_BGR = (255, 220, 0)


def crops_of(pixels: np.ndarray, inspection: Inspection) -> dict[int, bytes]:
    """Each finding that is no pass, by its place in the list, and an overview if there is any."""
    marked = {n: each for n, each in enumerate(inspection.findings) if each.verdict != "pass"}
    crops = {n: _crop(pixels, inspection.solder_mask, each) for n, each in marked.items()}
    return crops and crops | {OVERVIEW: _overview(pixels, list(marked.values()))}


def _crop(pixels: np.ndarray, mask: np.ndarray | None, finding: Finding) -> bytes:
    corners = np.reshape(finding.box_xyxy_px, (2, 2))
    size = np.array(pixels.shape[::-1])
    reach = np.ptp(corners, axis=0).max() * 0.8 + _LEAST_MARGIN_PX
    start = (corners.mean(axis=0) - reach).clip(0, size - 1).astype(int)
    end = (corners.mean(axis=0) + reach).clip(start + 1, size).astype(int)
    area = np.s_[start[1] : end[1], start[0] : end[0]]
    # The crop's own window: a void in a dark ball is lost in that of the whole board.
    grey, factors = resized(to_8_bit(pixels[area]), _CROP_PX / (end - start).max())
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    if mask is not None and "void" in finding.kind:
        voids = cv2.resize((mask[area] == VOID) * np.uint8(255), grey.shape[::-1]) > 127
        outlines = cv2.findContours(voids.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(picture, outlines, -1, _VOID_BGR)
    _draw_box(picture, (corners - start) * factors[:2], finding, margin_px=2)
    return _jpeg(picture)


def _overview(pixels: np.ndarray, findings: Sequence[Finding]) -> bytes:
    grey, factors = resized(to_8_bit(pixels), min(1, _OVERVIEW_PX / max(pixels.shape)))
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    for finding in reversed(findings):  # the worst on top
        _draw_box(picture, np.reshape(finding.box_xyxy_px * factors, (2, 2)), finding, _MARK_PX)
    return _jpeg(picture)


def _draw_box(picture: np.ndarray, corners: np.ndarray, finding: Finding, margin_px: int) -> None:
    widened = corners + np.array([[-margin_px], [margin_px]])
    inside = widened.clip(0, np.subtract(picture.shape[1::-1], 1)).round().astype(int)
    cv2.rectangle(picture, *inside.tolist(), _VERDICT_BGR[finding.verdict], 2)


def _jpeg(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
