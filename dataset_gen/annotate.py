"""Labels for a real radiograph from its board's design."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dataset_gen.board import Board, Component
from dataset_gen.detections import MIN_VISIBLE_SHARE, Detections
from dataset_gen.errors import InputError
from dataset_gen.geometry import transform
from dataset_gen.radiograph import Radiograph
from dataset_gen.register.density import DensityMap
from dataset_gen.register.field import Field
from dataset_gen.register.fitted import Presence, check_parts
from dataset_gen.register.placement import Placement
from dataset_gen.register.points import PointPair
from dataset_gen.register.raster import Picture
from dataset_gen.register.registrar import Registrar

REGISTRATION_VERSION = 1
_MOST_STRAY_SHARE = 0.2  # of the parts in view; screws and wires account for up to a tenth
_FEW_STRAYS = 3
_PADS_OF_A_CLOSE_UP = 16  # a package that shows so many is no sliver


@dataclass(frozen=True)
class Copy:
    """One board in an image, of which a panel has several."""

    placement: Placement
    presences: list[Presence]  # of the design's components


@dataclass(frozen=True)
class Annotation:
    parts: Detections  # those fitted, cut to the image
    unfitted: Detections  # empty footprints; the attribute `reason` says how they were told
    pixel_size_mm: float
    extras: dict[str, Any]  # fields for the COCO image
    copies: list[Copy]
    field: Field


class Annotator:
    """Annotates images of one design. Keep it for further images: they take less time."""

    def __init__(self, board: Board, design_path: Path | None = None) -> None:
        if not board.components:
            raise InputError(f"{design_path or board.name}: the design has no components to label")
        self.board = board
        self._design = str(design_path or board.name)
        self._registrar = Registrar(board)

    def annotate(
        self, radiograph: Radiograph, point_pairs: Sequence[PointPair] | None = None
    ) -> Annotation:
        """Raises InputError if the design is not in the image, or fits it in several ways."""
        picture = Picture(radiograph.pixels)
        stated_px_per_mm = 1 / radiograph.pixel_size_mm if radiograph.pixel_size_mm else None
        placements = self._registrar.place(picture, stated_px_per_mm, point_pairs or ())
        field, reference = Field(picture), self._registrar.reference
        boards = [
            Copy(each, check_parts(self.board, DensityMap(reference, picture, each)))
            for each in placements
        ]
        parts = Detections.joined(
            [
                self._parts(picture, field, copy, number, vouched_for=bool(point_pairs))
                for number, copy in enumerate(boards, 1)
            ]
        )
        verdicts = [attributes.pop("presence") for attributes in parts.attributes]
        for attributes, verdict in zip(parts.attributes, verdicts):
            if not verdict.fitted:
                attributes["reason"] = verdict.value
            if verdict is Presence.DOUBTFUL:
                attributes["doubtful"] = True
            if len(placements) == 1:
                del attributes["panel_copy"]
        fitted = np.array([verdict.fitted for verdict in verdicts], dtype=bool)
        presence = np.array(verdicts, dtype=object)

        pixel_size_mm = round(1 / float(np.median([p.footprint.px_per_mm for p in placements])), 7)
        copies = [_record(placement) for placement in placements]
        extras = {
            "design": self._design,
            "pixel_size_mm": pixel_size_mm,
            "pixel_size_source": "design",
            "transform": _rows(placements[0].camera.homography()),
            "confidence": min(copy["confidence"] for copy in copies),
            "registration": {"version": REGISTRATION_VERSION, "copies": copies},
            "unfitted": _refs(parts[~fitted]),
            "unchecked": _refs(parts[presence == Presence.UNCHECKED]),
            "doubtful": _refs(parts[presence == Presence.DOUBTFUL]),
        }
        return Annotation(parts[fitted], parts[~fitted], pixel_size_mm, extras, boards, field)

    def _parts(
        self, picture: Picture, field: Field, copy: Copy, number: int, vouched_for: bool
    ) -> Detections:
        components, placement = self.board.components, copy.placement
        matrices = {side: placement.camera.homography(side) for side in ("top", "bottom")}
        parts = Detections.of_components(components, [matrices[part.side] for part in components])
        for attributes, verdict in zip(parts.attributes, copy.presences):
            attributes.update(panel_copy=number, presence=verdict)
        parts = _within(field, parts, components, matrices).clipped((0, 0, *picture.size))

        strays = parts[~placement.confirms(parts.boxes_xyxy_px.reshape(-1, 2, 2).mean(axis=1))]
        if len(strays) > max(_FEW_STRAYS, _MOST_STRAY_SHARE * len(parts)) and not vouched_for:
            raise InputError(
                f"the design {self.board.name} matches only in part: around {len(strays)} of its"
                f" {len(parts)} parts the image shows something else. Check the revision or, if"
                " they are only hidden, give three point pairs with `annotate --points`"
            )
        for attributes in strays.attributes:
            if attributes["presence"].fitted:
                attributes["presence"] = Presence.DOUBTFUL
        return parts


def _within(
    field: Field,
    parts: Detections,
    components: Sequence[Component],
    matrices: dict[str, np.ndarray],
) -> Detections:
    """Without the parts whose pads all lie in blank areas; those mostly there are ignored."""
    shown = [
        field.shows(
            transform(
                matrices[part.side], [(p.x_mm, p.y_mm) for p in part.pads] or [part.centre_mm]
            )
        )
        for part in components
    ]
    slivers = [
        each.mean() < MIN_VISIBLE_SHARE and each.sum() < _PADS_OF_A_CLOSE_UP for each in shown
    ]
    return replace(parts, ignored=np.array(slivers))[np.array([each.any() for each in shown])]


def _record(placement: Placement) -> dict[str, Any]:
    camera = placement.camera
    return {
        "top": _rows(camera.homography("top")),
        "bottom": _rows(camera.homography("bottom")),
        "mirrored": bool(np.linalg.det(camera.homography()) < 0),
        "dense_is_bright": camera.polarity > 0,
        "confidence": round(placement.agreement, 3),
        "sigma": round(placement.sigma, 1),
    }


def _rows(homography: np.ndarray) -> list[list[float]]:
    return (homography / homography[2, 2]).round(10).tolist()


def _refs(parts: Detections) -> list[str]:
    return [
        f"{each['ref']}#{each['panel_copy']}" if "panel_copy" in each else each["ref"]
        for each in parts.attributes
    ]
