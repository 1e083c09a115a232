"""The Lightning module: optimiser, schedule and averaged weights around any loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from timm.optim import create_optimizer_v2
from timm.utils import ModelEmaV3
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from xray_detect.models.freezing import hold_frozen_statistics

Losses = Callable[[Any, Any, Any], dict[str, Tensor]]  # of a network, its inputs and the answers
_AVERAGED_SHARE = 0.04  # of the run's steps


@dataclass(frozen=True)
class Schedule:
    optimizer: str
    lr: float
    weight_decay: float
    steps: int
    warmup_steps: int
    decay_share: float

    def factor(self, step: int) -> float:
        rise = (step + 1) / max(1, min(self.warmup_steps, self.steps // 10))
        return min(1.0, rise, (self.steps - step) / max(1.0, self.steps * self.decay_share))


class Learner(pl.LightningModule):
    """`batches[n]` is the batch of step n."""

    def __init__(
        self,
        network: nn.Module,
        losses: Losses,
        batches: Dataset,
        schedule: Schedule,
        workers: int,
        seed: int,
    ) -> None:
        super().__init__()
        self.network = network.train()
        hold_frozen_statistics(network)
        decay = 1 - 1 / min(300.0, max(1.0, schedule.steps * _AVERAGED_SHARE))
        self.average = ModelEmaV3(network, decay).requires_grad_(False)
        self._losses, self._batches, self._schedule = losses, batches, schedule
        self._workers, self._seed, self._first_step = workers, seed, 0

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._first_step = checkpoint["global_step"]

    def train_dataloader(self) -> DataLoader:
        ranks, rank = self.trainer.world_size, self.global_rank
        steps = range(self._first_step * ranks + rank, self._schedule.steps * ranks, ranks)
        return DataLoader(
            self._batches,
            batch_size=None,
            sampler=iter(steps),
            num_workers=self._workers,
            prefetch_factor=8 if self._workers else None,
        )

    def training_step(self, batch: tuple[Tensor, Any], _: int) -> Tensor:
        torch.manual_seed(hash((self._seed, self.global_step)))
        inputs, answers = batch
        losses = self._losses(self.network, inputs.float(), answers)
        total = torch.stack(list(losses.values())).sum()
        self.log_dict({"loss": total, **losses}, batch_size=len(inputs))
        return total

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        super().optimizer_step(*args, **kwargs)
        self.average.update(self.network)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        plan = self._schedule
        optimizer = create_optimizer_v2(self.network, plan.optimizer, plan.lr, plan.weight_decay)
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: plan.factor(step))
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }
