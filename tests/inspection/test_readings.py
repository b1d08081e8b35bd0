import json

import jax
import numpy as np
import pytest
import safetensors
import torch
import transformers

from tokenglass import TokenglassError

TEXT = "The dog bit the man."


def test_the_activations_fit_together(any_model):
    trace, config = any_model.trace(TEXT), any_model.config
    sizes = dict.fromkeys(("pos", "query", "key"), len(trace.ids)) | vars(config)
    sizes |= {"head": config.heads, "kv_head": config.kv_heads, "vocab": config.vocab_size}
    for name, array in trace.items():
        assert type(array) is np.ndarray
        assert array.shape == tuple(sizes[axis] for axis in trace.axes[name])

    def at(*names):
        return next(trace[f"blocks.1.{name}"] for name in names if f"blocks.1.{name}" in trace)

    def close(a, b):
        np.testing.assert_allclose(a, b, atol=1e-4)

    group = config.heads // config.kv_heads
    close(
        at("raw_scores"),
        at("rot_q", "q_norm", "q") @ at("rot_k", "k_norm", "k").repeat(group, 0).mT,
    )
    close(
        at("scores"),
        np.where(np.tri(len(trace.ids)), at("raw_scores") / config.head_width**0.5, -np.inf),
    )
    close(at("pattern"), torch.tensor(at("scores")).softmax(-1))
    close(at("z"), at("pattern") @ at("v").repeat(group, 0))
    close(
        at("attn_out"),
        at("result").sum(0) + any_model.weights["blocks"][1]["attn"]["output"].get("bias", 0),
    )
    if config.norm_place == "before":
        close(at("resid_post"), at("resid_pre") + at("attn_out") + at("mlp_out"))


def test_only_some_and_saving(trained, tmp_path):
    trace = trained.trace(TEXT, only=["pattern", "blocks.1.mlp_p*"])
    assert list(trace) == [
        "blocks.0.pattern",
        "blocks.1.pattern",
        "blocks.1.mlp_pre",
        "blocks.1.mlp_post",
    ]
    trace.save(tmp_path / "t.safetensors")
    with safetensors.safe_open(tmp_path / "t.safetensors", "np") as saved:
        assert all(np.array_equal(saved.get_tensor(name), trace[name]) for name in trace)
        assert json.loads(saved.metadata()["tokenglass"])["tokens"] == trace.tokens
    with pytest.raises(KeyError, match=r"try blocks\.1\.pattern"):
        trace["blocks.1.patern"]
    with pytest.raises(TokenglassError, match=r"'blocks\.2\.z'.*from 0 to 1"):
        trained.trace(TEXT, only="blocks.2.z")


def test_a_probe_in_a_trace_may_be_plain_numpy(trained):
    def silence(site):
        def probe(name, x):
            if name != f"blocks.0.{site}":
                return x
            x = np.array(x)
            x[1] = 0
            return x

        return trained.trace(TEXT, probe=probe)

    by_z, by_result = silence("z"), silence("result")
    assert not by_z["blocks.0.result"][1].any()
    np.testing.assert_allclose(by_z["logits"], by_result["logits"], atol=1e-4)
    assert not np.allclose(by_z["logits"], trained.trace(TEXT)["logits"], atol=1e-2)


def test_the_lens_and_the_contrast_against_transformers(random_model):
    ours = random_model()
    theirs = transformers.AutoModelForCausalLM.from_pretrained(ours.folder).requires_grad_(False)
    final_norm, theirs.transformer.ln_f = theirs.transformer.ln_f, torch.nn.Identity()

    def stream(text):
        ids = torch.tensor([[256, *ours.tokenizer.encode(text)]])
        return torch.cat(theirs(ids, output_hidden_states=True).hidden_states)

    lens, best = ours.lens(TEXT), theirs.lm_head(final_norm(stream(TEXT))).softmax(-1).topk(5)
    assert np.array_equal(lens.top_ids, best.indices)
    np.testing.assert_allclose(lens.top_probabilities, best.values, atol=1e-5)
    np.testing.assert_allclose(lens.stream_size, stream(TEXT).norm(dim=-1), rtol=1e-4)

    other = "The man bit the dog."
    contrast = ours.contrast(TEXT, other)
    assert contrast.words == ["The", "dog", "bit", "the", "man"]
    here, there = (
        len(ours.tokenizer.encode(start)) for start in ("The dog", "The man bit the dog")
    )
    expected = torch.cosine_similarity(stream(TEXT)[:, here], stream(other)[:, there])
    np.testing.assert_allclose(contrast.cosines[1], expected, atol=1e-5)
    np.testing.assert_allclose(
        ours.contrast(TEXT, other, word="DOG").cosines, [expected], atol=1e-5
    )


@pytest.mark.parametrize("versus", [None, " she"])
def test_the_parts_of_a_logit_sum_to_it(any_model, versus):
    parts = any_model.attribute(TEXT, target=" he", versus=versus)
    logits, encode = any_model.trace(TEXT, only="logits")["logits"][-1], any_model.tokenizer.encode
    whole = logits[encode(" he")[0]] - (logits[encode(versus)[0]] if versus else 0)
    assert parts.total == pytest.approx(whole, abs=1e-4)
    assert parts.embedding + parts.heads.sum() + parts.mlps.sum() + parts.biases == pytest.approx(
        whole, abs=1e-4
    )


def test_a_head_that_writes_nothing_gets_no_credit(random_model):
    model = random_model()
    output = model.weights["blocks"][1]["attn"]["output"]
    output["matrix"] = output["matrix"].at[16:24].set(0)
    assert np.argwhere(model.attribute(TEXT).heads == 0).tolist() == [[1, 2]]


def test_planted_heads_are_found(random_model):
    """Positions are one-hot, so a query can be wired to look any fixed distance back."""
    model = random_model(
        context=31, norm="rms", norm_gains=False, biases="none", head_width=32, layers=1
    )
    model.weights.update(embed=0 * model.weights["embed"], pos_embed=jax.numpy.eye(31, 32))
    attn = model.weights["blocks"][0]["attn"]
    attn["key"]["matrix"] = jax.numpy.tile(jax.numpy.eye(32), 4)
    attn["query"]["matrix"] = jax.numpy.hstack([5 * np.eye(32, k=-back) for back in (0, 14, 1, 15)])
    scores = model.head_scores()
    np.testing.assert_allclose(scores.previous_token, [[0, 0, 1, 0]], atol=0.1)
    np.testing.assert_allclose(scores.induction, [[0, 1, 0, 0]], atol=0.05)


def test_weights_by_part(random_model):
    assert random_model(tied=False).anatomy().parts == {
        "embedding": 457 * 32,
        "positions": 32 * 32,
        "attention": 2 * 4 * (32 * 32 + 32),
        "MLPs": 2 * (2 * 32 * 48 + 48 + 32),
        "norms": 5 * 2 * 32,
        "output": 457 * 32,
    }


def test_nearest_builds_its_table_once_until_it_is_replaced(random_model, monkeypatch):
    model, built = random_model(), []
    build = model.vectors
    monkeypatch.setattr(model, "vectors", lambda: built.append(1) or build())
    assert model.nearest("#97").neighbours[0].word != "b"
    model.nearest("c")
    assert len(built) == 1
    table = model.weights["embed"]
    model.weights["embed"] = table.at[ord("b")].set(2 * table[ord("a")])
    assert model.nearest("#97").neighbours[0].word == "b"
