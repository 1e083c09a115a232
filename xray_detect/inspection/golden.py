"""Compares a radiograph with that of a good board, where there is no design."""

import math
from dataclasses import replace

import numpy as np

from dataset_gen.detections import Detections
from dataset_gen.geometry import bounds, transform
from dataset_gen.radiograph import Radiograph
from dataset_gen.register.raster import Picture, corners, scale_at
from xray_detect.inspection.findings import Finding
from xray_detect.inspection.golden_alignment import Aligner, shared_view
from xray_detect.inspection.golden_comparison import Comparison
from xray_detect.inspection.golden_difference import Difference, area_of
from xray_detect.inspection.golden_placement import Scale
from xray_detect.inspection.limits import Limits

_VIEW_PX_PER_MM = 12.0
_LEAST_VIEW_SIDE_PX = 300


class Golden:
    """Keep it for further images."""

    def __init__(self, radiograph: Radiograph, parts: Detections) -> None:
        self._picture, self._parts = Picture(radiograph.pixels), parts[~parts.ignored]
        self._aligner = Aligner(self._picture)
        self._dense_is_bright = _parts_are_bright(radiograph.pixels, self._parts)

    def align(self, radiograph: Radiograph) -> np.ndarray:
        """The homography from the golden image to this one. Raises InputError for another board."""
        return self._aligner.align(Picture(radiograph.pixels))

    def compare(
        self,
        radiograph: Radiograph,
        parts: Detections,
        homography: np.ndarray,
        limits: Limits,
        pixel_size_mm: float | None,
        scale_is_estimate: bool,
    ) -> list[Finding]:
        """`parts` and the pixel size are the radiograph's, and the findings are in its pixels."""
        picture = Picture(radiograph.pixels)
        side_px = math.sqrt(radiograph.pixels.size)
        zoom = max(_VIEW_PX_PER_MM * (pixel_size_mm or 1), _LEAST_VIEW_SIDE_PX / side_px)
        middle = np.divide(self._picture.size, 2)
        to_view, size = shared_view(
            self._picture, picture, homography, most_zoom=zoom * scale_at(homography, middle)
        )
        from_picture = to_view @ np.linalg.inv(homography)
        to_picture = np.linalg.inv(from_picture)
        view_mm = pixel_size_mm and pixel_size_mm * scale_at(to_picture, np.divide(size, 2))
        difference = Difference(
            self._picture, picture, (to_view, from_picture), size, self._dense_is_bright
        )
        comparison = Comparison(
            difference,
            _mapped(self._parts, to_view),
            _mapped(parts[~parts.ignored], from_picture),
            limits,
            Scale(view_mm, scale_is_estimate),
        )
        findings = []
        for finding in comparison.findings():
            box = transform(to_picture, corners(finding.box_xyxy_px)).clip(0, picture.size)
            findings.append(replace(finding, box_xyxy_px=bounds(box)))
        return findings


def _mapped(parts: Detections, matrix: np.ndarray) -> Detections:
    boxes = [bounds(transform(matrix, corners(box))) for box in parts.boxes_xyxy_px]
    return parts.with_boxes(np.reshape(boxes, (-1, 4)))


def _parts_are_bright(pixels: np.ndarray, parts: Detections) -> bool:
    """A part is denser than the board around it."""
    votes = 0.0
    for box in parts.boxes_xyxy_px:
        margin_px = 1 + round(0.4 * min(box[2:] - box[:2]))
        inner, outer = pixels[area_of(box, 0)], pixels[area_of(box, margin_px)]
        votes += np.sign(inner.mean() - outer.mean()) if inner.size else 0
    return bool(votes > 0)
