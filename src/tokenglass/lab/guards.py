"""Keeps out other sites and other users. Any page in the browser can send requests to loopback."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tokenglass.lab.corpus import MOST_BYTES, TOO_LARGE

LOOPBACK = ("127.0.0.1", "localhost")
PUBLIC = ("/page/", "/views/", "/lab.css", "/open/")  # our own code, and the one-time ticket
MOST_BODY = MOST_BYTES * 4 // 3 + 1_000_000  # files travel as base64
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        app = PlainTextResponse(*refusal) if refusal else self.app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> tuple[str, int] | None:
        headers = request.headers
        host = headers.get("host", "")
        name, _, port = host.partition(":")  # any port, since a tunnel may change it
        if name not in LOOPBACK or not (port or "80").isdecimal():
            return "The lab answers only as 127.0.0.1 or localhost.", 403
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The lab answers only its own page.", 403
        given = headers.get("authorization", "").removeprefix("Bearer ")
        given = given or request.query_params.get("token", "")
        if not request.scope["path"].startswith(PUBLIC) and not is_same(given, self.token):
            return "This needs the lab's token: open the address that the terminal shows.", 403
        if "transfer-encoding" in headers:
            return "A request must state its length.", 411
        if int(headers.get("content-length", 0)) > MOST_BODY:
            return TOO_LARGE, 413
        return None


def is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
