"""Divides a corpus so that the held-out loss is honest: repeats go first, and then the split."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenglass.results.base import Notice
from tokenglass.text.holdout import held_out_spans
from tokenglass.text.joined import Joined
from tokenglass.text.leaks import leaks


class Division(NamedTuple):
    held_out: list[str]
    characters: int  # in the corpus as it was given
    repeated_chars: int
    val_overlap: float  # the share of a given held-out text that the training text has too

    def notices(self) -> list[Notice]:
        removed = Notice(
            f"Removed {self.repeated_chars:,} of {self.characters:,} characters "
            f"({_percent(self.repeated_chars / self.characters)}): repeated documents and "
            "passages, which would flatter the held-out loss."
        )
        shared = Notice(
            f"{_percent(self.val_overlap).capitalize()} of the --val text is also in the training "
            "text. It is scored whole, so the overlap flatters its loss."
        )
        return [removed] * (self.repeated_chars > 0) + [shared] * (self.val_overlap > 0)


def divide(text: Joined, fraction: float | None = None, val: Sequence[str] = ()) -> Division:
    """Leaves only the training part in `text`. With `val`, nothing else is held out."""
    from tokenglass.text.repeats import RepeatFinder  # Numba is slow to import

    size, characters = text.size, text.characters([(0, text.size)])
    text.add([document] for document in val)
    finder = RepeatFinder(text)
    repeats = finder.within(0, size)
    shared = text.characters(finder.shared_with(size, text.size)) if val else 0
    del finder
    repeated = text.characters(repeats)
    text.truncate(size)
    text.cut_out(repeats)
    if val:
        return Division(list(val), characters, repeated, shared / sum(map(len, val)))

    spans = held_out_spans(text, fraction)
    held_out = [passage for span in spans for passage in text.passages(*span)]
    text.cut_out(spans)
    leaked = leaks(text, held_out)
    repeated += text.characters(leaked)
    text.cut_out(leaked)
    return Division(held_out, characters, repeated, 0.0)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
