"""Data on its way to the browser: JSON, with each NumPy array packed for js/arrays.js."""

import base64
import json
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from tokenglass.results.base import plain


def narrowed(array: np.ndarray) -> np.ndarray:
    """As a typed array holds it. Loses nothing, but for 64-bit numbers, which become 32."""
    kind, size = array.dtype.kind, array.dtype.itemsize
    return np.asarray(array, f"<{kind}{min(size, 4)}" if kind in "iu" else "<f4", order="C")


def pack(array: np.ndarray) -> dict[str, Any]:
    array = narrowed(array)
    # All the first bytes, then all the second: high bytes are mostly alike, and so form runs.
    planes = array.reshape(-1, 1).view(np.uint8).T.tobytes()
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)
    data = base64.b64encode(deflate.compress(planes) + deflate.flush()).decode()
    return {"dtype": array.dtype.name, "shape": list(array.shape), "data": data}


def to_json(data: Any) -> str:
    """Safe inside a script element, which only a < can end."""
    return json.dumps(with_arrays(data, pack), separators=(",", ":")).replace("<", "\\u003c")


def with_arrays(value: Any, stand_in: Callable[[np.ndarray], Any]) -> Any:
    """`value` in the types that JSON has, with a stand-in for each array."""
    match value:
        case np.ndarray():
            return stand_in(value)
        case dict():
            return {key: with_arrays(item, stand_in) for key, item in value.items()}
        case list() | tuple():
            return [with_arrays(item, stand_in) for item in value]
    return plain(value)
