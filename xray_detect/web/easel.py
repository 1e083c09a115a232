"""Teaches a model from the strokes in a folder, tries it on a scan, and saves it."""

import threading
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import InputError
from xray_detect.inference.archive.stamp import digest_of
from xray_detect.inspection import limits
from xray_detect.inspection.painting.picture import Picture, read_picture
from xray_detect.inspection.painting.strokes import Stroke
from xray_detect.web import items
from xray_detect.web.pyramid import Pyramid, mask_pyramid
from xray_detect.web.reviews import Key
from xray_detect.web.workspace import Workspace

if TYPE_CHECKING:
    from xray_detect.inspection.painting.model import PaintedModel
    from xray_detect.inspection.painting.teaching import Errors

LIMITS_NAME = "limits.yaml"
_KEPT_TRIALS = 4


@dataclass(frozen=True)
class _Taught:
    basis: list[tuple[Key, list[items.Stroke], float | None]]
    model: "PaintedModel"
    errors: "Errors"


@dataclass(frozen=True)
class _Trial:
    model: "PaintedModel"
    mask: Pyramid
    stated_pixel_size_mm: float | None


class Easel:
    """The page names a trial, so that what it saves is the model that it showed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._turn = threading.Lock()
        self._taught: _Taught | None = None
        self._trials: dict[str, _Trial] = {}

    def try_on(self, key: Key, alone: bool) -> dict[str, Any]:
        """`alone` leaves out the strokes on other scans."""
        from xray_detect.inspection.painting.blobs import blobs_of, summary_of

        with self._turn:
            left_out: list[str] = []
            taught = self._teach(list(self._usable(key if alone else None, left_out)))
            picture, model = self._picture(key), taught.model
            found = model.segment(picture)
            trial = uuid.uuid4().hex
            stated_mm = self._workspace.stated_pixel_size_mm(key)
            self._trials[trial] = _Trial(model, mask_pyramid(found.classes), stated_mm)
            self._trials = dict(list(self._trials.items())[-_KEPT_TRIALS:])
        return asdict(taught.errors) | {
            "id": trial,
            "class_names": model.class_names,
            "blobs": {
                name: summary_of(blobs_of(found.classes == number, found.certainty), None)
                for number, name in enumerate(model.class_names, 1)
                if name not in model.good_classes
            },
            "scans": len(taught.basis),
            "pixel_size_mm": picture.pixel_size_mm,
            "is_unfamiliar": found.is_unfamiliar,
            "left_out": left_out,
        }

    def mask_of(self, trial: str) -> Pyramid:
        return self._trial(trial).mask

    def save(self, trial: str, by_class: Mapping[str, limits.BlobLimits]) -> tuple[Path, list[str]]:
        """The model's new folder, and the options of `inspect` that use it."""
        shown = self._trial(trial)
        self._workspace.prepare_to_write()
        with self._turn:
            folder = self._workspace.next_folder("models")
            shown.model.save(folder)
        blobs = {
            name: {key: value for key, value in asdict(each).items() if value is not None}
            for name, each in by_class.items()
        }
        content = {"version": limits.FORMAT_VERSION, "blobs": blobs}
        text = yaml.safe_dump(content, allow_unicode=True, sort_keys=False)
        write_atomically(folder / LIMITS_NAME, text)
        options = ["--model", str(folder), "--limits", str(folder / LIMITS_NAME)]
        if shown.stated_pixel_size_mm:
            options += ["--pixel-size", f"{shown.stated_pixel_size_mm:.5g}"]
        return folder, options

    def _trial(self, trial: str) -> _Trial:
        if shown := self._trials.get(trial):
            return shown
        raise InputError("That result is no longer kept; press Teach again")

    def _usable(
        self, only: Key | None, left_out: list[str]
    ) -> Iterator[tuple[Key, list[items.Stroke], float | None]]:
        for key, strokes in self._workspace.reviews.strokes().items():
            if only not in (None, key):
                continue
            try:
                digest = digest_of(self._workspace.path_of(key[0]))
            except (InputError, OSError) as error:
                left_out.append(str(error))
                continue
            if current := [stroke for stroke in strokes if stroke.digest == digest]:
                yield key, current, self._workspace.stated_pixel_size_mm(key)
            else:
                left_out.append(f"{key[0]}: the file has changed since it was painted")

    def _teach(self, basis: list[tuple[Key, list[items.Stroke], float | None]]) -> _Taught:
        from xray_detect.inspection.painting.teaching import PaintedScan, lesson_of

        if not self._taught or self._taught.basis != basis:
            lesson = lesson_of(
                PaintedScan(
                    self._picture(key), [Stroke(s.label, s.points_px, s.radius_px) for s in strokes]
                )
                for key, strokes, _ in basis
            )
            self._taught = _Taught(basis, lesson.model(), lesson.errors)
        return self._taught

    def _picture(self, key: Key) -> Picture:
        picture = read_picture(self._workspace.path_of(key[0]), key[1])
        size_mm = self._workspace.stated_pixel_size_mm(key) or picture.pixel_size_mm
        return replace(picture, pixel_size_mm=size_mm)
