"""DICOM, and DICONDE, its dialect for industry. Each frame is a page."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pydicom
from pydicom.pixels import apply_color_lut, pixel_array

from dataset_gen.errors import InputError
from dataset_gen.image_files.page import PageLoaders, StoredPage, check_size, square_size


@contextmanager
def open_pages(path: Path) -> Iterator[PageLoaders]:
    with warnings.catch_warnings(
        action="ignore"
    ):  # few scanners keep to the letter of the standard
        header = pydicom.dcmread(path, defer_size="1 MB")
        if "Rows" not in header:
            raise InputError("a DICOM file that holds no image")
        check_size(header.Columns, header.Rows)
        frames = int(header.get("NumberOfFrames") or 1)
        yield [partial(_load, header, path, frame) for frame in range(frames)]


def _load(header: pydicom.Dataset, path: Path, frame: int) -> StoredPage:
    # From a path pydicom reads the one frame, but it cannot do so in a deflated file.
    source = header if header.file_meta.TransferSyntaxUID.is_deflated else path
    samples = pixel_array(source, index=frame)
    if header.PhotometricInterpretation == "PALETTE COLOR":
        samples = apply_color_lut(samples, header)
    inverse = (
        header.PhotometricInterpretation == "MONOCHROME1"
        or header.get("PresentationLUTShape") == "INVERSE"
    )
    return StoredPage(
        samples,
        zero_is_white=inverse != (float(header.get("RescaleSlope") or 1) < 0),
        bits=header.get("BitsStored"),
        pixel_size_mm=_pixel_size_mm(header),
    )


def _pixel_size_mm(header: pydicom.Dataset) -> float | None:
    """PixelSpacing is at the object, unless it only repeats the detector's (PS3.3, 10.7.1.1)."""
    at_object, at_detector = header.get("PixelSpacing"), header.get("ImagerPixelSpacing")
    with suppress(AttributeError, TypeError, ValueError, ZeroDivisionError):  # absent or empty
        if at_object and (at_object != at_detector or header.get("PixelSpacingCalibrationType")):
            return square_size(*map(float, at_object))
        magnification = header.get("EstimatedRadiographicMagnificationFactor") or (
            header.DistanceSourceToDetector / header.DistanceSourceToPatient
        )
        return square_size(*(float(pitch) / magnification for pitch in header.ImagerPixelSpacing))
    return None
