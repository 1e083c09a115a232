"""A small network that tells, from patches of an image, what kind of picture it is."""

from typing import Any

import timm
from torch import Tensor, nn
from torchvision.ops import Conv2dNormActivation

from xray_detect.models.backbone import channels_last
from xray_detect.models.survey_scale import SCALE_BINS

_BACKBONE = "mobilenetv4_conv_small"
_FEATURES, _STRIDE_16 = 96, 3
_WIDTH = 192


class Surveyor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        body: Any = timm.create_model(_BACKBONE, in_chans=1, features_only=True)
        # The stages up to stride 16, under the names that they have in the default detector.
        self.conv_stem, self.bn1 = body.conv_stem, body.bn1
        self.blocks = body.blocks[:_STRIDE_16]
        self.widen = Conv2dNormActivation(_FEATURES, _WIDTH, 1)
        self.head = nn.Sequential(
            nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, SCALE_BINS + 2)
        )

    def forward(self, patches: Tensor) -> Tensor:
        """For each patch, logits of: each scale, that dense is bright, that it shows a board."""
        features = self.blocks(self.bn1(self.conv_stem(channels_last(patches))).relu())
        return self.head(self.widen(features).mean(dim=(2, 3)))
