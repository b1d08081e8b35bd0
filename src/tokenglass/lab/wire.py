"""An answer as bytes: the length of some JSON, the JSON, and then its arrays as they lie.

page/wire.js is the other end. Every part begins at a multiple of four, as typed arrays need.
"""

import json
from typing import Any

import numpy as np

from tokenglass.views.packing import narrowed, with_arrays


def to_bytes(answer: Any) -> bytes:
    arrays: list[bytes] = []

    def stand_in(array: np.ndarray) -> dict[str, Any]:
        array, offset = narrowed(array), sum(map(len, arrays))
        arrays.append(array.tobytes() + bytes(-array.nbytes % 4))
        return {"dtype": array.dtype.name, "shape": array.shape, "offset": offset}

    head = json.dumps(with_arrays(answer, stand_in), separators=(",", ":")).encode()
    head += b" " * (-len(head) % 4)
    return b"".join([len(head).to_bytes(4, "little"), head, *arrays])
