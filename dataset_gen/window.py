"""From any bit depth to the 8 bits that networks and screens take."""

import cv2
import numpy as np

_SAMPLE_SIDE_PX = 256
_CLIPPED_PERCENT = 0.2  # at each end: dead pixels and captions must not set the window


def grey_window(pixels: np.ndarray) -> tuple[float, float]:
    """The values that become black and white."""
    row_step, column_step = (max(1, side // _SAMPLE_SIDE_PX) for side in pixels.shape)
    sample = pixels[::row_step, ::column_step].astype(np.float32)
    low, high = np.percentile(sample, (_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT))
    if high <= low:
        low, high = pixels.min(), pixels.max()
    return float(low), float(high) if high > low else float(low) + 1.0


def to_8_bit(pixels: np.ndarray, window: tuple[float, float] | None = None) -> np.ndarray:
    """Stretch the window, by default the image's own, over 0 to 255."""
    low, high = window or grey_window(pixels)
    gain = 255 / (high - low)
    return cv2.addWeighted(pixels, gain, pixels, 0, -low * gain, dtype=cv2.CV_8U)
