"""Runs a model over a COCO dataset and counts what it gets right and wrong."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.console import Console
from rich.progress import track

from dataset_gen.coco import CocoDataset, CocoImage
from dataset_gen.datasets import read_dataset
from dataset_gen.errors import InputError, UsageError
from dataset_gen.geometry import box_areas
from xray_detect.evaluation.matching import pairings
from xray_detect.evaluation.merging import merge_of, merged
from xray_detect.evaluation.metrics import AveragePrecision, average_precision
from xray_detect.evaluation.part_views import label_each_part
from xray_detect.evaluation.samples import read_sample
from xray_detect.inference.labeller import Labeller
from xray_detect.inference.labelling import SCORE_FLOOR

_WORST_OF_EACH_KIND = 18


class Outcome(NamedTuple):
    """A part or a detection. With no true class it is false; with no class found, missed."""

    image: CocoImage
    box_xyxy_px: np.ndarray
    true_class: str | None
    found_class: str | None
    score: float

    @property
    def kind(self) -> str:
        return "Missed" if not self.found_class else "Wrong class" if self.true_class else "False"

    @property
    def gravity(self) -> float:
        """The surest errors are the worst, and of misses the largest."""
        return self.score if self.found_class else float(box_areas(self.box_xyxy_px))


class Tally(NamedTuple):
    right: int
    found: int
    parts: int

    @property
    def precision(self) -> float:
        return self.right / self.found if self.found else math.nan

    @property
    def recall(self) -> float:
        return self.right / self.parts if self.parts else math.nan

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.parts) if self.found + self.parts else math.nan


@dataclass(frozen=True)
class Evaluation:
    dataset: CocoDataset
    model: str
    min_score: float
    image_count: int
    precision: AveragePrecision
    confusion: Counter[tuple[str | None, str | None]]  # by true class and class found
    worst: dict[str, list[Outcome]]
    unknown_classes: list[str]  # in the dataset, and not in the model
    failures: list[str] = field(default_factory=list)

    def tally(self, class_name: str) -> Tally:
        return Tally(
            self.confusion[class_name, class_name],
            sum(count for (_, found), count in self.confusion.items() if found == class_name),
            sum(count for (true, _), count in self.confusion.items() if true == class_name),
        )

    @property
    def by_class(self) -> dict[str, Tally]:
        met = {name for pair in self.confusion for name in pair}
        return {name: self.tally(name) for name in self.precision.ap50_by_class if name in met}

    @property
    def overall(self) -> Tally:
        return Tally(*map(sum, zip((0, 0, 0), *self.by_class.values())))


def evaluate(
    dataset_path: Path,
    model: Path | None = None,
    min_score: float | None = None,
    split: str | None = None,
) -> Evaluation:
    """Classes are matched by name. Images that cannot be read are listed, and left out."""
    if min_score is not None and not SCORE_FLOOR <= min_score <= 1:
        raise UsageError(f"the threshold goes from {SCORE_FLOOR} to 1")
    dataset, labeller = read_dataset(dataset_path), Labeller(model)
    dataset = merged(dataset, merge_of(labeller.card))
    known = labeller.card.class_names
    if not set(known) & set(dataset.categories):
        raise InputError(
            f"{dataset_path}: its classes ({', '.join(dataset.categories)}) are not the model's "
            f"({', '.join(known)}); rename them, or train a model on it"
        )
    min_score = labeller.card.min_score if min_score is None else min_score
    chosen = [image for image in dataset.images if split in (None, image.extras.get("split"))]
    images, found, failures, console = [], [], [], Console(stderr=True)
    for image in track(chosen, "labelling", console=console, disable=not console.is_terminal):
        try:
            radiograph = read_sample(dataset, image)
            if labeller.card.task == "detect":
                found.append(labeller.label(radiograph, SCORE_FLOOR).parts)
            else:
                found.append(label_each_part(labeller, image, radiograph.pixels))
            images.append(image)
        except InputError as error:
            failures.append(str(error))
    if not images:
        cause = (
            failures[0] if failures else f"none is in the split {split}" if split else "it has none"
        )
        raise InputError(f"{dataset_path}: no image to evaluate on: {cause}")
    outcomes = [
        Outcome(image, *pairing)
        for image, parts in zip(images, found)
        for pairing in pairings(image.parts, parts[parts.scores >= min_score])
    ]
    mistakes = [each for each in outcomes if each.true_class != each.found_class]
    worst = {
        kind: heapq.nlargest(
            _WORST_OF_EACH_KIND, (m for m in mistakes if m.kind == kind), key=lambda m: m.gravity
        )
        for kind in ("Wrong class", "False", "Missed")
    }
    unknown = [name for name in dataset.categories if name not in known]
    return Evaluation(
        dataset,
        str(model or "the shipped model"),
        min_score,
        len(images),
        average_precision([image.parts for image in images], found, [*known, *unknown]),
        Counter((each.true_class, each.found_class) for each in outcomes),
        worst,
        unknown,
        failures,
    )
