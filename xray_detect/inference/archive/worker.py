"""The work on one file: read each page, label it and draw it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from dataset_gen.errors import InputError
from dataset_gen.overlay import draw_overlay, encode_overlay
from dataset_gen.radiograph import Radiograph, read_pages
from xray_detect.inference.archive.messages import (
    FileDone,
    JobFailed,
    Labels,
    Message,
    PageDone,
    Stage,
    Task,
)
from xray_detect.inference.archive.stamp import Stamp
from xray_detect.inference.labelling import SCORE_FLOOR, Labelling

if TYPE_CHECKING:
    from dataset_gen.annotate import Annotator

_PIXELS_PER_TIMEOUT = 10e6
_REGISTRATION_TIMEOUTS = 5
_READING = Stage("reading", 1)


class FileLabeller:
    """Lives in a worker, and loads the model only once a file needs it."""

    def __init__(self, build: Callable[..., Labels], threads: int) -> None:
        cv2.setNumThreads(threads)
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # we name bad files
        self._build, self._threads = build, threads
        self._labeller: Labels | None = None

    def work(self, task: Task) -> Iterator[Message]:
        """Ends with `FileDone` or `JobFailed`."""
        yield _READING
        stamp, refusals = None, {}
        try:
            # Only a regular file is read: opening a pipe would block.
            stamp = Stamp.of(task.path) if task.path.is_file() else None
            for page, radiograph in enumerate(read_pages(task.path)):
                if self._labeller is None and not task.known and not task.design:
                    yield Stage("loading the model", None)
                    if failure := self._load_model():
                        yield failure
                        return
                timeouts = 1 + radiograph.pixels.size / _PIXELS_PER_TIMEOUT
                yield Stage("labelling", timeouts * (_REGISTRATION_TIMEOUTS if task.design else 1))
                try:
                    if page in task.known or not task.known:
                        yield self._page(task, page, radiograph)
                except InputError as error:  # the other pages may still show the design
                    refusals[page] = str(error)
                del radiograph
                yield _READING
        except OSError as error:
            yield FileDone(stamp, error.strerror or str(error), unreachable=True)
        except InputError as error:
            reason = str(error).removeprefix(f"{task.path}: ")
            yield FileDone(stamp, reason, unreachable=not _is_unchanged(task.path, stamp))
        except Exception as error:  # one file must not end the night's work
            yield FileDone(stamp, f"labelling failed with {type(error).__name__}: {error}")
        else:
            refusal = next(iter(refusals.values()), None)
            if refusal and page:
                refusal = f"page {', '.join(map(str, refusals))}: {refusal}"
            yield FileDone(stamp, refusal)

    def _load_model(self) -> JobFailed | None:
        try:
            self._labeller = self._build(threads=self._threads)
        except InputError as error:
            return JobFailed(str(error))
        except Exception as error:
            return JobFailed(f"the model cannot be loaded: {type(error).__name__}: {error}")
        return None

    def _page(self, task: Task, page: int, radiograph: Radiograph) -> PageDone:
        if task.pixel_size_mm:
            radiograph = replace(
                radiograph, pixel_size_mm=task.pixel_size_mm, pixel_size_source="user"
            )
        extras: dict[str, Any] = {}
        if task.known:
            labelling = task.known[page]
        elif task.design:
            labelling, extras = _from_design(task.design, task.points, radiograph)
        else:
            assert self._labeller is not None
            labelling = self._labeller.label(radiograph, min_score=SCORE_FLOOR)
        # Scores as they are exported, so that a threshold picks the same parts everywhere.
        parts = replace(labelling.parts, scores=labelling.parts.scores.round(4))
        labelling = replace(labelling, parts=parts)
        jpeg = None
        if task.overlay_score is not None:
            reason = labelling.unsuitable_reason
            shown = labelling.above(task.overlay_score).parts
            jpeg = encode_overlay(
                draw_overlay(radiograph, shown, reason and f"Unsuitable: {reason}")
            )
        height, width = radiograph.pixels.shape
        return PageDone(page, width, height, labelling, extras, jpeg)


def _is_unchanged(path: Path, stamp: Stamp | None) -> bool:
    """If it is, a failure lay in the file, and not in a share that went away."""
    return stamp is not None and stamp.describes(path)


def _from_design(
    design: Path, points: str, radiograph: Radiograph
) -> tuple[Labelling, dict[str, Any]]:
    from dataset_gen.register.points import parse_point_pairs

    annotator = _annotator(design)
    if isinstance(annotator, str):
        raise InputError(annotator)
    annotation = annotator.annotate(radiograph, parse_point_pairs(points))
    parts = replace(annotation.parts, scores=np.ones(len(annotation.parts)))
    dense_is_bright = annotation.extras["registration"]["copies"][0]["dense_is_bright"]
    return Labelling(parts, annotation.pixel_size_mm, "design", dense_is_bright), annotation.extras


@lru_cache(maxsize=2)
def _annotator(design: Path) -> "Annotator | str":
    """Or why there is none: a broken design is not read again for each of its scans."""
    # Imported on demand: they take longer to load than an image takes to label.
    from dataset_gen.annotate import Annotator
    from dataset_gen.designs import read_design

    try:
        return Annotator(read_design(design), design)
    except InputError as error:
        return str(error)
