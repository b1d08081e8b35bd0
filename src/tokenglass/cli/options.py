"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Sources = Annotated[
    list[str] | None,
    Argument(
        metavar="TEXT",
        help="Files, folders, addresses, or - for standard input. Default: the built-in stories.",
    ),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="For files that are not UTF-8, such as windows-1252.")
]
Column = Annotated[
    str | None,
    Option(metavar="NAME", help="The field of JSON Lines or Parquet to read."),
]
ModelName = Annotated[str, Argument(metavar="MODEL", help="A run, a model folder or a hub name.")]
Snapshot = Annotated[int | None, Option(metavar="STEP", help="Use the run as it was at this step.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Html = Annotated[
    Path | None, Option(metavar="FILE", help="Save the picture as a page that works offline.")
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Save the chart as .svg, .png or .pdf.")]
Text = Annotated[str, Argument(metavar="TEXT", help="The text itself, or - for standard input.")]
Target = Annotated[
    str | None,
    Option(
        metavar="TOKEN", help="One token, with its leading space. Default: the model's own guess."
    ),
]
Versus = Annotated[
    str | None, Option(metavar="TOKEN", help="Measure the target's logit against this token's.")
]
