"""From any bit depth to the 8 bits that networks and screens take."""

import cv2
import numpy as np

_SAMPLE_SIDE_PX = 256
_CLIPPED_PERCENT = 0.2  # at each end: dead pixels and captions must not set the window
_SHADOW_PERCENT, _KNEE_OVER_SHADOW = 8, 3
_KNEE_RANGE = (0.015, 0.15)  # of the window


def grey_window(pixels: np.ndarray) -> tuple[float, float]:
    """The values that become black and white."""
    low, high = np.percentile(_sample(pixels), (_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT))
    if high <= low:
        low, high = pixels.min(), pixels.max()
    return float(low), float(high) if high > low else float(low) + 1.0


def to_8_bit(pixels: np.ndarray, window: tuple[float, float] | None = None) -> np.ndarray:
    """Stretch the window, by default the image's own, over 0 to 255."""
    low, high = window or grey_window(pixels)
    gain = 255 / (high - low)
    return cv2.addWeighted(pixels, gain, pixels, 0, -low * gain, dtype=cv2.CV_8U)


def is_deep(pixels: np.ndarray) -> bool:
    """Whether it has more levels than a picture that was made for a screen, however it is saved."""
    return pixels.itemsize > 1 and len(np.unique(_sample(pixels))) > 256


def with_shadows_lifted(pixels: np.ndarray, dense_is_bright: bool = False) -> np.ndarray:
    """8 bits with dense material dark, on a curve that shows voids in nearly opaque solder.

    The curve is straight below a knee and logarithmic above. Darker shadows lower the knee,
    if there are levels enough to show anything in them.
    """
    black, white = grey_window(pixels)[:: -1 if dense_is_bright else 1]
    knee = _KNEE_RANGE[1]
    if is_deep(pixels):
        shares = (_sample(pixels) - black) / (white - black)
        shadow = np.percentile(np.append(shares[shares > 0], 1), _SHADOW_PERCENT)
        knee = float(np.clip(shadow * _KNEE_OVER_SHADOW, *_KNEE_RANGE))
    gain = 1 / (knee * (white - black))
    levels = cv2.addWeighted(pixels, gain, pixels, 0, 1 - black * gain, dtype=cv2.CV_32F)
    return cv2.convertScaleAbs(cv2.log(cv2.max(levels, 1.0)), alpha=255 / np.log1p(1 / knee))


def as_on_a_screen(pixels: np.ndarray, dense_is_bright: bool = False) -> np.ndarray:
    """Nobody has chosen a curve for a deep picture. In another, lifting would bring out noise."""
    if is_deep(pixels):
        return with_shadows_lifted(pixels, dense_is_bright)
    return ~to_8_bit(pixels) if dense_is_bright else to_8_bit(pixels)


def _sample(pixels: np.ndarray) -> np.ndarray:
    row_step, column_step = (max(1, side // _SAMPLE_SIDE_PX) for side in pixels.shape)
    return pixels[::row_step, ::column_step].astype(np.float32)
