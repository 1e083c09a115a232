"""Labels files and folders into an output folder, doing only what is not done yet."""

import errno
import itertools
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

from dataset_gen.errors import InputError, UsageError
from dataset_gen.overlay import OVERLAYS_FOLDER
from dataset_gen.radiograph import check_pixel_size_option
from xray_detect.inference.archive import folder
from xray_detect.inference.archive.database import open_database, read_setting, write_setting
from xray_detect.inference.archive.exports import export_failures, export_results
from xray_detect.inference.archive.messages import FileDone, JobFailed, Model, PageDone
from xray_detect.inference.archive.plan import Action, Plan
from xray_detect.inference.archive.pool import Pool
from xray_detect.inference.archive.processes import local_workers
from xray_detect.inference.archive.progress import Progress
from xray_detect.inference.archive.sources import list_sources
from xray_detect.inference.archive.store import Store
from xray_detect.inference.labeller import Labeller
from xray_detect.inference.labelling import SCORE_FLOOR
from xray_detect.models.card import read_card

_COMMIT_PERIOD_S = 0.5  # each commit waits for the disk
_TORCH_WORKERS = 4  # each holds its own torch, and on a GPU its own CUDA context


@dataclass(frozen=True)
class Job:
    """The options of `xray-detect label`."""

    inputs: Sequence[Path]
    out: Path
    design: Path | None = None
    manifest: Path | None = None
    pixel_size_mm: float | None = None
    min_score: float | None = None  # by default, the model's
    overlays: bool = True
    index: Path | None = None
    retry_failed: bool = False
    prune: bool = False
    workers: int | None = None
    ray_address: str | None = None
    timeout_s: float = 60.0
    shard_size: int = 20_000

    def __post_init__(self) -> None:
        if not self.inputs and not self.manifest:
            raise UsageError("name the images to label, or a manifest that lists them")
        if self.min_score is not None and not SCORE_FLOOR <= self.min_score <= 1:
            raise UsageError(f"--min-score lies between {SCORE_FLOOR} and 1")
        check_pixel_size_option(self.pixel_size_mm)
        if self.workers is not None and self.workers < 1:
            raise UsageError("--workers is at least 1")
        if self.shard_size < 1:
            raise UsageError("--shard-size is at least 1")
        if not 0 < self.timeout_s <= 24 * 3600:
            raise UsageError("--timeout is in seconds, above 0 and up to a day")


@dataclass(frozen=True)
class Summary:
    scans: dict[Action, int]  # by what they needed; "label" includes those that then failed
    failed: int  # scans and inputs, including those set aside earlier
    absent: int  # scans with results in the index that were not among the inputs
    coco_files: Sequence[Path] = ()


def model_at(path: Path | None = None, engine: str = "auto") -> Model:
    """A saved model, by default the shipped one."""
    card = read_card(path)
    build = partial(Labeller, path and path.resolve(), engine)
    # The reference engine is asked for to compare with, so it must not reuse the other's results.
    fingerprint = card.fingerprint + ("-torch" if engine == "torch" else "")
    # Asking torch whether there is a GPU would take seconds.
    in_torch = engine == "torch" or (engine == "auto" and shutil.which("nvidia-smi"))
    max_workers = _TORCH_WORKERS if in_torch else None
    return Model(build, fingerprint, card.categories, card.min_score, max_workers)


def run_job(job: Job, model: Model, log: TextIO | None = None) -> Summary:
    """Progress and each failure go to `log`.

    Workers are spawned, so a script calls this under `if __name__ == "__main__"`.
    """
    index_path = folder.index_for(job.out, job.index)
    progress = Progress(log)
    with (
        _full_disk_explained(job.out),
        folder.locked(job.out, index_path),
        open_database(index_path, create=True) as database,
    ):
        folder.remove_partial_files(job.out, among_overlays=read_setting(database, "running"))
        folder.record_index(job.out, index_path)
        plan, failures = _plan(job, model, database, progress)
        write_setting(database, "running", True)
        write_setting(database, "min_score", job.min_score or model.min_score)
        store = Store(database, job.out, model)
        absent = plan.absent_count()
        if job.prune and failures:
            progress.say("nothing is pruned, since an input is missing")
        elif job.prune:
            absent = 0
            for file_id, name in plan.absent():
                store.remove_file(file_id, name)
        database.commit()
        try:
            failures += _work(job, model, plan, store, database, progress)
        finally:
            progress.clear()
        write_setting(database, "running", False)
        database.commit()
        coco_files = export_results(database, job.out, job.shard_size, progress.say)
        export_failures(job.out, itertools.chain(failures, plan.failures()))
        failed = len(failures) + sum(1 for _ in plan.failures())
        return Summary(plan.counts(), failed, absent, coco_files)


def rehearse_job(job: Job, model: Model, listing: TextIO, log: TextIO | None = None) -> Summary:
    """List what `run_job` would do, and change nothing."""
    index_path = folder.index_for(job.out, job.index)
    with ExitStack() as stack:
        if index_path.exists() and job.out.exists():
            stack.enter_context(folder.locked(job.out, index_path))
        database = stack.enter_context(open_database(index_path if index_path.exists() else None))
        plan, failures = _plan(job, model, database, Progress(log))
        pruned = (("remove", name) for _, name in plan.absent() if job.prune and not failures)
        for action, name in itertools.chain(plan.work(), pruned):
            print(action, name, sep="\t", file=listing)
        return Summary(plan.counts(), len(failures), plan.absent_count())


def _plan(
    job: Job, model: Model, database: sqlite3.Connection, progress: Progress
) -> tuple[Plan, list[tuple[str, str]]]:
    """Also returns the inputs that could not be reached, each with its reason."""
    unreachable = []

    def on_error(error: InputError) -> None:
        progress.say(str(error))
        path, _, reason = str(error).partition(": ")
        unreachable.append((path, reason))

    if job.design and not job.design.exists():
        raise InputError(f"{job.design}: no such design")
    own_folders = [job.out / OVERLAYS_FOLDER]  # the rest of the output folder may hold scans
    sources = list_sources(
        job.inputs, own_folders, on_error, job.design, job.pixel_size_mm, job.manifest
    )
    plan = Plan(database)
    plan.take_stock(sources, model.fingerprint, on_error)
    plan.decide(job.out, _overlay_score(job, model), job.retry_failed)
    for path, reason in plan.failures(earlier_only=True):
        progress.say(f"{path}: {reason} [set aside earlier; --retry-failed tries it again]")
    return plan, unreachable


def _work(
    job: Job,
    model: Model,
    plan: Plan,
    store: Store,
    database: sqlite3.Connection,
    progress: Progress,
) -> list[tuple[str, str]]:
    """Returns the failures that the index does not keep, since the next run tries them again."""
    counts = plan.counts()
    total = counts.get("label", 0) + counts.get("redraw", 0)
    if not total:
        return []
    if job.design and total > 1:  # a broken one is reported once, and not for each scan
        from dataset_gen.designs import read_design

        read_design(job.design)
    workers = local_workers
    if job.ray_address:
        from xray_detect.inference.archive.cluster import cluster_workers

        workers = partial(cluster_workers, job.ray_address)
    passing, done, committed_s = [], 0, time.monotonic()
    tasks = plan.tasks(_overlay_score(job, model))
    with (
        workers(model, total, job.workers) as (start_worker, count),
        closing(Pool(start_worker, count, job.timeout_s).run(tasks)) as events,
    ):
        for event in events:
            match event:
                case (_, JobFailed(error)):
                    raise InputError(error)
                case (task, PageDone() as page):
                    store.add_page(task, page)
                    if (reason := page.labelling.unsuitable_reason) and not task.known:
                        progress.say(f"{task.path}: unsuitable: {reason}")
                case (task, FileDone() as end):
                    done += 1
                    if reason := store.finish_file(task, end):
                        passing.append((str(task.path), reason))
                    if end.error:
                        progress.say(f"{task.path}: {end.error}")
            if time.monotonic() - committed_s > _COMMIT_PERIOD_S:
                database.commit()
                committed_s = time.monotonic()
            progress.show(done, total)
    return passing


def _overlay_score(job: Job, model: Model) -> float | None:
    return (job.min_score or model.min_score) if job.overlays else None


@contextmanager
def _full_disk_explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"{out}: {error.strerror}; free some space and run the command again, which resumes"
        ) from error
