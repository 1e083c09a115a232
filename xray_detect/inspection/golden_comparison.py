"""Says of each part of the golden image whether it is there, and where.

The detector misses and invents too many parts to be believed alone, and two pictures of good boards
differ in too many places. So a part fails only where both say the same, or where a move of the part
explains the difference. Any other clear difference is left to review.
"""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.geometry import BoxXYXY, bounds, box_areas, box_ious, transform
from dataset_gen.register.raster import corners
from dataset_gen.workmanship import PartLimits
from xray_detect.inspection.findings import Finding, Verdict
from xray_detect.inspection.golden_difference import Difference, area_of
from xray_detect.inspection.golden_moves import Move, best_move, lead_pitch_px, slight_move
from xray_detect.inspection.golden_placement import Scale, move_findings
from xray_detect.inspection.limits import Limits

_EXPLAINED_MARGIN_PX = 8
_REACH_PX = 24
_LEAST_SEEN_SHARE = 0.6
_SOME_UNREST, _CLEAR_UNREST = 1.5, 2.5
_SAME_EDGES, _OTHER_EDGES = 0.7, 0.55  # correlations
_LEAST_SURPRISE, _SURPRISE_OVER_USUAL = 1.5, 4.0
_LIKELY_MOVE, _SURE_MOVE = 0.24, 0.42  # evidence
_GONE_SHARE = 0.3
_SURE_SCORE = 0.7
_SAME_PLACE_IOU, _SAME_BOX_IOU = 0.4, 0.6
_OTHER_SIZE_OCTAVES = (0.7, 2.3)  # in area; chip sizes are an octave and more apart
_CENTRED = 0.15  # of the part's size
_UNLIKE_SURPRISE, _PATCH_SURPRISE = 1.5, 1.8  # times the threshold


class Comparison:
    """All boxes are in the view of the difference."""

    def __init__(
        self,
        difference: Difference,
        expected: Detections,
        seen: Detections,
        limits: Limits,
        scale: Scale,
    ) -> None:
        self._difference, self._limits, self._scale = difference, limits, scale
        shown = np.array([self._is_shown(box) for box in expected.boxes_xyxy_px], bool)
        self._expected, self._unseen, self._seen = expected[shown], expected[~shown], seen
        self._ious = box_ious(self._expected.boxes_xyxy_px, seen.boxes_xyxy_px)
        # A few made-up quiet ones, so that the only part of a close-up is not its own measure.
        usual = np.median([*map(self._surprise, self._expected.boxes_xyxy_px), 0, 0, 0])
        self._threshold = max(_LEAST_SURPRISE, _SURPRISE_OVER_USUAL * float(usual))
        self._unexplained = difference.surprise / self._threshold
        self._settled = np.zeros(difference.surprise.shape, bool)  # reported, or skipped
        self._taken = np.empty((0, 4))  # the boxes that parts have moved to
        self._claimed: set[int] = set()  # of the parts seen

    def findings(self) -> Iterator[Finding]:
        moves = [self._likely_move(_as_box(box)) for box in self._expected.boxes_xyxy_px]
        # In a row of like parts, one that has moved belongs to the nearest of the empty places.
        for row in np.argsort([np.hypot(*move.shift_px) if move else 0 for move in moves]).tolist():
            name = str(self._expected.class_names[row])
            if self._limits.skips(name, None):
                self._explain(self._expected.boxes_xyxy_px[row])
            else:
                own = self._of_part(row, name, moves[row], self._limits.for_part(name, None))
                yield from (replace(finding, class_name=name) for finding in own)
        yield from self._unexpected()
        yield from self._patches()
        if len(self._unseen):
            reason = f"{len(self._unseen)} parts of the golden board are outside the picture"
            whole = (0, 0, *self._unexplained.shape[::-1])
            yield Finding("unmeasured", "review", bounds(corners(whole)), reason=reason)

    def _of_part(self, row: int, name: str, move: Move | None, limits: PartLimits) -> list[Finding]:
        difference, box = self._difference, _as_box(self._expected.boxes_xyxy_px[row])
        area, edges = area_of(box), (difference.golden_edges, difference.edges)
        move, sure = self._witnessed(box, move) if move else (None, False)
        if self._unrest(box) > _CLEAR_UNREST:
            fault = self._other_package(row, limits) or (not sure and self._absence(row, limits))
            if fault:
                self._explain(box)
                return [fault]
        if not move and self._differs(box, _UNLIKE_SURPRISE):  # an empty footprint may pass for it
            self._explain(box)
            return [Finding("differs", "review", box, reason="unlike the golden image's part")]
        found = move or slight_move(*edges, area)
        pitches = [lead_pitch_px(each) for each in (edges[0][area], edges[0][area].T)]
        findings = list(move_findings(name, box, found, pitches, limits, self._scale))
        passed = all(finding.verdict == "pass" for finding in findings)
        if move:  # what remains of a small move may still be something else
            for place in (box, _moved(box, move)):
                self._explain(place, 0.5 if passed else 0)
        if not passed and not sure:
            reason = "the pictures leave doubt that it is this part that has moved"
            findings = [
                replace(each, verdict="review", reason=reason) if each.verdict == "fail" else each
                for each in findings
            ]
        return [Finding("missing", "pass", box), *findings]

    def _likely_move(self, box: BoxXYXY) -> Move | None:
        if self._unrest(box) < _SOME_UNREST:
            return None
        difference = self._difference
        move = best_move(difference.golden_edges, difference.edges, area_of(box), _REACH_PX)
        return move if move.evidence > _LIKELY_MOVE else None

    def _witnessed(self, box: BoxXYXY, move: Move) -> tuple[Move | None, bool]:
        """The move, unless what is seen speaks against it, and whether it is sure."""
        places = np.array([box, _moved(box, move)])
        if (box_ious(places[1:], self._taken) > _SAME_BOX_IOU).any():
            return None, False
        here, there = box_ious(places, self._seen.boxes_xyxy_px)
        witnessed = there.max(initial=0) > max(_SAME_BOX_IOU, here.max(initial=0))
        if witnessed:
            self._claimed.add(int(there.argmax()))
        elif here.max(initial=0) > max(_SAME_BOX_IOU, 2 * there.max(initial=0)):
            return None, False  # it is seen where it was, so a neighbour made the change
        self._taken = np.vstack([self._taken, places[1:]])
        return move, (witnessed or move.evidence > _SURE_MOVE) and self._has_changed(box)

    def _other_package(self, row: int, limits: PartLimits) -> Finding | None:
        """That a part of another size, and not a neighbour, is seen in its place."""
        seen, box = self._seen, _as_box(self._expected.boxes_xyxy_px[row])
        if self._ious[row].max(initial=0) > _SAME_BOX_IOU or not self._differs(box):
            return None
        centres = seen.boxes_xyxy_px.reshape(-1, 2, 2).mean(axis=1)
        off_centre = abs(centres - corners(box).mean(axis=0)) / np.ptp(corners(box), axis=0)
        ratios = box_areas(seen.boxes_xyxy_px) / box_areas(np.array(box))
        octaves = abs(np.log2(ratios + 1e-9))
        others = (off_centre < _CENTRED).all(axis=1) & (seen.scores > _SURE_SCORE)
        others &= (octaves > _OTHER_SIZE_OCTAVES[0]) & (octaves < _OTHER_SIZE_OCTAVES[1])
        others[list(self._claimed)] = False  # a part that has turned has a larger box too
        for number in np.flatnonzero(others & (self._ious.max(axis=0) < _SAME_BOX_IOU)).tolist():
            self._claimed.add(number)
            self._explain(seen.boxes_xyxy_px[number])
            reason = f"a {seen.class_names[number]} of {ratios[number]:.1f} times the area is there"
            verdict = _verdict(limits.wrong_package, self._is_sure(row))
            return Finding("wrong_package", verdict, box, reason=reason)
        return None

    def _absence(self, row: int, limits: PartLimits) -> Finding | None:
        """That the detector no longer sees it, or that it has faded; both together fail it."""
        box, overlap = _as_box(self._expected.boxes_xyxy_px[row]), self._ious[row].max(initial=0)
        unseen = self._is_sure(row) and overlap < _SAME_PLACE_IOU
        faded = self._differs(box) and self._difference.thinned(area_of(box)) > _GONE_SHARE
        if overlap > _SAME_BOX_IOU or not (unseen or faded):
            return None
        reason = "the golden image has a part here"
        return Finding("missing", _verdict(limits.missing, unseen and faded), box, reason=reason)

    def _unexpected(self) -> Iterator[Finding]:
        seen = self._seen
        strangers = self._ious.max(axis=0, initial=0) < _SAME_PLACE_IOU
        for number in set(np.flatnonzero(strangers).tolist()) - self._claimed:
            box, name = _as_box(seen.boxes_xyxy_px[number]), str(seen.class_names[number])
            if not self._is_shown(box) or _high(self._unexplained[area_of(box)]) < 1:
                continue
            if self._difference.thickened(area_of(box)) > _GONE_SHARE:
                self._explain(box)
                limits, sure = (
                    self._limits.for_part(name, None),
                    seen.scores[number] > _SURE_SCORE and self._has_changed(box),
                )
                verdict, reason = (
                    _verdict(limits.unexpected, sure),
                    "the golden image has none here",
                )
                yield Finding("unexpected", verdict, box, class_name=name, reason=reason)

    def _patches(self) -> Iterator[Finding]:
        """What no part accounts for. Captions and clamps lie beyond the parts, and are left out."""
        among_parts = np.full(self._unexplained.shape, not len(self._expected), np.uint8)
        if len(self._expected):
            points = np.concatenate([corners(box) for box in self._expected.boxes_xyxy_px])
            cv2.fillConvexPoly(among_parts, cv2.convexHull(points.astype(np.int32)), 1)
        peaks = (self._unexplained > _PATCH_SURPRISE) * among_parts
        joined = cv2.dilate(peaks, np.ones((11, 11), np.uint8))
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(joined)[2][1:].tolist():
            box = x, y, x + width, y + height
            is_halo = self._settled[area_of(box, 0)].any()
            if not is_halo and self._has_changed(box, _SAME_EDGES):
                reason = "unlike the golden image, in a way that no part accounts for"
                yield Finding("differs", "review", box, reason=reason)

    def _is_sure(self, row: int) -> bool:
        """That the golden image has this part. One that no model gave has no score."""
        return not self._expected.scores[row] < _SURE_SCORE

    def _differs(self, box: BoxXYXY, factor: float = 1.0) -> bool:
        return self._surprise(box) > factor * self._threshold and self._has_changed(box)

    def _unrest(self, box: BoxXYXY) -> float:
        unrest = self._difference.unrest[area_of(box)]
        return _high(unrest) if self._has_changed(box, _SAME_EDGES) else 0.0

    def _has_changed(self, box: BoxXYXY, most_likeness: float = _OTHER_EDGES) -> bool:
        """Between pictures that were filtered differently, only the edges can be believed."""
        difference = self._difference
        return difference.filtered_alike or difference.likeness(area_of(box)) < most_likeness

    def _is_shown(self, box: BoxXYXY) -> bool:
        shown = self._difference.in_view[area_of(box, 0)]
        return min(shown.shape) > 1 and shown.sum() > _LEAST_SEEN_SHARE * box_areas(np.array(box))

    def _surprise(self, box: BoxXYXY) -> float:
        return _high(self._difference.surprise[area_of(box)])

    def _explain(self, box: BoxXYXY, remaining: float = 0.0) -> None:
        area = area_of(box, _EXPLAINED_MARGIN_PX)
        self._settled[area] |= not remaining
        lowered = self._difference.surprise[area] * (remaining / self._threshold)
        self._unexplained[area] = np.minimum(self._unexplained[area], lowered)


def _verdict(checked: bool, sure: bool) -> Verdict:
    if not checked:
        return "pass"
    return "fail" if sure else "review"


def _high(values: np.ndarray) -> float:
    """The 90th percentile, quickly."""
    place = int(0.9 * values.size)
    return float(np.partition(values, place, axis=None)[place])


def _as_box(row: np.ndarray) -> BoxXYXY:
    return bounds(row.reshape(2, 2))


def _moved(box: BoxXYXY, move: Move) -> BoxXYXY:
    return bounds(transform(move.matrix(corners(box).mean(axis=0)), corners(box)))
