"""Freezes a backbone stage by stage, normalisation statistics included."""

from typing import NamedTuple

import torch
from torch import nn

from xray_detect.models.backbone import Backbone


class Stage(NamedTuple):
    name: str
    parameters: list[nn.Parameter]


def stages(backbone: Backbone) -> list[Stage]:
    """The parameters that each feature map is the first to depend on, whatever they are called."""
    was_training, left = backbone.training, list(backbone.parameters())
    found = []
    for number, features in enumerate(backbone.eval()(torch.zeros(1, 1, 64, 64)), 1):
        gradients = (
            torch.autograd.grad(features.sum(), left, allow_unused=True, retain_graph=True)
            if left
            else ()
        )
        found.append(
            Stage(f"stage {number}", [p for p, g in zip(left, gradients) if g is not None])
        )
        left = [p for p, g in zip(left, gradients) if g is None]
    backbone.train(was_training)
    return found


def hold_frozen_statistics(network: nn.Module) -> None:
    """Call after `train()`: a frozen BatchNorm would otherwise go on updating its statistics."""
    for layer in network.modules():
        own = list(layer.parameters(recurse=False))
        if own and not any(parameter.requires_grad for parameter in own):
            layer.training = False
