"""Words and their vectors, and the two questions to ask of them: what is near, and what is like."""

import difflib
import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from jaxtyping import Float, Float32, Int

from tokenglass.errors import TokenglassError, require
from tokenglass.results.labels import label
from tokenglass.results.vectors import Analogy, Neighbour, Neighbours
from tokenglass.text.reader import tidy

_BLANKS = str.maketrans("␣↵⇥", " \n\t")
_ID = re.compile(r"#(\d{1,10})")


@dataclass(frozen=True, eq=False)
class Space:
    words: list[str]
    table: Float32[np.ndarray, "word dim"]
    census: dict[str, int] = field(default_factory=dict)  # counts, of words left out as well

    @cached_property
    def directions(self) -> Float32[np.ndarray, "word dim"]:
        """A vector's length mostly tells how common its word is. The meaning is in the angle."""
        return unit(self.table)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: id for id, word in reversed(list(enumerate(self.words)))}  # the first wins

    def lookup(self, word: str) -> int | None:
        """The row of a word, as typed or else in lower case.

        A language model's token for a whole word has a space in front, so that is tried first.
        """
        for spelling in (word, word.translate(_BLANKS), label(word), _plain(word)):
            for lead in (" ", "␣", "") if spelling[:1].isalpha() else ("",):
                if (id := self._ids.get(lead + spelling)) is not None:
                    return id
        return None

    def find(self, word: str) -> int:
        """As `lookup`, but #12 names row 12, and a word that has no row is an error."""
        require(isinstance(word, str), f"{word!r} is not a word: give a string.")
        if (id := self.lookup(word)) is not None:
            return id
        if (number := _ID.fullmatch(word)) and int(number[1]) < len(self.words):
            return int(number[1])
        raise TokenglassError(self._missing(word))

    def near(self, word: str, top: int) -> Neighbours:
        id = self.find(word)
        neighbours = self.best(self.directions @ self.directions[id], top, without=[id])
        return Neighbours(self.words[id], id, self.census.get(self.words[id]), neighbours)

    def analogy(self, a: str, b: str, c: str, top: int) -> Analogy:
        ids = [self.find(word) for word in (a, b, c)]
        cosines = self.directions @ self.aim(np.array(ids))
        excluded, allowed = self.best(cosines, top, without=ids), self.best(cosines, top, [])
        require(excluded, "These vectors have no other word to answer with: use a larger set.")
        a, b, c = (self.words[id] for id in ids)
        return Analogy(a, b, c, excluded[0].word, excluded, allowed)

    def aim(self, abc: Int[np.ndarray, "3 *question"]) -> Float32[np.ndarray, "*question dim"]:
        """Where the step from a to b leads, when it is taken from c."""
        a, b, c = self.directions[abc]
        return unit(b - a + c)

    def best(
        self, cosines: Float[np.ndarray, " word"], top: int, without: list[int]
    ) -> list[Neighbour]:
        require(top >= 1, f"--top cannot be {top}: ask for one word or more.")
        enough = min(top + len(without), len(cosines))
        leaders = np.sort(np.argpartition(-cosines, enough - 1)[:enough])
        ids = leaders[np.argsort(-cosines[leaders], kind="stable")].tolist()
        ranked = [Neighbour(self.words[id], id, float(cosines[id])) for id in ids]
        return [neighbour for neighbour in ranked if neighbour.id not in without][:top]

    def _missing(self, word: str) -> str:
        count = self.census.get(_plain(word), 0)
        if count:
            times = "once" if count == 1 else f"{count:,} times"
            cause = f"occurs {times}, too seldom for this vocabulary of {len(self.words):,} words"
        elif self.census:
            cause = "does not occur in the text that these vectors learned from"
        else:
            cause = f"is not in this vocabulary of {len(self.words):,}"
        alike = difflib.get_close_matches(_plain(word), self.words[:100_000], n=3)
        spellings = ", ".join(f'"{label(other)}"' for other in alike)
        remedy = f"try a near spelling ({spellings})" if alike else "try a commoner word"
        if count:
            remedy = f"train with more --words or a lower --min-count, or {remedy}"
        return f'"{label(word)}" {cause}: {remedy}.'


def unit(vectors: Float32[np.ndarray, "*word dim"]) -> Float32[np.ndarray, "*word dim"]:
    """Each vector at length one. A zero vector has no direction, and stays zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))
    # A length may be more than float32 can hold, so only the quotient is narrowed.
    return np.divide(vectors, np.where(lengths, lengths, 1)[..., None], out=np.empty_like(vectors))


def _plain(word: str) -> str:
    """As training would have spelled it."""
    return tidy(word.replace("’", "'").lower())
