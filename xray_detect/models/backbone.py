"""Any timm network as a one-channel feature extractor at strides 4 to 32."""

from typing import Any

import timm
from torch import Tensor, nn
from torch.nn import functional as F

from dataset_gen.errors import InputError

STRIDES = (4, 8, 16, 32)


def channels_last(images: Tensor) -> Tensor:
    """With one channel only its strides mark an image as being in the fast layout."""
    return images.reshape(-1, *images.shape[2:], 1).permute(0, 3, 1, 2)


class Backbone(nn.Module):
    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        if not timm.is_model(name):
            raise InputError(f"backbone={name}: timm has no such model; see timm.list_models()")
        self.body = timm.create_model(name, pretrained=pretrained, features_only=True, in_chans=1)
        maps: Any = self.body.feature_info
        reductions = maps.reduction()
        # The deepest map nearest to each stride.
        self._picks = [
            max(range(len(reductions)), key=lambda i: (-abs(reductions[i] - stride), i))
            for stride in STRIDES
        ]
        self._zooms = [reductions[pick] / stride for pick, stride in zip(self._picks, STRIDES)]
        self.channels = [maps.channels()[pick] for pick in self._picks]

    def forward(self, images: Tensor) -> list[Tensor]:
        """Takes grey levels from 0 to 255."""
        maps = self.body(channels_last((images - 128.0) / 64.0))
        return [
            maps[pick] if zoom == 1 else F.interpolate(maps[pick], scale_factor=zoom)
            for pick, zoom in zip(self._picks, self._zooms)
        ]
