"""Sweeps against the slow way: one hook at a time on the model in `transformers`."""

import numpy as np
import pytest
import torch
import transformers

from tokenglass import TokenglassError

CLEAN, CORRUPTED = "The girl said that", "The boy said that"


@pytest.fixture(scope="module")
def ours(random_model):
    return random_model("llama", layers=3)


@pytest.fixture(scope="module")
def hooked(ours):
    model = transformers.AutoModelForCausalLM.from_pretrained(ours.folder).requires_grad_(False)

    def run(text, change=lambda layer, site, x: x):
        def on_input(layer, site):
            return lambda _, inputs: (change(layer, site, inputs[0][0].clone())[None], *inputs[1:])

        def on_output(layer, site):
            return lambda _, inputs, output: change(layer, site, output[0].clone())[None]

        hooks = []
        for layer, block in enumerate(model.model.layers):
            hooks += [
                block.register_forward_pre_hook(on_input(layer, "position")),
                block.self_attn.o_proj.register_forward_pre_hook(on_input(layer, "head")),
                block.self_attn.o_proj.register_forward_hook(on_output(layer, "attn")),
                block.mlp.register_forward_hook(on_output(layer, "mlp")),
            ]
        logits = model(torch.tensor([[256, *ours.tokenizer.encode(text)]])).logits[0, -1]
        for hook in hooks:
            hook.remove()
        return logits

    return run


def replacing(by, at_layer, part, values):
    place = {"head": np.s_[:, 8 * part : 8 * part + 8], "position": part}.get(by, ...)

    def change(layer, site, x):
        if layer == at_layer and (site == by or (by == "block" and site in ("attn", "mlp"))):
            x[place] = values(layer, site)[place]
        return x

    return change


def recorded(hooked, text):
    seen = {}
    hooked(text, lambda layer, site, x: seen.setdefault((layer, site), x))
    return lambda layer, site: seen[layer, site]


@pytest.mark.parametrize("by", ["head", "mlp", "block"])
@pytest.mark.parametrize("how", ["zero", "mean"])
def test_ablation(ours, hooked, by, how):
    seen, (target,) = recorded(hooked, CLEAN), ours.tokenizer.encode(" she")

    def values(layer, site):
        x = seen(layer, site)
        return 0 * x if how == "zero" else torch.cat([x[:1], x[1:].mean(0).expand_as(x[1:])])

    result = ours.ablate(CLEAN, by=by, how=how, target=" she")
    assert result.effects.shape == (3, 4 if by == "head" else 1)
    assert result.baseline == pytest.approx(hooked(CLEAN).log_softmax(-1)[target].item(), abs=1e-4)
    for (layer, part), effect in np.ndenumerate(result.effects):
        expected = hooked(CLEAN, replacing(by, layer, part, values)).log_softmax(-1)[target].item()
        assert result.baseline + effect == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("by", ["head", "mlp", "block", "position"])
def test_patching(ours, hooked, by):
    (she,), (he,) = ours.tokenizer.encode_all([" she", " he"])
    result = ours.patch(CLEAN, CORRUPTED, by=by, target=" she", versus=" he")
    assert result.clean == pytest.approx(float(hooked(CLEAN)[she] - hooked(CLEAN)[he]), abs=1e-4)
    for (layer, part), effect in np.ndenumerate(result.effects):
        logits = hooked(CORRUPTED, replacing(by, layer, part, recorded(hooked, CLEAN)))
        assert result.baseline + effect == pytest.approx(float(logits[she] - logits[he]), abs=1e-4)


def test_positions_in_several_batches(ours):
    padding = " and she" * 11
    result = ours.patch(padding + CLEAN, padding + CORRUPTED, by="position")
    differs = np.array(result.tokens) != np.array(result.clean_tokens)
    assert differs.sum() == 1
    assert len(differs) > 24
    np.testing.assert_allclose(
        result.effects[0], differs * (result.clean - result.baseline), atol=1e-4
    )


def test_several_parts_together(ours, hooked):
    def change(layer, site, x):
        for by, at, part in (("head", 0, 1), ("head", 0, 3), ("mlp", 2, 0)):
            x = replacing(by, at, part, lambda *_, x=x: 0 * x)(layer, site, x)
        return x

    result = ours.ablate(CLEAN, parts=["0.1", "0.3", "2.mlp"])
    expected = hooked(CLEAN, change).softmax(-1)
    assert np.exp(result.baseline + result.effect) == pytest.approx(
        expected[result.before[0].id].item(), abs=1e-5
    )
    assert result.after[0].id == expected.argmax()
    assert ours.ablate(CLEAN, layer=1, head=2).effect == pytest.approx(
        ours.ablate(CLEAN).effects[1, 2], abs=1e-4
    )


def test_bad_requests_say_what_would_work(ours):
    for request, complaint in [
        (lambda: ours.ablate(CLEAN, layer=3), "no layer 3: choose from 0 to 2"),
        (lambda: ours.ablate(CLEAN, layer=0, head=-1), "no head -1: choose from 0 to 3"),
        (lambda: ours.ablate(CLEAN, parts="first"), "1.2 for a head"),
        (lambda: ours.ablate(CLEAN, target="girl"), "tokens.*' girl', with the space, would work"),
        (lambda: ours.ablate(CLEAN, target=" zebra"), "its first"),
        (lambda: ours.patch(CLEAN, "The"), r"clean prompt has \d tokens and the corrupted one 1"),
        (lambda: ours.trace(CLEAN * 20), "reads only 31"),
        (lambda: ours.contrast("a", "b"), "no word in common"),
    ]:
        with pytest.raises(TokenglassError, match=complaint):
            request()
