"""What a model of tokens expects the next letter to be."""

import unicodedata
from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache, partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tokenglass.inference.surprise import cross_entropy
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import bucket, compiled
from tokenglass.model.transformer import forward
from tokenglass.model.weights import Weights
from tokenglass.text.vocabulary import to_bytes

GAP = " "
LONGEST_TOKEN = 24  # characters
LONGEST_READ = 128  # tokens


def symbol_of(character: str) -> str:
    """Shannon's alphabet: the letters without their case, and one gap for everything else."""
    return character.lower()[0] if unicodedata.category(character)[0] in "LM" else GAP


class Speller:
    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        tokenizer = model.tokenizer
        ordinary = set(range(tokenizer.vocab_size)) - {tokenizer.start_id, *tokenizer.end_ids}
        self._pieces = sorted((tokenizer.piece(token), token) for token in ordinary)
        self._completions = lru_cache(64)(self._find_completions)
        self._read = lru_cache(64)(self._read_window)

    def next_symbols(self, text: str) -> dict[str, float]:
        """The odds of each symbol after `text`, up to a common factor.

        The text may stop in the middle of a token, and where that token began is not known. So
        every beginning counts: the text up to there, then any token that spells the rest and more.
        """
        places = range(max(0, len(text) - LONGEST_TOKEN), len(text) + 1)
        starts = [start for start in places if self._completions(text[start:])]
        tokenizer = self.model.tokenizer
        heads = tokenizer.encode_all([text[:start] for start in starts])
        dropped = max(0, max(map(len, heads)) + 1 - min(self.model.config.context, LONGEST_READ))
        reads = [self._read((tokenizer.start_id, *ids.tolist())[dropped:]) for ids in heads]

        odds = defaultdict[str, float](float)
        least = min(nats for nats, _ in reads)
        for start, (nats, following) in zip(starts, reads, strict=True):
            for symbol, tokens in self._completions(text[start:]).items():
                odds[symbol] += float(np.exp(least - nats) * following[tokens].sum())
        return odds

    def _find_completions(self, tail: str) -> dict[str, list[int]]:
        """The tokens that spell `tail` and go on, by the symbol with which they go on."""
        spelled, found = to_bytes(tail), dict[str, list[int]]()
        for piece, token in self._pieces[bisect_right(self._pieces, (spelled, np.inf)) :]:
            if not piece.startswith(spelled):
                break
            character = piece[len(spelled) :].decode(errors="replace")[0]
            if character != "\ufffd":  # part of a character
                found.setdefault(symbol_of(character), []).append(token)
        return found

    def _read_window(self, ids: tuple[int, ...]) -> tuple[float, Float[np.ndarray, " vocab"]]:
        config = self.model.config
        if not ids:
            return np.inf, np.zeros(config.vocab_size)
        padded = np.zeros(bucket(len(ids), config.context), np.int32)
        padded[: len(ids)] = ids
        nats, following = _cost_and_next(config, self.model.weights, padded, len(ids))
        return float(nats), np.asarray(following, np.float64)


@partial(compiled, static_argnums=0)
def _cost_and_next(
    config: Config, weights: Weights, ids: Int[Array, " pos"], length: Int[Array, ""]
) -> tuple[Float[Array, ""], Float[Array, " vocab"]]:
    logits = forward(config, weights, ids)
    nats = cross_entropy(logits[:-1], ids[1:]).sum(where=jnp.arange(1, len(ids)) < length)
    return nats, jax.nn.softmax(logits[length - 1])
