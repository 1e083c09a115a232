"""Finds the joints of the parts that the detector saw, in the solder mask, and judges them."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from dataset_gen.board import Board, Component, Pad
from dataset_gen.detections import Detections
from dataset_gen.geometry import bounds, box_areas, placement, rectangle
from dataset_gen.simulate.scene import SIDES
from dataset_gen.terminals import Terminals
from xray_detect.inference.joint_views import JointViews, Sampler
from xray_detect.inspection.findings import Finding
from xray_detect.inspection.joints import Ensemble, MeasuredJoints
from xray_detect.inspection.limits import Limits

_SMALLEST_JOINT_MM = 0.15
_MARGIN_MM = 0.1


def joint_findings(
    parts: Detections,
    mask: np.ndarray,
    image: Sampler,
    px_per_mm: float,
    ensemble: Ensemble,
    limits: Limits,
) -> Iterator[Finding]:
    terminals = [Terminals.of(part) for part in _components(parts, mask, px_per_mm)]
    for each, box in zip(terminals, parts.boxes_xyxy_px):
        if len(each) < 2:
            reason = "its joints cannot be made out; give the design, or magnify more"
            where, name = bounds(box.reshape(2, 2)), each.part.class_name
            yield Finding("unmeasured", "review", where, class_name=name, reason=reason)
    if not (soldered := [each for each in terminals if len(each)]):
        return
    board = Board("", tuple(each.part for each in soldered))
    views, to_px = JointViews(board, soldered, designed=False), placement(0, 0, scale=px_per_mm)
    matrices, rows = dict.fromkeys(SIDES, to_px), np.arange(len(views.roles))
    readings = ensemble.read(views, image, matrices, rows)
    joints = MeasuredJoints.of(views, rows, readings, matrices, limits)
    for number, each in enumerate(soldered):
        for finding in joints.findings(joints.of_part(number), mask):
            yield replace(finding, class_name=each.part.class_name)


def _components(parts: Detections, mask: np.ndarray, px_per_mm: float) -> list[Component]:
    """Each piece of solder is a pad of the smallest part whose box holds its middle."""
    boxes = parts.boxes_xyxy_px / px_per_mm
    pads: list[list[Pad]] = [[] for _ in boxes]
    areas = box_areas(boxes)
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, size, turn_deg = cv2.minAreaRect(outline)
        (x, y), (width, height) = np.add(centre, 0.5) / px_per_mm, np.add(size, 1) / px_per_mm
        holds = ((boxes[:, :2] - _MARGIN_MM < (x, y)) & (boxes[:, 2:] + _MARGIN_MM > (x, y))).all(1)
        holds &= areas > width * height
        if holds.any() and min(width, height) >= _SMALLEST_JOINT_MM:
            owner = np.where(holds, areas, np.inf).argmin()
            pads[owner].append(Pad("", x, y, width, height, -turn_deg))
    return [
        Component(
            "",
            name,
            "",
            x0,
            y0,
            pads=tuple(own),
            body_mm=rectangle((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0),
        )
        for name, own, (x0, y0, x1, y1) in zip(parts.class_names.tolist(), pads, boxes.tolist())
    ]
