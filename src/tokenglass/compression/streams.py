"""Codes bytes with a language model: its tokens are cut into streams that advance side by side."""

import io
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from tokenglass.compression import entropy
from tokenglass.compression.binary import expect, read_varint, varint
from tokenglass.compression.blocks import OnShare
from tokenglass.compression.predictor import GROUP, Predictor
from tokenglass.compression.symbols import Splitter
from tokenglass.hardware import require_memory
from tokenglass.text.vocabulary import Vocabulary

# Each stream starts knowing nothing, so longer ones are smaller; but decoding is a step a token.
STREAM_LENGTH, MOST_STREAMS, CACHE_BYTES = 1024, 256, 1.2e9


class Plan(NamedTuple):
    tokens: int
    escapes: int
    batches: int
    streams: int  # in each batch

    @property
    def length(self) -> int:
        """Of each stream."""
        return math.ceil(self.tokens / (self.batches * self.streams))


class StreamCoder:
    block_size = 1 << 20

    def __init__(
        self,
        predictor: Predictor,
        pieces: Sequence[bytes],
        start_id: int,
        tokenizer: Vocabulary | None = None,  # only encoding needs one
    ) -> None:
        self.predictor, self.start_id, self.tokenizer = predictor, start_id, tokenizer
        self.pieces = pieces
        # The escapes are one more group. In an escape's place, the model reads a question mark.
        self.first_escape = len(pieces) + -len(pieces) % GROUP
        self.stand_in = pieces.index(b"?") if b"?" in pieces else start_id
        known = set(pieces)
        self.lacking = np.array([bytes([byte]) not in known for byte in range(256)], np.int32)

    def encode(self, block: bytes, on_share: OnShare) -> bytes:
        assert self.tokenizer
        symbols = Splitter(self.tokenizer, self.pieces, self.first_escape).split(block)
        streams = math.ceil(len(symbols) / STREAM_LENGTH)
        most = np.clip(CACHE_BYTES // self.predictor.bytes_a_stream, 1, MOST_STREAMS)
        batches = math.ceil(streams / most)
        escapes = int((symbols >= self.first_escape).sum())
        plan = Plan(len(symbols), escapes, batches, math.ceil(streams / batches))
        encoder = entropy.Encoder()
        for places, groups, members in self._steps(plan, symbols, True, on_share):
            group, member = np.divmod(symbols[places], GROUP)
            encoder.write(group, groups)
            encoder.write(member, self._members_of(group, members))
        return varint(*plan) + encoder.finish()

    def decode(self, coded: bytes, size: int, on_share: OnShare) -> bytes:
        file = io.BytesIO(coded)
        plan = Plan(*(read_varint(file, 2 * size) for _ in Plan._fields))
        expect(plan.escapes <= plan.tokens and 0 < plan.batches * plan.streams <= plan.tokens)
        expect(size <= self.block_size and plan.streams <= MOST_STREAMS)
        expect(plan.length <= STREAM_LENGTH)
        decoder, symbols = entropy.Decoder(file.read()), np.zeros(plan.tokens, np.int32)
        for places, groups, members in self._steps(plan, symbols, False, on_share):
            group = decoder.read(groups)
            symbols[places] = GROUP * group + decoder.read(self._members_of(group, members))
        spare = [b""] * (self.first_escape - len(self.pieces))
        pieces = [*self.pieces, *spare, *(bytes([byte]) for byte in range(256))]
        spelled = [pieces[symbol] for symbol in symbols.tolist()]
        expect(sum(map(len, spelled)) == size)
        return b"".join(spelled)

    def _steps(
        self, plan: Plan, symbols: Int[np.ndarray, " token"], is_known: bool, on_share: OnShare
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yields which symbols come next, one for each stream, with the odds of their groups and
        members. A decoder fills those symbols in before it asks for more."""
        require_memory(
            plan.streams * self.predictor.bytes_a_stream, "This archive", "use a larger machine"
        )
        length = plan.length
        layout = np.arange(plan.batches * plan.streams * length).reshape(-1, plan.streams, length)
        escape = entropy.TOTAL * plan.escapes // plan.tokens

        def as_read(places: np.ndarray) -> np.ndarray:
            found = symbols.take(places, mode="clip")
            return np.where(found < len(self.pieces), found, self.stand_in)

        for batch, places in enumerate(layout):
            inputs = np.full(places.shape, self.start_id, np.int32)
            inputs[:, 1:] = as_read(places[:, :-1])
            for step, odds in enumerate(self.predictor.walk(inputs, is_known)):
                now = places[places[:, step] < plan.tokens, step]  # the last streams may end early
                if len(now):
                    groups = entropy.shares(odds.groups[: len(now)], entropy.TOTAL - escape)
                    yield now, np.column_stack([groups, np.full(len(now), escape)]), odds.members
                if step + 1 < length:
                    inputs[:, step + 1] = as_read(places[:, step])
                on_share((batch + (step + 1) / length) / plan.batches)

    def _members_of(self, groups: entropy.Choices, members: np.ndarray) -> entropy.Weights:
        last = members.shape[1] - 1
        chosen = members[np.arange(len(groups)), np.minimum(groups, last)]
        return np.where(groups[:, None] > last, self.lacking, chosen)
