"""Runs a Learner to its last step, with progress, logs, validation and resuming."""

import logging
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig
from pytorch_lightning.loggers import Logger
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from dataset_gen.atomic import PARTIAL_SUFFIX
from dataset_gen.errors import UsageError
from xray_detect.training.learner import LOG_EVERY
from xray_detect.training.precision import fastest_precision

RESUME_NAME = "resume.ckpt"
_REPORT_EVERY = 50  # steps between lines, where progress goes to a file


class _Milestones(pl.Callback):
    """Saves what a killed run needs, and has the model validated, now and then and at the end."""

    def __init__(
        self, path: Path, save_every: int, validate_every: int, validate: Callable[[int], bool]
    ) -> None:
        self._path, self._validate = path, validate
        self._save_every, self._validate_every = save_every, validate_every

    def on_train_batch_end(self, trainer: pl.Trainer, *_: Any, **__: Any) -> None:
        step, last = trainer.global_step, trainer.global_step == trainer.max_steps
        if last or step % self._validate_every == 0:
            stop = trainer.is_global_zero and self._validate(step)
            trainer.should_stop = trainer.strategy.broadcast(stop)
        if not (last or trainer.should_stop) and step % self._save_every == 0:
            # Lightning moves its file in from the temp folder, which across disks is a copy.
            unfinished = self._path.with_suffix(PARTIAL_SUFFIX)
            trainer.save_checkpoint(unfinished, weights_only=False)
            if trainer.is_global_zero:
                unfinished.replace(self._path)


class _ProgressReport(pl.Callback):
    def __init__(self) -> None:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
        self._losses: list[float] = []

    def on_train_start(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        self._task = self._bar.add_task("", total=trainer.max_steps, completed=trainer.global_step)
        if trainer.is_global_zero and sys.stderr.isatty():
            self._bar.start()

    def on_train_batch_end(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        step = trainer.global_step
        self._losses = [*self._losses[1 - _REPORT_EVERY :], float(outputs["loss"])]
        loss = f"loss {sum(self._losses) / len(self._losses):.3f}"
        self._bar.update(self._task, completed=step, description=loss)
        if trainer.is_global_zero and not sys.stderr.isatty() and step % _REPORT_EVERY == 0:
            print(f"step {step} of {trainer.max_steps}: {loss}", file=sys.stderr)

    def teardown(self, *_: Any, **__: Any) -> None:
        self._bar.stop()

    on_exception = teardown


def loggers_of(config: DictConfig) -> list[Logger]:
    try:
        return [instantiate(each, save_dir=config.out) for each in config.logger.values()]
    except InstantiationException as error:
        raise UsageError(f"logger: {error}") from error


def precision_of(settings: DictConfig) -> str:
    automatic = settings.precision == "auto"
    return fastest_precision(settings.accelerator) if automatic else settings.precision


def fit(
    learner: pl.LightningModule,
    out: Path,
    validate: Callable[[int], bool],
    checkpoint_every: int,
    validate_every: int,
    **trainer_options: Any,
) -> None:
    """Continues from the run's last checkpoint, if `out` has one. `validate` can end the run."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    resume = out / RESUME_NAME
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", module=r".*(pytorch_lightning|lightning_fabric)"
        )  # advice on its own options
        trainer = pl.Trainer(
            callbacks=[
                _Milestones(resume, checkpoint_every, validate_every, validate),
                _ProgressReport(),
            ],
            log_every_n_steps=LOG_EVERY,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            use_distributed_sampler=False,
            **trainer_options,
        )
        trainer.fit(learner, ckpt_path=resume if resume.exists() else None, weights_only=True)
