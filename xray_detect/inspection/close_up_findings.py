"""Judges the pads and balls of a close-up from its solder mask alone, with no design."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dataset_gen.geometry import bounds
from dataset_gen.workmanship import PartLimits
from xray_detect.inspection.ball_grid import Gap, find_gaps, nearest_pitch_px
from xray_detect.inspection.balls import MIN_BALL_DIAMETER_PX, ball_findings
from xray_detect.inspection.findings import Finding, judged
from xray_detect.inspection.solder_blobs import Blob, find_blobs
from xray_detect.inspection.voids import void_findings, voiding_of

_SMALL_BALL, _LARGE_BALL = 0.6, 1.8  # of the usual diameter; beyond these, solder is no ball
_SMALL_PAD = 0.2  # of the largest pad's diameter
_ON_SITE = 0.35  # of a ball's diameter
_SMALLEST_STRAY_PX = 3
_CUT_PAD_SHARE = 0.15  # of its outline: a tightly framed pad touches the border here and there


def close_up_findings(
    mask: np.ndarray,
    limits: PartLimits,
    pixel_size_mm: float | None = None,
    in_view: np.ndarray | None = None,
) -> list[Finding]:
    """Passes included; none if there is no solder. `in_view` is false on black bars and corners."""
    blobs = find_blobs(mask, in_view)
    if not blobs:
        return []
    if ball_px := usual_ball_px(blobs):
        seen = np.ones(mask.shape, bool) if in_view is None else in_view
        return _array_findings(blobs, ball_px, seen, limits, pixel_size_mm)
    smallest_px = _SMALL_PAD * max(blob.diameter_px for blob in blobs)
    pads = [blob for blob in blobs if blob.diameter_px >= smallest_px]
    specks = [blob for blob in blobs if blob.diameter_px < smallest_px and blob.is_round]
    return _pad_findings(pads, limits) + _stray_findings(specks, limits, pixel_size_mm)


def usual_ball_px(blobs: Sequence[Blob]) -> float | None:
    """The median diameter by area, so that specks weigh little. None if pads prevail."""
    whole = [blob for blob in blobs if not blob.cut_share]
    balls = sorted((blob for blob in whole if blob.is_round), key=lambda blob: blob.area_px)
    areas = np.cumsum([0, *(ball.area_px for ball in balls)])
    largest = max((blob.area_px for blob in blobs), default=0)
    if not balls or areas[-1] < 0.4 * max(largest, sum(blob.area_px for blob in whole)):
        return None
    return balls[np.searchsorted(areas[1:], areas[-1] / 2)].diameter_px


def _array_findings(
    blobs: list[Blob],
    ball_px: float,
    in_view: np.ndarray,
    limits: PartLimits,
    pixel_size_mm: float | None,
) -> list[Finding]:
    small = [blob for blob in blobs if blob.diameter_px < _SMALL_BALL * ball_px]
    large = [blob for blob in blobs if blob.diameter_px >= _SMALL_BALL * ball_px]
    bridges = _bridges(large, ball_px)
    singles = [blob for blob in large if blob not in bridges]
    singles = [blob for blob in singles if not blob.cut_share or blob.thickness_px > ball_px]
    pads = [blob for blob in singles if blob.diameter_px > _LARGE_BALL * ball_px]
    balls = [blob for blob in singles if blob not in pads and not blob.cut_share]
    gaps = _gaps(balls, large, ball_px, in_view)
    sites = np.concatenate([np.empty((0, 2)), *(gap.sites_px for gap in gaps)])
    small = [blob for blob in small if not blob.cut_share]
    starved = [blob for blob in small if _lies_on(blob.centre_px, sites, ball_px)]
    findings = _pad_findings(pads, limits)
    for ball, shape in zip(balls + starved, ball_findings(balls + starved, limits, pixel_size_mm)):
        findings += _voids_of(ball, limits) + shape * (ball_px >= MIN_BALL_DIAMETER_PX)
    findings += map(_bridge_finding, bridges)
    taken = np.array([blob.centre_px for blob in starved]).reshape(-1, 2)
    for gap in gaps:
        if not gap.designed and not all(_lies_on(site, taken, ball_px) for site in gap.sites_px):
            findings.append(_gap_finding(gap, ball_px))
    strays = [blob for blob in small if blob not in starved]
    return findings + _stray_findings(strays, limits, pixel_size_mm)


def _lies_on(point: np.ndarray, places: np.ndarray, ball_px: float) -> bool:
    return bool((np.hypot(*(places - point).T) < _ON_SITE * ball_px).any())


def _bridges(blobs: list[Blob], ball_px: float) -> list[Blob]:
    """Solder that reaches over two places, and is about as thick as balls are."""
    centres = np.array([blob.centre_px for blob in blobs])
    pitch_px = min(nearest_pitch_px(centres), 2 * ball_px)
    return [
        blob
        for blob in blobs
        if blob.diameter_px > 1.1 * ball_px
        and blob.widths_px().max() > pitch_px + ball_px * 0.6
        and 0.6 * ball_px < blob.thickness_px < pitch_px + ball_px
    ]


def _gaps(balls: list[Blob], solder: list[Blob], ball_px: float, in_view: np.ndarray) -> list[Gap]:
    taken = ~in_view
    for blob in solder:
        x0, y0, x1, y1 = map(int, blob.box_xyxy_px)
        taken[y0:y1, x0:x1] |= blob.patch > 0
    reach = int(ball_px / 2) + 1
    taken = np.pad(taken, reach, constant_values=True)

    def is_bare(site: np.ndarray) -> bool:
        x, y = site.clip(0, in_view.shape[::-1]).astype(int)
        return not taken[y : y + 2 * reach, x : x + 2 * reach].any()

    return find_gaps(np.array([ball.centre_px for ball in balls]), is_bare)


def _bridge_finding(bridge: Blob) -> Finding:
    if bridge.cut_share:
        reason = "solder seems to join balls at the edge of the view"
        return Finding("bridge", "review", bridge.box_xyxy_px, reason=reason)
    return Finding("bridge", "fail", bridge.box_xyxy_px, reason="solder joins neighbouring balls")


def _gap_finding(gap: Gap, ball_px: float) -> Finding:
    box = bounds(np.vstack([gap.sites_px - ball_px / 2, gap.sites_px + ball_px / 2]))
    details = {"places": len(gap.sites_px)}
    if gap.lone:
        reason = "the one empty place in a full array"
        return Finding("missing_ball", "fail", box, reason=reason, details=details)
    reason = "no ball here; only the design can tell whether one belongs"
    return Finding("missing_ball", "review", box, reason=reason, details=details)


def _voids_of(joint: Blob, limits: PartLimits) -> list[Finding]:
    voiding, box = voiding_of(joint.patch), joint.box_xyxy_px
    return void_findings(voiding, box, limits.void_percent, limits.largest_void_percent)


def _pad_findings(pads: list[Blob], limits: PartLimits) -> list[Finding]:
    """A cut pad is for review, unless it is a mere neighbour of a larger, whole one."""
    whole = [pad for pad in pads if pad.cut_share <= _CUT_PAD_SHARE]
    largest_px = max((pad.area_px for pad in whole), default=0)
    reason = "the joint runs out of the picture; the value is that of the part in view"
    return [finding for pad in whole for finding in _voids_of(pad, limits)] + [
        finding if finding.limit is None else replace(finding, verdict="review", reason=reason)
        for pad in pads
        if pad.area_px > largest_px
        for finding in _voids_of(pad, limits)
    ]


def _stray_findings(
    specks: list[Blob], limits: PartLimits, pixel_size_mm: float | None
) -> list[Finding]:
    limit, findings = limits.solder_ball_mm, []
    for speck in specks:
        if speck.cut_share or speck.diameter_px < _SMALLEST_STRAY_PX:
            continue
        value = round(speck.diameter_px * pixel_size_mm, 3) if pixel_size_mm else None
        verdict = judged(np.nan if value is None else value, limit)
        finding = Finding("solder_ball", verdict, speck.box_xyxy_px, value, limit, "mm")
        reason = "" if pixel_size_mm else "the limit is in mm, and the pixel size is not known"
        details = {"diameter_px": round(speck.diameter_px, 1)}
        findings.append(replace(finding, reason=reason, details=details))
    return findings
