"""Varies tiles that were seen before, on the device, at no cost to the loaders."""

import torch
from torch import Tensor
from torch.nn import functional as F

from xray_detect.models.detector_loss import Target

Tiles = tuple[Tensor, Target]
_STACKED_SHARE, _STACKED_POWER = 0.1, 0.65  # the power stands for a higher voltage
_BAND_STRIDES = (2, 4, 16)


def remixed(batches: list[Tiles]) -> Tiles:
    """As one batch. All but the first are turned or mirrored, stacked, and get another tone."""
    new, *earlier = batches
    images, target = _joined([_reoriented(*batch) for batch in earlier])
    levels, target = _stacked(images / 255, target)
    return _joined([(new[0].float(), new[1]), (_retoned(levels) * 255, target)])


def _joined(batches: list[Tiles]) -> Tiles:
    targets, count = [], 0
    for images, target in batches:
        targets.append(target._replace(image_numbers=target.image_numbers + count))
        count += len(images)
    return torch.cat([images for images, _ in batches]), Target(*map(torch.cat, zip(*targets)))


def _reoriented(images: Tensor, target: Target) -> Tiles:
    side, (mirrored, flipped, transposed) = images.shape[-1], (torch.rand(3) < 0.5).tolist()
    x0, y0, x1, y1 = target.boxes_xyxy.unbind(1)
    if mirrored:
        images, x0, x1 = images.flip(3), side - x1, side - x0
    if flipped:
        images, y0, y1 = images.flip(2), side - y1, side - y0
    if transposed:
        images, x0, y0, x1, y1 = images.transpose(2, 3), y0, x0, y1, x1
    return images, target._replace(boxes_xyxy=torch.stack([x0, y0, x1, y1], dim=1))


def _stacked(levels: Tensor, target: Target) -> Tiles:
    """Transmissions multiply, so the product of two tiles shows one board behind the other."""
    count, half = len(levels), len(levels) // 2
    has_parts = target.image_numbers.bincount(minlength=count) > 0  # unlike a negative
    chosen = torch.rand(count, device=levels.device) < _STACKED_SHARE
    chosen &= has_parts & has_parts.roll(half) & (half > 0)
    product = (levels * levels.roll(half, 0)) ** _STACKED_POWER
    added = target._replace(image_numbers=(target.image_numbers + half) % count)
    both = Target(*map(torch.cat, zip(target, added.where(chosen[added.image_numbers]))))
    order = both.image_numbers.argsort(stable=True)
    stacked = product.where(chosen[:, None, None, None], levels)
    return stacked, Target(*(column[order] for column in both))


def _retoned(levels: Tensor) -> Tensor:
    """Another curve and contrast and, for half of the tiles, another balance of detail."""
    draws = torch.randn(3 + len(_BAND_STRIDES), len(levels), 1, 1, 1, device=levels.device)
    power, gain, filtered, *boosts = draws
    levels = levels ** (power * 0.25).exp()
    for stride, boost in zip(_BAND_STRIDES, boosts):
        coarse = F.interpolate(F.avg_pool2d(levels, stride), levels.shape[2:], mode="bilinear")
        levels = coarse + (levels - coarse) * (boost * 0.25 * (filtered > 0)).exp()
    means = levels.mean(dim=(2, 3), keepdim=True)
    return (means + (levels - means) * (gain * 0.2).exp()).clamp(0, 1)
