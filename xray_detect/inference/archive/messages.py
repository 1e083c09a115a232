"""What passes between a job and its workers, which write nothing themselves."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from dataset_gen.radiograph import Radiograph
from xray_detect.inference.archive.stamp import Stamp
from xray_detect.inference.labelling import Labelling


class Labels(Protocol):
    def label(self, radiograph: Radiograph, min_score: float | None = None) -> Labelling: ...


@dataclass(frozen=True)
class Model:
    """What a job needs of a model, without loading it."""

    build: Callable[..., Labels]  # picklable; each worker calls it with `threads=`
    fingerprint: str
    categories: dict[str, int]
    min_score: float
    max_workers: int | None = None  # on one machine; a GPU has room for few


@dataclass(frozen=True)
class Task:
    file_id: int
    name: str
    path: Path
    recipe: str
    design: Path | None = None
    pixel_size_mm: float | None = None
    overlay_score: float | None = None  # the threshold to draw at; None for no overlay
    known: dict[int, Labelling] = field(default_factory=dict)  # by page, if only redrawing
    points: str = ""  # pairs that place the design, from the manifest


@dataclass(frozen=True)
class Stage:
    """The worker is alive, and may take so many times the job's timeout for its next step."""

    doing: str
    timeouts: float | None  # None while the model loads, which the first time means exporting it


@dataclass(frozen=True)
class PageDone:
    page: int
    width: int
    height: int
    labelling: Labelling
    extras: dict[str, Any] = field(default_factory=dict)
    overlay_jpeg: bytes | None = None


@dataclass(frozen=True)
class FileDone:
    stamp: Stamp | None = None
    error: str | None = None
    unreachable: bool = False  # the fault is the share's or the disk's, and may pass


@dataclass(frozen=True)
class JobFailed:
    """No file can be labelled."""

    error: str


Message = Stage | PageDone | FileDone | JobFailed
