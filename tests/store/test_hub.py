"""Real pretrained models against `transformers`, and against what is known of GPT-2."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

import tokenglass as tg
from tokenglass import TokenglassError

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"
FOREIGN = "Der Hund läuft über die Straße. Кошка спит на окне. 今天天气很好。 ¿Dónde está? 🙂\n"
IOI = "When Mary and John went to the store, John gave a drink to"


@pytest.mark.hub
@pytest.mark.parametrize("name", [GPT2, SMOL])
def test_losses_and_attention_on_500_tokens(name):
    ours, text = tg.load(name), FOREIGN * 2 + tg.stories()[:1600]
    ids = transformers.AutoTokenizer.from_pretrained(name)(text, add_special_tokens=False).input_ids
    score = ours.score(text)
    assert [token.id for token in score.tokens] == ids
    assert "".join(token.text for token in score.tokens) == text
    assert len(ids) >= 500

    theirs = transformers.AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.float32, attn_implementation="eager"
    )
    with torch.no_grad():
        output = theirs(torch.tensor([[theirs.config.bos_token_id, *ids]]), output_attentions=True)
    nats = torch.nn.functional.cross_entropy(
        output.logits[0, :-1], torch.tensor(ids), reduction="none"
    )
    np.testing.assert_allclose(score.nats, nats, atol=1e-3)
    for pattern, expected in zip(
        ours.trace(text, only="pattern").values(), output.attentions, strict=True
    ):
        assert np.abs(pattern - expected[0].numpy()).max() < 1e-3


@pytest.mark.hub
def test_the_known_heads_of_gpt2():
    def top(scores, count):
        return [divmod(int(index), 12) for index in np.argsort(-scores, axis=None)[:count]]

    gpt2 = tg.load(GPT2)
    scores = gpt2.head_scores()
    assert top(scores.previous_token, 1) == [(4, 11)]
    assert {(5, 5), (6, 9)} <= set(top(scores.induction, 4))
    heads = gpt2.attribute(IOI, target=" Mary", versus=" John").heads
    assert top(heads, 2) == [(9, 9), (9, 6)]
    assert top(-heads, 1) == [(10, 7)]
    assert gpt2.tokenizer.start_id not in gpt2.tokenizer.encode("<|endoftext|>")


@pytest.mark.hub
def test_a_cached_model_opens_offline_and_drops_no_byte():
    with pytest.raises(TokenglassError, match=r"U\+0004"):
        tg.load(SMOL).score("a\x04b")
    code = f"import tokenglass as tg; print(tg.load({SMOL!r}).params)"
    output = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"HF_HUB_OFFLINE": "1"}
    )
    assert int(output) == 134_515_008


@pytest.mark.hub
def test_an_endless_timeout_still_reaches_the_hub(tmp_path):
    code = "import tokenglass as tg; tg.load('google-bert/bert-base-uncased')"
    given = os.environ | {"HF_HUB_ETAG_TIMEOUT": "1500000000", "HF_HUB_CACHE": str(tmp_path)}
    errors = subprocess.run([sys.executable, "-c", code], env=given, capture_output=True).stderr
    assert b"TokenglassError" in errors.splitlines()[-1]  # it is of a family that we do not open
    assert list(tmp_path.rglob("config.json"))


@pytest.mark.parametrize("name", ["runs/typo", "./typo", "a/b/c", "a--b"])
def test_a_missing_folder_is_not_looked_for_on_the_hub(name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("asked the hub")
    )
    with pytest.raises(TokenglassError, match="does not exist"):
        tg.load(name)
