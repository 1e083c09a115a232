"""Radiographs at full depth, and reading them from files."""

import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dataset_gen.errors import InputError, UsageError
from dataset_gen.image_files.grey import colour_share, shown_grey
from dataset_gen.image_files.page import PageLoaders, StoredPage
from dataset_gen.image_files.signatures import FORMAT_NAMES, format_of

LARGEST_PIXEL_MM = 1.0  # larger ones are micrometres that lost their unit


@dataclass(frozen=True, eq=False)
class Radiograph:
    """One grey channel in the file's own number type, upright, as a viewer would show it."""

    pixels: np.ndarray
    pixel_size_mm: float | None = None
    pixel_size_source: str | None = None  # "user", "tag", "design" or "estimate"
    colour_share: float = 0.0  # of pixels with a colour that no tint of the grey level explains

    def __post_init__(self) -> None:
        if self.pixels.ndim != 2 or not self.pixels.size:
            raise ValueError(f"a radiograph has rows and columns, not shape {self.pixels.shape}")


def check_pixel_size_option(size_mm: float | None) -> None:
    if size_mm is not None and not 0 < size_mm <= LARGEST_PIXEL_MM:
        raise UsageError(f"--pixel-size is in mm, up to {LARGEST_PIXEL_MM:g}: 87 um is 0.087")


def read_radiograph(path: Path, page: int = 0) -> Radiograph:
    """One page of an image file, counted from 0."""
    with _explained(path), _open_pages(Path(path)) as loaders:
        if not 0 <= page < len(loaders):
            raise InputError(f"no page {page}; its pages are 0 to {len(loaders) - 1}")
        return _radiograph(loaders[page]())


def read_pages(path: Path) -> Iterator[Radiograph]:
    """Each page in turn. In a cut file, those before the cut come before the error."""
    with _explained(path), _open_pages(Path(path)) as loaders:
        for load in loaders:
            yield _radiograph(load())


def read_colours(path: Path, page: int = 0) -> np.ndarray | None:
    """RGB, upright and at full depth. None for an image that is stored as grey."""
    with _explained(path), _open_pages(path) as loaders:
        stored = loaders[page]()
        if stored.samples.ndim < 3 or stored.samples.shape[2] < 3:
            return None
        order = (2, 1, 0) if stored.is_bgr else (0, 1, 2)
        return np.dstack(
            [shown_grey(replace(stored, samples=stored.samples[..., i])) for i in order]
        )


def count_pages(path: Path) -> int:
    """Reads the headers only."""
    with _explained(path), _open_pages(Path(path)) as loaders:
        return len(loaders)


def _radiograph(page: StoredPage) -> Radiograph:
    source = "tag" if page.pixel_size_mm else None
    return Radiograph(shown_grey(page), page.pixel_size_mm, source, colour_share(page.samples))


def _open_pages(path: Path) -> AbstractContextManager[PageLoaders]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("not a regular file")
    if not status.st_size:
        raise InputError("the file is empty; copy or export it again")
    # Imported on demand: loading all the decoders takes longer than labelling an image.
    match format_of(path):
        case None:
            raise InputError(f"not an image in a known format ({FORMAT_NAMES})")
        case "Tiff":
            from dataset_gen.image_files import tiff

            return tiff.open_pages(path)
        case "Dicom":
            from dataset_gen.image_files import dicom

            return dicom.open_pages(path)
        case plugin:
            from dataset_gen.image_files import bitmap

            return bitmap.open_pages(path, plugin)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{path}: too large for this computer's memory") from error
    except Exception as error:  # on a damaged file the decoders raise errors of every type
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: {error.strerror}") from error
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"{path}: cut short or damaged ({cause}); copy it again") from error
