"""Archives' sizes and times: rows of speed.py.

The data folder must hold stories.txt and alice29.txt. The rows `archive-learner` and
`archive-model` measure whatever files there are in its subfolders texts/ and signals/.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from timing import TOKENGLASS, run

import tokenglass as tg
from tokenglass.compression import models
from tokenglass.compression.predictor import Predictor
from tokenglass.compression.rivals import measure_rivals
from tokenglass.inference.surprise import Window, longest_window, measure

SMOL = "HuggingFaceTB/SmolLM2-135M"
OLD_PROCESSOR = {"XLA_FLAGS": "--xla_cpu_max_isa=SSE4_2", "NUMBA_CPU_NAME": "generic"}


def there_and_back(file: Path, *flags: object, one_old_core: bool = False) -> None:
    """Whole commands, with nothing compiled beforehand."""
    with tempfile.TemporaryDirectory() as folder:
        archive, copy = Path(folder, "archive.tg"), Path(folder, "copy")

        def cold(name: str) -> dict[str, str]:
            return dict.fromkeys(
                ("JAX_COMPILATION_CACHE_DIR", "NUMBA_CACHE_DIR"), f"{folder}/{name}"
            )

        there = run(TOKENGLASS, "compress", file, "-o", archive, "--json", *flags, **cold("there"))
        pinned, settings = (["taskset", "-c", 0], OLD_PROCESSOR) if one_old_core else ([], {})
        back = run(
            *pinned, TOKENGLASS, "decompress", archive, "-o", copy, **cold("back") | settings
        )
        print(
            f"{file.name} {' '.join(map(str, flags))}: {there.json['method']}, "
            f"{there.json['bits_per_byte']:.3f} bits a byte; "
            f"{there.seconds:.0f} s and {there.gigabytes:.2f} GB there, "
            f"{back.seconds:.0f} s and {back.gigabytes:.2f} GB back; "
            f"{'identical' if copy.read_bytes() == file.read_bytes() else 'DIFFERENT'}"
        )
        print(*(f"{rival['name']} {rival['bits_per_byte']:.3f}" for rival in there.json["rivals"]))


def stories(data: Path) -> None:
    there_and_back(data / "stories.txt")


def alice(data: Path) -> None:
    there_and_back(data / "alice29.txt", "--model", SMOL)


def old(data: Path) -> None:
    """All three ways, opened on one core with old instructions."""
    with tempfile.TemporaryDirectory() as folder:
        model, file = tg.train(out=f"{folder}/run", seconds=5), Path(folder, "part.txt")
        for size, flags in [
            (50_000, []),
            (50_000, ["--model", model.folder]),
            (500, ["--model", SMOL]),
        ]:
            file.write_bytes((data / "stories.txt").read_bytes()[:size])
            there_and_back(file, *flags, one_old_core=True)


def price(data: Path) -> None:
    """Cross-entropy under exact and under float numerics, on the same 4,096 tokens and windows."""
    # Without its carriage returns, which GPT-2 finds less likely than the least that odds can say.
    text = (data / "alice29.txt").read_text()[20_000:60_000]
    with tempfile.TemporaryDirectory() as folder:
        ours = tg.train(data / "stories.txt", out=f"{folder}/run", seconds=15)
        cases = {"a run": (ours, tg.stories()[:40_000])}
    for name, (model, sample) in (
        cases | {n: (tg.load(n), text) for n in (SMOL, "openai-community/gpt2")}
    ).items():
        targets = model.tokenizer.encode(sample)[:4096].reshape(
            -1, min(longest_window(model.config), 1024)
        )
        rows = np.insert(targets, 0, model.tokenizer.start_id, axis=1)
        floats = measure(model._core, [Window(row, 0) for row in rows])[0].mean()
        walk, nats = Predictor(model.config, model.weights).walk(rows[:, :-1], True), []
        for odds, target in zip(walk, targets.T, strict=True):
            flat = odds.members.reshape(len(rows), -1)
            nats.append(np.log(flat.sum(1) / flat[np.arange(len(rows)), target]))
        exact = np.mean(nats)
        print(f"{name}: {floats:.4f} nats a token, exactly {exact:.4f}: {exact / floats - 1:+.2%}")


def stored(data: Path) -> None:
    """The other way to be self-contained: train a small model on the file, and store it."""
    file = data / "stories.txt"
    for width, merges in [(16, 500), (32, 1000), (64, 1000)]:
        with tempfile.TemporaryDirectory() as folder:
            shape = {"width": width, "merges": merges, "layers": 2, "tied": True, "dropout": 0.0}
            model = tg.train(file, out=f"{folder}/run", seconds=25, val_fraction=0.002, **shape)
        kept, text = models.keep(model._core, fingerprint=False), file.read_bytes()
        coded, weights = (
            8 * n / len(text) for n in (len(kept.coder.encode(text, id)), kept.model_bytes)
        )
        print(f"{model.params:,} weights: {coded:.3f} + {weights:.3f} = {coded + weights:.3f}")


def learner(data: Path) -> None:
    for file in [
        data / "alice29.txt",
        *sorted(data.glob("texts/*")),
        *sorted(data.glob("signals/*")),
    ]:
        result = tg.compress(file.read_bytes())
        sizes = (f"{size.name} {size.bits_per_byte:.3f}" for size in result.sizes())
        print(f"{file.name}, {result.original_bytes:,} bytes:", ", ".join(sizes))


def model(data: Path) -> None:
    """What SmolLM2 makes of each file, even where an archive would store the bytes instead."""
    if not (files := sorted(data.glob("signals/*"))):
        print(f"There is no image or sound in {data / 'signals'} to measure.")
        return
    coder = models.keep(SMOL, fingerprint=False).coder
    for file in files:
        raw = file.read_bytes()
        best = measure_rivals([raw])[0]
        bits = 8 * len(coder.encode(raw, id)) / len(raw)
        print(f"{file.name}: SmolLM2 {bits:.3f}, {best.name} {best.bits_per_byte:.3f}")


ROWS: dict[str, Callable[[Path], None]] = {
    f"archive-{row.__name__}": row for row in (stories, alice, price, stored, old, learner, model)
}
