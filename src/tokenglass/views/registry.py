"""Which function draws which result."""

from functools import partial, singledispatch
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from tokenglass.errors import TokenglassError
from tokenglass.views.blocks import Chart, Page
from tokenglass.views.look import Look


@singledispatch
def page(result: object) -> Page:
    raise TokenglassError(f"{type(result).__name__} has no page: use to_json() for its numbers.")


@singledispatch
def chart(result: object, look: Look) -> Any:
    raise TokenglassError(f"{type(result).__name__} has no chart: use --html or save_html().")


def page_of(result: object) -> Page:
    _import_drawings(result, "tokenglass.views")
    return page(result)


def chart_of(result: object) -> Chart:
    """The result's chart, as a block for its page."""
    _import_drawings(result, "tokenglass.views")
    _import_drawings(result, "tokenglass.views.charts")  # apart, because altair is slow to import
    return Chart(partial(chart, result))


def _import_drawings(result: object, package: str) -> None:
    for kind in type(result).__mro__:
        home, _, name = kind.__module__.rpartition(".")
        if home == "tokenglass.results" and find_spec(f"{package}.{name}"):
            import_module(f"{package}.{name}")
