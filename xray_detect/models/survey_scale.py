"""What the surveyor takes in and how its scale outputs are laid out. Needs no torch."""

import numpy as np

PATCH_SIDE_PX = 128
BINS_PER_OCTAVE = 4
SCALE_BINS = 25
LOWEST_PX_PER_MM = 2.0  # of the first bin; the last is 128
_CONTRAST_FLOOR = 6.0  # grey levels: keeps the noise of an empty patch small


def scale_bin(px_per_mm: float) -> float:
    return float(np.log2(px_per_mm / LOWEST_PX_PER_MM) * BINS_PER_OCTAVE)


def standardised(patches: np.ndarray) -> np.ndarray:
    """8-bit patches (n, side, side) as the network's input."""
    values = patches[:, None].astype(np.float32)
    values -= values.mean(axis=(2, 3), keepdims=True)
    values /= (
        np.sqrt(np.einsum("ncij,ncij->nc", values, values) / values[0].size)[..., None, None]
        + _CONTRAST_FLOOR
    )
    return values
