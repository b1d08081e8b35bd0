"""Each command, whole, on a usual input and on ten times as much.

The folder must hold shakespeare.txt. Neither time nor memory should grow more than 12 times.
A command for which JAX had to compile is run again, since that would flatter the ratio. Numba
compiles once after installing, so discard the first figures of `wide-making` after that.
"""

import csv
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count, cycle, islice
from pathlib import Path

from timing import TOKENGLASS, Finished, run

GPT2 = "openai-community/gpt2"
MOST = 12
CHARACTERS, TOKENS = 100_000, 20  # in a usual file, and in a usual prompt
# Each of these is one token, in GPT-2 and in our run.
WORDS = [f" {word}" for word in ["the", "and", "to", "of", "my", "you", "in"]]

Case = tuple[str, list[object]]  # a title, and the command's words
Cases = Callable[[Path, int], Iterator[Case]]  # for a data folder, at a scale

scratch = tempfile.TemporaryDirectory()
compiled = Path(scratch.name, "compiled")
numbers = count()


class New:
    """A file for a command to make. It has a new name for each run, and `path` is the last."""

    def __init__(self, suffix: str = "") -> None:
        self.suffix, self.path = suffix, Path()

    def __str__(self) -> str:
        self.path = Path(scratch.name, f"{next(numbers)}{self.suffix}")
        return str(self.path)


def prompt(tokens: int, first: str = " that") -> str:
    return first + "".join(islice(cycle(WORDS), tokens - 1))


@cache
def text_file(data: Path, characters: int) -> Path:
    file = Path(str(New(".txt")))
    file.write_text((data / "shakespeare.txt").read_text("utf-8")[:characters], "utf-8")
    return file


def table_file(data: Path, rows: int) -> Path:
    file, lines = Path(str(New(".csv"))), (data / "shakespeare.txt").read_text("utf-8").split("\n")
    with file.open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows(
            [["item", "text"], *islice(enumerate(filter(None, lines)), rows)]
        )
    return file


@cache
def model(data: Path, layers: int) -> str:
    flags = "--width 64 --heads 4 --context 256 --merges 1000 --batch 1 --steps 5"
    text = text_file(data, CHARACTERS)
    return run(
        TOKENGLASS, "train", text, *flags.split(), "--layers", layers, "--out", New(), "--json"
    ).json["run"]


def writing(data: Path, scale: int) -> Iterator[Case]:
    # A barely trained model soon draws its end token, but after a prompt it is not the likeliest.
    generate = ["generate", model(data, 2), "--temperature", 0, "--json"]
    yield "generate, 2,000 tokens", [*generate, prompt(3), "--tokens", 2000 * scale]
    yield "generate, 10 samples", [*generate, prompt(3), "--samples", 10 * scale]
    yield f"generate, a prompt of {TOKENS} tokens", [*generate, prompt(TOKENS * scale)]


def scoring(data: Path, scale: int) -> Iterator[Case]:
    score = ["score", model(data, 2), "--file"]
    text = [*score, text_file(data, CHARACTERS * scale)]
    yield "score, 100 kB", text
    yield "score --json, 100 kB", [*text, "--json"]
    yield "score --html, 100 kB", [*text, "--html", New(".html")]
    table = [*score, table_file(data, 2000 * scale), "--out", New(".csv")]
    yield "score --by word, 2,000 rows", [*table, "--by", "word"]


def inside(data: Path, scale: int) -> Iterator[Case]:
    small, text, other = model(data, 2), prompt(TOKENS * scale), prompt(TOKENS * scale, " me")
    page, chart = ["--html", New(".html")], ["--plot", New(".png")]
    commands = {
        "trace --html --save": ["trace", small, text, *page, "--save", New()],
        "lens --html": ["lens", small, text, *page],
        "attribute": ["attribute", small, text],
        "contrast": ["contrast", small, text, other],
        "ablate": ["ablate", small, text],
        "patch --by position --plot": ["patch", small, text, other, "--by", "position", *chart],
    }
    yield from ((f"{title}, {TOKENS} tokens", words) for title, words in commands.items())
    yield "heads, 2 blocks", ["heads", model(data, 2 * scale)]
    yield "info, 2 blocks", ["info", model(data, 2 * scale)]


def gpt2(data: Path, scale: int) -> Iterator[Case]:
    text = prompt(15 * scale)
    generate = ["generate", GPT2, "--tokens", 5]
    yield "GPT-2: generate, a prompt of 80 tokens", [*generate, prompt(80 * scale)]
    yield "GPT-2: score, 1 kB", ["score", GPT2, "--file", text_file(data, 1000 * scale)]
    yield "GPT-2: ablate, 15 tokens", ["ablate", GPT2, text]


def making(data: Path, scale: int) -> Iterator[Case]:
    """Cases are made one at a time, so each can use the file that an earlier one wrote."""
    text = text_file(data, CHARACTERS * scale)
    tokenizer, vectors, archive = New(".json"), New(".safetensors"), New(".tg")
    merge = ["bpe", "train", text, "--out", tokenizer]
    yield "bpe train, 100 kB and 300 merges", [*merge, "--merges", 300 * scale]
    passage = text.read_text("utf-8")[: 1000 * scale]
    yield "bpe encode, 1 kB", ["bpe", "encode", tokenizer.path, passage]
    yield "bpe explain, 1 kB", ["bpe", "explain", tokenizer.path, passage]

    yield "vectors train, 100 kB", ["vectors", "train", text, "--epochs", 5, "--out", vectors]
    questions = {
        "near": ["good"],
        "analogy": ["he", "his", "you"],
        "cloud": ["--html", New(".html")],
        "lesson": ["my", "lord"],
        "pmi": [text],
        "evaluate": [],
        "convert": ["--out", New(".txt")],
    }
    for name, words in questions.items():
        yield f"vectors {name}, from 100 kB", ["vectors", name, vectors.path, *words]

    yield "compress, 100 kB", ["compress", text, "--out", archive]
    yield "decompress, 100 kB", ["decompress", archive.path, "--out", New()]

    train = ["train", text, "--preset", "scribe", "--out", New()]
    yield "train, 100 kB and 50 steps", [*train, "--steps", 50 * scale]
    compare = ["compare", text, "--vary", "mask", "--seeds", 2, "--plot", New(".png")]
    yield "compare, 100 kB and 20 steps", [*compare, "--steps", 20 * scale]


def warm(words: list[object]) -> Finished:
    compiled.mkdir(exist_ok=True)
    environment = {
        "JAX_COMPILATION_CACHE_DIR": str(compiled),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    before = set(compiled.iterdir())
    finished = run(TOKENGLASS, *words, **environment)
    return finished if set(compiled.iterdir()) == before else run(TOKENGLASS, *words, **environment)


def compare_scales(cases: Cases, data: Path) -> None:
    for (title, usual), (_, tenfold) in zip(cases(data, 1), cases(data, 10), strict=True):
        small, large = warm(usual), warm(tenfold)
        assert '"ending": "end"' not in small.output + large.output, "writing ended early"
        time, memory = large.seconds / small.seconds, large.gigabytes / small.gigabytes
        print(
            f"{title}: {small.seconds:.1f} to {large.seconds:.1f} s, {time:.1f} ×; "
            f"{small.gigabytes:.2f} to {large.gigabytes:.2f} GB, {memory:.1f} ×"
            + (f": MORE THAN {MOST} ×" if max(time, memory) > MOST else ""),
            flush=True,
        )


ROWS: dict[str, Callable[[Path], None]] = {
    f"wide-{cases.__name__}": partial(compare_scales, cases)
    for cases in (writing, scoring, inside, gpt2, making)
}
