"""What a run needs to know of the thing that it trains."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from torch.utils.data import Dataset

from xray_detect.models.card import ModelCard
from xray_detect.models.checkpoint import Model
from xray_detect.models.scenarios import Fate
from xray_detect.training.learner import Losses
from xray_detect.training.supply import Replay


@dataclass(frozen=True)
class Assessment:
    metrics: dict[str, float]  # the first is the one to maximise
    card: ModelCard  # with what could be fitted to these images
    confusion: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)


Judge = Callable[[Model, ModelCard], Assessment]


@dataclass(frozen=True)
class Task:
    model: Model
    card: ModelCard
    learning_part: str  # the submodule of `model` that is trained
    losses: Losses
    batches: Dataset
    validate: Judge | None
    keeps_best: bool  # rather than the last
    tests: dict[str, Judge] = field(default_factory=dict)
    fates: Sequence[Fate] = ()
    replay: Replay | None = None
    example_count: int = 0  # training images or crops, besides any stream of simulated ones
    example: np.ndarray | None = None  # a picture as the network sees it
