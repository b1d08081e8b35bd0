"""`tokenglass lab`."""

import json
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokenglass.cli import process
from tokenglass.cli.options import Json
from tokenglass.cli.output import console
from tokenglass.errors import require
from tokenglass.results.labels import inert


def lab(
    model: Annotated[
        str | None,
        Argument(metavar="[MODEL]", help="A run or a hub name. Default: start from the text."),
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: 8765, or else any that is free.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write a handout that works offline, and exit.")
    ] = None,
    sentence: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A sentence for the handout. May be repeated."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Open the lab: one live page on which to grow, train and look inside a model.

    It listens on this machine only, behind the token in its address. Ctrl-C stops it, and saves
    any run that is training.

    Example: tokenglass lab

    Example: tokenglass lab runs/stories --export class.html --sentence "The dog wagged his"
    """
    if export:
        return _export(model, sentence or [], export, as_json)
    require(not sentence, "--sentence is for a handout: add --export FILE, or type it in the page.")
    process.keep_freed_memory()

    from tokenglass.lab.server import serve

    def on_listening(url: str, once: str) -> None:
        print(json.dumps({"url": url}) if as_json else f"The lab is at {url}", flush=True)
        console(stderr=True).print("Ctrl-C stops it, and saves any run in training.", style="dim")
        if not no_browser:  # a browser in the terminal would block until it was closed
            threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()

    return serve(model, port, on_listening)


def _export(model: str | None, sentences: list[str], file: Path, as_json: bool) -> None:
    require(model, "A handout needs a model: tokenglass lab MODEL --export FILE.")
    require(not file.is_dir(), f"{file} is a folder: give the name of a file.")
    require(
        not file.exists() or file.suffix.lower() in (".html", ".htm"),
        f"--export would overwrite {file}, which is no page: end the name in .html.",
    )

    from tokenglass.lab.handout import export

    sentences = export(str(model), sentences, file)
    size = file.stat().st_size
    facts = {"url": file.resolve().as_uri(), "file": str(file), "bytes": size}
    told = f"Wrote {inert(str(file))}: {size / 1e6:.1f} MB, which opens with no network."
    print(json.dumps(facts | {"sentences": sentences}) if as_json else told)
