"""What a page is made of. Every string is text, and is escaped on its way into the markup."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from tokenglass.results.labels import inert
from tokenglass.views import packing, printing


def escape(text: str) -> str:
    return html.escape(inert(text))


class Block(Protocol):
    def html(self) -> str: ...


@dataclass(frozen=True)
class Page:
    title: str
    lead: str  # two or three plain sentences on what to look for
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Heading:
    text: str

    def html(self) -> str:
        return f"<h2>{escape(self.text)}</h2>"


@dataclass(frozen=True)
class Note:
    text: str

    def html(self) -> str:
        return f'<p class="note">{escape(self.text)}</p>'


@dataclass(frozen=True)
class Quote:
    """Text that the model read."""

    text: str
    caption: str = ""

    def html(self) -> str:
        caption = f"<small>{escape(self.caption)}</small>" if self.caption else ""
        return f'<blockquote>{caption}<p class="prose" dir="auto">{escape(self.text)}</blockquote>'


@dataclass(frozen=True)
class Figures:
    """A few headline numbers, each by its caption."""

    values: dict[str, str]

    def html(self) -> str:
        items = "".join(
            f"<div><dt>{escape(caption)}</dt><dd>{escape(value)}</dd></div>"
            for caption, value in self.values.items()
        )
        return f'<dl class="figures">{items}</dl>'


@dataclass(frozen=True)
class Table:
    """`columns` gives each heading its kind: number, token, prose or text."""

    columns: dict[str, str]
    rows: Sequence[Sequence[str]] = field(repr=False)

    def html(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            kinds = zip(self.columns.values(), cells, strict=True)
            return "".join(f'<{tag} class="{kind}">{escape(cell)}</{tag}>' for kind, cell in kinds)

        body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in self.rows)
        return f"<table><thead><tr>{row('th', list(self.columns))}<tbody>{body}</table>"


@dataclass(frozen=True)
class View:
    """What `render(element, data)` of js/MODULE.js draws."""

    module: str
    data: Any = field(repr=False)

    def html(self) -> str:
        return (
            f'<section data-view="{self.module}.js" aria-busy="true">'
            f'<script type="application/json">{packing.to_json(self.data)}</script></section>'
        )


@dataclass(frozen=True)
class Chart:
    """An altair chart, drawn in every look. The style sheet shows the one that fits."""

    draw: printing.Drawing

    def html(self) -> str:
        return f'<figure class="chart">{printing.to_inline_svgs(self.draw)}</figure>'
