"""Reading and writing COCO datasets. Category ids exist only here; elsewhere a class is a name."""

import json
import math
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dataset_gen.atomic import replacing
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError

FORMAT_VERSION = 1
ANNOTATIONS_NAME = "annotations.json"
_STANDARD_IMAGE_FIELDS = ("id", "file_name", "width", "height")


@dataclass(frozen=True)
class CocoImage:
    file_name: str
    width: int
    height: int
    parts: Detections
    extras: dict[str, Any] = field(default_factory=dict)  # pixel_size_mm, status, board, page...


@dataclass(frozen=True)
class CocoDataset:
    folder: Path
    categories: dict[str, int]  # class name to id
    images: list[CocoImage]

    def path_of(self, image: CocoImage) -> Path:
        """Where an image's pixels are: at its `path`, in `images/`, or beside the annotations."""
        name = image.file_name.replace("\\", "/")
        places = [image.extras.get("path"), f"images/{name}", name]
        for place in filter(None, places):
            if (self.folder / place).is_file():
                return self.folder / place
        raise InputError(f"{self.folder}: the image {name} is neither here nor in images/")


def numbered(class_names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(class_names, 1)}


def write_coco(path: Path, categories: dict[str, int], images: Iterable[CocoImage]) -> None:
    """Stream a dataset to disk, holding one image in memory at a time."""
    head = {
        "info": {"description": "xray-detect", "format_version": FORMAT_VERSION},
        "licenses": [],
        "categories": [
            {"id": number, "name": name, "supercategory": ""} for name, number in categories.items()
        ],
    }
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="ascii") as out,
        tempfile.TemporaryFile("w+", encoding="ascii", dir=path.parent) as spool,
    ):
        out.write(json.dumps(head)[:-1] + ',\n"images": [')
        written = 0
        for image_id, image in enumerate(images, 1):
            standard = (image_id, image.file_name, image.width, image.height)
            entry = image.extras | dict(zip(_STANDARD_IMAGE_FIELDS, standard))
            out.write(("," if image_id > 1 else "") + "\n" + json.dumps(entry))
            entries = list(annotation_entries(image.parts, categories, image_id, written + 1))
            if entries:
                spool.write(("," if written else "") + "\n" + json.dumps(entries)[1:-1])
            written += len(entries)
        out.write('],\n"annotations": [')
        spool.seek(0)
        shutil.copyfileobj(spool, out)
        out.write("]}\n")


def annotation_entries(
    parts: Detections, categories: dict[str, int], image_id: int, first_id: int
) -> Iterator[dict[str, Any]]:
    boxes_xywh = parts.boxes_xyxy_px.copy()
    boxes_xywh[:, 2:] -= boxes_xywh[:, :2]
    columns = (boxes_xywh.round(2), parts.class_names, parts.scores.round(4), parts.ignored)
    rows = zip(*(column.tolist() for column in columns), parts.attributes)
    for number, (box, name, score, ignored, attributes) in enumerate(rows, first_id):
        yield {
            "id": number,
            "image_id": image_id,
            "category_id": categories[name],
            "bbox": box,
            "area": round(box[2] * box[3], 2),
            "iscrowd": int(ignored),
            "segmentation": [],  # CVAT expects the field
            **({} if math.isnan(score) else {"score": score}),
            **({"attributes": attributes} if attributes else {}),
        }


def read_coco(path: Path) -> CocoDataset:
    """Read a COCO file, or the `annotations.json` of a folder."""
    file = path / ANNOTATIONS_NAME if path.is_dir() else path
    try:
        return _dataset(file.parent, json.loads(file.read_bytes()))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; a dataset needs a COCO file") from error
    except KeyError as error:
        raise InputError(f"{file}: not a COCO dataset: an entry has no {error}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file}: not a COCO dataset: {error}") from error


def _dataset(folder: Path, coco: dict[str, Any]) -> CocoDataset:
    names = {category["id"]: category["name"] for category in coco["categories"]}
    image_ids = {image["id"] for image in coco["images"]}
    if len(image_ids) < len(coco["images"]):
        raise ValueError("two images share an id")
    by_image = defaultdict(list)
    for entry in coco["annotations"]:
        for key, known in (("category_id", names), ("image_id", image_ids)):
            if entry[key] not in known:
                raise ValueError(f"annotation {entry.get('id')} has the unknown {key} {entry[key]}")
        by_image[entry["image_id"]].append(entry)
    images = [
        CocoImage(
            image["file_name"],
            int(image["width"]),
            int(image["height"]),
            _parts(by_image[image["id"]], names),
            {key: value for key, value in image.items() if key not in _STANDARD_IMAGE_FIELDS},
        )
        for image in coco["images"]
        # Label Studio lists the images that nobody has labelled yet, without a size.
        if image["width"] is not None or by_image[image["id"]]
    ]
    return CocoDataset(folder, _classes(coco), images)


def _classes(coco: dict[str, Any]) -> dict[str, int]:
    """Less any category that only heads others, as Roboflow's first one does."""
    used = {entry["category_id"] for entry in coco["annotations"]}
    listed = coco["categories"]
    heads = {
        each.get("supercategory") for each in listed if each.get("supercategory") != each["name"]
    }
    return {
        each["name"]: each["id"]
        for each in listed
        if each["id"] in used or each["name"] not in heads
    }


def _parts(entries: list[dict[str, Any]], names: dict[int, str]) -> Detections:
    boxes_xywh = (map(float, entry["bbox"]) for entry in entries)
    return Detections.of(
        [(x, y, x + width, y + height) for x, y, width, height in boxes_xywh],
        [names[entry["category_id"]] for entry in entries],
        [entry.get("score", math.nan) for entry in entries],
        [entry.get("iscrowd", 0) for entry in entries],
        [entry.get("attributes") or {} for entry in entries],
    )
