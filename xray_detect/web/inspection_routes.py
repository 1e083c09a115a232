"""The page's requests about the results of `inspect`."""

from fastapi import APIRouter, Request, Response

from dataset_gen.errors import InputError
from xray_detect.inspection.results import OVERVIEW, open_results
from xray_detect.web.answers import Folder, Scan, json_answer, tile_answer
from xray_detect.web.verdicts import mask_of

router = APIRouter(prefix="/api")


@router.get("/live")
def read_live(request: Request) -> Response:
    return json_answer(request.app.state.live.state())


@router.get("/scan/mask")
def read_mask_tile(
    workspace: Folder, key: Scan, sequence: int, level: int, column: int, row: int
) -> Response:
    return tile_answer(mask_of(workspace.folder, key, sequence), level, column, row)


@router.get("/scan/overview")
def read_overview(workspace: Folder, key: Scan) -> Response:
    """The picture that `inspect` kept, for a scan that has been taken away."""
    with open_results(workspace.folder) as results:
        record = results.record(*key)
        if not record or not (jpeg := results.crop(record, OVERVIEW)):
            raise InputError(f"{key[0]}: no picture of it was kept")
    return Response(jpeg, media_type="image/jpeg")
