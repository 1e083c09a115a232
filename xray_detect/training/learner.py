"""The Lightning module: optimiser, schedule and averaged weights around any loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from timm.optim import create_optimizer_v2, param_groups_weight_decay
from timm.utils import ModelEmaV3
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from dataset_gen.errors import InputError
from xray_detect.models.scenarios import Fate
from xray_detect.training.precision import run_muon_in
from xray_detect.training.supply import Batch, Replay

Losses = Callable[[Any, Any, Any], dict[str, Tensor]]  # of a network, its inputs and the answers
LOG_EVERY = 10  # steps
_LARGEST_GRADIENT_NORM = 5.0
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
    """`batches[n]` is the batch of step n. `fates` are for the blocks of `network.backbone`."""

    def __init__(
        self,
        network: nn.Module,
        losses: Losses,
        batches: Dataset,
        schedule: Schedule,
        workers: int,
        seed: int,
        fates: Sequence[Fate] = (),
        replay: Replay | None = None,
    ) -> None:
        super().__init__()
        self.network = network.train()
        self._fates = [fate for fate in fates if fate.treatment != "dropped"]
        self._thawed: list[bool] = []
        decay = 1 - 1 / min(300.0, max(1.0, schedule.steps * _AVERAGED_SHARE))
        self.average = ModelEmaV3(network, decay).requires_grad_(False)
        self._losses, self._batches, self._schedule = losses, batches, schedule
        self._workers, self._seed, self._first_step = workers, seed, 0
        self._replay = replay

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

    def on_train_batch_start(self, *_: Any, **__: Any) -> None:
        """What is frozen depends on the step alone, so resuming cannot get it wrong."""
        share = self.global_step / self._schedule.steps
        thawed = [share >= fate.thaw_share for fate in self._fates]
        if thawed != self._thawed:
            body = self.network.get_submodule("backbone.body")
            for fate, learns in zip(self._fates, thawed):
                for name in fate.block.layers:  # or a frozen BatchNorm would update its statistics
                    body.get_submodule(name).train(learns)
                for name in fate.block.parameters:
                    body.get_parameter(name).requires_grad_(learns)
            self._thawed = thawed

    def on_after_batch_transfer(self, batch: Batch, _: int) -> Batch:
        # Seeding every kind of device, like logging, takes longer than a step on frozen features.
        seed = (
            torch.default_generator.manual_seed if self.device.type == "cpu" else torch.manual_seed
        )
        seed(hash((self._seed, self.global_step)))
        return self._replay(batch, self.global_step) if self._replay else batch

    def training_step(self, batch: Batch, _: int) -> Tensor:
        inputs, answers = batch
        losses = self._losses(self.network, inputs.float(), answers)
        total = torch.stack(list(losses.values())).sum()
        if not total.isfinite():
            raise InputError(
                f"the loss is {total.item()} at step {self.global_step + 1}; lower optimizer.lr"
            )
        if (self.global_step + 1) % LOG_EVERY == 0:
            self.log_dict({"loss": total, **losses}, batch_size=len(inputs))
        return total

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        super().optimizer_step(*args, **kwargs)
        self.average.update(self.network)

    def configure_gradient_clipping(self, optimizer: Any, *_: Any, **__: Any) -> None:
        """Lightning's own refuses a fused optimiser."""
        parameters = [p for group in optimizer.param_groups for p in group["params"]]
        nn.utils.clip_grad_norm_(parameters, _LARGEST_GRADIENT_NORM)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        plan = self._schedule
        factors = {
            self.network.get_parameter(f"backbone.body.{name}"): fate.lr_factor
            for fate in self._fates
            for name in fate.block.parameters
        }
        groups = [
            group | {"params": members, "lr": plan.lr * factor}
            for group in param_groups_weight_decay(self.network, plan.weight_decay)
            for factor in sorted({1.0, *factors.values()})
            if (members := [p for p in group["params"] if factors.get(p, 1.0) == factor])
        ]
        options: dict[str, Any] = {}
        if plan.optimizer == "adamw" and self.device.type == "cpu":
            options["fused"] = True  # otherwise the update costs as much as a small batch
        run_muon_in(self.trainer.precision)
        optimizer = create_optimizer_v2(groups, plan.optimizer, plan.lr, **options)
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: plan.factor(step))
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }
