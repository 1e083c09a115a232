"""Draws parts on a radiograph, with a legend below it."""

import colorsys
import hashlib
import math
import zlib
from collections import Counter
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from dataset_gen.atomic import write_atomically
from dataset_gen.detections import Detections
from dataset_gen.geometry import box_areas
from dataset_gen.radiograph import Radiograph
from dataset_gen.window import grey_window, to_8_bit

Colour = tuple[int, ...]  # blue, green, red

OVERLAYS_FOLDER = "overlays"
_CLASS_COLOURS_RGB = {
    "resistor": "ff3b30",
    "capacitor": "00c8ff",
    "polar_capacitor": "3d6bff",
    "inductor": "c8864b",
    "diode": "ff9500",
    "led": "ffe600",
    "sot": "19e62d",
    "sop": "ff3df2",
    "qfp": "9d5cff",
    "qfn": "00f0b4",
    "bga": "b4f000",
    "crystal": "ff9ec0",
    "connector": "00a37a",
    "switch": "d6196b",
    "other": "b9b4ff",
}
_MAX_PIXELS = 25e6  # larger pictures choke image viewers
_MAX_SIDE_PX = 16000
_MIN_WIDTH_PX = 480
_CAPTIONED_SIDE_PX = 2400  # smaller images are enlarged to make room for captions
_MAX_NAME_BYTES = 240
_MAX_TEXT_LENGTH = 32
_JPEG_QUALITY = 88
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_PANEL, _WHITE = (28, 28, 28), (255, 255, 255)


def class_colour(name: str) -> Colour:
    """The same in every picture. A class of the user's own gets a hue from its name."""
    if name in _CLASS_COLOURS_RGB:
        return tuple(bytes.fromhex(_CLASS_COLOURS_RGB[name])[::-1])
    hue = zlib.crc32(name.encode()) / 2**32
    return tuple(round(255 * level) for level in colorsys.hsv_to_rgb(hue, 0.8, 1))


def draw_overlay(
    radiograph: Radiograph, detections: Detections, note: str | None = None
) -> np.ndarray:
    """A BGR picture: the windowed image with its boxes and, below it, the legend and the note."""
    parts = detections[~detections.ignored]
    parts = parts[np.argsort(-box_areas(parts.boxes_xyxy_px))]  # small boxes are drawn on top
    captioned = any(attributes.get("ref") for attributes in parts.attributes)
    grey = _displayed(radiograph.pixels, _CAPTIONED_SIDE_PX if captioned else _MIN_WIDTH_PX)
    height, width = grey.shape
    colours = {name: class_colour(name) for name in set(parts.class_names.tolist())}
    legend = _legend(parts, colours, note, max(width, _MIN_WIDTH_PX))

    canvas = np.zeros((height + len(legend), legend.shape[1], 3), np.uint8)
    canvas[height:] = legend
    picture = canvas[:height, :width]
    cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR, dst=picture)
    if len(parts):
        scale = np.tile(np.divide(grey.shape, radiograph.pixels.shape)[::-1], 2)
        boxes = (parts.boxes_xyxy_px * scale).round().clip(0, [width - 1, height - 1] * 2)
        boxes = boxes.astype(int)
        typical_side_px = float(np.median((boxes[:, 2:] - boxes[:, :2]).min(axis=1)))
        line_px = int(np.clip(round(typical_side_px / 7), 1, max(2, width // 800)))
        for (x0, y0, x1, y1), name in zip(boxes.tolist(), parts.class_names.tolist()):
            for out in range(line_px):  # OpenCV's thick lines are slow, and would cover the part
                cv2.rectangle(picture, (x0 - out, y0 - out), (x1 + out, y1 + out), colours[name])
        if captioned:
            text_px = int(np.clip(typical_side_px / 2, 12, max(12, width // 100)))
            _draw_captions(picture, boxes, parts, colours, text_px)
    return canvas


def overlay_path(out: Path, name: str, page: int = 0) -> Path:
    """Where in an output folder the overlay of the scan `name` lies."""
    relative = PurePosixPath(name)
    stem = relative.name
    if len(stem.encode()) > _MAX_NAME_BYTES:
        stem = f"{stem[:50]}-{hashlib.sha256(stem.encode()).hexdigest()[:16]}"
    ending = f".page{page}.jpg" if page else ".jpg"
    return out / OVERLAYS_FOLDER / relative.with_name(stem + ending)


def encode_overlay(overlay: np.ndarray) -> bytes:
    """As JPEG with colour at full resolution, which thin lines need."""
    settings = (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY)
    sampling = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
    return cv2.imencode(".jpg", overlay, (*settings, *sampling))[1].tobytes()


def write_overlay(path: Path, overlay: np.ndarray) -> None:
    write_atomically(path, encode_overlay(overlay))


def _displayed(pixels: np.ndarray, min_side_px: int) -> np.ndarray:
    window = grey_window(pixels)
    height, width = pixels.shape
    step = math.ceil(max(math.sqrt(pixels.size / _MAX_PIXELS), max(height, width) / _MAX_SIDE_PX))
    grey = to_8_bit(pixels, window)
    if step > 1:
        size = (max(1, width // step), max(1, height // step))
        return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    zoom = min_side_px // max(height, width)
    return cv2.resize(grey, None, fx=zoom, fy=zoom) if zoom > 1 else grey


def _legend(
    parts: Detections, colours: dict[str, Colour], note: str | None, width_px: int
) -> np.ndarray:
    """Entries and the note's words, flowing over as many lines as they need."""
    text_px = max(14, width_px // 80)
    line_px, swatch_px = text_px * 7 // 4, text_px * 4 // 3
    total = {0: "No parts found", 1: "1 part"}.get(len(parts), f"{len(parts)} parts")
    entries: list[tuple[str, Colour | None, int]] = []  # text, swatch, gap after it
    if len(parts) or not note:
        entries.append((total, None, text_px))
    for name, count in Counter(sorted(parts.class_names.tolist())).most_common():
        entries.append((f"{name[:_MAX_TEXT_LENGTH]} {count}", colours[name], text_px))
    entries += [(word, None, text_px // 3) for word in (note or "").split()]

    x, y, placed = text_px, 0, []
    for text, colour, gap_px in entries:
        length_px = _text_width(text, text_px) + (swatch_px if colour else 0)
        if x > text_px and x + length_px > width_px - text_px:
            x, y = text_px, y + line_px
        placed.append((text, colour, x, y + line_px * 6 // 7))
        x += length_px + gap_px
    panel = np.full((y + line_px + text_px // 2, width_px, 3), _PANEL[0], np.uint8)
    for text, colour, x, baseline in placed:
        if colour:
            corner = (x + text_px * 5 // 6, baseline - text_px * 5 // 6)
            cv2.rectangle(panel, (x, baseline), corner, colour, cv2.FILLED)
        _write(panel, text, (x + (swatch_px if colour else 0), baseline), text_px, _WHITE)
    return panel


def _draw_captions(
    picture: np.ndarray,
    boxes_xyxy_px: np.ndarray,
    parts: Detections,
    colours: dict[str, Colour],
    text_px: int,
) -> None:
    """Reference and value, or else the reference alone, where they hide no part or caption."""
    height, width = picture.shape[:2]
    tall = text_px + 2
    taken = np.zeros((height, width), np.uint8)
    for x0, y0, x1, y1 in boxes_xyxy_px.tolist():
        # A large package has room inside it, where small parts of the other side often lie too.
        is_large = min(x1 - x0, y1 - y0) > 5 * tall
        cv2.rectangle(taken, (x0, y0), (x1, y1), 1, 1 if is_large else cv2.FILLED)
    rows = zip(boxes_xyxy_px.tolist(), parts.class_names.tolist(), parts.attributes)
    for (x0, y0, x1, y1), name, attributes in rows:
        ref = str(attributes.get("ref") or "")
        for text in (f"{ref} {attributes.get('value') or ''}".strip(), ref) if ref else ():
            text = text[:_MAX_TEXT_LENGTH]
            wide = _text_width(text, text_px) + 4
            centre, middle = (x0 + x1 - wide) // 2, (y0 + y1 - tall) // 2
            places = (
                *((x0 + 2, y0 + 2), (centre, y0 - tall - 1), (centre, y1 + 2)),
                *((x1 + 2, middle), (x0 - wide - 1, middle)),
            )
            free = [
                (x, y)
                for x, y in places
                if 0 <= x <= width - wide
                and 0 <= y <= height - tall
                and not taken[y : y + tall, x : x + wide].any()
            ]
            if free:
                x, y = free[0]
                taken[y : y + tall, x : x + wide] = 1
                picture[y : y + tall, x : x + wide] //= 4
                pale = tuple((level + 255) // 2 for level in colours[name])
                _write(picture, text, (x + 2, y + tall - 3), text_px, pale)
                break


def _text_width(text: str, height_px: int) -> int:
    return cv2.getTextSize(text, _FONT, cv2.getFontScaleFromHeight(_FONT, height_px), 1)[0][0]


def _write(
    picture: np.ndarray, text: str, origin_px: tuple[int, int], height_px: int, colour: Colour
) -> None:
    scale = cv2.getFontScaleFromHeight(_FONT, height_px)
    cv2.putText(picture, text, origin_px, _FONT, scale, colour, 1, cv2.LINE_AA)
