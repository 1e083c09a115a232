"""One picture for each part, in a folder for each class: the layout that classifiers read."""

import json
from pathlib import Path

import numpy as np

from dataset_gen.atomic import replacing
from dataset_gen.coco import CocoDataset
from dataset_gen.export.pictures import each_picture, file_stems, write_png
from dataset_gen.export.splits import Splits
from dataset_gen.scans import OnError

FORMAT_VERSION = 1
INDEX_NAME = "crops.jsonl"
_MARGIN = 0.15  # of the box's longer side: shows the fillets and some board


def write_crops(dataset: CocoDataset, splits: Splits, out: Path, on_error: OnError) -> Splits:
    """Crops keep their image's window, so a dense part stays darker than a light one."""
    folders = dict(zip(dataset.categories, file_stems(list(dataset.categories))))
    written: Splits = {split: [] for split in splits}
    with replacing(out / INDEX_NAME) as scratch, scratch.open("w", encoding="ascii") as index:
        for split, image, stem, pixels in each_picture(dataset, splits, on_error):
            parts = image.parts.clipped((0, 0, image.width, image.height))
            parts = parts[~parts.ignored]
            rows = zip(parts.boxes_xyxy_px, parts.class_names.tolist(), parts.attributes)
            for number, (box, name, attributes) in enumerate(rows, 1):
                path = Path(split, folders[name], f"{stem}-{number}.png")
                write_png(out / path, _crop(pixels, box))
                entry = {
                    "format_version": FORMAT_VERSION,
                    "file_name": path.as_posix(),
                    "class": name,
                    "image": image.file_name,
                    "box_xyxy_px": box.round(2).tolist(),
                    "attributes": attributes,
                }
                index.write(json.dumps(entry) + "\n")
            written[split].append(image)
    return written


def _crop(pixels: np.ndarray, box_xyxy_px: np.ndarray) -> np.ndarray:
    start, end = box_xyxy_px[:2], box_xyxy_px[2:]
    margin = _MARGIN * (end - start).max()
    (x0, y0), (x1, y1) = np.floor(start - margin).clip(0), np.ceil(end + margin)
    return pixels[int(y0) : int(y1), int(x0) : int(x1)]
