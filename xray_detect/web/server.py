"""Serves a folder to the browser of the same computer."""

import mimetypes
import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles

from dataset_gen.errors import InputError
from dataset_gen.scans import printable
from xray_detect.web import inspection_routes, painting_routes, routes
from xray_detect.web.bring import Labellers
from xray_detect.web.easel import Easel
from xray_detect.web.guard import SameOriginOnly
from xray_detect.web.live import Live
from xray_detect.web.reviews import StaleEditError
from xray_detect.web.workspace import UnknownScanError, Workspace

DEFAULT_PORT = 8765
_HOST = "127.0.0.1"
_STATUSES: dict[type[Exception], int] = {UnknownScanError: 404, StaleEditError: 409}


def create_app(folder: Path, model: Path | None = None) -> FastAPI:
    """`model` labels what is dropped in; by default the shipped one does."""
    workspace = Workspace(folder)
    next(workspace.entries(), None)  # a broken index or dataset is named before a page opens
    workspace.reviews.class_names()
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry often says text/plain
    app = FastAPI(openapi_url=None)
    app.state.workspace, app.state.labellers = workspace, Labellers(workspace, model)
    app.state.live, app.state.easel = Live(workspace), Easel(workspace)
    app.add_middleware(SameOriginOnly)
    for error_type in (InputError, OSError, RequestValidationError):
        app.add_exception_handler(error_type, _explain)
    for each in (routes, inspection_routes, painting_routes):
        app.include_router(each.router)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


class Viewer:
    """Listens from the moment it is made, and answers while `run` runs."""

    def __init__(self, folder: Path, port: int | None = None, model: Path | None = None) -> None:
        """With no port, the usual one or else any that is free."""
        config = uvicorn.Config(
            create_app(folder, model),
            log_config=None,  # uvicorn's own would close every log handler of the process
            log_level="warning",
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._socket = _listen(port)
        self.url = f"http://{_HOST}:{self._socket.getsockname()[1]}/"

    def run(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise InputError(f"port {port} is in use or not allowed; name another --port") from error
    # asyncio sets this only on sockets that it made. Without it, each small answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _explain(_: Request, error: Exception) -> PlainTextResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        message = f"{fault['loc'][-1]}: {fault['msg']}"
    return PlainTextResponse(printable(message), _STATUSES.get(type(error), 422))
