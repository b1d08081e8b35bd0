"""The ES modules and style sheets in js/."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).with_name("js")
_IMPORT = re.compile(r'from "\./([\w-]+\.js)"')


@cache
def source(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def with_imports(names: Iterable[str]) -> dict[str, str]:
    """The source of these modules and of all that they import, each after its imports."""
    found: dict[str, str] = {}
    for name in names:
        found |= with_imports(_IMPORT.findall(source(name)))
        found[name] = source(name)
    return found


def styles(names: Iterable[str]) -> str:
    """The page's style sheet, and those that lie beside these modules."""
    sheets = [name.removesuffix(".js") + ".css" for name in names]
    return "\n".join(source(name) for name in ["page.css", *sheets] if (FOLDER / name).exists())
