"""Marks a generator's samples and the images behind them, so that neither is validated on."""

import json
from collections.abc import Iterable
from pathlib import Path

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError
from dataset_gen.versioned import read_versioned

FORMAT_VERSION = 1
SAMPLE_MARK = "gan-sample"  # in a file's name, which survives being copied into another dataset
_ORIGIN_NAME = "learnt-from.json"


def write_origin(folder: Path, pixels_hashes: Iterable[str]) -> None:
    fields = {"format_version": FORMAT_VERSION, "images": sorted(pixels_hashes)}
    write_atomically(folder / _ORIGIN_NAME, json.dumps(fields))


def read_origin(folder: Path) -> set[str]:
    """The hashes of the real images behind a dataset. There are none unless it is synthetic."""
    path = folder / _ORIGIN_NAME
    try:
        return set(read_versioned(path, FORMAT_VERSION)["images"]) if path.exists() else set()
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: damaged ({error}); draw the samples again") from error
