"""Writing as a stream of text: whole characters, stop strings and endings."""

import codecs
import secrets
from collections.abc import Iterator, Sequence

import numpy as np

from tokenglass.errors import require
from tokenglass.inference.decoding import Decoder
from tokenglass.inference.sampling import Sampler
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.probes import Probe, no_probe
from tokenglass.results.inference import Ending, Generation, Sample, Written
from tokenglass.text.vocabulary import Vocabulary

MOST_TOKENS, MOST_SAMPLES = 10_000_000, 10_000


def stream(
    model: LanguageModel,
    prompt: str = "",
    *,
    tokens: int = 200,
    temperature: float = 0.8,
    top_k: int = 50,
    top_p: float = 1.0,
    stop: str | Sequence[str] = (),
    seed: int | None = None,
    samples: int = 1,
    probe: Probe = no_probe,
) -> Iterator[Written | Generation]:
    """Yields text as it is written, and last of all the whole result."""
    stops = [stop] if isinstance(stop, str) else list(stop or ())
    seed = secrets.randbits(31) if seed is None else seed
    sampler = Sampler(float(temperature), min(top_k, model.config.vocab_size), float(top_p))
    sampler.check()
    require(0 <= tokens <= MOST_TOKENS, f"--tokens is {tokens}: use 0 to {MOST_TOKENS:,}.")
    require(1 <= samples <= MOST_SAMPLES, f"--samples is {samples}: use 1 to {MOST_SAMPLES:,}.")
    require(seed >= 0, f"--seed is {seed}: use 0 or more.")
    require(all(stops), "--stop is empty: give the text at which writing should end.")

    ids = np.append(model.tokenizer.start_id, model.tokenizer.encode(prompt))
    decoder = Decoder(model, ids, samples, tokens, probe)
    drafts = [Draft(model.tokenizer, stops) for _ in range(samples)]
    computed = 0
    for burst in decoder.bursts(tokens, sampler, seed):
        computed += burst.size
        for index, draft in enumerate(drafts):
            draft.extend(burst[index].tolist())
            if text := draft.release():
                yield Written(index, text)
        if all(draft.ending for draft in drafts):
            break
    done = []
    for index, draft in enumerate(drafts):
        draft.ending = draft.ending or "length"
        done.append(Sample(draft.text, draft.ids, draft.ending))
        if text := draft.release():
            yield Written(index, text)
    speed = computed / decoder.seconds if computed else 0.0
    yield Generation(prompt, done[0].text, done[0].ids, done, seed, speed)


def final(events: Iterator[Written | Generation]) -> Generation:
    return next(event for event in events if isinstance(event, Generation))


class Draft:
    """One sample, while it is being written."""

    def __init__(self, tokenizer: Vocabulary, stops: list[str]) -> None:
        self.tokenizer, self.stops = tokenizer, stops
        self.ids: list[int] = []
        self.ending: Ending | None = None
        # Holds the first bytes of a character back until the rest have come.
        self._characters = codecs.getincrementaldecoder("utf-8")("replace")
        self._released: list[str] = []
        self._pending = ""

    @property
    def text(self) -> str:
        return "".join(self._released) + self._pending

    def extend(self, ids: list[int]) -> None:
        for token in ids:
            if self.ending:
                return
            if token in self.tokenizer.end_ids:
                self.ending = "end"
                return
            self.ids.append(token)
            self._pending += self._characters.decode(self.tokenizer.piece(token))
            found = [at for stop in self.stops if (at := self._pending.find(stop)) >= 0]
            if found:
                self._pending, self.ending = self._pending[: min(found)], "stop"

    def release(self) -> str:
        """The new text, less any tail that may yet turn out to begin a stop string."""
        beginnings = (stop[:length] for stop in self.stops for length in range(1, len(stop)))
        held = max(map(len, filter(self._pending.endswith, beginnings)), default=0)
        safe = len(self._pending) - (0 if self.ending else held)
        text, self._pending = self._pending[:safe], self._pending[safe:]
        self._released.append(text)
        return text
