"""The routes: the page, its modules, a stream of the bench's status, and the questions."""

import asyncio
import json
import mimetypes
import threading
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, PlainTextResponse, RedirectResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles

from tokenglass.errors import TokenglassError
from tokenglass.lab import assets, screens, wire  # noqa: F401 (screens define the questions)
from tokenglass.lab.bench import Bench
from tokenglass.lab.guards import Guard, is_same
from tokenglass.lab.jobs import explain
from tokenglass.lab.questions import QUESTIONS, AbandonedError, answer
from tokenglass.results.base import plain

GLANCE_SECONDS = 0.1  # between looks at the status; it is sent only when it has changed
LINES = "application/x-ndjson"


def make_app(bench: Bench, token: str, ticket: str) -> Guard:
    """`ticket` buys the token once. Other users can read the command line of a browser."""
    app = FastAPI(openapi_url=None)
    tickets = [ticket]
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it text/plain
    for name, folder in assets.FOLDERS.items():
        app.mount(f"/{name}", StaticFiles(directory=folder))

    @app.get("/")
    def page() -> Response:
        return FileResponse(assets.file_at("/page/index.html"))

    @app.get("/lab.css")
    def style() -> Response:
        sheets = assets.styles(list(assets.with_imports("/page/lab.js")))
        return Response(sheets, media_type="text/css")

    @app.get("/open/{given}")
    async def redeem(given: str) -> Response:
        if not (tickets and is_same(given, tickets[0])):
            return PlainTextResponse("This link is spent: open the address in the terminal.", 403)
        tickets.clear()
        return RedirectResponse(f"/?token={token}")

    @app.post("/api/status")
    def status() -> Response:
        return StreamingResponse(_changes(bench), media_type=LINES)

    @app.post("/api/{name}")
    async def ask(
        name: str, details: Annotated[dict[str, Any], Body()], request: Request
    ) -> Response:
        if name not in QUESTIONS:
            return PlainTextResponse("The lab has no such question: reload the page.", 404)
        abandoned = threading.Event()
        hang_up = asyncio.ensure_future(request.receive())  # the body is read, so that is next
        hang_up.add_done_callback(lambda _: abandoned.set())
        try:
            return await run_in_threadpool(_respond, bench, name, details, abandoned)
        finally:
            hang_up.cancel()

    return Guard(app, token)


def _respond(bench: Bench, name: str, details: dict, abandoned: threading.Event) -> Response:
    try:
        result = answer(bench, name, details, abandoned)
    except AbandonedError:
        return Response(status_code=204)
    except Exception as error:
        message = explain(error).encode(errors="backslashreplace")
        return PlainTextResponse(message, 400 if isinstance(error, TokenglassError) else 500)
    if isinstance(result, Iterator):
        return StreamingResponse(_lines(result), media_type=LINES)
    return Response(wire.to_bytes(result), media_type="application/octet-stream")


def _lines(events: Iterator[Any]) -> Iterator[str]:
    try:
        yield from map(_line, events)
    except Exception as error:  # the status code has gone already
        yield _line({"failure": explain(error)})


async def _changes(bench: Bench) -> AsyncIterator[str]:
    """Each line is the whole status, so a tab that joins late has missed nothing."""
    sent = None
    while not bench.closing.is_set():
        if (status := bench.status()) != sent:
            yield _line(sent := status)
        await asyncio.sleep(GLANCE_SECONDS)


def _line(event: Any) -> str:
    return json.dumps(plain(event), separators=(",", ":")) + "\n"
