"""Puts each image before the models that a run was given, and joins what they find."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import dataset_gen
import xray_detect
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.radiograph import Radiograph, check_pixel_size_option, read_pages, read_radiograph
from dataset_gen.taxonomy import CLASS_NAMES
from xray_detect.inference.archive.stamp import Stamp, digest_of
from xray_detect.inspection import painting
from xray_detect.inspection.by_class import ClassInspector, judges_by_class
from xray_detect.inspection.crops import crops_of
from xray_detect.inspection.findings import Inspection
from xray_detect.inspection.limits import Limits
from xray_detect.inspection.recorder import JudgedPage
from xray_detect.models.card import CARD_NAME, read_card
from xray_detect.resources import shipped


@dataclass(frozen=True)
class Setup:
    """All that a verdict depends on, besides the image."""

    limits: Limits = field(default_factory=Limits)
    design: Path | None = None
    golden: Path | None = None
    models: Sequence[Path] = ()
    pixel_size_mm: float | None = None
    engine: str = "auto"

    def __post_init__(self) -> None:
        check_pixel_size_option(self.pixel_size_mm)


@dataclass(frozen=True)
class JudgedFile:
    stamp: Stamp | None  # None if it could not be opened
    pages: list[JudgedPage]
    unreadable: bool = False  # from its last page on


class Judge:
    """A lab's models of defects judge alone, unless a design, a golden image or another model asks
    for the board's measurements too."""

    def __init__(self, setup: Setup, threads: int | None = None) -> None:
        self._setup, limits = setup, setup.limits
        for path, what in ((setup.design, "design"), (setup.golden, "golden image")):
            if path and not path.exists():
                raise InputError(f"{path}: no such {what}")
        self._painted = [
            painting.PaintedInspector(model, limits)
            for model in filter(painting.is_painted_model, setup.models)
        ]
        cards = {m: read_card(m) for m in setup.models if not painting.is_painted_model(m)}
        of_defects = {m: card for m, card in cards.items() if judges_by_class(card, limits)}
        of_boards = {m: card for m, card in cards.items() if m not in of_defects}
        self._by_class = [ClassInspector(m, limits, setup.engine, threads) for m in of_defects]
        self._inspector, self._board, part_classes = None, None, list[str]()
        if of_boards or setup.design or setup.golden or not setup.models:
            from xray_detect.inspection.inspector import Inspector  # slow, and not always needed

            references = setup.design, setup.golden
            self._inspector = Inspector(limits, *references, list(of_boards), setup.engine, threads)
            self._board, part_classes = self._inspector.board, list(CLASS_NAMES)
        self.warnings: list[str] = []
        for model, card in of_boards.items():
            if card.task == "detect":
                part_classes += card.class_names
                if set(CLASS_NAMES).isdisjoint(card.class_names):
                    self.warnings.append(
                        f"{model}: its classes are taken for kinds of parts; if they are defects,"
                        " name them under `defect_classes` in a --limits file"
                    )
        refs = [part.ref for part in self._board.components] if self._board else []
        own_classes = [name for painted in self._painted for name in painted.class_names]
        own_classes += [name for card in of_defects.values() for name in card.class_names]
        self.warnings += limits.check_names(part_classes, refs, own_classes)
        basis = (
            [painted.fingerprint for painted in self._painted],
            [card.fingerprint for card in cards.values()],
            [path and digest_of(path) for path in (setup.design, setup.golden)],
            *(limits, setup.pixel_size_mm, setup.engine, _release()),
        )
        self.recipe = hashlib.sha256(repr(basis).encode()).hexdigest()[:16]

    def warm_up(self) -> None:
        """Inspects a likely picture, so that the first real one waits for nothing to load."""
        from dataset_gen.simulate.procedural import random_board
        from dataset_gen.simulate.scene import simulate

        if self._setup.golden:
            picture = read_radiograph(self._setup.golden)
        else:
            rng = np.random.default_rng(0)
            board = self._board or random_board(rng, (30, 24), bare_share=0)
            picture = Radiograph(simulate(board, rng, max_side_px=1200).pixels)
        self._page(picture, None, 0)

    def inspect(
        self, radiograph: Radiograph, path: Path | None = None, page: int = 0
    ) -> Inspection:
        """With its findings from worst to best. Raises InputError for an image that is refused.

        A painted model reads a photograph's colours from the file.
        """
        if size_mm := self._setup.pixel_size_mm:
            radiograph = replace(radiograph, pixel_size_mm=size_mm, pixel_size_source="user")
        found = [self._inspector.inspect(radiograph)] if self._inspector else []
        if found and found[0].pixel_size_source == "design":
            size_mm = found[0].pixel_size_mm
            radiograph = replace(radiograph, pixel_size_mm=size_mm, pixel_size_source="design")
        found += [each.inspect(radiograph, path, page) for each in self._painted]
        found += [each.inspect(radiograph) for each in self._by_class]
        skips = self._setup.limits.skips
        findings = [
            finding
            for each in found
            for finding in each.findings
            if not ((finding.class_name or finding.ref) and skips(finding.class_name, finding.ref))
        ]
        return replace(
            found[0],
            findings=sorted(findings, key=lambda finding: finding.severity, reverse=True),
            parts=Detections.joined([each.parts for each in found]),
            solder_mask=next((e.solder_mask for e in found if e.solder_mask is not None), None),
            extras={key: value for each in found for key, value in each.extras.items()},
        )

    def judge_file(self, path: Path) -> JudgedFile:
        """Each page. Whatever goes wrong becomes a refusal, so that no file ends a run."""
        stamp, pages = None, list[JudgedPage]()
        try:
            stamp = Stamp.of(path) if path.is_file() else None  # opening a pipe would block
            for number, radiograph in enumerate(read_pages(path)):
                pages.append(self._page(radiograph, path, number))
        except (InputError, OSError) as error:
            reason = getattr(error, "strerror", None) or str(error).removeprefix(f"{path}: ")
            pages.append(JudgedPage(len(pages), Inspection([]), refusal=reason))
            return JudgedFile(stamp, pages, unreadable=True)
        return JudgedFile(stamp, pages)

    def _page(self, radiograph: Radiograph, path: Path | None, number: int) -> JudgedPage:
        height, width = radiograph.pixels.shape
        refusal = None
        try:
            inspection = self.inspect(radiograph, path, number)
            crops = crops_of(radiograph.pixels, inspection)
        except Exception as error:
            cause = "" if isinstance(error, InputError) else f"failed with {type(error).__name__}: "
            inspection, crops, refusal = Inspection([]), {}, f"{cause}{error}"
        mask = inspection.solder_mask
        png = cv2.imencode(".png", np.zeros((height, width), np.uint8) if mask is None else mask)[1]
        inspection = replace(inspection, solder_mask=None)
        return JudgedPage(number, inspection, (width, height), png.tobytes(), crops, refusal)


@cache
def _release() -> list[tuple[int, int]]:
    """Changes with any upgrade, also of a checkout, whose version number may stay."""
    packages = (Path(package.__path__[0]) for package in (dataset_gen, xray_detect))
    files = [file for package in packages for file in package.rglob("*.py")]
    statuses = map(Path.stat, sorted([*files, *shipped("checkpoints").rglob(CARD_NAME)]))
    return [(status.st_size, status.st_mtime_ns) for status in statuses]
