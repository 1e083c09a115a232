"""The radiographs of a labelled dataset."""

from dataclasses import replace

from dataset_gen.coco import CocoDataset, CocoImage
from dataset_gen.errors import InputError
from dataset_gen.radiograph import Radiograph, read_radiograph


def read_sample(dataset: CocoDataset, image: CocoImage) -> Radiograph:
    """With the pixel size that the dataset records, unless that was only an estimate."""
    path = dataset.path_of(image)
    radiograph = read_radiograph(path, image.extras.get("page") or 0)
    rows, columns = radiograph.pixels.shape
    if (columns, rows) != (image.width, image.height):
        raise InputError(
            f"{path}: {columns} x {rows} px, but its boxes were drawn on {image.width} x "
            f"{image.height}; it was resized or turned after it was annotated"
        )
    size_mm, source = (
        image.extras.get("pixel_size_mm"),
        image.extras.get("pixel_size_source", "user"),
    )
    if size_mm and source != "estimate":
        return replace(radiograph, pixel_size_mm=size_mm, pixel_size_source=source)
    return radiograph
