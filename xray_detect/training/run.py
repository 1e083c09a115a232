"""One training run: the Python call behind `xray-detect train`."""

import logging
import sys
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import cv2
import torch
from omegaconf import DictConfig
from timm.optim import list_optimizers

from dataset_gen.cores import usable_cores
from dataset_gen.errors import InputError, UsageError
from dataset_gen.export.pictures import write_png
from xray_detect.training.cache import Cache, digest
from xray_detect.training.detection import detection_task
from xray_detect.training.fit import RESUME_NAME, fit, loggers_of, precision_of
from xray_detect.training.ingredients import Ingredients, gather, splits_of
from xray_detect.training.joints import joints_task
from xray_detect.training.keeper import Keeper, Pruner
from xray_detect.training.learner import Learner, Schedule
from xray_detect.training.parts import part_task
from xray_detect.training.precision import avoid_slow_bf16_kernels, flushing_denormals
from xray_detect.training.record import EXAMPLE_NAME, TSNE_NAME, Record, read_record
from xray_detect.training.settings import (
    PART_TASKS,
    check_folder,
    claim_folder,
    compose_config,
    flat_settings,
)
from xray_detect.training.solder import solder_task
from xray_detect.training.splits import Splits, hash_of
from xray_detect.training.surveying import survey_task
from xray_detect.training.task import Task

_TASKS = {
    **dict.fromkeys(PART_TASKS, part_task),
    "detect": detection_task,
    "survey": survey_task,
    "solder": solder_task,
    "joints": joints_task,
}
# Tasks that are more than one network and its loss. Importing them would slow the others' start.
_OWN_RUNS = {
    "baselines": "xray_detect.training.baselines.contest",
    "gan": "xray_detect.training.synthesis.gan",
    "compare": "xray_detect.training.synthesis.compare",
}
_PRODUCTS = {"gan": "samples", "compare": TSNE_NAME}
_NEW_HEADS_LR = 2e-3
_TRAINED_MODEL_LR = 4e-4


def train(overrides: Sequence[str] = (), config_dir: Path | None = None) -> Path:
    """Trains, or goes on training, as Hydra overrides say. Gives its model, or other product."""
    config = compose_config(overrides, config_dir)
    if config.sweep.grids or config.sweep.trials or config.sweep.ray:
        raise UsageError("these settings are those of a sweep; add -m")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        run_once(config, Cache(Path(scratch)))
    return Path(config.out) / _PRODUCTS.get(config.task.name, "model")


@flushing_denormals()
def run_once(
    config: DictConfig, cache: Cache, pruner: Pruner | None = None, cores: int | None = None
) -> Record:
    """A run that has ended before is left as it is."""
    out = check_folder(config)
    splits, earlier = splits_of(config, cache), read_record(out)
    if earlier and earlier.curve and earlier.dataset_sha256 != splits.hash:
        raise InputError(f"{out}: the data has changed since this run; choose another with out=DIR")
    if earlier and (earlier.status == "finished" or (earlier.status == "pruned" and pruner)):
        print(f"{out}: {earlier.status} before, so skipped", file=sys.stderr)
        for step, score in earlier.scores_by_step.items():
            if pruner:
                pruner(step, score)  # later runs are measured against this one
        return earlier

    logging.getLogger("timm").setLevel(logging.ERROR)  # it lists the classifier that it leaves out
    workers = _share_out_cores(config, cores or usable_cores())
    torch.manual_seed(config.seed)
    given = gather(config, splits)
    if config.task.name in _OWN_RUNS:
        return _run_its_own_way(config, given)
    task = _TASKS[config.task.name](config, given, max(workers, 1), cache)
    schedule = _schedule(config, given.source is not None and given.source.name != "coco")
    loggers = loggers_of(config)
    claim_folder(config)
    record = _first_record(config, task, splits, schedule, earlier)
    if not earlier or earlier.status != "unfinished":
        record.write(out)
    if task.example is not None:
        write_png(out / EXAMPLE_NAME, task.example)
    if task.validate is None:
        print("too few boards to hold one out: the last weights are kept", file=sys.stderr)

    network, settings = task.model.eval().get_submodule(task.learning_part), config.trainer
    avoid_slow_bf16_kernels(network)
    fates = task.fates if task.learning_part == "network" else ()
    learner = Learner(
        network, task.losses, task.batches, schedule, workers, config.seed, fates, task.replay
    )
    keeper = Keeper(task, record, out, config.half, settings.patience, pruner)
    fit(
        learner,
        out,
        lambda step: keeper.validate(learner, step),
        settings.checkpoint_every,
        settings.validate_every,
        logger=loggers,
        max_steps=settings.max_steps,
        accelerator=settings.accelerator,
        devices=settings.devices,
        # Blocks that wait their turn, and heads that see no part, get no gradient.
        strategy="auto" if settings.devices == 1 else "ddp_find_unused_parameters_true",
        precision=precision_of(settings),
    )
    if learner.trainer.is_global_zero:
        task.model.to("cuda" if record.on_gpu else "cpu")
        keeper.finish()
        (out / RESUME_NAME).unlink(missing_ok=True)
    return record


def _run_its_own_way(config: DictConfig, given: Ingredients) -> Record:
    if not given.splits.datasets:
        raise UsageError(f"task={config.task.name} needs data.path, a labelled dataset")
    record = import_module(_OWN_RUNS[config.task.name]).run(config, given)
    record.status = "finished"
    record.write(Path(config.out))
    return record


def _on_gpu(config: DictConfig) -> bool:
    return config.trainer.accelerator != "cpu" and torch.cuda.is_available()


def _share_out_cores(config: DictConfig, cores: int) -> int:
    """Sets torch's threads, and gives the number of loader processes."""
    workers = config.data.workers
    if workers == "auto":
        workers = min(cores - 1, 16) if _on_gpu(config) else cores // 4
        if config.task.name in PART_TASKS and not config.augmentation.pixels:
            workers = 0  # such a batch is made faster than it is sent
        if config.task.name in _OWN_RUNS:
            workers = 0
    threads = config.trainer.threads
    torch.set_num_threads(max(1, cores - workers) if threads == "auto" else threads)
    cv2.setNumThreads(1)
    return workers


def _schedule(config: DictConfig, from_our_model: bool) -> Schedule:
    optimizer, lr = config.optimizer, config.optimizer.lr
    if optimizer.name not in list_optimizers():
        raise UsageError(f"optimizer.name={optimizer.name}: see timm.optim.list_optimizers()")
    if lr == "auto":
        lr = _TRAINED_MODEL_LR if from_our_model else _NEW_HEADS_LR
    return Schedule(
        optimizer.name,
        lr,
        optimizer.weight_decay,
        config.trainer.max_steps,
        optimizer.warmup_steps,
        optimizer.decay_share,
    )


def _first_record(
    config: DictConfig, task: Task, splits: Splits, schedule: Schedule, earlier: Record | None
) -> Record:
    transferred = sum(fate.transferred for fate in task.fates)
    in_effect = {
        "backbone.name": task.card.architecture.backbone,
        "optimizer.lr": schedule.lr,
        "source": config.source if transferred or not task.fates else "none",
    }
    learning = task.model.get_submodule(task.learning_part).parameters()
    record = Record(
        flat_settings(config) | in_effect,
        dataset_sha256=splits.hash,
        validation_sha256=digest(hash_of(splits.val), config.data.held_out_per_class),
        examples=task.example_count,
        transferred_blocks=transferred,
        frozen_blocks=sum(fate.treatment == "frozen" for fate in task.fates),
        learning_parameters=sum(p.numel() for p in learning if p.requires_grad),
        on_gpu=_on_gpu(config),
    )
    if earlier:
        record.curve, record.kept_step = earlier.curve, earlier.kept_step
        record.metrics, record.confusion = earlier.metrics, earlier.confusion
    return record
