"""`tokenglass ablate` and `patch`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from tokenglass.cli.options import Html, Json, ModelName, Plot, Snapshot, Target, Text, Versus
from tokenglass.cli.output import console, open_model, report, text_argument
from tokenglass.errors import require
from tokenglass.results.labels import label

if TYPE_CHECKING:
    from tokenglass.results.inspection import Effects, Intervention


def ablate(
    model: ModelName,
    text: Text,
    by: Annotated[
        Literal["head", "mlp", "block"], Option(help="What to switch off, one at a time.")
    ] = "head",
    how: Annotated[
        Literal["zero", "mean"], Option(help="Replace by zero, or by the mean over the text.")
    ] = "zero",
    target: Target = None,
    versus: Versus = None,
    layer: Annotated[
        int | None, Option(help="Just this block, or its --head, or with --by mlp its MLP.")
    ] = None,
    head: Annotated[int | None, Option(help="Just this head of --layer.")] = None,
    parts: Annotated[
        list[str] | None,
        Option("--part", help="Switch these off together: 1.2, 1.mlp or 1. May be repeated."),
    ] = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Switch off heads, MLPs or blocks, and see what the next token loses.

    Example: tokenglass ablate runs/stories "The dog wagged his" --target " tail"
    """
    is_sweep = layer is None and not parts
    require(
        is_sweep or not (html or plot), "Only a sweep has a picture: leave out --layer and --part."
    )
    result = open_model(model, snapshot, html, plot).ablate(
        text_argument(text),
        by=by,
        how=how,
        target=target,
        versus=versus,
        layer=layer,
        head=head,
        parts=parts or (),
    )
    report(result, show_effects if is_sweep else show_intervention, as_json, html, plot)


def patch(
    model: ModelName,
    clean: Annotated[
        str, Argument(metavar="CLEAN", help="The prompt that activations are taken from.")
    ],
    corrupted: Annotated[
        str, Argument(metavar="CORRUPTED", help="One of as many tokens, which receives them.")
    ],
    by: Annotated[
        Literal["head", "mlp", "block", "position"], Option(help="What to patch, one at a time.")
    ] = "head",
    target: Target = None,
    versus: Versus = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Carry activations from a clean prompt into a corrupted one.

    Example: tokenglass patch runs/stories "The girl said that" "The boy said that" --target " she"
    """
    loaded = open_model(model, snapshot, html, plot)
    result = loaded.patch(clean, corrupted, by=by, target=target, versus=versus)
    report(result, show_effects, as_json, html, plot)


def show_effects(result: Effects) -> None:
    from tokenglass.cli.figures import extremes, show_grid
    from tokenglass.results import wording

    baseline = f"{result.baseline:.3f}"
    if result.clean is not None:
        baseline += f" on the corrupted prompt, and {result.clean:.3f} on the clean"
    console().print(
        f"The {wording.measure(result)} is {baseline}. Its change with "
        f"{wording.intervention(result)}:\n"
    )
    columns = {"head": None, "position": [label(token)[:8] for token in result.tokens]}
    show_grid(result.effects, columns.get(result.by, ["change"]))
    if result.by == "head":
        console().print(
            f"Lowest: {extremes(-result.effects)}. Highest: {extremes(result.effects)}."
        )


def show_intervention(result: Intervention) -> None:
    from tokenglass.cli.figures import odds_table
    from tokenglass.results import wording

    after = result.baseline + result.effect
    console().print(
        f"The {wording.measure(result)} goes from {result.baseline:.3f} to {after:.3f} without "
        f"{', '.join(result.parts)}.\n"
    )
    console().print(
        odds_table(result.before[:5], "before"), "", odds_table(result.after[:5], "after")
    )
