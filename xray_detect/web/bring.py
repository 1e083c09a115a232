"""Takes in dropped files, and labels a scan with the model or a design."""

import filecmp
import itertools
import re
import shutil
import textwrap
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from uuid import UUID

import numpy as np

from dataset_gen.annotate import Annotator
from dataset_gen.errors import InputError
from dataset_gen.image_files.signatures import SUFFIXES, format_of
from dataset_gen.radiograph import Radiograph, count_pages, read_radiograph
from dataset_gen.register.points import PointPair
from xray_detect.inference.archive.job import model_at
from xray_detect.inference.archive.messages import Labels, Model, PageDone
from xray_detect.inference.archive.stamp import digest_of
from xray_detect.inference.labelling import SCORE_FLOOR, Labelling
from xray_detect.web.designs import DESIGNS_FOLDER, board_at, design_in
from xray_detect.web.indexing import add_result
from xray_detect.web.reviews import Key
from xray_detect.web.workspace import Workspace

_LONGEST_CAUSE = 300
_LONGEST_NAME = 60  # letters, of up to four bytes each


def take_in(workspace: Workspace, received: Path, name: str, batch: UUID) -> str | None:
    """Move a file into the folder. Returns its name as a scan, or None if it is of a design."""
    name = _portable(name)
    if not format_of(received) and Path(name).suffix.lower() not in SUFFIXES:
        folder = workspace.own_folder / DESIGNS_FOLDER / batch.hex
        folder.mkdir(parents=True, exist_ok=True)
        received.replace(folder / name)
        return None
    try:
        count_pages(received)
    except InputError as error:
        raise InputError(str(error).replace(str(received), name)) from error
    first = workspace.dropped.root / name
    first.parent.mkdir(parents=True, exist_ok=True)
    numbered = (first.with_stem(f"{first.stem} ({number})") for number in itertools.count(2))
    target = next(
        path
        for path in itertools.chain([first], numbered)
        if not path.exists() or filecmp.cmp(path, received, shallow=False)
    )
    if not target.exists():
        received.replace(target)
    return workspace.dropped.prefix + target.name


def dropped_design(workspace: Workspace, batch: UUID) -> Path:
    """The design in the files that were dropped together. If there is none, they are removed."""
    folder = workspace.own_folder / DESIGNS_FOLDER / batch.hex
    path = design_in(folder)
    try:
        board_at(path)
    except InputError as error:
        shutil.rmtree(folder, ignore_errors=True)
        name = "The dropped files" if path == folder else path.name
        raise InputError(str(error).replace(str(path), name)) from error
    return path


class Labellers:
    """Loads the model when it is first needed, and labels one scan at a time."""

    def __init__(self, workspace: Workspace, model_path: Path | None = None) -> None:
        self._workspace, self._model_path = workspace, model_path
        self._turn = threading.Lock()

    def label(self, key: Key, design: Path | None = None, pairs: Sequence[PointPair] = ()) -> None:
        """Raises InputError if the design does not fit, and then keeps the earlier labels."""
        path = self._workspace.path_of(key[0])
        with self._turn:
            radiograph = self._calibrated(read_radiograph(path, key[1]), key)
            if design:
                model = None
                labelling, extras = self._by_design(radiograph, design, pairs)
            else:
                model, labeller = self._loaded
                labelling = labeller.label(radiograph, min_score=SCORE_FLOOR)
                extras = {"model": model.fingerprint}
            height, width = radiograph.pixels.shape
            page = PageDone(key[1], width, height, labelling, extras)
            self._workspace.prepare_to_write()
            add_result(self._workspace.own_index, key[0], digest_of(path), page, model)

    @cached_property
    def _loaded(self) -> tuple[Model, Labels]:
        model = model_at(self._model_path)
        try:
            return model, model.build(threads=None)
        except RuntimeError as error:  # what torch and OpenVINO raise
            cause = textwrap.shorten(str(error), _LONGEST_CAUSE)
            raise InputError(f"the model cannot be loaded: {cause}") from error

    def _calibrated(self, radiograph: Radiograph, key: Key) -> Radiograph:
        if size_mm := self._workspace.stated_pixel_size_mm(key):
            return replace(radiograph, pixel_size_mm=size_mm, pixel_size_source="user")
        return radiograph

    def _by_design(
        self, radiograph: Radiograph, design: Path, pairs: Sequence[PointPair]
    ) -> tuple[Labelling, dict[str, object]]:
        folder = self._workspace.folder
        recorded = design.relative_to(folder) if design.is_relative_to(folder) else design
        try:
            annotation = Annotator(board_at(design), recorded).annotate(radiograph, pairs)
        except InputError as error:  # here the pairs are clicked
            raise InputError(str(error).replace(" with `annotate --points`", "")) from error
        parts = replace(annotation.parts, scores=np.ones(len(annotation.parts)))
        return Labelling(parts, annotation.pixel_size_mm, "design"), annotation.extras


def _portable(name: str) -> str:
    """The last piece of a name, as one that every system can store."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1])
    name = name[-_LONGEST_NAME:].strip(". ") or "file"
    return f"_{name}" if PureWindowsPath(name).is_reserved() else name
