"""A dataset's images as the 8-bit PNG files that other training tools expect."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from dataset_gen.atomic import write_atomically
from dataset_gen.coco import CocoDataset, CocoImage
from dataset_gen.errors import InputError
from dataset_gen.export.splits import Splits
from dataset_gen.radiograph import read_radiograph
from dataset_gen.scans import OnError
from dataset_gen.window import to_8_bit

_MOST_NAME_CHARACTERS = 60


def each_picture(
    dataset: CocoDataset, splits: Splits, on_error: OnError
) -> Iterator[tuple[str, CocoImage, str, np.ndarray]]:
    """The split, the image, a file stem of its own and the windowed pixels of each readable one."""
    images = [(split, image) for split in splits for image in splits[split]]
    for (split, image), stem in zip(images, file_stems([image.file_name for _, image in images])):
        try:
            path = dataset.path_of(image)
            pixels = read_radiograph(path, int(image.extras.get("page") or 0)).pixels
            if pixels.shape != (image.height, image.width):
                raise InputError(
                    f"{path}: the labels are for {image.width} x {image.height} pixels, but it has"
                    f" {pixels.shape[1]} x {pixels.shape[0]}"
                )
        except InputError as error:
            on_error(error)
        else:
            yield split, image, stem, to_8_bit(pixels)


def file_stems(names: list[str]) -> list[str]:
    """Names that differ on every file system, and lead out of no folder."""
    stems: list[str] = []
    taken = set()
    for name in names:
        stem = plain = re.sub(r"[^\w-]+", "_", name)[-_MOST_NAME_CHARACTERS:] or "_"
        number = len(stems)
        while stem.casefold() in taken:
            number += 1
            stem = f"{plain}-{number}"
        taken.add(stem.casefold())
        stems.append(stem)
    return stems


def write_png(path: Path, pixels: np.ndarray) -> None:
    write_atomically(path, cv2.imencode(".png", pixels)[1].tobytes())
