"""The YOLO layout: images/SPLIT, labels/SPLIT and data.yaml."""

import json
from pathlib import Path

import numpy as np

from dataset_gen.atomic import write_atomically
from dataset_gen.coco import CocoDataset, CocoImage
from dataset_gen.export.pictures import each_picture, write_png
from dataset_gen.export.splits import Splits
from dataset_gen.scans import OnError


def write_yolo(dataset: CocoDataset, splits: Splits, out: Path, on_error: OnError) -> Splits:
    """YOLO has no ignored boxes, so slivers at the border are left out."""
    names = sorted(dataset.categories, key=dataset.categories.__getitem__)
    written: Splits = {split: [] for split in splits}
    for split, image, stem, pixels in each_picture(dataset, splits, on_error):
        write_png(out / "images" / split / f"{stem}.png", pixels)
        write_atomically(out / "labels" / split / f"{stem}.txt", _lines(image, names))
        written[split].append(image)
    # JSON's strings are YAML's too. With no `path`, folders are found from this file.
    lines = [f"{split}: images/{split}" for split in written if written[split]]
    lines += [
        "names:",
        *(f"  {n}: {json.dumps(name, ensure_ascii=False)}" for n, name in enumerate(names)),
    ]
    write_atomically(out / "data.yaml", "\n".join(lines) + "\n")
    return written


def _lines(image: CocoImage, names: list[str]) -> str:
    parts = image.parts.clipped((0, 0, image.width, image.height))
    parts = parts[~parts.ignored]
    starts, ends = np.hsplit(parts.boxes_xyxy_px / ([image.width, image.height] * 2), 2)
    boxes_cxcywh = np.hstack([(starts + ends) / 2, ends - starts])
    return "".join(
        f"{names.index(name)} {' '.join(f'{value:.6f}' for value in box)}\n"
        for name, box in zip(parts.class_names.tolist(), boxes_cxcywh)
    )
