"""Faster R-CNN, sized for circuit boards.

Two things differ from the stock design, both because parts are small and many. The proposal network
has one anchor for each place and scores every class, and the box head pools from all levels at
once, the backbone's finest included.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import Conv2dNormActivation, nms

from xray_detect.models.backbone import STRIDES, Backbone
from xray_detect.models.roi_pooling import pool

PYRAMID_STRIDES = STRIDES[1:]
# At 12 px/mm these are a chip part, a small IC and a large one.
ANCHOR_SIDES_PX = (16.0, 56.0, 160.0)
PROPOSAL_MIN_SCORE = 0.16
PROPOSAL_IOU = 0.5
_POOLED_SIDES = (7, 5, 3, 2)
_POOLED_CONTEXT = 1.3
_DETAIL_CHANNELS = 32
_REFINEMENT_SCALE = 0.2
_PRIOR_LOGIT = -4.6


class Features(NamedTuple):
    """Of shape (image, row, column, channel)."""

    maps: list[Tensor]  # at each of STRIDES
    dense: list[Tensor]  # class logits and 4 box deltas, at each of PYRAMID_STRIDES


class Candidates(NamedTuple):
    """What the proposal network says at every anchor."""

    logits: Tensor  # image, anchor, class
    boxes_xyxy: Tensor  # image, anchor, 4
    anchors: Tensor  # anchor, (x, y, stride, side)


def centres_and_sizes(boxes_xyxy: Tensor) -> tuple[Tensor, Tensor]:
    starts, ends = boxes_xyxy[..., :2], boxes_xyxy[..., 2:]
    return (starts + ends) / 2, ends - starts


def corners(centres: Tensor, sizes: Tensor) -> Tensor:
    return torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1)


class Trunk(nn.Module):
    """All the convolutions: backbone, pyramid and proposal network. It tolerates low precision."""

    def __init__(self, backbone: Backbone, class_count: int, channels: int) -> None:
        super().__init__()
        self.backbone = backbone
        finest, *coarser = backbone.channels
        self.detail = (
            nn.Identity()
            if finest == _DETAIL_CHANNELS
            else Conv2dNormActivation(finest, _DETAIL_CHANNELS, 1)
        )
        self.laterals = nn.ModuleList(
            Conv2dNormActivation(count, channels, 1, activation_layer=None) for count in coarser
        )
        self.smoothers = nn.ModuleList(Conv2dNormActivation(channels, channels) for _ in coarser)
        self.residuals = nn.ModuleList(Conv2dNormActivation(channels, channels) for _ in coarser)
        self.towers = nn.ModuleList(Conv2dNormActivation(channels, channels) for _ in coarser)
        self.predictors = nn.ModuleList(_predictor(channels, class_count) for _ in coarser)

    def forward(self, images: Tensor) -> Features:
        """Takes images whose sides are multiples of 32."""
        finest, *coarser = self.backbone(images)
        pyramid: list[Tensor] = []
        for level in reversed(range(len(coarser))):
            merged = self.laterals[level](coarser[level])
            if pyramid:
                merged = merged + F.interpolate(pyramid[0], scale_factor=2.0)
            merged = self.smoothers[level](merged)
            pyramid.insert(0, merged + self.residuals[level](merged))
        dense = [
            predict(tower(level))
            for level, tower, predict in zip(pyramid, self.towers, self.predictors)
        ]
        maps = [self.detail(finest), *pyramid]
        return Features(*([level.permute(0, 2, 3, 1) for level in kind] for kind in (maps, dense)))


def _predictor(channels: int, class_count: int) -> nn.Conv2d:
    layer = nn.Conv2d(channels, class_count + 4, 1)
    nn.init.normal_(layer.weight, std=0.01)
    layer.bias = nn.Parameter(torch.tensor([_PRIOR_LOGIT] * class_count + [0.0] * 4))
    return layer


def candidates(dense: list[Tensor]) -> Candidates:
    anchors = []
    for level, stride, side in zip(dense, PYRAMID_STRIDES, ANCHOR_SIDES_PX):
        rows, columns = (torch.arange(count, device=level.device) for count in level.shape[1:3])
        ys, xs = torch.meshgrid(rows.float() * stride, columns.float() * stride, indexing="ij")
        ones = torch.ones_like(xs)
        places = [xs + stride / 2, ys + stride / 2, ones * stride, ones * side]
        anchors.append(torch.stack(places, dim=-1).reshape(-1, 4))
    anchor = torch.cat(anchors)
    outputs = torch.cat([level.flatten(1, 2) for level in dense], dim=1).float()
    centres = anchor[:, :2] + outputs[..., -4:-2] * anchor[:, 2:3]
    sizes = anchor[:, 3:] * outputs[..., -2:].clamp(-3, 3).exp()
    return Candidates(outputs[..., :-4], corners(centres, sizes), anchor)


def _propose(logits: Tensor, boxes_xyxy: Tensor) -> Tensor:
    """The anchors of one image that deserve a second look, best first, however many they are."""
    best = logits.amax(dim=1)
    likely = torch.nonzero(best > math.log(PROPOSAL_MIN_SCORE / (1 - PROPOSAL_MIN_SCORE)))[:, 0]
    return likely[nms(boxes_xyxy[likely], best[likely].sigmoid(), PROPOSAL_IOU)]


class BoxHead(nn.Module):
    def __init__(self, class_count: int, channels: int, width: int) -> None:
        super().__init__()
        depths = (_DETAIL_CHANNELS, *[channels] * len(PYRAMID_STRIDES))
        pooled = sum(depth * side**2 for depth, side in zip(depths, _POOLED_SIDES))
        self.appearance = nn.Linear(pooled, width)
        self.shape = nn.Linear(2, width)
        self.hidden = nn.Sequential(
            nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.predictor = nn.Linear(width, class_count + 4)
        nn.init.normal_(self.predictor.weight, std=0.01)
        self.predictor.bias = nn.Parameter(torch.tensor([-3.0] * class_count + [0.0] * 4))

    def forward(
        self, maps: list[Tensor], boxes_xyxy: Tensor, image_numbers: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Class logits and refined boxes."""
        centres, sizes = centres_and_sizes(boxes_xyxy)
        regions = corners(centres, sizes * _POOLED_CONTEXT + 2)
        pooled = [
            pool(level, regions, image_numbers, side, stride)
            for level, side, stride in zip(maps, _POOLED_SIDES, STRIDES)
        ]
        mixed = self.appearance(torch.cat(pooled, dim=1)) + self.shape((sizes / 32).log())
        outputs = self.predictor(self.hidden(mixed)).float()
        deltas = (outputs[:, -4:] * _REFINEMENT_SCALE).clamp(-1, 1)
        return outputs[:, :-4], corners(
            centres + deltas[:, :2] * sizes, sizes * deltas[:, 2:].exp()
        )


class SecondStage(nn.Module):
    """From one image's features to boxes and class scores. Its coordinates need fp32."""

    def __init__(self, head: BoxHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, maps: list[Tensor], dense: list[Tensor]) -> tuple[Tensor, Tensor]:
        logits, boxes, _ = candidates(dense)
        chosen = _propose(logits[0], boxes[0])
        proposals = boxes[0][chosen]
        second_logits, refined = self.head(maps, proposals, torch.zeros_like(chosen))
        return refined, (logits[0][chosen].sigmoid() * second_logits.sigmoid()).sqrt()


class Detector(nn.Module):
    def __init__(self, backbone: Backbone, class_count: int, channels: int, width: int) -> None:
        super().__init__()
        self.trunk = Trunk(backbone, class_count, channels)
        self.second_stage = SecondStage(BoxHead(class_count, channels, width))

    @property
    def backbone(self) -> Backbone:
        return self.trunk.backbone

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """One image to boxes (n, 4) and a score for each class (n, classes)."""
        return self.second_stage(*self.trunk(image))
