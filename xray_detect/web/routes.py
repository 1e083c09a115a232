"""The page's requests. It names scans and designs, and never a path."""

import shlex
import uuid
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from dataset_gen.atomic import PARTIAL_SUFFIX
from dataset_gen.errors import InputError
from dataset_gen.register.points import PointPair
from dataset_gen.scans import printable
from xray_detect.inference.archive.index import Order
from xray_detect.web import bring, designs
from xray_detect.web.answers import Folder, Scan, command_line, json_answer, tile_answer
from xray_detect.web.dataset import export_reviewed
from xray_detect.web.gallery import Only, Ranking, cards_of
from xray_detect.web.items import Edit, Part, Point
from xray_detect.web.pyramid import pyramid_of, thumbnail_of
from xray_detect.web.sheet import Sheet, colours_of
from xray_detect.web.verdicts import run_summary
from xray_detect.web.workspace import Workspace

_LARGEST_DROP_BYTES = 4 * 10**9

router = APIRouter(prefix="/api")


class Pair(BaseModel):
    design_mm: Point
    image_px: Point


class LabelOrder(BaseModel):
    design: str | None = None
    pairs: list[Pair] = Field(default_factory=list)


@router.get("/folder")
def describe_folder(workspace: Folder) -> Response:
    reviewed = sum(count is not None for count in workspace.reviews.progress().values())
    name = printable(workspace.folder.name)
    return json_answer(
        {
            "name": name,
            "scans": workspace.count(),
            "reviewed": reviewed,
            "inspection": run_summary(workspace),
        }
    )


@router.get("/scans")
def list_scans(
    workspace: Folder,
    text: str = "",
    order: Order | Ranking = "name",
    only: Only = "all",
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 48,
) -> Response:
    return json_answer(
        cards_of(workspace, text.strip(), order, only, slice(offset, offset + limit))
    )


@router.get("/scan")
def read_scan(workspace: Folder, key: Scan) -> Response:
    return json_answer(Sheet.of(workspace, key).as_json())


@router.get("/scan/thumbnail")
def read_thumbnail(workspace: Folder, key: Scan) -> Response:
    return Response(thumbnail_of(workspace.path_of(key[0]), key[1]), media_type="image/jpeg")


@router.get("/scan/tile")
def read_tile(workspace: Folder, key: Scan, level: int, column: int, row: int) -> Response:
    return tile_answer(pyramid_of(workspace.path_of(key[0]), key[1]), level, column, row)


@router.get("/scan/pads")
def read_pads(workspace: Folder, key: Scan) -> Response:
    extras = workspace.result(key).extras
    if not (placements := designs.placements_of(extras)) or not extras.get("design"):
        raise InputError(f"{key[0]}: no design is placed on it")
    board = designs.board_at(designs.design_path(workspace, str(extras["design"])))
    return json_answer(designs.drawing_of(board, placements))


@router.get("/scan/revision")
def read_revision(workspace: Folder, key: Scan) -> Response:
    return json_answer(workspace.reviews.revision(key))


@router.post("/scan/edits")
def store_edit(workspace: Folder, key: Scan, edit: Edit) -> Response:
    workspace.path_of(key[0])  # refuses an unknown scan
    revision = workspace.reviews.apply(key, edit)
    colours = colours_of(item.class_name for item in edit.put if isinstance(item, Part))
    return json_answer({"revision": revision, "colours": colours})


@router.post("/scan/labels")
def label_scan(request: Request, workspace: Folder, key: Scan, order: LabelOrder) -> Response:
    design = _design(workspace, order.design) if order.design else None
    pairs = [PointPair(pair.design_mm, pair.image_px) for pair in order.pairs]
    request.app.state.labellers.label(key, design, pairs)
    return json_answer(None)


@router.get("/designs")
def list_designs(workspace: Folder) -> Response:
    return json_answer([_design_card(path) for path in designs.known_designs(workspace).values()])


@router.get("/designs/{design_id}")
def read_design(workspace: Folder, design_id: str) -> Response:
    board = designs.board_at(_design(workspace, design_id))
    return json_answer(designs.drawing_of(board, [designs.AS_DRAWN]))


@router.post("/drops/{batch}/files")
async def receive_file(
    request: Request, workspace: Folder, batch: uuid.UUID, name: str
) -> Response:
    if int(request.headers.get("content-length", 0)) > _LARGEST_DROP_BYTES:
        raise InputError(f"{name}: over the limit of {_LARGEST_DROP_BYTES / 1e9:g} GB")
    workspace.prepare_to_write()
    received = workspace.own_folder / f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}"
    try:
        with received.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        scan = await run_in_threadpool(bring.take_in, workspace, received, name, batch)
    finally:
        received.unlink(missing_ok=True)
    return json_answer({"scan": scan})


@router.post("/drops/{batch}/design")
def finish_design(workspace: Folder, batch: uuid.UUID) -> Response:
    return json_answer(_design_card(bring.dropped_design(workspace, batch)))


@router.post("/datasets")
def export_dataset(workspace: Folder) -> Response:
    export = export_reviewed(workspace)
    folder = printable(export.folder.as_posix())
    # The inner quotes are for Hydra, whose own syntax has commas and brackets.
    setting = folder if shlex.quote(folder) == folder and "," not in folder else f"'{folder}'"
    words = ["xray-detect", "train", "source=shipped", f"data.path={setting}", "out=runs/mine"]
    return json_answer(asdict(export) | {"folder": folder, "command": command_line(words)})


def _design(workspace: Workspace, design_id: str) -> Path:
    if path := designs.known_designs(workspace).get(design_id):
        return path
    raise InputError("That design is no longer there; drop it in again")


def _design_card(path: Path) -> dict[str, str]:
    return {"id": designs.design_id(path), "title": designs.design_title(path)}
