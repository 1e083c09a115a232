"""Whether a generator's samples are copies of what it learnt from."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from xray_detect.training.synthesis.regions import mirrorings, signed

_COMPARED_SIDE_PX = 16  # so that a blurred, noisy or slightly shifted copy is still one
_COPY_SHARE = 0.5  # of the distance from a real crop to the nearest in another image
_SAME = 0.02  # a copy in any case: rounding and resampling alone move a crop so far


@dataclass(frozen=True)
class Nearness:
    """Distances are root mean squares, in standard deviations of a picture's grey levels."""

    nearest: np.ndarray  # for each sample, the row of the real crop
    distances: np.ndarray
    real_distances: np.ndarray  # from each real crop to the nearest in another image
    own_distances: np.ndarray  # from each sample to the nearest other; small if they repeat

    @property
    def is_copy(self) -> np.ndarray:
        known = np.where(np.isfinite(self.real_distances), self.real_distances, 0)
        return self.distances < np.maximum(_COPY_SHARE * known[self.nearest], _SAME)


def nearness(samples: np.ndarray, real: np.ndarray, groups: np.ndarray) -> Nearness:
    """Of squares as `Regions` cuts them, whatever their mirroring, brightness and contrast."""
    made, seen = _reduced(samples), _reduced(real)
    to_real, among_real, among_made = (
        _distances(*pair) for pair in ((made, seen), (seen, seen), (made, made))
    )
    among_real[groups[:, None] == groups] = np.inf
    np.fill_diagonal(among_made, np.inf)
    return Nearness(to_real.argmin(1), to_real.min(1), among_real.min(1), among_made.min(1))


def _reduced(squares: np.ndarray) -> Tensor:
    small = F.adaptive_avg_pool2d(signed(squares), _COMPARED_SIDE_PX)
    return F.layer_norm(small, small.shape[1:])


def _distances(these: Tensor, those: Tensor) -> np.ndarray:
    views = mirrorings(those)
    if those.shape[1] == 1:  # a part that is nearly square may have been laid either way
        views = torch.cat([views, views.mT])
    nearest = torch.full((len(these), len(those)), torch.inf)
    for view in views:
        nearest = nearest.minimum(torch.cdist(these.flatten(1), view.flatten(1)))
    return nearest.numpy() / these[0].numel() ** 0.5
