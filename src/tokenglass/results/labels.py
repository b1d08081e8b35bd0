"""How tokens and text are spelled for people to read."""

import re

# Control codes, lone surrogates and the marks that reverse the direction of what follows.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_BLANKS = str.maketrans({" ": "␣", "\n": "↵", "\t": "⇥"})


def inert(text: str) -> str:
    """`text` with whatever could act on a terminal written as an escape."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def piece_text(piece: bytes) -> str:
    """A token's real text. Part of a character has none, and is written as its hex: <E4>."""
    text = piece.decode("utf-8", "surrogateescape")
    return _STRAY_BYTE.sub(lambda match: f"<{ord(match[0]) - 0xDC00:02X}>", text)


def label(piece: bytes | str) -> str:
    """A token as pictures show it, with its blanks made visible."""
    return inert(piece if isinstance(piece, str) else piece_text(piece)).translate(_BLANKS)
