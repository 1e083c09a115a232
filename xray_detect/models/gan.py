"""A conditional generator and critic that grow from 8 px, an octave at a time.

After Karras et al. (2018), Progressive Growing of GANs. A `level` of 0 is 8 px and 1 is 16 px; at
0.3 the 16 px layers have faded in by 30%. Pictures run from -1 to 1. The finest maps have half a
picture's side, each place standing for four pixels, which halves the cost of a step. The generator
normalises by batch where the paper's does by pixel, so as to learn in thousands of steps.
"""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

FIRST_SIDE_PX = 8
NOISE_SIZE = 48
_SEED_SIDE = FIRST_SIDE_PX // 2
_STYLE_SIZE = 128
_LEAK = 0.2
_MOST_GRAIN = 0.15


def top_level(side_px: int) -> int:
    return int(math.log2(side_px / FIRST_SIDE_PX))


def _widths(side_px: int, width: int) -> list[int]:
    """The channels of each level: `width` from 64 px up, and more below."""
    return [width * max(1, min(4, 8 >> level)) for level in range(top_level(side_px) + 1)]


class _Layer(nn.Module):
    """Linear, or with a kernel a convolution. Scaled in use, so that one rate suits all layers."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 0, stride: int = 1) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs, *[kernel] * 2 * bool(kernel)))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self._gain = (2 / self.weight[0].numel()) ** 0.5
        self._stride, self._padding = stride, (kernel - 1) // 2

    def forward(self, values: Tensor) -> Tensor:
        weight = self.weight * self._gain
        if weight.ndim == 2:
            return F.linear(values, weight, self.bias)
        values = values.contiguous(memory_format=torch.channels_last)
        return F.conv2d(values, weight, self.bias, self._stride, self._padding)


def _leaky(values: Tensor) -> Tensor:
    return F.leaky_relu(values, _LEAK)


class Generator(nn.Module):
    """Is told a class, and the log elongation of the picture that its square stands for."""

    def __init__(self, side_px: int, channels: int, class_count: int, width: int) -> None:
        super().__init__()
        widths = _widths(side_px, width)
        self.classes = nn.Embedding(class_count, NOISE_SIZE)
        self.elongation = _Layer(1, NOISE_SIZE)
        self.style = _Layer(2 * NOISE_SIZE, _STYLE_SIZE)
        self.seed = _Layer(_STYLE_SIZE, widths[0] * _SEED_SIDE**2)
        self.blocks = nn.ModuleList(_Layer(*pair, 3) for pair in pairwise(widths))
        self.seed_norm = nn.BatchNorm1d(widths[0] * _SEED_SIDE**2)
        self.norms = nn.ModuleList(nn.BatchNorm2d(each) for each in widths[1:])
        self.gains = nn.ModuleList(_Layer(_STYLE_SIZE, each) for each in widths[1:])
        self.grain = _Layer(widths[-1], channels, 1)
        self.outputs = nn.ModuleList(_Layer(each, 4 * channels, 3) for each in widths)
        for weight in self.outputs.parameters():  # or the four pixels start as a chequerboard
            weight.data = weight.data[::4].repeat_interleave(4, dim=0) / 4

    def forward(self, noise: Tensor, labels: Tensor, elongations: Tensor, level: float) -> Tensor:
        wanted = self.classes(labels) + self.elongation(elongations[:, None])
        style = _leaky(self.style(torch.cat([noise, wanted], dim=1)))
        seed = _leaky(self.seed_norm(self.seed(style))).unflatten(1, (_SEED_SIDE, _SEED_SIDE, -1))
        maps, top = [seed.movedim(3, 1)], math.ceil(level)
        for block, norm, gain in zip(self.blocks[:top], self.norms, self.gains):
            finer = _leaky(norm(block(F.interpolate(maps[-1], scale_factor=2))))
            maps.append(finer * (1 + gain(style)[..., None, None] / 2))
        pictures = F.pixel_shuffle(self.outputs[top](maps[top]), 2).float()
        if top == len(self.blocks):  # a sensor's noise is more than the few inputs could say
            strength = F.interpolate(self.grain(maps[top]).float(), scale_factor=2).sigmoid()
            grain = (
                F.avg_pool2d(torch.randn(pictures.shape), 3, 1, 1) + torch.randn(pictures.shape) / 2
            )
            pictures = pictures + _MOST_GRAIN * strength * grain.to(pictures)
        if top == level:
            return pictures
        coarse = F.pixel_shuffle(self.outputs[top - 1](maps[top - 1]), 2).float()
        return pictures.lerp(F.interpolate(coarse, scale_factor=2), top - level)


class Critic(nn.Module):
    def __init__(self, side_px: int, channels: int, class_count: int, width: int) -> None:
        super().__init__()
        widths = _widths(side_px, width)
        self.inputs = nn.ModuleList(_Layer(4 * channels, each, 3) for each in widths)
        self.blocks = nn.ModuleList(_Layer(fine, coarse, 4, 2) for coarse, fine in pairwise(widths))
        self.summary = _Layer(widths[0] * _SEED_SIDE**2, _STYLE_SIZE)
        self.scores = _Layer(_STYLE_SIZE, class_count + 2)
        self.classifier = _Layer(_STYLE_SIZE, class_count)

    def forward(
        self, pictures: Tensor, labels: Tensor, elongations: Tensor, level: float
    ) -> tuple[Tensor, Tensor]:
        """How real each picture is for its class and shape, and logits of the class it shows."""
        top = math.ceil(level)
        maps = self._entered(pictures, top)
        for below in reversed(range(top)):
            maps = _leaky(self.blocks[below](maps))
            if below < level < below + 1:
                maps = maps.lerp(self._entered(F.avg_pool2d(pictures, 2), below), top - level)
        summary = _leaky(self.summary(maps.movedim(1, 3).flatten(1))).float()
        with torch.autocast(pictures.device.type, enabled=False):
            scores, logits = self.scores(summary), self.classifier(summary)
        for_class = scores.gather(1, labels[:, None])[:, 0]
        return for_class + scores[:, -2] * elongations + scores[:, -1], logits

    def _entered(self, pictures: Tensor, level: int) -> Tensor:
        return _leaky(self.inputs[level](F.pixel_unshuffle(pictures, 2)))
