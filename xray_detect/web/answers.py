"""What all routes take and give."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from typing import Annotated, Any

import pydantic_core
from fastapi import Depends, Query, Request, Response

from xray_detect.web.pyramid import Pyramid
from xray_detect.web.reviews import Key
from xray_detect.web.workspace import Workspace


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


async def _key(name: str, page: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> Key:
    return name, page


Folder = Annotated[Workspace, Depends(_workspace)]
Scan = Annotated[Key, Depends(_key)]


def json_answer(content: Any) -> Response:
    """FastAPI's own encoder takes longer over 5,000 parts than all the rest."""
    text = pydantic_core.to_json(content, inf_nan_mode="null")
    return Response(text, media_type="application/json")


def tile_answer(pyramid: Pyramid, level: int, column: int, row: int) -> Response:
    return Response(pyramid.tile(level, column, row), media_type="application/octet-stream")


def command_line(words: Sequence[str]) -> str:
    """For the user to paste into this computer's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
