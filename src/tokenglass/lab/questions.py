"""The page asks questions by name. Each is a plain function, checked against its annotations."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, NamedTuple

from pydantic import ConfigDict, ValidationError, validate_call

from tokenglass.errors import TokenglassError
from tokenglass.lab.bench import Bench

Answer = dict[str, Any]


class Question(NamedTuple):
    function: Callable[..., Any]
    turn: AbstractContextManager  # those of one name are answered one at a time


class AbandonedError(Exception):
    """The page has moved on, and no longer waits for this answer."""


QUESTIONS: dict[str, Question] = {}
_abandoned: ContextVar[threading.Event] = ContextVar("abandoned")


def question[Function: Callable[..., Any]](function: Function) -> Function:
    checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    QUESTIONS[function.__name__] = Question(checked, threading.Lock())
    return function


def answer(bench: Bench, name: str, details: dict[str, Any], abandoned: threading.Event) -> Any:
    _abandoned.set(abandoned)
    with QUESTIONS[name].turn:
        stop_if_abandoned()
        try:
            return QUESTIONS[name].function(bench, **details)
        except ValidationError as error:
            first = error.errors()[0]
            place = " ".join(map(str, first["loc"]))
            raise TokenglassError(f"Check {place}: {first['msg'].lower()}.") from None


def stop_if_abandoned() -> None:
    """Long work calls this now and then, so that it does not hold up the newest request."""
    abandoned = _abandoned.get(None)
    if abandoned and abandoned.is_set():
        raise AbandonedError
