"""Listens on loopback until Ctrl-C, and then saves whatever is training."""

import errno
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import uvicorn

from tokenglass.errors import TokenglassError
from tokenglass.lab.app import make_app
from tokenglass.lab.bench import Bench

HOST, USUAL_PORT = "127.0.0.1", 8765


def serve(model: str | None, port: int | None, on_listening: Callable[[str, str], object]) -> None:
    """`on_listening` gets the address, and another that works once, for launching a browser."""
    with _listen(port) as listener:
        bench = Bench(model)
        token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        config = uvicorn.Config(
            make_app(bench, token, ticket),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=120,
        )

        class Server(uvicorn.Server):
            def handle_exit(self, sig: int, frame: FrameType | None) -> None:
                self.force_exit, self.should_exit = self.should_exit, True
                bench.closing.set()  # which ends the status streams, or it would wait for them

        server = Server(config)
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # the last is a terminal being closed
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                signal.signal(getattr(signal, name), server.handle_exit)
        root = f"http://{HOST}:{listener.getsockname()[1]}"
        on_listening(f"{root}/?token={token}", f"{root}/open/{ticket}")
        try:
            server.run([listener])
        finally:
            bench.close()


def _listen(port: int | None) -> socket.socket:
    """With no port asked for, the usual one, or else any that is free."""
    if port is None:
        with suppress(TokenglassError):
            return _listen(USUAL_PORT)
    try:
        listener = socket.create_server((HOST, port or 0))
    except OSError as error:
        reason = "is in use" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise TokenglassError(
            f"Port {port} {reason}: choose another --port, or leave it out to get a free one."
        ) from None
    # Otherwise an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
