"""Inspects a radiograph: against its design, against a good board, or by itself."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dataset_gen.annotate import Annotation, Annotator, Copy
from dataset_gen.board import Board
from dataset_gen.designs import read_design
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.radiograph import Radiograph, read_radiograph
from dataset_gen.simulate.scene import SIDES
from xray_detect.inference.joint_views import Matrices
from xray_detect.inference.labeller import PHOTOGRAPH_COLOUR_SHARE
from xray_detect.inference.labelling import Labelling
from xray_detect.inspection.against_design import Design, PlacedBoard
from xray_detect.inspection.close_up_findings import close_up_findings
from xray_detect.inspection.ensemble import GoodJoints
from xray_detect.inspection.findings import Finding, Inspection
from xray_detect.inspection.golden import Golden
from xray_detect.inspection.instruments import Instruments, Shot
from xray_detect.inspection.joints import around_pads
from xray_detect.inspection.limits import Limits
from xray_detect.inspection.sightings import Sightings
from xray_detect.inspection.without_design import SeenParts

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
        instruments = Instruments(limits or Limits(), models, engine, threads)
        self.board = read_design(design) if isinstance(design, Path) else design
        self._way: _AgainstDesign | _AgainstGolden | _ByItself = _ByItself(instruments)
        if self.board:
            source = design if isinstance(design, Path) else None
            self._way = _AgainstDesign(instruments, self.board, source)
        if golden:
            radiograph = read_radiograph(golden)
            try:
                if isinstance(self._way, _AgainstDesign):
                    self._way.learn_from(radiograph)
                else:
                    self._way = _AgainstGolden(instruments, radiograph)
            except InputError as error:
                raise InputError(f"the golden image {golden}: {error}") from error

    def inspect(self, radiograph: Radiograph) -> Inspection:
        """Raises InputError if the design, or the golden board, is not in the image."""
        return self._way.inspect(radiograph)


class _AgainstDesign:
    def __init__(self, instruments: Instruments, board: Board, source: Path | None) -> None:
        self._instruments = instruments
        self._annotator, self._design = Annotator(board, source), Design(board)
        self._expected = np.array([part.fitted for part in board.components])
        self._good_joints: GoodJoints | None = None

    def learn_from(self, golden: Radiograph) -> None:
        annotation = self._annotator.annotate(golden)
        shot = Shot(golden.pixels, _dense_is_bright(annotation), annotation.pixel_size_mm)
        copy = annotation.copies[0]
        self._expected &= [presence.fitted for presence in copy.presences]
        self._good_joints = self._instruments.good_joints(self._design.views, shot, _matrices(copy))

    def inspect(self, radiograph: Radiograph) -> Inspection:
        instruments, design = self._instruments, self._design
        annotation = self._annotator.annotate(radiograph)
        size_mm, copies = annotation.pixel_size_mm, annotation.copies
        seen = instruments.labeller.label(replace(radiograph, pixel_size_mm=size_mm)).parts
        shot = Shot(radiograph.pixels, _dense_is_bright(annotation), size_mm)
        mask, good, field = instruments.solder_mask(shot), self._good_joints, annotation.field
        measured = [
            instruments.joints(design.views, shot, _matrices(copy), mask, good, field)
            for copy in copies
        ]
        soldered = [
            joints.corners_px[design.on_fitted_parts(copy.presences)[joints.rows]]
            for copy, joints in zip(copies, measured)
            if joints
        ]
        mask *= around_pads(soldered, mask.shape, size_mm)
        findings = []
        for number, (copy, joints) in enumerate(zip(copies, measured), 1):
            matrices = _matrices(copy)
            sightings = Sightings.of(design.boxes(matrices), self._expected, seen, 1 / size_mm)
            found = PlacedBoard(
                design, matrices, copy.presences, joints, sightings, mask, instruments.limits
            ).findings()
            if len(copies) > 1:
                found = [replace(f, details=f.details | {"panel_copy": number}) for f in found]
            findings += found
        extras = annotation.extras | {"compared_with": "design"}
        return Inspection(findings, annotation.parts, mask, size_mm, "design", extras)


class _AgainstGolden:
    def __init__(self, instruments: Instruments, golden: Radiograph) -> None:
        labelling = instruments.labeller.label(golden)
        if not (len(labelling.parts) and labelling.pixel_size_mm):
            raise InputError(f"{_why_no_parts(labelling)}, so there is nothing to compare")
        shot = Shot(golden.pixels, labelling.dense_is_bright, labelling.pixel_size_mm)
        mask = instruments.solder_mask(shot)
        self._instruments, self._golden = instruments, Golden(golden, labelling.parts)
        self._parts = SeenParts(labelling.parts, mask, 1 / labelling.pixel_size_mm)
        self._good_joints = instruments.good_joints(self._parts.views, shot, self._parts.matrices())

    def inspect(self, radiograph: Radiograph) -> Inspection:
        instruments, extras = self._instruments, {"compared_with": "golden"}
        labelling = instruments.labeller.label(radiograph)
        parts, size_mm = labelling.parts, labelling.pixel_size_mm
        homography, source = self._golden.align(radiograph), labelling.pixel_size_source
        findings = self._golden.compare(
            radiograph, parts, homography, instruments.limits, size_mm, source == "estimate"
        )
        if not (len(parts) and size_mm):
            findings.append(_unmeasured(radiograph, _why_no_parts(labelling)))
            return Inspection(findings, extras=extras)
        shot = Shot(radiograph.pixels, labelling.dense_is_bright, size_mm)
        mask, matrices = instruments.solder_mask(shot), self._parts.matrices(homography)
        joints = instruments.joints(self._parts.views, shot, matrices, mask, self._good_joints)
        findings += self._parts.findings(joints, matrices, mask)
        return Inspection(findings, parts, mask, size_mm, source, extras)


class _ByItself:
    def __init__(self, instruments: Instruments) -> None:
        self._instruments = instruments

    def inspect(self, radiograph: Radiograph) -> Inspection:
        labelling = self._instruments.labeller.label(radiograph)
        is_board = (labelling.parts.scores > _SURE_SCORE).sum() >= _PARTS_OF_A_BOARD
        close_up = None if is_board else self._close_up(radiograph)
        return close_up or self._board(radiograph, labelling)

    def _close_up(self, radiograph: Radiograph) -> Inspection | None:
        if radiograph.colour_share > PHOTOGRAPH_COLOUR_SHARE:
            return None
        if (found := self._instruments.close_up_mapper.close_up(radiograph.pixels)) is None:
            return None
        size_mm, limits = radiograph.pixel_size_mm, self._instruments.limits.for_part(None, None)
        findings = close_up_findings(found.mask, limits, size_mm, found.in_view)
        findings = findings or [_unmeasured(radiograph, "no whole joint is in view")]
        source, extras = radiograph.pixel_size_source, {"compared_with": None, "close_up": True}
        return Inspection(findings, Detections.of(), found.mask, size_mm, source, extras)

    def _board(self, radiograph: Radiograph, labelling: Labelling) -> Inspection:
        parts, size_mm, extras = labelling.parts, labelling.pixel_size_mm, {"compared_with": None}
        if not (len(parts) and size_mm):
            return Inspection([_unmeasured(radiograph, _why_no_parts(labelling))], extras=extras)
        shot = Shot(radiograph.pixels, labelling.dense_is_bright, size_mm)
        mask = self._instruments.solder_mask(shot)
        seen = SeenParts(parts, mask, 1 / size_mm)
        joints = self._instruments.joints(seen.views, shot, seen.matrices(), mask)
        findings = list(seen.findings(joints, seen.matrices(), mask))
        return Inspection(findings, parts, mask, size_mm, labelling.pixel_size_source, extras)


def _matrices(copy: Copy) -> Matrices:
    return {side: copy.placement.camera.homography(side) for side in SIDES}


def _dense_is_bright(annotation: Annotation) -> bool:
    return annotation.copies[0].placement.camera.polarity > 0


def _why_no_parts(labelling: Labelling) -> str:
    if len(labelling.parts):
        return "the pixel size is not known"
    return labelling.unsuitable_reason or "no part was found"


def _unmeasured(radiograph: Radiograph, reason: str) -> Finding:
    rows, columns = radiograph.pixels.shape
    return Finding("unmeasured", "review", (0, 0, columns, rows), reason=reason)
