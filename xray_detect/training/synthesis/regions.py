"""A part's picture as squares, one for the whole or one for each joint, and the way back."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from dataset_gen.window import to_8_bit
from xray_detect.inference.squares import fitted_to, in_polarity
from xray_detect.models.card import Preprocessing

_END_SHARE = 0.42  # of a picture's length: its margin, and about a third of the part
_BLENDED_SHARE = 0.2  # of an end, where it meets the body
_NEARLY_SQUARE = 0.2  # as a log of the ratio of the sides
_POSE_SIDE_PX = 16
_ALIGNING_ROUNDS = 5


@dataclass(frozen=True)
class Regions:
    kind: str  # "part" or "joints"
    preprocessing: Preprocessing

    def cut(self, pictures: Iterable[np.ndarray]) -> np.ndarray:
        """8-bit (picture, region, row, column). Parts lie flat, and both joints face left."""
        return np.array([self._squares(self._lying(picture)) for picture in pictures])

    def as_picture(self, squares: np.ndarray, like: np.ndarray) -> np.ndarray:
        """In the shape of a real picture, which also lends its body to a pair of joints."""
        side, real = self.preprocessing.crop_px, self._lying(like)
        columns = side if self.kind == "part" else round(side / _END_SHARE)
        rows = max(1, round(columns * real.shape[0] / real.shape[1]))
        if self.kind == "part":
            picture = fitted_to(squares[0], rows, columns)
        else:
            picture = fitted_to(real, rows, columns)
            shares = (np.linspace(1, 0, side) / _BLENDED_SHARE).clip(0, 1)
            for end, square in zip(_ends(picture, side), squares):
                end[:] = (shares * fitted_to(square, rows, side) + (1 - shares) * end).round()
        return picture.T.copy() if like.shape[0] > like.shape[1] else picture

    def _lying(self, picture: np.ndarray) -> np.ndarray:
        pixels = in_polarity(to_8_bit(picture), self.preprocessing)
        return pixels.T.copy() if pixels.shape[0] > pixels.shape[1] else pixels

    def _squares(self, pixels: np.ndarray) -> list[np.ndarray]:
        side, length = self.preprocessing.crop_px, max(1, round(pixels.shape[1] * _END_SHARE))
        regions = [pixels] if self.kind == "part" else _ends(pixels, length)
        return [fitted_to(np.ascontiguousarray(each), side, side) for each in regions]


def _ends(pixels: np.ndarray, length: int) -> list[np.ndarray]:
    return [pixels[:, :length], pixels[:, ::-1][:, :length]]


def signed(squares: np.ndarray | Tensor) -> Tensor:
    return torch.as_tensor(squares).float() / 127.5 - 1


def mirrorings(squares: Tensor) -> Tensor:
    """(4, picture, region, row, column): the part as it lies, and mirrored either way or both."""
    end_for_end = squares.flip(3 if squares.shape[1] == 1 else 1)
    return torch.stack([squares, squares.flip(2), end_for_end, end_for_end.flip(2)])


def aligned(squares: np.ndarray, labels: np.ndarray, elongations: np.ndarray) -> np.ndarray:
    """Each laid like the rest of its class, so that a generator learns one pose, not eight."""
    laid = squares.copy()
    for rows in (np.flatnonzero(labels == label) for label in np.unique(labels)):
        views = mirrorings(torch.from_numpy(squares[rows]))
        if squares.shape[1] == 1:
            may_turn = torch.from_numpy(elongations[rows] < _NEARLY_SQUARE)[:, None, None, None]
            views = torch.cat([views, torch.where(may_turn, views.mT, views)])
        small = torch.stack([F.adaptive_avg_pool2d(signed(v), _POSE_SIDE_PX) for v in views])
        poses = F.layer_norm(small, small.shape[2:]).flatten(2)
        typical, each = poses[0].mean(dim=0), torch.arange(len(rows))
        for _ in range(_ALIGNING_ROUNDS):
            best = (poses @ typical).argmax(dim=0)
            typical = poses[best, each].mean(dim=0)
        laid[rows] = views[best, each].numpy()
    return laid
