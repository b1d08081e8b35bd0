"""What every result can do: become JSON, a page, a chart or a notebook's output."""

import dataclasses
import math
from functools import cache
from pathlib import PurePath
from typing import Any

import numpy as np

from tokenglass.files import PathLike


class Result:
    def to_json(self) -> dict[str, Any]:
        """The fields as plain values: what the command prints under --json."""
        return _shown_fields(self)


class Picture(Result):
    """A result that can draw itself. These methods are the one import that points up."""

    def save_html(self, path: PathLike) -> None:
        """Writes one HTML file that works offline."""
        from tokenglass import views

        views.save_html(self, path)

    def save_plot(self, path: PathLike) -> None:
        """Writes the chart as .svg, .png or .pdf."""
        from tokenglass import views

        views.save_plot(self, path)

    def _repr_html_(self) -> str:
        from tokenglass import views

        return views.notebook_html(self)


@dataclasses.dataclass(frozen=True)
class Notice(Result):
    """An event: something that a job did and that its user should know of."""

    message: str


def plain(value: Any) -> Any:
    """`value` in the types that JSON has. JSON has no infinity or NaN, so they become null."""
    match value:
        case str() | int() | None:
            return value
        case float():
            return float(value) if math.isfinite(value) else None
        case Result():
            return value.to_json()
        case np.ndarray() if value.dtype.kind in "biuf" and np.isfinite(value).all():
            return value.tolist()  # no number needs a look of its own
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case bytes():
            return value.hex()
        case PurePath():
            return str(value)
    return _shown_fields(value)


def _shown_fields(result: Any) -> dict[str, Any]:
    return {name: plain(getattr(result, name)) for name in _shown_names(result.__class__)}


@cache
def _shown_names(kind: type) -> list[str]:
    """A field with `repr=False` is bulk for the pictures, and stays out of JSON."""
    return [field.name for field in dataclasses.fields(kind) if field.repr]
