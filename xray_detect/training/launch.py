"""Carries out a sweep's runs, here or on a Ray cluster. A failure ends no run but its own."""

import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock
from omegaconf import DictConfig

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError
from xray_detect.training.cache import Cache
from xray_detect.training.keeper import Pruner
from xray_detect.training.record import Record, read_record
from xray_detect.training.run import run_once
from xray_detect.training.settings import flat_settings

_TRACEBACK_NAME = "error.txt"


@dataclass(frozen=True)
class Job:
    config: DictConfig
    pruner: Pruner | None = None

    @property
    def folder(self) -> Path:
        return Path(self.config.out)


@dataclass(frozen=True)
class Launcher:
    run_all: Callable[[Sequence[Job]], list[Record]]
    width: int  # how many run at a time


@contextmanager
def open_launcher(ray_address: str | None, cache: Cache) -> Iterator[Launcher]:
    if ray_address is None:
        yield Launcher(lambda jobs: [_attempt(job, cache) for job in jobs], 1)
        return
    with ExitStack() as stack:
        try:
            from xray_detect.inference.archive.cluster import joined_cluster

            cores = stack.enter_context(joined_cluster(ray_address))
        except InputError as error:
            raise type(error)(str(error).replace("--ray", "sweep.ray")) from error
        yield _ray_launcher(cores, cache)


def _ray_launcher(cores: int, cache: Cache) -> Launcher:
    """A run takes a core or, where the cluster has GPUs, one of them and its share of the cores."""
    import ray

    gpus = int(ray.cluster_resources().get("GPU", 0))
    each = 1
    if gpus:
        nodes = (node["Resources"] for node in ray.nodes() if node["Alive"])
        each = max(1, int(min(n.get("CPU", 0) / n["GPU"] for n in nodes if n.get("GPU"))))
    remote: Any = ray.remote(num_cpus=each, num_gpus=min(gpus, 1), max_retries=1)(_attempt_there)

    def result(job: Job, pending: Any) -> Record:
        try:
            record = ray.get(pending)
        except ray.exceptions.RayError as error:
            record = _failed(job, str(error).strip().splitlines()[-1])
        print(f"{job.folder.name}: {record.status}", file=sys.stderr)
        return record

    def run_all(jobs: Sequence[Job]) -> list[Record]:
        pending = [remote.remote(job, cache, each, Path.cwd()) for job in jobs]
        return list(map(result, jobs, pending))

    return Launcher(run_all, gpus or cores)


def _attempt_there(job: Job, cache: Cache, cores: int, working_folder: Path) -> Record:
    os.chdir(working_folder)  # the settings' paths may be relative
    return _attempt(job, cache, cores)


def _attempt(job: Job, cache: Cache, cores: int | None = None) -> Record:
    print(f"\n{job.folder.name}", file=sys.stderr)
    # A search may send the same settings to two workers; the second then finds them finished.
    with FileLock(cache.folder / f"{job.folder.name}.lock"):
        try:
            return run_once(job.config, cache, job.pruner, cores)
        except (InputError, OSError) as error:
            return _failed(job, str(error))
        except Exception as error:
            write_atomically(job.folder / _TRACEBACK_NAME, traceback.format_exc())
            return _failed(job, f"{type(error).__name__}: {error} (see {_TRACEBACK_NAME})")


def _failed(job: Job, error: str) -> Record:
    earlier = None
    with suppress(InputError):
        earlier = read_record(job.folder)
    record = replace(earlier or Record(flat_settings(job.config)), status="failed", error=error)
    if not earlier or earlier.status != "finished":  # what a run has achieved stays on record
        with suppress(OSError):
            record.write(job.folder)
    return record
