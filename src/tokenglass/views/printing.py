"""From an altair chart to SVG, PNG or PDF."""

import re
import uuid
from collections.abc import Callable
from itertools import product
from typing import Any
from xml.etree import ElementTree

import vl_convert

from tokenglass.views import glyphs
from tokenglass.views.look import Look

Drawing = Callable[[Look], Any]  # gives an altair chart


def to_file(draw: Drawing, suffix: str) -> bytes:
    svg = _to_svg(draw, Look.of(), glyphs.drawable)
    if suffix == ".png":
        return vl_convert.svg_to_png(svg, scale=2)
    return vl_convert.svg_to_pdf(svg) if suffix == ".pdf" else svg.encode()


def to_inline_svgs(draw: Drawing) -> str:
    """The chart in each look. The reader's browser sets the text, so no glyph is escaped."""
    return "".join(
        _inline(_to_svg(draw, Look.of(dark, narrow), glyphs.legal), f"{theme} {size}")
        for (dark, theme), (narrow, size) in product(
            [(False, "light"), (True, "dark")], [(False, "wide"), (True, "narrow")]
        )
    )


def specification(draw: Drawing, look: Look) -> dict[str, Any]:
    """The chart as Vega-Lite."""
    return draw(look).to_dict(validate=False) | {"config": look.config()}


def _to_svg(draw: Drawing, look: Look, spell: Callable[[str], str]) -> str:
    spec = _map_strings(spell, specification(draw, look))
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def _inline(svg: str, classes: str) -> str:
    root = ElementTree.fromstring(svg)
    root.set("class", classes)
    prefix = f"c{uuid.uuid4().hex[:8]}-"  # ids are the whole page's, and Vega's may repeat
    for element in list(root.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element.attrib.pop("style", None)
        if "id" in element.attrib:
            element.set("id", prefix + element.attrib["id"])
        for name in {"fill", "stroke", "clip-path"} & element.attrib.keys():
            element.set(name, re.sub(r"^url\(#", f"url(#{prefix}", element.attrib[name]))
        if element.tag == "path" and "aria-label" in element.attrib:  # a tooltip for each mark
            ElementTree.SubElement(element, "title").text = element.attrib["aria-label"]
    return ElementTree.tostring(root, encoding="unicode")


def _map_strings(change: Callable[[str], str], value: Any) -> Any:
    match value:
        case str():
            return change(value)
        case dict():
            return {key: _map_strings(change, item) for key, item in value.items()}
        case list():
            return [_map_strings(change, item) for item in value]
    return value
