"""Peak memory of `label` over 1,000 and 10,000 scans and on one of 400 megapixels.

Each case runs in a fresh process. By default a stand-in replaces the network, so that what is
measured is the job around it; `--network` uses the shipped model. Needs Linux.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dataset_gen.coco import numbered
from dataset_gen.detections import Detections
from dataset_gen.radiograph import Radiograph
from dataset_gen.taxonomy import CLASS_NAMES
from xray_detect.inference.archive.job import Job, model_at, run_job
from xray_detect.inference.archive.messages import Model
from xray_detect.inference.labelling import Labelling

COUNTS = (1_000, 10_000)
WORKERS = 2
LARGE_SIDE_PX = 20_000
PARTS = 200  # stored for each scan; about half are over the threshold


class StandIn:
    def __init__(self, threads: int) -> None:
        self._random = np.random.default_rng(0)

    def label(self, radiograph: Radiograph, min_score: float | None = None) -> Labelling:
        corners = self._random.uniform(0, min(radiograph.pixels.shape) - 8, (PARTS, 2))
        classes = self._random.choice(CLASS_NAMES, PARTS)
        scores = self._random.uniform(0.05, 1, PARTS)
        return Labelling(Detections.of(np.hstack([corners, corners + 8]), classes, scores))


def write_small_scans(folder: Path, count: int) -> None:
    folder.mkdir()
    random = np.random.default_rng(0)
    for number in range(count):
        cv2.imwrite(folder / f"{number}.png", random.integers(0, 256, (64, 64), np.uint8))


def write_large_scan(folder: Path) -> None:
    import tifffile

    folder.mkdir()
    blocks = np.random.default_rng(0).integers(0, 4096, (500, 500), np.uint16)
    size = (LARGE_SIDE_PX, LARGE_SIDE_PX)
    tifffile.imwrite(folder / "large.tif", cv2.resize(blocks, size))


def measure(scans: Path, network: bool) -> tuple[float, float, float, float]:
    """Peak MB of the job and of its largest worker, the job's CPU seconds and the index's bytes."""
    model = model_at() if network else Model(StandIn, "stand-in", numbered(CLASS_NAMES), 0.5)
    job = Job([scans], scans.with_suffix(".out"), workers=WORKERS)
    started_s = time.process_time()
    if run_job(job, model).failed:
        raise SystemExit((job.out / "failures.csv").read_text())
    job_mb, worker_mb = (
        resource.getrusage(who).ru_maxrss * 1024 / 1e6
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    index_bytes = (job.out / "index.sqlite").stat().st_size
    return job_mb, worker_mb, time.process_time() - started_s, index_bytes


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", action="store_true", help="use the shipped model")
    network = parser.parse_args().network
    if network:  # the first use exports the model, which takes memory that no later job does
        in_fresh_process(load_network)
    with tempfile.TemporaryDirectory() as scratch:
        totals_mb = []
        for count in COUNTS:
            write_small_scans(scans := Path(scratch, str(count)), count)
            job_mb, worker_mb, cpu_s, index_bytes = in_fresh_process(measure, scans, network)
            totals_mb.append(job_mb + WORKERS * worker_mb)
            print(
                f"{count:,} scans: {totals_mb[-1]:.0f} MB (job {job_mb:.0f}, {WORKERS} workers of"
                f" {worker_mb:.0f}); for each scan, {1000 * cpu_s / count:.1f} ms of the job's own"
                f" CPU time and {index_bytes / count / 1000:.1f} kB of index"
            )
        print(f"growth: {totals_mb[1] / totals_mb[0] - 1:+.1%}")
        in_fresh_process(write_large_scan, scans := Path(scratch, "large"))
        job_mb, worker_mb, *_ = in_fresh_process(measure, scans, network)
        print(f"{LARGE_SIDE_PX**2 / 1e6:.0f} megapixels, 16 bits: {job_mb + worker_mb:.0f} MB")


def load_network() -> None:
    model_at().build(threads=1)


if __name__ == "__main__":
    main()
