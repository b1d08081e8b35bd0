"""Writes api.md from the signatures and docstrings of what `tokenglass` exports."""

import ast
import importlib
import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tokenglass
import tokenglass.results
from tokenglass.compression.game import LetterGame, TokenGame
from tokenglass.results.base import Picture, Result

PAGE = Path(__file__).with_name("api.md")
OPENING = """# The Python API

This page is generated from the source by `docs/make_api.py`. After `import tokenglass as tg`, the
names are {names}.

Keywords mirror [the flags](commands.md), and attributes mirror the fields that `--json` prints.
Arrays are NumPy's, with their axes named in quotes. Bad input raises `tg.TokenglassError`.
[The results](#results) are at the end.
"""
RESULTS = """## Results

What the calls above return, and the events that they report as they go. All but the two games
are frozen dataclasses, with the methods of `Result`.
"""
WIDTH = 100


def definition(thing: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def signature(node: ast.FunctionDef) -> str:
    """As the source spells it, since an annotation once evaluated is long and hard to read."""
    arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(node.args)).replace("=", " = ")
    returns = ast.unparse(node.returns)
    line = f": {returns}" if is_marked(node, "property") else f"({arguments}) -> {returns}"
    return re.sub(r"'([A-Z][\w |]*|coo_array)'", r"\1", line).replace("'", '"')


def is_marked(node: ast.FunctionDef, decorator: str) -> bool:
    return any(decorator in ast.unparse(mark) for mark in node.decorator_list)


def entry(name: str, node: ast.FunctionDef, docstring: str | None) -> str:
    about = re.sub(r"(<\w+>)", r"`\1`", f"\\\n{docstring}" if docstring else "")
    return f"- **`{name}`**`{signature(node)}`{textwrap.indent(about, '  ').lstrip()}\n"


def methods(kind: type) -> dict[str, ast.FunctionDef]:
    """The public ones, with those that it inherits from our classes."""
    found: dict[str, ast.FunctionDef] = {}
    for owner in kind.__mro__:
        is_common = owner in (Result, Picture) and owner is not kind
        if owner.__module__.startswith("tokenglass") and not is_common:
            for node in definition(owner).body:
                if isinstance(node, ast.FunctionDef) and node.name[0] != "_":
                    found.setdefault(node.name, node)
    return found


def fields(kind: type) -> list[str]:
    """Each with its comment."""
    lines, found = inspect.getsource(kind).splitlines(), []
    for node in definition(kind).body:
        if isinstance(node, ast.AnnAssign):
            comment = lines[node.end_lineno - 1].encode()[node.end_col_offset :].decode()
            annotation = ast.unparse(node.annotation).replace("'", '"')
            found.append(f"{ast.unparse(node.target)}: {annotation}{comment}")
    return found


def attributes(kind: type) -> list[str]:
    """Those that `__init__` sets."""
    starts = [node for node in definition(kind).body if getattr(node, "name", "") == "__init__"]
    nodes = [node for start in starts for node in ast.walk(start)]
    stored = [n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)]
    return sorted({node.attr for node in stored if node.attr[0] != "_"})


def section(heading: str, kind: type) -> Iterator[str]:
    yield f"{heading}\n"
    about = [ast.get_docstring(definition(kind))]
    if issubclass(kind, Picture) and kind is not Picture:
        about.append("It is a [picture](#picture).")
    if names := attributes(kind):
        about.append(f"Attributes: {', '.join(f'`{name}`' for name in names)}.")
    yield from (f"{paragraph}\n" for paragraph in about if paragraph)
    if lines := fields(kind):
        yield "```text\n{}\n```\n".format("\n".join(lines))
    for name, node in methods(kind).items():
        docstring = inspect.getdoc(getattr(kind, name))
        if docstring or not issubclass(kind, Result):  # a result's others are for our front ends
            owner = f"{kind.__name__}." if is_marked(node, "classmethod") else ""
            yield entry(owner + name, node, docstring)


def result_types() -> list[type]:
    found = [Result, Picture]
    for module in sorted(info.name for info in pkgutil.iter_modules(tokenglass.results.__path__)):
        members = vars(importlib.import_module(f"tokenglass.results.{module}")).values()
        found += [
            member
            for member in members
            if inspect.isclass(member) and member.__module__.endswith(f".results.{module}")
        ]
    return [*dict.fromkeys(found), TokenGame, LetterGame]


def sections() -> Iterator[str]:
    exported = {name: getattr(tokenglass, name) for name in tokenglass.__all__}
    order = sorted(
        exported, key=lambda name: (name not in ("train", "load"), name != "train", name)
    )
    links = ", ".join(f"[`{name}`](#tg{name.lower()})" for name in order)
    opening = OPENING.format(names=links).split("\n\n")
    opening[1] = textwrap.fill(opening[1], WIDTH, break_long_words=False)
    yield "\n\n".join(opening)
    for name in order:
        if inspect.isclass(thing := exported[name]):
            yield from section(f"## tg.{name}", thing)
        else:
            yield f"## tg.{name}\n"
            yield entry(f"tg.{name}", definition(thing), inspect.getdoc(thing))
    yield RESULTS
    for kind in result_types():
        yield from section(f"### {kind.__name__}", kind)


def reference() -> str:
    return "\n".join(sections())


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
