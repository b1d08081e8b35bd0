"""Starting a command, and looking inside GPT-2 beside TransformerLens."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import peers
from runs import fresh, train
from timing import TOKENGLASS, compare, in_turn, run, timed

import tokenglass as tg

GPT2 = "openai-community/gpt2"
CLEAN = "When Mary and John went to the store, John gave a drink to"
CORRUPTED = "When Mary and John went to the store, Mary gave a drink to"


def start(data: Path) -> None:
    small = train("--steps", 20).json["run"]
    commands = {"--help": ["--help"], "generate": ["generate", small, "Once upon a time"]}
    sides = {name: partial(seconds_of, TOKENGLASS, *words) for name, words in commands.items()}
    for name, seconds in in_turn(sides, rounds=5).items():
        print(f"{name}, whole command: {seconds:.2f} s")


def seconds_of(*command: object) -> float:
    return run(*command).seconds


def tracing(data: Path) -> None:
    program = (
        "import torch; from transformer_lens import TransformerBridge as Bridge; "
        "torch.set_grad_enabled(False); "
        f"Bridge.boot_transformers({GPT2!r}, device='cpu').run_with_cache({CLEAN!r})"
    )
    ours = partial(seconds_of, TOKENGLASS, "trace", GPT2, CLEAN)
    theirs = partial(seconds_of, sys.executable, "-c", program)
    compare("A first trace", in_turn({"tokenglass": ours, "TransformerLens": theirs}), "s")
    cold = run(TOKENGLASS, "trace", GPT2, CLEAN, JAX_COMPILATION_CACHE_DIR=str(next(fresh)))
    print(f"The same with nothing compiled yet: {cold.seconds:.2f} s")

    tokenizer = tg.load(GPT2).tokenizer
    text = tokenizer.decode(tokenizer.encode(tg.stories()[:5000])[:511])
    long = run(TOKENGLASS, "trace", GPT2, text)
    print(f"A full trace of 512 tokens: {long.seconds:.1f} s, {long.gigabytes:.2f} GB")


def ablation(data: Path) -> None:
    ours, theirs = tg.load(GPT2), peers.lens_model(GPT2)
    (mary,), (john,) = ours.tokenizer.encode_all([" Mary", " John"])
    ablate = partial(ours.ablate, CLEAN, target=" Mary")
    sweep = partial(peers.sweep_heads, theirs, CLEAN, lambda x: x.log_softmax(-1)[:, mary])
    gap = np.abs(ablate().effects - sweep(batched=True).numpy()).max()
    print(f"Ablation differs from TransformerLens by at most {gap:.1e}")

    patched = ours.patch(CLEAN, CORRUPTED, target=" Mary", versus=" John").effects
    expected = peers.sweep_heads(theirs, CORRUPTED, lambda x: x[:, mary] - x[:, john], CLEAN, True)
    print(f"Patching differs by at most {np.abs(patched - expected.numpy()).max():.1e}")

    sides = {
        "tokenglass": partial(timed, ablate),
        "TransformerLens": partial(timed, sweep),
        "the same, batched by hand": partial(timed, partial(sweep, batched=True)),
    }
    compare("144 ablations", in_turn(sides), "s")


ROWS: dict[str, Callable[[Path], None]] = {row.__name__: row for row in (start, tracing, ablation)}
