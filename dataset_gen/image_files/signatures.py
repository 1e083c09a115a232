"""Tells image formats by their first bytes, since names are often wrong."""

import re
from pathlib import Path

FORMAT_NAMES = "PNG, JPEG, TIFF, BMP, WebP or DICOM"
SUFFIXES = frozenset(
    ".png .jpg .jpeg .jpe .jfif .bmp .webp .tif .tiff .btf .tf8 .dcm .dicom .diconde".split()  # noqa: SIM905
)
# DICOM comes first: its 128 free bytes may hold a TIFF header.
_SIGNATURES = re.compile(
    rb"(?P<Dicom>.{128}DICM)|(?P<Tiff>II[*+]\0|MM\0[*+])|(?P<Png>\x89PNG)|(?P<Jpeg>\xff\xd8\xff)"
    rb"|(?P<Bmp>BM.{13}\0\0\0)|(?P<WebP>RIFF.{4}WEBP)",
    re.DOTALL,
)


def format_of(path: Path) -> str | None:
    with path.open("rb") as file:
        found = _SIGNATURES.match(file.read(132))
    return found.lastgroup if found else None
