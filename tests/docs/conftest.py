"""A reader's folder, in which the docs' examples run as written, but on a tiny budget."""

import io
import shutil
import sys
from pathlib import Path

import jax
import pytest
from huggingface_hub import constants

import tokenglass as tg
from tokenglass.training.settings import Settings

# All runs share one shape, so that it is compiled once.
SHAPE = dict(merges=600, layers=2, heads=2, kv_heads=None, width=16)
BATCH = dict(context=32, batch=2)
STEPS = 2
MODELS = ["runs/stories", "runs/book", "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"]


def shrink(settings):
    """However training is asked for, it passes through Settings, so budgets are cut there."""
    changes = {}
    if settings.seconds or settings.steps or not settings.resume:
        changes = dict(seconds=None, steps=STEPS)
    if not settings.resume:
        changes |= BATCH if settings.from_ else BATCH | SHAPE
        changes |= dict(merges=None) if settings.chars else {}
    changes |= dict(accumulate=2) if settings.accumulate else {}
    vars(settings).update(changes)


@pytest.fixture(scope="module")
def tiny_budgets():
    check = Settings.__post_init__
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Settings, "__post_init__", lambda settings: (check(settings), shrink(settings))
        )
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        # Nearly all of the time would go on making code fast that runs for a moment.
        jax.config.update("jax_disable_most_optimizations", True)
        yield
        jax.config.update("jax_disable_most_optimizations", False)
        jax.clear_caches()


@pytest.fixture(scope="module")
def belongings(tiny_budgets, text, text_file, tmp_path_factory):
    """The files that the docs take a reader to have."""
    folder = tmp_path_factory.mktemp("reader")
    files = {
        "book.txt": text[:20_000],
        "letter.txt": text[20_000:20_300],
        "notes/monday.txt": text[30_000:33_000],
        "items.csv": "item,sentence\n1,The dog ran.\n2,The moon ran.\n",
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    # A folder goes before the hub, so a small run can stand in for a pretrained model.
    run = tg.train(text_file, out=folder / MODELS[0]).folder
    for name in MODELS[1:]:
        shutil.copytree(run, folder / name)
    return folder


@pytest.fixture
def at_home(belongings, run, monkeypatch):
    """at_home(code) fills the working folder with all that `code` does not make for itself."""

    def fill(code):
        shutil.copytree(belongings, Path(), dirs_exist_ok=True)
        for name in MODELS:
            if f"--out {name}" in code or f'out="{name}"' in code:
                shutil.rmtree(name)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))

    return fill
