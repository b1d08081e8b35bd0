import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from tokenglass import TokenglassError
from tokenglass.inference import sampling
from tokenglass.inference.generation import Draft
from tokenglass.inference.sampling import Sampler, choose
from tokenglass.model.transformer import forward
from tokenglass.results.inference import Written

CHOOSERS = [jax.jit(lambda *arguments: choose(*arguments)) for _ in range(2)]  # compiled apart


@pytest.mark.parametrize(
    "sampler",
    [
        (1.0, 0, 1.0),
        (0.5, 7, 1.0),
        (2.0, 0, 0.6),
        (0.8, 20, 0.9),
        (1.0, 1, 1.0),
        (3.0, 70, 1.0),
        (1.0, 0, 1e-9),
        (1.0, 0, 1e-60),
    ],
)
@pytest.mark.parametrize("shortlisted", [False, True])
def test_draws_follow_the_odds_that_transformers_gives(sampler, shortlisted, monkeypatch):
    monkeypatch.setattr(sampling, "LARGE_VOCABULARY", 90 if shortlisted else 91)
    temperature, top_k, top_p = sampler
    logits = np.random.default_rng(0).normal(0, 2, (1, 90)).astype(np.float32)
    warped = TemperatureLogitsWarper(temperature)(None, torch.tensor(logits))
    warped = TopPLogitsWarper(top_p)(None, TopKLogitsWarper(top_k or 90)(None, warped))
    expected = warped.softmax(-1)[0].numpy()

    luck = np.linspace(0, 1 - 2**-24, 4000, dtype=np.float32)
    drawn = CHOOSERS[shortlisted](np.repeat(logits, len(luck), 0), Sampler(*sampler), luck)
    shares = np.bincount(drawn, minlength=90) / len(luck)
    np.testing.assert_allclose(shares, expected, atol=5e-4)
    assert not shares[expected == 0].any()


@pytest.mark.parametrize("prompt", ["", "Once upon a time", "The dog ran. " * 20])
def test_greedy_writing_equals_the_uncached_pass_even_past_the_context(any_model, prompt):
    config, tokenizer = any_model.config, any_model.tokenizer
    written = any_model.generate(prompt, tokens=70, temperature=0)
    uncached = jax.jit(forward, static_argnums=0)
    window, expected = [tokenizer.start_id, *tokenizer.encode(prompt)][-32:], []
    while len(expected) < 70:
        window = window if len(window) <= 32 else window[-17:]
        logits = uncached(config, any_model.weights, np.pad(window, (0, 32 - len(window))))
        token = int(logits[len(window) - 1].argmax())
        if token == tokenizer.start_id:
            break
        window, expected = [*window, token], [*expected, token]
    assert written.ids == expected


def test_a_prompt_that_is_read_in_several_parts(random_model, text):
    model = random_model("llama", context=2048)
    prompt = text[:2600]
    assert len(model.tokenizer.encode(prompt)) > 1024
    assert model.generate(prompt, tokens=1, temperature=0).ids == [
        model.trace(prompt, only="embed").next[0].id
    ]


def test_seeds_and_samples(trained):
    three = trained.generate("The", tokens=50, seed=1, samples=3)
    assert len({sample.text for sample in three.samples}) == 3
    assert (
        trained.generate("The", tokens=50, seed=1).text
        == three.text
        == trained.tokenizer.decode(three.ids)
    )
    assert trained.generate("The", tokens=20, seed=1).ids == three.ids[:20]
    unseeded = trained.generate("The", tokens=50)
    assert (
        trained.generate("The", tokens=50, seed=unseeded.seed).text == unseeded.text != three.text
    )
    assert trained.generate(tokens=0).text == ""


def test_each_sample_continues_the_prompt_that_was_read_once(random_model):
    model = random_model("llama")
    alone = model.generate("The dog ran to the", tokens=40, temperature=0).ids
    together = model.generate("The dog ran to the", tokens=40, temperature=0, samples=3)
    assert [sample.ids for sample in together.samples] == [alone] * 3


def test_a_stop_string_across_tokens_is_never_streamed(trained):
    whole = trained.generate("The", tokens=60, seed=2).text
    stop = whole[40:52]
    *pieces, result = trained.stream("The", tokens=60, seed=2, stop=["never said", stop])
    assert all(isinstance(piece, Written) for piece in pieces)
    assert "".join(piece.text for piece in pieces) == result.text == whole[: whole.index(stop)]
    assert result.samples[0].ending == "stop"


def test_the_stream_holds_back_half_characters_and_half_stops(tokenizer):
    draft, released = Draft(tokenizer, ["<end>"]), []
    for byte in "你<e🙂<end>x".encode():
        draft.extend([byte])
        released.append(draft.release())
    assert [text for text in released if text] == ["你", "<e🙂"]


def test_a_probe_steers_and_the_end_token_ends(trained):
    favourite = ord("z")

    def probe(name, x):
        return x.at[:, favourite].add(1000) if name == "logits" else x

    assert trained.generate("The dog", tokens=4, probe=probe).text == "zzzz"
    favourite = trained.tokenizer.start_id  # the probe is read afresh, not from a cache
    (sample,) = trained.generate("The dog", tokens=4, probe=probe).samples
    assert (sample.text, sample.ids, sample.ending) == ("", [], "end")


def test_a_faulty_probe_is_explained(trained):
    for probe, complaint in [
        (lambda name, x: None, "returned None for embed"),
        (lambda name, x: jnp.zeros(3), r"returned \(3,\)"),
        (lambda name, x: np.asarray(x), "use jax.numpy"),
    ]:
        with pytest.raises(TokenglassError, match=complaint):
            trained.generate("The dog", tokens=2, probe=probe)
