"""Many radiographs and their designs as one self-contained COCO dataset, with overlays."""

import hashlib
import itertools
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from dataset_gen.annotate import Annotation, Annotator
from dataset_gen.atomic import write_atomically
from dataset_gen.coco import ANNOTATIONS_NAME, CocoImage, numbered, write_coco
from dataset_gen.designs import read_design
from dataset_gen.errors import InputError, UsageError
from dataset_gen.export.image_copies import IMAGES_FOLDER, copy_image, store_page
from dataset_gen.manifest import ManifestRow
from dataset_gen.overlay import OVERLAYS_FOLDER, draw_overlay, overlay_path, write_overlay
from dataset_gen.radiograph import Radiograph, count_pages, read_pages
from dataset_gen.register.points import parse_point_pairs
from dataset_gen.scans import OnError, mark_as_output
from dataset_gen.taxonomy import CLASS_NAMES

POINTS_COLUMN = "points"
_DIGEST_NAME = ".annotations.sha256"  # tells our own last output from corrected labels
_NOTE_LENGTH = 200

OnImage = Callable[[CocoImage, ManifestRow], None]


def annotate_dataset(
    rows: Mapping[str, ManifestRow],
    out: Path,
    on_error: OnError,
    on_image: OnImage = lambda image, row: None,
    bom: Path | None = None,
) -> int:
    """Annotate each row's image under its name, and count those done.

    An image that is refused goes to `on_error`. If all are, no dataset is written.
    """
    labels, digest = out / ANNOTATIONS_NAME, out / _DIGEST_NAME
    if labels.exists() and not (digest.exists() and digest.read_text() == _digest(labels)):
        raise UsageError(
            f"{labels} was edited, or written by something else; it is kept. Choose another --out"
        )

    @lru_cache(maxsize=1)
    def annotator_of(design: Path) -> Annotator | InputError:
        try:
            return Annotator(read_design(design, bom), design.resolve())
        except InputError as error:
            return error

    done = 0

    def images() -> Iterator[CocoImage]:
        nonlocal done
        for name, row in sorted(rows.items(), key=lambda item: str(item[1].design)):
            annotator = annotator_of(row.design) if row.design else InputError("no design is named")
            if isinstance(annotator, InputError):
                on_error(InputError(f"{row.image}: {annotator}"))
                continue
            for image in _File(name, row, out).images(annotator, on_error):
                done += 1
                on_image(image, row)
                yield image

    stream = images()
    if first := next(stream, None):
        write_coco(labels, numbered(CLASS_NAMES), itertools.chain([first], stream))
        write_atomically(digest, _digest(labels))
    return done


@dataclass(frozen=True)
class _File:
    name: str
    row: ManifestRow
    out: Path

    def images(self, annotator: Annotator, on_error: OnError) -> Iterator[CocoImage]:
        try:
            paged = count_pages(self.row.image) > 1
            for page, radiograph in enumerate(read_pages(self.row.image)):
                try:
                    yield self._image(annotator, radiograph, page if paged else None)
                except InputError as error:
                    where = f"{self.row.image}, page {page}" if paged else self.row.image
                    on_error(InputError(f"{where}: {error}"))
        except InputError as error:
            on_error(error)

    def _image(self, annotator: Annotator, radiograph: Radiograph, page: int | None) -> CocoImage:
        columns = dict(self.row.columns)
        pairs = parse_point_pairs(columns.pop(POINTS_COLUMN, ""))
        if self.row.pixel_size_mm:
            radiograph = replace(radiograph, pixel_size_mm=self.row.pixel_size_mm)
        annotation = annotator.annotate(radiograph, pairs)

        if "serial" in columns:
            columns.setdefault("board", columns["serial"])
        if page is None:
            name = self.name
            copy_image(self.row.image, self.out / IMAGES_FOLDER, name)
        else:  # other tools read only a file's first page
            name, columns["source"] = f"{self.name}.page{page}.tif", self.name
            store_page(radiograph, self.out / IMAGES_FOLDER, name)
        mark_as_output(self.out / OVERLAYS_FOLDER)
        overlay = draw_overlay(radiograph, annotation.parts, _note(annotation))
        write_overlay(overlay_path(self.out, name), overlay)
        height, width = radiograph.pixels.shape
        return CocoImage(name, width, height, annotation.parts, columns | annotation.extras)


def _note(annotation: Annotation) -> str | None:
    lists = {"Not fitted": annotation.extras["unfitted"], "Doubtful": annotation.extras["doubtful"]}
    notes = [
        f"{heading}: {textwrap.shorten(' '.join(refs), _NOTE_LENGTH, placeholder=' ...')}"
        for heading, refs in lists.items()
        if refs
    ]
    return "; ".join(notes) or None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
