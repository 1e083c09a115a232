"""Small networks that judge a solder joint. They share a trunk, and each has its own head."""

import torch
from torch import Tensor, nn
from torchvision.ops import Conv2dNormActivation

from xray_detect.models.joint_layout import (
    CHANNEL_COUNT,
    FACT_COUNT,
    NEAR,
    OUTPUT_COUNT,
    VIEW_PX,
    WIDE,
)

_FAINTEST = 0.05
_BELOW_BLACK = 2.08  # a view's window starts at -2
_RARE_LOGIT = -4
_NEAR_WIDTHS, _WIDE_WIDTHS = (48, 96, 128), (24, 48, 64)
_SETTING_FEATURES, _FEATURES = 192, 384
_MEMBER_WIDTH = 96
_CELLS = (VIEW_PX // 8) ** 2


class _Residual(nn.Module):
    def __init__(self, channels: int, depth: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            *(Conv2dNormActivation(channels, channels) for _ in range(depth - 1)),
            Conv2dNormActivation(channels, channels, activation_layer=None),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return (maps + self.change(maps)).relu()


def _summary(channels: int, features: int) -> nn.Module:
    return nn.Sequential(
        nn.Flatten(), nn.Linear(channels * _CELLS, features, bias=False), nn.BatchNorm1d(features)
    )


class JointEnsemble(nn.Module):
    """The wide view and the facts make a setting, which steers each stage of the trunk."""

    example_shape = (2, CHANNEL_COUNT, VIEW_PX, VIEW_PX)

    def __init__(self, members: int) -> None:
        super().__init__()
        first, second, third = _WIDE_WIDTHS
        self.surroundings = nn.Sequential(
            Conv2dNormActivation(WIDE.stop - WIDE.start + 1, first, 4, 2, 1),
            Conv2dNormActivation(first, second, stride=2),
            _Residual(second, 1),
            Conv2dNormActivation(second, third, stride=2),
            _Residual(third, 2),
            _summary(third, _SETTING_FEATURES),
        )
        self.facts = nn.Sequential(
            nn.Linear(FACT_COUNT, 96), nn.ReLU(), nn.Linear(96, _SETTING_FEATURES)
        )
        self.steering = nn.Linear(_SETTING_FEATURES, sum(_NEAR_WIDTHS) + _FEATURES)
        first, second, third = _NEAR_WIDTHS
        self.entries = nn.ModuleList(
            [
                Conv2dNormActivation(NEAR.stop + 4, first, 4, 2, 1, activation_layer=None),
                Conv2dNormActivation(first, second, stride=2, activation_layer=None),
                Conv2dNormActivation(second, third, stride=2, activation_layer=None),
            ]
        )
        self.stages = nn.ModuleList(map(_Residual, _NEAR_WIDTHS, (1, 2, 2)))
        self.summary = _summary(third, _FEATURES)
        self.members = nn.ModuleList(
            nn.Sequential(
                nn.Linear(_FEATURES, _MEMBER_WIDTH),
                nn.ReLU(),
                nn.Linear(_MEMBER_WIDTH, OUTPUT_COUNT),
            )
            for _ in range(members)
        )

    @torch.no_grad()
    def reset_output(self, output: int) -> None:
        """A flag that was never true has sunk too far for a short run to raise it."""
        for member in self.members:
            last = member.get_submodule("2")
            last.get_parameter("weight")[output] = 0
            last.get_parameter("bias")[output] = _RARE_LOGIT

    def forward(self, views: Tensor) -> Tensor:
        """Gives shape (joints, members, outputs)."""
        wide = views[:, WIDE]
        setting = self.surroundings(_stacked(wide, _evened(wide[:, :1])[0]))
        setting = (setting + self.facts(views[:, -1, 0, :FACT_COUNT])).relu()
        *biases, late = self.steering(setting).split([*_NEAR_WIDTHS, _FEATURES], dim=1)
        picture, unlikeness = views[:, :1], views[:, 1:2]
        detail, gain = _evened(picture)
        # Thickness adds up in the logarithm, whatever else lies in the beam.
        depth, usual_depth = (_log_level(each) for each in (picture, picture - unlikeness / 2))
        maps = _stacked(
            views[:, NEAR], detail, unlikeness * gain / 2, depth, 2 * (depth - usual_depth)
        )
        for entry, bias, stage in zip(self.entries, biases, self.stages):
            maps = stage((entry(maps) + bias[:, :, None, None]).relu())
        features = (self.summary(maps) + late).relu()
        return torch.stack([member(features) for member in self.members], dim=1)


def _evened(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """At even contrast, since a joint may lie in deep shadow; and the gain that this took."""
    detail = pictures - pictures.mean(dim=(2, 3), keepdim=True)
    gain = 1 / (detail.abs().mean(dim=(2, 3), keepdim=True) + _FAINTEST)
    return detail * gain, gain


def _log_level(pictures: Tensor) -> Tensor:
    return (pictures + _BELOW_BLACK).clamp(min=_FAINTEST).log()


def _stacked(*channels: Tensor) -> Tensor:
    return torch.cat(channels, dim=1).contiguous(memory_format=torch.channels_last)
