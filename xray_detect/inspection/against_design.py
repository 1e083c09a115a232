"""Inspects a board that is placed on its design: presence, placement and joints of each part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dataset_gen.board import Board, Component
from dataset_gen.detections import Detections
from dataset_gen.geometry import BoxXYXY, bounds, transform
from dataset_gen.register.fitted import Presence
from dataset_gen.terminals import Pose, Terminals
from dataset_gen.workmanship import PartLimits
from xray_detect.inference.joint_views import JointViews, Matrices
from xray_detect.inspection.ensemble import Fault, MeasuredJoints
from xray_detect.inspection.findings import Finding, Verdict
from xray_detect.inspection.joints import joint_findings
from xray_detect.inspection.limits import Limits
from xray_detect.inspection.placement import FittedPose, fit_pose, placement_findings, unshrunk
from xray_detect.inspection.sightings import Sightings

_BELIEVED = 0.5  # after calibration
_LIKELY = 0.4  # before it
_DOUBTED = 0.3  # a chance of being missing that an empty footprint's other signs make up for
_CONCEIVABLE = 0.005  # below this chance, a leadless package needs no second witness
_SUSPECTED, _LONE_JOINT_DOUBT = 0.1, 0.6  # a mean over few joints must be higher
_LEADLESS = ("qfn", "bga")
_ICS = ("sot", "sop", "qfp", *_LEADLESS)
_ASTRAY_MM = 0.25
_LEADLESS_DIODE_MM = 1.5  # with its pads; the smallest with leads, SOD-523, takes more
_FAULT_REASONS = {
    "missing": "no part on the footprint",
    "tombstone": "the part stands on one end",
    "on_edge": "the part stands on its edge",
}


class Design:
    """A board with its joints laid out. Keep it for further images."""

    def __init__(self, board: Board) -> None:
        self.board = board
        terminals = [Terminals.of(part) for part in board.components]
        with_joints = [row for row, each in enumerate(terminals) if len(each) and each.part.fitted]
        self.numbers = {row: number for number, row in enumerate(with_joints)}  # in `views`
        self.views = JointViews(board, [terminals[r] for r in with_joints]) if with_joints else None
        # A placement table has no pads; they are then guessed from the names of the footprints.
        self.has_copper = bool(board.tracks or board.zones)

    def on_fitted_parts(self, presences: Sequence[Presence]) -> np.ndarray:
        """For each joint of `views`."""
        assert self.views is not None
        return np.array([presences[row].fitted for row in self.numbers])[self.views.owners]

    def boxes(self, matrices: Matrices) -> Detections:
        parts = self.board.components
        return Detections.of_components(parts, [matrices[part.side] for part in parts])


@dataclass(frozen=True, eq=False)
class PlacedBoard:
    """One copy of a design in an image, with all that was measured on it."""

    design: Design
    matrices: Matrices
    presences: Sequence[Presence]
    joints: MeasuredJoints | None  # those in view
    sightings: Sightings
    solder_mask: np.ndarray
    limits: Limits

    def findings(self) -> list[Finding]:
        findings, unseen, claimed = [], [], set[int]()
        for row, part in enumerate(self.design.board.components):
            if not self.sightings.expected[row] or self.limits.skips(part.class_name, part.ref):
                continue
            number = self.design.numbers.get(row)
            places = (
                self.joints.of_part(number)
                if self.joints and number is not None
                else np.zeros(0, int)
            )
            if number is not None and not len(places):
                unseen.append(part.ref)
                continue
            own = self._of_part(row, places, claimed) if len(places) else self._padless(row)
            if part.size_guessed and not self.design.has_copper:
                own = map(_unproven, own)
            findings += [replace(each, ref=part.ref, class_name=part.class_name) for each in own]
        findings += self._unexpected(claimed)
        if unseen:
            whole = (0, 0, self.solder_mask.shape[1], self.solder_mask.shape[0])
            reason = f"{len(unseen)} of the design's parts are outside the picture"
            findings.append(
                Finding("unmeasured", "review", whole, reason=reason, details={"refs": unseen})
            )
        return findings

    def _box(self, row: int) -> BoxXYXY:
        return bounds(
            self.sightings.designed.boxes_xyxy_px[row]
            .reshape(2, 2)
            .clip(0, self.solder_mask.shape[::-1])
        )

    def _padless(self, row: int) -> Iterator[Finding]:
        reason = "the design gives this part no soldered pad"
        yield Finding("unmeasured", "review", self._box(row), reason=reason)

    def _of_part(self, row: int, places: np.ndarray, claimed: set[int]) -> Iterator[Finding]:
        assert self.joints is not None
        joints, box, number = self.joints, self._box(row), self.design.numbers[row]
        terminals, limits = joints.views.parts[number], joints.limits[places[0]]
        clear = places[~joints.hidden[places]]
        if not len(clear):
            yield Finding("unmeasured", "review", box, reason="hidden behind something dense")
            return
        if len(places) < len(terminals):
            reason = f"{len(terminals) - len(places)} of its joints are outside the picture"
            yield Finding("unmeasured", "review", box, reason=reason)
        fault, pose = joints.fault(clear, terminals), self._pose(number, clear)
        if moved := self._seen_elsewhere(row, clear, pose, limits):
            claimed.add(moved[0])
            found = placement_findings(terminals, FittedPose(moved[1]), limits, box)
            yield from (each for each in found if each.kind != "rotation")
            return
        if faulty := self._fault_finding(row, fault, box):
            excused = faulty.kind == "missing" and not limits.missing
            yield replace(faulty, verdict="pass") if excused else faulty
            return
        if limits.missing and (doubt := self._doubt_of_presence(row, fault, len(clear))):
            yield Finding("missing", "review", box, reason=doubt)
        else:
            yield Finding("missing", "pass", box)
        if limits.wrong_package and (seen := self.sightings.other_package(row)):
            yield from _wrong_package(terminals.part, seen, box)
        if pose:
            yield from placement_findings(terminals, pose, limits, box)
        yield from joint_findings(joints, places, self.solder_mask)

    def _pose(self, number: int, clear: np.ndarray) -> FittedPose | None:
        """None for a part that only pins hold."""
        assert self.joints is not None
        joints, views = self.joints, self.joints.views
        if not len(movable := clear[views.roles[joints.rows[clear]] != "pin"]):
            return None
        rows = joints.rows[movable]
        readings = joints.readings.of(movable)
        moves, deviations = readings.moves_mm(views.spans_mm[rows])
        own = rows - views.rows_of(number)[0]
        fitted = fit_pose(views.parts[number], own, unshrunk(moves, deviations), deviations)
        return replace(fitted, misplaced=float(readings.chance("misplaced").mean()))

    def _seen_elsewhere(
        self, row: int, clear: np.ndarray, pose: FittedPose | None, limits: PartLimits
    ) -> tuple[int, Pose] | None:
        """A part that lies too far off for the views of its joints to show where."""
        assert self.joints is not None
        if (number := self.sightings.elsewhere.get(row)) is None:
            return None
        gone = self.joints.readings.of(clear).chance("missing").mean() > _DOUBTED
        astray = pose is not None and abs(pose.pose.shift_mm) > _ASTRAY_MM
        if not (gone or astray or self.sightings.is_plain(row, number)):
            return None
        boxes = (
            self.sightings.designed.boxes_xyxy_px[row],
            self.sightings.seen.boxes_xyxy_px[number],
        )
        to_board = np.linalg.inv(self.matrices[self.design.board.components[row].side])
        designed, seen = transform(to_board, np.reshape(boxes, (2, 2, 2)).mean(axis=1)) @ (1, 1j)
        too_far = abs(seen - designed) > (limits.offset_mm or np.inf)
        return (number, Pose(complex(seen - designed))) if too_far else None

    def _fault_finding(self, row: int, fault: Fault, box: BoxXYXY) -> Finding | None:
        (kind, belief, chance), presence = fault, self.presences[row]
        empty, seen = not presence.fitted, self.sightings.in_place(row)
        if not (chance > _LIKELY or (empty and chance > _DOUBTED)):
            return None
        contradicted = seen and kind == "missing"  # the detector sees one that stands up, too
        verdict: Verdict = (
            "fail" if (empty or belief > _BELIEVED) and not contradicted else "review"
        )
        reason = presence.value if empty and kind == "missing" else _FAULT_REASONS[kind]
        return Finding(
            kind,
            verdict,
            box,
            reason=reason,
            confidence=None if empty else round(chance, 3),
        )

    def _doubt_of_presence(self, row: int, fault: Fault, joint_count: int) -> str | None:
        """What speaks against a part that the ensemble finds in its joints."""
        presence, part = self.presences[row], self.design.board.components[row]
        if fault.chance > _SUSPECTED + _LONE_JOINT_DOUBT / joint_count:
            return "its joints look somewhat as if no part lay on them"
        if not presence.fitted:
            doubt = f"{presence.value}, although its joints look as if it were there"
        elif part.class_name in _LEADLESS and fault.chance > _CONCEIVABLE:
            doubt = "its solder is there, but the package is not seen"
        else:
            return None
        return None if self.sightings.in_place(row) else doubt

    def _unexpected(self, claimed: set[int]) -> Iterator[Finding]:
        seen, parts = self.sightings.seen, self.design.board.components
        x0, y0, x1, y1 = self.design.board.box_xyxy_mm
        for number, row in self.sightings.strangers():
            box = bounds(seen.boxes_xyxy_px[number].reshape(2, 2))
            x, y = transform(
                np.linalg.inv(self.matrices["top"]), np.reshape(box, (2, 2)).mean(axis=0)
            )
            name, ref = str(seen.class_names[number]), None if row is None else parts[row].ref
            if number in claimed or not (x0 < x < x1 and y0 < y < y1):
                continue
            if self.limits.for_part(name, ref).unexpected:
                # Paste that reflowed on an empty footprint looks much like a resistor.
                sure = name != "resistor" or (row is not None and self.presences[row].fitted)
                reason = f"a {name} where the design " + ("fits none" if ref else "has no part")
                yield Finding(
                    "unexpected",
                    "fail" if sure else "review",
                    box,
                    ref=ref,
                    class_name=name,
                    reason=reason,
                    confidence=round(float(seen.scores[number]), 3),
                )


def _wrong_package(part: Component, seen: str, box: BoxXYXY) -> Iterator[Finding]:
    # A capacitor of a few pF is as faint as a resistor, and a leadless diode nearly as dense.
    designed = part.class_name
    if (designed, seen) == ("capacitor", "resistor") and not part.is_dense_capacitor:
        return
    x0, y0, x1, y1 = part.box_xyxy_mm
    if (designed, seen) == ("diode", "capacitor") and max(x1 - x0, y1 - y0) < _LEADLESS_DIODE_MM:
        return
    dense_chip = seen == "capacitor" and designed in ("resistor", *_ICS)
    sure = dense_chip or (seen in _ICS and designed in ("resistor", "capacitor"))
    reason = f"it looks like a {seen}, and the design has a {designed}"
    yield Finding("wrong_package", "fail" if sure else "review", box, reason=reason)


def _unproven(finding: Finding) -> Finding:
    if finding.verdict != "fail":
        return finding
    return replace(
        finding, verdict="review", reason="the design gives no pads, so they are guessed"
    )
