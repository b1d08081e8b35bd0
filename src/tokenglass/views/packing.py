"""Data on its way to the browser: JSON, with each NumPy array packed for js/arrays.js."""

import base64
import json
import zlib
from typing import Any

import numpy as np

from tokenglass.results.base import plain


def pack(array: np.ndarray) -> dict[str, Any]:
    """Loses nothing, but for 64-bit numbers, which are narrowed to 32."""
    kind, size = array.dtype.kind, array.dtype.itemsize
    dtype = np.dtype(f"<{kind}{min(size, 4)}" if kind in "iu" else "<f4")
    # All the first bytes, then all the second: high bytes are mostly alike, and so form runs.
    planes = np.ascontiguousarray(array, dtype).reshape(-1, 1).view(np.uint8).T.tobytes()
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)
    data = base64.b64encode(deflate.compress(planes) + deflate.flush()).decode()
    return {"dtype": dtype.name, "shape": list(array.shape), "data": data}


def to_json(data: Any) -> str:
    """Safe inside a script element, which only a < can end."""
    return json.dumps(_packed(data), separators=(",", ":")).replace("<", "\\u003c")


def _packed(value: Any) -> Any:
    match value:
        case np.ndarray():
            return pack(value)
        case dict():
            return {key: _packed(item) for key, item in value.items()}
        case list() | tuple():
            return [_packed(item) for item in value]
    return plain(value)
