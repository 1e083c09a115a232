"""Putting images into a dataset's own folder, without ever replacing one that is there."""

import filecmp
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tifffile

from dataset_gen.atomic import replacing
from dataset_gen.errors import InputError
from dataset_gen.radiograph import Radiograph, read_radiograph
from dataset_gen.scans import mark_as_output

IMAGES_FOLDER = "images"


def copy_image(source: Path, folder: Path, name: str) -> None:
    target = folder / name
    if not (target.exists() and filecmp.cmp(source, target, shallow=False)):
        _add(folder, name, lambda scratch: shutil.copyfile(source, scratch))


def store_page(radiograph: Radiograph, folder: Path, name: str) -> None:
    """As a TIFF file of its own, at full depth."""
    target = folder / name
    if not (target.exists() and np.array_equal(read_radiograph(target).pixels, radiograph.pixels)):
        _add(folder, name, lambda scratch: tifffile.imwrite(scratch, radiograph.pixels))


def _add(folder: Path, name: str, write: Callable[[Path], object]) -> None:
    if (folder / name).exists():
        raise InputError(f"another image is already at {folder / name}; choose another --out")
    if not folder.exists():
        mark_as_output(folder)
    with replacing(folder / name) as scratch:
        write(scratch)
