"""An archive that has been tampered with gives the original or one clear line, and quickly.

The checksum stops nearly everything, so most cases are sealed again, to reach what lies behind it.
TOKENGLASS_FUZZ=20 makes the pass twenty times as long.
"""

import io
import json
import os
import random
import tracemalloc
import zlib
from dataclasses import replace
from pathlib import Path

import pytest

from tokenglass import TokenglassError
from tokenglass.compression import layout
from tokenglass.compression.archive import decompress
from tokenglass.compression.binary import read_varint, varint
from tokenglass.compression.packing import SWITCHES
from tokenglass.compression.predictor import Predictor
from tokenglass.model.exact.tables import rotations

pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.usefixtures("hub_cache"),
]

STORED = Path(__file__).parents[1] / "stored" / "archives" / "version-1"
ORIGINAL = (STORED / "original").read_bytes()
TIMES = int(os.environ.get("TOKENGLASS_FUZZ", 1))
EXTREMES = [0, 1, 127, 128, 255, 1 << 20, 1 << 23, 1 << 31, 1 << 62, 1 << 70]
STRANGE = [None, -1, 0, 0.5, 1e-300, 1e300, float("nan"), 10**9, 10**30, "x", [], [0, 1, 1, 0], {}]


class DecodingBeganError(Exception):
    """Each new shape of model or plan would compile for seconds, so most cases end here."""


@pytest.fixture
def no_decoding(monkeypatch):
    def prepare(self, config, weights):
        rotations(replace(config, context=2))

    def walk(self, inputs, is_known):
        assert len(inputs) <= 256 and inputs.shape[1] <= 1024
        raise DecodingBeganError

    monkeypatch.setattr(Predictor, "__init__", prepare)
    monkeypatch.setattr(Predictor, "bytes_a_stream", 1)
    monkeypatch.setattr(Predictor, "walk", walk)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "output").mkdir()
    return tmp_path / "output"


def stored(name):
    return (STORED / f"{name}.tg").read_bytes()


def sealed(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


def parts(name):
    header = layout.read_header(file := io.BytesIO(stored(name)), name)
    block, *_ = layout.read_blocks(file, header.size)
    return header, block, file.read(8)


def joined(header, block, digest):
    layout.write_header(file := io.BytesIO(), header)
    layout.write_block(file, block)
    return sealed(file.getvalue() + digest)


def mutated(data, dice):
    """Headers are at the start, so it is hit more often."""
    at = dice.randrange(min(len(data), dice.choice([16, len(data)])))
    new, lost = dice.choice(
        [
            (bytes([data[at] ^ 1 << dice.randrange(8)]), 1),
            (varint(dice.choice(EXTREMES)), dice.randrange(3)),
            (dice.randbytes(dice.randrange(9)), dice.randrange(9)),
            (bytes(64), 64),
            (b"", len(data)),
        ]
    )
    return data[:at] + new + data[at + lost :]


def outcome(archive, folder, **options):
    out = folder / "out"
    try:
        decompress(archive, out, **options)
    except TokenglassError as error:
        assert "\n" not in str(error) and not any(folder.iterdir())
        return str(error)
    except DecodingBeganError:
        return "decoding"
    assert out.read_bytes() == ORIGINAL
    out.unlink()
    return "opened"


@pytest.mark.parametrize("name", ["learned", "gpt2", "fingerprint", "hub"])
def test_an_accident_is_named_before_any_decoding(name, folder):
    dice, archive, events = random.Random(name), stored(name), []
    for _ in range(150 * TIMES):
        if (changed := mutated(archive, dice)) != archive:
            told = outcome(changed, folder, on_event=events.append)
            assert "damaged" in told or "not a tokenglass archive" in told
    assert not events


def test_a_self_contained_archive_sealed_again(folder):
    dice, body = random.Random(0), stored("learned")[:-4]
    outcomes = [outcome(sealed(mutated(body, dice)), folder) for _ in range(100 * TIMES)]
    assert sum("damaged" in told for told in outcomes) > len(outcomes) / 2


def test_a_few_bytes_that_claim_megabytes_are_given_up_at_once(folder):
    header, block, digest = parts("learned")
    events, size = [], layout.LARGEST_BLOCK
    archive = joined(header._replace(size=size), block._replace(size=size), digest)
    assert "damaged" in outcome(archive, folder, on_event=events.append)
    assert max(event.done for event in events) < size / 20


@pytest.mark.parametrize("name", ["llama", "fingerprint", "hub"])
def test_a_models_field_and_plan_sealed_again(name, folder, no_decoding):
    dice, (header, block, digest), outcomes = random.Random(name), parts(name), set()
    options = {"model": STORED / "model"} if name == "fingerprint" else {}
    for _ in range(30 * TIMES):
        for archive in (
            joined(header._replace(model=mutated(header.model, dice)), block, digest),
            joined(header, block._replace(payload=mutated(block.payload, dice)), digest),
        ):
            outcomes.add(outcome(archive, folder, **options))
    assert "decoding" in outcomes and any("damaged" in told for told in outcomes)


@pytest.mark.parametrize("switch", SWITCHES)
def test_a_model_that_describes_itself_falsely(switch, folder, no_decoding):
    header, block, digest = parts("llama")
    packed = io.BytesIO(header.model)
    line, pieces = zlib.decompress(packed.read(read_varint(packed))).split(b"\n", 1)
    switches, weights = dict(zip(SWITCHES, json.loads(line), strict=True)), packed.read()
    for value in STRANGE:
        line = json.dumps([*(switches | {switch: value}).values()]).encode()
        description = zlib.compress(line + b"\n" + pieces)
        model = varint(len(description)) + description + weights
        tracemalloc.start()
        told = outcome(joined(header._replace(model=model), block, digest), folder)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert ("damaged" in told or told == "decoding") and peak < 20e6, value


def test_a_models_code_sealed_again(folder):
    dice, (header, block, digest) = random.Random(0), parts("gpt2")
    for _ in range(3 * TIMES):
        code = block.payload[:8] + mutated(block.payload[8:], dice)
        told = outcome(joined(header, block._replace(payload=code), digest), folder)
        assert "damaged" in told or told == "opened"
