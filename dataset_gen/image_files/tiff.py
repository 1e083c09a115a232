"""TIFF and BigTIFF, with the pixel sizes that ImageJ, OME and Nikon's scanners record."""

import configparser
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT

from dataset_gen.errors import InputError
from dataset_gen.image_files.page import PageLoaders, StoredPage, check_size, square_size

_UNITS_MM = {"nm": 1e-6, "mm": 1.0, "cm": 10.0, "inch": 25.4} | dict.fromkeys(
    ("um", "micron", "microns", "\N{MICRO SIGN}m", "\N{GREEK SMALL LETTER MU}m", r"\u00B5m"), 1e-3
)
_RESOLUTION_UNITS = {RESUNIT.INCH: "inch", RESUNIT.CENTIMETER: "cm", RESUNIT.MILLIMETER: "mm"}
# What editors write whatever the picture shows: scaled screens, then printers and office scanners.
_SCREEN_AND_PRINT_DPI = (
    *range(120, 481, 24),
    *(150, 180, 200, 220, 250, 300, 330, 350, 400, 500, 600, 720, 800, 1000, 1200, 2400, 4800),
)
_LOWEST_DPI = 101  # below lie 1, 72, 96 and 100, and no radiograph that shows a small part
_READ_BUFFER_BYTES = 2**24


@contextmanager
def open_pages(path: Path) -> Iterator[PageLoaders]:
    with tifffile.TiffFile(path) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        full = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages
        loaders: list[Callable[[], StoredPage]] = [partial(_load, page, path) for page in full]
        if len(pages) == 1 and tiff.is_imagej and pages[0].is_contiguous:
            # ImageJ lists only the first page of a large stack; the others follow it directly.
            # More than the file can hold means that it is cut, which the first too many reports.
            stated = int((tiff.imagej_metadata or {}).get("images", 1))
            count = min(stated, tiff.filehandle.size // pages[0].nbytes + 1)
            loaders += [partial(_load, pages[0], path, number) for number in range(1, count)]
        yield loaders if _ends_properly(tiff) else [*loaders, _missing_page]


def _ends_properly(tiff: tifffile.TiffFile) -> bool:
    """tifffile only logs a link to a page that is not there, as a cut file has."""
    if not tiff.pages or (last_link := tiff.pages.next_page_offset) is None:
        return False
    tiff.filehandle.seek(last_link)
    return tiff.filehandle.read(tiff.tiff.offsetsize) == struct.pack(tiff.tiff.offsetformat, 0)


def _missing_page() -> StoredPage:
    raise ValueError("a page is missing")


def _load(page: tifffile.TiffPage, path: Path, unlisted: int = 0) -> StoredPage:
    check_size(page.imagewidth, page.imagelength * page.imagedepth)
    ends = map(sum, zip(page.dataoffsets, page.databytecounts))
    if max(ends) > page.parent.filehandle.size:
        raise ValueError("it ends before its pixels do")
    if unlisted:
        page.parent.filehandle.seek(page.dataoffsets[0] + unlisted * page.nbytes)
        stored_type = np.dtype(page.dtype).newbyteorder(page.parent.byteorder)
        samples = page.parent.filehandle.read_array(stored_type, page.size).reshape(page.shape)
    else:
        samples = page.asarray(maxworkers=1, buffersize=_READ_BUFFER_BYTES)
    if page.axes == "SYX":
        samples = np.moveaxis(samples, 0, -1)
    is_grey = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
    decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        samples = page.colormap.T[samples.view(np.uint8) if samples.dtype == bool else samples]
    elif "Z" in page.axes or not (is_grey or decoded_to_rgb or page.photometric == PHOTOMETRIC.RGB):
        raise InputError("only flat grey, palette and RGB TIFFs are read; save it as grey")
    return StoredPage(
        samples[..., :4] if samples.ndim == 3 else samples,
        orientation=int(page.tags.valueof("Orientation", 1)),
        zero_is_white=page.photometric == PHOTOMETRIC.MINISWHITE,
        bits=page.bitspersample,
        pixel_size_mm=_pixel_size_mm(page, path),
    )


def _pixel_size_mm(page: tifffile.TiffPage, path: Path) -> float | None:
    for source in (partial(_from_nikon_sidecar, path), _from_ome, _from_resolution):
        # Notes that make no sense are no reason to refuse the pixels.
        with suppress(
            ArithmeticError, LookupError, ValueError, configparser.Error, ElementTree.ParseError
        ):
            if size_mm := source(page):
                return size_mm
    return None


def _from_resolution(page: tifffile.TiffPage) -> float | None:
    imagej_unit = (page.parent.imagej_metadata or {}).get("unit")
    unit = imagej_unit or _RESOLUTION_UNITS[RESUNIT(page.resolutionunit)]
    width_mm, height_mm = (_UNITS_MM[unit] / per_unit for per_unit in page.resolution)
    dpi = _UNITS_MM["inch"] / width_mm
    if unit in ("inch", "cm") and (
        dpi < _LOWEST_DPI or any(abs(dpi - usual) < 0.3 for usual in _SCREEN_AND_PRINT_DPI)
    ):
        return None
    return square_size(width_mm, height_mm)


def _from_ome(page: tifffile.TiffPage) -> float | None:
    if not page.parent.ome_metadata:
        return None
    pixels = ElementTree.fromstring(page.parent.ome_metadata).findall(".//{*}Pixels")[0].attrib
    width_mm, height_mm = (
        float(pixels[f"PhysicalSize{axis}"])
        * _UNITS_MM[pixels.get(f"PhysicalSize{axis}Unit", "um")]
        for axis in "XY"
    )
    return square_size(width_mm, height_mm)


def _from_nikon_sidecar(path: Path, page: tifffile.TiffPage) -> float | None:
    """NAME.xtekct describes NAME.tif and NAME_0001.tif, unless they have been resized since."""
    sidecar = configparser.ConfigParser(interpolation=None, strict=False)
    stems = (path.stem.rpartition("_")[0], path.stem)
    sidecar.read([path.with_name(f"{stem}.xtekct") for stem in stems], encoding="latin-1")
    scan = sidecar["XTekCT"]
    detector_px = (int(scan["DetectorPixelsX"]), int(scan["DetectorPixelsY"]))
    if detector_px != (page.imagewidth, page.imagelength):
        return None
    scale = _UNITS_MM[scan["Units"]] * float(scan["SrcToObject"]) / float(scan["SrcToDetector"])
    return square_size(*(float(scan[f"DetectorPixelSize{axis}"]) * scale for axis in "XY"))
