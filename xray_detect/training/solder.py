"""The solder task: teaches the network that maps solder and voids, on simulated pictures."""

from functools import partial

import torch
from omegaconf import DictConfig
from torch import Tensor
from torch.nn import functional as F

from dataset_gen.errors import UsageError
from xray_detect.models.card import Architecture, ModelCard
from xray_detect.models.checkpoint import Model, load_model
from xray_detect.models.solder_outputs import MAPS
from xray_detect.models.solder_segmenter import SolderSegmenter
from xray_detect.resources import shipped
from xray_detect.training.cache import Cache
from xray_detect.training.ingredients import Ingredients
from xray_detect.training.solder_pictures import NO_KIND, Answers, SolderBatches
from xray_detect.training.supply import Lanes
from xray_detect.training.task import Assessment, Task
from xray_detect.training.transfer import Source

_VALIDATION_SEED = 2**31
_MAP_WEIGHTS = (0.9, 1.0, 1.6)
_KIND_WEIGHT = 0.35
_DICE_SLACK = 30  # cells: a picture with next to no voids must not weigh like the others


def solder_task(config: DictConfig, given: Ingredients, lanes: int, cache: Cache) -> Task:
    if config.data.path:
        raise UsageError("task=solder learns from simulated pictures only; leave out data.path")
    model, card = _first_model(given.source)
    batches = Lanes(partial(SolderBatches, config.task.batch_size), config.seed, lanes)
    held_out = SolderBatches(config.task.batch_size, _VALIDATION_SEED)
    steps = range(config.task.validation_batches)

    def validate(model: Model, card: ModelCard) -> Assessment:
        return Assessment(_scores(model.network, [held_out[step] for step in steps]), card)

    return Task(model, card, "network", _losses, batches, validate, keeps_best=False)


def _first_model(source: Source | None) -> tuple[Model, ModelCard]:
    if source is None:
        categories = {name: number for number, name in enumerate(MAPS, 1)}
        card = ModelCard(categories, Architecture("unet"), task="solder")
        return Model(card), card
    if source.name == "shipped":
        return load_model(shipped("checkpoints") / "solder")
    if source.card.task != "solder":
        raise UsageError(f"source={source.name}: task=solder goes on from a solder model only")
    return source.model, source.card


def _losses(network: SolderSegmenter, pictures: Tensor, answers: Answers) -> dict[str, Tensor]:
    true_maps, weights, known, true_kinds = answers
    maps, kinds = (logits.float() for logits in network.logits(pictures, len(true_maps)))
    maps = maps.contiguous()
    entropy = F.binary_cross_entropy_with_logits(maps, true_maps, weights, reduction="none")
    found = maps.sigmoid()
    # Dice's loss in its squared form, which is least where a soft edge is matched exactly.
    sizes = (found.square() + true_maps.square()).sum((2, 3)) + _DICE_SLACK
    overlap = (found - true_maps).square().sum((2, 3)) / sizes
    each = ((entropy.mean((2, 3)) + overlap / 2) * known).sum(0) / known.sum(0)
    losses = {name: loss * weight for name, loss, weight in zip(MAPS, each, _MAP_WEIGHTS)}
    return losses | {"kind": _KIND_WEIGHT * F.cross_entropy(kinds, true_kinds)}


@torch.no_grad()
def _scores(network: SolderSegmenter, batches: list[tuple[Tensor, Answers]]) -> dict[str, float]:
    device = next(network.parameters()).device
    both, either, agreed = torch.zeros(len(MAPS)), torch.zeros(len(MAPS)), []
    for pictures, (true_maps, _, known, true_kinds) in batches:
        maps, kinds = (x.cpu() for x in network.logits(pictures.to(device).float(), len(true_maps)))
        found, true = maps > 0, true_maps > 0.5
        both += ((found & true).sum((2, 3)) * (known == 1)).sum(0)
        either += ((found | true).sum((2, 3)) * (known == 1)).sum(0)
        agreed.append((kinds.argmax(1) == true_kinds)[true_kinds != NO_KIND])
    ious = {f"{name}_iou": float(iou) for name, iou in zip(MAPS, both / either)}
    return dict(reversed(ious.items())) | {"kind_accuracy": float(torch.cat(agreed).float().mean())}
