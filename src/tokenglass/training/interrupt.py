"""Turns Ctrl-C, or a plain `kill`, into a request, so that a run stops and is saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def polite_interrupt() -> Iterator[threading.Event]:
    """The event is set by the first Ctrl-C. A second one interrupts in the usual way."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # signals go there alone
        yield requested
        return

    def request(*_: object) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    previous = {kind: signal.signal(kind, request) for kind in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for kind, handler in previous.items():
            signal.signal(kind, handler or signal.SIG_DFL)
