"""Inspects a radiograph: against its design, against a good board, or by itself."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from dataset_gen.annotate import Annotation, Annotator, Copy
from dataset_gen.board import Board
from dataset_gen.designs import read_design
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError, UsageError
from dataset_gen.radiograph import Radiograph, read_radiograph
from dataset_gen.simulate.scene import SIDES
from dataset_gen.window import to_8_bit
from xray_detect.inference.joint_views import Matrices, Sampler
from xray_detect.inference.labeller import PHOTOGRAPH_COLOUR_SHARE, Labeller
from xray_detect.inference.labelling import Labelling
from xray_detect.inspection.against_design import Design, PlacedBoard
from xray_detect.inspection.close_up_findings import close_up_findings
from xray_detect.inspection.findings import Finding, Inspection
from xray_detect.inspection.joints import Ensemble, MeasuredJoints, around_pads, pad_corners_px
from xray_detect.inspection.limits import Limits
from xray_detect.inspection.sightings import Sightings
from xray_detect.inspection.solder_map import SolderMapper
from xray_detect.inspection.without_design import joint_findings
from xray_detect.models.card import read_card


class Inspector:
    """`models` replace the shipped ones of their tasks: detect, joints or solder."""

    def __init__(
        self,
        limits: Limits | None = None,
        design: Path | Board | None = None,
        golden: Path | None = None,
        models: Sequence[Path] = (),
        engine: str = "auto",
        threads: int | None = None,
    ) -> None:
        self._limits, self._running = limits or Limits(), (engine, threads)
        self._models = {read_card(model).task: model for model in models}
        if len(self._models) < len(models):
            raise UsageError("two of the models have the same task; give one for each")
        self._mapper = SolderMapper(self._models.get("solder"), engine, threads)
        self.board = read_design(design) if isinstance(design, Path) else design
        if self.board:
            self._annotator = Annotator(self.board, design if isinstance(design, Path) else None)
            self._design = Design(self.board)
        self._golden_views: np.ndarray | None = None
        self._left_empty = np.zeros(len(self.board.components) if self.board else 0, bool)
        self._golden = None
        if golden:
            try:
                self._learn_from(read_radiograph(golden))
            except InputError as error:
                raise InputError(f"the golden image {golden}: {error}") from error

    # A close-up needs neither of these.
    @cached_property
    def _labeller(self) -> Labeller:
        return Labeller(self._models.get("detect"), *self._running)

    @cached_property
    def _ensemble(self) -> Ensemble:
        return Ensemble(self._models.get("joints"), *self._running)

    def inspect(self, radiograph: Radiograph) -> Inspection:
        """Raises InputError if the design, or the golden board, is not in the image."""
        if self.board:
            return self._against_design(radiograph)
        if self._golden is None and (close_up := self._close_up(radiograph)):
            return close_up
        return self._by_itself(radiograph, self._labeller.label(radiograph))

    def _learn_from(self, golden: Radiograph) -> None:
        if not self.board:
            from xray_detect.inspection.golden import Golden

            self._golden_labelling = self._labeller.label(golden)
            self._golden = Golden(golden, self._golden_labelling.parts)
            return
        annotation = self._annotator.annotate(golden)
        copy, image = annotation.copies[0], _sampler(golden, annotation)
        self._left_empty = np.array([not presence.fitted for presence in copy.presences])
        if views := self._design.views:
            frames = views.frames_px(_matrices(copy), np.arange(len(views.roles)))
            self._golden_views = image.cut(frames)

    def _close_up(self, radiograph: Radiograph) -> Inspection | None:
        if radiograph.colour_share > PHOTOGRAPH_COLOUR_SHARE:
            return None
        if (found := self._mapper.close_up(radiograph.pixels)) is None:
            return None
        size_mm, limits = radiograph.pixel_size_mm, self._limits.for_part(None, None)
        findings = close_up_findings(found.mask, limits, size_mm, found.in_view)
        findings = findings or [_unmeasured(radiograph, "no whole joint is in view")]
        source, extras = (
            radiograph.pixel_size_source,
            {"compared_with": "nothing", "close_up": True},
        )
        return Inspection(findings, Detections.of(), found.mask, size_mm, source, extras)

    def _by_itself(self, radiograph: Radiograph, labelling: Labelling) -> Inspection:
        size_mm, source, parts = (
            labelling.pixel_size_mm,
            labelling.pixel_size_source,
            labelling.parts,
        )
        findings: list[Finding] = []
        if self._golden:
            homography = self._golden.align(radiograph)
            findings += self._golden.compare(
                radiograph, parts, homography, self._limits, size_mm, source == "estimate"
            )
        extras = {"compared_with": "golden" if self._golden else "nothing"}
        if not (len(parts) and size_mm):
            reason = labelling.unsuitable_reason or "no part was found, or no scale"
            return Inspection([*findings, _unmeasured(radiograph, reason)], extras=extras)
        bright = labelling.dense_is_bright
        mask = self._mask(radiograph, bright, size_mm)
        image = Sampler.of_radiograph(radiograph.pixels, bright, 1 / size_mm)
        findings += joint_findings(parts, mask, image, 1 / size_mm, self._ensemble, self._limits)
        return Inspection(findings, parts, mask, size_mm, source, extras)

    def _against_design(self, radiograph: Radiograph) -> Inspection:
        annotation = self._annotator.annotate(radiograph)
        size_mm, image = annotation.pixel_size_mm, _sampler(radiograph, annotation)
        seen = self._labeller.label(replace(radiograph, pixel_size_mm=size_mm)).parts
        mask = self._mask(radiograph, _dense_is_bright(annotation), size_mm)
        expected = np.array([part.fitted for part in self._design.board.components])
        measured = [self._joints(copy, annotation, image, mask.shape) for copy in annotation.copies]
        soldered = [
            joints.corners_px[self._design.on_fitted_parts(copy.presences)[joints.rows]]
            for copy, joints in zip(annotation.copies, measured)
            if joints
        ]
        mask *= around_pads(soldered, mask.shape, size_mm)
        findings = []
        for number, (copy, joints) in enumerate(zip(annotation.copies, measured), 1):
            matrices = _matrices(copy)
            designed = self._design.boxes(matrices)
            sightings = Sightings.of(designed, expected & ~self._left_empty, seen, 1 / size_mm)
            found = PlacedBoard(
                self._design, matrices, copy.presences, joints, sightings, mask, self._limits
            ).findings()
            if len(annotation.copies) > 1:
                found = [replace(f, details=f.details | {"panel_copy": number}) for f in found]
            findings += found
        extras = annotation.extras | {"compared_with": "design"}
        return Inspection(findings, annotation.parts, mask, size_mm, "design", extras)

    def _joints(
        self, copy: Copy, annotation: Annotation, image: Sampler, shape: tuple[int, ...]
    ) -> MeasuredJoints | None:
        """Those in view."""
        if (views := self._design.views) is None:
            return None
        matrices = _matrices(copy)
        corners = pad_corners_px(views, matrices, np.arange(len(views.roles)))
        inside = ((corners >= 0) & (corners <= shape[::-1])).all(axis=(1, 2))
        shown = annotation.field.shows(corners.reshape(-1, 2)).reshape(-1, 4).any(axis=1)
        if not len(rows := np.flatnonzero(inside & shown)):
            return None
        golden = None if self._golden_views is None else self._golden_views[rows]
        readings = self._ensemble.read(views, image, matrices, rows, golden)
        return MeasuredJoints.of(views, rows, readings, matrices, self._limits)

    def _mask(self, radiograph: Radiograph, dense_is_bright: bool, size_mm: float) -> np.ndarray:
        pixels = to_8_bit(radiograph.pixels)
        return self._mapper.mask(~pixels if dense_is_bright else pixels, 1 / size_mm)


def _matrices(copy: Copy) -> Matrices:
    return {side: copy.placement.camera.homography(side) for side in SIDES}


def _dense_is_bright(annotation: Annotation) -> bool:
    return annotation.copies[0].placement.camera.polarity > 0


def _sampler(radiograph: Radiograph, annotation: Annotation) -> Sampler:
    bright, px_per_mm = _dense_is_bright(annotation), 1 / annotation.pixel_size_mm
    return Sampler.of_radiograph(radiograph.pixels, bright, px_per_mm)


def _unmeasured(radiograph: Radiograph, reason: str) -> Finding:
    rows, columns = radiograph.pixels.shape
    return Finding("unmeasured", "review", (0, 0, columns, rows), reason=reason)
