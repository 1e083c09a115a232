"""A run's images: read, checked, hashed and divided, the same way whatever the seed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from dataset_gen.coco import CocoDataset, CocoImage
from dataset_gen.datasets import read_dataset
from dataset_gen.datasets.split_names import split_named
from dataset_gen.errors import InputError, UsageError
from dataset_gen.export.splits import split_images
from xray_detect.evaluation.merging import REST, Merge, merged
from xray_detect.training.cache import Cache, digest
from xray_detect.training.synthesis.origin import SAMPLE_MARK, read_origin


@dataclass(frozen=True)
class Sample:
    dataset: CocoDataset
    image: CocoImage
    pixels_hash: str
    hash: str  # of the labels too

    @property
    def is_synthetic(self) -> bool:
        return SAMPLE_MARK in self.image.file_name


@dataclass(frozen=True)
class Splits:
    datasets: list[CocoDataset]
    train: list[list[Sample]]  # of each dataset
    val: list[Sample]
    tests: dict[str, list[Sample]]

    @property
    def all_train(self) -> list[Sample]:
        return [sample for samples in self.train for sample in samples]

    @property
    def held_out(self) -> list[Sample]:
        return [sample for samples in (self.val, *self.tests.values()) for sample in samples]

    @property
    def everything(self) -> list[Sample]:
        return self.all_train + self.held_out

    @property
    def hash(self) -> str:
        return digest(*map(hash_of, (*self.train, self.val, *self.tests.values())))


def hash_of(samples: Sequence[Sample]) -> str:
    return digest(*(sample.hash for sample in samples))


def load_splits(
    paths: list[str],
    val_path: str | None,
    test_paths: list[str],
    val_share: float,
    cache: Cache,
    merge: Merge,
) -> Splits:
    samples_at = partial(read_samples, merge=merge, cache=cache)
    known = {*merge, *(name for path in paths for name in _dataset(path, cache).categories)}
    named = {name for members in merge.values() if members != REST for name in members}
    if named - known:
        raise UsageError(f"data.merge: the data has no class {min(named - known)}")
    divided = [_divided(path, samples_at(path), 0 if val_path else val_share) for path in paths]
    val = samples_at(val_path) if val_path else [s for each in divided for s in each["val"]]
    own_test = [sample for each in divided for sample in each["test"]]
    tests = {"test": own_test} if own_test else {}
    learnt = {sample.pixels_hash for each in divided for sample in each["train"]}
    for path in test_paths:
        name = f"test_{Path(path).stem}" if own_test or len(test_paths) > 1 else "test"
        if name in tests:
            raise UsageError(f"data.test: two datasets are called {Path(path).stem}; rename one")
        tests[name] = samples_at(path)
        if seen := next((s for s in tests[name] if s.pixels_hash in learnt), None):
            raise InputError(f"{path}: {seen.image.file_name} is a training image, so is no test")
    datasets = [samples_at(path)[0].dataset for path in paths]
    splits = Splits(datasets, [each["train"] for each in divided], val, tests)
    _refuse_synthetic_leaks(splits)
    return splits


def read_samples(path: str, merge: Merge, cache: Cache) -> list[Sample]:
    return cache.once(
        ("samples", path, repr(merge)), lambda: _read(path, merged(_dataset(path, cache), merge))
    )


def _dataset(path: str, cache: Cache) -> CocoDataset:
    return cache.once(("dataset", path), partial(read_dataset, Path(path)))


def _refuse_synthetic_leaks(splits: Splits) -> None:
    behind_samples = set().union(*(read_origin(each.folder) for each in splits.datasets))
    for sample in splits.held_out:
        path = f"{sample.dataset.folder}: {sample.image.file_name}"
        if sample.is_synthetic:
            raise InputError(f"{path} is synthetic, so can only be trained on")
        if sample.pixels_hash in behind_samples:
            raise InputError(
                f"{path} taught the generator of the samples, so cannot be held out; "
                "divide the data as that run did"
            )


def subset(groups: np.ndarray, fraction: float = 1.0, most: int | None = None) -> np.ndarray:
    """Rows for a share of each group, and one at least. A smaller share is part of a larger one."""
    order = np.random.default_rng(0).permutation(len(groups))
    members = (order[groups[order] == group] for group in np.unique(groups))
    chosen = [rows[: max(1, round(len(rows) * fraction))][:most] for rows in members]
    return np.sort(np.concatenate([order[:0], *chosen]))


def _divided(path: str, samples: list[Sample], val_share: float) -> dict[str, list[Sample]]:
    """The dataset's own split. Where that has no `val`, whole boards of `train` become it."""
    splits: dict[str, list[Sample]] = {"train": [], "val": [], "test": []}
    for sample in samples:
        stated = str(sample.image.extras.get("split") or "train")
        if not (name := split_named(stated)):
            raise InputError(
                f"{path}: the split of {sample.image.file_name} is '{stated}', "
                "not train, val or test"
            )
        splits[name].append(sample)
    if not splits["train"]:
        raise InputError(f"{path}: no image is in the split `train`")
    if not splits["val"]:
        synthetic = [sample for sample in splits["train"] if sample.is_synthetic]
        by_image = {id(s.image): s for s in splits["train"] if not s.is_synthetic}
        shares = {"train": 1 - val_share, "val": val_share}
        for name, images in split_images([s.image for s in by_image.values()], shares).items():
            splits[name] = [by_image[id(image)] for image in images]
        splits["train"] += synthetic
    return splits


def _read(path: str, dataset: CocoDataset) -> list[Sample]:
    if not dataset.images or not dataset.categories:
        raise InputError(f"{path}: the dataset has no images or no categories")
    samples, faults = [], []
    for image in dataset.images:
        try:
            samples.append(_sample(dataset, image))
        except InputError as error:
            faults.append(error)
    if faults:
        raise InputError(f"{faults[0]} ({len(faults)} of {len(dataset.images)} images are faulty)")
    return samples


def _sample(dataset: CocoDataset, image: CocoImage) -> Sample:
    path, boxes = dataset.path_of(image), image.parts.boxes_xyxy_px
    if len(boxes) and boxes.max() <= 1 < min(image.width, image.height):
        raise InputError(f"{path}: its boxes are shares of the image, but COCO's are in pixels")
    if len(boxes) and not len(image.parts.clipped((0, 0, image.width, image.height))):
        raise InputError(f"{path}: its boxes are all empty, or outside the image")
    with path.open("rb") as file:
        pixels = digest(hashlib.file_digest(file, "sha256").digest(), image.extras.get("page") or 0)
    labels = (column.tolist() for column in (boxes, image.parts.class_names, image.parts.ignored))
    return Sample(
        dataset, image, pixels, digest(pixels, image.extras.get("pixel_size_mm"), *labels)
    )
