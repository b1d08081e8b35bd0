"""Text for the game, which the model must not have learned from."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tokenglass.errors import TokenglassError, require
from tokenglass.store import run as runs
from tokenglass.text.reader import stories
from tokenglass.training.material import read_material
from tokenglass.training.settings import Settings

LEAD = 200  # characters that both players read before the first round


def held_out_text(folder: Path) -> list[str]:
    """What a run set aside. A pretrained model gets the built-in stories, which are newer."""
    if not (folder / runs.RECORD).is_file():
        return [stories()]
    try:
        origin = runs.load_notes(folder)[0]["origin"]
        if "-" not in origin["sources"]["paths"]:
            material = read_material(Settings(**origin["sources"]))
            if material.fingerprint() == origin["fingerprint"]:
                return material.held_out
    except TokenglassError:
        pass
    raise TokenglassError(
        f"The text that {folder} held out has moved, has changed or was never a file: give text "
        "that the model has not seen, with --file."
    )


def choose_passage(
    texts: str | Sequence[str], length: int, random: np.random.Generator
) -> tuple[str, str]:
    """A lead-in, and up to `length` characters that follow it. Both begin at a word if they can."""
    texts = [texts] if isinstance(texts, str) else texts
    require(any(len(text.strip()) >= 20 for text in texts), "The text is too short to play on.")
    room = np.array([len(text) - LEAD - length for text in texts])
    chances = room.clip(0) if room.max() > 0 else room == room.max()
    text = texts[random.choice(len(texts), p=chances / chances.sum())].strip()
    start = int(random.integers(max(1, len(text) - LEAD - length)))
    start = start and _word_end(text, start)
    covered = _word_end(text, start + min(LEAD, len(text) // 3))
    return text[start:covered].lstrip(), text[covered : covered + length]


def _word_end(text: str, place: int) -> int:
    found = re.compile(r"(?<=\S) ").search(text, place, place + min(30, len(text) // 6))
    return found.start() if found else place
