"""Judges solder joints: their normality by the ensemble, and their voids by the solder mask."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from dataset_gen.errors import UsageError
from dataset_gen.workmanship import PartLimits
from xray_detect.inference.joint_readings import KINDS, MEASURED_KINDS, SURE_SHARE, Readings
from xray_detect.inference.joint_views import JointViews, Matrices, Sampler
from xray_detect.inference.plain_network import open_network
from xray_detect.inspection.findings import Finding, Verdict
from xray_detect.inspection.limits import Limits
from xray_detect.inspection.voids import MIN_JOINT_AREA_PX, measure_voids, void_findings
from xray_detect.models.card import model_folder, read_card
from xray_detect.models.joint_layout import BIN_CENTRES
from xray_detect.resources import shipped

_BATCH = 256
_JOINTS_AT_ONCE = 4096  # bounds memory; like joints are looked for among these
_LIKELY_VOID = 0.5
_BEYOND_A_PAD_MM = 0.2
_UNITS = {"percent": "%", "mm": "mm", "factor": "x"}
_AROUND_A_PAD = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_REASONS = {
    "open": "the solder lies on the pad as if no terminal touched it",
    "bridge": "solder reaches a neighbouring joint",
    "missing_ball": "no ball on this pad",
    "unusual": "unlike the good joints that the model learnt from",
}


class Ensemble:
    def __init__(
        self, model: Path | None = None, engine: str = "auto", threads: int | None = None
    ) -> None:
        folder = model_folder(model or shipped("checkpoints") / "joints")
        self._card = read_card(folder)
        if self._card.task != "joints":
            raise UsageError(f"{folder}: a {self._card.task} model, not one of joints")
        self._network = open_network(folder, engine, threads)

    def read(
        self,
        views: JointViews,
        image: Sampler,
        matrices: Matrices,
        rows: np.ndarray,
        golden: np.ndarray | None = None,
    ) -> Readings:
        outputs = []
        for start in range(0, len(rows), _JOINTS_AT_ONCE):
            some = slice(start, start + _JOINTS_AT_ONCE)
            good = None if golden is None else golden[some]
            inputs = views.inputs(image, matrices, rows[some], golden=good)
            outputs += [
                self._network(inputs[n : n + _BATCH]) for n in range(0, len(inputs), _BATCH)
            ]
        return Readings(np.concatenate(outputs), self._card.calibration)


@dataclass(frozen=True, eq=False)
class MeasuredJoints:
    """Some joints of a `JointViews` in one image. Its methods take places in `rows`."""

    views: JointViews
    rows: np.ndarray
    readings: Readings
    corners_px: np.ndarray  # of each pad
    limits: list[PartLimits]
    hidden: np.ndarray
    risks: np.ndarray  # of each kind, by the members' mean
    normalities: np.ndarray
    values: dict[str, np.ndarray]

    @classmethod
    def of(
        cls,
        views: JointViews,
        rows: np.ndarray,
        readings: Readings,
        matrices: Matrices,
        limits: Limits,
    ) -> "MeasuredJoints":
        of_parts = [limits.for_part(each.part.class_name, each.part.ref) for each in views.parts]
        own_limits = [of_parts[owner] for owner in views.owners[rows].tolist()]
        risks = readings.risks(views.roles[rows], own_limits)
        return cls(
            views,
            rows,
            readings,
            pad_corners_px(views, matrices, rows),
            own_limits,
            readings.hidden,
            risks.mean(axis=1),
            readings.normalities(risks).mean(axis=1),
            {measure: readings.value(measure) for measure in BIN_CENTRES},
        )

    def of_part(self, number: int) -> np.ndarray:
        return np.arange(*np.searchsorted(self.views.owners[self.rows], (number, number + 1)))

    def findings(self, places: np.ndarray, mask: np.ndarray) -> Iterator[Finding]:
        """For the joints of one part, without its reference."""
        if not len(places):
            return
        number = self.views.owners[self.rows[places[0]]]
        pads, first = self.views.parts[number].pads, self.views.rows_of(number)[0]
        coarse = []
        for place in places.tolist():
            corners, pad = self.corners_px[place], pads[self.rows[place] - first]
            box = (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
            if self.hidden[place]:
                reason = "hidden behind something dense"
                found = [Finding("unmeasured", "review", box, reason=reason)]
            else:
                voids = self._voids(place, box, mask)
                coarse += [place] * (voids is None)
                found = self._normality(place, box, voids or [])
            for each in found:
                yield replace(each, pin=pad.name or None, net=pad.net or None)
        if coarse:
            corners = self.corners_px[coarse].reshape(-1, 2)
            box = (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
            limits = self.limits[coarse[0]]
            reason = f"{len(coarse)} joints cover too few pixels to measure voids; magnify more"
            yield Finding("void", "review", box, None, limits.void_percent, "%", reason=reason)

    def _normality(self, place: int, box: tuple, voids: list[Finding]) -> list[Finding]:
        """With the defect that makes it low, if it is."""
        limits, normality = self.limits[place], float(self.normalities[place])
        least = None if limits.abnormality is None else round(1 - limits.abnormality, 6)
        details = {
            measure: round(float(self._value(measure, place)), 2)
            for measure, _, roles in MEASURED_KINDS.values()
            if self.views.roles[self.rows[place]] in roles and measure != "solder_ball_mm"
        }
        verdict: Verdict = "pass"
        if least is not None and normality < least:
            sure = normality < least * SURE_SHARE and self.views.designed
            verdict = "fail" if sure else "review"
        confidence = round(normality if verdict == "pass" else 1 - normality, 3)
        finding = Finding(
            "normality", verdict, box, round(normality, 4), least, confidence=confidence
        )
        if verdict == "pass":
            return [replace(finding, details=details), *voids]
        kind = KINDS[self.risks[place].argmax()]
        cause = Finding(kind, verdict, box, reason=_REASONS.get(kind, ""), confidence=confidence)
        if kind in MEASURED_KINDS:
            measure, key, _ = MEASURED_KINDS[kind]
            value = abs(self._value(measure, place))
            value = round(float(1 / value if kind == "too_little_solder" else value), 2)
            limit, unit = getattr(limits, key), _UNITS[key.rpartition("_")[2]]
            cause = replace(cause, value=value, limit=limit, unit=unit)
        if any(each.kind == kind and each.verdict != "pass" for each in voids):
            return [replace(finding, details=details), *voids]
        return [replace(finding, details=details), cause, *(v for v in voids if v.kind != kind)]

    def _value(self, measure: str, place: int) -> float:
        value = self.values[measure][place]
        return 2**value if measure == "solder_factor" else value

    def _voids(self, place: int, box: tuple, mask: np.ndarray) -> list[Finding] | None:
        """None if a limit applies, and the joint is too small in the image."""
        limits, role = self.limits[place], self.views.roles[self.rows[place]]
        flat = role in ("ball", "thermal")
        total = limits.void_percent if flat else limits.terminal_void_percent
        largest = limits.largest_void_percent if flat else None
        corners, middle = self.corners_px[place], self.corners_px[place].mean(axis=0)
        outline = middle + (corners - middle) * (1.5 if role == "ball" else 1)  # it overhangs
        large = (box[2] - box[0]) * (box[3] - box[1]) >= MIN_JOINT_AREA_PX / 3
        voiding = measure_voids(mask, outline) if large and role != "pin" else None
        if voiding is None:
            return [] if role == "pin" or (total is None and largest is None) else None
        findings = void_findings(voiding, box, total, largest)
        risk = self.risks[place, KINDS.index("void")]
        if flat and findings[0].verdict == "fail" and risk < _LIKELY_VOID:
            reason = "the mask may have taken vias or other parts for voids"
            findings[0] = replace(findings[0], verdict="review", reason=reason)
        return findings


def pad_corners_px(views: JointViews, matrices: Matrices, rows: np.ndarray) -> np.ndarray:
    frames = views.frames_px(matrices, rows)
    halves = (frames[:, 1:] - frames[:, :1]) * (views.sizes_mm / views.spans_mm)[rows, :, None]
    return frames[:, :1] + _AROUND_A_PAD @ halves


def around_pads(
    corners_px: list[np.ndarray], shape: tuple[int, ...], pixel_mm: float
) -> np.ndarray:
    """1 on and close to the pads. Other metal may look like solder, and is none of theirs."""
    near = np.zeros(shape, np.uint8)
    pads = [corners for group in corners_px for corners in group.astype(np.int32)]
    for corners in pads:
        cv2.fillConvexPoly(near, corners, 1)
    return cv2.polylines(near, pads, True, 1, max(1, round(2 * _BEYOND_A_PAD_MM / pixel_mm)))
