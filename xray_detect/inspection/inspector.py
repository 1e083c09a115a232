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
from dataset_gen.register.field import Field
from dataset_gen.simulate.scene import SIDES
from dataset_gen.window import to_8_bit
from xray_detect.inference.joint_views import JointViews, Matrices, Sampler
from xray_detect.inference.labeller import PHOTOGRAPH_COLOUR_SHARE, Labeller
from xray_detect.inference.labelling import Labelling
from xray_detect.inspection.against_design import Design, PlacedBoard
from xray_detect.inspection.close_up_findings import close_up_findings
from xray_detect.inspection.ensemble import Ensemble, GoodJoints, MeasuredJoints, pad_corners_px
from xray_detect.inspection.findings import Finding, Inspection
from xray_detect.inspection.golden import Golden
from xray_detect.inspection.joints import around_pads
from xray_detect.inspection.limits import Limits
from xray_detect.inspection.sightings import Sightings
from xray_detect.inspection.solder_map import SolderMapper
from xray_detect.inspection.without_design import SeenParts
from xray_detect.models.card import read_card

_PARTS_OF_A_BOARD, _SURE_SCORE = 8, 0.75  # with so many sure parts, a picture is no close-up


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
        self._labeller = Labeller(self._models.get("detect"), engine, threads)
        self._mapper = SolderMapper(self._models.get("solder"), engine, threads)
        self.board = read_design(design) if isinstance(design, Path) else design
        if self.board:
            self._annotator = Annotator(self.board, design if isinstance(design, Path) else None)
            self._design = Design(self.board)
            self._expected = np.array([part.fitted for part in self.board.components])
        self._golden: tuple[Golden, SeenParts] | None = None
        self._good_joints: GoodJoints | None = None
        if golden:
            radiograph = read_radiograph(golden)
            try:
                self._learn_from(radiograph)
            except InputError as error:
                raise InputError(f"the golden image {golden}: {error}") from error

    @cached_property
    def _ensemble(self) -> Ensemble:
        """A close-up needs none."""
        return Ensemble(self._models.get("joints"), *self._running)

    def inspect(self, radiograph: Radiograph) -> Inspection:
        """Raises InputError if the design, or the golden board, is not in the image."""
        if self.board:
            return self._against_design(radiograph)
        labelling = self._labeller.label(radiograph)
        is_board = self._golden or (labelling.parts.scores > _SURE_SCORE).sum() >= _PARTS_OF_A_BOARD
        close_up = None if is_board else self._close_up(radiograph)
        return close_up or self._by_its_parts(radiograph, labelling)

    def _learn_from(self, golden: Radiograph) -> None:
        if self.board:
            annotation = self._annotator.annotate(golden)
            copy, image = annotation.copies[0], _sampler(golden, annotation)
            self._expected &= [presence.fitted for presence in copy.presences]
            views, matrices = self._design.views, _matrices(copy)
        else:
            labelling = self._labeller.label(golden)
            if not (len(labelling.parts) and labelling.pixel_size_mm):
                raise InputError(f"{_why_no_parts(labelling)}, so there is nothing to compare")
            image, mask = self._measurable(
                golden, labelling.dense_is_bright, labelling.pixel_size_mm
            )
            parts = SeenParts(labelling.parts, mask, 1 / labelling.pixel_size_mm)
            self._golden = Golden(golden, labelling.parts), parts
            views, matrices = parts.views, parts.matrices()
        if joints := self._joints(views, image, matrices, golden.pixels.shape):
            self._good_joints = GoodJoints.of(joints, image, matrices)

    def _close_up(self, radiograph: Radiograph) -> Inspection | None:
        if radiograph.colour_share > PHOTOGRAPH_COLOUR_SHARE:
            return None
        if (found := self._mapper.close_up(radiograph.pixels)) is None:
            return None
        size_mm, limits = radiograph.pixel_size_mm, self._limits.for_part(None, None)
        findings = close_up_findings(found.mask, limits, size_mm, found.in_view)
        findings = findings or [_unmeasured(radiograph, "no whole joint is in view")]
        source, extras = radiograph.pixel_size_source, {"compared_with": None, "close_up": True}
        return Inspection(findings, Detections.of(), found.mask, size_mm, source, extras)

    def _by_its_parts(self, radiograph: Radiograph, labelling: Labelling) -> Inspection:
        parts, size_mm, source = (
            labelling.parts,
            labelling.pixel_size_mm,
            labelling.pixel_size_source,
        )
        extras = {"compared_with": "golden" if self._golden else None}
        findings: list[Finding] = []
        if self._golden:
            homography = self._golden[0].align(radiograph)
            findings += self._golden[0].compare(
                radiograph, parts, homography, self._limits, size_mm, source == "estimate"
            )
        if not (len(parts) and size_mm):
            findings.append(_unmeasured(radiograph, _why_no_parts(labelling)))
            return Inspection(findings, extras=extras)
        image, mask = self._measurable(radiograph, labelling.dense_is_bright, size_mm)
        seen = self._golden[1] if self._golden else SeenParts(parts, mask, 1 / size_mm)
        matrices = seen.matrices(homography if self._golden else None)
        joints = self._joints(seen.views, image, matrices, mask.shape)
        findings += seen.findings(joints, matrices, mask)
        return Inspection(findings, parts, mask, size_mm, source, extras)

    def _against_design(self, radiograph: Radiograph) -> Inspection:
        annotation = self._annotator.annotate(radiograph)
        size_mm, copies = annotation.pixel_size_mm, annotation.copies
        seen = self._labeller.label(replace(radiograph, pixel_size_mm=size_mm)).parts
        image, mask = self._measurable(radiograph, _dense_is_bright(annotation), size_mm)
        measured = [
            self._joints(self._design.views, image, _matrices(copy), mask.shape, annotation.field)
            for copy in copies
        ]
        soldered = [
            joints.corners_px[self._design.on_fitted_parts(copy.presences)[joints.rows]]
            for copy, joints in zip(copies, measured)
            if joints
        ]
        mask *= around_pads(soldered, mask.shape, size_mm)
        findings = []
        for number, (copy, joints) in enumerate(zip(copies, measured), 1):
            matrices = _matrices(copy)
            sightings = Sightings.of(
                self._design.boxes(matrices), self._expected, seen, 1 / size_mm
            )
            found = PlacedBoard(
                self._design, matrices, copy.presences, joints, sightings, mask, self._limits
            ).findings()
            if len(copies) > 1:
                found = [replace(f, details=f.details | {"panel_copy": number}) for f in found]
            findings += found
        extras = annotation.extras | {"compared_with": "design"}
        return Inspection(findings, annotation.parts, mask, size_mm, "design", extras)

    def _joints(
        self,
        views: JointViews | None,
        image: Sampler,
        matrices: Matrices,
        shape: tuple[int, ...],
        field: Field | None = None,
    ) -> MeasuredJoints | None:
        """Those in view."""
        if views is None:
            return None
        corners = pad_corners_px(views, matrices, np.arange(len(views.roles)))
        shown = ((corners >= 0) & (corners <= shape[::-1])).all(axis=(1, 2))
        if field:
            shown &= field.shows(corners.reshape(-1, 2)).reshape(-1, 4).any(axis=1)
        if not shown.any():
            return None
        rows, good = np.flatnonzero(shown), self._good_joints
        return self._ensemble.measure(views, rows, image, matrices, self._limits, good)

    def _measurable(
        self, radiograph: Radiograph, dense_is_bright: bool, size_mm: float
    ) -> tuple[Sampler, np.ndarray]:
        """The image for the ensemble, and its solder mask."""
        pixels = to_8_bit(radiograph.pixels)
        mask = self._mapper.mask(~pixels if dense_is_bright else pixels, 1 / size_mm)
        return Sampler.of_radiograph(radiograph.pixels, dense_is_bright, 1 / size_mm), mask


def _matrices(copy: Copy) -> Matrices:
    return {side: copy.placement.camera.homography(side) for side in SIDES}


def _dense_is_bright(annotation: Annotation) -> bool:
    return annotation.copies[0].placement.camera.polarity > 0


def _sampler(radiograph: Radiograph, annotation: Annotation) -> Sampler:
    bright, px_per_mm = _dense_is_bright(annotation), 1 / annotation.pixel_size_mm
    return Sampler.of_radiograph(radiograph.pixels, bright, px_per_mm)


def _why_no_parts(labelling: Labelling) -> str:
    if len(labelling.parts):
        return "the pixel size is not known"
    return labelling.unsuitable_reason or "no part was found"


def _unmeasured(radiograph: Radiograph, reason: str) -> Finding:
    rows, columns = radiograph.pixels.shape
    return Finding("unmeasured", "review", (0, 0, columns, rows), reason=reason)
