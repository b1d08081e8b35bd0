"""How commands speak: results on standard output, and all else on standard error."""

import codecs
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from tokenglass.cli.process import keep_freed_memory
from tokenglass.results.destinations import check_pictures
from tokenglass.results.labels import inert

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

    from tokenglass.api import Model
    from tokenglass.results.base import Notice

# For a console that lacks our signs. Any other character that it lacks is shown as its escape.
PLAIN_SIGNS = {
    "␣": "_", "↵": "\\n", "⇥": "\\t", "…": "...", "×": "x", "·": ".", "÷": "/", "−": "-",
    "√": "sqrt ", "σ": "sigmoid", "█": "#", "▒": "_",
}  # fmt: skip


def prepare_streams() -> None:
    """From now on, no character can make printing fail."""

    def respell(error: Any) -> tuple[str, int]:
        lacking = error.object[error.start : error.end].translate(str.maketrans(PLAIN_SIGNS))
        return lacking.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("tokenglass", respell)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="tokenglass")  # type: ignore[union-attr]


@cache
def console(stderr: bool = False) -> Console:
    """Markup and emoji codes are off, so that users' text stays text."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def fail(message: str, status: int = 1) -> NoReturn:
    print("Error:", inert(message).replace("\n", "\\n"), file=sys.stderr)
    sys.exit(status)


def tell(notices: Iterable["Notice"]) -> None:
    for notice in notices:
        console(stderr=True).print(inert(notice.message), style="yellow", soft_wrap=True)


def typable(word: str) -> str:
    """`word` as it would be typed in this system's shell, for a command that we suggest."""
    return inert(subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word))


def table(*columns: str) -> Table:
    """A quiet table. A heading that ends in > is for a column of numbers, set to the right."""
    from rich.table import Table

    result = Table(box=None, pad_edge=False, header_style="dim")
    for heading in columns:
        justify: Any = "right" if heading.endswith(">") else "left"
        result.add_column(heading.removesuffix(">"), justify=justify, overflow="fold")
    return result


def open_model(
    name: str, snapshot: int | None, html: Path | None = None, plot: Path | None = None
) -> Model:
    check_pictures(html, plot)
    keep_freed_memory()

    from tokenglass.api import load

    return load(name, snapshot)


def report(
    result: Any,
    show: Callable[[Any], object],
    as_json: bool,
    html: Path | None = None,
    plot: Path | None = None,
) -> None:
    """Prints a result, as JSON or through `show`, and saves the pictures that were asked for."""
    if html:
        result.save_html(html)
    if plot:
        result.save_plot(plot)
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        show(result)


def text_argument(text: str, encoding: str | None = None) -> str:
    """The text itself, or standard input for `-`."""
    from tokenglass.text.reader import read_text

    return read_text("-", encoding) if text == "-" else text
