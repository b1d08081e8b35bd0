"""`tokenglass lens`, `attribute`, `heads`, `contrast` and `info`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tokenglass.cli.options import Html, Json, ModelName, Plot, Snapshot, Target, Text, Versus
from tokenglass.cli.output import console, open_model, report, table, text_argument
from tokenglass.results.labels import label

if TYPE_CHECKING:
    from tokenglass.results.inspection import Anatomy, Attribution, Contrast, HeadScores, Lens


def lens(
    model: ModelName,
    text: Text,
    top: Annotated[int, Option(help="How many guesses to keep at each depth.")] = 5,
    snapshot: Snapshot = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Show what the model would guess at each depth.

    Example: tokenglass lens runs/stories "The dog wagged his"
    """
    result = open_model(model, snapshot, html, plot).lens(text_argument(text), top=top)
    report(result, show_lens, as_json, html, plot)


def show_lens(result: Lens) -> None:
    rows = table("depth", "size of stream>", f"best guesses after {label(result.tokens[-1])}")
    for depth, name in enumerate(result.depths):
        best = zip(result.top[depth][-1], result.top_probabilities[depth, -1], strict=True)
        guesses = "  ".join(f"{label(text)} {probability:.0%}" for text, probability in best)
        rows.add_row(name, f"{result.stream_size[depth, -1]:.1f}", guesses)
    console().print(rows)


def attribute(
    model: ModelName,
    text: Text,
    target: Target = None,
    versus: Versus = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Show what each head and MLP adds to a logit.

    Example: tokenglass attribute runs/stories "The girl said that" --target " she" --versus " he"
    """
    loaded = open_model(model, snapshot, html, plot)
    result = loaded.attribute(text_argument(text), target=target, versus=versus)
    report(result, show_attribution, as_json, html, plot)


def show_attribution(result: Attribution) -> None:
    import numpy as np

    from tokenglass.cli.figures import extremes, show_grid
    from tokenglass.results import wording

    console().print(f"What each head and MLP adds to the {wording.measure(result)}:\n")
    show_grid(
        np.column_stack([result.heads, result.mlps]),
        [*map(str, range(result.heads.shape[1])), "MLP"],
    )
    console().print(
        f"heads {result.heads.sum():+.2f}, MLPs {result.mlps.sum():+.2f}, embedding "
        f"{result.embedding:+.2f} and biases {result.biases:+.2f} make {result.total:.2f}.\n"
        f"The heads that add most: {extremes(result.heads)}. Least: {extremes(-result.heads)}."
    )


def heads(
    model: ModelName,
    seed: Annotated[int, Option(help="Chooses the random tokens.")] = 0,
    snapshot: Snapshot = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Find previous-token heads and induction heads.

    Example: tokenglass heads openai-community/gpt2
    """
    result = open_model(model, snapshot, html, plot).head_scores(seed=seed)
    report(result, show_head_scores, as_json, html, plot)


def show_head_scores(result: HeadScores) -> None:
    from tokenglass.cli.figures import extremes, show_grid

    for where, scores in (
        ("the previous token", result.previous_token),
        ("what followed the same token before (induction)", result.induction),
    ):
        console().print(f"Attention to {where}. Highest: {extremes(scores, 5)}.\n")
        show_grid(scores)


def contrast(
    model: ModelName,
    first: Annotated[str, Argument(metavar="FIRST", help="A sentence.")],
    second: Annotated[str, Argument(metavar="SECOND", help="Another, with a word in common.")],
    word: Annotated[
        str | None, Option(help="Follow this word. Default: all that they share.")
    ] = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Show a word's vectors drifting apart in two sentences.

    Example: tokenglass contrast runs/stories "The dog bit the man" "The man bit the dog"
    """
    result = open_model(model, snapshot, html, plot).contrast(first, second, word=word)
    report(result, show_contrast, as_json, html, plot)


def show_contrast(result: Contrast) -> None:
    from tokenglass.cli.figures import odds_table

    console().print("The cosine between each word's vectors in the two sentences:\n")
    across = max(1, console().width // 13)
    for start in range(0, len(result.words), across):
        some = slice(start, start + across)
        rows = table("depth", *(f"{label(word)}>" for word in result.words[some]))
        for depth, cosines in zip(result.depths, result.cosines[some].T, strict=True):
            rows.add_row(depth, *(f"{cosine:.3f}" for cosine in cosines))
        console().print(rows, "")
    for which, candidates in zip(("first", "second"), result.next, strict=True):
        console().print(odds_table(candidates[:3], f"after the {which}"))


def info(model: ModelName, as_json: Json = False, html: Html = None, plot: Plot = None) -> None:
    """Show a model's shape, its weights by part, and its snapshots.

    Example: tokenglass info runs/stories
    """
    report(open_model(model, None, html, plot).anatomy(), show_anatomy, as_json, html, plot)


def show_anatomy(result: Anatomy) -> None:
    from tokenglass.cli.figures import bar

    shape = ", ".join(
        f"{name} {value}" for name, value in result.config.items() if value is not None
    )
    console().print(f"A model of the {result.family} family: {shape}.\n")
    rows = table("part", "weights>", "share>", "")
    for part, count in result.parts.items():
        rows.add_row(part, f"{count:,}", f"{count / result.params:.1%}", bar(count / result.params))
    rows.add_row("all", f"{result.params:,}", style="bold")
    console().print(rows)
    if result.snapshots:
        console().print(f"\nSnapshots, for --snapshot: {', '.join(map(str, result.snapshots))}.")
