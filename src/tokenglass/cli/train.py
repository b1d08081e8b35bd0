"""`tokenglass train`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tokenglass.cli import process
from tokenglass.cli.options import Column, Encoding, Html, Json, Plot, Sources
from tokenglass.cli.output import check_pictures, report
from tokenglass.model.config import Biases, Mlp, Norm, NormPlace, Positions
from tokenglass.training.budget import Budget
from tokenglass.training.settings import Optimiser, Precision, Preset, Settings


def train(
    paths: Sources = None,
    out: Annotated[
        Path | None,
        Option(metavar="RUN", help="The folder for the run. Default: a new one under runs/."),
    ] = None,
    seconds: Annotated[
        float | None, Option(help="Time for the whole command. Default: 60.")
    ] = None,
    steps: Annotated[int | None, Option(help="Train for this many steps, repeatably.")] = None,
    preset: Annotated[
        Preset | None, Option(help="Default: auto, which fits the model to the text and the time.")
    ] = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run at --out.")] = False,
    from_: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Fine-tune this model.")
    ] = None,
    val: Annotated[
        str | None, Option(metavar="FILE", help="Measure on this, and hold nothing else out.")
    ] = None,
    val_fraction: Annotated[
        float | None, Option(help="The share to hold out. Default: 0.05.")
    ] = None,
    encoding: Encoding = None,
    column: Column = None,
    merges: Annotated[int | None, Option(help="How many merges the tokenizer makes.")] = None,
    chars: Annotated[bool | None, Option("--chars", help="One token for each character.")] = None,
    layers: Annotated[int | None, Option(help="How many blocks.")] = None,
    heads: Annotated[int | None, Option(help="Attention heads in each block.")] = None,
    kv_heads: Annotated[int | None, Option(help="Key/value heads, shared among the heads.")] = None,
    width: Annotated[int | None, Option(help="Numbers in each token's vector.")] = None,
    context: Annotated[int | None, Option(help="Tokens that the model reads at once.")] = None,
    positions: Annotated[Positions | None, Option(help="How the model knows the order.")] = None,
    norm: Annotated[Norm | None, Option(help="LayerNorm or RMSNorm.")] = None,
    norm_gains: Annotated[bool | None, Option(help="Whether norms have learned gains.")] = None,
    norm_place: Annotated[NormPlace | None, Option(help="Before or after each sublayer.")] = None,
    embed_norm: Annotated[bool | None, Option(help="A norm after the embedding.")] = None,
    qk_norm: Annotated[bool | None, Option(help="Normalise queries and keys.")] = None,
    mlp: Annotated[Mlp | None, Option(help="The MLP's nonlinearity.")] = None,
    biases: Annotated[Biases | None, Option(help="Which linear layers have biases.")] = None,
    tied: Annotated[bool | None, Option(help="Use the embedding table for the output too.")] = None,
    batch: Annotated[int | None, Option(help="Windows of text in each step.")] = None,
    optimiser: Annotated[Optimiser | None, Option(help="Muon leaves the tables to Adam.")] = None,
    learning_rate: Annotated[float | None, Option(help="At its peak.")] = None,
    dropout: Annotated[float | None, Option(help="Under auto it grows with the passes.")] = None,
    weight_decay: Annotated[float | None, Option(help="The pull of weights towards zero.")] = None,
    head_start: Annotated[bool | None, Option(help="Start with two heads wired to copy.")] = None,
    kin: Annotated[bool | None, Option(help="Tokens spelled alike learn together.")] = None,
    precision: Annotated[
        Precision | None, Option(help="Of products. Default: 16 bits, where that is faster.")
    ] = None,
    accumulate: Annotated[
        int | None, Option(help="Take each batch in this many parts, to save memory.")
    ] = None,
    shard: Annotated[
        bool | None, Option(help="Split the weights among the devices. Default: if they are many.")
    ] = None,
    hosts: Annotated[
        int | None, Option(help="How many processes train together. Default: SLURM's tasks, or 1.")
    ] = None,
    host_index: Annotated[int | None, Option(help="Which of them this is, from 0.")] = None,
    coordinator: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Where host 0 listens for the others.")
    ] = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Train a model on your text, and show what it writes.

    Ctrl-C saves the run, and --resume continues it. Flags override the preset.

    Example: tokenglass train book.txt --seconds 30 --out runs/book
    """
    paths = paths or []
    flags = {name: value for name, value in locals().items() if name in Settings.__annotations__}
    settings = Settings(**flags)
    check_pictures(html, plot)
    process.keep_freed_memory(Budget.of(settings).is_brief)

    from tokenglass.cli.training_display import TrainingDisplay, show_summary

    with TrainingDisplay() as display:
        from tokenglass.training import train as training
        from tokenglass.training.hosts import HostLostError

        try:
            record = training.train(settings, display.update, process.BEGAN)
        except HostLostError as error:
            display.live.stop()
            process.exit_at_once(f"Error: {error}")
    report(record, show_summary, as_json, html, plot)
    if not record.finished:
        raise typer.Exit(130)
