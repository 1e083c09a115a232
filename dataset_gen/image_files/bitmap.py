"""PNG, JPEG, BMP and WebP. Their resolution fields hold a screen's or a printer's, and are unused.

Pillow reads the header without decoding. OpenCV decodes, since Pillow cuts deep colour to 8 bits.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from dataset_gen.image_files.page import PageLoaders, StoredPage, check_size

_MAX_COLOUR_PIXELS = 100e6  # no photograph is larger, and colour takes three times the memory


@contextmanager
def open_pages(path: Path, plugin: str) -> Iterator[PageLoaders]:
    # Image.open would apply Pillow's own, lower limit on size.
    header_type = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
    with header_type(path) as header:
        check_size(*header.size)
        in_colour = header.width * header.height <= _MAX_COLOUR_PIXELS
        # The PNG plugin's own getexif decodes the whole image.
        orientation = Image.Image.getexif(header).get(ExifTags.Base.Orientation, 1)
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION

    def load() -> StoredPage:
        content = np.fromfile(path, np.uint8)  # cv2.imread fills a cut JPEG with grey
        samples = cv2.imdecode(content, cv2.IMREAD_UNCHANGED if in_colour else flags)
        if samples is None:
            raise ValueError("its pixels cannot be decoded")
        return StoredPage(samples, is_bgr=True, orientation=orientation)

    yield [load]
