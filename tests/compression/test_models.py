"""Archives that a language model codes."""

import math
import shutil

import numpy as np
import pytest
import tokenizers
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tokenglass as tg
from tokenglass import TokenglassError
from tokenglass.compression import entropy, streams
from tokenglass.compression.archive import compress, decompress
from tokenglass.compression.packing import BareModel
from tokenglass.compression.predictor import Predictor
from tokenglass.compression.symbols import Splitter
from tokenglass.model.weights import by_name
from tokenglass.text.pretrained import PretrainedTokenizer

AWKWARD = [
    bytes(range(256)),
    b"caf\xe9 \xff\xed\xa0\x80",
    b"a\r\nb\r",
    b"<|endoftext|>",
    b" the dog",
]
AWKWARD += ["e\u0301 кошка 猫 🙂".encode()]
ANY_BYTES = st.lists(st.sampled_from(AWKWARD) | st.binary() | st.text().map(str.encode), max_size=4)


@pytest.fixture(scope="module")
def unseen():
    return tg.stories()[70_000:73_000]


@pytest.fixture(scope="module", params=["composes accents", "adds a space"])
def lossy(request, text, tmp_path_factory):
    """A tokenizer that lacks most bytes, and rewrites text before it splits it."""
    library = tokenizers.Tokenizer(tokenizers.models.BPE())
    if request.param == "composes accents":
        library.normalizer = tokenizers.normalizers.NFC()
        library.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        library.decoder = tokenizers.decoders.ByteLevel()
    else:
        library.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=200, special_tokens=["<|endoftext|>"])
    library.train_from_iterator([text[:5000], "é x\u0301"], trainer)
    folder = tmp_path_factory.mktemp("lossy")
    library.save(str(folder / "tokenizer.json"))
    return PretrainedTokenizer(folder, 0, 0)


@given(ANY_BYTES.map(b"".join))
@example("the dog ate the cafe\u0301 and the dog".encode())
@settings(max_examples=60)
def test_symbols_spell_any_bytes_whatever_the_tokenizer_does(lossy, data):
    pieces = [*map(lossy.piece, range(lossy.vocab_size))]
    symbols = Splitter(lossy, pieces, 1000).split(data).tolist()
    assert b"".join(bytes([s - 1000]) if s >= 1000 else pieces[s] for s in symbols) == data
    assert lossy.start_id not in symbols
    assert all(bytes([symbol - 1000]) not in pieces for symbol in symbols if symbol >= 1000)


def test_any_bytes_come_back_through_a_model(trained, lossy):
    """Below the blocks, so that storing the bytes as they are cannot stand in for coding them."""
    predictor = Predictor(trained.config, trained.weights)
    coders = []
    for tokenizer in (trained.tokenizer, lossy):
        bare = BareModel.of(trained._core._replace(tokenizer=tokenizer))
        coders.append(streams.StreamCoder(predictor, bare.pieces, bare.start_id, tokenizer))

    @given(ANY_BYTES.map(b"".join).filter(len))
    @example(b"".join(AWKWARD))
    @example(b"\xff\xfe")  # nothing but escapes
    @settings(max_examples=5)
    def check(data):
        for coder in coders:
            assert coder.decode(coder.encode(data, id), len(data), id) == data

    check()


def test_a_run_is_held_in_its_archive_at_little_cost(trained, unseen, tmp_path):
    run, data = shutil.copytree(trained.folder, tmp_path / "run"), unseen.encode()
    result = compress(data, model=run)
    shutil.rmtree(run)
    assert decompress(result.data).data == data

    coded = len(result.data) - result.model_bytes
    assert (result.method, result.holds) == ("model", "weights")
    assert result.bits_per_byte == 8 * coded / len(data)
    assert result.bits_per_byte_with_model == 8 * len(result.data) / len(data)
    framing = 36
    floats = trained.score(unseen).bits_per_byte
    assert 8 * (coded - framing) / len(data) == pytest.approx(floats, rel=0.02)
    assert result.model_bytes < trained.params

    times = result.break_even_bytes / len(data)
    assert times * coded + result.model_bytes == pytest.approx(
        times * result.rivals[0].bytes, abs=1
    )


def test_a_fingerprint_needs_the_very_same_model(run, trained, unseen, tmp_path):
    (tmp_path / "a").write_bytes(data := unseen[:500].encode())
    result = run("compress", "a", "--model", trained.folder, "--fingerprint", "--json").json
    assert result["archive_bytes"] < 250 < result["model_bytes"]
    assert "give --model" in run("decompress", "a.tg", "-o", "b").err
    embed = trained.weights["embed"]
    changed = trained._core._replace(weights=trained.weights | {"embed": embed.at[5, 5].add(1e-4)})
    with pytest.raises(TokenglassError, match="wrong model"):
        decompress("a.tg", "b", model=changed)
    assert not (tmp_path / "b").exists()
    assert run("decompress", "a.tg", "-o", "b", "--model", trained.folder).status == 0
    assert (tmp_path / "b").read_bytes() == data


def test_packing_keeps_the_model(random_model):
    bare = BareModel.of(random_model("gpt2")._core)
    again = BareModel.unpack(bare.pack())
    assert again._replace(weights=None) == bare._replace(weights=None)
    for name, weight in by_name(bare.weights).items():
        assert np.std(by_name(again.weights)[name] - weight) < 0.06 * np.std(weight)


def test_the_range_coder_uses_exactly_our_frequencies():
    """A decoder in Python's integers reads what constriction wrote."""
    random = np.random.default_rng(0)
    weights = (2.0 ** random.uniform(-5, 30, (400, 256))).astype(np.int64)
    choices, encoder = random.integers(256, size=400), entropy.Encoder()
    encoder.write(choices, weights)
    coded = encoder.finish()

    words = iter([*np.frombuffer(coded, "<u4").tolist(), 0, 0])
    point, width, bits = next(words) << 32 | next(words), 2**64 - 1, 0
    for choice, row in zip(choices, weights.tolist(), strict=True):
        counts = [1 + weight * (2**24 - 256) // sum(row) for weight in row]
        counts[row.index(max(row))] += 2**24 - sum(counts)
        unit = width >> 24
        point, width = point - unit * sum(counts[:choice]), unit * counts[choice]
        assert 0 <= point < width
        if width < 2**32:
            point, width = point << 32 | next(words), width << 32
        bits += 24 - math.log2(counts[choice])
    assert abs(len(coded) - bits / 8) < 12


@pytest.mark.hub
def test_smollm2_escapes_the_bytes_that_it_lacks():
    data = tg.stories()[:600].encode() + b"\x04\xf5\xff\r\n" + "e\u0301".encode()
    result = compress(data, model="HuggingFaceTB/SmolLM2-135M")
    assert (result.method, result.holds) == ("model", "name")
    assert result.archive_bytes < result.rivals[0].bytes
    assert decompress(result.data).data == data
