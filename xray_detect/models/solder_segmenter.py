"""A small U-Net that maps solder and voids, and says what kind of picture it was given.

Its convolutions are all dense and its widths multiples of 16, which is what a CPU runs fastest.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import Conv2dNormActivation

from xray_detect.models.backbone import channels_last
from xray_detect.models.solder_outputs import MAPS, PICTURE_KINDS, STRIDE_PX

_WIDTHS = (16, 32, 48, 96, 128)  # at strides 2 to 32


class _Residual(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Conv2dNormActivation(width, width) for _ in range(depth))

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.layers:
            features = features + layer(features)
        return features


class _Rise(nn.Module):
    """Brings coarse features up by one level, and merges them with that level's own."""

    def __init__(self, fine_width: int, coarse_width: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(coarse_width, fine_width, 1, bias=False)
        self.merge = Conv2dNormActivation(fine_width, fine_width)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        return self.merge(fine + F.interpolate(self.narrow(coarse), scale_factor=2.0))


class SolderSegmenter(nn.Module):
    example_shape = (1, 1, 64, 96)

    def __init__(self) -> None:
        super().__init__()
        stem = Conv2dNormActivation(1, _WIDTHS[0], 6, STRIDE_PX, padding=2)
        descents = [
            nn.Sequential(Conv2dNormActivation(fine, coarse, stride=2), _Residual(coarse, depth))
            for (fine, coarse), depth in zip(pairwise(_WIDTHS), (1, 2, 2, 2))
        ]
        self.descents = nn.ModuleList([stem, *descents])
        self.rises = nn.ModuleList(_Rise(fine, coarse) for fine, coarse in pairwise(_WIDTHS))
        self.maps = nn.Conv2d(_WIDTHS[0], len(MAPS), 1)
        self.kind = nn.Sequential(
            nn.Linear(_WIDTHS[-1], _WIDTHS[-1]),
            nn.ReLU(),
            nn.Linear(_WIDTHS[-1], len(PICTURE_KINDS)),
        )

    def logits(self, pictures: Tensor, mapped: int | None = None) -> tuple[Tensor, Tensor]:
        """The maps of the first `mapped` pictures, and the kind of each. Takes 0 to 255."""
        features, levels = channels_last((pictures - 128.0) / 64.0), []
        for descent in self.descents:
            features = descent(features)
            levels.append(features[:mapped])
        kinds, features = self.kind(features.mean(dim=(2, 3))), levels.pop()
        for rise in reversed(self.rises):
            features = rise(levels.pop(), features)
        return self.maps(features), kinds

    def forward(self, pictures: Tensor) -> Tensor:
        """One tensor: the maps, and then the kinds, each as a plane of one value."""
        maps, kinds = self.logits(pictures)
        return torch.cat([maps, kinds[:, :, None, None].expand(-1, -1, *maps.shape[2:])], dim=1)
