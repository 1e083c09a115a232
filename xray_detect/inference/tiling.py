"""Runs a detector over an image of any size, and gives one box for each part of any size.

Tiles overlap by the largest part that they are trusted with, and each keeps the boxes centred in
its own share. Larger parts come from reduced copies of the image, treated in the same way.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import cv2
import numpy as np
import shapely

from dataset_gen.detections import Detections
from dataset_gen.geometry import box_areas
from xray_detect.inference.labelling import SCORE_FLOOR

# From an 8-bit image to boxes (n, 4) and a score for each class (n, classes).
Network = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

SIDE_MULTIPLE_PX = 32
TILE_SIDE_PX = 2048
_PADDING_GREY = 128
_BLANK_RANGE = 8
_OVERLAP = 1.1  # of the largest part: what a tile cuts and yet has in its share is too large for it
_HANDOVER = 0.65  # a reduced copy also reports parts down to this share of the limit before it
_SAME_CLASS_IOU = 0.4
_ANY_CLASS_IOU = 0.6
_FRAGMENT_INSIDE = 0.8
_FRAGMENT_SCORE = 0.7  # a whole that scores this share of its fragment replaces it


def padded(pixels: np.ndarray, multiple_px: int = SIDE_MULTIPLE_PX) -> np.ndarray:
    below, right = (-side % multiple_px for side in pixels.shape)
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=_PADDING_GREY)


def resized(pixels: np.ndarray, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    """The image at a zoom, and the exact factors that take its boxes there."""
    size = np.maximum(np.array(pixels.shape[::-1]) * zoom, 1).round().astype(int)
    factors = np.tile(size / pixels.shape[::-1], 2)
    if zoom == 1:
        return pixels, factors
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, size.tolist(), interpolation=method), factors


def find_parts(
    pixels: np.ndarray,
    network: Network,
    class_names: Sequence[str],
    largest_px: int,
    reduction: int,
    largest_of_all_px: float = math.inf,
    tile_px: int = TILE_SIDE_PX,
) -> Detections:
    """`largest_px` is the limit of one pass; copies are reduced until `largest_of_all_px` fits."""
    found, level, zoom = [np.empty((0, 4 + len(class_names)))], pixels, np.ones(4)
    smallest_px = 0.0
    while True:
        last = min(max(level.shape), largest_of_all_px * zoom[0]) <= largest_px
        for rows in _tile_results(level, network, tile_px, int(largest_px * _OVERLAP)):
            sides = (rows[:, 2:4] - rows[:, :2]).max(axis=1)
            rows = rows[(sides > smallest_px) & (sides <= largest_px)]
            rows[:, :4] /= zoom
            found.append(rows)
        if last:
            break
        level, step = resized(level, 1 / reduction)
        zoom, smallest_px = zoom * step, _HANDOVER * largest_px / reduction
    boxes, scores = np.hsplit(np.concatenate(found), [4])
    best, labels = scores.max(axis=1), scores.argmax(axis=1)
    kept = _one_box_each(boxes, labels, best)
    return Detections.of(boxes[kept], np.array(class_names)[labels[kept]], best[kept])


def _tile_results(
    pixels: np.ndarray, network: Network, tile_px: int, overlap_px: int
) -> Iterator[np.ndarray]:
    """For each tile, rows of a box in the image and its class scores."""
    spans = [_spans(side, tile_px, overlap_px) for side in pixels.shape]
    for (y0, y1, own_y0, own_y1), (x0, x1, own_x0, own_x1) in product(*spans):
        tile = pixels[y0:y1, x0:x1]
        darkest, brightest, _, _ = cv2.minMaxLoc(tile)
        if brightest - darkest < _BLANK_RANGE:
            continue
        boxes, scores = network(padded(tile))
        boxes = boxes.astype(float).clip(0, tile.shape[::-1] * 2) + np.array([x0, y0, x0, y0])
        x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T
        own = (own_x0 <= x) & (x < own_x1) & (own_y0 <= y) & (y < own_y1) & (box_areas(boxes) > 0)
        yield np.hstack([boxes, scores])[own & (scores.max(axis=1) >= SCORE_FLOOR)]


def _spans(side_px: int, tile_px: int, overlap_px: int) -> list[tuple[int, int, float, float]]:
    """Equal tiles along one axis: where each starts and ends, and the share that it answers for."""
    count = max(1, math.ceil((side_px - overlap_px) / (tile_px - overlap_px)))
    step = math.ceil((side_px - overlap_px) / count)
    # Shares overlap a little: two tiles may put a part's centre on different sides of the border.
    margin = overlap_px * 0.48
    return [
        (
            start,
            min(side_px, start + step + overlap_px),
            start + margin if index else 0,
            start + step + overlap_px - margin if index < count - 1 else math.inf,
        )
        for index in range(count)
        for start in [index * step]
    ]


def _one_box_each(boxes: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The rows that are no repeat or fragment of another, best first."""
    first, second = _touching_pairs(boxes)
    areas = box_areas(boxes)
    starts = np.maximum(boxes[first, :2], boxes[second, :2])
    shared = box_areas(np.hstack([starts, np.minimum(boxes[first, 2:], boxes[second, 2:])]))
    iou = shared / (areas[first] + areas[second] - shared)
    alike = labels[first] == labels[second]
    repeats = iou > np.where(alike, _SAME_CLASS_IOU, _ANY_CLASS_IOU)
    first_inside = areas[first] < areas[second]
    part, whole = np.where(first_inside, first, second), np.where(first_inside, second, first)
    nested = alike & ~repeats & (shared > _FRAGMENT_INSIDE * areas[part])
    dropped = np.zeros(len(boxes), bool)
    dropped[part[nested & (scores[whole] > _FRAGMENT_SCORE * scores[part])]] = True
    rivals = repeats | nested
    first_wins = scores[first] >= scores[second]
    winners = np.where(first_wins, first, second)[rivals]
    losers = np.where(first_wins, second, first)[rivals]
    by_score = np.argsort(-scores[winners], kind="stable")
    for winner, loser in zip(winners[by_score].tolist(), losers[by_score].tolist()):
        dropped[loser] |= not dropped[winner]
    order = np.argsort(-scores, kind="stable")
    return order[~dropped[order]]


def _touching_pairs(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shapes = shapely.box(*boxes.T)
    first, second = shapely.STRtree(shapes).query(shapes)
    return first[first < second], second[first < second]
