"""The Write screen. It works in ids, since a branch must keep the very tokens that were drawn."""

import codecs
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from tokenglass.errors import require
from tokenglass.inference.decoding import Decoder
from tokenglass.inference.sampling import Sampler
from tokenglass.inspection.prompt import candidates
from tokenglass.inspection.tour import Tour
from tokenglass.lab.bench import Bench
from tokenglass.lab.questions import Answer, question, stop_if_abandoned
from tokenglass.model.probes import no_probe

RIVALS = 12


@question
def write(
    bench: Bench,
    model: str,
    text: str,
    temperature: float,
    top_k: int,
    top_p: float,
    seed: NonNegativeInt,
    tokens: Annotated[int, Field(ge=0, le=2000)],
    kept: list[int] = [],  # noqa: B006 (never changed)
    step: int | None = None,
) -> Iterator[Answer]:
    """Yields the prompt's tokens and those `kept`, and then the new ones a few at a time.

    `reads` is where the window began from which a token was drawn, in a text past the context.
    """
    edition = bench.open(model, step)
    core, tokenizer = edition.core, edition.core.tokenizer
    sampler = Sampler(temperature, min(top_k, core.config.vocab_size), top_p)
    sampler.check()
    tokenizer.decode(kept)  # refuses an id that the model lacks
    prompt = [tokenizer.start_id, *tokenizer.encode(text).tolist()]
    characters = codecs.getincrementaldecoder("utf-8")("replace")

    def spelled(token: int, reads: int) -> Answer:
        completed = characters.decode(tokenizer.piece(token))
        return {"id": token, "name": tokenizer.token_text(token), "text": completed, "reads": reads}

    def events() -> Iterator[Answer]:
        ids = [*prompt, *kept]
        known = [spelled(token, max(0, at - core.config.context)) for at, token in enumerate(ids)]
        yield {"step": edition.step, "prompt": len(prompt), "tokens": known}
        if set(kept[-1:]) & set(tokenizer.end_ids):
            return
        decoder = Decoder(core, np.array(ids), 1, tokens, no_probe)
        for burst in decoder.bursts(tokens, sampler, seed):
            ids += (new := burst[0].tolist())
            end = next((at for at, token in enumerate(new) if token in tokenizer.end_ids), None)
            reads = len(ids) - decoder.window.shape[1]
            drawn = new if end is None else new[: end + 1]
            yield {"tokens": [spelled(token, reads) for token in drawn]}
            if end is not None or bench.closing.is_set():
                return

    return events()


@question
def rivals(bench: Bench, model: str, ids: list[int], step: int | None = None) -> Answer:
    """Every logit after `ids`, for the page to reshape, and the names of the greatest."""
    core = bench.open(model, step).core
    require(0 < len(ids) <= core.config.context, f"Give 1 to {core.config.context} tokens.")
    core.tokenizer.decode(ids)
    tour = Tour(core, np.array(ids), on_block=lambda _: stop_if_abandoned())
    logits = tour.read_out(-1)["logits"][-1]
    return {"logits": logits, "best": candidates(core, logits, RIVALS)}
