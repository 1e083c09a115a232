"""Workers on a Ray cluster: an actor each. Every node must see the scans at the same paths."""

import logging
import os
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from dataset_gen.errors import InputError, UsageError
from xray_detect.inference.archive.messages import Message, Model, Task
from xray_detect.inference.archive.pool import Worker, WorkerLostError
from xray_detect.inference.archive.worker import FileLabeller

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
try:
    import ray
except ImportError as error:
    raise InputError("--ray needs Ray: pip install 'xray-detect[ray]'") from error

_CONNECT_WAIT_S = 10


class ActorWorker:
    def __init__(self, actor_class: Any, model: Model) -> None:
        self._actor = actor_class.remote(model.build, threads=1)

    def send(self, task: Task) -> None:
        self._stream = self._actor.work.remote(task)

    def receive(self, timeout_s: float | None) -> Message:
        try:
            ready, _ = ray.wait([self._stream], timeout=timeout_s)
            if ready:
                return ray.get(next(self._stream))
        except ray.exceptions.RayError as error:
            raise WorkerLostError(str(error).strip().splitlines()[-1]) from error
        raise TimeoutError

    def stop(self) -> None:
        ray.kill(self._actor)


@contextmanager
def cluster_workers(
    address: str, model: Model, task_count: int, wanted: int | None
) -> Iterator[tuple[Callable[[], Worker], int]]:
    """How to start a worker, and how many to run: one for each core of the cluster."""
    with joined_cluster(address) as cores:
        actor_class = ray.remote(num_cpus=1)(FileLabeller)
        # More actors than cores would wait for ever, each with a task in hand.
        yield partial(ActorWorker, actor_class, model), min(task_count, wanted or cores, cores)


@contextmanager
def joined_cluster(address: str) -> Iterator[int]:
    """Connects to a running cluster, and gives the number of its cores."""
    # Given anything else, Ray would start a cluster, and that asks the cloud's metadata services.
    if not re.fullmatch(r"auto|[^/]+:\d{1,5}", address):
        raise UsageError(f"--ray {address}: give the HOST:PORT of a running cluster, or auto")
    connected_before = ray.is_initialized()
    try:
        if not connected_before:
            if address != "auto":  # Ray itself would go on trying for many minutes
                host, _, port = address.rpartition(":")
                socket.create_connection((host.strip("[]"), int(port)), _CONNECT_WAIT_S).close()
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except RuntimeError as error:  # such as another version of Ray or Python
        raise InputError(f"the Ray cluster at {address} cannot be joined: {error}") from error
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address}; see `ray start`") from error
    try:
        cores = int(ray.cluster_resources().get("CPU", 0))
        if not cores:
            raise InputError(f"the Ray cluster at {address} has no cores; add a node")
        yield cores
    finally:
        if not connected_before:
            ray.shutdown()
