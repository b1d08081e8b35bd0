"""Small results to draw, and a real browser, in which an error or a request fails the test."""

import numpy as np
import pytest

from tokenglass.results.inference import Candidate, Score
from tokenglass.results.inspection import (
    Anatomy,
    Attribution,
    Contrast,
    Effects,
    HeadScores,
    Lens,
    Trace,
)
from tokenglass.results.tokens import Merge, MergeHistory, MergeTree, MergeTrees, Token, Tokens
from tokenglass.results.training import Baseline, Reading, Training


@pytest.fixture
def open_file(browser):
    """open_file(path, width=1200, dark=False) gives a Playwright page, with its frames drawn."""
    pages, faults = [], []

    def open_file(path, width=1200, dark=False):
        page = browser.new_page(
            viewport={"width": width, "height": 900},
            color_scheme="dark" if dark else "light",
            offline=True,
        )
        pages.append(page)
        own = (path.as_uri(), "blob:", "data:")
        page.set_default_timeout(15_000)
        page.on("request", lambda r: r.url.startswith(own) or faults.append(f"request: {r.url}"))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(path.as_uri())
        for frame in page.frames:
            frame.wait_for_selector("main[aria-busy]", state="detached")
        return page

    yield open_file
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def show(open_file, tmp_path):
    """show(result, width=1200, dark=False) saves a result's page and opens it."""

    def show(result, **options):
        result.save_html(tmp_path / "page.html")
        return open_file(tmp_path / "page.html", **options)

    return show


@pytest.fixture(scope="session")
def results():
    """results(words) gives a small result of every kind, by name, made up around those tokens."""
    return _results


def _results(words=("The", " dog", " wagged", " his", " tail", ".")):
    random = np.random.default_rng(0)
    words, text = list(words), "".join(words)
    tokens = ["<|endoftext|>", *words]
    ends = np.cumsum([len(word) for word in words]).tolist()
    located = [
        Token(300 + i, word, word.encode(), end - len(word), end)
        for i, (word, end) in enumerate(zip(words, ends, strict=True))
    ]
    guesses = [Candidate(300 + i, word, 0.5 ** (i + 1)) for i, word in enumerate(words[:5])]
    depths, blocks, heads = ["embedding", "block 0", "block 1"], 2, 3

    def signed(*shape):
        return random.normal(size=shape).astype(np.float32)

    def shares(*shape):
        return np.sort(random.dirichlet([0.3] * 20, shape).astype(np.float32))[..., :-6:-1]

    def pattern():
        weights = np.tril(np.exp(2 * signed(heads, len(tokens), len(tokens))))
        return weights / weights.sum(-1, keepdims=True)

    def effects(by, columns, clean=None):
        how = ("patch", by, "logit_difference") if clean else ("zero", by, "log_probability")
        versus, prompt = (words[0], tokens) if clean else (None, None)
        values = signed(blocks, columns)
        return Effects(tokens, *how, words[-1], versus, -1.5, clean, prompt, values)

    def tree(token):
        halves = [MergeTree(7, half, half.encode(), None, None, []) for half in token.text[:2]]
        merged = (token.id - 299, 1234, halves) if len(halves) == 2 else (None, None, [])
        return MergeTree(token.id, token.text, token.bytes, *merged)

    merges = [
        Merge(token.id, token.text, (1, 2), 9000 // (i + 1), 1 + i / 10)
        for i, token in enumerate(located)
    ]
    training = Training(
        *("run", 12_345, 557, 369, 6.32, {}, 1000, 2500, 2600),
        baselines=[
            Baseline("uniform guessing", 3.41, 3.28),
            Baseline("gzip", 3.4, 3.27),
            Baseline("brotli", 2.8, 2.69),
        ],
        metrics=[
            Reading(100 * i, 1.5 * i, 6 / (i + 1), 6.2 / (i + 1), 3.6 / (i + 1), word)
            for i, word in enumerate(words[:6])
        ],
        snapshots=[],
        steps=500,
        val_loss=1.1,
        val_bits_per_char=0.635,
        val_bits_per_byte=0.61,
    )
    score = Score(
        *(text, -12.5, 2.08, 8.0, 0.72, 0.71),
        nats=abs(3 * signed(len(words))),
        entropy=abs(signed(len(words))),
        top_ids=300 + random.integers(len(words), size=(len(words), 5)),
        top_probabilities=shares(len(words)),
        located=located,
        names={token.id: token.text for token in located},
    )
    top_ids = random.integers(len(words), size=(len(depths), len(tokens), 5))
    top = [[[words[i] for i in ranks] for ranks in row] for row in top_ids]
    sizes = np.exp(signed(len(depths), len(tokens)))
    written, mlps = signed(blocks, 6), signed(blocks)
    total = float(written.sum() + mlps.sum() + 0.75)
    places = np.arange(1, len(tokens))
    patterns = {f"blocks.{block}.pattern": pattern() for block in range(blocks)}
    return {
        "tokens": Tokens(text, [token.id for token in located], located, len(text) / len(words)),
        "trees": MergeTrees(text, [tree(token) for token in located]),
        "history": MergeHistory(merges, 557, 369, merges[-1].chars_per_token),
        "training": training,
        "score": score,
        "trace": Trace(text, tokens, [0, *range(len(words))], guesses, {}, patterns),
        "lens": Lens(tokens, depths, top, top_ids, shares(len(depths), len(tokens)), sizes),
        "attribution": Attribution(tokens, words[-1], words[0], total, 0.25, written, mlps, 0.5),
        "heads": HeadScores(shares(blocks), shares(blocks)),
        "ablated heads": effects("head", heads),
        "ablated MLPs": effects("mlp", 1),
        "patched blocks": effects("block", 1, clean=2.5),
        "patched positions": effects("position", len(tokens), clean=2.5),
        "contrast": Contrast(
            (tokens, tokens[:1] + words[::-1]),
            depths,
            words,
            np.stack([places, places[::-1]], axis=1),
            np.cos(signed(len(words), len(depths))),
            (guesses, guesses[::-1]),
        ),
        "anatomy": Anatomy("gpt2", {"width": 96}, 4000, {"embedding": 1000, "MLPs": 3000}, [0, 9]),
    }
