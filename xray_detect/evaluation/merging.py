"""Several classes of a dataset taken as one, such as every defect against `good`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dataset_gen.coco import CocoDataset, numbered
from xray_detect.models.card import ModelCard

REST = "rest"
Merge = Mapping[str, Sequence[str] | str]  # a new class to its members, or to REST


def merged(dataset: CocoDataset, merge: Merge) -> CocoDataset:
    """A class that is not named stays as it is, unless some class takes the rest."""
    if not merge:
        return dataset
    rest = next((name for name, members in merge.items() if members == REST), None)
    named = {name: name for name in merge}
    named |= {old: new for new, members in merge.items() if members != REST for old in members}
    new_names = {name: named.get(name, rest or name) for name in dataset.categories}
    images = []
    for image in dataset.images:
        names = np.array([new_names[name] for name in image.parts.class_names], str)
        images.append(replace(image, parts=replace(image.parts, class_names=names)))
    return CocoDataset(dataset.folder, numbered(list(dict.fromkeys(new_names.values()))), images)


def merge_of(card: ModelCard) -> Merge:
    """The merge that gave a model its classes, if one did."""
    merges = (run["merge"] for run in reversed(card.provenance.get("runs", [])) if "merge" in run)
    return next((merge for merge in merges if set(merge) <= set(card.categories)), {})
