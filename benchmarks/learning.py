"""How low the held-out loss gets in a given time, by the whole command with its defaults.

Times are in U, which is what nanoGPT's recipe for a CPU takes on this machine.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import batched
from pathlib import Path

import altair as alt
import peers
import pyppmd
from runs import fresh, split, train

from tokenglass.views.look import Look

CHART = Path(__file__).parents[1] / "docs/images/shakespeare.png"
A100_NATS = 1.4697  # after three minutes, says nanoGPT's README
UNITS = (0.1, 0.2, 0.4, 0.75, 1.5)  # about doubling
PIECE = 2000  # characters: about a window of 512 tokens, or more


@cache
def nanogpt(data: Path) -> list[tuple[float, float]]:
    head, tail = split(data / "shakespeare.txt", 0.1)
    curve = peers.nanogpt_curve(head.read_text("utf-8"), tail.read_text("utf-8"))
    print("nanoGPT's recipe:", ", ".join(f"{nats:.3f} nats at {at:.1f} s" for at, nats in curve))
    print(f"U: {curve[-1][0]:.1f} s, in which nanoGPT's recipe reaches {curve[-1][1]:.3f} nats")
    return curve


def unit(data: Path) -> float:
    return nanogpt(data)[-1][0]


def learn(
    title: str, head: Path, tail: Path, *flags: object, cache: Path | None = None
) -> tuple[float, float]:
    """The seconds of the whole command, and the bits a character as `transformers` finds them.

    JAX has compiled nothing yet, unless an earlier run had the same `cache`.
    """
    finished = train(head, "--val", tail, *flags, TOKENGLASS_CACHE=str(cache or next(fresh)))
    ours = finished.json["val_bits_per_char"]
    theirs = peers.bits_per_char(finished.json["run"], tail.read_text("utf-8"))
    print(
        f"{title}: {ours:.4f} bits ({ours * math.log(2):.4f} nats) a character, by transformers "
        f"{theirs:.4f}; {finished.json['params']:,} weights, {finished.json['passes']:.1f} passes, "
        f"{finished.seconds:.1f} s, {finished.gigabytes:.2f} GB",
        flush=True,
    )
    return finished.seconds, theirs


def shakespeare(data: Path) -> None:
    text, points = split(data / "shakespeare.txt", 0.1), []
    kept = next(fresh)
    train(
        data / "stories.txt", "--seconds", UNITS[0] * unit(data) / 1.05, TOKENGLASS_CACHE=str(kept)
    )
    for seed in range(3):
        flags = "--seconds", UNITS[0] * unit(data) / 1.05, "--seed", seed
        learn(
            f"Shakespeare in {UNITS[0]} U, seed {seed}, after another text",
            *text,
            *flags,
            cache=kept,
        )
    for units in UNITS:
        budget = units * unit(data) / 1.05  # a command may end 5% over its budget
        seconds, bits = learn(f"Shakespeare in {units} U", *text, "--seconds", budget)
        points.append((seconds, bits * math.log(2)))
    draw({"tokenglass, a run for each point": points, "nanoGPT's CPU recipe": nanogpt(data)})


def long(data: Path) -> None:
    learn("Shakespeare in 10 minutes", *split(data / "shakespeare.txt", 0.1), "--seconds", 600)


def stories(data: Path) -> None:
    learn("Stories in U", *split(data / "stories.txt", 0.05), "--seconds", unit(data) / 1.05)


def scribe(data: Path) -> None:
    flags = ("--preset", "scribe", "--steps", 3000)
    learn("Stories, 3,000 steps of scribe", *split(data / "stories.txt", 0.05), *flags)


def languages(data: Path) -> None:
    for file in sorted((data / "languages").glob("*.txt")):
        head, tail = split(file, 0.05)
        _, bits = learn(f"{file.stem} in U", head, tail, "--seconds", unit(data) / 1.05)
        ppmd = ppmd_bits(head, [tail.read_text("utf-8")])
        print(f"  PPMd, after reading the same text: {ppmd:.4f}: {bits / ppmd:.3f} ×", flush=True)


def forgetful(data: Path) -> None:
    """How much PPMd owes to learning from the held-out text, of which we see only a window."""
    for file in sorted((data / "languages").glob("*.txt")):
        head, tail = split(file, 0.05)
        pieces = ["".join(piece) for piece in batched(tail.read_text("utf-8"), PIECE, strict=False)]
        print(f"{file.stem}, PPMd in pieces of {PIECE:,} characters: {ppmd_bits(head, pieces):.4f}")


def ppmd_bits(head: Path, pieces: list[str]) -> float:
    """What a character costs, where each piece comes straight after `head`."""
    before, *both = (
        len(pyppmd.compress(head.read_bytes() + piece.encode(), max_order=8, mem_size=1 << 30))
        for piece in ["", *pieces]
    )
    return 8 * sum(size - before for size in both) / sum(map(len, pieces))


def draw(curves: dict[str, list[tuple[float, float]]]) -> None:
    look = Look.of()
    rows = [{"run": run, "seconds": x, "nats": y} for run in curves for x, y in curves[run]]
    y = alt.Y("nats:Q", title="held-out nats a character").scale(zero=False)
    lines = (
        alt.Chart(alt.Data(values=rows))
        .mark_line(point=True)
        .encode(
            alt.X("seconds:Q").scale(type="log", nice=False, padding=20).axis(grid=False),
            y,
            alt.Color("run:N", title=None)
            .scale(domain=list(curves), range=[look.accent, look.warm])
            .legend(labelLimit=0),
        )
    )
    quoted = [{"nats": A100_NATS, "label": f"nanoGPT, three minutes on an A100: {A100_NATS}"}]
    level = alt.Chart(alt.Data(values=quoted)).encode(y)
    label = level.mark_text(align="left", x=6, dy=10, color=look.muted).encode(text="label:N")
    chart = level.mark_rule(strokeDash=[4, 3], color=look.muted) + label + lines
    chart = chart.properties(width=look.width, height=320, title="Tiny Shakespeare on two cores")
    chart.configure(**look.config()).save(CHART, scale_factor=1.5)


ROWS: dict[str, Callable[[Path], object]] = {
    f"learning-{row.__name__}": row
    for row in (unit, shakespeare, stories, scribe, languages, forgetful, long)
}
