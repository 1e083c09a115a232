"""Dividing a dataset so that no board is on both sides of a split."""

import random
from collections import defaultdict

from dataset_gen.coco import CocoImage
from dataset_gen.errors import UsageError

Splits = dict[str, list[CocoImage]]  # "" names the whole of a dataset that is not divided


def split_images(
    images: list[CocoImage], shares: dict[str, float], seed: int = 0, by: str = "board"
) -> Splits:
    """Deal out whole boards so that each split's share of the images is near the one asked for.

    Images with the same field `by` are one board; a file without that field is a board of its own.
    With fewer boards than splits, the smallest splits stay empty: a board is never divided.
    """
    if not all(0 <= share < float("inf") for share in shares.values()) or not any(shares.values()):
        raise UsageError(f"the shares of a split are positive numbers, not {shares}")
    groups = defaultdict(list)
    for image in images:
        groups[_board_of(image, by)].append(image)
    boards = [groups[key] for key in sorted(groups)]
    random.Random(seed).shuffle(boards)

    splits: Splits = {name: [] for name in shares}
    names = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    wanted = {name: len(images) * shares[name] / sum(shares.values()) for name in names}
    for dealt, board in enumerate(boards):
        empty = [name for name in names if not splits[name]]
        takers = empty if len(boards) - dealt <= len(empty) else names
        splits[max(takers, key=lambda name: wanted[name] - len(splits[name]))].extend(board)
    return splits


def _board_of(image: CocoImage, field: str) -> tuple[str, str]:
    value = image.extras.get(field)
    if value in (None, ""):
        return "file", str(image.extras.get("source", image.file_name))
    return field, str(value)
