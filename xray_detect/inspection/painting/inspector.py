"""Judges an image by the blobs that a painted model finds in it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dataset_gen.geometry import BoxXYXY, bounds
from dataset_gen.radiograph import Radiograph
from xray_detect.inference.archive.stamp import digest_of
from xray_detect.inspection.findings import BACKGROUND, VOID, Finding, Inspection, judged
from xray_detect.inspection.limits import BlobLimits, Limits
from xray_detect.inspection.painting import DESCRIPTION_NAME, painted_model_folder
from xray_detect.inspection.painting.blobs import Blob, blobs_of, summary_of
from xray_detect.inspection.painting.model import load_model
from xray_detect.inspection.painting.picture import picture_of

_LISTED_BLOBS = 50  # of each class


class PaintedInspector:
    """`class_names` are the model's, for `Limits.check_names`; `fingerprint` changes with it."""

    def __init__(self, path: Path, limits: Limits | None = None) -> None:
        self._model, self._limits = load_model(path), limits or Limits()
        self.class_names = tuple(self._model.class_names)
        self.fingerprint = digest_of(painted_model_folder(path) / DESCRIPTION_NAME)[:16]

    def inspect(
        self, radiograph: Radiograph, path: Path | None = None, page: int = 0
    ) -> Inspection:
        """`path` and `page` say where the radiograph was read; a photograph's colours are there.

        Each class of defect gets the findings `blob_length` (mm) and `blob_area` (mm²) for its
        largest blob and for others over the limit, and `total_blob_area` (mm²). Without a known
        pixel size the values are in pixels, and a blob that has a limit in mm is for review. So is
        one of a class that has no limits at all, and an image unlike those that were taught.

        In `solder_mask`, blobs have the value of voids. Raises InputError for an image that is too
        large, or grey where the model needs colour.
        """
        model, limits = self._model, self._limits
        known = radiograph.pixel_size_mm and radiograph.pixel_size_source != "estimate"
        size_mm = radiograph.pixel_size_mm if known else None
        picture = picture_of(radiograph, path if model.uses_colour else None, page)
        found = model.segment(replace(picture, pixel_size_mm=size_mm))
        height, width = found.classes.shape
        whole = 0, 0, width, height
        findings, summary = [], {}
        mask = np.full_like(found.classes, BACKGROUND)
        sure = float(found.certainty.mean())
        for number, name in enumerate(model.class_names, 1):
            if name in model.good_classes or (own := limits.for_blobs(name)) is None:
                continue
            mask[found.classes == number] = VOID
            blobs = blobs_of(found.classes == number, found.certainty)
            measured = list(_findings(blobs, own, size_mm, whole, sure))
            if blobs and own == BlobLimits():
                reason = f"no limit is set; give {name} one under `blobs` in the limits file"
                measured[-1] = replace(measured[-1], verdict="review", reason=reason)
            findings += [
                replace(each, class_name=name, confidence=self._discounted(each.confidence))
                for each in measured
            ]
            summary[name] = summary_of(blobs, size_mm)
        if found.is_unfamiliar:
            reason = "it looks unlike the scans that were painted; check it, or paint on it too"
            findings.append(Finding("unfamiliar_image", "review", whole, reason=reason))
        return Inspection(
            findings,
            solder_mask=mask,
            pixel_size_mm=size_mm,
            pixel_size_source=radiograph.pixel_size_source if known else None,
            extras={"blobs": summary},
        )

    def _discounted(self, certainty: float | None) -> float | None:
        """Neighbours agree with each other even where the strokes were poor."""
        reliability = self._model.reliability
        return None if certainty is None or reliability is None else certainty * reliability


def _findings(
    blobs: Sequence[Blob], limits: BlobLimits, size_mm: float | None, whole: BoxXYXY, sure: float
) -> Iterator[Finding]:
    """The total comes last."""
    for kind, sizes_px, power, limit in (
        ("blob_length", [blob.length_px for blob in blobs], 1, limits.largest_mm),
        ("blob_area", [blob.area_px for blob in blobs], 2, limits.largest_mm2),
    ):
        ranked = sorted(zip(sizes_px, blobs), key=lambda pair: -pair[0])[:_LISTED_BLOBS]
        for rank, (size_px, blob) in enumerate(ranked):
            finding = _measured(kind, blob.box_xyxy_px, size_px, power, limit, size_mm)
            if not rank or finding.verdict == "fail":
                yield replace(finding, confidence=blob.certainty)
        if not blobs:
            yield replace(_measured(kind, whole, 0, power, limit, size_mm), confidence=sure)
    areas = [blob.area_px for blob in blobs]
    if blobs:
        whole = bounds(np.reshape([blob.box_xyxy_px for blob in blobs], (-1, 2)))
        sure = float(np.average([blob.certainty for blob in blobs], weights=areas))
    total = _measured("total_blob_area", whole, sum(areas), 2, limits.total_mm2, size_mm)
    yield replace(total, confidence=sure, details={"blobs": len(blobs)})


def _measured(
    kind: str, box: BoxXYXY, size_px: float, power: int, limit: float | None, size_mm: float | None
) -> Finding:
    squared = "²" * (power - 1)
    if size_mm or (not size_px and limit is not None):  # nothing is nothing at any scale
        value = size_px * (size_mm or 0) ** power
        return Finding(kind, judged(value, limit), box, value, limit, f"mm{squared}")
    if limit is None:
        return Finding(kind, "pass", box, size_px, unit=f"px{squared}")
    reason = f"the limit is {limit:g} mm{squared}, and the pixel size is not known"
    return Finding(kind, "review", box, size_px, unit=f"px{squared}", reason=reason)
