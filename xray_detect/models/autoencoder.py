"""An autoencoder with a stream for each region of a part, which meet in one code."""

import torch
from torch import Tensor, nn

SIDE_PX = 32
_CODE_SIZE = 32
_DEEPEST = (32, 4, 4)
_DEEPEST_SIZE = 32 * 4 * 4


def _encoder() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 16, 4, 2, 1), nn.SiLU()),
        *(nn.Conv2d(16, 32, 4, 2, 1), nn.SiLU()),
        *(nn.Conv2d(32, _DEEPEST[0], 4, 2, 1), nn.SiLU(), nn.Flatten()),
    )


def _decoder() -> nn.Module:
    return nn.Sequential(
        *(nn.Linear(_CODE_SIZE, _DEEPEST_SIZE), nn.SiLU(), nn.Unflatten(1, _DEEPEST)),
        *(nn.Conv2d(_DEEPEST[0], 128, 3, padding=1), nn.SiLU(), nn.PixelShuffle(2)),
        *(nn.Conv2d(32, 16, 3, padding=1), nn.PixelShuffle(4)),
    )


class Autoencoder(nn.Module):
    """Takes (picture, stream, row, column)."""

    def __init__(self, streams: int) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(_encoder() for _ in range(streams))
        self.joiner = nn.Linear(streams * _DEEPEST_SIZE, _CODE_SIZE)
        self.decoders = nn.ModuleList(_decoder() for _ in range(streams))

    def encode(self, pictures: Tensor) -> Tensor:
        streams = zip(self.encoders, pictures.split(1, dim=1))
        return self.joiner(torch.cat([encoder(each) for encoder, each in streams], dim=1))

    def forward(self, pictures: Tensor) -> Tensor:
        code = self.encode(pictures)
        return torch.cat([decoder(code) for decoder in self.decoders], dim=1)
