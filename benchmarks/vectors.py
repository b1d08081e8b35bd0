"""Word vectors against gensim: rows of speed.py. The data folder must hold stories.txt."""

import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median, stdev

import numpy as np
from gensim.models import Word2Vec
from gensim.test.utils import datapath
from timing import TOKENGLASS, Finished, in_turn, run, timed

from tokenglass.hardware import cores
from tokenglass.text.reader import stories
from tokenglass.vectors.questions import BUILT_IN
from tokenglass.vectors.vectors import Vectors

WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)*")
SEEDS = range(5)
SAME_FLAGS = ["--window", 3, "--subsample", 0, "--epochs", 5]


def ours(text: str, dim: int, words: int | None, subsample: float = 0, **flags: int) -> Vectors:
    same = {"window": 3, "epochs": 5}
    return Vectors.train(text, dim=dim, words=words, subsample=subsample, **same | flags)


def sentences(text: str) -> list[list[str]]:
    return [words for line in text.lower().split("\n") if (words := WORD.findall(line))]


def gensim(dim: int, words: int | None, subsample: float = 0, **options: object) -> Word2Vec:
    same = {"sg": 1, "window": 3, "negative": 5, "epochs": 5, "min_count": 5, "workers": cores()}
    return Word2Vec(vector_size=dim, max_final_vocab=words, sample=subsample, **same | options)


def gensim_in_memory(text: str, dim: int, words: int | None, **options: object) -> Word2Vec:
    return gensim(dim, words, sentences=sentences(text), **options)


def gensim_from_file(text: str, dim: int, words: int | None) -> Word2Vec:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "sentences.txt")
        file.write_text("\n".join(map(" ".join, sentences(text))), encoding="utf-8")
        return gensim(dim, words, corpus_file=str(file))


def medians(sides: dict[str, Callable[[], object]]) -> dict[str, float]:
    return in_turn({name: partial(timed, side) for name, side in sides.items()})


def learning(text: str) -> None:
    """600 words and 16 dimensions, against the same words in a random order."""
    for name, corpus in {"stories.txt": text, "built-in": stories()}.items():
        lines = sentences(corpus)
        deck = iter(np.random.default_rng(0).permutation([w for line in lines for w in line]))
        shuffled = "\n".join(" ".join(next(deck) for _ in line) for line in lines)
        for flags in ({"window": 3, "subsample": 0, "epochs": 5}, {}):
            train = partial(Vectors.train, dim=16, words=600, **flags)
            runs = [train(corpus, seed=seed) for seed in SEEDS]
            real, noise = runs[0], train(shuffled)
            print(
                f"{name}, {flags or 'defaults'}: loss {real.losses[0]:.3f} to {real.losses[-1]:.3f}"
                f", shuffled {noise.losses[-1]:.3f}; PMI correlation {real.pmi().correlation:.3f}"
                "\n  boy : girl :: he :",
                *(run.analogy("boy", "girl", "he").answer for run in runs),
                "\n  near dog:",
                *(neighbour.word for neighbour in real.near("dog").neighbours),
            )


def speed(text: str) -> None:
    """From text in memory to vectors, with compiled code at hand."""
    ours(text, 16, 600, epochs=1)
    for dim, words in [(16, 600), (100, 600), (100, None)]:
        seconds = medians(
            {
                "ours": partial(ours, text, dim, words),
                "ours, one thread": partial(ours, text, dim, words, threads=1),
                "gensim": partial(gensim_in_memory, text, dim, words),
                "gensim, corpus_file": partial(gensim_from_file, text, dim, words),
            }
        )
        best = min(time for name, time in seconds.items() if name.startswith("gensim"))
        print(f"{dim} dimensions, {words or 'all'} words: {best / seconds['ours']:.1f} x gensim")
        print(" ", "; ".join(f"{name} {time:.2f} s" for name, time in seconds.items()))


def quality(text: str) -> None:
    """Mean and standard deviation over five seeds. Both sides are marked by the same code."""
    public = [datapath(name) for name in ("questions-words.txt", "wordsim353.tsv")]
    for dim, subsample in [(16, 0), (100, 1e-3)]:
        marks: dict[str, dict[str, list[float]]] = {}
        for seed in SEEDS:
            peer = gensim_in_memory(text, dim, None, subsample=subsample, seed=seed).wv
            sides = {
                "ours": ours(text, dim, None, subsample, seed=seed),
                "ours, 16 threads": ours(text, dim, None, subsample, seed=seed, threads=16),
                "gensim": Vectors.from_embeddings(peer.index_to_key, peer.vectors),
            }
            for side, vectors in sides.items():
                scores = vectors.evaluate(*BUILT_IN, *public)
                found = {(f.name, f.covered): f.excluded for f in scores.analogies}
                found |= {(f.name, f.covered): f.spearman for f in scores.similarities}
                for (name, covered), mark in found.items():
                    marks.setdefault(f"{name} ({covered})", {}).setdefault(side, []).append(mark)
        print(f"{dim} dimensions, subsample {subsample}")
        for name, by_side in marks.items():
            figures = (f"{side} {mean(x):.3f} ± {stdev(x):.3f}" for side, x in by_side.items())
            print(f"  {name:28}", *figures, sep="  ")


def command(*arguments: object, **environment: str) -> Finished:
    return run(TOKENGLASS, "vectors", *arguments, "--json", **environment)


def scale(text: str) -> None:
    """Repeating a text brings its rare words over --min-count, so the vocabulary grows as well."""
    ours(text, 16, 600, epochs=1)
    for dim in (16, 100):
        seconds = medians({n: partial(ours, text * n, dim, None) for n in (1, 10)})
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "long.txt")
            file.write_text(text * 10, encoding="utf-8")
            flags = ["--dim", dim, *SAME_FLAGS]
            peak = command("train", file, *flags, "--out", file.with_suffix(".bin")).gigabytes
        print(
            f"{dim} dimensions: {seconds[1]:.2f} s, and {seconds[10]:.2f} s for ten times the text "
            f"({seconds[10] / seconds[1]:.1f} x), in {peak * 1e6 / 1024:.0f} MB"
        )


def commands(text: str) -> None:
    """Whole commands, with start-up. The first has to compile."""
    with tempfile.TemporaryDirectory() as folder:
        file, cache = Path(folder, "text.txt"), {"NUMBA_CACHE_DIR": folder}
        file.write_text(text, encoding="utf-8")
        flags = ["--dim", 16, "--words", 600, *SAME_FLAGS]
        outs = [Path(folder, f"{number}.safetensors") for number in range(4)]
        cold, *warm = (
            command("train", file, *flags, "--out", out, **cache).seconds for out in outs
        )
        near = [command("near", out, "dog").seconds for out in outs]
    print(f"train: {cold:.2f} s at first, then {median(warm):.2f} s; near: {median(near):.2f} s")


def row(check: Callable[[str], None], data: Path) -> None:
    print(f"Word vectors. {check.__doc__}")
    check((data / "stories.txt").read_text(encoding="utf-8"))


ROWS: dict[str, Callable[[Path], None]] = {
    f"vectors-{check.__name__}": partial(row, check)
    for check in (learning, speed, quality, scale, commands)
}
