"""Many runs: the Python call behind `xray-detect train -m`."""

import math
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from filelock import FileLock, Timeout
from omegaconf import DictConfig

from dataset_gen.errors import InputError, UsageError
from xray_detect.training.axes import Axis, parse_axes
from xray_detect.training.cache import Cache, digest
from xray_detect.training.ingredients import splits_of
from xray_detect.training.launch import Job, open_launcher
from xray_detect.training.record import Record
from xray_detect.training.settings import compose_config, flat_settings

_MOST_RUNS = 10_000


@dataclass(frozen=True)
class Sweep:
    folder: Path
    runs: dict[Path, Record]

    @property
    def failures(self) -> list[str]:
        return [f"{run}: {r.error}" for run, r in self.runs.items() if r.status == "failed"]


def sweep(overrides: Sequence[str], config_dir: Path | None = None) -> Sweep:
    """Every combination of the overrides' values or, with `sweep.trials`, a search among them."""
    first = compose_config([axis.choices[0] for axis in parse_axes(overrides)], config_dir)
    folder, trials = Path(first.out), first.sweep.trials
    grids = [parse_axes([*grid, *overrides]) for grid in first.sweep.grids or [[]]]
    configure = partial(_configure, folder, config_dir)
    _check(grids, trials)
    # Composed now, so that a mistyped setting shows before any run has taken time.
    points = (point for axes in grids for point in (_each_value if trials else _all)(axes))
    jobs = list({job.folder: job for job in (Job(configure(p)) for p in points)}.values())
    with _own_cache(folder) as cache, open_launcher(first.sweep.ray, cache) as launcher:
        if len({_data_named(job.config) for job in jobs}) == 1:
            splits_of(jobs[0].config, cache)  # a dataset that is broken for all is explained once
        if trials:
            from xray_detect.training.search import search

            searches = (search(axes, trials, configure, launcher, cache.folder) for axes in grids)
            results = [result for each in searches for result in each]
        else:
            results = list(zip(jobs, launcher.run_all(jobs)))
    return Sweep(folder, {job.folder: record for job, record in results})


def _data_named(config: DictConfig) -> str:
    return repr((config.task.name, config.data.path, config.data.val, config.data.test))


def _all(axes: Sequence[Axis]) -> Iterator[Sequence[str]]:
    return product(*(axis.choices for axis in axes))


def _each_value(axes: Sequence[Axis]) -> Iterator[Sequence[str]]:
    for number in range(max(len(axis.choices) for axis in axes)):
        yield [axis.choices[number % len(axis.choices)] for axis in axes]


def _check(grids: Sequence[Sequence[Axis]], trials: int | None) -> None:
    for axis in (axis for axes in grids for axis in axes):
        if axis.interval and not trials:
            raise UsageError(f"{axis.key} has an interval to search: add sweep.trials=N")
        if trials and axis.key == "seed" and len(axis.choices) > 1:
            raise UsageError("a search would pick the luckiest seed; sweep seeds without it")
    count = sum(trials or math.prod(len(axis.choices) for axis in axes) for axes in grids)
    if count > _MOST_RUNS:
        raise UsageError(f"that is {count:,} runs, and the limit is {_MOST_RUNS:,}")


def _configure(folder: Path, config_dir: Path | None, overrides: Sequence[str]) -> DictConfig:
    """A run's folder is named after its settings alone, so a wider sweep finds it finished."""
    config = compose_config(overrides, config_dir)
    if config.trainer.devices != 1:
        raise UsageError("a sweep's run has one device; to use several GPUs, add sweep.ray")
    settings = digest(sorted(flat_settings(config).items()))[:10]
    name = f"{config.task.name}-{config.scenario.name}-{settings}"
    config.out = str(folder / re.sub(r"[^\w-]", "_", name))
    return config


@contextmanager
def _own_cache(folder: Path) -> Iterator[Cache]:
    cache = Cache(folder.resolve() / ".sweep-cache")
    cache.folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".sweep.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"{folder}: another sweep is running in it") from error
    try:
        yield cache
    finally:
        shutil.rmtree(cache.folder, ignore_errors=True)
        lock.release()
