"""A scan as tiles at full depth, each level half the size of the last. The page sets the window."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dataset_gen.atomic import replacing, write_atomically
from dataset_gen.errors import InputError
from dataset_gen.radiograph import Radiograph, count_pages, read_radiograph
from dataset_gen.window import grey_window, to_8_bit
from xray_detect.inference.archive.stamp import digest_of
from xray_detect.inspection.painting.picture import MAX_MEGAPIXELS, picture_of
from xray_detect.web.cache import cached_path, make_room

TILE_PX = 512
_STORED_FROM_PIXELS = 10e6  # smaller scans are decoded as fast as their levels are read back
_THUMBNAIL_PX = 360
_HISTOGRAM_BINS = 128
_LARGE_DECODES = threading.Semaphore(2)  # each may hold gigabytes
_SAVER = ThreadPoolExecutor(1)  # the page does not wait for it, and a failure only costs time


@dataclass(frozen=True)
class Pyramid:
    levels: list[np.ndarray]
    facts: dict[str, Any]  # what the page needs to ask for tiles and to show them

    def tile(self, level: int, column: int, row: int) -> bytes:
        """Rows of little-endian numbers. Tiles at the right and lower edges are smaller."""
        if 0 <= level < len(self.levels) and min(column, row) >= 0:
            tile = self.levels[level][row * TILE_PX :, column * TILE_PX :][:TILE_PX, :TILE_PX]
            if tile.size:
                return tile.astype(tile.dtype.newbyteorder("<"), copy=False).tobytes()
        raise InputError(f"the scan has no tile {column}, {row} at level {level}")


def pyramid_of(path: Path, page: int) -> Pyramid:
    return _pyramid(path, page, cached_path(path, f"levels{page}.json"))


def mask_pyramid(mask: np.ndarray) -> Pyramid:
    """With the same tiles as its scan. Classes cannot be averaged, so coarse levels skip pixels."""
    levels = [mask]
    while max(levels[-1].shape) > TILE_PX:
        levels.append(levels[-1][::2, ::2])
    return Pyramid(levels, {})


def thumbnail_of(path: Path, page: int) -> bytes:
    """A JPEG."""
    stored = cached_path(path, f"thumbnail{page}.jpg")
    if stored.exists():
        return stored.read_bytes()
    with _LARGE_DECODES:
        pixels = _shown(read_radiograph(path, page), path, page)
        picture = to_8_bit(pixels, _window(pixels))
        zoom = min(1, _THUMBNAIL_PX / max(picture.shape[:2]))
        size = [max(1, round(side * zoom)) for side in picture.shape[1::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    bgr = np.atleast_3d(picture)[..., ::-1]
    jpeg = cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()
    with suppress(OSError):  # without a cache it is only slower
        write_atomically(stored, jpeg)
    return jpeg


@lru_cache(maxsize=6)
def _pyramid(path: Path, page: int, record: Path) -> Pyramid:
    with suppress(OSError):
        return _load(record)
    with _LARGE_DECODES:
        pyramid = _build(path, page)
    if pyramid.levels[0].size >= _STORED_FROM_PIXELS:
        _SAVER.submit(_save, pyramid, record)
    return pyramid


def _build(path: Path, page: int) -> Pyramid:
    radiograph = read_radiograph(path, page)
    pixels = _shown(radiograph, path, page)
    levels = [pixels if pixels.dtype in (np.uint8, np.uint16) else pixels.astype(np.float32)]
    while max(levels[-1].shape[:2]) > TILE_PX:
        levels.append(_halved(levels[-1]))
    low, high = _window(pixels)
    sample = pixels[:: 1 + len(pixels) // 512, :: 1 + pixels.shape[1] // 512].astype(float)
    # A dead or hot pixel must not squeeze the rest of the histogram into one bin.
    span = (
        min(low, max(sample.min(), 2 * low - high)),
        max(high, min(sample.max(), 2 * high - low)),
    )
    facts = {
        "width": pixels.shape[1],
        "height": pixels.shape[0],
        "channels": 1 if pixels.ndim == 2 else 3,
        "levels": len(levels),
        "tile_px": TILE_PX,
        "number_type": levels[0].dtype.name,
        "window": (low, high),
        "range": span,
        "histogram": np.histogram(sample, _HISTOGRAM_BINS, span)[0].tolist(),
        "pixel_size_mm": radiograph.pixel_size_mm,
        "pages": count_pages(path),
        "digest": digest_of(path),
    }
    return Pyramid(levels, facts)


def _shown(radiograph: Radiograph, path: Path, page: int) -> np.ndarray:
    """Grey, or RGB for a photograph."""
    if radiograph.colour_share and radiograph.pixels.size <= MAX_MEGAPIXELS * 1e6:
        picture = picture_of(radiograph, path, page)
        if picture.is_coloured and picture.rgb is not None:
            return picture.rgb
    return radiograph.pixels


def _window(pixels: np.ndarray) -> tuple[float, float]:
    return grey_window(pixels if pixels.ndim == 2 else np.hstack(cv2.split(pixels)))


def _halved(level: np.ndarray) -> np.ndarray:
    height, width = level.shape[:2]
    if height % 2 or width % 2:  # exactly half, or coarse levels would drift off their boxes
        level = cv2.copyMakeBorder(level, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _save(pyramid: Pyramid, record: Path) -> None:
    make_room(sum(level.nbytes for level in pyramid.levels))
    for number, level in enumerate(pyramid.levels):
        with replacing(record.with_suffix(f".{number}.npy")) as scratch, scratch.open("wb") as file:
            np.save(file, level)
    write_atomically(record, json.dumps(pyramid.facts))
    _pyramid.cache_clear()  # from now on it is mapped, and the system can take the memory back


def _load(record: Path) -> Pyramid:
    facts = json.loads(record.read_bytes())
    os.utime(record.parent)
    files = (record.with_suffix(f".{number}.npy") for number in range(facts["levels"]))
    return Pyramid([np.load(file, mmap_mode="r") for file in files], facts)
