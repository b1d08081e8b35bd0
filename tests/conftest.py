import json
import os
import shutil
import sys
import tempfile

import jax
import numpy as np
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import tokenglass as tg
from tokenglass.cli import main
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import blueprint
from tokenglass.store.families import family_for
from tokenglass.store.folder import save_model

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")

NANOCHAT = dict(
    positions="rotary",
    norm="rms",
    norm_gains=False,
    embed_norm=True,
    qk_norm=True,
    mlp="relu2",
    biases="none",
)
LLAMA = dict(positions="rotary", norm="rms", mlp="gated", biases="none", kv_heads=2, tied=False)
SWITCHES = {
    "gpt2": {},
    "nanochat": NANOCHAT,
    "llama": LLAMA,
    "qwen3": LLAMA | dict(qk_norm=True, biases="attention", head_width=12),
    "post-norm": dict(
        norm_place="after", positions="none", mlp="relu", embed_norm=True, qk_norm=True
    ),
}


@pytest.fixture(scope="session", autouse=True)
def own_cache():
    """Tests neither read nor fill the user's cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOKENGLASS_CACHE"] = folder
        jax.config.update("jax_compilation_cache_dir", folder)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
        yield


@pytest.fixture(scope="session")
def text():
    return tg.stories()[:60_000]


@pytest.fixture(scope="session")
def text_file(text, tmp_path_factory):
    file = tmp_path_factory.mktemp("text") / "tales.txt"
    file.write_text(text, encoding="utf-8")
    return file


@pytest.fixture(scope="session")
def tokenizer(text):
    return tg.Tokenizer.train(text, merges=200)


@pytest.fixture(scope="session")
def trained(text_file, tmp_path_factory):
    """A small run that has learned something."""
    out = tmp_path_factory.mktemp("trained") / "run"
    return tg.train(
        text_file, out=out, steps=150, merges=300, width=32, heads=2, layers=2, context=32, batch=16
    )


@pytest.fixture(scope="session")
def random_model(tokenizer, tmp_path_factory):
    """Makes a model in which every weight matters, as it would not with zeros and ones."""

    def make(kind="gpt2", **changes):
        shape = dict(
            context=32, layers=2, width=32, heads=4, kv_heads=4, head_width=8, mlp_width=48
        )
        config = Config(tokenizer.vocab_size, **shape | SWITCHES[kind] | changes)
        random = np.random.default_rng(0)

        def drawn(path, weight):
            noise = random.normal(0, 0.25, weight.shape).astype(np.float32)
            return noise + ("gain" in jax.tree_util.keystr(path))

        weights = jax.tree.map_with_path(drawn, blueprint(config))
        folder = tmp_path_factory.mktemp(kind)
        save_model(folder, LanguageModel(config, weights, tokenizer, family_for(config)))
        return tg.load(folder)

    return make


@pytest.fixture(scope="session", params=SWITCHES)
def any_model(request, random_model):
    return random_model(request.param)


@pytest.fixture(scope="module")  # no longer, since Playwright holds the thread's event loop
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


class Outcome:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tokenglass", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main()
        return Outcome(exit.value.code or 0, *capsys.readouterr())

    return run


def pytest_collection_modifyitems(items):
    if not os.environ.get("TOKENGLASS_TEST_HUB"):
        for item in items:
            if item.get_closest_marker("hub"):
                item.add_marker(
                    pytest.mark.skip(reason="set TOKENGLASS_TEST_HUB=1 to download models")
                )
