"""One training run: the Python call behind `xray-detect train`."""

import copy
import logging
import math
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import cv2
import torch
from omegaconf import DictConfig

from xray_detect.models.card import CARD_NAME, read_card
from xray_detect.models.checkpoint import save_model
from xray_detect.training.detection import detection_task
from xray_detect.training.fit import fit
from xray_detect.training.learner import Learner, Schedule
from xray_detect.training.precision import avoid_slow_bf16_kernels, fastest_precision
from xray_detect.training.settings import claim_folder, compose_config
from xray_detect.training.surveying import survey_task
from xray_detect.training.task import Task

_TASKS = {"detect": detection_task, "survey": survey_task}
_NEW_HEADS_LR = 2e-3
_TRAINED_MODEL_LR = 4e-4


def train(overrides: Sequence[str] = ()) -> Path:
    """Trains, or goes on training, as Hydra overrides say. Gives the folder of the model."""
    config = compose_config(overrides)
    logging.getLogger("timm").setLevel(logging.ERROR)  # it lists the classifier that it leaves out
    workers = _share_out_cores(config)
    torch.manual_seed(config.seed)
    with tempfile.TemporaryDirectory() as scratch:
        task = _TASKS[config.task.name](config, max(workers, 1), Path(scratch))
        out = claim_folder(config)
        network, settings = getattr(task.model, task.learning_part), config.trainer
        avoid_slow_bf16_kernels(network)
        learner = Learner(
            network, task.losses, task.batches, _schedule(config), workers, config.seed
        )
        precision = settings.precision
        fit(
            learner,
            out,
            lambda step: _validate_and_keep(task, learner, config, step),
            settings.checkpoint_every,
            settings.validate_every,
            max_steps=settings.max_steps,
            accelerator=settings.accelerator,
            devices=settings.devices,
            precision=fastest_precision(settings.accelerator) if precision == "auto" else precision,
        )
    return out / "model"


def _share_out_cores(config: DictConfig) -> int:
    """Sets torch's threads, and gives the number of loader processes."""
    cores, workers = os.cpu_count() or 1, config.data.workers
    if workers == "auto":
        on_gpu = config.trainer.accelerator != "cpu" and torch.cuda.is_available()
        workers = min(cores - 1, 16) if on_gpu else cores // 4
    threads = config.trainer.threads
    torch.set_num_threads(max(1, cores - workers) if threads == "auto" else threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    return workers


def _schedule(config: DictConfig) -> Schedule:
    optimizer, lr = config.optimizer, config.optimizer.lr
    if lr == "auto":
        new_heads = config.source == "imagenet" or config.scenario.name == "scratch"
        lr = _NEW_HEADS_LR if new_heads else _TRAINED_MODEL_LR
    steps = config.trainer.max_steps
    return Schedule(
        optimizer.name,
        lr,
        optimizer.weight_decay,
        steps,
        optimizer.warmup_steps,
        optimizer.decay_share,
    )


def _validate_and_keep(task: Task, learner: Learner, config: DictConfig, step: int) -> None:
    model, folder = copy.deepcopy(task.model), Path(config.out) / "model"
    setattr(model, task.learning_part, learner.average.module)
    metrics, card = task.validate(model.eval(), task.card)
    metrics = {name: round(value, 4) for name, value in metrics.items() if not math.isnan(value)}
    print(f"step {step}:", *(f"{name} {value}" for name, value in metrics.items()), file=sys.stderr)
    if learner.logger:
        learner.logger.log_metrics(metrics, step)
    if task.keeps_best and metrics and (folder / CARD_NAME).exists():
        name, value = next(iter(metrics.items()))
        if value < read_card(folder).provenance["runs"][-1].get(name, -math.inf):
            return
    run = {
        "xray_detect": version("xray-detect"),
        "task": config.task.name,
        "scenario": config.scenario.name,
        "data": "procedural boards" if config.data.path is None else str(config.data.path),
        "seed": config.seed,
        "steps": step,
        **metrics,
    }
    provenance = {"runs": [*card.provenance.get("runs", []), run]}
    save_model(folder, model, replace(card, provenance=provenance), config.half)
