"""Writes commands.md from each command's --help."""

from collections.abc import Iterator
from pathlib import Path

import typer

from tokenglass.cli import app

PAGE = Path(__file__).with_name("commands.md")
OPENING = """# Commands

This page is generated from `--help`. With `--json`, a command prints one JSON object on standard
output; progress and errors go to standard error. The exit status is 1 for bad input, 2 for a
mistyped command, and 130 after Ctrl-C.
"""


def sections(command: typer.core.TyperCommand, name: str) -> Iterator[str]:
    context = typer.Context(command, info_name=name, terminal_width=100)
    if not hasattr(command, "commands"):
        yield f"## {name}\n\n```text\n{command.get_help(context)}\n```\n"
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from sections(subcommand, f"{name} {word}")


def reference() -> str:
    return "\n".join([OPENING, *sections(typer.main.get_command(app), "tokenglass")])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
