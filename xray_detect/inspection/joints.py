"""Judges solder joints: their normality by the ensemble, and their voids by the solder mask."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from dataset_gen.geometry import BoxXYXY
from xray_detect.inference.joint_readings import KINDS, MEASURED_KINDS, SURE_SHARE
from xray_detect.inspection.ensemble import MeasuredJoints
from xray_detect.inspection.findings import Finding, Verdict
from xray_detect.inspection.voids import MIN_JOINT_AREA_PX, measure_voids, void_findings

_LIKELY_VOID = 0.5
_BEYOND_A_PAD_MM = 0.2
_UNITS = {"percent": "%", "mm": "mm", "factor": "x"}
_REASONS = {
    "open": "the solder lies on the pad as if no terminal touched it",
    "bridge": "solder reaches a neighbouring joint",
    "missing_ball": "no ball on this pad",
    "unusual": "unlike the good joints that the model learnt from",
}


def joint_findings(
    joints: MeasuredJoints, places: np.ndarray, mask: np.ndarray
) -> Iterator[Finding]:
    """For the joints of one part, without its reference."""
    if not len(places):
        return
    number = joints.views.owners[joints.rows[places[0]]]
    pads, first = joints.views.parts[number].pads, joints.views.rows_of(number)[0]
    coarse = []
    for place in places.tolist():
        corners, pad = joints.corners_px[place], pads[joints.rows[place] - first]
        box = (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
        if joints.hidden[place]:
            reason = "hidden behind something dense"
            found = [Finding("unmeasured", "review", box, reason=reason)]
        else:
            voids = _voids(joints, place, box, mask)
            coarse += [place] * (voids is None)
            found = _normality(joints, place, box, voids or [])
        for each in found:
            yield replace(each, pin=pad.name or None, net=pad.net or None)
    if coarse:
        corners = joints.corners_px[coarse].reshape(-1, 2)
        box = (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
        limits = joints.limits[coarse[0]]
        reason = f"{len(coarse)} joints cover too few pixels to measure voids; magnify more"
        yield Finding("void", "review", box, None, limits.void_percent, "%", reason=reason)


def _normality(
    joints: MeasuredJoints, place: int, box: BoxXYXY, voids: list[Finding]
) -> list[Finding]:
    """With the defect that makes it low, if it is."""
    limits, normality = joints.limits[place], float(joints.normalities[place])
    least = None if limits.abnormality is None else round(1 - limits.abnormality, 6)
    details = {
        measure: round(float(_value(joints, measure, place)), 2)
        for measure, _, roles in MEASURED_KINDS.values()
        if joints.views.roles[joints.rows[place]] in roles and measure != "solder_ball_mm"
    }
    verdict: Verdict = "pass"
    if least is not None and normality < least:
        sure = normality < least * SURE_SHARE and joints.views.designed
        verdict = "fail" if sure else "review"
    confidence = round(normality if verdict == "pass" else 1 - normality, 3)
    finding = Finding("normality", verdict, box, round(normality, 4), least, confidence=confidence)
    if verdict == "pass":
        return [replace(finding, details=details), *voids]
    kind = KINDS[joints.risks[place].argmax()]
    cause = Finding(kind, verdict, box, reason=_REASONS.get(kind, ""), confidence=confidence)
    if kind in MEASURED_KINDS:
        measure, key, _ = MEASURED_KINDS[kind]
        value = abs(_value(joints, measure, place))
        value = round(float(1 / value if kind == "too_little_solder" else value), 2)
        limit, unit = getattr(limits, key), _UNITS[key.rpartition("_")[2]]
        cause = replace(cause, value=value, limit=limit, unit=unit)
    if any(each.kind == kind and each.verdict != "pass" for each in voids):
        return [replace(finding, details=details), *voids]
    return [replace(finding, details=details), cause, *(v for v in voids if v.kind != kind)]


def _value(joints: MeasuredJoints, measure: str, place: int) -> float:
    value = joints.values[measure][place]
    return 2**value if measure == "solder_factor" else value


def _voids(
    joints: MeasuredJoints, place: int, box: BoxXYXY, mask: np.ndarray
) -> list[Finding] | None:
    """None if a limit applies, and the joint is too small in the image."""
    limits, role = joints.limits[place], joints.views.roles[joints.rows[place]]
    flat = role in ("ball", "thermal")
    total = limits.void_percent if flat else limits.terminal_void_percent
    largest = limits.largest_void_percent if flat else None
    corners, middle = joints.corners_px[place], joints.corners_px[place].mean(axis=0)
    outline = middle + (corners - middle) * (1.5 if role == "ball" else 1)  # it overhangs
    large = (box[2] - box[0]) * (box[3] - box[1]) >= MIN_JOINT_AREA_PX / 3
    voiding = measure_voids(mask, outline) if large and role != "pin" else None
    if voiding is None:
        return [] if role == "pin" or (total is None and largest is None) else None
    findings = void_findings(voiding, box, total, largest)
    risk = joints.risks[place, KINDS.index("void")]
    if flat and findings[0].verdict == "fail" and risk < _LIKELY_VOID:
        reason = "the mask may have taken vias or other parts for voids"
        findings[0] = replace(findings[0], verdict="review", reason=reason)
    return findings


def around_pads(
    corners_px: list[np.ndarray], shape: tuple[int, ...], pixel_mm: float
) -> np.ndarray:
    """1 on and close to the pads. Other metal may look like solder, and is none of theirs."""
    near = np.zeros(shape, np.uint8)
    pads = [corners for group in corners_px for corners in group.astype(np.int32)]
    for corners in pads:
        cv2.fillConvexPoly(near, corners, 1)
    return cv2.polylines(near, pads, True, 1, max(1, round(2 * _BEYOND_A_PAD_MM / pixel_mm)))
