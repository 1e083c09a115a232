"""Writing a COCO dataset anew, divided into splits, in the form that another tool takes."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from dataset_gen.coco import CocoDataset, CocoImage
from dataset_gen.errors import InputError, UsageError
from dataset_gen.export.coco_copy import write_coco_copy
from dataset_gen.export.crops import write_crops
from dataset_gen.export.splits import Splits, split_images
from dataset_gen.export.yolo import write_yolo
from dataset_gen.scans import OnError

WRITERS: dict[str, Callable[[CocoDataset, Splits, Path, OnError], Splits]] = {
    "coco": write_coco_copy,
    "crops": write_crops,
    "yolo": write_yolo,
}
_YOLO_SHARES = {"train": 0.8, "val": 0.2}  # it cannot train without a validation set
_SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLIT_NAMES |= dict.fromkeys(("val", "valid", "validation"), "val")


def convert_dataset(
    dataset: CocoDataset,
    form: str,
    out: Path,
    on_error: OnError,
    shares: dict[str, float] | None = None,
    by: str = "board",
    seed: int = 0,
) -> Splits:
    """Gives the images written. Without `shares`, the dataset's own `split` fields are kept."""
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out} is not empty, and nothing in it is replaced; choose another --out")
    if not dataset.images:
        raise InputError(f"{dataset.folder}: the dataset has no images")
    if by != "board" and not any(by in image.extras for image in dataset.images):
        raise UsageError(f"{dataset.folder}: no image has the field '{by}' to split by")
    if form == "yolo" and not any(image.extras.get("split") for image in dataset.images):
        shares = shares or _YOLO_SHARES
    splits = split_images(dataset.images, shares, seed, by) if shares else _own_splits(dataset)
    return WRITERS[form](dataset, splits, out, on_error)


def _own_splits(dataset: CocoDataset) -> Splits:
    if not any(image.extras.get("split") for image in dataset.images):
        return {"": dataset.images}
    splits: dict[str, list[CocoImage]] = defaultdict(list)
    for image in dataset.images:
        stated = str(image.extras.get("split") or "")
        if stated.casefold() not in _SPLIT_NAMES:
            raise InputError(
                f"{dataset.folder}: the split of {image.file_name} is '{stated}', not train, val"
                " or test; correct it, or divide anew with --split"
            )
        splits[_SPLIT_NAMES[stated.casefold()]].append(image)
    return dict(splits)
