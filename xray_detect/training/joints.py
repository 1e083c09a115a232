"""The joints task: teaches the ensemble that `inspect` judges solder joints with."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from omegaconf import DictConfig
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import Dataset

from dataset_gen.errors import UsageError
from dataset_gen.workmanship import PartLimits
from xray_detect.inference.joint_readings import MEASURED_KINDS, bins_over
from xray_detect.models.card import Architecture, ModelCard
from xray_detect.models.checkpoint import Model, load_model
from xray_detect.models.joint_ensemble import JointEnsemble
from xray_detect.models.joint_layout import (
    BIN_CENTRES,
    BIN_COUNT,
    BIN_LOGITS,
    FLAG_LOGITS,
    FLAGS,
    MOVE,
    MOVE_SPREAD,
    MOVE_SPREAD_RANGE,
)
from xray_detect.resources import shipped
from xray_detect.training.cache import Cache
from xray_detect.training.ingredients import Ingredients
from xray_detect.training.joint_examples import Examples, drawn, half_mirrored, remixed
from xray_detect.training.joint_stream import SimulatedJoints
from xray_detect.training.joint_validation import JointValidation, own_trial, simulated_trial
from xray_detect.training.own_joints import own_examples, read_bad_joints, with_made_defects
from xray_detect.training.supply import Lanes, Replay
from xray_detect.training.task import Task

_VERDICT_WEIGHT, _MOVE_WEIGHT, _MEASURE_WEIGHT = 3.0, 0.4, 0.3
_MEASURE_OF_KIND = [list(BIN_CENTRES).index(measure) for measure, _, _ in MEASURED_KINDS.values()]
_BINS_OVER = np.array(
    [bins_over(kind, getattr(PartLimits, key)) for kind, (_, key, _) in MEASURED_KINDS.items()]
)
_SEEN_SHARE = 0.7  # of a batch, by each member
_OWN_SHARE = 0.25  # of a batch; the simulated rest keeps the defects that a lab has no example of
PLOT_NAME = "normality.png"


class JointBatches(Dataset):
    """Item n is the batch of step n."""

    def __init__(self, own: list[Examples], batch_size: int, lanes: int, seed: int) -> None:
        self._own, self._batch_size, self._seed = own, batch_size, seed
        self._simulated = SimulatedJoints(seed, batch_size, lanes)

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        rng = np.random.default_rng([self._seed, step])
        own_count = round(self._batch_size * _OWN_SHARE) if self._own else 0
        views, labels = drawn(self._simulated.for_step(step), self._batch_size - own_count, rng)
        if own_count:
            own_views, own_labels = with_made_defects(*drawn(self._own, own_count, rng), rng)
            views, labels = np.concatenate([views, own_views]), np.concatenate([labels, own_labels])
        return half_mirrored(torch.from_numpy(views), torch.from_numpy(labels))


def joints_task(config: DictConfig, given: Ingredients, lanes: int, cache: Cache) -> Task:
    model, card = _first_model(config, given)
    samples, held_out = given.splits.all_train, given.splits.val
    if config.task.bad_joints and not samples:
        raise UsageError("task.bad_joints names joints of a dataset; give that with data.path")
    bad = (
        read_bad_joints(Path(config.task.bad_joints), samples + held_out)
        if config.task.bad_joints
        else {}
    )
    own = own_examples(samples, bad)
    if own and all(run["data"] == "procedural boards" for run in card.provenance.get("runs", [])):
        model.network.reset_output(FLAG_LOGITS.start + FLAGS.index("unusual"))
    trials = {"simulated": simulated_trial(config.task.validation_boards)}
    if held_out:
        trials = {"own": own_trial(own_examples(held_out, bad)), **trials}
    validate = JointValidation(trials, Path(config.out) / PLOT_NAME)
    batches = Lanes(partial(JointBatches, own, config.task.batch_size, lanes), config.seed, lanes)
    count = sum(len(each.labels) for each in own)
    replay = Replay(config.task.replays, remixed)
    return Task(
        model,
        card,
        "network",
        _losses,
        batches,
        validate,
        False,
        replay=replay,
        example_count=count,
    )


def _first_model(config: DictConfig, given: Ingredients) -> tuple[Model, ModelCard]:
    """ImageNet has no such network, so by default a run goes on from the shipped one."""
    head = f"{config.task.members} members"
    if not given.scenario.transfers:
        card = ModelCard({}, Architecture("joint_ensemble", head), task="joints")
        return Model(card), card
    if given.source is None or given.source.name == "shipped":
        model, card = load_model(shipped("checkpoints") / "joints")
    else:
        model, card = given.source.model, given.source.card
    if card.task != "joints":
        raise UsageError(f"source={config.source}: task=joints goes on from a joints model only")
    if card.architecture.head != head:
        raise UsageError(
            f"the source has {card.architecture.head}; set task.members so, or scenario=scratch"
        )
    return model, card


def _losses(network: JointEnsemble, views: Tensor, labels: Tensor) -> dict[str, Tensor]:
    outputs = network(views).float()
    # Each member learns from its own part of the batch, so that they err differently.
    seen = (torch.rand(outputs.shape[:2], device=views.device) < _SEEN_SHARE) / _SEEN_SHARE
    known = (~labels.isnan()[:, None] * seen[..., None]).split([2, len(FLAGS), len(BIN_CENTRES)], 2)
    moves, flags, measures = labels.nan_to_num()[:, None].split(
        [2, len(FLAGS), len(BIN_CENTRES)], 2
    )

    spreads = outputs[..., MOVE_SPREAD].clamp(*MOVE_SPREAD_RANGE)
    move = (outputs[..., MOVE] - moves).abs() * (-spreads).exp() + spreads
    logits = outputs[..., FLAG_LOGITS]
    flag = F.binary_cross_entropy_with_logits(logits, flags.expand_as(logits), reduction="none")
    centres = torch.tensor(np.array(list(BIN_CENTRES.values()))).to(outputs)
    places = (measures - centres[:, 0]) / (centres[:, 1] - centres[:, 0])
    bins = torch.arange(BIN_COUNT, device=views.device)
    shares = (1 - (places.clamp(0, BIN_COUNT - 1)[..., None] - bins).abs()).clamp(min=0)
    chances = outputs[..., BIN_LOGITS].unflatten(2, (-1, BIN_COUNT)).log_softmax(dim=3)
    measure = -(shares * chances).sum(dim=3)
    # Telling one good bin from the next matters less than the side of the limit.
    which, over = _MEASURE_OF_KIND, outputs.new_tensor(_BINS_OVER)
    risks = (chances[:, :, which].exp() * over).sum(dim=3).clamp(1e-6, 1 - 1e-6)
    beyond = (shares[:, :, which] * over).sum(dim=3)
    verdict = -beyond * risks.log() - (1 - beyond) * (-risks).log1p()
    terms = {
        "move": move * known[0] * _MOVE_WEIGHT,
        "flags": flag * known[1] * _VERDICT_WEIGHT,
        "measures": measure * known[2] * _MEASURE_WEIGHT,
        "verdicts": verdict * known[2][..., which] * _VERDICT_WEIGHT,
    }
    return {name: term.sum(dim=2).mean() for name, term in terms.items()}
