"""Pictures of single parts in a folder for each class, perhaps below train, val and test."""

import json
from pathlib import Path

from dataset_gen.coco import ANNOTATIONS_NAME, CocoDataset, CocoImage, numbered
from dataset_gen.datasets.split_names import split_field
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.export.crops import INDEX_NAME
from dataset_gen.radiograph import read_radiograph
from dataset_gen.scans import walk_scans

WHOLE_PICTURE = "whole_picture"  # marks an image whose class is known, but not its box


def read_class_folders(folder: Path) -> CocoDataset:
    images, origins = [], _origins(folder)
    for scan in walk_scans([folder]):
        *folders, _ = scan.name.split("/")
        extras = split_field(folders[0]) if folders else {}
        folders = folders[len(extras) :]
        if not folders or folders[0] == "images":
            raise InputError(
                f"{folder}: no labels for {scan.name}; a dataset has a COCO file such as "
                f"{ANNOTATIONS_NAME}, YOLO's data.yaml, or a folder for each class"
            )
        name, source = origins.get(scan.name, (folders[0], scan.name))
        height, width = read_radiograph(scan.path).pixels.shape
        parts = Detections.of([(0, 0, width, height)], [name])
        fields = extras | {"path": str(scan.path), "source": source, WHOLE_PICTURE: True}
        images.append(CocoImage(scan.name, width, height, parts, fields))
    names = sorted({str(image.parts.class_names[0]) for image in images})
    return CocoDataset(folder, numbered(names), images)


def _origins(folder: Path) -> dict[str, tuple[str, str]]:
    """The class and radiograph of each crop that `convert` wrote, which keeps a split honest."""
    index = folder / INDEX_NAME
    try:
        entries = map(json.loads, index.read_bytes().splitlines() if index.exists() else ())
        # A crop that was moved to another folder has been given that class, and is not found here.
        return {entry["file_name"]: (entry["class"], entry["image"]) for entry in entries}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{index}: damaged ({error}); delete it, or convert again") from error
