"""Finds the examples in a page. This uses the standard library alone, as from_install.py needs."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

_BLOCK = re.compile(
    r"^(?P<marker><!-- not run: .+ -->\n+)?```(?P<language>sh|python)\n(?P<code>(?s:.*?))^```", re.M
)


class Example(NamedTuple):
    language: str
    code: str
    line: int  # in the page
    can_run: bool

    def lines(self):
        return self.code.replace("\\\n", "").splitlines()


def examples(page):
    """Its Python, and its shell blocks in which a command is tokenglass."""
    text = page.read_text("utf-8")
    return [
        Example(
            block["language"],
            block["code"],
            text.count("\n", 0, block.start("code")) + 1,
            can_run=not block["marker"],
        )
        for block in _BLOCK.finditer(text)
        if block["language"] == "python"
        or re.search(r"(^|\s)tokenglass [a-z]", block["code"], re.M)
    ]
