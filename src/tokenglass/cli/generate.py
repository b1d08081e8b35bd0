"""`tokenglass generate`."""

import sys
from typing import Annotated

from typer import Argument, Option

from tokenglass.cli.options import Json, ModelName, Snapshot
from tokenglass.cli.output import open_model, report, text_argument
from tokenglass.results.labels import inert


def generate(
    model: ModelName,
    prompt: Annotated[
        str,
        Argument(
            metavar="[PROMPT]",
            show_default=False,
            help="Text to continue, or - for standard input.",
        ),
    ] = "",
    tokens: Annotated[int, Option(help="The most tokens to write.")] = 200,
    temperature: Annotated[
        float, Option(help="0 always takes the likeliest token; more is bolder.")
    ] = 0.8,
    top_k: Annotated[int, Option(help="Choose among this many of the likeliest; 0 for all.")] = 50,
    top_p: Annotated[
        float, Option(help="Choose among the fewest that hold this much probability.")
    ] = 1.0,
    stop: Annotated[list[str] | None, Option(help="End before this text. May be repeated.")] = None,
    seed: Annotated[int | None, Option(help="The same seed writes the same text.")] = None,
    samples: Annotated[int, Option(help="Write this many continuations at once.")] = 1,
    snapshot: Snapshot = None,
    as_json: Json = False,
) -> None:
    """Continue a text, token by token.

    Example: tokenglass generate runs/stories "Once upon a time" --tokens 80
    """
    from tokenglass.results.inference import Generation, Written

    prompt = text_argument(prompt)
    events = open_model(model, snapshot).stream(
        prompt,
        tokens=tokens,
        temperature=temperature,
        top_k=top_k,
        top_p=top_p,
        stop=stop,
        seed=seed,
        samples=samples,
    )
    unshown = prompt

    def show_rest(result: Generation) -> None:
        print(inert(unshown))
        for number, sample in enumerate(result.samples[1:], 2):
            print(f"\n--- sample {number} ---\n\n{inert(prompt + sample.text)}")

    for event in events:
        if isinstance(event, Generation):
            report(event, show_rest, as_json)
        elif isinstance(event, Written) and event.sample == 0 and not as_json:
            sys.stdout.write(inert(unshown + event.text))
            sys.stdout.flush()
            unshown = ""
