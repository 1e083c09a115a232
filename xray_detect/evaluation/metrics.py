"""COCO's average precision, with no cap on the number of detections."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from dataset_gen.coco import annotation_entries, numbered
from dataset_gen.detections import Detections


@dataclass(frozen=True)
class AveragePrecision:
    """NaN where the truth has no part to measure it on."""

    ap: float  # over IoU 0.5 to 0.95
    ap50: float
    ap75: float
    ap50_by_class: dict[str, float]


def average_precision(
    truths: Sequence[Detections], found: Sequence[Detections], class_names: Sequence[str]
) -> AveragePrecision:
    categories = numbered(class_names)
    with contextlib.redirect_stdout(io.StringIO()):
        judge = COCOeval(_indexed(truths, categories), _indexed(found, categories), "bbox")
        judge.params.maxDets = [max([1, *map(len, found)])]
        judge.params.areaRng, judge.params.areaRngLbl = [[0, np.inf]], ["all"]
        judge.evaluate()
        judge.accumulate()
    by_iou_and_class = np.ma.masked_less(judge.eval["precision"][..., 0, 0].mean(axis=1), 0)
    ap, ap50, ap75 = (
        float(np.ma.filled(rows.mean(), np.nan))
        for rows in (by_iou_and_class, by_iou_and_class[0], by_iou_and_class[5])
    )
    by_class = by_iou_and_class[0].filled(np.nan).tolist()
    return AveragePrecision(ap, ap50, ap75, dict(zip(class_names, by_class)))


def _indexed(images: Sequence[Detections], categories: dict[str, int]) -> COCO:
    annotations: list[dict] = []
    for number, parts in enumerate(images):
        annotations += annotation_entries(parts, categories, number, len(annotations) + 1)
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in range(len(images))],
        "categories": [{"id": number} for number in categories.values()],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
