"""Keeps boxes out of charts: a character that no installed font has becomes an ASCII escape."""

from functools import cache

import vl_convert

from tokenglass.views.look import SANS

_IN_NO_FONT = "\u0378"  # a gap in Unicode


def legal(text: str) -> str:
    """`text` with escapes for the two characters that a label can hold and an SVG cannot."""
    return text.replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def drawable(text: str) -> str:
    return "".join(c if _has_glyph(c) else c.encode("unicode_escape").decode() for c in legal(text))


def _has_glyph(character: str) -> bool:
    """Only the renderer knows which fonts it found, so we look at what it draws."""
    return character.isascii() or _picture(character) != _picture(_IN_NO_FONT)


@cache
def _picture(character: str) -> bytes:
    return vl_convert.svg_to_png(
        '<svg xmlns="http://www.w3.org/2000/svg" width="32" height="24">'
        f'<text x="8" y="18" font-size="16" font-family="{SANS}">&#{ord(character)};</text></svg>'
    )
