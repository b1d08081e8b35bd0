"""The parts of a model that can be replaced, and their names: "9.6", "9.mlp" and "9"."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from tokenglass.errors import TokenglassError, require
from tokenglass.inspection.prompt import require_index
from tokenglass.model.config import Config

Part = Literal["head", "mlp", "block", "position"]

# The activations that stand for each kind of part. Heads and positions are their first axis.
SITES: dict[Part, tuple[str, ...]] = {
    "head": ("z",),
    "mlp": ("mlp_out",),
    "block": ("attn_out", "mlp_out"),
    "position": ("resid_pre",),
}
PART_NAME = re.compile(r"(-?\d{1,9})(?:\.(mlp|-?\d{1,9}))?")


def name_parts(
    parts: str | Sequence[str], by: Part, layer: int | None, head: int | None
) -> list[str]:
    """`parts`, and the one that `layer` and `head` point to."""
    named = [parts] if isinstance(parts, str) else [str(part) for part in parts]
    require(layer is not None or head is None, "--head needs to know its block: add --layer.")
    if layer is None:
        return named
    return [
        *named,
        f"{layer}.{head}" if head is not None else f"{layer}.mlp" if by == "mlp" else str(layer),
    ]


def part_masks(config: Config, parts: Sequence[str]) -> list[dict[str, np.ndarray]]:
    """For each block, where its activations belong to one of `parts`."""
    shapes = {"z": (config.heads, 1, 1), "attn_out": (1, 1), "mlp_out": (1, 1)}
    masks = [
        {name: np.zeros(shape, bool) for name, shape in shapes.items()}
        for _ in range(config.layers)
    ]
    for part in parts:
        match = PART_NAME.fullmatch(part)
        if match is None:
            raise TokenglassError(
                f"{part!r} names no part: write 1.2 for a head, 1.mlp for an MLP or 1 for a block."
            )
        layer, kind = int(match[1]), match[2]
        require_index("layer", layer, config.layers)
        if kind in (None, "mlp"):
            for name in SITES["mlp"] if kind else shapes:
                masks[layer][name][:] = True
        else:
            require_index("head", int(kind), config.heads)
            masks[layer]["z"][int(kind)] = True
    return masks
