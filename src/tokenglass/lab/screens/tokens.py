"""The Tokens screen. A token's tree holds its whole history, so the page can scrub unaided."""

from typing import Annotated

from pydantic import Field

from tokenglass.lab.bench import Bench
from tokenglass.lab.questions import Answer, question
from tokenglass.results.tokens import MergeTree
from tokenglass.text.tokenizer import Tokenizer
from tokenglass.text.vocabulary import Vocabulary

Merges = Annotated[int, Field(ge=0, le=50_000)]


@question
def history(bench: Bench, model: str | None, merges: Merges = 0) -> Answer | None:
    """The merges of a model; or with none, the first `merges` that the text elects."""
    tokenizer = _tokenizer(bench, model, merges)
    if not isinstance(tokenizer, Tokenizer):
        return None  # another project's tokenizer comes without its counts
    return {
        "pairs": [[tokenizer.token_text(t) for t in one.pair] for one in tokenizer.merges],
        "texts": [merge.text for merge in tokenizer.merges],
        "counts": tokenizer.counts,
        "ratios": tokenizer.ratios,
        "alphabet": tokenizer.alphabet,
    }


@question
def trees(bench: Bench, model: str | None, text: str, merges: Merges = 0) -> list[MergeTree]:
    tokenizer = _tokenizer(bench, model, merges)
    if isinstance(tokenizer, Tokenizer):
        return tokenizer.explain(text).trees
    return [
        MergeTree(token.id, tokenizer.token_text(token.id), token.bytes, None, None, [])
        for token in tokenizer.split(text).tokens
    ]


def _tokenizer(bench: Bench, model: str | None, merges: int) -> Vocabulary:
    if model:
        return bench.open(model).core.tokenizer
    corpus = bench.corpus
    grown = corpus.tokenizer or Tokenizer.train(corpus.training, merges)
    if len(grown.counts) < merges:
        grown = grown.merge_further(corpus.training, merges - len(grown.counts))
    corpus.tokenizer = grown
    return grown if len(grown.counts) <= merges else grown.as_of(merges)
