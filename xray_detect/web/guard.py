"""Keeps other sites' pages away from the server, and anything foreign out of ours."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, for the sake of SSH tunnels
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class SameOriginOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        refusal = PlainTextResponse("The viewer answers only its own page.", status_code=403)
        app = self._app if scope["type"] == "lifespan" or _is_own(scope) else refusal
        await app(scope, receive, send_guarded)


def _is_own(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # An <img> on another site sends no Origin. A link from there may open the page, and no more.
    from_here = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return (
        bool(_OWN_HOST.fullmatch(host))
        and headers.get("origin") in (None, f"http://{host}")
        and (from_here or scope["path"] == "/")
    )
