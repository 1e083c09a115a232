"""The reviewed scans as a self-contained COCO dataset."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dataset_gen.coco import ANNOTATIONS_NAME, CocoImage, numbered, write_coco
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.export.image_copies import IMAGES_FOLDER, copy_image, store_page
from dataset_gen.radiograph import count_pages, read_radiograph
from xray_detect.inference.archive.stamp import digest_of
from xray_detect.web.items import Calibration, Part, Reviewed
from xray_detect.web.reviews import Key
from xray_detect.web.workspace import Workspace


@dataclass(frozen=True)
class Export:
    folder: Path
    images: int
    parts: int
    left_out: list[str]  # each with its reason


def export_reviewed(workspace: Workspace, out: Path | None = None) -> Export:
    """Only scans marked as reviewed: in any other, a part that was missed would be background."""
    keys = [key for key, count in workspace.reviews.progress().items() if count is not None]
    if not keys:
        raise InputError("No scan is marked as reviewed yet; open one, check it and mark it")
    folder = out or workspace.next_folder("datasets")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: already holds something, which is kept; name a new folder")
    left_out, part_counts = [], []

    def images() -> Iterator[CocoImage]:
        for key in keys:
            try:
                image = _image(workspace, key, folder / IMAGES_FOLDER)
            except InputError as error:
                left_out.append(str(error))
            else:
                part_counts.append(int((~image.parts.ignored).sum()))
                yield image

    stream = images()
    if not (first := next(stream, None)):
        raise InputError(f"No reviewed scan can be exported. {left_out[0]}")
    used = sorted({part.class_name for key in keys for part in _kept_parts(workspace, key)})
    categories = numbered(list(dict.fromkeys([*workspace.class_names(), *used])))
    write_coco(folder / ANNOTATIONS_NAME, categories, itertools.chain([first], stream))
    return Export(folder, len(part_counts), sum(part_counts), left_out)


def _kept_parts(workspace: Workspace, key: Key) -> list[Part]:
    items = workspace.reviews.read(key).items
    return [item for item in items if isinstance(item, Part) and item.state != "deleted"]


def _image(workspace: Workspace, key: Key, images_folder: Path) -> CocoImage:
    path, result = workspace.path_of(key[0]), workspace.result(key)
    radiograph = read_radiograph(path, key[1])
    items = workspace.reviews.read(key).items
    if Reviewed(digest=digest_of(path)) not in items:
        raise InputError(f"{key[0]}: the file has changed since it was reviewed; review it again")

    # `board` and `source` keep the scans of one board on one side of a split.
    fields = result.extras | result.columns
    extras = {"source": fields.get("source", key[0])}
    if board := fields.get("board") or fields.get("serial"):
        extras["board"] = board
    size_mm, size_source = result.labelling.pixel_size_mm, result.labelling.pixel_size_source
    for item in items:
        if isinstance(item, Calibration):
            size_mm, size_source = item.pixel_size_mm, "user"
    if size_mm and size_source != "estimate":
        extras |= {"pixel_size_mm": size_mm, "pixel_size_source": size_source}

    # A foreign dataset may name an image by a whole path, or by one that leads upwards.
    name = "/".join(piece for piece in re.split(r"[/\\:]", key[0]) if piece.strip("."))
    if count_pages(path) > 1:  # other tools read only a file's first page
        name = f"{name}.page{key[1]}.tif"
        store_page(radiograph, images_folder, name)
    else:
        copy_image(path, images_folder, name)
    kept = _kept_parts(workspace, key)
    parts = Detections.of(
        [part.box_xyxy_px for part in kept],
        [part.class_name for part in kept],
        ignored=[part.ignored for part in kept],
        attributes=[part.attributes for part in kept],
    )
    height, width = radiograph.pixels.shape
    return CocoImage(name, width, height, parts.clipped((0, 0, width, height)), extras)
