"""Judges solder joints: their normality by the ensemble, and their voids by the solder mask."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from dataset_gen.geometry import BoxXYXY
from xray_detect.inference.joint_readings import KINDS, MEASURED_KINDS, SURE_SHARE
from xray_detect.inspection.ensemble import MeasuredJoints
from xray_detect.inspection.findings import Finding, Verdict, judged
from xray_detect.inspection.voids import MIN_JOINT_AREA_PX, measure_voids, void_findings

_POSSIBLE_VOID, _LIKELY_VOID = 0.15, 0.5
_BALL_REACH = 1.5  # a ball is wider than its pad
_LEAST_MAPPED_SHARE = 0.6  # of a thermal pad: a scrap of solder says nothing of the rest
_BEYOND_A_PAD_MM = 0.2
_OF_UNKNOWN_METALWORK = ("connector", "switch", "other")
_SUBTLE_KINDS = ("open", "too_little_solder", "too_much_solder", "ball_size", "ball_ovality")
_FILLET_PX_PER_MM = 16  # a fillet is a quarter of a mm long, and its shape needs four pixels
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
            found = _normality(joints, place, box, _details(joints, place), voids or [])
        for each in found:
            yield replace(each, pin=pad.name or None, net=pad.net or None)
    if coarse:
        corners = joints.corners_px[coarse].reshape(-1, 2)
        box = (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
        limits = joints.limits[coarse[0]]
        reason = f"{len(coarse)} joints cover too few pixels to measure voids; magnify more"
        yield Finding("void", "review", box, None, limits.void_percent, "%", reason=reason)


def _details(joints: MeasuredJoints, place: int) -> dict[str, float]:
    role = joints.views.roles[joints.rows[place]]
    details = {
        measure: round(float(_value(joints, measure, place)), 2)
        for measure, _, roles in MEASURED_KINDS.values()
        if role in roles and measure != "solder_ball_mm"
    }
    if diameter_px := joints.diameters_px.get(place):
        details["diameter_mm"] = round(diameter_px / _px_per_mm(joints, place), 3)
        details["roundness_percent"] = round(100 - details["ball_ovality_percent"], 1)
    return details


def _px_per_mm(joints: MeasuredJoints, place: int) -> float:
    length_px = np.linalg.norm(np.subtract(*joints.corners_px[place, :2]))
    return float(length_px / joints.views.sizes_mm[joints.rows[place], 0])


def _normality(
    joints: MeasuredJoints,
    place: int,
    box: BoxXYXY,
    details: dict[str, float],
    voids: list[Finding],
) -> list[Finding]:
    """With the defect that makes it low, if it is."""
    limits, normality = joints.limits[place], float(joints.normalities[place])
    least = None if limits.abnormality is None else round(1 - limits.abnormality, 6)
    value = round(normality, 4)
    if least is None or normality >= least:
        passed = Finding("normality", "pass", box, value, least, confidence=value, details=details)
        return [passed, *voids]
    kind, confidence = KINDS[joints.risks[place].argmax()], round(1 - normality, 4)
    caveat = _caveat(joints, place, kind)
    verdict: Verdict = "fail" if normality < least * SURE_SHARE and not caveat else "review"
    finding = Finding(
        "normality", verdict, box, value, least, confidence=confidence, details=details, cause=kind
    )
    reason = "; ".join(filter(None, (_REASONS.get(kind), caveat)))
    cause = Finding(kind, verdict, box, reason=reason, confidence=confidence)
    if kind in MEASURED_KINDS:
        measure, key, _ = MEASURED_KINDS[kind]
        size = abs(_value(joints, measure, place))
        size = round(float(1 / size if kind == "too_little_solder" else size), 2)
        limit, unit = getattr(limits, key), _UNITS[key.rpartition("_")[2]]
        cause = replace(cause, value=size, limit=limit, unit=unit)
    if any(each.kind == kind and each.verdict != "pass" for each in voids):
        return [finding, *voids]
    return [finding, cause, *(v for v in voids if v.kind != kind)]


def _caveat(joints: MeasuredJoints, place: int, kind: str) -> str:
    """Why a low normality is no proof here."""
    views, row = joints.views, joints.rows[place]
    if not views.designed:
        return "with no design, the joint's outline is a guess"
    if kind == "unusual":
        return ""
    terminals, first = views.parts[views.owners[row]], views.rows_of(views.owners[row])[0]
    if kind == "bridge" and terminals.has_neighbour_on_its_net(row - first):
        return "that may be one on the same net"
    if terminals.part.class_name in _OF_UNKNOWN_METALWORK:
        return "the part's own metal may look so"
    if kind in _SUBTLE_KINDS and _px_per_mm(joints, place) < _FILLET_PX_PER_MM:
        return "magnify more to be sure"
    return ""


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
    outline = middle + (corners - middle) * (_BALL_REACH if role == "ball" else 1)
    area_px = cv2.contourArea(corners.astype(np.float32))
    if role == "pin" or area_px < MIN_JOINT_AREA_PX / (_BALL_REACH if role == "ball" else 1):
        return [] if role == "pin" or (total is None and largest is None) else None
    voiding = measure_voids(mask, outline, _LEAST_MAPPED_SHARE if role == "thermal" else 0)
    risk = joints.risks[place, KINDS.index("void")]
    over = voiding is not None and judged(voiding.total_percent, total) == "fail"
    # The mask knows no design, so it can lose a joint in shadow, or take a via for a void.
    if flat and (voiding is None or (over and role == "ball" and risk < _POSSIBLE_VOID)):
        percent = round(float(joints.values["void_percent"][place]), 1)
        reason = "by the ensemble, since the mask is unclear here"
        verdict: Verdict = "pass" if judged(percent, total) == "pass" and not largest else "review"
        return [Finding("void", verdict, box, percent, total, "%", reason=reason)]
    findings = void_findings(voiding, box, total, largest)
    if flat and over and risk < _LIKELY_VOID:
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
