"""The diameter and roundness of solder balls, read from a solder mask."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from dataset_gen.workmanship import PartLimits
from xray_detect.inspection.findings import Finding, judged
from xray_detect.inspection.solder_blobs import Blob, cut_out

MIN_BALL_DIAMETER_PX = 6
_NEIGHBOURS = 4
FEWEST_PEERS = 3  # for a median that one bad ball does not move


def measure_ball(mask: np.ndarray, outline_px: ArrayLike) -> Blob | None:
    """The solder that lies most on a land, also where it runs over. None if too few pixels."""
    margin = float(np.ptp(np.asarray(outline_px), axis=0).max())
    patch, inside, (left, top) = cut_out(mask, outline_px, margin)
    if not patch[inside].any():
        return None
    _, labels, stats, _ = cv2.connectedComponentsWithStats((patch > 0).astype(np.uint8))
    label = 1 + np.bincount(labels[inside])[1:].argmax()
    x, y, width, height, _ = stats[label].tolist()
    ball = Blob((patch * (labels == label))[y : y + height, x : x + width], (left + x, top + y))
    return ball if ball.diameter_px >= MIN_BALL_DIAMETER_PX else None


def roundness_percent(ball: Blob, view: np.ndarray | None = None) -> float:
    """Its least width over its greatest."""
    widths = ball.widths_px(view)
    return float(100 * widths.min() / widths.max())


def ball_findings(
    balls: Sequence[Blob], limits: PartLimits, pixel_size_mm: float | None
) -> list[list[Finding]]:
    """For each ball of one array: its ovality and, if it has enough peers, its size."""
    has_peers = len(balls) >= FEWEST_PEERS
    view = unstretching(balls) if has_peers else None
    usual_px = float(np.median([ball.diameter_px for ball in balls])) if has_peers else None
    return [
        [
            _doubted(finding, ball, balls)
            for finding in _of_one_ball(ball, usual_px, view, limits, pixel_size_mm)
        ]
        for ball in balls
    ]


def _doubted(finding: Finding, ball: Blob, balls: Sequence[Blob]) -> Finding:
    """An image intensifier squeezes what lies near its rim; a warped package looks the same."""
    if finding.kind != "ball_ovality" or finding.verdict != "fail" or len(balls) <= _NEIGHBOURS:
        return finding
    nearest = sorted(balls, key=lambda other: math.dist(other.centre_px, ball.centre_px))
    among_them = 100 - roundness_percent(ball, unstretching(nearest[1 : 1 + _NEIGHBOURS]))
    if judged(among_them, finding.limit) == "fail":
        return finding
    reason = "its neighbours are stretched the same way, so the view may be distorted here"
    return replace(finding, verdict="review", reason=reason)


def unstretching(balls: Sequence[Blob]) -> np.ndarray:
    """An elongation that the balls share is the view's, and this matrix takes it out."""
    spreads, axes = np.linalg.eigh(np.median([ball.covariance for ball in balls], axis=0))
    return axes @ np.diag(spreads.prod() ** 0.25 / np.sqrt(spreads)) @ axes.T


def _of_one_ball(
    ball: Blob,
    usual_px: float | None,
    view: np.ndarray | None,
    limits: PartLimits,
    pixel_size_mm: float | None,
) -> list[Finding]:
    roundness = roundness_percent(ball, view)
    details = {"diameter_px": round(ball.diameter_px, 1), "roundness_percent": round(roundness, 1)}
    if pixel_size_mm:
        details["diameter_mm"] = round(ball.diameter_px * pixel_size_mm, 3)
    measures = [("ball_ovality", round(100 - roundness, 1), limits.ball_ovality_percent)]
    if usual_px:
        off = round(100 * abs(ball.diameter_px / usual_px - 1), 1)
        measures.insert(0, ("ball_size", off, limits.ball_size_percent))
    return [
        Finding(kind, judged(value, limit), ball.box_xyxy_px, value, limit, "%", details=details)
        for kind, value, limit in measures
    ]
