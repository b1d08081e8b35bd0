"""The colours and sizes of charts. The colours are read from the style sheet, their one home."""

import re
from dataclasses import dataclass
from typing import Any, Self

from tokenglass.views.modules import source

WIDE, NARROW = 680, 260  # pixels inside the axes; with its labels, a narrow chart fits a phone
SANS = "Liberation Sans, Arial, Helvetica, sans-serif"  # vl-convert ships the first
MONO = "DejaVu Sans Mono, Menlo, Consolas, Liberation Mono, Liberation Sans, monospace"


@dataclass(frozen=True)
class Look:
    width: int
    ground: str
    ink: str
    muted: str
    rule: str
    accent: str
    warm: str
    sequential: list[str]  # for probabilities, from 0 to 1
    diverging: list[str]  # for signed values, with zero in the middle

    @classmethod
    def of(cls, dark: bool = False, narrow: bool = False) -> Self:
        pairs = re.findall(r"--([\w-]+): light-dark\((#\w+), (#\w+)\)", source("page.css"))
        colours = {name: night if dark else day for name, day, night in pairs}
        sequential = [colours[name] for name in ("zero", "more", "most")]
        return cls(
            width=NARROW if narrow else WIDE,
            sequential=sequential,
            diverging=[colours["least"], colours["less"], *sequential],
            **{n: colours[n] for n in ("ground", "ink", "muted", "rule", "accent", "warm")},
        )

    @property
    def narrow(self) -> bool:
        return self.width < WIDE

    def config(self) -> dict[str, Any]:
        """Vega-Lite's defaults, restyled."""
        guide = {
            "labelColor": self.muted,
            "labelFontSize": 11,
            "titleColor": self.muted,
            "titleFontSize": 12,
            "titleFontWeight": "normal",
        }
        lines = {"domainColor": self.rule, "tickColor": self.rule, "gridColor": self.rule}
        return {
            "font": SANS,
            "background": self.ground,
            "padding": 12,
            "view": {"stroke": None},
            "concat": {"spacing": 28},
            "mark": {"color": self.accent},
            "text": {"color": self.ink, "fontSize": 11},
            "axis": guide | lines | {"gridOpacity": 0.5, "titlePadding": 8},
            "legend": guide | {"orient": "bottom", "gradientThickness": 8, "titleLimit": 0},
            "title": {
                "anchor": "start",
                "frame": "group",
                "color": self.ink,
                "font": f"DejaVu Sans, {SANS}",  # has ␣, for which a whole title would change font
                "fontSize": 13,
                "offset": 10,
                "subtitleColor": self.muted,
                "subtitlePadding": 6,
            },
        }
