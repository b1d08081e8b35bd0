"""A head start at copying: having read `copper kettle`, guess `kettle` after the next `copper`.

That takes two heads working together, and neither is of use without the other. Left to chance they
find each other after many millions of tokens, and a run of a minute has only a few. So the first
head of the first two blocks starts out wired for it, and early batches give them practice. From
then on they learn like any others.
"""

import math

import numpy as np
from jaxtyping import Int

from tokenglass.model.attention import rotation_speeds
from tokenglass.model.config import Config
from tokenglass.model.weights import Weights

SHARPNESS = 10  # by how much the previous token's score leads its neighbours', before any norm
LOUDNESS = 2.5  # beside random weights, so that the noise of the first steps does not undo it
ECHO, FURTHEST_ECHO = 24, 128  # tokens


def can_be_wired(config: Config) -> bool:
    has_biases = config.biases in ("qkv", "attention", "all")
    is_roomy = config.layers > 1 and config.head_width >= 16 and config.context >= 2 * ECHO
    return (
        config.positions == "rotary" and config.norm_place == "before" and has_biases and is_roomy
    )


def wire(config: Config, weights: Weights) -> None:
    """Changes newly drawn weights in place."""
    first, second = (block["attn"] for block in weights["blocks"][:2])
    speeds, head = rotation_speeds(config), np.arange(config.head_width)
    for attn in (first, second):
        for name in ("query", "key", "value"):
            attn[name]["matrix"][:, head] = 0

    # Pairs that barely turn across the context can compare tokens at any distance.
    still = head[np.tile(speeds < 1 / config.context, 2)][: config.width // 2]
    own = np.arange(len(still))  # where in the stream a token is told by, and the one before it
    previous = own + config.width - len(still)

    # The first head looks one token back: its key is its query, turned on by one position.
    shares = np.sqrt(speeds) * (speeds > 2 / config.context)
    lead = (shares * (1 - np.cos(speeds))).sum() / math.sqrt(config.head_width)
    lengths = np.sqrt(shares * SHARPNESS / lead)
    first["query"]["bias"][head] = np.append(lengths, 0 * lengths)
    first["key"]["bias"][head] = np.append(lengths * np.cos(speeds), lengths * np.sin(speeds))
    first["value"]["matrix"][own, own] = 1
    first["output"]["matrix"][own, previous] = LOUDNESS

    # The second looks for a token that came after one like this, and passes that token on.
    second["query"]["matrix"][own, still] = LOUDNESS
    second["key"]["matrix"][previous, still] = LOUDNESS
    second["value"]["matrix"][head, head] = 1
    second["output"]["matrix"][head, head] = 0.5


def add_echoes(
    windows: Int[np.ndarray, "window pos"], share: float, random: np.random.Generator
) -> None:
    """Overwrites that share of each window with stretches from earlier in it."""
    places = np.arange(ECHO, windows.shape[1] - ECHO + 1, ECHO)
    for window in windows:
        for place in places[random.random(len(places)) < share]:
            source = random.integers(max(0, place - FURTHEST_ECHO), place - ECHO + 1)
            window[place : place + ECHO] = window[source : source + ECHO]
