"""Records the activations of one forward pass, with a probe that keeps what it sees."""

from collections import OrderedDict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial

import jax
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.errors import require
from tokenglass.inference import room
from tokenglass.inspection.prompt import Prompt, candidates, read_prompt, require_pass_fits
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import compiled
from tokenglass.model.probes import Probe, axes_of, no_probe
from tokenglass.model.transformer import read, unembed
from tokenglass.model.weights import Weights
from tokenglass.results.inspection import Trace

Activations = dict[str, np.ndarray]
EVERYTHING = ("*",)


def trace(
    model: LanguageModel,
    text: str,
    only: str | Sequence[str] | None = None,
    probe: Probe = no_probe,
) -> Trace:
    prompt = read_prompt(model, text)
    wanted = (only,) if isinstance(only, str) else tuple(only or EVERYTHING)
    activations, logits = record(model, prompt, wanted, probe)
    axes = {name: axes_of(name) for name in activations}
    return Trace(
        text, prompt.tokens, prompt.ids.tolist(), candidates(model, logits), axes, activations
    )


def record(
    model: LanguageModel, prompt: Prompt, wanted: tuple[str, ...], probe: Probe = no_probe
) -> tuple[Activations, Float[np.ndarray, " vocab"]]:
    """The activations that match `wanted`, and the logits after the last token."""
    config, length = model.config, len(prompt.ids)
    arguments = (model.weights, prompt.padded, length - 1)
    shapes, _ = _compiled_record.eval_shape(config, wanted, no_probe, *arguments)
    size = 1.2 * room.FLOAT * sum(array.size for array in shapes.values())
    remedy = "shorten the text" + ", or trace fewer activations with --only" * (
        wanted == EVERYTHING
    )
    require_pass_fits(model, length, size, remedy)
    if probe is no_probe:
        kept, logits = _compiled_record(config, wanted, probe, *arguments)
    else:  # run step by step and unpadded, so that the probe sees real numbers and may do anything
        kept, logits = _record(config, wanted, probe, model.weights, prompt.ids, length - 1)
    return unpadded(kept, length), np.asarray(logits)


def unpadded(kept: dict[str, Array], length: int) -> Activations:
    def cut(name: str) -> tuple[slice, ...]:
        padded = ("pos", "query", "key")
        return tuple(slice(length if axis in padded else None) for axis in axes_of(name))

    return {name: np.asarray(array)[cut(name)] for name, array in kept.items()}


def _matches(name: str, pattern: str) -> bool:
    """`pattern` is a whole name, the last part of one, or either with * in it."""
    return fnmatchcase(name, pattern) or fnmatchcase(name.rsplit(".", 1)[-1], pattern)


def _record(
    config: Config,
    wanted: tuple[str, ...],
    probe: Probe,
    weights: Weights,
    ids: Int[Array, " pos"] | np.ndarray,
    last: int,
) -> tuple[dict[str, Array], Float[Array, " vocab"]]:
    seen: dict[str, Array] = {}

    def recorder(name: str, activation: Array) -> Array:
        seen[name] = probe(name, activation)
        return seen[name]

    resid, _ = read(config, weights, jax.numpy.asarray(ids), recorder)
    logits = unembed(config, weights, resid, recorder)
    known = [name for name in seen if not name.startswith("blocks.") or ".0." in name]
    for pattern in wanted:
        require(
            any(_matches(name, pattern) for name in seen),
            f"No activation is called {pattern!r}. The blocks run from 0 to {config.layers - 1}, "
            f"and the names are: {', '.join(known)}.",
        )
    # JAX would sort a plain dict, and the order of the pass is worth keeping.
    kept = OrderedDict(
        item for item in seen.items() if any(map(partial(_matches, item[0]), wanted))
    )
    if probe is no_probe and "logits" not in kept:  # then only the last token's are ever computed
        return kept, unembed(config, weights, resid[last][None])[0]
    return kept, logits[last]


_compiled_record = compiled(_record, static_argnums=(0, 1, 2))
