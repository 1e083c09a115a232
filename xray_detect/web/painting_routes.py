"""The page's requests for teaching by painting. Strokes are stored as any other edit is."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from dataset_gen.scans import printable
from xray_detect.inspection.limits import USUAL_GOOD_CLASSES, BlobLimits
from xray_detect.web.answers import Folder, Scan, command_line, json_answer, tile_answer
from xray_detect.web.easel import Easel

router = APIRouter(prefix="/api/painting")


async def _easel(request: Request) -> Easel:
    return request.app.state.easel


OwnEasel = Annotated[Easel, Depends(_easel)]


class SizeLimits(BaseModel):
    largest_mm: Annotated[float | None, Field(ge=0, le=1000)] = None
    largest_mm2: Annotated[float | None, Field(ge=0, le=1e6)] = None
    total_mm2: Annotated[float | None, Field(ge=0, le=1e6)] = None


@router.get("/elsewhere")
def count_other_strokes(workspace: Folder, key: Scan) -> Response:
    others = [strokes for other, strokes in workspace.reviews.strokes().items() if other != key]
    labels = Counter(stroke.label for strokes in others for stroke in strokes)
    return json_answer({"scans": len(others), "labels": labels, "good_classes": USUAL_GOOD_CLASSES})


@router.post("/trials")
def teach(easel: OwnEasel, key: Scan, alone: bool = False) -> Response:
    return json_answer(easel.try_on(key, alone))


@router.get("/trials/{trial}/mask")
def read_mask_tile(easel: OwnEasel, trial: str, level: int, column: int, row: int) -> Response:
    return tile_answer(easel.mask_of(trial), level, column, row)


@router.post("/trials/{trial}/model")
def save_model(easel: OwnEasel, trial: str, limits: dict[str, SizeLimits]) -> Response:
    by_class = {name: BlobLimits(**each.model_dump()) for name, each in limits.items()}
    folder, options = easel.save(trial, by_class)
    command = command_line(["xray-detect", "inspect", "IMAGES", *options, "--out", "results"])
    return json_answer({"folder": printable(str(folder)), "command": printable(command)})
