"""Small networks that judge a solder joint. They share a trunk, and each has its own head."""

import torch
from torch import Tensor, nn
from torchvision.ops import Conv2dNormActivation

from xray_detect.models.joint_layout import FACT_COUNT, OUTPUT_COUNT, PICTURE_CHANNELS, VIEW_PX

_FAINTEST = 0.05
_RARE_LOGIT = -4
_FEATURES = 256
_MEMBER_WIDTH = 64


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = Conv2dNormActivation(channels, channels, activation_layer=None)

    def forward(self, maps: Tensor) -> Tensor:
        return (maps + self.change(maps)).relu()


class JointEnsemble(nn.Module):
    example_shape = (2, PICTURE_CHANNELS + 1, VIEW_PX, VIEW_PX)

    def __init__(self, members: int) -> None:
        super().__init__()
        self.stem = Conv2dNormActivation(PICTURE_CHANNELS + 2, 32, 4, 2, 1, activation_layer=None)
        self.facts = nn.Sequential(
            nn.Linear(FACT_COUNT, 64), nn.ReLU(), nn.Linear(64, 32 + _FEATURES)
        )
        self.trunk = nn.Sequential(
            _Residual(32),
            Conv2dNormActivation(32, 64, stride=2),
            _Residual(64),
            Conv2dNormActivation(64, 96, stride=2),
            _Residual(96),
            nn.Flatten(),
            nn.Linear(96 * (VIEW_PX // 8) ** 2, _FEATURES, bias=False),
            nn.BatchNorm1d(_FEATURES),
        )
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
            last.get_parameter("weight")[output], last.get_parameter("bias")[output] = (
                0,
                _RARE_LOGIT,
            )

    def forward(self, views: Tensor) -> Tensor:
        """Gives shape (joints, members, outputs)."""
        early, late = self.facts(views[:, -1, 0, :FACT_COUNT]).split([32, _FEATURES], dim=1)
        # The first two channels again at even contrast, since a joint may lie in deep shadow.
        detail = views[:, :1] - views[:, :1].mean(dim=(2, 3), keepdim=True)
        gain = 1 / (detail.abs().mean(dim=(2, 3), keepdim=True) + _FAINTEST)
        pictures = torch.cat([views[:, :-1], detail * gain, views[:, 1:2] * gain / 2], dim=1)
        pictures = pictures.contiguous(memory_format=torch.channels_last)
        features = self.trunk((self.stem(pictures) + early[:, :, None, None]).relu())
        features = (features + late).relu()
        return torch.stack([member(features) for member in self.members], dim=1)
