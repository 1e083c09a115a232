"""What a run needs to know of the thing that it trains."""

from collections.abc import Callable
from dataclasses import dataclass

from torch.utils.data import Dataset

from xray_detect.models.card import ModelCard
from xray_detect.models.checkpoint import Model
from xray_detect.training.learner import Losses

# Gives metrics, of which the first is the one to maximise, and the card with what it has fitted.
Validation = Callable[[Model, ModelCard], tuple[dict[str, float], ModelCard]]


@dataclass(frozen=True)
class Task:
    model: Model
    card: ModelCard
    learning_part: str  # the attribute of `model` that is trained
    losses: Losses
    batches: Dataset
    validate: Validation
    keeps_best: bool  # rather than the last
