import math

import numpy as np
import pytest
import torch
import transformers

from tokenglass.results.base import plain

SENTENCE = "The dog wagged his 尾巴."


@pytest.fixture(scope="module")
def reference(trained):
    model = transformers.AutoModelForCausalLM.from_pretrained(trained.folder).requires_grad_(False)
    return lambda ids: model(torch.tensor([ids])).logits[0].log_softmax(-1).numpy()


def test_costs_entropies_and_candidates(trained, reference):
    score = trained.score(SENTENCE)
    ids = [token.id for token in score.tokens]
    logs = reference([trained.tokenizer.start_id, *ids[:-1]])
    for token, row in zip(score.tokens, logs, strict=True):
        best = np.argsort(-row)[:5]
        assert token.nats == pytest.approx(-row[token.id], abs=1e-4)
        assert token.entropy == pytest.approx(-(np.exp(row) * row).sum(), abs=1e-4)
        assert [candidate.probability for candidate in token.top] == pytest.approx(
            np.exp(row[best]), abs=1e-5
        )
        assert (token.top[0].id, token.top[0].text) == (best[0], trained.tokenizer.decode(best[:1]))
    total = logs[np.arange(len(ids)), ids].sum()
    assert score.log_probability == pytest.approx(total, abs=1e-3)
    assert score.bits_per_char == pytest.approx(-total / math.log(2) / 22, abs=1e-4)
    assert score.bits_per_byte == pytest.approx(-total / math.log(2) / 26, abs=1e-4)


@pytest.mark.parametrize("stride", [None, 1, 32])
def test_a_long_text_is_scored_once_in_moving_windows(trained, reference, text, stride):
    score = trained.score(text[:400], stride=stride)
    ids, stride = [trained.tokenizer.start_id, *trained.tokenizer.encode(text[:400])], stride or 16
    assert len(score.nats) == len(ids) - 1 > 100
    for at in range(1, len(ids), 7):
        start = max(0, math.ceil((at - 32) / stride)) * stride
        assert score.nats[at - 1] == pytest.approx(-reference(ids[start:at])[-1, ids[at]], abs=1e-4)


def test_score_trace_and_generate_agree(trained):
    best = trained.trace("The dog").next[0]
    assert trained.generate("The dog", tokens=1, temperature=0).ids == [best.id]
    assert trained.score("The dog" + best.text).nats[-1] == pytest.approx(
        -math.log(best.probability), abs=1e-4
    )


def test_rows_in_batches_cost_what_they_do_alone(trained, text):
    texts = [
        "",
        "  Two  spaces.\n",
        SENTENCE,
        " ",
        *(line[: 10 + 3 * n] for n, line in enumerate(text.split("\n")[:60])),
    ]
    alone = [-trained.score(text).log_probability if text else 0 for text in texts]
    for by in ("token", "word", "row"):
        rows = trained.score_table(texts, by=by).rows
        totals = np.bincount(
            [row["row"] - 1 for row in rows], [row["nats"] or 0 for row in rows], len(texts)
        )
        np.testing.assert_allclose(totals, alone, atol=1e-3)
        if by != "token":
            assert all(
                texts[row["row"] - 1][row["start"] : row["end"]] == row["text"] for row in rows
            )
    assert len(rows) == len(texts)


def test_json_has_what_the_tokens_have(trained):
    score = trained.score(SENTENCE)
    assert score.to_json()["tokens"] == plain(score.tokens)


def test_a_word_costs_its_own_tokens(trained):
    rows = trained.score_table([SENTENCE], by="word").rows
    assert [row["text"] for row in rows] == SENTENCE.split()
    gap = trained.score("The dog").log_probability - trained.score("The dog wagged").log_probability
    assert rows[2]["nats"] == pytest.approx(gap, abs=1e-4)


def test_a_probe_reaches_the_scores(trained):
    flat = trained.score(SENTENCE, probe=lambda name, x: 0 * x if name == "final_norm" else x)
    np.testing.assert_allclose(flat.nats, math.log(trained.vocab_size), atol=1e-5)


def test_a_probe_sees_whole_windows_and_may_rule_a_token_out(trained, text):
    lengths = set()

    def probe(name, x):
        lengths.update([len(x)] if name == "logits" else [])
        return x.at[:, 0].set(-np.inf) if name == "logits" else x

    long = trained.tokenizer.decode(trained.tokenizer.encode(text[:400])[:64])
    probed, untouched = trained.score(long, probe=probe), trained.score(long)
    assert lengths == {32}
    np.testing.assert_allclose(probed.nats, untouched.nats, atol=0.01)
    np.testing.assert_allclose(probed.entropy, untouched.entropy, atol=0.05)
