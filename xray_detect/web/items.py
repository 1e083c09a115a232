"""What a review is made of. A new kind of mark is one more model in `Item`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, FiniteFloat, field_validator

from dataset_gen.radiograph import LARGEST_PIXEL_MM
from xray_detect.inspection.overrules import Overrule

Point = tuple[FiniteFloat, FiniteFloat]
Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
Id = Annotated[str, Field(min_length=1, max_length=100)]


class Part(BaseModel):
    """A model or design proposed it, until a person gives it one of the other states."""

    kind: Literal["part"] = "part"
    id: Id
    state: Literal["proposed", "accepted", "corrected", "added", "deleted"]
    box_xyxy_px: Box
    class_name: Annotated[str, Field(min_length=1, max_length=200)]
    basis: str  # names the set of proposals that it came from, or was added to
    proposed_xyxy_px: Box | None = None  # finds it again among another model's proposals
    score: FiniteFloat | None = None
    ignored: bool = False
    attributes: dict[str, Any] = Field(default_factory=dict)

    @field_validator("box_xyxy_px")
    @classmethod
    def _is_upright(cls, box: Box) -> Box:
        if box[2] < box[0] or box[3] < box[1]:
            raise ValueError("a box ends before it starts")
        return box


class Note(BaseModel):
    """Text, with an arrow from it if its two points differ."""

    kind: Literal["note"] = "note"
    id: Id
    start_px: Point
    end_px: Point
    text: Annotated[str, Field(max_length=2000)]


class Ruler(BaseModel):
    kind: Literal["ruler"] = "ruler"
    id: Id
    start_px: Point
    end_px: Point


class Calibration(BaseModel):
    kind: Literal["calibration"] = "calibration"
    id: Literal["calibration"] = "calibration"
    pixel_size_mm: Annotated[float, Field(gt=0, le=LARGEST_PIXEL_MM)]


class Reviewed(BaseModel):
    """A person's word that the parts they kept are all the parts in this file."""

    kind: Literal["reviewed"] = "reviewed"
    id: Literal["reviewed"] = "reviewed"
    digest: str


class Stroke(BaseModel):
    """Of the brush that teaches a painted model."""

    kind: Literal["stroke"] = "stroke"
    id: Id
    digest: str  # of the file that was painted
    order: int  # a later stroke paints over an earlier one
    # A class, and perhaps a subclass. In a limits file, a comma parts names.
    label: Annotated[str, Field(pattern=r"^[^\s/,][^/,]*(/[^,]+)?$", max_length=100)]
    points_px: Annotated[list[Point], Field(min_length=1, max_length=20_000)]
    radius_px: Annotated[float, Field(gt=0, le=1000)]


Item = Annotated[
    Part | Note | Ruler | Calibration | Reviewed | Stroke | Overrule, Field(discriminator="kind")
]


class Edit(BaseModel):
    """One step, which is stored whole or not at all."""

    revision: int  # of the review that it was made on
    digest: str  # of the file that was on the screen
    put: list[Item] = Field(default_factory=list)
    remove: list[Id] = Field(default_factory=list)
