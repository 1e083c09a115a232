"""COCO as CVAT, Roboflow and Label Studio lay it out: often a file for each split."""

from dataclasses import replace
from pathlib import Path, PureWindowsPath

from dataset_gen.coco import CocoDataset, CocoImage, numbered, read_coco
from dataset_gen.datasets.split_names import split_field

_CVAT_PREFIX = "instances_"
_LABEL_STUDIO_NAME = "result.json"
_PATTERNS = (
    f"annotations/{_CVAT_PREFIX}*.json",
    "*/_annotations.coco.json",
    "_annotations.coco.json",
    _LABEL_STUDIO_NAME,
)


def find_coco_files(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in _PATTERNS)), [])


def read_coco_export(files: list[Path]) -> CocoDataset:
    datasets = [read_coco(file) for file in files]
    categories = {name: n for dataset in datasets for name, n in dataset.categories.items()}
    if len(set(categories.values())) < len(categories):  # the files number them differently
        categories = numbered(list(categories))
    images = [
        _placed(image, file, several=len(files) > 1)
        for file, dataset in zip(files, datasets)
        for image in dataset.images
    ]
    return CocoDataset(files[0].parent, categories, images)


def _placed(image: CocoImage, file: Path, several: bool) -> CocoImage:
    """With the path of its pixels and, where files divide the dataset, its split."""
    folder, name = file.resolve().parent, image.file_name.replace("\\", "/")
    subset, places = folder.name, [folder / name]
    if file.name.startswith(_CVAT_PREFIX):
        subset, root = file.stem.removeprefix(_CVAT_PREFIX), folder.parent
        places += [root / "images" / subset / name, root / "images" / name, root / subset / name]
    elif file.name == _LABEL_STUDIO_NAME:  # it may name the file by its place on the server
        places.append(folder / "images" / PureWindowsPath(name).name)
    extras = image.extras | (split_field(subset) if several else {})
    if place := next((place for place in places if place.is_file()), None):
        extras = {"path": str(place)} | extras
    return replace(image, extras=extras)
