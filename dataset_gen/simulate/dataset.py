"""Writes a COCO dataset of simulated radiographs: the Python call behind `xray-detect simulate`."""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

from dataset_gen.atomic import write_atomically
from dataset_gen.board import Board
from dataset_gen.coco import ANNOTATIONS_NAME, CocoImage, numbered, read_coco, write_coco
from dataset_gen.cores import usable_cores
from dataset_gen.errors import UsageError
from dataset_gen.simulate.defects import defect_records
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import random_tilt_deg, random_turn_deg, simulate
from dataset_gen.taxonomy import CLASS_NAMES

PX_PER_MM_LIMITS = (2.0, 200.0)
MAX_SIDE_LIMITS_PX = (64, 8192)
_IMAGES_WORTH_A_PROCESS = 6


@dataclass(frozen=True)
class Series:
    """Picture n depends on these and on n alone, not on the count or the workers."""

    out: Path
    designs: Sequence[Board] = ()  # taken in turn; with none, each picture has a procedural board
    seed: int = 0
    px_per_mm: tuple[float, float] = (8.0, 30.0)
    max_side_px: int = 1024
    defect_share: float | None = None  # with one, the defects are listed and the solder is masked

    def __post_init__(self) -> None:
        if not PX_PER_MM_LIMITS[0] <= self.px_per_mm[0] <= self.px_per_mm[1] <= PX_PER_MM_LIMITS[1]:
            raise UsageError("the scale rises, within {:g} to {:g} px/mm".format(*PX_PER_MM_LIMITS))
        if not MAX_SIDE_LIMITS_PX[0] <= self.max_side_px <= MAX_SIDE_LIMITS_PX[1]:
            raise UsageError("an image's side is from {} to {} px".format(*MAX_SIDE_LIMITS_PX))
        if not 0 <= (self.defect_share or 0) <= 1:
            raise UsageError("the share of defects is from 0 to 1")
        if self.seed < 0:
            raise UsageError("the seed is a whole number from 0 up")

    def write_image(self, number: int) -> CocoImage:
        rng = np.random.default_rng([self.seed, number])
        board = self.designs[number % len(self.designs)] if self.designs else random_board(rng)
        dice = Dice.of(rng)
        pose = random_tilt_deg(dice), random_turn_deg(dice), dice.chance(0.5)
        scale = dice.log_uniform(*self.px_per_mm)
        round_field = dice.chance(0.04) and self.defect_share is None
        picture = simulate(
            board, rng, scale, *pose, self.max_side_px, round_field, self.defect_share
        )
        bright, name = dice.chance(0.25), f"simulated-{number:06}.png"
        pixels = 255 - picture.pixels if bright else picture.pixels
        write_atomically(self.out / "images" / name, cv2.imencode(".png", pixels)[1].tobytes())
        extras: dict[str, Any] = {
            "board": board.name if self.designs else f"procedural-{self.seed}-{number}",
            "pixel_size_mm": round(1 / scale, 6),
            "pixel_size_source": "design",
            "dense_is_bright": bright,
            "simulated": True,
        }
        if picture.solder_mask is not None:
            mask = cv2.imencode(".png", picture.solder_mask)[1].tobytes()
            write_atomically(self.out / "voids" / f"{name}.png", mask)
            extras["defects"] = [
                record
                for truth in picture.truths
                for record in defect_records(truth, picture.mm_to_px[truth.terminals.part.side])
                if 0 <= record["x_px"] < pixels.shape[1] and 0 <= record["y_px"] < pixels.shape[0]
            ]
        return CocoImage(name, pixels.shape[1], pixels.shape[0], picture.parts, extras)


def write_dataset(series: Series, count: int, workers: int | None = None) -> Path:
    """Gives the COCO file. It replaces an earlier simulated dataset, and no other."""
    if count < 1 or (workers is not None and workers < 1):
        raise UsageError("the numbers of images and of workers are 1 or more")
    path = series.out / ANNOTATIONS_NAME
    if path.exists() and not all(image.extras.get("simulated") for image in read_coco(path).images):
        raise UsageError(f"{path} holds labels that were not simulated; choose another folder")
    path.unlink(missing_ok=True)  # it would describe other pictures, were this run to be killed
    workers = workers or min(usable_cores(), 1 + count // _IMAGES_WORTH_A_PROCESS)
    console = Console(stderr=True)
    images = track(
        _images(series, count, workers),
        "simulating",
        count,
        console=console,
        disable=not console.is_terminal,
    )
    write_coco(path, numbered(CLASS_NAMES), images)
    return path


def _images(series: Series, count: int, workers: int) -> Iterator[CocoImage]:
    if workers == 1:
        yield from map(series.write_image, range(count))
        return
    # The designs go to each worker once, not with each picture.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (series,))
    try:
        yield from pool.map(_write_in_worker, range(count))
    finally:
        pool.shutdown(cancel_futures=True)


_worker_series: Series


def _start_worker(series: Series) -> None:
    global _worker_series
    _worker_series = series
    cv2.setNumThreads(1)


def _write_in_worker(number: int) -> CocoImage:
    return _worker_series.write_image(number)
