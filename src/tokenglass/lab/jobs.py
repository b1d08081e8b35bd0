"""Long work on a thread of its own, which any tab can watch, pause, continue or stop."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from tokenglass.errors import TokenglassError


class StoppedError(Exception):
    """Ends work that has nothing to save."""


class Job:
    """`work(job)` tells of its progress through `report`, and looks at `stopping`."""

    def __init__(self, work: Callable[["Job"], object], **facts: Any) -> None:
        self.facts = facts | {"began": time.time()}  # which tells this job from the one before
        self.product: Any = None  # the latest of whatever it makes
        self.stopping = threading.Event()
        self._may_run = threading.Event()
        self._may_run.set()
        self._ending: dict[str, str] | None = None
        self._thread = threading.Thread(target=self._run, args=[work], name="tokenglass-job")
        self._thread.start()

    @property
    def is_over(self) -> bool:
        return self._ending is not None

    def status(self) -> dict[str, Any]:
        going = "running" if self._may_run.is_set() else "paused"
        ending = self._ending or {"state": "stopping" if self.stopping.is_set() else going}
        return self.facts | ending

    def report(self, **facts: Any) -> float:
        """Blocks while the job is paused, and returns for how many seconds."""
        self.facts = self.facts | facts
        began = time.perf_counter()
        self._may_run.wait()
        return time.perf_counter() - began

    def report_or_stop(self, **facts: Any) -> None:
        self.report(**facts)
        if self.stopping.is_set():
            raise StoppedError

    def pause(self) -> None:
        if not self.stopping.is_set():
            self._may_run.clear()

    def resume(self) -> None:
        self._may_run.set()

    def stop(self) -> None:
        self.stopping.set()
        self.resume()

    def join(self) -> None:
        self._thread.join()

    def _run(self, work: Callable[["Job"], object]) -> None:
        try:
            work(self)
            self._ending = {"state": "stopped" if self.stopping.is_set() else "finished"}
        except StoppedError:
            self._ending = {"state": "stopped"}
        except Exception as error:
            self._ending = {"state": "failed", "error": explain(error)}


def explain(error: Exception) -> str:
    """What happened and what to do, in one line for the page."""
    if isinstance(error, TokenglassError):
        return str(error)
    if isinstance(error, OSError):
        place = error.filename or "a file"
        return f"Cannot use {place} ({error.strerror}): check its permissions and the disk."
    if isinstance(error, MemoryError):
        return "Memory ran out: try a smaller text or model."
    logging.getLogger("tokenglass").error("The lab met an error.", exc_info=error)
    return f"That failed ({type(error).__name__}): the terminal has the details. Try again."
