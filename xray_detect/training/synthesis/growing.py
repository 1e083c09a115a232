"""The Lightning module that grows a generator against a critic, by the WGAN-GP loss."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import DataLoader

from dataset_gen.errors import InputError
from xray_detect.models.gan import FIRST_SIDE_PX, NOISE_SIZE, Critic, Generator, top_level
from xray_detect.training.learner import LOG_EVERY, Schedule
from xray_detect.training.synthesis.regions import signed

_FADING_SHARE = 0.4  # of a stage
_PENALTY_WEIGHT = 1.0
_PENALTY_EVERY = 2  # steps; it costs as much as all the rest of the critic's turn
_DRIFT_WEIGHT = 1e-3  # keeps the critic's scores near zero
_GENERATOR_LR_SHARE = 0.33  # the critic has to keep ahead with as many steps
_SHARPENING = 2.0
_BETAS = (0.0, 0.99)
_AVERAGED_SHARE = 0.02  # of the run's steps


def level_at(share: float, top: int) -> float:
    """After this share of a run. The stages last 1, 2, 3... parts, and each starts by fading in."""
    parts = share * (top + 1) * (top + 2) / 2
    stage = min(top, int((math.sqrt(8 * parts + 1) - 1) / 2))
    within = (parts - stage * (stage + 1) / 2) / (stage + 1)
    return max(0.0, stage - 1 + min(1.0, within / _FADING_SHARE))


def seen_at(pictures: Tensor, level: float) -> Tensor:
    """Real pictures with as much detail as the generator can give by now."""
    top = math.ceil(level)
    pictures = F.avg_pool2d(pictures, pictures.shape[-1] // (FIRST_SIDE_PX << top))
    return pictures.lerp(F.interpolate(F.avg_pool2d(pictures, 2), scale_factor=2), top - level)


def _sharpened(pictures: Tensor) -> Tensor:
    """Edges and grain are a small part of the distance between pixels, but classifiers see them."""
    smooth = F.avg_pool2d(pictures, 3, 1, 1, count_include_pad=False)
    return pictures + _SHARPENING * (pictures - smooth)


@dataclass(frozen=True)
class RealSquares:
    squares: np.ndarray
    labels: np.ndarray
    elongations: np.ndarray

    def draw(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Rare classes are drawn more often than they occur."""
        weights = torch.from_numpy(np.bincount(self.labels)[self.labels] ** -0.5)
        rows = torch.multinomial(weights, count, replacement=True).numpy()
        pictures = signed(self.squares[rows])
        return pictures, torch.tensor(self.labels[rows]), torch.tensor(self.elongations[rows])


class GanLearner(pl.LightningModule):
    """The stage and the batch depend on the step alone, so a resumed run goes on exactly."""

    def __init__(
        self, real: RealSquares, width: int, schedule: Schedule, batch: int, seed: int, bf16: bool
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        _, channels, side, _ = real.squares.shape
        shape = side, channels, int(real.labels.max()) + 1, width
        self.generator, self.critic = Generator(*shape), Critic(*shape)
        self.to(memory_format=torch.channels_last)
        self.average = copy.deepcopy(self.generator).requires_grad_(False).eval()
        self._real, self._schedule, self._batch_size = real, schedule, batch
        self._top, self._seed, self._bf16, self._first_step = top_level(side), seed, bf16, 0

    @property
    def level(self) -> float:
        return level_at(self.global_step / self._schedule.steps, self._top)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._first_step = checkpoint["global_step"]

    def train_dataloader(self) -> DataLoader:
        steps: Any = range(self._schedule.steps)
        return DataLoader(steps, batch_size=None, sampler=iter(steps[self._first_step :]))

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        networks = self.critic, self.generator
        return [torch.optim.Adam(each.parameters(), betas=_BETAS, fused=True) for each in networks]

    def training_step(self, step: int, _: int) -> Tensor:
        torch.default_generator.manual_seed(hash((self._seed, step)))
        drawn = *self._real.draw(self._batch_size), torch.randn(self._batch_size, NOISE_SIZE)
        real, labels, elongations, noise = (each.to(self.device) for each in drawn)
        wanted = labels, elongations, self.level
        with self._autocast():
            fake = self.generator(noise, *wanted)
        real, fake = _sharpened(seen_at(real, self.level)), _sharpened(fake)

        # Lightning counts a step of its own wrapper, so the critic's optimiser goes without one.
        critic_optimizer, wrapped = self.trainer.optimizers[0], self.optimizers()
        assert isinstance(wrapped, list)
        losses = self._critic_losses(real, fake.detach(), *wanted)
        self._descend(sum(losses.values()), self.critic, critic_optimizer, step)
        scores, logits = self._criticise(fake, *wanted)
        loss = F.cross_entropy(logits, labels) - scores.mean()
        self._descend(loss, self.generator, wrapped[1], step)

        weight = 1 / max(1.0, self._schedule.steps * _AVERAGED_SHARE)
        states = (each.state_dict().values() for each in (self.average, self.generator))
        for mean, now in zip(*states):
            if mean.is_floating_point():
                mean.lerp_(now, weight)
        if (step + 1) % LOG_EVERY == 0:
            self.log_dict(losses | {"level": wanted[2]}, batch_size=len(real))
        return -losses["critic"].detach()  # the Wasserstein distance, which should fall in a stage

    def _critic_losses(
        self, real: Tensor, fake: Tensor, labels: Tensor, elongations: Tensor, level: float
    ) -> dict[str, Tensor]:
        both = torch.cat([real, fake]), labels.repeat(2), elongations.repeat(2)
        scores, logits = self._criticise(*both, level)
        of_real, of_fake = scores.chunk(2)
        losses = {
            "critic": of_fake.mean() - of_real.mean(),
            "drift": _DRIFT_WEIGHT * of_real.square().mean(),
            "class": F.cross_entropy(logits[: len(real)], labels),
        }
        if (self.global_step + 1) % _PENALTY_EVERY == 0:
            between = real.lerp(fake, torch.rand(len(real), 1, 1, 1).to(real)).requires_grad_()
            scores, _ = self._criticise(between, labels, elongations, level)
            (slopes,) = torch.autograd.grad(scores.sum(), between, create_graph=True)
            # One-sided: with gentle slopes penalised too, a critic could not change its mind.
            excess = F.relu(slopes.flatten(1).norm(dim=1) - 1)
            losses["penalty"] = _PENALTY_WEIGHT * _PENALTY_EVERY * excess.square().mean()
        return losses

    def _criticise(self, *inputs: Any) -> tuple[Tensor, Tensor]:
        with self._autocast():
            return self.critic(*inputs)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._bf16)

    def _descend(self, loss: Any, network: torch.nn.Module, optimizer: Any, step: int) -> None:
        if not loss.isfinite():
            raise InputError(f"the loss is {loss.item()} at step {step + 1}; lower optimizer.lr")
        share = _GENERATOR_LR_SHARE if network is self.generator else 1
        optimizer.param_groups[0]["lr"] = share * self._schedule.lr * self._schedule.factor(step)
        optimizer.zero_grad()
        self.manual_backward(loss, inputs=list(network.parameters()))
        optimizer.step()
