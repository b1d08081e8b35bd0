"""`tokenglass trace`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from tokenglass.cli.options import Html, Json, ModelName, Snapshot, Text
from tokenglass.cli.output import open_model, report, text_argument
from tokenglass.files import require_new


def trace(
    model: ModelName,
    text: Text,
    layer: Annotated[int, Option(help="The block to open up.")] = 0,
    head: Annotated[int, Option(help="The head to open up.")] = 0,
    only: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="List just these, as in pattern or 'blocks.0.*'. May be repeated."
        ),
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Save the activations as safetensors.")
    ] = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    html: Html = None,
) -> None:
    """Follow a sentence through the model, stage by stage, with real numbers.

    Example: tokenglass trace runs/stories "My favourite rock band is" --html attention.html
    """
    if save:
        require_new(save)

    from tokenglass.cli.journey import list_activations, tell_journey
    from tokenglass.inspection.prompt import require_index

    loaded = open_model(model, snapshot, html)
    require_index("layer", layer, loaded.config.layers)
    require_index("head", head, loaded.config.heads)
    result = loaded.trace(text_argument(text), only=only)
    if save:
        result.save(save)
    journey = partial(tell_journey, config=loaded.config, layer=layer, head=head)
    report(result, list_activations if only else journey, as_json, html)
