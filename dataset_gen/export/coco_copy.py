"""A self-contained copy of a COCO dataset, with a `split` field and a file for each split."""

from dataclasses import replace
from pathlib import Path, PureWindowsPath

from dataset_gen.coco import ANNOTATIONS_NAME, CocoDataset, write_coco
from dataset_gen.errors import InputError
from dataset_gen.export.image_copies import IMAGES_FOLDER, copy_image
from dataset_gen.export.splits import Splits
from dataset_gen.scans import OnError


def write_coco_copy(dataset: CocoDataset, splits: Splits, out: Path, on_error: OnError) -> Splits:
    written: Splits = {split: [] for split in splits}
    for split, images in splits.items():
        for image in images:
            name = _below_the_folder(image.file_name)
            try:
                copy_image(dataset.path_of(image), out / IMAGES_FOLDER, name)
            except InputError as error:
                on_error(error)
                continue
            extras = {key: value for key, value in image.extras.items() if key != "path"}
            extras |= {"split": split} if split else {}
            written[split].append(replace(image, file_name=name, extras=extras))
        if split:
            write_coco(out / f"{split}.json", dataset.categories, written[split])
    everything = (image for images in written.values() for image in images)
    write_coco(out / ANNOTATIONS_NAME, dataset.categories, everything)
    return written


def _below_the_folder(file_name: str) -> str:
    path = PureWindowsPath(file_name)  # reads both kinds of slash, and drive letters
    return "/".join(part for part in path.parts if part not in (path.anchor, ".."))
