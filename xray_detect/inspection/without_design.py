"""Finds the joints of the parts that the detector saw, with no design, and judges them."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from dataset_gen.board import Board, Component, Pad
from dataset_gen.detections import Detections
from dataset_gen.geometry import BoxXYXY, bounds, box_areas, placement, rectangle, transform
from dataset_gen.register.raster import corners
from dataset_gen.simulate.scene import SIDES
from dataset_gen.terminals import Terminals
from xray_detect.inference.joint_views import JointViews, Matrices
from xray_detect.inspection.ensemble import MeasuredJoints
from xray_detect.inspection.findings import Finding
from xray_detect.inspection.joints import joint_findings

_SMALLEST_JOINT_MM = 0.15
_MARGIN_MM = 0.1
_TWO_ENDED = ("resistor", "capacitor", "led", "diode", "inductor", "polar_capacitor")
_LYING_SQUARE = 1.5  # such a part's box is at least so elongated, unless it lies askew
_END_SHARE = 0.32  # of its length
_BELIEVED = 0.5


class SeenParts:
    """Parts as if they were a design, whose mm are those of the image that they were seen in."""

    def __init__(self, parts: Detections, mask: np.ndarray, px_per_mm: float) -> None:
        self._to_px = placement(0, 0, scale=px_per_mm)
        terminals = [Terminals.of(part) for part in _components(parts, mask, px_per_mm)]
        self._unclear = [each.part for each in terminals if len(each) < 2]
        soldered = [each for each in terminals if len(each) >= 2]
        board = Board("", tuple(each.part for each in soldered))
        self.views = JointViews(board, soldered, designed=False) if soldered else None

    def matrices(self, homography: np.ndarray | None = None) -> Matrices:
        """To the pixels of that image or, through a homography, of another."""
        return dict.fromkeys(SIDES, self._to_px if homography is None else homography @ self._to_px)

    def findings(
        self, joints: MeasuredJoints | None, matrices: Matrices, mask: np.ndarray
    ) -> Iterator[Finding]:
        def box_of(part: Component) -> BoxXYXY:
            points = transform(matrices["top"], corners(part.box_xyxy_mm))
            return bounds(points.clip(0, mask.shape[::-1]))

        for part in self._unclear:
            reason = "its joints cannot be made out; give the design, or magnify more"
            yield Finding(
                "unmeasured", "review", box_of(part), class_name=part.class_name, reason=reason
            )
        for number, terminals in enumerate(self.views.parts if self.views and joints else ()):
            assert joints is not None
            if not len(places := joints.of_part(number)):
                continue
            found = joint_findings(joints, places, mask)
            kind, belief, _ = joints.fault(places, terminals)
            if belief > _BELIEVED and terminals.is_chip:
                box, reason = box_of(terminals.part), "judged by its joints, with no design"
                found = iter([Finding(kind, "review", box, reason=reason, confidence=belief)])
            yield from (replace(each, class_name=terminals.part.class_name) for each in found)


def _components(parts: Detections, mask: np.ndarray, px_per_mm: float) -> list[Component]:
    boxes, components = parts.boxes_xyxy_px / px_per_mm, []
    pieces = _pieces_of_solder(boxes, mask, px_per_mm)
    for name, pads, (x0, y0, x1, y1) in zip(parts.class_names.tolist(), pieces, boxes.tolist()):
        x, y, width, height = (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0
        length, breadth = max(width, height), min(width, height)
        if name in _TWO_ENDED and length > _LYING_SQUARE * breadth:  # its box says where they are
            turn_deg, reach = 90 * (height > width), length * (1 - _END_SHARE) / 2
            ends = transform(placement(x, y, turn_deg), [(-reach, 0), (reach, 0)]).tolist()
            pads = [Pad("", u, v, length * _END_SHARE, breadth * 0.9, turn_deg) for u, v in ends]
        body = rectangle(x, y, width, height)
        components.append(Component("", name, "", x, y, pads=tuple(pads), body_mm=body))
    return components


def _pieces_of_solder(boxes_mm: np.ndarray, mask: np.ndarray, px_per_mm: float) -> list[list[Pad]]:
    """Each is a pad of the smallest part whose box holds its middle."""
    pads: list[list[Pad]] = [[] for _ in boxes_mm]
    areas, low, high = (
        box_areas(boxes_mm),
        boxes_mm[:, :2] - _MARGIN_MM,
        boxes_mm[:, 2:] + _MARGIN_MM,
    )
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, size, turn_deg = cv2.minAreaRect(outline)
        (x, y), (width, height) = np.add(centre, 0.5) / px_per_mm, np.add(size, 1) / px_per_mm
        holds = ((low < (x, y)) & (high > (x, y))).all(axis=1) & (areas > width * height)
        if holds.any() and min(width, height) >= _SMALLEST_JOINT_MM:
            owner = np.where(holds, areas, np.inf).argmin()
            pads[owner].append(Pad("", x, y, width, height, -turn_deg))
    return pads
