"""YOLO folders: Ultralytics' and Roboflow's data.yaml, Label Studio's and CVAT's class lists."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from dataset_gen.coco import CocoDataset, CocoImage
from dataset_gen.datasets.split_names import split_field, split_named
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.geometry import bounds
from dataset_gen.radiograph import read_radiograph
from dataset_gen.scans import walk_scans

_CLASS_LISTS = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names")


def find_class_list(folder: Path) -> Path | None:
    places = (*_CLASS_LISTS, "train/classes.txt")  # labelImg leaves it beside the images
    return next((folder / name for name in places if (folder / name).is_file()), None)


def read_yolo(class_list: Path, root: Path | None = None) -> CocoDataset:
    folder = root.resolve() if root else class_list.resolve().parent
    try:
        text = class_list.read_text("utf-8-sig")
        if class_list.suffix in (".yaml", ".yml"):
            description = yaml.safe_load(text)
            listed, files = description["names"], list(_described_files(folder, description))
        else:
            listed = [line.strip() for line in text.strip().splitlines()]
            files = [(scan.path, _split_in(scan.name)) for scan in walk_scans([folder])]
        pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
        names = {int(number): str(name) for number, name in pairs}
    except (yaml.YAMLError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{class_list}: no YOLO dataset with class `names` ({error})") from error
    images: dict[Path, CocoImage] = {}
    for path, extras in files:  # `val` often repeats `train`, and then validates nothing
        if path not in images:
            height, width = read_radiograph(path).pixels.shape
            parts = _parts(_label_file(path), names)
            parts = parts.with_boxes(parts.boxes_xyxy_px * (width, height, width, height))
            name = path.relative_to(folder).as_posix() if folder in path.parents else path.name
            images[path] = CocoImage(name, width, height, parts, extras | {"path": str(path)})
    return CocoDataset(folder, {name: n for n, name in names.items()}, list(images.values()))


def _described_files(folder: Path, description: dict[str, Any]) -> Iterator[tuple[Path, dict]]:
    keys = [key for key in description if split_named(str(key)) and description[key]]
    for key in sorted(keys, key=lambda key: split_named(key) != "train"):
        for entry in description[key] if isinstance(description[key], list) else [description[key]]:
            place = _located(folder, description, entry)
            if place is None and split_named(key) != "train":
                continue  # Roboflow lists all three splits, empty ones too
            inputs = [place or folder / entry]
            if place and place.suffix == ".txt":
                lines = filter(None, map(str.strip, place.read_text("utf-8-sig").splitlines()))
                inputs = [_located(folder, description, line) or folder / line for line in lines]
            yield from ((scan.path, split_field(key)) for scan in walk_scans(inputs))


def _located(folder: Path, description: dict[str, Any], entry: str) -> Path | None:
    """Roboflow puts `../` before what lies beside the description, and CVAT `data/`."""
    beside = (folder / entry.removeprefix(prefix) for prefix in ("../", "data/"))
    places = (folder / (description.get("path") or "") / entry, *beside)
    return next((place for place in places if place.exists()), None)


def _split_in(name: str) -> dict[str, str]:
    folders = (part.removeprefix("obj_").removesuffix("_data") for part in name.split("/")[:-1])
    return next(filter(None, map(split_field, folders)), {})


def _label_file(image: Path) -> Path:
    for folder in image.parents:
        if folder.name == "images" and folder.with_name("labels").is_dir():
            return (folder.with_name("labels") / image.relative_to(folder)).with_suffix(".txt")
    return image.with_suffix(".txt")


def _parts(labels: Path, names: dict[int, str]) -> Detections:
    """Boxes in shares of the image. An image without a file of labels shows no parts."""
    boxes, classes = [], []
    lines = labels.read_text("utf-8-sig", "replace").splitlines() if labels.exists() else []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            label, *values = map(float, line.split())
            points = np.reshape(values, (-1, 2))
            if len(points) < 2 or not (np.abs(points - 0.5) < 1).all():
                raise ValueError
            if len(points) == 2:  # with more, they are an outline
                points = points[0] + np.outer((-0.5, 0.5), points[1])
            classes.append(names[int(label)])
            boxes.append(bounds(points))
        except (ValueError, KeyError, OverflowError) as error:
            raise InputError(
                f"{labels}, line {number}: expected a class from 0 to {max(names, default=0)}, "
                "then x, y, width and height as shares of the image, from 0 to 1"
            ) from error
    return Detections.of(boxes, classes)
