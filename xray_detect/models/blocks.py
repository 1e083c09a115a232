"""Any timm network as blocks in the order that they run, grouped into four stages.

A block is a residual or transformer block, or a plain convolution with the normalisation,
activation and pooling that follow it.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

STAGE_COUNT = 4
_FIRST_STAGE_STRIDE = 4
_CONTAINER_NAMES = {"blocks", "layers", "stages", "model"}


@dataclass(frozen=True)
class Block:
    """Names are those within the timm network, so they hold for any copy of it."""

    layers: tuple[str, ...]
    parameters: tuple[str, ...]
    parameter_count: int
    stage: int  # from 1
    stride: int  # of its output
    channels: int


def find_blocks(body: nn.Module, image: Tensor) -> list[Block]:
    layers = dict(_layers(body))
    was_training = body.training
    with torch.no_grad(), recording(body, list(layers)) as outputs:
        body.eval()(image)
    body.train(was_training)
    groups: list[list[str]] = []
    for name in outputs:
        if not groups or _matrix_count(layers[name]):
            groups.append([])
        groups[-1].append(name)

    sizes = {name: parameter.numel() for name, parameter in body.named_parameters()}
    owned = [
        [key for name in group for key, _ in layers[name].named_parameters(name)]
        for group in groups
    ]
    # Such as a transformer's class token and positions.
    owned[0] += sorted(sizes.keys() - {key for keys in owned for key in keys})
    blocks = []
    for group, keys in zip(groups, owned):
        first, last = (as_map(body, outputs[name], image) for name in (group[0], group[-1]))
        octaves = int(math.log2(_stride(first, image) / _FIRST_STAGE_STRIDE))
        stage, count = min(max(octaves + 1, 1), STAGE_COUNT), sum(sizes[key] for key in keys)
        blocks.append(
            Block(tuple(group), tuple(keys), count, stage, _stride(last, image), last.shape[1])
        )
    if len({block.stage for block in blocks}) == 1:  # a plain transformer has one resolution
        return [replace(b, stage=n * STAGE_COUNT // len(blocks) + 1) for n, b in enumerate(blocks)]
    return blocks


@contextmanager
def recording(body: nn.Module, layer_names: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Collects the outputs of layers, in the order that they run."""
    outputs: dict[str, Any] = {}

    def record(name: str, _: nn.Module, __: Any, output: Any) -> None:
        outputs[name] = output

    with ExitStack() as hooks:
        for name in layer_names:
            hooks.enter_context(
                body.get_submodule(name).register_forward_hook(partial(record, name))
            )
        yield outputs


def as_map(body: Any, output: Any, image: Tensor) -> Tensor:
    """A layer's output as (image, channel, row, column), however the network lays it out."""
    values = output if isinstance(output, Tensor) else output[0]
    if values.ndim == 3:  # tokens; any that are not patches come first
        grids = (
            [math.ceil(side / stride) for side in image.shape[2:]]
            for stride in body.feature_info.reduction()
        )
        rows, columns = next(grid for grid in grids if math.prod(grid) <= values.shape[1])
        return values[:, -rows * columns :].unflatten(1, (rows, columns)).permute(0, 3, 1, 2)
    return values.permute(0, 3, 1, 2) if getattr(body, "output_fmt", "") == "NHWC" else values


def _stride(features: Tensor, image: Tensor) -> int:
    return 2 ** round(math.log2(image.shape[2] / features.shape[2]))


def _layers(module: nn.Module, prefix: str = "") -> Iterator[tuple[str, nn.Module]]:
    for name, child in module.named_children():
        if _holds_blocks(child):
            yield from _layers(child, f"{prefix}{name}.")
        else:
            yield prefix + name, child


def _holds_blocks(module: nn.Module) -> bool:
    children = dict(module.named_children())
    is_container = (
        isinstance(module, nn.Sequential | nn.ModuleList)
        or type(module).__name__.endswith("Stage")
        or bool(children.keys() & _CONTAINER_NAMES)
    )
    return is_container and (_matrix_count(module) > 1 or isinstance(module, nn.ModuleList))


def _matrix_count(module: nn.Module) -> int:
    return sum(parameter.ndim > 1 for parameter in module.parameters())
