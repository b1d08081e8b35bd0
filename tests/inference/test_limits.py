"""Too much is refused in one line, before anything large is allocated."""

import tracemalloc
from types import SimpleNamespace

import pytest

from tokenglass import TokenglassError

LONG = " the" * 20_000


@pytest.fixture(scope="module")
def roomy(random_model):
    model = random_model("llama", context=131_072)
    model.tokenizer.encode(LONG)
    return model


def with_memory(monkeypatch, size):
    memory = SimpleNamespace(total=size, available=size)
    monkeypatch.setattr("psutil.virtual_memory", lambda: memory)


@pytest.mark.parametrize(
    ("method", "texts", "options", "complaint"),
    [
        ("generate", 0, dict(samples=10**9), "use 1 to 10,000"),
        ("generate", 0, dict(tokens=10**12), "use 0 to 10,000,000"),
        ("generate", 0, dict(temperature=1e300), "up to 1,000,000"),
        ("generate", 0, dict(samples=10_000, tokens=10**7), "GB of memory.*fewer --samples"),
        ("generate", 1, dict(samples=5000), "GB of memory.*shorten the prompt"),
        ("trace", 1, dict(only="embed"), "20,000 tokens.*GB of memory"),
        ("lens", 1, {}, "GB of memory"),
        ("attribute", 1, {}, "GB of memory"),
        ("ablate", 1, {}, "GB of memory"),
        ("patch", 2, {}, "GB of memory"),
        ("contrast", 2, {}, "GB of memory"),
    ],
)
def test_on_a_machine_of_8_gb(roomy, monkeypatch, method, texts, options, complaint):
    with_memory(monkeypatch, 8e9)
    tracemalloc.start()
    try:
        with pytest.raises(TokenglassError, match=complaint):
            getattr(roomy, method)(*[LONG] * texts, **options)
        assert tracemalloc.get_traced_memory()[1] < 2e7
    finally:
        tracemalloc.stop()


def test_a_result_too_large_to_hold_has_a_remedy_that_works(trained, monkeypatch):
    text = " the" * 3000
    score = trained.score(text)
    with_memory(monkeypatch, 1.5e6)
    for refused, complaint in [
        (lambda: trained.score(text), "--by row"),
        (score.to_json, "--by token --out"),
        (lambda: trained.lens(" the" * 20, top=500), "lower --top"),
    ]:
        with pytest.raises(TokenglassError, match=complaint):
            refused()
    (row,) = trained.score_table([text], by="row").rows
    assert row["nats"] == pytest.approx(-score.log_probability)
