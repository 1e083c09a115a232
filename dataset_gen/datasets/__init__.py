"""Labelled datasets as other tools save them, all read as one COCO dataset."""

from pathlib import Path

from dataset_gen.coco import ANNOTATIONS_NAME, CocoDataset, read_coco
from dataset_gen.datasets.class_folders import read_class_folders
from dataset_gen.datasets.coco_exports import find_coco_files, read_coco_export
from dataset_gen.datasets.yolo import find_class_list, read_yolo
from dataset_gen.errors import InputError


def read_dataset(path: Path) -> CocoDataset:
    """COCO from us, CVAT, Roboflow or Label Studio; YOLO; or a folder for each class."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file():
        return read_yolo(path) if path.suffix in (".yaml", ".yml") else read_coco_export([path])
    if (path / ANNOTATIONS_NAME).exists():
        return read_coco(path)
    if files := find_coco_files(path):
        return read_coco_export(files)
    if class_list := find_class_list(path):
        return read_yolo(class_list, path)
    return read_class_folders(path)
