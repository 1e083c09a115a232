"""Keeps workers busy, and outlives those that hang or die."""

import itertools
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from typing import Protocol

from xray_detect.inference.archive.messages import FileDone, JobFailed, Message, Stage, Task

_TICK_S = 0.5
_ATTEMPTS = 2  # the first death may be the fault of the machine, not of the file


class WorkerLostError(Exception):
    pass


class Worker(Protocol):
    """A `FileLabeller` somewhere else. `stop` may be called from any thread."""

    def send(self, task: Task) -> None: ...

    def receive(self, timeout_s: float | None) -> Message:
        """Raises TimeoutError or WorkerLostError."""

    def stop(self) -> None: ...


class Pool:
    """One thread waits on each worker. Everything else happens in the caller's thread."""

    def __init__(self, start_worker: Callable[[], Worker], size: int, timeout_s: float) -> None:
        self._start_worker, self._size, self._timeout_s = start_worker, size, timeout_s
        self._tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._messages: queue.Queue[tuple[Task, Message]] = queue.Queue(maxsize=4 * size)
        self._workers: dict[int, Worker] = {}  # by thread
        self._lock = threading.Lock()
        self._closed = False

    def run(self, tasks: Iterator[Task]) -> Generator[tuple[Task, Message] | None]:
        """Each task's pages and then its end; None when all is quiet for a moment.

        A task that is tried again repeats its pages.
        """
        threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(self._size)]
        try:
            for thread in threads:
                thread.start()
            unfinished = 0
            # One None ends each thread. It frees its core, for which a cluster's replacement of a
            # lost worker may be waiting.
            supply = itertools.chain(tasks, [None] * self._size)
            while True:
                # Tasks wait ready, so that a worker does not idle while the caller stores results.
                for task in itertools.islice(supply, 4 * self._size - unfinished):
                    self._tasks.put(task)
                    unfinished += task is not None
                if not unfinished:
                    return
                try:
                    event = self._messages.get(timeout=_TICK_S)
                except queue.Empty:
                    yield None
                else:
                    unfinished -= isinstance(event[1], FileDone)
                    yield event
        finally:
            self._close()

    def _close(self) -> None:
        with self._lock:
            self._closed = True
            while self._workers:
                self._workers.popitem()[1].stop()
        for _ in range(self._size):
            self._tasks.put(None)
        while not self._messages.empty():  # frees the threads that wait to add one
            self._messages.get()

    def _serve(self) -> None:
        while (task := self._tasks.get()) and not self._closed:
            try:
                end = self._see_through(task)
            except Exception as error:  # the caller would otherwise wait for ever
                end = JobFailed(f"a worker cannot be run: {type(error).__name__}: {error}")
            self._messages.put((task, end))
        self._drop_own_worker()

    def _see_through(self, task: Task) -> FileDone | JobFailed:
        for _ in range(_ATTEMPTS):
            stage = Stage("starting", None)
            try:
                worker = self._own_worker()
                worker.send(task)
                while True:
                    allowed_s = stage.timeouts and stage.timeouts * self._timeout_s
                    message = worker.receive(allowed_s)
                    if isinstance(message, FileDone | JobFailed):
                        return message
                    if isinstance(message, Stage):
                        stage = message
                    else:
                        self._messages.put((task, message))
            except TimeoutError:
                self._drop_own_worker()
                return FileDone(error=f"{stage.doing} hung for {allowed_s:.0f} s (see --timeout)")
            except WorkerLostError as error:
                self._drop_own_worker()
                cause = str(error)
        if stage.timeouts is None:
            return JobFailed(f"workers die while {stage.doing} ({cause})")
        return FileDone(error=f"{stage.doing} crashed its worker or ran out of memory ({cause})")

    def _own_worker(self) -> Worker:
        with self._lock:
            if self._closed:
                raise WorkerLostError("the job has ended")
            if threading.get_ident() not in self._workers:
                self._workers[threading.get_ident()] = self._start_worker()
            return self._workers[threading.get_ident()]

    def _drop_own_worker(self) -> None:
        with self._lock:  # `_close` must not return while a worker is being stopped
            if worker := self._workers.pop(threading.get_ident(), None):
                worker.stop()
