"""The picture of each labelled part that a `classify` or `localize` model is shown."""

from collections.abc import Iterator

import numpy as np

from dataset_gen.coco import CocoImage
from dataset_gen.detections import Detections
from dataset_gen.radiograph import Radiograph
from dataset_gen.simulate.dice import Dice
from xray_detect.inference.labeller import Labeller

_MARGIN = 0.15  # of the box's longer side, as in the crops that `convert` writes
_LOCALIZE_SIDES = (1.25, 2.2)  # of a view, in longer sides of its part


def whole_parts(image: CocoImage) -> Detections:
    parts = image.parts.clipped((0, 0, image.width, image.height))
    return parts[~parts.ignored]


def part_views(
    image: CocoImage, pixels: np.ndarray, task: str
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each of `whole_parts`: its picture, that picture's corner (x, y, x, y), and its box."""
    boxes = whole_parts(image).boxes_xyxy_px
    for box in boxes:
        start, end = box[:2], box[2:]
        longer = (end - start).max()
        if task == "classify":
            start, end = start - _MARGIN * longer, end + _MARGIN * longer
        elif len(boxes) == 1:
            start, end = np.zeros(2), np.array([image.width, image.height])
        else:
            dice = Dice(str(box.round().tolist()))  # the same view in every run
            side = longer * dice.uniform(*_LOCALIZE_SIDES)
            start = start - (side - (end - start)) * [dice.uniform(0.1, 0.9) for _ in "xy"]
            end = start + side
        (x0, y0), (x1, y1) = np.floor(start).clip(0).astype(int), np.ceil(end).astype(int)
        yield pixels[y0:y1, x0:x1], np.array([x0, y0, x0, y0]), box


def label_each_part(labeller: Labeller, image: CocoImage, pixels: np.ndarray) -> Detections:
    """A classifier is given the true boxes, so only its classes are judged."""
    task, found = labeller.card.task, []
    for view, corner, box in part_views(image, pixels, task):
        part = labeller.label(Radiograph(view), 0).parts
        found.append(
            part.with_boxes(box[None] if task == "classify" else part.boxes_xyxy_px + corner)
        )
    return Detections.joined(found)
