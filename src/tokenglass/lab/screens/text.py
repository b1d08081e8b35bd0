"""The Text screen."""

from collections import Counter
from functools import lru_cache
from typing import Annotated

from pydantic import Base64Bytes, Field

from tokenglass.lab.bench import Bench
from tokenglass.lab.corpus import Corpus, opening
from tokenglass.lab.questions import Answer, question
from tokenglass.text.vocabulary import to_bytes
from tokenglass.training.baselines import baselines

EXCERPT, LISTED = 900, 120  # characters


@question
def use_text(
    bench: Bench,
    files: Annotated[list[tuple[str, Base64Bytes]], Field(max_length=9999)],
    encoding: str | None = None,
) -> Answer:
    """With no files, goes back to the stories."""
    bench.corpus = Corpus.from_files(files, encoding) if files else Corpus.stories()
    return {"sentence": opening(bench.corpus.held_out[0]) or opening(bench.corpus.training[0])}


@question
def text(bench: Bench) -> Answer:
    return _survey(bench.corpus)


@lru_cache(1)
def _survey(corpus: Corpus) -> Answer:
    whole, held_out = "".join(corpus.documents), "".join(corpus.held_out)
    letters = Counter(whole)
    places, start = [], 0
    for passage in corpus.held_out:
        start = whole.find(passage, start)
        places.append((start / len(whole), len(passage) / len(whole)))
        start += len(passage)
    return {
        "files": len(corpus.documents),
        "characters": len(whole),
        "bytes": len(to_bytes(whole)),
        "alphabet": len(letters),
        "commonest": letters.most_common(LISTED),
        "excerpt": whole[:EXCERPT],
        "held_out": {"characters": len(held_out), "places": places},
        "baselines": baselines(held_out, len(held_out), len(letters)),
    }
