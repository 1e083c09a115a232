"""The survey task: teaches a model to find scale and polarity, and to refuse other pictures."""

from dataclasses import replace
from functools import partial

import torch
from omegaconf import DictConfig
from torch import Tensor
from torch.nn import functional as F

from dataset_gen.errors import UsageError
from xray_detect.models.card import ModelCard
from xray_detect.models.checkpoint import Model
from xray_detect.models.survey_scale import BINS_PER_OCTAVE, SCALE_BINS
from xray_detect.models.surveyor import Surveyor
from xray_detect.training.cache import Cache
from xray_detect.training.ingredients import Ingredients
from xray_detect.training.supply import Lanes
from xray_detect.training.survey_patches import SurveyBatches
from xray_detect.training.task import Assessment, Task

_VALIDATION_SEED = 2**31
_VALIDATION_PATCHES = 512
_SCALE_SPREAD_BINS = 0.7


def survey_task(config: DictConfig, given: Ingredients, lanes: int, cache: Cache) -> Task:
    if not given.source or given.source.card.task != "detect" or given.source.name == "coco":
        raise UsageError(
            "task=survey adds to a detector: name it with source=shipped or source=PATH"
        )
    model, card = given.source.model, given.source.card
    if model.surveyor is None:
        model.surveyor = Surveyor().to(memory_format=torch.channels_last)
        # A detector with the default backbone has already learnt what boards are made of.
        own, learnt = model.surveyor.state_dict(), model.network.backbone.body.state_dict()
        fitting = {k: v for k, v in learnt.items() if k in own and own[k].shape == v.shape}
        model.surveyor.load_state_dict(own | fitting)
    card = replace(card, preprocessing=replace(card.preprocessing, surveyed=True))
    batches = Lanes(partial(SurveyBatches, config.task.batch_size), config.seed, lanes)
    return Task(model, card, "surveyor", _losses, batches, _validate, keeps_best=False)


def _losses(surveyor: Surveyor, patches: Tensor, answers: Tensor) -> dict[str, Tensor]:
    scales, bright, board = surveyor(patches).float().split([SCALE_BINS, 1, 1], dim=1)
    true_bin, true_bright, is_board = answers.float().split(1, dim=1)
    distances = (torch.arange(SCALE_BINS, device=patches.device) - true_bin) / _SCALE_SPREAD_BINS
    scale = F.cross_entropy(scales, (-(distances**2) / 2).softmax(dim=1), reduction="none")
    return {
        "scale": (scale * is_board[:, 0]).mean(),
        "polarity": F.binary_cross_entropy_with_logits(bright, true_bright, is_board),
        "board": F.binary_cross_entropy_with_logits(board, is_board, 2 - is_board),
    }


@torch.no_grad()
def _validate(model: Model, card: ModelCard) -> Assessment:
    """On single patches; a survey combines many."""
    assert model.surveyor is not None
    patches, answers = SurveyBatches(_VALIDATION_PATCHES, _VALIDATION_SEED)[20]
    outputs = model.surveyor(patches.to(next(model.surveyor.parameters()).device)).cpu()
    boards = answers[:, 2] > 0
    agree = ((outputs[:, SCALE_BINS:] > 0) == (answers[:, 1:] > 0)).float()
    errors = (outputs[:, :SCALE_BINS].argmax(dim=1) - answers[:, 0]).abs() / BINS_PER_OCTAVE
    metrics = {
        "polarity_accuracy": float(agree[boards, 0].mean()),
        "board_accuracy": float(agree[:, 1].mean()),
        "median_scale_error_octaves": float(errors[boards].median()),
    }
    return Assessment(metrics, card)
