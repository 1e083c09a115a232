"""Where a part lies, from the moves of its terminals, and whether that is within the limits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dataset_gen.geometry import BoxXYXY
from dataset_gen.terminals import Pose, Terminals
from dataset_gen.workmanship import PartLimits
from xray_detect.inspection.findings import Finding, judged

_PRIOR_MOVE_MM = 2.0  # only settles what no joint shows: the readings have their own prior
_MOST_SHRINKAGE, _HALF_SHRUNK_MM = 0.8, 0.2  # fitted on procedural boards
_INDEPENDENT_JOINTS = 6  # like joints err alike, so more of them add no certainty
_SURE_DEVIATIONS = 2.0
_OUTLIER_DEVIATIONS = 2.5
_HARDLY_MISPLACED = 0.15
_LIKELY_MISPLACED, _LONE_JOINT_DOUBT = 0.3, 0.5  # a mean over few joints must be higher
_LIMIT_KEYS = ("offset_mm", "rotation_deg", "side_overhang_percent", "end_overhang_percent")


@dataclass(frozen=True)
class FittedPose:
    pose: Pose
    errors: tuple[Pose, ...] = ()  # the axes of its uncertainty, each both ways
    misplaced: float | None = None  # the ensemble's chance that it is over a default limit


def unshrunk(moves_mm: np.ndarray, deviations_mm: np.ndarray) -> np.ndarray:
    """An unsure reading leans towards no move. A part's joints together need that lean once."""
    shrinkage = _MOST_SHRINKAGE * deviations_mm / (deviations_mm + _HALF_SHRUNK_MM)
    return moves_mm * (1 + shrinkage * (1 - 1 / len(moves_mm)))


def fit_pose(
    terminals: Terminals, joints: np.ndarray, moves_mm: np.ndarray, deviations_mm: np.ndarray
) -> FittedPose:
    """Robust least squares. Moves are outward and sideways, for the part's joints `joints`."""
    arms = (terminals.centres_mm - terminals.pivot_mm)[joints]
    radius = max(0.3, float(abs(arms).max()))
    unit_moves = np.column_stack([np.ones_like(arms), np.full_like(arms, 1j), 1j * arms / radius])
    unit_moves /= terminals.outward[joints, None]
    terms = np.concatenate([unit_moves.real, unit_moves.imag]) / deviations_mm.T.reshape(-1, 1)
    seen = (moves_mm / deviations_mm).T.ravel()
    weights = trust = np.full(len(seen), min(1.0, _INDEPENDENT_JOINTS / len(joints)))
    for _ in range(3):
        covariance = np.linalg.inv((terms.T * weights) @ terms + np.eye(3) / _PRIOR_MOVE_MM**2)
        best = covariance @ (terms.T * weights) @ seen
        weights = trust / (1 + ((terms @ best - seen) / _OUTLIER_DEVIATIONS) ** 2)
    steps = np.linalg.cholesky(covariance).T * _SURE_DEVIATIONS
    poses = [Pose(complex(x, y), turn / radius) for x, y, turn in (best, *steps, *-steps)]
    return FittedPose(poses[0], tuple(poses[1:]))


def placement_findings(
    terminals: Terminals, fitted: FittedPose, limits: PartLimits, box: BoxXYXY
) -> list[Finding]:
    """Without the part's reference. An overhang names the joint where it is largest.

    The ensemble can know whether a part is misplaced, and still not in which direction.
    """
    own, usual = (
        np.array([getattr(each, key) for key in _LIMIT_KEYS], float)
        for each in (limits, PartLimits)
    )
    chance = math.nan if fitted.misplaced is None else fitted.misplaced
    vouched_for = chance < _HARDLY_MISPLACED and not (own < usual).any()
    offset, *others = _measured(terminals, fitted, limits, box, vouched_for)
    passed = all(each.verdict == "pass" for each in (offset, *others))
    likely = chance > _LIKELY_MISPLACED + _LONE_JOINT_DOUBT / len(terminals)
    if passed and likely and (own <= usual).all():
        reason = "its joints look out of place, in a way that no one move explains"
        offset = replace(offset, verdict="review", reason=reason, confidence=round(chance, 3))
    return [offset, *others]


def _measured(
    terminals: Terminals, fitted: FittedPose, limits: PartLimits, box: BoxXYXY, vouched_for: bool
) -> Iterator[Finding]:
    (shift, turn), errors = fitted.pose, fitted.errors
    possible = [Pose(shift + error.shift_mm, turn + error.turn_rad) for error in errors]
    poses = (fitted.pose, *possible, *errors)
    moves = np.array([terminals.moves_mm(pose) for pose in poses])
    offsets = np.array([[abs(pose.shift_mm)] for pose in poses])
    turns = np.array([[abs(math.degrees(pose.turn_rad))] for pose in poses])
    asides, ends = terminals.side_overhangs_percent(moves), terminals.end_overhangs_percent(moves)
    for kind, values, limit, unit in (
        ("offset", offsets, limits.offset_mm, "mm"),
        ("rotation", turns, limits.rotation_deg, "deg"),
        ("side_overhang", asides, limits.side_overhang_percent, "%"),
        ("end_overhang", ends, limits.end_overhang_percent, "%"),
    ):
        readings, uncertainties = np.split(values.max(axis=1), [1 + len(errors)])
        value = round(float(readings[0]), 3 if unit == "mm" else 1)
        finding = Finding(kind, judged(value, limit), box, value, limit, unit)
        vague = not vouched_for and judged(uncertainties.max(initial=0), limit) == "fail"
        if finding.verdict == "fail" and judged(readings.min(), limit) == "pass":
            reason = "over the limit by less than the uncertainty"
            finding = replace(finding, verdict="review", reason=reason)
        elif finding.verdict == "pass" and vague:
            reason = "the uncertainty is larger than the limit"
            finding = replace(finding, verdict="review", reason=reason)
        if kind == "offset":
            finding.details.update(x_mm=round(shift.real, 3), y_mm=round(shift.imag, 3))
        elif unit == "%" and value:
            pad = terminals.pads[values[0].argmax()]
            finding = replace(finding, pin=pad.name or None, net=pad.net or None)
        yield finding
