"""Keeping other sites out. Any page in the user's browser can send requests to the loopback address."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
"""With any port, as the studio may be at the end of an SSH tunnel."""
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and not _is_own(scope):
            refusal = PlainTextResponse("The studio answers only its own page, at 127.0.0.1 or localhost.", 403)
            app = refusal if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, send_with_headers)


def _is_own(scope: Scope) -> bool:
    """A foreign Host is a rebound DNS name. Browsers say where a request comes from, and other programs need not."""
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    is_link = scope["path"] == "/" and headers.get("sec-fetch-mode") == "navigate"
    return (
        bool(LOOPBACK.fullmatch(host))
        and headers.get("origin") in (None, f"http://{host}")
        and (is_link or headers.get("sec-fetch-site") in (None, "none", "same-origin"))
    )
