"""From a page as it is stored to one grey channel as a viewer shows it."""

import cv2
import numpy as np

from dataset_gen.errors import InputError
from dataset_gen.image_files.page import StoredPage

_OPENCV_TYPES = ("uint8", "int8", "uint16", "int16", "int32", "float32", "float64")
_SAMPLE_SIDE_PX = 96
_TINT_STEPS = 17
_COLOUR_TOLERANCE = 0.06  # of the brightest value; above JPEG's colour noise
# EXIF orientation to (transpose, row step, column step).
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def shown_grey(page: StoredPage) -> np.ndarray:
    """Finite, upright and with black lowest. May reuse the page's memory."""
    samples = _usable_type(np.atleast_3d(page.samples))
    channels = samples.shape[2]
    grey = np.ascontiguousarray(samples[..., 0] if channels < 3 else _luma(samples, page.is_bgr))
    if channels in (2, 4) and samples[..., -1].any():  # all zero is padding, not transparency
        _fill(grey, samples[..., -1] == 0)
    if grey.dtype.kind == "f" and not np.isfinite([grey.min(), grey.max()]).all():
        _fill(grey, ~np.isfinite(grey))
    if page.zero_is_white:
        _invert(grey, page.bits)
    transpose, row_step, column_step = _ORIENTATIONS.get(page.orientation, (False, 1, 1))
    return np.ascontiguousarray((grey.T if transpose else grey)[::row_step, ::column_step])


def colour_share(samples: np.ndarray) -> float:
    """The share of pixels whose colour is not the usual one for their brightness."""
    if samples.ndim < 3 or samples.shape[2] < 3:
        return 0.0
    colours = np.nan_to_num(_sample(samples)[..., :3].reshape(-1, 3).astype(np.float32))
    brightness = colours.mean(axis=1)
    chroma = colours - brightness[:, None]
    tolerance = _COLOUR_TOLERANCE * colours.max()
    if np.abs(chroma).max() <= tolerance:
        return 0.0
    steps = np.digitize(brightness, np.linspace(brightness.min(), brightness.max(), _TINT_STEPS))
    for step in set(steps.tolist()):
        chroma[steps == step] -= np.median(chroma[steps == step], axis=0)
    return float((np.abs(chroma).max(axis=1) > tolerance).mean())


def _sample(pixels: np.ndarray) -> np.ndarray:
    row_step, column_step = (max(1, side // _SAMPLE_SIDE_PX) for side in pixels.shape[:2])
    return pixels[::row_step, ::column_step]


def _usable_type(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind not in "buif":
        raise InputError(f"its pixels are {samples.dtype.name}; save it as grey")
    if samples.dtype == bool:
        return samples.astype(np.uint8)
    name = samples.dtype.name if samples.dtype.name in _OPENCV_TYPES else "float32"
    return np.require(samples, name, "W")


def _luma(samples: np.ndarray, is_bgr: bool) -> np.ndarray:
    if samples.dtype.name not in ("uint8", "uint16", "float32"):
        samples = samples.astype(np.float32)
    return cv2.cvtColor(samples, cv2.COLOR_BGR2GRAY if is_bgr else cv2.COLOR_RGB2GRAY)


def _fill(grey: np.ndarray, void: np.ndarray) -> None:
    """Pixels without a value take the median, which leaves the window and the polarity alone."""
    if not void.any():
        return
    known = _sample(grey)[~_sample(void)]
    known = known if known.size else grey[~void]
    if not known.size:
        raise InputError("no pixel is a finite number; export it again")
    grey[void] = np.median(known)


def _invert(grey: np.ndarray, bits: int | None) -> None:
    if grey.dtype.kind == "u":
        np.subtract(max(2 ** (bits or 8 * grey.itemsize) - 1, grey.max()), grey, out=grey)
    elif grey.dtype.kind == "i":
        np.invert(grey, out=grey)
    else:
        np.subtract(grey.max(), grey, out=grey)
