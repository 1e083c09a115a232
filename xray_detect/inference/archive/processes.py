"""Workers on this machine: a process each."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, wait

from dataset_gen.cores import usable_cores
from xray_detect.inference.archive.messages import Labels, Message, Model, Task
from xray_detect.inference.archive.pool import Worker, WorkerLostError
from xray_detect.inference.archive.worker import FileLabeller

_STOP_WAIT_S = 5  # a process that waits on a dead share does not die at once


class ProcessWorker:
    def __init__(self, build: Callable[..., Labels], threads: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, build, threads))
        self._process.start()
        far_end.close()

    def send(self, task: Task) -> None:
        with suppress(OSError):  # `receive` reports the death
            self._pipe.send(task)

    def receive(self, timeout_s: float | None) -> Message:
        try:
            if self._pipe.poll(timeout_s):
                return self._pipe.recv()
        except (EOFError, OSError) as error:
            self._process.join(_STOP_WAIT_S)
            raise WorkerLostError(f"exit code {self._process.exitcode}") from error
        raise TimeoutError

    def stop(self) -> None:
        self._process.kill()
        self._process.join(_STOP_WAIT_S)


@contextmanager
def local_workers(
    model: Model, task_count: int, wanted: int | None
) -> Iterator[tuple[Callable[[], Worker], int]]:
    """How to start a worker, and how many to run: one a core, sharing out the cores left over."""
    cores = usable_cores()
    count = min(task_count, wanted or min(cores, model.max_workers or cores))
    yield partial(ProcessWorker, model.build, max(1, cores // count)), count


def _serve(pipe: Connection, build: Callable[..., Labels], threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the job's to handle
    threading.Thread(target=_end_with_job, daemon=True).start()
    labeller = FileLabeller(build, threads)
    with suppress(EOFError, OSError):
        while True:
            for message in labeller.work(pipe.recv()):
                pipe.send(message)


def _end_with_job() -> None:
    """A job that is killed cannot stop its workers, and one that hangs would stay for ever."""
    if job := multiprocessing.parent_process():
        wait([job.sentinel])
        os._exit(1)
