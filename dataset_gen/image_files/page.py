"""What every reader returns: a page as its file stores it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dataset_gen.errors import InputError

MAX_MEGAPIXELS = 500


@dataclass(frozen=True, eq=False)
class StoredPage:
    samples: np.ndarray  # rows x columns, or rows x columns x (grey, alpha | RGB | RGB, alpha)
    is_bgr: bool = False
    orientation: int = 1  # as in EXIF and TIFF
    zero_is_white: bool = False
    bits: int | None = None  # in use, where the number type has more
    pixel_size_mm: float | None = None


PageLoaders = Sequence[Callable[[], StoredPage]]


def check_size(width: int, height: int) -> None:
    """Called on a header's word, before any memory is spent."""
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise InputError(
            f"{width} x {height} pixels is over the limit of {MAX_MEGAPIXELS} megapixels;"
            " cut the scan into pieces"
        )


def square_size(width_mm: float, height_mm: float) -> float | None:
    """A pixel's size, if one figure describes it."""
    usable = 0 < width_mm < math.inf and math.isclose(width_mm, height_mm, rel_tol=0.01)
    return width_mm if usable else None
