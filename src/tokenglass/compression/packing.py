"""A model as an archive sees it: only what decoding needs, as a fingerprint or packed small."""

import hashlib
import io
import json
import math
import zlib
from typing import NamedTuple, Self

import numpy as np

from tokenglass.compression.binary import (
    DamageError,
    expect,
    read_exactly,
    read_varint,
    varint,
)
from tokenglass.model.config import Config, RotaryStretch
from tokenglass.model.exact.weights import require_sound
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import Weights, blueprint, by_name, nested_like
from tokenglass.store.damage import SYMPTOMS, sound_config

FINGERPRINT_BYTES = 16
FINENESS = 6  # steps to a typical weight, which comes to under 5 bits for each
# Spelled out, so that a switch added later changes no fingerprint.
SWITCHES = (
    "vocab_size", "context", "layers", "width", "heads", "kv_heads", "head_width", "mlp_width",
    "positions", "norm", "norm_gains", "norm_place", "embed_norm", "qk_norm", "mlp", "biases",
    "tied", "norm_eps", "rotary_base", "rotary_stretch",
)  # fmt: skip


class BareModel(NamedTuple):
    config: Config
    weights: Weights
    pieces: list[bytes]  # the bytes of each id
    start_id: int

    @classmethod
    def of(cls, model: LanguageModel) -> Self:
        tokenizer = model.tokenizer
        spare = [b""] * (model.config.vocab_size - tokenizer.vocab_size)
        pieces = [*map(tokenizer.piece, range(tokenizer.vocab_size)), *spare]
        return cls(model.config, model.weights, pieces, tokenizer.start_id)

    def fingerprint(self) -> bytes:
        digest = hashlib.sha256(self._description())
        for _, weight in sorted(by_name(self.weights).items()):
            digest.update(np.ascontiguousarray(weight, "<f4").data)
        return digest.digest()[:FINGERPRINT_BYTES]

    def pack(self) -> bytes:
        """The weights are rounded, and it is the rounded model that does the coding."""
        description = zlib.compress(self._description(), 9)
        packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # weights have no repeats to find
        parts = [varint(len(description)), description]
        for name, weight in sorted(by_name(self.weights).items()):
            parts += map(packer.compress, _rounded(np.asarray(weight), _axis(name)))
        return b"".join([*parts, packer.flush()])

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        try:
            file = io.BytesIO(packed)
            described = io.BytesIO(zlib.decompress(read_exactly(file, read_varint(file))))
            config = _read_config(described.readline())
            start_id = read_varint(described, config.vocab_size - 1)
            lengths = [read_varint(described) for _ in range(config.vocab_size)]
            pieces = [read_exactly(described, length) for length in lengths]
            numbers = io.BytesIO(zlib.decompress(file.read()))
            plan = blueprint(config)
            named = {
                name: _restored(numbers, weight.shape, _axis(name))
                for name, weight in sorted(by_name(plan).items())
            }
            weights = nested_like(plan, named)
            require_sound(weights)
        except (*SYMPTOMS, zlib.error):
            raise DamageError from None
        return cls(config, weights, pieces, start_id)

    def _description(self) -> bytes:
        switches = json.dumps([getattr(self.config, name) for name in SWITCHES])
        lengths = varint(self.start_id, *map(len, self.pieces))
        return b"".join([switches.encode(), b"\n", lengths, *self.pieces])


def _read_config(line: bytes) -> Config:
    switches = dict(zip(SWITCHES, json.loads(line), strict=True))
    stretch = switches.pop("rotary_stretch")
    stretch = None if stretch is None else RotaryStretch(*stretch)
    config = sound_config(**switches, rotary_stretch=stretch)
    # Exact arithmetic has room for rotations of up to a radian a position.
    expect(config.rotary_base >= 1 and (stretch is None or stretch.factor >= 1))
    expect(stretch is None or stretch.low_freq_factor != stretch.high_freq_factor)
    return config


def _axis(name: str) -> int:
    """Along which weights share a step: those of one output, or of one token."""
    return 0 if name.endswith("matrix") else 1


def _rounded(weight: np.ndarray, axis: int) -> list[bytes]:
    if weight.ndim == 1:  # gains and biases are few
        return [weight.astype("<f2").tobytes()]
    typical = np.sqrt(np.square(weight).mean(axis, keepdims=True))
    step = np.maximum(typical / FINENESS, abs(weight).max(axis, keepdims=True) / 126)
    step = np.maximum(step, 2.0**-14).astype("<f2")
    return [step.tobytes(), np.rint(weight / step).astype(np.int8).tobytes()]


def _restored(file: io.BytesIO, shape: tuple[int, ...], axis: int) -> np.ndarray:
    """8 bits times float16's 11 fit a float32, so nothing rounds."""

    def read(kind: str, *shape: int) -> np.ndarray:
        data = read_exactly(file, np.dtype(kind).itemsize * math.prod(shape))
        return np.frombuffer(data, kind).reshape(shape).astype(np.float32)

    if len(shape) == 1:
        return read("<f2", *shape)
    steps = read("<f2", shape[1 - axis])
    expect(np.isfinite(steps).all())
    return np.expand_dims(steps, axis) * read("i1", *shape)
