"""Training, writing and looking inside, beside their peers.

Run: python benchmarks/speed.py DATA_FOLDER [ROW...]

The folder must hold stories.txt and shakespeare.txt. With no ROW, all of ROWS are run.
"""

import math
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import peers
from timing import TOKENGLASS, Finished, compare, in_turn, run, timed

import tokenglass as tg

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"
CLEAN = "When Mary and John went to the store, John gave a drink to"
CORRUPTED = "When Mary and John went to the store, Mary gave a drink to"
SHAPES = {  # flags, and how many steps make a fair sample
    "scribe": ("--preset scribe --batch 8", 300),
    "nanoGPT": ("--preset walkthrough --layers 4 --heads 4 --width 128 --context 64 --chars "
                "--batch 12", 150),
    "walkthrough": ("--preset walkthrough --merges 300 --batch 4", 6),
}  # fmt: skip

scratch = tempfile.TemporaryDirectory()
fresh = (Path(scratch.name, str(number)) for number in count())


def train(*arguments: object, **environment: str) -> Finished:
    return run(TOKENGLASS, "train", *arguments, "--out", next(fresh), "--json", **environment)


def split(file: Path, held_out: float) -> list[object]:
    """The arguments that train on the head of a file, and measure on its tail."""
    text, head, tail = file.read_text("utf-8"), next(fresh), next(fresh)
    cut = int((1 - held_out) * len(text))
    head.write_text(text[:cut], "utf-8")
    tail.write_text(text[cut:], "utf-8")
    return [head, "--val", tail]


def describe(title: str, finished: Finished) -> None:
    bits = finished.json["val_bits_per_char"]
    print(
        f"{title}: {bits:.3f} bits ({bits * math.log(2):.3f} nats) a character, in "
        f"{finished.seconds:.1f} s and {finished.gigabytes:.2f} GB",
        flush=True,
    )


def unit(data: Path) -> None:
    print(f"U: {peers.unit_seconds():.1f} s")


def stories(data: Path) -> None:
    describe("Stories, the defaults", train(*split(data / "stories.txt", 0.05)))


def scribe(data: Path) -> None:
    text = split(data / "stories.txt", 0.05)
    describe("Stories, 3,000 steps of scribe", train(*text, "--preset", "scribe", "--steps", 3000))


def shakespeare(data: Path) -> None:
    text = split(data / "shakespeare.txt", 0.1)
    describe("Shakespeare, 5 s", train(*text, "--seconds", 5))
    describe("Shakespeare, the defaults", train(*text))


def start(data: Path) -> None:
    small = train("--steps", 20).json["run"]
    commands = {"--help": ["--help"], "generate": ["generate", small, "Once upon a time"]}
    sides = {name: partial(seconds_of, TOKENGLASS, *words) for name, words in commands.items()}
    for name, seconds in in_turn(sides, rounds=5).items():
        print(f"{name}, whole command: {seconds:.2f} s")


def seconds_of(*command: object) -> float:
    return run(*command).seconds


def steps(data: Path, shape: str) -> None:
    flags, sample = SHAPES[shape]
    arguments = [data / "stories.txt", *flags.split(), "--val-fraction", 0.001, "--steps"]
    folder, batch = train(*arguments, 1).json["run"], int(flags.split()[-1])
    sides = {"tokenglass": lambda: train(*arguments, sample).json["tokens_per_second"]}
    for mode in peers.MODES:
        sides[mode] = partial(peers.trainer(peers.load(folder), batch, mode), sample // 3)
    compare(f"Steps on the {shape} shape, beside PyTorch", in_turn(sides), "tokens/s")


def writing(data: Path) -> None:
    small = train(data / "stories.txt", "--preset", "scribe", "--steps", 100).json["run"]
    for title, name, tokens in (("scribe", small, 80), (GPT2, GPT2, 48), (SMOL, SMOL, 48)):
        ours, theirs = tg.load(name), peers.load(name)
        for temperature in (0, 0.8):
            figures = _writing(ours, theirs, tokens, temperature)
            compare(f"Writing with {title} at temperature {temperature}", figures, "tokens/s")


def _writing(ours: tg.Model, theirs: object, tokens: int, temperature: float) -> dict[str, float]:
    """Both sides are timed from outside, prompt included."""
    prompt = "Once upon a time"
    ids = [ours.tokenizer.start_id, *ours.tokenizer.encode(prompt).tolist()]

    def speed(write: Callable[[], object]) -> Callable[[], float]:
        write()
        return lambda: tokens / timed(write)

    write = partial(ours.generate, prompt, tokens=tokens, temperature=temperature, seed=0)
    assert len(write().ids) == tokens
    peer = partial(peers.write, theirs, ids, tokens, temperature)
    return in_turn({"tokenglass": speed(write), "transformers": speed(peer)}, rounds=7)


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


ROWS = {row.__name__: row for row in (unit, stories, scribe, shakespeare, start, writing, tracing)}
ROWS |= {f"steps-{shape}": partial(steps, shape=shape) for shape in SHAPES}
ROWS["ablation"] = ablation  # last, since it turns PyTorch's gradients off

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(ROWS):
        raise SystemExit(f"{__doc__}\nROWS: {', '.join(ROWS)}")
    for row in sys.argv[2:] or ROWS:
        ROWS[row](Path(sys.argv[1]))
