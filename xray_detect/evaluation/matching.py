"""Pairs detections with true parts, to say what a user sees at one threshold."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.geometry import box_areas, box_ious, box_overlaps

MATCH_IOU = 0.5


class Matches(NamedTuple):
    """One entry for each detection."""

    truth_rows: np.ndarray  # the part whose box it has, or -1
    right: np.ndarray  # whether it has that part's class too
    counted: np.ndarray  # False for one that is not right and lies mostly on an ignored part


def match(truth: Detections, found: Detections) -> Matches:
    """Surer detections choose first; those left over may then pair with a part of another class."""
    ious = box_ious(found.boxes_xyxy_px, truth.boxes_xyxy_px) * ~truth.ignored
    alike = found.class_names[:, None] == truth.class_names
    rows, order = np.full(len(found), -1), np.argsort(-found.scores, kind="stable")
    right = np.zeros(len(found), bool)
    for same_class in (True, False):
        for index in order[(rows[order] < 0) & (ious[order] >= MATCH_IOU).any(axis=1)]:
            choices = ious[index] * (alike[index] == same_class)
            if choices.max() >= MATCH_IOU:
                rows[index], right[index] = choices.argmax(), same_class
                ious[:, rows[index]] = 0
    on_ignored = box_overlaps(found.boxes_xyxy_px, truth.boxes_xyxy_px[truth.ignored])
    excused = (on_ignored > box_areas(found.boxes_xyxy_px)[:, None] / 2).any(axis=1)
    return Matches(rows, right, right | ~excused)


def pairings(
    truth: Detections, found: Detections
) -> Iterator[tuple[np.ndarray, str | None, str | None, float]]:
    """Box, true class, class found and score: of each detection that counts, and of each miss."""
    matches = match(truth, found)
    for index in np.flatnonzero(matches.counted):
        row = matches.truth_rows[index]
        true_class = str(truth.class_names[row]) if row >= 0 else None
        box, name = found.boxes_xyxy_px[index], str(found.class_names[index])
        yield box, true_class, name, float(found.scores[index])
    for row in np.setdiff1d(np.flatnonzero(~truth.ignored), matches.truth_rows[matches.counted]):
        yield truth.boxes_xyxy_px[row], str(truth.class_names[row]), None, math.nan
