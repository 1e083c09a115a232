"""The two public sets of defects as COCO files, each split as all the benchmarks use it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.model_selection import train_test_split

from dataset_gen.coco import CocoDataset, write_coco
from dataset_gen.datasets import read_dataset
from xray_detect.evaluation.merging import merged

NAMES = ("optical-joints", "pad-arrays")
GOOD_AGAINST_BAD = {"good": ["good"], "bad": "rest"}


def read_set(defects: Path, name: str, scratch: Path) -> CocoDataset:
    """`pad-arrays` has its own split; of `optical-joints`, a fixed 30% of each class tests."""
    if name == "pad-arrays":
        folder = (defects / name).resolve()
        names = (folder / "train/classes.txt").read_text().split()
        splits = {"train": "train", "val": "valid", "test": "test"}
        description = scratch / "pad-arrays.yaml"
        description.write_text(json.dumps({"path": str(folder), "names": names, **splits}))
        return read_dataset(description)
    dataset = read_dataset(defects / name)
    classes = [image.parts.class_names[0] for image in dataset.images]
    _, test = train_test_split(range(len(classes)), test_size=0.3, stratify=classes, random_state=0)
    images = [
        replace(image, extras=image.extras | {"split": "test" if number in test else "train"})
        for number, image in enumerate(dataset.images)
    ]
    return replace(dataset, images=images)


def write_draw(dataset: CocoDataset, per_class: int | None, seed: int, folder: Path) -> Path:
    """With this many random training parts of each class, and `good` against `bad` if it has it."""
    dataset = merged(dataset, GOOD_AGAINST_BAD if "good" in dataset.categories else {})
    train = [image for image in dataset.images if image.extras["split"] == "train"]
    names = np.concatenate([image.parts.class_names for image in train])
    order, drawn = np.random.default_rng(seed).permutation(len(names)), np.zeros(len(names), bool)
    for name in dataset.categories:
        drawn[order[names[order] == name][:per_class]] = True
    by_image = np.split(drawn, np.cumsum([len(image.parts) for image in train])[:-1])
    kept = [replace(i, parts=i.parts[rows]) for i, rows in zip(train, by_image) if rows.any()]
    others = [image for image in dataset.images if image.extras["split"] != "train"]
    write_coco(folder / "annotations.json", dataset.categories, kept + others)
    return folder
