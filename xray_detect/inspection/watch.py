"""Judges each image that a machine drops into a folder: the call behind `inspect --watch`."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TextIO

from dataset_gen.errors import InputError, UsageError
from dataset_gen.scans import Scan, longer_names, printable
from xray_detect.inference.archive.progress import Progress
from xray_detect.inference.archive.stamp import Stamp
from xray_detect.inspection.arrivals import Arrival, Arrivals
from xray_detect.inspection.job import opened_job
from xray_detect.inspection.judge import Judge, Setup
from xray_detect.inspection.recorder import Recorder
from xray_detect.inspection.report import report_steps, write_reports
from xray_detect.inspection.results import Record, Status

SETTLE_S = 0.3
PATIENCE_S = 10.0  # a file that is unreadable and unchanged for so long is refused
_POLL_S = 0.05
_LEAST_RETRY_S = 0.5
_REPORT_RESTS = 10  # times as long as the last writing of the reports took


def watch_folder(
    folder: Path,
    out: Path,
    setup: Setup,
    stop: threading.Event,
    on_verdict: Callable[[Record], None] = lambda record: None,
    log: TextIO | None = None,
    settle_s: float = SETTLE_S,
) -> Status:
    """Until `stop` is set. A verdict stays in `out` when its image is taken away."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder to watch; if it is a share, is it mounted?")
    if not 0 <= settle_s <= 3600:
        raise UsageError("--settle is in seconds, from 0 to an hour")
    progress, root = Progress(log), folder.resolve()
    with opened_job([root], out, setup, progress, watch=True) as (judge, recorder):
        outdated = recorder.by_other_recipes()
        recorder.remove(*(scan.name for scan in outdated if scan.path.exists()))
        judge.warm_up()
        arrivals, reports = Arrivals(root, settle_s, progress.say), _Reports(out, progress)
        progress.say(f"Watching {root}; Ctrl-C ends it")
        polled_s = -math.inf
        while not stop.is_set():
            if time.monotonic() - polled_s >= _POLL_S:
                arrivals.poll()
                polled_s = time.monotonic()
            if arrival := arrivals.take():
                scan = _named(arrival.path, root, recorder)
                for record in _handle(arrival, scan, arrivals, judge, recorder, reports):
                    on_verdict(record)
            elif not reports.work_for(_POLL_S):
                time.sleep(_POLL_S)
        reports.abandon()
        write_reports(out)
        return recorder.results.status()


class _Reports:
    """They take longer with each image, so they are written bit by bit, while no image waits."""

    def __init__(self, out: Path, progress: Progress) -> None:
        self._out, self._progress = out, progress
        self._steps: Generator[None] | None = None
        self._due_s = self._spent_s = 0.0
        self.outdated = True

    def work_for(self, seconds: float) -> bool:
        """Whether there was any work."""
        started_s = time.monotonic()
        if self._steps is None:
            if not self.outdated or started_s < self._due_s:
                return False
            self._steps, self.outdated, self._spent_s = report_steps(self._out), False, 0.0
        try:
            unfinished = any(time.monotonic() > started_s + seconds for _ in self._steps)
        except (
            InputError,
            OSError,
        ) as error:  # such as, on Windows, a table that is open in a spreadsheet
            self._progress.say(f"the reports are not up to date: {error}")
            unfinished = False
        self._spent_s += time.monotonic() - started_s
        if not unfinished:
            self._steps, self._due_s = None, time.monotonic() + _REPORT_RESTS * self._spent_s
        return True

    def abandon(self) -> None:
        if self._steps:
            self._steps.close()


def _handle(
    arrival: Arrival,
    scan: Scan,
    arrivals: Arrivals,
    judge: Judge,
    recorder: Recorder,
    reports: _Reports,
) -> list[Record]:
    if _is_judged(arrival, recorder.judged_as(scan)):
        return []
    judged = judge.judge_file(scan.path)
    if not arrivals.is_unchanged(arrival):
        return []
    waited_s = time.monotonic() - arrival.since_s
    earlier = recorder.results.pages(scan.name)
    if judged.unreadable and waited_s < PATIENCE_S:  # its writer may only be pausing
        recorder.remove(scan.name)
        reports.outdated |= bool(earlier)
        arrivals.give_again(arrival, min(max(_LEAST_RETRY_S, waited_s), PATIENCE_S - waited_s))
        return []
    if judged.stamp is None:  # a lock or a permission may go with no change to the file
        arrivals.give_again(arrival, PATIENCE_S)
        if earlier and earlier[0].stamp.digest is None:
            return []
    else:
        recorder.remove_former_names(judged.stamp)
    reports.outdated = True
    return recorder.add(scan, judged.stamp, judged.pages)


def _is_judged(arrival: Arrival, known: Stamp | None) -> bool:
    """The same picture dropped again is judged again: someone is waiting for its verdict."""
    if known is None or known[:2] != arrival.version[:2]:
        return False
    try:
        return arrival.was_there or known == Stamp.of(arrival.path)
    except OSError:  # reading it will say so
        return False


def _named(path: Path, root: Path, recorder: Recorder) -> Scan:
    """By its path below the folder, unless another file has that name in another letter case."""
    scan = Scan(path, printable(path.relative_to(root).as_posix()))
    for name in itertools.chain([scan.name], longer_names(scan)):
        holders = [record.path for record in recorder.results.pages(name)]
        if not holders or not holders[0].exists() or holders[0] == path:
            break
    return Scan(path, name)
