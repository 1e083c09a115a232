"""Any timm network as a one-channel feature extractor at strides 4 to 32."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import Conv2dNormActivation

from dataset_gen.errors import InputError
from xray_detect.models.blocks import Block, as_map, find_blocks, recording

STRIDES = (4, 8, 16, 32)
_ADDED_LAYERS = 2
_ADDED_CHANNELS = 128
_PROBE_SIDE_PX = 96


def channels_last(images: Tensor) -> Tensor:
    """With one channel only its strides mark an image as being in the fast layout."""
    return images.reshape(-1, *images.shape[2:], 1).permute(0, 3, 1, 2)


class _CutReachedError(Exception):
    pass


class _Cut(nn.Module):
    """Stands for a dropped layer, and ends the pass: each family has a `forward` of its own."""

    def forward(self, *_: Any, **__: Any) -> None:
        raise _CutReachedError


class Backbone(nn.Module):
    """With `kept_blocks`, the later blocks give way to two new layers."""

    def __init__(self, name: str, pretrained: bool, kept_blocks: int | None = None) -> None:
        super().__init__()
        self.body = body = _create(name, pretrained)
        # Such a network resamples its positions or its input, which does not export.
        self.made_for_one_size = bool(body.pretrained_cfg.get("fixed_input_size"))
        adapts = any(getattr(layer, "dynamic_img_size", False) for layer in body.modules())
        only_size = self.made_for_one_size and not adapts
        self._only_size = body.pretrained_cfg["input_size"][1:] if only_size else None
        self.added = nn.ModuleList()
        self._kept_blocks, self._taps = kept_blocks, list[str]()
        levels = list(zip(body.feature_info.reduction(), body.feature_info.channels()))
        if kept_blocks is not None:
            levels = self._truncate(kept_blocks)
        # The deepest map nearest to each stride.
        self._picks = [
            max(range(len(levels)), key=lambda i: (-abs(levels[i][0] - stride), i))
            for stride in STRIDES
        ]
        self.channels = [levels[pick][1] for pick in self._picks]
        self.deepest_channels = levels[-1][1]

    @cached_property
    def blocks(self) -> list[Block]:
        """All of the network's, dropped ones too."""
        return find_blocks(self.body, self._input(torch.zeros(1, 1, *[_PROBE_SIDE_PX] * 2)))

    @property
    def kept(self) -> list[Block]:
        return self.blocks[: self._kept_blocks]

    def forward(self, images: Tensor) -> list[Tensor]:
        """Takes grey levels from 0 to 255."""
        maps = self.own_maps(images)
        sizes = [[(side + stride - 1) // stride for side in images.shape[2:]] for stride in STRIDES]
        return [
            maps[pick] if list(maps[pick].shape[2:]) == size else F.interpolate(maps[pick], size)
            for pick, size in zip(self._picks, sizes)
        ]

    def own_maps(self, images: Tensor) -> list[Tensor]:
        """At the strides that the network has, the deepest last."""
        if not self._taps:
            inputs = self._input(images)
            return [as_map(self.body, output, inputs) for output in self.body(inputs)]
        maps = self.outputs_of(self._taps, images)
        for layer in self.added:
            maps.append(layer(maps[-1]))
        return maps

    def outputs_of(self, layer_names: list[str], images: Tensor) -> list[Tensor]:
        inputs = self._input(images)
        with recording(self.body, layer_names) as outputs, suppress(_CutReachedError):
            self.body(inputs)
        return [as_map(self.body, outputs[name], inputs) for name in layer_names]

    def _input(self, images: Tensor) -> Tensor:
        if self._only_size:
            images = F.interpolate(images, self._only_size, mode="bilinear")
        return channels_last((images - 128.0) / 64.0)

    def _truncate(self, count: int) -> list[tuple[int, int]]:
        """Gives the stride and channels of each map."""
        for block in self.blocks[count:]:
            for name in block.layers:
                self.body.set_submodule(name, _Cut())
        last_at_stride = {block.stride: block for block in self.kept}.values()
        self._taps = [block.layers[-1] for block in last_at_stride]
        levels = [(block.stride, block.channels) for block in last_at_stride]
        for _ in range(_ADDED_LAYERS):
            stride, channels = levels[-1]
            step = 2 if stride < STRIDES[-1] else 1
            self.added.append(Conv2dNormActivation(channels, _ADDED_CHANNELS, stride=step))
            levels.append((stride * step, _ADDED_CHANNELS))
        return levels


def _create(name: str, pretrained: bool) -> Any:
    if not timm.is_model(name):
        raise InputError(f"backbone={name}: timm has no such model; see timm.list_models()")
    options: dict[str, Any] = {"pretrained": pretrained, "features_only": True, "in_chans": 1}
    try:
        if getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False):
            with suppress(TypeError):  # not every family has these options
                return timm.create_model(
                    name, dynamic_img_size=True, dynamic_img_pad=True, **options
                )
        return timm.create_model(name, **options)
    except Exception as error:  # timm and the hub's client raise errors of many types
        advice = "; without ImageNet weights, use source=shipped or scenario=scratch" * pretrained
        raise InputError(f"backbone={name}: {error}{advice}") from error
