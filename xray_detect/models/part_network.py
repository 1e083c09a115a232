"""The network of `classify` and `localize`: a backbone and one linear layer for each answer."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xray_detect.models.backbone import Backbone
from xray_detect.models.detector import corners

_GRID_SIDE = 2  # a box needs to know where in the picture a feature is
_BOX_GAIN = 0.05  # lets one learning rate suit both layers


class PartHead(nn.Module):
    def __init__(self, channels: int, class_count: int, localizes: bool) -> None:
        super().__init__()
        self.classifier = nn.Linear(channels, class_count)
        self.locator = nn.Linear(channels * _GRID_SIDE**2, 4) if localizes else None
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=0.002)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Class logits, and boxes in shares of the picture's side. A classifier's is all of it."""
        logits = self.classifier(_standardised(features.mean(dim=2))).float()
        if self.locator is None:
            return logits, logits.new_tensor([0, 0, 1, 1]).expand(len(logits), 4)
        box = (self.locator(_standardised(features.flatten(1))).float() * _BOX_GAIN).sigmoid()
        return logits, corners(box[:, :2], box[:, 2:])


class PartNetwork(nn.Module):
    def __init__(self, backbone: Backbone, class_count: int, localizes: bool) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = PartHead(backbone.deepest_channels, class_count, localizes)

    def features(self, images: Tensor) -> Tensor:
        """Of shape (image, channel, place)."""
        side = 1 if self.head.locator is None else _GRID_SIDE
        return F.adaptive_avg_pool2d(self.backbone.own_maps(images)[-1], side).flatten(2)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Square pictures to a box (n, 4) and class scores (n, classes) each, as a detector's."""
        logits, boxes = self.head(self.features(images))
        return boxes * images.shape[-1], torch.softmax(logits, dim=1)


def _standardised(features: Tensor) -> Tensor:
    """Backbones' outputs differ a hundredfold in size, and a learning rate should not have to."""
    return F.layer_norm(features, features.shape[1:])
