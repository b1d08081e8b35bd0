"""Predict a bit, code it, learn from it. Encoder and decoder run this same loop."""

import numpy as np

from tokenglass.compression.binary import expect
from tokenglass.compression.blocks import OnShare
from tokenglass.compression.layout import LARGEST_BLOCK
from tokenglass.compression.learner.coder import (
    Coder,
    code_bit,
    finish,
    has_run_dry,
    new_decoder,
    new_encoder,
)
from tokenglass.compression.learner.contexts import Contexts, look_back, new_contexts
from tokenglass.compression.learner.counts import (
    Counts,
    count,
    counted_odds,
    find_slots,
    new_counts,
)
from tokenglass.compression.learner.mixer import Mixer, mix, new_mixer, teach_mixer
from tokenglass.compression.learner.network import (
    Network,
    embed,
    network_odds,
    new_network,
    teach_embeddings,
    teach_readers,
)
from tokenglass.compression.learner.odds import ONE, Whole, squash
from tokenglass.compression.learner.repeats import (
    Repeats,
    count_repeat,
    new_repeats,
    repeat_odds,
    repeated_byte,
)
from tokenglass.text.kernels import bare_kernel

STRIDE = 1 << 15  # bytes between reports of progress


class Learner:
    """Each block is learned afresh, in tables that are sized to it."""

    block_size = LARGEST_BLOCK

    def encode(self, block: bytes, on_share: OnShare) -> bytes:
        """If the code is longer than the block, it is cut off there, and is of no use."""
        coder = new_encoder(len(block))
        _run(coder, block, on_share)
        return finish(coder)

    def decode(self, coded: bytes, size: int, on_share: OnShare) -> bytes:
        return _run(new_decoder(coded), bytes(size), on_share)


def _run(coder: Coder, block: bytes, on_share: OnShare) -> bytes:
    size = len(block)
    # Predictions read `data`, which holds only the past, so the encoder cannot peek.
    source, data = np.frombuffer(block, np.uint8), np.zeros(size, np.uint8)
    parts = new_contexts(), new_counts(size), new_repeats(size), new_network(size), new_mixer()
    for start in range(0, size, STRIDE):
        end = min(start + STRIDE, size)
        _code_bytes(coder, source, data, start, end, *parts)
        expect(not has_run_dry(coder))
        on_share(end / size)
    return data.tobytes()


@bare_kernel
def _code_bytes(
    coder: Coder,
    source: Whole,
    data: Whole,
    start: int,
    end: int,
    contexts: Contexts,
    counts: Counts,
    repeats: Repeats,
    network: Network,
    mixer: Mixer,
) -> None:
    opinions, situations = mixer.opinions, mixer.situations
    for at in range(start, end):
        repeated = repeated_byte(repeats, data, at)
        look_back(contexts, data, at, repeated)
        embed(network, contexts.embedded)
        last_byte, word = contexts.counted[1], contexts.counted[7]

        partial = node = 1  # the bits so far of this byte and of this nibble, after a leading 1
        for shift in range(7, -1, -1):
            if shift % 4 == 3:
                find_slots(counts, contexts.counted, partial)
                node = 1
            still_repeats = (repeated | 256) >> shift + 1 == partial
            length, expected = repeats.current[1] if still_repeats else 0, repeated >> shift & 1

            known = counted_odds(counts, node, opinions)
            neural = network_odds(network, last_byte, word, partial)
            opinions[-4], opinions[-3] = neural, squash(neural) - ONE // 2 >> 6
            opinions[-2], opinions[-1] = repeat_odds(repeats, length, expected), 256
            situations[0], situations[1] = partial, last_byte
            situations[2], situations[3] = known << 3 | shift, (length + 3) >> 2 << 1 | expected
            probability = mix(mixer)

            bit = code_bit(coder, probability, np.int64(source[at]) >> shift & 1)

            teach_mixer(mixer, probability, bit)
            teach_readers(network, bit * ONE - squash(neural))
            count(counts, node, bit)
            count_repeat(repeats, length, expected, bit)
            partial, node = partial << 1 | bit, node << 1 | bit
        teach_embeddings(network)
        data[at] = partial & 0xFF
