"""A run in the terminal: live while it trains, and summed up when it ends."""

from collections.abc import Iterator
from typing import Self

from rich.console import Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tokenglass.cli.output import console, table, tell, typable
from tokenglass.results.base import Notice
from tokenglass.results.labels import inert
from tokenglass.results.training import Reading, Started, Stepped, Training


class TrainingDisplay:
    """Each reading stays as a line, so that noise turns into grammar down the screen."""

    def __init__(self) -> None:
        self.console = console(stderr=True)
        self.stepped: Stepped | None = None
        self.reading: Reading | None = None
        self.live = Live(
            console=self.console, get_renderable=self._status, transient=True, refresh_per_second=3
        )

    def __enter__(self) -> Self:
        if self.console.is_terminal:
            self.live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self.live.stop()

    def update(self, event: object) -> None:
        match event:
            case Notice():
                tell([event])
            case Started():
                self.console.print(_introduction(event))
                self.console.print("\n  step  train  held out  what it writes", style="dim")
            case Stepped():
                self.stepped = event
            case Reading():
                self.reading = event
                line = Text(f"{event.step:6}  {event.train_loss:5.2f}  {event.val_loss:8.2f}  ")
                line.append(_one_line(event.sample), "italic")
                self.console.print(line, no_wrap=True, overflow="ellipsis")

    def _status(self) -> RenderableType:
        if not self.stepped:
            return Text("Reading the text, growing a tokenizer and compiling…", "dim")
        stepped = self.stepped
        figures = f"{stepped.progress:4.0%}  step {stepped.step:,}"
        figures += f"  {stepped.tokens_per_second:,.0f} tokens/s"
        if self.reading:
            figures += f"  {self.reading.val_bits_per_char:.2f} bits a character"
        bar = Table.grid(padding=(0, 1))
        bar.add_row(ProgressBar(1, stepped.progress, width=20), Text(figures, no_wrap=True))
        sample = Text(_one_line(self.reading.sample) if self.reading else "", "italic")
        return Group("", bar, Padding(sample, (0, 2)))


def _introduction(started: Started) -> str:
    kind = "GPU" if started.platform == "gpu" else "CPU device"
    devices = f", on {started.devices} {kind}{'s' * (started.devices > 1)}"
    hosts = f" of {started.hosts} hosts" if started.hosts > 1 else ""
    return (
        f"Training {started.params:,} weights ({started.layers} blocks, {started.heads} heads, "
        f"width {started.width}, context {started.context}) on {started.tokens:,} tokens from a "
        f"vocabulary of {started.vocab_size:,}"
        f"{devices + hosts if started.devices > 1 or started.platform == 'gpu' else ''}."
    )


def _one_line(sample: str) -> str:
    """An untrained model writes stray bytes, which are no characters at all."""
    return " ".join(inert(sample.replace("\ufffd", "?")).split())


def _remarks(record: Training) -> Iterator[str]:
    if record.kept_step is not None:
        yield f"The run keeps its best weights, from step {record.kept_step:,}."
    if record.repeated_chars:
        yield f"{record.repeated_chars:,} repeated characters were left out before the split."
    if record.val_overlap:
        yield (
            f"{record.val_overlap:.1%} of the held-out text is in the training text too, "
            "which flatters these figures."
        )


def show_summary(record: Training) -> None:
    out, run = console(), typable(record.run)
    out.print("\nIt writes:\n", style="bold")
    out.print(inert(record.sample.strip()), style="italic", width=min(out.width, 100))
    out.print(
        f"\n{record.steps:,} steps in {record.seconds:.0f} s: {record.passes:.1f} passes over the "
        f"text, at {record.tokens_per_second:,.0f} tokens a second.\n"
        f"On {record.val_chars:,} held-out characters: {record.val_loss:.3f} nats a token, "
        f"perplexity {record.val_perplexity:,.1f}.\n"
        f"A model that knows nothing starts at ln V = ln {record.vocab_size:,} = "
        f"{record.ln_vocab:.3f} nats.\n"
    )
    for remark in _remarks(record):
        out.print(remark + "\n")
    costs = table("bits for each", "character>", "byte>")
    costs.add_row(
        "this model",
        f"{record.val_bits_per_char:.3f}",
        f"{record.val_bits_per_byte:.3f}",
        style="bold",
    )
    for baseline in sorted(record.baselines, key=lambda baseline: baseline.bits_per_char):
        among = f" among {record.symbols:,} symbols" if baseline.name == "uniform guessing" else ""
        costs.add_row(
            baseline.name + among, f"{baseline.bits_per_char:.3f}", f"{baseline.bits_per_byte:.3f}"
        )
    out.print(costs)
    out.print(f"The model's bits leave its {record.params:,} weights uncounted.\n", style="dim")
    if record.finished:
        out.print(f"Saved. To read more: tokenglass generate {run}", soft_wrap=True)
    else:
        out.print(
            f"Interrupted and saved. To go on: tokenglass train --resume --out {run}",
            soft_wrap=True,
        )
